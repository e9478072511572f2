/* The verbs of completion queues. */
#include "soft/protocol/poll.h"
#include "soft/protocol/progress.h"
#include "soft/verbs/verbs.h"

enum {
	TIMESTAMP_FLAGS =
		IBV_WC_EX_WITH_COMPLETION_TIMESTAMP | IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK,
	SUPPORTED_FLAGS = IBV_CREATE_CQ_ATTR_SINGLE_THREADED | IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN,
};

/* The holder of the lock may be the interrupted thread, or one that a forked child lacks. */
SLOW_PATH static int lock_without_progress(struct cq *cq, int entry_error)
{
	if (LOAD(cq->count) && spinlock_try_acquire(&cq->lock))
		return 0;
	return entry_error == EIO ? verb_explain_entry_error(EIO) : ENOENT;
}

/* Returns 0 with the CQ locked, ENOENT if it is empty, or a permanent error. */
static int lock_if_not_empty(struct cq *cq, int entry_error)
{
	if (unlikely(entry_error))
		return lock_without_progress(cq, entry_error);
	if (!LOAD(cq->count))
		poll_for_cq(cq);
	if (!LOAD(cq->count))
		return unlikely(LOAD(cq->has_overrun)) ? EOVERFLOW : ENOENT;
	spinlock_acquire(&cq->lock);
	return 0;
}

FAST_PATH static int poll_cq(struct ibv_cq *verbs_cq, int max_entries, struct ibv_wc *wc)
{
	struct cq *cq = container_of(verbs_cq, struct cq, verbs);
	int entry_error = verb_enter(cq->object.node), count = 0;
	int err = lock_if_not_empty(cq, entry_error);

	if (!err) {
		for (const struct cqe *entry;
		     count < max_entries && (entry = cq_take_completion(cq));)
			wc[count++] = entry->wc;
		spinlock_release(&cq->lock);
	}
	if (!entry_error)
		verb_leave();
	return err && err != ENOENT ? -err : count;
}

static struct cq *extended_to_cq(struct ibv_cq_ex *extended)
{
	return container_of(extended, struct cq, extended);
}

FAST_PATH static int poll_next_entry(struct ibv_cq_ex *extended)
{
	struct cq *cq = extended_to_cq(extended);
	int entry_error = verb_enter(cq->object.node), err = lock_if_not_empty(cq, entry_error);

	if (!err) {
		const struct cqe *entry = cq_take_completion(cq);

		if (entry) {
			cq->current = *entry;
			extended->wr_id = entry->wc.wr_id;
			extended->status = entry->wc.status;
		}
		err = entry ? 0 : ENOENT;
		spinlock_release(&cq->lock);
	}
	if (!entry_error)
		verb_leave();
	return err;
}

static void end_poll(struct ibv_cq_ex *extended)
{
	pthread_mutex_unlock(&extended_to_cq(extended)->poll_lock);
}

static int start_poll(struct ibv_cq_ex *extended, struct ibv_poll_cq_attr *attr)
{
	int err;

	if (attr && attr->comp_mask)
		return EINVAL;
	pthread_mutex_lock(&extended_to_cq(extended)->poll_lock);
	err = poll_next_entry(extended);
	if (err)
		end_poll(extended);
	return err;
}

#define CQE_FIELDS(FIELD)                                 \
	FIELD(enum ibv_wc_opcode, opcode, wc.opcode)      \
	FIELD(uint32_t, vendor_err, wc.vendor_err)        \
	FIELD(uint32_t, byte_len, wc.byte_len)            \
	FIELD(__be32, imm_data, wc.imm_data)              \
	FIELD(uint32_t, qp_num, wc.qp_num)                \
	FIELD(uint32_t, src_qp, wc.src_qp)                \
	FIELD(unsigned int, wc_flags, wc.wc_flags)        \
	FIELD(uint32_t, slid, wc.slid)                    \
	FIELD(uint8_t, sl, wc.sl)                         \
	FIELD(uint8_t, dlid_path_bits, wc.dlid_path_bits) \
	FIELD(uint64_t, completion_ts, timestamp_ns)

#define DEFINE_READER(type, name, member)                        \
	static type read_##name(struct ibv_cq_ex *extended)      \
	{                                                        \
		return extended_to_cq(extended)->current.member; \
	}
CQE_FIELDS(DEFINE_READER)

static uint64_t read_completion_wallclock_ns(struct ibv_cq_ex *extended)
{
	uint64_t age_ns = get_time_ns() - read_completion_ts(extended);

	return read_clock_ns(CLOCK_REALTIME) - age_ns;
}

static void install_poll_functions(struct ibv_cq_ex *extended)
{
#define INSTALL_READER(type, name, member) extended->read_##name = read_##name;
	CQE_FIELDS(INSTALL_READER)
	extended->read_completion_wallclock_ns = read_completion_wallclock_ns;
	extended->start_poll = start_poll;
	extended->next_poll = poll_next_entry;
	extended->end_poll = end_poll;
}

static bool is_valid_size(uint32_t cqe)
{
	return cqe && cqe <= MAX_CQE;
}

static uint32_t get_create_flags(const struct ibv_cq_init_attr_ex *attr)
{
	return attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS ? attr->flags : 0;
}

