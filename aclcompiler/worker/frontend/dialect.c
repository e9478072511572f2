#include "worker/frontend/dialect.h"

/* Clang itself defines the two media extensions, for GPUs. */
#define EXTENSIONS(row)                                                                           \
	row(cl_amd_device_attribute_query) row(cl_amd_fp64) row(cl_amd_popcnt) row(cl_amd_printf) \
		row(cl_amd_vec3)

/* An empty range makes clang accept the name in "#pragma OPENCL EXTENSION". */
#define DECLARE_EXTENSION(name)                        \
	"#pragma OPENCL EXTENSION " #name " : begin\n" \
	"#pragma OPENCL EXTENSION " #name " : end\n"

const char dialect_header[] = "#pragma clang system_header\n" EXTENSIONS(DECLARE_EXTENSION)
	/* Clang rounds `double` constants to `float` in OpenCL C 1.1 unless this is enabled. */
	"#ifdef " DIALECT_FP64_MACRO "\n"
	"#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
	"#endif\n"
	/* cl_amd_printf predates the printf of OpenCL C 1.2. */
	"#if !defined(__cplusplus) && __OPENCL_C_VERSION__ < 120\n"
	"#pragma OPENCL EXTENSION __cl_clang_variadic_functions : enable\n"
	"int printf(__constant const char *, ...);\n"
	"#pragma OPENCL EXTENSION __cl_clang_variadic_functions : disable\n"
	"#endif\n"
	/* Clang would ignore the attribute, and the kernel would keep its other name. */
	"#ifdef __cplusplus\n"
	"#define restrict __restrict\n"
	"#define mangled_name(name) _Pragma(\"GCC error \\\"kernel templates and overloaded "
	"kernels, which use mangled_name, are not supported: make the template an ordinary "
	"function, and call it from one kernel for each type\\\"\")\n"
	"#endif\n";

static void add_language_arguments(const struct options *options, struct buffer *argv)
{
	unsigned standard = options->standard;

	if (!(options->flags & OPTION_CXX)) {
		argv_add(argv, "-cl-std=CL%u.%u", standard / 100, standard / 10 % 10);
		return;
	}
	/* These are based on OpenCL C 3.0 and 2.0. Static C++ is based on 1.2. */
	argv_add(argv, standard == 300 ? "-cl-std=CLC++2021" : "-cl-std=CLC++1.0");
	argv_add(argv, "-D__OPENCL_C_VERSION__=%u", standard);
	if (standard < 200)
		argv_add(argv, "-cl-uniform-work-group-size");
}

/*
 * In OpenCL C 2.0 and C++ for OpenCL 1.0, an unqualified pointer is generic on every target. Clang
 * would declare no builtins that take one for the CPU and gfx6.
 */
static void add_generic_builtins(const struct job *job, struct buffer *argv)
{
	const struct options *options = &job->options;

	if (options->flags & OPTION_CXX ? options->standard == 300 : options->standard != 200)
		return;
	if (!target_get_arch(&job->target)->cpu && chip_get_generation(job->chip) > 6)
		return;
	argv_add(argv, "-D__opencl_c_generic_address_space=1");
	argv_add(argv, "-D__opencl_c_named_address_space_builtins=1");
}

void dialect_add_arguments(const struct job *job, struct buffer *argv)
{
	add_language_arguments(&job->options, argv);
	add_generic_builtins(job, argv);
#define DEFINE_MACRO(name) argv_add(argv, "-D" #name "=1");
	EXTENSIONS(DEFINE_MACRO)
#undef DEFINE_MACRO
	argv_add(argv, "-D__AMD__=1");
}

bool dialect_enables_fp64(struct span preprocessed)
{
	while (preprocessed.size) {
		struct span line = span_split(&preprocessed, '\n'), name = span_split(&line, ':');

		if (span_has_prefix(name, "#pragma OPENCL EXTENSION cl_amd_fp64") &&
		    span_contains(line, "enable"))
			return true;
	}
	return false;
}

acl_error dialect_check_module(LLVMModuleRef module)
{
	if (!LLVMGetNamedGlobal(module, "llvm.global_ctors") &&
	    !LLVMGetNamedGlobal(module, "llvm.global_dtors"))
		return ACL_SUCCESS;
	return job_fail(ACL_UNSUPPORTED,
			"a program-scope variable needs a constructor or destructor to run, and no "
			"runtime runs those: give it a constant initialiser");
}
