/* Checks one device: its provider, ports, GIDs and basic verbs. */
#include "doctor.h"

#include "abi/driver.h"
#include "diagnostics/gid_text.h"
#include "sys/cdev.h"
#include "sys/interface.h"
#include "uverbs/channel.h"

#include <dlfcn.h>
#include <endian.h>
#include <net/if.h>

/* PortPhysicalState, InfiniBand volume 1, 14.2.5.6 */
enum { PHYSICAL_DISABLED = 3 };

struct gid_counts {
	unsigned int total, routable;
};

static struct gid_counts list_gids(struct doctor *doctor, struct ibv_context *context,
				   unsigned int port, int table_length)
{
	struct gid_counts counts = {};

	for (int index = 0; index < table_length; index++) {
		char interface[IF_NAMESIZE];
		struct ibv_gid_entry entry;
		bool is_local;

		if (doctor->_ibv_query_gid_ex(context, port, index, &entry, 0, sizeof(entry)))
			continue;
		is_local = !to_verbs_device(context->device)->sysfs ||
			   !interface_is_in_other_namespace(&entry);
		REPORT_ADD_ROW(&doctor->report, GIDS, TEXT("%s", context->device->name),
			       NUMBER(port), NUMBER(index), TEXT("%s", format_gid(&entry.gid).text),
			       TEXT("%s", get_gid_type_name(entry.gid_type)),
			       !is_local ? TEXT("(other namespace)")
			       : entry.ndev_ifindex && if_indextoname(entry.ndev_ifindex, interface)
				       ? TEXT("%s", interface)
				       : NO_VALUE);
		counts.total++;
		counts.routable += is_local && !gid_is_link_local(&entry.gid);
	}
	return counts;
}

static void report_port_problem(struct doctor *doctor, const char *device_name, unsigned int port,
				const char *cause, const char *description, const char *remedy)
{
	struct diagnosis diagnosis = {};

	diagnosis_set_subject(&diagnosis, device_name);
	diagnosis_add_value(&diagnosis, "port", "%u", port);
	diagnosis_set_cause(&diagnosis, cause, description, remedy);
	report_add_problem(&doctor->report, &diagnosis);
}

static void report_inactive_port(struct doctor *doctor, const char *device_name, unsigned int port,
				 const struct ibv_port_attr *attr)
{
	if (attr->link_layer == IBV_LINK_LAYER_ETHERNET)
		report_port_problem(
			doctor, device_name, port, "port_down", "port {port} of {subject} is down",
			"bring its interface up with \"ip link set\", and check the cable");
	else if (attr->state != IBV_PORT_DOWN)
		report_port_problem(doctor, device_name, port, "no_subnet_manager",
				    "port {port} of {subject} has a link, but no subnet manager "
				    "has activated it",
				    "start a subnet manager, such as opensm");
	else if (attr->phys_state == PHYSICAL_DISABLED)
		report_port_problem(doctor, device_name, port, "port_disabled",
				    "port {port} of {subject} is disabled",
				    "enable it with ibportstate");
	else
		report_port_problem(doctor, device_name, port, "no_link",
				    "port {port} of {subject} has no link",
				    "check the cable and the remote port");
}

/* Returns whether the port is usable: it is active and, on RoCE, has a GID. */
static bool check_port(struct doctor *doctor, struct ibv_context *context, unsigned int port)
{
	const char *name = context->device->name;
	struct ibv_port_attr attr = {};
	struct gid_counts gids;
	bool is_ethernet, is_roce;

	if (doctor->ibv_query_port(context, port, (struct _compat_ibv_port_attr *)&attr)) {
		report_port_problem(doctor, name, port, "port_query_failed",
				    "port {port} of {subject} cannot be queried", "check dmesg");
		return false;
	}
	is_ethernet = attr.link_layer == IBV_LINK_LAYER_ETHERNET;
	is_roce = is_ethernet && context->device->transport_type == IBV_TRANSPORT_IB;
	if (attr.link_layer == IBV_LINK_LAYER_INFINIBAND && to_verbs_device(context->device)->sysfs)
		doctor->has_infiniband_port = true;
	REPORT_ADD_ROW(&doctor->report, PORTS, TEXT("%s", name), NUMBER(port),
		       TEXT("%s", doctor->ibv_port_state_str(attr.state)),
		       TEXT("%s", is_ethernet ? "Ethernet" : "InfiniBand"),
		       NUMBER(128U << MIN(attr.active_mtu, IBV_MTU_4096)),
		       is_ethernet ? NO_VALUE : NUMBER(attr.lid));
	gids = list_gids(doctor, context, port, attr.gid_tbl_len);

	if (attr.state < IBV_PORT_ACTIVE) {
		report_inactive_port(doctor, name, port, &attr);
		return false;
	}
	if (is_roce && !gids.routable)
		report_port_problem(doctor, name, port, "no_routable_gid",
				    "port {port} of {subject} has no routable GID",
				    "assign its interface an IP address in this network namespace");
	return !is_roce || gids.total;
}

