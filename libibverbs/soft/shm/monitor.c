#include "soft/shm/monitor.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COUNTER_LINK_DOWNED = TRAFFIC_COUNTER_COUNT, CONTEXTS_PER_READ = 32 };

const char *const soft_port_counter_names[SOFT_PORT_COUNTER_COUNT] = {
	[COUNTER_TX_PACKETS] = "port_xmit_packets", [COUNTER_TX_BYTES] = "port_xmit_data",
	[COUNTER_RX_PACKETS] = "port_rcv_packets",  [COUNTER_RX_BYTES] = "port_rcv_data",
	[COUNTER_LINK_DOWNED] = "link_downed",
};

static int map_table(struct soft_monitor *monitor)
{
	struct flock any_slot = { .l_type = F_WRLCK, .l_len = NODE_SLOT_COUNT };
	struct stat status;

	if (fstat(monitor->fd, &status) || fcntl(monitor->fd, F_OFD_GETLK, &any_slot))
		return errno;
	if (status.st_uid != geteuid())
		return EACCES;
	if (any_slot.l_type == F_UNLCK || status.st_size < (off_t)sizeof(*monitor->table))
		return ENOENT;
	monitor->table = mmap(nullptr, sizeof(*monitor->table), PROT_READ | PROT_WRITE, MAP_SHARED,
			      monitor->fd, 0);
	return monitor->table == MAP_FAILED ? errno : 0;
}

int soft_monitor_open(struct soft_monitor *monitor, const char *directory)
{
	int directory_fd = open(directory, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), err;

	if (directory_fd < 0)
		return errno;
	monitor->fd = openat(directory_fd, FABRIC_FILE_NAME, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	err = monitor->fd < 0 ? errno : map_table(monitor);
	if (err && monitor->fd >= 0)
		close(monitor->fd);
	close(directory_fd);
	return err;
}

void soft_monitor_close(struct soft_monitor *monitor)
{
	munmap(monitor->table, sizeof(*monitor->table));
	close(monitor->fd);
}

struct qp_visitor {
	const struct soft_monitor *monitor;
	void (*callback)(const struct soft_monitored_qp *qp, void *argument);
	void *argument;
};

/* A block may be freed meanwhile. Unlike a mapping, pread() does not allocate it again. */
static void visit_contexts(const struct qp_visitor *visitor, struct shm_node *node, off_t offset,
			   unsigned int context_count)
{
	unsigned int slot = node ? node - visitor->monitor->table->nodes : XRC_QP_SLOT;
	struct qp_context contexts[CONTEXTS_PER_READ];

	for (unsigned int i = 0; i < context_count; i++, offset += sizeof(*contexts)) {
		struct soft_monitored_qp qp = { &contexts[i % CONTEXTS_PER_READ], node, offset };

		if (qp.context == contexts && pread(visitor->monitor->fd, contexts,
						    sizeof(contexts), offset) != sizeof(contexts))
			return;
		if (get_queue_slot(qp.context->qp_num) == slot)
			visitor->callback(&qp, visitor->argument);
	}
}

void soft_monitor_visit_qps(const struct soft_monitor *monitor,
			    void (*callback)(const struct soft_monitored_qp *qp, void *argument),
			    void *argument)
{
	const struct qp_visitor visitor = { monitor, callback, argument };

	for (unsigned int slot = 1; slot < XRC_QP_SLOT; slot++) {
		struct shm_node *node = &monitor->table->nodes[slot];

		for (size_t i = 0; i < ARRAY_SIZE(node->qp_blocks); i++) {
			off_t block_index = LOAD(node->qp_blocks[i]);

			if (block_index)
				visit_contexts(&visitor, node, block_index * SHM_BLOCK_SIZE,
					       QP_CONTEXTS_PER_BLOCK);
		}
	}
	visit_contexts(&visitor, nullptr, offsetof(struct fabric_table, xrc_qp_contexts),
		       XRC_QP_COUNT);
}

struct counter_sum {
	unsigned int device_index;
	uint64_t *counters;
};

static void add_qp_counters(const struct soft_monitored_qp *qp, void *argument)
{
	const struct counter_sum *sum = argument;

	for (int i = 0; i < TRAFFIC_COUNTER_COUNT; i++)
		if (qp->context->device_index == sum->device_index)
			sum->counters[i] += qp->context->counters[i];
}

void soft_monitor_read_counters(const struct soft_monitor *monitor, unsigned int device_index,
				uint64_t counters[static SOFT_PORT_COUNTER_COUNT])
{
	const struct shm_port *port = &monitor->table->ports[device_index];

	for (int i = 0; i < TRAFFIC_COUNTER_COUNT; i++)
		counters[i] = port->counters[i];
	soft_monitor_visit_qps(monitor, add_qp_counters,
			       &(struct counter_sum){ device_index, counters });
	counters[COUNTER_TX_BYTES] /= 4;
	counters[COUNTER_RX_BYTES] /= 4;
	counters[COUNTER_LINK_DOWNED] = (LOAD(port->transition_count) + 1) / 2;
}
