/* MAD construction, and helpers for management classes and destinations. */
#ifndef MAD_PACKET_H
#define MAD_PACKET_H

#include "field/field.h"

#include <infiniband/umad.h>

/* As DrSLID or DrDLID, it means that the route has no LID-routed part at that end. */
enum { PERMISSIVE_LID = 0xffff };

/* For FIELD(): the response bit and the method as one byte, as in enum MAD_METHODS. */
enum { METHOD_BYTE_BIT = IB_MAD_RESPONSE_F_BIT, METHOD_BYTE_WIDTH = 8 };

/* A buffer for libibumad's header, in either of its layouts, and one MAD. */
struct umad_buffer {
	alignas(uint64_t) uint8_t bytes[sizeof(ib_user_mad_t) + IB_MAD_SIZE];
};

/* Each ib_rpc_t variant extends the previous one, and is passed as a pointer to `base`. */
union rpc_variants {
	ib_rpc_t base;
	ib_rpc_v1_t v1;
	ib_rpc_cc_t cc;
};

/* Returns the management class. The higher bits of mgtclass select the ib_rpc_t variant. */
static inline uint8_t packet_get_class(const ib_rpc_t *rpc)
{
	return rpc->mgtclass & 0xff;
}

static inline bool packet_class_is_smi(int class)
{
	return class == IB_SMI_CLASS || class == IB_SMI_DIRECT_CLASS;
}

/* A parsed route has a permissive drslid or drdlid; in an unset route both are 0. */
static inline int packet_get_smp_class(const ib_portid_t *dest)
{
	bool is_directed = dest->lid <= 0 || dest->drpath.drslid == PERMISSIVE_LID ||
			   dest->drpath.drdlid == PERMISSIVE_LID;

	return is_directed ? IB_SMI_DIRECT_CLASS : IB_SMI_CLASS;
}

static inline uint8_t packet_get_class_version(int class)
{
	return class == IB_SA_CLASS || class == IB_CC_CLASS ? 2 : 1;
}

/* Sets dest->qp and dest->qkey to the GSI's QP number and Q_Key, each only if it is 0. */
static inline void packet_set_gsi_defaults(ib_portid_t *dest)
{
	if (!dest->qp)
		dest->qp = 1;
	if (!dest->qkey)
		dest->qkey = IB_DEFAULT_QP1_QKEY;
}

/*
 * Equivalent to mad_build_pkt() on a zeroed buffer, but truncates `data` to fit in one MAD. Returns
 * 0 or an errno value.
 */
int packet_build(struct umad_buffer *buffer, ib_rpc_t *rpc, ib_portid_t *dest,
		 const ib_rmpp_hdr_t *rmpp, const void *data);

#endif
