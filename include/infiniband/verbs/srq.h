/* Shared receive queues. */
#ifndef INFINIBAND_VERBS_SRQ_H
#define INFINIBAND_VERBS_SRQ_H

#include <infiniband/verbs/wr.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ibv_srq {
	struct ibv_context *context;
	void *srq_context;
	struct ibv_pd *pd;
	uint32_t handle;
	pthread_mutex_t mutex;
	pthread_cond_t cond;
	uint32_t events_completed;
};

enum ibv_srq_attr_mask { IBV_SRQ_MAX_WR = 1 << 0, IBV_SRQ_LIMIT = 1 << 1 };

struct ibv_srq_attr {
	uint32_t max_wr, max_sge;
	uint32_t srq_limit; /* WR count below which one IBV_EVENT_SRQ_LIMIT_REACHED occurs */
};

struct ibv_srq_init_attr {
	void *srq_context;
	struct ibv_srq_attr attr;
};

enum ibv_srq_type { IBV_SRQT_BASIC, IBV_SRQT_XRC, IBV_SRQT_TM };

enum ibv_srq_init_attr_mask {
	IBV_SRQ_INIT_ATTR_TYPE = 1 << 0,
	IBV_SRQ_INIT_ATTR_PD = 1 << 1,
	IBV_SRQ_INIT_ATTR_XRCD = 1 << 2,
	IBV_SRQ_INIT_ATTR_CQ = 1 << 3,
	IBV_SRQ_INIT_ATTR_TM = 1 << 4,
	IBV_SRQ_INIT_ATTR_RESERVED = 1 << 5,
};

struct ibv_tm_cap {
	uint32_t max_num_tags, max_ops;
};

struct ibv_srq_init_attr_ex {
	/* As in struct ibv_srq_init_attr. */
	void *srq_context;
	struct ibv_srq_attr attr;

	uint32_t comp_mask;
	enum ibv_srq_type srq_type;
	struct ibv_pd *pd;
	struct ibv_xrcd *xrcd;
	struct ibv_cq *cq;
	struct ibv_tm_cap tm_cap;
};

/* Both functions store the actual queue sizes in `attr`. */
struct ibv_srq *ibv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr);

static inline struct ibv_srq *ibv_create_srq_ex(struct ibv_context *context,
						struct ibv_srq_init_attr_ex *attr)
{
	const uint32_t pd_and_type_mask = IBV_SRQ_INIT_ATTR_PD | IBV_SRQ_INIT_ATTR_TYPE;

	/* A basic SRQ does not require the provider's create_srq_ex. */
	if (attr->comp_mask == IBV_SRQ_INIT_ATTR_PD ||
	    (attr->comp_mask == pd_and_type_mask && attr->srq_type == IBV_SRQT_BASIC))
		return ibv_create_srq(attr->pd, (struct ibv_srq_init_attr *)attr);
	return __VERBS_CREATE(context, create_srq_ex, context, attr);
}

int ibv_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask);
int ibv_query_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr);

/* Returns EBUSY while a QP uses `srq`. Blocks until all its events are acknowledged. */
int ibv_destroy_srq(struct ibv_srq *srq);

/* Gets the SRQ number, which senders use to address an XRC SRQ. */
static inline int ibv_get_srq_num(struct ibv_srq *srq, uint32_t *srq_number)
{
	return __VERBS_CALL(srq->context, get_srq_num, srq, srq_number);
}

/* On failure, `*failed_wr` is the first request of `wr_list` that was not posted. */
static inline int ibv_post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr_list,
				    struct ibv_recv_wr **failed_wr)
{
	return srq->context->ops.post_srq_recv(srq, wr_list, failed_wr);
}

static inline int ibv_post_srq_ops(struct ibv_srq *srq, struct ibv_ops_wr *wr_list,
				   struct ibv_ops_wr **failed_wr)
{
	struct verbs_context *extension = verbs_get_ctx_op(srq->context, post_srq_ops);

	if (extension)
		return extension->post_srq_ops(srq, wr_list, failed_wr);
	*failed_wr = wr_list;
	return EOPNOTSUPP;
}

#ifdef __cplusplus
}
#endif

#endif
