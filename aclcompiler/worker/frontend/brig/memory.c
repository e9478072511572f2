/* Loads, stores, atomics and fences: chapter 6 of the PRM. */
#include "internal/util.h"
#include "worker/frontend/brig/translator.h"

enum { ATOMIC_CAS = 2, ATOMIC_LOAD = 4, ATOMIC_STORE = 8 };
enum { ORDER_RELAXED = 1, ORDER_ACQUIRE, ORDER_RELEASE };
enum { SCOPE_WAVEFRONT = 2, SCOPE_WORK_GROUP, SCOPE_AGENT };

/* Unsigned, then signed. The three operations above have no row. */
static const LLVMAtomicRMWBinOp atomic_operations[][2] = {
#define SIGNLESS(name) { LLVMAtomicRMWBinOp##name, LLVMAtomicRMWBinOp##name }
	SIGNLESS(Add),
	SIGNLESS(And),
	[3] = SIGNLESS(Xchg),
	[5] = { LLVMAtomicRMWBinOpUMax, LLVMAtomicRMWBinOpMax },
	{ LLVMAtomicRMWBinOpUMin, LLVMAtomicRMWBinOpMin },
	SIGNLESS(Or),
	[9] = SIGNLESS(Sub),
	SIGNLESS(UDecWrap),
	SIGNLESS(UIncWrap),
	SIGNLESS(Xor),
#undef SIGNLESS
};

static LLVMValueRef get_element_pointer(const struct brig_translator *brig, LLVMValueRef pointer,
					unsigned offset)
{
	return offset ? build_byte_offset(brig, pointer,
					  LLVMConstInt(brig->spir.i32, offset, false))
		      : pointer;
}

/* On the CPU, alignment gains nothing, and a false claim of it would fault. */
static void set_alignment(const struct brig_translator *brig, LLVMValueRef access, unsigned offset)
{
	unsigned bits = brig->instruction->alignment | offset;

	LLVMSetAlignment(access, brig->spir.is_gpu ? bits & -bits : 1);
}

/* Returns null unless the instruction loads a variable that a sampler constant initialises. */
static LLVMValueRef load_sampler_constant(struct brig_translator *brig)
{
	constexpr unsigned CLK_FILTER_NEAREST = 0x10;
	uint32_t offset = brig_get_referenced_offset(brig->instruction->operands[1]);
	const struct brig_symbol *symbol =
		offset ? brig_resolve_symbol(brig, offset, BRIG_DIRECTIVE_VARIABLE) : nullptr;
	struct span fields;
	LLVMValueRef sampler;
	unsigned flags;

	if (!symbol || symbol->variable.initializer.kind != BRIG_OPERAND_SAMPLER)
		return nullptr;
	fields = symbol->variable.initializer.bytes;
	flags = (span_read_le(fields, 6, 1) & 1) |
		CLK_FILTER_NEAREST << (span_read_le(fields, 7, 1) & 1) |
		MIN(span_read_le(fields, 8, 1), 4) << 1;
	sampler = spir_call_builtin(&brig->spir, SAMPLER_INITIALIZER,
				    LLVMPointerTypeInContext(brig->spir.context, SPIR_CONSTANT),
				    SPIR_ARGS(LLVMConstInt(brig->spir.i32, flags, false)));
	return LLVMBuildPtrToInt(brig->spir.builder, sampler, brig->spir.i64, "");
}

LLVMValueRef brig_build_load(struct brig_translator *brig, const LLVMValueRef *sources)
{
	const struct brig_instruction *instruction = brig->instruction;
	LLVMValueRef sampler =
		instruction->type == BRIG_SAMP ? load_sampler_constant(brig) : nullptr;
	LLVMValueRef pointer =
		sampler ? nullptr : brig_build_pointer(brig, instruction->operands[1]);
	struct brig_entry elements[BRIG_MAX_VECTOR_SIZE];
	unsigned count = brig_split_vector(brig, instruction->operands[0], elements);

	for (unsigned i = 0; i < count; i++) {
		unsigned offset = i * brig_get_bit_count(instruction->type) / 8;
		LLVMValueRef value = sampler;

		if (!sampler) {
			value = LLVMBuildLoad2(brig->spir.builder,
					       brig_get_integer_type(brig, instruction->type),
					       get_element_pointer(brig, pointer, offset), "");
			set_alignment(brig, value, offset);
		}
		brig_write_operand(brig, elements[i], instruction->type, value);
	}
	return nullptr;
}

static void check_writable(struct brig_translator *brig)
{
	if (brig->instruction->segment == BRIG_READONLY ||
	    brig->instruction->segment == BRIG_KERNARG)
		brig_fail(brig, ACL_INVALID_BINARY, "segment %u is read-only",
			  brig->instruction->segment);
}

