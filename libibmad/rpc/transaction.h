/* One request, retransmitted until a response arrives or the retry count is exhausted. */
#ifndef MAD_TRANSACTION_H
#define MAD_TRANSACTION_H

#include "port.h"

struct mad_transaction {
	const char *function; /* function name for log messages */
	const struct ibmad_port *port;
	ib_rpc_t *rpc;
	ib_portid_t *dest;
	const ib_rmpp_hdr_t *rmpp;
	const void *payload;
	int max_response_length; /* in bytes, headers included */
};

/*
 * Returns 0 or an errno value, and sets `error` in an ib_rpc_v1_t. The caller frees
 * response->reassembled.
 */
int transaction_run(const struct mad_transaction *transaction, struct received_mad *response);

/* Returns the errno value of the kernel's timeout report, or 0. As in rdma-core, ENOMEM is 0. */
static inline int transaction_get_transport_error(struct received_mad *response)
{
	int status = umad_status(&response->first_segment);

	return status == ENOMEM ? 0 : status;
}

/* The top bit is a directed route's D bit. It is masked for every class. */
static inline unsigned int transaction_get_mad_status(const uint8_t *mad)
{
	return field_get(mad, FIELD(IB_DRSMP_STATUS_F));
}

/*
 * If the response `mad` is a redirection that can be followed, updates `dest` and returns true.
 * `*redirect_count` counts the redirections of one request, and is initially 0.
 */
bool transaction_follow_redirection(ib_portid_t *dest, const uint8_t *mad, int *redirect_count);

#endif
