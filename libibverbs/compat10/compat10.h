/*
 * The objects of libibverbs 1.0. Each layout is ABI except for the members that this library
 * appends. The user context of a current CQ, QP or SRQ points to its 1.0 wrapper.
 */
#ifndef COMPAT10_COMPAT10_H
#define COMPAT10_COMPAT10_H

#include "api/api.h"

#include <stdlib.h>

#define SHIM(name) ABI_BIND(compat10_##name, "ibv_" #name "@IBVERBS_1.0")

struct device_1_0 {
	void *sysfs_devices[2];
	struct ibv_device *current; /* replaces the driver pointer */
	struct _ibv_device_ops ops;
	atomic_int refcount;
};

/* The descriptor is stored at both its 1.0 offset (`fd`) and its 1.1 offset (`layout_1_1.fd`). */
struct channel_1_0 {
	union {
		int fd;
		struct ibv_comp_channel layout_1_1; /* refcnt -1 identifies a wrapper */
	};
	struct ibv_comp_channel *current;
};

struct pd_1_0 {
	struct context_1_0 *context;
	uint32_t handle;
	struct ibv_pd *current;
};

struct mr_1_0 {
	struct context_1_0 *context;
	struct pd_1_0 *pd;
	uint32_t handle, lkey, rkey;
	struct ibv_mr *current;
};

struct ah_1_0 {
	struct context_1_0 *context;
	struct pd_1_0 *pd;
	uint32_t handle;
	struct ibv_ah *current;
};

struct cq_1_0 {
	struct context_1_0 *context;
	void *cq_context;
	uint32_t handle;
	int cqe;
	pthread_mutex_t mutex;
	pthread_cond_t cond;
	uint32_t comp_events_completed, async_events_completed;
	struct ibv_cq *current;
};

struct srq_1_0 {
	struct context_1_0 *context;
	void *srq_context;
	struct pd_1_0 *pd;
	uint32_t handle;
	pthread_mutex_t mutex;
	pthread_cond_t cond;
	uint32_t events_completed;
	struct ibv_srq *current;
};

struct qp_1_0 {
	struct context_1_0 *context;
	void *qp_context;
	struct pd_1_0 *pd;
	struct cq_1_0 *send_cq, *recv_cq;
	struct srq_1_0 *srq;
	uint32_t handle, qp_num;
	enum ibv_qp_state state;
	enum ibv_qp_type qp_type;
	pthread_mutex_t mutex;
	pthread_cond_t cond;
	uint32_t events_completed;
	struct ibv_qp *current;
};

struct qp_init_attr_1_0 {
	void *qp_context;
	struct cq_1_0 *send_cq, *recv_cq;
	struct srq_1_0 *srq;
	struct ibv_qp_cap cap;
	enum ibv_qp_type qp_type;
	int sq_sig_all;
};

struct recv_wr_1_0 {
	struct recv_wr_1_0 *next;
	uint64_t wr_id;
	struct ibv_sge *sg_list;
	int num_sge;
};

struct send_wr_1_0 {
	struct send_wr_1_0 *next;
	uint64_t wr_id;
	struct ibv_sge *sg_list;
	int num_sge;
	enum ibv_wr_opcode opcode;
	int send_flags;
	__be32 imm_data;
	typeof(((struct ibv_send_wr *)0)->wr) wr; /* ud.ah is a struct ah_1_0 */
};

/* The 1.0 inline functions call five of these slots. The others were internal to the library. */
struct context_ops_1_0 {
	void *before_poll[7];
	int (*poll_cq)(struct cq_1_0 *cq, int count, struct ibv_wc *wc);
	int (*req_notify_cq)(struct cq_1_0 *cq, int solicited_only);
	void *before_srq_recv[7];
	int (*post_srq_recv)(struct srq_1_0 *srq, struct recv_wr_1_0 *wr,
			     struct recv_wr_1_0 **bad_wr);
	void *before_send[4];
	int (*post_send)(struct qp_1_0 *qp, struct send_wr_1_0 *wr, struct send_wr_1_0 **bad_wr);
	int (*post_recv)(struct qp_1_0 *qp, struct recv_wr_1_0 *wr, struct recv_wr_1_0 **bad_wr);
	void *after_recv[4];
};

struct context_1_0 {
	struct device_1_0 *device;
	struct context_ops_1_0 ops;
	int cmd_fd, async_fd, num_comp_vectors;
	struct ibv_context *current;
};

extern const struct context_ops_1_0 compat10_ops;

/* Returns the current channel of a 1.0 wrapper; a current channel or NULL is returned as is. */
struct ibv_comp_channel *compat10_unwrap_channel(struct ibv_comp_channel *channel);

/* Frees `wrapper` after a failed creation, and returns NULL. */
static inline void *compat10_abort_create(void *wrapper)
{
	free(wrapper);
	return nullptr;
}

/* Frees `wrapper` if `err`, the result of the destroy verb, is 0. Returns `err`. */
static inline int compat10_finish_destroy(void *wrapper, int err)
{
	if (!err)
		free(wrapper);
	return err;
}

#endif
