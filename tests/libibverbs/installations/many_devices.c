/* The diagnosis of a container on an SR-IOV host. This file replaces the kernel's RDMA netlink. */
#include "support/support.h"

#include <infiniband/verbs.h>
#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

/* RDMA_NLDEV_ATTR_DEV_TYPE and RDMA_DEVICE_TYPE_SMI of Linux 6.11's rdma_netlink.h */
enum { ATTR_DEV_TYPE = 99, DEVICE_TYPE_SMI = 1 };

/* The devices have consecutive indexes. Only the first `uverbs_count` have a uverbs device. */
static struct mock_kernel {
	const char *name_prefix;
	uint32_t device_count, uverbs_count;
	uint8_t device_type;
	bool is_dumping;
	uint32_t index; /* of the next response's device */
} kernel;

int socket(int domain, int type, int protocol)
{
	return eventfd(0, EFD_CLOEXEC);
}

ssize_t send(int fd, const void *buffer, size_t size, int flags)
{
	const struct nlmsghdr *request = buffer;

	kernel.is_dumping = request->nlmsg_flags & NLM_F_DUMP;
	kernel.index = 0;
	if (!kernel.is_dumping)
		memcpy(&kernel.index, (char *)NLMSG_DATA(request) + NLA_HDRLEN,
		       sizeof(kernel.index));
	return size;
}

static void add_attribute(struct nlmsghdr *message, int type, const void *data, size_t size)
{
	struct nlattr *attribute = (void *)((char *)message + message->nlmsg_len);

	*attribute = (struct nlattr){ NLA_HDRLEN + size, type };
	memcpy(attribute + 1, data, size);
	message->nlmsg_len += NLA_ALIGN(attribute->nla_len);
}

static void add_device_attributes(struct nlmsghdr *message)
{
	char name[32];

	snprintf(name, sizeof(name), "%s%u", kernel.name_prefix, kernel.index);
	add_attribute(message, RDMA_NLDEV_ATTR_DEV_INDEX, &kernel.index, sizeof(kernel.index));
	add_attribute(message, RDMA_NLDEV_ATTR_DEV_NAME, name, strlen(name) + 1);
	add_attribute(message, RDMA_NLDEV_ATTR_PORT_INDEX, &(uint32_t){ 1 }, sizeof(uint32_t));
	add_attribute(message, RDMA_NLDEV_ATTR_NODE_GUID, &(uint64_t){ 1 }, sizeof(uint64_t));
	add_attribute(message, RDMA_NLDEV_ATTR_DEV_NODE_TYPE, &(uint8_t){ IBV_NODE_CA }, 1);
	if (kernel.device_type)
		add_attribute(message, ATTR_DEV_TYPE, &kernel.device_type, 1);
}

static void add_chardev_attributes(struct nlmsghdr *message)
{
	char name[32];

	snprintf(name, sizeof(name), "absent%u", kernel.index);
	add_attribute(message, RDMA_NLDEV_ATTR_CHARDEV_NAME, name, strlen(name) + 1);
	add_attribute(message, RDMA_NLDEV_ATTR_CHARDEV, &(uint64_t){ 0xe700 + kernel.index },
		      sizeof(uint64_t));
	add_attribute(message, RDMA_NLDEV_ATTR_CHARDEV_ABI, &(uint64_t){ 1 }, sizeof(uint64_t));
}

ssize_t recvfrom(int fd, void *buffer, size_t capacity, int flags, __SOCKADDR_ARG sender,
		 socklen_t *sender_size)
{
	struct nlmsghdr *message = buffer;

	*message = (struct nlmsghdr){ NLMSG_HDRLEN, NLMSG_MIN_TYPE };
	if (kernel.is_dumping && kernel.index == kernel.device_count)
		message->nlmsg_type = NLMSG_DONE;
	else if (kernel.is_dumping)
		add_device_attributes(message);
	else if (kernel.index < kernel.uverbs_count)
		add_chardev_attributes(message);
	kernel.index++;
	return message->nlmsg_len;
}

static void assert_empty_list_prints(const char *expected)
{
	struct ibv_device **list;
	char *output;

	stderr_capture_begin();
	list = ibv_get_device_list(nullptr);
	output = stderr_capture_end();
	assert_non_null(list);
	assert_null(list[0]);
	assert_string_equal(output, expected);
	ibv_free_device_list(list);
	free(output);
}

static void each_cause_is_printed_once_with_a_count(void **state)
{
	kernel = (struct mock_kernel){ "vf", .device_count = 133, .uverbs_count = 131 };
	assert_empty_list_prints(
		"understudy: 131 devices are excluded from the device list, such as vf0: "
		"/dev/infiniband/absent0 is missing; pass it to the container, or create it with "
		"\"mknod -m 666 /dev/infiniband/absent0 c 231 0\"\n"
		"understudy: 2 devices are excluded from the device list, such as vf131: "
		"the kernel has no uverbs device for it; load the module ib_uverbs\n");
	assert_empty_list_prints("");
}

static void smi_device_is_not_diagnosed(void **state)
{
	kernel = (struct mock_kernel){ "smi", .device_count = 1, .device_type = DEVICE_TYPE_SMI };
	assert_empty_list_prints("");
	kernel.device_type = 0;
	assert_empty_list_prints("understudy: smi0 is excluded from the device list: the kernel "
				 "has no uverbs device for it; load the module ib_uverbs\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_cause_is_printed_once_with_a_count),
		cmocka_unit_test(smi_device_is_not_diagnosed),
	};

	require_library_loaded_from("libibverbs.so.1", OUR_LIBDIR);
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
