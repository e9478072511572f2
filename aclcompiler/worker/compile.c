/* Executes a route of the conversion graph, and stores the requested representations. */
#include "worker/backend/hsail/link.h"
#include "worker/frontend/ir.h"
#include "worker/frontend/opencl.h"
#include "worker/llvm/module.h"
#include "worker/tasks.h"

static conversion_function *const conversions[REPR_COUNT][REPR_COUNT] = {
#define CONVERSION(from, to, function) [from][to] = function,
#include "protocol/conversions.def"
#undef CONVERSION
};

static bool is_kept(const struct job *job, enum representation representation)
{
	compDeviceCaps cap = representations[representation].save_cap;

	return cap && job->task.keep & 1u << cap;
}

/* Re-encodes LLVM text or bitcode as job->task.to. */
static acl_error encode_module(struct job *job, struct span input, struct buffer *output)
{
	LLVMModuleRef module;
	acl_error err = module_parse(job, input, &module) ?: module_verify(module);

	if (!err)
		module_write(module, is_llvm_text_type(job->task.to), output);
	return err;
}

static acl_error store_result(struct job *job, enum representation representation,
			      struct span bytes)
{
	struct buffer encoded = {};
	acl_error err = ACL_SUCCESS;

	if (representation == REPR_IR) {
		module_record_job_options(job);
		module_write(job->module, job->task.to == ACL_TYPE_LLVMIR_TEXT, &encoded);
	} else if (representation == REPR_SPIR &&
		   (job->task.route.length == 1 || is_llvm_text_type(job->task.to))) {
		err = encode_module(job, bytes, &encoded);
	}
	if (!err)
		err = representation_set_bytes(job->output, representation,
					       encoded.data ? buffer_get_span(&encoded) : bytes);
	buffer_free(&encoded);
	return err;
}

/* Assembly text is not on the route to machine code, so -fbin-as takes an extra conversion. */
static acl_error store_assembly(struct job *job, struct span lowered)
{
	struct buffer text = {};
	acl_error err = codegen_emit_assembly(job, lowered, &text)
				?: store_result(job, REPR_ASSEMBLY, check_buffer(&text));

	buffer_free(&text);
	return err;
}

/*
 * Likewise for -fbin-hsail. A program that HSAIL cannot express still gets its machine code. The
 * recorded options must have been applied, since that replaces job->machine, which the copy shares.
 */
static acl_error store_hsail(const struct job *job)
{
	struct buffer text = {}, log = {};
	struct job copy = *job;
	struct span reason;
	acl_error err;

	copy.module = LLVMCloneModule(job->module);
	job_redirect_log(&log);
	err = hsail_emit_text(&copy, (struct span){}, &text);
	job_redirect_log(nullptr);
	reason = check_buffer(&log);
	span_strip(&reason, "error: ", "");
	if (err == ACL_UNSUPPORTED && !(job->options.flags & OPTION_NO_WARNINGS))
		job_log("warning: no HSAIL is stored: %.*s", SPAN_ARGS(reason));
	/* Lowering reports any other error again. */
	err = err ? ACL_SUCCESS : store_result(&copy, REPR_HSAIL, check_buffer(&text));
	LLVMDisposeModule(copy.module);
	buffer_free(&log);
	buffer_free(&text);
	return err;
}

static acl_error execute_route(struct job *job, struct span input)
{
	const struct route *route = &job->task.route;
	struct buffer current = {};
	acl_error err = ACL_SUCCESS;

	for (size_t i = 1; !err && i < route->length; i++) {
		enum representation from = route->nodes[i - 1], to = route->nodes[i];
		struct buffer next = {};

		if (to == REPR_CODE && is_kept(job, REPR_ASSEMBLY))
			err = store_assembly(job, input);
		if (to == REPR_LOWERED && is_kept(job, REPR_HSAIL) && !is_hsail(route->nodes[0]))
			err = module_apply_recorded_options(job) ?: store_hsail(job);
		/* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): a route has only edges. */
		err = err ?: conversions[from][to](job, input, &next);
		buffer_free(&current);
		current = next;
		input = check_buffer(&current);
		if (!err && i + 1 < route->length && is_kept(job, to))
			err = store_result(job, to, input);
	}
	err = err ?: store_result(job, representation_from_type(job->task.to), input);
	buffer_free(&current);
	return err;
}

