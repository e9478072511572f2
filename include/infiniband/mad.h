/*
 * libibmad: builds, sends and prints InfiniBand management datagrams (MADs).
 *
 * Every function may be called from any thread, and threads may share a port. They must not share
 * an ib_portid_t or an ib_rpc_t, which calls update.
 */
#ifndef _MAD_H_
#define _MAD_H_

/* Existing programs depend on these transitive includes. */
#include <arpa/inet.h>
#include <byteswap.h>
#include <inttypes.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>
#include <unistd.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Packet layout, in bytes ---- */

#define IB_MAD_SIZE 256

#define IB_SMP_DATA_OFFS 64
#define IB_SMP_DATA_SIZE 64
#define IB_SA_DATA_OFFS 56
#define IB_SA_DATA_SIZE 200
#define IB_PC_DATA_OFFS 64
#define IB_PC_DATA_SZ 192
#define IB_BM_BKEY_OFFS 24
#define IB_BM_BKEY_AND_DATA_SZ 232
#define IB_BM_DATA_OFFS 64
#define IB_BM_DATA_SZ 192
#define IB_CC_DATA_OFFS 64
#define IB_CC_DATA_SZ 192
#define IB_CC_LOG_DATA_OFFS 32
#define IB_CC_LOG_DATA_SZ 224
#define IB_VENDOR_RANGE1_DATA_OFFS 24
#define IB_VENDOR_RANGE1_DATA_SIZE 232
#define IB_VENDOR_RANGE2_DATA_OFFS 40
#define IB_VENDOR_RANGE2_DATA_SIZE 216

#define IB_SA_MCM_RECSZ 53
#define IB_SA_PR_RECSZ 64
#define IB_SA_GIR_RECSZ 72
#define IB_SA_NR_RECSZ 108

enum SA_SIZES_ENUM { SA_HEADER_SZ = 20 };

/* ---- Classes, methods, status codes and attributes ---- */

enum MAD_CLASSES {
	IB_SMI_CLASS = 0x01,
	IB_SA_CLASS = 0x03,
	IB_PERFORMANCE_CLASS = 0x04,
	IB_BOARD_MGMT_CLASS = 0x05,
	IB_DEVICE_MGMT_CLASS = 0x06,
	IB_CM_CLASS = 0x07,
	IB_SNMP_CLASS = 0x08,
	IB_VENDOR_RANGE1_START_CLASS = 0x09,
	IB_VENDOR_RANGE1_END_CLASS = 0x0f,
	IB_CC_CLASS = 0x21,
	IB_VENDOR_RANGE2_START_CLASS = 0x30,
	IB_VENDOR_RANGE2_END_CLASS = 0x4f,
	IB_SMI_DIRECT_CLASS = 0x81
};

#define IB_OPENIB_OUI 0x001405
#define IB_VENDOR_OPENIB_PING_CLASS 0x32
#define IB_VENDOR_OPENIB_SYSSTAT_CLASS 0x33

static inline int mad_is_vendor_range1(int mgmt)
{
	return IB_VENDOR_RANGE1_START_CLASS <= mgmt && mgmt <= IB_VENDOR_RANGE1_END_CLASS;
}

static inline int mad_is_vendor_range2(int mgmt)
{
	return IB_VENDOR_RANGE2_START_CLASS <= mgmt && mgmt <= IB_VENDOR_RANGE2_END_CLASS;
}

enum MAD_METHODS {
	IB_MAD_METHOD_GET = 0x01,
	IB_MAD_METHOD_SET = 0x02,
	IB_MAD_METHOD_SEND = 0x03,
	IB_MAD_METHOD_TRAP = 0x05,
	IB_MAD_METHOD_REPORT = 0x06,
	IB_MAD_METHOD_TRAP_REPRESS = 0x07,
	IB_MAD_METHOD_GET_TABLE = 0x12,
	IB_MAD_METHOD_GET_TRACE_TABLE = 0x13,
	IB_MAD_METHOD_GETMULTI = 0x14,
	IB_MAD_METHOD_DELETE = 0x15,

	IB_MAD_RESPONSE = 0x80,
	IB_MAD_METHOD_GET_RESPONSE = 0x81,
	IB_MAD_METHOD_REPORT_RESPONSE = 0x86,
	IB_MAD_METHOD_GET_TABLE_RESPONSE = 0x92,
	IB_MAD_METHOD_GET_TRACE_TABLE_RESPONSE = 0x93,
	IB_MAD_METHOD_GETMULTI_RESPONSE = 0x94,
	IB_MAD_METHOD_DELETE_RESPONSE = 0x95
};

