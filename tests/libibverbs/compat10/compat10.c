/* A program that uses only the symbols and layouts of libibverbs 1.0. */
#include "../fixture/path.h"
#include "support/support.h"
#include "verbs_1_0.h"

#include <poll.h>
#include <sched.h>
#include <string.h>
#include <time.h>

enum { MESSAGE_SIZE = 512, GRH_SIZE = 40, MAX_CHAIN_LENGTH = 100 };

static struct old_device **devices, *device;
static struct old_context *context;
static struct old_pd *pd;
static struct old_channel *channel;
static struct old_cq *cq;
static struct old_mr *mr;
static struct ibv_ah_attr address;
static struct {
	uint8_t source[MESSAGE_SIZE], target[GRH_SIZE + MESSAGE_SIZE];
} memory __attribute__((aligned(8)));

static bool is_original_library(void)
{
	return getenv("VERBS_LIBDIR");
}

static int create_shared_objects(void **state)
{
	struct ibv_port_attr port;
	union ibv_gid gid;
	int count;

	assert_non_null(devices = old_get_device_list(&count));
	for (int i = 0; i < count; i++)
		if (!strcmp(old_get_device_name(devices[i]), get_test_device_name()))
			device = devices[i];
	assert_non_null(device);
	assert_non_null(context = old_open_device(device));
	assert_non_null(pd = old_alloc_pd(context));
	assert_non_null(mr = old_reg_mr(pd, &memory, sizeof(memory), TEST_ACCESS));
	/* The original crashes on a 1.0 context here, and requires the one in `abi_compat`. */
	assert_non_null(channel = old_create_comp_channel(
				is_original_library() ? context->abi_compat : context));
	assert_non_null(cq = old_create_cq(context, 2 * MAX_CHAIN_LENGTH, &memory, channel, 0));
	assert_int_equal(old_query_port(context, TEST_PORT, &port), 0);
	assert_int_equal(old_query_gid(context, TEST_PORT, get_test_gid_index(&port), &gid), 0);
	address = make_loopback_ah_attr(&port, &gid);
	return 0;
}

/* A test, because cmocka does not count a failure in a group's teardown. */
static void shared_objects_are_destroyed(void **state)
{
	assert_int_equal(old_destroy_comp_channel(channel), EBUSY);
	assert_int_equal(old_destroy_cq(cq), 0);
	assert_int_equal(old_destroy_comp_channel(channel), 0);
	assert_int_equal(old_dealloc_pd(pd), EBUSY);
	assert_int_equal(old_dereg_mr(mr), 0);
	assert_int_equal(old_dealloc_pd(pd), 0);
	old_free_device_list(devices);
	assert_int_equal(old_close_device(context), 0);
}

static struct old_qp *create_qp(enum ibv_qp_type type, struct old_srq *srq)
{
	struct old_qp_init_attr attr = {
		&address, cq, cq, srq, { MAX_CHAIN_LENGTH, MAX_CHAIN_LENGTH, 1, 1 }, type
	};
	struct old_qp *qp = old_create_qp(pd, &attr);

	assert_non_null(qp);
	return qp;
}

/* Creates a QP connected to itself, randomizes memory.source and clears memory.target. */
static struct old_qp *create_loopback_qp(enum ibv_qp_type type, struct old_srq *srq)
{
	static uint64_t seed;
	struct old_qp *qp = create_qp(type, srq);

	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++) {
		struct ibv_qp_attr attr;
		int mask = init_transition_attr(&attr, type, state, &address, qp->qp_num);

		assert_int_equal(old_modify_qp(qp, &attr, mask), 0);
	}
	for (size_t i = 0; i < MESSAGE_SIZE; i++)
		memory.source[i] = get_next_random(&seed);
	memset(memory.target, 0, sizeof(memory.target));
	return qp;
}

static struct ibv_wc poll_completion(void)
{
	time_t deadline = time(nullptr) + TIMEOUT_S;
	struct ibv_wc wc = { .status = IBV_WC_GENERAL_ERR };

	while (!context->poll_cq(cq, 1, &wc) && time(nullptr) < deadline)
		sched_yield();
	assert_int_equal(wc.status, IBV_WC_SUCCESS);
	return wc;
}

static struct ibv_sge make_sge(void *start, uint32_t length)
{
	return (struct ibv_sge){ (uintptr_t)start, length, mr->lkey };
}

static void post_send(struct old_qp *qp, struct old_send_wr wr, struct ibv_sge sge)
{
	struct old_send_wr *bad_wr;

	wr.sg_list = &sge;
	wr.num_sge = 1;
	assert_int_equal(context->post_send(qp, &wr, &bad_wr), 0);
}

