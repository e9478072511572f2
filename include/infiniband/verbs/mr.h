/* Memory regions, memory windows and fork protection. */
#ifndef INFINIBAND_VERBS_MR_H
#define INFINIBAND_VERBS_MR_H

#include <infiniband/verbs/pd.h>

#ifdef __cplusplus
extern "C" {
#endif

enum ibv_access_flags {
	IBV_ACCESS_LOCAL_WRITE = 1 << 0, /* required for remote writes and atomics */
	IBV_ACCESS_REMOTE_WRITE = 1 << 1,
	IBV_ACCESS_REMOTE_READ = 1 << 2,
	IBV_ACCESS_REMOTE_ATOMIC = 1 << 3,
	IBV_ACCESS_MW_BIND = 1 << 4,
	IBV_ACCESS_ZERO_BASED = 1 << 5,
	IBV_ACCESS_ON_DEMAND = 1 << 6,
	IBV_ACCESS_HUGETLB = 1 << 7,
	IBV_ACCESS_FLUSH_GLOBAL = 1 << 8,
	IBV_ACCESS_FLUSH_PERSISTENT = 1 << 9,
	/* Flags in IBV_ACCESS_OPTIONAL_RANGE are dropped where they are not supported. */
	IBV_ACCESS_RELAXED_ORDERING = IBV_ACCESS_OPTIONAL_FIRST,
};

struct ibv_mr {
	struct ibv_context *context;
	struct ibv_pd *pd;
	void *addr;
	size_t length;
	uint32_t handle;
	uint32_t lkey, rkey;
};

/* The caller retains ownership of the memory. Its I/O address is `iova`, or `addr` by default. */
struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access);
struct ibv_mr *ibv_reg_mr_iova(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
			       int access);
struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				unsigned int access);

/*
 * Old libraries reject the optional flags and lack ibv_reg_mr_iova2(). If `access` is known at
 * compile time to have no optional flag, the old entry points are called, which all versions have.
 */
#define __VERBS_NO_OPTIONAL(access) (!((unsigned int)(access) & IBV_ACCESS_OPTIONAL_RANGE))

static inline __attribute__((__always_inline__)) struct ibv_mr *
__ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, unsigned int access, int is_constant)
{
	return is_constant && __VERBS_NO_OPTIONAL(access)
		       ? ibv_reg_mr(pd, addr, length, (int)access)
		       : ibv_reg_mr_iova2(pd, addr, length, (uintptr_t)addr, access);
}

static inline __attribute__((__always_inline__)) struct ibv_mr *
__ibv_reg_mr_iova(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova, unsigned int access,
		  int is_constant)
{
	return is_constant && __VERBS_NO_OPTIONAL(access)
		       ? ibv_reg_mr_iova(pd, addr, length, iova, (int)access)
		       : ibv_reg_mr_iova2(pd, addr, length, iova, access);
}

#define ibv_reg_mr(pd, addr, length, access) \
	__ibv_reg_mr(pd, addr, length, access, __builtin_constant_p(__VERBS_NO_OPTIONAL(access)))
#define ibv_reg_mr_iova(pd, addr, length, iova, access)   \
	__ibv_reg_mr_iova(pd, addr, length, iova, access, \
			  __builtin_constant_p(__VERBS_NO_OPTIONAL(access)))

/* Registers part of the dma-buf `fd`, which the caller may close afterwards. */
struct ibv_mr *ibv_reg_dmabuf_mr(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova,
				 int fd, int access);

/* A region that discards what is written to it and reads as zeros. It has no rkey. */
static inline struct ibv_mr *ibv_alloc_null_mr(struct ibv_pd *pd)
{
	return __VERBS_CREATE(pd->context, alloc_null_mr, pd);
}

/* PCIe processing hints, for the regions that are registered with this handle. */
struct ibv_dmah {
	struct ibv_context *context;
};

enum ibv_tph_mem_type { IBV_TPH_MEM_TYPE_VM, IBV_TPH_MEM_TYPE_PM }; /* volatile, persistent */

enum ibv_dmah_init_attr_mask {
	IBV_DMAH_INIT_ATTR_MASK_CPU_ID = 1 << 0,
	IBV_DMAH_INIT_ATTR_MASK_PH = 1 << 1,
	IBV_DMAH_INIT_ATTR_MASK_TPH_MEM_TYPE = 1 << 2,
};

struct ibv_dmah_init_attr {
	uint32_t comp_mask;
	uint32_t cpu_id;
	uint8_t ph;
	uint8_t tph_mem_type;
};

struct ibv_dmah *ibv_alloc_dmah(struct ibv_context *context, struct ibv_dmah_init_attr *attr);
int ibv_dealloc_dmah(struct ibv_dmah *dmah);

enum ibv_mr_init_attr_mask {
	IBV_REG_MR_MASK_IOVA = 1 << 0,
	IBV_REG_MR_MASK_ADDR = 1 << 1,
	IBV_REG_MR_MASK_FD = 1 << 2,
	IBV_REG_MR_MASK_FD_OFFSET = 1 << 3,
	IBV_REG_MR_MASK_DMAH = 1 << 4,
	IBV_REG_MR_MASK_BUF = 1 << 5,
};

