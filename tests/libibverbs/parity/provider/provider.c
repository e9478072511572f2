/* The provider's device and contexts. */
#include "provider.h"

#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

/* Size of the provider's private data before, and again after, its struct verbs_context. */
enum { PRIVATE_DATA_SIZE = 64 };

struct provider provider;

static int get_private_abi_version(void)
{
	int release = provider.release;

	return release < 57 ? 34 : release < 59 ? 57 : release < 64 ? 59 : release;
}

void *resolve_symbol(const char *name)
{
	char version[32];
	void *symbol;

	snprintf(version, sizeof(version), "IBVERBS_PRIVATE_%d", get_private_abi_version());
	symbol = dlvsym(RTLD_DEFAULT, name, version) ?: dlsym(RTLD_DEFAULT, name);
	if (!symbol)
		errx(1, "cannot resolve %s at %s: %s", name, version, dlerror());
	return symbol;
}

size_t provider_get_context_size(void)
{
	size_t start = provider.release < 59   ? offsetof(struct verbs_context, query_port)
		       : provider.release < 62 ? offsetof(struct verbs_context, reg_mr_ex)
		       : provider.release < 64 ? offsetof(struct verbs_context, dm_export_dmabuf_fd)
					       : 0;

	return sizeof(struct verbs_context) - start;
}

size_t provider_get_port_attr_size(void)
{
	return provider.release < 49 ? offsetof(struct ibv_port_attr, active_speed_ex)
				     : sizeof(struct ibv_port_attr);
}

size_t provider_get_qp_tail_offset(void)
{
	size_t end = provider.release < 44   ? offsetof(struct ibv_qp_ex, wr_atomic_write)
		     : provider.release < 45 ? offsetof(struct ibv_qp_ex, wr_flush)
					     : sizeof(struct ibv_qp_ex);

	return roundup(end, alignof(struct ibv_qp_ex));
}

void *provider_get_verbs_context(struct ibv_context *context)
{
	return (char *)(context + 1) - provider_get_context_size();
}

static struct ibv_context *to_ibv_context(void *context)
{
	return (struct ibv_context *)((char *)context + provider_get_context_size()) - 1;
}

void dump_context(struct ibv_context *context)
{
	void *library_private;

	memcpy(&library_private,
	       (char *)context - offsetof(struct verbs_context, context) +
		       offsetof(struct verbs_context, priv),
	       sizeof(library_private));
	register_opaque_region("library_private", library_private, 1);
	dump_memory("context", (char *)provider_get_verbs_context(context) - PRIVATE_DATA_SIZE,
		    PRIVATE_DATA_SIZE + provider_get_context_size() + PRIVATE_DATA_SIZE);
}

static void *create_context(struct ibv_device *device, int fd)
{
	char *memory = CALL(_verbs_init_and_alloc_context, device, fd,
			    PRIVATE_DATA_SIZE + provider_get_context_size() + PRIVATE_DATA_SIZE,
			    (void *)PRIVATE_DATA_SIZE, DRIVER_ID);

	if (!memory)
		return nullptr;
	register_region("context", to_ibv_context(memory + PRIVATE_DATA_SIZE),
			sizeof(struct ibv_context));
	return memory + PRIVATE_DATA_SIZE;
}

static void free_context(struct ibv_context *context)
{
	char *verbs_context = provider_get_verbs_context(context);
	int saved_errno = errno;

	CALL_VOID(verbs_uninit_context, verbs_context);
	free(verbs_context - PRIVATE_DATA_SIZE);
	errno = saved_errno;
}

static void *finalize_context(void *context, int error)
{
	if (error) {
		free_context(to_ibv_context(context));
		return nullptr;
	}
	operations_install(context, free_context);
	return context;
}

