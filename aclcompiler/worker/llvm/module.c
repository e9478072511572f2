#include "worker/llvm/module.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <stdio.h>

#include "internal/util.h"

static acl_error log_llvm_error(acl_error err, char *message)
{
	struct span text = span_from_string(message);

	while (span_strip(&text, "", "\n"))
		continue;
	if (span_contains(text, "error: "))
		job_log("%.*s\n", SPAN_ARGS(text));
	else
		job_fail(err, "%.*s", SPAN_ARGS(text));
	LLVMDisposeMessage(message);
	return err;
}

static void consume_memory_buffer(LLVMMemoryBufferRef memory, struct buffer *output)
{
	buffer_add(output, (struct span){ LLVMGetBufferStart(memory), LLVMGetBufferSize(memory) });
	LLVMDisposeMemoryBuffer(memory);
	check_buffer(output);
}

/* Each top-level block has a 4-byte header and a 4-byte length in words. */
void bitcode_take_module(struct span *bitcode, struct buffer *output)
{
	constexpr uint32_t IDENTIFICATION_HEADER = 1 | 13 << 2;
	constexpr uint32_t HEADER_MASK = 0x3ff;
	size_t end = 0;

	if (!span_strip(bitcode, BITCODE_MAGIC, "") &&
	    (span_read_le(*bitcode, 0, 4) & HEADER_MASK) != IDENTIFICATION_HEADER) {
		buffer_add(output, span_take(bitcode, bitcode->size));
		return;
	}
	do
		end += 8 + 4 * span_read_le(*bitcode, end + 4, 4);
	while (end < bitcode->size &&
	       (span_read_le(*bitcode, end, 4) & HEADER_MASK) != IDENTIFICATION_HEADER);
	buffer_add(output, span_from_string(BITCODE_MAGIC));
	buffer_add(output, span_take(bitcode, MIN(end, bitcode->size)));
}

static acl_error parse_single_module(const struct job *job, struct span bytes,
				     LLVMModuleRef *module)
{
	LLVMMemoryBufferRef copy;
	char *message;
	bool failed;

	span_strip(&bytes, "\uFEFF", "");
	copy = LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.data, bytes.size, "<ir>");
	failed = LLVMParseIRInContext2(job->context, copy, module, &message);
	LLVMDisposeMemoryBuffer(copy);
	return failed ? log_llvm_error(ACL_INVALID_BITCODE, message) : ACL_SUCCESS;
}

acl_error module_parse(const struct job *job, struct span bytes, LLVMModuleRef *module)
{
	acl_error err = ACL_SUCCESS;

	if (!span_has_prefix(bytes, BITCODE_MAGIC))
		return parse_single_module(job, bytes, module);
	for (*module = nullptr; !err && bytes.size;) {
		struct buffer bitcode = {};
		LLVMModuleRef next;

		bitcode_take_module(&bytes, &bitcode);
		err = parse_single_module(job, check_buffer(&bitcode), &next);
		buffer_free(&bitcode);
		if (!err && !*module)
			*module = next;
		else if (!err && LLVMLinkModules2(*module, next))
			err = ACL_INVALID_BITCODE;
	}
	return err;
}

acl_error module_verify(LLVMModuleRef module)
{
	char *message;

	if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
		return log_llvm_error(ACL_INVALID_BITCODE, message);
	LLVMDisposeMessage(message);
	return ACL_SUCCESS;
}

void module_write(LLVMModuleRef module, bool as_text, struct buffer *output)
{
	char *printed;

	if (!as_text) {
		consume_memory_buffer(LLVMWriteBitcodeToMemoryBuffer(module), output);
		return;
	}
	printed = LLVMPrintModuleToString(module);
	buffer_add(output, span_from_string(printed));
	LLVMDisposeMessage(printed);
	check_buffer(output);
}

void module_set_target(const struct job *job, LLVMModuleRef module)
{
	LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(job->machine);

	LLVMSetTarget(module, job->backend->get_triple(job));
	LLVMSetModuleDataLayout(module, layout);
	LLVMDisposeTargetData(layout);
}

static struct span get_architecture(const char *triple)
{
	struct span rest = span_from_string(triple);

	return span_split(&rest, '-');
}

acl_error module_check_target(const struct job *job, LLVMModuleRef module)
{
	const char *expected = job->backend->get_triple(job), *actual = LLVMGetTarget(module);

	if (*actual && !span_equals(get_architecture(actual), get_architecture(expected)))
		return job_fail(ACL_UNSUPPORTED, "the IR is for %s, and this target needs %s",
				actual, expected);
	module_set_target(job, module);
	return ACL_SUCCESS;
}

