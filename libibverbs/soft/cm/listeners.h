/* The listeners of a fabric, for a process that need not be a member. */
#ifndef SOFT_CM_LISTENERS_H
#define SOFT_CM_LISTENERS_H

#include <netinet/in.h>
#include <sys/types.h>

struct cm_listener {
	pid_t pid;		/* in the listener's PID namespace */
	const char *port_space; /* "tcp", "udp", "ib" or "ipoib" */
	char address[INET6_ADDRSTRLEN];
	uint16_t port;
};

/* Sets `*listeners` to an array that the caller frees. Returns 0 or an errno value. */
int cm_list_listeners(const char *fabric_directory, struct cm_listener **listeners, size_t *count);

#endif
