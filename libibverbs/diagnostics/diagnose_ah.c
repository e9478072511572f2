/* Diagnoses port numbers, GID indexes and address handle attributes. */
#include "diagnostics/diagnose.h"

#include "diagnostics/gid_text.h"
#include "provider/context.h"
#include "sys/interface.h"

#include <net/if.h>

enum { MAX_LISTED_GIDS = 8, GID_DESCRIPTION_SIZE = 96 };

#define UNREACHABLE_PREFIX "the destination {dgid} is unreachable from GID index {source}, because "

bool diagnose_port_num(struct verb_failure *failure, const char *parameter, uint32_t port_num,
		       struct ibv_port_attr *port_attr)
{
	struct diagnosis *diagnosis = failure->diagnosis;
	unsigned int port_count = failure->device_attr.phys_port_cnt;

	memset(port_attr, 0, sizeof(*port_attr));
	if (port_num <= UINT8_MAX &&
	    !get_provider_ops(failure->context)->query_port(failure->context, port_num, port_attr))
		return false;
	if (!port_count || (port_num && port_num <= port_count))
		return false;
	diagnosis_add_value(diagnosis, "parameter", "%s", parameter);
	diagnosis_add_detail(diagnosis, "value", "%u", port_num);
	diagnosis_add_detail(diagnosis, "port_count", "%u", port_count);
	return diagnosis_set_cause(
		diagnosis, "invalid_port_num",
		port_count == 1
			? "{parameter} is {value}, and the device has only port 1"
			: "{parameter} is {value}, and the device has ports 1 to {port_count}",
		port_count == 1 ? "set {parameter} to 1"
				: "set {parameter} to a value in that range");
}

static int query_gid(struct ibv_context *context, uint8_t port_num, uint32_t index,
		     struct ibv_gid_entry *entry)
{
	memset(entry, 0, sizeof(*entry));
	return get_context_private(context)->core->query_gid(context, port_num, index, 0,
							     GID_ALL_FIELDS, SPAN(*entry));
}

static bool is_in_other_namespace(const struct verb_failure *failure,
				  const struct ibv_gid_entry *entry)
{
	return to_verbs_device(failure->context->device)->sysfs &&
	       interface_is_in_other_namespace(entry);
}

static void append_gid_entry(struct text *output, uint32_t index, const struct ibv_gid_entry *entry)
{
	char interface[IF_NAMESIZE];

	text_append_format(output, "%u (%s, %s", index, format_gid(&entry->gid).text,
			   get_gid_type_name(entry->gid_type));
	if (entry->ndev_ifindex && if_indextoname(entry->ndev_ifindex, interface))
		text_append_format(output, ", %s", interface);
	text_append(output, ")");
}

/* Adds the value "usable_gids". It omits indexes above 255, which sgid_index cannot represent. */
static void add_usable_gids(struct verb_failure *failure, uint8_t port_num,
			    const struct ibv_port_attr *port_attr)
{
	char list[MAX_LISTED_GIDS * GID_DESCRIPTION_SIZE];
	struct text output = text_wrap_buffer(list, sizeof(list));
	unsigned int gid_count = 0;

	for (int index = 0; index < MIN(port_attr->gid_tbl_len, UINT8_MAX + 1); index++) {
		struct ibv_gid_entry entry;

		if (query_gid(failure->context, port_num, index, &entry) ||
		    is_in_other_namespace(failure, &entry) || gid_count++ >= MAX_LISTED_GIDS)
			continue;
		if (gid_count > 1)
			text_append(&output, ", ");
		append_gid_entry(&output, index, &entry);
	}
	if (gid_count > MAX_LISTED_GIDS)
		text_append_format(&output, " and %u more", gid_count - MAX_LISTED_GIDS);
	diagnosis_add_detail(
		failure->diagnosis, "usable_gids", "%s",
		gid_count ? list : "none until the port is up and its interface has an IP address");
}

