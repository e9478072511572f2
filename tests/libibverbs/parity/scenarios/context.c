/* Devices and contexts: the members that providers read, and the calls that applications make. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>

#include "scenario.h"

static void dump_device(void)
{
	register_opaque_region("sysfs", provider.device->sysfs, 1);
	dump_memory("device", provider.device, offsetof(struct provider_device, references));
	log_line("sysfs %s, core support %#x", provider.device->sysfs->ibdev_name,
		 (uint32_t)provider.device->core_support);
}

static void dump_and_close_context(struct ibv_context *context)
{
	int descriptors[2];

	if (context) {
		descriptors[0] = context->cmd_fd;
		descriptors[1] = context->async_fd;
		dump_context(context);
		log_line("core support %#x", (uint32_t)provider.device->core_support);
		CALL(ibv_close_device, context);
		log_line("open: %d %d", fcntl(descriptors[0], F_GETFD),
			 fcntl(descriptors[1], F_GETFD));
	}
}

SCENARIO(device_list, KERNEL_OPERATIONS, .skip_device_open = true)
{
	struct ibv_device **list, *device = provider_find_device(&list);
	DECLARE_POISONED(char[32], text);

	dump_device();
	log_line("name %s", CALL(ibv_get_device_name, device));
	CALL(ibv_get_device_index, device);
	CALL(ibv_get_device_guid, device);
	log_line("ibv_get_sysfs_path returns %s", ibv_get_sysfs_path());
	for (size_t size = 5; size < 8; size++) {
		if (CALL(ibv_read_sysfs_file, device->ibdev_path, "node_type", text, size) >= 0)
			log_line("read '%s'", *text);
		if (CALL(ibv_read_ibdev_sysfs_file, text, size, provider.device->sysfs,
			 "ports/%d/pkeys/%d", 2, 1) >= 0)
			log_line("read '%s'", *text);
	}
	CALL(ibv_read_sysfs_file, device->ibdev_path, "absent", text, sizeof(*text));
	CALL(ibv_read_ibdev_sysfs_file, text, sizeof(*text), nullptr, "node_type");
	CALL_VOID(ibv_free_device_list, list);
	STEP("again") {
		provider_find_device(&list);
	}
}

SCENARIO(open_device, RECORDING_OPERATIONS | NO_OPERATIONS, true, .skip_device_open = true)
{
	struct ibv_device **list, *device = provider_find_device(&list);

	STEP_WITH_DRIVER_DATA("open") {
		dump_and_close_context(CALL(ibv_open_device, device));
	}
	STEP("with private data") {
		dump_and_close_context(
			CALL(verbs_open_device, device, alloc_poisoned("private", 1)));
	}
	for (uint32_t count = 0; count < 4 && provider.release >= 57; count++) {
		STEP("with %u descriptors", count) {
			provider.context_fds = &(struct ibv_fd_arr){ (int[]){ 11, 12, 13 }, count };
			dump_and_close_context(CALL(ibv_open_device, device));
		}
	}
}

SCENARIO(device_without_kernel, RECORDING_OPERATIONS, .skip_device_open = true)
{
	struct ibv_device **list = provider_list_unregistered_device();
	struct ibv_context *context = CALL(ibv_open_device, *list);
	__be16 pkey;

	CALL(ibv_get_device_index, *list);
	CALL(ibv_get_device_guid, *list);
	CALL_VOID(ibv_free_device_list, list);
	CALL(ibv_query_pkey, context, 1, 0, &pkey);
	dump_and_close_context(context);
}

SCENARIO(import_device, RECORDING_OPERATIONS, true)
{
	STEP_WITH_ERRORS("import") {
		int fd = fcntl(fixture.context->cmd_fd, F_DUPFD_CLOEXEC, 450);

		dump_and_close_context(CALL(ibv_import_device, fd));
		log_line("open: %d", !close(fd));
	}
	STEP("no device") {
		CALL(ibv_import_device, -1);
		CALL(ibv_import_device, memfd_create("file", 0));
	}
	FOR_EACH_DRIVER_ATTRS(attr_set, 36) {
		STEP_WITH_ERRORS("query, driver attrs %d", attr_set) {
			void *buffer = build_driver_attrs(UVERBS_OBJECT_DEVICE,
							  UVERBS_METHOD_QUERY_CONTEXT, attr_set);

			fixture.context->num_comp_vectors = 0;
			provider.device->core_support = 0;
			CALL(ibv_cmd_query_context, fixture.context, buffer);
			log_line("%d vectors, core support %#x", fixture.context->num_comp_vectors,
				 (uint32_t)provider.device->core_support);
			dump_driver_attrs(buffer);
		}
	}
}

/* execute_ioctl() is the entry point that mlx5's direct verbs use. */
COMMAND_SCENARIO(vendor_method)
{
	FOR_EACH_DRIVER_ATTRS(attr_set, 36) {
		STEP_WITH_ERRORS("driver attrs %d", attr_set) {
			struct command_buffer *link =
				build_driver_attrs(DRIVER_OBJECT, DRIVER_METHOD, attr_set);
			unsigned int max_attrs = CALL(__ioctl_final_num_attrs, 2, link);
			struct command_buffer *buffer =
				alloc_command_buffer(DRIVER_OBJECT, DRIVER_METHOD, max_attrs, link);

			add_attribute(buffer, UVERBS_ATTR_UHW_IN, UVERBS_ATTR_F_MANDATORY, "in", 3);
			add_attribute(buffer, UVERBS_ATTR_UHW_OUT, 0,
				      alloc_poisoned("response", 16), 16);
			CALL(execute_ioctl, fixture.context, buffer);
			dump_driver_attrs(buffer);
		}
	}
	STEP("unknown method") {
		CALL(execute_ioctl, fixture.context,
		     alloc_command_buffer(DRIVER_OBJECT, DRIVER_METHOD + 1, 0, nullptr));
	}
	STEP("attribute too long") {
		struct command_buffer *buffer =
			alloc_command_buffer(DRIVER_OBJECT, DRIVER_METHOD, 0, nullptr);

		buffer->too_long = true;
		CALL(execute_ioctl, fixture.context, buffer);
	}
}

