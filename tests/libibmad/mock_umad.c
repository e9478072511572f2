#include "mock_umad.h"

#include <pthread.h>
#include <stddef.h>
#include <time.h>

enum { QUEUE_SIZE = 2048, FIRST_FD = 1000 };

struct mock_umad mock_umad = { .on_send = mock_umad_post_response };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t packet_posted = PTHREAD_COND_INITIALIZER;
static struct umad_packet queue[QUEUE_SIZE];
static unsigned int head, tail, open_count, agent_count;

#define TRACE_CALL(...) (mock_umad.trace ? (void)fprintf(mock_umad.trace, __VA_ARGS__) : (void)0)

int mock_umad_reset(void **state)
{
	mock_umad = (struct mock_umad){ .on_send = mock_umad_post_response };
	head = tail = open_count = agent_count = 0;
	return 0;
}

static bool inject_failure(int err)
{
	if (!mock_umad.fail_countdown || --mock_umad.fail_countdown)
		return false;
	errno = err;
	return true;
}

void mock_umad_post_packet(const struct umad_packet *packet)
{
	pthread_mutex_lock(&lock);
	if (head == tail)
		head = tail = 0;
	if (tail - head == QUEUE_SIZE)
		abort();
	memcpy(&queue[tail++ % QUEUE_SIZE], packet,
	       offsetof(struct umad_packet, mad) + packet->length);
	pthread_cond_broadcast(&packet_posted);
	pthread_mutex_unlock(&lock);
}

void mock_umad_post_response(struct umad_packet *request)
{
	request->mad[METHOD_OFFSET] |= IB_MAD_RESPONSE;
	mock_umad_post_packet(request);
}

void mock_umad_post_timeout(struct umad_packet *request)
{
	request->status = ETIMEDOUT;
	request->length = 24;
	mock_umad_post_packet(request);
}

void mock_umad_set_redirect(struct umad_packet *request, int lid)
{
	/* ClassPortInfo redirection fields: SL 6, `lid`, QP 0x123, Q_Key 0x456789ab. */
	const uint8_t target[] = { 0x60, 0, 0,	  lid >> 8, lid,  0,	0,   0,
				   0,	 1, 0x23, 0x45,	    0x67, 0x89, 0xab };

	request->mad[STATUS_OFFSET] = 0;
	request->mad[STATUS_OFFSET + 1] = IB_MAD_STS_REDIRECT;
	memcpy(request->mad + 64 + 25, target, sizeof(target));
}

struct ibmad_port *mock_umad_open_port(void)
{
	int classes[] = {
		IB_SMI_CLASS,	     IB_SMI_DIRECT_CLASS, IB_SA_CLASS, IB_PERFORMANCE_CLASS,
		IB_BOARD_MGMT_CLASS, IB_CC_CLASS,	  0x0a,	       0x32
	};
	struct ibmad_port *port =
		mad_rpc_open_port(nullptr, 0, classes, sizeof(classes) / sizeof(int));

	if (!port)
		abort();
	return port;
}

size_t umad_size(void)
{
	return mock_umad.old_layout ? offsetof(ib_user_mad_t, addr.pkey_index)
				    : sizeof(ib_user_mad_t);
}

void *umad_get_mad(void *umad)
{
	return (char *)umad + umad_size();
}

int umad_set_pkey(void *umad, int pkey_index)
{
	if (!mock_umad.old_layout)
		((ib_user_mad_t *)umad)->addr.pkey_index = pkey_index;
	return 0;
}

int umad_get_pkey(void *umad)
{
	return mock_umad.old_layout ? 0 : ((ib_user_mad_t *)umad)->addr.pkey_index;
}

int umad_init(void)
{
	return inject_failure(ENOENT) ? -1 : 0;
}

int umad_get_port(const char *ca_name, int portnum, umad_port_t *port)
{
	if (inject_failure(ENODEV))
		return -ENODEV;
	*port = (umad_port_t){ .ca_name = "chosen0", .portnum = portnum ?: 2 };
	return 0;
}

int umad_open_port(const char *ca_name, int portnum)
{
	TRACE_CALL("open %s port %d\n", ca_name ?: "any", portnum);
	if (inject_failure(EACCES) || (ca_name && !*ca_name))
		return -EIO;
	mock_umad.open_port_count++;
	return mock_umad.next_fd ?: FIRST_FD + (int)open_count++;
}

