/*
 * The provider's operations. Each file has a table, in which the others' operations are NULL.
 *
 * If verb_enter() fails, a destroy verb succeeds without freeing anything: the caller is a forked
 * child, or a signal handler that is ending the process.
 */
#ifndef SOFT_VERBS_VERBS_H
#define SOFT_VERBS_VERBS_H

#include "soft/base/allocate.h"
#include "soft/base/explain.h"
#include "soft/core/qp.h"
#include "soft/verbs/process.h"

extern const struct provider_ops soft_query_ops, soft_memory_ops, soft_cq_ops, soft_srq_ops,
	soft_qp_ops, soft_modify_ops, soft_post_ops, soft_address_ops, soft_xrcd_ops;
extern const struct core_ops soft_core_ops;

/* Enters a control verb. Returns 0, or an error that it has explained and stored in errno. */
static inline int begin_control_verb(const struct soft_node *node)
{
	int err = control_verb_enter(node);

	return err ? set_errno_and_return(verb_explain_entry_error(err)) : 0;
}

/* As above, for a verb that creates an object. A forked child may call it on any context. */
static inline int begin_create_verb(const struct ibv_context *context)
{
	int err = process_adopt_context(to_soft_context(context));

	return err ? set_errno_and_return(err) : begin_control_verb(get_soft_node(context));
}

static inline int end_control_verb(int err)
{
	control_verb_leave();
	return set_errno_and_return(err);
}

/* Leaves a create verb, and returns `verbs_object`; or frees `memory` and returns NULL. */
static inline void *end_create_verb(int err, void *memory, void *verbs_object)
{
	if (err)
		free(memory);
	control_verb_leave();
	return err ? set_errno_and_return_null(err) : verbs_object;
}

/* Initializes the shared context of a new QP, or clears the attributes of one in RESET. */
void qp_context_init(struct qp *qp, uint32_t qp_num, uint32_t domain);
void qp_context_clear(struct qp_context *context);

void mcast_detach_all(struct qp *qp);

/* Makes `qp` a handle of the XRC receive QP `qp_num`, or of a new one if that is 0. */
int xrc_attach_handle(struct qp *qp, uint32_t qp_num);
void xrc_detach_handle(struct qp *qp);

/*
 * Validates `wr`, and writes it `index` entries after the posted WQEs. Needs the wr_builder's lock
 * if the QP has one, and otherwise the QP's.
 */
int post_prepare_wqe(struct qp *qp, uint32_t index, const struct ibv_send_wr *wr);
int post_commit_wqes(struct qp *qp, uint32_t wqe_count);

/* Each explains that a WR exceeds a capacity of `qp`, and returns EINVAL. */
SLOW_PATH int post_reject_sge_count(const struct qp *qp, int64_t sge_count);
SLOW_PATH int post_reject_inline_size(const struct qp *qp, uint64_t size);

/* Adds the ibv_wr functions to `qp`. The caller frees `qp->wr_builder`. */
int wr_builder_create(struct qp *qp, uint64_t send_ops_flags);

/* Excludes other posters, if the QP has those functions. It is taken outside a section. */
void wr_builder_lock(struct qp *qp);
void wr_builder_unlock(struct qp *qp);

#endif