struct ibv_mr_init_attr {
	size_t length;
	int access;
	uint64_t comp_mask;
	uint64_t iova;
	void *addr;
	int fd;
	uint64_t fd_offset;
	struct ibv_dmah *dmah;
	struct ibv_buf *buf;
};

/* Registers either an address range or a dma-buf. */
struct ibv_mr *ibv_reg_mr_ex(struct ibv_pd *pd, struct ibv_mr_init_attr *attr);

/* Allocates memory suitable for the device of `pd`, and returns its address. `*buf` owns it. */
void *ibv_alloc_buf(struct ibv_pd *pd, size_t size, struct ibv_buf **buf);
void ibv_free_buf(struct ibv_buf *buf);

/*
 * Describes `size` bytes of the caller's memory at `addr`, and protects them from fork().
 * `dmabuf_fd` is the dma-buf that is mapped there, or -1. The memory and the descriptor must
 * outlive the result. Returns NULL and errno on failure.
 */
struct ibv_buf *ibv_alloc_user_buf(struct ibv_pd *pd, void *addr, size_t size, int dmabuf_fd);
void ibv_free_user_buf(struct ibv_buf *buf);

/* Returns a descriptor that the caller closes, or -1 and errno. */
int ibv_export_buf_dmabuf_fd(struct ibv_buf *buf);

/* The `length` bytes at `addr` must be within `buf`. */
struct ibv_mr *ibv_reg_buf_mr(struct ibv_pd *pd, struct ibv_buf *buf, void *addr, size_t length,
			      int access);

enum ibv_rereg_mr_flags {
	IBV_REREG_MR_CHANGE_TRANSLATION = 1 << 0,
	IBV_REREG_MR_CHANGE_PD = 1 << 1,
	IBV_REREG_MR_CHANGE_ACCESS = 1 << 2,
	IBV_REREG_MR_FLAGS_SUPPORTED = (1 << 3) - 1,
};

enum ibv_rereg_mr_err_code {
	IBV_REREG_MR_ERR_INPUT = -1,		   /* the region is unchanged */
	IBV_REREG_MR_ERR_DONT_FORK_NEW = -2,	   /* the region is unchanged */
	IBV_REREG_MR_ERR_DO_FORK_OLD = -3,	   /* the requested change was applied */
	IBV_REREG_MR_ERR_CMD = -4,		   /* the region can only be deregistered */
	IBV_REREG_MR_ERR_CMD_AND_DO_FORK_NEW = -5, /* the region can only be deregistered */
};

/* Returns 0 or an ibv_rereg_mr_err_code. */
int ibv_rereg_mr(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
		 int access);

/* Fails while a window is bound to the region. */
int ibv_dereg_mr(struct ibv_mr *mr);

/* Imports an MR of a shared context. Unimporting frees only the local struct, not the MR. */
struct ibv_mr *ibv_import_mr(struct ibv_pd *pd, uint32_t handle);
void ibv_unimport_mr(struct ibv_mr *mr);

/* Prefetches pages of on-demand regions. */
static inline int ibv_advise_mr(struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags,
				struct ibv_sge *ranges, uint32_t count)
{
	return __VERBS_CALL(pd->context, advise_mr, pd, advice, flags, ranges, count);
}

struct ibv_mw {
	struct ibv_context *context;
	struct ibv_pd *pd;
	uint32_t rkey;
	uint32_t handle;
	enum ibv_mw_type type;
};

struct ibv_mw_bind_info {
	struct ibv_mr *mr;
	uint64_t addr, length;
	unsigned int mw_access_flags;
};

struct ibv_mw_bind {
	uint64_t wr_id;
	unsigned int send_flags;
	struct ibv_mw_bind_info bind_info;
};

static inline struct ibv_mw *ibv_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	if (pd->context->ops.alloc_mw)
		return pd->context->ops.alloc_mw(pd, type);
	errno = EOPNOTSUPP;
	return NULL;
}

static inline int ibv_dealloc_mw(struct ibv_mw *mw)
{
	return mw->context->ops.dealloc_mw(mw);
}

/* Posts a bind of a type 1 window. A NULL mr with addr and length 0 unbinds the window. */
static inline int ibv_bind_mw(struct ibv_qp *qp, struct ibv_mw *mw, struct ibv_mw_bind *request)
{
	const struct ibv_mw_bind_info *bind_info = &request->bind_info;

	if (mw->type != IBV_MW_TYPE_1 || (!bind_info->mr && (bind_info->addr | bind_info->length)))
		return EINVAL;
	return bind_info->mr && bind_info->mr->pd != mw->pd
		       ? EPERM
		       : mw->context->ops.bind_mw(qp, mw, request);
}

/* Returns the rkey for the next bind of a type 2 window: increments the low byte modulo 256. */
static inline uint32_t ibv_inc_rkey(uint32_t rkey)
{
	return (rkey & 0xffffff00U) | ((rkey + 1) & 0xffU);
}

enum ibv_fork_status { IBV_FORK_DISABLED, IBV_FORK_ENABLED, IBV_FORK_UNNEEDED };

/* Excludes registered pages from children of fork(). Call it before registering any memory. */
int ibv_fork_init(void);
enum ibv_fork_status ibv_is_fork_initialized(void);

#ifdef __cplusplus
}
#endif

#endif
