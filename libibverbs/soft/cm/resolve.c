#include "soft/cm/resolve.h"

#include "soft/cm/binding.h"
#include "soft/cm/event.h"
#include "soft/cm/host.h"
#include "soft/cm/id.h"
#include "soft/cm/path.h"
#include "soft/cm/timer.h"
#include "soft/cm/util.h"

/* Linux's default for net.ipv4.ip_local_port_range. */
enum { FIRST_EPHEMERAL_PORT = 32768, EPHEMERAL_PORT_COUNT = 60999 - FIRST_EPHEMERAL_PORT + 1 };

/* The service ID of an AF_IB address selects the port space, and is completed with it. */
static int select_ib_port_space(struct cm_binding_key *key)
{
	static const uint16_t port_spaces[] = { RDMA_PS_IB, RDMA_PS_TCP, RDMA_PS_UDP };
	struct cm_sockaddr_ib *ib = &key->address.ib;
	uint64_t mask = be64toh(ib->service_id_mask) & ~(uint64_t)UINT16_MAX;
	uint16_t port = cm_address_get_port(&key->address);

	for (size_t i = 0; i < ARRAY_SIZE(port_spaces); i++) {
		uint64_t prefix = (uint64_t)port_spaces[i] << 16;

		if ((key->port_space == RDMA_PS_IB || key->port_space == port_spaces[i]) &&
		    !((be64toh(ib->service_id) ^ prefix) & mask)) {
			key->port_space = port_spaces[i];
			ib->service_id = htobe64(prefix);
			cm_address_set_port(&key->address, port);
			return 0;
		}
	}
	return EPROTONOSUPPORT;
}

static int bind_ephemeral_port(struct cm_id *id, struct cm_binding_key *key)
{
	uint32_t start = cm_get_random() % EPHEMERAL_PORT_COUNT;

	for (uint32_t i = 0; i < EPHEMERAL_PORT_COUNT; i++) {
		int err;

		cm_address_set_port(&key->address,
				    FIRST_EPHEMERAL_PORT + (start + i) % EPHEMERAL_PORT_COUNT);
		err = cm_binding_create(&cm_manager.segment, cm_manager.token, key,
					CM_BINDING_EXCLUSIVE, &id->binding);
		if (!err && id->is_reusable)
			return cm_binding_set_mode(&cm_manager.segment, id->binding,
						   CM_BINDING_REUSABLE);
		if (err != EADDRINUSE && err != EADDRNOTAVAIL)
			return err;
	}
	return EADDRNOTAVAIL;
}

static int bind_port(struct cm_id *id)
{
	struct cm_binding_key key = {
		.host_id = cm_manager.process->host_id,
		.address = id->source,
		.id_handle = id->handle,
		.port_space = id->port_space,
		.is_family_only =
			id->has_family_option ? id->is_family_only : id->source.family == AF_INET,
	};
	int err = key.address.family == AF_IB ? select_ib_port_space(&key) : 0;

	if (err)
		return err;
	if (cm_address_get_port(&key.address))
		err = cm_binding_create(
			&cm_manager.segment, cm_manager.token, &key,
			id->is_reusable ? CM_BINDING_REUSABLE : CM_BINDING_EXCLUSIVE, &id->binding);
	else
		err = bind_ephemeral_port(id, &key);
	id->source = key.address;
	return err;
}

int cm_bind(struct cm_id *id, const union cm_address *address)
{
	int err = 0;

	if (id->state != CM_IDLE)
		return EINVAL;
	id->source = *address;
	/* The kernel never selects a device for a loopback address, but rsockets needs one. */
	if (!cm_address_is_wildcard(address) &&
	    (!cm_address_is_loopback(address) || cm_id_is_datagram(id)))
		err = address->family == AF_IB || cm_host_is_local(address)
			      ? cm_path_bind_device(id)
			      : EADDRNOTAVAIL;
	err = err ?: bind_port(id);
	if (err) {
		id->source = (union cm_address){};
		id->local.lid = 0;
		return err;
	}
	id->state = CM_BOUND;
	return 0;
}

int cm_listen(struct cm_id *id)
{
	int err = id->state == CM_IDLE ? cm_bind(id, &(union cm_address){ AF_INET }) : 0;

	if (err || id->state != CM_BOUND)
		return err ?: EINVAL;
	cm_host_publish_addresses();
	err = cm_binding_set_mode(&cm_manager.segment, id->binding, CM_BINDING_LISTENING);
	if (!err)
		id->state = CM_LISTENING;
	return err;
}

int cm_set_reusable(struct cm_id *id, bool is_reusable)
{
	if (id->state != CM_IDLE && (!is_reusable || id->state == CM_LISTENING))
		return EINVAL;
	id->is_reusable = is_reusable;
	return id->binding
		       ? cm_binding_set_mode(&cm_manager.segment, id->binding, CM_BINDING_REUSABLE)
		       : 0;
}

