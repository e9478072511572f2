#include "bif/cal.h"

#include <stdio.h>

#include "bif/elf_view.h"
#include "bif/symbol_kinds.h"

constexpr size_t TOKEN_SIZE = sizeof(uint32_t);
constexpr unsigned FIRST_DATA_BUFFER = 2;
constexpr unsigned CONSTANT_BUFFER_COUNT = 16;

struct span cal_find_tokens(const struct bif *bif, struct span kernel)
{
	const struct bif_symbol *code = kernel.size ? symbol_kind_find(bif, SYMBOL_GPU_CODE, kernel)
						    : symbol_kind_find_first(bif, SYMBOL_GPU_CODE);
	struct elf_section section;
	struct span first_text = {};
	struct elf_view elf;

	if (!elf_open(&elf, bif_get_symbol_bytes(code)))
		return first_text;
	for (size_t i = 1; elf_get_section(&elf, i, &section); i++) {
		if (strcmp(section.name, ".text") != 0)
			continue;
		if (first_text.size)
			return first_text;
		first_text = section.bytes;
	}
	return (struct span){};
}

static bool has_program(const struct bif *bif, struct span kernel)
{
	return symbol_kind_find(bif, SYMBOL_AMDIL_BINARY, kernel) ||
	       symbol_kind_find(bif, SYMBOL_AMDIL_TEXT, kernel);
}

acl_error cal_store_tokens(struct bif *bif)
{
	acl_error err = ACL_SUCCESS;

	/* A program with no kernel's name replaces that of every kernel. */
	if (has_program(bif, (struct span){}) ||
	    (bif_get_section(bif, aclILTEXT) && !symbol_kind_find_first(bif, SYMBOL_AMDIL_TEXT)))
		return err;
	for (struct kernel_cursor kernel = {}; !err && bif_next_kernel(bif, &kernel);) {
		struct span tokens = cal_find_tokens(bif, kernel.name);

		/* The tokens are in .text, which does not move when another section grows. */
		if (tokens.data && !has_program(bif, kernel.name))
			err = symbol_kind_set(bif, SYMBOL_AMDIL_BINARY, kernel.name, tokens);
	}
	return err;
}

void cal_add_comment_tokens(struct buffer *tokens, struct span comment)
{
	size_t token_count = comment.size / TOKEN_SIZE + 1;

	buffer_add_number(tokens, CAL_COMMENT_TOKEN, TOKEN_SIZE);
	buffer_add_number(tokens, token_count, TOKEN_SIZE);
	buffer_add(tokens, comment);
	buffer_add_zeros(tokens, token_count * TOKEN_SIZE - comment.size);
}

static void format_constant_data(unsigned number, struct span data, struct buffer *lines)
{
	buffer_addf(lines, "#DATASTART:%u:%zu\n#i8:0:%zu", number, data.size, data.size);
	for (size_t i = 0; i < data.size; i++)
		buffer_addf(lines, ":%hhx", data.data[i]);
	buffer_addf(lines, "\n#DATAEND:%u\n", number);
}

void cal_add_constant_data(const struct bif *bif, bool as_tokens, struct buffer *program)
{
	struct buffer lines = {};

	for (unsigned number = FIRST_DATA_BUFFER; number < CONSTANT_BUFFER_COUNT; number++) {
		char name[sizeof("__OpenCL_4294967295_global")];
		struct span data;

		snprintf(name, sizeof(name), "__OpenCL_%u_global", number);
		data = bif_get_symbol_bytes(
			bif_find_symbol(bif, bif_get_section(bif, aclRODATA), name));
		if (data.data)
			format_constant_data(number, data, &lines);
	}
	for (struct span rest = buffer_get_span(&lines); rest.size;) {
		struct span line = span_split(&rest, '\n');

		if (as_tokens)
			cal_add_comment_tokens(program, line);
		else
			buffer_addf(program, "\n;%.*s", SPAN_ARGS(line));
	}
	program->failed |= lines.failed;
	buffer_free(&lines);
}
