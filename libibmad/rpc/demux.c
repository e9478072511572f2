#include "log/error.h"
#include "log/log.h"
#include "waiter.h"

#include <time.h>

enum {
	/* Queue limit. On overflow the oldest MAD is dropped: its sender times out first. */
	MAX_QUEUED_MADS = 1024,
	/* Maximum number of MADs that a delayed reader reads after its deadline. */
	MAX_READS_AFTER_DEADLINE = 64,
};

struct queued_mad {
	struct queued_mad *next;
	struct received_mad packet;
};

/*
 * Applies the kernel's definition of a response. A timeout counts as one: the kernel reports it by
 * returning the request with a nonzero status.
 */
static bool is_response_mad(void *umad, const uint8_t *mad)
{
	unsigned int method = field_get(mad, FIELD(METHOD_BYTE));

	return method & IB_MAD_RESPONSE || method == IB_MAD_METHOD_TRAP_REPRESS ||
	       umad_status(umad) ||
	       (field_get(mad, FIELD(IB_MAD_MGMTCLASS_F)) == IB_BOARD_MGMT_CLASS &&
		field_get(mad, FIELD(IB_MAD_ATTRMOD_F)) & 1);
}

/* Reads a MAD longer than IB_MAD_SIZE, which blocks the kernel's receive queue until it is read. */
static int read_long_mad(int fd, struct received_mad *packet)
{
	void *reassembled = malloc(umad_size() + packet->length);
	int err = reassembled ? 0 : ENOMEM;

	if (reassembled && umad_recv(fd, reassembled, &packet->length, 0) < 0)
		err = get_errno_or_default(EIO);
	if (!err)
		memcpy(&packet->first_segment, reassembled,
		       umad_size() + MIN(packet->length, IB_MAD_SIZE));
	if (!err && packet->length > IB_MAD_SIZE)
		packet->reassembled = reassembled;
	else
		free(reassembled);
	return err;
}

static int read_mad(int fd, int timeout, struct received_mad *packet)
{
	int err = 0;

	packet->length = IB_MAD_SIZE;
	packet->reassembled = nullptr;
	if (umad_recv(fd, &packet->first_segment, &packet->length, timeout) < 0)
		err = get_errno_or_default(EIO);
	if (err == ENOSPC && packet->length > IB_MAD_SIZE)
		err = read_long_mad(fd, packet);
	if (!err && packet->length < IB_MAD_SIZE)
		memset((uint8_t *)umad_get_mad(&packet->first_segment) + packet->length, 0,
		       IB_MAD_SIZE - packet->length);
	return err;
}

static void trace_received_mad(struct received_mad *packet)
{
	if (ibdebug > 2)
		umad_addr_dump(umad_get_mad_addr(&packet->first_segment));
	log_warn("_do_madrpc", "rcv buf:");
	xdump(stderr, "rcv buf\n", umad_get_mad(&packet->first_segment), IB_MAD_SIZE);
}

static bool dequeue_mad(struct mad_demux *demux, struct received_mad *packet)
{
	struct queued_mad *entry = demux->queue_head;

	if (!entry)
		return false;
	demux->queue_head = entry->next;
	demux->queued_count--;
	*packet = entry->packet;
	free(entry);
	return true;
}

static void drop_oldest_mad(struct mad_demux *demux)
{
	struct received_mad packet;

	if (dequeue_mad(demux, &packet))
		free(packet.reassembled);
}

/* Returns false if allocation fails. The caller then drops the MAD, like a packet loss. */
static bool enqueue_mad(struct mad_demux *demux, const struct received_mad *packet)
{
	struct queued_mad *entry = malloc(sizeof(*entry));

	if (!entry)
		return false;
	if (demux->queued_count == MAX_QUEUED_MADS)
		drop_oldest_mad(demux);
	*entry = (struct queued_mad){ .packet = *packet };
	*(demux->queue_head ? &demux->queue_tail->next : &demux->queue_head) = entry;
	demux->queue_tail = entry;
	demux->queued_count++;
	return true;
}

