/* Diagnoses the failed creation of a CQ, QP or SRQ. */
#include "diagnostics/diagnose.h"

#include "provider/context.h"

#include <inttypes.h>

/* Typical sizes of a queue entry and of a scatter/gather element on an adapter. */
enum { ENTRY_BYTES = 64, SGE_BYTES = 16 };

static uint64_t estimate_queue_bytes(uint32_t entry_count, uint32_t sge_count)
{
	return entry_count * MAX(ENTRY_BYTES, (uint64_t)sge_count * SGE_BYTES);
}

/* rxe and siw allocate their queues in kernel memory, which the memlock limit does not cover. */
static bool diagnose_queue_memlock(struct verb_failure *failure, uint64_t queue_bytes)
{
	const char *provider = diagnose_get_provider_name(failure);

	return strcmp(provider, "rxe") != 0 && strcmp(provider, "siw") != 0 &&
	       diagnose_memlock(failure, queue_bytes, false);
}

bool diagnose_create_cq(struct verb_failure *failure)
{
	const struct call *call = failure->call;
	struct diagnosis *diagnosis = failure->diagnosis;
	const struct ibv_cq_init_attr_ex *attr = call_get_pointer(call, "attr");
	int64_t cqe = attr ? attr->cqe : (int64_t)call_get_integer(call, "cqe");
	int vector = attr ? (int)attr->comp_vector : (int)call_get_integer(call, "comp_vector");
	int vector_count = failure->context->num_comp_vectors;

	if (cqe < 1) {
		diagnosis_add_detail(diagnosis, "cqe", "%" PRId64, cqe);
		return diagnosis_set_cause(diagnosis, "cqe_too_small", "cqe is {cqe}",
					   "set it to at least 1");
	}
	if (DIAGNOSE_LIMIT(failure, "cqe", cqe, max_cqe))
		return true;
	if (vector < 0 || (vector && vector >= vector_count)) {
		diagnosis_add_detail(diagnosis, "comp_vector", "%d", vector);
		diagnosis_add_detail(diagnosis, "num_comp_vectors", "%d", vector_count);
		return diagnosis_set_cause(
			diagnosis, "invalid_comp_vector",
			"comp_vector is {comp_vector}, and the context's num_comp_vectors is "
			"{num_comp_vectors}",
			"use a non-negative comp_vector below {num_comp_vectors}");
	}
	if (attr && failure->err == EOPNOTSUPP) {
		diagnosis_add_detail(diagnosis, "wc_flags", "%#" PRIx64, attr->wc_flags);
		diagnosis_add_detail(diagnosis, "comp_mask", "%#x", attr->comp_mask);
		return diagnosis_set_cause(diagnosis, "cq_flags_unsupported",
					   "the device does not support some bits of wc_flags "
					   "{wc_flags}, comp_mask {comp_mask} or flags",
					   "clear the optional bits, or use ibv_create_cq()");
	}
	return diagnose_queue_memlock(failure, estimate_queue_bytes(cqe, 0));
}

static_assert(offsetof(struct ibv_srq_init_attr_ex, attr) ==
		      offsetof(struct ibv_srq_init_attr, attr),
	      "ibv_srq_init_attr_ex is read as ibv_srq_init_attr");
static_assert(offsetof(struct ibv_qp_init_attr_ex, sq_sig_all) ==
		      offsetof(struct ibv_qp_init_attr, sq_sig_all),
	      "ibv_qp_init_attr_ex is read as ibv_qp_init_attr");

bool diagnose_create_srq(struct verb_failure *failure)
{
	const struct ibv_srq_init_attr *init_attr = call_get_pointer(failure->call, "attr");
	const struct ibv_srq_attr *attr = &init_attr->attr;

	if (!attr->max_wr)
		return diagnosis_set_cause(failure->diagnosis, "max_wr_zero", "attr.max_wr is 0",
					   "set it to at least 1");
	return DIAGNOSE_LIMIT(failure, "attr.max_wr", attr->max_wr, max_srq_wr) ||
	       DIAGNOSE_LIMIT(failure, "attr.max_sge", attr->max_sge, max_srq_sge) ||
	       diagnose_queue_memlock(failure, estimate_queue_bytes(attr->max_wr, attr->max_sge));
}

