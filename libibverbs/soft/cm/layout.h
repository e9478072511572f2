/*
 * The file that the connection managers of a fabric share. It contains no lock, because a process
 * may be stopped or killed at any instruction: each record names its owners by token, and is free
 * once they are dead. All zeroes is the initial state. Indexes read from it are checked before
 * use. The layout is the same for 32-bit and 64-bit programs.
 */
#ifndef SOFT_CM_LAYOUT_H
#define SOFT_CM_LAYOUT_H

#include "soft/cm/address.h"

#include <stdatomic.h>

/* The start of the file's name. The number changes with the layout. */
#define CM_FILE_PREFIX "cm.1."

enum {
	CM_MAX_PROCESSES = 256,
	CM_MAX_CONNECTIONS = 1 << 16,
	CM_MAX_BINDINGS = 1 << 17,
	CM_MAX_HOST_ADDRESSES = 240,
	CM_PORT_BUCKETS = 1024,
	CM_MAX_PAGE_SIZE = 1 << 16,
};

/* Identifies a process: generation * CM_MAX_PROCESSES + slot. No process has the token 0. */
typedef uint32_t cm_token;

union cm_liveness {
	uint64_t bits;
	struct {
		uint32_t futex; /* a robust futex: the kernel clears the thread ID on death */
		cm_token token;
	};
};

struct cm_header {
	alignas(8) _Atomic uint64_t liveness[CM_MAX_PROCESSES]; /* union cm_liveness */
	_Atomic uint64_t request_count;
	_Atomic uint32_t binding_count, connection_count; /* records that were ever used */
	_Atomic uint32_t port_buckets[CM_PORT_BUCKETS];	  /* index + 1 of the first binding */
};

struct cm_process {
	alignas(8) uint64_t host_id;
	_Atomic cm_token token; /* stored after `host_id` and `pid` */
	int32_t pid;
	_Atomic uint32_t doorbell;  /* a futex, incremented after a pending bit is set */
	_Atomic uint32_t is_polled; /* a thread will process the pending bits without a wake-up */
	_Atomic uint32_t are_addresses_requested;
	_Atomic uint32_t address_count;
	struct in6_addr addresses[CM_MAX_HOST_ADDRESSES];

	/* A bit for each connection that has changed, and a bit for each word of those. */
	_Atomic uint64_t pending_words[CM_MAX_CONNECTIONS / 64 / 64];
	_Atomic uint64_t pending[CM_MAX_CONNECTIONS / 64];
};

struct cm_binding_key {
	alignas(8) uint64_t host_id;
	union cm_address address;
	uint32_t id_handle;
	uint16_t port_space;
	uint8_t is_family_only;
};

/* A bound port. It stays in its bucket's list for ever, and is reused for that bucket's ports. */
struct cm_binding {
	alignas(8) _Atomic uint64_t state; /* see binding.c */
	_Atomic uint32_t next;		   /* index + 1 */
	struct cm_binding_key key;
};

/* What a REQ or REP tells the peer, from the sender's point of view. */
struct cm_parameters {
	uint32_t qp_num, qkey, psn;
	struct rdma_ucm_ece ece;
	struct in6_addr gid;
	uint16_t lid;
	uint8_t srq, responder_resources, initiator_depth;
	uint8_t flow_control, retry_count, rnr_retry_count;
};

enum cm_side { CM_ACTIVE, CM_PASSIVE };

enum cm_message {
	CM_MESSAGE_REQ = 1 << 0,
	CM_MESSAGE_MRA = 1 << 1, /* the passive side has an id for the request */
	CM_MESSAGE_REP = 1 << 2,
	CM_MESSAGE_RTU = 1 << 3,
	CM_MESSAGE_REJ = 1 << 4,
	CM_MESSAGE_DREQ = 1 << 5, /* the peer replies by releasing the record */
};

/* One side's half of a connection. A message's data is written before its bit is set. */
struct cm_endpoint {
	_Atomic uint32_t sent_messages;
	uint32_t id_handle;
	struct cm_parameters parameters;
	uint8_t private_data[CM_SIDR_REQ_DATA_SIZE];
	uint8_t reject_data[CM_REJ_DATA_SIZE];
	uint32_t reject_reason;
};

struct cm_connection {
	alignas(8) uint64_t request_number;
	union cm_address addresses[2]; /* by enum cm_side */
	uint32_t listener_handle;
	uint8_t qp_type, tos;
	struct cm_endpoint endpoints[2];
};

struct cm_file {
	alignas(CM_MAX_PAGE_SIZE) struct cm_header header;
	alignas(CM_MAX_PAGE_SIZE) struct cm_process processes[CM_MAX_PROCESSES];
	alignas(CM_MAX_PAGE_SIZE) struct cm_binding bindings[CM_MAX_BINDINGS];
	/* The active token of each connection in the low half, and the passive one in the high. */
	alignas(CM_MAX_PAGE_SIZE) _Atomic uint64_t owners[CM_MAX_CONNECTIONS];
	alignas(CM_MAX_PAGE_SIZE) struct cm_connection connections[CM_MAX_CONNECTIONS];
};

#endif
