/*
 * The layout of a fabric's file, which every process on the fabric (a node) maps once. It is a
 * fabric_table followed by a sparse pool of blocks, which contain rings and tables.
 *
 * A node may be stopped or killed between any two instructions, so the data path has no shared
 * lock. No index or length from this memory is trusted. The layout is the same for 32-bit and
 * 64-bit programs; a change to it requires a new SOFT_LAYOUT_VERSION.
 */
#ifndef SOFT_SHM_SHM_LAYOUT_H
#define SOFT_SHM_SHM_LAYOUT_H

#include "soft/base/compiler.h"
#include "soft/shm/address.h"

#include <linux/futex.h>
#include <stdint.h>

#define FABRIC_FILE_NAME "fabric"

enum {
	/* A slot is the low byte of a node's ID, and the high byte of its QP and SRQ numbers. */
	NODE_SLOT_COUNT = 256,
	XRC_QP_SLOT = NODE_SLOT_COUNT - 1, /* for XRC receive QPs, which belong to no node */
	QUEUE_INDEX_COUNT = 1 << 14,
	MKEY_INDEX_COUNT = 1 << 18,
	MCAST_BUCKET_COUNT = 256,
	XRC_DOMAIN_COUNT = 256,
	XRC_QP_COUNT = 2048,
	CMA_SLOT_COUNT = 4,

	SHM_BLOCK_SIZE = 128 << 10,
	SHM_MAX_BLOCKS = 1 << 15,
	RING_PACKET_COUNT = 128,
	RING_DATA_SIZE = 111 << 10,
	MAX_PACKET_PAYLOAD = 16 << 10,
};

static inline unsigned int get_node_slot(uint32_t node_id)
{
	return node_id % NODE_SLOT_COUNT;
}

/* `number` is a QP or SRQ number. */
static inline unsigned int get_queue_slot(uint32_t number)
{
	return (number >> 16) % NODE_SLOT_COUNT;
}

static inline unsigned int get_queue_index(uint32_t number)
{
	return number % QUEUE_INDEX_COUNT;
}

static inline uint32_t get_mkey_index(uint32_t key)
{
	return key >> 8;
}

enum traffic_counter {
	COUNTER_TX_PACKETS,
	COUNTER_TX_BYTES,
	COUNTER_RX_PACKETS,
	COUNTER_RX_BYTES,
	TRAFFIC_COUNTER_COUNT,
};

/* The QP attributes that decide whether a request is accepted. */
struct qp_context {
	/* The expected PSN in the low half. The high half differs for each connection. */
	alignas(CACHE_LINE_SIZE) _Atomic uint64_t sequence;
	_Atomic uint32_t state;
	_Atomic uint32_t qp_num; /* 0 if there is no QP */
	_Atomic uint32_t dest_qp_num;
	_Atomic uint32_t domain; /* the PD's handle, or the XRC domain's index */
	_Atomic uint32_t qkey, access;
	_Atomic uint32_t congestion_end_ms; /* unless 0, unreliable senders pause until then */
	_Atomic uint16_t lid, dest_lid;
	_Atomic uint8_t qp_type, service_type, device_index;
	_Atomic uint8_t path_mtu, min_rnr_timer, max_dest_rd_atomic;
	_Atomic uint8_t is_established; /* a request has arrived, or the QP has entered RTS */
	_Atomic uint8_t pending_event;	/* an asynchronous event that another process has caused */
	alignas(CACHE_LINE_SIZE) _Atomic uint64_t counters[TRAFFIC_COUNTER_COUNT];
};

static inline const char *qp_get_state_name(enum ibv_qp_state state)
{
	static const char *const names[] = { "RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR" };

	return state < ARRAY_SIZE(names) ? names[state] : "an unknown state";
}

/* What a memory key permits. */
struct mkey_context {
	alignas(8) uint64_t iova;
	uint64_t length;
	uint64_t address; /* the virtual address of `iova` */
	uint32_t pd_handle, access;
	uint32_t qp_num; /* the only QP that may use the key, or 0 */
	uint32_t padding;
};

/* An MR that peers may access with cross-memory attach. */
struct shm_mkey {
	alignas(CACHE_LINE_SIZE) _Atomic uint32_t key; /* 0 while `context` may change */
	struct mkey_context context;
};

enum {
	QP_CONTEXTS_PER_BLOCK = SHM_BLOCK_SIZE / sizeof(struct qp_context),
	MKEYS_PER_BLOCK = SHM_BLOCK_SIZE / sizeof(struct shm_mkey),
};

enum control_event {
	CONTROL_RINGS_CHANGED = 1 << 0, /* a ring has been offered, or a peer has left */
	CONTROL_STATE_CHANGED = 1 << 1, /* a port has changed, or a QP is to fail */
};

struct doorbell {
	alignas(CACHE_LINE_SIZE) _Atomic uint32_t wake_mode; /* the progress thread's futex */
	_Atomic uint32_t has_sleeping_pollers;		     /* the polling threads' futex */
	_Atomic uint32_t waker_cpu;
	_Atomic uint32_t control_events; /* enum control_event */
};

/* A cross-memory copy that this node is making in another node's memory. See cma.h. */
struct cma_slot {
	/* The remote struct iovec[2] of the system call, in the requester's ABI. */
	alignas(CACHE_LINE_SIZE) _Atomic uint64_t remote_iov[4];
	_Atomic uint32_t sequence; /* odd while the slot is in use */
	_Atomic uint32_t target_id, tid, qp_num, rkey;
};

