/* The conversion from IR to HSAIL text: version 1.0, with the full profile and the large model. */
#include <stdlib.h>

#include "worker/backend/hsail/emitter.h"
#include "worker/backend/hsail/lower.h"

static void emitter_free(struct emitter *emitter)
{
	for (size_t i = 0; i < emitter->allocations.size / sizeof(struct operand *); i++)
		free(((struct operand **)emitter->allocations.data)[i]);
	buffer_free(&emitter->allocations);
	pointer_map_destroy(&emitter->values);
	code_free(&emitter->code);
	scope_free(&emitter->kernel_scope);
}

static acl_error emit_kernel(LLVMValueRef function, const struct kernel *kernel,
			     struct scope *module_scope, struct buffer *output)
{
	struct emitter emitter = {
		.function = function,
		.layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(function)),
		.module_scope = module_scope,
		.flushes_f32 = span_has_prefix(
			function_get_attribute(function, "denormal-fp-math-f32"), "preserve-sign"),
	};

	emit_signature(&emitter, kernel, output);
	select_blocks(&emitter);
	if (!emitter.has_failed) {
		buffer_add(output, check_buffer(&emitter.kernel_scope.definitions));
		code_print(&emitter.code, output);
		buffer_addf(output, "};\n");
	}
	emitter_free(&emitter);
	return emitter.has_failed ? ACL_UNSUPPORTED : ACL_SUCCESS;
}

static acl_error emit_module(struct job *job, struct buffer *output)
{
	struct scope module_scope = {};
	struct buffer kernels = {};
	acl_error err = ACL_SUCCESS;
	unsigned kernel_count = 0;

	for_each_function(function, job->module) {
		struct kernel kernel;

		if (err || !function_is_kernel(function))
			continue;
		describe_kernel(job, function, kernel_count++, &kernel);
		err = kernel_get_error(&kernel)
			      ?: emit_kernel(function, &kernel, &module_scope, &kernels);
		if (!err && is_hsail(representation_from_type(job->task.to)))
			err = kernel_store(job->output, &kernel);
		kernel_free(&kernel);
	}
	buffer_addf(output, "module &program:1:0:$full:$large:$default;\n");
	buffer_add(output, check_buffer(&module_scope.definitions));
	buffer_add(output, check_buffer(&kernels));
	buffer_free(&kernels);
	scope_free(&module_scope);
	return err;
}

acl_error hsail_emit_text(struct job *job, struct span input, struct buffer *output)
{
	if (job->backend != &amdgpu_backend)
		return job_fail(ACL_UNSUPPORTED, "HSAIL is for a GPU, and the target %s is a CPU",
				job->chip->name);
	return hsail_lower_module(job) ?: emit_module(job, output);
}
