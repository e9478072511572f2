#include "worker/backend/hsail/code.h"

#include <inttypes.h>

#include "worker/llvm/job.h"

static const struct {
	const char *name, *bit_name;
	enum hsail_type bit_type;
	enum register_class register_class;
} types[] = {
	[TYPE_NONE] = { "", "" },
	[TYPE_B1] = { "b1", "b1", TYPE_B1, CLASS_CONTROL },
	[TYPE_U32] = { "u32", "b32", TYPE_U32, CLASS_SINGLE },
	[TYPE_U64] = { "u64", "b64", TYPE_U64, CLASS_DOUBLE },
	[TYPE_F16] = { "f16", "b32", TYPE_U32, CLASS_SINGLE },
	[TYPE_F32] = { "f32", "b32", TYPE_U32, CLASS_SINGLE },
	[TYPE_F64] = { "f64", "b64", TYPE_U64, CLASS_DOUBLE },
};

const char *type_get_name(enum hsail_type type)
{
	return types[type].name;
}

const char *type_get_bit_name(enum hsail_type type)
{
	return types[type].bit_name;
}

struct operand operand_as_bits(struct operand operand)
{
	operand.type = types[operand.type].bit_type;
	return operand;
}

struct operand code_new_register(struct code *code, enum hsail_type type)
{
	buffer_add_number(&code->register_classes, types[type].register_class, 1);
	return (struct operand){ type, .reg = check_buffer(&code->register_classes).size };
}

static int64_t get_signed_constant(struct operand operand)
{
	return operand.type == TYPE_U32 ? (int32_t)operand.constant : (int64_t)operand.constant;
}

static void print_constant(struct buffer *text, struct operand operand)
{
	constexpr int64_t MAX_DECIMAL = 0xffff;
	int64_t value = get_signed_constant(operand);

	if (operand.type == TYPE_F16)
		buffer_addf(text, "0H%04" PRIx64, operand.constant);
	else if (operand.type == TYPE_F32)
		buffer_addf(text, "0F%08" PRIx64, operand.constant);
	else if (operand.type == TYPE_F64)
		buffer_addf(text, "0D%016" PRIx64, operand.constant);
	else if (value >= -MAX_DECIMAL && value <= MAX_DECIMAL)
		buffer_addf(text, "%" PRId64, value);
	else
		buffer_addf(text, "0x%" PRIx64, operand.constant);
}

static void print_operand(struct buffer *text, struct operand operand)
{
	int64_t offset = get_signed_constant(operand);

	if (operand.variable)
		buffer_addf(text, "[%s]", operand.variable->name);
	if (!operand.is_address && operand.reg)
		buffer_addf(text, "%c", REGISTER_PLACEHOLDER);
	else if (!operand.is_address)
		print_constant(text, operand);
	else if (operand.reg && offset)
		buffer_addf(text, "[%c%+" PRId64 "]", REGISTER_PLACEHOLDER, offset);
	else if (operand.reg)
		buffer_addf(text, "[%c]", REGISTER_PLACEHOLDER);
	else if (offset || !operand.variable)
		buffer_addf(text, "[%" PRId64 "]", offset);
}

static size_t count_instructions(const struct code *code)
{
	return code->instructions.size / sizeof(struct instruction);
}

/* Appends the operands to the opcode, which ends the text. */
static void print_operands(struct code *code, struct instruction *instruction,
			   struct operand destination, const struct operand *sources)
{
	unsigned *next_register = instruction->registers;
	const char *separator = "\t";

	if (destination.reg) {
		buffer_addf(&code->text, "\t%c", REGISTER_PLACEHOLDER);
		instruction->has_destination = true;
		*next_register++ = destination.reg;
		separator = ", ";
	}
	for (; sources->type; sources++, separator = ", ") {
		buffer_addf(&code->text, "%s", separator);
		print_operand(&code->text, *sources);
		if (sources->reg)
			*next_register++ = sources->reg;
	}
}

static void finish_instruction(struct code *code, struct instruction instruction, char terminator)
{
	buffer_addf(&code->text, "%c\n", terminator);
	instruction.text_size = check_buffer(&code->text).size - instruction.text_offset;
	buffer_add(&code->instructions, SPAN_OF(instruction));
	check_buffer(&code->instructions);
}

struct operand code_add(struct code *code, enum hsail_type type, const struct operand *sources,
			const char *opcode_format, ...)
{
	struct operand destination = type ? code_new_register(code, type) : (struct operand){};
	struct instruction instruction = { code->text.size };
	va_list arguments;

	buffer_addf(&code->text, "\t");
	va_start(arguments, opcode_format);
	buffer_vaddf(&code->text, opcode_format, arguments);
	va_end(arguments);
	print_operands(code, &instruction, destination, sources);
	finish_instruction(code, instruction, ';');
	return destination;
}

void code_add_move(struct code *code, struct operand destination, struct operand source)
{
	struct instruction instruction = { code->text.size };

	buffer_addf(&code->text, "\tmov_%s", type_get_bit_name(destination.type));
	print_operands(code, &instruction, destination, SOURCES(operand_as_bits(source)));
	finish_instruction(code, instruction, ';');
}

unsigned code_new_label(struct code *code)
{
	buffer_add_zeros(&code->label_positions, sizeof(size_t));
	return check_buffer(&code->label_positions).size / sizeof(size_t) - 1;
}

static size_t *get_label_position(const struct code *code, unsigned label)
{
	return (size_t *)code->label_positions.data + label;
}

void code_add_label(struct code *code, unsigned label)
{
	struct instruction instruction = { code->text.size };

	*get_label_position(code, label) = count_instructions(code) + 1;
	buffer_addf(&code->text, "@block%u", label);
	finish_instruction(code, instruction, ':');
}

void code_add_branch(struct code *code, struct operand condition, unsigned label)
{
	struct instruction instruction = { code->text.size };
	size_t position = *get_label_position(code, label);

	if (position)
		buffer_add(&code->loops,
			   SPAN_OF(((struct loop){ position - 1, count_instructions(code) })));
	buffer_addf(&code->text, condition.type ? "\tcbr_b1" : "\tbr");
	print_operands(code, &instruction, (struct operand){}, SOURCES(condition));
	buffer_addf(&code->text, "%s@block%u", condition.type ? ", " : "\t", label);
	finish_instruction(code, instruction, ';');
}

void code_free(struct code *code)
{
	buffer_free(&code->text);
	buffer_free(&code->instructions);
	buffer_free(&code->register_classes);
	buffer_free(&code->label_positions);
	buffer_free(&code->loops);
}