struct buffer module_get_named_metadata(LLVMModuleRef module, const char *name)
{
	size_t size = LLVMGetNamedMetadataNumOperands(module, name) * sizeof(LLVMValueRef);
	struct buffer nodes = {};

	LLVMGetNamedMetadataOperands(module, name, check_allocation(buffer_extend(&nodes, size)));
	return nodes;
}

acl_error module_link(struct job *job, LLVMModuleRef other)
{
	if (job->module)
		return LLVMLinkModules2(job->module, other) ? ACL_LINKER_ERROR : ACL_SUCCESS;
	job->module = other;
	return ACL_SUCCESS;
}

static acl_error run_pipeline(LLVMModuleRef module, const char *pipeline,
			      LLVMTargetMachineRef machine, bool vectorize)
{
	LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
	LLVMErrorRef error;
	char *message;

	LLVMPassBuilderOptionsSetLoopUnrolling(options, vectorize);
	LLVMPassBuilderOptionsSetLoopInterleaving(options, vectorize);
	LLVMPassBuilderOptionsSetLoopVectorization(options, vectorize);
	LLVMPassBuilderOptionsSetSLPVectorization(options, vectorize);
	error = LLVMRunPasses(module, pipeline, machine, options);
	LLVMDisposePassBuilderOptions(options);
	if (!error)
		return ACL_SUCCESS;
	message = LLVMGetErrorMessage(error);
	job_fail(ACL_OPTIMIZER_ERROR, "%s", message);
	LLVMDisposeErrorMessage(message);
	return ACL_OPTIMIZER_ERROR;
}

acl_error module_run_passes(struct job *job, const char *pipeline)
{
	bool vectorize = job->options.level > '1'; /* as in clang */
	acl_error err = run_pipeline(job->module, pipeline, job->machine, vectorize);

	return job->llvm_failed ? ACL_OPTIMIZER_ERROR : err;
}

acl_error module_run_portable_passes(LLVMModuleRef module, const char *pipeline)
{
	return run_pipeline(module, pipeline, nullptr, false);
}

static bool report_if_undefined(LLVMValueRef value)
{
	if (!LLVMIsDeclaration(value) || !LLVMGetFirstUse(value) ||
	    span_has_prefix(value_get_name(value), "llvm."))
		return false;
	job_fail(ACL_LINKER_ERROR, "undefined reference to '%.*s'",
		 SPAN_ARGS(value_get_name(value)));
	return true;
}

acl_error module_check_all_defined(LLVMModuleRef module)
{
	bool has_undefined = false;

	for_each_function(function, module)
		has_undefined |= report_if_undefined(function);
	for (LLVMValueRef global = LLVMGetFirstGlobal(module); global;
	     global = LLVMGetNextGlobal(global))
		has_undefined |= report_if_undefined(global);
	return has_undefined ? ACL_LINKER_ERROR : ACL_SUCCESS;
}

acl_error module_optimise(struct job *job)
{
	char pipeline[64];

	snprintf(pipeline, sizeof(pipeline), "globaldce,default<O%c>,globaldce",
		 job->options.level);
	return module_run_passes(job, pipeline) ?: module_check_all_defined(job->module);
}

void module_internalise(LLVMModuleRef module)
{
	/* LLVM does not inline a call through an alias. */
	for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(module); alias;
	     alias = LLVMGetNextGlobalAlias(alias)) {
		LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
		LLVMSetLinkage(alias, LLVMInternalLinkage);
	}
	for_each_function(function, module)
		if (!LLVMIsDeclaration(function) && !function_is_kernel(function)) {
			LLVMSetLinkage(function, LLVMInternalLinkage);
			LLVMSetVisibility(function, LLVMDefaultVisibility);
		}
}

acl_error module_emit(struct job *job, LLVMModuleRef module, LLVMCodeGenFileType type,
		      struct buffer *output)
{
	LLVMMemoryBufferRef memory;
	char *message;

	if (LLVMTargetMachineEmitToMemoryBuffer(job->machine, module, type, &message, &memory))
		return log_llvm_error(ACL_CODEGEN_ERROR, message);
	consume_memory_buffer(memory, output);
	return job->llvm_failed ? ACL_CODEGEN_ERROR : ACL_SUCCESS;
}
