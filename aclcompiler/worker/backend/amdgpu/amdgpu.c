#include "worker/backend/amdgpu/amdgpu.h"

#include <llvm-c/Target.h>
#include <pthread.h>
#include <stdlib.h>

#include "worker/backend/unspecified_values.h"
#include "worker/llvm/module.h"

static const char *get_triple(const struct job *job)
{
	return "amdgcn-amd-amdhsa";
}

struct isa_version amdgpu_get_isa_version(const struct job *job)
{
	unsigned digits = strtoul(job->chip->processor + strlen("gfx"), nullptr, 16);

	return (struct isa_version){ chip_get_generation(job->chip), digits >> 4 & 0xf,
				     digits & 0xf };
}

unsigned amdgpu_get_wavefront_size(const struct job *job)
{
	return chip_get_capabilities(job->chip) & CHIP_HAS_WAVE32 &&
			       !(job->options.flags & OPTION_WAVE64)
		       ? 32
		       : 64;
}

/* The job's target, with any XNACK option applied. */
static struct target_id get_target_id(const struct job *job)
{
	aclTargetInfo target = job->target;

	if (job->options.flags & OPTION_XNACK_ON)
		target.chip_id |= TARGET_XNACK_ON;
	if (job->options.flags & OPTION_XNACK_OFF &&
	    chip_get_capabilities(job->chip) & CHIP_HAS_XNACK)
		target.chip_id |= TARGET_XNACK_OFF;
	return target_format_id(&target);
}

static void register_target(void)
{
	LLVMInitializeAMDGPUTargetInfo();
	LLVMInitializeAMDGPUTarget();
	LLVMInitializeAMDGPUTargetMC();
	LLVMInitializeAMDGPUAsmPrinter();
	LLVMInitializeAMDGPUAsmParser();
	LLVMInitializeAMDGPUDisassembler();
}

static LLVMTargetMachineRef create_machine(const struct job *job)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct target_id id = get_target_id(job);
	struct span suffixes = span_from_string(id.text);
	struct buffer features = {};
	LLVMTargetMachineRef machine;

	pthread_once(&once, register_target);
	buffer_addf(&features, "+wavefrontsize%u", amdgpu_get_wavefront_size(job));
	if (job->options.flags & OPTION_CU_MODE)
		buffer_addf(&features, ",+cumode");
	/* The suffix ":xnack+" is the feature "+xnack". */
	for (span_split(&suffixes, ':'); suffixes.size;) {
		struct span suffix = span_split(&suffixes, ':');

		buffer_addf(&features, ",%c%.*s", suffix.data[suffix.size - 1],
			    (int)suffix.size - 1, suffix.data);
	}
	machine = job_create_machine(job, check_buffer(&features).data, LLVMRelocPIC);
	buffer_free(&features);
	return machine;
}

static void add_clang_arguments(const struct job *job, struct buffer *argv)
{
	argv_add(argv, "-mcpu=%s", get_target_id(job).text);
	if (job->options.flags & OPTION_WAVE64)
		argv_add(argv, "-mwavefrontsize64");
	if (job->options.flags & OPTION_CU_MODE)
		argv_add(argv, "-mcumode");
	/* Clang no longer predefines these. */
	argv_add(argv, "-D__AMDGCN_WAVEFRONT_SIZE=%u", amdgpu_get_wavefront_size(job));
	argv_add(argv, "-D__AMDGCN_WAVEFRONT_SIZE__=%u", amdgpu_get_wavefront_size(job));
	argv_add(argv, "-mcode-object-version=%u", CODE_OBJECT_VERSION);
	argv_add(argv, "-nogpulib");
	if (chip_get_capabilities(job->chip) & CHIP_HAS_IMAGES) {
		argv_add(argv, "-D__IMAGE_SUPPORT__=1");
	} else {
		argv_add(argv, "-Xclang");
		argv_add(argv, "-cl-ext=-__opencl_c_images,-__opencl_c_read_write_images,-__opencl_"
			       "c_3d_image_writes,-cl_khr_3d_image_writes,-cl_khr_mipmap_image,-cl_"
			       "khr_mipmap_image_writes");
	}
	argv_add(argv, "-D__GPU__=1");
	/* Clang adds the name of the processor, as in __gfx701__. */
	argv_add(argv, "-D__%s__=1", job->chip->name);
	argv_add(argv, "-D__%s=1", job->chip->name);
}

/* Without the flag, LLVM would use its latest ABI, and the device libraries ours. */
static void set_code_object_version(const struct job *job)
{
	static const char key[] = "amdhsa_code_object_version";
	LLVMValueRef version = LLVMConstInt(LLVMInt32TypeInContext(job->context),
					    100ull * CODE_OBJECT_VERSION, false);

	if (!LLVMGetModuleFlag(job->module, key, strlen(key)))
		LLVMAddModuleFlag(job->module, LLVMModuleFlagBehaviorError, key, strlen(key),
				  LLVMValueAsMetadata(version));
}

