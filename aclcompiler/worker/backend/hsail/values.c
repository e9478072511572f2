/* The operands of LLVM's values, and the dispatch on an operation's opcode. */
#include <stdlib.h>

#include "internal/util.h"
#include "worker/backend/hsail/emitter.h"

void emitter_reject(struct emitter *emitter, const char *format, ...)
{
	struct buffer reason = {};
	va_list arguments;

	if (emitter->has_failed)
		return;
	emitter->has_failed = true;
	va_start(arguments, format);
	buffer_vaddf(&reason, format, arguments);
	va_end(arguments);
	job_fail(ACL_UNSUPPORTED, "kernel '%.*s' cannot be compiled to HSAIL: %s",
		 SPAN_ARGS(value_get_name(emitter->function)), check_buffer(&reason).data);
	buffer_free(&reason);
}

void emitter_reject_value(struct emitter *emitter, LLVMValueRef value)
{
	char *text = LLVMPrintValueToString(value);

	emitter_reject(emitter, "there is no instruction for '%.200s'", text + strspn(text, " \n"));
	LLVMDisposeMessage(text);
}

unsigned get_bit_width(const struct emitter *emitter, LLVMTypeRef type)
{
	return LLVMSizeOfTypeInBits(emitter->layout, type);
}

enum hsail_type get_hsail_type(struct emitter *emitter, LLVMTypeRef type)
{
	char *name;

	switch (LLVMGetTypeKind(type)) {
	case LLVMVoidTypeKind:
		return TYPE_NONE;
	case LLVMHalfTypeKind:
		return TYPE_F16;
	case LLVMFloatTypeKind:
		return TYPE_F32;
	case LLVMDoubleTypeKind:
		return TYPE_F64;
	case LLVMIntegerTypeKind:
	case LLVMPointerTypeKind:
		if (get_bit_width(emitter, type) <= 64)
			return get_integer_type(get_bit_width(emitter, type));
		break;
	default:
		break;
	}
	name = LLVMPrintTypeToString(type);
	emitter_reject(emitter, "there is no register for the type '%s'", name);
	LLVMDisposeMessage(name);
	return TYPE_U64;
}

size_t count_members(LLVMTypeRef type)
{
	if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
		return LLVMCountStructElementTypes(type);
	return LLVMGetTypeKind(type) == LLVMArrayTypeKind ? LLVMGetArrayLength2(type)
							  : LLVMGetVectorSize(type);
}

LLVMTypeRef get_member_type(LLVMTypeRef type, size_t index)
{
	return LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMStructGetTypeAtIndex(type, index)
							   : LLVMGetElementType(type);
}

uint64_t get_member_offset(const struct emitter *emitter, LLVMTypeRef type, size_t index)
{
	if (LLVMGetTypeKind(type) == LLVMStructTypeKind)
		return LLVMOffsetOfElement(emitter->layout, type, index);
	return index * LLVMABISizeOfType(emitter->layout, LLVMGetElementType(type));
}

/* The number of scalars in the first `member_count` members of `type`. */
static size_t count_leading_scalars(LLVMTypeRef type, size_t member_count)
{
	size_t count = 0;

	if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
		return member_count * count_scalars(LLVMGetElementType(type));
	for (size_t i = 0; i < member_count; i++)
		count += count_scalars(get_member_type(type, i));
	return count;
}

size_t count_scalars(LLVMTypeRef type)
{
	return is_scalar_type(type) ? 1 : count_leading_scalars(type, count_members(type));
}

uint64_t get_constant_bits(const struct emitter *emitter, LLVMValueRef constant)
{
	LLVMTypeRef type = LLVMTypeOf(constant);

	return LLVMConstIntGetZExtValue(
		LLVMConstBitCast(constant, LLVMIntTypeInContext(LLVMGetTypeContext(type),
								get_bit_width(emitter, type))));
}

struct operand *allocate_operands(struct emitter *emitter, LLVMTypeRef type)
{
	struct operand *operands =
		check_allocation(calloc(count_scalars(type) + 1, sizeof(*operands)));

	buffer_add(&emitter->allocations, SPAN_OF(operands));
	check_buffer(&emitter->allocations);
	return operands;
}

static struct operand select_scalar_constant(struct emitter *emitter, LLVMValueRef constant)
{
	enum hsail_type type = get_hsail_type(emitter, LLVMTypeOf(constant));

	if (LLVMIsAGlobalVariable(constant))
		return get_variable_address(emitter, constant);
	if (emitter->has_failed || LLVMIsUndef(constant) || LLVMIsNull(constant))
		return make_constant(type, 0);
	if (LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant))
		return make_constant(type, get_constant_bits(emitter, constant));
	emitter_reject(emitter, "it takes the address of '%.*s'",
		       SPAN_ARGS(value_get_name(constant)));
	return make_constant(type, 0);
}

static void copy_operands(struct operand *destination, struct emitter *emitter, LLVMValueRef value)
{
	memcpy(destination, get_operands(emitter, value),
	       count_scalars(LLVMTypeOf(value)) * sizeof(*destination));
}

