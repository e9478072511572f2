/*
 * Races that are made deterministic: this program defines functions of libc that the device calls,
 * and suspends a thread in them.
 */
#include "peer_process.h"

#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { MESSAGE_SIZE = 8, READ_SIZE = 1000, QUEUE_DEPTH = 64, MAX_SUSPENSION_MS = 200 };

/* How many blocks a node with a qp_pair releases at least: that of its QPs, and then a ring. */
enum { BLOCK_COUNT = 2 };

static atomic_bool is_suspended, suspends_in_clock_gettime;
static void *_Atomic suspending_destination;
static int removals_until_suspension, suspension_fd;

static void suspend_thread(int max_duration_ms)
{
	is_suspended = true;
	for (int i = 0; is_suspended && i < max_duration_ms; i++)
		usleep(1000);
}

static void wait_for_suspension(void)
{
	for (int i = 0; !is_suspended; i++, usleep(1000))
		assert_true(i < TIMEOUT_S * 1000);
}

/* These have names of their own, because libc's headers may define the real ones inline. */
[[gnu::visibility("default")]] int interposed_madvise(void *address, size_t size,
						      int advice) __asm__("madvise");
[[gnu::visibility("default")]] void *interposed_memcpy(void *destination, const void *source,
						       size_t size) __asm__("memcpy");

int interposed_madvise(void *address, size_t size, int advice)
{
	if (advice == MADV_REMOVE && removals_until_suspension && !--removals_until_suspension) {
		sync_send(suspension_fd, 0);
		sync_receive(suspension_fd);
	}
	return syscall(SYS_madvise, address, size, advice);
}

void *interposed_memcpy(void *destination, const void *source, size_t size)
{
	static typeof(memmove) *volatile move_memory = memmove;

	if (size && destination == suspending_destination)
		suspend_thread(MAX_SUSPENSION_MS);
	return move_memory(destination, source, size);
}

[[gnu::visibility("default")]] int clock_gettime(clockid_t clock, struct timespec *time)
{
	if (gettid() != getpid() && atomic_exchange(&suspends_in_clock_gettime, false))
		suspend_thread(TIMEOUT_S * 1000);
	return syscall(SYS_clock_gettime, clock, time);
}

static void transfer_message(const struct qp_pair *pair)
{
	qp_pair_post_recv(pair, MESSAGE_SIZE);
	qp_pair_post_send(pair, IBV_WR_SEND, MESSAGE_SIZE);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
}

static void run_leaving_process(int fd)
{
	void *pair = (void *)IBV_QPT_RC;

	qp_pair_setup(&pair);
	transfer_message(pair);
	suspension_fd = fd;
	removals_until_suspension = BLOCK_COUNT;
	qp_pair_teardown(&pair);
}

/* This process allocates the blocks that the other one has just released. */
static void leaving_process_does_not_erase_the_qps_of_a_joining_one(void **state)
{
	struct peer_process peer = peer_start(run_leaving_process);
	void *pair = (void *)IBV_QPT_RC;

	sync_receive(peer.fd);
	qp_pair_setup(&pair);
	sync_send(peer.fd, 0);
	peer_finish(peer);
	transfer_message(pair);
	qp_pair_teardown(&pair);
}

static void send_and_await_receive(const struct qp_pair *pair)
{
	struct ibv_wc wc;

	qp_pair_post_recv(pair, MESSAGE_SIZE);
	qp_pair_post_send(pair, IBV_WR_SEND, MESSAGE_SIZE);
	do {
		wc = wait_for_completion(pair->b->cq);
		assert_int_equal(wc.status, IBV_WC_SUCCESS);
	} while (wc.wr_id != RECEIVE_ID);
}

/* The progress thread has the ring's consumer lock while it copies another QP's read response. */
static void ping_pong_does_not_overflow_while_another_thread_collects_acks(void **state)
{
	struct qp_pair *pair = *state, reader = *pair;
	struct qp_pair reverse = { pair->b, pair->a, pair->qp_b, pair->qp_a };

	reader.qp_a = endpoint_create_qp(pair->a, IBV_QPT_RC, nullptr);
	reader.qp_b = endpoint_create_qp(pair->b, IBV_QPT_RC, nullptr);
	qp_pair_connect(&reader, (struct attr_overrides){}, (struct attr_overrides){});
	send_and_await_receive(pair);
	send_and_await_receive(&reverse);
	suspending_destination = pair->a->buffer;
	qp_pair_post_send(&reader, IBV_WR_RDMA_READ, READ_SIZE);
	wait_for_suspension();
	suspending_destination = nullptr;
	for (int i = 0; i < 2 * QUEUE_DEPTH; i++) {
		send_and_await_receive(pair);
		send_and_await_receive(&reverse);
	}
	is_suspended = false;
	assert_int_equal(ibv_destroy_qp(reader.qp_a), 0);
	assert_int_equal(ibv_destroy_qp(reader.qp_b), 0);
}

/* With the progress thread suspended, no retry timer runs, so one RNR NAK would end the stream. */
static void receiver_that_reposts_promptly_causes_no_rnr_nak(void **state)
{
	struct qp_pair *pair = *state;

	transfer_message(pair);
	suspends_in_clock_gettime = true;
	qp_pair_post_send(pair, IBV_WR_RDMA_WRITE, MESSAGE_SIZE);
	wait_for_suspension();
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	for (int i = 0; i < QUEUE_DEPTH / 2; i++)
		qp_pair_post_recv(pair, MESSAGE_SIZE);
	for (int i = 0; i < QUEUE_DEPTH; i++)
		qp_pair_post_send(pair, IBV_WR_SEND, MESSAGE_SIZE);
	for (int i = 0; i < QUEUE_DEPTH; i++) {
		expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
		qp_pair_post_recv(pair, MESSAGE_SIZE);
	}
	assert_true(atomic_exchange(&is_suspended, false));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(leaving_process_does_not_erase_the_qps_of_a_joining_one),
		qp_pair_test(RC, ping_pong_does_not_overflow_while_another_thread_collects_acks),
		qp_pair_test(RC, receiver_that_reposts_promptly_causes_no_rnr_nak),
	};

	use_private_fabric();
	/* A read then has a response, and does not use process_vm_readv(). */
	setenv("UNDERSTUDY_SOFT_RINGS_ONLY", "1", true);
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
