/* Memory regions. */
#include "api/api.h"

#include <stdlib.h>

#undef ibv_reg_mr_iova

/* Clears the optional access flags if the kernel would reject them. */
static int filter_access_flags(const struct ibv_pd *pd, int access)
{
	uint64_t support = *device_get_core_support(to_verbs_device(pd->context->device));

	return support & IB_UVERBS_CORE_SUPPORT_OPTIONAL_MR_ACCESS
		       ? access
		       : access & ~IBV_ACCESS_OPTIONAL_RANGE;
}

/* Returns the range that a registration pins, which needs fork protection. */
static struct span get_pinned_range(void *addr, size_t length, int access)
{
	return access & IBV_ACCESS_ON_DEMAND ? NO_SPAN : make_span(addr, length);
}

static struct span get_mr_pinned_range(struct ibv_mr *ibv_mr)
{
	const struct verbs_mr *mr = container_of(ibv_mr, struct verbs_mr, mr);

	return mr->type == MR_HOST_MEMORY
		       ? get_pinned_range(ibv_mr->addr, ibv_mr->length, mr->access)
		       : NO_SPAN;
}

static int protect_range(struct span memory)
{
	return memory.data ? ibv_dontfork_range(memory.data, memory.size) : 0;
}

/* Preserves errno, which may be the error of a failed registration. */
static int unprotect_range(struct span memory)
{
	int saved_errno = errno,
	    status = memory.data ? ibv_dofork_range(memory.data, memory.size) : 0;

	errno = saved_errno;
	return status;
}

static struct ibv_mr *finish_registration(struct ibv_mr *mr, struct ibv_pd *pd,
					  struct span mr_range, struct span protected_range)
{
	if (!mr) {
		unprotect_range(protected_range);
		return nullptr;
	}
	mr->context = pd->context;
	mr->pd = pd;
	mr->addr = mr_range.data;
	mr->length = mr_range.size;
	return mr;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				unsigned int access)
{
	struct span memory = get_pinned_range(addr, length, access);

	if (protect_range(memory))
		return INTERCEPT_VERB(reg_mr, pd->context, (struct ibv_mr *)nullptr, IN(pd),
				      IN(addr), IN(length), IN(iova), IN(access));
	return finish_registration(
		get_provider_ops(pd->context)
			->reg_mr(pd, addr, length, iova, filter_access_flags(pd, access)),
		pd, make_span(addr, length), memory);
}

struct ibv_mr *ibv_reg_mr_iova(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
			       int access)
{
	return ibv_reg_mr_iova2(pd, addr, length, iova, access);
}

struct ibv_mr *verbs_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
	return ibv_reg_mr_iova2(pd, addr, length, (uintptr_t)addr, access);
}
CURRENT(reg_mr);

struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova,
				 int fd, int access)
{
	return finish_registration(
		get_provider_ops(pd->context)->reg_dmabuf_mr(pd, offset, length, iova, fd, access),
		pd, make_span((void *)(uintptr_t)offset, length), NO_SPAN);
}

/* Reads only the fields that comp_mask selects: an older program's struct may be shorter. */
static struct ibv_mr_init_attr copy_selected_fields(const struct ibv_mr_init_attr *from)
{
#define SELECTED_FIELD(bit, member) \
	.member = from->comp_mask & IBV_REG_MR_MASK_##bit ? from->member : 0
	return (struct ibv_mr_init_attr){
		from->length,
		from->access,
		from->comp_mask,
		SELECTED_FIELD(IOVA, iova),
		SELECTED_FIELD(ADDR, addr),
		SELECTED_FIELD(FD, fd),
		SELECTED_FIELD(FD_OFFSET, fd_offset),
		SELECTED_FIELD(DMAH, dmah),
		SELECTED_FIELD(BUF, buf),
	};
#undef SELECTED_FIELD
}

/* Converts a range of `attr->buf` to an address range or a dma-buf range for the provider. */
static int resolve_buf(const struct ibv_pd *pd, struct ibv_mr_init_attr *attr)
{
	const uint64_t fd_mask = IBV_REG_MR_MASK_FD | IBV_REG_MR_MASK_FD_OFFSET;
	const struct ibv_buf *buf = attr->buf;
	size_t offset = (uintptr_t)attr->addr - (uintptr_t)buf->addr;

	if ((attr->comp_mask & (fd_mask | IBV_REG_MR_MASK_ADDR)) != IBV_REG_MR_MASK_ADDR ||
	    buf->pd != pd || offset > buf->size || attr->length > buf->size - offset)
		return EINVAL;
	attr->comp_mask ^= IBV_REG_MR_MASK_BUF;
	if (buf->dmabuf_fd == -1)
		return 0;
	if (attr->comp_mask & IBV_REG_MR_MASK_IOVA)
		return EINVAL;
	attr->comp_mask ^= IBV_REG_MR_MASK_ADDR | IBV_REG_MR_MASK_IOVA | fd_mask;
	attr->iova = (uintptr_t)attr->addr;
	attr->fd = buf->dmabuf_fd;
	attr->fd_offset = offset;
	return 0;
}

