/* Builds and invokes methods of the uverbs ioctl interface. */
#ifndef UVERBS_METHOD_H
#define UVERBS_METHOD_H

#include "uverbs/channel.h"

#include <stdckdint.h>
#include <string.h>

/*
 * The kernel limits a request to one page. The library's own attributes are far below the limit, so
 * only linked provider attributes are checked.
 */
enum {
	METHOD_MAX_ATTRS =
		(4096 - sizeof(struct ib_uverbs_ioctl_hdr)) / sizeof(struct ib_uverbs_attr)
};

/* Returned instead of an errno value: the method is unsupported, so use the write command. */
enum { METHOD_FALL_BACK = -1 };

struct method {
	bool has_oversized_attr;
	bool needs_ioctl; /* the call has no equivalent write command */
	struct ibv_command_buffer *linked;
	struct ib_uverbs_attr *end;
	union {
		struct ib_uverbs_ioctl_hdr hdr;
		char storage[4096];
	};
};

static inline void method_init(struct method *method, uint16_t object, uint16_t id)
{
	method->has_oversized_attr = method->needs_ioctl = false;
	method->linked = nullptr;
	method->end = method->hdr.attrs;
	method->hdr = (struct ib_uverbs_ioctl_hdr){ .object_id = object, .method_id = id };
}

static inline struct ib_uverbs_attr *method_add_attr(struct method *method, uint16_t id,
						     size_t size, uint64_t data)
{
	method->has_oversized_attr |= size > UINT16_MAX;
	*method->end = (struct ib_uverbs_attr){
		.attr_id = id,
		.len = size,
		.flags = UVERBS_ATTR_F_MANDATORY,
		.data = data,
	};
	return method->end++;
}

/* Input of up to 8 bytes is stored inline in the attribute; longer input is passed by address. */
static inline struct ib_uverbs_attr *method_add_input(struct method *method, uint16_t id,
						      struct span in)
{
	uint64_t data = in.size > sizeof(data) ? (uintptr_t)in.data : 0;

	if (in.data && in.size <= sizeof(data))
		memcpy(&data, in.data, in.size);
	return method_add_attr(method, id, in.size, data);
}

static inline void method_add_u32(struct method *method, uint16_t id, uint32_t value)
{
	method_add_input(method, id, SPAN(value));
}

static inline void method_add_u64(struct method *method, uint16_t id, uint64_t value)
{
	method_add_input(method, id, SPAN(value));
}

/* Adds an enum attribute that selects element `elem_id`, with `in` as its payload. */
static inline void method_add_enum(struct method *method, uint16_t id, uint8_t elem_id,
				   struct span in)
{
	method_add_input(method, id, in)->attr_data.enum_data.elem_id = elem_id;
}

static inline void method_add_output(struct method *method, uint16_t id, struct span out)
{
	method_add_attr(method, id, out.size, (uintptr_t)out.data);
}

static inline void method_add_handle(struct method *method, uint16_t id, uint32_t handle)
{
	method_add_attr(method, id, 0, handle);
}

/* Adds no attribute if `fd` is -1. */
static inline void method_add_fd(struct method *method, uint16_t id, int fd)
{
	if (fd != -1)
		method_add_attr(method, id, 0, fd);
}

/* Returns the address at which the kernel stores the new object's handle or descriptor. */
static inline const __u64 *method_add_new_object(struct method *method, uint16_t id)
{
	return &method_add_attr(method, id, 0, 0)->data;
}

/* Returns `count` * `element_size`, or SIZE_MAX on overflow, which makes the call fail. */
static inline size_t get_array_size(size_t count, size_t element_size)
{
	size_t size;

	return ckd_mul(&size, count, element_size) ? SIZE_MAX : size;
}

void method_add_driver_data(struct method *method, const struct driver_data *driver);

/* Adds `context->async_fd` as the new object's event descriptor. Returns false if it is -1. */
bool method_add_event_fd(struct method *method, uint16_t id, struct ibv_context *context);

int method_call(struct ibv_context *context, struct method *method);

/* Calls a method that has a fallback. Returns METHOD_FALL_BACK if the caller must use it. */
int method_try_call(struct ibv_context *context, struct method *method);

#endif
