/* Atomic instructions and fences (PRM 6.6 to 6.9). */
#include "internal/util.h"
#include "worker/backend/hsail/emitter.h"

static const struct {
	const char *name;
	char type_letter;
} updates[] = {
	[LLVMAtomicRMWBinOpXchg] = { "exch", 'b' },
	[LLVMAtomicRMWBinOpAdd] = { "add", 'u' },
	[LLVMAtomicRMWBinOpSub] = { "sub", 'u' },
	[LLVMAtomicRMWBinOpAnd] = { "and", 'b' },
	[LLVMAtomicRMWBinOpOr] = { "or", 'b' },
	[LLVMAtomicRMWBinOpXor] = { "xor", 'b' },
	[LLVMAtomicRMWBinOpMax] = { "max", 's' },
	[LLVMAtomicRMWBinOpMin] = { "min", 's' },
	[LLVMAtomicRMWBinOpUMax] = { "max", 'u' },
	[LLVMAtomicRMWBinOpUMin] = { "min", 'u' },
	[LLVMAtomicRMWBinOpUIncWrap] = { "wrapinc", 'u' },
	[LLVMAtomicRMWBinOpUDecWrap] = { "wrapdec", 'u' },
};

enum memory_order { RELAXED, ACQUIRE, RELEASE, ACQUIRE_RELEASE = ACQUIRE | RELEASE };

/* HSAIL's acquire and release are sequentially consistent. */
static const char *const order_names[] = { "rlx", "scacq", "screl", "scar" };

static enum memory_order convert_ordering(LLVMAtomicOrdering ordering)
{
	switch (ordering) {
	case LLVMAtomicOrderingAcquire:
		return ACQUIRE;
	case LLVMAtomicOrderingRelease:
		return RELEASE;
	case LLVMAtomicOrderingAcquireRelease:
	case LLVMAtomicOrderingSequentiallyConsistent:
		return ACQUIRE_RELEASE;
	default:
		return RELAXED;
	}
}

/* `is_group_limited` is for the group segment, which no other work-group can access. */
static const char *get_scope_name(LLVMValueRef instruction, bool is_group_limited)
{
	static const char *const scopes[][2] = {
		{ "singlethread", "wave" }, { "singlethread-one-as", "wave" },
		{ "wavefront", "wave" },    { "wavefront-one-as", "wave" },
		{ "workgroup", "wg" },	    { "workgroup-one-as", "wg" },
		{ "agent", "agent" },	    { "agent-one-as", "agent" },
	};
	LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(instruction));

	if (is_group_limited)
		return "wg";
	for (size_t i = 0; LLVMIsAtomic(instruction) && i < ARRAY_SIZE(scopes); i++)
		if (LLVMGetAtomicSyncScopeID(instruction) ==
		    LLVMGetSyncScopeID(context, scopes[i][0], strlen(scopes[i][0])))
			return scopes[i][1];
	return "system";
}

static LLVMValueRef get_pointer(LLVMValueRef access)
{
	return LLVMGetOperand(access, LLVMIsAStoreInst(access) ? 1 : 0);
}

static LLVMTypeRef get_value_type(LLVMValueRef access)
{
	if (LLVMIsALoadInst(access))
		return LLVMTypeOf(access);
	return LLVMTypeOf(LLVMGetOperand(access, LLVMIsAStoreInst(access) ? 0 : 1));
}

static unsigned get_address_space(LLVMValueRef access)
{
	return LLVMGetPointerAddressSpace(LLVMTypeOf(get_pointer(access)));
}

static bool has_atomic_type(struct emitter *emitter, LLVMValueRef access)
{
	LLVMTypeRef type = get_value_type(access);
	unsigned width = get_bit_width(emitter, type);

	return is_scalar_type(type) && (width == 32 || width == 64) &&
	       8 * LLVMGetAlignment(access) >= width;
}

/*
 * HSAIL has no volatile access. A relaxed atomic one keeps a finaliser from merging accesses to
 * shared memory, or moving them out of a loop. A flat address may be private, where it is invalid.
 */
bool is_atomic_access(struct emitter *emitter, LLVMValueRef access)
{
	unsigned address_space = get_address_space(access);

	if (LLVMIsAtomic(access))
		return address_space != GPU_PRIVATE;
	return LLVMGetVolatile(access) && has_atomic_type(emitter, access) &&
	       (address_space == GPU_GLOBAL || address_space == GPU_LOCAL);
}

/* The sources after the address are the operands of `access` other than its pointer. */
static struct operand add_atomic(struct emitter *emitter, LLVMValueRef access,
				 const char *operation, char type_letter, enum memory_order order)
{
	LLVMValueRef pointer = get_pointer(access);
	bool is_store = LLVMIsAStoreInst(access);
	struct operand sources[MAX_SOURCES + 1] = { operand_as_address(
		*get_operands(emitter, pointer)) };

	if (!has_atomic_type(emitter, access) || get_address_space(access) == GPU_PRIVATE)
		emitter_reject_value(emitter, access);
	for (int i = 1; i < LLVMGetNumOperands(access); i++)
		sources[i] = operand_as_bits(get_source(emitter, access, i - is_store));
	return code_add(&emitter->code,
			is_store ? TYPE_NONE : get_hsail_type(emitter, get_value_type(access)),
			sources, "atomic%s_%s%s_%s_%s_%c%u", is_store ? "noret" : "", operation,
			get_segment_modifier(emitter, pointer), order_names[order],
			get_scope_name(access, get_address_space(access) == GPU_LOCAL), type_letter,
			get_bit_width(emitter, get_value_type(access)));
}

struct operand select_atomic_load(struct emitter *emitter, LLVMValueRef load)
{
	return add_atomic(emitter, load, "ld", 'b',
			  convert_ordering(LLVMGetOrdering(load)) & ACQUIRE);
}

void select_atomic_store(struct emitter *emitter, LLVMValueRef store)
{
	add_atomic(emitter, store, "st", 'b', convert_ordering(LLVMGetOrdering(store)) & RELEASE);
}

struct operand select_atomic_update(struct emitter *emitter, LLVMValueRef update)
{
	LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(update);

	if (operation >= ARRAY_SIZE(updates) || !updates[operation].name) {
		emitter_reject_value(emitter, update);
		return (struct operand){};
	}
	return add_atomic(emitter, update, updates[operation].name, updates[operation].type_letter,
			  convert_ordering(LLVMGetOrdering(update)));
}

void select_compare_exchange(struct emitter *emitter, LLVMValueRef exchange,
			     struct operand results[2])
{
	struct operand expected = get_source(emitter, exchange, 1);

	results[0] = add_atomic(emitter, exchange, "cas", 'b',
				convert_ordering(LLVMGetCmpXchgSuccessOrdering(exchange)) |
					convert_ordering(LLVMGetCmpXchgFailureOrdering(exchange)));
	results[1] = code_add(&emitter->code, TYPE_B1, SOURCES(results[0], expected),
			      "cmp_eq_b1_%s", type_get_name(expected.type));
}

void select_fence(struct emitter *emitter, LLVMValueRef fence)
{
	code_add(&emitter->code, TYPE_NONE, SOURCES(), "memfence_%s_%s",
		 order_names[convert_ordering(LLVMGetOrdering(fence))],
		 get_scope_name(fence, false));
}
