/* The ioctl transport. A method with an equivalent write command is logged as that command. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <internal/util.h>

#include "../transcript.h"
#include "methods.h"

enum { NEW_HANDLE = 0x4e0, NEW_FD = 700 };

static bool is_invoke_write(const struct method *method)
{
	return method->object == UVERBS_OBJECT_DEVICE && method->id == UVERBS_METHOD_INVOKE_WRITE;
}

/* UHW_IN and UHW_OUT, followed by the attributes that start at DRIVER_SMALL_IN. */
static const char *get_driver_attribute_types(const struct method *method)
{
	return is_invoke_write(method) ? "io" : "ioiion";
}

struct span attribute_get_output(struct ib_uverbs_attr *attribute)
{
	return attribute ? (struct span){ (void *)(uintptr_t)attribute->data, attribute->len }
			 : (struct span){};
}

struct span attribute_get_input(struct ib_uverbs_attr *attribute)
{
	if (attribute && attribute->len <= sizeof(attribute->data))
		return (struct span){ &attribute->data, attribute->len };
	return attribute_get_output(attribute);
}

static void mark_output_valid(struct ib_uverbs_attr *attribute)
{
	if (attribute)
		attribute->flags |= UVERBS_ATTR_F_VALID_OUTPUT;
}

void attribute_set(struct ib_uverbs_attr *attribute, const void *value, size_t size)
{
	memcpy(attribute_get_output(attribute).data, value, MIN(size, attribute->len));
	mark_output_valid(attribute);
}

static bool is_well_formed(const struct ib_uverbs_attr *attribute, int type)
{
	if (type == 'e' ? attribute->attr_data.enum_data.reserved : attribute->attr_data.reserved)
		return false;
	return type == 'c' ? attribute->len == sizeof(uint64_t)
			   : strchr("ieo", type) || !attribute->len;
}

/*
 * Indexes the attributes by ID. Unknown attributes, like unknown methods, are not logged, because
 * libraries send them to probe for kernel support.
 */
static int index_attributes(const struct method *method, struct ib_uverbs_ioctl_hdr *header,
			    struct attributes *attrs)
{
	for (struct ib_uverbs_attr *attribute = header->attrs;
	     attribute < header->attrs + header->num_attrs; attribute++) {
		bool is_driver_attribute = attribute->attr_id >= UVERBS_ATTR_UHW_IN;
		const char *attribute_types = is_driver_attribute
						      ? get_driver_attribute_types(method)
						      : method->attribute_types;
		size_t index = attribute->attr_id - (is_driver_attribute ? UVERBS_ATTR_UHW_IN : 0);
		struct ib_uverbs_attr **slots = is_driver_attribute ? attrs->driver : attrs->core;

		if (index >= strlen(attribute_types)) {
			if (attribute->flags & UVERBS_ATTR_F_MANDATORY)
				return EPROTONOSUPPORT;
			continue;
		}
		if (slots[index] || !is_well_formed(attribute, tolower(attribute_types[index])))
			return reject_request(EINVAL, "duplicate or malformed attribute %#x",
					      attribute->attr_id);
		slots[index] = attribute;
	}
	for (size_t i = 0; method->attribute_types[i]; i++)
		if (isupper(method->attribute_types[i]) && !attrs->core[i])
			return reject_request(EINVAL, "method %s without mandatory attribute %zu",
					      method->name, i);
	return 0;
}

static void store_integer(void *field, size_t size, uint64_t value)
{
	uint32_t word = value;
	uint8_t byte = value;

	memcpy(field, size == sizeof(word) ? (void *)&word : &byte, size);
}

/* Copies the attributes in `method->fields` into the write command's request. */
static int fill_request(const struct method *method, const struct attributes *attrs,
			struct request *request)
{
	for (const struct field *field = method->fields; field->size; field++) {
		struct ib_uverbs_attr *attribute = attrs->core[field->attribute];
		int type = tolower(method->attribute_types[field->attribute]);
		char *destination = (char *)request->in + field->offset;

		if (!attribute)
			continue;
		if (strchr("io", type) && attribute->len != field->size)
			return reject_request(EINVAL, "attribute %#x of %d bytes, expected %zu",
					      attribute->attr_id, attribute->len, field->size);
		if (type == 'i')
			memcpy(destination, attribute_get_input(attribute).data, field->size);
		else if (type == 'c' || type == 'h')
			store_integer(destination, field->size, attribute->data);
	}
	return method->handler ? method->handler(attrs, request) : 0;
}

static void copy_response_to_attributes(const struct method *method, const struct attributes *attrs,
					const struct request *request)
{
	for (const struct field *field = method->fields; field->size; field++) {
		struct ib_uverbs_attr *attribute = attrs->core[field->attribute];
		int type = tolower(method->attribute_types[field->attribute]);
		const void *source = (char *)request->out + field->offset;

		if (attribute && type == 'o')
			attribute_set(attribute, source, field->size);
		else if (attribute && type == 'n')
			attribute->data = *(const uint32_t *)source;
	}
	mark_output_valid(attrs->driver[UVERBS_ATTR_UHW_OUT - UVERBS_ATTR_UHW_IN]);
}

