/* Sends and receives single MADs without retries, for servers. */
#include "log/error.h"
#include "log/log.h"
#include "port.h"

static int send_mad(struct ibmad_port *port, const ib_rpc_t *rpc, void *umad)
{
	int result = umad_send(port_get_fd(port), port->agents[packet_get_class(rpc)], umad,
			       IB_MAD_SIZE, mad_get_timeout(port, rpc->timeout), 0);

	return result < 0 ? get_errno_or_default(EIO) : 0;
}

static void trace_data(const ib_rpc_t *rpc, const uint8_t *mad)
{
	int offset = MIN(MAX(rpc->dataoffs, 0), IB_MAD_SIZE);

	log_warn("mad_send_via", "data offs %d sz %d", rpc->dataoffs, rpc->datasz);
	xdump(stderr, "mad send data\n", (void *)(mad + offset),
	      MIN(rpc->datasz, IB_MAD_SIZE - offset));
}

int mad_send_via(ib_rpc_t *rpc, ib_portid_t *dport, ib_rmpp_hdr_t *rmpp, void *data,
		 struct ibmad_port *srcport)
{
	struct umad_buffer buffer;
	int err;

	log_debug(__func__, "rmpp %p data %p", (void *)rmpp, data);
	err = srcport ? packet_build(&buffer, rpc, dport, rmpp, data) : EINVAL;
	if (err)
		return set_errno_and_return_minus_one(err);
	if (unlikely(ibdebug))
		trace_data(rpc, umad_get_mad(&buffer));
	demux_expect_response(&srcport->demux, umad_get_mad(&buffer));
	err = send_mad(srcport, rpc, &buffer);
	if (!err)
		return 0;
	log_warn(__func__, "send failed; %s", strerror(err));
	return set_errno_and_return_minus_one(err);
}

static int receive_mad(void *umad, int timeout, struct ibmad_port *port)
{
	struct received_mad packet;
	int err = demux_receive(&port->demux, port_get_fd(port), mad_get_timeout(port, timeout),
				&packet);

	if (err)
		return err;
	memcpy(umad, &packet.first_segment, umad_size() + IB_MAD_SIZE);
	free(packet.reassembled);
	return packet.length > IB_MAD_SIZE ? ENOSPC : 0;
}

void *mad_receive_via(void *umad, int timeout, struct ibmad_port *srcport)
{
	void *buffer = umad ?: mad_alloc();
	int err = !buffer ? ENOMEM : !srcport ? EINVAL : receive_mad(buffer, timeout, srcport);

	if (!err)
		return buffer;
	if (!umad)
		mad_free(buffer);
	log_debug(__func__, "recv failed: %s", strerror(err));
	return set_errno_and_return_null(err);
}

/* Includes the request's P_Key index, so that the response uses the same partition. */
static ib_portid_t get_sender_address(void *umad)
{
	const ib_mad_addr_t *source = umad_get_mad_addr(umad);

	return (ib_portid_t){ .lid = be16toh(source->lid),
			      .sl = source->sl,
			      .qp = be32toh(source->qpn),
			      .qkey = be32toh(source->qkey),
			      .pkey_idx = umad_get_pkey(umad) };
}

/* The response to Set is GetResp, and the response to Send is another Send. */
static int get_response_method(int method)
{
	if (method == IB_MAD_METHOD_SET)
		return IB_MAD_METHOD_GET_RESPONSE;
	return method == IB_MAD_METHOD_SEND ? method : method | IB_MAD_RESPONSE;
}

/* Returns the largest ib_rpc_t variant, since the encoder reads `cckey` for IB_CC_CLASS. */
static ib_rpc_cc_t build_response_rpc(const uint8_t *mad, uint32_t status)
{
	return (ib_rpc_cc_t){ .mgtclass = field_get(mad, FIELD(IB_MAD_MGMTCLASS_F)),
			      .method = get_response_method(field_get(mad, FIELD(IB_MAD_METHOD_F))),
			      .attr = { field_get(mad, FIELD(IB_MAD_ATTRID_F)),
					field_get(mad, FIELD(IB_MAD_ATTRMOD_F)) },
			      .rstatus = status,
			      .trid = field_get64(mad, FIELD(IB_MAD_TRID_F)),
			      .oui = field_get(mad, FIELD(IB_VEND2_OUI_F)) };
}

int mad_respond_via(void *umad, ib_portid_t *portid, uint32_t rstatus, struct ibmad_port *srcport)
{
	uint8_t *mad = umad_get_mad(umad);
	ib_portid_t sender = get_sender_address(umad), *dest = portid ?: &sender;
	union rpc_variants response = { .cc = build_response_rpc(mad, rstatus) };
	ib_rpc_t *rpc = &response.base;
	uint64_t trid = rpc->trid;
	int err;

	if (!srcport)
		return set_errno_and_return_minus_one(EINVAL);
	log_debug(__func__, "dest %s", portid2str(dest));
	if (packet_class_is_smi(rpc->mgtclass))
		dest->qp = 0;
	else if (dest->qp <= 1)
		packet_set_gsi_defaults(dest);
	log_debug(__func__,
		  "qp 0x%x class 0x%x method %d attr 0x%x mod 0x%x datasz 0 off 0 qkey %x",
		  dest->qp, rpc->mgtclass, rpc->method, rpc->attr.id, rpc->attr.mod, dest->qkey);
	if (mad_build_pkt(umad, rpc, dest, nullptr, nullptr) < 0)
		return -1;
	field_set64(mad, FIELD(IB_MAD_TRID_F), trid); /* the encoder replaces a TID of 0 */
	if (unlikely(ibdebug > 1))
		xdump(stderr, "mad respond pkt\n", mad, IB_MAD_SIZE);
	err = send_mad(srcport, rpc, umad);
	if (!err)
		return 0;
	log_debug(__func__, "send failed; %s", strerror(err));
	return set_errno_and_return_minus_one(err);
}
