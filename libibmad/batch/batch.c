/* mad_batch_query(): keeps a window of Get requests in flight on one port. */
#include "log/error.h"
#include "rpc/diagnose.h"
#include "rpc/transaction.h"
#include "scheduler.h"

#include <limits.h>

enum {
	DEFAULT_WINDOW = 64,
	DEFAULT_SMP_WINDOW = 4,
	DEFAULT_NODE_LIMIT = 1,
	/* An attempt expires this long after its timeout if the kernel has not reported that. */
	TIMEOUT_REPORT_MARGIN_MS = 100,
};

/* A request in flight. It has the index of its slot in the demux group. */
struct slot {
	struct mad_batch_request *request; /* NULL if the slot is free */
	struct slot *next_free;
	int64_t deadline_ms;
	int attempt_count, redirect_count;
};

struct batch {
	const struct ibmad_port *port;
	struct mad_batch_request *requests;
	struct mad_batch_options options;
	struct scheduler scheduler;
	struct demux_group *group;
	struct slot *slots;
	struct slot *free_slots; /* a list */
	unsigned int inflight_count;
	int64_t next_expiry_ms; /* no later than the earliest deadline */
	int validated_fd;	/* -1 after a wait or a callback, in which the host may close it */
	bool has_diagnosed_port;
};

static int get_validated_fd(struct batch *batch)
{
	if (batch->validated_fd < 0)
		batch->validated_fd = port_get_fd(batch->port);
	return batch->validated_fd;
}

static bool is_request_valid(const struct mad_batch_request *request)
{
	bool is_smp = packet_class_is_smi(request->mgmt_class);

	if (request->attribute_id > UINT16_MAX)
		return false;
	if (is_smp)
		return request->dest.lid >= 0 && request->dest.lid <= PERMISSIVE_LID;
	return request->mgmt_class == IB_PERFORMANCE_CLASS && IB_LID_VALID(request->dest.lid) &&
	       request->port_select <= UINT8_MAX;
}

static int get_wire_class(const struct mad_batch_request *request)
{
	return packet_class_is_smi(request->mgmt_class) ? packet_get_smp_class(&request->dest)
							: request->mgmt_class;
}

/*
 * Each attempt has a new transaction id. A late or duplicate response then matches nothing, and the
 * kernel, which rejects an id that is still outstanding, accepts the attempt.
 */
static int build_request(struct umad_buffer *buffer, const struct ibmad_port *port,
			 const struct mad_batch_request *request)
{
	ib_rpc_t rpc = { .mgtclass = get_wire_class(request),
			 .method = IB_MAD_METHOD_GET,
			 .attr = { request->attribute_id, request->attribute_modifier },
			 .dataoffs = IB_PC_DATA_OFFS,
			 .datasz = sizeof(uint32_t) };
	uint8_t selector[sizeof(uint32_t)] = {};
	ib_portid_t dest = request->dest;

	if (packet_class_is_smi(rpc.mgtclass)) {
		rpc.mkey = smp_mkey_get(port);
		dest.qp = dest.sl = 0;
	} else {
		field_set(selector, FIELD(IB_PC_PORT_SELECT_F), request->port_select);
		packet_set_gsi_defaults(&dest);
	}
	return packet_build(buffer, &rpc, &dest, nullptr, selector);
}

static struct scheduler_node *get_slot_node(struct batch *batch, const struct slot *slot)
{
	return scheduler_get_node(&batch->scheduler, slot->request - batch->requests);
}

static void complete_request(struct batch *batch, struct slot *slot, int err)
{
	struct mad_batch_request *request = slot->request;

	request->error = err;
	*slot = (struct slot){ .next_free = batch->free_slots };
	batch->free_slots = slot;
	batch->inflight_count--;
	scheduler_finish_request(&batch->scheduler, request - batch->requests);
	if (batch->options.on_completion) {
		batch->options.on_completion(request, batch->options.context);
		batch->validated_fd = -1;
	}
}

/* Completes the request if it cannot be sent. */
static void send_attempt(struct batch *batch, struct slot *slot)
{
	struct umad_buffer buffer;
	struct mad_request attempt = { .buffer = &buffer,
				       .agent = batch->port->agents[get_wire_class(slot->request)],
				       .timeout = batch->options.timeout_ms };
	int err = attempt.agent < 0 ? EINVAL : build_request(&buffer, batch->port, slot->request);

	if (!err)
		err = demux_group_send(batch->group, slot - batch->slots, get_validated_fd(batch),
				       &attempt);
	slot->attempt_count++;
	slot->deadline_ms = demux_get_time_ms() + attempt.timeout + TIMEOUT_REPORT_MARGIN_MS;
	batch->next_expiry_ms = MIN(batch->next_expiry_ms, slot->deadline_ms);
	if (err)
		complete_request(batch, slot, err);
}

static void fill_window(struct batch *batch)
{
	size_t index;

	while (batch->free_slots && scheduler_start_request(&batch->scheduler, &index)) {
		struct slot *slot = batch->free_slots;

		batch->free_slots = slot->next_free;
		slot->request = &batch->requests[index];
		batch->inflight_count++;
		if (!is_request_valid(slot->request))
			complete_request(batch, slot, EINVAL);
		else if (get_slot_node(batch, slot)->has_timed_out)
			complete_request(batch, slot, EHOSTUNREACH);
		else
			send_attempt(batch, slot);
	}
}

