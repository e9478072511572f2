#include "provider/ops.h"

#include "cmd/cmd.h"
#include "provider/abi_layout.h"
#include "provider/context.h"

#include <stdlib.h>
#include <unistd.h>

static void *fallback_alloc_buf(struct ibv_pd *pd, size_t size, struct ibv_buf **result)
{
	struct ibv_buf *buf = malloc(sizeof(*buf));
	int err = buf ? posix_memalign(&buf->addr, getpagesize(), size) : ENOMEM;

	if (err) {
		free(buf);
		return set_errno_and_return_null(err);
	}
	*buf = (struct ibv_buf){ buf->addr, size, pd, -1 };
	*result = buf;
	return buf->addr;
}

static void fallback_free_buf(struct ibv_buf *buf)
{
	free(buf->addr);
	free(buf);
}

/* reg_mr and reg_dmabuf_mr support every attribute except the DMA handle. */
static struct ibv_mr *fallback_reg_mr_ex(struct ibv_pd *pd, const struct ibv_mr_init_attr *attr)
{
	const struct provider_ops *ops = get_provider_ops(pd->context);

	if (attr->comp_mask >= IBV_REG_MR_MASK_DMAH)
		return set_errno_and_return_null(EOPNOTSUPP);
	if (!mr_attr_is_complete(attr))
		return set_errno_and_return_null(EINVAL);
	if (attr->comp_mask & IBV_REG_MR_MASK_FD)
		return ops->reg_dmabuf_mr(pd, attr->fd_offset, attr->length, attr->iova, attr->fd,
					  attr->access);
	return ops->reg_mr(pd, attr->addr, attr->length, mr_attr_get_iova(attr), attr->access);
}

#define NO_OBJECT set_errno_and_return_null(EOPNOTSUPP)
#define NO_RESULT ((void)0)
#define OP(first_release, type, name, slot, default_result, ...)           \
	static type default_##name(MAP_PARAMETERS(PARAMETER, __VA_ARGS__)) \
	{                                                                  \
		return default_result;                                     \
	}
#include "provider/ops.def"
#undef OP

const struct provider_ops default_ops = {
#define OP(first_release, type, name, ...) default_##name,
#include "provider/ops.def"
#undef OP
};

/* Slot offsets are relative to the ibv_context. Offset 0 is never a function pointer. */
#define BASE(member) offsetof(struct ibv_context, ops.member)
#define EXT(member) \
	((int)offsetof(struct verbs_context, member) - (int)offsetof(struct verbs_context, context))
#define NO_SLOT 0

static const struct op_descriptor {
	uint8_t first_release;
	int16_t slot;
} op_descriptors[] = {
#define OP(first_release, type, name, slot, ...) { first_release, slot },
#include "provider/ops.def"
#undef OP
};

typedef void (*generic_op)(void);
static_assert(sizeof(struct provider_ops) == ARRAY_SIZE(op_descriptors) * sizeof(generic_op),
	      "a table is handled as an array");

void ops_install(struct ibv_context *context, const void *table, unsigned int release)
{
	struct verbs_ex_private *private = get_context_private(context);
	unsigned int context_release = MAX(private->channel.release, RELEASE_OLDEST);
	const char *source = table;

	/* Unrolling and the MAX() lower bounds reduce most rows to a test and two stores. */
#pragma GCC unroll 128
	for (size_t i = 0; i < ARRAY_SIZE(op_descriptors); i++) {
		generic_op op;

		if (op_descriptors[i].first_release > MAX(release, RELEASE_OLDEST))
			continue;
		memcpy(&op, source, sizeof(op));
		source += sizeof(op);
		if (!op)
			continue;
		memcpy((char *)&private->ops + i * sizeof(op), &op, sizeof(op));
		/*
		 * Each slot was added with its operation, so an older provider's context lacks it.
		 */
		if (op_descriptors[i].slot && op_descriptors[i].first_release <= context_release)
			memcpy((char *)context + op_descriptors[i].slot, &op, sizeof(op));
	}
}
