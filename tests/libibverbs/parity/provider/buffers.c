/* The buffers that a provider passes to a command: requests, responses and ioctl attributes. */
#include <internal/util.h>

#include "provider.h"

struct buffers alloc_buffers(size_t request_size, size_t response_size, bool extended)
{
	size_t driver_data_size = roundup(variant.driver_data_size, extended ? 8 : 4);
	size_t core_request_size = sizeof(struct ib_uverbs_cmd_hdr) +
				   (extended ? sizeof(struct ib_uverbs_ex_cmd_hdr) : 0) +
				   request_size;
	struct buffers buffers = {
		.request = alloc_poisoned("request", core_request_size + driver_data_size),
		.response = alloc_poisoned("response", response_size + driver_data_size),
		.request_size = core_request_size + driver_data_size,
		.response_size = response_size + driver_data_size,
		.core_response_size = response_size,
	};

	fill_pattern("provider", (char *)buffers.request + core_request_size, driver_data_size);
	return buffers;
}

void dump_driver_response(struct buffers buffers)
{
	dump_memory("driver response", (char *)buffers.response + buffers.core_response_size,
		    buffers.response_size - buffers.core_response_size);
}

void dump_response(struct buffers buffers)
{
	dump_memory("response", RESPONSE(buffers));
}

struct command_buffer *alloc_command_buffer(int object, int method, size_t max_attrs,
					    struct command_buffer *next)
{
	struct command_buffer *buffer = alloc_poisoned(
		"attributes", sizeof(*buffer) + max_attrs * sizeof(struct ib_uverbs_attr));

	*buffer = (struct command_buffer){
		.next = next,
		.free = buffer->header.attrs,
		.end = buffer->header.attrs + max_attrs,
		.driver_in_index = 0xff,
		.driver_out_index = 0xff,
		.header = { .object_id = object, .method_id = method },
	};
	return buffer;
}

void add_attribute(struct command_buffer *buffer, int id, int flags, const void *data, size_t size)
{
	struct ib_uverbs_attr *attribute = buffer->free++;

	*attribute = (struct ib_uverbs_attr){ .attr_id = id, .len = size, .flags = flags };
	if (size && size <= sizeof(attribute->data))
		memcpy(&attribute->data, data, size);
	else
		attribute->data = (uintptr_t)data;
}

struct command_buffer *build_driver_attrs(int object, int method, enum driver_attrs attr_set)
{
	bool mandatory = attr_set == MANDATORY_ATTRIBUTES || attr_set == TWO_BUFFERS ||
			 attr_set == UNKNOWN_MANDATORY;
	int flags = mandatory ? UVERBS_ATTR_F_MANDATORY : 0;
	struct command_buffer *buffer;

	if (attr_set == NO_BUFFER)
		return nullptr;
	buffer = alloc_command_buffer(object, method, 5, nullptr);
	buffer->needs_ioctl = attr_set == IOCTL_ONLY;
	if (attr_set == UNKNOWN_OPTIONAL || attr_set == UNKNOWN_MANDATORY)
		add_attribute(buffer, DRIVER_UNKNOWN, flags, "new", 4);
	if (attr_set < OPTIONAL_ATTRIBUTES || attr_set > TWO_BUFFERS)
		return buffer;

	add_attribute(buffer, DRIVER_OUT, flags, alloc_poisoned("output", 12), 12);
	add_attribute(buffer, DRIVER_SMALL_IN, flags, "small", 6);
	if (attr_set == TWO_BUFFERS)
		buffer = alloc_command_buffer(object, method, 4, buffer);
	add_attribute(buffer, DRIVER_NEW_HANDLE, flags, nullptr, 0);
	add_attribute(buffer, DRIVER_LARGE_IN, flags, alloc_patterned("input", 20), 20);
	return buffer;
}

/* A provider reads new handles and the kernel's output flags from its attribute buffers. */
void dump_driver_attrs(const struct command_buffer *buffer)
{
	for (; buffer; buffer = buffer->next) {
		for (const struct ib_uverbs_attr *attribute = buffer->header.attrs;
		     attribute < buffer->free; attribute++) {
			dump_memory("provider's attribute", attribute, sizeof(*attribute));
			if (attribute->attr_id == DRIVER_OUT)
				dump_memory("output", (void *)(uintptr_t)attribute->data,
					    attribute->len);
		}
	}
}
