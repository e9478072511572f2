/* Addresses, and the memory accesses that are not atomic. */
#include <inttypes.h>

#include "internal/util.h"
#include "worker/backend/hsail/emitter.h"

constexpr uint64_t MAX_UNROLLED_ACCESSES = 32;

const char *get_segment_modifier(struct emitter *emitter, LLVMValueRef pointer)
{
	unsigned address_space = LLVMGetPointerAddressSpace(LLVMTypeOf(pointer));

	switch (address_space) {
	case GPU_GENERIC:
		return "";
	/* A constant pointer may be a kernel argument, which the readonly segment cannot be. */
	case GPU_GLOBAL:
	case GPU_CONSTANT:
		return "_global";
	case GPU_LOCAL:
		return "_group";
	case GPU_PRIVATE:
		return "_private";
	default:
		emitter_reject(emitter, "there is no segment for address space %u", address_space);
		return "";
	}
}

static struct operand add_offset(struct operand address, uint64_t offset)
{
	address.constant = make_constant(address.type, address.constant + offset).constant;
	return address;
}

static struct operand add_scaled_index(struct emitter *emitter, struct operand address,
				       struct operand index, uint64_t scale)
{
	enum hsail_type type = address.type;
	struct operand base = { type, .reg = address.reg }, factor = make_constant(type, scale);

	if (is_constant(index))
		return add_offset(address, index.constant * scale);
	if (scale != 1 && base.reg)
		index = code_add(&emitter->code, type, SOURCES(index, factor, base), "mad_%s",
				 type_get_name(type));
	else if (scale != 1 || base.reg)
		index = code_add(&emitter->code, type, SOURCES(index, base.reg ? base : factor),
				 "%s_%s", base.reg ? "add" : "mul", type_get_name(type));
	address.reg = index.reg;
	return address;
}

struct operand select_element_address(struct emitter *emitter, LLVMValueRef value)
{
	struct operand address = *get_operands(emitter, LLVMGetOperand(value, 0));
	unsigned width = get_bit_width(emitter, LLVMTypeOf(value));
	LLVMTypeRef type = LLVMGetGEPSourceElementType(value);

	for (int i = 1; i < LLVMGetNumOperands(value); i++) {
		struct operand index = resize_integer(
			emitter, get_source(emitter, value, i),
			get_bit_width(emitter, LLVMTypeOf(LLVMGetOperand(value, i))), width, true);

		if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
			address = add_offset(address,
					     get_member_offset(emitter, type, index.constant));
			type = get_member_type(type, index.constant);
			continue;
		}
		if (i > 1)
			type = LLVMGetElementType(type);
		address = add_scaled_index(emitter, address, index,
					   LLVMABISizeOfType(emitter->layout, type));
	}
	return address;
}

static struct memory_access make_access(struct emitter *emitter, LLVMValueRef pointer,
					uint64_t alignment)
{
	return (struct memory_access){ get_segment_modifier(emitter, pointer),
				       *get_operands(emitter, pointer), alignment };
}

static struct memory_access advance_access(struct memory_access access, uint64_t offset)
{
	access.address = add_offset(access.address, offset);
	if (offset)
		access.alignment = MIN(access.alignment, offset & -offset);
	return access;
}

/* `size` is 1, 2, 4 or 8 bytes. With a `source`, this is a store. */
static struct operand add_access(struct emitter *emitter, struct memory_access access,
				 enum hsail_type type, unsigned size, struct operand source)
{
	struct operand address = operand_as_address(access.address);

	return code_add(&emitter->code, source.type ? TYPE_NONE : type,
			source.type ? SOURCES(source, address) : SOURCES(address),
			"%s%s_align(%" PRIu64 ")_%c%u", source.type ? "st" : "ld", access.segment,
			MIN(access.alignment, MAX_ALIGNMENT), *type_get_name(type), 8 * size);
}

/* An integer of 3, 5, 6 or 7 bytes is accessed in single bytes. */
static bool is_access_size(unsigned size)
{
	return powerof2(size);
}

