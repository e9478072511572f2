/* Encodes an ib_rpc_t as a MAD, and sets its libibumad address. */
#include "log/error.h"
#include "log/log.h"
#include "packet.h"

/* The RRespTime value for a sender that provides no response time. */
enum { RMPP_NO_RESPONSE_TIME = 0x1f };

FIELD_INLINE void encode_common_header(uint8_t *mad, const ib_rpc_t *rpc)
{
	uint8_t class = packet_get_class(rpc);

	field_set(mad, FIELD(IB_MAD_BASEVER_F), 1);
	field_set(mad, FIELD(IB_MAD_MGMTCLASS_F), class);
	field_set(mad, FIELD(IB_MAD_CLASSVER_F), packet_get_class_version(class));
	field_set(mad, FIELD(METHOD_BYTE), rpc->method);
	field_set64(mad, FIELD(IB_MAD_TRID_F), rpc->trid);
	field_set(mad, FIELD(IB_MAD_ATTRID_F), rpc->attr.id);
	field_set(mad, FIELD(IB_MAD_ATTRMOD_F), rpc->attr.mod);
	if (class == IB_SA_CLASS)
		field_set64(mad, FIELD(IB_SA_MKEY_F), rpc->mkey);
	else
		field_set64(mad, FIELD(IB_MAD_MKEY_F), rpc->mkey);
}

/* A response has `route` as its return path, and its hop pointer starts past the last hop. */
FIELD_INLINE void encode_directed_route(uint8_t *mad, const ib_rpc_t *rpc,
					const ib_dr_path_t *route)
{
	bool is_response = rpc->method & IB_MAD_RESPONSE;
	uint32_t status = (rpc->rstatus & FIELD(IB_DRSMP_STATUS_F)->mask) |
			  is_response << IB_DRSMP_STATUS_F_WIDTH;

	field_set(mad, FIELD(IB_MAD_STATUS_F), status);
	field_set(mad, FIELD(IB_DRSMP_HOPPTR_F), is_response ? route->cnt + 1 : 0);
	field_set(mad, FIELD(IB_DRSMP_HOPCNT_F), route->cnt);
	field_set(mad, FIELD(IB_DRSMP_DRSLID_F), route->drslid ?: PERMISSIVE_LID);
	field_set(mad, FIELD(IB_DRSMP_DRDLID_F), route->drdlid ?: PERMISSIVE_LID);
	if (is_response)
		field_set_bytes(mad, FIELD(IB_DRSMP_RPATH_F), route->p);
	else
		field_set_bytes(mad, FIELD(IB_DRSMP_PATH_F), route->p);
}

FIELD_INLINE void encode_lid_routed_header(uint8_t *mad, const ib_rpc_t *rpc)
{
	field_set(mad, FIELD(IB_MAD_STATUS_F), rpc->rstatus);
	if (packet_get_class(rpc) == IB_SA_CLASS)
		field_set64(mad, FIELD(IB_SA_COMPMASK_F), rpc->mask);
	else if (packet_get_class(rpc) == IB_CC_CLASS)
		field_set64(mad, FIELD(IB_CC_CCKEY_F), ((const union rpc_variants *)rpc)->cc.cckey);
}

static void encode_rmpp_header(uint8_t *mad, const ib_rmpp_hdr_t *rmpp)
{
	field_set(mad, FIELD(IB_SA_RMPP_VERS_F), 1);
	field_set(mad, FIELD(IB_SA_RMPP_TYPE_F), rmpp->type);
	field_set(mad, FIELD(IB_SA_RMPP_RESP_F), RMPP_NO_RESPONSE_TIME);
	field_set(mad, FIELD(IB_SA_RMPP_FLAGS_F), rmpp->flags);
	field_set(mad, FIELD(IB_SA_RMPP_STATUS_F), rmpp->status);
	field_set(mad, FIELD(IB_SA_RMPP_D1_F), rmpp->d1.u);
	field_set(mad, FIELD(IB_SA_RMPP_D2_F), rmpp->d2.u);
}

FIELD_INLINE bool validate_route(const ib_dr_path_t *route)
{
	if (unlikely(!route))
		log_warn("mad_encode", "encoding dr mad without drpath (null)");
	else if (unlikely((unsigned int)route->cnt >= IB_SUBNET_PATH_HOPS_MAX))
		log_warn("mad_encode", "dr path with hop count %d", route->cnt);
	else
		return true;
	return false;
}

