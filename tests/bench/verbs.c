/*
 * Benchmarks libibverbs' control path. Under QEMU's "-icount shift=0", 1 ns is one instruction.
 * If argv[1] gives the device count, measures only the operations that depend on it.
 */
#include "bench/bench.h"
#include "libibverbs/compat10/verbs_1_0.h"
#include "libibverbs/fixture/fixture.h"

#include <arpa/inet.h>
#include <err.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BATCH_COUNT = 5, BATCH_SIZE = 10 };

static struct endpoint *endpoint;
static struct ibv_qp *qp;
static struct old_context *old_context;
static struct old_pd *old_pd;
static struct old_cq *old_cq;
static struct old_qp *old_qp;

#define require_success(condition) check_condition(condition, #condition)

static void check_condition(bool condition, const char *expression)
{
	if (!condition)
		err(1, "check failed: %s", expression);
}

static double count_instructions(void (*run)(void), int count)
{
	double start = bench_get_time_ns(CLOCK_MONOTONIC);

	for (int i = 0; i < count; i++)
		run();
	return (bench_get_time_ns(CLOCK_MONOTONIC) - start) / count;
}

/* Reports the minimum of BATCH_COUNT batches, since a timer interrupt can occur in any batch. */
static void measure_operation(const char *name, const char *label_suffix, void (*run)(void))
{
	double min_count = count_instructions(run, 1);
	char label[128];

	for (int batch = 0; batch < BATCH_COUNT; batch++) {
		double instruction_count = count_instructions(run, BATCH_SIZE);

		min_count = MIN(min_count, instruction_count);
	}
	snprintf(label, sizeof(label), "%s%s", name, label_suffix);
	bench_report_result(label, min_count, "instructions");
}

static void list_devices(void)
{
	struct ibv_device **list = ibv_get_device_list(nullptr);

	require_success(list);
	require_success(list[0]);
	ibv_free_device_list(list);
}

/* Each sample is measured and printed by a new process. */
static void measure_first_list(const char *label_suffix)
{
	double min_count = 0, instruction_count;
	char line[128];

	for (int batch = 0; batch < BATCH_COUNT; batch++) {
		// NOLINTNEXTLINE(bugprone-command-processor): a fixed command
		FILE *child = popen("exec /proc/$PPID/exe first", "r");

		require_success(child);
		require_success(fgets(line, sizeof(line), child));
		require_success(!pclose(child));
		instruction_count = strtod(line, nullptr);
		min_count = batch ? MIN(min_count, instruction_count) : instruction_count;
	}
	snprintf(line, sizeof(line), "First `ibv_get_device_list`%s", label_suffix);
	bench_report_result(line, min_count, "instructions");
}

static void resolve_l2_address(void)
{
	uint8_t mac[ETHERNET_LL_SIZE];
	struct ibv_ah_attr attr = endpoint->address;
	uint16_t vlan;

	inet_pton(AF_INET6, "::ffff:192.0.2.200", &attr.grh.dgid);
	require_success(!ibv_resolve_eth_l2_from_gid(endpoint->context, &attr, mac, &vlan));
}

static void open_and_close_device(void)
{
	require_success(!ibv_close_device(ibv_open_device(endpoint->context->device)));
}

static void query_device(void)
{
	require_success(
		!ibv_query_device_ex(endpoint->context, nullptr, &(struct ibv_device_attr_ex){}));
}

static void query_port(void)
{
	require_success(!ibv_query_port(endpoint->context, TEST_PORT, &(struct ibv_port_attr){}));
}

static void query_gid(void)
{
	require_success(!ibv_query_gid(endpoint->context, TEST_PORT, 1, &(union ibv_gid){}));
}

static void query_gid_table(void)
{
	struct ibv_gid_entry entries[8];

	require_success(ibv_query_gid_table(endpoint->context, entries, ARRAY_SIZE(entries), 0) >
			0);
}

static void query_pkey(void)
{
	require_success(!ibv_query_pkey(endpoint->context, TEST_PORT, 0, &(__be16){}));
}

static void init_ah_from_wc(void)
{
	struct ibv_grh grh = { htonl(6 << 28), .next_hdr = IPPROTO_UDP,
			       .dgid = endpoint->address.grh.dgid };
	struct ibv_wc wc = { .wc_flags = IBV_WC_GRH };

	require_success(!ibv_init_ah_from_wc(endpoint->context, TEST_PORT, &wc, &grh,
					     &(struct ibv_ah_attr){}));
}

static void alloc_and_free_pd(void)
{
	require_success(!ibv_dealloc_pd(ibv_alloc_pd(endpoint->context)));
}

static void register_and_deregister_mr(void)
{
	alignas(4096) static char page[4096];

	require_success(!ibv_dereg_mr(ibv_reg_mr(endpoint->pd, page, sizeof(page), TEST_ACCESS)));
}

static void create_and_destroy_cq(void)
{
	require_success(!ibv_destroy_cq(
		ibv_create_cq(endpoint->context, 16, nullptr, endpoint->channel, 0)));
}