/* Bit 0 (busy) and bit 1 (redirect) are flags; bits 2 to 4 are an error code. */
enum MAD_STATUS {
	IB_MAD_STS_OK = 0x00,
	IB_MAD_STS_BUSY = 0x01,
	IB_MAD_STS_REDIRECT = 0x02,
	IB_MAD_STS_BAD_BASE_VER_OR_CLASS = 0x04,
	IB_MAD_STS_METHOD_NOT_SUPPORTED = 0x08,
	IB_MAD_STS_METHOD_ATTR_NOT_SUPPORTED = 0x0c,
	IB_MAD_STS_INV_ATTR_VALUE = 0x1c
};

enum MAD_ATTR_ID { CLASS_PORT_INFO = 0x01, NOTICE = 0x02, INFORM_INFO = 0x03 };

enum SMI_ATTR_ID {
	IB_ATTR_NODE_DESC = 0x10,
	IB_ATTR_NODE_INFO = 0x11,
	IB_ATTR_SWITCH_INFO = 0x12,
	IB_ATTR_GUID_INFO = 0x14,
	IB_ATTR_PORT_INFO = 0x15,
	IB_ATTR_PKEY_TBL = 0x16,
	IB_ATTR_SLVL_TABLE = 0x17,
	IB_ATTR_VL_ARBITRATION = 0x18,
	IB_ATTR_LINEARFORWTBL = 0x19,
	IB_ATTR_MULTICASTFORWTBL = 0x1b,
	IB_ATTR_LINKSPEEDWIDTHPAIRSTBL = 0x1c,
	IB_ATTR_VENDORMADSTBL = 0x1d,
	IB_ATTR_SMINFO = 0x20,
	IB_ATTR_PORT_INFO_EXT = 0x33,
	IB_ATTR_LAST = 0x34,
	IB_ATTR_MLNX_EXT_PORT_INFO = 0xff90
};

enum SA_ATTR_ID {
	IB_SA_ATTR_NOTICE = 0x02,
	IB_SA_ATTR_INFORMINFO = 0x03,
	IB_SA_ATTR_NODERECORD = 0x11,
	IB_SA_ATTR_PORTINFORECORD = 0x12,
	IB_SA_ATTR_SL2VLTABLERECORD = 0x13,
	IB_SA_ATTR_SWITCHINFORECORD = 0x14,
	IB_SA_ATTR_LFTRECORD = 0x15,
	IB_SA_ATTR_RFTRECORD = 0x16,
	IB_SA_ATTR_MFTRECORD = 0x17,
	IB_SA_ATTR_SMINFORECORD = 0x18,
	IB_SA_ATTR_LINKRECORD = 0x20,
	IB_SA_ATTR_GUIDINFORECORD = 0x30,
	IB_SA_ATTR_SERVICERECORD = 0x31,
	IB_SA_ATTR_PKEYTABLERECORD = 0x33,
	IB_SA_ATTR_PATHRECORD = 0x35,
	IB_SA_ATTR_VLARBTABLERECORD = 0x36,
	IB_SA_ATTR_MCRECORD = 0x38,
	IB_SA_ATTR_MULTIPATH = 0x3a,
	IB_SA_ATTR_INFORMINFORECORD = 0xf3,
	IB_SA_ATTR_LAST = 0xf4
};

enum GSI_ATTR_ID {
	IB_GSI_PORT_SAMPLES_CONTROL = 0x10,
	IB_GSI_PORT_SAMPLES_RESULT = 0x11,
	IB_GSI_PORT_COUNTERS = 0x12,
	IB_GSI_PORT_RCV_ERROR_DETAILS = 0x15,
	IB_GSI_PORT_XMIT_DISCARD_DETAILS = 0x16,
	IB_GSI_PORT_PORT_OP_RCV_COUNTERS = 0x17,
	IB_GSI_PORT_PORT_FLOW_CTL_COUNTERS = 0x18,
	IB_GSI_PORT_PORT_VL_OP_PACKETS = 0x19,
	IB_GSI_PORT_PORT_VL_OP_DATA = 0x1a,
	IB_GSI_PORT_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS = 0x1b,
	IB_GSI_PORT_PORT_VL_XMIT_WAIT_COUNTERS = 0x1c,
	IB_GSI_PORT_COUNTERS_EXT = 0x1d,
	IB_GSI_PORT_EXT_SPEEDS_COUNTERS = 0x1f,
	IB_GSI_SW_PORT_VL_CONGESTION = 0x30,
	IB_GSI_PORT_RCV_CON_CTRL = 0x31,
	IB_GSI_PORT_SL_RCV_FECN = 0x32,
	IB_GSI_PORT_SL_RCV_BECN = 0x33,
	IB_GSI_PORT_XMIT_CON_CTRL = 0x34,
	IB_GSI_PORT_VL_XMIT_TIME_CONG = 0x35,
	IB_GSI_PORT_XMIT_DATA_SL = 0x36,
	IB_GSI_PORT_RCV_DATA_SL = 0x37,
	IB_GSI_ATTR_LAST = 0x38
};

