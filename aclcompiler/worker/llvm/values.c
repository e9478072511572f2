#include "worker/llvm/values.h"

#include <stdio.h>
#include <stdlib.h>

#include "worker/llvm/job.h"

static LLVMValueRef get_first_instruction(LLVMBasicBlockRef block)
{
	return block ? LLVMGetFirstInstruction(block) : nullptr;
}

LLVMValueRef function_get_first_instruction(LLVMValueRef function)
{
	return get_first_instruction(LLVMGetFirstBasicBlock(function));
}

LLVMValueRef instruction_get_next(LLVMValueRef instruction)
{
	return LLVMGetNextInstruction(instruction)
		       ?: get_first_instruction(
				  LLVMGetNextBasicBlock(LLVMGetInstructionParent(instruction)));
}

bool function_is_kernel(LLVMValueRef function)
{
	unsigned convention = LLVMGetFunctionCallConv(function);

	return !LLVMIsDeclaration(function) &&
	       (convention == LLVMAMDGPUKERNELCallConv || convention == LLVMSPIRKERNELCallConv);
}

struct span function_get_attribute(LLVMValueRef function, const char *name)
{
	LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
		function, LLVMAttributeFunctionIndex, name, strlen(name));
	unsigned size = 0;
	const char *value = attribute ? LLVMGetStringAttributeValue(attribute, &size) : nullptr;

	return (struct span){ value, size };
}

void function_set_attribute(LLVMValueRef function, const char *name, const char *value)
{
	LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));

	LLVMAddAttributeAtIndex(
		function, LLVMAttributeFunctionIndex,
		LLVMCreateStringAttribute(context, name, strlen(name), value, strlen(value)));
}

void function_remove_attribute(LLVMValueRef function, const char *name)
{
	LLVMRemoveStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, name, strlen(name));
}

LLVMAttributeRef attribute_find(LLVMValueRef function, unsigned index, const char *name)
{
	return LLVMGetEnumAttributeAtIndex(function, index, attribute_get_kind(name));
}

void attribute_add(LLVMValueRef function, unsigned index, const char *name)
{
	LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));

	LLVMAddAttributeAtIndex(function, index,
				LLVMCreateEnumAttribute(context, attribute_get_kind(name), 0));
}

void attribute_remove(LLVMValueRef function, unsigned index, const char *name)
{
	LLVMRemoveEnumAttributeAtIndex(function, index, attribute_get_kind(name));
}

void attribute_copy_all(LLVMValueRef from, LLVMValueRef to, unsigned index)
{
	unsigned count = LLVMGetAttributeCountAtIndex(from, index);
	LLVMAttributeRef *attributes = check_allocation(calloc(count + 1, sizeof(*attributes)));

	LLVMGetAttributesAtIndex(from, index, attributes);
	for (unsigned i = 0; i < count; i++)
		LLVMAddAttributeAtIndex(to, index, attributes[i]);
	free(attributes);
}

void function_force_inlining(LLVMValueRef function)
{
	attribute_remove(function, LLVMAttributeFunctionIndex, "optnone");
	attribute_remove(function, LLVMAttributeFunctionIndex, "noinline");
	attribute_add(function, LLVMAttributeFunctionIndex, "alwaysinline");
}

void function_freeze_conversions(LLVMValueRef function)
{
	LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetValueContext(function));

	for_each_instruction(instruction, function) {
		LLVMValueRef frozen;

		if (!LLVMIsAFPToSIInst(instruction) && !LLVMIsAFPToUIInst(instruction))
			continue;
		LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(instruction));
		frozen = LLVMBuildFreeze(builder, instruction, "");
		LLVMReplaceAllUsesWith(instruction, frozen);
		LLVMSetOperand(frozen, 0, instruction);
	}
	LLVMDisposeBuilder(builder);
}

LLVMAttributeRef parameter_get_attribute(LLVMValueRef function, unsigned index, const char *name)
{
	return attribute_find(function, index + 1, name);
}

LLVMTypeRef parameter_get_value_type(LLVMValueRef function, unsigned index)
{
	LLVMAttributeRef pointee = parameter_get_attribute(function, index, "byval")
					   ?: parameter_get_attribute(function, index, "byref");

	return pointee ? LLVMGetTypeAttributeValue(pointee)
		       : LLVMTypeOf(LLVMGetParam(function, index));
}

LLVMValueRef function_get_metadata(LLVMValueRef function, const char *kind)
{
	LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
	unsigned kind_id = LLVMGetMDKindIDInContext(context, kind, strlen(kind));
	size_t count;
	LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(function, &count);
	LLVMValueRef node = nullptr;

	for (size_t i = 0; i < count; i++)
		if (LLVMValueMetadataEntriesGetKind(entries, i) == kind_id)
			node = LLVMMetadataAsValue(context,
						   LLVMValueMetadataEntriesGetMetadata(entries, i));
	LLVMDisposeValueMetadataEntries(entries);
	return node;
}

/* LLVMMDNodeInContext() would turn a node of one constant into the bare constant. */
void function_set_metadata(LLVMValueRef function, struct span kind, LLVMValueRef *operands,
			   unsigned count)
{
	LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
	LLVMMetadataRef *list = check_allocation(calloc(count + 1, sizeof(*list)));

	for (unsigned i = 0; i < count; i++)
		list[i] = operands[i] ? LLVMValueAsMetadata(operands[i]) : nullptr;
	LLVMGlobalSetMetadata(function, LLVMGetMDKindIDInContext(context, kind.data, kind.size),
			      LLVMMDNodeInContext2(context, list, count));
	free(list);
}

LLVMValueRef node_get_operand(LLVMValueRef node, unsigned index)
{
	return node && index < LLVMGetMDNodeNumOperands(node) ? LLVMGetOperand(node, index)
							      : nullptr;
}

struct span node_get_string(LLVMValueRef node, unsigned index)
{
	LLVMValueRef operand = node_get_operand(node, index);
	unsigned size = 0;
	const char *text = operand ? LLVMGetMDString(operand, &size) : nullptr;

	return (struct span){ text ? text : "", size };
}

uint64_t node_get_integer(LLVMValueRef node, unsigned index)
{
	LLVMValueRef operand = node_get_operand(node, index);

	return operand && LLVMIsAConstantInt(operand) ? LLVMConstIntGetZExtValue(operand) : 0;
}

struct span value_get_name(LLVMValueRef value)
{
	struct span name;

	name.data = LLVMGetValueName2(value, &name.size);
	return name;
}

void type_format_opencl_name(LLVMTypeRef type, bool is_signed, char name[TYPE_NAME_SIZE])
{
	LLVMTypeRef scalar = type_get_scalar(type);
	LLVMTypeKind kind = LLVMGetTypeKind(scalar);
	unsigned bits = kind == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(scalar) : 0;
	const char *scalar_name = kind == LLVMHalfTypeKind     ? "half"
				  : kind == LLVMDoubleTypeKind ? "double"
							       : "float";

	if (bits)
		scalar_name = bits == 8	   ? "char"
			      : bits == 16 ? "short"
			      : bits == 32 ? "int"
					   : "long";
	snprintf(name, TYPE_NAME_SIZE, "%s%s%.0u", bits && !is_signed ? "u" : "", scalar_name,
		 scalar == type ? 0 : LLVMGetVectorSize(type));
}

struct span function_get_builtin_name(LLVMValueRef function)
{
	struct span name = function ? value_get_name(function) : (struct span){};

	if (!span_strip(&name, "_Z", ""))
		return (struct span){};
	return span_slice(name, strspn(name.data, "0123456789"), span_parse_decimal(name));
}
