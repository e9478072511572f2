/* Fuzzes the build option parser. */
#include <stdlib.h>

#include "protocol/options.h"

/* Every clang argument must be an allowed option, or the value of the preceding option. */
static void check_clang_arguments(struct span arguments)
{
	while (arguments.size) {
		struct span argument = span_split(&arguments, '\0');

		if (span_equals_string(argument, "-D") || span_equals_string(argument, "-U") ||
		    span_equals_string(argument, "-I") || span_equals_string(argument, "-include"))
			span_split(&arguments, '\0');
		else if (!span_has_prefix(argument, "-cl-") &&
			 !span_equals_string(argument, "-w") &&
			 !span_equals_string(argument, "-g") &&
			 !span_equals_string(argument, "-ffast-math") &&
			 !span_equals_string(argument, "-fno-inline") &&
			 !span_equals_string(argument, "-munsafe-fp-atomics") &&
			 (!span_has_prefix(argument, "-W") || span_contains(argument, ",")))
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct buffer log = {};
	struct options options;

	if (!options_parse(span_from_string(text), &options, &log))
		check_clang_arguments(buffer_get_span(&options.clang));
	else if (!span_contains(buffer_get_span(&log), "error: "))
		abort();
	options_free(&options);
	buffer_free(&log);
	free(text);
	return 0;
}
