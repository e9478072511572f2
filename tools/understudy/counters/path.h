/* The service levels of the paths from the local port. */
#ifndef COUNTERS_PATH_H
#define COUNTERS_PATH_H

#include "topology.h"

/* Sets each port's `sl` from the SA's path record for its LID, or to 0 if there is none. */
void path_resolve_service_levels(struct topology *topology, const ibmad_ports_item_t *gsi,
				 const struct options *options);

#endif
