/*
 * The private members that follow each public object. These layouts are part of the provider ABI.
 */
#ifndef ABI_OBJECTS_H
#define ABI_OBJECTS_H

#include <infiniband/verbs.h>

/* The rdma-core releases that added members to a public struct that providers embed. */
enum {
	RELEASE_WITH_WR_ATOMIC_WRITE = 44,
	RELEASE_WITH_WR_FLUSH = 45,
	RELEASE_WITH_ACTIVE_SPEED_EX = 49,
};

struct ibv_buf {
	void *addr;
	size_t size;
	struct ibv_pd *pd;
	int dmabuf_fd; /* or -1 */
};

enum { XRCD_HAS_HANDLE = 1 << 0 };

struct verbs_xrcd {
	struct ibv_xrcd xrcd;
	uint32_t comp_mask;
	uint32_t handle;
};

struct verbs_srq {
	struct ibv_srq srq;
	enum ibv_srq_type srq_type;
	struct verbs_xrcd *xrcd;
	struct ibv_cq *cq;
	uint32_t srq_num;
};

enum mr_type { MR_HOST_MEMORY, MR_NULL, MR_IMPORTED, MR_DMABUF };

struct verbs_mr {
	struct ibv_mr mr;
	enum mr_type type;
	int access;
};

enum { QP_HAS_XRCD = 1 << 0, QP_IS_EXTENDED = 1 << 1 };

/* Follows the ibv_qp_ex of an extended provider's QP. */
struct verbs_qp_tail {
	uint32_t comp_mask;
	struct verbs_xrcd *xrcd;
};

static inline struct verbs_qp_tail *get_verbs_qp_tail(struct ibv_qp *qp, unsigned int release)
{
	size_t size = sizeof(struct ibv_qp_ex);

	if (release < RELEASE_WITH_WR_ATOMIC_WRITE)
		size = offsetof(struct ibv_qp_ex, wr_atomic_write);
	else if (release < RELEASE_WITH_WR_FLUSH)
		size = offsetof(struct ibv_qp_ex, wr_flush);
	return (void *)((char *)qp +
			((size + alignof(struct ibv_qp_ex) - 1) & -alignof(struct ibv_qp_ex)));
}

enum { FLOW_ACTION_ESP = 1 };

struct verbs_flow_action {
	struct ibv_flow_action action;
	uint32_t handle;
	int type;
};

struct verbs_dm {
	struct ibv_dm dm;
	uint32_t handle;
};

struct verbs_dmah {
	struct ibv_dmah dmah;
	uint32_t handle;
};

struct verbs_counters {
	struct ibv_counters counters;
	uint32_t handle;
};

enum {
	CQ_TIMESTAMPS_IGNORE_EX = 1 << 0,
	CQ_MEMORY_BY_ADDRESS = 1 << 1,
	CQ_MEMORY_BY_DMABUF = 1 << 2
};

/* A CQ buffer that the provider supplies. */
struct verbs_cq_memory {
	uint64_t length;
	union {
		void *address;
		struct {
			uint64_t offset;
			int fd;
		} dmabuf;
	};
};

#endif
