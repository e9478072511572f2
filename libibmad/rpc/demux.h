/*
 * Demultiplexes the MADs received on a port to the waiting threads, by class and transaction id. It
 * uses the leader/followers pattern: one waiter is the reader, and wakes another when it returns.
 */
#ifndef MAD_DEMUX_H
#define MAD_DEMUX_H

#include "packet/packet.h"

#include <pthread.h>

struct received_mad {
	int length;	   /* in bytes; exceeds IB_MAD_SIZE for a MAD of several RMPP segments */
	void *reassembled; /* libibumad buffer of such a MAD, else NULL; the recipient frees it */
	struct umad_buffer first_segment;
};

struct mad_demux {
	pthread_mutex_t lock; /* protects the other members and the waiters; not held during I/O */
	struct waiter *waiters, *reader;
	struct queued_mad *queue_head, *queue_tail; /* MADs queued for demux_receive() */
	unsigned int queued_count;
	bool closed;
	uint64_t expected_keys[256]; /* ring of the keys last passed to demux_expect_response() */
	unsigned int expected_count;
};

#define DEMUX_INIT { .lock = PTHREAD_MUTEX_INITIALIZER }

/* Makes each later send or read fail with EBADF. Returns false if threads are still waiting. */
bool demux_close(struct mad_demux *demux);

/* A request to send. `timeout` limits the wait for its response, in milliseconds. */
struct mad_request {
	struct umad_buffer *buffer;
	int agent, timeout;
	bool sent; /* set once umad_send() has succeeded */
};

/* Sends `request` and waits for its response or the kernel's timeout report. Returns 0 or errno. */
int demux_send_and_wait(struct mad_demux *demux, int fd, struct mad_request *request,
			struct received_mad *response);

/* Causes the response to `mad` to be queued for demux_receive() if another call reads it. */
void demux_expect_response(struct mad_demux *demux, const uint8_t *mad);

/*
 * Waits for a MAD that matches no demux_send_and_wait() call, indefinitely if `timeout` is
 * negative. Returns 0 or an errno value.
 */
int demux_receive(struct mad_demux *demux, int fd, int timeout, struct received_mad *packet);

/* The clock of the timeouts. */
int64_t demux_get_time_ms(void);

/*
 * A group lets one thread have a request in flight in each of `slot_count` slots. Returns NULL if
 * allocation fails. demux_group_destroy() accepts NULL, and must also be called on cancellation.
 */
struct demux_group *demux_group_create(struct mad_demux *demux, size_t slot_count);
void demux_group_destroy(struct demux_group *group);

/* Sends `request` in `slot`, which must be idle and stays idle on failure. Returns 0 or errno. */
int demux_group_send(struct demux_group *group, size_t slot, int fd, struct mad_request *request);

/* Makes `slot` idle and returns true, unless its response has arrived. */
bool demux_group_cancel(struct demux_group *group, size_t slot);

/*
 * Waits for a response or timeout report in any slot, and makes that slot idle. A response is
 * truncated to one MAD. Returns 0 or an errno value.
 */
int demux_group_wait(struct demux_group *group, int fd, int timeout, size_t *slot,
		     struct received_mad *response);

#endif