/* A function's own attributes would override the target machine. */
static void remove_subtarget_attributes(LLVMModuleRef module)
{
	for_each_function(function, module) {
		function_remove_attribute(function, "target-cpu");
		function_remove_attribute(function, "target-features");
	}
}

static void protect_symbol(LLVMValueRef value)
{
	if (!LLVMIsDeclaration(value) && LLVMGetLinkage(value) == LLVMExternalLinkage &&
	    LLVMGetVisibility(value) == LLVMDefaultVisibility)
		LLVMSetVisibility(value, LLVMProtectedVisibility);
}

/* The code addresses its own symbols directly. Clang sets this for AMDGPU, but not for SPIR. */
static void protect_symbols(LLVMModuleRef module)
{
	for_each_function(function, module)
		protect_symbol(function);
	for (LLVMValueRef global = LLVMGetFirstGlobal(module); global;
	     global = LLVMGetNextGlobal(global))
		protect_symbol(global);
}

static bool is_float_min_max_candidate(LLVMValueRef instruction)
{
	return LLVMIsASelectInst(instruction) && LLVMIsAFCmpInst(LLVMGetOperand(instruction, 0)) &&
	       LLVMGetTypeKind(type_get_scalar(LLVMTypeOf(instruction))) == LLVMFloatTypeKind;
}

/*
 * On gfx6 and gfx7, instruction selection in LLVM 22.1 overruns its stack when it combines two
 * nested `float` minimums that are written as selects. Empty inline assembly between them prevents
 * that. LLVM would move a freeze away, and cannot select llvm.arithmetic.fence of a uniform value.
 */
static void isolate_float_selects(const struct job *job)
{
	static const char constraints[] = "=v,0";
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);

	for_each_function(function, job->module)
		for_each_instruction(select, function) {
			LLVMTypeRef type = LLVMTypeOf(select), signature;
			LLVMValueRef assembly, copy;

			if (!is_float_min_max_candidate(select))
				continue;
			signature = LLVMFunctionType(type, &type, 1, false);
			assembly =
				LLVMGetInlineAsm(signature, "", 0, constraints, strlen(constraints),
						 false, false, LLVMInlineAsmDialectATT, false);
			LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(select));
			copy = LLVMBuildCall2(builder, signature, assembly, &select, 1, "");
			/* memory(none), so that loads around it can still be scalar. */
			LLVMAddCallSiteAttribute(
				copy, LLVMAttributeFunctionIndex,
				LLVMCreateEnumAttribute(job->context, attribute_get_kind("memory"),
							0));
			LLVMReplaceAllUsesWith(select, copy);
			LLVMSetOperand(copy, 0, select);
		}
	LLVMDisposeBuilder(builder);
}

/* Instruction selection may turn any computation into a product, but not a load or an fma. */
static bool may_round_product_to_half(LLVMValueRef instruction)
{
	LLVMValueRef source;

	if (!LLVMIsAFPTruncInst(instruction))
		return false;
	source = LLVMGetOperand(instruction, 0);
	return LLVMGetTypeKind(type_get_scalar(LLVMTypeOf(instruction))) == LLVMHalfTypeKind &&
	       LLVMGetTypeKind(type_get_scalar(LLVMTypeOf(source))) == LLVMFloatTypeKind &&
	       LLVMIsAInstruction(source) && !LLVMIsALoadInst(source) && !LLVMIsACallInst(source);
}

/*
 * From gfx9 on, LLVM 22 selects (half)(a * b) as v_fma_mixlo_f16 with an addend of +0, which turns
 * a product of -0 into +0. llvm.canonicalize prevents that, and is free after a multiplication.
 */
static void isolate_half_conversions(const struct job *job)
{
	static const char name[] = "llvm.canonicalize";
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);

	for_each_function(function, job->module)
		for_each_instruction(conversion, function) {
			LLVMValueRef source, intrinsic;

			if (!may_round_product_to_half(conversion))
				continue;
			source = LLVMGetOperand(conversion, 0);
			intrinsic = LLVMGetIntrinsicDeclaration(
				job->module, LLVMLookupIntrinsicID(name, strlen(name)),
				(LLVMTypeRef[]){ LLVMTypeOf(source) }, 1);
			LLVMPositionBuilderBefore(builder, conversion);
			LLVMSetOperand(conversion, 0,
				       LLVMBuildCall2(builder, LLVMGlobalGetValueType(intrinsic),
						      intrinsic, &source, 1, ""));
		}
	LLVMDisposeBuilder(builder);
}

