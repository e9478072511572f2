/* The ibv_wr functions. They build each request as an ibv_send_wr, which then becomes a WQE. */
#include "soft/verbs/verbs.h"

struct wr_builder {
	pthread_mutex_t lock;
	uint32_t send_ops_flags; /* a bit for each opcode */
	uint32_t wqe_count;
	int err;
	bool has_pending_wr;
	struct ibv_send_wr wr;
	struct ibv_sge sg_list[MAX_SGE];
	char inline_data[];
};

static struct wr_builder *get_builder(struct ibv_qp_ex *qp)
{
	return to_qp(&qp->qp_base)->wr_builder;
}

void wr_builder_lock(struct qp *qp)
{
	if (qp->wr_builder)
		pthread_mutex_lock(&qp->wr_builder->lock);
}

void wr_builder_unlock(struct qp *qp)
{
	if (qp->wr_builder)
		pthread_mutex_unlock(&qp->wr_builder->lock);
}

static void finish_wr(struct ibv_qp_ex *qp)
{
	struct wr_builder *builder = get_builder(qp);

	if (builder->has_pending_wr && !builder->err)
		builder->err =
			post_prepare_wqe(to_qp(&qp->qp_base), builder->wqe_count++, &builder->wr);
	builder->has_pending_wr = false;
}

static struct ibv_send_wr *begin_wr(struct ibv_qp_ex *qp, enum ibv_wr_opcode opcode)
{
	struct wr_builder *builder = get_builder(qp);

	finish_wr(qp);
	if (!(builder->send_ops_flags & 1U << opcode))
		builder->err = soft_reject(
			EINVAL, "opcode_not_enabled",
			"QP {qp_num}: send_ops_flags {flags} lacks opcode {opcode}",
			AS_HEX(qp_num, qp->qp_base.qp_num), AS_HEX(flags, builder->send_ops_flags),
			AS_DECIMAL(opcode, opcode));
	builder->has_pending_wr = true;
	builder->wr = (struct ibv_send_wr){
		.wr_id = qp->wr_id,
		.sg_list = builder->sg_list,
		.opcode = opcode,
		.send_flags = qp->wr_flags & ~IBV_SEND_INLINE,
	};
	return &builder->wr;
}

static void wr_start(struct ibv_qp_ex *qp)
{
	struct wr_builder *builder = get_builder(qp);

	wr_builder_lock(to_qp(&qp->qp_base));
	builder->wqe_count = builder->err = 0;
	builder->has_pending_wr = false;
}

static void wr_abort(struct ibv_qp_ex *qp)
{
	wr_builder_unlock(to_qp(&qp->qp_base));
}

static int wr_complete(struct ibv_qp_ex *qp)
{
	struct wr_builder *builder = get_builder(qp);
	int err;

	finish_wr(qp);
	err = builder->err ?: post_commit_wqes(to_qp(&qp->qp_base), builder->wqe_count);
	wr_builder_unlock(to_qp(&qp->qp_base));
	return set_errno_and_return(err);
}

static void wr_send(struct ibv_qp_ex *qp)
{
	begin_wr(qp, IBV_WR_SEND);
}

static void wr_send_imm(struct ibv_qp_ex *qp, __be32 immediate)
{
	begin_wr(qp, IBV_WR_SEND_WITH_IMM)->imm_data = immediate;
}

static void wr_send_inv(struct ibv_qp_ex *qp, uint32_t rkey)
{
	begin_wr(qp, IBV_WR_SEND_WITH_INV)->invalidate_rkey = rkey;
}

static void wr_local_inv(struct ibv_qp_ex *qp, uint32_t rkey)
{
	begin_wr(qp, IBV_WR_LOCAL_INV)->invalidate_rkey = rkey;
}

static struct ibv_send_wr *begin_rdma_wr(struct ibv_qp_ex *qp, enum ibv_wr_opcode opcode,
					 uint32_t rkey, uint64_t address)
{
	struct ibv_send_wr *wr = begin_wr(qp, opcode);

	wr->wr.rdma.remote_addr = address;
	wr->wr.rdma.rkey = rkey;
	return wr;
}

static void wr_rdma_write(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t address)
{
	begin_rdma_wr(qp, IBV_WR_RDMA_WRITE, rkey, address);
}

static void wr_rdma_write_imm(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t address,
			      __be32 immediate)
{
	begin_rdma_wr(qp, IBV_WR_RDMA_WRITE_WITH_IMM, rkey, address)->imm_data = immediate;
}

static void wr_rdma_read(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t address)
{
	begin_rdma_wr(qp, IBV_WR_RDMA_READ, rkey, address);
}

static void wr_atomic_cmp_swp(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t address,
			      uint64_t compare, uint64_t swap)
{
	struct ibv_send_wr *wr = begin_wr(qp, IBV_WR_ATOMIC_CMP_AND_SWP);

	wr->wr.atomic = (typeof(wr->wr.atomic)){ address, compare, swap, rkey };
}