/* Fills in the diagnosis for `index`, which is out of range or selects an empty entry. */
static bool diagnose_gid_index(struct verb_failure *failure, const char *prefix, const char *member,
			       uint8_t port_num, const struct ibv_port_attr *port_attr,
			       uint32_t index)
{
	const char *remedy = "use a valid GID index (usable indexes: {usable_gids})";
	struct diagnosis *diagnosis = failure->diagnosis;

	diagnosis_add_detail(diagnosis, "parameter", "%s%s", prefix, member);
	diagnosis_add_detail(diagnosis, "value", "%d", (int)index);
	diagnosis_add_value(diagnosis, "port", "%u", port_num);
	diagnosis_add_value(diagnosis, "gid_tbl_len", "%d", port_attr->gid_tbl_len);
	add_usable_gids(failure, port_num, port_attr);
	if (index >= (uint32_t)port_attr->gid_tbl_len)
		return diagnosis_set_cause(diagnosis, "gid_index_out_of_range",
					   "{parameter} is {value}, and the GID table of port "
					   "{port} has {gid_tbl_len} entries",
					   remedy);
	return diagnosis_set_cause(
		diagnosis, "gid_entry_empty",
		"{parameter} is {value}, and that entry of port {port}'s GID table is empty",
		remedy);
}

static bool is_ipv4_gid(const union ibv_gid *gid)
{
	static const uint8_t prefix[12] = { [10] = 0xff, 0xff };

	return !memcmp(gid->raw, prefix, sizeof(prefix));
}

static bool is_routing_error(int err)
{
	return err == ETIMEDOUT || err == EHOSTUNREACH || err == ENETUNREACH || err == ENODEV ||
	       err == EADDRNOTAVAIL || err == ENXIO || err == ENETDOWN;
}

/* Sets the cause, but none of its values, if `dgid` is unreachable from `sgid`. */
static bool set_unreachable_cause(struct verb_failure *failure, const union ibv_gid *sgid,
				  const union ibv_gid *dgid, const struct ibv_port_attr *port_attr)
{
	struct diagnosis *diagnosis = failure->diagnosis;

	if (is_ipv4_gid(dgid) != is_ipv4_gid(sgid))
		return diagnosis_set_cause(diagnosis, "gid_family_mismatch",
					   UNREACHABLE_PREFIX "one is IPv4 and the other IPv6",
					   "use GIDs of the same address family at both ends "
					   "(usable indexes: {usable_gids})");
	if (!is_routing_error(failure->err))
		return false;
	if (port_attr->state != IBV_PORT_ACTIVE)
		return diagnosis_set_cause(
			diagnosis, "port_down", UNREACHABLE_PREFIX "the port is down",
			"bring its interface up (usable indexes: {usable_gids})");
	if (gid_is_link_local(sgid) || gid_is_link_local(dgid))
		return diagnosis_set_cause(diagnosis, "gid_link_local",
					   UNREACHABLE_PREFIX "a link-local GID is not routable",
					   "use the GIDs of routable addresses at both ends "
					   "(usable indexes: {usable_gids})");
	return diagnosis_set_cause(diagnosis, "no_route",
				   UNREACHABLE_PREFIX
				   "the route lookup or neighbour resolution failed",
				   "test the peer with ping on that interface, or use another GID "
				   "(usable indexes: {usable_gids})");
}

