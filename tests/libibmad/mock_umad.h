/*
 * Mock of the libibumad functions that access the kernel, with the semantics of Linux's ib_umad.
 * Linking it into a program interposes them. All ports share one receive queue.
 */
#ifndef TESTS_MAD_MOCK_UMAD_H
#define TESTS_MAD_MOCK_UMAD_H

#include <infiniband/mad.h>
#include <infiniband/umad.h>

#include <errno.h>
#include <stdatomic.h>

/* Offsets in the common MAD header. */
enum {
	CLASS_OFFSET = 1,
	METHOD_OFFSET = 3,
	STATUS_OFFSET = 4,
	TID_OFFSET = 8,
	ATTRIBUTE_OFFSET = 16,
	MODIFIER_OFFSET = 20
};

struct umad_packet {
	int fd, agent, timeout, status, length;
	ib_mad_addr_t address;
	uint8_t mad[1024];
};

extern struct mock_umad {
	/* Called for each sent packet, in the sender's thread. Posts any responses. */
	void (*on_send)(struct umad_packet *sent);
	const struct umad_packet *repeated_packet; /* received whenever the queue is empty */
	FILE *trace;				   /* log of open and register calls */
	int next_fd;				   /* if not 0, returned by umad_open_port() */
	bool old_layout;			   /* a header without the P_Key index */
	/* Each call decrements it; the call that decrements it to 0 fails. */
	atomic_int fail_countdown;
	atomic_int send_count, open_port_count, blocked_reader_count;
} mock_umad;

/* Empties the queue and restores the defaults, with mock_umad_post_response() as on_send. */
int mock_umad_reset(void **state);

void mock_umad_post_packet(const struct umad_packet *packet);

/* These convert `request` to its response, or to the kernel's timeout report, and post it. */
void mock_umad_post_response(struct umad_packet *request);
void mock_umad_post_timeout(struct umad_packet *request);

/* Sets the status and ClassPortInfo of `request` to a redirection to `lid`. */
void mock_umad_set_redirect(struct umad_packet *request, int lid);

/* Opens a port with a client for every class that the tests use. */
struct ibmad_port *mock_umad_open_port(void);

#endif
