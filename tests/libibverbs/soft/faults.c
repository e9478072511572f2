/* Each allocation and each system call fails in turn, from opening the device to a first message.
 */
#include "peer_process.h"
#include "support/failing_malloc.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static int domain_file;

/* Returns whether the message arrived. The first ring is is_created in passing. */
static bool execute_atomic(struct ibv_qp *qp, struct ibv_mr *mr)
{
	struct ibv_sge sge = { (uintptr_t)mr->addr, 8, mr->lkey };
	struct ibv_wc wc;

	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		struct ibv_ah_attr address = { .dlid = 1, .port_num = TEST_PORT };
		struct ibv_qp_attr attr;

		if (ibv_modify_qp(
			    qp, &attr,
			    init_transition_attr(&attr, IBV_QPT_RC, state, &address, qp->qp_num)))
			return false;
	}
	post_send(qp, (struct ibv_send_wr){ SEND_ID, nullptr, &sge, 1, IBV_WR_ATOMIC_FETCH_AND_ADD,
					    IBV_SEND_SIGNALED,
					    .wr.atomic = { sge.addr, 1, 0, mr->rkey } });
	wc = wait_for_completion(qp->send_cq);
	assert_int_equal(wc.status, IBV_WC_SUCCESS);
	return true;
}

static bool create_queues(struct ibv_context *context, struct ibv_pd *pd, struct ibv_cq *cq,
			  struct ibv_mr *mr)
{
	struct ibv_xrcd_init_attr domain = { IBV_XRCD_INIT_ATTR_RESERVED - 1, domain_file,
					     O_CREAT };
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = cq,
		.recv_cq = cq,
		.qp_type = IBV_QPT_XRC_RECV,
		.comp_mask = IBV_QP_INIT_ATTR_XRCD,
		.pd = pd,
		.xrcd = ibv_open_xrcd(context, &domain),
	};
	struct ibv_qp *qp;

	if (!attr.xrcd || !ibv_create_qp_ex(context, &attr) ||
	    !ibv_create_srq(pd, &(struct ibv_srq_init_attr){ nullptr, { 4, 1 } }))
		return false;
	attr.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
	attr.cap = (struct ibv_qp_cap){ 4, 4, 1, 1 };
	attr.qp_type = IBV_QPT_UD;
	qp = ibv_create_qp_ex(context, &attr);
	if (!qp || ibv_attach_mcast(qp, &(union ibv_gid){ { 0xff } }, 0xc000))
		return false;
	attr.qp_type = IBV_QPT_RC;
	qp = ibv_create_qp_ex(context, &attr);
	return qp && execute_atomic(qp, mr);
}

static bool create_all_objects(struct ibv_context *context)
{
	static alignas(8) uint64_t word;
	struct ibv_pd *pd = ibv_alloc_pd(context);
	struct ibv_mr *mr = pd ? ibv_reg_mr(pd, &word, sizeof(word), TEST_ACCESS) : nullptr;
	struct ibv_cq *cq = mr ? ibv_create_cq(context, 4, nullptr, nullptr, 0) : nullptr;
	struct ibv_comp_channel *channel = cq ? ibv_create_comp_channel(context) : nullptr;

	return channel && !ibv_destroy_comp_channel(channel) && !ibv_resize_cq(cq, 8) &&
	       ibv_alloc_mw(pd, IBV_MW_TYPE_1) &&
	       ibv_create_ah(pd, &(struct ibv_ah_attr){ .port_num = TEST_PORT }) &&
	       create_queues(context, pd, cq, mr);
}

static int count_fabric_mappings(void)
{
	FILE *maps = open_input_file("/proc/self/maps");
	char line[512];
	int count = 0;

	while (fgets(line, sizeof(line), maps))
		count += strstr(line, "understudy-soft") != nullptr;
	fclose(maps);
	return count;
}

/* `disarm` returns whether the failure took place. Some are survived, but most must show. */
static void fail_each(void (*arm)(long count), bool (*disarm)(void), long min_rejection_count)
{
	struct ibv_device **list = ibv_get_device_list(nullptr), **device = list;
	int files = count_files("/proc/self/fd");
	long count = 0, rejection_count = 0;
	bool has_failed, is_created;

	while (strcmp(ibv_get_device_name(*device), "soft0") != 0)
		device++;
	do {
		struct ibv_context *context;

		arm(count++);
		errno = 0;
		context = ibv_open_device(*device);
		is_created = context && create_all_objects(context);
		assert_true(is_created || errno);
		has_failed = disarm();
		assert_true(is_created || has_failed);
		rejection_count += !is_created;
		assert_int_equal(context ? ibv_close_device(context) : 0, 0);
		assert_int_equal(count_files("/proc/self/fd"), files);
		assert_int_equal(count_fabric_mappings(), 0);
	} while (has_failed);
	printf("%ld failures, %ld of them reported\n", count - 1, rejection_count);
	assert_true(rejection_count >= min_rejection_count);
	assert_int_equal(access(get_fabric_path(), F_OK), -1);
	ibv_free_device_list(list);
}

static void each_allocation_may_fail(void **state)
{
	fail_each(inject_alloc_failure, cancel_alloc_failure, 15);
}

static atomic_long countdown;
static atomic_bool has_injected_failure;

static void fail_call_after(long count)
{
	has_injected_failure = false;
	countdown = count + 1;
}

static bool stop_failing_calls(void)
{
	countdown = 0;
	return has_injected_failure;
}

/* These release things or cannot fail. */
static bool is_exempt(const struct seccomp_data *call)
{
	static const int exempt_calls[] = { SYS_close,		SYS_munmap,	  SYS_futex,
					    SYS_rt_sigprocmask, SYS_rt_sigaction, SYS_geteuid,
					    SYS_getpid,		SYS_sched_yield,  SYS_brk };

	for (size_t i = 0; i < ARRAY_SIZE(exempt_calls); i++)
		if (call->nr == exempt_calls[i])
			return true;
	return (call->nr == SYS_flock && call->args[1] == LOCK_UN);
}

[[noreturn]] static void *run_supervisor(void *argument)
{
	int listener = sync_receive(*(int *)argument);

	for (;;) {
		struct seccomp_notif call = {};
		struct seccomp_notif_resp response = { .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };

		if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call))
			continue;
		if ((pid_t)call.pid == getpid() && !is_exempt(&call.data) && countdown &&
		    !--countdown) {
			response = (struct seccomp_notif_resp){ .error = -ENOMEM };
			has_injected_failure = true;
		}
		response.id = call.id;
		ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
	}
}

/* Every call of this thread waits for the supervisor, but the one that tells it where to listen. */
static void run_supervised(int unused)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_sendto, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
	};
	static int ends[2];
	pthread_t supervisor;
	int listener;

	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	assert_int_equal(pthread_create(&supervisor, nullptr, run_supervisor, &ends[0]), 0);
	assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
	listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
			   &(struct sock_fprog){ ARRAY_SIZE(code), code });
	assert_true(listener >= 0);
	sync_send(ends[1], listener);
	fail_each(fail_call_after, stop_failing_calls, 25);
}

static void each_system_call_may_fail(void **state)
{
	peer_finish(peer_start(run_supervised));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_allocation_may_fail),
		cmocka_unit_test(each_system_call_may_fail),
	};

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	domain_file = memfd_create("domain", 0);
	use_private_fabric();
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