static void post_recv(struct old_qp *qp, uint64_t id)
{
	struct ibv_sge sge = make_sge(memory.target, sizeof(memory.target));
	struct old_recv_wr wr = { nullptr, id, &sge, 1 }, *bad_wr;

	assert_int_equal(qp->srq ? context->post_srq_recv(qp->srq, &wr, &bad_wr)
				 : context->post_recv(qp, &wr, &bad_wr),
			 0);
}

static void queries_return_the_device_attributes(void **state)
{
	struct ibv_device_attr attr;
	uint16_t pkey = 0;

	assert_int_equal(old_query_device(context, &attr), 0);
	assert_true(attr.node_guid);
	assert_int_equal(attr.node_guid, old_get_device_guid(device));
	assert_int_equal(old_query_pkey(context, TEST_PORT, 0, &pkey), 0);
	assert_int_equal(pkey, 0xffff);
	assert_ptr_equal(context->device, device);
	assert_ptr_equal(pd->context, context);
	assert_ptr_equal(mr->context, context);
	assert_ptr_equal(mr->pd, pd);
	assert_ptr_equal(cq->context, context);
	assert_ptr_equal(cq->cq_context, &memory);
	assert_true(cq->cqe >= 2 * MAX_CHAIN_LENGTH);
	assert_int_equal(old_resize_cq(cq, 4 * MAX_CHAIN_LENGTH), 0);
}

static void send_delivers_payload_and_immediate_data(void **state)
{
	struct old_qp *qp = create_loopback_qp(IBV_QPT_RC, nullptr);
	struct ibv_wc wc;

	post_recv(qp, 7);
	post_send(qp,
		  (struct old_send_wr){ .opcode = IBV_WR_SEND_WITH_IMM, .imm_data = 0x01020304 },
		  make_sge(memory.source, MESSAGE_SIZE));
	wc = poll_completion();
	assert_int_equal(wc.wr_id, 7);
	assert_int_equal(wc.byte_len, MESSAGE_SIZE);
	assert_int_equal(wc.qp_num, qp->qp_num);
	assert_int_equal(wc.imm_data, 0x01020304);
	assert_memory_equal(memory.target, memory.source, MESSAGE_SIZE);
	assert_int_equal(old_destroy_qp(qp), 0);
}

static void expect_rdma_transfer(struct old_qp *qp, enum ibv_wr_opcode opcode, void *local,
				 void *remote)
{
	struct old_send_wr wr = { .wr_id = opcode,
				  .opcode = opcode,
				  .send_flags = IBV_SEND_SIGNALED };

	wr.wr.rdma.remote_addr = (uintptr_t)remote;
	wr.wr.rdma.rkey = mr->rkey;
	memset(memory.target, 0, MESSAGE_SIZE);
	post_send(qp, wr, make_sge(local, MESSAGE_SIZE));
	assert_int_equal(poll_completion().wr_id, opcode);
	assert_memory_equal(memory.target, memory.source, MESSAGE_SIZE);
}

static void write_read_and_atomics_access_remote_memory(void **state)
{
	struct old_qp *qp = create_loopback_qp(IBV_QPT_RC, nullptr);
	struct old_send_wr swap = { .opcode = IBV_WR_ATOMIC_CMP_AND_SWP, IBV_SEND_SIGNALED };
	uint64_t old_value, new_value = 0x1122334455667788;

	expect_rdma_transfer(qp, IBV_WR_RDMA_WRITE, memory.source, memory.target);
	expect_rdma_transfer(qp, IBV_WR_RDMA_READ, memory.target, memory.source);
	memcpy(&old_value, memory.source, sizeof(old_value));
	swap.wr.atomic = (typeof(swap.wr.atomic)){ (uintptr_t)memory.source, old_value, new_value,
						   mr->rkey };
	post_send(qp, swap, make_sge(memory.target + 8, 8));
	poll_completion();
	assert_memory_equal(memory.source, &new_value, 8);
	assert_memory_equal(memory.target + 8, &old_value, 8);
	assert_int_equal(old_destroy_qp(qp), 0);
}

