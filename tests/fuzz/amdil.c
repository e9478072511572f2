/* Fuzzes the readers of AMDIL text and tokens. What one accepts must survive both encodings. */
#include <stdlib.h>

#include "worker/frontend/amdil/program.h"

static void check_round_trip(const struct amdil_program *program)
{
	struct buffer tokens = {}, text = {}, new_tokens = {};
	struct amdil_program decoded, parsed;

	amdil_encode_tokens(program, &tokens);
	if (amdil_decode_tokens(buffer_get_span(&tokens), &decoded))
		abort();
	amdil_print_text(&decoded, &text);
	if (amdil_parse_text(buffer_get_span(&text), &parsed))
		abort();
	amdil_encode_tokens(&parsed, &new_tokens);
	if (!span_equals(buffer_get_span(&tokens), buffer_get_span(&new_tokens)))
		abort();
	amdil_free_program(&parsed);
	amdil_free_program(&decoded);
	buffer_free(&new_tokens);
	buffer_free(&text);
	buffer_free(&tokens);
}

static void read_tokens(struct span tokens)
{
	struct amdil_program program;

	if (!amdil_decode_tokens(tokens, &program))
		check_round_trip(&program);
	amdil_free_program(&program);
}

/* The bytes after the text's NUL corrupt its tokens, so that text seeds also reach the decoder. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span input = { (const char *)data, size }, changes = input;
	struct amdil_program program;
	struct buffer tokens = {};

	read_tokens(input);
	if (!amdil_parse_text(span_split(&changes, '\0'), &program)) {
		check_round_trip(&program);
		amdil_encode_tokens(&program, &tokens);
		for (size_t i = 0; i + 1 < changes.size; i += 2)
			tokens.data[(uint8_t)changes.data[i] % tokens.size] = changes.data[i + 1];
		read_tokens(buffer_get_span(&tokens));
	}
	buffer_free(&tokens);
	amdil_free_program(&program);
	return 0;
}
