#include "soft/cm/handshake.h"

#include "soft/cm/binding.h"
#include "soft/cm/connection.h"
#include "soft/cm/event.h"
#include "soft/cm/handle.h"
#include "soft/cm/id.h"
#include "soft/cm/path.h"
#include "soft/cm/timer.h"
#include "soft/cm/util.h"

/* A request or response, ESTABLISHED, DISCONNECTED or REJECTED, and TIMEWAIT_EXIT. */
enum { MAX_CONNECTION_EVENTS = 4 };
enum { MAX_RETRY_COUNT = 7 };

/* perftest and qperf connect before their server listens, and rely on a fabric's latency. */
constexpr uint64_t LISTENER_TIMEOUT_NS = CM_SECOND_NS;

static size_t get_request_data_size(const struct cm_id *id)
{
	return (cm_id_is_datagram(id) ? CM_SIDR_REQ_DATA_SIZE : CM_REQ_DATA_SIZE) -
	       (id->source.family == AF_IB ? 0 : CM_IP_HEADER_SIZE);
}

static size_t get_reply_data_size(const struct cm_id *id)
{
	return cm_id_is_datagram(id) ? CM_SIDR_REP_DATA_SIZE : CM_REP_DATA_SIZE;
}

static size_t get_reject_data_size(const struct cm_id *id)
{
	return cm_id_is_datagram(id) ? CM_SIDR_REP_DATA_SIZE : CM_REJ_DATA_SIZE;
}

static void send_message(const struct cm_id *id, enum cm_message message)
{
	cm_connection_send(id->connection_index, id->side, message);
}

static void finish_handshake(struct cm_id *id)
{
	id->state = CM_FINISHED;
	cm_id_release_connection(id);
}

static void set_private_data(struct cm_event *event, const uint8_t *data, size_t size)
{
	if (cm_id_is_datagram(event->id)) {
		memcpy(event->response.param.ud.private_data, data, size);
		event->response.param.ud.private_data_len = size;
	} else {
		memcpy(event->response.param.conn.private_data, data, size);
		event->response.param.conn.private_data_len = size;
	}
}

/* Adopts the peer's REQ or REP, and describes it in `event`. */
static void receive_parameters(struct cm_id *id, struct cm_event *event, size_t data_size)
{
	const struct cm_endpoint *peer = &id->connection->endpoints[!id->side];

	id->remote = peer->parameters;
	id->local.responder_resources = id->remote.initiator_depth;
	id->local.initiator_depth = id->remote.responder_resources;
	if (!cm_id_is_datagram(id)) {
		event->response.ece = id->remote.ece;
		event->response.param.conn = (struct rdma_ucm_conn_param){
			.qp_num = id->remote.qp_num,
			.srq = id->remote.srq,
			.responder_resources = id->local.responder_resources,
			.initiator_depth = id->local.initiator_depth,
			.flow_control = id->remote.flow_control,
			.retry_count = id->side == CM_PASSIVE ? id->remote.retry_count : 0,
			.rnr_retry_count = id->remote.rnr_retry_count,
		};
	} else if (id->side == CM_ACTIVE) {
		event->response.param.ud.qp_num = id->remote.qp_num;
		event->response.param.ud.qkey = id->local.qkey = id->remote.qkey;
		event->response.param.ud.ah_attr = cm_path_get_peer_ah_attr(id);
	}
	set_private_data(event, peer->private_data, data_size);
}

static void set_local_parameters(struct cm_id *id, const struct rdma_ucm_conn_param *param,
				 struct rdma_ucm_ece ece)
{
	id->local.qp_num = param->qp_num;
	id->local.ece = ece;
	id->local.srq = !!param->srq;
	id->local.responder_resources = param->responder_resources;
	id->local.initiator_depth = param->initiator_depth;
	id->local.flow_control = param->flow_control & 1;
	id->local.rnr_retry_count = MIN(param->rnr_retry_count, MAX_RETRY_COUNT);
	if (id->source.family == AF_IB && param->qkey)
		id->local.qkey = param->qkey;
}

