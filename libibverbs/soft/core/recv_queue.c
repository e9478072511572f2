#include "soft/core/recv_queue.h"

#include "soft/base/explain.h"

#include <stdlib.h>

int recv_queue_init(struct recv_queue *queue, uint32_t pd_handle, uint32_t max_wr, uint32_t max_sge)
{
	size_t stride = sizeof(struct recv_wqe) + max_sge * sizeof(struct ibv_sge);
	char *memory = max_wr ? malloc(max_wr * stride) : nullptr;

	*queue = (struct recv_queue){
		.max_wr = max_wr, .max_sge = max_sge, .pd_handle = pd_handle, .memory = memory
	};
	list_init(&queue->posted_wqes);
	list_init(&queue->free_wqes);
	if (max_wr && !memory)
		return ENOMEM;
	for (size_t i = 0; i < max_wr; i++)
		list_append(&queue->free_wqes, &((struct recv_wqe *)(memory + i * stride))->link);
	return 0;
}

static int post_wqe(struct recv_queue *queue, const struct ibv_recv_wr *wr)
{
	struct recv_wqe *wqe;

	if ((uint32_t)wr->num_sge > queue->max_sge)
		return soft_reject(
			EINVAL, "recv_sge_limit",
			"a receive's num_sge {num_sge} exceeds max_recv_sge {max_sge} (an "
			"SRQ's max_sge)",
			AS_DECIMAL(num_sge, wr->num_sge), AS_DECIMAL(max_sge, queue->max_sge));
	if (list_is_empty(&queue->free_wqes))
		return soft_reject(ENOMEM, "recv_queue_full",
				   "the receive queue is full: max_recv_wr (an SRQ's max_wr) is "
				   "{max_wr}",
				   AS_DECIMAL(max_wr, queue->max_wr));
	wqe = container_of(list_pop_first(&queue->free_wqes), struct recv_wqe, link);
	wqe->wr_id = wr->wr_id;
	wqe->length = 0;
	wqe->post_time_ms = queue->records_post_time ? get_coarse_time_ms() : 0;
	for (int i = 0; i < wr->num_sge; i++) {
		wqe->sg_list[i] = wr->sg_list[i];
		wqe->length += wr->sg_list[i].length;
	}
	list_append(&queue->posted_wqes, &wqe->link);
	queue->posted_count++;
	return 0;
}

int recv_queue_post(struct recv_queue *queue, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	for (; wr; wr = wr->next) {
		int err = post_wqe(queue, wr);

		if (err) {
			*bad_wr = wr;
			return err;
		}
	}
	return 0;
}

static struct recv_queue *lock_queue(const struct responder_state *state, struct recv_queue *rq)
{
	if (!state->srq)
		return rq;
	spinlock_acquire(&state->srq->lock);
	return &state->srq->queue;
}

static void unlock_queue(const struct responder_state *state)
{
	if (state->srq)
		spinlock_release(&state->srq->lock);
}

bool responder_take_wqe(struct responder_state *state, struct recv_queue *rq, struct srq *srq)
{
	struct recv_queue *queue;

	state->srq = srq;
	queue = lock_queue(state, rq);
	if (queue->posted_count) {
		queue->posted_count--;
		state->wqe =
			container_of(list_pop_first(&queue->posted_wqes), struct recv_wqe, link);
	}
	if (state->wqe && srq && queue->posted_count < srq->limit) {
		srq->limit = 0;
		event_raise_async(to_soft_context(srq->verbs.context), &srq->limit_event,
				  IBV_EVENT_SRQ_LIMIT_REACHED, &srq->verbs);
	}
	unlock_queue(state);
	return state->wqe;
}

void responder_free_wqe(struct responder_state *state, struct recv_queue *rq)
{
	list_prepend(&lock_queue(state, rq)->free_wqes, &state->wqe->link);
	unlock_queue(state);
	state->wqe = nullptr;
}

void responder_abort_message(struct responder_state *state, struct recv_queue *rq)
{
	if (unlikely(state->wqe)) {
		struct recv_queue *queue = lock_queue(state, rq);

		list_prepend(&queue->posted_wqes, &state->wqe->link);
		queue->posted_count++;
		unlock_queue(state);
		state->wqe = nullptr;
	}
	state->offset = 0;
}
