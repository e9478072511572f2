/* The capacity of queues, completion events, and shared receive queues. */
#include "groups.h"
#include "qp_pair.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <unistd.h>

static struct ibv_qp_cap get_qp_cap(struct ibv_qp *qp)
{
	struct ibv_qp_init_attr init_attr;
	struct ibv_qp_attr attr;

	assert_int_equal(ibv_query_qp(qp, &attr, IBV_QP_CAP, &init_attr), 0);
	return attr.cap;
}

static void post_send_stops_at_the_first_invalid_wr(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_qp_cap cap = get_qp_cap(pair->qp_a);
	struct ibv_sge sg_list[64] = { endpoint_make_sge(pair->a, 0, cap.max_inline_data + 1) };
	struct ibv_send_wr *bad_wr, valid_wr = build_send_wr(pair, IBV_WR_RDMA_WRITE, sg_list),
				    invalid_wr = valid_wr;

	valid_wr.next = &invalid_wr;
	invalid_wr.num_sge = cap.max_send_sge + 1;
	assert_int_equal(ibv_post_send(pair->qp_a, &valid_wr, &bad_wr), EINVAL);
	assert_ptr_equal(bad_wr, &invalid_wr);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	invalid_wr.num_sge = 1;
	invalid_wr.send_flags |= IBV_SEND_INLINE;
	assert_int_equal(try_post_send(pair->qp_a, invalid_wr), EINVAL);
}

static void post_recv_fails_when_the_queue_is_full(void **state)
{
	struct qp_pair *pair = *state;

	for (uint32_t i = get_qp_cap(pair->qp_b).max_recv_wr; i; i--)
		qp_pair_post_recv(pair, 8);
	assert_int_equal(try_post_recv(pair->qp_b, 0, endpoint_make_sge(pair->b, 0, 8)), ENOMEM);
}

/* 10.8.6 */
static void unsignalled_requests_fill_the_queue_until_one_is_polled(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_send_wr unsignalled_wr = build_send_wr(pair, IBV_WR_RDMA_WRITE, nullptr);

	unsignalled_wr.send_flags = 0;
	for (uint32_t i = get_qp_cap(pair->qp_a).max_send_wr - 1; i; i--)
		post_send(pair->qp_a, unsignalled_wr);
	assert_int_equal(ibv_req_notify_cq(pair->a->cq, 0), 0);
	qp_pair_post_send(pair, IBV_WR_RDMA_WRITE, 0);
	wait_until_readable(pair->a->channel->fd);
	if (is_requirement_enforced(
		    "frees a send queue entry before its completion is polled (10.8.6)"))
		assert_int_equal(try_post_send(pair->qp_a, unsignalled_wr), ENOMEM);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	post_send(pair->qp_a, unsignalled_wr);
}

static void consume_cq_event(const struct endpoint *endpoint)
{
	struct ibv_cq *cq;
	void *context;

	assert_int_equal(ibv_get_cq_event(endpoint->channel, &cq, &context), 0);
	ibv_ack_cq_events(cq, 1);
	assert_ptr_equal(cq, endpoint->cq);
	assert_ptr_equal(context, endpoint);
}

static void transfer_message(struct qp_pair *pair, unsigned int flags)
{
	struct ibv_send_wr wr = build_send_wr(pair, IBV_WR_SEND, nullptr);

	wr.send_flags |= flags;
	qp_pair_post_recv(pair, 8);
	post_send(pair->qp_a, wr);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
}

static void armed_cq_raises_one_event_for_the_next_completion(void **state)
{
	struct qp_pair *pair = *state;
	int fd = pair->b->channel->fd, epoll_fd = epoll_create1(0);
	struct epoll_event event = { EPOLLIN | EPOLLET };
	struct ibv_cq *cq;
	void *context;

	assert_int_equal(epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event), 0);
	for (int iteration = 0; iteration < 2; iteration++) {
		transfer_message(pair, 0);
		expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
		assert_int_equal(ibv_req_notify_cq(pair->b->cq, 0), 0);
		assert_false(is_readable(fd));
		transfer_message(pair, 0);
		assert_int_equal(epoll_wait(epoll_fd, &event, 1, TIMEOUT_S * 1000), 1);
		consume_cq_event(pair->b);
		expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	}
	assert_int_equal(fcntl(fd, F_SETFL, O_NONBLOCK), 0);
	assert_int_equal(ibv_get_cq_event(pair->b->channel, &cq, &context), -1);
	assert_int_equal(errno, EAGAIN);
	close(epoll_fd);
}

