/* An open umad device, with its agents and settings. */
#ifndef MAD_PORT_H
#define MAD_PORT_H

#include "demux.h"

#include <internal/descriptor.h>

#include <stdatomic.h>

enum { CLASS_COUNT = 256 };

struct ibmad_port {
	int fd;				/* negative while it is not open */
	struct file_identity identity;	/* of `fd` */
	atomic_uint tag_generation;	/* its value in port.c when `identity` last matched */
	atomic_int agents[CLASS_COUNT]; /* by class; -1 where there is none */
	atomic_int timeout, retries;	/* 0 selects the process-wide value */
	alignas(8) _Atomic uint64_t mkey, sa_key;
	struct mad_demux demux;
	char device[UMAD_CA_NAME_LEN]; /* as requested; used for diagnosis */
	int port_number;
};

#define PORT_INIT { .fd = -1, .agents = { [0 ... CLASS_COUNT - 1] = -1 }, .demux = DEMUX_INIT }

/* The arguments of mad_rpc_open_port() and mad_rpc_open_port2(). */
struct port_open_args {
	const char *function; /* function name for log messages */
	const char *device;
	int port_number;
	const int *classes;
	int class_count;
};

/* Validates `args` and initializes libibumad. Returns 0 or errno, as do the next two. */
int port_prepare_open(const struct port_open_args *args);
int port_open_device(struct ibmad_port *port, const char *device, int port_number);
int port_add_client(struct ibmad_port *port, int class);

/* Calls port_add_client(), and logs a failure under the name args->function. */
int port_add_requested_client(const struct port_open_args *args, struct ibmad_port *port,
			      int class);
void port_report_open_failure(const struct port_open_args *args);

/* Returns an unopened port, or NULL. port_free() also closes the port. */
struct ibmad_port *port_allocate(void);
void port_free(struct ibmad_port *port);

/* Returns port->fd, or -1 (which libibumad rejects) if the program has closed or reused it. */
int port_get_fd(const struct ibmad_port *port);

/* Casts away const: the API passes const ports, but every call modifies port->demux. */
static inline struct mad_demux *port_get_demux(const struct ibmad_port *port)
{
	return (struct mad_demux *)&port->demux;
}

#endif
