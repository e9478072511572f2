#include "qp_pair.h"

#include <poll.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

int qp_pair_setup(void **state)
{
	intptr_t type = (intptr_t)*state;
	struct qp_pair *pair = calloc(1, sizeof(*pair));

	assert_non_null(pair);
	pair->a = endpoint_open(get_test_device_name());
	pair->b = endpoint_open(get_test_device_name());
	pair->qp_a = endpoint_create_qp(pair->a, labs(type), nullptr);
	pair->qp_b = endpoint_create_qp(pair->b, labs(type), nullptr);
	assert_non_null(pair->ah = ibv_create_ah(pair->a->pd, &pair->b->address));
	if (type > 0)
		qp_pair_connect(pair, (struct attr_overrides){}, (struct attr_overrides){});
	*state = pair;
	return 0;
}

int qp_pair_teardown(void **state)
{
	struct qp_pair *pair = *state;

	assert_int_equal(ibv_destroy_ah(pair->ah), 0);
	assert_int_equal(pair->qp_a ? ibv_destroy_qp(pair->qp_a) : 0, 0);
	assert_int_equal(pair->qp_b ? ibv_destroy_qp(pair->qp_b) : 0, 0);
	endpoint_close(pair->a);
	endpoint_close(pair->b);
	free(pair);
	return 0;
}

bool is_requirement_enforced(const char *deviation)
{
	if (strncmp(get_test_device_name(), "rxe", strlen("rxe")) != 0 || getenv("VERBS_STRICT"))
		return true;
	printf("Soft-RoCE %s\n", deviation);
	return false;
}

void connect_qp_with_overrides(struct ibv_qp *qp, const struct ibv_ah_attr *address,
			       uint32_t dest_qp_num, struct attr_overrides overrides)
{
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= (overrides.last_state ?: IBV_QPS_RTS);
	     state++) {
		struct ibv_qp_attr attr;
		int mask = init_transition_attr(&attr, qp->qp_type, state, address, dest_qp_num);

		attr.sq_psn = overrides.sq_psn;
		attr.rq_psn = overrides.rq_psn;
		attr.qp_access_flags &= ~overrides.denied_access;
		attr.timeout = overrides.timeout ?: attr.timeout;
		attr.retry_cnt = overrides.retry_cnt ?: attr.retry_cnt;
		attr.min_rnr_timer = overrides.min_rnr_timer ?: attr.min_rnr_timer;
		attr.path_mtu = overrides.path_mtu ?: attr.path_mtu;
		attr.rnr_retry = overrides.limit_rnr_retries ? 2 : attr.rnr_retry;
		attr.max_dest_rd_atomic =
			overrides.no_responder_resources ? 0 : attr.max_dest_rd_atomic;
		assert_int_equal(ibv_modify_qp(qp, &attr, mask), 0);
	}
}

void qp_pair_connect(struct qp_pair *pair, struct attr_overrides overrides_a,
		     struct attr_overrides overrides_b)
{
	connect_qp_with_overrides(pair->qp_a, &pair->b->address, pair->qp_b->qp_num, overrides_a);
	connect_qp_with_overrides(pair->qp_b, &pair->a->address, pair->qp_a->qp_num, overrides_b);
}

int set_qp_state(struct ibv_qp *qp, enum ibv_qp_state state)
{
	return ibv_modify_qp(qp, &(struct ibv_qp_attr){ state }, IBV_QP_STATE);
}

enum ibv_qp_state get_qp_state(struct ibv_qp *qp)
{
	struct ibv_qp_init_attr init_attr;
	struct ibv_qp_attr attr;

	assert_int_equal(ibv_query_qp(qp, &attr, IBV_QP_STATE, &init_attr), 0);
	return attr.qp_state;
}

void wait_for_qp_state(struct ibv_qp *qp, enum ibv_qp_state state)
{
	time_t deadline = time(nullptr) + TIMEOUT_S;

	while (get_qp_state(qp) != state && time(nullptr) < deadline)
		usleep(100);
	assert_int_equal(get_qp_state(qp), state);
}

struct ibv_send_wr build_send_wr(const struct qp_pair *pair, enum ibv_wr_opcode opcode,
				 struct ibv_sge *sge)
{
	struct ibv_send_wr wr = {
		SEND_ID, nullptr, sge, sge != nullptr, opcode, IBV_SEND_SIGNALED
	};
	uint64_t address = (uintptr_t)pair->b->buffer;

