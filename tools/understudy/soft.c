#include "soft.h"

#include "soft/shm/directory.h"
#include "soft/shm/doorbell.h"
#include "soft/shm/node_bitmap.h"
#include "understudy.h"

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_slot_alive(const struct soft_monitor *monitor, unsigned int slot)
{
	const struct shm_node *node = &monitor->table->nodes[slot];

	return node->id && shm_node_is_alive(node, node->id);
}

bool soft_is_qp_alive(const struct soft_monitor *monitor, const struct soft_monitored_qp *qp)
{
	const struct node_bitmap *users =
		&monitor->table->xrc_qps[qp->context->qp_num % XRC_QP_COUNT].references;

	if (qp->node)
		return is_slot_alive(monitor, get_queue_slot(qp->context->qp_num));
	for (unsigned int slot = 0; (slot = node_bitmap_find_next(users, slot)) < NODE_SLOT_COUNT;
	     slot++)
		if (is_slot_alive(monitor, slot))
			return true;
	return false;
}

/* Returns false if the fabric has no member. Exits on any other error. */
static bool open_fabric(struct soft_monitor *monitor, char directory[static SOFT_PATH_SIZE])
{
	int error = soft_directory_get_path(directory);

	if (error)
		errx(EXIT_FAILURE,
		     "UNDERSTUDY_SOFT_FABRIC or UNDERSTUDY_SOFT_DIRECTORY is invalid");
	error = soft_monitor_open(monitor, directory);
	if (error && error != ENOENT)
		errx(EXIT_FAILURE, "cannot open %s: %s", directory, strerror(error));
	return !error;
}

static void require_fabric(struct soft_monitor *monitor)
{
	char directory[SOFT_PATH_SIZE];

	if (!open_fabric(monitor, directory))
		errx(EXIT_FAILURE, "no process has a software device open in %s", directory);
}

static void notify_nodes(const struct soft_monitor *monitor)
{
	for (unsigned int slot = 0; slot < NODE_SLOT_COUNT; slot++)
		if (is_slot_alive(monitor, slot))
			doorbell_raise_control_event(&monitor->table->nodes[slot].doorbell,
						     CONTROL_STATE_CHANGED);
}

static int show_status(int argc, char **argv)
{
	static const struct option options[] = { { "json", no_argument, nullptr, 'j' }, {} };
	char directory[SOFT_PATH_SIZE];
	struct soft_monitor monitor;
	bool use_json = false;

	while (parse_next_option(argc, argv, "+", options) == 'j')
		use_json = true;
	if (optind < argc)
		exit_with_usage("unexpected argument '%s'", argv[optind]);
	soft_print_status(open_fabric(&monitor, directory) ? &monitor : nullptr, directory,
			  use_json);
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_INTERNAL_ERROR, "cannot write the status");
	return EXIT_SUCCESS;
}

/* Accepts a decimal or hexadecimal number below `limit`. */
static bool parse_number(const char *text, unsigned long limit, unsigned long *number)
{
	char *end;

	*number = strtoul(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
	return *text >= '0' && *text <= '9' && !*end && *number < limit;
}

static int set_port(const char *device, const char *state)
{
	bool is_down = !strcmp(state, "down");
	struct soft_monitor monitor;
	unsigned long device_index;
	_Atomic uint32_t *transition_count;

	if (strncmp(device, "soft", strlen("soft")) != 0 ||
	    !parse_number(device + strlen("soft"), SOFT_MAX_DEVICES, &device_index))
		exit_with_usage("DEVICE must be soft0 to soft%d, not '%s'", SOFT_MAX_DEVICES - 1,
				device);
	if (!is_down && strcmp(state, "up") != 0)
		exit_with_usage("the state must be up or down, not '%s'", state);
	require_fabric(&monitor);
	transition_count = &monitor.table->ports[device_index].transition_count;
	for (uint32_t count = *transition_count;
	     count % 2 != is_down &&
	     !atomic_compare_exchange_weak(transition_count, &count, count + 1);)
		continue;
	notify_nodes(&monitor);
	return EXIT_SUCCESS;
}

struct qp_search {
	const struct soft_monitor *monitor;
	unsigned long qp_num;
	bool is_found;
};

/* The owner moves its QP to ERR. An XRC receive QP has no owner, so it is moved here. */
static void inject_failure(const struct soft_monitored_qp *qp, void *argument)
{
	struct qp_search *search = argument;
	uint8_t event = IBV_EVENT_QP_FATAL;

	if (qp->context->qp_num != search->qp_num || !soft_is_qp_alive(search->monitor, qp))
		return;
	if (qp->context->state == IBV_QPS_RESET || qp->context->state == IBV_QPS_ERR)
		errx(EXIT_FAILURE, "QP %#lx is in RESET or ERR, so it cannot fail", search->qp_num);
	if (!qp->node)
		search->monitor->table->xrc_qp_contexts[search->qp_num % XRC_QP_COUNT].state =
			IBV_QPS_ERR;
	if (pwrite(search->monitor->fd, &event, sizeof(event),
		   qp->file_offset + (off_t)offsetof(struct qp_context, pending_event)) < 0)
		err(EXIT_FAILURE, "cannot change QP %#lx", search->qp_num);
	search->is_found = true;
}

static int fail_qp(const char *number)
{
	struct soft_monitor monitor;
	struct qp_search search = { &monitor };

	if (!parse_number(number, 1 << 24, &search.qp_num))
		exit_with_usage("QP_NUM must be a 24-bit number, not '%s'", number);
	require_fabric(&monitor);
	soft_monitor_visit_qps(&monitor, inject_failure, &search);
	if (!search.is_found)
		errx(EXIT_FAILURE, "the fabric has no QP %#lx", search.qp_num);
	notify_nodes(&monitor);
	return EXIT_SUCCESS;
}

int soft_main(int argc, char **argv)
{
	if (argc >= 2 && !strcmp(argv[1], "status"))
		return show_status(argc - 1, argv + 1);
	if (argc == 4 && !strcmp(argv[1], "set-port"))
		return set_port(argv[2], argv[3]);
	if (argc == 3 && !strcmp(argv[1], "fail-qp"))
		return fail_qp(argv[2]);
	exit_with_usage("soft requires status, set-port DEVICE up|down, or fail-qp QP_NUM");
}
