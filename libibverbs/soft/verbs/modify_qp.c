/* The state and the attributes of a queue pair. */
#include "abi/qp_state_table.h"
#include "soft/protocol/poll.h"
#include "soft/protocol/requester.h"
#include "soft/verbs/verbs.h"

#include <linux/capability.h>
#include <sys/syscall.h>

/* The scalar attributes in qp->attr: mask bit, member, minimum and maximum. */
#define REQUESTER_ATTRS(ATTR)                                    \
	ATTR(PKEY_INDEX, pkey_index, 0, 0)                       \
	ATTR(PORT, port_num, SOFT_PORT_NUMBER, SOFT_PORT_NUMBER) \
	ATTR(TIMEOUT, timeout, 0, 31)                            \
	ATTR(RETRY_CNT, retry_cnt, 0, 7)                         \
	ATTR(RNR_RETRY, rnr_retry, 0, 7)                         \
	ATTR(MAX_QP_RD_ATOMIC, max_rd_atomic, 0, MAX_RD_ATOMIC)

/* Those in the qp_context, with its member. */
#define RESPONDER_ATTRS(ATTR)                                      \
	ATTR(ACCESS_FLAGS, qp_access_flags, 0, UINT32_MAX, access) \
	ATTR(QKEY, qkey, 0, UINT32_MAX, qkey)                      \
	ATTR(PATH_MTU, path_mtu, IBV_MTU_256, PORT_MTU, path_mtu)  \
	ATTR(DEST_QPN, dest_qp_num, 0, QP_NUM_MASK, dest_qp_num)   \
	ATTR(MIN_RNR_TIMER, min_rnr_timer, 0, 31, min_rnr_timer)   \
	ATTR(MAX_DEST_RD_ATOMIC, max_dest_rd_atomic, 0, MAX_RD_ATOMIC, max_dest_rd_atomic)

/* The arguments of ibv_modify_qp(), and what is derived from them before the QP is locked. */
struct qp_change {
	const struct ibv_qp_attr *attr;
	unsigned int mask;
	struct path path;
	int path_error, qkey_error, ring_error;
};

static bool is_in_range(uint32_t value, uint32_t min, uint32_t max)
{
	return value >= min && value <= max;
}