/* Adds `input` to job->module, by the conversions of the route up to REPR_IR. */
static acl_error add_input_to_module(struct job *job, struct span input)
{
	const enum representation *node = job->task.route.nodes;
	struct buffer current = {};
	acl_error err = ACL_SUCCESS;

	if (*node == REPR_IR)
		return ir_add_input(job, input);
	for (; !err && *node != REPR_IR; node++) {
		struct buffer next = {};

		err = conversions[node[0]][node[1]](job, input, &next);
		buffer_free(&current);
		current = next;
		input = check_buffer(&current);
	}
	buffer_free(&current);
	return err;
}

static bool route_has_ir(const struct route *route)
{
	for (size_t i = 0; i < route->length; i++)
		if (route->nodes[i] == REPR_IR)
			return true;
	return false;
}

/* Links all inputs but the last into job->module, and sets `input` to that one. IR is all linked.
 */
static acl_error link_other_inputs(struct job *job, struct span *input)
{
	acl_error err = ACL_SUCCESS;

	*input = span_take_frame(&job->inputs);
	for (; !err && job->inputs.size && route_has_ir(&job->task.route);
	     *input = span_take_frame(&job->inputs))
		err = add_input_to_module(job, *input);
	if (!err && job->task.route.nodes[0] == REPR_IR)
		err = add_input_to_module(job, *input);
	return err;
}

/* Each input is HSAIL text or BRIG. A single text is unchanged, so its line numbers stay valid. */
static acl_error join_hsail_inputs(struct job *job, struct buffer *joined)
{
	struct buffer modules = {}, error = {};
	acl_error err = ACL_SUCCESS;
	size_t count = 0;

	for (; !err && job->inputs.size; count++) {
		struct span input = span_take_frame(&job->inputs);

		buffer_free(joined);
		if (span_has_prefix(input, "HSA BRIG"))
			err = hsail_disassemble_brig(job, input, joined);
		else
			buffer_add(joined, input);
		buffer_add_frame(&modules, check_buffer(joined));
	}
	if (!err && count > 1) {
		buffer_free(joined);
		err = hsail_join_modules(check_buffer(&modules), joined, &error);
	}
	if (error.size)
		job_fail(err, "%s", error.data);
	buffer_free(&error);
	buffer_free(&modules);
	return err;
}

static acl_error convert_inputs(struct job *job)
{
	enum representation goal = representation_from_type(job->task.to);
	struct buffer joined = {};
	struct span input;
	acl_error err;

	if (job->options.flags & OPTIONS_FRONTEND_ONLY)
		return opencl_check_source(job, span_take_frame(&job->inputs));
	if (job->task.route.nodes[0] == REPR_HSAIL && is_hsail(goal)) {
		err = join_hsail_inputs(job, &joined);
		input = buffer_get_span(&joined);
	} else {
		err = link_other_inputs(job, &input);
	}
	err = err ?: execute_route(job, input);
	buffer_free(&joined);
	if (!err && (goal == REPR_LOWERED || goal == REPR_ASSEMBLY || goal == REPR_CODE))
		err = job->backend->store_metadata(job);
	return err;
}

acl_error task_compile(struct job *job, struct buffer *output)
{
	acl_error err;

	job->output = check_allocation(bif_new(job->target, aclBIFVersion31, job->task.wide));
	err = convert_inputs(job) ?: bif_write(job->output, output);
	bif_free(job->output);
	return err;
}

acl_error task_convert(struct job *job, struct buffer *output)
{
	enum representation from = representation_from_type(job->task.from);
	enum representation to = representation_from_type(job->task.to);

	return (from == to ? encode_module
			   : conversions[from][to])(job, span_take_frame(&job->inputs), output);
}