static void *alloc_context(struct ibv_device *device, int fd, void *private_data)
{
	struct buffers buffers = CLASSIC_BUFFERS(get_context, get_context);
	void *context;
	int error;

	log_line("provider alloc_context %d %s", fd, format_value((uintptr_t)private_data));
	context = create_context(device, fd);
	if (!context)
		return nullptr;
	if (provider.release < 57)
		error = CALL_AS(get_context_before_57, "ibv_cmd_get_context", context,
				REQUEST_RESPONSE(buffers));
	else
		error = CALL(ibv_cmd_get_context, context, REQUEST(buffers), provider.context_fds,
			     RESPONSE(buffers));
	dump_driver_response(buffers);
	return finalize_context(context, error);
}

static void *import_context(struct ibv_device *device, int fd)
{
	void *context;
	int error;

	log_line("provider import_context %d", fd);
	context = create_context(device, fd);
	if (!context)
		return nullptr;
	/* Ignore EPROTONOSUPPORT, so that the remaining commands are also tested on old kernels. */
	error = CALL(ibv_cmd_query_context, to_ibv_context(context), nullptr);
	return finalize_context(context, error == EPROTONOSUPPORT ? 0 : error);
}

static struct provider_device *alloc_device(struct sysfs_device *sysfs)
{
	log_line("provider alloc_device %s %s %s", sysfs->sysfs_name, sysfs->ibdev_name,
		 sysfs->ibdev_path);
	log_line("node type %d, ABI %u, device %#llx, index %d", sysfs->node_type,
		 sysfs->abi_version, (unsigned long long)sysfs->cdev, sysfs->index);
	log_line("matched %s, %s", (char *)sysfs->match->driver_data, sysfs->modalias);
	return provider.device = calloc(1, sizeof(struct provider_device));
}

static void uninit_device(struct provider_device *device)
{
	log_line("provider uninit_device");
	free(device);
}

static const struct match matches[] = {
	{ "other PCI ID", .vendor = 0x15b3, .device = 0x1016, .kind = MATCH_PCI },
	{ "other modalias", { "rdma_device:*Nanother*" }, .kind = MATCH_MODALIAS },
	{ "matching PCI ID", .vendor = 0x15b3, .device = 0x1017, .kind = MATCH_PCI },
	{},
};

static const struct driver driver = {
	.name = "parity",
	.min_abi_version = 1,
	.max_abi_version = 1,
	.matches = matches,
	.alloc_context = alloc_context,
	.import_context = import_context,
	.alloc_device = alloc_device,
	.uninit_device = uninit_device,
};

static void *alloc_context_without_kernel(struct ibv_device *device, int fd, void *private_data)
{
	void *context;

	log_line("provider alloc_context_without_kernel %d", fd);
	context = create_context(device, fd);
	return context ? finalize_context(context, 0) : nullptr;
}

struct ibv_device **provider_list_unregistered_device(void)
{
	static const struct driver unregistered = {
		.name = "unregistered",
		.alloc_context = alloc_context_without_kernel,
		.uninit_device = uninit_device,
	};
	struct ibv_device **list = calloc(2, sizeof(*list));

	provider.device = calloc(1, sizeof(*provider.device));
	*provider.device = (struct provider_device){ .driver = &unregistered, .references = 1 };
	register_region("device", provider.device, sizeof(*provider.device));
	list[0] = &provider.device->device;
	return list;
}

void provider_register(void)
{
	char name[40];

	snprintf(name, sizeof(name), "verbs_register_driver_%d", get_private_abi_version());
	((typeof(verbs_register_driver) *)resolve_symbol(name))(&driver);
	log_line("%s returns", name);
	register_region("driver", &driver, sizeof(driver));
	register_region("free_context", free_context, 1);
	operations_register_regions();
}

struct ibv_device *provider_find_device(struct ibv_device ***list)
{
	int count = -1;

	*list = CALL(ibv_get_device_list, &count);
	log_line("%d devices", count);
	if (!*list || !**list)
		return nullptr;
	register_region("device", **list, sizeof(struct provider_device));
	return **list;
}
