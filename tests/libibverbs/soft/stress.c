/*
 * understudy run --soft -- stress [SEED]
 *
 * 32 processes with 4 threads each. Each thread has a QP to a thread of 8 other
 * processes, and unmaps registered memory under traffic, while processes are stopped and killed.
 * A round on a QP writes, reads that back, adds to a counter and sends. All data depends on the QP
 * and the round, so that loss, repetition and corruption are detected.
 */
#include "peer_process.h"

#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	WORKER_COUNT = 32,
	THREAD_COUNT = 4,
	PATH_COUNT = 8, /* per thread */
	FAULT_COUNT = 8,
	ROUNDS_PER_FAULT = 3,
	MAX_MESSAGE_SIZE = 20000,
	UNMAP_INTERVAL = 100, /* rounds of a thread */
};

#ifdef SYS_mmap2
#define MMAP_SYSTEM_CALL SYS_mmap2
#else
#define MMAP_SYSTEM_CALL SYS_mmap
#endif

enum phase { PHASE_RUNNING, PHASE_DRAINING, PHASE_CHECKING };

struct path_buffers {
	uint64_t counter, fetched;
	uint8_t source[MAX_MESSAGE_SIZE], read_back[MAX_MESSAGE_SIZE];
	uint8_t received[MAX_MESSAGE_SIZE], write_target[MAX_MESSAGE_SIZE];
};

static struct shared_state {
	struct worker_info {
		atomic_bool is_killed;
		struct path_info {
			uint32_t qp_num, rkey;
			uint64_t buffers_address;
			atomic_uint round_count;
		} paths[THREAD_COUNT][PATH_COUNT];
	} workers[WORKER_COUNT];
	_Atomic(enum phase) phase;
	atomic_uint round_limit; /* of each path */
	atomic_uint unmap_count;
} *shared;

struct worker_thread {
	int index;
	struct endpoint endpoint;
	struct path_buffers *buffers;
	unsigned int round_count;
	struct path {
		struct ibv_qp *qp;
		uint32_t received_count;
		bool is_broken, is_active;
	} paths[PATH_COUNT];
};

static int worker_index;
static atomic_int drained_thread_count;

/* Paths 2N and 2N + 1 lead N + 1 workers up and down, so `path` ^ 1 is the reverse path. */
static int get_peer_index(int worker, int path)
{
	return (worker + WORKER_COUNT + (path % 2 ? -1 : 1) * (path / 2 + 1)) % WORKER_COUNT;
}

static struct path_info *get_own_info(const struct worker_thread *thread, int path)
{
	return &shared->workers[worker_index].paths[thread->index][path];
}

static struct path_info *get_peer_info(const struct worker_thread *thread, int path)
{
	return &shared->workers[get_peer_index(worker_index, path)].paths[thread->index][path ^ 1];
}

static uint64_t make_seed(const struct path_info *sender, uint32_t round)
{
	return (uint64_t)sender->qp_num << 32 | round;
}

static uint32_t get_message_size(uint64_t seed)
{
	uint64_t number = get_next_random(&seed);

	return 1 + (number >> 8) % (number % 8 ? 300 : MAX_MESSAGE_SIZE);
}

static struct ibv_sge make_sge(const struct worker_thread *thread, const void *start,
			       uint32_t length)
{
	return (struct ibv_sge){ (uintptr_t)start, length, thread->endpoint.mr->lkey };
}

static void start_round(const struct worker_thread *thread, int path)
{
	const struct path_info *own = get_own_info(thread, path),
			       *peer = get_peer_info(thread, path);
	uint64_t seed = make_seed(own, own->round_count);
	struct path_buffers *buffers = &thread->buffers[path];
	struct ibv_sge source = make_sge(thread, buffers->source, get_message_size(seed)),
		       read_back = make_sge(thread, buffers->read_back, source.length),
		       fetched = make_sge(thread, &buffers->fetched, 8);
	struct ibv_send_wr send = { path, nullptr, &source, 1, IBV_WR_SEND, IBV_SEND_SIGNALED };
	struct ibv_send_wr add = { path,
				   &send,
				   &fetched,
				   1,
				   IBV_WR_ATOMIC_FETCH_AND_ADD,
				   .wr.atomic = { peer->buffers_address, 1, 0, peer->rkey } };
	struct ibv_send_wr read = {
		path,
		&add,
		&read_back,
		1,
		IBV_WR_RDMA_READ,
		.wr.rdma = { peer->buffers_address + offsetof(struct path_buffers, write_target),
			     peer->rkey }
	};

	fill_pattern(buffers->source, source.length, seed);
	post_send(thread->paths[path].qp, (struct ibv_send_wr){ path, &read, &source, 1,
								IBV_WR_RDMA_WRITE, .wr = read.wr });
}

