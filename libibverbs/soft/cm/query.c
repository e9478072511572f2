#include "soft/cm/query.h"

#include "soft/cm/id.h"
#include "soft/cm/path.h"
#include "soft/shm/address.h"

#include <internal/util.h>

#include <errno.h>
#include <string.h>

enum { SELECTOR_EXACTLY = 2, SELECTOR_SHIFT = 6, PACKET_LIFETIME = 18 };

/* ibv_get_device_index() returns this for a software device, so librdmacm compares GUIDs. */
constexpr uint32_t NO_DEVICE_INDEX = UINT32_MAX;

static bool has_path(const struct cm_id *id)
{
	return id->state >= CM_ROUTE_RESOLVED;
}

static __be64 get_node_guid(const struct cm_id *id)
{
	return id->local.lid ? soft_make_guid(id->local.lid) : 0;
}

static struct ib_user_path_rec make_path_record(const struct cm_id *id)
{
	struct ib_uverbs_ah_attr ah_attr = cm_path_get_peer_ah_attr(id);
	struct ib_user_path_rec record = {
		.dlid = htobe16(ah_attr.dlid),
		.slid = htobe16(ah_attr.dlid ? id->local.lid : 0),
		.reversible = 1,
		.mtu = IBV_MTU_4096,
		.pkey = htobe16(SOFT_PKEY),
		.hop_limit = ah_attr.grh.hop_limit,
		.traffic_class = ah_attr.grh.traffic_class,
		.numb_path = 1,
		.mtu_selector = SELECTOR_EXACTLY,
		.rate_selector = SELECTOR_EXACTLY,
		.rate = IBV_RATE_100_GBPS,
		.packet_life_time_selector = SELECTOR_EXACTLY,
		.packet_life_time = PACKET_LIFETIME,
	};

	memcpy(record.sgid, &id->local.gid, sizeof(record.sgid));
	memcpy(record.dgid, &id->remote.gid, sizeof(record.dgid));
	return record;
}

void cm_query_route(const struct cm_id *id, struct rdma_ucm_query_route_resp *response)
{
	response->src_addr = id->source.ipv6;
	response->dst_addr = id->destination.ipv6;
	response->node_guid = get_node_guid(id);
	response->ibdev_index = NO_DEVICE_INDEX;
	if (!id->local.lid)
		return;
	response->port_num = SOFT_PORT_NUMBER;
	response->num_paths = has_path(id);
	response->ib_route[0] = make_path_record(id);
}

void cm_query_path(const struct cm_id *id, struct cm_query_path_response *response)
{
	struct ib_user_path_rec record = make_path_record(id);
	uint8_t selector = SELECTOR_EXACTLY << SELECTOR_SHIFT;

	if (!has_path(id))
		return;
	response->path_count = 1;
	response->path.flags = IB_PATH_GMP | IB_PATH_PRIMARY | IB_PATH_BIDIRECTIONAL;
	response->path.path = (struct ibv_path_record){
		.dlid = record.dlid,
		.slid = record.slid,
		.flowlabel_hoplimit = htobe32(record.hop_limit),
		.tclass = record.traffic_class,
		.reversible_numpath = IBV_PATH_RECORD_REVERSIBLE | record.numb_path,
		.pkey = record.pkey,
		.mtu = selector | record.mtu,
		.rate = selector | record.rate,
		.packetlifetime = selector | record.packet_life_time,
	};
	memcpy(&response->path.path.sgid, record.sgid, sizeof(record.sgid));
	memcpy(&response->path.path.dgid, record.dgid, sizeof(record.dgid));
}

static void fill_addresses(const struct cm_id *id, const union cm_address *source,
			   const union cm_address *destination,
			   struct rdma_ucm_query_addr_resp *response)
{
	response->src_size = cm_address_get_size(source->family);
	response->dst_size = cm_address_get_size(destination->family);
	memcpy(&response->src_addr, source, response->src_size);
	memcpy(&response->dst_addr, destination, response->dst_size);
	response->node_guid = get_node_guid(id);
	response->ibdev_index = NO_DEVICE_INDEX;
	if (id->local.lid) {
		response->port_num = SOFT_PORT_NUMBER;
		response->pkey = htobe16(SOFT_PKEY);
	}
}