SCENARIO(provider_log, KERNEL_OPERATIONS, .since = 37, .skip_device_open = true)
{
	char path[PATH_MAX], text[64] = "";
	struct ibv_context *context;
	int log_fd = memfd_create("log", 0);

	snprintf(path, sizeof(path), "/proc/self/fd/%d", log_fd);
	setenv("VERBS_LOG_FILE", path, true);
	setenv("VERBS_LOG_LEVEL", "2", true);
	WITHOUT_LOGGING() {
		context = open_mock_device();
	}
	for (uint32_t level = 1; level < 5; level++)
		CALL_VOID(__verbs_log, provider_get_verbs_context(context), level, "level %u;",
			  level);
	fflush(nullptr);
	log_line("%zd bytes: %s", read(log_fd, text, sizeof(text) - 1), text);
}

COMMAND_SCENARIO(dmabuf_heap, .since = 64)
{
	void *heap = CALL(ibv_dmabuf_heap_cc_shared_init);

	if (!heap)
		return;
	STEP_WITH_ERRORS("allocate") {
		int fd = -1;
		char *memory = CALL(ibv_dmabuf_heap_alloc, heap, 5000, &fd), last_byte = 0;

		if (!memory)
			continue;
		memory[4999] = 'x';
		log_line("descriptor %d, bytes read: %zd", fd, pread(fd, &last_byte, 1, 4999));
		log_line("last byte: %#x", last_byte);
		CALL_VOID(ibv_dmabuf_heap_free, memory, 5000, fd);
		log_line("open: %d, mapped: %d", fcntl(fd, F_GETFD), msync(memory, 1, MS_ASYNC));
	}
	CALL_VOID(ibv_dmabuf_heap_destroy, heap);
}
