/* Dump functions for complete attributes, each defined by a list of field id ranges. */
#include "dump.h"

/* valsz is ignored: rdma-core's ibportstate passes 1 for a PortInfo attribute. */
#define ATTRIBUTE(name, ...)                                             \
	void mad_dump_##name(char *buf, int bufsz, void *val, int valsz) \
	{                                                                \
		static const struct id_range ranges[] = { __VA_ARGS__ }; \
                                                                         \
		dump_lines(buf, bufsz, val, ranges, ARRAY_SIZE(ranges)); \
	}

/* clang-format off */
#define ALL_FIELDS(prefix) { prefix##_FIRST_F, prefix##_LAST_F }
#define INCLUSIVE_RANGE(first, last) { first, last + 1 }
#define SELECTORS INCLUSIVE_RANGE(IB_PC_PORT_SELECT_F, IB_PC_COUNTER_SELECT_F)

ATTRIBUTE(nodeinfo, ALL_FIELDS(IB_NODE))
ATTRIBUTE(switchinfo, ALL_FIELDS(IB_SW))
ATTRIBUTE(portinfo, ALL_FIELDS(IB_PORT), { IB_PORT_CAPMASK2_F, IB_PORT_LINK_SPEED_EXT_LAST_F })
ATTRIBUTE(portstates, INCLUSIVE_RANGE(IB_PORT_STATE_F, IB_PORT_PHYS_STATE_F))
ATTRIBUTE(portinfo_ext, ALL_FIELDS(IB_PORT_EXT),
	  { IB_PORT_EXT_HDR_FEC_MODE_SUPPORTED_F, IB_PORT_EXT_NDR_FEC_MODE_LAST_F })
ATTRIBUTE(mlnx_ext_port_info, { IB_MLNX_EXT_PORT_STATE_CHG_ENABLE_F, IB_MLNX_EXT_PORT_LAST_F })
ATTRIBUTE(portmirror_route, { MIRROR_ETH_TYPE, MIRROR_ROUTE_END })
ATTRIBUTE(portmirror_filter, { MIRROR_FILTER0, MIRROR_FILTER_END })
ATTRIBUTE(portmirror_ports, { MIRROR_TQ1, MIRROR_PORTS_END })

ATTRIBUTE(classportinfo, INCLUSIVE_RANGE(IB_CPI_BASEVER_F, IB_CPI_TRAP_QKEY_F))
ATTRIBUTE(portsamples_control, { IB_PSC_OPCODE_F, IB_PSC_LAST_F })
ATTRIBUTE(portsamples_result, { IB_PSR_TAG_F, IB_PSR_LAST_F })
ATTRIBUTE(port_ext_speeds_counters, { IB_PESC_PORT_SELECT_F, IB_PESC_LAST_F })
ATTRIBUTE(port_ext_speeds_counters_rsfec_active, ALL_FIELDS(IB_PESC_RSFEC))
ATTRIBUTE(perfcounters, { IB_PC_FIRST_F, IB_PC_VL15_DROPPED_F },
	  INCLUSIVE_RANGE(IB_PC_QP1_DROP_F, IB_PC_QP1_DROP_F),
	  { IB_PC_VL15_DROPPED_F, IB_PC_LAST_F })
ATTRIBUTE(perfcounters_ext, ALL_FIELDS(IB_PC_EXT),
	  { IB_PC_EXT_COUNTER_SELECT2_F, IB_PC_EXT_ERR_LAST_F })