/* A third of the workers use neither process_vm_writev nor userfaultfd. */
static bool uses_rings_only(int worker)
{
	return worker % 3 == 0;
}

static bool unmaps_directly(int worker)
{
	return worker % 3 == 1;
}

/*
 * The preloaded object does not see a direct system call. The unmap monitor does, but only once the
 * call has replaced the mapping, so the first replacement is inaccessible.
 */
static void replace_mapping(void *memory)
{
	constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;

	if (unmaps_directly(worker_index))
		assert_ptr_equal(syscall(MMAP_SYSTEM_CALL, memory, MAX_MESSAGE_SIZE, PROT_NONE,
					 flags, -1, 0),
				 memory);
	assert_ptr_equal(mmap(memory, MAX_MESSAGE_SIZE, PROT_READ | PROT_WRITE, flags, -1, 0),
			 memory);
}

/* Replaces an MR's memory while writes to it are in flight. One more write must then fail. */
static void unmap_under_traffic(const struct worker_thread *thread)
{
	uint8_t *memory = mmap(nullptr, MAX_MESSAGE_SIZE, PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ibv_mr *mr = ibv_reg_mr(thread->endpoint.pd, memory, MAX_MESSAGE_SIZE, TEST_ACCESS);
	struct ibv_sge sge = make_sge(thread, thread->buffers->source, MAX_MESSAGE_SIZE);
	struct ibv_send_wr wr = {
		0, nullptr, &sge, 1, IBV_WR_RDMA_WRITE, .wr.rdma = { (uintptr_t)memory, mr->rkey }
	};
	struct endpoint endpoint = thread->endpoint;
	struct ibv_qp *qp;

	endpoint.cq = ibv_create_cq(endpoint.context, 16, nullptr, nullptr, 0);
	qp = endpoint_create_qp(&endpoint, IBV_QPT_RC, nullptr);
	connect_qp(qp, &endpoint.address, qp->qp_num);
	for (int i = 0; i < 4; i++)
		post_send(qp, wr);
	replace_mapping(memory);
	post_send(qp, wr);
	assert_int_not_equal(wait_for_completion(endpoint.cq).status, IBV_WC_SUCCESS);
	assert_int_equal(ibv_destroy_qp(qp), 0);
	assert_true(is_zero(memory, MAX_MESSAGE_SIZE));
	assert_int_equal(ibv_destroy_cq(endpoint.cq), 0);
	assert_int_equal(ibv_dereg_mr(mr), 0);
	assert_int_equal(munmap(memory, MAX_MESSAGE_SIZE), 0);
	shared->unmap_count++;
}

static void end_round(struct worker_thread *thread, int path)
{
	struct path_info *own = get_own_info(thread, path);
	uint32_t round = own->round_count++;
	uint64_t seed = make_seed(own, round);

	assert_true(has_pattern(thread->buffers[path].read_back, get_message_size(seed), seed));
	assert_int_equal(thread->buffers[path].fetched, round);
	if (thread->round_count++ % UNMAP_INTERVAL == PATH_COUNT)
		unmap_under_traffic(thread);
	thread->paths[path].is_active = false;
}

static void post_receive(const struct worker_thread *thread, int path)
{
	struct ibv_sge sge = make_sge(thread, thread->buffers[path].received, MAX_MESSAGE_SIZE);

	assert_int_equal(try_post_recv(thread->paths[path].qp, path, sge), 0);
}

static void handle_completion(struct worker_thread *thread, const struct ibv_wc *wc)
{
	struct path *path = &thread->paths[wc->wr_id];

	if (wc->status) {
		assert_true(shared->workers[get_peer_index(worker_index, wc->wr_id)].is_killed);
		assert_int_equal(wc->status,
				 path->is_broken ? IBV_WC_WR_FLUSH_ERR : IBV_WC_RETRY_EXC_ERR);
		path->is_broken = true;
	} else if (wc->opcode == IBV_WC_RECV) {
		uint64_t seed = make_seed(get_peer_info(thread, wc->wr_id), path->received_count++);

		assert_int_equal(wc->byte_len, get_message_size(seed));
		assert_true(has_pattern(thread->buffers[wc->wr_id].received, wc->byte_len, seed));
		post_receive(thread, wc->wr_id);
	} else {
		end_round(thread, wc->wr_id);
	}
}

/* The threads of every eighth worker spin, and the others sleep on their channels. */
static int make_progress(struct worker_thread *thread)
{
	const struct endpoint *endpoint = &thread->endpoint;
	bool sleeps = worker_index % 8;
	struct ibv_wc wc[16];
	struct ibv_cq *cq;
	void *cq_context;
	int count;

	if (sleeps)
		assert_int_equal(ibv_req_notify_cq(endpoint->cq, 0), 0);
	count = ibv_poll_cq(endpoint->cq, ARRAY_SIZE(wc), wc);
	assert_true(count >= 0);
	for (int i = 0; i < count; i++)
		handle_completion(thread, &wc[i]);
	if (sleeps && !count &&
	    poll(&(struct pollfd){ endpoint->channel->fd, POLLIN }, 1, 50) == 1) {
		assert_int_equal(ibv_get_cq_event(endpoint->channel, &cq, &cq_context), 0);
		ibv_ack_cq_events(cq, 1);
	}
	if (!sleeps && !count)
		sched_yield();
	return count;
}

/* Returns whether any round is in progress. */
static bool start_rounds(struct worker_thread *thread)
{
	bool is_any_active = false;

	for (int index = 0; index < PATH_COUNT; index++) {
		struct path *path = &thread->paths[index];

		if (!path->is_active &&
		    get_own_info(thread, index)->round_count < shared->round_limit) {
			path->is_active = true;
			start_round(thread, index);
		}
		is_any_active |= path->is_active && !path->is_broken;
	}
	return is_any_active;
}

static void *run_thread(void *argument)
{
	struct worker_thread *thread = argument;

	while (start_rounds(thread) || shared->phase == PHASE_RUNNING)
		make_progress(thread);
	drained_thread_count++;
	while (shared->phase != PHASE_CHECKING)
		make_progress(thread);
	for (int path = 0; path < PATH_COUNT; path++) {
		if (shared->workers[get_peer_index(worker_index, path)].is_killed)
			continue;
		while (make_progress(thread))
			continue;
		assert_int_equal(thread->paths[path].received_count,
				 get_peer_info(thread, path)->round_count);
		assert_int_equal(thread->buffers[path].counter, thread->paths[path].received_count);
	}
	return nullptr;
}

static void create_paths(struct worker_thread *thread)
{
	struct endpoint *endpoint = &thread->endpoint;

	assert_non_null(endpoint->channel = ibv_create_comp_channel(endpoint->context));
	assert_non_null(endpoint->cq = ibv_create_cq(endpoint->context, 8 * PATH_COUNT, nullptr,
						     endpoint->channel, 0));
	assert_non_null(thread->buffers = calloc(PATH_COUNT, sizeof(*thread->buffers)));
	assert_non_null(endpoint->mr =
				ibv_reg_mr(endpoint->pd, thread->buffers,
					   PATH_COUNT * sizeof(*thread->buffers), TEST_ACCESS));
	for (int path = 0; path < PATH_COUNT; path++) {
		struct path_info *own = get_own_info(thread, path);

		thread->paths[path].qp = endpoint_create_qp(endpoint, IBV_QPT_RC, nullptr);
		own->qp_num = thread->paths[path].qp->qp_num;
		own->rkey = endpoint->mr->rkey;
		own->buffers_address = (uintptr_t)&thread->buffers[path];
	}
}

static void connect_paths(const struct worker_thread *thread)
{
	for (int path = 0; path < PATH_COUNT; path++) {
		connect_qp_with_overrides(
			thread->paths[path].qp, &thread->endpoint.address,
			get_peer_info(thread, path)->qp_num,
			(struct attr_overrides){ .timeout = 8, .min_rnr_timer = 18 });
		post_receive(thread, path);
	}
}

static void wait_at_barrier(int fd)
{
	sync_send(fd, 0);
	sync_receive(fd);
}

static void run_worker(int fd)
{
	static struct worker_thread threads[THREAD_COUNT];
	static struct endpoint *volatile endpoint;
	pthread_t thread_ids[THREAD_COUNT];

	endpoint = endpoint_open("soft0");
	for (int i = 0; i < THREAD_COUNT; i++) {
		threads[i] = (struct worker_thread){ i, *endpoint };
		create_paths(&threads[i]);
	}
	wait_at_barrier(fd);
	for (int i = 0; i < THREAD_COUNT; i++)
		connect_paths(&threads[i]);
	wait_at_barrier(fd);
	for (int i = 0; i < THREAD_COUNT; i++)
		assert_int_equal(pthread_create(&thread_ids[i], nullptr, run_thread, &threads[i]),
				 0);
	while (drained_thread_count < THREAD_COUNT)
		usleep(20'000);
	sync_send(fd, 0);
	for (int i = 0; i < THREAD_COUNT; i++)
		assert_int_equal(pthread_join(thread_ids[i], nullptr), 0);
}

static void wait_for_workers(const struct peer_process *workers, bool releases)
{
	for (int i = 0; i < WORKER_COUNT; i++)
		if (!shared->workers[i].is_killed)
			sync_receive(workers[i].fd);
	for (int i = 0; i < WORKER_COUNT && releases; i++)
		sync_send(workers[i].fd, 0);
}

/* Waits until each path between two running workers has reached the round limit. */
static void expect_progress(int stopped_index)
{
	time_t deadline = time(nullptr) + 4 * TIMEOUT_S;

	for (int i = 0; i < WORKER_COUNT * THREAD_COUNT * PATH_COUNT; i++) {
		int worker = i / (THREAD_COUNT * PATH_COUNT),
		    peer = get_peer_index(worker, i % PATH_COUNT);
		const struct path_info *info =
			&shared->workers[worker]
				 .paths[i / PATH_COUNT % THREAD_COUNT][i % PATH_COUNT];

		if (worker == stopped_index || peer == stopped_index ||
		    shared->workers[worker].is_killed || shared->workers[peer].is_killed)
			continue;
		for (; info->round_count < shared->round_limit; usleep(2000))
			assert_true(time(nullptr) < deadline);
	}
}

/* Stops a worker at an arbitrary instruction, and later continues or kills it. */
static void inject_fault(const struct peer_process *workers, uint64_t *seed, bool kills)
{
	int index;

	do
		index = get_next_random(seed) % WORKER_COUNT;
	while (shared->workers[index].is_killed);
	shared->round_limit += ROUNDS_PER_FAULT - 1;
	usleep(get_next_random(seed) % 100'000);
	/* waitpid() reports no stop while a direct system call waits for the unmap monitor. */
	if (unmaps_directly(index))
		assert_int_equal(kill(workers[index].pid, SIGSTOP), 0);
	else
		peer_stop(workers[index]);
	shared->round_limit++;
	expect_progress(index);
	shared->workers[index].is_killed = kills;
	if (kills)
		peer_kill(workers[index]);
	else
		assert_int_equal(kill(workers[index].pid, SIGCONT), 0);
}

static void unaffected_connections_lose_repeat_and_corrupt_nothing(void **state)
{
	struct peer_process workers[WORKER_COUNT];

	shared = mmap(nullptr, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	for (worker_index = 0; worker_index < WORKER_COUNT; worker_index++) {
		setenv("UNDERSTUDY_SOFT_RINGS_ONLY", uses_rings_only(worker_index) ? "1" : "0", 1);
		workers[worker_index] = peer_start(run_worker);
	}
	wait_for_workers(workers, true);
	wait_for_workers(workers, true);
	for (int i = 0; i < FAULT_COUNT; i++)
		inject_fault(workers, *state, i % 2);
	shared->round_limit++;
	expect_progress(-1);
	shared->phase = PHASE_DRAINING;
	wait_for_workers(workers, false);
	shared->phase = PHASE_CHECKING;
	for (int i = 0; i < WORKER_COUNT; i++)
		if (!shared->workers[i].is_killed)
			peer_finish(workers[i]);
	assert_true(shared->unmap_count >= WORKER_COUNT);
	assert_int_equal(access(get_fabric_path(), F_OK), -1);
}

int main(int argc, char **argv)
{
	uint64_t seed = argc > 1 ? strtoull(argv[1], nullptr, 0) : 1;
	const struct CMUnitTest tests[] = { cmocka_unit_test_prestate(
		unaffected_connections_lose_repeat_and_corrupt_nothing, &seed) };

	use_private_fabric();
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
