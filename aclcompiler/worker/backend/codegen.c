/*
 * The conversions from IR to the CG stage, and from that to assembly text or machine code. The CG
 * stage is a bitcode file with one module for each unit.
 */
#include "internal/util.h"
#include "worker/backend/units.h"
#include "worker/llvm/dependency_tracker.h"
#include "worker/llvm/module.h"

/* Provides job->unit_modules for the back end's store_metadata(). */
static acl_error parse_units(struct job *job, struct span units)
{
	acl_error err = ACL_SUCCESS;

	while (!err && units.size) {
		LLVMModuleRef module = nullptr;

		err = module_parse(job, span_take_frame(&units), &module);
		buffer_add(&job->unit_modules, SPAN_OF(module));
	}
	check_buffer(&job->unit_modules);
	return err;
}

static acl_error lower_and_write(struct job *job, struct buffer *output)
{
	acl_error err = job->backend->lower_module(job);

	if (!err)
		module_write(job->module, false, output);
	return err;
}

static acl_error lower_unit(struct job *job, struct span input, struct buffer *output)
{
	return module_parse(job, input, &job->module) ?: lower_and_write(job, output);
}

static acl_error lower_units(struct job *job, struct span units, struct buffer *output)
{
	struct buffer lowered = {};
	acl_error err = units_convert_all(job, lower_unit, REPR_LOWERED, units, &lowered);

	for (struct span rest = check_buffer(&lowered); !err && rest.size;)
		buffer_add(output, span_skip(span_take_frame(&rest),
					     output->size ? strlen(BITCODE_MAGIC) : 0));
	if (!err && job->task.to == ACL_TYPE_CG)
		err = parse_units(job, buffer_get_span(&lowered));
	buffer_free(&lowered);
	return err;
}

acl_error codegen_lower_ir(struct job *job, struct span input, struct buffer *output)
{
	acl_error err = module_apply_recorded_options(job);
	struct buffer units = {};

	module_record_job_options(job);
	if (!err && job->backend->prepare_program) {
		err = job->backend->prepare_program(job);
		if (!err)
			module_split_kernels(job->module, &units);
	}
	if (!err)
		err = check_buffer(&units).size ? lower_units(job, buffer_get_span(&units), output)
						: lower_and_write(job, output);
	if (!err && (job->options.flags & (OPTION_DEBUG | OPTION_NO_WARNINGS)) == OPTION_DEBUG &&
	    !LLVMGetNamedMetadataNumOperands(job->module, "llvm.dbg.cu"))
		job_log("warning: -g has no effect: debug information requires a GPU target, and "
			"source that is compiled with -g\n");
	buffer_free(&units);
	return err;
}

/* These options select the builtins' code, which lowering has already inlined and optimised. */
static acl_error check_lowering_options(const struct job *job)
{
	static const struct {
		unsigned flag;
		const char *name;
	} options[] = {
		{ OPTION_WAVE64, "-mwavefrontsize64" },
		{ OPTION_FLUSH_DENORMALS, "-cl-denorms-are-zero" },
		{ OPTION_EXACT_SQRT, "-cl-fp32-correctly-rounded-divide-sqrt" },
		{ OPTION_UNSAFE_MATH, "-cl-unsafe-math-optimizations" },
		{ OPTION_FINITE_ONLY, "-cl-finite-math-only" },
		{ OPTION_NO_AVX, "-fdisable-avx" },
	};
	unsigned added_flags = job->options.flags & ~module_get_recorded_options(job->module);

	if (!(chip_get_capabilities(job->chip) & CHIP_HAS_WAVE32))
		added_flags &= ~OPTION_WAVE64;
	if (!target_get_arch(&job->target)->cpu)
		added_flags &= ~OPTION_NO_AVX;
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (added_flags & options[i].flag)
			return job_fail(
				ACL_INVALID_OPTION,
				"the CG stage was built without %s; compile from an earlier stage",
				options[i].name);
	return ACL_SUCCESS;
}

static acl_error load_lowered_module(struct job *job, struct span input)
{
	acl_error err = module_parse(job, input, &job->module);

	if (!err && job->task.route.nodes[0] == REPR_LOWERED)
		err = module_verify(job->module);
	err = err ?: check_lowering_options(job);
	err = err ?: module_check_target(job, job->module) ?: module_apply_recorded_options(job);
	return err || !job->backend->prepare_codegen ? err : job->backend->prepare_codegen(job);
}

static acl_error emit_module(struct job *job, LLVMCodeGenFileType type, struct buffer *output)
{
	acl_error err = type == LLVMObjectFile && job->backend->prepare_object
				? job->backend->prepare_object(job)
				: ACL_SUCCESS;

	return err ?: module_emit(job, job->module, type, output);
}

static acl_error emit_whole_program(struct job *job, struct span input, LLVMCodeGenFileType type,
				    struct buffer *output)
{
	acl_error err = load_lowered_module(job, input);

	if (!err && module_has_assembler_directive(job->module)) {
		deps_mark_uncacheable();
		err = module_check_included_files(job->module);
	}
	return err ?: emit_module(job, type, output);
}

acl_error codegen_emit_assembly(struct job *job, struct span input, struct buffer *output)
{
	return emit_whole_program(job, input, LLVMAssemblyFile, output);
}

static acl_error emit_unit(struct job *job, struct span input, struct buffer *output)
{
	acl_error err = load_lowered_module(job, input);

	/* module_split_kernels() never produces this, and the unit's cache entry could be stale. */
	if (!err && module_has_assembler_directive(job->module))
		err = job_fail(
			ACL_INVALID_BITCODE,
			"a CG stage with several modules cannot contain assembler directives");
	return err ?: emit_module(job, LLVMObjectFile, output);
}

/* Returns the number of frames that it appends to `units`. */
static size_t split_bitcode(struct span bitcode, struct buffer *units)
{
	size_t count = 0;

	for (; bitcode.size; count++) {
		struct buffer module = {};

		bitcode_take_module(&bitcode, &module);
		buffer_add_frame(units, check_buffer(&module));
		buffer_free(&module);
	}
	return count;
}

acl_error codegen_emit_code(struct job *job, struct span input, struct buffer *output)
{
	struct buffer units = {}, object = {}, objects = {};
	acl_error err;

	if (!job->backend->link_objects)
		return emit_whole_program(job, input, LLVMObjectFile, output);
	if (split_bitcode(input, &units) > 1) {
		err = units_convert_all(job, emit_unit, REPR_CODE, check_buffer(&units), &objects)
			      ?: parse_units(job, buffer_get_span(&units));
	} else {
		err = emit_whole_program(job, input, LLVMObjectFile, &object);
		buffer_add_frame(&objects, buffer_get_span(&object));
	}
	err = err ?: job->backend->link_objects(job, check_buffer(&objects), output);
	buffer_free(&objects);
	buffer_free(&object);
	buffer_free(&units);
	return err;
}