void demux_expect_response(struct mad_demux *demux, const uint8_t *mad)
{
	pthread_mutex_lock(&demux->lock);
	demux->expected_keys[demux->expected_count++ % ARRAY_SIZE(demux->expected_keys)] =
		waiter_get_match_key(mad);
	pthread_mutex_unlock(&demux->lock);
}

static bool is_expected(const struct mad_demux *demux, uint64_t key)
{
	for (size_t i = 0; i < MIN(demux->expected_count, ARRAY_SIZE(demux->expected_keys)); i++)
		if (demux->expected_keys[i] == key)
			return true;
	return false;
}

/* Returns the waiter whose request matches `key`, else one in demux_receive(), else NULL. */
static struct waiter *find_waiter(struct mad_demux *demux, bool is_response, uint64_t key)
{
	struct waiter *receiver = nullptr;

	for (struct waiter *waiter = demux->waiters; waiter; waiter = waiter->next) {
		if (waiter->completed || waiter->group)
			continue;
		if (!waiter->request)
			receiver = waiter;
		else if (is_response && waiter->key == key)
			return waiter;
	}
	return receiver;
}

static void complete_waiter(struct waiter *waiter)
{
	waiter->completed = true;
	if (waiter->blocked)
		pthread_cond_signal(&waiter->condvar);
}

static bool deliver_to_group(struct mad_demux *demux, uint64_t key, struct received_mad *response)
{
	for (struct waiter *waiter = demux->waiters; waiter; waiter = waiter->next) {
		if (waiter->group && demux_group_accept(waiter->group, key, response)) {
			complete_waiter(waiter);
			return true;
		}
	}
	return false;
}

static void dispatch_mad(struct mad_demux *demux, struct received_mad *packet)
{
	const uint8_t *mad = umad_get_mad(&packet->first_segment);
	bool is_response = is_response_mad(&packet->first_segment, mad);
	uint64_t key = waiter_get_match_key(mad);
	struct waiter *waiter = find_waiter(demux, is_response, key);

	if (is_response && (!waiter || !waiter->request) && deliver_to_group(demux, key, packet))
		return;
	if (!waiter) {
		if ((is_response && !is_expected(demux, key)) || !enqueue_mad(demux, packet))
			free(packet->reassembled);
		return;
	}
	if (waiter->packet != packet)
		*waiter->packet = *packet;
	complete_waiter(waiter);
}

/*
 * Reads one MAD and dispatches it. The caller holds demux->lock, which is released during the read.
 * No other thread completes `self` while it is the reader.
 */
static int read_and_dispatch(struct waiter *self, int fd, int timeout)
{
	struct mad_demux *demux = self->demux;
	int err;

	if (demux->closed)
		return EBADF;
	demux->reader = self;
	pthread_mutex_unlock(&demux->lock);
	err = read_mad(fd, timeout, self->packet);
	if (!err && self->request && unlikely(ibdebug > 1))
		trace_received_mad(self->packet);
	pthread_mutex_lock(&demux->lock);
	demux->reader = nullptr;
	if (!err)
		dispatch_mad(demux, self->packet);
	return err;
}

int64_t demux_get_time_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;
}

static int wait_on_condvar(struct waiter *self, int timeout)
{
	struct timespec deadline;
	int err;

	self->blocked = true;
	if (timeout < 0) {
		err = pthread_cond_wait(&self->condvar, &self->demux->lock);
	} else {
		clock_gettime(CLOCK_MONOTONIC, &deadline);
		deadline.tv_nsec += timeout % 1000 * 1000000L;
		deadline.tv_sec += timeout / 1000 + deadline.tv_nsec / 1000000000;
		deadline.tv_nsec %= 1000000000;
		err = pthread_cond_clockwait(&self->condvar, &self->demux->lock, CLOCK_MONOTONIC,
					     &deadline);
	}
	self->blocked = false;
	return err;
}