/* IR that another front end or an earlier stage produced has not seen these options. */
static void apply_precision_options(const struct job *job)
{
	unsigned fpmath = LLVMGetMDKindIDInContext(job->context, "fpmath", strlen("fpmath"));

	for_each_function(function, job->module) {
		if (job->options.flags & OPTION_FLUSH_DENORMALS && !LLVMIsDeclaration(function))
			function_set_attribute(function, "denormal-fp-math-f32",
					       "preserve-sign,preserve-sign");
		if (job->options.flags & OPTION_EXACT_SQRT)
			for_each_instruction(instruction, function)
				LLVMSetMetadata(instruction, fpmath, nullptr);
	}
}

/*
 * A runtime aligns each `local` buffer as its parameter's attribute says, which SPIR 1.2 lacks.
 * No LDS instruction needs more than 16 bytes.
 */
static void align_local_parameters(LLVMModuleRef module)
{
	for_each_function(function, module)
		for (unsigned i = 0; function_is_kernel(function) && i < LLVMCountParams(function);
		     i++) {
			LLVMValueRef parameter = LLVMGetParam(function, i);

			if (LLVMGetTypeKind(LLVMTypeOf(parameter)) == LLVMPointerTypeKind &&
			    LLVMGetPointerAddressSpace(LLVMTypeOf(parameter)) == GPU_LOCAL &&
			    !parameter_get_attribute(function, i, "align"))
				LLVMSetParamAlignment(parameter, 16);
		}
}

/* LLVM would compile such a kernel for a smaller size, with no diagnostic. */
static acl_error check_work_group_sizes(LLVMModuleRef module)
{
	constexpr unsigned MAX_WORK_GROUP_SIZE = 1024;

	for_each_function(function, module) {
		LLVMValueRef required = function_get_metadata(function, "reqd_work_group_size");
		double size = 1;

		for (unsigned i = 0; i < 3; i++)
			size *= (double)node_get_integer(required, i);
		if (size > MAX_WORK_GROUP_SIZE)
			return job_fail(ACL_UNSUPPORTED,
					"'%s' requires a work-group of %.0f work-items, and the "
					"limit is %u",
					value_get_name(function).data, size, MAX_WORK_GROUP_SIZE);
	}
	return ACL_SUCCESS;
}

static acl_error prepare_program(struct job *job)
{
	set_code_object_version(job);
	remove_subtarget_attributes(job->module);
	apply_precision_options(job);
	for_each_function(function, job->module)
		if (!LLVMIsDeclaration(function))
			function_define_unspecified_values(function);
	align_local_parameters(job->module);
	module_internalise(job->module);
	protect_symbols(job->module);
	return check_work_group_sizes(job->module) ?: module_run_passes(job, "globaldce") ?: amdgpu_lower_printf(job) ?: amdgpu_open_device_libraries();
}

static acl_error lower_module(struct job *job)
{
	acl_error err = amdgpu_link_device_libraries(job);

	if (err)
		return err;
	remove_subtarget_attributes(job->module);
	module_internalise(job->module);
	err = amdgpu_resolve_generic_pointers(job);
	/* The builtins have branches for other chips, whose instructions this one may lack. */
	if (!err && job->options.level == '0')
		err = module_run_passes(job, "function(sccp,simplifycfg)");
	return err ?: module_optimise(job);
}

/* LLVM would encode image instructions for a chip that has none, with no diagnostic. */
static acl_error check_image_support(const struct job *job)
{
	if (chip_get_capabilities(job->chip) & CHIP_HAS_IMAGES)
		return ACL_SUCCESS;
	for_each_function(function, job->module) {
		LLVMUseRef use = LLVMGetFirstUse(function);

		if (use && span_has_prefix(value_get_name(function), "llvm.amdgcn.image."))
			return job_fail(
				ACL_UNSUPPORTED,
				"'%s' reads or writes an image, and %s has no image instructions",
				value_get_name(LLVMGetBasicBlockParent(
						       LLVMGetInstructionParent(LLVMGetUser(use))))
					.data,
				job->chip->name);
	}
	return ACL_SUCCESS;
}

static acl_error prepare_codegen(struct job *job)
{
	set_code_object_version(job);
	remove_subtarget_attributes(job->module);
	if (chip_get_generation(job->chip) < 8)
		isolate_float_selects(job);
	if (chip_get_generation(job->chip) >= 9)
		isolate_half_conversions(job);
	return check_image_support(job) ?: amdgpu_check_generic_pointers(job);
}

const struct backend amdgpu_backend = {
	.get_triple = get_triple,
	.create_machine = create_machine,
	.add_clang_arguments = add_clang_arguments,
	.prepare_program = prepare_program,
	.lower_module = lower_module,
	.prepare_codegen = prepare_codegen,
	.prepare_object = amdgpu_add_entry_points,
	.link_objects = amdgpu_link_objects,
	.store_metadata = amdgpu_store_metadata,
};
