/* Unmapped and protected memory, as the library detects it without the preloaded object. */
#include "peer_process.h"

#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static void expect_write_status(const struct qp_pair *pair, const struct ibv_mr *mr,
				enum ibv_wc_status status)
{
	struct ibv_sge sge = endpoint_make_sge(pair->a, 0, 8);
	struct ibv_send_wr wr = build_send_wr(pair, IBV_WR_RDMA_WRITE, &sge);

	wr.wr.rdma.remote_addr = (uintptr_t)mr->addr;
	wr.wr.rdma.rkey = mr->rkey;
	post_send(pair->qp_a, wr);
	expect_completion(pair->a->cq, SEND_ID, status);
}

static void *map_page(void *address)
{
	void *page = mmap(address, 8, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);

	assert_ptr_not_equal(page, MAP_FAILED);
	return page;
}

/* As under Docker's default profile. */
static struct qp_pair *open_pair_without_userfaultfd(void)
{
	void *state = (void *)IBV_QPT_RC;

	install_seccomp_rule(SYS_userfaultfd, SECCOMP_RET_ERRNO | EPERM);
	qp_pair_setup(&state);
	return state;
}

static void write_after_munmap_without_userfaultfd(int unused)
{
	struct qp_pair *pair = open_pair_without_userfaultfd();
	struct ibv_mr *mr = ibv_reg_mr(pair->b->pd, map_page(nullptr), 8, TEST_ACCESS);

	expect_write_status(pair, mr, IBV_WC_SUCCESS);
	map_page(mr->addr);
	expect_write_status(pair, mr, IBV_WC_REM_ACCESS_ERR);
	_exit(0);
}

static void unmapping_is_detected_where_seccomp_denies_userfaultfd(void **state)
{
	peer_finish(peer_start(write_after_munmap_without_userfaultfd));
}

/* These are raw system calls, since sanitizers replace the functions with stubs. */
static void write_after_munlock_without_userfaultfd(int unused)
{
	struct qp_pair *pair = open_pair_without_userfaultfd();
	struct ibv_mr *mr = ibv_reg_mr(pair->b->pd, map_page(nullptr), 8, TEST_ACCESS), *locked_mr;
	void *locked_page = map_page(nullptr);

	assert_int_equal(syscall(SYS_mlock, locked_page, 8), 0);
	locked_mr = ibv_reg_mr(pair->b->pd, locked_page, 8, TEST_ACCESS);
	assert_int_equal(syscall(SYS_munlockall), 0);
	expect_write_status(pair, mr, IBV_WC_SUCCESS);
	expect_write_status(pair, locked_mr, IBV_WC_SUCCESS);
	assert_int_equal(ibv_dereg_mr(locked_mr), 0);
	/* This fails on a page that is still locked. */
	assert_int_equal(madvise(locked_page, 8, MADV_DONTNEED), 0);

	assert_int_equal(syscall(SYS_munlock, mr->addr, 8), 0);
	assert_int_equal(ibv_dereg_mr(ibv_reg_mr(pair->b->pd, mr->addr, 8, TEST_ACCESS)), 0);
	expect_write_status(pair, mr, IBV_WC_SUCCESS);

	expect_write_status(pair, ibv_reg_mr(pair->b->pd, map_page(mr->addr), 8, TEST_ACCESS),
			    IBV_WC_SUCCESS);
	expect_write_status(pair, mr, IBV_WC_REM_ACCESS_ERR);
	_exit(0);
}

static void unlocking_keeps_an_mr_valid_where_seccomp_denies_userfaultfd(void **state)
{
	peer_finish(peer_start(write_after_munlock_without_userfaultfd));
}

static void send_from_protected_memory_with_signals_blocked(int unused)
{
	struct qp_pair *pair = open_pair_without_userfaultfd();
	struct ibv_mr *mr = ibv_reg_mr(pair->a->pd, map_page(nullptr), 8, TEST_ACCESS);
	struct ibv_sge sge = { (uintptr_t)mr->addr, 8, mr->lkey };
	sigset_t signals;

	sigfillset(&signals);
	assert_int_equal(pthread_sigmask(SIG_BLOCK, &signals, nullptr), 0);
	assert_int_equal(mprotect(mr->addr, 8, PROT_NONE), 0);
	post_send(pair->qp_a, build_send_wr(pair, IBV_WR_SEND, &sge));
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_LOC_PROT_ERR);
	_exit(0);
}

static void thread_that_blocks_all_signals_survives_a_fault(void **state)
{
	peer_finish(peer_start(send_from_protected_memory_with_signals_blocked));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(unmapping_is_detected_where_seccomp_denies_userfaultfd),
		cmocka_unit_test(unlocking_keeps_an_mr_valid_where_seccomp_denies_userfaultfd),
		cmocka_unit_test(thread_that_blocks_all_signals_survives_a_fault),
	};

	use_private_fabric();
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
