/* A mock provider that emulates any rdma-core release, and macros that call the library. */
#ifndef PARITY_PROVIDER_H
#define PARITY_PROVIDER_H

#include "../kernel/kernel.h"
#include "../transcript.h"
#include "abi.h"

enum operations {
	NO_OPERATIONS = 1,	  /* only free_context */
	RECORDING_OPERATIONS = 2, /* each operation only logs its arguments */
	KERNEL_OPERATIONS = 4,	  /* the common operations send kernel commands */
	REAL_PROVIDER = 8,	  /* the library loads mlx5 instead of the mock */
};

extern struct provider {
	int release;
	int implemented_release; /* operations added after this release are NULL */
	enum operations operations;

	struct ibv_fd_arr *context_fds; /* for the next context */
	struct provider_device *device;

	/*
	 * A recording operation that has no injected error calls `hook`, then returns `object` or
	 * `status`.
	 */
	void *object;
	int status;
	void (*hook)(void *copy);
} provider;

void provider_register(void);

/* Lists the devices and returns the only one, or NULL. The caller frees `*list`. */
struct ibv_device *provider_find_device(struct ibv_device ***list);

/*
 * Returns a list with one device that the kernel does not enumerate and whose driver is not
 * registered, as mlx5 does for VFIO.
 */
struct ibv_device **provider_list_unregistered_device(void);

/* Address and sizes of struct verbs_context and struct ibv_port_attr in `provider.release`. */
void *provider_get_verbs_context(struct ibv_context *context);
size_t provider_get_context_size(void);
size_t provider_get_port_attr_size(void);

/* Returns the offset of struct qp_tail, which follows the release's struct ibv_qp_ex. */
size_t provider_get_qp_tail_offset(void);

/* Dumps `context` and the provider's private data before and after it. */
void dump_context(struct ibv_context *context);

/* Installs the operation set `provider.operations` in `context`. */
void operations_install(void *context, void (*free_context)(struct ibv_context *));
void operations_register_regions(void);

struct named_operation {
	const char *name;
	void *function;
};
extern const struct named_operation kernel_operations[];

/* Resolves `name` at the release's private symbol version, or else at its default version. */
void *resolve_symbol(const char *name);

/* Each macro calls the library and logs the result. */
#define CALL_AS(type, name, ...) \
	CALL_AND_LOG(name, (type *)resolve_symbol(name) __VA_OPT__(, ) __VA_ARGS__)
#define CALL(name, ...) CALL_AS(typeof(name), #name __VA_OPT__(, ) __VA_ARGS__)
#define CALL_VOID(name, ...) \
	(((typeof(name) *)resolve_symbol(#name))(__VA_ARGS__), log_line(#name " returns"))
#define CALL_DIRECT(name, ...) CALL_AND_LOG(#name, name, __VA_ARGS__)

/* The request and response buffers of one command, each with the variant's driver data appended. */
struct buffers {
	void *request, *response;
	size_t request_size, response_size, core_response_size;
};

struct buffers alloc_buffers(size_t request_size, size_t response_size, bool extended);
#define CLASSIC_BUFFERS(request, response)                \
	alloc_buffers(sizeof(struct ib_uverbs_##request), \
		      sizeof(struct ib_uverbs_##response##_resp), false)
#define EXTENDED_BUFFERS(request, response)               \
	alloc_buffers(sizeof(struct ib_uverbs_##request), \
		      sizeof(struct ib_uverbs_##response##_resp), true)
#define CLASSIC_REQUEST(request) alloc_buffers(sizeof(struct ib_uverbs_##request), 0, false)
#define EXTENDED_REQUEST(request) alloc_buffers(sizeof(struct ib_uverbs_##request), 0, true)

#define REQUEST(buffers) (buffers).request, (buffers).request_size
#define RESPONSE(buffers) (buffers).response, (buffers).response_size
#define REQUEST_RESPONSE(buffers) REQUEST(buffers), RESPONSE(buffers)

/* An ioctl method does not write the core response, so only the driver data is defined. */
void dump_driver_response(struct buffers buffers);
void dump_response(struct buffers buffers);

/* The driver-specific attributes that a provider passes to an ioctl method. */
enum driver_attrs {
	NO_BUFFER,
	EMPTY_BUFFER,
	OPTIONAL_ATTRIBUTES,
	MANDATORY_ATTRIBUTES,
	TWO_BUFFERS,
	IOCTL_ONLY,
	UNKNOWN_OPTIONAL,
	UNKNOWN_MANDATORY, /* last, because the original then disables the method */
	DRIVER_ATTRS_COUNT
};

struct command_buffer *alloc_command_buffer(int object, int method, size_t max_attrs,
					    struct command_buffer *next);
struct command_buffer *build_driver_attrs(int object, int method, enum driver_attrs attr_set);
void add_attribute(struct command_buffer *buffer, int id, int flags, const void *data, size_t size);
void dump_driver_attrs(const struct command_buffer *buffer);

#endif