static int check_values(const struct qp_change *change)
{
	const struct ibv_qp_attr *attr = change->attr;
	unsigned int mask = change->mask;
	bool is_valid = true;

#define CHECK_RANGE(bit, member, min, max, ...) \
	is_valid &= !(mask & IBV_QP_##bit) || is_in_range(attr->member, min, max);
	REQUESTER_ATTRS(CHECK_RANGE)
	RESPONDER_ATTRS(CHECK_RANGE)
	if (!is_valid)
		return EINVAL;
	if (mask & IBV_QP_AV && change->path_error)
		return change->path_error;
	if (mask & IBV_QP_QKEY && change->qkey_error)
		return change->qkey_error;
	/* There is one path, so there is none to migrate to. */
	if (mask & (IBV_QP_ALT_PATH | IBV_QP_RATE_LIMIT) ||
	    (mask & IBV_QP_PATH_MIG_STATE && attr->path_mig_state != IBV_MIG_MIGRATED))
		return EOPNOTSUPP;
	return change->ring_error;
}

void qp_context_clear(struct qp_context *context)
{
#define CLEAR_FIELD(bit, member, min, max, field) STORE(context->field, 0);
	RESPONDER_ATTRS(CLEAR_FIELD)
	STORE(context->sequence, 0);
	STORE(context->dest_lid, 0);
	STORE(context->congestion_end_ms, 0);
	STORE(context->is_established, false);
	STORE(context->pending_event, 0);
}

static void set_values(struct qp *qp, const struct qp_change *change)
{
	const struct ibv_qp_attr *attr = change->attr;
	unsigned int mask = change->mask;

#define SET_MEMBER(bit, member, ...) \
	if (mask & IBV_QP_##bit)     \
		qp->attr.member = attr->member;
#define SET_FIELD(bit, member, min, max, field) \
	if (mask & IBV_QP_##bit)                \
		STORE(qp->shm->field, attr->member);
	REQUESTER_ATTRS(SET_MEMBER)
	RESPONDER_ATTRS(SET_FIELD)
	if (mask & IBV_QP_RQ_PSN)
		STORE(qp->shm->sequence, (get_time_ns() | 1) << 32 | (attr->rq_psn & PSN_MASK));
	if (mask & IBV_QP_SQ_PSN)
		qp->sq.psn = attr->sq_psn & PSN_MASK;
	if (mask & IBV_QP_AV) {
		qp->attr.ah_attr = attr->ah_attr;
		qp->path = change->path;
		STORE(qp->shm->lid, qp->path.slid);
		STORE(qp->shm->dest_lid, qp->path.dlid);
	}
}

static void enter_state(struct qp *qp, enum ibv_qp_state state, bool notifies_drained)
{
	if (state == IBV_QPS_RESET) {
		qp_enter_reset(qp);
		qp_context_clear(qp->shm);
		qp->attr = (struct ibv_qp_attr){};
		qp->sq.psn = 0;
		qp->has_reported_xrc_event = false;
		return;
	}
	if (state == IBV_QPS_ERR) {
		qp_enter_error(qp);
		return;
	}
	if (state == IBV_QPS_SQD && qp_get_state(qp) == IBV_QPS_RTS) {
		qp->attr.sq_draining = true;
		qp->attr.en_sqd_async_notify = notifies_drained;
		qp_check_drained(qp);
	}
	if (state == IBV_QPS_RTS) {
		qp->attr.sq_draining = false;
		STORE(qp->shm->is_established, true);
	}
	STORE(qp->shm->state, state);
	requester_run_sq(qp, (struct sq_turn){ SHORT_TURN_SIZE });
}

static int apply_change(struct qp *qp, struct qp_change *change)
{
	const struct ibv_qp_attr *attr = change->attr;
	enum ibv_qp_state old_state = qp_get_state(qp),
			  new_state = change->mask & IBV_QP_STATE ? attr->qp_state : old_state;
	struct qp_transition rule = qp_transition_lookup(qp->verbs.qp_type, old_state, new_state);
	int err;

	if (!qp_transition_is_valid_mask(rule, change->mask) ||
	    (change->mask & IBV_QP_CUR_STATE && attr->cur_qp_state != old_state))
		return EINVAL;
	/* IBTA volume 1, 10.3.1.5 */
	if (qp->attr.sq_draining && change->mask & IBV_QP_AV)
		return soft_reject(EBUSY, "sq_draining",
				   "ibv_modify_qp: ah_attr cannot change while sq_draining is 1");
	change->mask &= ~rule.ignored;
	err = check_values(change);
	if (err)
		return err;
	set_values(qp, change);
	enter_state(qp, new_state,
		    change->mask & IBV_QP_EN_SQD_ASYNC_NOTIFY && attr->en_sqd_async_notify);
	return 0;
}

static bool has_net_raw_capability(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {};

	return !syscall(SYS_capget, &header, data) && data[0].effective & 1U << CAP_NET_RAW;
}

/* Creating the ring now means that an established connection needs no further allocation. */
static int connect_ring(struct qp *qp, const struct qp_change *change)
{
	struct tx_ring *ring;

	if (!(change->mask & IBV_QP_DEST_QPN) || !(qp->service_type & (SERVICE_RC | SERVICE_UC)))
		return 0;
	return peer_get_tx_ring(qp->node, get_queue_slot(change->attr->dest_qp_num), qp->lane,
				&ring) == ENOMEM
		       ? ENOMEM
		       : 0;
}

static bool revokes_access(const struct qp_change *change)
{
	enum ibv_qp_state state = change->attr->qp_state;

	if (change->mask & IBV_QP_STATE && (state == IBV_QPS_RESET || state == IBV_QPS_ERR))
		return true;
	return change->mask & IBV_QP_ACCESS_FLAGS &&
	       !(change->mask & IBV_QP_PORT && state == IBV_QPS_INIT);
}

static int modify_qp(struct ibv_qp *verbs_qp, struct ibv_qp_attr *attr, int mask)
{
	struct qp_change change = { attr, mask };
	struct qp *qp = to_qp(verbs_qp);
	int err = begin_control_verb(to_qp(verbs_qp)->node);

	if (err)
		return err;
	if (mask & IBV_QP_AV)
		change.path_error = path_resolve(qp->context, &attr->ah_attr, &change.path);
	if (mask & IBV_QP_QKEY && attr->qkey & CONTROLLED_QKEY_BIT)
		change.qkey_error = has_net_raw_capability() ? 0 : EPERM;
	section_enter();
	change.ring_error = connect_ring(qp, &change);
	/* What has arrived or been acknowledged did so under the old attributes. */
	poll_all_rings(qp->node);
	spinlock_acquire(&qp->lock);
	err = apply_change(qp, &change);
	spinlock_release(&qp->lock);
	section_leave(qp->node);
	if (!err && revokes_access(&change)) {
		rcu_synchronize();
		cma_cancel_copies(&qp->node->fabric, verbs_qp->qp_num, 0);
	}
	return end_control_verb(err);
}

static int query_qp(struct ibv_qp *verbs_qp, struct ibv_qp_attr *attr, int mask,
		    struct ibv_qp_init_attr *init_attr)
{
	struct qp *qp = to_qp(verbs_qp);
	int err = begin_control_verb(to_qp(verbs_qp)->node);

	if (err)
		return err;
	spinlock_acquire(&qp->lock);
	*attr = qp->attr;
	attr->sq_psn = qp->sq.psn;
#define GET_FIELD(bit, member, min, max, field) attr->member = LOAD(qp->shm->field);
	RESPONDER_ATTRS(GET_FIELD)
	attr->qp_state = attr->cur_qp_state = qp_get_state(qp);
	spinlock_release(&qp->lock);
	attr->rq_psn = LOAD(qp->shm->sequence) & PSN_MASK;
	attr->cap = qp->cap;
	if (!qp->context->is_roce)
		attr->ah_attr.dlid = LOAD(qp->shm->dest_lid);
	if (qp->service_type == SERVICE_UD)
		attr->path_mtu = (enum ibv_mtu)PORT_MTU;
	*init_attr = (struct ibv_qp_init_attr){
		verbs_qp->qp_context, verbs_qp->send_cq, verbs_qp->recv_cq, verbs_qp->srq, qp->cap,
		verbs_qp->qp_type,    qp->signals_all,
	};
	return end_control_verb(0);
}

const struct provider_ops soft_modify_ops = { .modify_qp = modify_qp, .query_qp = query_qp };
