/*
 * The provider ABI's struct layouts. The N of IBVERBS_PRIVATE_N does not identify a layout, so
 * layouts are keyed by rdma-core release, here and in ops.def and abi/objects.h.
 */
#ifndef PROVIDER_ABI_LAYOUT_H
#define PROVIDER_ABI_LAYOUT_H

#include "abi/driver.h"

enum {
	ABI_OLDEST = 34,
	RELEASE_OLDEST = 36,
	RELEASE_WITH_DMABUF_ATTRS = 54, /* ibv_cmd_reg_dmabuf_mr gained its last argument */
	RELEASE_NEWEST = 66,
};

struct abi_layout {
	uint8_t first_release, last_release;
	const char *abi;	  /* the N of IBVERBS_PRIVATE_N */
	uint16_t context_size;	  /* of verbs_context; new members are prepended */
	uint8_t upstream_release; /* of a fork: the upstream release that has its layouts */
};

/* Sorted from newest to oldest, and terminated by a zeroed entry. */
extern const struct abi_layout abi_layouts[];

/* Returns NULL if the upstream `release` is not supported. */
const struct abi_layout *abi_layout_find_by_release(unsigned int release);

/* Returns the newest layout with `abi`, or NULL. */
const struct abi_layout *abi_layout_find_by_abi(const char *abi);

/*
 * Returns the upstream release whose layouts a provider of `release` with `abi` has, or 0 if that
 * combination is unsupported.
 */
unsigned int abi_layout_map_release(const char *abi, unsigned long release);

/*
 * Returns true if the layouts and signatures of release `first` suit all releases up to `last`.
 * Those before RELEASE_WITH_ACTIVE_SPEED_EX only leave that member zero.
 */
bool abi_layout_is_compatible(unsigned int first, unsigned int last);

/* Returns the ibv_context at the end of a provider's verbs_context, whose `sz` must be set. */
struct ibv_context *provider_context_to_ibv(struct provider_context *context);
struct provider_context *ibv_context_to_provider(struct ibv_context *context);

#endif
