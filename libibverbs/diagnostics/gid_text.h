/* Text formatting of GIDs. */
#ifndef DIAGNOSTICS_GID_TEXT_H
#define DIAGNOSTICS_GID_TEXT_H

#include <infiniband/verbs.h>

#include <arpa/inet.h>

struct gid_string {
	char text[INET6_ADDRSTRLEN];
};

static inline struct gid_string format_gid(const union ibv_gid *gid)
{
	struct gid_string result;

	inet_ntop(AF_INET6, gid->raw, result.text, sizeof(result.text));
	return result;
}

static inline const char *get_gid_type_name(uint32_t type)
{
	if (type == IBV_GID_TYPE_IB)
		return "InfiniBand";
	return type == IBV_GID_TYPE_ROCE_V1 ? "RoCE v1" : "RoCE v2";
}

#endif
