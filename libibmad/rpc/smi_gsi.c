/* A pair of ports: one for subnet management (SMI), one for the general services (GSI). */
#include "log/error.h"
#include "log/log.h"
#include "port.h"

#include <internal/text.h>

/* libibumad's struct umad_ca_pair, which Debian 12's header lacks. */
struct device_pair {
	struct port_selector {
		char name[UMAD_CA_NAME_LEN];
		uint32_t port_number;
	} smi, gsi;
};

/* Weak, because older releases of libibumad lack the function too. */
__attribute__((weak)) int
umad_find_pair(const char *device, uint8_t port_number, struct device_pair *pair,
	       unsigned int enforce_smi) __asm__("umad_get_smi_gsi_pair_by_ca_name");

/* Returns a negative errno value on failure, as libibumad does. */
static int find_devices(const struct port_open_args *args, bool enforce_smi,
			struct device_pair *devices)
{
	umad_port_t port_info = {};
	int result;

	if (umad_find_pair)
		return umad_find_pair(args->device, args->port_number, devices, enforce_smi);

	/* Those releases support no adapter with separate SMI and GSI devices. */
	result = umad_get_port(args->device, args->port_number, &port_info);
	if (result < 0)
		return result;
	memcpy(devices->smi.name, port_info.ca_name, sizeof(port_info.ca_name));
	devices->smi.port_number = port_info.portnum;
	devices->gsi = devices->smi;
	umad_release_port(&port_info);
	return 0;
}

/* `label` is NULL for an optional port, whose failure to open is ignored. */
static int open_pair_member(ibmad_ports_item_t *member, const struct port_selector *device,
			    const char *label)
{
	struct text name = text_wrap_buffer(member->ca_name, sizeof(member->ca_name));
	int err;

	text_append_bytes(&name, device->name, strnlen(device->name, sizeof(device->name)));
	err = port_open_device(member->port, member->ca_name, device->port_number);
	if (!err || !label)
		return 0;
	log_warn("get_smi_gsi_pair", "Can't open %s UMAD port (%s) (%s:%d)", label,
		 strerror(-member->port->fd), member->ca_name, (int)device->port_number);
	return err;
}

static int open_pair_devices(struct ibmad_ports_pair *pair, const struct port_open_args *args,
			     bool enforce_smi)
{
	struct device_pair devices = {};
	int result;

	errno = 0;
	result = find_devices(args, enforce_smi, &devices);
	if (result < 0) {
		log_warn("get_smi_gsi_pair", "Can't open UMAD port (%s) (%s:%d)", strerror(-result),
			 args->device ?: "(null)", args->port_number);
		return get_errno_or_default(EIO);
	}
	return open_pair_member(&pair->smi, &devices.smi, enforce_smi ? "SMI" : nullptr)
		       ?: open_pair_member(&pair->gsi, &devices.gsi, "GSI");
}

static int open_and_register(struct ibmad_ports_pair *pair, const struct port_open_args *args,
			     bool enforce_smi)
{
	int err;

	pair->smi.port = port_allocate();
	pair->gsi.port = port_allocate();
	if (!pair->smi.port || !pair->gsi.port)
		return ENOMEM;
	err = open_pair_devices(pair, args, enforce_smi);
	if (err)
		port_report_open_failure(args);
	for (int i = 0; !err && i < args->class_count; i++) {
		int class = args->classes[i];
		bool on_smi = packet_class_is_smi(class) && pair->smi.port->fd >= 0;

		err = port_add_requested_client(args, (on_smi ? pair->smi : pair->gsi).port, class);
	}
	return err;
}

struct ibmad_ports_pair *mad_rpc_open_port2(char *dev_name, int dev_port, int *mgmt_classes,
					    int num_classes, unsigned enforce_smi)
{
	struct port_open_args args = { __func__, dev_name, dev_port, mgmt_classes, num_classes };
	struct ibmad_ports_pair *pair;
	int err = port_prepare_open(&args);

	if (err)
		return set_errno_and_return_null(err);
	pair = calloc(1, sizeof(*pair));
	err = pair ? open_and_register(pair, &args, enforce_smi) : ENOMEM;
	if (!err)
		return pair;
	mad_rpc_close_port2(pair);
	return set_errno_and_return_null(err);
}

void mad_rpc_close_port2(struct ibmad_ports_pair *srcport)
{
	if (!srcport)
		return;
	port_free(srcport->smi.port);
	port_free(srcport->gsi.port);
	free(srcport);
}
