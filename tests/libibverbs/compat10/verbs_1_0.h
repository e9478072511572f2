/* The libibverbs 1.0 ABI of 2006, declared independently of the library's own headers. */
#ifndef TESTS_VERBS_1_0_H
#define TESTS_VERBS_1_0_H

#include <infiniband/verbs.h>

struct old_device;
struct old_channel {
	int fd;
};

struct old_pd {
	struct old_context *context;
	uint32_t handle;
};

struct old_mr {
	struct old_context *context;
	struct old_pd *pd;
	uint32_t handle, lkey, rkey;
};

struct old_ah {
	struct old_context *context;
	struct old_pd *pd;
};

struct old_cq {
	struct old_context *context;
	void *cq_context;
	uint32_t handle;
	int cqe;
};

struct old_srq {
	struct old_context *context;
	void *srq_context;
	struct old_pd *pd;
};

struct old_qp {
	struct old_context *context;
	void *qp_context;
	struct old_pd *pd;
	struct old_cq *send_cq, *recv_cq;
	struct old_srq *srq;
	uint32_t handle, qp_num;
	enum ibv_qp_state state;
	enum ibv_qp_type qp_type;
};

struct old_qp_init_attr {
	void *qp_context;
	struct old_cq *send_cq, *recv_cq;
	struct old_srq *srq;
	struct ibv_qp_cap cap;
	enum ibv_qp_type qp_type;
	int sq_sig_all;
};

struct old_recv_wr {
	struct old_recv_wr *next;
	uint64_t wr_id;
	struct ibv_sge *sg_list;
	int num_sge;
};

struct old_send_wr {
	struct old_send_wr *next;
	uint64_t wr_id;
	struct ibv_sge *sg_list;
	int num_sge;
	enum ibv_wr_opcode opcode;
	int send_flags;
	uint32_t imm_data;
	union {
		struct {
			uint64_t remote_addr;
			uint32_t rkey;
		} rdma;
		struct {
			uint64_t remote_addr, compare_add, swap;
			uint32_t rkey;
		} atomic;
		struct {
			struct old_ah *ah;
			uint32_t remote_qpn, remote_qkey;
		} ud;
	} wr;
};

struct old_context {
	struct old_device *device;
	void *query_device, *query_port, *alloc_pd, *dealloc_pd, *reg_mr, *dereg_mr, *create_cq;
	int (*poll_cq)(struct old_cq *, int, struct ibv_wc *);
	int (*req_notify_cq)(struct old_cq *, int);
	void *cq_event, *resize_cq, *destroy_cq, *create_srq, *modify_srq, *query_srq, *destroy_srq;
	int (*post_srq_recv)(struct old_srq *, struct old_recv_wr *, struct old_recv_wr **);
	void *create_qp, *query_qp, *modify_qp, *destroy_qp;
	int (*post_send)(struct old_qp *, struct old_send_wr *, struct old_send_wr **);
	int (*post_recv)(struct old_qp *, struct old_recv_wr *, struct old_recv_wr **);
	void *create_ah, *destroy_ah, *attach_mcast, *detach_mcast;
	int cmd_fd, async_fd, num_comp_vectors;
	void *abi_compat;
};

/* The 1.0 struct ibv_port_attr ends with phys_state. */
enum { OLD_PORT_ATTR_SIZE = 48 };

#define DECLARE_VERB_1_0(result, name, ...) \
	result old_##name(__VA_ARGS__);     \
	__asm__(".symver old_" #name ", ibv_" #name "@IBVERBS_1.0")

DECLARE_VERB_1_0(struct old_device **, get_device_list, int *);
DECLARE_VERB_1_0(void, free_device_list, struct old_device **);
DECLARE_VERB_1_0(const char *, get_device_name, struct old_device *);
DECLARE_VERB_1_0(uint64_t, get_device_guid, struct old_device *);
DECLARE_VERB_1_0(struct old_context *, open_device, struct old_device *);
DECLARE_VERB_1_0(int, close_device, struct old_context *);
DECLARE_VERB_1_0(int, get_async_event, struct old_context *, struct ibv_async_event *);
DECLARE_VERB_1_0(void, ack_async_event, struct ibv_async_event *);
DECLARE_VERB_1_0(int, query_device, struct old_context *, struct ibv_device_attr *);
DECLARE_VERB_1_0(int, query_port, struct old_context *, uint8_t, void *);
DECLARE_VERB_1_0(int, query_gid, struct old_context *, uint8_t, int, union ibv_gid *);
DECLARE_VERB_1_0(int, query_pkey, struct old_context *, uint8_t, int, uint16_t *);
DECLARE_VERB_1_0(struct old_pd *, alloc_pd, struct old_context *);
DECLARE_VERB_1_0(int, dealloc_pd, struct old_pd *);
DECLARE_VERB_1_0(struct old_mr *, reg_mr, struct old_pd *, void *, size_t, int);
DECLARE_VERB_1_0(int, dereg_mr, struct old_mr *);
DECLARE_VERB_1_0(struct old_channel *, create_comp_channel, struct old_context *);
DECLARE_VERB_1_0(int, destroy_comp_channel, struct old_channel *);
DECLARE_VERB_1_0(struct old_cq *, create_cq, struct old_context *, int, void *,
		 struct old_channel *, int);
DECLARE_VERB_1_0(int, resize_cq, struct old_cq *, int);
DECLARE_VERB_1_0(int, destroy_cq, struct old_cq *);
DECLARE_VERB_1_0(int, get_cq_event, struct old_channel *, struct old_cq **, void **);
DECLARE_VERB_1_0(void, ack_cq_events, struct old_cq *, unsigned int);
DECLARE_VERB_1_0(struct old_srq *, create_srq, struct old_pd *, struct ibv_srq_init_attr *);
DECLARE_VERB_1_0(int, modify_srq, struct old_srq *, struct ibv_srq_attr *, int);
DECLARE_VERB_1_0(int, query_srq, struct old_srq *, struct ibv_srq_attr *);
DECLARE_VERB_1_0(int, destroy_srq, struct old_srq *);
DECLARE_VERB_1_0(struct old_qp *, create_qp, struct old_pd *, struct old_qp_init_attr *);
DECLARE_VERB_1_0(int, query_qp, struct old_qp *, struct ibv_qp_attr *, int,
		 struct old_qp_init_attr *);
DECLARE_VERB_1_0(int, modify_qp, struct old_qp *, struct ibv_qp_attr *, int);
DECLARE_VERB_1_0(int, destroy_qp, struct old_qp *);
DECLARE_VERB_1_0(struct old_ah *, create_ah, struct old_pd *, struct ibv_ah_attr *);
DECLARE_VERB_1_0(int, destroy_ah, struct old_ah *);
DECLARE_VERB_1_0(int, attach_mcast, struct old_qp *, union ibv_gid *, uint16_t);
DECLARE_VERB_1_0(int, detach_mcast, struct old_qp *, union ibv_gid *, uint16_t);

#endif
