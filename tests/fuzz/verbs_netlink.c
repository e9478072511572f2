/* Fuzzes the netlink response parsers. This file replaces libc's socket functions. */
#include "sys/discover.h"
#include "sys/route.h"

#include <internal/util.h>

#include <assert.h>
#include <errno.h>
#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

enum { RAW_DATAGRAM_FLAG = 0x80, END_OF_MESSAGE = 0xff, DATAGRAM_SIZE = 4096 };

static const uint8_t *input, *input_end;
static size_t family_header_size;

static size_t consume_bytes(void *destination, size_t max_size)
{
	size_t size = MIN(max_size, (size_t)(input_end - input));

	memcpy(destination, input, size);
	input += size;
	return size;
}

static uint8_t consume_byte(void)
{
	uint8_t byte = END_OF_MESSAGE;

	consume_bytes(&byte, 1);
	return byte;
}

/* Builds valid framing from the input: a message type, then attributes. */
static size_t consume_message(uint8_t *message, uint8_t type)
{
	size_t size = NLMSG_HDRLEN + consume_bytes(message + NLMSG_HDRLEN, family_header_size);

	for (uint8_t id; size < DATAGRAM_SIZE - 512 && (id = consume_byte()) != END_OF_MESSAGE;) {
		struct nlattr attribute = { NLA_HDRLEN, id };

		size = NLA_ALIGN(size);
		attribute.nla_len += consume_bytes(message + size + NLA_HDRLEN, consume_byte());
		memcpy(message + size, &attribute, sizeof(attribute));
		size += attribute.nla_len;
	}
	memcpy(message, &(struct nlmsghdr){ size, type }, sizeof(struct nlmsghdr));
	return size;
}

ssize_t recvfrom(int fd, void *buffer, size_t capacity, int flags, __SOCKADDR_ARG sender,
		 socklen_t *sender_size)
{
	uint8_t type = consume_byte();
	size_t size;

	ASAN_UNPOISON_MEMORY_REGION(buffer, capacity);
	memset(buffer, 0, DATAGRAM_SIZE);
	size = type & RAW_DATAGRAM_FLAG ? consume_bytes(buffer, consume_byte())
					: consume_message(buffer, type);
	ASAN_POISON_MEMORY_REGION((char *)buffer + size, capacity - size);
	errno = EIO;
	return size ? (ssize_t)size : -1;
}

int socket(int domain, int type, int protocol)
{
	return eventfd(0, EFD_CLOEXEC);
}

ssize_t send(int fd, const void *buffer, size_t size, int flags)
{
	return size;
}

static void fuzz_discovery(void)
{
	struct verbs_sysfs_dev *devices = nullptr;

	if (!discover_netlink_devices(&devices))
		for (const struct verbs_sysfs_dev *dev = devices; dev; dev = dev->next) {
			assert(strlen(dev->ibdev_name) < sizeof(dev->ibdev_name));
			assert(strlen(dev->sysfs_name) < sizeof(dev->sysfs_name));
			assert(dev->node_type >= IBV_NODE_UNKNOWN);
			assert(dev->node_type <= IBV_NODE_UNSPECIFIED);
		}
	discover_free_devices(devices);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct address address = { AF_INET, 4, { 192, 0, 2, 1 } };
	static const size_t header_sizes[] = { 0, 12, 16, 12 };
	uint8_t request_type, mac[ETH_ALEN];
	struct netlink_socket netlink;

	input = data;
	input_end = data + size;
	request_type = size ? consume_byte() % ARRAY_SIZE(header_sizes) : 0;
	family_header_size = header_sizes[request_type];
	if (!size || netlink_open(NETLINK_ROUTE, &netlink))
		return 0;
	if (request_type == 0)
		fuzz_discovery();
	else if (request_type == 1)
		route_find(&netlink, 1, &address, &(struct route){});
	else if (request_type == 2)
		route_query_link(&netlink, 1, &(struct link){});
	else
		route_find_neighbour(&netlink, 1, &address, mac);
	netlink_close(&netlink);
	return 0;
}
