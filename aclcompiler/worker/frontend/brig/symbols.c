/* The symbol table, and the facts about a module that must be known before any code is built. */
#include <stdlib.h>

#include "worker/frontend/brig/translator.h"

constexpr size_t MAX_NAME_SIZE = 4096;

static bool is_executable(enum brig_kind kind)
{
	return kind == BRIG_DIRECTIVE_KERNEL || kind == BRIG_DIRECTIVE_FUNCTION ||
	       kind == BRIG_DIRECTIVE_INDIRECT_FUNCTION || kind == BRIG_DIRECTIVE_SIGNATURE;
}

static bool is_symbol(enum brig_kind kind)
{
	return is_executable(kind) || kind == BRIG_DIRECTIVE_LABEL ||
	       kind == BRIG_DIRECTIVE_VARIABLE;
}

#define for_each_entry(entry, module)                                                         \
	for (struct brig_entry entry = brig_get_entry((module)->code, (module)->first_entry); \
	     entry.kind; entry = brig_get_next_entry(module, entry))

static size_t count_symbols(struct brig_translator *brig)
{
	size_t count = 0, end = 0;

	for_each_entry(entry, &brig->module) {
		count += is_symbol(entry.kind);
		end = entry.offset + entry.bytes.size;
	}
	if (end != brig->module.code.size)
		brig_fail(brig, ACL_INVALID_BINARY,
			  "the BRIG's entry at code offset %#zx is invalid", end);
	return count;
}

static bool is_valid_name(struct span name)
{
	return name.size >= 2 && name.size <= MAX_NAME_SIZE &&
	       (*name.data == '&' || *name.data == '%') && !memchr(name.data, '\0', name.size);
}

static void decode_symbol(struct brig_translator *brig, struct brig_symbol *symbol)
{
	bool is_valid = symbol->owner;

	if (symbol->entry.kind == BRIG_DIRECTIVE_VARIABLE) {
		symbol->variable = brig_decode_variable(&brig->module, symbol->entry);
		is_valid = is_valid_name(symbol->variable.name);
	} else if (is_executable(symbol->entry.kind)) {
		symbol->executable = brig_decode_executable(&brig->module, symbol->entry);
		is_valid = !symbol->owner && is_valid_name(symbol->executable.name);
	}
	/* The formal arguments of a signature may have no names. */
	if (!is_valid && !(symbol->entry.kind == BRIG_DIRECTIVE_VARIABLE && symbol->owner &&
			   !symbol->owner->executable.is_definition))
		brig_fail(brig, ACL_INVALID_BINARY,
			  "the directive at code offset %#x is in the wrong scope, or lacks a name "
			  "of at "
			  "most %zu bytes",
			  symbol->entry.offset, MAX_NAME_SIZE);
}

static void check_arguments(struct brig_translator *brig, struct brig_symbol *symbol)
{
	enum brig_segment segment =
		symbol->entry.kind == BRIG_DIRECTIVE_KERNEL ? BRIG_KERNARG : BRIG_ARG;
	unsigned count = 0;

	for_each_member(member, brig, symbol) {
		if (member->entry.kind != BRIG_DIRECTIVE_VARIABLE ||
		    member->variable.segment != segment)
			break;
		count++;
	}
	if (count < symbol->executable.argument_count)
		brig_fail(brig, ACL_INVALID_BINARY,
			  "%.*s declares %u arguments, but only %u follow",
			  SPAN_ARGS(symbol->executable.name), symbol->executable.argument_count,
			  count);
}

static void list_symbols(struct brig_translator *brig)
{
	struct brig_symbol *owner = nullptr;

	brig->symbols = check_allocation(calloc(count_symbols(brig) + 1, sizeof(*brig->symbols)));
	for_each_entry(entry, &brig->module) {
		struct brig_symbol *symbol = &brig->symbols[brig->symbol_count];

		if (owner && entry.offset >= owner->executable.end)
			owner = nullptr;
		if (!is_symbol(entry.kind))
			continue;
		*symbol = (struct brig_symbol){ entry, owner };
		brig->symbol_count++;
		decode_symbol(brig, symbol);
		if (is_executable(entry.kind))
			owner = symbol;
	}
	for (size_t i = 0; !brig->err && i < brig->symbol_count; i++)
		if (is_executable(brig->symbols[i].entry.kind))
			check_arguments(brig, &brig->symbols[i]);
}

