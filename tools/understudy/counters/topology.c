#include "topology.h"
#include "link.h"
#include "progress.h"
#include "system.h"

#include <complib/cl_nodenamemap.h>

/* The default of rdma-core's diagnostics. */
static const char default_name_map_path[] = "/etc/rdma/ib-node-name-map";

static nn_map_t *open_name_map(const char *path)
{
	nn_map_t *map;

	if (!path)
		return access(default_name_map_path, R_OK)
			       ? nullptr
			       : open_node_name_map(default_name_map_path);
	map = open_node_name_map(path);
	if (!map)
		errx(EXIT_INTERNAL_ERROR, "cannot use --node-name-map %s", path);
	return map;
}

static ibnd_fabric_t *load_cache(const char *path)
{
	ibnd_fabric_t *fabric;

	if (access(path, R_OK))
		err(EXIT_INTERNAL_ERROR, "--load-cache %s", path);
	fabric = ibnd_load_fabric(path, 0);
	if (!fabric)
		errx(EXIT_INTERNAL_ERROR,
		     "--load-cache %s is not a complete file of \"ibnetdiscover --cache\"", path);
	return fabric;
}

static ibnd_fabric_t *discover_fabric(const struct options *options)
{
	ibnd_config_t config = { .max_smps = options->smp_window,
				 .timeout_ms = options->timeout_ms,
				 .flags = IBND_CONFIG_MLX_EPI,
				 .mkey = options->m_key };
	ibnd_fabric_t *fabric;

	progress_begin("Discovering the fabric", 0);
	fabric = ibnd_discover_fabric(options->device, options->port_number, nullptr, &config);
	progress_end();
	if (!fabric || !fabric->nodes)
		errx(EXIT_INTERNAL_ERROR, "cannot discover the fabric from device %s, port %d",
		     options->device ?: "(any)", options->port_number);
	return fabric;
}

/* Unlike remap_node_name(), this keeps a description's 64th byte and its UTF-8. */
static char *copy_node_name(const ibnd_node_t *node, const nn_map_t *map)
{
	const cl_map_item_t *item = map ? cl_qmap_get(map, node->guid) : nullptr;
	bool is_mapped = item && item != cl_qmap_end(map);
	const char *name = is_mapped ? ((const name_map_item_t *)item)->name : node->nodedesc;
	size_t length = is_mapped ? strlen(name) : strnlen(name, IB_SMP_DATA_SIZE);

	return memcpy(allocate_zeroed(length + 1, 1), name, length);
}

static int compare_guids(const void *first, const void *second)
{
	const struct node *left = first, *right = second;

	return (left->guid > right->guid) - (left->guid < right->guid);
}

static int compare_ports(const void *first, const void *second)
{
	const struct port *left = first, *right = second;

	if (left->node == right->node)
		return left->number - right->number;
	return strverscmp(left->node->name, right->node->name)
		       ?: compare_guids(left->node, right->node);
}

static void add_nodes(struct topology *topology, const ibnd_fabric_t *fabric, const nn_map_t *map)
{
	size_t count = 0;

	for (const ibnd_node_t *node = fabric->nodes; node; node = node->next)
		count++;
	topology->nodes = allocate_zeroed(count, sizeof(*topology->nodes));
	for (const ibnd_node_t *node = fabric->nodes; node; node = node->next) {
		const char *type = node->type == IB_NODE_SWITCH	  ? "switch"
				   : node->type == IB_NODE_ROUTER ? "router"
								  : "ca";

		topology->nodes[topology->node_count++] =
			(struct node){ node->guid, copy_node_name(node, map), type, node };
	}
	qsort(topology->nodes, count, sizeof(*topology->nodes), compare_guids);
}

/* A base port 0 has no counters. Another node's ports are visible only if they are linked. */
static bool has_counters(const ibnd_node_t *node, int number)
{
	if (node->type == IB_NODE_SWITCH)
		return number || node->smaenhsp0;
	return node->ports[number];
}

static struct port create_port(const struct topology *topology, const struct node *node, int number)
{
	bool is_switch = node->source->type == IB_NODE_SWITCH;
	ibnd_port_t *source = node->source->ports[number];
	struct port port = { .node = node,
			     .guid = source ? source->guid : node->guid,
			     .number = number,
			     .lid = source && !is_switch ? source->base_lid : node->source->smalid,
			     .state = link_get_state(source),
			     .width = link_get_width(source),
			     .speed = link_get_speed(source) };

	if (source && source->remoteport) {
		port.peer =
			bsearch(&(struct node){ source->remoteport->node->guid }, topology->nodes,
				topology->node_count, sizeof(*node), compare_guids);
		port.peer_number = source->remoteport->portnum;
	}
	if (!port.state)
		port.discovery_status = DISCOVERY_NO_PORT_INFO;
	else if (number && !port.peer && link_is_up(source))
		port.discovery_status = DISCOVERY_NO_PEER_RESPONSE;
	return port;
}

static void add_ports(struct topology *topology)
{
	const struct node *nodes_end = topology->nodes + topology->node_count;
	size_t count = 0;

	for (const struct node *node = topology->nodes; node < nodes_end; node++)
		for (int number = 0; number <= node->source->numports; number++)
			count += has_counters(node->source, number);
	topology->ports = allocate_zeroed(count, sizeof(*topology->ports));
	for (const struct node *node = topology->nodes; node < nodes_end; node++)
		for (int number = 0; number <= node->source->numports; number++)
			if (has_counters(node->source, number))
				topology->ports[topology->port_count++] =
					create_port(topology, node, number);
	qsort(topology->ports, count, sizeof(*topology->ports), compare_ports);
}

struct topology topology_load(const struct options *options)
{
	nn_map_t *map = open_name_map(options->name_map_path);
	ibnd_fabric_t *fabric =
		options->cache_path ? load_cache(options->cache_path) : discover_fabric(options);
	struct topology topology = {};

	add_nodes(&topology, fabric, map);
	add_ports(&topology);
	ibnd_destroy_fabric(fabric);
	close_node_name_map(map);
	return topology;
}

void topology_free(struct topology *topology)
{
	for (size_t i = 0; i < topology->node_count; i++)
		free(topology->nodes[i].name);
	free(topology->nodes);
	free(topology->ports);
}
