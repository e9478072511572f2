/* Protection domains, memory keys, and address translation. Lookups need a section. */
#ifndef SOFT_CORE_MKEY_H
#define SOFT_CORE_MKEY_H

#include "soft/core/iov_list.h"

struct pd {
	struct ibv_pd verbs; /* its handle is unique in the node */
	struct soft_object object;
};

/* An MR or an MW. An MR changes only while `valid_key` is 0 and no section has found it. */
struct mkey {
	_Atomic uint32_t valid_key; /* `key`, or 0 if it is invalid */
	uint32_t key;
	int mw_type;	      /* enum ibv_mw_type, or 0 for an MR */
	struct spinlock lock; /* of an MW: held while it is used or changed */
	struct mkey_context context;
	struct mkey *region; /* the MR itself, or the one that an MW is bound to, or NULL */
	struct memory_watch watch;
	struct shm_mkey *published; /* or NULL */
	struct soft_object object;
};

/* The arguments of IBV_WR_BIND_MW. */
struct mw_bind {
	uint32_t mw_key, new_key, mr_key, access;
	uint64_t address, length;
};

/* One use of a key. */
struct mkey_access {
	uint32_t key, pd_handle, qp_num, access;
	uint64_t iova, length;
};

static inline struct pd *to_pd(const struct ibv_pd *pd)
{
	return container_of(pd, struct pd, verbs);
}

static inline uint64_t mkey_translate_iova(const struct mkey_context *context, uint64_t iova)
{
	return context->address + (iova - context->iova);
}

static inline bool mkey_permits_access(const struct mkey_context *context,
				       const struct mkey_access *access)
{
	return context->pd_handle == access->pd_handle &&
	       (!context->qp_num || context->qp_num == access->qp_num) &&
	       !(access->access & ~context->access) && access->length <= context->length &&
	       access->iova - context->iova <= context->length - access->length;
}

/* Returns the name of one of the flags in `access`. */
const char *mkey_get_access_name(unsigned int access);

/* The following functions explain their failures. */

/*
 * Translates `size` bytes at `offset` in `sg_list`, which must contain them. Like an adapter, it
 * checks only the elements that it uses. `access` supplies the PD, the QP and the access flags.
 */
bool mkey_translate_sg_list(const struct soft_node *node, struct mkey_access access,
			    const struct ibv_sge *sg_list, uint32_t offset, uint32_t size,
			    struct iov_list *result);

/* Returns the key that permits a remote access, or NULL. mkey_end_remote_access() must follow. */
struct mkey *mkey_begin_remote_access(const struct soft_node *node,
				      const struct mkey_access *access);
void mkey_end_remote_access(struct mkey *mkey);

/* Explains that a copy for QP `qp_num` has faulted. Returns false. */
SLOW_PATH bool mkey_explain_fault(uint32_t qp_num);

bool mkey_bind_window(const struct soft_node *node, uint32_t pd_handle, uint32_t qp_num,
		      const struct mw_bind *bind);

/* A remote invalidation must arrive at the QP that the MW is bound to. */
bool mkey_invalidate_window(const struct soft_node *node, uint32_t pd_handle, uint32_t qp_num,
			    uint32_t key, bool is_remote);

/* Needs the MW's lock, unless no section can find it. */
void mkey_unbind_window(struct mkey *window);

#endif