enum BM_ATTR_ID {
	IB_BM_ATTR_BKEYINFO = 0x10,
	IB_BM_ATTR_WRITE_VPD = 0x20,
	IB_BM_ATTR_READ_VPD = 0x21,
	IB_BM_ATTR_RESET_IBML = 0x22,
	IB_BM_ATTR_SET_MODULE_PM_CONTROL = 0x23,
	IB_BM_ATTR_GET_MODULE_PM_CONTROL = 0x24,
	IB_BM_ATTR_SET_UNIT_PM_CONTROL = 0x25,
	IB_BM_ATTR_GET_UNIT_PM_CONTROL = 0x26,
	IB_BM_ATTR_SET_IOC_PM_CONTROL = 0x27,
	IB_BM_ATTR_GET_IOC_PM_CONTROL = 0x28,
	IB_BM_ATTR_SET_MODULE_STATE = 0x29,
	IB_BM_ATTR_SET_MODULE_ATTENTION = 0x2a,
	IB_BM_ATTR_GET_MODULE_STATUS = 0x2b,
	IB_BM_ATTR_IB2IBML = 0x2c,
	IB_BM_ATTR_IB2CME = 0x2d,
	IB_BM_ATTR_IB2MME = 0x2e,
	IB_BM_ATTR_OEM = 0x2f,
	IB_BM_ATTR_LAST = 0x30
};

enum CC_ATTRI_ID {
	IB_CC_ATTR_CONGESTION_INFO = 0x11,
	IB_CC_ATTR_CONGESTION_KEY_INFO = 0x12,
	IB_CC_ATTR_CONGESTION_LOG = 0x13,
	IB_CC_ATTR_SWITCH_CONGESTION_SETTING = 0x14,
	IB_CC_ATTR_SWITCH_PORT_CONGESTION_SETTING = 0x15,
	IB_CC_ATTR_CA_CONGESTION_SETTING = 0x16,
	IB_CC_ATTR_CONGESTION_CONTROL_TABLE = 0x17,
	IB_CC_ATTR_TIMESTAMP = 0x18
};

enum MAD_NODE_TYPE {
	IB_NODE_CA = 1,
	IB_NODE_SWITCH = 2,
	IB_NODE_ROUTER = 3,
	NODE_RNIC = 4,
	IB_NODE_MAX = 4
};

/* ---- Fields ---- */

enum MAD_FIELDS {
#define MAD_FIELD(id, bit, width, label, format) id,
#define MAD_MARK(id) id,
#define MAD_ALIAS(name, id) name = id,
#include <infiniband/mad_fields.def>
	IB_FIELD_LAST_
};

/*
 * The accessors read or write only the field's bytes, in the attribute at buf + base_offs. An id
 * with no field reads as 0 and is not written. val is truncated to the field's width. base_offs
 * should be a multiple of 4: the 32-bit accessors apply other offsets within big-endian words.
 */
uint32_t mad_get_field(void *buf, int base_offs, enum MAD_FIELDS field);
void mad_set_field(void *buf, int base_offs, enum MAD_FIELDS field, uint32_t val);
uint64_t mad_get_field64(void *buf, int base_offs, enum MAD_FIELDS field);
void mad_set_field64(void *buf, int base_offs, enum MAD_FIELDS field, uint64_t val);
void mad_get_array(void *buf, int base_offs, enum MAD_FIELDS field, void *val);
void mad_set_array(void *buf, int base_offs, enum MAD_FIELDS field, void *val);

/* val is a decoded value: a uint32_t up to 32 bits, a uint64_t at 64, and the bytes otherwise. */
void mad_decode_field(uint8_t *buf, enum MAD_FIELDS field, void *val);
void mad_encode_field(uint8_t *buf, enum MAD_FIELDS field, void *val);

/* ---- Text output: always NUL-terminated, and truncated to fit bufsz ---- */

/* A constant string, which is empty for an id that names no field. */
const char *mad_field_name(enum MAD_FIELDS field);

/*
 * Format the decoded value val, without and with its label. They return buf, or NULL if field is an
 * id with no field or bufsz is too small for the label.
 */
char *mad_dump_val(enum MAD_FIELDS field, char *buf, int bufsz, void *val);
char *mad_dump_field(enum MAD_FIELDS field, char *buf, int bufsz, void *val);

/* Prints a line on stdout, labelled with name if that is not NULL. Returns its length, or -1. */
int mad_print_field(enum MAD_FIELDS field, const char *name, void *val);

/* Formats a line for each field of the attribute val, from id start up to but excluding end. */
void mad_dump_fields(char *buf, int bufsz, void *val, int valsz, int start, int end);