static bool can_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr attr)
{
	struct ibv_qp *qp = get_provider_ops(pd->context)->create_qp(pd, &attr);

	if (qp)
		get_provider_ops(pd->context)->destroy_qp(qp);
	return qp;
}

/*
 * Finds by bisection the largest `*capability`, a member of `attr`, with which a QP can be created.
 * Returns false if creation also fails with `min_value`.
 */
static bool diagnose_qp_capability(struct diagnosis *diagnosis, struct ibv_pd *pd,
				   struct ibv_qp_init_attr *attr, const char *name,
				   uint32_t *capability, uint32_t min_value)
{
	uint32_t requested = *capability, max_accepted = min_value, min_rejected = requested;

	*capability = min_value;
	if (requested <= min_value || !can_create_qp(pd, *attr)) {
		*capability = requested;
		return false;
	}
	while (min_rejected - max_accepted > 1) {
		*capability = max_accepted + (min_rejected - max_accepted) / 2;
		*(can_create_qp(pd, *attr) ? &max_accepted : &min_rejected) = *capability;
	}
	diagnosis_add_value(diagnosis, "parameter", "cap.%s", name);
	diagnosis_add_detail(diagnosis, "value", "%u", requested);
	diagnosis_add_detail(diagnosis, "limit", "%u", max_accepted);
	return diagnosis_set_cause(
		diagnosis, "qp_capability_exceeded",
		"{parameter} is {value}, and the maximum for a QP with these attributes is {limit}",
		"set {parameter} to at most {limit}");
}

static bool diagnose_qp_extensions(struct diagnosis *diagnosis,
				   const struct ibv_qp_init_attr_ex *attr)
{
	char names[1024];
	struct text output = text_wrap_buffer(names, sizeof(names));

	text_append_flags(&output, AS_qp_init_mask, attr->comp_mask & ~IBV_QP_INIT_ATTR_PD);
	if (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) {
		text_append(&output, " (");
		text_append_flags(&output, AS_send_ops, attr->send_ops_flags);
		text_append(&output, ")");
	}
	diagnosis_add_detail(diagnosis, "extensions", "%s", names);
	return diagnosis_set_cause(diagnosis, "qp_extension_unsupported",
				   "the device can create this QP, but not with {extensions}",
				   "clear those flags, or use ibv_create_qp()");
}

/*
 * No query reports the limit of max_inline_data, or how one capability limits another, so this
 * creates trial QPs. That is expensive: for a repeated request it returns true and sets no cause.
 */
