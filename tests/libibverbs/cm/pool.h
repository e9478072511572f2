/* Many simultaneous connections between two processes, with QPs that share one CQ. */
#ifndef TESTS_CM_POOL_H
#define TESTS_CM_POOL_H

#include "fixture.h"

struct connection_pool {
	struct rdma_event_channel *channel;
	struct ibv_cq *cq;
	struct rdma_cm_id **ids;
	unsigned int count;
};

/* Forks a server that ends after `total_count` connections have closed. Sets `port`. */
pid_t pool_start_server(unsigned int total_count, uint16_t *port);

/* Opens `count` connections, one after another. `pool` is zeroed before its first use. */
void pool_connect(struct connection_pool *pool, uint16_t port, unsigned int count);

/* Disconnects and destroys them. */
void pool_disconnect(struct connection_pool *pool);

#endif