/* Writes msg, unless it is NULL, and then the bytes in hex. */
void xdump(FILE *file, const char *msg, void *p, int size);

typedef void(ib_mad_dump_fn)(char *buf, int bufsz, void *val, int valsz);

/* val is a uint32_t if valsz is 1 to 4, and a uint64_t if it is 5 to 8. */
ib_mad_dump_fn mad_dump_int, mad_dump_uint, mad_dump_hex, mad_dump_rhex;

/* val is valsz bytes. */
ib_mad_dump_fn mad_dump_array, mad_dump_string, mad_dump_nodedesc, mad_dump_vlarbitration;

/* val is a uint32_t. */
ib_mad_dump_fn mad_dump_bitfield, mad_dump_node_type, mad_dump_mtu, mad_dump_vlcap,
	mad_dump_opervls, mad_dump_portstate, mad_dump_physportstate, mad_dump_linkdowndefstate,
	mad_dump_portcapmask, mad_dump_portcapmask2, mad_dump_linkwidth, mad_dump_linkwidthsup,
	mad_dump_linkwidthen, mad_dump_linkspeed, mad_dump_linkspeedsup, mad_dump_linkspeeden,
	mad_dump_linkspeedext, mad_dump_linkspeedextsup, mad_dump_linkspeedexten,
	mad_dump_linkspeedext2, mad_dump_linkspeedextsup2, mad_dump_linkspeedexten2;

/* val is a complete attribute in wire format; valsz is ignored. Subnet management: */
ib_mad_dump_fn mad_dump_nodeinfo, mad_dump_switchinfo, mad_dump_portinfo, mad_dump_portstates,
	mad_dump_portinfo_ext, mad_dump_mlnx_ext_port_info, mad_dump_sltovl,
	mad_dump_portmirror_route, mad_dump_portmirror_filter, mad_dump_portmirror_ports;

/* Performance management: */
ib_mad_dump_fn mad_dump_classportinfo, mad_dump_portsamples_control, mad_dump_portsamples_result,
	mad_dump_port_ext_speeds_counters, mad_dump_port_ext_speeds_counters_rsfec_active,
	mad_dump_perfcounters, mad_dump_perfcounters_ext, mad_dump_perfcounters_xmt_sl,
	mad_dump_perfcounters_rcv_sl, mad_dump_perfcounters_xmt_disc, mad_dump_perfcounters_rcv_err,
	mad_dump_perfcounters_port_op_rcv_counters, mad_dump_perfcounters_port_flow_ctl_counters,
	mad_dump_perfcounters_port_vl_op_packet, mad_dump_perfcounters_port_vl_op_data,
	mad_dump_perfcounters_port_vl_xmit_flow_ctl_update_errors,
	mad_dump_perfcounters_port_vl_xmit_wait_counters,
	mad_dump_perfcounters_sw_port_vl_congestion, mad_dump_perfcounters_rcv_con_ctrl,
	mad_dump_perfcounters_sl_rcv_fecn, mad_dump_perfcounters_sl_rcv_becn,
	mad_dump_perfcounters_xmit_con_ctrl, mad_dump_perfcounters_vl_xmit_time_cong;

/* Congestion control: */
ib_mad_dump_fn mad_dump_cc_congestioninfo, mad_dump_cc_congestionkeyinfo, mad_dump_cc_congestionlog,
	mad_dump_cc_congestionlogswitch, mad_dump_cc_congestionlogentryswitch,
	mad_dump_cc_congestionlogca, mad_dump_cc_congestionlogentryca,
	mad_dump_cc_switchcongestionsetting, mad_dump_cc_switchportcongestionsettingelement,
	mad_dump_cc_cacongestionsetting, mad_dump_cc_cacongestionentry,
	mad_dump_cc_congestioncontroltable, mad_dump_cc_congestioncontroltableentry,
	mad_dump_cc_timestamp;

/* For programs that define their own field tables. No library function uses this type. */
#define IB_FIELD_NAME_LEN 32
typedef struct ib_field {
	int bitoffs, bitlen;
	char name[IB_FIELD_NAME_LEN];
	ib_mad_dump_fn *def_dump_fn;
} ib_field_t;

/* ---- Addresses ---- */

#define IB_MIN_UCAST_LID 0x0001
#define IB_MAX_UCAST_LID 0xbfff
#define IB_MIN_MCAST_LID 0xc000
#define IB_MAX_MCAST_LID 0xfffe
#define IB_LID_VALID(lid) (IB_MIN_UCAST_LID <= (lid) && (lid) <= IB_MAX_UCAST_LID)
#define IB_MLID_VALID(lid) (IB_MIN_MCAST_LID <= (lid) && (lid) <= IB_MAX_MCAST_LID)

