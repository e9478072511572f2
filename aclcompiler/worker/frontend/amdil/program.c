#include "worker/frontend/amdil/program.h"

#include <ctype.h>

#include "base/text.h"
#include "bif/cal.h"
#include "internal/util.h"

#define ID_SUFFIX { "_id", 0, AMDIL_RESOURCE_ID_MASK, .has_number = true }
#define FLAG_SUFFIX(text, bit) { text, 0, bit, bit }

static const struct amdil_suffix id_suffixes[] = { ID_SUFFIX, {} };

static const struct amdil_suffix uav_load_suffixes[] = {
	ID_SUFFIX,
	FLAG_SUFFIX("_cached", 0x400),
	FLAG_SUFFIX("_aligned", 0x4000),
	{},
};

static const struct amdil_suffix typeless_uav_suffixes[] = {
	ID_SUFFIX,
	{ "_stride", 1, UINT32_MAX, .has_number = true },
	{ "_length", 2, UINT32_MAX, .has_number = true },
	{ "_access(read_write)", 0, AMDIL_ACCESS_PRIVATE, 0 },
	{ "_access(read_only)", 0, AMDIL_ACCESS_PRIVATE, 0x400 },
	{ "_access(write_only)", 0, AMDIL_ACCESS_PRIVATE, 0x800 },
	{ "_access(private)", 0, AMDIL_ACCESS_PRIVATE, AMDIL_ACCESS_PRIVATE },
	{},
};

static const struct amdil_suffix macro_suffixes[] = {
	{ "", 0, 0x3fff, .has_number = true },
	{ "_out", 1, 0xff00, .has_number = true },
	{ "_in", 1, 0xff, .has_number = true },
	{},
};

static const struct amdil_suffix fence_suffixes[] = {
	FLAG_SUFFIX("_threads", AMDIL_FENCE_THREADS),
	FLAG_SUFFIX("_lds", 2),
	FLAG_SUFFIX("_memory", 4),
	FLAG_SUFFIX("_mem_write_only", 0x10),
	FLAG_SUFFIX("_mem_read_only", 0x20),
	FLAG_SUFFIX("_gds", 0x40),
	{},
};

const struct amdil_opcode amdil_opcodes[AMDIL_OPCODE_COUNT] = {
#define AMDIL_OPCODE(id, ...) { __VA_ARGS__ },
#include "worker/frontend/amdil/opcodes.def"
#undef AMDIL_OPCODE
};

const char *const amdil_register_names[AMDIL_REGISTER_TYPE_COUNT] = {
	[AMDIL_TEMPORARY] = "r",
	[AMDIL_CONSTANT_BUFFER] = "cb",
	[AMDIL_LITERAL] = "l",
	[AMDIL_LOCAL_ID] = "vTidInGrp",
	[AMDIL_GROUP_ID] = "vThreadGrpId",
	[AMDIL_FLAT_GROUP_ID] = "vThreadGrpIdFlat",
	[AMDIL_MEMORY] = "mem",
	[AMDIL_MACRO_INPUT] = "in",
	[AMDIL_MACRO_OUTPUT] = "out",
};

uint32_t amdil_get_suffix_mask(const struct amdil_opcode *opcode, unsigned field_index)
{
	uint32_t mask = 0;

	for (const struct amdil_suffix *suffix = opcode->suffixes; suffix && suffix->text; suffix++)
		if (suffix->field_index == field_index)
			mask |= suffix->mask;
	return mask;
}

bool amdil_set_index_register(struct amdil_operand *operand, const struct amdil_operand *index)
{
	operand->is_relative = true;
	operand->index_register = index->number;
	operand->index_lane = index->selectors[0];
	return index->type == AMDIL_TEMPORARY && !index->negated_lanes &&
	       operand->index_lane < AMDIL_LANE_COUNT;
}

struct amdil_operand amdil_get_index_register(const struct amdil_operand *operand)
{
	struct amdil_operand index = amdil_make_operand(AMDIL_TEMPORARY, operand->index_register);

	memset(index.selectors, operand->index_lane, sizeof(index.selectors));
	return index;
}

struct span amdil_take_line(struct span *text)
{
	struct span line = text_take_line(text);

	while (line.size && isblank((unsigned char)line.data[line.size - 1]))
		line.size--;
	return line;
}

const char *amdil_explain_opcode(int code, struct span mnemonic)
{
	static const struct {
		int code;
		const char *prefix, *explanation;
	} opcodes[] = {
		{ 128, "dcl_resource", ": it declares an image" },
		{ 221, "dcl_uav", ": it declares an image" },
		{ 347, "mcall", ": it calls a macro" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++)
		if (code == opcodes[i].code || span_has_prefix(mnemonic, opcodes[i].prefix))
			return opcodes[i].explanation;
	return "";
}

void amdil_fail_at(struct amdil_program *program, unsigned position, acl_error err,
		   const char *format, ...)
{
	va_list args;

	if (program->err)
		return;
	program->err = err;
	buffer_addf(&program->message, "AMDIL %s %u: ", program->position_unit, position);
	va_start(args, format);
	buffer_vaddf(&program->message, format, args);
	va_end(args);
}

/* Moves program->section past the instruction `id`. Returns null, or why it is out of order. */
static const char *advance_section(struct amdil_program *program, enum amdil_opcode_id id)
{
	static const struct {
		enum amdil_opcode_id id;
		enum amdil_section from, to;
	} transitions[] = {
		{ AMDIL_MDEF, AMDIL_BEFORE_HEADER, AMDIL_IN_MACRO },
		{ AMDIL_MEND, AMDIL_IN_MACRO, AMDIL_BEFORE_HEADER },
		{ AMDIL_HEADER, AMDIL_BEFORE_HEADER, AMDIL_IN_BODY },
		{ AMDIL_END, AMDIL_IN_BODY, AMDIL_AFTER_END },
	};

	if (id == AMDIL_COMMENT)
		return nullptr;
	if (program->section == AMDIL_AFTER_END)
		return "follows 'end'";
	for (size_t i = 0; i < ARRAY_SIZE(transitions); i++) {
		if (transitions[i].id != id)
			continue;
		if (transitions[i].from != program->section)
			return "is out of order";
		program->section = transitions[i].to;
		return nullptr;
	}
	return program->section == AMDIL_BEFORE_HEADER ? "precedes 'il_cs_2_0'" : nullptr;
}

void amdil_append_instruction(struct amdil_program *program,
			      const struct amdil_instruction *instruction)
{
	const char *reason = advance_section(program, instruction->id);

	if (reason)
		amdil_fail_at(program, instruction->position, ACL_INVALID_SOURCE, "'%s' %s",
			      amdil_opcodes[instruction->id].mnemonic, reason);
	if (amdil_count_instructions(program) == AMDIL_MAX_INSTRUCTIONS)
		amdil_fail_at(program, instruction->position, ACL_UNSUPPORTED,
			      "the program has more than %zu instructions and comments",
			      AMDIL_MAX_INSTRUCTIONS);
	buffer_add(&program->instructions, SPAN_OF(*instruction));
	if (program->instructions.failed)
		amdil_fail_at(program, instruction->position, ACL_OUT_OF_MEM, "out of memory");
}

acl_error amdil_finish_program(struct amdil_program *program, unsigned position)
{
	if (program->section != AMDIL_AFTER_END)
		amdil_fail_at(program, position, ACL_INVALID_SOURCE, "the program has no 'end'");
	return program->err;
}

void amdil_free_program(struct amdil_program *program)
{
	buffer_free(&program->instructions);
	buffer_free(&program->message);
}
