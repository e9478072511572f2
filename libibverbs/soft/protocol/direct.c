#include "soft/protocol/direct.h"

#include "soft/protocol/validate.h"
#include "soft/shm/block.h"

/*
 * A system call is the fastest way for one small request, and the ring for a stream of them.
 * stream_score rises with each small request that follows another closely, and falls otherwise.
 */
enum { SMALL_REQUEST_SIZE = 4096, MIN_STREAM_SCORE = 4, MAX_STREAM_SCORE = 16 };

static struct mkey_access describe_access(const struct qp_context *context,
					  const struct packet_header *header)
{
	return (struct mkey_access){
		header->rkey,		LOAD(context->domain),
		header->dest_qp_num,	opcode_table[header->opcode].access,
		header->remote_address, header->length,
	};
}

/* Returns the target's QP and the address of the message, or NULL if the key denies it. */
static struct qp_context *resolve_target(struct fabric *fabric, const struct shm_node *peer,
					 const struct packet_header *header, uint64_t *address)
{
	struct qp_context *context = block_get_qp_context(fabric, peer, header->dest_qp_num);
	const struct shm_mkey *mkey = block_get_mkey(fabric, peer, header->rkey);
	struct mkey_access access;

	if (!context || !mkey || !header->rkey || LOAD(mkey->key) != header->rkey)
		return nullptr;
	access = describe_access(context, header);
	*address = mkey_translate_iova(&mkey->context, header->remote_address);
	return mkey_permits_access(&mkey->context, &access) ? context : nullptr;
}

static void raise_stream_score(struct send_queue *sq)
{
	sq->stream_score += sq->stream_score < MAX_STREAM_SCORE;
}

static bool is_in_stream(struct send_queue *sq)
{
	if (sq->inflight_count)
		raise_stream_score(sq);
	else if (sq->stream_score >= MIN_STREAM_SCORE)
		sq->stream_score /= 2;
	else
		return false;
	return true;
}

enum transfer_mode direct_select_mode(struct qp *qp, const struct send_wqe *wqe,
				      struct tx_ring *ring)
{
	const struct packet_header *header = &wqe->header;
	uint64_t address;

	if ((header->opcode != IBV_WR_RDMA_WRITE && header->opcode != IBV_WR_RDMA_READ) ||
	    qp->service_type == SERVICE_XRC || !header->length || !qp->node->uses_cma ||
	    LOAD(ring->cma_support) == CMA_UNSUPPORTED ||
	    (header->length < SMALL_REQUEST_SIZE && is_in_stream(&qp->sq)) ||
	    !resolve_target(&qp->node->fabric, ring->link.peer, header, &address))
		return TRANSFER_RING;
	return qp->sq.inflight_count ? TRANSFER_UNDECIDED : TRANSFER_DIRECT;
}

/* What the responder would record at the end of a message. */
static void finish_message(struct soft_node *node, struct qp_context *context, uint64_t sequence,
			   const struct packet_header *header)
{
	_Atomic uint64_t *counters = node_get_port(node, LOAD(context->device_index))->counters +
				     select_counter(header, false);

	/* This fails if the QP has been reconnected while this process was stopped. */
	if (header->service_type & SERVICE_RELIABLE)
		atomic_compare_exchange_strong(&context->sequence, &sequence,
					       (sequence & ~(uint64_t)PSN_MASK) |
						       get_next_psn(header));
	counters[0] += count_link_packets(header);
	counters[1] += header->length;
}

/* Validates the request, which `slot` has announced, and executes it. */
static int execute_copy(struct soft_node *node, struct tx_ring *ring, struct cma_slot *slot,
			const struct cma_request *request, const struct packet_header *header,
			const struct iov_list *buffers)
{
	uint64_t address, sequence;
	struct qp_context *context =
		LOAD(ring->link.peer->is_cma_paused)
			? nullptr
			: resolve_target(&node->fabric, ring->link.peer, header, &address);
	int err;

	if (!context || address + header->offset != request->address)
		return EFAULT;
	sequence = LOAD(context->sequence);
	if (validate_request(node, context, header) || !LOAD(context->is_established) ||
	    LOAD(context->congestion_end_ms) || !peer_is_alive(&ring->link))
		return EFAULT;
	err = cma_execute_copy(&node->fabric, slot, request, buffers->iov, buffers->count);
	if (!err && header->offset + request->length == header->length)
		finish_message(node, context, sequence, header);
	return err;
}

static bool attempt_copy(struct soft_node *node, struct tx_ring *ring,
			 const struct packet_header *header, const struct iov_list *buffers,
			 uint32_t size)
{
	struct cma_request request = { ring->link.peer_id, header->dest_qp_num, header->rkey,
				       .length = size,
				       .is_write = header->opcode == IBV_WR_RDMA_WRITE };
	struct cma_slot *slot;
	int err;

	if (unlikely(LOAD(ring->cma_support) == CMA_UNKNOWN))
		STORE(ring->cma_support, cma_probe_node(ring->link.peer));
	if (LOAD(ring->cma_support) != CMA_SUPPORTED ||
	    !resolve_target(&node->fabric, ring->link.peer, header, &request.address))
		return false;
	request.address += header->offset;
	slot = iov_list_begin_access(buffers) ? cma_begin_copy(&node->fabric, &request) : nullptr;
	err = slot ? execute_copy(node, ring, slot, &request, header, buffers) : EFAULT;
	if (slot)
		cma_end_copy(slot);
	access_barrier_leave();
	if (err && err != EFAULT && err != ENOMEM)
		STORE(ring->cma_support, CMA_UNSUPPORTED);
	return !err;
}

/* A request is part of a stream if the pause before it is short beside its own duration. */
static void update_stream_score(struct send_queue *sq, uint64_t start_ns)
{
	uint64_t end_ns = start_ns ? get_time_ns() : 0;

	if (start_ns && 3 * (start_ns - sq->last_copy_end_ns) < end_ns - start_ns)
		raise_stream_score(sq);
	else
		sq->stream_score = 0;
	sq->last_copy_end_ns = end_ns;
}

__attribute__((noinline)) bool direct_copy_range(struct qp *qp, const struct send_wqe *wqe,
						 struct tx_ring *ring,
						 const struct iov_list *buffers, uint32_t size)
{
	struct send_queue *sq = &qp->sq;
	bool may_be_stream =
		size < SMALL_REQUEST_SIZE && sq->posted - LOAD(sq->completions.polled_position) > 1;
	uint64_t start_ns = may_be_stream ? get_time_ns() : 0;
	struct packet_header header = wqe->header;
	bool is_copied;

	header.offset = sq->offset;
	/* Direct reads never overlap, so a QP that could exceed the peer's limit uses the ring. */
	header.rd_atomic_count = qp->attr.max_rd_atomic;
	sq->is_copying = true;
	spinlock_release(&qp->lock);
	is_copied = attempt_copy(qp->node, ring, &header, buffers, size);
	spinlock_acquire(&qp->lock);
	sq->is_copying = false;
	update_stream_score(sq, start_ns);
	return is_copied;
}
