/*
 * 32-bit SPIR runs with 64-bit pointers, while its size_t arithmetic stays 32-bit; and a GPU's
 * local pointers are 32-bit. That is right unless a pointer's size is built into the code: in an
 * integer, a byte offset or a byte count.
 */
#include "worker/frontend/spir/spir.h"
#include "worker/llvm/values.h"

static LLVMTypeRef get_innermost_element(LLVMTypeRef type)
{
	while (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
		type = LLVMGetElementType(type);
	return type_get_scalar(type);
}

/* Whether `type` is a pointer whose size changes, or an array of them. */
static bool has_pointer_elements(LLVMTypeRef type, bool is_32_bit)
{
	type = get_innermost_element(type);
	if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
		return is_32_bit || LLVMGetPointerAddressSpace(type) == SPIR_LOCAL;
	/* Clang's images and events become pointers. */
	return is_32_bit && LLVMGetTypeKind(type) == LLVMTargetExtTypeKind;
}

static bool has_pointer_member(LLVMTypeRef type, bool is_32_bit)
{
	type = get_innermost_element(type);
	if (LLVMGetTypeKind(type) != LLVMStructTypeKind)
		return false;
	for (unsigned i = 0; i < LLVMCountStructElementTypes(type); i++) {
		LLVMTypeRef member = LLVMStructGetTypeAtIndex(type, i);

		if (has_pointer_elements(member, is_32_bit) ||
		    has_pointer_member(member, is_32_bit))
			return true;
	}
	return false;
}

/* Applies to instructions and to constant expressions. */
static bool has_opcode(LLVMValueRef value, LLVMOpcode opcode)
{
	return opcode == (LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value)
						     : LLVMGetInstructionOpcode(value));
}

/* The type that `value` lays out, loads or stores in memory; otherwise, its own type. */
static LLVMTypeRef get_memory_type(LLVMValueRef value)
{
	if (LLVMIsAAllocaInst(value))
		return LLVMGetAllocatedType(value);
	if (LLVMIsAGlobalVariable(value))
		return LLVMGlobalGetValueType(value);
	if (has_opcode(value, LLVMGetElementPtr))
		return LLVMGetGEPSourceElementType(value);
	return LLVMTypeOf(LLVMIsAStoreInst(value) ? LLVMGetOperand(value, 0) : value);
}

/* Whether the pointers at `address` are accessed as bytes or as integers. */
static bool is_accessed_untyped(LLVMValueRef address, bool is_32_bit)
{
	for (LLVMUseRef use = LLVMGetFirstUse(address); use; use = LLVMGetNextUse(use)) {
		LLVMValueRef user = LLVMGetUser(use);
		bool is_gep = has_opcode(user, LLVMGetElementPtr);
		bool derives_address = is_gep || has_opcode(user, LLVMBitCast) ||
				       has_opcode(user, LLVMAddrSpaceCast);
		bool is_typed_access =
			is_gep || LLVMIsALoadInst(user) ||
			(LLVMIsAStoreInst(user) && LLVMGetOperand(user, 1) == address);

		if (LLVMIsAMemIntrinsic(user))
			return true;
		if (is_typed_access && !has_pointer_elements(get_memory_type(user), is_32_bit))
			return true;
		if (derives_address && is_accessed_untyped(user, is_32_bit))
			return true;
	}
	return false;
}

/* LLVM reads an old bitcast between address spaces as a cast through i64, which loses nothing. */
static bool is_narrow_pointer_cast(LLVMValueRef value)
{
	return has_opcode(value, LLVMIntToPtr) && !LLVMIsAConstantInt(LLVMGetOperand(value, 0)) &&
	       LLVMGetIntTypeWidth(type_get_scalar(LLVMTypeOf(LLVMGetOperand(value, 0)))) < 64;
}

/* `value` is a global variable or an instruction. `owner` is named in the message. */
static acl_error check_value(LLVMValueRef value, LLVMValueRef owner, bool is_32_bit)
{
	bool is_variable = LLVMIsAAllocaInst(value) || LLVMIsAGlobalVariable(value);
	bool casts_integer = is_narrow_pointer_cast(value);
	LLVMTypeRef type = get_memory_type(value);
	const char *construct = nullptr;

	for (int i = 0; i < LLVMGetNumOperands(value); i++)
		casts_integer |= is_narrow_pointer_cast(LLVMGetOperand(value, i));
	if (is_32_bit && casts_integer)
		construct = "casts an integer to a pointer";
	else if (has_pointer_member(type, is_32_bit))
		construct = "has a pointer in a struct";
	else if (is_variable && has_pointer_elements(type, is_32_bit) &&
		 is_accessed_untyped(value, is_32_bit))
		construct = "accesses stored pointers as bytes";
	if (!construct)
		return ACL_SUCCESS;
	return job_fail(
		ACL_UNSUPPORTED, "'%.*s' %s, but %s", SPAN_ARGS(value_get_name(owner)), construct,
		is_32_bit ? "this target widens the pointers of 32-bit SPIR; use 64-bit SPIR"
			  : "a GPU's local pointers are narrower than 64-bit SPIR's");
}

acl_error spir_check_pointer_sizes(LLVMModuleRef module, bool is_32_bit)
{
	acl_error err = ACL_SUCCESS;

	for_each_global(global, module)
		if (!span_has_prefix(value_get_name(global), "llvm."))
			err = err ?: check_value(global, global, is_32_bit);
	for_each_function(function, module)
		for_each_instruction(instruction, function)
			err = err ?: check_value(instruction, function, is_32_bit);
	return err;
}
