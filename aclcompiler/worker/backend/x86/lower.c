#include "worker/backend/x86/lower.h"

#include <stdio.h>
#include <stdlib.h>

#include "worker/backend/kernel_metadata.h"
#include "worker/backend/x86/builtins.h"
#include "worker/backend/x86/inline_setup.h"
#include "worker/backend/x86/work_item.h"

#define KERNELS_NODE "understudy.kernels"
constexpr int MAX_UNPROBED_FRAME_SIZE = 2048;

/* In a textual pipeline, instcombine otherwise aborts unless one iteration reaches a fixpoint. */
#define INSTCOMBINE "instcombine<no-verify-fixpoint>"

/* Optimises the work-item loops. Their bodies have already been simplified. */
#define LOOP_PASSES                                                                             \
	"always-inline,globaldce,function(sroa,early-cse,simplifycfg," INSTCOMBINE ","          \
	"loop-mssa(licm,loop-rotate,simple-loop-unswitch<nontrivial>),simplifycfg," INSTCOMBINE \
	",loop(indvars,loop-deletion),loop-vectorize," INSTCOMBINE ",simplifycfg,"              \
	"slp-vectorizer,vector-combine," INSTCOMBINE ",loop-mssa(licm),early-cse,simplifycfg)"

struct lowering {
	struct job *job;
	struct ir ir;
	struct buffer items; /* of struct work_item_function */
};

static void find_kernels(struct lowering *lowering)
{
	unsigned index = 0;

	for_each_function(function, lowering->job->module)
		if (function_is_kernel(function))
			append_element(
				&lowering->items,
				SPAN_OF(((struct work_item_function){ .kernel = function })));
	for_each_element(struct work_item_function, item, lowering->items)
		kernel_metadata_init(lowering->job, item->kernel, index++, &item->metadata);
}

static acl_error link_builtins(struct job *job, const struct ir *ir)
{
	acl_error err = module_reconcile_calls(job);

	module_internalise(job->module);
	inline_setup_prepare_program(ir);
	err = err ?: module_run_passes(job, "globaldce");
	if (!err && target_get_arch(&job->target)->wide)
		err = builtins_link_library(job, ir) ?: module_reconcile_calls(job);
	inline_setup_prepare_functions(ir);
	return err;
}

static acl_error create_work_item_functions(struct lowering *lowering)
{
	const struct ir *ir = &lowering->ir;
	struct job *job = lowering->job;
	acl_error err;

	for_each_element(struct work_item_function, item, lowering->items)
	{
		item->flushes_denormals = job->options.flags & OPTION_FLUSH_DENORMALS;
		function_force_inlining(item->kernel);
		err = work_item_create_function(ir, item);
		if (err)
			return err;
	}
	err = module_run_passes(job, "always-inline");
	if (err)
		return err;
	for_each_element(struct work_item_function, item, lowering->items)
	{
		work_item_lower_builtins(ir, item);
		work_item_allocate_locals(ir, item);
	}
	return module_run_passes(job, "globaldce") ?: inline_setup_check_result(ir);
}

static acl_error create_group_functions(struct lowering *lowering)
{
	struct job *job = lowering->job;
	bool is_optimised = job->options.level != '0';
	char simplification[64];
	acl_error err;

	/* This is the default pipeline without its vectorisation stage. */
	snprintf(simplification, sizeof(simplification),
		 "thinlto-pre-link<O%c>,function(loop-simplify,lcssa)", job->options.level);
	err = module_run_passes(job, is_optimised ? simplification : "function(sroa,simplifycfg)");
	if (err)
		return err;
	for_each_element(struct work_item_function, item, lowering->items)
	{
		if (is_optimised && job->options.level != '1')
			work_item_interchange_loops(&lowering->ir, item);
		work_item_split_regions(&lowering->ir, item);
		work_item_add_entry_points(&lowering->ir, item);
	}
	return module_verify(job->module)
		       ?: module_run_passes(job,
					    is_optimised ? LOOP_PASSES : "always-inline,globaldce");
}

/* Records the metadata in the module, so that a compilation from the CG stage has it. */
static void record_kernel_metadata(const struct ir *ir, struct work_item_function *item)
{
	aclMetadata *metadata = &item->metadata.meta;
	struct buffer bytes = {};
	LLVMMetadataRef operands[2];

	metadata->mem[RT_MEM_SW_LOCAL] = item->local_memory_size;
	metadata->mem[RT_MEM_SW_PRIVATE] = item->context_size;
	kernel_encode_binary(&item->metadata, true, &bytes);
	operands[0] =
		LLVMMDStringInContext2(ir->context, metadata->kernelName, metadata->kernelNameSize);
	operands[1] = LLVMMDStringInContext2(ir->context, check_buffer(&bytes).data, bytes.size);
	LLVMAddNamedMetadataOperand(
		ir->module, KERNELS_NODE,
		LLVMMetadataAsValue(ir->context, LLVMMDNodeInContext2(ir->context, operands, 2)));
	buffer_free(&bytes);
}

static void add_metadata(struct lowering *lowering)
{
	const struct ir *ir = &lowering->ir;
	uint64_t callee_stack_size = 0;

	for_each_function(function, ir->module) {
		uint64_t size = function_get_stack_size(ir, function);

		/* With probes, a stack overflow faults at the guard page and corrupts nothing. */
		if (size > MAX_UNPROBED_FRAME_SIZE)
			function_set_attribute(function, "probe-stack", "inline-asm");
		if (LLVMGetLinkage(function) != LLVMExternalLinkage)
			callee_stack_size += size;
	}
	for_each_element(struct work_item_function, item, lowering->items)
	{
		work_item_add_metadata_symbol(ir, item, callee_stack_size);
		record_kernel_metadata(ir, item);
	}
}

acl_error x86_lower_kernels(struct job *job)
{
	struct lowering lowering = { job };
	acl_error err;

	ir_init(&lowering.ir, job->module);
	find_kernels(&lowering);
	err = link_builtins(job, &lowering.ir);
	err = err ?: create_work_item_functions(&lowering);
	err = err ?: create_group_functions(&lowering);
	err = err ?: builtins_check_undefined(job);
	if (!err)
		add_metadata(&lowering);
	for_each_element(struct work_item_function, item, lowering.items) work_item_destroy(item);
	buffer_free(&lowering.items);
	ir_destroy(&lowering.ir);
	return err;
}

acl_error x86_store_metadata(struct job *job)
{
	struct buffer nodes = module_get_named_metadata(job->module, KERNELS_NODE);
	acl_error err = ACL_SUCCESS;

	for_each_element(LLVMValueRef, node, nodes)
	{
		struct kernel kernel;

		kernel_init(&kernel, node_get_string(*node, 0));
		err = err ?: kernel_decode_binary(node_get_string(*node, 1), true, &kernel);
		err = err ?: kernel_store(job->output, &kernel);
		kernel_free(&kernel);
	}
	buffer_free(&nodes);
	return err;
}