/* `data` is NULL if the peer sent none. The kernel drops the events of an unaccepted id. */
static void receive_rejection(struct cm_id *id, uint32_t reason, const uint8_t *data)
{
	static const uint8_t no_data[CM_REJ_DATA_SIZE];
	int sidr_status =
		reason == CM_REJECT_INVALID_SERVICE_ID ? CM_SIDR_UNSUPPORTED : CM_SIDR_REJECTED;

	if (id->state != CM_REQ_RECEIVED)
		set_private_data(cm_id_is_datagram(id)
					 ? cm_event_post(id, CM_EVENT_UNREACHABLE, sidr_status)
					 : cm_event_post(id, CM_EVENT_REJECTED, reason),
				 data ?: no_data, get_reject_data_size(id));
	finish_handshake(id);
}

static void receive_reply(struct cm_id *id)
{
	enum cm_event_type type =
		cm_id_is_datagram(id) ? CM_EVENT_ESTABLISHED : CM_EVENT_CONNECT_RESPONSE;

	receive_parameters(id, cm_event_post(id, type, 0), get_reply_data_size(id));
	if (cm_id_is_datagram(id))
		finish_handshake(id);
	else
		id->state = CM_REP_RECEIVED;
}

static void establish_passive_side(struct cm_id *id)
{
	id->state = CM_ESTABLISHED;
	cm_event_post(id, CM_EVENT_ESTABLISHED, 0);
}

/* Releasing the record stands for the DREP. */
static void enter_timewait(struct cm_id *id)
{
	id->state = CM_DISCONNECTED;
	cm_id_release_connection(id);
	cm_timer_start(id, CM_TIMER_TIMEWAIT);
}

static void receive_messages(struct cm_id *id)
{
	const struct cm_endpoint *peer;
	uint32_t messages;
	bool has_peer;

	if (!id->connection)
		return;
	/* In this order, the messages of a peer that has left are complete. */
	has_peer = cm_segment_is_alive(&cm_manager.segment,
				       cm_connection_get_owner(id->connection_index, !id->side));
	peer = &id->connection->endpoints[!id->side];
	messages = peer->sent_messages;
	if (id->state == CM_REQ_SENT && messages & CM_MESSAGE_REP)
		receive_reply(id);
	if (id->state == CM_REP_SENT && messages & CM_MESSAGE_RTU)
		establish_passive_side(id);
	if (id->state >= CM_REQ_SENT && id->state <= CM_REP_RECEIVED) {
		if (messages & CM_MESSAGE_REJ)
			receive_rejection(id, peer->reject_reason, peer->reject_data);
		else if (!has_peer)
			receive_rejection(id, CM_REJECT_CONSUMER, nullptr);
	} else if ((id->state == CM_ESTABLISHED || id->state == CM_DREQ_SENT) &&
		   (messages & CM_MESSAGE_DREQ || !has_peer)) {
		cm_event_post(id, CM_EVENT_DISCONNECTED, 0);
		if (id->state == CM_DREQ_SENT)
			enter_timewait(id);
		else
			id->state = CM_DREQ_RECEIVED;
	}
}

static void reject_connection(uint32_t index, enum cm_side side, uint32_t reason)
{
	cm_connection_get(index)->endpoints[side].reject_reason = reason;
	cm_connection_get(index)->endpoints[side].sent_messages |= CM_MESSAGE_REJ;
}

/* An XRC sender and receiver pair up in either direction. Otherwise the types must be equal. */
static bool are_qp_types_compatible(uint8_t a, uint8_t b)
{
	return a == b || (MIN(a, b) == IBV_QPT_XRC_SEND && MAX(a, b) == IBV_QPT_XRC_RECV);
}

