/* Fuzzes the parser of builtins' mangled names. */
#include <stdlib.h>

#include "worker/llvm/mangling.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct buffer symbol = {}, second_symbol = {};
	struct mangled_signature signature;
	bool has_spir_image = false;

	if (!mangling_parse_symbol((struct span){ (const char *)data, size }, &signature))
		return 0;
	for (size_t i = 0; i < signature.parameter_count; i++)
		has_spir_image |= mangling_is_spir_image(&signature.parameters[i]);
	mangling_format_symbol(&signature, mangling_numbered_spaces, &symbol);
	/* Clang's form of a name is a fixed point. It has no form for SPIR 1.2's images. */
	if (!has_spir_image) {
		if (!mangling_parse_symbol(buffer_get_span(&symbol), &signature))
			abort();
		mangling_format_symbol(&signature, mangling_numbered_spaces, &second_symbol);
		if (!span_equals(buffer_get_span(&symbol), buffer_get_span(&second_symbol)))
			abort();
	}
	buffer_free(&second_symbol);
	buffer_free(&symbol);
	return 0;
}