/* A constant expression is computed at each use, since no one of them dominates the others. */
const struct operand *get_operands(struct emitter *emitter, LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);
	struct operand *operands;

	if (!LLVMIsConstant(value))
		return pointer_map_get(&emitter->values, value);
	if (LLVMIsAConstantExpr(value))
		return select_operation(emitter, value);
	operands = allocate_operands(emitter, type);
	if (is_scalar_type(type))
		*operands = select_scalar_constant(emitter, value);
	else
		for (size_t i = 0; i < count_members(type); i++)
			copy_operands(operands + count_leading_scalars(type, i), emitter,
				      LLVMGetAggregateElement(value, i));
	return operands;
}

struct operand materialise_operand(struct emitter *emitter, struct operand operand)
{
	enum hsail_type type = operand.type;

	if (operand.variable)
		return code_add(&emitter->code, type, SOURCES(operand_as_address(operand)),
				"lda%s_%s", operand.variable->segment, type_get_name(type));
	if (!operand.reg || !operand.constant)
		return operand;
	return code_add(
		&emitter->code, type,
		SOURCES({ type, .reg = operand.reg }, make_constant(type, operand.constant)),
		"add_%s", type_get_name(type));
}

struct operand get_source(struct emitter *emitter, LLVMValueRef user, unsigned index)
{
	return materialise_operand(emitter, *get_operands(emitter, LLVMGetOperand(user, index)));
}

void get_sources(struct emitter *emitter, LLVMValueRef user, struct operand sources[MAX_SOURCES])
{
	int count = LLVMGetNumOperands(user) - !!LLVMIsACallInst(user);

	for (int i = 0; i < MIN(count, MAX_SOURCES); i++)
		sources[i] = get_source(emitter, user, i);
}

/* The index of the first scalar of the member that `access` inserts or extracts. */
static size_t find_member(struct emitter *emitter, LLVMValueRef access)
{
	LLVMTypeRef type = LLVMTypeOf(LLVMGetOperand(access, 0));
	size_t position = 0;

	if (LLVMGetTypeKind(type) == LLVMVectorTypeKind) {
		struct operand lane = get_source(emitter, access, LLVMGetNumOperands(access) - 1);

		if (!is_constant(lane))
			emitter_reject_value(emitter, access);
		return MIN(lane.constant, count_members(type) - 1);
	}
	for (unsigned i = 0; i < LLVMGetNumIndices(access); i++) {
		position += count_leading_scalars(type, LLVMGetIndices(access)[i]);
		type = get_member_type(type, LLVMGetIndices(access)[i]);
	}
	return position;
}

static void select_conditional_moves(struct emitter *emitter, LLVMValueRef select,
				     struct operand *results)
{
	struct operand condition = get_source(emitter, select, 0);
	const struct operand *if_true = get_operands(emitter, LLVMGetOperand(select, 1));
	const struct operand *if_false = get_operands(emitter, LLVMGetOperand(select, 2));

	for (size_t i = 0; i < count_scalars(LLVMTypeOf(select)); i++) {
		struct operand first = materialise_operand(emitter, if_true[i]);
		struct operand second = materialise_operand(emitter, if_false[i]);

		results[i] = code_add(
			&emitter->code, first.type,
			SOURCES(condition, operand_as_bits(first), operand_as_bits(second)),
			"cmov_%s", type_get_bit_name(first.type));
	}
}

static struct operand select_scalar_operation(struct emitter *emitter, LLVMValueRef value,
					      LLVMOpcode opcode)
{
	switch (opcode) {
	case LLVMAlloca:
		return get_variable_address(emitter, value);
	case LLVMGetElementPtr:
		return select_element_address(emitter, value);
	case LLVMICmp:
		return select_integer_comparison(emitter, value);
	case LLVMFCmp:
		return select_float_comparison(emitter, value);
	case LLVMFNeg:
		return select_float_operation(emitter, value, "neg", false);
	case LLVMAtomicRMW:
		return select_atomic_update(emitter, value);
	case LLVMCall:
		return select_call(emitter, value);
	default:
		return LLVMGetNumOperands(value) == 1 ? select_cast(emitter, value, opcode)
						      : select_binary(emitter, value, opcode);
	}
}

const struct operand *select_operation(struct emitter *emitter, LLVMValueRef value)
{
	LLVMOpcode opcode =
		LLVMIsConstant(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
	struct operand *results = allocate_operands(emitter, LLVMTypeOf(value));

	switch (opcode) {
	case LLVMFreeze:
		return get_operands(emitter, LLVMGetOperand(value, 0));
	case LLVMExtractElement:
	case LLVMExtractValue:
		return get_operands(emitter, LLVMGetOperand(value, 0)) +
		       find_member(emitter, value);
	case LLVMInsertElement:
	case LLVMInsertValue:
		copy_operands(results, emitter, LLVMGetOperand(value, 0));
		copy_operands(results + find_member(emitter, value), emitter,
			      LLVMGetOperand(value, 1));
		break;
	case LLVMBitCast:
		select_bitcast(emitter, value, results);
		break;
	case LLVMSelect:
		select_conditional_moves(emitter, value, results);
		break;
	case LLVMLoad:
		select_load(emitter, value, results);
		break;
	case LLVMStore:
		select_store(emitter, value);
		break;
	case LLVMAtomicCmpXchg:
		select_compare_exchange(emitter, value, results);
		break;
	case LLVMFence:
		select_fence(emitter, value);
		break;
	default:
		if (is_scalar_type(LLVMTypeOf(value)) || opcode == LLVMCall)
			*results = select_scalar_operation(emitter, value, opcode);
		else
			emitter_reject_value(emitter, value);
	}
	return results;
}
