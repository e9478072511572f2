/* Searches the conversion graph of protocol/conversions.def. */
#ifndef DRIVER_GRAPH_H
#define DRIVER_GRAPH_H

#include "protocol/protocol.h"

/* Finds a shortest route. Returns false if there is none. `route` may be null. */
bool graph_find_route(enum representation start, enum representation goal, struct route *route);

/* Whether one or more conversions lead from `start` to `goal`, which differs from it. */
static inline bool graph_is_ancestor(enum representation start, enum representation goal)
{
	return start != goal && graph_find_route(start, goal, nullptr);
}

#endif
