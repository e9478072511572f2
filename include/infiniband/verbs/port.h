/* Ports, and their GID and P_Key tables. */
#ifndef INFINIBAND_VERBS_PORT_H
#define INFINIBAND_VERBS_PORT_H

#include <infiniband/verbs/context.h>

#ifdef __cplusplus
extern "C" {
#endif

enum ibv_mtu { IBV_MTU_256 = 1, IBV_MTU_512, IBV_MTU_1024, IBV_MTU_2048, IBV_MTU_4096 };

enum ibv_port_state {
	IBV_PORT_NOP,
	IBV_PORT_DOWN,
	IBV_PORT_INIT,
	IBV_PORT_ARMED,
	IBV_PORT_ACTIVE,
	IBV_PORT_ACTIVE_DEFER,
};

enum { IBV_LINK_LAYER_UNSPECIFIED, IBV_LINK_LAYER_INFINIBAND, IBV_LINK_LAYER_ETHERNET };

/* The CapabilityMask of PortInfo. */
enum ibv_port_cap_flags {
	IBV_PORT_SM = 1 << 1,
	IBV_PORT_NOTICE_SUP = 1 << 2,
	IBV_PORT_TRAP_SUP = 1 << 3,
	IBV_PORT_OPT_IPD_SUP = 1 << 4,
	IBV_PORT_AUTO_MIGR_SUP = 1 << 5,
	IBV_PORT_SL_MAP_SUP = 1 << 6,
	IBV_PORT_MKEY_NVRAM = 1 << 7,
	IBV_PORT_PKEY_NVRAM = 1 << 8,
	IBV_PORT_LED_INFO_SUP = 1 << 9,
	IBV_PORT_SYS_IMAGE_GUID_SUP = 1 << 11,
	IBV_PORT_PKEY_SW_EXT_PORT_TRAP_SUP = 1 << 12,
	IBV_PORT_EXTENDED_SPEEDS_SUP = 1 << 14,
	IBV_PORT_CAP_MASK2_SUP = 1 << 15,
	IBV_PORT_CM_SUP = 1 << 16,
	IBV_PORT_SNMP_TUNNEL_SUP = 1 << 17,
	IBV_PORT_REINIT_SUP = 1 << 18,
	IBV_PORT_DEVICE_MGMT_SUP = 1 << 19,
	IBV_PORT_VENDOR_CLASS_SUP = 1 << 20,
	IBV_PORT_DR_NOTICE_SUP = 1 << 21,
	IBV_PORT_CAP_MASK_NOTICE_SUP = 1 << 22,
	IBV_PORT_BOOT_MGMT_SUP = 1 << 23,
	IBV_PORT_LINK_LATENCY_SUP = 1 << 24,
	IBV_PORT_CLIENT_REG_SUP = 1 << 25,
	IBV_PORT_IP_BASED_GIDS = 1 << 26,
};

/* The CapabilityMask2 of PortInfo. */
enum ibv_port_cap_flags2 {
	IBV_PORT_SET_NODE_DESC_SUP = 1 << 0,
	IBV_PORT_INFO_EXT_SUP = 1 << 1,
	IBV_PORT_VIRT_SUP = 1 << 2,
	IBV_PORT_SWITCH_PORT_STATE_TABLE_SUP = 1 << 3,
	IBV_PORT_LINK_WIDTH_2X_SUP = 1 << 4,
	IBV_PORT_LINK_SPEED_HDR_SUP = 1 << 5,
	IBV_PORT_LINK_SPEED_NDR_SUP = 1 << 10,
	IBV_PORT_LINK_SPEED_XDR_SUP = 1 << 12,
};

struct ibv_port_attr {
	enum ibv_port_state state;
	enum ibv_mtu max_mtu, active_mtu;
	int gid_tbl_len;
	uint32_t port_cap_flags;
	uint32_t max_msg_sz;
	uint32_t bad_pkey_cntr, qkey_viol_cntr;
	uint16_t pkey_tbl_len;
	uint16_t lid, sm_lid;
	uint8_t lmc;
	uint8_t max_vl_num;
	uint8_t sm_sl;
	uint8_t subnet_timeout;
	uint8_t init_type_reply;
	uint8_t active_width, active_speed;
	uint8_t phys_state;
	uint8_t link_layer;
	uint8_t flags; /* IBV_QPF_GRH_REQUIRED */
	uint16_t port_cap_flags2;
	uint32_t active_speed_ex; /* overrides active_speed if nonzero */
};

/* The exported function sets the fields through `flags`. The macro below sets all fields. */
int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *attr);

static inline int ___ibv_query_port(struct ibv_context *context, uint8_t port,
				    struct ibv_port_attr *attr)
{
	struct verbs_context *extension = verbs_get_ctx_op(context, query_port);

	if (extension)
		return extension->query_port(context, port, attr, sizeof(*attr));
	memset(attr, 0, sizeof(*attr));
	return ibv_query_port(context, port, (struct _compat_ibv_port_attr *)attr);
}

/* Port numbers start at 1. */
#define ibv_query_port(context, port, attr) ___ibv_query_port(context, port, attr)

/* The current bandwidth of `port`, in units of 100 Mbit/s. */
int ibv_query_port_speed(struct ibv_context *context, uint32_t port, uint64_t *speed);

/* A static string, "unknown" for a value out of range. */
const char *ibv_port_state_str(enum ibv_port_state state);

union ibv_gid {
	uint8_t raw[16];
	struct {
		__be64 subnet_prefix, interface_id;
	} global;
};

enum ibv_gid_type { IBV_GID_TYPE_IB, IBV_GID_TYPE_ROCE_V1, IBV_GID_TYPE_ROCE_V2 };

struct ibv_gid_entry {
	union ibv_gid gid;
	uint32_t gid_index, port_num;
	uint32_t gid_type;
	uint32_t ndev_ifindex; /* 0 without a network interface */
};

/* Returns 0 or -1. An unused entry reads as zeros. */
int ibv_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid);

int _ibv_query_gid_ex(struct ibv_context *context, uint32_t port, uint32_t index,
		      struct ibv_gid_entry *entry, uint32_t flags, size_t entry_size);
ssize_t _ibv_query_gid_table(struct ibv_context *context, struct ibv_gid_entry *entries,
			     size_t capacity, uint32_t flags, size_t entry_size);

/* Returns ENODATA for an unused entry. `flags` must be 0. */
static inline int ibv_query_gid_ex(struct ibv_context *context, uint32_t port, uint32_t index,
				   struct ibv_gid_entry *entry, uint32_t flags)
{
	return _ibv_query_gid_ex(context, port, index, entry, flags, sizeof(struct ibv_gid_entry));
}

/* Lists the GIDs in use on all ports. Returns their number, or a negative errno value. */
static inline ssize_t ibv_query_gid_table(struct ibv_context *context,
					  struct ibv_gid_entry *entries, size_t capacity,
					  uint32_t flags)
{
	return _ibv_query_gid_table(context, entries, capacity, flags,
				    sizeof(struct ibv_gid_entry));
}

/* Returns 0 or -1. */
int ibv_query_pkey(struct ibv_context *context, uint8_t port, int index, __be16 *pkey);

/* Returns the lowest table index whose entry equals `pkey`, or -1. */
int ibv_get_pkey_index(struct ibv_context *context, uint8_t port, __be16 pkey);

#ifdef __cplusplus
}
#endif

#endif
