#include "driver/graph.h"

#include "internal/util.h"

static const struct {
	enum representation from, to;
} edges[] = {
#define CONVERSION(from, to, function) { from, to },
#include "protocol/conversions.def"
#undef CONVERSION
};

/* A breadth-first search, backward from `goal`. */
bool graph_find_route(enum representation start, enum representation goal, struct route *route)
{
	enum representation successors[REPR_COUNT] = {}, queue[REPR_COUNT] = { goal };
	size_t queue_length = 1;

	successors[goal] = goal;
	for (size_t head = 0; head < queue_length; head++)
		for (size_t i = 0; i < ARRAY_SIZE(edges); i++)
			if (edges[i].to == queue[head] && !successors[edges[i].from]) {
				successors[edges[i].from] = queue[head];
				queue[queue_length++] = edges[i].from;
			}
	if (!successors[start])
		return false;
	if (route) {
		*route = (struct route){ .nodes = { start }, .length = 1 };
		for (; start != goal; start = successors[start])
			route->nodes[route->length++] = successors[start];
	}
	return true;
}