static bool probe_qp_capabilities(struct verb_failure *failure, struct ibv_pd *pd,
				  struct ibv_qp_init_attr attr,
				  const struct ibv_qp_init_attr_ex *attr_ex)
{
	static struct reported_causes probed_requests;
	struct ibv_qp_cap *cap = &attr.cap;
	char request[192];

	snprintf(request, sizeof(request), "%s %d %x %u %u %u %u %u",
		 failure->context->device->name, attr.qp_type, attr_ex ? attr_ex->comp_mask : 0,
		 cap->max_send_wr, cap->max_recv_wr, cap->max_send_sge, cap->max_recv_sge,
		 cap->max_inline_data);
	if (!reported_causes_insert(&probed_requests,
				    diagnosis_hash_string(DIAGNOSIS_HASH_SEED, request)))
		return true;
	if (can_create_qp(pd, attr))
		return attr_ex && diagnose_qp_extensions(failure->diagnosis, attr_ex);
#define PROBE_CAP(name, min_value) \
	diagnose_qp_capability(failure->diagnosis, pd, &attr, #name, &cap->name, min_value)
	return PROBE_CAP(max_inline_data, 0) || PROBE_CAP(max_send_wr, 1) ||
	       PROBE_CAP(max_send_sge, 1) || PROBE_CAP(max_recv_wr, 1) ||
	       PROBE_CAP(max_recv_sge, 1);
}

static bool diagnose_qp_limits(struct verb_failure *failure, const struct ibv_qp_init_attr *attr)
{
	const struct ibv_qp_cap *cap = &attr->cap;

	if (attr->qp_type == IBV_QPT_XRC_RECV)
		return false;
	return DIAGNOSE_LIMIT(failure, "cap.max_send_wr", cap->max_send_wr, max_qp_wr) ||
	       DIAGNOSE_LIMIT(failure, "cap.max_send_sge", cap->max_send_sge, max_sge) ||
	       (!attr->srq &&
		(DIAGNOSE_LIMIT(failure, "cap.max_recv_wr", cap->max_recv_wr, max_qp_wr) ||
		 DIAGNOSE_LIMIT(failure, "cap.max_recv_sge", cap->max_recv_sge, max_sge))) ||
	       diagnose_queue_memlock(
		       failure, estimate_queue_bytes(cap->max_send_wr, cap->max_send_sge) +
					estimate_queue_bytes(cap->max_recv_wr, cap->max_recv_sge));
}

bool diagnose_create_qp(struct verb_failure *failure)
{
	const struct call *call = failure->call;
	struct diagnosis *diagnosis = failure->diagnosis;
	const struct ibv_qp_init_attr_ex *attr_ex =
		call_is_verb(call, "create_qp_ex") ? call_get_pointer(call, "attr") : nullptr;
	struct ibv_pd *pd = call_get_pointer(call, "pd");
	struct ibv_qp_init_attr attr = {};
	const char *type_name;

	memcpy(&attr, call_get_pointer(call, "attr"),
	       offsetofend(struct ibv_qp_init_attr, sq_sig_all));
	if (attr_ex && attr_ex->comp_mask & IBV_QP_INIT_ATTR_PD)
		pd = attr_ex->pd;
	type_name = get_constant_name(AS_qp_type, attr.qp_type);
	if (!type_name) {
		diagnosis_add_value(diagnosis, "qp_type", "%d", attr.qp_type);
		return diagnosis_set_cause(diagnosis, "invalid_qp_type",
					   "qp_type is {qp_type}, which is not in enum ibv_qp_type",
					   "use a constant such as IBV_QPT_RC");
	}
	if (failure->err == EPERM && attr.qp_type == IBV_QPT_RAW_PACKET)
		return diagnosis_set_cause(diagnosis, "raw_packet_not_permitted",
					   "a raw packet QP requires CAP_NET_RAW",
					   "grant the process that capability");
	/* Other QP types, and RSS QPs, do not require both CQs. */
	if (attr.qp_type <= IBV_QPT_UD && !(attr.send_cq && attr.recv_cq)) {
		diagnosis_add_value(diagnosis, "parameter", "%s",
				    attr.send_cq ? "recv_cq" : "send_cq");
		return diagnosis_set_cause(
			diagnosis, "cq_missing", "{parameter} is NULL",
			"set both send_cq and recv_cq, which may be the same CQ");
	}
	if (failure->err != EOPNOTSUPP && diagnose_qp_limits(failure, &attr))
		return true;
	if (pd && attr.send_cq && attr.recv_cq && attr.qp_type <= IBV_QPT_RAW_PACKET &&
	    probe_qp_capabilities(failure, pd, attr, attr_ex))
		return true;
	if (failure->err != EOPNOTSUPP)
		return false;
	diagnosis_add_value(diagnosis, "qp_type", "%s", type_name);
	if (attr_ex || attr.srq)
		return diagnosis_set_cause(
			diagnosis, "qp_attributes_unsupported",
			"the device does not support qp_type {qp_type} with these attributes",
			"use another QP type or device");
	return diagnosis_set_cause(diagnosis, "qp_type_unsupported",
				   "the device does not support qp_type {qp_type}",
				   "use another QP type or device");
}
