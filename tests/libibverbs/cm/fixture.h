/* Connections through the stock librdmacm. On error, each function fails the running test. */
#ifndef TESTS_CM_FIXTURE_H
#define TESTS_CM_FIXTURE_H

#include "support/support.h"

#include <errno.h>
#include <rdma/rdma_cma.h>
#include <rdma/rdma_verbs.h>

enum { TIMEOUT_MS = 60'000 };

/* A copy of an acknowledged event. Its private data is in `data`. */
struct event_copy {
	struct rdma_cm_event event;
	uint8_t data[256];
};

/* The client and the server have a channel each. The ids are NULL until they exist. */
struct cm_fixture {
	struct rdma_event_channel *client_channel, *server_channel;
	struct rdma_cm_id *listener, *client, *server;
};

/* Asserts that `call` returns -1 and sets errno to `expected`. */
#define assert_fails_with(call, expected)          \
	do {                                       \
		assert_int_equal(call, -1);        \
		assert_int_equal(errno, expected); \
	} while (0)

/* Exits unless librdmacm's only device is `$CM_DEVICE`, on the libibverbs in `$OUR_LIBDIR`. */
void require_cm_device(void);

int cm_fixture_setup(void **state);
int cm_fixture_teardown(void **state);
#define cm_test(test) cmocka_unit_test_setup_teardown(test, cm_fixture_setup, cm_fixture_teardown)

/* Parses a numeric address. The result is valid until the fourth next call. */
struct sockaddr *make_address(const char *ip, uint16_t port);

/* Returns the host's first IPv4 address that is not a loopback address, or else 127.0.0.1. */
const char *get_host_ip(void);

uint16_t get_local_port(struct rdma_cm_id *id);

struct rdma_cm_id *create_id(struct rdma_event_channel *channel, enum rdma_port_space port_space);

/* Destroys `*id`, if it is not NULL, with its QP, and sets it to NULL. */
void destroy_id(struct rdma_cm_id **id);

void create_qp(struct rdma_cm_id *id);
struct ibv_qp_attr query_qp(struct rdma_cm_id *id);

bool is_readable(struct rdma_event_channel *channel, int timeout_ms);
struct event_copy read_event(struct rdma_event_channel *channel);
struct event_copy expect_event(struct rdma_event_channel *channel, enum rdma_cm_event_type type,
			       int status);

/* Returns an id that listens on an ephemeral port of `ip`. */
struct rdma_cm_id *create_listener(struct rdma_event_channel *channel,
				   enum rdma_port_space port_space, const char *ip);

/* Resolves the address and the route. */
void resolve_destination(struct rdma_cm_id *id, struct sockaddr *destination);

/* The steps of a connection to get_host_ip(). Each includes those above it. */
void prepare_client(struct cm_fixture *fixture, enum rdma_port_space port_space);
struct event_copy send_request(struct cm_fixture *fixture, enum rdma_port_space port_space,
			       struct rdma_conn_param *param);
void establish_connection(struct cm_fixture *fixture);

/* Completes the connection of a client that has a route to the fixture's listener. */
void connect_client(struct cm_fixture *fixture);

/* Sends a message from one connected id to the other, and checks it. */
void transfer_message(struct rdma_cm_id *sender, struct rdma_cm_id *receiver);

/* Runs `function` in a child that dies with its parent, and exits with 0 if `function` returns. */
pid_t start_child(void (*function)(void *argument), void *argument);
void expect_child_success(pid_t pid);
void kill_child(pid_t pid);

#endif
