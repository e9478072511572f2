/* Links rocm-device-libs, whose bitcode may come from any earlier version of LLVM. */
#include "internal/util.h"
#include "worker/backend/amdgpu/amdgpu.h"
#include "worker/llvm/builtin_archive.h"
#include "worker/llvm/builtin_names.h"
#include "worker/llvm/module.h"

static struct builtin_archive archive = { "amdgcn.slices" };

/* Each kernel's attribute sets the hardware's denormal mode. Its default depends on the chip. */
static bool do_all_kernels_flush_denormals(LLVMModuleRef module)
{
	for_each_function(function, module)
		if (function_is_kernel(function) &&
		    !span_has_prefix(function_get_attribute(function, "denormal-fp-math-f32"),
				     "preserve-sign"))
			return false;
	return true;
}

/*
 * The libraries' vstorea_half3() writes four values. This defines `function` as vstore_half3()
 * with the same rounding mode, at offset 0 from the aligned address.
 */
static void define_aligned_half3_store(const struct job *job, LLVMValueRef function,
				       struct span name_suffix)
{
	LLVMTypeRef type = LLVMGlobalGetValueType(function);
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);
	LLVMValueRef arguments[3], callee;
	struct buffer name = {};

	buffer_addf(&name, "_Z%zuvstore_half3%.*s",
		    strlen("vstore_half3") +
			    (span_has_prefix(name_suffix, "_rt") ? strlen("_rte") : 0),
		    SPAN_ARGS(name_suffix));
	callee = LLVMGetNamedFunction(job->module, check_buffer(&name).data)
			 ?: LLVMAddFunction(job->module, name.data, type);
	LLVMGetParams(function, arguments);
	LLVMPositionBuilderAtEnd(builder,
				 LLVMAppendBasicBlockInContext(job->context, function, ""));
	arguments[2] =
		LLVMBuildGEP2(builder, LLVMArrayType2(LLVMHalfTypeInContext(job->context), 4),
			      arguments[2], &arguments[1], 1, "");
	arguments[1] = LLVMConstNull(LLVMTypeOf(arguments[1]));
	LLVMBuildCall2(builder, type, callee, arguments, ARRAY_SIZE(arguments), "");
	LLVMBuildRetVoid(builder);
	function_set_attribute(function, "denormal-fp-math", "dynamic,dynamic");
	LLVMDisposeBuilder(builder);
	buffer_free(&name);
}

/* ROCclr builds its copy kernels and this function's caller as one program, which must link. */
static void define_scheduler(const struct job *job, LLVMValueRef function)
{
	static const char trap_name[] = "llvm.trap";
	LLVMValueRef trap = LLVMGetIntrinsicDeclaration(
		job->module, LLVMLookupIntrinsicID(trap_name, strlen(trap_name)), nullptr, 0);
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(job->context);

	LLVMPositionBuilderAtEnd(builder,
				 LLVMAppendBasicBlockInContext(job->context, function, ""));
	LLVMBuildCall2(builder, LLVMGlobalGetValueType(trap), trap, nullptr, 0, "");
	LLVMBuildUnreachable(builder);
	LLVMDisposeBuilder(builder);
	job_log("warning: device-side enqueue is not supported in the HSAIL ABI: a kernel that "
		"calls __amd_scheduler traps\n");
}

static void override_builtins(const struct job *job)
{
	for_each_function(function, job->module) {
		struct span name = value_get_name(function);

		if (!LLVMIsDeclaration(function))
			continue;
		if (span_equals_string(name, "__amd_scheduler"))
			define_scheduler(job, function);
		else if (LLVMCountParams(function) == 3 &&
			 (span_strip(&name, "_Z13vstorea_half3", "") ||
			  span_strip(&name, "_Z17vstorea_half3", "")))
			define_aligned_half3_store(job, function, name);
	}
}

/* The libraries select their code by these constants. */
static void define_control_constants(const struct job *job)
{
	struct isa_version version = amdgpu_get_isa_version(job);
	unsigned flags = job->options.flags;
	const struct {
		const char *name;
		unsigned value;
	} constants[] = {
		{ "__oclc_ISA_version",
		  1000 * version.major + 100 * version.minor + version.stepping },
		{ "__oclc_ABI_version", 100 * CODE_OBJECT_VERSION },
		{ "__oclc_wavefrontsize64", amdgpu_get_wavefront_size(job) == 64 },
		{ "__oclc_wavefrontsize_log2", amdgpu_get_wavefront_size(job) == 64 ? 6 : 5 },
		{ "__oclc_daz_opt", do_all_kernels_flush_denormals(job->module) },
		{ "__oclc_finite_only_opt", !!(flags & OPTION_FINITE_ONLY) },
		{ "__oclc_unsafe_math_opt", !!(flags & OPTION_UNSAFE_MATH) },
		{ "__oclc_correctly_rounded_sqrt32", !!(flags & OPTION_EXACT_SQRT) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(constants); i++) {
		LLVMValueRef global = LLVMGetNamedGlobal(job->module, constants[i].name);

		if (!global || !LLVMIsDeclaration(global))
			continue;
		LLVMSetInitializer(global, LLVMConstInt(LLVMGlobalGetValueType(global),
							constants[i].value, false));
		LLVMSetLinkage(global, LLVMInternalLinkage);
	}
}

acl_error amdgpu_open_device_libraries(void)
{
	return builtin_archive_open(&archive);
}

acl_error amdgpu_link_device_libraries(struct job *job)
{
	acl_error err;

	module_update_generic_mangling(job->module);
	override_builtins(job);
	err = builtin_archive_link(job, &archive) ?: module_reconcile_calls(job);
	if (!err)
		define_control_constants(job);
	return err;
}
