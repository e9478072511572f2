#include "diagnose.h"

#include <internal/diagnosis.h>

#include <fcntl.h>
#include <limits.h>

/* Values of PortInfo's PortState and PortPhysicalState. */
enum { STATE_DOWN = 1, STATE_ACTIVE = 4, PHYSICAL_DISABLED = 3 };

static struct reported_causes reported_causes;

static void report_diagnosis(const struct diagnosis *diagnosis)
{
	diagnosis_report_once(&reported_causes, diagnosis);
}

static void init_port_diagnosis(struct diagnosis *diagnosis, const umad_port_t *port)
{
	*diagnosis = (struct diagnosis){};
	diagnosis_set_subject(diagnosis, port->ca_name);
	diagnosis_add_value(diagnosis, "port", "%d", port->portnum);
}

/* Returns 0 if `path` can be opened with `flags`, and the errno value otherwise. */
static int probe_path(const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

static bool is_ethernet(const umad_port_t *port)
{
	return !strcmp(port->link_layer, "Ethernet");
}

/* Each detect_ function returns whether its cause applies, and if so sets it in `diagnosis`. */

static bool detect_ethernet_port(struct diagnosis *diagnosis, const umad_port_t *port)
{
	if (!is_ethernet(port))
		return false;
	return diagnosis_set_cause(diagnosis, "port_is_ethernet",
				   "{subject} port {port} is Ethernet (RoCE), which has no LIDs "
				   "and no subnet management",
				   "select an InfiniBand port (options -C and -P of "
				   "infiniband-diags; ibstat lists the ports)");
}

static bool detect_port_down(struct diagnosis *diagnosis, const umad_port_t *port)
{
	const char *description = "{subject} port {port} is down";

	if (port->state != STATE_DOWN)
		return false;
	if (is_ethernet(port))
		return diagnosis_set_cause(diagnosis, "netdev_down", description,
					   "bring up its network interface, which \"rdma link\" "
					   "shows");
	if (port->phys_state == PHYSICAL_DISABLED)
		return diagnosis_set_cause(diagnosis, "port_disabled",
					   "{subject} port {port} is down, with physical state "
					   "Disabled",
					   "enable it with ibportstate -C {subject} -P {port}");
	return diagnosis_set_cause(diagnosis, "port_down", description,
				   "check the cable and the peer port");
}

static bool detect_inactive_port(struct diagnosis *diagnosis, const umad_port_t *port)
{
	if (port->state == STATE_ACTIVE)
		return false;
	return diagnosis_set_cause(diagnosis, "no_subnet_manager",
				   "{subject} port {port} has a link, but no subnet manager has "
				   "activated it",
				   "start a subnet manager, such as opensm");
}

static bool detect_inaccessible_cdev(struct diagnosis *diagnosis, const umad_port_t *port)
{
	char path[PATH_MAX], *name;
	int err;

	/* libibumad returns only the path of issmN. The port's umadN has the same index N. */
	if (umad_get_issm_path(port->ca_name, port->portnum, path, sizeof(path)) < 0)
		return false;
	name = strstr(path, "issm");
	if (!name)
		return false;
	memcpy(name, "umad", 4); // NOLINT(bugprone-not-null-terminated-result): within the path
	err = probe_path(path, O_RDWR);
	if (err != ENOENT && err != EACCES && err != EPERM)
		return false;
	diagnosis_add_value(diagnosis, "path", "%s", path);
	if (err == ENOENT)
		return diagnosis_set_cause(diagnosis, "cdev_missing",
					   "{subject} port {port} requires {path}, which does not "
					   "exist",
					   "in a container, add {path} to the container's devices");
	diagnosis_add_value(diagnosis, "error", "%s", strerror(err));
	return diagnosis_set_cause(diagnosis, "cdev_permission_denied",
				   "{subject} port {port} requires {path}, which this process "
				   "cannot open ({error})",
				   "run as root, or grant access with a udev rule or the "
				   "container's device list");
}

static bool detect_missing_module(struct diagnosis *diagnosis)
{
	const char *path = IB_UMAD_ABI_DIR "/" IB_UMAD_ABI_FILE;

	if (probe_path(path, O_RDONLY) != ENOENT)
		return false;
	diagnosis_add_value(diagnosis, "path", "%s", path);
	return diagnosis_set_cause(diagnosis, "umad_module_missing",
				   "the kernel has no umad interface: {path} does not exist",
				   "run \"modprobe ib_umad\"");
}

/* Diagnoses port `port_number` of `device`, or every port if it is 0. Returns the port count. */
static int diagnose_device_ports(const char *device, int port_number)
{
	umad_ca_t adapter;
	int port_count = 0;

	if (umad_get_ca(device, &adapter) < 0)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(adapter.ports); i++) {
		const umad_port_t *port = adapter.ports[i];
		struct diagnosis diagnosis;

		if (!port || (port_number && port_number != port->portnum))
			continue;
		port_count++;
		init_port_diagnosis(&diagnosis, port);
		if (detect_inaccessible_cdev(&diagnosis, port) ||
		    detect_port_down(&diagnosis, port) || detect_ethernet_port(&diagnosis, port))
			report_diagnosis(&diagnosis);
	}
	umad_release_ca(&adapter);
	return port_count;
}