ATTRIBUTE(perfcounters_xmt_sl, SELECTORS, ALL_FIELDS(IB_PC_XMT_DATA_SL))
ATTRIBUTE(perfcounters_rcv_sl, SELECTORS, ALL_FIELDS(IB_PC_RCV_DATA_SL))
ATTRIBUTE(perfcounters_xmt_disc, SELECTORS, { IB_PC_XMT_INACT_DISC_F, IB_PC_XMT_DISC_LAST_F })
ATTRIBUTE(perfcounters_rcv_err, SELECTORS, { IB_PC_RCV_LOCAL_PHY_ERR_F, IB_PC_RCV_ERR_LAST_F })
ATTRIBUTE(perfcounters_port_op_rcv_counters, SELECTORS, ALL_FIELDS(IB_PC_PORT_OP_RCV_COUNTERS))
ATTRIBUTE(perfcounters_port_flow_ctl_counters, SELECTORS, ALL_FIELDS(IB_PC_PORT_FLOW_CTL_COUNTERS))
ATTRIBUTE(perfcounters_port_vl_op_packet, SELECTORS, ALL_FIELDS(IB_PC_PORT_VL_OP_PACKETS))
ATTRIBUTE(perfcounters_port_vl_op_data, SELECTORS, ALL_FIELDS(IB_PC_PORT_VL_OP_DATA))
ATTRIBUTE(perfcounters_port_vl_xmit_flow_ctl_update_errors, SELECTORS,
	  ALL_FIELDS(IB_PC_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS))
ATTRIBUTE(perfcounters_port_vl_xmit_wait_counters, SELECTORS,
	  ALL_FIELDS(IB_PC_PORT_VL_XMIT_WAIT_COUNTERS))
ATTRIBUTE(perfcounters_sw_port_vl_congestion, SELECTORS, ALL_FIELDS(IB_PC_SW_PORT_VL_CONGESTION))
ATTRIBUTE(perfcounters_rcv_con_ctrl, SELECTORS, ALL_FIELDS(IB_PC_RCV_CON_CTRL))
ATTRIBUTE(perfcounters_sl_rcv_fecn, SELECTORS, ALL_FIELDS(IB_PC_SL_RCV_FECN))
ATTRIBUTE(perfcounters_sl_rcv_becn, SELECTORS, ALL_FIELDS(IB_PC_SL_RCV_BECN))
ATTRIBUTE(perfcounters_xmit_con_ctrl, SELECTORS, ALL_FIELDS(IB_PC_XMIT_CON_CTRL))
ATTRIBUTE(perfcounters_vl_xmit_time_cong, SELECTORS, ALL_FIELDS(IB_PC_VL_XMIT_TIME_CONG))

ATTRIBUTE(cc_congestioninfo, ALL_FIELDS(IB_CC_CONGESTION_INFO))
ATTRIBUTE(cc_congestionkeyinfo, ALL_FIELDS(IB_CC_CONGESTION_KEY_INFO))
ATTRIBUTE(cc_congestionlog, ALL_FIELDS(IB_CC_CONGESTION_LOG))
ATTRIBUTE(cc_congestionlogswitch, ALL_FIELDS(IB_CC_CONGESTION_LOG_SWITCH))
ATTRIBUTE(cc_congestionlogentryswitch, ALL_FIELDS(IB_CC_CONGESTION_LOG_ENTRY_SWITCH))
ATTRIBUTE(cc_congestionlogca, ALL_FIELDS(IB_CC_CONGESTION_LOG_CA))
ATTRIBUTE(cc_congestionlogentryca, ALL_FIELDS(IB_CC_CONGESTION_LOG_ENTRY_CA))
ATTRIBUTE(cc_switchcongestionsetting, ALL_FIELDS(IB_CC_SWITCH_CONGESTION_SETTING))
ATTRIBUTE(cc_switchportcongestionsettingelement,
	  ALL_FIELDS(IB_CC_SWITCH_PORT_CONGESTION_SETTING_ELEMENT))
ATTRIBUTE(cc_cacongestionsetting, ALL_FIELDS(IB_CC_CA_CONGESTION_SETTING))
ATTRIBUTE(cc_cacongestionentry, ALL_FIELDS(IB_CC_CA_CONGESTION_ENTRY))
ATTRIBUTE(cc_congestioncontroltable, ALL_FIELDS(IB_CC_CONGESTION_CONTROL_TABLE))
ATTRIBUTE(cc_congestioncontroltableentry, ALL_FIELDS(IB_CC_CONGESTION_CONTROL_TABLE_ENTRY))
ATTRIBUTE(cc_timestamp, ALL_FIELDS(IB_CC_TIMESTAMP))
/* clang-format on */