struct shm_node {
	alignas(CACHE_LINE_SIZE) _Atomic uint32_t id; /* 0 if the slot is free */
	/* The progress thread's ID. The kernel sets FUTEX_OWNER_DIED when that thread ends. */
	_Atomic uint32_t liveness_futex;
	_Atomic uint32_t is_cma_paused;
	uint32_t pid;
	/* A value and its address in private memory, which prove that a thread ID is this node's.
	 */
	uint64_t cma_probe_token, cma_probe_address;
	char command[16];
	struct doorbell doorbell;
	struct cma_slot cma_slots[CMA_SLOT_COUNT];
	/* The block indexes of the node's tables; 0 for a part that is not allocated. */
	_Atomic uint16_t qp_blocks[QUEUE_INDEX_COUNT / QP_CONTEXTS_PER_BLOCK];
	_Atomic uint16_t mkey_blocks[MKEY_INDEX_COUNT / MKEYS_PER_BLOCK];
};

static inline bool shm_node_is_alive(const struct shm_node *node, uint32_t node_id)
{
	return LOAD(node->id) == node_id && !(LOAD(node->liveness_futex) & FUTEX_OWNER_DIED);
}

enum { PACKET_SOLICITED = 1 << 0, PACKET_HAS_GRH = 1 << 1 };

struct [[gnu::packed, gnu::aligned(4)]] packet_header {
	uint64_t remote_address;
	uint32_t rkey;
	uint32_t dest_qp_num, src_qp_num;
	union {
		uint32_t psn;	       /* RC and XRC: that of the message's first packet */
		uint32_t send_time_ms; /* UC and UD */
	};
	uint32_t length; /* of the message, without a GRH */
	union {
		uint32_t immediate;	  /* or the key to invalidate */
		uint32_t rd_atomic_count; /* outstanding reads and atomics, including this one */
	};
	union {
		uint32_t qkey;
		uint32_t srq_num;
		uint32_t message_id; /* RC and UC: differs for each transmission of a message */
	};
	uint32_t offset; /* of this packet in the message */
	uint16_t payload_size;
	uint16_t payload_line; /* cache line in the ring's data, unless the payload is inline */
	uint16_t dlid, slid;
	uint8_t opcode, service_type, flags;
	uint8_t path_mtu : 4, sl : 4;
};

struct packet {
	alignas(2 * CACHE_LINE_SIZE) _Atomic uint32_t sequence; /* position + 1, stored last */
	struct packet_header header;
	uint8_t inline_payload[72];
};

enum ack_syndrome {
	SYNDROME_ACK,
	SYNDROME_DROPPED, /* an adapter would not respond, and the requester would time out */
	SYNDROME_INVALID_REQUEST,
	SYNDROME_ACCESS_ERROR,
	SYNDROME_OPERATION_ERROR,
	SYNDROME_RNR = 32, /* plus the responder's min_rnr_timer */
};

/*
 * Requests from one node to another. The responder writes the syndrome and any response data over
 * the request, so it never waits for space, and it consumes every packet at once.
 */
struct shm_ring {
	alignas(2 * CACHE_LINE_SIZE) uint32_t sender_id;
	alignas(2 * CACHE_LINE_SIZE) _Atomic uint32_t acked_count;
	/* The requester zeroes a syndrome after reading it, so an ACK needs no store here. */
	alignas(2 * CACHE_LINE_SIZE) _Atomic uint8_t syndromes[RING_PACKET_COUNT];
	struct packet packets[RING_PACKET_COUNT];
	uint8_t data[RING_DATA_SIZE];
};

struct node_bitmap {
	_Atomic uint32_t words[NODE_SLOT_COUNT / 32];
};

/* An XRC object that exists while a live node references it. */
struct shared_object {
	alignas(8) uint64_t name[3];
	struct node_bitmap references;
};

struct shm_port {
	/* Odd while the port is down. */
	alignas(CACHE_LINE_SIZE) _Atomic uint32_t transition_count;
	/* The traffic that no QP counts: that of destroyed QPs, and cross-memory copies. */
	alignas(CACHE_LINE_SIZE) _Atomic uint64_t counters[TRAFFIC_COUNTER_COUNT];
};

/* Zero-initialized, it describes an empty fabric. */
struct fabric_table {
	_Atomic uint32_t last_node_id;
	_Atomic uint32_t block_high_water; /* the blocks from this index on have never been used */
	_Atomic uint32_t xrc_lock_owner;   /* a node ID, or 0 */
	struct shm_port ports[SOFT_MAX_DEVICES];
	struct shm_node nodes[NODE_SLOT_COUNT];
	struct node_bitmap mcast_members[MCAST_BUCKET_COUNT]; /* by a hash of the group's GID */
	struct shared_object xrc_domains[XRC_DOMAIN_COUNT], xrc_qps[XRC_QP_COUNT];
	struct qp_context xrc_qp_contexts[XRC_QP_COUNT];
	/* The low half is the allocating node's ID, and the high half that of a ring's receiver. */
	_Atomic uint64_t block_users[SHM_MAX_BLOCKS];
};

enum { FIRST_POOL_BLOCK = howmany(sizeof(struct fabric_table), SHM_BLOCK_SIZE) };

static inline bool shm_port_is_down(const struct shm_port *port)
{
	return LOAD(port->transition_count) & 1;
}

static_assert(sizeof(struct packet) == 2 * CACHE_LINE_SIZE);
static_assert(sizeof(struct shm_ring) <= SHM_BLOCK_SIZE);
static_assert(sizeof(struct shm_node) == 11 * CACHE_LINE_SIZE, "the same in every ABI");

#endif
