/*
 * Declarations shared by the ibv_cmd_* functions, which providers call. `cmd` and `resp` are the
 * provider's buffers: space for the core uverbs struct, followed by the driver data.
 */
#ifndef CMD_CMD_H
#define CMD_CMD_H

#include "abi/driver.h"
#include "abi/export.h"
#include "abi/objects.h"
#include "cmd/field_lists.h"
#include "uverbs/method.h"
#include "uverbs/write.h"

static inline struct verbs_xrcd *to_verbs_xrcd(struct ibv_xrcd *xrcd)
{
	return container_of(xrcd, struct verbs_xrcd, xrcd);
}

/* `attr` must specify either `addr`, or all of `fd`, `fd_offset` and `iova`. */
static inline bool mr_attr_is_complete(const struct ibv_mr_init_attr *attr)
{
	uint64_t fd_mask = IBV_REG_MR_MASK_FD | IBV_REG_MR_MASK_FD_OFFSET | IBV_REG_MR_MASK_IOVA;
	uint64_t source_mask = attr->comp_mask & (fd_mask | IBV_REG_MR_MASK_ADDR);

	return source_mask == fd_mask ||
	       (source_mask & ~IBV_REG_MR_MASK_IOVA) == IBV_REG_MR_MASK_ADDR;
}

static inline uint64_t mr_attr_get_iova(const struct ibv_mr_init_attr *attr)
{
	return attr->comp_mask & IBV_REG_MR_MASK_IOVA ? attr->iova : (uintptr_t)attr->addr;
}

static inline struct ibv_qp_init_attr_ex qp_attr_to_extended(struct ibv_pd *pd,
							     const struct ibv_qp_init_attr *attr)
{
	return (struct ibv_qp_init_attr_ex){
		.qp_context = attr->qp_context,
		.send_cq = attr->send_cq,
		.recv_cq = attr->recv_cq,
		.srq = attr->srq,
		.cap = attr->cap,
		.qp_type = attr->qp_type,
		.sq_sig_all = attr->sq_sig_all,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = pd,
	};
}

/* Sets every member of a new QP but `context`, `handle` and `qp_num`. */
void cmd_init_qp(struct ibv_qp *qp, const struct ibv_qp_init_attr_ex *attr,
		 enum ibv_qp_state state);

/* Sets `srq->srq_context`, and initializes the event counter, mutex and condition variable. */
void cmd_init_srq(struct ibv_srq *srq, void *srq_context);

/* Commands that the library calls directly or through a release-specific ABI shim. */
int cmd_get_context(struct ibv_context *context, struct span cmd, const struct ibv_fd_arr *fds,
		    struct span resp);
int cmd_open_async_events(struct ibv_context *context);
int cmd_open_channel(struct ibv_comp_channel *channel);
int cmd_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova, int fd,
		      int access, struct verbs_mr *mr, struct ibv_command_buffer *attrs);
int cmd_create_cq_ex2(struct ibv_context *context, const struct ibv_cq_init_attr_ex *attr,
		      const struct verbs_cq_memory *memory, struct ibv_cq *cq, void *cmd,
		      size_t cmd_size, void *resp, size_t resp_size, uint32_t cmd_flags,
		      struct ibv_command_buffer *attrs);
int cmd_create_qp_ex2(struct ibv_context *context, struct ibv_qp *qp,
		      struct ibv_qp_init_attr_ex *attr, void *cmd, size_t cmd_size, void *resp,
		      size_t resp_size, struct ibv_command_buffer *attrs);

/* The fields of a GID entry to query. Before Linux 5.10, each requires one sysfs read. */
enum gid_field_mask { GID_VALUE = 1, GID_TYPE = 2, GID_INTERFACE = 4, GID_ALL_FIELDS = 7 };

/* Returns ENODATA for an unused entry. */
int cmd_query_gid(struct ibv_context *context, uint32_t port, uint32_t index, uint32_t flags,
		  enum gid_field_mask fields, struct span entry);
int cmd_query_gid_table(struct ibv_context *context, uint32_t flags, void *entries,
			size_t entry_size, size_t max_entries, size_t *count);

/* If set, destroying an object of a disassociated device succeeds despite the kernel's EIO. */
extern bool allow_disassociate_destroy;

static inline int filter_disassociate_error(int err)
{
	return err == EIO && allow_disassociate_destroy ? 0 : err;
}

/* Blocks until `*acknowledged`, an object's acknowledged event count, reaches `delivered`. */
void wait_for_event_acks(pthread_mutex_t *mutex, pthread_cond_t *cond, const uint32_t *acknowledged,
			 uint32_t delivered);

#endif
