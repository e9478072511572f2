/* Device memory. */
#ifndef INFINIBAND_VERBS_DM_H
#define INFINIBAND_VERBS_DM_H

#include <infiniband/verbs/pd.h>

#ifdef __cplusplus
extern "C" {
#endif

enum ibv_dm_mask { IBV_DM_MASK_HANDLE = 1 << 0 };

struct ibv_dm {
	struct ibv_context *context;
	int (*memcpy_to_dm)(struct ibv_dm *, uint64_t, const void *, size_t);
	int (*memcpy_from_dm)(void *, struct ibv_dm *, uint64_t, size_t);
	uint32_t comp_mask;
	uint32_t handle;
};

struct ibv_alloc_dm_attr {
	size_t length;
	uint32_t log_align_req;
	uint32_t comp_mask;
};

static inline struct ibv_dm *ibv_alloc_dm(struct ibv_context *context,
					  struct ibv_alloc_dm_attr *attr)
{
	return __VERBS_CREATE(context, alloc_dm, context, attr);
}

static inline int ibv_free_dm(struct ibv_dm *dm)
{
	return __VERBS_CALL(dm->context, free_dm, dm);
}

/* Imports device memory of a shared context. Unimporting frees only the local struct. */
struct ibv_dm *ibv_import_dm(struct ibv_context *context, uint32_t handle);
void ibv_unimport_dm(struct ibv_dm *dm);

/* Returns a descriptor that the caller closes, or -1 and errno. */
int ibv_dm_export_dmabuf_fd(struct ibv_dm *dm);

static inline int ibv_memcpy_to_dm(struct ibv_dm *dm, uint64_t offset, const void *from,
				   size_t length)
{
	return dm->memcpy_to_dm(dm, offset, from, length);
}

static inline int ibv_memcpy_from_dm(void *to, struct ibv_dm *dm, uint64_t offset, size_t length)
{
	return dm->memcpy_from_dm(to, dm, offset, length);
}

/* `access` must include IBV_ACCESS_ZERO_BASED. Release the region with ibv_dereg_mr(). */
static inline struct ibv_mr *ibv_reg_dm_mr(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset,
					   size_t length, unsigned int access)
{
	return __VERBS_CREATE(pd->context, reg_dm_mr, pd, dm, offset, length, access);
}

#ifdef __cplusplus
}
#endif

#endif