static void log_attribute(struct ib_uverbs_attr *attribute, int type)
{
	struct span input = attribute_get_input(attribute);
	char label[32];

	snprintf(label, sizeof(label), "attribute %#x", attribute->attr_id);
	if (type == 'h' || type == 'c')
		log_line("%s is %" PRId64, label, (int64_t)attribute->data_s64);
	else if (type == 'e')
		log_line("%s has elem_id %d and %d bytes", label,
			 attribute->attr_data.enum_data.elem_id, attribute->len);
	else
		log_line("%s has %d bytes", label, attribute->len);
	if (type == 'i' || type == 'e')
		dump_memory(label, input.data, input.size);
}

static void fill_output_attribute(struct ib_uverbs_attr *attribute, int type)
{
	char seed[] = { (char)attribute->attr_id, 'a', 0 };

	if (type == 'n' || type == 'f')
		attribute->data = type == 'n' ? NEW_HANDLE + attribute->attr_id : NEW_FD;
	if (type == 'o') {
		fill_pattern(seed, attribute_get_output(attribute).data, attribute->len);
		mark_output_valid(attribute);
	}
}

static void for_each_attribute(const struct method *method, const struct attributes *attrs,
			       void (*callback)(struct ib_uverbs_attr *, int))
{
	for (size_t i = 0; i < MAX_ATTRIBUTES; i++)
		if (attrs->core[i])
			callback(attrs->core[i], tolower(method->attribute_types[i]));
	for (size_t i = 0; i < MAX_ATTRIBUTES; i++)
		if (attrs->driver[i])
			callback(attrs->driver[i], get_driver_attribute_types(method)[i]);
}

static int run_as_write_command(const struct method *method, const struct attributes *attrs)
{
	const struct command *command = command_find(method->write_command_id);
	struct request request = request_create(command, command->in_size);
	const char *event_type = strchr(method->attribute_types, 'v');
	struct attributes unmapped_attrs = *attrs;
	int error = fill_request(method, attrs, &request);

	if (error)
		return error;
	request.is_ioctl = true;
	request.driver_in = attribute_get_input(attrs->driver[0]);
	request.driver_out = attribute_get_output(attrs->driver[1]);
	unmapped_attrs.driver[0] = unmapped_attrs.driver[1] = nullptr;
	for (const struct field *field = method->fields; field->size; field++)
		unmapped_attrs.core[field->attribute] = nullptr;
	if (event_type && attrs->core[event_type - method->attribute_types]) {
		request.event_fd = attrs->core[event_type - method->attribute_types]->data;
		unmapped_attrs.core[event_type - method->attribute_types] = nullptr;
	}

	request_log(&request);
	for_each_attribute(method, &unmapped_attrs, log_attribute);
	error = request_respond(&request);
	if (!error) {
		copy_response_to_attributes(method, attrs, &request);
		for_each_attribute(method, &unmapped_attrs, fill_output_attribute);
	}
	return error;
}

static int run_ioctl_only_method(const struct method *method, const struct attributes *attrs)
{
	int error;

	/*
	 * Not logged, because the GET_CONTEXT write command allocates this descriptor implicitly.
	 */
	if (method->object != UVERBS_OBJECT_ASYNC_EVENT) {
		log_line("kernel %s", method->name);
		for_each_attribute(method, attrs, log_attribute);
	}
	error = consume_injected_error();
	if (error)
		return error;
	if (method->handler)
		return method->handler(attrs, nullptr);
	for_each_attribute(method, attrs, fill_output_attribute);
	return 0;
}

static int run_invoke_write(const struct attributes *attrs)
{
	const struct ib_uverbs_attr *command = attrs->core[UVERBS_ATTR_WRITE_CMD];

	if (!command)
		return reject_request(EINVAL, "INVOKE_WRITE without UVERBS_ATTR_WRITE_CMD");
	return kernel_invoke(command->data, attribute_get_input(attrs->core[UVERBS_ATTR_CORE_IN]),
			     attribute_get_output(attrs->core[UVERBS_ATTR_CORE_OUT]),
			     attribute_get_input(attrs->driver[0]),
			     attribute_get_output(attrs->driver[1]));
}

int kernel_ioctl(struct ib_uverbs_ioctl_hdr *header)
{
	const struct method *method = method_find(header->object_id, header->method_id);
	struct attributes attrs = {};
	int error;

	if (kernel.version < IOCTL_SINCE)
		return ENOTTY;
	if (header->length != sizeof(*header) + header->num_attrs * sizeof(*header->attrs) ||
	    header->length > 4096 || header->reserved1 || header->reserved2 ||
	    header->driver_id != DRIVER_ID)
		return reject_request(
			EINVAL, "an invalid ioctl header: length %d, num_attrs %d, driver_id %u",
			header->length, header->num_attrs, header->driver_id);
	error = method ? index_attributes(method, header, &attrs) : EPROTONOSUPPORT;
	if (error)
		return error;
	if (is_invoke_write(method))
		return run_invoke_write(&attrs);
	return method->fields ? run_as_write_command(method, &attrs)
			      : run_ioctl_only_method(method, &attrs);
}
