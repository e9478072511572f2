/* Diagnoses failed memory registrations. */
#include "diagnostics/diagnose.h"

#include "diagnostics/memlock.h"
#include "provider/context.h"

#include <inttypes.h>
#include <unistd.h>

enum {
	NEEDS_LOCAL_WRITE = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC,
	WRITE_ACCESS = IBV_ACCESS_LOCAL_WRITE | NEEDS_LOCAL_WRITE | IBV_ACCESS_MW_BIND,
	KNOWN_ACCESS = (2 * IBV_ACCESS_FLUSH_PERSISTENT - 1) | IBV_ACCESS_OPTIONAL_RANGE,
};

bool diagnose_memlock(struct verb_failure *failure, uint64_t pin_bytes, bool is_exact)
{
	struct diagnosis *diagnosis = failure->diagnosis;
	struct memlock_status memlock;

	/* The kernel returns EPERM if the limit is 0. A software device pins no memory. */
	if ((failure->err != ENOMEM && failure->err != EPERM) ||
	    !to_verbs_device(failure->context->device)->sysfs)
		return false;
	memlock = memlock_get_status();
	/* Soft-iWARP in Linux 6.1 enforces the limit even with CAP_IPC_LOCK. */
	if ((memlock.exempt && strcmp(diagnose_get_provider_name(failure), "siw") != 0) ||
	    (failure->err == EPERM && memlock.limit))
		return false;
	/* An estimate gets a margin: providers round queue sizes up and pin additional pages. */
	if (memlock.pinned + (is_exact ? pin_bytes : 4 * pin_bytes + 4 * getpagesize()) <=
	    memlock.limit)
		return false;
	diagnosis_add_value(diagnosis, "limit", "%" PRIu64, memlock.limit);
	diagnosis_add_detail(diagnosis, "pinned", "%" PRIu64, memlock.pinned);
	diagnosis_add_detail(diagnosis, "required", "%" PRIu64, pin_bytes);
	return diagnosis_set_cause(
		diagnosis, "memlock_exceeded",
		is_exact ? "the memlock limit is {limit} bytes, {pinned} are pinned already, and "
			   "this call needs {required} more"
			 : "the memlock limit is {limit} bytes, {pinned} are pinned already, and "
			   "this call needs about {required} more",
		MEMLOCK_REMEDY);
}

static bool has_odp_support(struct ibv_context *context)
{
	struct ibv_device_attr_ex attr = {};

	return !get_provider_ops(context)->query_device_ex(context, nullptr, &attr, sizeof(attr)) &&
	       attr.odp_caps.general_caps & IBV_ODP_SUPPORT;
}

static bool diagnose_access_flags(struct verb_failure *failure, unsigned int access)
{
	struct diagnosis *diagnosis = failure->diagnosis;

	if (access & NEEDS_LOCAL_WRITE && !(access & IBV_ACCESS_LOCAL_WRITE))
		return diagnosis_set_cause(
			diagnosis, "local_write_required",
			"remote write or atomic access requires IBV_ACCESS_LOCAL_WRITE",
			"add it to the access flags");
	if (access & ~KNOWN_ACCESS) {
		diagnosis_add_value(diagnosis, "bits", "%#x", access & ~KNOWN_ACCESS);
		return diagnosis_set_cause(diagnosis, "unknown_access_flags",
					   "the access flags have the unknown bits {bits}",
					   "clear those bits");
	}
	if (access & IBV_ACCESS_ON_DEMAND && !has_odp_support(failure->context))
		return diagnosis_set_cause(diagnosis, "odp_unsupported",
					   "the device does not support on-demand paging",
					   "clear IBV_ACCESS_ON_DEMAND");
	return false;
}

static bool diagnose_address_range(struct verb_failure *failure, uintptr_t start, size_t length,
				   uint64_t iova)
{
	struct diagnosis *diagnosis = failure->diagnosis;

	if (!length)
		return diagnosis_set_cause(diagnosis, "zero_length", "length is 0",
					   "register at least one byte");
	if (length > UINTPTR_MAX - start) {
		diagnosis_add_detail(diagnosis, "addr", "%#" PRIxPTR, start);
		diagnosis_add_detail(diagnosis, "length", "%zu", length);
		return diagnosis_set_cause(
			diagnosis, "range_overflow",
			"addr {addr} plus length {length} overflows the address space",
			"check length");
	}
	if ((start ^ iova) & (getpagesize() - 1)) {
		diagnosis_add_detail(diagnosis, "addr", "%#" PRIxPTR, start);
		diagnosis_add_detail(diagnosis, "iova", "%#" PRIx64, iova);
		return diagnosis_set_cause(
			diagnosis, "page_offset_mismatch",
			"addr {addr} and iova {iova} have different page offsets",
			"use an iova with the page offset of addr");
	}
	return DIAGNOSE_LIMIT(failure, "length", length, max_mr_size);
}

static bool diagnose_region(struct verb_failure *failure, uintptr_t start, size_t length,
			    uint64_t iova, unsigned int access)
{
	uint64_t page_size = getpagesize();

	if (failure->err == EINVAL || failure->err == EOPNOTSUPP)
		return diagnose_access_flags(failure, access) ||
		       diagnose_address_range(failure, start, length, iova);
	return !(access & IBV_ACCESS_ON_DEMAND) &&
	       (diagnose_memlock(failure, roundup(start % page_size + length, page_size), true) ||
		diagnose_vmas(failure, start, length, access & WRITE_ACCESS));
}

bool diagnose_reg_mr(struct verb_failure *failure)
{
	const struct call *call = failure->call;

	return diagnose_region(failure, call_get_integer(call, "addr"),
			       call_get_integer(call, "length"), call_get_integer(call, "iova"),
			       call_get_integer(call, "access"));
}

bool diagnose_reg_mr_ex(struct verb_failure *failure)
{
	const struct ibv_mr_init_attr *attr = call_get_pointer(failure->call, "attr");

	if (!(attr->comp_mask & IBV_REG_MR_MASK_ADDR))
		return diagnose_access_flags(failure, attr->access);
	return diagnose_region(failure, (uintptr_t)attr->addr, attr->length, mr_attr_get_iova(attr),
			       attr->access);
}

bool diagnose_rereg_mr(struct verb_failure *failure)
{
	const struct call *call = failure->call;
	const struct verbs_mr *mr = call_get_pointer(call, "mr");
	uint64_t flags = call_get_integer(call, "flags"), start = call_get_integer(call, "addr");
	int access = flags & IBV_REREG_MR_CHANGE_ACCESS ? (int)call_get_integer(call, "access")
							: mr->access;

	if (!(flags & IBV_REREG_MR_CHANGE_TRANSLATION))
		return diagnose_access_flags(failure, access);
	return diagnose_region(failure, start, call_get_integer(call, "length"), start, access);
}
