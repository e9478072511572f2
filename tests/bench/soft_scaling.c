/*
 * bench_soft_scaling ours|peer: how the software device scales, on loopback connections. "peer" is
 * each case's baseline: one thread, no other QPs, or a sixteenth of the QPs.
 */
#include "bench/bench.h"
#include "libibverbs/soft/peer_process.h"

#include <pthread.h>
#include <unistd.h>

enum { OTHER_QP_COUNT = 16'000, BATCH_SIZE = 16, BATCH_COUNT = 50'000, FLUSHES_PER_QP = 4 };

static struct endpoint *shared_endpoint;

/* A QP that is connected to itself, with its own CQ. */
struct loopback {
	struct endpoint endpoint;
	struct ibv_qp *qp;
};

static struct ibv_qp *create_connected_qp(struct endpoint *endpoint)
{
	struct ibv_qp_init_attr attr = { nullptr, endpoint->cq, endpoint->cq,
					 .cap = { BATCH_SIZE, BATCH_SIZE, 1, 1 },
					 .qp_type = IBV_QPT_RC };
	struct ibv_qp *qp = ibv_create_qp(endpoint->pd, &attr);

	assert_non_null(qp);
	connect_qp(qp, &endpoint->address, qp->qp_num);
	return qp;
}

static struct loopback create_loopback(int cqe)
{
	struct loopback loopback = { *shared_endpoint };

	loopback.endpoint.cq = ibv_create_cq(shared_endpoint->context, cqe, nullptr, nullptr, 0);
	loopback.qp = create_connected_qp(&loopback.endpoint);
	return loopback;
}

static void exchange_messages(const struct loopback *loopback, size_t offset, int message_count)
{
	struct ibv_sge sge = { (uintptr_t)loopback->endpoint.buffer + offset, 8,
			       loopback->endpoint.mr->lkey };
	struct ibv_send_wr *bad_send,
		send = { 0, nullptr, &sge, 1, IBV_WR_SEND, IBV_SEND_SIGNALED };
	struct ibv_recv_wr *bad_recv, recv = { 0, nullptr, &sge, 1 };
	struct ibv_wc wc[2 * BATCH_SIZE];

	for (int i = 0; i < message_count; i++)
		if (ibv_post_recv(loopback->qp, &recv, &bad_recv) ||
		    ibv_post_send(loopback->qp, &send, &bad_send))
			fail();
	for (int remaining = 2 * message_count, count; remaining; remaining -= count) {
		count = ibv_poll_cq(loopback->endpoint.cq, remaining, wc);
		if (count < 0 || (count && wc[count - 1].status))
			fail();
	}
}

static void *send_batches(void *offset)
{
	struct loopback loopback = create_loopback(2 * BATCH_SIZE);

	for (int i = 0; i < BATCH_COUNT; i++)
		exchange_messages(&loopback, (size_t)offset, BATCH_SIZE);
	return nullptr;
}

static void measure_threads(size_t thread_count)
{
	double min_ns = 1e18;

	for (int run = 0; run < 5; run++) {
		double start_ns = bench_get_time_ns(CLOCK_MONOTONIC), elapsed_ns;
		pthread_t threads[2];

		for (size_t i = 0; i < thread_count; i++)
			assert_int_equal(pthread_create(&threads[i], nullptr, send_batches,
							(void *)(i * 4096)),
					 0);
		for (size_t i = 0; i < thread_count; i++)
			pthread_join(threads[i], nullptr);
		elapsed_ns = bench_get_time_ns(CLOCK_MONOTONIC) - start_ns;
		min_ns = MIN(min_ns, elapsed_ns);
	}
	bench_report_result("8 B sends, two threads against one",
			    min_ns / (double)(thread_count * BATCH_COUNT * BATCH_SIZE), "ns");
}

static struct loopback busy_loopback;

static void exchange_serially(long count)
{
	while (count--)
		exchange_messages(&busy_loopback, 0, 1);
}

/* The other QPs share the busy one's CQ and ring. At first they are idle, and then get RNR NAKs. */
static void measure_latency(int other_count)
{
	static struct ibv_qp *others[OTHER_QP_COUNT];

	busy_loopback = create_loopback(2 * BATCH_SIZE);
	for (int i = 0; i < other_count; i++)
		others[i] = create_connected_qp(&busy_loopback.endpoint);
	bench_measure_time("Latency beside 16,000 idle QPs", exchange_serially);
	for (int i = 0; i < other_count; i++)
		post_send(others[i], (struct ibv_send_wr){ .opcode = IBV_WR_SEND });
	sleep(1);
	bench_measure_time("Latency beside 16,000 not-ready QPs", exchange_serially);
	for (int i = 0; i < other_count; i++)
		assert_int_equal(ibv_destroy_qp(others[i]), 0);
}

static void measure_destruction(int qp_count)
{
	static struct ibv_qp *qps[OTHER_QP_COUNT];
	struct loopback loopback = create_loopback(qp_count * FLUSHES_PER_QP);
	double start_ns;

	for (int i = 0; i < qp_count; i++) {
		qps[i] = create_connected_qp(&loopback.endpoint);
		for (int j = 0; j < FLUSHES_PER_QP; j++)
			assert_int_equal(try_post_recv(qps[i], 0, (struct ibv_sge){}), 0);
		assert_int_equal(set_qp_state(qps[i], IBV_QPS_ERR), 0);
	}
	start_ns = bench_get_time_ns(CLOCK_MONOTONIC);
	for (int i = 0; i < qp_count; i++)
		assert_int_equal(ibv_destroy_qp(qps[i]), 0);
	bench_report_result("Destroy a QP with flushes, of 16,000 against 1,000",
			    (bench_get_time_ns(CLOCK_MONOTONIC) - start_ns) / qp_count, "ns");
}

int main(int argc, char **argv)
{
	bool is_baseline = argc > 1 && !strcmp(argv[1], "peer");

	use_private_fabric();
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	shared_endpoint = endpoint_open("soft0");
	measure_threads(is_baseline ? 1 : 2);
	measure_latency(is_baseline ? 0 : OTHER_QP_COUNT);
	measure_destruction(is_baseline ? OTHER_QP_COUNT / 16 : OTHER_QP_COUNT);
}