static void wr_atomic_fetch_add(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t address, uint64_t add)
{
	struct ibv_send_wr *wr = begin_wr(qp, IBV_WR_ATOMIC_FETCH_AND_ADD);

	wr->wr.atomic = (typeof(wr->wr.atomic)){ address, add, 0, rkey };
}

static void wr_bind_mw(struct ibv_qp_ex *qp, struct ibv_mw *mw, uint32_t rkey,
		       const struct ibv_mw_bind_info *info)
{
	struct ibv_send_wr *wr = begin_wr(qp, IBV_WR_BIND_MW);

	wr->bind_mw = (typeof(wr->bind_mw)){ mw, rkey, *info };
	if (mw->type != IBV_MW_TYPE_2)
		get_builder(qp)->err =
			soft_reject(EINVAL, "wr_bind_type_1",
				    "ibv_wr_bind_mw requires an MW of type 2, not {type}",
				    AS_DECIMAL(type, mw->type));
}

static void wr_set_ud_addr(struct ibv_qp_ex *qp, struct ibv_ah *ah, uint32_t qpn, uint32_t qkey)
{
	struct ibv_send_wr *wr = &get_builder(qp)->wr;

	wr->wr.ud = (typeof(wr->wr.ud)){ ah, qpn, qkey };
}

static void wr_set_xrc_srqn(struct ibv_qp_ex *qp, uint32_t srqn)
{
	get_builder(qp)->wr.qp_type.xrc.remote_srqn = srqn;
}

static void wr_set_sge_list(struct ibv_qp_ex *qp, size_t count, const struct ibv_sge *sg_list)
{
	struct wr_builder *builder = get_builder(qp);

	if (count > MAX_SGE) {
		builder->err = post_reject_sge_count(to_qp(&qp->qp_base), count);
		return;
	}
	for (size_t i = 0; i < count; i++)
		builder->sg_list[i] = sg_list[i];
	builder->wr.num_sge = count;
}

static void wr_set_sge(struct ibv_qp_ex *qp, uint32_t lkey, uint64_t address, uint32_t length)
{
	wr_set_sge_list(qp, 1, &(struct ibv_sge){ address, length, lkey });
}

static void wr_set_inline_data_list(struct ibv_qp_ex *qp, size_t count,
				    const struct ibv_data_buf *sg_list)
{
	struct wr_builder *builder = get_builder(qp);
	size_t size = 0;

	for (size_t i = 0; i < count; size += sg_list[i++].length) {
		if (sg_list[i].length > to_qp(&qp->qp_base)->cap.max_inline_data - size) {
			builder->err = post_reject_inline_size(to_qp(&qp->qp_base),
							       size + sg_list[i].length);
			return;
		}
		if (sg_list[i].length)
			memcpy(builder->inline_data + size, sg_list[i].addr, sg_list[i].length);
	}
	wr_set_sge(qp, 0, (uintptr_t)builder->inline_data, size);
	builder->wr.send_flags |= IBV_SEND_INLINE;
}

static void wr_set_inline_data(struct ibv_qp_ex *qp, void *data, size_t length)
{
	wr_set_inline_data_list(qp, 1, &(struct ibv_data_buf){ data, length });
}

int wr_builder_create(struct qp *qp, uint64_t send_ops_flags)
{
	static_assert(IBV_QP_EX_WITH_SEND_WITH_INV == 1 << IBV_WR_SEND_WITH_INV,
		      "each flag is its opcode's bit");
	for (unsigned int opcode = 0; opcode < 64; opcode++)
		if (send_ops_flags >> opcode & 1 && !is_opcode_supported(qp->service_type, opcode))
			return EOPNOTSUPP;
	qp->wr_builder = calloc(1, sizeof(*qp->wr_builder) + qp->cap.max_inline_data);
	if (!qp->wr_builder)
		return ENOMEM;
	pthread_mutex_init(&qp->wr_builder->lock, nullptr);
	qp->wr_builder->send_ops_flags = send_ops_flags;
	qp->tail.comp_mask = QP_IS_EXTENDED;
	qp->extended = (struct ibv_qp_ex){
		.qp_base = qp->verbs,
		.wr_atomic_cmp_swp = wr_atomic_cmp_swp,
		.wr_atomic_fetch_add = wr_atomic_fetch_add,
		.wr_bind_mw = wr_bind_mw,
		.wr_local_inv = wr_local_inv,
		.wr_rdma_read = wr_rdma_read,
		.wr_rdma_write = wr_rdma_write,
		.wr_rdma_write_imm = wr_rdma_write_imm,
		.wr_send = wr_send,
		.wr_send_imm = wr_send_imm,
		.wr_send_inv = wr_send_inv,
		.wr_set_ud_addr = wr_set_ud_addr,
		.wr_set_xrc_srqn = wr_set_xrc_srqn,
		.wr_set_inline_data = wr_set_inline_data,
		.wr_set_inline_data_list = wr_set_inline_data_list,
		.wr_set_sge = wr_set_sge,
		.wr_set_sge_list = wr_set_sge_list,
		.wr_start = wr_start,
		.wr_complete = wr_complete,
		.wr_abort = wr_abort,
	};
	return 0;
}
