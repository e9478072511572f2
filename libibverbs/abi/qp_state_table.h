/* The QP state machine of InfiniBand volume 1, 10.3.1 and 11.2.5.2, as Linux implements it. */
#ifndef ABI_QP_STATE_TABLE_H
#define ABI_QP_STATE_TABLE_H

#include <infiniband/verbs.h>

/* The attributes of ibv_modify_qp() for one transition, as masks of enum ibv_qp_attr_mask. */
struct qp_transition {
	bool legal;
	unsigned int required;
	unsigned int optional; /* always includes IBV_QP_STATE */
	unsigned int ignored;  /* accepted, but applicable only to the peer's XRC QP type */
};

/*
 * `from` is cur_qp_state if the mask has IBV_QP_CUR_STATE, else the QP's state; `to` is qp_state
 * if the mask has IBV_QP_STATE, else `from`. Any values may be passed. An unknown type has no
 * attributes.
 */
struct qp_transition qp_transition_lookup(enum ibv_qp_type type, enum ibv_qp_state from,
					  enum ibv_qp_state to);

static inline unsigned int qp_transition_get_missing_mask(struct qp_transition transition,
							  unsigned int mask)
{
	return transition.required & ~mask;
}

static inline unsigned int qp_transition_get_invalid_mask(struct qp_transition transition,
							  unsigned int mask)
{
	return mask & ~(transition.required | transition.optional | transition.ignored);
}

static inline bool qp_transition_is_valid_mask(struct qp_transition transition, unsigned int mask)
{
	return transition.legal && !qp_transition_get_missing_mask(transition, mask) &&
	       !qp_transition_get_invalid_mask(transition, mask);
}

#endif
