/* The write transport: write() itself, and the same commands inside UVERBS_METHOD_INVOKE_WRITE. */
#include <string.h>

#include <infiniband/verbs.h>
#include <internal/util.h>

#include "request.h"

static bool is_extended(uint32_t id)
{
	return id & IB_USER_VERBS_CMD_FLAG_EXTENDED;
}

/*
 * Old kernels return ENOSYS for extended commands. An unsupported `id` is not logged, because
 * libraries send commands to probe for kernel support.
 */
static int find_supported_command(uint64_t id, const struct command **command)
{
	*command = command_find(id);
	if (is_extended(id) && kernel.version < EXTENDED_COMMANDS_SINCE)
		return ENOSYS;
	return *command ? 0 : EOPNOTSUPP;
}

static bool is_zero(const char *bytes, size_t size)
{
	return !size || (!bytes[0] && !memcmp(bytes, bytes + 1, size - 1));
}

/* The mock process lacks CAP_NET_RAW, which only the write command requires for a source QPN. */
static bool requires_cap_net_raw(const struct request *request)
{
	const struct ib_uverbs_ex_create_qp *in = request->in;

	return request->command->id == EXTENDED(CREATE_QP) &&
	       in->create_flags & IBV_QP_CREATE_SOURCE_QPN;
}

int kernel_invoke(uint64_t id, struct span in, struct span out, struct span driver_in,
		  struct span driver_out)
{
	const struct command *command;
	struct request request;
	int error = find_supported_command(id, &command);

	if (error)
		return error;
	if (in.size < command->in_size || out.size < command->out_size)
		return in.size ? reject_request(ENOSPC,
						"a request of %zu or a response of %zu bytes, "
						"expected at least %zu and %zu",
						in.size, out.size, command->in_size,
						command->out_size)
			       : ENOSPC;
	if (!(command->flags & VARIABLE_SIZE) &&
	    !is_zero((char *)in.data + command->in_size, in.size - command->in_size))
		return reject_request(EOPNOTSUPP, "nonzero data after the %zu-byte request",
				      command->in_size);

	request = request_create(command, in.size);
	request.out_size = out.size;
	request.driver_in = driver_in;
	request.driver_out = driver_out;
	memcpy(request.in, in.data, in.size);
	if (!is_extended(id) && command->out_size)
		memset(request.in, 0, sizeof(uint64_t));

	request_log(&request);
	if (requires_cap_net_raw(&request))
		return reject_request(EPERM, "a source QPN without CAP_NET_RAW");
	error = request_respond(&request);
	if (request.out_size > out.size)
		return reject_request(EFAULT, "a response of %zu bytes for a buffer of %zu",
				      request.out_size, out.size);
	if (out.size && (!error || (command->flags & VARIABLE_SIZE && kernel.bad_wr)))
		memcpy(out.data, request.out, request.out_size);
	return error;
}

static int handle_extended_write(const struct ib_uverbs_cmd_hdr *header, char *payload, size_t size)
{
	struct ib_uverbs_ex_cmd_hdr ex_header;
	struct span in, out;

	if (size < sizeof(ex_header))
		return reject_request(EINVAL, "an extended header truncated to %zu bytes", size);
	memcpy(&ex_header, payload, sizeof(ex_header));
	in = (struct span){ payload + sizeof(ex_header), header->in_words * 8 };
	out = (struct span){ (void *)(uintptr_t)ex_header.response, header->out_words * 8 };
	if (sizeof(ex_header) + in.size + ex_header.provider_in_words * 8 != size ||
	    ex_header.cmd_hdr_reserved ||
	    !ex_header.response != (!out.size && !ex_header.provider_out_words))
		return reject_request(
			EINVAL, "an invalid extended header: in_words %d, out_words %d, size %zu",
			header->in_words, header->out_words, size);
	return kernel_invoke(
		header->command, in, out,
		(struct span){ (char *)in.data + in.size, ex_header.provider_in_words * 8 },
		(struct span){ (void *)((uintptr_t)out.data + out.size),
			       ex_header.provider_out_words * 8 });
}

/* Truncates `span` to `size` bytes and returns the remainder. */
static struct span split_span(struct span *span, size_t size)
{
	struct span remainder = {};

	if (span->size > size) {
		remainder = (struct span){ (char *)span->data + size, span->size - size };
		span->size = size;
	}
	return remainder;
}

int kernel_write(const void *buffer, size_t size)
{
	struct span in, out = {}, driver_in = {}, driver_out = {};
	const struct command *command;
	struct ib_uverbs_cmd_hdr header;
	uint64_t response;
	int error;

	if (size < sizeof(header))
		return reject_request(EINVAL, "a header truncated to %zu bytes", size);
	memcpy(&header, buffer, sizeof(header));
	in = (struct span){ (char *)buffer + sizeof(header), size - sizeof(header) };
	error = find_supported_command(header.command, &command);
	if (error)
		return error;
	if (is_extended(header.command))
		return handle_extended_write(&header, in.data, in.size);
	if (header.in_words * 4UL != size)
		return reject_request(EINVAL, "in_words %d for a write of %zu bytes",
				      header.in_words, size);

	if (command->out_size && in.size >= sizeof(response)) {
		memcpy(&response, in.data, sizeof(response));
		out = (struct span){ (void *)(uintptr_t)response, header.out_words * 4 };
	}
	if (command->flags & DRIVER_DATA) {
		driver_in = split_span(&in, command->in_size);
		driver_out = split_span(&out, command->out_size);
	}
	return kernel_invoke(header.command, in, out, driver_in, driver_out);
}
