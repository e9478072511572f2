/* Fuzzes the linker of HSAIL text. Form feeds separate the modules. */
#include <stdlib.h>

#include "worker/backend/hsail/link.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct buffer modules = {}, output = {}, error = {};
	struct span rest = { (const char *)data, size };
	acl_error err;

	while (rest.size)
		buffer_add_frame(&modules, span_split(&rest, '\f'));
	err = hsail_join_modules(buffer_get_span(&modules), &output, &error);
	if (err ? !error.size : !span_has_prefix(buffer_get_span(&output), "module &"))
		abort();
	buffer_free(&error);
	buffer_free(&output);
	buffer_free(&modules);
	return 0;
}
