/* Queries of a binary and its kernels, and changes to their metadata. */
#include "api/handles.h"
#include "bif/kernel.h"
#include "bif/symbol_kinds.h"
#include "internal/util.h"

/* The caller's buffer. With none, only `size` counts up. */
struct query_buffer {
	char *out;
	size_t capacity, size;
};

/* Returns where the bytes went, or null. */
static void *append_bytes(struct query_buffer *buffer, struct span bytes)
{
	char *destination = buffer->out && buffer->size + bytes.size <= buffer->capacity
				    ? buffer->out + buffer->size
				    : nullptr;

	buffer->size += bytes.size;
	return destination && bytes.size ? memcpy(destination, bytes.data, bytes.size)
					 : destination;
}

static const char *append_string(struct query_buffer *buffer, const char *text, size_t length)
{
	return append_bytes(buffer, (struct span){ text, length + 1 });
}

/* Each array ends with an empty entry. What the entries point at comes after that. */
static void append_args(struct query_buffer *buffer, const aclMetadata *meta)
{
	struct query_buffer tail = { buffer->out, buffer->capacity,
				     (meta->numArgs + 1) * sizeof(aclArgData) };
	static const aclArgData end;

	for (size_t i = 0; i < meta->numArgs; i++) {
		aclArgData arg = meta->args[i];

		arg.argStr = append_string(&tail, arg.argStr, arg.argNameSize);
		arg.typeStr = append_string(&tail, arg.typeStr, arg.typeStrSize);
		append_bytes(buffer, SPAN_OF(arg));
	}
	append_bytes(buffer, SPAN_OF(end));
	buffer->size = tail.size;
}

static void append_printfs(struct query_buffer *buffer, const aclMetadata *meta)
{
	struct query_buffer tail = { buffer->out, buffer->capacity,
				     (meta->numPrintf + 1) * sizeof(aclPrintfFmt) };
	static const aclPrintfFmt end;

	if (!meta->numPrintf && buffer->capacity < sizeof(end))
		return;
	for (size_t i = 0; i < meta->numPrintf; i++) {
		aclPrintfFmt entry = meta->printf[i];

		tail.size = roundup(tail.size, sizeof(uint32_t));
		entry.argSizes =
			append_bytes(&tail, (struct span){ (char *)entry.argSizes,
							   entry.numSizes * sizeof(uint32_t) });
		entry.fmtStr = append_string(&tail, entry.fmtStr, entry.fmtStrSize);
		append_bytes(buffer, SPAN_OF(entry));
	}
	append_bytes(buffer, SPAN_OF(end));
	buffer->size = tail.size;
}

static acl_error query_kernel(struct query_buffer *buffer, const aclMetadata *meta,
			      aclQueryType query)
{
#define MEMBERS(first, last)                                                 \
	{                                                                    \
		offsetof(aclMetadata, first), offsetofend(aclMetadata, last) \
	}
	static const struct {
		uint16_t start, end;
	} members[RT_LAST_TYPE] = {
		[RT_ABI_VERSION] = MEMBERS(major, revision),
		[RT_MEM_SIZES] = MEMBERS(mem, mem),
		[RT_GPU_FUNC_CAPS] = MEMBERS(gpuCaps, gpuCaps),
		[RT_GPU_FUNC_ID] = MEMBERS(funcID, funcID),
		[RT_GPU_DEFAULT_ID] = MEMBERS(gpuRes, gpuRes),
		[RT_WORK_GROUP_SIZE] = MEMBERS(wgs, wgs),
		[RT_WORK_REGION_SIZE] = MEMBERS(wrs, wrs),
		[RT_DEVICE_ENQUEUE] = MEMBERS(enqueue_kernel, enqueue_kernel),
		[RT_KERNEL_INDEX] = MEMBERS(kernel_index, kernel_index),
		[RT_NUM_KERNEL_HIDDEN_ARGS] = MEMBERS(numHiddenKernelArgs, numHiddenKernelArgs),
		[RT_WAVES_PER_SIMD_HINT] = MEMBERS(wavesPerSimdHint, wavesPerSimdHint),
		[RT_WORK_GROUP_SIZE_HINT] = MEMBERS(wsh, wsh),
	};

	if (members[query].end)
		append_bytes(buffer, span_slice(SPAN_OF(*meta), members[query].start,
						members[query].end - members[query].start));
	else if (query == RT_DEVICE_NAME)
		append_string(buffer, meta->deviceName, meta->deviceNameSize);
	else if (query == RT_KERNEL_NAME)
		append_string(buffer, meta->kernelName, meta->kernelNameSize);
	else if (query == RT_VEC_TYPE_HINT)
		append_bytes(buffer, (struct span){ meta->vth, meta->vecTypeHintSize });
	else if (query == RT_ARGUMENT_ARRAY)
		append_args(buffer, meta);
	else if (query == RT_GPU_PRINTF_ARRAY)
		append_printfs(buffer, meta);
	else
		return ACL_UNSUPPORTED;
	return ACL_SUCCESS;
}

