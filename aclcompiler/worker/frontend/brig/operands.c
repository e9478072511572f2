/* Registers and immediates. Each register is a variable, which LLVM then promotes to values. */
#include "worker/frontend/brig/translator.h"

static const struct {
	char letter;
	unsigned bit_count;
} register_kinds[BRIG_REGISTER_KIND_COUNT] = { { 'c', 1 }, { 's', 32 }, { 'd', 64 }, { 'q', 128 } };

LLVMTypeRef brig_get_integer_type(const struct brig_translator *brig, enum brig_type type)
{
	return LLVMIntTypeInContext(brig->spir.context, brig_get_bit_count(type));
}

/* A branch on an undefined value would be undefined behaviour, so a register starts as 0. */
static LLVMValueRef allocate_register(const struct brig_translator *brig, LLVMTypeRef type)
{
	LLVMValueRef variable = spir_build_alloca(&brig->spir, type);
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(brig->spir.context);

	LLVMPositionBuilder(builder, LLVMGetInstructionParent(variable),
			    LLVMGetNextInstruction(variable));
	LLVMBuildStore(builder, LLVMConstNull(type), variable);
	LLVMDisposeBuilder(builder);
	return variable;
}

/* Fails and returns null unless `operand` is a register for values of `type`. */
static LLVMValueRef get_register(struct brig_translator *brig, struct brig_entry operand,
				 enum brig_type type)
{
	unsigned kind = 0, number = span_read_le(operand.bytes, 6, 2);
	size_t size = (number + 1) * sizeof(LLVMValueRef);
	struct buffer *registers;
	LLVMValueRef *variable;

	while (register_kinds[kind].bit_count < brig_get_bit_count(type))
		kind++;
	if (operand.kind != BRIG_OPERAND_REGISTER || span_read_le(operand.bytes, 4, 2) != kind ||
	    number >= BRIG_MAX_REGISTERS) {
		brig_fail(brig, ACL_INVALID_BINARY,
			  "the operand at offset %#x is not a $%c register", operand.offset,
			  register_kinds[kind].letter);
		return nullptr;
	}
	registers = &brig->function.registers[kind];
	if (registers->size < size)
		buffer_add_zeros(registers, size - registers->size);
	check_buffer(registers);
	variable = (LLVMValueRef *)registers->data + number;
	if (!*variable)
		*variable = allocate_register(
			brig,
			LLVMIntTypeInContext(brig->spir.context, register_kinds[kind].bit_count));
	return *variable;
}

static LLVMValueRef read_immediate(struct brig_translator *brig, struct brig_entry operand,
				   LLVMTypeRef type)
{
	struct span bytes = brig_get_data(&brig->module, operand);
	size_t size = (LLVMGetIntTypeWidth(type) + 7) / 8;
	uint64_t words[] = { span_read_le(bytes, 0, size < 8 ? size : 8),
			     span_read_le(bytes, 8, 8) };

	if (bytes.size != size)
		brig_fail(brig, ACL_INVALID_BINARY, "an immediate has %zu bytes, and needs %zu",
			  bytes.size, size);
	return LLVMConstIntOfArbitraryPrecision(type, 2, words);
}

LLVMValueRef brig_read_operand(struct brig_translator *brig, struct brig_entry operand,
			       enum brig_type type)
{
	LLVMTypeRef integer_type = brig_get_integer_type(brig, type);
	LLVMValueRef variable;

	if (operand.kind == BRIG_OPERAND_BYTES)
		return read_immediate(brig, operand, integer_type);
	if (operand.kind == BRIG_OPERAND_WAVESIZE && type != BRIG_B1 && brig->spir.is_gpu)
		return resize_integer(brig,
				      spir_call_intrinsic(&brig->spir, "llvm.amdgcn.wavefrontsize",
							  nullptr, nullptr, 0),
				      integer_type, false);
	if (operand.kind == BRIG_OPERAND_WAVESIZE)
		return LLVMConstInt(integer_type, 1, false);
	variable = get_register(brig, operand, type);
	if (!variable)
		return LLVMConstNull(integer_type);
	return resize_integer(
		brig,
		LLVMBuildLoad2(brig->spir.builder, LLVMGetAllocatedType(variable), variable, ""),
		integer_type, false);
}

void brig_write_operand(struct brig_translator *brig, struct brig_entry operand,
			enum brig_type type, LLVMValueRef value)
{
	LLVMValueRef variable = get_register(brig, operand, type);

	if (variable)
		LLVMBuildStore(brig->spir.builder,
			       resize_integer(brig, value, LLVMGetAllocatedType(variable),
					      brig_is_signed(type)),
			       variable);
}

unsigned brig_split_vector(struct brig_translator *brig, struct brig_entry operand,
			   struct brig_entry elements[BRIG_MAX_VECTOR_SIZE])
{
	struct span list;
	unsigned count = 0;

	elements[0] = operand;
	if (operand.kind != BRIG_OPERAND_LIST)
		return 1;
	for (list = brig_get_data(&brig->module, operand);
	     list.size && count < BRIG_MAX_VECTOR_SIZE;)
		elements[count++] = brig_take_operand(&brig->module, &list);
	if (count < 2 || list.size)
		brig_fail(brig, ACL_INVALID_BINARY, "a vector operand needs 2 to %u elements",
			  BRIG_MAX_VECTOR_SIZE);
	return count ?: 1;
}

/* Returns 0 unless the elements of the vector `operand` fill exactly one value of `whole_type`. */
static unsigned split_parts(struct brig_translator *brig, struct brig_entry operand,
			    enum brig_type part_type, enum brig_type whole_type,
			    struct brig_entry parts[BRIG_MAX_VECTOR_SIZE])
{
	unsigned count = brig_split_vector(brig, operand, parts);

	if (count * brig_get_bit_count(part_type) == brig_get_bit_count(whole_type))
		return count;
	brig_fail(brig, ACL_INVALID_BINARY, "%u elements of %u bits do not make %u bits", count,
		  brig_get_bit_count(part_type), brig_get_bit_count(whole_type));
	return 0;
}

LLVMValueRef brig_build_combine(struct brig_translator *brig, const LLVMValueRef *sources)
{
	const struct brig_instruction *instruction = brig->instruction;
	LLVMValueRef whole = LLVMConstNull(brig_get_integer_type(brig, instruction->type));
	struct brig_entry parts[BRIG_MAX_VECTOR_SIZE];
	unsigned count = split_parts(brig, instruction->operands[1], instruction->source_type,
				     instruction->type, parts);

	for (int64_t i = 0; i < count; i++) {
		LLVMValueRef part = brig_read_operand(brig, parts[i], instruction->source_type);

		whole = build_binary(
			brig, LLVMOr, whole,
			build_immediate(brig, LLVMShl,
					resize_integer(brig, part, LLVMTypeOf(whole), false),
					i * get_bit_width(part)));
	}
	return whole;
}

LLVMValueRef brig_build_expand(struct brig_translator *brig, const LLVMValueRef *sources)
{
	const struct brig_instruction *instruction = brig->instruction;
	struct brig_entry parts[BRIG_MAX_VECTOR_SIZE];
	unsigned count = split_parts(brig, instruction->operands[0], instruction->type,
				     instruction->source_type, parts);

	for (int64_t i = 0; i < count; i++)
		brig_write_operand(brig, parts[i], instruction->type,
				   build_immediate(brig, LLVMLShr, sources[0],
						   i * brig_get_bit_count(instruction->type)));
	return nullptr;
}
