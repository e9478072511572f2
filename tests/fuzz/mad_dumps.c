/* Fuzzes every dump function and field, with buffers of exactly the size that is passed. */
#include "../libibmad/dumpers.h"

#include <support/support.h>

struct fuzz_input {
	uint16_t buffer_size;
	int16_t id, end;
	uint8_t dumper, size;
	uint8_t attribute[IB_MAD_SIZE];
};

static void assert_nul_terminated(char *text, int buffer_size)
{
	if (buffer_size && !memchr(text, 0, buffer_size))
		abort();
	memset(text, '?', buffer_size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t count)
{
	static const int sizes[] = { [INPUT_INTEGER] = 8,
				     [INPUT_ENUM] = 4,
				     [INPUT_ATTRIBUTE] = IB_PC_DATA_SZ };
	struct fuzz_input input = {};
	const struct dumper *dumper;
	uint8_t decoded[IB_MAD_SIZE];
	int buffer_size, size;
	char *text;
	void *value;

	memcpy(&input, bytes, MIN(count, sizeof(input)));
	dumper = &dumpers[input.dumper % ARRAY_SIZE(dumpers)];
	buffer_size = input.buffer_size % 4096;
	size = sizes[dumper->input_type] ?: input.size;
	text = memset(malloc(buffer_size), '?', buffer_size);
	value = memcpy(malloc(size), input.attribute, size);

	dumper->dump(text, buffer_size, value, input.size);
	assert_nul_terminated(text, buffer_size);
	mad_dump_fields(text, buffer_size, input.attribute, IB_MAD_SIZE, input.id, input.end);
	assert_nul_terminated(text, buffer_size);
	mad_decode_field(input.attribute, input.id, decoded);
	mad_dump_field(input.id, text, buffer_size, decoded);
	assert_nul_terminated(text, buffer_size);
	mad_encode_field(input.attribute, input.id, decoded);
	if (count >= sizeof(input) &&
	    memcmp(input.attribute, bytes + offsetof(struct fuzz_input, attribute), IB_MAD_SIZE) !=
		    0)
		abort();
	free(value);
	free(text);
	return 0;
}