#define IB_SUBNET_PATH_HOPS_MAX 64
#define IB_DEFAULT_SUBN_PREFIX 0xfe80000000000000ULL
#define IB_DEFAULT_QP1_QKEY 0x80010000

typedef uint8_t ibmad_gid_t[16];
#ifdef USE_DEPRECATED_IB_GID_T
typedef ibmad_gid_t ib_gid_t __attribute__((deprecated));
#endif

/* A directed route. p[1] to p[cnt] are the egress port numbers of its hops. */
typedef struct {
	int cnt;
	uint8_t p[IB_SUBNET_PATH_HOPS_MAX];
	uint16_t drslid, drdlid;
} ib_dr_path_t;

/* A destination. If lid is 0, drpath is used, so a zeroed one addresses the local port. */
typedef struct portid {
	int lid;
	ib_dr_path_t drpath;
	int grh_present;
	ibmad_gid_t gid;
	uint32_t qp, qkey;
	uint8_t sl;
	unsigned pkey_idx;
} ib_portid_t;

static inline int ib_portid_set(ib_portid_t *portid, int lid, int qp, int qkey)
{
	portid->grh_present = 0;
	portid->lid = lid;
	portid->qkey = (uint32_t)qkey;
	portid->qp = (uint32_t)qp;
	return 0;
}

/* Parses a route such as "0,1,3". Returns the hop count, or -1 if routepath is invalid. */
int str2drpath(ib_dr_path_t *path, char *routepath, int drslid, int drdlid);
char *drpath2str(ib_dr_path_t *path, char *dstr, size_t dstr_size);

/* Returns a thread-local string, valid until the thread's next call into the library. */
char *portid2str(ib_portid_t *portid);

/* Returns p[cnt - 1] for a directed route, 0 for the local port, and -1 for a LID. */
int portid2portnum(ib_portid_t *portid);

/* ---- Packets ---- */

typedef struct {
	unsigned id, mod;
} ib_attr_t;

/* If mgtclass has IB_MAD_RPC_VERSION1 set, the ib_rpc_t must be the start of an ib_rpc_v1_t. */
#define IB_MAD_RPC_VERSION_MASK 0x0f00
#define IB_MAD_RPC_VERSION1 0x0100

#define IB_RPC_MEMBERS_                                                            \
	int mgtclass, method;                                                      \
	ib_attr_t attr;                                                            \
	uint32_t rstatus;     /* the status to send, and then the one received */  \
	int dataoffs, datasz; /* offset and size of the payload */                 \
	uint64_t mkey;                                                             \
	uint64_t trid;	/* 0 is replaced by a new transaction id */                \
	uint64_t mask;	/* SA: the component mask */                               \
	unsigned recsz; /* SA: the reply's record size, in units of eight bytes */ \
	int timeout;	/* milliseconds, or 0 for the port's */                    \
	uint32_t oui	/* vendor classes from 0x30 on */

typedef struct {
	IB_RPC_MEMBERS_;
} ib_rpc_t;

typedef struct {
	IB_RPC_MEMBERS_;
	int error; /* ETIMEDOUT if every attempt timed out */
} ib_rpc_v1_t;

/* For IB_CC_CLASS, the ib_rpc_t must be the start of this structure. */
typedef struct {
	IB_RPC_MEMBERS_;
	int error;
	uint64_t cckey;
} ib_rpc_cc_t;

#undef IB_RPC_MEMBERS_

enum RMPP_TYPE_ENUM {
	IB_RMPP_TYPE_NONE = 0,
	IB_RMPP_TYPE_DATA = 1,
	IB_RMPP_TYPE_ACK = 2,
	IB_RMPP_TYPE_STOP = 3,
	IB_RMPP_TYPE_ABORT = 4
};

enum RMPP_FLAGS_ENUM { IB_RMPP_FLAG_ACTIVE = 1, IB_RMPP_FLAG_FIRST = 2, IB_RMPP_FLAG_LAST = 4 };

typedef struct {
	int type, flags, status;
	union {
		uint32_t u, segnum;
	} d1;
	union {
		uint32_t u, len, newwin;
	} d2;
} ib_rmpp_hdr_t;

/* Returns a nonzero 32-bit transaction id that is unique within the process. */
uint64_t mad_trid(void);

/* Encodes a MAD at buf, except its reserved bytes. Returns its end, or NULL with errno set. */
void *mad_encode(void *buf, ib_rpc_t *rpc, ib_dr_path_t *drpath, void *data);

/* Encodes a MAD and its address in umad. Returns the MAD's length, or -1 with errno set. */
int mad_build_pkt(void *umad, ib_rpc_t *rpc, ib_portid_t *dport, ib_rmpp_hdr_t *rmpp, void *data);