struct ibv_mr *ibv_reg_mr_ex(struct ibv_pd *pd, struct ibv_mr_init_attr *input_attr)
{
	struct ibv_mr_init_attr attr = copy_selected_fields(input_attr);
	struct span memory = NO_SPAN, mr_range;

	if (attr.comp_mask & IBV_REG_MR_MASK_BUF && resolve_buf(pd, &attr))
		return set_errno_and_return_null(EINVAL);
	mr_range = make_span(attr.addr, attr.length);
	if (attr.comp_mask & IBV_REG_MR_MASK_FD)
		mr_range.data = (void *)(uintptr_t)attr.fd_offset;
	else
		memory = get_pinned_range(attr.addr, attr.length, attr.access);
	if (protect_range(memory))
		return nullptr;
	attr.access = filter_access_flags(pd, attr.access);
	return finish_registration(get_provider_ops(pd->context)->reg_mr_ex(pd, &attr), pd,
				   mr_range, memory);
}

struct ibv_mr *ibv_reg_buf_mr(struct ibv_pd *pd, struct ibv_buf *buf, void *addr, size_t length,
			      int access)
{
	struct ibv_mr_init_attr attr = {
		.length = length,
		.access = access,
		.comp_mask = IBV_REG_MR_MASK_ADDR | IBV_REG_MR_MASK_BUF,
		.addr = addr,
		.buf = buf,
	};

	return ibv_reg_mr_ex(pd, &attr);
}

struct ibv_buf *ibv_alloc_user_buf(struct ibv_pd *pd, void *addr, size_t size, int dmabuf_fd)
{
	struct ibv_buf *buf = malloc(sizeof(*buf));

	if (!buf || protect_range(make_span(addr, size))) {
		free(buf);
		return nullptr;
	}
	*buf = (struct ibv_buf){ addr, size, pd, dmabuf_fd };
	return buf;
}

void ibv_free_user_buf(struct ibv_buf *buf)
{
	unprotect_range(make_span(buf->addr, buf->size));
	free(buf);
}

int ibv_rereg_mr(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
		 int access)
{
	const struct verbs_mr *verbs_mr = container_of(mr, struct verbs_mr, mr);
	bool changes_translation = flags & IBV_REREG_MR_CHANGE_TRANSLATION;
	struct span old_range = NO_SPAN, new_range = NO_SPAN;

	if (verbs_mr->type != MR_HOST_MEMORY || flags & ~IBV_REREG_MR_FLAGS_SUPPORTED ||
	    (changes_translation && !(addr && length)) ||
	    (access && !(flags & IBV_REREG_MR_CHANGE_ACCESS))) {
		errno = EINVAL;
		return IBV_REREG_MR_ERR_INPUT;
	}
	if (changes_translation) {
		old_range = get_mr_pinned_range(mr);
		new_range = get_pinned_range(addr, length, verbs_mr->access);
	}
	if (protect_range(new_range))
		return IBV_REREG_MR_ERR_DONT_FORK_NEW;
	if (get_provider_ops(mr->context)->rereg_mr(mr, flags, pd, addr, length, access))
		return unprotect_range(new_range) ? IBV_REREG_MR_ERR_CMD_AND_DO_FORK_NEW
						  : IBV_REREG_MR_ERR_CMD;
	if (flags & IBV_REREG_MR_CHANGE_PD)
		mr->pd = pd;
	if (changes_translation)
		finish_registration(mr, mr->pd, make_span(addr, length), new_range);
	return unprotect_range(old_range) ? IBV_REREG_MR_ERR_DO_FORK_OLD : 0;
}

int verbs_dereg_mr(struct ibv_mr *mr)
{
	struct span memory = get_mr_pinned_range(mr);
	int err = get_provider_ops(mr->context)->dereg_mr(mr);

	if (!err)
		unprotect_range(memory);
	return err;
}
CURRENT(dereg_mr);
