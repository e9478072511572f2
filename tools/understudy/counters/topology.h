/* The nodes and ports of a fabric. Every function exits on failure. */
#ifndef COUNTERS_TOPOLOGY_H
#define COUNTERS_TOPOLOGY_H

#include "counter.h"
#include "options.h"

struct node {
	uint64_t guid;
	char *name;			/* from the name map or the node: untrusted bytes */
	const char *type;		/* "switch", "ca" or "router" */
	const struct ibnd_node *source; /* valid only during topology_load() */
};

enum discovery_status { DISCOVERY_OK, DISCOVERY_NO_PORT_INFO, DISCOVERY_NO_PEER_RESPONSE };

struct port {
	const struct node *node, *peer; /* `peer` may be NULL */
	uint64_t guid;
	int number, peer_number;
	int lid, sl;
	const char *state, *width, *speed; /* each is NULL if unknown */
	enum discovery_status discovery_status;
	struct sample current, previous;
};

struct topology {
	struct node *nodes; /* sorted by GUID */
	struct port *ports; /* sorted by node name, node GUID and number */
	size_t node_count, port_count;
};

/* Discovers the fabric, or reads options->cache_path. */
struct topology topology_load(const struct options *options);
void topology_free(struct topology *topology);

#endif