/*
 * Returns a zeroed libibumad buffer for one MAD, or NULL. Open a port first: that determines
 * libibumad's header layout.
 */
void *mad_alloc(void);
void mad_free(void *umad);

/* ---- Ports ---- */

struct ibmad_port;

typedef struct ibmad_ports_item {
	struct ibmad_port *port;
	char ca_name[20];
} ibmad_ports_item_t;

struct ibmad_ports_pair {
	ibmad_ports_item_t smi, gsi;
};

/*
 * Opens a port and registers a client for each of mgmt_classes. If dev_name is NULL or dev_port is
 * 0, libibumad selects it. Returns NULL with errno set on failure. No call may begin on a port once
 * another thread may be closing it.
 */
struct ibmad_port *mad_rpc_open_port(char *dev_name, int dev_port, int *mgmt_classes,
				     int num_classes);
void mad_rpc_close_port(struct ibmad_port *srcport);

/*
 * Opens one port for subnet management (SMI) and one for the other classes (GSI); on some adapters
 * they are separate devices. If enforce_smi is 0, a missing SMI port is not an error.
 */
struct ibmad_ports_pair *mad_rpc_open_port2(char *dev_name, int dev_port, int *mgmt_classes,
					    int num_classes, unsigned enforce_smi);
void mad_rpc_close_port2(struct ibmad_ports_pair *srcport);

/* Return the port's file descriptor and the agent id of cls (or -1), for calls to libibumad. */
int mad_rpc_portid(struct ibmad_port *srcport);
int mad_rpc_class_agent(struct ibmad_port *srcport, int cls);

/*
 * Both return a negative value on failure. On success the first returns 0 and the second the agent
 * id. A NULL method_mask registers every method.
 */
int mad_register_client_via(int mgmt, uint8_t rmpp_version, struct ibmad_port *srcport);
int mad_register_server_via(int mgmt, uint8_t rmpp_version, long method_mask[16 / sizeof(long)],
			    uint32_t class_oui, struct ibmad_port *srcport);

/*
 * A call's timeout in milliseconds overrides the port's, which overrides the process's. 0 selects
 * the next level, and a negative timeout is infinite. The retry count includes the first attempt.
 */
#define MAD_DEF_TIMEOUT_MS 1000
#define MAD_DEF_RETRIES 3
int madrpc_set_timeout(int timeout);
int madrpc_def_timeout(void);
int madrpc_set_retries(int retries);
void mad_rpc_set_timeout(struct ibmad_port *port, int timeout);
void mad_rpc_set_retries(struct ibmad_port *port, int retries);
int mad_get_timeout(const struct ibmad_port *srcport, int override_ms);
int mad_get_retries(const struct ibmad_port *srcport);

/* ---- Requests and replies ---- */

/*
 * Sends payload and waits for the response. Returns rcvdata, or NULL with errno set: EIO for a
 * nonzero MAD status. It follows redirections, and stores the last target in dport.
 */
void *mad_rpc(const struct ibmad_port *srcport, ib_rpc_t *rpc, ib_portid_t *dport, void *payload,
	      void *rcvdata);

/*
 * Like mad_rpc(), with an optional RMPP header and no redirection. The response overwrites rmpp and
 * data. A multi-segment response fails with ENOSPC if its payload exceeds rpc->datasz.
 */
void *mad_rpc_rmpp(const struct ibmad_port *srcport, ib_rpc_t *rpc, ib_portid_t *dport,
		   ib_rmpp_hdr_t *rmpp, void *data);

/* Sends one MAD without waiting for a response. Returns 0, or -1 with errno set. */
int mad_send_via(ib_rpc_t *rpc, ib_portid_t *dport, ib_rmpp_hdr_t *rmpp, void *data,
		 struct ibmad_port *srcport);

/*
 * Returns the next MAD that is not the response to a pending call, or NULL with errno set. If umad
 * is NULL, it allocates a buffer, which the caller releases with mad_free().
 */
void *mad_receive_via(void *umad, int timeout, struct ibmad_port *srcport);

/*
 * Converts the request in umad to a response, and sends it to portid or, if that is NULL, to the
 * requester. Returns 0 or -1.
 */
int mad_respond_via(void *umad, ib_portid_t *portid, uint32_t rstatus, struct ibmad_port *srcport);

/* ---- Classes: each call returns its data buffer, or NULL on failure ---- */

/* Subnet management. The buffer is IB_SMP_DATA_SIZE bytes; rstatus may be NULL. */
uint8_t *smp_query_via(void *buf, ib_portid_t *id, unsigned attrid, unsigned mod, unsigned timeout,
		       const struct ibmad_port *srcport);
uint8_t *smp_query_status_via(void *rcvbuf, ib_portid_t *portid, unsigned attrid, unsigned mod,
			      unsigned timeout, int *rstatus, const struct ibmad_port *srcport);