LLVMValueRef brig_build_store(struct brig_translator *brig, const LLVMValueRef *sources)
{
	const struct brig_instruction *instruction = brig->instruction;
	LLVMValueRef pointer = brig_build_pointer(brig, instruction->operands[1]);
	struct brig_entry elements[BRIG_MAX_VECTOR_SIZE];
	unsigned count = brig_split_vector(brig, instruction->operands[0], elements);

	check_writable(brig);
	for (unsigned i = 0; i < count; i++) {
		unsigned offset = i * brig_get_bit_count(instruction->type) / 8;
		LLVMValueRef value = brig_read_operand(brig, elements[i], instruction->type);

		set_alignment(brig,
			      LLVMBuildStore(brig->spir.builder, value,
					     get_element_pointer(brig, pointer, offset)),
			      offset);
	}
	return nullptr;
}

static unsigned get_scope_id(const struct brig_translator *brig)
{
	unsigned scope = brig->instruction->opcode == BRIG_OP_IMAGEFENCE ? SCOPE_WORK_GROUP
									 : brig->instruction->scope;
	const char *name = "";

	/* One thread of the CPU runs a whole work-group. */
	if (!brig->spir.is_gpu && scope <= SCOPE_WORK_GROUP)
		name = "singlethread";
	else if (brig->spir.is_gpu && scope <= SCOPE_AGENT)
		name = scope == SCOPE_AGENT	   ? "agent"
		       : scope == SCOPE_WORK_GROUP ? "workgroup"
						   : "wavefront";
	return LLVMGetSyncScopeID(brig->spir.context, name, strlen(name));
}

/* As with OpenCL C's builtins. Without this, LLVM turns most operations into a loop. */
static void assume_device_memory(const struct spir_builder *spir, LLVMValueRef access)
{
	static const char kind[] = "amdgpu.no.remote.memory";

	LLVMSetMetadata(access, LLVMGetMDKindIDInContext(spir->context, kind, strlen(kind)),
			LLVMMDNodeInContext(spir->context, nullptr, 0));
}

static LLVMValueRef build_atomic_access(struct brig_translator *brig, LLVMValueRef pointer,
					LLVMValueRef *values, LLVMAtomicOrdering ordering)
{
	const struct brig_instruction *instruction = brig->instruction;
	LLVMBuilderRef builder = brig->spir.builder;

	switch (instruction->operation) {
	case ATOMIC_LOAD:
		return LLVMBuildLoad2(builder, brig_get_integer_type(brig, instruction->type),
				      pointer, "");
	case ATOMIC_STORE:
		return LLVMBuildStore(builder, values[0], pointer);
	case ATOMIC_CAS:
		return LLVMBuildAtomicCmpXchg(builder, pointer, values[0], values[1], ordering,
					      ordering, false);
	default:
		return LLVMBuildAtomicRMW(builder,
					  atomic_operations[instruction->operation]
							   [brig_is_signed(instruction->type)],
					  pointer, values[0], ordering, false);
	}
}

/* HSAIL's synchronising accesses are all sequentially consistent. */
LLVMValueRef brig_build_atomic(struct brig_translator *brig, const LLVMValueRef *sources)
{
	const struct brig_instruction *instruction = brig->instruction;
	LLVMAtomicOrdering ordering = instruction->order == ORDER_RELAXED
					      ? LLVMAtomicOrderingMonotonic
					      : LLVMAtomicOrderingSequentiallyConsistent;
	bool has_result = instruction->opcode == BRIG_OP_ATOMIC;
	unsigned operation = instruction->operation;
	unsigned value_count = operation == ATOMIC_CAS ? 2 : operation != ATOMIC_LOAD;
	LLVMValueRef pointer = brig_build_pointer(brig, instruction->operands[has_result]),
		     values[2] = {}, access;

	check_writable(brig);
	if (operation >= ARRAY_SIZE(atomic_operations) ||
	    (has_result && operation == ATOMIC_STORE) ||
	    instruction->operand_count != has_result + 1 + value_count) {
		brig_fail(brig, ACL_INVALID_BINARY,
			  "atomic operation %u with %zu operands does not exist", operation,
			  instruction->operand_count);
		return nullptr;
	}
	for (unsigned i = 0; i < value_count; i++)
		values[i] = brig_read_operand(brig, instruction->operands[has_result + 1 + i],
					      instruction->type);
	access = build_atomic_access(brig, pointer, values, ordering);
	if (operation == ATOMIC_LOAD || operation == ATOMIC_STORE)
		LLVMSetOrdering(access, ordering);
	if (brig->spir.is_gpu && instruction->scope <= SCOPE_AGENT && LLVMIsAAtomicRMWInst(access))
		assume_device_memory(&brig->spir, access);
	LLVMSetAtomicSyncScopeID(access, get_scope_id(brig));
	return operation == ATOMIC_CAS ? LLVMBuildExtractValue(brig->spir.builder, access, 0, "")
				       : access;
}

LLVMValueRef brig_build_fence(struct brig_translator *brig, const LLVMValueRef *sources)
{
	unsigned order = brig->instruction->order;

	LLVMBuildFenceSyncScope(brig->spir.builder,
				order == ORDER_ACQUIRE	 ? LLVMAtomicOrderingAcquire
				: order == ORDER_RELEASE ? LLVMAtomicOrderingRelease
							 : LLVMAtomicOrderingSequentiallyConsistent,
				get_scope_id(brig), "");
	return nullptr;
}