static int compare_symbol_offset(const void *offset, const void *symbol)
{
	uint32_t left = *(const uint32_t *)offset;
	uint32_t right = ((const struct brig_symbol *)symbol)->entry.offset;

	return (left > right) - (left < right);
}

static struct brig_symbol *find_symbol(const struct brig_translator *brig, uint32_t offset)
{
	return bsearch(&offset, brig->symbols, brig->symbol_count, sizeof(*brig->symbols),
		       compare_symbol_offset);
}

struct brig_symbol *brig_resolve_symbol(struct brig_translator *brig, uint32_t offset,
					enum brig_kind kind)
{
	struct brig_symbol *symbol = find_symbol(brig, offset);

	if (symbol && symbol->entry.kind == kind &&
	    (!symbol->owner || symbol->owner == brig->function.symbol))
		return symbol;
	if (symbol && symbol->entry.kind == BRIG_DIRECTIVE_INDIRECT_FUNCTION)
		brig_fail(brig, ACL_UNSUPPORTED, "indirect functions are not supported");
	brig_fail(brig, ACL_INVALID_BINARY, "code offset %#x is not a %s of this scope", offset,
		  kind == BRIG_DIRECTIVE_LABEL	    ? "label"
		  : kind == BRIG_DIRECTIVE_VARIABLE ? "variable"
						    : "function");
	return nullptr;
}

/* Whether the result depends on the hardware's denormal mode for f32. */
static bool depends_on_denormal_mode(const struct brig_instruction *instruction)
{
	enum brig_opcode opcode = instruction->opcode;

	if (opcode == BRIG_OP_CMP || opcode == BRIG_OP_CVT)
		return instruction->source_type == BRIG_F32 ||
		       (instruction->source_type == BRIG_F64 && instruction->type == BRIG_F32);
	return instruction->type == BRIG_F32 &&
	       (opcode == BRIG_OP_AMD_GCN_DIVRELAXED ||
		(opcode <= BRIG_OP_TRUNC && opcode != BRIG_OP_ABS && opcode != BRIG_OP_NEG &&
		 opcode != BRIG_OP_COPYSIGN));
}

static void scan_instructions(struct brig_translator *brig)
{
	bool has_ftz = false, needs_denormals = false;

	for_each_entry(entry, &brig->module) {
		struct brig_instruction instruction;
		struct brig_symbol *symbol;

		if (!brig_is_instruction(entry))
			continue;
		instruction = brig_decode_instruction(&brig->module, entry);
		if (instruction.opcode == BRIG_OP_LDA) {
			symbol = find_symbol(brig,
					     brig_get_referenced_offset(instruction.operands[1]));
			if (symbol)
				symbol->is_address_taken = true;
		} else if (instruction.opcode == BRIG_OP_STOF) {
			brig->has_flat_group |= instruction.segment == BRIG_GROUP;
			brig->has_flat_private |= instruction.segment == BRIG_PRIVATE;
		} else if (depends_on_denormal_mode(&instruction)) {
			has_ftz |= instruction.has_ftz;
			needs_denormals |= !instruction.has_ftz ||
					   (instruction.rounding > BRIG_ROUND_NEAR &&
					    instruction.rounding < BRIG_ROUND_TO_INTEGER);
		}
	}
	brig->flushes_in_hardware = brig->spir.is_gpu && has_ftz && !needs_denormals;
}

void brig_scan_module(struct brig_translator *brig)
{
	list_symbols(brig);
	scan_instructions(brig);
}

void brig_free_symbols(struct brig_translator *brig)
{
	for (size_t i = 0; i < brig->symbol_count; i++)
		buffer_free(&brig->symbols[i].callees);
	free(brig->symbols);
}
