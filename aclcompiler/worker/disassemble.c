/* Decodes machine code and its line table, in the formats of protocol/disassembly.h. */
#include <ctype.h>
#include <llvm-c/Disassembler.h>
#include <stdlib.h>

#include "protocol/disassembly.h"
#include "worker/llvm/bridge.h"
#include "worker/tasks.h"

constexpr int GPU_WORD_SIZE = 4;

/* LLVM prints a branch's operand as a decimal offset from the end of the instruction. */
static void decode_branch(struct span text, bool is_cpu, struct instruction_record *record)
{
	const char *space = memrchr(text.data, ' ', text.size);
	char *end;
	long operand = space ? strtol(space + 1, &end, 10) : 0;

	if (!space || end != text.data + text.size)
		return;
	if (is_cpu)
		record->is_branch = span_has_prefix(text, "j");
	else
		record->is_branch =
			span_has_prefix(text, "s_branch") || span_has_prefix(text, "s_cbranch_");
	record->branch_offset =
		record->size + (is_cpu ? operand : GPU_WORD_SIZE * (int16_t)operand);
}

/* Returns the first line of `text`, with spaces for tabs and without surrounding spaces. */
static struct span normalise_text(char *text)
{
	struct span line = { text, strcspn(text, "\n") };

	for (char *tab = text; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	while (span_strip(&line, " ", "") || span_strip(&line, "", " "))
		continue;
	return line;
}

/* The inputs are the code, and the wavefront size as a uint32_t. */
acl_error task_disassemble(struct job *job, struct buffer *output)
{
	struct span code = span_take_frame(&job->inputs);
	bool is_wave64 = span_read_le(span_take_frame(&job->inputs), 0, sizeof(uint32_t)) == 64;
	bool is_cpu = target_get_arch(&job->target)->cpu;
	char *processor = LLVMGetTargetMachineCPU(job->machine);
	LLVMDisasmContextRef decoder = LLVMCreateDisasmCPUFeatures(
		job->backend->get_triple(job), processor,
		is_wave64 && !is_cpu ? "+wavefrontsize64" : "", nullptr, 0, nullptr, nullptr);

	LLVMDisposeMessage(processor);
	if (!decoder)
		return job_fail(ACL_UNSUPPORTED, "LLVM has no disassembler for %s",
				job->chip->name);
	for (size_t offset = 0; offset < code.size;) {
		char buffer[512] = "";
		size_t size =
			LLVMDisasmInstruction(decoder, (uint8_t *)code.data + offset,
					      code.size - offset, offset, buffer, sizeof(buffer));
		struct instruction_record record = { size ?: is_cpu ? 1 : GPU_WORD_SIZE };
		struct span text = size ? normalise_text(buffer) : span_from_string("");

		decode_branch(text, is_cpu, &record);
		buffer_add(output, SPAN_OF(record));
		buffer_add_frame(output, text);
		offset += record.size;
	}
	LLVMDisasmDispose(decoder);
	return ACL_SUCCESS;
}

static void append_line_table_row(void *output, uint64_t address, const char *path, unsigned line)
{
	struct span name = span_from_string(path);
	struct buffer location = {};

	while (span_strip(&name, "./", ""))
		continue;
	buffer_addf(&location, "%.*s:%u", SPAN_ARGS(name), line);
	/* The path must not end the listing's comment line. */
	for (size_t i = 0; i < check_buffer(&location).size; i++)
		if (iscntrl((unsigned char)location.data[i]))
			location.data[i] = '?';
	buffer_add(output, SPAN_OF(address));
	buffer_add_frame(output, buffer_get_span(&location));
	buffer_free(&location);
}

/* The inputs are an ELF file with DWARF sections, and a struct address_range in its code. */
acl_error task_read_line_table(struct job *job, struct buffer *output)
{
	struct span object = span_take_frame(&job->inputs), range = span_take_frame(&job->inputs);
	struct buffer aligned_copy = {};

	/* LLVM rejects an ELF file at an unaligned address. */
	buffer_add(&aligned_copy, object);
	bridge_visit_line_table(
		check_buffer(&aligned_copy).data, object.size,
		span_read_le(range, offsetof(struct address_range, start), sizeof(uint64_t)),
		span_read_le(range, offsetof(struct address_range, size), sizeof(uint64_t)),
		append_line_table_row, output);
	buffer_free(&aligned_copy);
	return ACL_SUCCESS;
}
