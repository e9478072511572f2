#include "sys/netlink.h"

#include <internal/util.h>

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_REQUEST_SIZE = 128, MAX_ERRNO = 4095 };

/*
 * For each part of a dump, the kernel allocates and zeroes a buffer as large as the receive buffer.
 * This returns the kernel's minimum: one page, at most 8 KiB. Only an RTM_GETLINK response can be
 * longer.
 */
static size_t get_receive_buffer_size(int protocol)
{
	return protocol == NETLINK_ROUTE ? 32768 : MIN(getpagesize(), 8192);
}

int netlink_open(int protocol, struct netlink_socket *netlink)
{
	netlink->fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, protocol);
	if (netlink->fd < 0)
		return errno;
	netlink->buffer_size = get_receive_buffer_size(protocol);
	netlink->buffer = malloc(netlink->buffer_size);
	if (netlink->buffer)
		return 0;
	close(netlink->fd);
	return ENOMEM;
}

void netlink_close(struct netlink_socket *netlink)
{
	close(netlink->fd);
	free(netlink->buffer);
}

union request_message {
	struct nlmsghdr header;
	char bytes[MAX_REQUEST_SIZE];
};

static void append_aligned(union request_message *message, const void *data, size_t size)
{
	memcpy(message->bytes + message->header.nlmsg_len, data, size);
	message->header.nlmsg_len += NLMSG_ALIGN(size);
}

static int send_request(int fd, const struct netlink_request *request)
{
	union request_message message = { { NLMSG_HDRLEN, request->type,
					    NLM_F_REQUEST | (request->dump ? NLM_F_DUMP : 0) } };

	if (request->header)
		append_aligned(&message, request->header, request->header_size);
	for (size_t i = 0; i < ARRAY_SIZE(request->attributes); i++) {
		const struct netlink_attribute *attribute = &request->attributes[i];
		struct nlattr header = { NLA_HDRLEN + attribute->size, attribute->type };

		if (attribute->size) {
			append_aligned(&message, &header, sizeof(header));
			append_aligned(&message, attribute->data, attribute->size);
		}
	}
	return TEMP_FAILURE_RETRY(send(fd, &message, message.header.nlmsg_len, 0)) < 0 ? errno : 0;
}

/* Ignores datagrams from other processes. */
static int receive_datagram(struct netlink_socket *netlink, struct netlink_payload *datagram)
{
	struct sockaddr_nl sender = {};
	ssize_t size;

	do
		size = TEMP_FAILURE_RETRY(
			recvfrom(netlink->fd, netlink->buffer, netlink->buffer_size, MSG_TRUNC,
				 (struct sockaddr *)&sender, &(socklen_t){ sizeof(sender) }));
	while (size >= 0 && sender.nl_pid);
	if (size < 0)
		return errno;
	*datagram = (struct netlink_payload){ netlink->buffer, size };
	return datagram->size > netlink->buffer_size ? EMSGSIZE : 0;
}

/* Returns what follows the first `size` bytes of `payload` and their padding. */
static struct netlink_payload skip_bytes(struct netlink_payload payload, size_t size)
{
	size = MIN(NLMSG_ALIGN(size), payload.size);
	return (struct netlink_payload){ (const char *)payload.data + size, payload.size - size };
}

/* The payloads of NLMSG_ERROR and NLMSG_DONE both begin with a negated errno value. */
static int parse_final_status(struct netlink_payload payload)
{
	int status = 0;

	if (payload.size >= sizeof(status))
		memcpy(&status, payload.data, sizeof(status));
	return status > 0 || status < -MAX_ERRNO ? EPROTO : -status;
}

struct response_state {
	const struct netlink_request *request;
	netlink_response_parser *parse;
	void *result;
	bool is_complete;
	int err; /* the first error */
};

static void parse_datagram(struct response_state *state, struct netlink_payload datagram)
{
	size_t header_size = state->request->header_size;

	while (datagram.size >= sizeof(struct nlmsghdr)) {
		const struct nlmsghdr *message = datagram.data;
		bool is_last =
			message->nlmsg_type == NLMSG_ERROR || message->nlmsg_type == NLMSG_DONE;
		struct netlink_payload payload = { message + 1,
						   message->nlmsg_len - sizeof(*message) };

		if (message->nlmsg_len < sizeof(*message) || message->nlmsg_len > datagram.size)
			return;
		if (is_last)
			state->err = state->err ?: parse_final_status(payload);
		else if (!state->err)
			state->err = payload.size < header_size
					     ? EPROTO
					     : state->parse(payload.data,
							    skip_bytes(payload, header_size),
							    state->result);
		state->is_complete |= is_last;
		datagram = skip_bytes(datagram, message->nlmsg_len);
	}
}

int netlink_execute_request(struct netlink_socket *netlink, const struct netlink_request *request,
			    netlink_response_parser *parse, void *result)
{
	struct response_state state = { request, parse, result, .is_complete = !request->dump };
	int err = send_request(netlink->fd, request);

	if (err)
		return err;
	/* Drain a dump even after an error, or the next request would receive its remainder. */
	do {
		struct netlink_payload datagram = {};

		err = receive_datagram(netlink, &datagram);
		if (!err)
			parse_datagram(&state, datagram);
	} while (!err && !state.is_complete);
	return state.err ?: err;
}

struct netlink_payload netlink_find_attribute(struct netlink_payload attributes, int type)
{
	while (attributes.size >= sizeof(struct nlattr)) {
		const struct nlattr *attribute = attributes.data;

		if (attribute->nla_len < sizeof(*attribute) || attribute->nla_len > attributes.size)
			break;
		if ((attribute->nla_type & NLA_TYPE_MASK) == type)
			return (struct netlink_payload){ attribute + 1,
							 attribute->nla_len - sizeof(*attribute) };
		attributes = skip_bytes(attributes, attribute->nla_len);
	}
	return (struct netlink_payload){};
}

bool netlink_get_attribute(struct netlink_payload attributes, int type, void *value, size_t size)
{
	struct netlink_payload payload = netlink_find_attribute(attributes, type);

	if (!payload.data || payload.size != size)
		return false;
	memcpy(value, payload.data, size);
	return true;
}

bool netlink_get_string(struct netlink_payload attributes, int type, char *text, size_t size)
{
	struct netlink_payload payload = netlink_find_attribute(attributes, type);
	size_t length = payload.data ? strnlen(payload.data, payload.size) : size;

	if (length >= size)
		return false;
	memcpy(text, payload.data, length);
	text[length] = '\0';
	return true;
}
