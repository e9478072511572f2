/* Each object type that Soft-RoCE supports, used as its manual page specifies. */
#include "guest.h"

#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WRITE_SIZE = 1000, TARGET_OFFSET = 4096 };

static struct ibv_qp *create_loopback_qp(struct endpoint *endpoint, struct ibv_srq *srq)
{
	struct ibv_qp *qp = endpoint_create_qp(endpoint, IBV_QPT_RC, srq);

	connect_qp(qp, &endpoint->address, qp->qp_num);
	return qp;
}

/* RDMA-writes `source` to TARGET_OFFSET in the endpoint's buffer, and verifies the data. */
static void expect_write(struct endpoint *endpoint, struct ibv_qp *qp, void *source, uint32_t lkey,
			 uint64_t remote_addr, uint32_t rkey)
{
	static uint8_t pattern;
	struct ibv_sge sge = { (uintptr_t)memset(source, ++pattern, WRITE_SIZE), WRITE_SIZE, lkey };
	struct ibv_send_wr *bad_wr, wr = {
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { remote_addr, rkey },
	};

	assert_int_equal(ibv_post_send(qp, &wr, &bad_wr), 0);
	assert_int_equal(wait_for_completion(qp->send_cq).status, IBV_WC_SUCCESS);
	assert_memory_equal(endpoint->buffer + TARGET_OFFSET, source, WRITE_SIZE);
}

static void expect_default_write(struct endpoint *endpoint, struct ibv_qp *qp)
{
	expect_write(endpoint, qp, endpoint->buffer, endpoint->mr->lkey,
		     (uintptr_t)endpoint->buffer + TARGET_OFFSET, endpoint->mr->rkey);
}

static void mr_accepts_an_iova_and_optional_access_flags(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_qp *qp = create_loopback_qp(endpoint, nullptr);
	struct ibv_mr *mr = ibv_reg_mr_iova(endpoint->pd, endpoint->buffer, ENDPOINT_BUFFER_SIZE,
					    0x10000, TEST_ACCESS | IBV_ACCESS_RELAXED_ORDERING);

	assert_non_null(mr);
	assert_ptr_equal(mr->addr, endpoint->buffer);
	assert_int_equal(mr->length, ENDPOINT_BUFFER_SIZE);
	expect_write(endpoint, qp, endpoint->buffer, endpoint->mr->lkey, 0x10000 + TARGET_OFFSET,
		     mr->rkey);
	assert_int_equal(ibv_dereg_mr(mr), 0);
	assert_int_equal(ibv_destroy_qp(qp), 0);
}

#ifdef IBV_DEVICE_CC_DMA_BOUNCE
static void verbs_newer_than_the_provider_fall_back_or_fail(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_qp *qp = create_loopback_qp(endpoint, nullptr);
	struct ibv_buf *buf;
	uint8_t *memory = ibv_alloc_buf(endpoint->pd, TARGET_OFFSET, &buf);
	struct ibv_mr *mr = ibv_reg_buf_mr(endpoint->pd, buf, memory + 8, WRITE_SIZE, 0);
	uint64_t speed;

	assert_non_null(mr);
	assert_ptr_equal(mr->addr, memory + 8);
	expect_write(endpoint, qp, memory + 8, mr->lkey,
		     (uintptr_t)endpoint->buffer + TARGET_OFFSET, endpoint->mr->rkey);
	assert_null(ibv_reg_buf_mr(endpoint->pd, buf, memory + 8, TARGET_OFFSET, 0));
	assert_int_equal(errno, EINVAL);
	assert_int_equal(ibv_export_buf_dmabuf_fd(buf), -1);
	assert_int_equal(errno, ENODATA);
	assert_int_equal(ibv_dereg_mr(mr), 0);
	assert_int_equal(ibv_destroy_qp(qp), 0);
	ibv_free_buf(buf);
	assert_int_equal(ibv_query_port_speed(endpoint->context, TEST_PORT, &speed), EOPNOTSUPP);
	assert_null(ibv_alloc_dmah(endpoint->context, &(struct ibv_dmah_init_attr){}));
	assert_int_equal(errno, EOPNOTSUPP);
}
#endif