static void create_and_destroy_srq(void)
{
	require_success(!ibv_destroy_srq(
		ibv_create_srq(endpoint->pd, &(struct ibv_srq_init_attr){ nullptr, { 16, 1 } })));
}

static void create_and_destroy_qp(void)
{
	require_success(!ibv_destroy_qp(endpoint_create_qp(endpoint, IBV_QPT_RC, nullptr)));
}

static void create_and_destroy_ah(void)
{
	require_success(!ibv_destroy_ah(ibv_create_ah(endpoint->pd, &endpoint->address)));
}

static void modify_qp(void)
{
	require_success(!ibv_modify_qp(qp, &(struct ibv_qp_attr){ .min_rnr_timer = 1 },
				       IBV_QP_MIN_RNR_TIMER));
}

static void query_qp(void)
{
	require_success(!ibv_query_qp(qp, &(struct ibv_qp_attr){}, IBV_QP_STATE,
				      &(struct ibv_qp_init_attr){}));
}

static void alloc_and_free_pd_1_0(void)
{
	require_success(!old_dealloc_pd(old_alloc_pd(old_context)));
}

static void poll_cq_1_0(void)
{
	require_success(!old_context->poll_cq(old_cq, 1, &(struct ibv_wc){}));
}

static void post_receives_1_0(void)
{
	struct old_recv_wr chain[] = { { &chain[1] }, { &chain[2] }, { &chain[3] }, {} }, *bad_wr;

	require_success(!old_context->post_recv(old_qp, chain, &bad_wr));
}

static void measure_shims(void)
{
	struct old_qp_init_attr init_attr = { .cap = { 1, 1024, 1, 1 }, IBV_QPT_RC };
	struct ibv_qp_attr attr;

	old_context = old_open_device(old_get_device_list(nullptr)[0]);
	old_pd = old_alloc_pd(old_context);
	init_attr.send_cq = init_attr.recv_cq = old_cq =
		old_create_cq(old_context, 16, nullptr, nullptr, 0);
	old_qp = old_create_qp(old_pd, &init_attr);
	require_success(!old_modify_qp(
		old_qp, &attr,
		init_transition_attr(&attr, IBV_QPT_RC, IBV_QPS_INIT, &endpoint->address, 0)));
	measure_operation("1.0: allocate and free a PD", "", alloc_and_free_pd_1_0);
	measure_operation("1.0: poll an empty CQ", "", poll_cq_1_0);
	measure_operation("1.0: post four receives", "", post_receives_1_0);
}

static void measure_registration_after_fork_init(void)
{
	if (!fork()) {
		require_success(!ibv_fork_init());
		endpoint = endpoint_open("rxe0");
		measure_operation("Register and deregister, after `ibv_fork_init`", "",
				  register_and_deregister_mr);
		_exit(0);
	}
	wait(nullptr);
}

static void measure_verbs(void)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "`ibv_query_pkey`", query_pkey },
		{ "`ibv_init_ah_from_wc`", init_ah_from_wc },
		{ "`ibv_query_gid`", query_gid },
		{ "`ibv_query_gid_table`", query_gid_table },
		{ "`ibv_query_port`", query_port },
		{ "`ibv_query_device_ex`", query_device },
		{ "`ibv_query_qp`", query_qp },
		{ "`ibv_modify_qp`", modify_qp },
		{ "Open and close a device", open_and_close_device },
		{ "Allocate and free a PD", alloc_and_free_pd },
		{ "Register and deregister", register_and_deregister_mr },
		{ "Create and destroy a CQ", create_and_destroy_cq },
		{ "Create and destroy an SRQ", create_and_destroy_srq },
		{ "Create and destroy a QP", create_and_destroy_qp },
		{ "Create and destroy an AH", create_and_destroy_ah },
	};
	struct rusage usage;

	measure_registration_after_fork_init();
	endpoint = endpoint_open("rxe0");
	qp = endpoint_create_qp(endpoint, IBV_QPT_RC, nullptr);
	connect_qp(qp, &endpoint->address, qp->qp_num);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		measure_operation(cases[i].name, "", cases[i].run);
	measure_shims();
	getrusage(RUSAGE_SELF, &usage);
	bench_report_result("Peak memory", usage.ru_maxrss, "KiB");
}

int main(int argc, char **argv)
{
	char label_suffix[32];

	if (argc > 1 && !strcmp(argv[1], "first"))
		return printf("%f\n", count_instructions(list_devices, 1)) < 0;
	require_expected_libibverbs();
	if (argc < 2) {
		measure_verbs();
		return 0;
	}
	snprintf(label_suffix, sizeof(label_suffix), ", devices: %s", argv[1]);
	measure_first_list(label_suffix);
	measure_operation("Later `ibv_get_device_list`", label_suffix, list_devices);
	endpoint = endpoint_open("rxe0");
	measure_operation("`ibv_resolve_eth_l2_from_gid`", label_suffix, resolve_l2_address);
	return 0;
}