static void ud_send_uses_a_1_0_address_handle(void **state)
{
	union ibv_gid mcast_gid = { .raw = { 0xff, 0x0e, [15] = 1 } };
	struct old_qp *qp = create_loopback_qp(IBV_QPT_UD, nullptr);
	struct old_ah *ah = old_create_ah(pd, &address);

	assert_non_null(ah);
	assert_ptr_equal(ah->context, context);
	assert_ptr_equal(ah->pd, pd);
	post_recv(qp, 8);
	post_send(qp,
		  (struct old_send_wr){ .opcode = IBV_WR_SEND,
					.wr.ud = { ah, qp->qp_num, TEST_QKEY } },
		  make_sge(memory.source, MESSAGE_SIZE));
	assert_int_equal(poll_completion().byte_len, GRH_SIZE + MESSAGE_SIZE);
	assert_memory_equal(memory.target + GRH_SIZE, memory.source, MESSAGE_SIZE);
	assert_int_equal(old_attach_mcast(qp, &mcast_gid, 0xc001), 0);
	assert_int_equal(old_detach_mcast(qp, &mcast_gid, 0xc001), 0);
	assert_int_equal(old_destroy_qp(qp), 0);
	assert_int_equal(old_destroy_ah(ah), 0);
}

static void srq_receives_and_raises_the_limit_event(void **state)
{
	struct ibv_srq_init_attr init_attr = { &context, { .max_wr = 8, .max_sge = 1 } };
	struct old_srq *srq = old_create_srq(pd, &init_attr);
	struct old_qp *qp = create_loopback_qp(IBV_QPT_RC, srq);
	struct ibv_srq_attr limit = { .srq_limit = 2 };
	struct old_qp_init_attr queried_init_attr;
	struct ibv_async_event event;
	struct ibv_qp_attr attr;

	assert_non_null(srq);
	assert_ptr_equal(srq->context, context);
	assert_ptr_equal(srq->pd, pd);
	assert_ptr_equal(srq->srq_context, &context);
	post_recv(qp, 9);
	post_recv(qp, 10);
	assert_int_equal(old_modify_srq(srq, &limit, IBV_SRQ_LIMIT), 0);
	limit.srq_limit = 0;
	assert_int_equal(old_query_srq(srq, &limit), 0);
	assert_int_equal(limit.srq_limit, 2);
	post_send(qp, (struct old_send_wr){ .opcode = IBV_WR_SEND },
		  make_sge(memory.source, MESSAGE_SIZE));
	assert_int_equal(poll_completion().wr_id, 9);
	assert_memory_equal(memory.target, memory.source, MESSAGE_SIZE);

	assert_int_equal(old_get_async_event(context, &event), 0);
	assert_int_equal(event.event_type, IBV_EVENT_SRQ_LIMIT_REACHED);
	assert_ptr_equal(event.element.srq, srq);
	old_ack_async_event(&event);

	assert_int_equal(
		old_query_qp(qp, &attr, IBV_QP_STATE | IBV_QP_DEST_QPN, &queried_init_attr), 0);
	assert_int_equal(attr.qp_state, IBV_QPS_RTS);
	assert_int_equal(attr.dest_qp_num, qp->qp_num);
	assert_ptr_equal(queried_init_attr.qp_context, &address);
	assert_ptr_equal(queried_init_attr.send_cq, cq);
	assert_ptr_equal(queried_init_attr.recv_cq, cq);
	assert_ptr_equal(queried_init_attr.srq, srq);
	assert_int_equal(queried_init_attr.qp_type, IBV_QPT_RC);
	assert_int_equal(old_destroy_qp(qp), 0);
	assert_int_equal(old_destroy_srq(srq), 0);
}

static void completion_event_returns_the_1_0_cq(void **state)
{
	struct old_qp *qp = create_loopback_qp(IBV_QPT_RC, nullptr);
	struct old_cq *event_cq;
	void *cq_context;

	assert_int_equal(context->req_notify_cq(cq, 0), 0);
	expect_rdma_transfer(qp, IBV_WR_RDMA_WRITE, memory.source, memory.target);
	if (!is_original_library())
		assert_int_equal(poll(&(struct pollfd){ channel->fd, POLLIN }, 1, TIMEOUT_S * 1000),
				 1);
	assert_int_equal(old_get_cq_event(channel, &event_cq, &cq_context), 0);
	assert_ptr_equal(event_cq, cq);
	assert_ptr_equal(cq_context, &memory);
	old_ack_cq_events(cq, 1);
	assert_int_equal(old_destroy_qp(qp), 0);
}

