/* Access to a fabric from a process that is not a member. It takes no lock and does not allocate.
 */
#ifndef SOFT_SHM_MONITOR_H
#define SOFT_SHM_MONITOR_H

#include "soft/shm/shm_layout.h"

#include <sys/types.h>

struct soft_monitor {
	int fd;
	struct fabric_table *table;
};

/* Opens the fabric in `directory`. Returns 0, ENOENT if it has no member, or another errno value.
 */
int soft_monitor_open(struct soft_monitor *monitor, const char *directory);
void soft_monitor_close(struct soft_monitor *monitor);

struct soft_monitored_qp {
	const struct qp_context *context; /* a copy */
	struct shm_node *node;		  /* the owner, or NULL for an XRC receive QP */
	off_t file_offset;		  /* of the context */
};

/* Calls `callback` for each QP context, including those of dead nodes that await reaping. */
void soft_monitor_visit_qps(const struct soft_monitor *monitor,
			    void (*callback)(const struct soft_monitored_qp *qp, void *argument),
			    void *argument);

enum { SOFT_PORT_COUNTER_COUNT = TRAFFIC_COUNTER_COUNT + 1 };

/* The file names in a port's "counters" directory in sysfs. Data is in units of 4 bytes. */
extern const char *const soft_port_counter_names[SOFT_PORT_COUNTER_COUNT];

/* Reads the counters of device soft`device_index`, in the order of their names. */
void soft_monitor_read_counters(const struct soft_monitor *monitor, unsigned int device_index,
				uint64_t counters[static SOFT_PORT_COUNTER_COUNT]);

static inline bool soft_monitor_is_port_down(const struct soft_monitor *monitor,
					     unsigned int device_index)
{
	return shm_port_is_down(&monitor->table->ports[device_index]);
}

#endif