static struct operand load_scalar(struct emitter *emitter, struct memory_access access,
				  LLVMTypeRef scalar_type)
{
	enum hsail_type type = get_hsail_type(emitter, scalar_type);
	unsigned width = get_bit_width(emitter, scalar_type), size = howmany(width, 8);
	struct operand result = make_constant(type, 0);

	if (is_access_size(size)) {
		result = add_access(emitter, access, MAX(type, TYPE_U32), size, (struct operand){});
		return resize_integer(emitter, result, 8 * size, width, false);
	}
	while (size--) {
		struct operand byte = add_access(emitter, advance_access(access, size), TYPE_U32, 1,
						 (struct operand){});

		byte = resize_integer(emitter, byte, 8, width, false);
		result = code_add(&emitter->code, type,
				  SOURCES(result, make_constant(type, 256), byte), "mad_%s",
				  type_get_name(type));
	}
	return resize_integer(emitter, result, roundup(width, 8), width, false);
}

static void store_scalar(struct emitter *emitter, struct memory_access access,
			 LLVMTypeRef scalar_type, struct operand source)
{
	unsigned width = get_bit_width(emitter, scalar_type), size = howmany(width, 8);

	source = materialise_operand(emitter, source);
	if (is_access_size(size)) {
		if (source.type == TYPE_B1)
			source = resize_integer(emitter, source, 1, 8, false);
		add_access(emitter, access, source.type, size, source);
		return;
	}
	for (unsigned i = 0; i < size; i++) {
		struct operand byte = code_add(&emitter->code, source.type,
					       SOURCES(source, make_constant(TYPE_U32, 8ull * i)),
					       "shr_%s", type_get_name(source.type));

		add_access(emitter, advance_access(access, i), TYPE_U32, 1,
			   resize_integer(emitter, byte, width, 8, false));
	}
}

/* Loads `results` if it is not null, and otherwise stores `sources`. */
static void access_scalars(struct emitter *emitter, struct memory_access access, LLVMTypeRef type,
			   struct operand *results, const struct operand *sources)
{
	if (is_scalar_type(type) && results) {
		*results = load_scalar(emitter, access, type);
	} else if (is_scalar_type(type)) {
		store_scalar(emitter, access, type, *sources);
	} else if (LLVMGetTypeKind(type) == LLVMVectorTypeKind &&
		   get_bit_width(emitter, LLVMGetElementType(type)) !=
			   8 * get_member_offset(emitter, type, 1)) {
		emitter_reject(emitter, "it accesses a vector of packed %u-bit lanes",
			       get_bit_width(emitter, LLVMGetElementType(type)));
	} else {
		for (size_t i = 0, position = 0; i < count_members(type); i++) {
			access_scalars(emitter,
				       advance_access(access, get_member_offset(emitter, type, i)),
				       get_member_type(type, i),
				       results ? results + position : nullptr,
				       results ? nullptr : sources + position);
			position += count_scalars(get_member_type(type, i));
		}
	}
}

void emit_load(struct emitter *emitter, struct memory_access access, LLVMTypeRef type,
	       struct operand *results)
{
	access_scalars(emitter, access, type, results, nullptr);
}

void select_load(struct emitter *emitter, LLVMValueRef load, struct operand *results)
{
	if (is_atomic_access(emitter, load))
		*results = select_atomic_load(emitter, load);
	else
		emit_load(emitter,
			  make_access(emitter, LLVMGetOperand(load, 0), LLVMGetAlignment(load)),
			  LLVMTypeOf(load), results);
}

void select_store(struct emitter *emitter, LLVMValueRef store)
{
	LLVMValueRef value = LLVMGetOperand(store, 0);
	struct memory_access access;

	if (is_atomic_access(emitter, store)) {
		select_atomic_store(emitter, store);
		return;
	}
	access = make_access(emitter, LLVMGetOperand(store, 1), LLVMGetAlignment(store));
	access_scalars(emitter, access, LLVMTypeOf(value), nullptr, get_operands(emitter, value));
}

