/* Service types, the properties of each opcode, and the device's transport limits. */
#ifndef SOFT_CORE_OPCODE_H
#define SOFT_CORE_OPCODE_H

#include "soft/shm/shm_layout.h"

enum {
	PORT_MTU = IBV_MTU_4096,
	MAX_MESSAGE_SIZE = 1 << 30,
	MAX_SGE = 32,
	MULTICAST_QP_NUM = 0xffffff,
	QP_NUM_MASK = 0xffffff,
	PSN_MASK = 0xffffff,
	GRH_SIZE = sizeof(struct ibv_grh),
	REMOTE_ACCESS = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC,
};

/* IBTA volume 1, 10.2.5 */
constexpr uint32_t CONTROLLED_QKEY_BIT = 1U << 31;

enum service_type {
	SERVICE_RC = 1 << 0,
	SERVICE_UC = 1 << 1,
	SERVICE_UD = 1 << 2,
	SERVICE_XRC = 1 << 3,
	SERVICE_RELIABLE = SERVICE_RC | SERVICE_XRC,
	SERVICE_CONNECTED = SERVICE_RELIABLE | SERVICE_UC,
};

struct opcode_info {
	alignas(8) uint8_t service_types; /* those that support it */
	uint8_t wc_opcode;		  /* of the requester's completion */
	uint8_t access;			  /* required of the responder's QP and of the rkey */
	uint8_t wc_flags;		  /* of the receive completion */
	bool consumes_recv_wqe;
	bool is_rd_atomic; /* the response contains data */
	bool is_local;
};

enum { OPCODE_COUNT = IBV_WR_SEND_WITH_INV + 1 };
extern const struct opcode_info opcode_table[OPCODE_COUNT];

static inline bool is_opcode_supported(unsigned int service_type, unsigned int opcode)
{
	return opcode < OPCODE_COUNT && opcode_table[opcode].service_types & service_type;
}

static inline bool is_atomic_opcode(unsigned int opcode)
{
	return opcode_table[opcode].access == IBV_ACCESS_REMOTE_ATOMIC;
}

static inline unsigned int get_mtu_shift(unsigned int mtu)
{
	return 7 + mtu % 8;
}

static inline uint32_t get_mtu_bytes(unsigned int mtu)
{
	return 1U << get_mtu_shift(mtu);
}

/* Returns the number of packets, and so of PSNs, that the message would take on a link. */
static inline uint32_t count_link_packets(const struct packet_header *header)
{
	return 1 + (header->length ? (header->length - 1) >> get_mtu_shift(header->path_mtu) : 0);
}

static inline uint32_t get_next_psn(const struct packet_header *header)
{
	return (header->psn + count_link_packets(header)) & PSN_MASK;
}

/* Returns the counter of packets for a message, which the counter of bytes follows. */
static inline enum traffic_counter select_counter(const struct packet_header *header,
						  bool is_requester)
{
	bool is_read = header->opcode == IBV_WR_RDMA_READ;

	return is_requester != is_read ? COUNTER_TX_PACKETS : COUNTER_RX_PACKETS;
}

/* Counts a message at one of its ends. The caller is the only writer of `context`'s counters. */
static inline void count_message(struct qp_context *context, const struct packet_header *header,
				 bool is_requester)
{
	_Atomic uint64_t *counters = &context->counters[select_counter(header, is_requester)];

	STORE(counters[0], LOAD(counters[0]) + count_link_packets(header));
	STORE(counters[1], LOAD(counters[1]) + header->length);
}

#endif