	if (pair->qp_a->qp_type == IBV_QPT_UD)
		wr.wr.ud = (typeof(wr.wr.ud)){ pair->ah, pair->qp_b->qp_num, TEST_QKEY };
	else if (opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		wr.wr.atomic = (typeof(wr.wr.atomic)){ address, .rkey = pair->b->mr->rkey };
	else
		wr.wr.rdma = (typeof(wr.wr.rdma)){ address, pair->b->mr->rkey };
	return wr;
}

int try_post_send(struct ibv_qp *qp, struct ibv_send_wr wr)
{
	struct ibv_send_wr *bad_wr;

	return ibv_post_send(qp, &wr, &bad_wr);
}

void post_send(struct ibv_qp *qp, struct ibv_send_wr wr)
{
	assert_int_equal(try_post_send(qp, wr), 0);
}

int try_post_recv(struct ibv_qp *qp, uint64_t wr_id, struct ibv_sge sge)
{
	struct ibv_recv_wr *bad_wr, wr = { wr_id, nullptr, &sge, 1 };

	return ibv_post_recv(qp, &wr, &bad_wr);
}

void qp_pair_post_send(const struct qp_pair *pair, enum ibv_wr_opcode opcode, uint32_t length)
{
	struct ibv_sge sge = endpoint_make_sge(pair->a, 0, length);

	post_send(pair->qp_a, build_send_wr(pair, opcode, length ? &sge : nullptr));
}

void qp_pair_post_recv(const struct qp_pair *pair, uint32_t length)
{
	assert_int_equal(
		try_post_recv(pair->qp_b, RECEIVE_ID, endpoint_make_sge(pair->b, 0, length)), 0);
}

void post_srq_recv(struct ibv_srq *srq, uint64_t wr_id, struct ibv_sge sge)
{
	struct ibv_recv_wr *bad_wr, wr = { wr_id, nullptr, &sge, 1 };

	assert_int_equal(ibv_post_srq_recv(srq, &wr, &bad_wr), 0);
}

struct ibv_wc expect_completion(struct ibv_cq *cq, uint64_t wr_id, enum ibv_wc_status status)
{
	struct ibv_wc wc = wait_for_completion(cq);

	assert_string_equal(ibv_wc_status_str(wc.status), ibv_wc_status_str(status));
	assert_int_equal(wc.wr_id, wr_id);
	return wc;
}

void expect_local_error(struct ibv_cq *cq, uint64_t wr_id, enum ibv_wc_status status)
{
	struct ibv_wc wc = wait_for_completion(cq);

	assert_int_equal(wc.wr_id, wr_id);
	if (wc.status != IBV_WC_LOC_QP_OP_ERR ||
	    is_requirement_enforced("reports an operation error for a bad length or lkey (11.6.2)"))
		assert_string_equal(ibv_wc_status_str(wc.status), ibv_wc_status_str(status));
}

void expect_empty_cq(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	assert_int_equal(ibv_poll_cq(cq, 1, &wc), 0);
}

void expect_event(struct ibv_context *context, enum ibv_event_type type, const void *element)
{
	struct ibv_async_event event;

	wait_until_readable(context->async_fd);
	assert_int_equal(ibv_get_async_event(context, &event), 0);
	ibv_ack_async_event(&event);
	assert_string_equal(ibv_event_type_str(event.event_type), ibv_event_type_str(type));
	assert_ptr_equal(event.element.qp, element);
}

bool is_readable(int fd)
{
	return poll(&(struct pollfd){ fd, POLLIN }, 1, 0) == 1;
}

void fill_pattern(uint8_t *bytes, size_t size, uint64_t seed)
{
	for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
		uint64_t value = get_next_random(&seed);

		memcpy(bytes + offset, &value, MIN(sizeof(value), size - offset));
	}
}

bool has_pattern(const uint8_t *bytes, size_t size, uint64_t seed)
{
	for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
		uint64_t value = get_next_random(&seed);

		if (memcmp(bytes + offset, &value, MIN(sizeof(value), size - offset)) != 0)
			return false;
	}
	return true;
}

bool is_zero(const uint8_t *bytes, size_t size)
{
	return !size || (!*bytes && !memcmp(bytes, bytes + 1, size - 1));
}
