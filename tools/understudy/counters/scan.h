/* Reads the counters of every port, with Get requests only. */
#ifndef COUNTERS_SCAN_H
#define COUNTERS_SCAN_H

#include "topology.h"

/* Moves each port's current sample to `previous`, and reads a new one. Exits on failure. */
void scan_read_counters(struct topology *topology, const struct ibmad_port *local_port,
			const struct options *options);

#endif
