/* The parts of the kernel's rdma_cm ABI that Linux 6.1's installed headers lack. */
#ifndef SOFT_CM_ABI_H
#define SOFT_CM_ABI_H

#include <netinet/in.h>
#include <stdint.h>

#include <rdma/rdma_user_cm.h>

enum {
	CM_COMMAND_RESOLVE_IB_SERVICE = RDMA_USER_CM_CMD_JOIN_MCAST + 1,
	CM_COMMAND_WRITE_EVENT,
	CM_COMMAND_COUNT,
};

/* The values of enum rdma_cm_event_type. */
enum cm_event_type {
	CM_EVENT_ADDR_RESOLVED = 0,
	CM_EVENT_ADDR_ERROR = 1,
	CM_EVENT_ROUTE_RESOLVED = 2,
	CM_EVENT_CONNECT_REQUEST = 4,
	CM_EVENT_CONNECT_RESPONSE = 5,
	CM_EVENT_UNREACHABLE = 7,
	CM_EVENT_REJECTED = 8,
	CM_EVENT_ESTABLISHED = 9,
	CM_EVENT_DISCONNECTED = 10,
	CM_EVENT_MULTICAST_JOIN = 12,
	CM_EVENT_TIMEWAIT_EXIT = 15,
	CM_EVENT_USER = 18,
	CM_EVENT_INTERNAL = 19,
};

/* Reasons of a REJ and statuses of a SIDR_REP: InfiniBand Architecture volume 1, chapter 12. */
enum {
	CM_REJECT_NO_RESOURCES = 3,
	CM_REJECT_INVALID_SERVICE_ID = 8,
	CM_REJECT_CONSUMER = 28,
	CM_REJECT_VENDOR_OPTION = 35,
	CM_SIDR_UNSUPPORTED = 1,
	CM_SIDR_REJECTED = 2,
};

/* Private data sizes of the messages. An IP request spends CM_IP_HEADER_SIZE on its addresses. */
enum {
	CM_REQ_DATA_SIZE = 92,
	CM_REP_DATA_SIZE = 196,
	CM_REJ_DATA_SIZE = 148,
	CM_SIDR_REQ_DATA_SIZE = 216,
	CM_SIDR_REP_DATA_SIZE = 136,
	CM_IP_HEADER_SIZE = 36,
};

enum { CM_DATAGRAM_QKEY = 0x01234567 };

/* struct sockaddr_ib */
struct cm_sockaddr_ib {
	sa_family_t family;
	__be16 pkey;
	__be32 flow_info;
	struct in6_addr gid;
	__be64 service_id, service_id_mask;
	uint64_t scope_id;
};

/* The start of struct rdma_ucm_write_cm_event. */
struct cm_write_event {
	uint32_t id, reserved, event, status;
	uint64_t argument;
};

#endif
