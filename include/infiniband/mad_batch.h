/*
 * Understudy's extension of libibmad: reads many attributes with several requests in flight. The
 * original library lacks it. See mad_batch_query(3).
 */
#ifndef _MAD_BATCH_H_
#define _MAD_BATCH_H_

#include <infiniband/mad.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MAD_BATCH_MAX_WINDOW 1024

/* One Get request, and its result. */
struct mad_batch_request {
	ib_portid_t dest; /* as for smp_query_via() or pma_query_via(); a redirection updates it */
	int mgmt_class; /* IB_PERFORMANCE_CLASS, or either SMI class: `dest` selects the routing */
	unsigned attribute_id;
	unsigned attribute_modifier;
	unsigned port_select; /* IB_PERFORMANCE_CLASS only */

	/*
	 * The result. `error` is 0, or:
	 *   EIO           the response has the error status `mad_status`
	 *   ETIMEDOUT     no attempt was answered
	 *   EHOSTUNREACH  not sent, because another request to the node timed out
	 *   EINVAL        a member above is invalid, or the port has no client for the class
	 *   another errno value, from libibumad
	 */
	int error;
	unsigned mad_status;
	uint8_t data[IB_PC_DATA_SZ]; /* the attribute; all zeros unless `error` is 0 */
};

/* A member that is 0 selects its default. */
struct mad_batch_options {
	unsigned window;     /* requests in flight, at most MAD_BATCH_MAX_WINDOW; default 64 */
	unsigned smp_window; /* SMPs among them; default 4, as VL15 has no flow control */
	unsigned node_limit; /* requests in flight to one LID or directed route; default 1 */
	int timeout_ms;	     /* of each attempt; default: the port's */
	/* Called in the caller's thread, once for each request, when its result is final. */
	void (*on_completion)(struct mad_batch_request *request, void *context);
	void *context;
};

/*
 * Sends the `count` requests, those to one node in array order, and waits for all results.
 * `options` may be NULL. Other threads, and on_completion(), may use `srcport` meanwhile.
 *
 * Returns 0 if each request has its own result. Returns -1 and sets errno if an argument is
 * invalid, memory is exhausted or the port cannot be read; each unfinished request then has that
 * value in `error`.
 */
int mad_batch_query(const struct ibmad_port *srcport, struct mad_batch_request *requests,
		    size_t count, const struct mad_batch_options *options);

#ifdef __cplusplus
}
#endif

#endif
