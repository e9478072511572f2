/* A module records the options that later stages must obey. Linking concatenates the records. */
#include "worker/llvm/module.h"

/* A record has OPTION_ flags, and the number of records in this node so far. */
#define MODULE_OPTIONS_NODE "understudy.options"
/* The options of links and later stages, which apply to all modules so far. */
#define PROGRAM_OPTIONS_NODE "understudy.program_options"

/* All modules share one copy of the builtins, so these apply to it only if each module has them. */
constexpr unsigned RELAXATIONS = OPTION_FINITE_ONLY | OPTION_UNSAFE_MATH | OPTION_NO_SIGNED_ZEROS |
				 OPTION_FLUSH_DENORMALS | OPTION_UNOPTIMISED | OPTIONS_LEVEL |
				 OPTION_EXPLICIT_LEVEL;
/* These apply if any module has them. */
constexpr unsigned REQUIREMENTS = OPTION_EXACT_SQRT | OPTIONS_SUBTARGET;

static void add_record(LLVMModuleRef module, const char *name, unsigned flags)
{
	LLVMContextRef context = LLVMGetModuleContext(module);
	LLVMTypeRef type = LLVMInt32TypeInContext(context);
	LLVMMetadataRef operands[] = {
		LLVMValueAsMetadata(
			LLVMConstInt(type, flags & (RELAXATIONS | REQUIREMENTS), false)),
		LLVMValueAsMetadata(LLVMConstInt(
			type, LLVMGetNamedMetadataNumOperands(module, MODULE_OPTIONS_NODE), false)),
	};

	LLVMAddNamedMetadataOperand(
		module, name,
		LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, operands, 2)));
}

/* An explicit level replaces an earlier one, except -O0, which functions have as an attribute. */
static unsigned merge_flags(unsigned earlier_flags, unsigned later_flags)
{
	return later_flags |
	       (earlier_flags & ~(later_flags & OPTION_EXPLICIT_LEVEL ? OPTIONS_LEVEL : 0));
}

unsigned module_get_recorded_options(LLVMModuleRef module)
{
	struct buffer modules = module_get_named_metadata(module, MODULE_OPTIONS_NODE);
	struct buffer stages = module_get_named_metadata(module, PROGRAM_OPTIONS_NODE);
	size_t module_count = modules.size / sizeof(LLVMValueRef);
	unsigned common_flags = module_count ? RELAXATIONS : 0, flags = 0;

	for (size_t i = 0; i < module_count; i++) {
		unsigned module_flags = node_get_integer(((LLVMValueRef *)modules.data)[i], 0);

		common_flags &= module_flags;
		flags |= module_flags & REQUIREMENTS;
	}
	flags |= common_flags;
	for (size_t i = 0; i < stages.size / sizeof(LLVMValueRef); i++) {
		LLVMValueRef node = ((LLVMValueRef *)stages.data)[i];
		/* A relaxation does not extend to modules that were linked in after it. */
		unsigned mask = REQUIREMENTS |
				(node_get_integer(node, 1) == module_count ? RELAXATIONS : 0);

		flags = merge_flags(flags, node_get_integer(node, 0) & mask);
	}
	buffer_free(&stages);
	buffer_free(&modules);
	return flags;
}

acl_error module_add_input(struct job *job, LLVMModuleRef module, unsigned option_flags)
{
	bool is_first = !job->module;
	acl_error err;

	if (!LLVMGetNamedMetadataNumOperands(module, MODULE_OPTIONS_NODE))
		add_record(module, MODULE_OPTIONS_NODE, option_flags);
	err = module_link(job, module);
	/* The linker merges equal records. This neutral one makes their number grow. */
	if (!err && !is_first)
		add_record(job->module, MODULE_OPTIONS_NODE, RELAXATIONS);
	return err;
}

static LLVMFastMathFlags get_fast_math_flags(unsigned flags)
{
	constexpr LLVMFastMathFlags FINITE = LLVMFastMathNoNaNs | LLVMFastMathNoInfs;

	return (flags & OPTION_FINITE_ONLY ? FINITE : 0) |
	       (flags & OPTION_UNSAFE_MATH ? LLVMFastMathAll & ~FINITE : 0) |
	       (flags & OPTION_NO_SIGNED_ZEROS ? LLVMFastMathNoSignedZeros : 0);
}

/* Gives `function` the attributes and instruction flags that clang generates for `flags`. */
static void relax_function(LLVMValueRef function, unsigned flags)
{
	LLVMFastMathFlags math_flags = get_fast_math_flags(flags);

	if (flags & OPTION_OPTIMISE_SIZE &&
	    !attribute_find(function, LLVMAttributeFunctionIndex, "optnone"))
		attribute_add(function, LLVMAttributeFunctionIndex, "optsize");
	for_each_instruction(instruction, function)
		if (math_flags && LLVMCanValueUseFastMathFlags(instruction))
			LLVMSetFastMathFlags(instruction,
					     LLVMGetFastMathFlags(instruction) | math_flags);
}

void module_record_job_options(const struct job *job)
{
	unsigned flags = job->options.flags & (RELAXATIONS | REQUIREMENTS);
	unsigned recorded_flags = module_get_recorded_options(job->module);

	if (merge_flags(recorded_flags, flags) == recorded_flags)
		return;
	add_record(job->module, PROGRAM_OPTIONS_NODE, flags);
	for_each_function(function, job->module)
		if (!LLVMIsDeclaration(function))
			relax_function(function, flags & ~recorded_flags);
}

static char get_level(unsigned flags)
{
	if (flags & OPTION_UNOPTIMISED)
		return '0';
	if (flags & OPTION_BELOW_O2)
		return '1';
	if (flags & OPTION_OPTIMISE_SIZE)
		return 's';
	return flags & OPTION_BELOW_O3 ? '2' : '3';
}

acl_error module_apply_recorded_options(struct job *job)
{
	unsigned added_flags =
		merge_flags(module_get_recorded_options(job->module), job->options.flags) &
		~job->options.flags;
	struct buffer log = {};
	acl_error err;

	job->options.flags |= added_flags;
	err = options_check_target(job->options.flags, &job->target, &log);
	if (err)
		job_log("%snote: the options include those that the IR was compiled with\n",
			check_buffer(&log).data);
	buffer_free(&log);
	if (!err && added_flags & (OPTION_UNOPTIMISED | OPTIONS_LEVEL | OPTIONS_SUBTARGET)) {
		job->options.level = get_level(job->options.flags);
		LLVMDisposeTargetMachine(job->machine);
		job->machine = check_allocation(job->backend->create_machine(job));
	}
	return err;
}
