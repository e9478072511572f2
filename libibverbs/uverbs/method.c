#include "uverbs/method.h"

#include "abi/export.h"

#include <sys/ioctl.h>

static size_t get_attr_count(const struct ibv_command_buffer *buffer)
{
	return buffer->attrs_end - buffer->hdr.attrs;
}

void method_add_driver_data(struct method *method, const struct driver_data *driver)
{
	if (driver->in.size)
		method_add_input(method, UVERBS_ATTR_UHW_IN, driver->in);
	if (driver->out.size)
		method_add_output(method, UVERBS_ATTR_UHW_OUT, driver->out);
	method->linked = driver->attrs;
}

bool method_add_event_fd(struct method *method, uint16_t id, struct ibv_context *context)
{
	method_add_fd(method, id, context->async_fd);
	/* The write command would deliver events to the async_fd of the original context. */
	method->needs_ioctl |= get_uverbs_channel(context)->imported;
	return context->async_fd != -1;
}

int method_call(struct ibv_context *context, struct method *method)
{
	struct ib_uverbs_attr *attrs = method->hdr.attrs;
	size_t core_count = method->end - attrs, count = core_count;

	for (struct ibv_command_buffer *link = method->linked; link; link = link->next) {
		if (link->too_long || get_attr_count(link) > METHOD_MAX_ATTRS - count)
			return EINVAL;
		memcpy(attrs + count, link->hdr.attrs, get_attr_count(link) * sizeof(*attrs));
		count += get_attr_count(link);
	}
	if (method->has_oversized_attr)
		return EINVAL;
	method->hdr.num_attrs = count;
	method->hdr.length = sizeof(method->hdr) + count * sizeof(*attrs);
	method->hdr.driver_id = get_uverbs_channel(context)->driver_id;
	if (ioctl(context->cmd_fd, RDMA_VERBS_IOCTL, &method->hdr))
		return errno;

	/* Copy the attributes back: they contain new handles and the output-valid flags. */
	attrs += core_count;
	for (struct ibv_command_buffer *link = method->linked; link; link = link->next) {
		memcpy(link->hdr.attrs, attrs, get_attr_count(link) * sizeof(*attrs));
		attrs += get_attr_count(link);
	}
	return 0;
}

static bool is_ioctl_required(const struct method *method)
{
	for (struct ibv_command_buffer *link = method->linked; link; link = link->next) {
		if (link->needs_ioctl)
			return true;
		for (struct ib_uverbs_attr *attr = link->hdr.attrs; attr < link->attrs_end; attr++)
			if (attr->flags & UVERBS_ATTR_F_MANDATORY)
				return true;
	}
	return method->needs_ioctl;
}

int method_try_call(struct ibv_context *context, struct method *method)
{
	atomic_uint *unsupported_mask =
		&get_uverbs_channel(context)->unsupported_methods[method->hdr.object_id];
	unsigned int bit = 1U << method->hdr.method_id;
	int err = ENOTTY;

	if (!(atomic_load_explicit(unsupported_mask, memory_order_relaxed) & bit) ||
	    is_ioctl_required(method))
		err = method_call(context, method);
	if (err != ENOTTY && err != EPROTONOSUPPORT)
		return err;
	/* Not cached: only one attribute may be unsupported, and other calls may omit it. */
	if (is_ioctl_required(method))
		return EOPNOTSUPP;
	atomic_fetch_or_explicit(unsupported_mask, bit, memory_order_relaxed);
	return METHOD_FALL_BACK;
}

int method_call_for_provider(struct ibv_context *context, struct ibv_command_buffer *buffer)
{
	struct method method;

	method_init(&method, buffer->hdr.object_id, buffer->hdr.method_id);
	method.linked = buffer;
	return set_errno_and_return(method_call(context, &method));
}
PRIVATE_SINCE_34(method_call_for_provider, execute_ioctl);

unsigned int method_count_attrs(unsigned int count, struct ibv_command_buffer *link)
{
	for (; link; link = link->next)
		count += get_attr_count(link);
	return count;
}
PRIVATE_SINCE_34(method_count_attrs, __ioctl_final_num_attrs);
