/*
 * The provider ABI. These declarations were written from rdma-core's releases and are independent
 * of the library's, so that the test verifies the library's declarations.
 */
#ifndef PARITY_PROVIDER_ABI_H
#define PARITY_PROVIDER_ABI_H

#include <infiniband/verbs.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>

struct match {
	void *driver_data;
	union {
		const char *modalias;
		uint64_t driver_id;
	};
	uint16_t vendor, device;
	uint8_t kind;
};

enum { MATCH_PCI = 1, MATCH_MODALIAS = 2 };

struct sysfs_device {
	void *link[2];
	void *provider_data;
	const struct match *match;
	unsigned int flags;
	char sysfs_name[64];
	dev_t cdev;
	char ibdev_name[64];
	char ibdev_path[256];
	char modalias[512];
	uint64_t node_guid;
	uint32_t driver_id;
	enum ibv_node_type node_type;
	int index;
	uint32_t num_ports;
	uint32_t abi_version;
	struct timespec created;
};

struct provider_device {
	struct ibv_device device;
	const struct driver *driver;
	int references;
	void *link[2];
	struct sysfs_device *sysfs;
	uint64_t core_support;
};

/* A `void *` context is the release's struct verbs_context, which may be smaller than ours. */
struct driver {
	const char *name;
	uint32_t min_abi_version, max_abi_version;
	const struct match *matches;
	void *static_providers;
	bool (*match_device)(struct sysfs_device *);
	void *(*alloc_context)(struct ibv_device *, int fd, void *private_data);
	void *(*import_context)(struct ibv_device *, int fd);
	struct provider_device *(*alloc_device)(struct sysfs_device *);
	void (*uninit_device)(struct provider_device *);
};

/* The public objects, each followed by the members that are private to library and provider. */
struct provider_xrcd {
	struct ibv_xrcd xrcd;
	uint32_t comp_mask, handle;
};
struct provider_mr {
	struct ibv_mr mr;
	enum { BASIC_MR, NULL_MR, IMPORTED_MR, DMABUF_MR } type;
	int access;
};
struct provider_srq {
	struct ibv_srq srq;
	enum ibv_srq_type type;
	struct provider_xrcd *xrcd;
	struct ibv_cq *cq;
	uint32_t number;
};
struct qp_tail {
	uint32_t comp_mask;
	struct provider_xrcd *xrcd;
};
struct provider_qp {
	struct ibv_qp_ex ex;
	struct qp_tail tail; /* see provider_get_qp_tail_offset() */
};
struct provider_action {
	struct ibv_flow_action action;
	uint32_t handle;
	int type;
};
struct provider_dm {
	struct ibv_dm dm;
	uint32_t handle;
};
struct provider_dmah {
	struct ibv_dmah dmah;
	uint32_t handle;
};
struct provider_counters {
	struct ibv_counters counters;
	uint32_t handle;
};
struct ibv_buf {
	void *addr;
	size_t size;
	struct ibv_pd *pd;
	int dmabuf_fd;
};

enum { CQ_TIMESTAMPS_OPTIONAL = 1, CQ_IN_MEMORY = 2, CQ_IN_DMABUF = 4 };

struct cq_buffer {
	uint64_t length;
	union {
		void *memory;
		struct {
			uint64_t offset;
			int fd;
		};
	};
};

/* The attributes follow the header. */
struct command_buffer {
	struct command_buffer *next;
	struct ib_uverbs_attr *free, *end;
	uint8_t driver_in_index, driver_out_index, driver_in_headroom, driver_out_headroom;
	uint8_t too_long : 1, needs_extended : 1, needs_ioctl : 1;
	struct ib_uverbs_ioctl_hdr header;
};

/* The entry points. The pointee type does not affect the ABI, so every pointer is a `ptr`. */
typedef const void *ptr;
#define REQUEST_PARAMETERS ptr, size_t
#define REQUEST_RESPONSE_PARAMETERS ptr, size_t, ptr, size_t

void verbs_register_driver(ptr);
void *_verbs_init_and_alloc_context(ptr, int, size_t, ptr, uint32_t);
void verbs_set_ops(ptr, ptr);
void verbs_uninit_context(ptr);
void verbs_init_cq(ptr, ptr, ptr, ptr);
struct ibv_context *verbs_open_device(ptr, ptr);
void __verbs_log(ptr, uint32_t, const char *, ...);
unsigned int __ioctl_final_num_attrs(unsigned int, ptr);
int execute_ioctl(ptr, ptr);
int ibv_query_gid_type(ptr, uint8_t, unsigned int, ptr);
int ibv_read_ibdev_sysfs_file(ptr, size_t, ptr, const char *, ...);
void *ibv_dmabuf_heap_cc_shared_init(void);
void *ibv_dmabuf_heap_alloc(ptr, size_t, ptr);
void ibv_dmabuf_heap_free(ptr, size_t, int);
void ibv_dmabuf_heap_destroy(ptr);

/* Public symbols that no public header declares. */
const char *ibv_get_sysfs_path(void);
int ibv_read_sysfs_file(ptr, ptr, ptr, size_t);
int ibv_dontfork_range(ptr, size_t);
int ibv_dofork_range(ptr, size_t);