static bool can_create_qp(struct doctor *doctor, struct ibv_pd *pd, struct ibv_cq *cq)
{
	/* Some devices support only RC, and some only UD. */
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_UD };

	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		struct ibv_qp_init_attr attr = {
			.send_cq = cq, .recv_cq = cq, .cap = { 1, 1, 1, 1 }, .qp_type = types[i]
		};
		struct ibv_qp *qp = doctor->ibv_create_qp(pd, &attr);

		if (qp)
			return !doctor->ibv_destroy_qp(qp);
	}
	return false;
}

/* Creates a PD, MR, CQ and QP. Returns the name of the first verb that fails, or NULL. */
static const char *test_basic_verbs(struct doctor *doctor, struct ibv_context *context)
{
	static alignas(64) char buffer[64];
	struct ibv_pd *pd = doctor->ibv_alloc_pd(context);
	const char *failed_verb = nullptr;
	struct ibv_mr *mr;
	struct ibv_cq *cq;

	if (!pd)
		return "ibv_alloc_pd";
	mr = doctor->ibv_reg_mr(pd, buffer, sizeof(buffer), IBV_ACCESS_LOCAL_WRITE);
	cq = mr ? doctor->ibv_create_cq(context, 2, nullptr, nullptr, 0) : nullptr;
	if (!cq)
		failed_verb = mr ? "ibv_create_cq" : "ibv_reg_mr";
	else if (!can_create_qp(doctor, pd, cq))
		failed_verb = "ibv_create_qp";
	if (cq)
		doctor->ibv_destroy_cq(cq);
	if (mr)
		doctor->ibv_dereg_mr(mr);
	doctor->ibv_dealloc_pd(pd);
	return failed_verb;
}

/* Returns the device's status. */
static struct cell check_context(struct doctor *doctor, struct ibv_context *context,
				 struct ibv_device_attr *attr)
{
	const char *failed_verb = doctor->ibv_query_device(context, attr)
					  ? "ibv_query_device"
					  : test_basic_verbs(doctor, context);
	bool has_usable_port = false;

	for (unsigned int port = 1; port <= attr->phys_port_cnt; port++)
		has_usable_port |= check_port(doctor, context, port);
	if (failed_verb)
		return TEXT("%s fails", failed_verb);
	doctor->report.usable |= has_usable_port;
	return TEXT("%s", has_usable_port ? "usable" : "no usable port");
}

/* The provider's detected rdma-core release is available only if `context` is not NULL. */
static void list_provider(struct doctor *doctor, const struct verbs_device *device,
			  struct ibv_context *context)
{
	Dl_info library;

	REPORT_ADD_ROW(&doctor->report, PROVIDERS, TEXT("%s", device->ops->name),
		       context && device->sysfs ? NUMBER(get_uverbs_channel(context)->release)
						: NO_VALUE,
		       dladdr(device->ops, &library) ? TEXT("%s", library.dli_fname) : NO_VALUE);
}

void doctor_check_device(struct doctor *doctor, struct ibv_device *device)
{
	const struct verbs_device *verbs_device = to_verbs_device(device);
	struct ibv_context *context = doctor->ibv_open_device(device);
	struct ibv_device_attr attr = {};
	struct cell status =
		context ? check_context(doctor, context, &attr) : TEXT("ibv_open_device fails");

	doctor->has_kernel_device |= verbs_device->sysfs != nullptr;
	list_provider(doctor, verbs_device, context);
	REPORT_ADD_ROW(&doctor->report, DEVICES, TEXT("%s", device->name),
		       TEXT("%s", verbs_device->ops->name),
		       verbs_device->sysfs ? TEXT(CDEV_DIRECTORY "%s", device->dev_name) : NO_VALUE,
		       TEXT("%016" PRIx64, (uint64_t)be64toh(doctor->ibv_get_device_guid(device))),
		       *attr.fw_ver ? TEXT("%.*s", (int)sizeof(attr.fw_ver), attr.fw_ver)
				    : NO_VALUE,
		       status);
	if (context)
		doctor->ibv_close_device(context);
}