/* Copies `size` bytes of `data`, if that is not NULL. Returns 0 or EINVAL. */
FIELD_INLINE int encode_mad(uint8_t *mad, ib_rpc_t *restrict rpc,
			    const ib_dr_path_t *restrict route, const void *data, int size)
{
	bool directed = packet_get_class(rpc) == IB_SMI_DIRECT_CLASS;

	if (unlikely((directed && !validate_route(route)) || (data && (rpc->dataoffs | size) < 0)))
		return EINVAL;
	if (!rpc->trid)
		rpc->trid = mad_trid();

	encode_common_header(mad, rpc);
	if (directed)
		encode_directed_route(mad, rpc, route);
	else
		encode_lid_routed_header(mad, rpc);
	/* Servers pass `data` that points into `mad`, so the ranges may overlap. */
	if (data)
		memmove(mad + rpc->dataoffs, data, size);
	if (mad_is_vendor_range2(packet_get_class(rpc)))
		field_set(mad, FIELD(IB_VEND2_OUI_F), rpc->oui);
	return 0;
}

/*
 * Inline equivalent of umad_set_addr(), whose call would add 20% to the time. With ibdebug set it
 * is called too, since tracing tools expect its debug line.
 */
FIELD_INLINE void set_umad_address(ib_user_mad_t *umad, int lid, uint32_t qp, uint8_t sl,
				   uint32_t qkey)
{
	if (unlikely(ibdebug))
		umad_set_addr(umad, lid, qp, sl, qkey);
	umad->addr.qpn = htobe32(qp);
	umad->addr.qkey = htobe32(qkey);
	umad->addr.lid = htobe16(lid);
	umad->addr.sl = sl;
	umad->addr.grh_present = 0;
}

FIELD_INLINE void set_smp_address(ib_user_mad_t *umad, bool directed, const ib_portid_t *dest)
{
	bool starts_by_lid = !directed || (dest->lid > 0 && dest->drpath.drslid != PERMISSIVE_LID);

	set_umad_address(umad, starts_by_lid ? dest->lid : PERMISSIVE_LID, directed ? 0 : dest->qp,
			 0, 0);
}

FIELD_INLINE void set_gmp_address(ib_user_mad_t *umad, const ib_portid_t *dest)
{
	set_umad_address(umad, dest->lid, dest->qp, dest->sl, dest->qkey);
	if (dest->grh_present) {
		umad->addr.grh_present = 1;
		umad->addr.hop_limit = UINT8_MAX;
		umad->addr.traffic_class = 0;
		umad->addr.flow_label = 0;
		memcpy(umad->addr.gid, dest->gid, sizeof(dest->gid));
	}
}

FIELD_INLINE int build_packet(ib_user_mad_t *umad, ib_rpc_t *rpc, const ib_portid_t *dest,
			      const ib_rmpp_hdr_t *rmpp, const void *data, int size)
{
	uint8_t *mad = umad_get_mad(umad);
	bool smi = packet_class_is_smi(packet_get_class(rpc));
	int err;

	if (smi)
		set_smp_address(umad, packet_get_class(rpc) == IB_SMI_DIRECT_CLASS, dest);
	else
		set_gmp_address(umad, dest);
	/* In libibumad's older header layout, the MAD starts at the offset of pkey_index. */
	if (mad == umad->data)
		umad->addr.pkey_index = smi ? 0 : dest->pkey_idx;
	err = encode_mad(mad, rpc, &dest->drpath, data, size);
	if (!err && rmpp && !smi)
		encode_rmpp_header(mad, rmpp);
	return err;
}

int packet_build(struct umad_buffer *buffer, ib_rpc_t *rpc, ib_portid_t *dest,
		 const ib_rmpp_hdr_t *rmpp, const void *data)
{
	if (data && (unsigned int)rpc->dataoffs > IB_MAD_SIZE)
		return EINVAL;
	memset(buffer, 0, umad_size() + IB_MAD_SIZE);
	return build_packet((void *)buffer, rpc, dest, rmpp, data,
			    data ? MIN(rpc->datasz, IB_MAD_SIZE - rpc->dataoffs) : 0);
}

void *mad_encode(void *buf, ib_rpc_t *rpc, ib_dr_path_t *drpath, void *data)
{
	int err = encode_mad(buf, rpc, drpath, data, rpc->datasz);

	return err ? set_errno_and_return_null(err) : (uint8_t *)buf + IB_MAD_SIZE;
}

int mad_build_pkt(void *umad, ib_rpc_t *rpc, ib_portid_t *dport, ib_rmpp_hdr_t *rmpp, void *data)
{
	int err = build_packet(umad, rpc, dport, rmpp, data, rpc->datasz);

	return err ? set_errno_and_return_minus_one(err) : IB_MAD_SIZE;
}

void *mad_alloc(void)
{
	return umad_alloc(1, sizeof(struct umad_buffer));
}

void mad_free(void *umad)
{
	umad_free(umad);
}
