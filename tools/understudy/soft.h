/* understudy soft: inspects a fabric of software devices, and injects failures. */
#ifndef UNDERSTUDY_SOFT_H
#define UNDERSTUDY_SOFT_H

#include "soft/shm/monitor.h"

/* Returns whether the QP's process, or for an XRC receive QP any that has it open, is alive. */
bool soft_is_qp_alive(const struct soft_monitor *monitor, const struct soft_monitored_qp *qp);

/* `monitor` is NULL if the fabric in `directory` has no member. */
void soft_print_status(const struct soft_monitor *monitor, const char *directory, bool use_json);

#endif
