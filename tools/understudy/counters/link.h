/* Names for the state, width and speed in a PortInfo. Each function returns NULL if unknown. */
#ifndef COUNTERS_LINK_H
#define COUNTERS_LINK_H

#include <infiniband/ibnetdisc.h>

const char *link_get_state(ibnd_port_t *port);
const char *link_get_width(ibnd_port_t *port);
const char *link_get_speed(ibnd_port_t *port);

bool link_is_up(ibnd_port_t *port);

#endif
