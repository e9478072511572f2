/*
 * Synchronous netlink requests to the kernel. libnl is not used: as a dependency of a preloaded
 * library, the system's libnl would replace the one that a program brings.
 */
#ifndef SYS_NETLINK_H
#define SYS_NETLINK_H

#include <linux/netlink.h>
#include <stddef.h>

struct netlink_socket {
	int fd;
	size_t buffer_size;
	void *buffer; /* for responses */
};

int netlink_open(int protocol, struct netlink_socket *netlink);
void netlink_close(struct netlink_socket *netlink);

/* The payload of a message or of an attribute. `data` is NULL if it is absent. */
struct netlink_payload {
	const void *data;
	size_t size;
};

/*
 * Parses one response into `result`. `header` is the protocol family's header, and has the size of
 * the request's. Returns 0 or an errno value.
 */
typedef int netlink_response_parser(const void *header, struct netlink_payload attributes,
				    void *result);

struct netlink_attribute {
	int type;
	const void *data;
	size_t size; /* 0 omits the attribute */
};

struct netlink_request {
	int type;
	bool dump;
	const void *header; /* the protocol family's header, or NULL */
	size_t header_size;
	struct netlink_attribute attributes[2];
};

/* Sends `request` and calls `parse` on each response. Returns the first error that occurs. */
int netlink_execute_request(struct netlink_socket *netlink, const struct netlink_request *request,
			    netlink_response_parser *parse, void *result);

/* Returns the payload of the first attribute of `type` in `attributes`. */
struct netlink_payload netlink_find_attribute(struct netlink_payload attributes, int type);

/* Copy the payload of an attribute. Return false if it is absent, or does not fit `size`. */
bool netlink_get_attribute(struct netlink_payload attributes, int type, void *value, size_t size);
bool netlink_get_string(struct netlink_payload attributes, int type, char *text, size_t size);

#endif
