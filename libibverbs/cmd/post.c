/* Post and poll commands, for providers that have no userspace data path. */
#include "cmd/cmd.h"

#include <stdlib.h>

/*
 * An attribute's length is 16 bits, in bytes. A write() command's is 16 bits, in 4-byte words.
 */
enum { MAX_REQUEST_SIZE = UINT16_MAX * 4, STACK_BUFFER_SIZE = 2048 };

/* Temporary buffer: on the stack up to STACK_BUFFER_SIZE bytes, otherwise on the heap. */
struct scratch {
	void *data;
	uint64_t stack_buffer[STACK_BUFFER_SIZE / sizeof(uint64_t)];
};

static void *scratch_alloc(struct scratch *scratch, size_t size)
{
	scratch->data =
		size <= sizeof(scratch->stack_buffer) ? scratch->stack_buffer : malloc(size);
	return scratch->data;
}

static void scratch_free(struct scratch *scratch)
{
	if (scratch->data != scratch->stack_buffer)
		free(scratch->data);
}

/* A post request: the header, then all work requests, then all their SGEs. */
struct batch {
	struct scratch scratch;
	size_t size;
	void *wqes;
	struct ibv_sge *next_sge;
	struct ib_uverbs_post_recv header;
};
static_assert(sizeof(struct ib_uverbs_post_recv) == sizeof(struct ib_uverbs_post_send) &&
		      sizeof(struct ib_uverbs_post_recv) == sizeof(struct ib_uverbs_post_srq_recv),
	      "POST_SEND, POST_RECV and POST_SRQ_RECV must have the same header size");

static void batch_init(struct batch *batch, uint32_t handle, size_t wqe_size)
{
	batch->header = (struct ib_uverbs_post_recv){ .qp_handle = handle, .wqe_size = wqe_size };
	batch->size = sizeof(batch->header);
}

static bool batch_count_wr(struct batch *batch, int sge_count)
{
	if ((unsigned int)sge_count > MAX_REQUEST_SIZE)
		return false;
	batch->header.wr_count++;
	batch->header.sge_count += sge_count;
	batch->size += batch->header.wqe_size + sge_count * sizeof(struct ibv_sge);
	return batch->size <= MAX_REQUEST_SIZE;
}

static bool batch_allocate(struct batch *batch)
{
	if (!scratch_alloc(&batch->scratch, batch->size))
		return false;
	batch->wqes = mempcpy(batch->scratch.data, &batch->header, sizeof(batch->header));
	batch->next_sge =
		(void *)((char *)batch->wqes + batch->header.wr_count * batch->header.wqe_size);
	return true;
}

static void batch_add_sges(struct batch *batch, const struct ibv_sge *list, int count)
{
	if (count)
		batch->next_sge = mempcpy(batch->next_sge, list, count * sizeof(*list));
}

/* `posted_count` is the number of work requests before the one that failed. */
static int batch_send(struct batch *batch, struct ibv_context *context, uint32_t command,
		      uint32_t *posted_count)
{
	struct ib_uverbs_post_recv_resp response = {};
	int err = write_command(context, command, make_span(batch->scratch.data, batch->size),
				SPAN(response), nullptr);

	scratch_free(&batch->scratch);
	*posted_count = response.bad_wr ? response.bad_wr - 1 : 0;
	return err;
}

static void copy_send_wr_to_kernel(struct ib_uverbs_send_wr *to, const struct ibv_send_wr *from,
				   bool is_ud)
{
	*to = (struct ib_uverbs_send_wr){
		.wr_id = from->wr_id,
		.num_sge = from->num_sge,
		.opcode = from->opcode,
		.send_flags = from->send_flags,
		.ex.imm_data = from->imm_data,
		.wr.atomic = {},
	};
	if (is_ud) {
		to->wr.ud.ah = from->wr.ud.ah->handle;
		to->wr.ud.remote_qpn = from->wr.ud.remote_qpn;
		to->wr.ud.remote_qkey = from->wr.ud.remote_qkey;
	} else if (from->opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
		   from->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
		memcpy(&to->wr, &from->wr,
		       offsetofend(struct ibv_send_wr, wr.atomic.rkey) -
			       offsetof(struct ibv_send_wr, wr));
	} else if (from->opcode == IBV_WR_RDMA_WRITE ||
		   from->opcode == IBV_WR_RDMA_WRITE_WITH_IMM || from->opcode == IBV_WR_RDMA_READ) {
		to->wr.rdma.remote_addr = from->wr.rdma.remote_addr;
		to->wr.rdma.rkey = from->wr.rdma.rkey;
	}
}

