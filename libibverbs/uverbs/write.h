/* Sends uverbs write commands: by UVERBS_METHOD_INVOKE_WRITE if supported, else by write(). */
#ifndef UVERBS_WRITE_H
#define UVERBS_WRITE_H

#include "uverbs/channel.h"

#define COMMAND(name) IB_USER_VERBS_CMD_##name
#define EX_COMMAND(name) (IB_USER_VERBS_CMD_FLAG_EXTENDED | IB_USER_VERBS_EX_CMD_##name)

/* Offset of the driver data in a provider's buffer, for a legacy and an extended command. */
#define LEGACY_CMD_SIZE(request_type) (sizeof(struct ib_uverbs_cmd_hdr) + sizeof(request_type))
#define EX_CMD_SIZE(request_type) \
	(LEGACY_CMD_SIZE(request_type) + sizeof(struct ib_uverbs_ex_cmd_hdr))

static inline struct driver_data get_driver_data(struct span cmd, size_t core_cmd_size,
						 struct span resp, size_t core_resp_size)
{
	return (struct driver_data){ span_skip_bytes(cmd, core_cmd_size),
				     span_skip_bytes(resp, core_resp_size) };
}

/*
 * Detects whether the kernel accepts write commands by ioctl. That is preferred, because write() is
 * rejected after a fork or a change of credentials.
 */
void write_probe_ioctl_support(struct ibv_context *context);

/* Sets the `response` member of a legacy request. `driver` may be NULL. */
int write_command(struct ibv_context *context, uint32_t command, struct span request,
		  struct span response, const struct driver_data *driver);

/* Like write_command(), with the driver data and the response in a provider's `cmd` and `resp`. */
int write_provider_command(struct ibv_context *context, uint32_t command, struct span request,
			   struct span cmd, struct span resp, size_t core_resp_size);

#endif
