/*
 * Cross-memory attach: a requester executes an RDMA write or read itself, with one system call.
 *
 * The requester announces the copy in a cma_slot and then validates it against the target's
 * tables. The target changes its tables and then cancels the announced copies. The system call
 * reads its remote iovec from the slot, so overwriting that cancels a copy that has not entered the
 * kernel, even if the requester is stopped. The target waits only for a thread that is running.
 */
#ifndef SOFT_SHM_CMA_H
#define SOFT_SHM_CMA_H

#include "soft/shm/fabric.h"

#include <sys/uio.h>

enum cma_support { CMA_UNKNOWN, CMA_SUPPORTED, CMA_UNSUPPORTED };

struct cma_request {
	uint32_t target_id, qp_num, rkey;
	uint64_t address; /* in the target process */
	size_t length;
	bool is_write;
};

/* Publishes the token with which peers verify this process's thread ID. */
void cma_publish_token(const struct fabric *fabric);

/* In a forked child: invalidates the parent's token. */
void cma_clear_token(void);

/* Tests whether this process can access the memory of `target`. */
enum cma_support cma_probe_node(const struct shm_node *target);

/* Announces `request`. Returns NULL if all slots are in use, or the address is out of range. */
struct cma_slot *cma_begin_copy(const struct fabric *fabric, const struct cma_request *request);

/* Returns 0, EFAULT if the copy was cancelled or incomplete, or the system call's error. */
int cma_execute_copy(const struct fabric *fabric, struct cma_slot *slot,
		     const struct cma_request *request, const struct iovec *local_iov,
		     int iov_count);
void cma_end_copy(struct cma_slot *slot);

/* Cancels or awaits the copies in this node's memory that use `qp_num` and `rkey`; 0 matches any.
 */
void cma_cancel_copies(const struct fabric *fabric, uint32_t qp_num, uint32_t rkey);

#endif