static int submit_send_wrs(struct ibv_qp *qp, const struct ibv_send_wr *wr_list,
			   uint32_t *posted_count)
{
	struct ib_uverbs_send_wr *to;
	struct batch batch;

	batch_init(&batch, qp->handle, sizeof(*to));
	for (const struct ibv_send_wr *wr = wr_list; wr; wr = wr->next)
		if (!batch_count_wr(&batch, wr->num_sge))
			return EINVAL;
	if (!batch_allocate(&batch))
		return ENOMEM;
	to = batch.wqes;
	for (const struct ibv_send_wr *wr = wr_list; wr; wr = wr->next) {
		copy_send_wr_to_kernel(to++, wr, qp->qp_type == IBV_QPT_UD);
		batch_add_sges(&batch, wr->sg_list, wr->num_sge);
	}
	return batch_send(&batch, qp->context, COMMAND(POST_SEND), posted_count);
}

int cmd_post_send(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	uint32_t posted_count = 0;
	int err = submit_send_wrs(qp, wr, &posted_count);

	if (err)
		for (*bad_wr = wr; posted_count-- && *bad_wr;)
			*bad_wr = (*bad_wr)->next;
	return set_errno_and_return(err);
}
PRIVATE_SINCE_34(cmd_post_send, ibv_cmd_post_send);

static int submit_recv_wrs(struct ibv_context *context, uint32_t command, uint32_t handle,
			   const struct ibv_recv_wr *wr_list, uint32_t *posted_count)
{
	struct ib_uverbs_recv_wr *to;
	struct batch batch;

	batch_init(&batch, handle, sizeof(*to));
	for (const struct ibv_recv_wr *wr = wr_list; wr; wr = wr->next)
		if (!batch_count_wr(&batch, wr->num_sge))
			return EINVAL;
	if (!batch_allocate(&batch))
		return ENOMEM;
	to = batch.wqes;
	for (const struct ibv_recv_wr *wr = wr_list; wr; wr = wr->next) {
		*to++ = (struct ib_uverbs_recv_wr){ wr->wr_id, wr->num_sge };
		batch_add_sges(&batch, wr->sg_list, wr->num_sge);
	}
	return batch_send(&batch, context, command, posted_count);
}

static int post_recv_wrs(struct ibv_context *context, uint32_t command, uint32_t handle,
			 struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	uint32_t posted_count = 0;
	int err = submit_recv_wrs(context, command, handle, wr, &posted_count);

	if (err)
		for (*bad_wr = wr; posted_count-- && *bad_wr;)
			*bad_wr = (*bad_wr)->next;
	return set_errno_and_return(err);
}

int cmd_post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	return post_recv_wrs(qp->context, COMMAND(POST_RECV), qp->handle, wr, bad_wr);
}
PRIVATE_SINCE_34(cmd_post_recv, ibv_cmd_post_recv);

int cmd_post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	return post_recv_wrs(srq->context, COMMAND(POST_SRQ_RECV), srq->handle, wr, bad_wr);
}
PRIVATE_SINCE_34(cmd_post_srq_recv, ibv_cmd_post_srq_recv);

int cmd_poll_cq(struct ibv_cq *cq, int max_entries, struct ibv_wc *completions)
{
	struct ib_uverbs_poll_cq_resp *response;
	const int entry_limit = (UINT16_MAX - sizeof(*response)) / sizeof(*response->wc);
	struct ib_uverbs_poll_cq request = { .cq_handle = cq->handle,
					     .ne = MIN(MAX(max_entries, 0), entry_limit) };
	size_t size = sizeof(*response) + request.ne * sizeof(*response->wc);
	struct scratch scratch;
	uint32_t count;
	int err;

	static_assert(offsetof(struct ibv_wc, dlid_path_bits) ==
			      offsetof(struct ib_uverbs_wc, dlid_path_bits),
		      "ibv_wc must match ib_uverbs_wc up to dlid_path_bits");
	response = scratch_alloc(&scratch, size);
	if (!response)
		return -1;
	response->count = 0;
	err = write_command(cq->context, COMMAND(POLL_CQ), SPAN(request), make_span(response, size),
			    nullptr);
	count = err ? 0 : MIN(response->count, request.ne);
	for (uint32_t i = 0; i < count; i++)
		memcpy(&completions[i], &response->wc[i],
		       offsetofend(struct ibv_wc, dlid_path_bits));
	scratch_free(&scratch);
	return set_errno_and_return(err) ? -1 : (int)count;
}
PRIVATE_SINCE_34(cmd_poll_cq, ibv_cmd_poll_cq);
