#include "worker/frontend/spir/builder.h"

#include <stdio.h>
#include <stdlib.h>

#include "worker/llvm/module.h"

#define SPIR64_LAYOUT \
	"e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"

constexpr int CLK_LOCAL_AND_GLOBAL_MEM_FENCE = 3;

void spir_builder_init(struct spir_builder *spir, struct job *job)
{
	LLVMContextRef context = job->context;

	*spir = (struct spir_builder){
		.job = job,
		.is_gpu = !target_get_arch(&job->target)->cpu,
		.context = context,
		.module = LLVMModuleCreateWithNameInContext("<il>", context),
		.builder = LLVMCreateBuilderInContext(context),
		.void_type = LLVMVoidTypeInContext(context),
		.i1 = LLVMInt1TypeInContext(context),
		.i8 = LLVMInt8TypeInContext(context),
		.i16 = LLVMInt16TypeInContext(context),
		.i32 = LLVMInt32TypeInContext(context),
		.i64 = LLVMInt64TypeInContext(context),
		.f16 = LLVMHalfTypeInContext(context),
		.f32 = LLVMFloatTypeInContext(context),
		.f64 = LLVMDoubleTypeInContext(context),
	};
	LLVMSetTarget(spir->module, "spir64-unknown-unknown");
	LLVMSetDataLayout(spir->module, SPIR64_LAYOUT);
}

acl_error spir_builder_finish(struct spir_builder *spir, acl_error err)
{
	LLVMDisposeBuilder(spir->builder);
	err = err ?: module_run_portable_passes(spir->module, "function(mem2reg,sroa)");
	/* AMDGPU's intrinsics are valid only with its own address spaces. */
	err = err ?: spir_retarget_module(spir->job, spir->module);
	err = err ?: module_verify(spir->module);
	/* With the job's options recorded, no later stage relaxes the exact arithmetic in this IR.
	 */
	if (!err)
		return module_add_input(spir->job, spir->module, spir->job->options.flags);
	LLVMDisposeModule(spir->module);
	return err;
}

static LLVMValueRef declare_builtin(const struct spir_builder *spir, const char *symbol,
				    LLVMTypeRef type)
{
	LLVMValueRef function = LLVMAddFunction(spir->module, symbol, type);

	if (!LLVMGetIntrinsicID(function))
		LLVMSetFunctionCallConv(function, LLVMSPIRFUNCCallConv);
	return function;
}

LLVMValueRef spir_call_builtin(const struct spir_builder *spir, const char *symbol,
			       LLVMTypeRef result_type, LLVMValueRef *args, unsigned arg_count)
{
	LLVMTypeRef *types = check_allocation(calloc(arg_count + 1, sizeof(*types))), type;
	LLVMValueRef function, call;

	for (unsigned i = 0; i < arg_count; i++)
		types[i] = LLVMTypeOf(args[i]);
	type = LLVMFunctionType(result_type, types, arg_count, false);
	free(types);
	function =
		LLVMGetNamedFunction(spir->module, symbol) ?: declare_builtin(spir, symbol, type);
	call = LLVMBuildCall2(spir->builder, type, function, args, arg_count, "");
	LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function));
	return call;
}

LLVMValueRef spir_call_intrinsic(const struct spir_builder *spir, const char *name,
				 LLVMTypeRef type, LLVMValueRef *args, unsigned arg_count)
{
	LLVMValueRef function = LLVMGetIntrinsicDeclaration(
		spir->module, LLVMLookupIntrinsicID(name, strlen(name)), &type, type ? 1 : 0);

	return LLVMBuildCall2(spir->builder, LLVMGlobalGetValueType(function), function, args,
			      arg_count, "");
}

LLVMValueRef spir_build_work_item_query(const struct spir_builder *spir, const char *name,
					unsigned dimension)
{
	char symbol[64];

	snprintf(symbol, sizeof(symbol), "_Z%zu%sj", strlen(name), name);
	return spir_call_builtin(spir, symbol, spir->i64,
				 SPIR_ARGS(LLVMConstInt(spir->i32, dimension, false)));
}

void spir_build_barrier(const struct spir_builder *spir)
{
	spir_call_builtin(
		spir, "_Z7barrierj", spir->void_type,
		SPIR_ARGS(LLVMConstInt(spir->i32, CLK_LOCAL_AND_GLOBAL_MEM_FENCE, false)));
}

LLVMValueRef spir_build_alloca(const struct spir_builder *spir, LLVMTypeRef type)
{
	LLVMBasicBlockRef entry =
		LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(LLVMGetInsertBlock(spir->builder)));
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(spir->context);
	LLVMValueRef variable;

	LLVMPositionBuilder(builder, entry, LLVMGetFirstInstruction(entry));
	variable = LLVMBuildAlloca(builder, type, "");
	LLVMDisposeBuilder(builder);
	return variable;
}
