#include "worker/backend/hsail/lower.h"

#include <llvm-c/DebugInfo.h>

#include "worker/backend/amdgpu/amdgpu.h"
#include "worker/backend/pointer_map.h"
#include "worker/llvm/builtin_archive.h"
#include "worker/llvm/module.h"

/* builtins.cl replaces the function NAME by defining this prefix and NAME. */
#define REPLACEMENT_PREFIX "hsail."

constexpr size_t MAX_INLINED_INSTRUCTIONS = 4'000'000;
constexpr unsigned MAX_WORK_GROUP_SIZE = 1024; /* of any AMD GPU */

/*
 * The finaliser optimises again, so these only remove what inlining leaves. LLVM's default pipeline
 * would introduce integers of over 64 bits.
 */
#define SIMPLIFY "sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg"
#define INLINE_PIPELINE \
	"globaldce,function(lower-expect),cgscc(inline,function(" SIMPLIFY ")),globaldce"
#define SCALARISE_PIPELINE                                 \
	"function(lower-constant-intrinsics," SIMPLIFY "," \
	"scalarizer<load-store>,sroa,scalarizer<load-store>,adce)"
#define FINAL_PIPELINE                                                                            \
	"globaldce,cgscc(inline,function(sroa,early-cse<memssa>,instsimplify,simplifycfg,adce))," \
	"globaldce,function(lower-switch,break-crit-edges)"

static struct builtin_archive archive = { "hsail.slices" };

/* `member_index` selects the function for one member of a struct result; otherwise it is -1. */
static LLVMValueRef declare_replacement(LLVMValueRef function, int member_index)
{
	LLVMModuleRef module = LLVMGetGlobalParent(function);
	struct buffer name = {};
	LLVMValueRef replacement;

	buffer_addf(&name, REPLACEMENT_PREFIX "%.*s", SPAN_ARGS(value_get_name(function)));
	if (member_index >= 0)
		buffer_addf(&name, ".%d", member_index);
	replacement =
		LLVMGetNamedFunction(module, check_buffer(&name).data)
			?: LLVMAddFunction(module, name.data, LLVMGlobalGetValueType(function));
	buffer_free(&name);
	return replacement;
}

static bool returns_struct(LLVMValueRef function)
{
	return LLVMGetTypeKind(LLVMGetReturnType(LLVMGlobalGetValueType(function))) ==
	       LLVMStructTypeKind;
}

/* OpenCL C cannot return an intrinsic's pair of values, so builtins.cl defines each by itself. */
static void define_pair_function(LLVMValueRef pair_function, LLVMValueRef members[2])
{
	LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(pair_function));
	LLVMValueRef pair = LLVMGetPoison(LLVMGetReturnType(LLVMGlobalGetValueType(pair_function)));
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
	LLVMValueRef arguments[2]; /* no replaced intrinsic has more */

	LLVMGetParams(pair_function, arguments);
	LLVMPositionBuilderAtEnd(builder,
				 LLVMAppendBasicBlockInContext(context, pair_function, ""));
	for (unsigned i = 0; i < 2; i++) {
		LLVMValueRef member =
			LLVMBuildCall2(builder, LLVMGlobalGetValueType(members[i]), members[i],
				       arguments, LLVMCountParams(pair_function), "");

		pair = LLVMBuildInsertValue(builder, pair, member, i, "");
	}
	LLVMBuildRet(builder, pair);
	LLVMDisposeBuilder(builder);
}

static void apply_replacement(LLVMValueRef function)
{
	LLVMValueRef replacement = declare_replacement(function, -1);

	if (returns_struct(function) && LLVMCountParams(function) <= 2) {
		LLVMValueRef members[] = { declare_replacement(function, 0),
					   declare_replacement(function, 1) };

		if (!LLVMIsDeclaration(members[0]) && !LLVMIsDeclaration(members[1]))
			define_pair_function(replacement, members);
	}
	if (!LLVMIsDeclaration(replacement) &&
	    LLVMGlobalGetValueType(replacement) == LLVMGlobalGetValueType(function))
		LLVMReplaceAllUsesWith(function, replacement);
}

/* The program's own functions have internal linkage, whatever their names. */
static bool is_candidate(LLVMValueRef function, const char *prefix)
{
	return span_has_prefix(value_get_name(function), prefix) &&
	       LLVMGetLinkage(function) != LLVMInternalLinkage;
}

/* Replaces each function whose name starts with `prefix`, if builtins.cl has a replacement. */
static acl_error replace_functions(struct job *job, const char *prefix)
{
	acl_error err;

	for_each_function(function, job->module) {
		if (!is_candidate(function, prefix))
			continue;
		declare_replacement(function, -1);
		for (int i = 0; i < 2 && returns_struct(function); i++)
			declare_replacement(function, i);
	}
	err = builtin_archive_link(job, &archive);
	for_each_function(function, job->module)
		if (!err && is_candidate(function, prefix))
			apply_replacement(function);
	return err;
}

