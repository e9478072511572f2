#include "worker/frontend/brig/reader.h"

#include "internal/util.h"

constexpr unsigned FIRST_VENDOR_OPCODE = 0x8000;
constexpr unsigned TYPE_PACKING_SHIFT = 5;
constexpr unsigned TYPE_ARRAY_FLAG = 0x80;
constexpr unsigned MAX_ALIGNMENT_ENCODING = 9;

/* The byte offset of each field in an instruction format; 0 if the format lacks the field. */
static const struct format {
	uint8_t source_type, image_type, segment, rounding, ftz, nonull, operation, order, scope,
		geometry, alignment;
} formats[BRIG_FORMAT_END - BRIG_FORMAT_ADDRESS] = {
#define FORMAT(name) [BRIG_FORMAT_##name - BRIG_FORMAT_ADDRESS]
	FORMAT(ADDRESS) = { .segment = 12 },
	FORMAT(ATOMIC) = { .segment = 12, .order = 13, .scope = 14, .operation = 15 },
	FORMAT(COMPARE) = { .source_type = 12, .ftz = 14, .operation = 15 },
	FORMAT(CONVERT) = { .source_type = 12, .ftz = 14, .rounding = 15 },
	FORMAT(IMAGE) = { .image_type = 12, .source_type = 14, .geometry = 16 },
	FORMAT(LANE) = { .source_type = 12 },
	FORMAT(MEMORY) = { .segment = 12, .alignment = 13 },
	FORMAT(FENCE) = { .order = 12, .scope = 13 },
	FORMAT(MODIFIERS) = { .ftz = 12, .rounding = 13 },
	FORMAT(IMAGE_QUERY) = { .image_type = 12, .geometry = 14, .operation = 15 },
	FORMAT(SEGMENT) = { .segment = 12 },
	FORMAT(SEGMENT_CAST) = { .source_type = 12, .segment = 14, .nonull = 15 },
	FORMAT(SOURCE_TYPE) = { .source_type = 12 },
#undef FORMAT
};

static uint64_t read_field(struct brig_entry entry, unsigned offset, size_t size)
{
	return offset ? span_read_le(entry.bytes, offset, size) : 0;
}

static struct span get_section(struct span file, unsigned index)
{
	struct span offsets = span_skip(file, span_read_le(file, 96, 8));
	uint64_t offset = span_read_le(offsets, index * sizeof(uint64_t), 8);

	if (!offset || index >= span_read_le(file, 92, 4))
		return (struct span){};
	return span_slice(file, offset, span_read_le(file, offset, 8));
}

/* Only comments may precede the module directive. */
static const char *read_module_directive(struct brig_module *module)
{
	struct brig_entry entry = brig_get_entry(module->code, module->first_entry);

	while (entry.kind && entry.kind != BRIG_DIRECTIVE_MODULE)
		entry = brig_get_next_entry(module, entry);
	if (!entry.kind)
		return "it has no module directive";
	module->is_large_model = read_field(entry, 17, 1);
	module->default_rounding =
		read_field(entry, 18, 1) == BRIG_ROUND_ZERO ? BRIG_ROUND_ZERO : BRIG_ROUND_NEAR;
	return nullptr;
}

const char *brig_open_module(struct span file, struct brig_module *module)
{
	*module = (struct brig_module){};
	if (!span_has_prefix(file, "HSA BRIG"))
		return "it does not start with \"HSA BRIG\"";
	if (span_read_le(file, 8, 4) != 1 || span_read_le(file, 12, 4) != 0)
		return "its version is not 1.0";
	file = span_slice(file, 0, span_read_le(file, 16, 8));
	if (!file.data)
		return "it is shorter than its header states";
	module->data = get_section(file, 0);
	module->code = get_section(file, 1);
	module->operands = get_section(file, 2);
	if (!module->data.data || !module->code.data || !module->operands.data)
		return "a section is missing or out of bounds";
	module->first_entry = span_read_le(module->code, 8, 4);
	return read_module_directive(module);
}

struct brig_entry brig_get_entry(struct span section, uint64_t offset)
{
	struct span bytes = span_slice(section, offset, span_read_le(section, offset, 2));

	if (!offset || bytes.size < 4)
		return (struct brig_entry){ .offset = offset };
	return (struct brig_entry){ offset, span_read_le(bytes, 2, 2), bytes };
}

