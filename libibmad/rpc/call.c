/* The synchronous calls: mad_rpc() follows redirections, and mad_rpc_rmpp() supports RMPP. */
#include "log/error.h"
#include "log/log.h"
#include "transaction.h"

#include <limits.h>

static bool is_data_range_valid(const ib_rpc_t *rpc, const void *data)
{
	return !data || ((unsigned int)rpc->dataoffs <= IB_MAD_SIZE && rpc->datasz >= 0 &&
			 rpc->datasz <= INT_MAX - IB_MAD_SIZE);
}

static void copy_response_data(void *data, const ib_rpc_t *rpc, struct received_mad *response)
{
	const uint8_t *mad = umad_get_mad(response->reassembled ?: &response->first_segment);

	if (data)
		memcpy(data, mad + rpc->dataoffs,
		       MIN(rpc->datasz, MAX(response->length, IB_MAD_SIZE) - rpc->dataoffs));
}

static int check_status(const struct mad_transaction *transaction, unsigned int status)
{
	if (!status)
		return 0;
	log_error(transaction->function, "MAD completed with error status 0x%x; dport (%s)", status,
		  portid2str(transaction->dest));
	return EIO;
}

static int run_with_redirects(const struct mad_transaction *transaction,
			      struct received_mad *response)
{
	const uint8_t *mad = umad_get_mad(&response->first_segment);
	unsigned int status;
	int redirect_count = 0;

	do {
		int err = transaction_run(transaction, response);

		if (err)
			return err;
		status = transaction_get_mad_status(mad);
	} while (unlikely(status) &&
		 transaction_follow_redirection(transaction->dest, mad, &redirect_count));
	transaction->rpc->rstatus = status;
	return check_status(transaction, status);
}

void *mad_rpc(const struct ibmad_port *srcport, ib_rpc_t *rpc, ib_portid_t *dport, void *payload,
	      void *rcvdata)
{
	struct mad_transaction transaction = { __func__, srcport, rpc,	      dport,
					       nullptr,	 payload, IB_MAD_SIZE };
	struct received_mad response;
	int err = is_data_range_valid(rpc, rcvdata) ? run_with_redirects(&transaction, &response)
						    : EINVAL;

	if (err)
		return set_errno_and_return_null(err);
	copy_response_data(rcvdata, rpc, &response);
	return rcvdata;
}

static int decode_rmpp_header(ib_rmpp_hdr_t *rmpp, const uint8_t *mad)
{
	rmpp->flags = field_get(mad, FIELD(IB_SA_RMPP_FLAGS_F));
	if (rmpp->flags & (IB_RMPP_FLAG_ACTIVE | IB_RMPP_FLAG_FIRST) &&
	    field_get(mad, FIELD(IB_SA_RMPP_VERS_F)) != 1) {
		log_warn("mad_rpc_rmpp", "bad rmpp version");
		return EPROTO;
	}
	rmpp->d1.u = field_get(mad, FIELD(IB_SA_RMPP_D1_F));
	rmpp->d2.u = field_get(mad, FIELD(IB_SA_RMPP_D2_F));
	rmpp->type = field_get(mad, FIELD(IB_SA_RMPP_TYPE_F));
	rmpp->status = field_get(mad, FIELD(IB_SA_RMPP_STATUS_F));
	log_debug("mad_rpc_rmpp", "rmpp type %d status %d", rmpp->type, rmpp->status);
	return 0;
}

void *mad_rpc_rmpp(const struct ibmad_port *srcport, ib_rpc_t *rpc, ib_portid_t *dport,
		   ib_rmpp_hdr_t *rmpp, void *data)
{
	struct mad_transaction transaction = { __func__, srcport, rpc,	      dport,
					       rmpp,	 data,	  IB_MAD_SIZE };
	struct received_mad response;
	const uint8_t *mad;
	int err;

	log_debug(__func__, "rmpp %p data %p", (void *)rmpp, data);
	if (!is_data_range_valid(rpc, data))
		return set_errno_and_return_null(EINVAL);
	if (data)
		transaction.max_response_length = MAX(rpc->dataoffs + rpc->datasz, IB_MAD_SIZE);
	err = transaction_run(&transaction, &response);
	if (err)
		return set_errno_and_return_null(err);

	mad = umad_get_mad(&response.first_segment);
	err = check_status(&transaction, field_get(mad, FIELD(IB_MAD_STATUS_F)));
	if (!err && rmpp)
		err = decode_rmpp_header(rmpp, mad);
	if (!err) {
		copy_response_data(data, rpc, &response);
		rpc->recsz = field_get(mad, FIELD(IB_SA_ATTROFFS_F));
	}
	free(response.reassembled);
	return err ? set_errno_and_return_null(err) : data;
}
