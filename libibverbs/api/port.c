/* A port's attributes and P_Key table. */
#include "api/api.h"

int verbs_query_port_sized(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr,
			   size_t size)
{
	struct ibv_port_attr full_attr = {};
	int err = get_provider_ops(context)->query_port(context, port, &full_attr);

	if (err)
		return err;
	memset(attr, 0, size);
	memcpy(attr, &full_attr, MIN(size, sizeof(full_attr)));
	return 0;
}

int verbs_query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr)
{
	return verbs_query_port_sized(context, port, attr, LEGACY_PORT_ATTR_SIZE);
}
CURRENT(query_port);

int ibv_query_port_speed(struct ibv_context *context, uint32_t port, uint64_t *speed)
{
	return get_provider_ops(context)->query_port_speed(context, port, speed);
}

static int query_pkey(struct ibv_context *context, uint8_t port, int index, __be16 *pkey)
{
	return set_errno_and_return_minus_one(
		get_context_private(context)->core->query_pkey(context, port, index, pkey));
}

int verbs_query_pkey(struct ibv_context *context, uint8_t port, int index, __be16 *pkey)
{
	return INTERCEPT_VERB(query_pkey, context, query_pkey(context, port, index, pkey),
			      IN(context), IN(port), IN(index), OUT_AS(pkey, AS_PKEY));
}
CURRENT(query_pkey);

static int find_pkey(struct ibv_context *context, uint8_t port, __be16 pkey)
{
	__be16 entry;

	for (int index = 0; !query_pkey(context, port, index, &entry); index++)
		if (entry == pkey)
			return index;
	return -1;
}

int ibv_get_pkey_index(struct ibv_context *context, uint8_t port, __be16 pkey)
{
	return INTERCEPT_VERB(get_pkey_index, context, find_pkey(context, port, pkey), IN(context),
			      IN(port), VALUE(pkey, AS_PKEY, false));
}
