/* Records of the subnet administrator (InfiniBand Architecture, volume 1, chapter 15). */
#ifndef INFINIBAND_SA_H
#define INFINIBAND_SA_H

#include <infiniband/verbs.h>

/* The next three structs are unpacked. A selector makes its value a bound or an exact match. */
struct ibv_sa_path_rec {
	union ibv_gid dgid, sgid;
	__be16 dlid, slid;
	int raw_traffic;
	__be32 flow_label;
	uint8_t hop_limit;
	uint8_t traffic_class;
	int reversible;
	uint8_t numb_path;
	__be16 pkey;
	uint8_t sl;
	uint8_t mtu_selector, mtu;
	uint8_t rate_selector, rate;
	uint8_t packet_life_time_selector, packet_life_time;
	uint8_t preference;
};

struct ibv_sa_mcmember_rec {
	union ibv_gid mgid, port_gid;
	uint32_t qkey;
	uint16_t mlid;
	uint8_t mtu_selector, mtu;
	uint8_t traffic_class;
	uint16_t pkey;
	uint8_t rate_selector, rate;
	uint8_t packet_life_time_selector, packet_life_time;
	uint8_t sl;
	uint32_t flow_label;
	uint8_t hop_limit;
	uint8_t scope, join_state;
	int proxy_join;
};

struct ibv_sa_service_rec {
	uint64_t id;
	union ibv_gid gid;
	uint16_t pkey;
	uint32_t lease;
	uint8_t key[16];
	uint8_t name[64];
	uint8_t data8[16];
	uint16_t data16[8];
	uint32_t data32[4];
	uint64_t data64[2];
};

/* A PathRecord in wire format. */
struct ibv_path_record {
	__be64 service_id;
	union ibv_gid dgid, sgid;
	__be16 dlid, slid;
	__be32 flowlabel_hoplimit; /* flow label in bits 27:8, hop limit in bits 7:0 */
	uint8_t tclass;
	uint8_t reversible_numpath;
	__be16 pkey;
	__be16 qosclass_sl;		   /* QoS class in bits 15:4, SL in bits 3:0 */
	uint8_t mtu, rate, packetlifetime; /* each has its selector in bits 7:6 */
	uint8_t preference;
	uint8_t reserved[6];
};

#define IBV_PATH_RECORD_REVERSIBLE 0x80

/* A path record, with IBV_PATH_FLAG_* bits that specify its use. */
struct ibv_path_data {
	uint32_t flags;
	uint32_t reserved;
	struct ibv_path_record path;
};

#define IBV_PATH_FLAG_GMP 0x01
#define IBV_PATH_FLAG_PRIMARY 0x02
#define IBV_PATH_FLAG_ALTERNATE 0x04
#define IBV_PATH_FLAG_OUTBOUND 0x08
#define IBV_PATH_FLAG_INBOUND 0x10
#define IBV_PATH_FLAG_INBOUND_REVERSE 0x20
#define IBV_PATH_FLAG_BIDIRECTIONAL (IBV_PATH_FLAG_INBOUND_REVERSE | IBV_PATH_FLAG_OUTBOUND)

#endif
