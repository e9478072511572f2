#include "soft/cm/listeners.h"

#include "soft/cm/binding.h"

#include <internal/util.h>

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *get_port_space_name(uint16_t port_space)
{
	switch (port_space) {
	case RDMA_PS_TCP:
		return "tcp";
	case RDMA_PS_UDP:
		return "udp";
	case RDMA_PS_IB:
		return "ib";
	default:
		return "ipoib";
	}
}

static int copy_listeners(struct cm_segment *segment, struct cm_listener **listeners, size_t *count)
{
	size_t binding_count = segment->header->binding_count;

	*listeners = calloc(MIN(binding_count, CM_MAX_BINDINGS) + 1, sizeof(**listeners));
	if (!*listeners)
		return ENOMEM;
	for (size_t index = 0; index < binding_count; index++) {
		const struct cm_binding *binding = cm_array_get(&segment->bindings, index);
		struct cm_binding_snapshot snapshot;
		const struct cm_process *process;
		struct cm_listener *listener;

		if (!binding)
			break;
		if (!cm_binding_read(segment, binding, &snapshot) ||
		    snapshot.mode != CM_BINDING_LISTENING ||
		    !(process = cm_segment_get_process(segment, snapshot.owner)))
			continue;
		listener = &(*listeners)[(*count)++];
		listener->pid = process->pid;
		listener->port_space = get_port_space_name(snapshot.key.port_space);
		listener->port = cm_address_get_port(&snapshot.key.address);
		cm_address_format(&snapshot.key.address, listener->address);
	}
	return 0;
}

int cm_list_listeners(const char *fabric_directory, struct cm_listener **listeners, size_t *count)
{
	struct cm_segment segment = {};
	char name[CM_FILE_NAME_SIZE], path[PATH_MAX];
	int fd, err;

	*listeners = nullptr;
	*count = 0;
	cm_segment_get_file_name(name);
	snprintf(path, sizeof(path), "%s/%s", fabric_directory, name);
	fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return errno == ENOENT ? 0 : errno;
	err = cm_segment_map(&segment, fd);
	close(fd);
	if (segment.header)
		err = copy_listeners(&segment, listeners, count);
	cm_segment_unmap(&segment);
	return err == ENODATA ? 0 : err;
}
