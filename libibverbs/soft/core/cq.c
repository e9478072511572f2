#include "soft/core/cq.h"

#include "soft/base/explain.h"

void cq_set_arm_state(struct cq *cq, enum cq_arm_state arm_state)
{
	cq->context->node->armed_cq_count +=
		(arm_state != CQ_UNARMED) - (cq->arm_state != CQ_UNARMED);
	cq->arm_state = arm_state;
}

static void raise_event_if_due(struct cq *cq)
{
	if (likely(cq->arm_state == CQ_UNARMED))
		return;
	if (!(cq->has_unreported_solicited && cq->solicited_count) &&
	    !(cq->arm_state == CQ_ARMED_FOR_ALL && cq->has_unreported && LOAD(cq->count)))
		return;
	cq->has_unreported = cq->has_unreported_solicited = false;
	cq_set_arm_state(cq, CQ_UNARMED);
	event_raise(cq->context, &cq->completion_event, cq->channel_fd, &cq->verbs);
}

void cq_arm(struct cq *cq, enum cq_arm_state arm_state)
{
	cq_set_arm_state(cq, MAX(cq->arm_state, arm_state));
	raise_event_if_due(cq);
}

/* IBTA volume 1, 11.6.3.2. The progress thread fails the QPs, since the caller has one locked. */
SLOW_PATH static void report_overrun(struct cq *cq)
{
	struct soft_node *node = cq->context->node;

	soft_explain_with_remedy("cq_overrun", "a CQ with cqe {cqe} has overrun",
				 "poll it sooner, or create it with more entries",
				 AS_DECIMAL(cqe, cq->capacity));
	STORE(cq->has_overrun, true);
	event_raise_async(cq->context, &cq->error_event, IBV_EVENT_CQ_ERR, &cq->verbs);
	node_get_doorbell(node)->control_events |= CONTROL_STATE_CHANGED;
	section_wake_progress_thread(WAKE_IF_URGENT);
}

static struct cqe *append_entry(struct cq *cq, struct cq_source *source)
{
	struct cqe *entry = cq->free_list ?: &cq->entries[cq->used_count++];

	if (cq->free_list)
		cq->free_list = entry->next;
	entry->next = nullptr;
	entry->source = source;
	list_append(&cq->queue, &entry->link);
	STORE(cq->count, LOAD(cq->count) + 1);
	if (source) {
		*(source->first ? &source->last->next : &source->first) = entry;
		source->last = entry;
	}
	return entry;
}

/* `entry` is the first of its source. */
static void free_entry(struct cq *cq, struct cqe *entry)
{
	if (entry->source)
		entry->source->first = entry->next;
	list_remove(&entry->link);
	entry->next = cq->free_list;
	cq->free_list = entry;
	cq->solicited_count -= entry->is_solicited;
	STORE(cq->count, LOAD(cq->count) - 1);
}

const struct cqe *cq_take_completion(struct cq *cq)
{
	struct cqe *entry;

	if (list_is_empty(&cq->queue))
		return nullptr;
	entry = container_of(cq->queue.next, struct cqe, link);
	free_entry(cq, entry);
	if (entry->source)
		STORE(entry->source->polled_position, entry->position);
	return entry;
}

static bool ensure_free_entry(struct cq *cq)
{
	if (unlikely(LOAD(cq->has_overrun)))
		return false;
	if (likely(LOAD(cq->count) < cq->capacity))
		return true;
	if (cq->ignores_overrun)
		cq_take_completion(cq);
	else
		report_overrun(cq);
	return cq->ignores_overrun;
}

/* The caller has just stored these members, and a wider load would wait for those stores to retire.
 */
static void copy_members(struct ibv_wc *destination, const struct ibv_wc *source)
{
	destination->wr_id = source->wr_id;
	destination->status = source->status;
	destination->opcode = source->opcode;
	destination->vendor_err = source->vendor_err;
	destination->byte_len = source->byte_len;
	destination->imm_data = source->imm_data;
	destination->qp_num = source->qp_num;
	destination->src_qp = source->src_qp;
	destination->wc_flags = source->wc_flags;
	destination->pkey_index = source->pkey_index;
	destination->slid = source->slid;
	destination->sl = source->sl;
	destination->dlid_path_bits = source->dlid_path_bits;
}

void cq_add_completion(struct cq *cq, struct cq_source *source, uint32_t position,
		       const struct ibv_wc *wc, bool is_solicited)
{
	spinlock_acquire(&cq->lock);
	if (ensure_free_entry(cq)) {
		struct cqe *entry = append_entry(cq, source);

		entry->position = position;
		entry->timestamp_ns = cq->has_timestamps ? get_time_ns() : 0;
		copy_members(&entry->wc, wc);
		entry->is_solicited = is_solicited || wc->status;
		cq->solicited_count += entry->is_solicited;
		cq->has_unreported = true;
		cq->has_unreported_solicited |= entry->is_solicited;
		raise_event_if_due(cq);
	}
	spinlock_release(&cq->lock);
}

void cq_purge_source(struct cq *cq, struct cq_source *source)
{
	spinlock_acquire(&cq->lock);
	while (source->first)
		free_entry(cq, source->first);
	spinlock_release(&cq->lock);
}

struct cqe *cq_replace_entries(struct cq *cq, struct cqe *entries, uint32_t capacity)
{
	struct cqe *old_entries = cq->entries;
	uint32_t count = 0;

	list_for_each(struct cqe, entry, &cq->queue, link) {
		entries[count++] = *entry;
		if (entry->source)
			entry->source->first = nullptr;
	}
	list_init(&cq->queue);
	cq->entries = entries;
	cq->free_list = nullptr;
	cq->capacity = cq->verbs.cqe = capacity;
	cq->used_count = 0;
	STORE(cq->count, 0);
	for (uint32_t i = 0; i < count; i++)
		append_entry(cq, entries[i].source);
	return old_entries;
}