static void fail_address_query(struct cm_id *id, int err)
{
	id->state = CM_BOUND;
	cm_event_post(id, CM_EVENT_ADDR_ERROR, -err);
}

static void complete_address_query(struct cm_id *id)
{
	int err = cm_path_resolve_destination(id);

	if (err || cm_path_is_down(id)) {
		fail_address_query(id, err ?: ENETDOWN);
		return;
	}
	id->state = CM_ADDRESS_RESOLVED;
	cm_event_post(id, CM_EVENT_ADDR_RESOLVED, 0);
}

static void report_unknown_address(const struct cm_id *id)
{
	struct diagnosis diagnosis = {};
	char address[INET6_ADDRSTRLEN];

	diagnosis_add_value(&diagnosis, "address", "%s",
			    cm_address_format(&id->destination, address));
	diagnosis_set_cause(
		&diagnosis, "soft_cm_unknown_address",
		"rdma_resolve_addr failed: {address} is neither a local address nor that "
		"of a listening container on the software fabric",
		"give both containers the same UNDERSTUDY_SOFT_DIRECTORY volume and user "
		"ID, or set UNDERSTUDY_SOFT_CM=0 to use the kernel's devices");
	cm_report_diagnosis(&diagnosis);
}

void cm_resolve_process_timeout(struct cm_id *id)
{
	if (cm_host_find_remote(&id->destination, &id->destination_host_id)) {
		complete_address_query(id);
	} else if (cm_get_time_ns() < id->query_deadline_ns) {
		cm_timer_start(id, CM_TIMER_RETRY);
	} else {
		report_unknown_address(id);
		fail_address_query(id, ETIMEDOUT);
	}
}

static struct in6_addr get_loopback_ip(sa_family_t family)
{
	if (family == AF_INET)
		return (struct in6_addr){ .s6_addr32 = { 0, 0, htonl(0xffff),
							 htonl(INADDR_LOOPBACK) } };
	return in6addr_loopback;
}

/* Sets `source_ip` to the default source for the destination. Returns 0 or ENETUNREACH. */
static int select_source(struct cm_id *id, struct in6_addr *source_ip, bool *is_local)
{
	const union cm_address *destination = &id->destination;

	*is_local = true;
	*source_ip = cm_address_get_ip(destination);
	if (destination->family == AF_IB) {
		if (cm_address_is_multicast(destination))
			*source_ip = in6addr_loopback;
	} else if (cm_address_is_multicast(destination)) {
		if (!cm_host_find_route(destination, source_ip))
			*source_ip = get_loopback_ip(destination->family);
	} else if (!cm_host_is_local(destination)) {
		*is_local = false;
		if (cm_host_find_route(destination, source_ip))
			return 0;
		/* Containers need no IP route between them. */
		*source_ip = cm_host_get_default_ip(destination->family);
		if (IN6_IS_ADDR_UNSPECIFIED(source_ip) ||
		    !cm_host_find_remote(destination, &id->destination_host_id))
			return ENETUNREACH;
	}
	return 0;
}

int cm_resolve_address(struct cm_id *id, const union cm_address *source,
		       const union cm_address *destination, uint32_t timeout_ms)
{
	union cm_address wildcard = { destination->family };
	struct in6_addr source_ip = get_loopback_ip(destination->family);
	bool is_local;
	int err = 0;

	if (destination->family == AF_IB) {
		wildcard.ib.service_id = destination->ib.service_id;
		wildcard.ib.service_id_mask = ~htobe64(UINT16_MAX);
	}
	if (id->state == CM_IDLE)
		err = cm_bind(id, source->family ? source : &wildcard);
	if (err || id->state != CM_BOUND || id->source.family != destination->family)
		return err ?: EINVAL;
	id->destination = *destination;
	id->destination_host_id = cm_manager.process->host_id;
	if (cm_address_is_wildcard(destination))
		cm_address_set_ip(&id->destination, &source_ip);
	err = select_source(id, &source_ip, &is_local) ?: cm_event_reserve(id, 1);
	if (err)
		return err;
	if (cm_address_is_wildcard(&id->source))
		cm_address_set_ip(&id->source, &source_ip);
	id->state = CM_ADDRESS_QUERY;
	id->query_deadline_ns = cm_get_time_ns() + timeout_ms * CM_MILLISECOND_NS;
	if (is_local)
		complete_address_query(id);
	else
		cm_resolve_process_timeout(id);
	return 0;
}

int cm_resolve_route(struct cm_id *id)
{
	int err = id->state == CM_ADDRESS_RESOLVED ? cm_event_reserve(id, 1) : EINVAL;

	if (err)
		return err;
	id->state = CM_ROUTE_RESOLVED;
	cm_event_post(id, CM_EVENT_ROUTE_RESOLVED, 0);
	return 0;
}
