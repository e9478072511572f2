#include "transaction.h"
#include "diagnose.h"
#include "log/log.h"

#include <errno.h>

enum {
	MAX_REDIRECTS = 16,
	CLASS_PORT_INFO_OFFSET = 64, /* of the redirection target in the response */
};

static const char log_function_name[] = "_do_madrpc";

static _Atomic(void *) saved_mad;
static atomic_int saved_size;

void madrpc_save_mad(void *madbuf, int len)
{
	saved_size = MIN(MAX(len, 0), IB_MAD_SIZE);
	saved_mad = madbuf;
}

static void save_and_trace_request(struct umad_buffer *buffer)
{
	void *copy = saved_mad ? atomic_exchange(&saved_mad, nullptr) : nullptr;

	if (copy)
		memcpy(copy, umad_get_mad(buffer), saved_size);
	if (unlikely(ibdebug > 1)) {
		size_t size = umad_size() + IB_MAD_SIZE;

		log_warn(log_function_name, ">>> sending: len %d pktsz %zu", IB_MAD_SIZE, size);
		xdump(stderr, "send buf\n", buffer, (int)size);
	}
}

static void set_rpc_error(ib_rpc_t *rpc, int error)
{
	if ((rpc->mgtclass & IB_MAD_RPC_VERSION_MASK) == IB_MAD_RPC_VERSION1)
		((union rpc_variants *)rpc)->v1.error = error;
}

static int send_attempt(const struct mad_transaction *transaction, struct mad_request *request,
			struct received_mad *response)
{
	int err = demux_send_and_wait(port_get_demux(transaction->port),
				      port_get_fd(transaction->port), request, response);

	if (!err && response->length > transaction->max_response_length) {
		free(response->reassembled);
		err = ENOSPC;
	}
	if (err)
		log_warn(log_function_name, request->sent ? "recv failed: %s" : "send failed; %s",
			 strerror(err));
	return err;
}

/* Retries only on the kernel's timeout report. If the receive itself times out, the call fails. */
static int send_with_retries(const struct mad_transaction *transaction, struct mad_request *request,
			     struct received_mad *response)
{
	int max_attempts = mad_get_retries(transaction->port), status = 0;

	if (max_attempts <= 0) {
		log_error(log_function_name, "max_retries %d <= 0", max_attempts);
		set_rpc_error(transaction->rpc, EINVAL);
		return EINVAL;
	}
	for (int attempt = 0; attempt < max_attempts; attempt++) {
		int err;

		if (attempt)
			log_error(log_function_name, "retry %d (timeout %d ms)", attempt,
				  request->timeout);
		err = send_attempt(transaction, request, response);
		if (err)
			return err;
		status = transaction_get_transport_error(response);
		if (!status)
			return 0;
		free(response->reassembled);
	}
	log_error(log_function_name, "timeout after %d retries, %lld ms", max_attempts,
		  (long long)request->timeout * max_attempts);
	set_rpc_error(transaction->rpc, ETIMEDOUT);
	return status;
}

int transaction_run(const struct mad_transaction *transaction, struct received_mad *response)
{
	const struct ibmad_port *port = transaction->port;
	ib_rpc_t *rpc = transaction->rpc;
	struct umad_buffer buffer;
	struct mad_request request = { .buffer = &buffer };
	int err;

	set_rpc_error(rpc, 0);
	err = port ? packet_build(&buffer, rpc, transaction->dest, transaction->rmpp,
				  transaction->payload)
		   : EINVAL;
	if (err)
		return err;
	save_and_trace_request(&buffer);
	request.agent = port->agents[packet_get_class(rpc)];
	request.timeout = mad_get_timeout(port, rpc->timeout);
	err = send_with_retries(transaction, &request, response);
	if (err) {
		log_warn(transaction->function, "_do_madrpc failed; dport (%s)",
			 portid2str(transaction->dest));
		diagnose_port_failure(port, packet_get_class(rpc), transaction->dest);
	}
	return err;
}

bool transaction_follow_redirection(ib_portid_t *dest, const uint8_t *mad, int *redirect_count)
{
	const uint8_t *target = mad + CLASS_PORT_INFO_OFFSET;
	int lid = field_get(target, FIELD(IB_CPI_REDIRECT_LID_F));

	if (transaction_get_mad_status(mad) != IB_MAD_STS_REDIRECT ||
	    ++*redirect_count > MAX_REDIRECTS)
		return false;
	if (!lid) {
		log_warn("redirect_port", "GID-based redirection is not supported");
		return false;
	}
	dest->lid = lid;
	dest->sl = field_get(target, FIELD(IB_CPI_REDIRECT_SL_F));
	dest->qp = field_get(target, FIELD(IB_CPI_REDIRECT_QP_F));
	dest->qkey = field_get(target, FIELD(IB_CPI_REDIRECT_QKEY_F));
	log_debug("redirect_port", "redirected to lid %d, qp 0x%x, qkey 0x%x, sl 0x%x", dest->lid,
		  dest->qp, dest->qkey, dest->sl);
	return true;
}