int umad_close_port(int fd)
{
	mock_umad.open_port_count -= fd >= FIRST_FD;
	return 0;
}

static int add_agent(const long *methods)
{
	if (methods && mock_umad.trace)
		xdump(mock_umad.trace, "methods ", (void *)methods, 16);
	return inject_failure(EPROTONOSUPPORT) ? -EPERM : (int)agent_count++;
}

int umad_register(int fd, int class, int version, uint8_t rmpp, long methods[16 / sizeof(long)])
{
	TRACE_CALL("register on %d class %#x version %d rmpp %d\n", fd, class, version, rmpp);
	return add_agent(methods);
}

int umad_register_oui(int fd, int class, uint8_t rmpp, uint8_t oui[3],
		      long methods[16 / sizeof(long)])
{
	TRACE_CALL("register on %d class %#x rmpp %d oui %x-%x-%x\n", fd, class, rmpp, oui[0],
		   oui[1], oui[2]);
	return add_agent(methods);
}

static size_t get_address_size(void)
{
	return umad_size() - offsetof(ib_user_mad_t, addr);
}

int umad_send(int fd, int agent, void *umad, int length, int timeout, int retries)
{
	struct umad_packet sent;

	errno = 0;
	if (fd < FIRST_FD || agent < 0)
		errno = fd < FIRST_FD ? EBADF : EINVAL;
	if (errno || inject_failure(ENETDOWN))
		return -EIO;
	memset(&sent, 0, offsetof(struct umad_packet, mad));
	sent.fd = fd;
	sent.agent = agent;
	sent.timeout = timeout;
	sent.length = length;
	memcpy(&sent.address, &((ib_user_mad_t *)umad)->addr, get_address_size());
	memcpy(sent.mad, umad_get_mad(umad), length);
	if (!(sent.mad[METHOD_OFFSET] & IB_MAD_RESPONSE))
		memcpy(sent.mad + TID_OFFSET, (uint8_t[]){ 0, 0, 0x77, agent }, 4);
	mock_umad.send_count++;
	mock_umad.on_send(&sent);
	return 0;
}

static void end_blocking_wait(void *unlock)
{
	mock_umad.blocked_reader_count--;
	if (unlock)
		pthread_mutex_unlock(&lock);
}

static void wait_for_packet(int timeout)
{
	struct timespec deadline;

	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_nsec += timeout < 0 ? 0 : timeout % 1000 * 1000000L;
	deadline.tv_sec += (timeout < 0 ? 3600 : timeout / 1000) + deadline.tv_nsec / 1000000000;
	deadline.tv_nsec %= 1000000000;
	mock_umad.blocked_reader_count++;
	pthread_cleanup_push(end_blocking_wait, &lock);
	while (head == tail &&
	       !pthread_cond_clockwait(&packet_posted, &lock, CLOCK_MONOTONIC, &deadline))
		;
	pthread_cleanup_pop(false);
	end_blocking_wait(nullptr);
}

/* If `packet` exceeds `*length`, copies its first segment, sets `*length` and returns ENOSPC. */
static int copy_packet_to_umad(const struct umad_packet *packet, ib_user_mad_t *umad, int *length)
{
	bool fits = packet->length <= *length;

	memset(umad, 0, offsetof(ib_user_mad_t, addr));
	umad->agent_id = packet->agent;
	umad->status = packet->status;
	umad->length = umad_size() + packet->length;
	memcpy(&umad->addr, &packet->address, get_address_size());
	memcpy(umad_get_mad(umad), packet->mad, fits ? packet->length : IB_MAD_SIZE);
	*length = packet->length;
	return fits ? 0 : ENOSPC;
}

int umad_recv(int fd, void *umad, int *length, int timeout)
{
	int err = timeout ? ETIMEDOUT : EAGAIN;

	if (inject_failure(EINTR))
		return -EIO;
	pthread_mutex_lock(&lock);
	if (head == tail && timeout && !mock_umad.repeated_packet)
		wait_for_packet(timeout);
	if (head != tail) {
		err = copy_packet_to_umad(&queue[head % QUEUE_SIZE], umad, length);
		head += !err;
	} else if (mock_umad.repeated_packet) {
		err = copy_packet_to_umad(mock_umad.repeated_packet, umad, length);
	}
	pthread_mutex_unlock(&lock);
	errno = err;
	return err ? -err : (int)((ib_user_mad_t *)umad)->agent_id;
}