static void retry_or_time_out(struct batch *batch, struct slot *slot)
{
	struct scheduler_node *node = get_slot_node(batch, slot);

	if (!node->has_timed_out && slot->attempt_count < mad_get_retries(batch->port)) {
		send_attempt(batch, slot);
		return;
	}
	if (!batch->has_diagnosed_port)
		diagnose_port_failure(batch->port, get_wire_class(slot->request),
				      &slot->request->dest);
	batch->has_diagnosed_port = node->has_timed_out = true;
	complete_request(batch, slot, ETIMEDOUT);
}

static void process_response(struct batch *batch, struct slot *slot, struct received_mad *response)
{
	static_assert(IB_SMP_DATA_OFFS == IB_PC_DATA_OFFS);
	const uint8_t *mad = umad_get_mad(&response->first_segment);
	struct mad_batch_request *request = slot->request;

	if (transaction_get_transport_error(response)) {
		retry_or_time_out(batch, slot);
		return;
	}
	if (transaction_follow_redirection(&request->dest, mad, &slot->redirect_count)) {
		slot->attempt_count = 0;
		send_attempt(batch, slot);
		return;
	}
	request->mad_status = transaction_get_mad_status(mad);
	if (!request->mad_status)
		memcpy(request->data, mad + IB_PC_DATA_OFFS,
		       packet_class_is_smi(request->mgmt_class) ? IB_SMP_DATA_SIZE : IB_PC_DATA_SZ);
	complete_request(batch, slot, request->mad_status ? EIO : 0);
}

/* Returns the time until batch->next_expiry_ms, at least 1 ms, or -1 if there is no timeout. */
static int get_wait_timeout_ms(const struct batch *batch)
{
	int64_t remaining_ms = batch->next_expiry_ms - demux_get_time_ms();

	return batch->options.timeout_ms < 0 ? -1 : (int)MIN(MAX(remaining_ms, 1), INT_MAX);
}

static void expire_attempts(struct batch *batch)
{
	int64_t now_ms = demux_get_time_ms();

	batch->next_expiry_ms = INT64_MAX;
	for (unsigned int i = 0; i < batch->options.window; i++) {
		struct slot *slot = &batch->slots[i];

		if (slot->request && slot->deadline_ms <= now_ms &&
		    demux_group_cancel(batch->group, i))
			retry_or_time_out(batch, slot);
		if (slot->request)
			batch->next_expiry_ms = MIN(batch->next_expiry_ms, slot->deadline_ms);
	}
}

/* Attempts expire only when no response is waiting, so a stopped process loses none. */
static int run_batch(struct batch *batch)
{
	for (fill_window(batch); batch->inflight_count; fill_window(batch)) {
		struct received_mad response;
		size_t slot_index;
		int fd = get_validated_fd(batch);
		int err = fd < 0 ? EBADF
				 : demux_group_wait(batch->group, fd, get_wait_timeout_ms(batch),
						    &slot_index, &response);

		batch->validated_fd = -1;
		if (!err)
			process_response(batch, &batch->slots[slot_index], &response);
		else if (err == ETIMEDOUT)
			expire_attempts(batch);
		else if (err != EINTR)
			return err;
	}
	return 0;
}

static int allocate_and_run_batch(struct batch *batch, size_t count)
{
	int err = scheduler_init(&batch->scheduler, batch->requests, count, &batch->options);

	batch->slots = calloc(batch->options.window, sizeof(*batch->slots));
	batch->group = demux_group_create(port_get_demux(batch->port), batch->options.window);
	if (err || !batch->slots || !batch->group)
		return ENOMEM;
	for (unsigned int i = 1; i < batch->options.window; i++)
		batch->slots[i - 1].next_free = &batch->slots[i];
	batch->free_slots = batch->slots;
	batch->next_expiry_ms = INT64_MAX;
	return run_batch(batch);
}

/* Also the cancellation handler. */
static void destroy_batch(void *argument)
{
	struct batch *batch = argument;

	demux_group_destroy(batch->group);
	free(batch->slots);
	scheduler_destroy(&batch->scheduler);
}

static int run_batch_with_cleanup(struct batch *batch, size_t count)
{
	int err;

	pthread_cleanup_push(destroy_batch, batch);
	err = allocate_and_run_batch(batch, count);
	pthread_cleanup_pop(true);
	return err;
}

static struct mad_batch_options apply_defaults(const struct ibmad_port *port,
					       const struct mad_batch_options *requested)
{
	struct mad_batch_options options = requested ? *requested : (struct mad_batch_options){};

	options.window = options.window ?: DEFAULT_WINDOW;
	options.smp_window = options.smp_window ?: DEFAULT_SMP_WINDOW;
	options.node_limit = options.node_limit ?: DEFAULT_NODE_LIMIT;
	options.timeout_ms = mad_get_timeout(port, options.timeout_ms);
	return options;
}

int mad_batch_query(const struct ibmad_port *srcport, struct mad_batch_request *requests,
		    size_t count, const struct mad_batch_options *options)
{
	struct batch batch = { srcport, requests, apply_defaults(srcport, options),
			       .validated_fd = -1 };
	int err = 0;

	if (count && !requests)
		return set_errno_and_return_minus_one(EINVAL);
	for (size_t i = 0; i < count; i++) {
		requests[i].error = EINPROGRESS;
		requests[i].mad_status = 0;
		memset(requests[i].data, 0, sizeof(requests[i].data));
	}
	if (!srcport || batch.options.window > MAD_BATCH_MAX_WINDOW)
		err = EINVAL;
	else if (count)
		err = run_batch_with_cleanup(&batch, count);
	if (!err)
		return 0;
	for (size_t i = 0; i < count; i++)
		if (requests[i].error == EINPROGRESS)
			requests[i].error = err;
	return set_errno_and_return_minus_one(err);
}
