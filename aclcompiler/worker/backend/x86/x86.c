/* The back end for x86-64 and x86. */
#include "worker/backend/x86/ir.h"
#include "worker/backend/x86/lower.h"
#include "worker/backend/x86/object.h"

static const char *get_triple(const struct job *job)
{
	return target_get_arch(&job->target)->wide ? "x86_64-pc-linux-gnu" : "i686-pc-linux-gnu";
}

static LLVMTargetMachineRef create_machine(const struct job *job)
{
	struct buffer features = {};
	LLVMTargetMachineRef machine;

	LLVMInitializeX86TargetInfo();
	LLVMInitializeX86Target();
	LLVMInitializeX86TargetMC();
	LLVMInitializeX86AsmPrinter();
	LLVMInitializeX86AsmParser();
	LLVMInitializeX86Disassembler();
	/* AMD's table lists Prescott as a 64-bit processor, which its later models were. */
	buffer_addf(&features, "%s%s", target_get_arch(&job->target)->wide ? "+64bit," : "",
		    job->options.flags & OPTION_NO_AVX ? "-avx" : "");
	machine = job_create_machine(job, check_buffer(&features).data, LLVMRelocPIC);
	buffer_free(&features);
	return machine;
}

/* There is no -march: it changes how vectors are passed, and the IR must suit all processors. */
static void add_clang_arguments(const struct job *job, struct buffer *argv)
{
	argv_add(argv, "-D__CPU__=1");
	argv_add(argv, job->target.arch_id == aclX86 ? "-D__X86__=1" : "-D__X86_64__=1");
	argv_add(argv, "-Wno-psabi");
	argv_add(argv, "-Xclang");
	argv_add(argv, "-cl-ext=-all,+cl_khr_fp64,+cl_khr_byte_addressable_store,"
		       "+cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics,"
		       "+cl_khr_local_int32_base_atomics,+cl_khr_local_int32_extended_atomics,"
		       "+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,"
		       "+cl_clang_storage_class_specifiers,+__cl_clang_variadic_functions,"
		       "+__opencl_c_fp64,+__opencl_c_int64");
}

/* The loader reads this section, but does not map it. */
static void add_processor_section(const struct job *job)
{
	struct buffer text = {};

	buffer_addf(&text,
		    ".pushsection " CPU_PROCESSOR_SECTION ", \"\"\n.asciz \"%s\"\n.popsection",
		    job->chip->processor);
	LLVMAppendModuleInlineAsm(job->module, check_buffer(&text).data, text.size);
	buffer_free(&text);
}

static acl_error lower_module(struct job *job)
{
	add_processor_section(job);
	return x86_lower_kernels(job);
}

const struct backend x86_backend = {
	.get_triple = get_triple,
	.create_machine = create_machine,
	.add_clang_arguments = add_clang_arguments,
	.lower_module = lower_module,
	.store_metadata = x86_store_metadata,
};
