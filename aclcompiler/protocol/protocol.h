/*
 * IPC between the library and its worker process. LLVM runs only in the worker, so that its
 * aborts, global state and symbols stay out of the host process.
 *
 * Each message is one frame (base/bytes.h) that contains frames:
 *   request  the host's working directory, a scratch directory, struct cache, the task
 *   task     struct task, the options, each input
 *   reply    an acl_error, the output, the dependency list (protocol/dependencies.h)
 * The worker's standard error is the log.
 */
#ifndef PROTOCOL_PROTOCOL_H
#define PROTOCOL_PROTOCOL_H

#include "protocol/representation.h"

constexpr int WORKER_FD = 3;
constexpr uint64_t PROTOCOL_MAX_SIZE = 3ull << 30;

enum task_kind {
	TASK_COMPILE,	  /* follows `route`; the output is a BIF 3.1 file */
	TASK_DISASSEMBLE, /* see protocol/disassembly.h */
	TASK_LINE_TABLE,  /* likewise */
	TASK_CONVERT,	  /* the text encoding `from` to the binary one `to`, or the reverse */
};

/* A path in the conversion graph, with both of its ends. */
struct route {
	uint32_t nodes[REPR_COUNT]; /* enum representation */
	uint32_t length;
};

struct task {
	char version[16]; /* of the library, which the worker must match */
	uint32_t kind;
	uint32_t arch, chip, wide;
	uint32_t from, to; /* aclType */
	uint32_t keep;	   /* what stays in the file, with a bit for each compDeviceCaps */
	struct route route;
};

/* Each returns 0 or an errno value, which is EPIPE once the peer has closed the socket. */
int message_send(int fd, const struct span *parts, size_t count);
int message_receive(int fd, struct buffer *message);

#endif
