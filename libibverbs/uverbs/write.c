#include "uverbs/write.h"

#include "uverbs/method.h"

#include <stdlib.h>
#include <unistd.h>

struct write_header {
	struct ib_uverbs_cmd_hdr base;
	struct ib_uverbs_ex_cmd_hdr extended;
};

static bool is_extended_command(uint32_t command)
{
	return command & IB_USER_VERBS_CMD_FLAG_EXTENDED;
}

static size_t get_header_size(uint32_t command)
{
	return is_extended_command(command) ? sizeof(struct write_header)
					    : sizeof(struct ib_uverbs_cmd_hdr);
}

static int send_command_by_ioctl(struct ibv_context *context, uint32_t command, struct span request,
				 struct span response, const struct driver_data *driver)
{
	struct method method;

	method_init(&method, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE);
	method_add_u64(&method, UVERBS_ATTR_WRITE_CMD, command);
	if (request.size)
		method_add_input(&method, UVERBS_ATTR_CORE_IN, request);
	if (response.size)
		method_add_output(&method, UVERBS_ATTR_CORE_OUT, response);
	if (driver)
		method_add_driver_data(&method, &(struct driver_data){ driver->in, driver->out });
	return method_call(context, &method);
}

void write_probe_ioctl_support(struct ibv_context *context)
{
	/* A kernel that supports the method fails with another error, as the request is empty. */
	int err = send_command_by_ioctl(context, COMMAND(QUERY_DEVICE), NO_SPAN, NO_SPAN, nullptr);

	get_uverbs_channel(context)->has_invoke_write = err != ENOTTY && err != EPROTONOSUPPORT;
}

static bool convert_size_to_words(__u16 *word_count, size_t size, size_t word_size)
{
	*word_count = size / word_size;
	return *word_count * word_size == size;
}

/*
 * A legacy header has total sizes in 4-byte words. An extended header has separate core and driver
 * sizes in 8-byte words. Returns false if a size is not representable.
 */
static bool fill_header(struct write_header *header, uint32_t command, size_t request_size,
			size_t response_size, const struct driver_data *driver)
{
	struct ib_uverbs_cmd_hdr *base = &header->base;

	*header = (struct write_header){ .base.command = command };
	if (!is_extended_command(command))
		return convert_size_to_words(&base->in_words,
					     sizeof(*base) + request_size + driver->in.size, 4) &&
		       convert_size_to_words(&base->out_words, response_size + driver->out.size, 4);
	return convert_size_to_words(&base->in_words, request_size, 8) &&
	       convert_size_to_words(&base->out_words, response_size, 8) &&
	       convert_size_to_words(&header->extended.provider_in_words, driver->in.size, 8) &&
	       convert_size_to_words(&header->extended.provider_out_words, driver->out.size, 8);
}

static char *append_span(char *to, struct span from)
{
	return from.data ? mempcpy(to, from.data, from.size) : to;
}

static const char *extract_span(struct span to, const char *from)
{
	if (to.data)
		memcpy(to.data, from, to.size);
	return from + to.size;
}

/* write() requires one contiguous input buffer and one contiguous output buffer. */
[[gnu::noinline]] static int send_command_by_write(struct ibv_context *context, uint32_t command,
						   struct span request, struct span response,
						   const struct driver_data *driver)
{
	size_t in_size = get_header_size(command) + request.size + driver->in.size;
	size_t out_size = response.size + driver->out.size;
	struct write_header header;
	uint64_t address;
	char *in, *out;
	ssize_t written;
	int err;

	if (!fill_header(&header, command, request.size, response.size, driver))
		return EINVAL;
	/* Unlike the ioctl, write() would succeed on a file that has reused the descriptor. */
	if (!fd_has_identity(context->cmd_fd, &get_uverbs_channel(context)->cmd_identity))
		return EBADF;
	in = calloc(1, roundup(in_size, 8) + out_size);
	if (!in)
		return ENOMEM;
	out = in + roundup(in_size, 8);
	address = out_size ? (uintptr_t)out : 0;
	append_span(
		append_span(append_span(in, make_span(&header, get_header_size(command))), request),
		driver->in);
	/* The response address follows ib_uverbs_cmd_hdr in legacy and extended commands. */
	if (out_size)
		memcpy(in + sizeof(header.base), &address, sizeof(address));
	/* Only extended responses start zeroed. */
	if (!is_extended_command(command))
		append_span(append_span(out, response), driver->out);

	written = write(context->cmd_fd, in, in_size);
	err = written < 0 ? errno : (size_t)written == in_size ? 0 : EIO;
	extract_span(driver->out, extract_span(response, out));
	free(in);
	return err;
}

/* Inlining removes the handling of linked attributes, which a write command never has. */
[[gnu::flatten]] int write_command(struct ibv_context *context, uint32_t command,
				   struct span request, struct span response,
				   const struct driver_data *driver)
{
	static const struct driver_data no_driver_data;

	if (likely(get_uverbs_channel(context)->has_invoke_write))
		return send_command_by_ioctl(context, command, request, response, driver);
	return send_command_by_write(context, command, request, response,
				     driver ?: &no_driver_data);
}

[[gnu::flatten]] int write_provider_command(struct ibv_context *context, uint32_t command,
					    struct span request, struct span cmd, struct span resp,
					    size_t core_resp_size)
{
	struct driver_data driver =
		get_driver_data(cmd, get_header_size(command) + request.size, resp, core_resp_size);

	return write_command(context, command, request,
			     make_span(resp.data, MIN(resp.size, core_resp_size)), &driver);
}
