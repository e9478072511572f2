/* The conversions that start at AMDIL. */
#include <stdlib.h>

#include "worker/frontend/amdil/translator.h"

/* Logs the program's failure, if it has one, and frees it. Returns that failure, or else `err`. */
static acl_error release_program(struct amdil_program *program, acl_error err)
{
	if (program->err)
		err = job_fail(program->err, "%s", check_buffer(&program->message).data);
	amdil_free_program(program);
	return err;
}

static acl_error translate_program(struct job *job, struct amdil_program *program)
{
	struct amdil_translator *translator = check_allocation(calloc(1, sizeof(*translator)));
	acl_error err;

	translator->program = program;
	translator->instruction = amdil_get_instruction(program, 0);
	spir_builder_init(&translator->spir, job);
	amdil_init_registers(translator);
	amdil_create_kernel(translator);
	if (!program->err)
		amdil_translate_body(translator);
	err = spir_builder_finish(&translator->spir,
				  program->err ?: amdil_check_unknown_registers(translator));
	amdil_free_registers(translator);
	kernel_free(&translator->kernel);
	free(translator);
	return err;
}

/* The kernels of one compile may have either encoding; see driver/amdil_inputs.h. */
acl_error amdil_translate_to_ir(struct job *job, struct span input, struct buffer *)
{
	struct amdil_program program;
	acl_error err = memchr(input.data, '\0', input.size) ? amdil_decode_tokens(input, &program)
							     : amdil_parse_text(input, &program);

	return release_program(&program, err ?: translate_program(job, &program));
}

acl_error amdil_assemble_text(struct job *, struct span input, struct buffer *output)
{
	struct amdil_program program;

	if (!amdil_parse_text(input, &program))
		amdil_encode_tokens(&program, output);
	return release_program(&program, ACL_SUCCESS);
}

acl_error amdil_disassemble_tokens(struct job *, struct span input, struct buffer *output)
{
	struct amdil_program program;

	if (!amdil_decode_tokens(input, &program))
		amdil_print_text(&program, output);
	return release_program(&program, ACL_SUCCESS);
}
