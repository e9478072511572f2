/* Devices, contexts, and the operation tables through which inline verbs call a provider. */
#ifndef INFINIBAND_VERBS_CONTEXT_H
#define INFINIBAND_VERBS_CONTEXT_H

#include <infiniband/verbs/base.h>

#ifdef __cplusplus
extern "C" {
#endif

enum ibv_node_type {
	IBV_NODE_UNKNOWN = -1,
	IBV_NODE_CA = 1,
	IBV_NODE_SWITCH = 2,
	IBV_NODE_ROUTER = 3,
	IBV_NODE_RNIC = 4,
	IBV_NODE_USNIC = 5,
	IBV_NODE_USNIC_UDP = 6,
	IBV_NODE_UNSPECIFIED = 7,
};

enum ibv_transport_type {
	IBV_TRANSPORT_UNKNOWN = -1,
	IBV_TRANSPORT_IB = 0, /* RoCE too */
	IBV_TRANSPORT_IWARP = 1,
	IBV_TRANSPORT_USNIC = 2,
	IBV_TRANSPORT_USNIC_UDP = 3,
	IBV_TRANSPORT_UNSPECIFIED = 4,
};

enum { IBV_SYSFS_NAME_MAX = 64, IBV_SYSFS_PATH_MAX = 256 };

/* Unused; present for ABI compatibility. */
struct _ibv_device_ops {
	struct ibv_context *(*_dummy1)(struct ibv_device *, int);
	void (*_dummy2)(struct ibv_context *);
};

struct ibv_device {
	struct _ibv_device_ops _ops;
	enum ibv_node_type node_type;
	enum ibv_transport_type transport_type;
	char name[IBV_SYSFS_NAME_MAX];	     /* "mlx5_0" */
	char dev_name[IBV_SYSFS_NAME_MAX];   /* "uverbs0" */
	char dev_path[IBV_SYSFS_PATH_MAX];   /* sysfs directory of dev_name */
	char ibdev_path[IBV_SYSFS_PATH_MAX]; /* sysfs directory of name */
};

/* The _compat slots are for programs built with older headers. New code must not use them. */
struct ibv_context_ops {
	int (*_compat_query_device)(struct ibv_context *, struct ibv_device_attr *);
	int (*_compat_query_port)(struct ibv_context *, uint8_t, struct _compat_ibv_port_attr *);
	void *(*_compat_alloc_pd)(void);
	void *(*_compat_dealloc_pd)(void);
	void *(*_compat_reg_mr)(void);
	void *(*_compat_rereg_mr)(void);
	void *(*_compat_dereg_mr)(void);
	struct ibv_mw *(*alloc_mw)(struct ibv_pd *, enum ibv_mw_type);
	int (*bind_mw)(struct ibv_qp *, struct ibv_mw *, struct ibv_mw_bind *);
	int (*dealloc_mw)(struct ibv_mw *);
	void *(*_compat_create_cq)(void);
	int (*poll_cq)(struct ibv_cq *, int, struct ibv_wc *);
	int (*req_notify_cq)(struct ibv_cq *, int);
	void *(*_compat_cq_event)(void);
	void *(*_compat_resize_cq)(void);
	void *(*_compat_destroy_cq)(void);
	void *(*_compat_create_srq)(void);
	void *(*_compat_modify_srq)(void);
	void *(*_compat_query_srq)(void);
	void *(*_compat_destroy_srq)(void);
	int (*post_srq_recv)(struct ibv_srq *, struct ibv_recv_wr *, struct ibv_recv_wr **);
	void *(*_compat_create_qp)(void);
	void *(*_compat_query_qp)(void);
	void *(*_compat_modify_qp)(void);
	void *(*_compat_destroy_qp)(void);
	int (*post_send)(struct ibv_qp *, struct ibv_send_wr *, struct ibv_send_wr **);
	int (*post_recv)(struct ibv_qp *, struct ibv_recv_wr *, struct ibv_recv_wr **);
	void *(*_compat_create_ah)(void);
	void *(*_compat_destroy_ah)(void);
	void *(*_compat_attach_mcast)(void);
	void *(*_compat_detach_mcast)(void);
	void *(*_compat_async_event)(void);
};

struct ibv_context {
	struct ibv_device *device;
	struct ibv_context_ops ops;
	int cmd_fd;
	int async_fd; /* readable while an asynchronous event is pending */
	int num_comp_vectors;
	pthread_mutex_t mutex;
	void *abi_compat;
};

/* The value of abi_compat in a context that is the last member of a struct verbs_context. */
#define __VERBS_ABI_IS_EXTENDED ((void *)~(uintptr_t)0)

/* New members are prepended, and only the last `sz` bytes exist: use verbs_get_ctx_op(). */
struct verbs_context {
	void (*free_buf)(struct ibv_buf *);
	void *(*alloc_buf)(struct ibv_pd *, size_t, struct ibv_buf **);
	int (*dm_export_dmabuf_fd)(struct ibv_dm *);
	struct ibv_mr *(*reg_mr_ex)(struct ibv_pd *, struct ibv_mr_init_attr *);
	int (*dealloc_dmah)(struct ibv_dmah *);
	struct ibv_dmah *(*alloc_dmah)(struct ibv_context *, struct ibv_dmah_init_attr *);
	int (*query_port)(struct ibv_context *, uint8_t, struct ibv_port_attr *, size_t);
	int (*advise_mr)(struct ibv_pd *, enum ibv_advise_mr_advice, uint32_t, struct ibv_sge *,
			 uint32_t);
	struct ibv_mr *(*alloc_null_mr)(struct ibv_pd *);
	int (*read_counters)(struct ibv_counters *, uint64_t *, uint32_t, uint32_t);
	int (*attach_counters_point_flow)(struct ibv_counters *, struct ibv_counter_attach_attr *,
					  struct ibv_flow *);
	struct ibv_counters *(*create_counters)(struct ibv_context *,
						struct ibv_counters_init_attr *);
	int (*destroy_counters)(struct ibv_counters *);
	struct ibv_mr *(*reg_dm_mr)(struct ibv_pd *, struct ibv_dm *, uint64_t, size_t,
				    unsigned int);
	struct ibv_dm *(*alloc_dm)(struct ibv_context *, struct ibv_alloc_dm_attr *);
	int (*free_dm)(struct ibv_dm *);
	int (*modify_flow_action_esp)(struct ibv_flow_action *, struct ibv_flow_action_esp_attr *);
	int (*destroy_flow_action)(struct ibv_flow_action *);
	struct ibv_flow_action *(*create_flow_action_esp)(struct ibv_context *,
							  struct ibv_flow_action_esp_attr *);
	int (*modify_qp_rate_limit)(struct ibv_qp *, struct ibv_qp_rate_limit_attr *);
	struct ibv_pd *(*alloc_parent_domain)(struct ibv_context *,
					      struct ibv_parent_domain_init_attr *);
	int (*dealloc_td)(struct ibv_td *);
	struct ibv_td *(*alloc_td)(struct ibv_context *, struct ibv_td_init_attr *);
	int (*modify_cq)(struct ibv_cq *, struct ibv_modify_cq_attr *);
	int (*post_srq_ops)(struct ibv_srq *, struct ibv_ops_wr *, struct ibv_ops_wr **);
	int (*destroy_rwq_ind_table)(struct ibv_rwq_ind_table *);
	struct ibv_rwq_ind_table *(*create_rwq_ind_table)(struct ibv_context *,
							  struct ibv_rwq_ind_table_init_attr *);
	int (*destroy_wq)(struct ibv_wq *);
	int (*modify_wq)(struct ibv_wq *, struct ibv_wq_attr *);
	struct ibv_wq *(*create_wq)(struct ibv_context *, struct ibv_wq_init_attr *);
	int (*query_rt_values)(struct ibv_context *, struct ibv_values_ex *);
	struct ibv_cq_ex *(*create_cq_ex)(struct ibv_context *, struct ibv_cq_init_attr_ex *);
	struct verbs_ex_private *priv;
	int (*query_device_ex)(struct ibv_context *, const struct ibv_query_device_ex_input *,
			       struct ibv_device_attr_ex *, size_t);
	int (*ibv_destroy_flow)(struct ibv_flow *);
	void (*ABI_placeholder2)(void);
	struct ibv_flow *(*ibv_create_flow)(struct ibv_qp *, struct ibv_flow_attr *);
	void (*ABI_placeholder1)(void);
	struct ibv_qp *(*open_qp)(struct ibv_context *, struct ibv_qp_open_attr *);
	struct ibv_qp *(*create_qp_ex)(struct ibv_context *, struct ibv_qp_init_attr_ex *);
	int (*get_srq_num)(struct ibv_srq *, uint32_t *);
	struct ibv_srq *(*create_srq_ex)(struct ibv_context *, struct ibv_srq_init_attr_ex *);
	struct ibv_xrcd *(*open_xrcd)(struct ibv_context *, struct ibv_xrcd_init_attr *);
	int (*close_xrcd)(struct ibv_xrcd *);
	uint64_t _ABI_placeholder3;
	size_t sz;
	struct ibv_context context;
};

/* The extension of `context`, or NULL if it has none. */
static inline struct verbs_context *verbs_get_ctx(struct ibv_context *context)
{
	uintptr_t start = (uintptr_t)context - offsetof(struct verbs_context, context);

	return context->abi_compat == __VERBS_ABI_IS_EXTENDED ? (struct verbs_context *)start
							      : NULL;
}

/* The extension of `context`, or NULL unless its allocation includes the member at `offset`. */
static inline struct verbs_context *__verbs_get_ctx_with_offset(struct ibv_context *context,
								size_t offset)
{
	struct verbs_context *extension = verbs_get_ctx(context);

	return extension && extension->sz >= sizeof(*extension) - offset ? extension : NULL;
}

/* The extension of `context`, or NULL unless it has the operation `op`. */
#define verbs_get_ctx_op(context, op)                                                             \
	__extension__({                                                                           \
		struct verbs_context *__sized_ctx =                                               \
			__verbs_get_ctx_with_offset(context, offsetof(struct verbs_context, op)); \
		__sized_ctx && __sized_ctx->op ? __sized_ctx : NULL;                              \
	})

/* Calls an optional operation that returns a status. */
#define __VERBS_CALL(context, op, ...)                                          \
	__extension__({                                                         \
		struct verbs_context *__op_ctx = verbs_get_ctx_op(context, op); \
		__op_ctx ? __op_ctx->op(__VA_ARGS__) : EOPNOTSUPP;              \
	})

/* Calls an optional operation that returns an object. */
#define __VERBS_CREATE(context, op, ...)                                        \
	__extension__({                                                         \
		struct verbs_context *__op_ctx = verbs_get_ctx_op(context, op); \
		if (!__op_ctx)                                                  \
			errno = EOPNOTSUPP;                                     \
		__op_ctx ? __op_ctx->op(__VA_ARGS__) : NULL;                    \
	})

/*
 * Returns a NULL-terminated array of the current devices, and stores their number in `*count`
 * unless `count` is NULL. Freeing the list invalidates the devices that are not open. Providers are
 * always loaded at run time, so RDMA_STATIC_PROVIDERS has no effect.
 */
struct ibv_device **ibv_get_device_list(int *count);
void ibv_free_device_list(struct ibv_device **list);

/* The returned string is owned by `device`. */
const char *ibv_get_device_name(struct ibv_device *device);

/* The kernel's index of `device`, or -1 if the kernel reports none. */
int ibv_get_device_index(struct ibv_device *device);

/* The node GUID, or 0 if it cannot be read. */
__be64 ibv_get_device_guid(struct ibv_device *device);

/* A static string, "unknown" for a value out of range. */
const char *ibv_node_type_str(enum ibv_node_type type);

struct ibv_context *ibv_open_device(struct ibv_device *device);

/* Imports the context of which `cmd_fd` is a duplicate. On success, the result owns `cmd_fd`. */
struct ibv_context *ibv_import_device(int cmd_fd);

/* Does not free the memory of objects that have not been destroyed. */
int ibv_close_device(struct ibv_context *context);

#ifdef __cplusplus
}
#endif

#endif