/* On Ethernet, the kernel resolves the MAC address of the next hop before it accepts grh.dgid. */
static bool diagnose_destination(struct verb_failure *failure, const char *prefix,
				 const struct ibv_ah_attr *ah_attr,
				 const struct ibv_port_attr *port_attr,
				 const struct ibv_gid_entry *source)
{
	struct diagnosis *diagnosis = failure->diagnosis;
	const union ibv_gid *dgid = &ah_attr->grh.dgid;
	struct ibv_gid_entry source_entry = *source;
	char description[GID_DESCRIPTION_SIZE];
	struct text output = text_wrap_buffer(description, sizeof(description));

	if (!dgid->global.subnet_prefix && !dgid->global.interface_id) {
		diagnosis_add_value(diagnosis, "parameter", "%sgrh.dgid", prefix);
		return diagnosis_set_cause(diagnosis, "dgid_zero", "{parameter} is all zeroes",
					   "set it to the peer's GID");
	}
	if (is_routing_error(failure->err) && is_in_other_namespace(failure, source)) {
		diagnosis_set_cause(diagnosis, "gid_in_other_namespace",
				    UNREACHABLE_PREFIX
				    "that GID belongs to an interface in another network namespace",
				    "use a GID of this namespace (usable indexes: {usable_gids})");
		source_entry.ndev_ifindex = 0; /* here it would name another interface */
	} else if (!set_unreachable_cause(failure, &source->gid, dgid, port_attr)) {
		return false;
	}
	append_gid_entry(&output, ah_attr->grh.sgid_index, &source_entry);
	diagnosis_add_detail(diagnosis, "dgid", "%s", format_gid(dgid).text);
	diagnosis_add_detail(diagnosis, "source", "%s", description);
	add_usable_gids(failure, ah_attr->port_num, port_attr);
	return true;
}

bool diagnose_ah_attr(struct verb_failure *failure, const char *prefix,
		      const struct ibv_ah_attr *ah_attr)
{
	uint8_t port_num = ah_attr->port_num;
	struct ibv_gid_entry source;
	struct ibv_port_attr port_attr;
	char parameter[32];
	bool is_ethernet;

	snprintf(parameter, sizeof(parameter), "%sport_num", prefix);
	if (diagnose_port_num(failure, parameter, port_num, &port_attr))
		return true;
	is_ethernet = port_attr.link_layer == IBV_LINK_LAYER_ETHERNET;
	if (!ah_attr->is_global) {
		if (!is_ethernet && !(port_attr.flags & IBV_QPF_GRH_REQUIRED))
			return false;
		diagnosis_add_value(failure->diagnosis, "parameter", "%sis_global", prefix);
		add_usable_gids(failure, port_num, &port_attr);
		return diagnosis_set_cause(
			failure->diagnosis, "grh_required",
			is_ethernet ? "{parameter} is 0, and RoCE requires a GRH"
				    : "{parameter} is 0, and this port requires a GRH",
			"set it to 1, and set grh.dgid, grh.hop_limit and grh.sgid_index (usable "
			"indexes: {usable_gids})");
	}
	if (port_attr.gid_tbl_len &&
	    query_gid(failure->context, port_num, ah_attr->grh.sgid_index, &source))
		return diagnose_gid_index(failure, prefix, "grh.sgid_index", port_num, &port_attr,
					  ah_attr->grh.sgid_index);
	return is_ethernet && port_attr.gid_tbl_len &&
	       diagnose_destination(failure, prefix, ah_attr, &port_attr, &source);
}

bool diagnose_create_ah(struct verb_failure *failure)
{
	return diagnose_ah_attr(failure, "", call_get_pointer(failure->call, "attr"));
}

bool diagnose_resolve_eth_l2(struct verb_failure *failure)
{
	struct ibv_ah_attr ah_attr = *(struct ibv_ah_attr *)call_get_pointer(failure->call, "attr");

	/* ibv_resolve_eth_l2_from_gid() reads `grh` regardless of `is_global`. */
	ah_attr.is_global = 1;
	return diagnose_ah_attr(failure, "", &ah_attr);
}

bool diagnose_port_query(struct verb_failure *failure)
{
	uint32_t port_num = call_get_integer(failure->call, "port");
	uint32_t index = call_get_integer(failure->call, "index");
	struct ibv_port_attr port_attr;

	if (diagnose_port_num(failure, "port_num", port_num, &port_attr))
		return true;
	return !call_is_verb(failure->call, "query_pkey") && port_attr.gid_tbl_len &&
	       index >= (uint32_t)port_attr.gid_tbl_len &&
	       diagnose_gid_index(failure, "", "index", port_num, &port_attr, index);
}