/* Returns 0, or the reason for which the request is rejected. */
static uint32_t receive_request(uint32_t index)
{
	struct cm_connection *connection = cm_connection_get(index);
	struct cm_id *listener = cm_handle_get_object(&cm_manager.ids, connection->listener_handle);
	struct cm_id *id;

	if (!listener || listener->state != CM_LISTENING ||
	    cm_address_get_port(&listener->source) !=
		    cm_address_get_port(&connection->addresses[CM_PASSIVE]))
		return CM_REJECT_INVALID_SERVICE_ID;
	if (!are_qp_types_compatible(listener->qp_type, connection->qp_type))
		return CM_REJECT_CONSUMER;
	if (cm_id_create(nullptr, listener->port_space, listener->qp_type, &id))
		return CM_REJECT_NO_RESOURCES;
	id->source = connection->addresses[CM_PASSIVE];
	id->destination = connection->addresses[CM_ACTIVE];
	id->tos = connection->tos;
	if (cm_event_reserve(id, MAX_CONNECTION_EVENTS) || cm_path_bind_device(id)) {
		cm_id_destroy(id);
		return CM_REJECT_NO_RESOURCES;
	}
	id->state = CM_REQ_RECEIVED;
	cm_id_attach_connection(id, index, CM_PASSIVE);
	id->local.retry_count = connection->endpoints[CM_ACTIVE].parameters.retry_count;
	connection->endpoints[CM_PASSIVE].sent_messages |= CM_MESSAGE_MRA;
	receive_parameters(id, cm_event_post_request(listener, id), get_request_data_size(id));
	return 0;
}

void cm_handshake_process_connection(uint32_t index)
{
	struct cm_connection *connection = cm_connection_get(index);

	for (enum cm_side side = CM_ACTIVE; connection && side <= CM_PASSIVE; side++) {
		const struct cm_endpoint *endpoint = &connection->endpoints[side];
		uint32_t reason;
		struct cm_id *id;

		if (cm_connection_get_owner(index, side) != cm_manager.token)
			continue;
		if (side == CM_PASSIVE && !endpoint->sent_messages &&
		    (reason = receive_request(index))) {
			reject_connection(index, side, reason);
			cm_connection_release(index, side);
			continue;
		}
		id = cm_handle_get_object(&cm_manager.ids, endpoint->id_handle);
		if (id && id->connection == connection)
			receive_messages(id);
	}
}

static int send_request(struct cm_id *id, const struct cm_binding_snapshot *listener)
{
	struct cm_connection *connection;
	uint32_t index;
	int err = cm_connection_allocate(&index);

	if (err)
		return err;
	connection = cm_connection_get(index);
	connection->addresses[CM_ACTIVE] = id->source;
	connection->addresses[CM_PASSIVE] = id->destination;
	connection->listener_handle = listener->key.id_handle;
	connection->qp_type = id->qp_type;
	connection->tos = id->tos;
	connection->endpoints[CM_ACTIVE].parameters = id->local;
	memcpy(connection->endpoints[CM_ACTIVE].private_data, id->request_data,
	       sizeof(id->request_data));
	cm_connection_set_passive_owner(index, listener->owner);
	cm_id_attach_connection(id, index, CM_ACTIVE);
	id->state = CM_REQ_SENT;
	send_message(id, CM_MESSAGE_REQ);
	receive_messages(id);
	return 0;
}

static void report_missing_listener(const struct cm_id *id)
{
	struct diagnosis diagnosis = {};
	char address[INET6_ADDRSTRLEN];

	diagnosis_add_value(&diagnosis, "address", "%s",
			    cm_address_format(&id->destination, address));
	diagnosis_add_detail(&diagnosis, "port", "%u", cm_address_get_port(&id->destination));
	diagnosis_set_cause(
		&diagnosis, "soft_cm_no_listener",
		"rdma_connect was rejected: no id listens on {address} port {port}",
		"run the server under `understudy run --soft` too, as the same user and "
		"with the same UNDERSTUDY_SOFT_FABRIC");
	cm_report_diagnosis(&diagnosis);
}

static void query_listener(struct cm_id *id)
{
	struct cm_binding_key key = { id->destination_host_id, id->destination,
				      .port_space = id->port_space };
	struct cm_binding_snapshot listener;

	if (id->destination.family == AF_IB)
		key.port_space = be64toh(id->destination.ib.service_id) >> 16;
	if (cm_path_is_down(id)) {
		cm_event_post(id, CM_EVENT_UNREACHABLE, -ETIMEDOUT);
		finish_handshake(id);
	} else if (cm_binding_find_listener(&cm_manager.segment, &key, &listener)) {
		if (send_request(id, &listener))
			receive_rejection(id, CM_REJECT_NO_RESOURCES, nullptr);
	} else if (cm_get_time_ns() < id->query_deadline_ns) {
		cm_timer_start(id, CM_TIMER_RETRY);
	} else {
		report_missing_listener(id);
		receive_rejection(id, CM_REJECT_INVALID_SERVICE_ID, nullptr);
	}
}

