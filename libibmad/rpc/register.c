/* Agents: a port's registration with the kernel for each class. */
#include "log/log.h"
#include "port.h"

static bool is_known_class(int class)
{
	return packet_class_is_smi(class) || class == IB_CC_CLASS ||
	       (class >= IB_SA_CLASS && class <= IB_DEVICE_MGMT_CLASS) ||
	       mad_is_vendor_range1(class) || mad_is_vendor_range2(class);
}

int mad_rpc_class_agent(struct ibmad_port *srcport, int cls)
{
	return srcport && (unsigned int)cls < CLASS_COUNT ? srcport->agents[cls] : -1;
}

int mad_register_client_via(int mgmt, uint8_t rmpp_version, struct ibmad_port *srcport)
{
	const char *function = "mad_register_port_client";
	int agent;

	if (!srcport)
		return -1;
	if (!is_known_class(mgmt)) {
		log_debug(function, "Unknown class %d mgmt_class", mgmt);
		return -1;
	}
	agent = umad_register(srcport->fd, mgmt, packet_get_class_version(mgmt), rmpp_version,
			      nullptr);
	if (agent < 0) {
		log_debug(function, "Can't register agent for class %d", mgmt);
		return agent;
	}
	srcport->agents[mgmt] = agent;
	return 0;
}

static int register_methods(int fd, int class, uint8_t rmpp_version, long *methods, uint32_t oui)
{
	long all_methods[16 / sizeof(long)];

	if (!methods)
		methods = memset(all_methods, 0xff, sizeof(all_methods));
	if (mad_is_vendor_range2(class))
		return umad_register_oui(fd, class, rmpp_version,
					 (uint8_t[]){ oui >> 16, oui >> 8, oui }, methods);
	return umad_register(fd, class, packet_get_class_version(class), rmpp_version, methods);
}

int mad_register_server_via(int mgmt, uint8_t rmpp_version, long method_mask[16 / sizeof(long)],
			    uint32_t class_oui, struct ibmad_port *srcport)
{
	int agent;

	if (!srcport)
		return -1;
	if (!is_known_class(mgmt)) {
		log_debug(__func__, "Unknown class 0x%x mgmt_class", mgmt);
		return -1;
	}
	if (srcport->agents[mgmt] >= 0) {
		log_debug(__func__, "Class 0x%x already registered %d", mgmt,
			  srcport->agents[mgmt]);
		return -1;
	}
	agent = register_methods(srcport->fd, mgmt, rmpp_version, method_mask, class_oui);
	if (agent < 0) {
		log_debug(__func__, "Can't register agent for class %d", mgmt);
		return -1;
	}
	srcport->agents[mgmt] = agent;
	return agent;
}
