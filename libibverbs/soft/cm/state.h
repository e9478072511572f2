/* The connection manager's objects in one process. Every function that takes one needs the lock. */
#ifndef SOFT_CM_STATE_H
#define SOFT_CM_STATE_H

#include "soft/cm/segment.h"
#include "soft/shm/directory.h"
#include "soft/shm/monitor.h"
#include "soft/shm/port.h"

#include <pthread.h>
#include <sys/queue.h>

/* librdmacm indexes its ids by handle, in a table of this size. */
enum { CM_MAX_HANDLES = 1 << 16 };

enum cm_state {
	CM_IDLE,
	CM_BOUND,
	CM_LISTENING,
	CM_ADDRESS_QUERY, /* waiting for a host with the destination address */
	CM_ADDRESS_RESOLVED,
	CM_ROUTE_RESOLVED,
	CM_LISTENER_QUERY, /* waiting for a listener on the destination port */
	CM_REQ_SENT,
	CM_REQ_RECEIVED,
	CM_REP_SENT,
	CM_REP_RECEIVED,
	CM_ESTABLISHED,
	CM_DREQ_SENT,
	CM_DREQ_RECEIVED,
	CM_DISCONNECTED,
	CM_FINISHED, /* rejected, or a datagram service has been resolved */
};

/* Each type has a constant delay, so each list of timers is ordered by deadline. */
enum cm_timer_type { CM_TIMER_RETRY, CM_TIMER_DREQ, CM_TIMER_TIMEWAIT, CM_TIMER_TYPE_COUNT };

TAILQ_HEAD(cm_event_list, cm_event);
TAILQ_HEAD(cm_id_list, cm_id);

struct cm_event {
	TAILQ_ENTRY(cm_event) channel_link, id_link;
	struct cm_id *id;
	struct cm_id *request;	/* the new id of a CONNECT_REQUEST */
	struct cm_group *group; /* of a MULTICAST_JOIN */
	struct rdma_ucm_event_resp response;
};

struct cm_channel {
	TAILQ_ENTRY(cm_channel) link;
	int fd;
	cm_token owner; /* differs from cm_manager.token in a forked child */
	bool is_signalled, is_update_deferred;
	struct cm_event_list events;
	struct cm_id_list ids;
};

struct cm_group {
	TAILQ_ENTRY(cm_group) link;
	struct cm_id *id;
	struct cm_event *event; /* until it is delivered */
	uint32_t handle;
};

struct cm_id {
	TAILQ_ENTRY(cm_id) channel_link, timer_link;
	struct cm_channel *channel; /* NULL until a passive id's request is delivered */
	uint64_t uid;		    /* 0 until a passive id is accepted */
	uint32_t handle, delivered_event_count;
	struct cm_event_list queued_events, reserved_events;
	TAILQ_HEAD(, cm_group) groups;

	enum cm_state state;
	uint16_t port_space;
	uint8_t qp_type, tos, ack_timeout, gid_index;
	bool is_reusable, is_family_only, has_family_option;

	union cm_address source, destination;
	uint64_t destination_host_id;
	struct cm_binding *binding;
	struct cm_parameters local, remote;	     /* local.lid is 0 without a device */
	uint8_t request_data[CM_SIDR_REQ_DATA_SIZE]; /* the private data of an active id */

	struct cm_connection *connection;
	uint32_t connection_index;
	enum cm_side side;
	bool is_peer_remote; /* in another process */

	struct cm_id_list *timer_list; /* NULL if no timer runs */
	uint64_t timer_deadline_ns, query_deadline_ns;
};

struct cm_handle_table {
	void **objects;
	uint32_t count, next_handle;
};

struct cm_manager {
	pthread_mutex_t lock;
	char directory[SOFT_PATH_SIZE];
	struct cm_segment segment;
	struct soft_monitor monitor; /* only mapped, from the first check of a port's state on */
	struct cm_process *_Atomic process; /* NULL until the process has joined the fabric */
	cm_token token;
	pid_t pid;

	TAILQ_HEAD(, cm_channel) channels;
	struct cm_channel *command_channel; /* whose descriptor this command has validated */
	struct cm_channel *_Atomic signalling_channel; /* whose descriptor is in use */
	atomic_bool has_closed_channels;
	struct cm_handle_table ids, groups;

	struct cm_id_list timers[CM_TIMER_TYPE_COUNT];
	uint32_t remote_peer_count;
	uint32_t next_connection_index;
	uint32_t poll_penalty, poll_skip_count; /* see busy_poll.c */
	uint64_t *pending_keys; /* 2 * CM_MAX_CONNECTIONS elements of scratch memory */
	uint64_t random_state;

	bool is_roce;
	struct soft_gid_table gid_table; /* of soft0, as of `host_addresses` */
	struct in6_addr *host_addresses;
	size_t host_address_count;
	uint64_t host_addresses_expiry_ns, next_address_request_ns;
};

extern struct cm_manager cm_manager;

#endif