/* 11.4.2.2 */
static void solicited_arming_waits_for_the_flag_or_an_error(void **state)
{
	struct qp_pair *pair = *state;

	assert_int_equal(ibv_req_notify_cq(pair->b->cq, 1), 0);
	transfer_message(pair, 0);
	expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	assert_false(is_readable(pair->b->channel->fd));
	transfer_message(pair, IBV_SEND_SOLICITED);
	consume_cq_event(pair->b);
	assert_int_equal(ibv_req_notify_cq(pair->b->cq, 1), 0);
	qp_pair_post_recv(pair, 8);
	assert_int_equal(set_qp_state(pair->qp_b, IBV_QPS_ERR), 0);
	wait_until_readable(pair->b->channel->fd);
}

static void armed_cq_raises_its_event_after_long_polling(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_wc wc;

	for (int iteration = 0; iteration < 3; iteration++) {
		assert_int_equal(ibv_req_notify_cq(pair->b->cq, 0), 0);
		for (int i = 0; i < 1000; i++)
			assert_int_equal(ibv_poll_cq(pair->a->cq, 1, &wc), 0);
		qp_pair_post_send(pair, IBV_WR_RDMA_WRITE, 0);
		expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
		qp_pair_post_recv(pair, 8);
		qp_pair_post_send(pair, IBV_WR_SEND, 8);
		wait_until_readable(pair->b->channel->fd);
		consume_cq_event(pair->b);
		expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
		expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	}
}

/* UCX waits without polling again after it has armed a CQ. */
static void arming_reports_a_completion_that_arrived_since_the_last_event(void **state)
{
	struct qp_pair *pair = *state;
	int fd = pair->b->channel->fd;

	if (!is_requirement_enforced("raises no event for a completion that precedes the arming"))
		return;
	for (int solicited_only = 0; solicited_only < 2; solicited_only++) {
		transfer_message(pair, solicited_only ? IBV_SEND_SOLICITED : 0);
		transfer_message(pair, 0);
		assert_int_equal(ibv_req_notify_cq(pair->b->cq, solicited_only), 0);
		assert_true(is_readable(fd));
		consume_cq_event(pair->b);
		for (int i = 0; i < 2; i++)
			expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	}
	transfer_message(pair, IBV_SEND_SOLICITED);
	transfer_message(pair, 0);
	expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	assert_int_equal(ibv_req_notify_cq(pair->b->cq, 1), 0);
	assert_false(is_readable(fd));
	assert_int_equal(ibv_req_notify_cq(pair->b->cq, 0), 0);
	consume_cq_event(pair->b);
	assert_int_equal(ibv_req_notify_cq(pair->b->cq, 0), 0);
	assert_false(is_readable(fd));
}

/* Replaces A's QP with one that uses a new 3-entry CQ. Returns that CQ. */
static struct ibv_cq *create_small_cq(struct qp_pair *pair)
{
	struct endpoint endpoint = *pair->a;

	assert_non_null(endpoint.cq =
				ibv_create_cq(endpoint.context, 3, nullptr, endpoint.channel, 0));
	assert_int_equal(ibv_destroy_qp(pair->qp_a), 0);
	pair->qp_a = endpoint_create_qp(&endpoint, IBV_QPT_RC, nullptr);
	qp_pair_connect(pair, (struct attr_overrides){}, (struct attr_overrides){});
	return endpoint.cq;
}

static void destroy_small_cq(struct qp_pair *pair, struct ibv_cq *cq)
{
	assert_int_equal(ibv_destroy_cq(cq), EBUSY);
	assert_int_equal(ibv_destroy_qp(pair->qp_a), 0);
	pair->qp_a = nullptr;
	assert_int_equal(ibv_destroy_cq(cq), 0);
}

static void destroying_a_cq_discards_its_unread_event(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_cq *cq = create_small_cq(pair);

	assert_int_equal(ibv_req_notify_cq(cq, 0), 0);
	qp_pair_post_send(pair, IBV_WR_RDMA_WRITE, 8);
	wait_until_readable(pair->a->channel->fd);
	destroy_small_cq(pair, cq);
	assert_false(is_readable(pair->a->channel->fd));
}

static void overrun_fails_the_cq_and_its_qps(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_cq *cq = create_small_cq(pair);

	for (int i = 0; i <= cq->cqe; i++)
		qp_pair_post_send(pair, IBV_WR_RDMA_WRITE, 8);
	expect_event(pair->a->context, IBV_EVENT_CQ_ERR, cq);
	if (is_requirement_enforced("does not move the QPs of an overrun CQ to ERR (11.6.3.2)")) {
		expect_event(pair->a->context, IBV_EVENT_QP_FATAL, pair->qp_a);
		assert_int_equal(get_qp_state(pair->qp_a), IBV_QPS_ERR);
	}
	destroy_small_cq(pair, cq);
}

