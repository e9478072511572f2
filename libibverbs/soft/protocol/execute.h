/* Executes requests at the responder. Errors are handled by their class in IBTA volume 1, 9.9.3. */
#ifndef SOFT_PROTOCOL_EXECUTE_H
#define SOFT_PROTOCOL_EXECUTE_H

#include "soft/core/qp.h"

/* An unreliable message that waited in a ring is not delivered to a WQE posted this much later. */
enum { MAX_POST_DELAY_MS = 50 };

/* The destination of a request. */
struct responder_context {
	struct soft_node *node;
	struct qp_context *shm;
	struct responder_state *state;
	struct qp *qp;	 /* NULL for XRC */
	struct srq *srq; /* for XRC, NULL if the QP's domain has no such SRQ */
	struct cq *cq;
	uint32_t pd_handle;
};

static inline struct responder_context make_responder_context(struct qp *qp)
{
	return (struct responder_context){
		qp->node, qp->shm, &qp->responder, qp, qp->srq, qp->recv_cq, qp->pd_handle,
	};
}

/*
 * Validates and executes one well-formed packet. Needs a section, and the lock of the QP or of the
 * xrc_responder. It returns SYNDROME_RNR for an unreliable message too, which it does not explain.
 */
enum ack_syndrome execute_packet(const struct responder_context *responder,
				 const struct packet_header *header, uint8_t *payload);

#endif
