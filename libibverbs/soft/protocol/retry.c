#include "soft/protocol/retry.h"

#include "soft/base/explain.h"
#include "soft/protocol/requester.h"

enum { INFINITE_RNR_RETRY = 7 };

/* Bounds the rate of RNR retries of all QPs together, once they have waited long. */
constexpr uint64_t RNR_RETRY_SPACING_NS = 50 * NS_PER_US;

/* An unreliable QP continues to receive (IBTA volume 1, 10.3.1.6). */
void retry_fail_request(struct qp *qp, enum ibv_wc_status status)
{
	qp_rewind_sq(qp);
	qp_complete_send(qp, status);
	qp->sq.next = qp->sq.completed;
	if (qp->service_type & SERVICE_RELIABLE)
		qp_enter_error(qp);
	else
		STORE(qp->shm->state, IBV_QPS_SQE);
	qp_flush_sends(qp);
}

static void resume_sq(struct qp *qp)
{
	qp->sq.is_backing_off = false;
	qp_leave_queue(qp);
	if (qp->sq.timeout_count <= qp->attr.retry_cnt) {
		requester_run_sq(qp, (struct sq_turn){ SHORT_TURN_SIZE });
		return;
	}
	soft_explain(
		"retry_exceeded",
		"QP {qp_num}: dest_qp_num {dest_qp_num} has ended or dropped the request, with "
		"timeout {timeout} and retry_cnt {retry_cnt}",
		AS_HEX(qp_num, qp->verbs.qp_num), AS_HEX(dest_qp_num, LOAD(qp->shm->dest_qp_num)),
		AS_DECIMAL(timeout, qp->attr.timeout), AS_DECIMAL(retry_cnt, qp->attr.retry_cnt));
	retry_fail_request(qp, IBV_WC_RETRY_EXC_ERR);
}

static void handle_timer(struct timer *timer)
{
	struct qp *qp = container_of(timer, struct qp, sq.timer);

	spinlock_acquire(&qp->lock);
	if (get_time_ns() >= qp->sq.resume_time_ns)
		resume_sq(qp);
	spinlock_release(&qp->lock);
}

void retry_start_timer(struct qp *qp, uint64_t timeout_ns)
{
	qp->sq.resume_time_ns = timeout_ns == NO_TIMEOUT ? NO_TIMEOUT : get_time_ns() + timeout_ns;
	node_start_timer(qp->node, &qp->sq.timer, qp->sq.resume_time_ns, handle_timer);
}

void retry_pause_sq(struct qp *qp, uint64_t timeout_ns)
{
	qp->sq.is_backing_off = true;
	retry_start_timer(qp, timeout_ns);
}

/* The codes stand for 10, 20, 30, 40, 60, 80... us, and 0 for the longest (IBTA 9.7.5.2.8). */
static uint64_t decode_rnr_timer(unsigned int code)
{
	unsigned int step = code % 32 ?: 32;

	return (step % 2 && step > 1 ? 15 : 10) * NS_PER_US << step / 2;
}

/*
 * min_rnr_timer is a lower bound. With unlimited retries, the interval doubles up to a limit that
 * grows with the number of waiting QPs, so that they cannot occupy the CPU and the rings.
 */
static uint64_t get_rnr_delay(struct qp *qp, unsigned int timer_code)
{
	uint64_t min_delay_ns = decode_rnr_timer(timer_code), now_ns = get_time_ns();
	uint64_t max_delay_ns = node_count_timers(qp->node) * RNR_RETRY_SPACING_NS;

	if (qp->attr.rnr_retry != INFINITE_RNR_RETRY)
		return min_delay_ns;
	if (qp->sq.rnr_count == 1)
		qp->sq.first_rnr_time_ns = now_ns;
	return MAX(min_delay_ns, MIN(now_ns - qp->sq.first_rnr_time_ns, max_delay_ns));
}

static void handle_rnr_nak(struct qp *qp, unsigned int timer_code)
{
	qp->sq.timeout_count = 0;
	if (qp->sq.rnr_count++ < qp->attr.rnr_retry || qp->attr.rnr_retry == INFINITE_RNR_RETRY) {
		qp_rewind_sq(qp);
		retry_pause_sq(qp, get_rnr_delay(qp, timer_code));
		return;
	}
	soft_explain("rnr_retry_exceeded",
		     "QP {qp_num}: the peer has posted no receive request, and rnr_retry is "
		     "{rnr_retry}",
		     AS_HEX(qp_num, qp->verbs.qp_num), AS_DECIMAL(rnr_retry, qp->attr.rnr_retry));
	retry_fail_request(qp, IBV_WC_RNR_RETRY_EXC_ERR);
}

static void handle_remote_error(struct qp *qp, enum ack_syndrome syndrome)
{
	enum ibv_wc_status status = IBV_WC_REM_OP_ERR;

	if (syndrome == SYNDROME_INVALID_REQUEST)
		status = IBV_WC_REM_INV_REQ_ERR;
	else if (syndrome == SYNDROME_ACCESS_ERROR)
		status = IBV_WC_REM_ACCESS_ERR;
	/* In a loopback connection, the responder's explanation is in the same output. */
	if (get_queue_slot(LOAD(qp->shm->dest_qp_num)) != node_get_slot(qp->node))
		soft_explain_with_remedy(
			"remote_error", "QP {qp_num}: wr_id {wr_id} failed at the peer: {status}",
			"the peer's process prints the cause under UNDERSTUDY_EXPLAIN",
			AS_HEX(qp_num, qp->verbs.qp_num),
			AS_HEX(wr_id, sq_get_wqe(&qp->sq, qp->sq.completed)->wr_id),
			AS_TEXT(status, ibv_wc_status_str(status)));
	retry_fail_request(qp, status);
}

void retry_handle_nak(struct qp *qp, enum ack_syndrome syndrome)
{
	if (syndrome >= SYNDROME_RNR) {
		handle_rnr_nak(qp, syndrome - SYNDROME_RNR);
	} else if (syndrome == SYNDROME_DROPPED) {
		/* IBTA volume 1, 9.7.6.1.3 */
		qp->sq.timeout_count++;
		qp_rewind_sq(qp);
		retry_pause_sq(qp, qp->attr.timeout ? 4096ULL << qp->attr.timeout : NO_TIMEOUT);
	} else {
		handle_remote_error(qp, syndrome);
	}
}
