#include "protocol/protocol.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

static int send_all(int fd, struct span bytes)
{
	while (bytes.size) {
		ssize_t sent = TEMP_FAILURE_RETRY(send(fd, bytes.data, bytes.size, MSG_NOSIGNAL));

		if (sent < 0)
			return errno == ECONNRESET ? EPIPE : errno;
		span_take(&bytes, sent);
	}
	return 0;
}

int message_send(int fd, const struct span *parts, size_t count)
{
	struct buffer message = {};
	uint64_t size = 0;
	int err;

	for (size_t i = 0; i < count; i++)
		size += sizeof(uint64_t) + parts[i].size;
	buffer_add_number(&message, size, sizeof(size));
	for (size_t i = 0; i < count; i++)
		buffer_add_frame(&message, parts[i]);
	err = message.failed ? ENOMEM : send_all(fd, buffer_get_span(&message));
	buffer_free(&message);
	return err;
}

static int receive_all(int fd, char *destination, size_t size)
{
	while (size) {
		ssize_t received = TEMP_FAILURE_RETRY(recv(fd, destination, size, 0));

		if (received <= 0)
			return !received || errno == ECONNRESET ? EPIPE : errno;
		destination += received;
		size -= received;
	}
	return 0;
}

int message_receive(int fd, struct buffer *message)
{
	char head[sizeof(uint64_t)] = {};
	int err = receive_all(fd, head, sizeof(head));
	uint64_t size = span_read_le(SPAN_OF(head), 0, sizeof(head));
	char *destination;

	if (err || size > PROTOCOL_MAX_SIZE)
		return err ? err : EMSGSIZE;
	destination = buffer_extend(message, size);
	return destination ? receive_all(fd, destination, size) : ENOMEM;
}
