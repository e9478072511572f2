/* Every ib_mad_dump_fn, with the type of its input value. */
#ifndef TESTS_MAD_DUMPERS_H
#define TESTS_MAD_DUMPERS_H

#include <infiniband/mad.h>

enum input_type { INPUT_INTEGER, INPUT_BYTES, INPUT_ENUM, INPUT_ATTRIBUTE };

/* clang-format off */
#define INTEGER_DUMPER(name) { "mad_dump_" #name, mad_dump_##name, INPUT_INTEGER }
#define BYTES_DUMPER(name) { "mad_dump_" #name, mad_dump_##name, INPUT_BYTES }
#define ENUM_DUMPER(name) { "mad_dump_" #name, mad_dump_##name, INPUT_ENUM }
#define ATTRIBUTE_DUMPER(name) { "mad_dump_" #name, mad_dump_##name, INPUT_ATTRIBUTE }
#define COUNTERS_DUMPER(name) ATTRIBUTE_DUMPER(perfcounters_##name)

static const struct dumper {
	const char *name;
	ib_mad_dump_fn *dump;
	enum input_type input_type;
} dumpers[] = {
	INTEGER_DUMPER(int), INTEGER_DUMPER(uint), INTEGER_DUMPER(hex), INTEGER_DUMPER(rhex),
	BYTES_DUMPER(array), BYTES_DUMPER(string), BYTES_DUMPER(nodedesc),
	BYTES_DUMPER(vlarbitration),
	ENUM_DUMPER(bitfield), ENUM_DUMPER(node_type), ENUM_DUMPER(mtu), ENUM_DUMPER(vlcap),
	ENUM_DUMPER(opervls), ENUM_DUMPER(portstate), ENUM_DUMPER(physportstate),
	ENUM_DUMPER(linkdowndefstate), ENUM_DUMPER(portcapmask), ENUM_DUMPER(portcapmask2),
	ENUM_DUMPER(linkwidth), ENUM_DUMPER(linkwidthsup), ENUM_DUMPER(linkwidthen),
	ENUM_DUMPER(linkspeed), ENUM_DUMPER(linkspeedsup), ENUM_DUMPER(linkspeeden),
	ENUM_DUMPER(linkspeedext), ENUM_DUMPER(linkspeedextsup), ENUM_DUMPER(linkspeedexten),
	ENUM_DUMPER(linkspeedext2), ENUM_DUMPER(linkspeedextsup2), ENUM_DUMPER(linkspeedexten2),
	ATTRIBUTE_DUMPER(nodeinfo), ATTRIBUTE_DUMPER(switchinfo), ATTRIBUTE_DUMPER(portinfo),
	ATTRIBUTE_DUMPER(portstates), ATTRIBUTE_DUMPER(portinfo_ext),
	ATTRIBUTE_DUMPER(mlnx_ext_port_info), ATTRIBUTE_DUMPER(sltovl),
	ATTRIBUTE_DUMPER(classportinfo), ATTRIBUTE_DUMPER(portmirror_route),
	ATTRIBUTE_DUMPER(portmirror_filter), ATTRIBUTE_DUMPER(portmirror_ports),
	ATTRIBUTE_DUMPER(portsamples_control), ATTRIBUTE_DUMPER(portsamples_result),
	ATTRIBUTE_DUMPER(port_ext_speeds_counters),
	ATTRIBUTE_DUMPER(port_ext_speeds_counters_rsfec_active), ATTRIBUTE_DUMPER(perfcounters),
	COUNTERS_DUMPER(ext), COUNTERS_DUMPER(xmt_sl), COUNTERS_DUMPER(rcv_sl),
	COUNTERS_DUMPER(xmt_disc), COUNTERS_DUMPER(rcv_err), COUNTERS_DUMPER(port_op_rcv_counters),
	COUNTERS_DUMPER(port_flow_ctl_counters), COUNTERS_DUMPER(port_vl_op_packet),
	COUNTERS_DUMPER(port_vl_op_data), COUNTERS_DUMPER(port_vl_xmit_flow_ctl_update_errors),
	COUNTERS_DUMPER(port_vl_xmit_wait_counters), COUNTERS_DUMPER(sw_port_vl_congestion),
	COUNTERS_DUMPER(rcv_con_ctrl), COUNTERS_DUMPER(sl_rcv_fecn), COUNTERS_DUMPER(sl_rcv_becn),
	COUNTERS_DUMPER(xmit_con_ctrl), COUNTERS_DUMPER(vl_xmit_time_cong),
	ATTRIBUTE_DUMPER(cc_congestioninfo), ATTRIBUTE_DUMPER(cc_congestionkeyinfo),
	ATTRIBUTE_DUMPER(cc_congestionlog), ATTRIBUTE_DUMPER(cc_congestionlogswitch),
	ATTRIBUTE_DUMPER(cc_congestionlogentryswitch), ATTRIBUTE_DUMPER(cc_congestionlogca),
	ATTRIBUTE_DUMPER(cc_congestionlogentryca), ATTRIBUTE_DUMPER(cc_switchcongestionsetting),
	ATTRIBUTE_DUMPER(cc_switchportcongestionsettingelement),
	ATTRIBUTE_DUMPER(cc_cacongestionsetting), ATTRIBUTE_DUMPER(cc_cacongestionentry),
	ATTRIBUTE_DUMPER(cc_congestioncontroltable),
	ATTRIBUTE_DUMPER(cc_congestioncontroltableentry), ATTRIBUTE_DUMPER(cc_timestamp),
};
/* clang-format on */

#endif