void cm_query_addresses(const struct cm_id *id, struct rdma_ucm_query_addr_resp *response)
{
	fill_addresses(id, &id->source, &id->destination, response);
}

static union cm_address convert_to_ib(const struct cm_id *id, const union cm_address *address,
				      const struct cm_parameters *port)
{
	union cm_address converted = { .ib = { AF_IB, htobe16(SOFT_PKEY) } };

	if (address->family == AF_IB)
		converted = *address;
	else
		converted.ib.service_id =
			htobe64((uint64_t)id->port_space << 16 | cm_address_get_port(address));
	if (port->lid)
		converted.ib.gid = port->gid;
	return converted;
}

void cm_query_gids(const struct cm_id *id, struct rdma_ucm_query_addr_resp *response)
{
	union cm_address source = convert_to_ib(id, &id->source, &id->local);
	union cm_address destination = convert_to_ib(id, &id->destination, &id->remote);

	fill_addresses(id, &source, &destination, response);
}

static void fill_init_attr(const struct cm_id *id, struct ib_uverbs_qp_attr *attr)
{
	attr->qp_attr_mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT;
	attr->port_num = SOFT_PORT_NUMBER;
	if (cm_id_is_datagram(id)) {
		attr->qp_attr_mask |= IBV_QP_QKEY;
		attr->qkey = id->local.qkey;
		return;
	}
	attr->qp_attr_mask |= IBV_QP_ACCESS_FLAGS;
	if (id->state < CM_LISTENER_QUERY)
		return;
	attr->qp_access_flags = IBV_ACCESS_REMOTE_WRITE;
	if (id->local.responder_resources)
		attr->qp_access_flags |= IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;
}

static void fill_rtr_attr(const struct cm_id *id, struct ib_uverbs_qp_attr *attr)
{
	attr->qp_attr_mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
	attr->ah_attr = cm_path_get_peer_ah_attr(id);
	attr->path_mtu = IBV_MTU_4096;
	attr->dest_qp_num = id->remote.qp_num;
	attr->rq_psn = id->remote.psn;
	if (id->qp_type == IBV_QPT_RC || id->qp_type == IBV_QPT_XRC_RECV) {
		attr->qp_attr_mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
		attr->max_dest_rd_atomic = id->local.responder_resources;
	}
}

static void fill_rts_attr(const struct cm_id *id, struct ib_uverbs_qp_attr *attr)
{
	attr->qp_attr_mask |= IBV_QP_SQ_PSN;
	attr->sq_psn = id->local.psn;
	if (id->qp_type == IBV_QPT_UC)
		return;
	attr->qp_attr_mask |= IBV_QP_TIMEOUT;
	attr->timeout = id->ack_timeout;
	if (id->qp_type == IBV_QPT_XRC_RECV)
		return;
	attr->qp_attr_mask |= IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
	attr->retry_cnt = id->local.retry_count;
	attr->rnr_retry = id->remote.rnr_retry_count;
	attr->max_rd_atomic = id->local.initiator_depth;
}

int cm_query_qp_attr(const struct cm_id *id, uint32_t qp_state, struct ib_uverbs_qp_attr *attr)
{
	bool is_connecting = id->state >= CM_REQ_RECEIVED && id->state <= CM_ESTABLISHED;

	if (!id->local.lid || qp_state > IBV_QPS_ERR)
		return EINVAL;
	attr->qp_state = qp_state;
	attr->qp_attr_mask = IBV_QP_STATE;
	if (qp_state == IBV_QPS_INIT || cm_id_is_datagram(id) || id->state < CM_LISTENER_QUERY)
		fill_init_attr(id, attr);
	else if (is_connecting && qp_state == IBV_QPS_RTR)
		fill_rtr_attr(id, attr);
	else if (is_connecting && qp_state == IBV_QPS_RTS)
		fill_rts_attr(id, attr);
	else
		return EINVAL;
	return 0;
}
