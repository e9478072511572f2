#include "disassembler/disassembler.h"

#include <stdlib.h>

#include "disassembler/format.h"
#include "disassembler/listing_line.h"
#include "disassembler/numbers.h"
#include "internal/util.h"

constexpr int MAX_LINE_SIZE = 600;

/* An offset has a label if it has both flags. */
enum offset_flags : uint8_t { STARTS_INSTRUCTION = 1 << 0, IS_BRANCH_TARGET = 1 << 1 };

struct listing_writer {
	const struct decoded_code *code;
	uint8_t *offset_flags;	/* one for each byte, and one for the end of the code */
	struct span line_table; /* the rows after the current address */
	struct span location;	/* of the previous instruction */
	struct buffer *listing;
};

struct instruction {
	struct instruction_record record;
	struct span text;
	size_t offset;
};

/* Advances `instruction`, which is zeroed at first. Returns false after the last one. */
static bool take_instruction(const struct decoded_code *code, struct span *records,
			     struct instruction *instruction)
{
	struct span record = span_take(records, sizeof(instruction->record));

	instruction->offset += instruction->record.size;
	instruction->text = span_take_frame(records);
	if (!record.data || !instruction->text.data)
		return false;
	memcpy(&instruction->record, record.data, record.size);
	return instruction->record.size <= code->bytes.size - instruction->offset;
}

static void mark_branch_targets(struct listing_writer *writer)
{
	struct span records = writer->code->records;
	struct instruction instruction = {};

	while (take_instruction(writer->code, &records, &instruction)) {
		size_t target_offset = instruction.offset + instruction.record.branch_offset;

		writer->offset_flags[instruction.offset] |= STARTS_INSTRUCTION;
		if (instruction.record.is_branch && target_offset <= writer->code->bytes.size)
			writer->offset_flags[target_offset] |= IS_BRANCH_TARGET;
	}
	writer->offset_flags[instruction.offset] |= STARTS_INSTRUCTION;
}

static bool has_label(const struct listing_writer *writer, size_t offset)
{
	return offset <= writer->code->bytes.size &&
	       writer->offset_flags[offset] == (STARTS_INSTRUCTION | IS_BRANCH_TARGET);
}

/* Returns `prefix` and the label of `offset`, stored in `line`. */
static struct span format_label(const struct listing_writer *writer, struct span prefix,
				size_t offset, char line[MAX_LINE_SIZE])
{
	struct text text = text_wrap_buffer(line, MAX_LINE_SIZE);

	text_append_bytes(&text, prefix.data, prefix.size);
	text_append(&text, ".L");
	append_padded_hex(&text, writer->code->address + offset, 1);
	return span_from_string(line);
}

static void list_label(const struct listing_writer *writer, size_t offset)
{
	char line[MAX_LINE_SIZE];

	if (!has_label(writer, offset))
		return;
	buffer_add(writer->listing, format_label(writer, span_from_string(""), offset, line));
	buffer_add(writer->listing, span_from_string(":\n"));
}

static void list_source_location(struct listing_writer *writer, uint64_t address)
{
	struct span location = writer->location;

	while (writer->line_table.size &&
	       span_read_le(writer->line_table, 0, sizeof(address)) <= address) {
		span_take(&writer->line_table, sizeof(address));
		location = span_take_frame(&writer->line_table);
	}
	if (location.size && !span_equals(location, writer->location))
		buffer_addf(writer->listing, "; %.*s\n", SPAN_ARGS(location));
	writer->location = location;
}

static void list_instruction(struct listing_writer *writer, const struct instruction *instruction)
{
	const struct decoded_code *code = writer->code;
	struct span bytes = span_slice(code->bytes, instruction->offset, instruction->record.size);
	size_t target_offset = instruction->offset + instruction->record.branch_offset;
	uint64_t address = code->address + instruction->offset;
	struct span text = instruction->text;
	char line[MAX_LINE_SIZE];

	list_source_location(writer, address);
	if (!text.size) {
		listing_append_data(writer->listing, address, bytes, code->word_size);
		return;
	}
	if (instruction->record.is_branch && has_label(writer, target_offset)) {
		while (text.size && text.data[text.size - 1] != ' ')
			text.size--;
		text = format_label(writer, text, target_offset, line);
	}
	listing_append_instruction(writer->listing, text, address, bytes, code->word_size);
}

acl_error listing_append_code(const struct decoded_code *code, struct buffer *listing)
{
	struct listing_writer writer = {
		.code = code,
		.offset_flags = calloc(code->bytes.size + 1, sizeof(*writer.offset_flags)),
		.line_table = code->line_table,
		.listing = listing,
	};
	struct instruction instruction = {};
	struct span records = code->records;

	if (!writer.offset_flags)
		return ACL_OUT_OF_MEM;
	mark_branch_targets(&writer);
	while (take_instruction(code, &records, &instruction)) {
		list_label(&writer, instruction.offset);
		list_instruction(&writer, &instruction);
	}
	list_label(&writer, instruction.offset);
	listing_append_data(listing, code->address + instruction.offset,
			    span_skip(code->bytes, instruction.offset), code->word_size);
	free(writer.offset_flags);
	return buffer_get_error(listing);
}

void gcn_decode_code(unsigned generation, struct span code, struct buffer *records)
{
	code.size -= code.size % GCN_WORD_SIZE;
	while (code.size) {
		char line[GCN_MAX_TEXT_SIZE];
		struct text text = text_wrap_buffer(line, sizeof(line));
		struct gcn_instruction instruction;
		struct instruction_record record;
		bool is_valid;

		gcn_decode_instruction(generation, code, &instruction);
		is_valid = gcn_format_instruction(&text, &instruction);
		record = (struct instruction_record){ instruction.size, instruction.is_branch,
						      instruction.branch_offset };
		buffer_add(records, SPAN_OF(record));
		buffer_add_frame(records, span_from_string(is_valid ? line : ""));
		span_take(&code, instruction.size);
	}
}

acl_error gcn_disassemble(unsigned generation, struct span code, uint64_t address,
			  struct buffer *listing)
{
	struct decoded_code decoded = { code, address, GCN_WORD_SIZE };
	struct buffer records = {};
	acl_error err;

	gcn_decode_code(generation, code, &records);
	decoded.records = buffer_get_span(&records);
	err = buffer_get_error(&records) ?: listing_append_code(&decoded, listing);
	buffer_free(&records);
	return err;
}