/* The state of llvm.memcpy or llvm.memset. */
struct transfer {
	struct memory_access destination, source;
	struct operand pattern; /* for llvm.memset only */
	unsigned element_size;
};

static struct memory_access get_argument_access(struct emitter *emitter, LLVMValueRef call,
						unsigned index)
{
	LLVMAttributeRef alignment =
		LLVMGetCallSiteEnumAttribute(call, index + 1, attribute_get_kind("align"));

	return make_access(emitter, LLVMGetOperand(call, index),
			   alignment ? LLVMGetEnumAttributeValue(alignment) : 1);
}

static struct memory_access index_access(struct emitter *emitter, struct memory_access access,
					 struct operand index, unsigned element_size)
{
	if (is_constant(index))
		return advance_access(access, index.constant);
	if (access.address.type == TYPE_U32)
		index = resize_integer(emitter, index, 64, 32, false);
	access.address = add_scaled_index(emitter, access.address, index, 1);
	access.alignment = element_size;
	return access;
}

/* `offset` counts bytes, and has 64 bits. */
static void transfer_element(struct emitter *emitter, const struct transfer *transfer,
			     struct operand offset)
{
	unsigned size = transfer->element_size;
	struct operand value = transfer->pattern;

	if (!value.type)
		value = add_access(emitter, index_access(emitter, transfer->source, offset, size),
				   get_integer_type(8 * size), size, (struct operand){});
	add_access(emitter, index_access(emitter, transfer->destination, offset, size), value.type,
		   size, value);
}

static void emit_transfer_loop(struct emitter *emitter, const struct transfer *transfer,
			       struct operand size)
{
	struct code *code = &emitter->code;
	struct operand offset = code_new_register(code, TYPE_U64);
	struct operand step = make_constant(TYPE_U64, transfer->element_size);
	unsigned header = code_new_label(code), end = code_new_label(code);

	code_add_move(code, offset, make_constant(TYPE_U64, 0));
	code_add_label(code, header);
	code_add_branch(code, code_add(code, TYPE_B1, SOURCES(offset, size), "cmp_eq_b1_u64"), end);
	transfer_element(emitter, transfer, offset);
	code_add_move(code, offset, code_add(code, TYPE_U64, SOURCES(offset, step), "add_u64"));
	code_add_branch(code, (struct operand){}, header);
	code_add_label(code, end);
}

void select_block_transfer(struct emitter *emitter, LLVMValueRef call, bool is_copy)
{
	struct transfer transfer = { get_argument_access(emitter, call, 0) };
	struct operand size = resize_integer(
		emitter, get_source(emitter, call, 2),
		get_bit_width(emitter, LLVMTypeOf(LLVMGetOperand(call, 2))), 64, false);
	/* Its lowest set bit is the largest size that divides each of these. */
	uint64_t divisors = 8 | transfer.destination.alignment | (size.reg ? 1 : size.constant);

	if (is_copy) {
		transfer.source = get_argument_access(emitter, call, 1);
		divisors |= transfer.source.alignment;
	} else {
		transfer.pattern = get_source(emitter, call, 1);
		divisors |= !is_constant(transfer.pattern);
	}
	transfer.element_size = divisors & -divisors;
	if (!is_copy && is_constant(transfer.pattern))
		transfer.pattern = resize_integer(
			emitter,
			make_constant(TYPE_U64, transfer.pattern.constant * (UINT64_MAX / 255)), 64,
			8 * transfer.element_size, false);
	if (size.reg || size.constant / transfer.element_size > MAX_UNROLLED_ACCESSES)
		emit_transfer_loop(emitter, &transfer, size);
	else
		for (uint64_t offset = 0; offset < size.constant; offset += transfer.element_size)
			transfer_element(emitter, &transfer, make_constant(TYPE_U64, offset));
}