int ibv_cmd_get_context(ptr, REQUEST_PARAMETERS, ptr, ptr, size_t);
int ibv_cmd_query_context(ptr, ptr);
int ibv_cmd_query_device_any(ptr, ptr, ptr, size_t, ptr, ptr);
int ibv_cmd_query_port(ptr, uint8_t, ptr, REQUEST_PARAMETERS);
int ibv_cmd_query_port_speed(ptr, uint32_t, ptr);
int ibv_cmd_alloc_pd(ptr, ptr, REQUEST_RESPONSE_PARAMETERS);
int ibv_cmd_open_xrcd(ptr, ptr, int, ptr, REQUEST_RESPONSE_PARAMETERS);
int ibv_cmd_reg_mr(ptr, ptr, size_t, uint64_t, int, ptr, REQUEST_RESPONSE_PARAMETERS);
int ibv_cmd_reg_mr_ex(ptr, ptr, ptr);
int ibv_cmd_rereg_mr(ptr, uint32_t, ptr, size_t, uint64_t, int, ptr, REQUEST_RESPONSE_PARAMETERS);
int ibv_cmd_query_mr(ptr, ptr, uint32_t);
int ibv_cmd_advise_mr(ptr, int, uint32_t, ptr, uint32_t);
int ibv_cmd_reg_dmabuf_mr(ptr, uint64_t, size_t, uint64_t, int, int, ptr, ptr);
int ibv_cmd_alloc_mw(ptr, int, ptr, REQUEST_RESPONSE_PARAMETERS);
int ibv_cmd_alloc_dm(ptr, ptr, ptr, ptr);
int ibv_cmd_reg_dm_mr(ptr, ptr, uint64_t, size_t, unsigned int, ptr, ptr);
int ibv_cmd_export_dmabuf_fd(ptr, off_t);
int ibv_cmd_alloc_dmah(ptr, ptr, ptr);
int ibv_cmd_create_ah(ptr, ptr, ptr, ptr, size_t);
int ibv_cmd_create_cq(ptr, int, ptr, int, ptr, REQUEST_RESPONSE_PARAMETERS);
int ibv_cmd_create_cq_ex(ptr, ptr, ptr, ptr, REQUEST_RESPONSE_PARAMETERS, uint32_t);
int ibv_cmd_create_cq_ex2(ptr, ptr, ptr, ptr, REQUEST_RESPONSE_PARAMETERS, uint32_t, ptr);
int ibv_cmd_resize_cq(ptr, int, REQUEST_RESPONSE_PARAMETERS);
int ibv_cmd_modify_cq(ptr, ptr, REQUEST_PARAMETERS);
int ibv_cmd_poll_cq(ptr, int, ptr);
int ibv_cmd_req_notify_cq(ptr, int);
int ibv_cmd_create_qp(ptr, ptr, ptr, REQUEST_RESPONSE_PARAMETERS);
int ibv_cmd_create_qp_ex(ptr, ptr, ptr, REQUEST_RESPONSE_PARAMETERS);
int ibv_cmd_create_qp_ex2(ptr, ptr, ptr, REQUEST_RESPONSE_PARAMETERS, ptr);
int ibv_cmd_open_qp(ptr, ptr, int, ptr, REQUEST_RESPONSE_PARAMETERS);
int ibv_cmd_query_qp(ptr, ptr, int, ptr, REQUEST_PARAMETERS);
int ibv_cmd_modify_qp(ptr, ptr, int, REQUEST_PARAMETERS);
int ibv_cmd_modify_qp_ex(ptr, ptr, int, REQUEST_RESPONSE_PARAMETERS);
int ibv_cmd_post_send(ptr, ptr, ptr);
int ibv_cmd_post_recv(ptr, ptr, ptr);
int ibv_cmd_attach_mcast(ptr, ptr, uint16_t);
int ibv_cmd_detach_mcast(ptr, ptr, uint16_t);
int ibv_cmd_create_srq(ptr, ptr, ptr, REQUEST_RESPONSE_PARAMETERS);
int ibv_cmd_create_srq_ex(ptr, ptr, ptr, REQUEST_RESPONSE_PARAMETERS);
int ibv_cmd_modify_srq(ptr, ptr, int, REQUEST_PARAMETERS);
int ibv_cmd_query_srq(ptr, ptr, REQUEST_PARAMETERS);
int ibv_cmd_post_srq_recv(ptr, ptr, ptr);
int ibv_cmd_create_wq(ptr, ptr, ptr, REQUEST_RESPONSE_PARAMETERS);
int ibv_cmd_modify_wq(ptr, ptr, REQUEST_PARAMETERS);
int ibv_cmd_create_rwq_ind_table(ptr, ptr, ptr, ptr, size_t);
int ibv_cmd_create_flow(ptr, ptr, ptr, ptr, size_t);
int ibv_cmd_create_flow_action_esp(ptr, ptr, ptr, ptr);
int ibv_cmd_modify_flow_action_esp(ptr, ptr, ptr);
int ibv_cmd_create_counters(ptr, ptr, ptr, ptr);
int ibv_cmd_read_counters(ptr, ptr, uint32_t, uint32_t, ptr);
int ibv_cmd_query_comp_cntr_caps(ptr, ptr, size_t);
int ibv_cmd_create_comp_cntr(ptr, ptr, ptr);
int ibv_cmd_qp_attach_comp_cntr(ptr, ptr, ptr);

/* Signatures that several entry points share. */
typedef int object_fn(ptr);
typedef int object_value_fn(ptr, uint64_t);
typedef int two_pointer_fn(ptr, ptr);
typedef void copy_fn(ptr, ptr);

/* Earlier signatures. The suffix is the release that replaced each. */
typedef int get_context_before_57(ptr, REQUEST_RESPONSE_PARAMETERS);
typedef int create_cq_ex_before_59(ptr, ptr, ptr, REQUEST_RESPONSE_PARAMETERS, uint32_t);
typedef int create_cq_ex2_before_59(ptr, ptr, ptr, REQUEST_RESPONSE_PARAMETERS, uint32_t, ptr);

#endif