static void extended_qp_posts_and_basic_qp_has_no_qp_ex(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = endpoint->cq,
		.recv_cq = endpoint->cq,
		.cap = { 1, 1, 1, 1 },
		.qp_type = IBV_QPT_RC,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
		.pd = endpoint->pd,
		.send_ops_flags = IBV_QP_EX_WITH_RDMA_WRITE,
	};
	struct ibv_qp *basic_qp = create_loopback_qp(endpoint, nullptr),
		      *qp = ibv_create_qp_ex(endpoint->context, &attr);
	struct ibv_qp_ex *qp_ex;

	assert_null(ibv_qp_to_qp_ex(basic_qp));
	assert_non_null(qp);
	assert_non_null(qp_ex = ibv_qp_to_qp_ex(qp));
	connect_qp(qp, &endpoint->address, qp->qp_num);
	memset(endpoint->buffer, 0x5a, WRITE_SIZE);
	ibv_wr_start(qp_ex);
	qp_ex->wr_flags = IBV_SEND_SIGNALED;
	ibv_wr_rdma_write(qp_ex, endpoint->mr->rkey, (uintptr_t)endpoint->buffer + TARGET_OFFSET);
	ibv_wr_set_sge(qp_ex, endpoint->mr->lkey, (uintptr_t)endpoint->buffer, WRITE_SIZE);
	assert_int_equal(ibv_wr_complete(qp_ex), 0);
	assert_int_equal(wait_for_completion(endpoint->cq).status, IBV_WC_SUCCESS);
	assert_memory_equal(endpoint->buffer + TARGET_OFFSET, endpoint->buffer, WRITE_SIZE);
	assert_int_equal(ibv_destroy_qp(qp), 0);
	assert_int_equal(ibv_destroy_qp(basic_qp), 0);
}

static void *destroy_cq(void *cq)
{
	return (void *)(uintptr_t)ibv_destroy_cq(cq);
}

static void destroy_cq_blocks_until_events_are_acknowledged(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_cq_init_attr_ex attr = { .cqe = 4,
					    .cq_context = &attr,
					    .channel = endpoint->channel };
	struct ibv_cq *endpoint_cq = endpoint->cq, *event_cq;
	struct ibv_cq *cq = endpoint->cq =
		ibv_cq_ex_to_cq(ibv_create_cq_ex(endpoint->context, &attr));
	struct ibv_qp *qp = create_loopback_qp(endpoint, nullptr);
	struct timespec deadline;
	pthread_t destroy_thread;
	void *result;

	endpoint->cq = endpoint_cq;
	assert_non_null(cq);
	assert_int_equal(ibv_req_notify_cq(cq, 0), 0);
	expect_default_write(endpoint, qp);
	wait_until_readable(endpoint->channel->fd);
	assert_int_equal(ibv_get_cq_event(endpoint->channel, &event_cq, &result), 0);
	assert_ptr_equal(event_cq, cq);
	assert_ptr_equal(result, &attr);
	assert_int_equal(ibv_destroy_cq(cq), EBUSY);
	assert_int_equal(ibv_destroy_qp(qp), 0);

	assert_int_equal(pthread_create(&destroy_thread, nullptr, destroy_cq, cq), 0);
	timespec_get(&deadline, TIME_UTC);
	deadline.tv_sec++;
	assert_int_equal(pthread_timedjoin_np(destroy_thread, &result, &deadline), ETIMEDOUT);
	ibv_ack_cq_events(cq, 1);
	assert_int_equal(pthread_join(destroy_thread, &result), 0);
	assert_null(result);
}

