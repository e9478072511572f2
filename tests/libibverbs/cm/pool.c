#include "pool.h"

#include <unistd.h>

struct server_arguments {
	unsigned int total_count;
	int port_pipe[2];
};

static void create_shared_cq_qp(struct connection_pool *pool, struct rdma_cm_id *id)
{
	struct ibv_qp_init_attr attr = { .cap = { 1, 1, 1, 1 }, .qp_type = IBV_QPT_RC };

	if (!pool->cq)
		pool->cq = ibv_create_cq(id->verbs, 16, nullptr, nullptr, 0);
	attr.send_cq = attr.recv_cq = pool->cq;
	assert_int_equal(rdma_create_qp(id, nullptr, &attr), 0);
}

/* Unlike read_event(), it blocks in librdmacm, as most programs do. */
static struct rdma_cm_event receive_event(struct connection_pool *pool)
{
	struct rdma_cm_event *event, copy;

	assert_int_equal(rdma_get_cm_event(pool->channel, &event), 0);
	copy = *event;
	assert_int_equal(rdma_ack_cm_event(event), 0);
	return copy;
}

static void serve_connections(void *argument)
{
	const struct server_arguments *arguments = argument;
	struct connection_pool pool = { rdma_create_event_channel() };
	uint16_t port = get_local_port(create_listener(pool.channel, RDMA_PS_TCP, "0.0.0.0"));
	unsigned int established_count = 0;

	assert_int_equal(write(arguments->port_pipe[1], &port, sizeof(port)), sizeof(port));
	for (unsigned int closed_count = 0; closed_count < arguments->total_count;) {
		struct rdma_cm_event event = receive_event(&pool);

		if (event.event == RDMA_CM_EVENT_CONNECT_REQUEST) {
			create_shared_cq_qp(&pool, event.id);
			assert_int_equal(rdma_accept(event.id, nullptr), 0);
		} else if (event.event == RDMA_CM_EVENT_ESTABLISHED) {
			established_count++;
		} else {
			assert_int_equal(event.event, RDMA_CM_EVENT_DISCONNECTED);
			destroy_id(&event.id);
			closed_count++;
		}
	}
	assert_int_equal(established_count, arguments->total_count);
}

pid_t pool_start_server(unsigned int total_count, uint16_t *port)
{
	struct server_arguments arguments = { total_count };
	pid_t pid;

	assert_int_equal(pipe(arguments.port_pipe), 0);
	pid = start_child(serve_connections, &arguments);
	close(arguments.port_pipe[1]);
	assert_int_equal(read(arguments.port_pipe[0], port, sizeof(*port)), sizeof(*port));
	close(arguments.port_pipe[0]);
	return pid;
}

void pool_connect(struct connection_pool *pool, uint16_t port, unsigned int count)
{
	struct sockaddr *destination = make_address(get_host_ip(), port);

	if (!pool->channel)
		pool->channel = rdma_create_event_channel();
	pool->ids = calloc(count, sizeof(*pool->ids));
	assert_non_null(pool->ids);
	for (pool->count = 0; pool->count < count; pool->count++) {
		struct rdma_cm_id *id = pool->ids[pool->count] =
			create_id(pool->channel, RDMA_PS_TCP);

		assert_int_equal(rdma_resolve_addr(id, nullptr, destination, TIMEOUT_MS), 0);
		assert_int_equal(receive_event(pool).event, RDMA_CM_EVENT_ADDR_RESOLVED);
		assert_int_equal(rdma_resolve_route(id, TIMEOUT_MS), 0);
		assert_int_equal(receive_event(pool).event, RDMA_CM_EVENT_ROUTE_RESOLVED);
		create_shared_cq_qp(pool, id);
		assert_int_equal(rdma_connect(id, nullptr), 0);
		assert_int_equal(receive_event(pool).event, RDMA_CM_EVENT_ESTABLISHED);
	}
}

void pool_disconnect(struct connection_pool *pool)
{
	for (unsigned int i = 0; i < pool->count; i++) {
		assert_int_equal(rdma_disconnect(pool->ids[i]), 0);
		assert_int_equal(receive_event(pool).event, RDMA_CM_EVENT_DISCONNECTED);
		destroy_id(&pool->ids[i]);
	}
	free(pool->ids);
}
