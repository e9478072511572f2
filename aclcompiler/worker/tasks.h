/* One function for each enum task_kind. Each appends to `output`, and logs its own failure. */
#ifndef WORKER_TASKS_H
#define WORKER_TASKS_H

#include "worker/llvm/job.h"

acl_error task_compile(struct job *job, struct buffer *output);
acl_error task_convert(struct job *job, struct buffer *output);
acl_error task_disassemble(struct job *job, struct buffer *output);
acl_error task_read_line_table(struct job *job, struct buffer *output);

#endif