struct span brig_get_data(struct brig_module *module, struct brig_entry entry)
{
	bool has_prefix = brig_is_instruction(entry) || entry.kind == BRIG_DIRECTIVE_CONTROL ||
			  entry.kind == BRIG_OPERAND_BYTES ||
			  entry.kind == BRIG_OPERAND_CONSTANT_LIST;
	uint64_t offset = read_field(entry, has_prefix ? 8 : 4, 4);
	struct span data = span_slice(module->data, offset + 4,
				      offset ? span_read_le(module->data, offset, 4) : 0);

	module->referenced_size += data.size;
	return module->referenced_size > BRIG_MAX_REFERENCED_SIZE ? (struct span){} : data;
}

static enum brig_opcode decode_opcode(unsigned number)
{
	if (number >= FIRST_VENDOR_OPCODE)
		return MIN(BRIG_OP_AMD_GCN_MADU + number - FIRST_VENDOR_OPCODE, BRIG_OP_UNKNOWN);
	return number < BRIG_OP_AMD_GCN_MADU ? number : BRIG_OP_UNKNOWN;
}

unsigned brig_decode_alignment(uint8_t encoding)
{
	return 1u << (MAX(1u, MIN(encoding, MAX_ALIGNMENT_ENCODING)) - 1);
}

struct brig_instruction brig_decode_instruction(struct brig_module *module, struct brig_entry entry)
{
	const struct format *format = &formats[entry.kind - BRIG_FORMAT_ADDRESS];
	struct span operands = brig_get_data(module, entry);
	struct brig_instruction instruction = {
		.opcode = decode_opcode(read_field(entry, 4, 2)),
		.type = read_field(entry, 6, 2),
		.source_type = read_field(entry, format->source_type, 2),
		.image_type = read_field(entry, format->image_type, 2),
		.segment = read_field(entry, format->segment, 1),
		.rounding = read_field(entry, format->rounding, 1),
		.has_ftz = read_field(entry, format->ftz, 1) & 1,
		.has_nonull = read_field(entry, format->nonull, 1) & 1,
		.operation = read_field(entry, format->operation, 1),
		.order = read_field(entry, format->order, 1),
		.scope = read_field(entry, format->scope, 1),
		.geometry = read_field(entry, format->geometry, 1),
		.alignment = brig_decode_alignment(read_field(entry, format->alignment, 1)),
		.operand_count = operands.size / sizeof(uint32_t),
	};

	if (instruction.rounding < BRIG_ROUND_NEAR)
		instruction.rounding = module->default_rounding;
	for (size_t i = 0; i < BRIG_MAX_OPERANDS; i++)
		instruction.operands[i] = brig_take_operand(module, &operands);
	return instruction;
}

struct brig_variable brig_decode_variable(struct brig_module *module, struct brig_entry entry)
{
	unsigned type = read_field(entry, 12, 2), modifiers = read_field(entry, 24, 1);

	return (struct brig_variable){
		.name = brig_get_data(module, entry),
		.initializer = brig_get_entry(module->operands, read_field(entry, 8, 4)),
		.element_type = type & ~TYPE_ARRAY_FLAG,
		.segment = read_field(entry, 14, 1),
		.element_count = type & TYPE_ARRAY_FLAG ? read_field(entry, 16, 8) : 1,
		.alignment = brig_decode_alignment(read_field(entry, 15, 1)),
		.is_array = type & TYPE_ARRAY_FLAG,
		.is_definition = modifiers & 1,
		.is_constant = modifiers & 2,
		.has_program_linkage = read_field(entry, 25, 1) == 1,
	};
}

struct brig_executable brig_decode_executable(struct brig_module *module, struct brig_entry entry)
{
	return (struct brig_executable){
		.name = brig_get_data(module, entry),
		.argument_count = read_field(entry, 8, 2) + read_field(entry, 10, 2),
		.end = read_field(entry, 20, 4),
		.is_definition = read_field(entry, 24, 1) & 1,
	};
}

uint32_t brig_get_referenced_offset(struct brig_entry operand)
{
	return operand.kind == BRIG_OPERAND_ADDRESS || operand.kind == BRIG_OPERAND_CODE_REFERENCE
		       ? read_field(operand, 4, 4)
		       : 0;
}

unsigned brig_get_bit_count(enum brig_type type)
{
	static const uint8_t bit_counts[BRIG_TYPE_COUNT] = { 0,	 8,   16, 32, 64, 8,  16, 32,
							     64, 16,  32, 64, 1,  8,  16, 32,
							     64, 128, 64, 64, 64, 64, 64, 64 };
	unsigned packing = type >> TYPE_PACKING_SHIFT;

	if (packing)
		return packing <= 3 ? 16u << packing : 0;
	return type < BRIG_TYPE_COUNT ? bit_counts[type] : 0;
}