int waiter_wait_for_mad(struct waiter *self, int fd, int timeout)
{
	int64_t deadline = demux_get_time_ms() + timeout;
	int reads_after_deadline = 0;

	while (!self->completed) {
		int err = self->demux->reader ? wait_on_condvar(self, timeout)
					      : read_and_dispatch(self, fd, timeout);

		if (self->completed)
			break;
		if (err)
			return err;
		if (timeout >= 0) {
			int64_t remaining_ms = deadline - demux_get_time_ms();

			if (remaining_ms <= 0 && ++reads_after_deadline > MAX_READS_AFTER_DEADLINE)
				return ETIMEDOUT;
			timeout = (int)MAX(remaining_ms, MIN(timeout, 1));
		}
	}
	return 0;
}

void waiter_add(struct waiter *self)
{
	self->next = self->demux->waiters;
	self->demux->waiters = self;
}

void waiter_hand_over_and_unlock(struct mad_demux *demux)
{
	struct waiter *next_reader = nullptr;

	for (struct waiter *waiter = demux->waiters; waiter && !demux->reader;
	     waiter = waiter->next)
		if (waiter->blocked && !waiter->completed)
			next_reader = waiter;
	if (next_reader)
		pthread_cond_signal(&next_reader->condvar);
	pthread_mutex_unlock(&demux->lock);
}

static void remove_waiter_and_unlock(struct waiter *self)
{
	struct waiter **link = &self->demux->waiters;

	while (*link != self)
		link = &(*link)->next;
	*link = self->next;
	waiter_hand_over_and_unlock(self->demux);
}

int waiter_send_request(struct mad_demux *demux, int fd, struct mad_request *request)
{
	int err;

	if (demux->closed)
		return EBADF;
	pthread_mutex_unlock(&demux->lock);
	request->sent = umad_send(fd, request->agent, request->buffer, IB_MAD_SIZE,
				  request->timeout, 0) >= 0;
	err = request->sent ? 0 : get_errno_or_default(EIO);
	pthread_mutex_lock(&demux->lock);
	return err;
}

/* After cancellation, demux->lock is held in a condition wait, but not in I/O. */
void waiter_remove(void *waiter)
{
	struct waiter *self = waiter;

	if (!self->blocked)
		pthread_mutex_lock(&self->demux->lock);
	if (self->demux->reader == self)
		self->demux->reader = nullptr;
	if (self->completed && !self->group)
		free(self->packet->reassembled);
	remove_waiter_and_unlock(self);
}

/* Registers `self` before sending, since another thread may read the response immediately. */
static int run_waiter(struct waiter *self, int fd, int timeout)
{
	struct mad_request *request = self->request;
	struct mad_demux *demux = self->demux;
	int err = 0;

	pthread_mutex_lock(&demux->lock);
	waiter_add(self);
	if (request)
		err = waiter_send_request(demux, fd, request);
	else if (demux->closed)
		err = EBADF;
	else
		self->completed = dequeue_mad(demux, self->packet);
	if (!err)
		err = waiter_wait_for_mad(self, fd, timeout);
	else if (self->completed)
		free(self->packet->reassembled);
	remove_waiter_and_unlock(self);
	return err;
}

static int run_waiter_with_cleanup(struct waiter *self, int fd, int timeout)
{
	int err;

	pthread_cleanup_push(waiter_remove, self);
	err = run_waiter(self, fd, timeout);
	pthread_cleanup_pop(false);
	return err;
}

int demux_send_and_wait(struct mad_demux *demux, int fd, struct mad_request *request,
			struct received_mad *response)
{
	struct waiter self = { .demux = demux,
			       .request = request,
			       .key = waiter_get_match_key(umad_get_mad(request->buffer)),
			       .packet = response,
			       .condvar = PTHREAD_COND_INITIALIZER };

	return run_waiter_with_cleanup(&self, fd, request->timeout);
}

int demux_receive(struct mad_demux *demux, int fd, int timeout, struct received_mad *packet)
{
	struct waiter self = { .demux = demux,
			       .packet = packet,
			       .condvar = PTHREAD_COND_INITIALIZER };

	return run_waiter_with_cleanup(&self, fd, timeout);
}

bool demux_close(struct mad_demux *demux)
{
	bool in_use;

	pthread_mutex_lock(&demux->lock);
	demux->closed = true;
	while (demux->queue_head)
		drop_oldest_mad(demux);
	in_use = demux->waiters;
	pthread_mutex_unlock(&demux->lock);
	return !in_use;
}