static void define_group_scratch(const struct job *job)
{
	LLVMValueRef getter = LLVMGetNamedFunction(job->module, "hsail.get_group_scratch"), scratch;
	LLVMTypeRef type =
		LLVMArrayType2(LLVMInt64TypeInContext(job->context), MAX_WORK_GROUP_SIZE);
	LLVMBuilderRef builder;

	if (!getter)
		return;
	scratch = LLVMAddGlobalInAddressSpace(job->module, type, "work_group.scratch", GPU_LOCAL);
	LLVMSetInitializer(scratch, LLVMGetPoison(type));
	LLVMSetLinkage(scratch, LLVMInternalLinkage);
	builder = LLVMCreateBuilderInContext(job->context);
	LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(job->context, getter, ""));
	LLVMBuildRet(builder, scratch);
	LLVMDisposeBuilder(builder);
}

static void force_inlining(LLVMModuleRef module)
{
	unsigned noinline = attribute_get_kind("noinline");

	module_internalise(module);
	for_each_function(function, module) {
		if (LLVMIsDeclaration(function))
			continue;
		attribute_remove(function, LLVMAttributeFunctionIndex, "optnone");
		attribute_remove(function, LLVMAttributeFunctionIndex, "noinline");
		attribute_add(function, LLVMAttributeFunctionIndex, "alwaysinline");
		for_each_instruction(call, function)
			if (LLVMIsACallInst(call))
				LLVMRemoveCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex,
								noinline);
	}
}

/* `sizes` has each function's result, which is 0 while it is being counted. */
struct size_cache {
	struct pointer_map sizes;
	struct pool storage;
};

static acl_error count_inlined_instructions(struct size_cache *cache, LLVMValueRef function,
					    size_t *total)
{
	size_t *cached_size = pointer_map_get(&cache->sizes, function), size = 1;
	acl_error err = ACL_SUCCESS;

	if (cached_size && !*cached_size)
		return job_fail(ACL_UNSUPPORTED,
				"'%.*s' is recursive, so it cannot be inlined for HSAIL",
				SPAN_ARGS(value_get_name(function)));
	if (!cached_size) {
		cached_size = check_allocation(pool_copy(&cache->storage, SPAN_OF((size_t){})));
		pointer_map_insert(&cache->sizes, function, cached_size);
		for_each_instruction(instruction, function) {
			size++;
			if (!err && LLVMIsACallInst(instruction) &&
			    LLVMIsAFunction(LLVMGetCalledValue(instruction)))
				err = count_inlined_instructions(
					cache, LLVMGetCalledValue(instruction), &size);
		}
		*cached_size = size;
	}
	if (!err && *cached_size > MAX_INLINED_INSTRUCTIONS)
		return job_fail(ACL_UNSUPPORTED,
				"'%.*s' has %zu instructions after inlining, and the limit for "
				"HSAIL is %zu",
				SPAN_ARGS(value_get_name(function)), *cached_size,
				MAX_INLINED_INSTRUCTIONS);
	*total += *cached_size;
	return err;
}

static acl_error check_inlining(LLVMModuleRef module)
{
	struct size_cache cache = {};
	acl_error err = ACL_SUCCESS;

	for_each_function(function, module)
		if (!err && function_is_kernel(function))
			err = count_inlined_instructions(&cache, function, &(size_t){});
	pointer_map_destroy(&cache.sizes);
	pool_free(&cache.storage);
	return err;
}

/* Without the target machine, which would introduce GCN's intrinsics. */
static acl_error inline_calls(const struct job *job, const char *pipeline)
{
	force_inlining(job->module);
	return module_run_portable_passes(job->module, pipeline);
}

static acl_error link_builtins(struct job *job)
{
	acl_error err = module_apply_recorded_options(job);

	module_record_job_options(job);
	err = err ?: amdgpu_backend.prepare_program(job);
	err = err ?: amdgpu_link_device_libraries(job) ?: replace_functions(job, "_");
	if (!err)
		define_group_scratch(job);
	return err;
}

acl_error hsail_lower_module(struct job *job)
{
	acl_error err;

	LLVMStripModuleDebugInfo(job->module);
	err = link_builtins(job) ?: check_inlining(job->module);
	err = err ?: inline_calls(job, INLINE_PIPELINE) ?: module_check_all_defined(job->module);
	err = err ?: module_run_passes(job, "function(infer-address-spaces)");
	err = err ?: module_run_portable_passes(job->module, SCALARISE_PIPELINE);
	return err ?: replace_functions(job, "llvm.") ?: inline_calls(job, FINAL_PIPELINE);
}