static void diagnose_matching_ports(const struct umad_device_node *devices, const char *device,
				    int port_number)
{
	struct diagnosis diagnosis = {};
	int port_count = 0;

	for (const struct umad_device_node *node = devices; node; node = node->next)
		if (!device || !strcmp(device, node->ca_name))
			port_count += diagnose_device_ports(node->ca_name, port_number);
	if (port_count)
		return;
	diagnosis_add_value(&diagnosis, "device", "%s", device ?: "(any)");
	diagnosis_add_value(&diagnosis, "port", "%d", port_number);
	diagnosis_set_cause(&diagnosis, "no_matching_port",
			    "no port matches device {device}, port {port}",
			    "select a device and port that ibstat lists");
	report_diagnosis(&diagnosis);
}

static void diagnose_devices(const char *device, int port_number)
{
	struct umad_device_node *devices = umad_get_ca_device_list();
	struct diagnosis diagnosis = {};

	if (!devices) {
		diagnosis_set_cause(&diagnosis, "no_device", "the kernel has no InfiniBand device",
				    "load the adapter's driver (\"rdma dev\" lists the devices)");
		report_diagnosis(&diagnosis);
		return;
	}
	if (detect_missing_module(&diagnosis))
		report_diagnosis(&diagnosis);
	else
		diagnose_matching_ports(devices, device, port_number);
	umad_free_ca_device_list(devices);
}

void diagnose_open_failure(const char *device, int port_number)
{
	int saved_errno = errno;

	if (diagnosis_is_enabled())
		diagnose_devices(device, port_number);
	errno = saved_errno;
}

static void diagnose_port_state(const umad_port_t *port, int class, const ib_portid_t *dest)
{
	bool requires_infiniband = packet_class_is_smi(class) || (dest && !dest->grh_present);
	/* A registration requires no link, and a directed route requires no subnet manager. */
	bool requires_link = dest;
	bool requires_subnet_manager = dest && class != IB_SMI_DIRECT_CLASS;
	struct diagnosis diagnosis;

	init_port_diagnosis(&diagnosis, port);
	if ((requires_infiniband && detect_ethernet_port(&diagnosis, port)) ||
	    (requires_link && detect_port_down(&diagnosis, port)) ||
	    (requires_subnet_manager && detect_inactive_port(&diagnosis, port)))
		report_diagnosis(&diagnosis);
}

void diagnose_port_failure(const struct ibmad_port *port, int class, const ib_portid_t *dest)
{
	const char *device = *port->device ? port->device : nullptr;
	umad_port_t port_info = {};
	int saved_errno = errno;

	if (diagnosis_is_enabled() && port->fd >= 0 &&
	    umad_get_port(device, port->port_number, &port_info) >= 0) {
		diagnose_port_state(&port_info, class, dest);
		umad_release_port(&port_info);
	}
	errno = saved_errno;
}
