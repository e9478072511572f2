/* Operations of a 1.0 context. A WR list is converted completely, then posted in one call. */
#include "compat10/compat10.h"

/* Longer WR lists are converted in a heap buffer. */
enum { MAX_STACK_WRS = 32 };

/* send_wr_1_0 and recv_wr_1_0 both begin with `next`. */
struct wr_link {
	struct wr_link *next;
};

/* Returns `stack_buffer`, or a heap buffer for a longer list. Release it with free_wr_array(). */
static void *alloc_wr_array(const void *wr_list, size_t wr_size, void *stack_buffer)
{
	size_t length = 0;

	for (const struct wr_link *link = wr_list; link; link = link->next)
		length++;
	return length <= MAX_STACK_WRS ? stack_buffer : reallocarray(nullptr, length, wr_size);
}

static void free_wr_array(void *wr_array, const void *stack_buffer)
{
	if (wr_array != stack_buffer)
		free(wr_array);
}

/* Returns the 1.0 WR with the index of `failed_wr` in `wr_array`, or `wr_list` if there is none. */
static void *find_bad_wr(void *wr_list, const void *wr_array, const void *failed_wr, size_t wr_size)
{
	const char *current = wr_array;

	for (struct wr_link *link = wr_list; wr_array && link;
	     link = link->next, current += wr_size)
		if (current == failed_wr)
			return link;
	return wr_list;
}

static int post_send(struct qp_1_0 *qp, struct send_wr_1_0 *wr_list, struct send_wr_1_0 **bad_wr)
{
	struct ibv_send_wr stack_buffer[MAX_STACK_WRS], *failed_wr = nullptr;
	struct ibv_send_wr *wr_array = alloc_wr_array(wr_list, sizeof(*wr_array), stack_buffer),
			   *to = wr_array;
	int err;

	for (const struct send_wr_1_0 *from = wr_list; wr_array && from; from = from->next, to++) {
		to->wr_id = from->wr_id;
		to->next = from->next ? to + 1 : nullptr;
		to->sg_list = from->sg_list;
		to->num_sge = from->num_sge;
		to->opcode = from->opcode;
		to->send_flags = from->send_flags;
		to->imm_data = from->imm_data;
		to->wr = from->wr;
		if (qp->qp_type == IBV_QPT_UD && from->wr.ud.ah)
			to->wr.ud.ah = ((const struct ah_1_0 *)from->wr.ud.ah)->current;
	}
	err = wr_array ? ibv_post_send(qp->current, wr_list ? wr_array : nullptr, &failed_wr)
		       : ENOMEM;
	if (err)
		*bad_wr = find_bad_wr(wr_list, wr_array, failed_wr, sizeof(*wr_array));
	free_wr_array(wr_array, stack_buffer);
	return err;
}

/* Posts to `qp`, or to `srq` if `qp` is NULL. */
static inline __attribute__((always_inline)) int post_recv_wrs(struct ibv_qp *qp,
							       struct ibv_srq *srq,
							       struct recv_wr_1_0 *wr_list,
							       struct recv_wr_1_0 **bad_wr)
{
	struct ibv_recv_wr stack_buffer[MAX_STACK_WRS], *failed_wr = nullptr;
	struct ibv_recv_wr *wr_array = alloc_wr_array(wr_list, sizeof(*wr_array), stack_buffer),
			   *to = wr_array;
	int err = ENOMEM;

	for (const struct recv_wr_1_0 *from = wr_list; wr_array && from; from = from->next, to++) {
		to->wr_id = from->wr_id;
		to->next = to + 1;
		to->sg_list = from->sg_list;
		to->num_sge = from->num_sge;
	}
	if (to != wr_array)
		to[-1].next = nullptr;
	if (wr_array)
		err = qp ? ibv_post_recv(qp, wr_list ? wr_array : nullptr, &failed_wr)
			 : ibv_post_srq_recv(srq, wr_list ? wr_array : nullptr, &failed_wr);
	if (err)
		*bad_wr = find_bad_wr(wr_list, wr_array, failed_wr, sizeof(*wr_array));
	free_wr_array(wr_array, stack_buffer);
	return err;
}

static int post_recv(struct qp_1_0 *qp, struct recv_wr_1_0 *wr, struct recv_wr_1_0 **bad_wr)
{
	return post_recv_wrs(qp->current, nullptr, wr, bad_wr);
}

static int post_srq_recv(struct srq_1_0 *srq, struct recv_wr_1_0 *wr, struct recv_wr_1_0 **bad_wr)
{
	return post_recv_wrs(nullptr, srq->current, wr, bad_wr);
}

static int poll_cq(struct cq_1_0 *cq, int count, struct ibv_wc *wc)
{
	return ibv_poll_cq(cq->current, count, wc);
}

static int req_notify_cq(struct cq_1_0 *cq, int solicited_only)
{
	return ibv_req_notify_cq(cq->current, solicited_only);
}

const struct context_ops_1_0 compat10_ops = {
	.poll_cq = poll_cq,
	.req_notify_cq = req_notify_cq,
	.post_srq_recv = post_srq_recv,
	.post_send = post_send,
	.post_recv = post_recv,
};