void cm_handshake_process_timeout(struct cm_id *id)
{
	if (id->state == CM_LISTENER_QUERY) {
		query_listener(id);
	} else if (id->state == CM_DREQ_SENT) {
		cm_event_post(id, CM_EVENT_DISCONNECTED, -ETIMEDOUT);
		enter_timewait(id);
	} else {
		cm_event_post(id, CM_EVENT_TIMEWAIT_EXIT, 0);
	}
}

int cm_connect(struct cm_id *id, const struct rdma_ucm_connect *command)
{
	const struct rdma_ucm_conn_param *param = &command->conn_param;

	if (id->state != CM_ROUTE_RESOLVED || !param->valid ||
	    param->private_data_len > get_request_data_size(id))
		return EINVAL;
	if (cm_event_reserve(id, MAX_CONNECTION_EVENTS))
		return ENOMEM;
	set_local_parameters(id, param, command->ece);
	id->local.retry_count = MIN(param->retry_count, MAX_RETRY_COUNT);
	memcpy(id->request_data, param->private_data, param->private_data_len);
	id->state = CM_LISTENER_QUERY;
	id->query_deadline_ns = cm_get_time_ns() + LISTENER_TIMEOUT_NS;
	query_listener(id);
	return 0;
}

int cm_accept(struct cm_id *id, const struct rdma_ucm_accept *command)
{
	const struct rdma_ucm_conn_param *param = &command->conn_param;
	struct cm_endpoint *endpoint;

	receive_messages(id);
	if (id->state == CM_REP_RECEIVED && !param->valid) {
		id->state = CM_ESTABLISHED;
		send_message(id, CM_MESSAGE_RTU);
		receive_messages(id);
		return 0;
	}
	if (id->state != CM_REQ_RECEIVED || !param->valid)
		return EINVAL;
	if (param->private_data_len > get_reply_data_size(id)) {
		finish_handshake(id);
		return EINVAL;
	}
	id->uid = command->uid;
	set_local_parameters(id, param, command->ece);
	endpoint = &id->connection->endpoints[CM_PASSIVE];
	endpoint->parameters = id->local;
	memcpy(endpoint->private_data, param->private_data, param->private_data_len);
	id->state = CM_REP_SENT;
	send_message(id, CM_MESSAGE_REP);
	if (cm_id_is_datagram(id))
		finish_handshake(id);
	return 0;
}

int cm_reject(struct cm_id *id, const struct rdma_ucm_reject *command)
{
	uint32_t reason = command->reason ?: CM_REJECT_CONSUMER;

	receive_messages(id);
	if (!id->connection || id->state < CM_REQ_SENT || id->state > CM_REP_RECEIVED ||
	    command->private_data_len > get_reject_data_size(id) ||
	    (reason != CM_REJECT_CONSUMER && reason != CM_REJECT_VENDOR_OPTION))
		return EINVAL;
	/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): `side` is 0 or 1 */
	memcpy(id->connection->endpoints[id->side].reject_data, command->private_data,
	       command->private_data_len);
	reject_connection(id->connection_index, id->side, reason);
	finish_handshake(id);
	return 0;
}

int cm_disconnect(struct cm_id *id)
{
	receive_messages(id);
	if (id->state < CM_LISTENER_QUERY || id->state == CM_FINISHED)
		return EINVAL;
	if (id->state == CM_ESTABLISHED) {
		id->state = CM_DREQ_SENT;
		send_message(id, CM_MESSAGE_DREQ);
		cm_timer_start(id, CM_TIMER_DREQ);
	} else if (id->state == CM_DREQ_RECEIVED) {
		enter_timewait(id);
	}
	return 0;
}

int cm_notify(struct cm_id *id, uint32_t async_event_type)
{
	receive_messages(id);
	if (async_event_type != IBV_EVENT_COMM_EST)
		return EINVAL;
	if (id->state != CM_REP_SENT)
		return id->state == CM_ESTABLISHED ? EISCONN : EINVAL;
	establish_passive_side(id);
	return 0;
}