static void qp_event_identifies_its_qp(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_qp *qp = create_loopback_qp(endpoint, nullptr);
	struct ibv_qp_attr sqd_attr = { .qp_state = IBV_QPS_SQD, .en_sqd_async_notify = 1 };
	struct ibv_async_event event;

	assert_int_equal(fcntl(endpoint->context->async_fd, F_SETFL, O_NONBLOCK), 0);
	assert_int_equal(ibv_get_async_event(endpoint->context, &event), -1);
	assert_int_equal(errno, EAGAIN);
	assert_int_equal(ibv_modify_qp(qp, &sqd_attr, IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY),
			 0);
	assert_int_equal(qp->state, IBV_QPS_SQD);
	wait_until_readable(endpoint->context->async_fd);
	assert_int_equal(ibv_get_async_event(endpoint->context, &event), 0);
	assert_int_equal(event.event_type, IBV_EVENT_SQ_DRAINED);
	assert_ptr_equal(event.element.qp, qp);
	ibv_ack_async_event(&event);
	assert_int_equal(ibv_destroy_qp(qp), 0);
}

static void kernel_errors_propagate_to_the_caller(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_qp *qp = endpoint_create_qp(endpoint, IBV_QPT_RC, nullptr);
	struct ibv_port_attr port;

	assert_null(ibv_reg_mr(endpoint->pd, (void *)4096, WRITE_SIZE, TEST_ACCESS));
	assert_int_equal(errno, EFAULT);
	assert_null(ibv_create_cq(endpoint->context, INT32_MAX, nullptr, nullptr, 0));
	assert_int_equal(errno, EINVAL);
	assert_int_equal(ibv_query_port(endpoint->context, 9, &port), EINVAL);
	assert_int_equal(ibv_modify_qp(qp, &(struct ibv_qp_attr){ IBV_QPS_RTS }, IBV_QP_STATE),
			 EINVAL);
	assert_int_equal(qp->state, IBV_QPS_RESET);
	assert_int_equal(ibv_dealloc_pd(endpoint->pd), EBUSY);
	assert_int_equal(ibv_destroy_comp_channel(endpoint->channel), EBUSY);
	assert_null(ibv_import_device(endpoint->context->cmd_fd));
	assert_int_equal(errno, EOPNOTSUPP);
	assert_null(ibv_import_device(endpoint->channel->fd));
	assert_int_equal(errno, EINVAL);
	assert_int_equal(ibv_destroy_qp(qp), 0);
}

static void objects_remain_valid_after_fork_and_child_writes(void **state)
{
	struct endpoint *endpoint = *state;
	struct ibv_qp *qp = create_loopback_qp(endpoint, nullptr);
	pid_t child = fork();
	int status;

	if (!child) {
		struct ibv_context *private_context = open_device_by_name(get_test_device_name());

		memset(endpoint->buffer, 0xee, ENDPOINT_BUFFER_SIZE);
		_exit(!private_context || !ibv_alloc_pd(private_context));
	}
	expect_default_write(endpoint, qp);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	expect_default_write(endpoint, qp);
	assert_int_equal(ibv_destroy_qp(qp), 0);
}

/* After an MR registration, ibv_fork_init() fails unless the kernel needs no fork protection. */
static void fork_protection_is_unneeded_on_this_kernel(void **state)
{
	assert_int_equal(ibv_fork_init(), is_old_kernel_emulated() ? EINVAL : 0);
	assert_int_equal(ibv_is_fork_initialized(),
			 is_old_kernel_emulated() ? IBV_FORK_DISABLED : IBV_FORK_UNNEEDED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		endpoint_test(mr_accepts_an_iova_and_optional_access_flags),
#ifdef IBV_DEVICE_CC_DMA_BOUNCE
		endpoint_test(verbs_newer_than_the_provider_fall_back_or_fail),
#endif
		endpoint_test(extended_qp_posts_and_basic_qp_has_no_qp_ex),
		endpoint_test(destroy_cq_blocks_until_events_are_acknowledged),
		endpoint_test(qp_event_identifies_its_qp),
		endpoint_test(kernel_errors_propagate_to_the_caller),
		endpoint_test(objects_remain_valid_after_fork_and_child_writes),
		cmocka_unit_test(fork_protection_is_unneeded_on_this_kernel),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