static void overrun_event_returns_the_1_0_cq(void **state)
{
	struct old_cq *shared_cq = cq,
		      *small_cq = cq = old_create_cq(context, 1, nullptr, nullptr, 0);
	struct old_qp *qp = create_loopback_qp(IBV_QPT_RC, nullptr);
	struct old_send_wr wr = { .opcode = IBV_WR_RDMA_WRITE, IBV_SEND_SIGNALED }, *bad_wr;
	struct ibv_async_event event;

	cq = shared_cq;
	for (int i = 0; i < MAX_CHAIN_LENGTH && !context->post_send(qp, &wr, &bad_wr);)
		i++;
	do {
		assert_int_equal(old_get_async_event(context, &event), 0);
		old_ack_async_event(&event);
		assert_ptr_equal(event.element.cq,
				 event.event_type == IBV_EVENT_CQ_ERR ? (void *)small_cq : qp);
	} while (event.event_type != IBV_EVENT_CQ_ERR);
	assert_int_equal(old_destroy_qp(qp), 0);
	assert_int_equal(old_destroy_cq(small_cq), 0);
}

/* Posts chains of `length` WRs whose last has too many SGEs. All earlier WRs must complete. */
static void post_chains(int length)
{
	struct old_qp *qp = create_loopback_qp(IBV_QPT_RC, nullptr);
	static struct ibv_sge sources[64], targets[64];
	struct old_send_wr sends[MAX_CHAIN_LENGTH], *bad_send = nullptr;
	struct old_recv_wr receives[MAX_CHAIN_LENGTH], *bad_receive = nullptr;

	sources[0] = make_sge(memory.source, MESSAGE_SIZE);
	targets[0] = make_sge(memory.target, MESSAGE_SIZE);
	for (int i = 0; i < length; i++) {
		bool is_last = i == length - 1;
		int count = is_last ? ARRAY_SIZE(sources) : 1;

		receives[i] = (struct old_recv_wr){ is_last ? nullptr : &receives[i + 1], i,
						    targets, count };
		sends[i] = (struct old_send_wr){ is_last ? nullptr : &sends[i + 1], i, sources,
						 count, IBV_WR_SEND };
	}
	assert_int_not_equal(context->post_recv(qp, receives, &bad_receive), 0);
	assert_ptr_equal(bad_receive, &receives[length - 1]);
	assert_int_not_equal(context->post_send(qp, sends, &bad_send), 0);
	assert_ptr_equal(bad_send, &sends[length - 1]);
	for (int i = 0; i < length - 1; i++)
		assert_int_equal(poll_completion().wr_id, i);
	assert_int_equal(old_destroy_qp(qp), 0);
}

static void bad_wr_points_to_the_failed_1_0_wr(void **state)
{
	post_chains(1);
	post_chains(3);
	post_chains(MAX_CHAIN_LENGTH);
}

/*
 * The original overruns the port attributes, leaves the checked context and QP members unset, and
 * crashes when it queries a QP without an SRQ.
 */
static void old_structs_are_filled_and_never_overrun(void **state)
{
	struct ibv_port_attr *port;
	struct old_qp_init_attr queried_init_attr;
	struct ibv_qp_attr attr;
	struct old_qp *qp;

	if (is_original_library())
		skip();
	port = alloc_guarded_buffer(OLD_PORT_ATTR_SIZE);
	assert_int_equal(old_query_port(context, TEST_PORT, port), 0);
	assert_int_equal(port->state, IBV_PORT_ACTIVE);
	free_guarded_buffer(port, OLD_PORT_ATTR_SIZE);
	qp = create_loopback_qp(IBV_QPT_RC, nullptr);
	assert_true(context->async_fd > 2);
	assert_true(context->num_comp_vectors > 0);
	assert_int_equal(qp->state, IBV_QPS_RTS);
	assert_int_equal(old_query_qp(qp, &attr, IBV_QP_STATE, &queried_init_attr), 0);
	assert_null(queried_init_attr.srq);
	assert_int_equal(old_destroy_qp(qp), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(queries_return_the_device_attributes),
		cmocka_unit_test(send_delivers_payload_and_immediate_data),
		cmocka_unit_test(write_read_and_atomics_access_remote_memory),
		cmocka_unit_test(ud_send_uses_a_1_0_address_handle),
		cmocka_unit_test(srq_receives_and_raises_the_limit_event),
		cmocka_unit_test(completion_event_returns_the_1_0_cq),
		cmocka_unit_test(bad_wr_points_to_the_failed_1_0_wr),
		cmocka_unit_test(old_structs_are_filled_and_never_overrun),
		cmocka_unit_test(overrun_event_returns_the_1_0_cq),
		cmocka_unit_test(shared_objects_are_destroyed),
	};

	require_expected_libibverbs();
	return cmocka_run_group_tests(tests, create_shared_objects, nullptr);
}