static void resizing_keeps_completions_in_order(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_cq *cq = create_small_cq(pair);
	struct qp_pair reversed = { pair->b, pair->a, pair->qp_b, pair->qp_a };
	void *context;

	for (int i = 0; i < 3; i++)
		assert_int_equal(try_post_recv(pair->qp_a, i, endpoint_make_sge(pair->a, 0, 8)), 0);
	for (int i = 0; i < 3; i++) {
		assert_int_equal(ibv_req_notify_cq(cq, 0), 0);
		qp_pair_post_send(&reversed, IBV_WR_SEND, 8);
		assert_int_equal(ibv_get_cq_event(pair->a->channel, &cq, &context), 0);
		ibv_ack_cq_events(cq, 1);
	}
	assert_int_equal(ibv_resize_cq(cq, 2), EINVAL);
	assert_int_equal(ibv_resize_cq(cq, 100), 0);
	assert_true(cq->cqe >= 100);
	for (int i = 0; i < 3; i++)
		expect_completion(cq, i, IBV_WC_SUCCESS);
	destroy_small_cq(pair, cq);
}

static void srq_supplies_receives_and_raises_one_limit_event(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_srq *srq =
		ibv_create_srq(pair->b->pd, &(struct ibv_srq_init_attr){ nullptr, { 8, 1 } });
	struct ibv_srq_attr attr = { .srq_limit = 3 };

	assert_non_null(srq);
	assert_int_equal(ibv_destroy_qp(pair->qp_b), 0);
	pair->qp_b = endpoint_create_qp(pair->b, IBV_QPT_RC, srq);
	qp_pair_connect(pair, (struct attr_overrides){}, (struct attr_overrides){});
	assert_int_not_equal(try_post_recv(pair->qp_b, 0, endpoint_make_sge(pair->b, 0, 8)), 0);
	for (int i = 0; i < 5; i++)
		post_srq_recv(srq, i, endpoint_make_sge(pair->b, 0, 8));
	assert_int_equal(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT), 0);
	for (int i = 0; i < 4; i++) {
		qp_pair_post_send(pair, IBV_WR_SEND, 8);
		assert_int_equal(expect_completion(pair->b->cq, i, IBV_WC_SUCCESS).qp_num,
				 pair->qp_b->qp_num);
		if (i == 2)
			expect_event(pair->b->context, IBV_EVENT_SRQ_LIMIT_REACHED, srq);
		assert_false(is_readable(pair->b->context->async_fd));
	}
	assert_int_equal(ibv_query_srq(srq, &attr), 0);
	assert_int_equal(attr.srq_limit, 0);
	attr.srq_limit = attr.max_wr + 1;
	assert_int_equal(ibv_modify_srq(srq, &attr, IBV_SRQ_LIMIT), EINVAL);

	assert_int_equal(set_qp_state(pair->qp_b, IBV_QPS_ERR), 0);
	if (is_requirement_enforced("raises no event for a failed QP's last receive (11.6.3.1)"))
		expect_event(pair->b->context, IBV_EVENT_QP_LAST_WQE_REACHED, pair->qp_b);
	expect_empty_cq(pair->b->cq);
	assert_int_equal(ibv_destroy_srq(srq), EBUSY);
	assert_int_equal(ibv_destroy_qp(pair->qp_b), 0);
	pair->qp_b = nullptr;
	assert_int_equal(ibv_destroy_srq(srq), 0);
}

int run_queue_tests(void)
{
	const struct CMUnitTest tests[] = {
		qp_pair_test(RC, post_send_stops_at_the_first_invalid_wr),
		qp_pair_test(RC, post_recv_fails_when_the_queue_is_full),
		qp_pair_test(RC, unsignalled_requests_fill_the_queue_until_one_is_polled),
		qp_pair_test(RC, armed_cq_raises_one_event_for_the_next_completion),
		qp_pair_test(RC, solicited_arming_waits_for_the_flag_or_an_error),
		qp_pair_test(RC, armed_cq_raises_its_event_after_long_polling),
		qp_pair_test(RC, arming_reports_a_completion_that_arrived_since_the_last_event),
		unconnected_qp_pair_test(RC, destroying_a_cq_discards_its_unread_event),
		unconnected_qp_pair_test(RC, overrun_fails_the_cq_and_its_qps),
		unconnected_qp_pair_test(RC, resizing_keeps_completions_in_order),
		unconnected_qp_pair_test(RC, srq_supplies_receives_and_raises_one_limit_event),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