uint8_t *smp_set_via(void *buf, ib_portid_t *id, unsigned attrid, unsigned mod, unsigned timeout,
		     const struct ibmad_port *srcport);
uint8_t *smp_set_status_via(void *data, ib_portid_t *portid, unsigned attrid, unsigned mod,
			    unsigned timeout, int *rstatus, const struct ibmad_port *srcport);
void smp_mkey_set(struct ibmad_port *srcport, uint64_t mkey);
uint64_t smp_mkey_get(const struct ibmad_port *srcport);

/* Subnet administration. Every buffer is IB_SA_DATA_SIZE bytes. */
typedef struct ib_sa_call {
	unsigned attrid, mod;
	uint64_t mask;
	unsigned method;
	uint64_t trid;
	unsigned recsz;	    /* set from the reply */
	ib_rmpp_hdr_t rmpp; /* not used */
} ib_sa_call_t;

uint8_t *sa_rpc_call(const struct ibmad_port *srcport, void *rcvbuf, ib_portid_t *portid,
		     ib_sa_call_t *sa, unsigned timeout);

/* The SM_Key of the port's SA requests, in host byte order. It is initially 0: untrusted. */
void sa_key_set(struct ibmad_port *srcport, uint64_t key);
uint64_t sa_key_get(const struct ibmad_port *srcport);

/* These fetch a record into buf, and return -1 on failure. The first returns the path's DLID. */
int ib_path_query_via(const struct ibmad_port *srcport, ibmad_gid_t srcgid, ibmad_gid_t destgid,
		      ib_portid_t *sm_id, void *buf);
int ib_node_query_via(const struct ibmad_port *srcport, uint64_t guid, ib_portid_t *sm_id,
		      void *buf);

/* Performance management. The buffer is IB_PC_DATA_SZ bytes. A mask of 0 resets every counter. */
uint8_t *pma_query_via(void *rcvbuf, ib_portid_t *dest, int port, unsigned timeout, unsigned id,
		       const struct ibmad_port *srcport);
uint8_t *performance_reset_via(void *rcvbuf, ib_portid_t *dest, int port, unsigned mask,
			       unsigned timeout, unsigned id, const struct ibmad_port *srcport);

/* Congestion control. The buffers are IB_CC_DATA_SZ bytes, or IB_CC_LOG_DATA_SZ for the log. */
void *cc_query_status_via(void *rcvbuf, ib_portid_t *portid, unsigned attrid, unsigned mod,
			  unsigned timeout, int *rstatus, const struct ibmad_port *srcport,
			  uint64_t cckey);
void *cc_config_status_via(void *payload, void *rcvbuf, ib_portid_t *portid, unsigned attrid,
			   unsigned mod, unsigned timeout, int *rstatus,
			   const struct ibmad_port *srcport, uint64_t cckey);

/* Baseboard management. data is IB_BM_DATA_SZ bytes. Only Get, Set and Trap wait for a response. */
typedef struct ib_bm_call {
	unsigned method, attrid, mod, timeout;
	uint64_t bkey;
} ib_bm_call_t;

uint8_t *bm_call_via(void *data, ib_portid_t *portid, ib_bm_call_t *call,
		     struct ibmad_port *srcport);

/*
 * Vendor classes. data is IB_VENDOR_RANGE1_DATA_SIZE or IB_VENDOR_RANGE2_DATA_SIZE bytes, by the
 * class's range. Only Get, Set and Trap wait for a response.
 */
typedef struct ib_vendor_call {
	unsigned method, mgmt_class, attrid, mod;
	uint32_t oui;
	unsigned timeout;
	ib_rmpp_hdr_t rmpp; /* not used */
} ib_vendor_call_t;

uint8_t *ib_vendor_call_via(void *data, ib_portid_t *portid, ib_vendor_call_t *call,
			    struct ibmad_port *srcport);

/* ---- Resolution: returns 0 or -1. The port's timeout overrides the timeout argument. ---- */

/* The format of addr_str. IB_DEST_DRSLID is a LID, a separator and a route from that LID. */
enum MAD_DEST { IB_DEST_LID, IB_DEST_DRPATH, IB_DEST_GUID, IB_DEST_DRSLID, IB_DEST_GID };

/* sm_id may be NULL. If it has no valid LID, the SM's address is stored there for reuse. */
int ib_resolve_portid_str_via(ib_portid_t *portid, char *addr_str, enum MAD_DEST dest,
			      ib_portid_t *sm_id, const struct ibmad_port *srcport);
int ib_resolve_guid_via(ib_portid_t *portid, uint64_t *guid, ib_portid_t *sm_id, int timeout,
			const struct ibmad_port *srcport);