static void append_kernel_names(struct query_buffer *buffer, const struct bif *bif)
{
	for (struct kernel_cursor kernel = {}; bif_next_kernel(bif, &kernel);) {
		append_bytes(buffer, span_from_string(buffer->size ? " " : ""));
		append_bytes(buffer, kernel.name);
	}
	if (buffer->size)
		append_string(buffer, "", 0);
}

/* Whether the binary contains the queried representation, or -1 for another kind of query. */
static int query_presence(const struct bif *bif, aclQueryType query)
{
	switch (query) {
	case RT_CONTAINS_LLVMIR:
		return bif_get_section_bytes(bif, aclLLVMIR).size > 0;
	case RT_CONTAINS_SPIR:
		return bif_get_section_bytes(bif, aclSPIR).size > 0;
	case RT_CONTAINS_SPIRV:
		return bif_get_section_bytes(bif, aclSPIRV).size > 0;
	case RT_CONTAINS_ISA:
		return bif_get_section_bytes(bif, aclTEXT).size > 0;
	case RT_CONTAINS_BRIG:
		return bif_get_section_bytes(bif, aclBRIG).size > 0;
	case RT_CONTAINS_OPTIONS:
		return symbol_kind_find_first(bif, SYMBOL_COMPILE_OPTIONS) != nullptr;
	case RT_CONTAINS_HSAIL:
		return symbol_kind_find_first(bif, SYMBOL_HSAIL_TEXT) != nullptr;
	case RT_CONTAINS_LOADER_MAP: /* which clients take to mean that the CG stage is done */
		return symbol_kind_find_first(bif, SYMBOL_LOADER_MAP) ||
		       symbol_kind_find_first(bif, SYMBOL_LOWERED);
	default:
		return -1;
	}
}

static acl_error execute_query(struct query_buffer *buffer, const struct bif *bif,
			       aclQueryType query, const char *name)
{
	int is_present = query_presence(bif, query);
	struct kernel kernel;
	acl_error err;

	if (is_present >= 0) {
		append_bytes(buffer, SPAN_OF((bool){ is_present }));
		return ACL_SUCCESS;
	}
	if (query == RT_KERNEL_NAMES) {
		append_kernel_names(buffer, bif);
		return ACL_SUCCESS;
	}
	if (!name)
		return ACL_INVALID_ARG;
	err = kernel_load(bif, kernel_undecorate_name(span_from_string(name)), &kernel)
		      ?: query_kernel(buffer, &kernel.meta, query);
	kernel_free(&kernel);
	return err;
}

acl_error aclQueryInfo(aclCompiler *cl, const aclBinary *bin, aclQueryType query,
		       const char *kernel, void *out, size_t *size)
{
	acl_error err = handles_check(cl, bin);
	struct query_buffer buffer = { .out = out };

	if (err || !size)
		return err ? err : ACL_INVALID_ARG;
	if ((unsigned)query >= RT_LAST_TYPE)
		return ACL_INVALID_QUERY;
	buffer.capacity = out ? *size : 0;
	err = execute_query(&buffer, binary_get_bif(bin), query, kernel);
	if (err)
		return err;
	*size = buffer.size;
	return out && buffer.size > buffer.capacity ? ACL_INVALID_ARG : ACL_SUCCESS;
}

static acl_error check_debug_arg(aclCompiler *cl, aclBinary *bin, const char *kernel,
				 const char *name)
{
	return handles_check(cl, bin) ?: kernel && name ? ACL_SUCCESS : ACL_INVALID_ARG;
}

acl_error aclDbgAddArgument(aclCompiler *cl, aclBinary *bin, const char *kernel, const char *name,
			    bool byVal)
{
	return check_debug_arg(cl, bin, kernel, name)
		       ?: kernel_add_debug_arg(binary_get_bif(bin),
					       kernel_undecorate_name(span_from_string(kernel)),
					       name, byVal);
}

acl_error aclDbgRemoveArgument(aclCompiler *cl, aclBinary *bin, const char *kernel,
			       const char *name)
{
	return check_debug_arg(cl, bin, kernel, name)
		       ?: kernel_remove_debug_arg(binary_get_bif(bin),
						  kernel_undecorate_name(span_from_string(kernel)),
						  name);
}
