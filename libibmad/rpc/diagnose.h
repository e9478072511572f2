/* Report the cause of a port failure if UNDERSTUDY_EXPLAIN is set. They preserve errno. */
#ifndef MAD_DIAGNOSE_H
#define MAD_DIAGNOSE_H

#include "port.h"

/* `device` is NULL and `port_number` is 0 if the caller left the selection to libibumad. */
void diagnose_open_failure(const char *device, int port_number);

/* Diagnoses a failed request to `dest` or, if `dest` is NULL, a failed registration of `class`. */
void diagnose_port_failure(const struct ibmad_port *port, int class, const ib_portid_t *dest);

#endif