int ib_resolve_gid_via(ib_portid_t *portid, ibmad_gid_t gid, ib_portid_t *sm_id, int timeout,
		       const struct ibmad_port *srcport);
int ib_resolve_smlid_via(ib_portid_t *sm_id, int timeout, const struct ibmad_port *srcport);

/* portnum and gid may be NULL. */
int ib_resolve_self_via(ib_portid_t *portid, int *portnum, ibmad_gid_t *gid,
			const struct ibmad_port *srcport);

/* ---- Deprecated interface: the calls above, on one process-wide port ---- */

#define IB_DEPRECATED_ __attribute__((deprecated))

/* Opens the process-wide port. Exits the process on failure. */
IB_DEPRECATED_ void madrpc_init(char *dev_name, int dev_port, int *mgmt_classes, int num_classes);

/* Causes the process's next request, on any port, to be copied to madbuf. */
IB_DEPRECATED_ void madrpc_save_mad(void *madbuf, int len);

IB_DEPRECATED_ int madrpc_portid(void);
IB_DEPRECATED_ int mad_class_agent(int mgmt);
IB_DEPRECATED_ int mad_register_client(int mgmt, uint8_t rmpp_version);
IB_DEPRECATED_ int mad_register_server(int mgmt, uint8_t rmpp_version,
				       long method_mask[16 / sizeof(long)], uint32_t class_oui);
IB_DEPRECATED_ void *madrpc(ib_rpc_t *rpc, ib_portid_t *dport, void *payload, void *rcvdata);
IB_DEPRECATED_ void *madrpc_rmpp(ib_rpc_t *rpc, ib_portid_t *dport, ib_rmpp_hdr_t *rmpp,
				 void *data);
IB_DEPRECATED_ int mad_send(ib_rpc_t *rpc, ib_portid_t *dport, ib_rmpp_hdr_t *rmpp, void *data);
IB_DEPRECATED_ void *mad_receive(void *umad, int timeout);
IB_DEPRECATED_ int mad_respond(void *umad, ib_portid_t *portid, uint32_t rstatus);
IB_DEPRECATED_ uint8_t *smp_query(void *buf, ib_portid_t *id, unsigned attrid, unsigned mod,
				  unsigned timeout);
IB_DEPRECATED_ uint8_t *smp_set(void *buf, ib_portid_t *id, unsigned attrid, unsigned mod,
				unsigned timeout);
IB_DEPRECATED_ uint8_t *sa_call(void *rcvbuf, ib_portid_t *portid, ib_sa_call_t *sa,
				unsigned timeout);
IB_DEPRECATED_ int ib_path_query(ibmad_gid_t srcgid, ibmad_gid_t destgid, ib_portid_t *sm_id,
				 void *buf);
IB_DEPRECATED_ uint8_t *ib_vendor_call(void *data, ib_portid_t *portid, ib_vendor_call_t *call);
IB_DEPRECATED_ int ib_resolve_portid_str(ib_portid_t *portid, char *addr_str, enum MAD_DEST dest,
					 ib_portid_t *sm_id);
IB_DEPRECATED_ int ib_resolve_smlid(ib_portid_t *sm_id, int timeout);
IB_DEPRECATED_ int ib_resolve_self(ib_portid_t *portid, int *portnum, ibmad_gid_t *gid);

#undef IB_DEPRECATED_

/* ---- Logging and utility macros ---- */

/* On stderr, level 1 traces calls, 2 adds packets, and 3 their addresses. */
extern int ibdebug;

/* Whether retries and error statuses are reported on stderr. */
void madrpc_show_errors(int set);

#define IB_LOG_(file, tag, fmt, ...) \
	fprintf(file, tag "[%d] %s: " fmt "\n", (int)getpid(), __func__, ##__VA_ARGS__)
#define IBVERBOSE(...) IB_LOG_(stdout, "", __VA_ARGS__)
#define IBDEBUG(...) IB_LOG_(stdout, "ibdebug: ", __VA_ARGS__)
#define IBWARN(...) IB_LOG_(stderr, "ibwarn: ", __VA_ARGS__)
#define IBPANIC(fmt, ...)                                                \
	do {                                                             \
		IB_LOG_(stderr, "ibpanic: ", fmt ": %m", ##__VA_ARGS__); \
		exit(-1);                                                \
	} while (0)

/* Rounds up to a multiple of size. */
#define ALIGN(l, size) (((l) + (size) - 1) / (size) * (size))

#if __BYTE_ORDER == __BIG_ENDIAN
#define IB_SWAP64_(x) (x)
#else
#define IB_SWAP64_(x) bswap_64(x)
#endif
#ifndef htonll
#define htonll IB_SWAP64_
#endif
#ifndef ntohll
#define ntohll IB_SWAP64_
#endif

#ifdef __cplusplus
}
#endif

#endif
