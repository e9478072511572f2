/*
 * Sequences of rdma_cm commands on two channels. A command is a struct record, followed by pairs of
 * an index and a value that are stored into its zeroed input. Only its pointers are kept valid.
 */
#include "soft/cm/device_file.h"
#include "soft/cm/state.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_INPUT_SIZE = 510 };

struct record {
	uint8_t command, channel, half_input_size, half_output_size, store_count;
};

struct store {
	uint8_t index_low, index_high, value;
};

static int get_pointer_offset(uint32_t command)
{
	switch (command) {
	case RDMA_USER_CM_CMD_CREATE_ID:
		return offsetof(struct rdma_ucm_create_id, response);
	case RDMA_USER_CM_CMD_DESTROY_ID:
	case RDMA_USER_CM_CMD_GET_EVENT:
	case RDMA_USER_CM_CMD_INIT_QP_ATTR:
	case RDMA_USER_CM_CMD_JOIN_IP_MCAST:
	case RDMA_USER_CM_CMD_JOIN_MCAST:
	case RDMA_USER_CM_CMD_LEAVE_MCAST:
	case RDMA_USER_CM_CMD_MIGRATE_ID:
	case RDMA_USER_CM_CMD_QUERY:
	case RDMA_USER_CM_CMD_QUERY_ROUTE:
	case RDMA_USER_CM_CMD_SET_OPTION:
		return 0;
	default:
		return -1;
	}
}

/* The message and the response have their exact sizes, so that AddressSanitizer sees overruns. */
static void execute_record(int fd, const struct record *record, const struct store *stores)
{
	struct rdma_ucm_cmd_hdr header = { record->command, 2 * record->half_input_size,
					   2 * record->half_output_size };
	size_t response_size = header.cmd == RDMA_USER_CM_CMD_SET_OPTION ? sizeof(int) : header.out;
	uint8_t input[MAX_INPUT_SIZE] = {}, *message = malloc(sizeof(header) + header.in);
	void *response = calloc(1, response_size ?: 1);
	int pointer_offset = get_pointer_offset(header.cmd);

	for (const struct store *store = stores; store < stores + record->store_count; store++)
		input[(store->index_low | store->index_high << 8) % MAX_INPUT_SIZE] = store->value;
	if (pointer_offset >= 0)
		memcpy(input + pointer_offset, &(uint64_t){ (uintptr_t)response },
		       sizeof(uint64_t));
	memcpy(message, &header, sizeof(header));
	memcpy(message + sizeof(header), input, header.in);
	cm_file_write(fd, message, sizeof(header) + header.in);
	free(message);
	free(response);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	char fabric[32];

	snprintf(fabric, sizeof(fabric), "fuzz-cm%d", getpid());
	return setenv("UNDERSTUDY_SOFT_FABRIC", fabric, 1) ||
	       setenv("UNDERSTUDY_SOFT_DEVICES", "2", 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int fds[2];

	if (cm_file_open(O_NONBLOCK, &fds[0]) || cm_file_open(O_NONBLOCK, &fds[1]))
		abort();
	pthread_mutex_lock(&cm_manager.lock);
	/* The previous input's channels must have freed everything. */
	if (cm_manager.ids.count || cm_manager.groups.count)
		abort();
	cm_manager.ids.next_handle = cm_manager.groups.next_handle = 0;
	pthread_mutex_unlock(&cm_manager.lock);
	while (size >= sizeof(struct record)) {
		const struct record *record = (const struct record *)data;
		size_t record_size = sizeof(*record) + record->store_count * sizeof(struct store);

		if (record_size > size)
			break;
		execute_record(fds[record->channel % 2], record,
			       (const struct store *)(record + 1));
		/* Lets the worker thread deliver the message before the next command. */
		if (record->command == RDMA_USER_CM_CMD_CONNECT)
			usleep(200);
		data += record_size;
		size -= record_size;
	}
	for (int i = 0; i < 2; i++) {
		cm_file_release(fds[i]);
		close(fds[i]);
	}
	return 0;
}