static int check_init_attr(const struct ibv_context *context,
			   const struct ibv_cq_init_attr_ex *attr)
{
	if (!is_valid_size(attr->cqe) || attr->comp_vector >= COMPLETION_VECTOR_COUNT)
		return EINVAL;
	if (attr->channel && attr->channel->context != context)
		return soft_reject(EINVAL, "channel_of_other_context",
				   "a CQ's channel belongs to another context");
	if (attr->comp_mask & ~IBV_CQ_INIT_ATTR_MASK_FLAGS ||
	    get_create_flags(attr) & ~SUPPORTED_FLAGS ||
	    attr->wc_flags & ~(uint64_t)(IBV_WC_STANDARD_FLAGS | TIMESTAMP_FLAGS))
		return EOPNOTSUPP;
	return attr->channel ? event_check_channel(attr->channel) : 0;
}

static struct ibv_cq_ex *create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr)
{
	struct cq *cq;
	int err;

	if (begin_create_verb(context))
		return nullptr;
	err = check_init_attr(context, attr);
	cq = err ? nullptr : allocate_cache_aligned(sizeof(*cq));
	if (!cq)
		return end_create_verb(err ?: ENOMEM, nullptr, nullptr);
	cq->context = to_soft_context(context);
	cq->channel_fd = attr->channel ? attr->channel->fd : -1;
	cq->ignores_overrun = get_create_flags(attr) & IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN;
	cq->has_timestamps = attr->wc_flags & TIMESTAMP_FLAGS;
	list_init(&cq->queue);
	pthread_mutex_init(&cq->poll_lock, nullptr);
	install_poll_functions(&cq->extended);
	cq_replace_entries(cq, reallocarray(nullptr, attr->cqe, sizeof(struct cqe)), attr->cqe);
	err = cq->entries ? object_register(cq->context, OBJECT_CQ, &cq->object, cq) : ENOMEM;
	if (err)
		free(cq->entries);
	return end_create_verb(err, cq, &cq->extended);
}

static struct ibv_cq *create_cq(struct ibv_context *context, int cqe,
				struct ibv_comp_channel *channel, int vector)
{
	struct ibv_cq_init_attr_ex attr = { .cqe = cqe, .channel = channel, .comp_vector = vector };

	return ibv_cq_ex_to_cq(create_cq_ex(context, &attr));
}

static int resize_cq(struct ibv_cq *verbs_cq, int cqe)
{
	struct cq *cq = to_cq(verbs_cq);
	int err = begin_control_verb(cq->object.node);
	struct cqe *entries;
	uint32_t count;

	if (err)
		return err;
	entries = is_valid_size(cqe) ? reallocarray(nullptr, cqe, sizeof(*entries)) : nullptr;
	if (!entries)
		return end_control_verb(is_valid_size(cqe) ? ENOMEM : EINVAL);
	section_enter();
	/* An adapter would have written the completions that are due by now. */
	poll_all_rings(cq->context->node);
	spinlock_acquire(&cq->lock);
	count = LOAD(cq->count);
	if (count <= (uint32_t)cqe)
		entries = cq_replace_entries(cq, entries, cqe);
	spinlock_release(&cq->lock);
	section_leave(cq->context->node);
	free(entries);
	if (count > (uint32_t)cqe)
		err = soft_reject(EINVAL, "cq_resize_too_small",
				  "cannot resize a CQ to cqe {cqe}: it has {count} completions",
				  AS_DECIMAL(cqe, cqe), AS_DECIMAL(count, count));
	return end_control_verb(err);
}

static int req_notify_cq(struct ibv_cq *verbs_cq, int solicited_only)
{
	struct cq *cq = to_cq(verbs_cq);
	enum cq_arm_state arm_state = solicited_only ? CQ_ARMED_FOR_SOLICITED : CQ_ARMED_FOR_ALL;
	int err;

	if (cq->channel_fd < 0)
		return 0;
	err = verb_enter(cq->object.node);
	if (err)
		return set_errno_and_return(verb_explain_entry_error(err));
	section_enter();
	spinlock_acquire(&cq->lock);
	cq_arm(cq, arm_state);
	spinlock_release(&cq->lock);
	progress_prepare_for_wait(cq->context->node);
	section_leave(cq->context->node);
	verb_leave();
	return 0;
}

static int destroy_cq(struct ibv_cq *verbs_cq)
{
	struct cq *cq = to_cq(verbs_cq);
	uint32_t completion_event_count, error_event_count;
	int err;

	if (control_verb_enter(cq->object.node))
		return 0;
	err = object_remove(cq->context, OBJECT_CQ, &cq->object);
	if (err)
		return end_control_verb(err);
	cq_set_arm_state(cq, CQ_UNARMED);
	completion_event_count = event_discard(cq->context, &cq->completion_event);
	error_event_count = event_discard(cq->context, &cq->error_event);
	control_verb_leave();
	event_wait_for_acks(cq->context, &verbs_cq->mutex, &verbs_cq->cond,
			    &verbs_cq->comp_events_completed, completion_event_count);
	event_wait_for_acks(cq->context, &verbs_cq->mutex, &verbs_cq->cond,
			    &verbs_cq->async_events_completed, error_event_count);
	free(cq->entries);
	free(cq);
	return 0;
}

const struct provider_ops soft_cq_ops = {
	.create_cq = create_cq,
	.create_cq_ex = create_cq_ex,
	.resize_cq = resize_cq,
	.destroy_cq = destroy_cq,
	.poll_cq = poll_cq,
	.req_notify_cq = req_notify_cq,
};
