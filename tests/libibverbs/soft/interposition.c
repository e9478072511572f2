/* What the object that `understudy run --soft` preloads adds to the detection of unmapped memory.
 */
#include "peer_process.h"

#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REGION_SIZE = 256 << 10, MESSAGE_SIZE = REGION_SIZE / 2, QUEUE_DEPTH = 4, ROUND_COUNT = 5 };

static void *map_memory(void *address, size_t size, int flags)
{
	void *memory = mmap(address, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	assert_ptr_not_equal(memory, MAP_FAILED);
	return memory;
}

static uint8_t *map_region(void)
{
	return map_memory(nullptr, REGION_SIZE, 0);
}

static uint8_t *allocate_region(void)
{
	assert_true(mallopt(M_MMAP_THRESHOLD, REGION_SIZE / 2));
	return aligned_alloc(getpagesize(), REGION_SIZE);
}

static uint8_t *attach_segment(void *address, int flags)
{
	int id = shmget(IPC_PRIVATE, REGION_SIZE, 0600);
	void *memory = shmat(id, address, flags);

	assert_int_equal(shmctl(id, IPC_RMID, nullptr), 0);
	assert_ptr_not_equal(memory, MAP_FAILED);
	return memory;
}

static uint8_t *attach_region(void)
{
	return attach_segment(nullptr, 0);
}

/* Each of these leaves zeroes where the messages go, and most leave the MR's last page alone. */

static void replace_with_mmap(uint8_t *memory)
{
	map_memory(memory, MESSAGE_SIZE, MAP_FIXED);
}

static void fill_hole(uintptr_t address)
{
	// NOLINTNEXTLINE(*unix.Malloc): `address` may be that of a freed block
	map_memory((void *)address, MESSAGE_SIZE, MAP_FIXED_NOREPLACE);
}

static void replace_with_munmap(uint8_t *memory)
{
	assert_int_equal(munmap(memory, MESSAGE_SIZE), 0);
	fill_hole((uintptr_t)memory);
}

static void replace_by_moving_onto(uint8_t *memory)
{
	assert_ptr_equal(mremap(map_region(), MESSAGE_SIZE, MESSAGE_SIZE,
				MREMAP_MAYMOVE | MREMAP_FIXED, memory),
			 memory);
}

static void replace_by_moving_away(uint8_t *memory)
{
	assert_ptr_not_equal(mremap(memory, REGION_SIZE, REGION_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED,
				    map_region()),
			     MAP_FAILED);
	fill_hole((uintptr_t)memory);
}

static void replace_with_madvise(uint8_t *memory)
{
	assert_int_equal(madvise(memory, REGION_SIZE, MADV_DONTNEED), 0);
}

static void replace_with_shmat(uint8_t *memory)
{
	attach_segment(memory, SHM_REMAP);
}

static void replace_with_shmdt(uint8_t *memory)
{
	assert_int_equal(shmdt(memory), 0);
	fill_hole((uintptr_t)memory);
}

static void replace_with_free(uint8_t *memory)
{
	volatile uintptr_t address = (uintptr_t)memory;

	free(memory);
	fill_hole(address);
}

static const struct replacement {
	uint8_t *(*allocate)(void);
	void (*replace)(uint8_t *memory);
} replacements[] = {
	{ map_region, replace_with_mmap },	{ map_region, replace_with_munmap },
	{ map_region, replace_by_moving_onto }, { map_region, replace_by_moving_away },
	{ map_region, replace_with_madvise },	{ map_region, replace_with_shmat },
	{ attach_region, replace_with_shmdt },	{ allocate_region, replace_with_free },
};

static bool denies_userfaultfd;

static void wait_for_first_write(const volatile uint8_t *memory)
{
	for (int i = 0; !*memory; i++, usleep(100))
		assert_true(i < TIMEOUT_S * 10'000);
}

static void replace_under_writes(int fd, const struct replacement *replacement)
{
	struct connection connection = connection_open(fd, "soft0", IBV_QPT_RC);
	uint8_t *memory = replacement->allocate();
	struct ibv_mr *mr = ibv_reg_mr(connection.endpoint->pd, memory, REGION_SIZE, TEST_ACCESS);

	sync_send(fd, (uintptr_t)memory);
	sync_send(fd, mr->rkey);
	wait_for_first_write(memory);
	replacement->replace(memory);
	sync_receive(fd);
	assert_true(is_zero(memory, MESSAGE_SIZE));
	assert_int_equal(ibv_dereg_mr(mr), 0);
	connection_close(&connection);
}

static void run_replacing_target(int fd)
{
	if (denies_userfaultfd)
		install_seccomp_rule(SYS_userfaultfd, SECCOMP_RET_ERRNO | EPERM);
	for (size_t i = 0; i < ROUND_COUNT * ARRAY_SIZE(replacements); i++)
		replace_under_writes(fd, &replacements[i % ARRAY_SIZE(replacements)]);
}

static void write_until_rejected(int fd)
{
	struct connection connection = connection_open(fd, "soft0", IBV_QPT_RC);
	time_t deadline = time(nullptr) + TIMEOUT_S;
	enum ibv_wc_status status;

	memset(connection.memory, 1, MESSAGE_SIZE);
	connection.peer_memory = sync_receive(fd);
	connection.peer_rkey = sync_receive(fd);
	for (int i = 0; i < QUEUE_DEPTH; i++)
		connection_post(&connection, IBV_WR_RDMA_WRITE, MESSAGE_SIZE);
	while (!(status = wait_for_completion(connection.endpoint->cq).status)) {
		assert_true(time(nullptr) < deadline);
		connection_post(&connection, IBV_WR_RDMA_WRITE, MESSAGE_SIZE);
	}
	assert_int_equal(status, IBV_WC_REM_ACCESS_ERR);
	sync_send(fd, 0);
	connection_close(&connection);
}

static void stream_of_writes_never_reaches_a_new_mapping(void **state)
{
	for (int i = 0; i < 2; i++) {
		struct peer_process target;

		denies_userfaultfd = i;
		target = peer_start(run_replacing_target);
		for (size_t round = 0; round < ROUND_COUNT * ARRAY_SIZE(replacements); round++)
			write_until_rejected(target.fd);
		peer_finish(target);
	}
}

static void expect_send_status(const struct qp_pair *pair, const struct ibv_mr *mr, size_t offset,
			       enum ibv_wc_status status)
{
	struct ibv_sge sge = { (uintptr_t)mr->addr + offset, 8, mr->lkey };

	qp_pair_post_recv(pair, 8);
	post_send(pair->qp_a, build_send_wr(pair, IBV_WR_SEND, &sge));
	expect_completion(pair->a->cq, SEND_ID, status);
}

static void pages_that_stay_mapped_stay_registered(void **state)
{
	struct qp_pair *pair = *state;
	uint8_t *memory = map_region(), *block = allocate_region();
	struct ibv_mr *mr = ibv_reg_mr(pair->a->pd, memory, REGION_SIZE, 0),
		      *block_mr = ibv_reg_mr(pair->a->pd, block, REGION_SIZE, 0);
	uint8_t *shrunk_block = realloc(block, MESSAGE_SIZE);

	assert_int_equal(munmap(memory + 1, REGION_SIZE), -1);
	assert_int_equal(madvise(memory, REGION_SIZE, MADV_WILLNEED), 0);
	assert_ptr_equal(mremap(memory, REGION_SIZE, MESSAGE_SIZE, MREMAP_MAYMOVE), memory);
	expect_send_status(pair, mr, MESSAGE_SIZE - 8, IBV_WC_SUCCESS);
	expect_send_status(pair, block_mr, MESSAGE_SIZE - 8, IBV_WC_SUCCESS);
	fill_hole((uintptr_t)memory + MESSAGE_SIZE);
	expect_send_status(pair, mr, MESSAGE_SIZE, IBV_WC_LOC_PROT_ERR);
	assert_int_equal(ibv_dereg_mr(mr), 0);
	assert_int_equal(ibv_dereg_mr(block_mr), 0);
	free(shrunk_block);
}

/* An MR splits the mapping's VMA, and mremap() cannot grow a range of several VMAs. */
static void mapping_that_contains_an_mr_can_grow(void **state)
{
	struct endpoint *endpoint = *state;
	uint8_t *memory = map_region();
	struct ibv_mr *mr = ibv_reg_mr(endpoint->pd, memory + MESSAGE_SIZE, 8, TEST_ACCESS);

	assert_ptr_not_equal(mremap(memory, REGION_SIZE, 2 * REGION_SIZE, MREMAP_MAYMOVE),
			     MAP_FAILED);
	assert_int_equal(ibv_dereg_mr(mr), 0);
}

static void child_without_fork_handlers_revokes_nothing(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_mr *mr = ibv_reg_mr(pair->a->pd, map_region(), REGION_SIZE, TEST_ACCESS);
	pid_t child = _Fork();
	int status;

	if (!child)
		_exit(munmap(mr->addr, REGION_SIZE));
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	expect_send_status(pair, mr, 0, IBV_WC_SUCCESS);
	assert_int_equal(ibv_dereg_mr(mr), 0);
}

[[noreturn]] static void unmap_registered_memory_forever(int fd)
{
	struct endpoint *endpoint = endpoint_open("soft0");

	sync_send(fd, 0);
	for (;;) {
		uint8_t *memory = map_region(), *block = allocate_region();
		struct ibv_mr *mr = ibv_reg_mr(endpoint->pd, memory, 8, TEST_ACCESS),
			      *block_mr = ibv_reg_mr(endpoint->pd, block, 8, TEST_ACCESS);

		munmap(memory, REGION_SIZE);
		free(block);
		ibv_dereg_mr(mr);
		ibv_dereg_mr(block_mr);
	}
}

static void stop_during_an_unmapping_is_reported(void **state)
{
	struct peer_process peer = peer_start(unmap_registered_memory_forever);

	sync_receive(peer.fd);
	alarm(4 * TIMEOUT_S);
	for (int i = 0; i < 50; i++) {
		usleep(300);
		peer_stop(peer);
		assert_int_equal(kill(peer.pid, SIGCONT), 0);
	}
	alarm(0);
	peer_kill(peer);
}

static sigjmp_buf program_fault_target;
static volatile sig_atomic_t program_fault_count;

static void handle_program_fault(int signal_number)
{
	program_fault_count++;
	siglongjmp(program_fault_target, 1);
}

static void fault_with_a_later_handler(int unused)
{
	struct sigaction action = { .sa_handler = handle_program_fault }, old_action;
	void *state = (void *)IBV_QPT_RC;
	struct qp_pair *pair;
	struct ibv_mr *mr;

	qp_pair_setup(&state);
	pair = state;
	mr = ibv_reg_mr(pair->a->pd, map_region(), REGION_SIZE, 0);
	assert_int_equal(mprotect(mr->addr, REGION_SIZE, PROT_NONE), 0);
	assert_int_equal(sigaction(SIGSEGV, &action, &old_action), 0);
	assert_ptr_equal(old_action.sa_handler, SIG_DFL);
	assert_ptr_equal(signal(SIGSEGV, handle_program_fault), handle_program_fault);
	if (!sigsetjmp(program_fault_target, true)) {
		expect_send_status(pair, mr, 0, IBV_WC_LOC_PROT_ERR);
		assert_int_equal(program_fault_count, 0);
		program_fault_count = 10;
		*(volatile char *)mr->addr = 0;
	}
	assert_int_equal(program_fault_count, 11);
	_exit(0);
}

static void later_handler_receives_only_the_faults_of_the_program(void **state)
{
	peer_finish(peer_start(fault_with_a_later_handler));
}

static void fault_after_blocking_signals_again(int unused)
{
	struct qp_pair *pair;
	struct ibv_mr *mr;
	sigset_t signals;
	void *state = (void *)IBV_QPT_RC;

	qp_pair_setup(&state);
	pair = state;
	mr = ibv_reg_mr(pair->a->pd, map_region(), REGION_SIZE, 0);
	expect_send_status(pair, mr, 0, IBV_WC_SUCCESS);
	sigfillset(&signals);
	assert_int_equal(sigprocmask(SIG_BLOCK, &signals, nullptr), 0);
	expect_send_status(pair, mr, 0, IBV_WC_SUCCESS);
	assert_int_equal(pthread_sigmask(SIG_SETMASK, &signals, nullptr), 0);
	assert_int_equal(mprotect(mr->addr, REGION_SIZE, PROT_NONE), 0);
	expect_send_status(pair, mr, 0, IBV_WC_LOC_PROT_ERR);
	_exit(0);
}

static void thread_that_blocks_signals_again_survives_a_fault(void **state)
{
	peer_finish(peer_start(fault_after_blocking_signals_again));
}

static void fault_after_restoring_the_default_action(int fd)
{
	assert_int_equal(prctl(PR_SET_DUMPABLE, false), 0);
	endpoint_close(endpoint_open("soft0"));
	signal(SIGSEGV, SIG_IGN);
	assert_int_equal(raise(SIGSEGV), 0);
	signal(SIGSEGV, SIG_DFL);
	sync_send(fd, 0);
	*(volatile char *)mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
}

static void unhandled_fault_of_the_program_ends_it(void **state)
{
	struct peer_process peer = peer_start(fault_after_restoring_the_default_action);
	int status;

	sync_receive(peer.fd);
	assert_int_equal(waitpid(peer.pid, &status, 0), peer.pid);
	assert_int_equal(WTERMSIG(status), SIGSEGV);
	close(peer.fd);
}

static volatile sig_atomic_t handled_count, was_on_alternate_stack;

static void record_signal(int signal_number)
{
	stack_t stack;

	sigaltstack(nullptr, &stack); // NOLINT(bugprone-signal-handler)
	was_on_alternate_stack = !!(stack.ss_flags & SS_ONSTACK);
	handled_count++;
}

static void install_recording_handler(int flags)
{
	struct sigaction action = { .sa_handler = record_signal, .sa_flags = flags };

	assert_int_equal(sigaction(SIGSEGV, &action, nullptr), 0);
}

static void expect_handler_call(void)
{
	handled_count = 0;
	assert_int_equal(raise(SIGSEGV), 0);
	assert_int_equal(handled_count, 1);
}

/* As Python's subprocess module does. */
static void reset_handler_in_vfork_child(int unused)
{
	pid_t child;

	endpoint_close(endpoint_open("soft0"));
	install_recording_handler(0);
	// NOLINTBEGIN(*vfork,*Vfork,*unsafe-functions)
	child = vfork();
	if (!child)
		_exit(signal(SIGSEGV, SIG_DFL) == SIG_ERR);
	// NOLINTEND(*vfork,*Vfork,*unsafe-functions)
	assert_int_equal(waitpid(child, nullptr, 0), child);
	expect_handler_call();
}

static void vfork_child_does_not_change_the_handler_of_its_parent(void **state)
{
	peer_finish(peer_start(reset_handler_in_vfork_child));
}

/* The preloaded object does not interpose ssignal(). */
static void install_handler_after_ssignal(int unused)
{
	endpoint_close(endpoint_open("soft0"));
	assert_ptr_not_equal(ssignal(SIGSEGV, SIG_IGN), SIG_ERR);
	install_recording_handler(0);
	expect_handler_call();
}

static void sigaction_works_after_the_device_handler_was_replaced(void **state)
{
	peer_finish(peer_start(install_handler_after_ssignal));
}

static void raise_with_an_alternate_stack(int unused)
{
	stack_t stack = { .ss_sp = map_region(), .ss_size = REGION_SIZE };

	assert_int_equal(sigaltstack(&stack, nullptr), 0);
	endpoint_close(endpoint_open("soft0"));
	for (int uses_alternate_stack = 0; uses_alternate_stack < 2; uses_alternate_stack++) {
		install_recording_handler(uses_alternate_stack ? SA_ONSTACK : 0);
		expect_handler_call();
		assert_int_equal(was_on_alternate_stack, uses_alternate_stack);
	}
}

static void handler_runs_on_the_stack_that_it_selects(void **state)
{
	peer_finish(peer_start(raise_with_an_alternate_stack));
}

static void *detach_with_pending_cancellation(void *segment)
{
	pthread_cancel(pthread_self());
	return shmdt(segment) ? segment : nullptr;
}

static void shmdt_is_no_cancellation_point(void **state)
{
	pthread_t thread;
	void *result;

	assert_int_equal(
		pthread_create(&thread, nullptr, detach_with_pending_cancellation, attach_region()),
		0);
	assert_int_equal(pthread_join(thread, &result), 0);
	assert_null(result);
}

static void later_debugging_allocator_frees_its_own_blocks(void **state)
{
	// NOLINTNEXTLINE(*env33-c,*command-processor): the shell appends to LD_PRELOAD
	assert_int_equal(system("MALLOC_CHECK_=3 LD_PRELOAD=$LD_PRELOAD:libc_malloc_debug.so.0 "
				"ls -lR /sys/class/infiniband/soft0 >/dev/null"),
			 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stream_of_writes_never_reaches_a_new_mapping),
		cmocka_unit_test(stop_during_an_unmapping_is_reported),
		qp_pair_test(RC, pages_that_stay_mapped_stay_registered),
		endpoint_test(mapping_that_contains_an_mr_can_grow),
		qp_pair_test(RC, child_without_fork_handlers_revokes_nothing),
		cmocka_unit_test(later_handler_receives_only_the_faults_of_the_program),
		cmocka_unit_test(thread_that_blocks_signals_again_survives_a_fault),
		cmocka_unit_test(unhandled_fault_of_the_program_ends_it),
		cmocka_unit_test(vfork_child_does_not_change_the_handler_of_its_parent),
		cmocka_unit_test(sigaction_works_after_the_device_handler_was_replaced),
		cmocka_unit_test(handler_runs_on_the_stack_that_it_selects),
		cmocka_unit_test(later_debugging_allocator_frees_its_own_blocks),
		endpoint_test(shmdt_is_no_cancellation_point),
	};

	use_private_fabric();
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
