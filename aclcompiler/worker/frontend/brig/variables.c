/*
 * The storage of variables. Group and private addresses are 32-bit, so on the CPU they cannot be
 * pointers: such variables lie at offsets in an array of the kernel. A GPU does that only for
 * private variables. One whose address is never taken is a stack variable, which LLVM can promote.
 */
#include "internal/util.h"
#include "worker/frontend/brig/translator.h"

constexpr uint64_t MAX_GLOBAL_SIZE = 256 << 20;
constexpr uint64_t MAX_SEGMENT_SIZE = 1 << BRIG_GROUP_REGION_SHIFT;

uint64_t brig_get_variable_size(const struct brig_variable *variable)
{
	return MIN(variable->element_count, UINT32_MAX) *
	       (brig_get_bit_count(variable->element_type) / 8);
}

static bool check_size(struct brig_translator *brig, const struct brig_variable *variable,
		       uint64_t total_size, uint64_t max_size)
{
	if (total_size > max_size)
		brig_fail(brig, ACL_UNSUPPORTED,
			  "with %.*s, the segment exceeds the limit of %u MiB",
			  SPAN_ARGS(variable->name), (unsigned)(max_size >> 20));
	return total_size <= max_size;
}

/* Returns false if `constant` is neither bytes nor an alignment. */
static bool append_constant(struct brig_translator *brig, struct brig_entry constant,
			    struct buffer *bytes)
{
	unsigned alignment = brig_decode_alignment(span_read_le(constant.bytes, 4, 1));

	if (constant.kind == BRIG_OPERAND_BYTES)
		buffer_add(bytes, brig_get_data(&brig->module, constant));
	else if (constant.kind == BRIG_OPERAND_ALIGN)
		buffer_add_zeros(bytes, roundup(bytes->size, alignment) - bytes->size);
	return constant.kind == BRIG_OPERAND_BYTES || constant.kind == BRIG_OPERAND_ALIGN;
}

static LLVMValueRef build_initializer(struct brig_translator *brig,
				      const struct brig_variable *variable, uint64_t size)
{
	LLVMValueRef initializer = LLVMConstNull(LLVMArrayType2(brig->spir.i8, size));
	struct buffer bytes = {};
	bool is_data = true;

	if (variable->initializer.kind == BRIG_OPERAND_CONSTANT_LIST) {
		for (struct span list = brig_get_data(&brig->module, variable->initializer);
		     is_data && list.size && bytes.size <= size;)
			is_data = append_constant(brig, brig_take_operand(&brig->module, &list),
						  &bytes);
	} else if (variable->initializer.offset) {
		is_data = append_constant(brig, variable->initializer, &bytes);
	} else {
		return initializer;
	}
	if (!is_data)
		brig_fail(brig, ACL_UNSUPPORTED,
			  "%.*s: image constants and arrays of sampler constants are not supported",
			  SPAN_ARGS(variable->name));
	else if (check_buffer(&bytes).size != size)
		brig_fail(brig, ACL_INVALID_BINARY, "%.*s has %zu bytes, and its initializer %zu",
			  SPAN_ARGS(variable->name), (size_t)size, bytes.size);
	else
		initializer = LLVMConstStringInContext2(brig->spir.context, bytes.data, size, true);
	buffer_free(&bytes);
	return initializer;
}

static void add_global(struct brig_translator *brig, struct brig_symbol *symbol,
		       LLVMValueRef initializer, enum spir_address_space space)
{
	const struct brig_variable *variable = &symbol->variable;

	symbol->value =
		LLVMAddGlobalInAddressSpace(brig->spir.module, LLVMTypeOf(initializer), "", space);
	LLVMSetValueName2(symbol->value, variable->name.data, variable->name.size);
	LLVMSetInitializer(symbol->value, initializer);
	LLVMSetAlignment(symbol->value, variable->alignment);
	LLVMSetGlobalConstant(symbol->value, space == SPIR_CONSTANT || (space == SPIR_GLOBAL &&
									variable->is_constant));
	if (!variable->has_program_linkage || space == SPIR_LOCAL)
		LLVMSetLinkage(symbol->value, LLVMInternalLinkage);
}

static void allocate_offset(struct brig_translator *brig, struct brig_symbol *symbol,
			    struct brig_extent *extent)
{
	uint64_t offset = roundup(extent->size, symbol->variable.alignment);
	uint64_t end = offset + brig_get_variable_size(&symbol->variable);

	if (!check_size(brig, &symbol->variable, end, MAX_SEGMENT_SIZE))
		return;
	symbol->segment_offset = offset;
	*extent = (struct brig_extent){ end, MAX(extent->alignment, symbol->variable.alignment) };
}

static bool is_stack_variable(const struct brig_symbol *symbol)
{
	enum brig_segment segment = symbol->variable.segment;

	return symbol->owner && (segment == BRIG_SPILL || segment == BRIG_ARG ||
				 (segment == BRIG_PRIVATE && !symbol->is_address_taken));
}

void brig_allocate_variable(struct brig_translator *brig, struct brig_symbol *symbol,
			    struct brig_layout *layout)
{
	const struct brig_variable *variable = &symbol->variable;
	uint64_t size = brig_get_variable_size(variable);
	enum brig_segment segment = variable->segment;

	/* A load of a sampler constant does not access memory. */
	if (!variable->is_definition || is_stack_variable(symbol) ||
	    variable->initializer.kind == BRIG_OPERAND_SAMPLER)
		return;
	if (segment == BRIG_GLOBAL || segment == BRIG_READONLY) {
		brig->global_size += size;
		if (check_size(brig, variable, brig->global_size, MAX_GLOBAL_SIZE))
			add_global(brig, symbol, build_initializer(brig, variable, size),
				   segment == BRIG_GLOBAL ? SPIR_GLOBAL : SPIR_CONSTANT);
	} else if (segment == BRIG_GROUP) {
		if (!brig->spir.is_gpu)
			allocate_offset(brig, symbol, &layout->group);
		else if (check_size(brig, variable, size, MAX_SEGMENT_SIZE))
			add_global(brig, symbol, LLVMGetUndef(LLVMArrayType2(brig->spir.i8, size)),
				   SPIR_LOCAL);
	} else if (segment == BRIG_PRIVATE) {
		allocate_offset(brig, symbol, &layout->private);
	} else if (segment == BRIG_KERNARG && layout != &brig->shared_layout) {
		allocate_offset(brig, symbol, &layout->kernarg);
	} else {
		brig_fail(brig, ACL_UNSUPPORTED, "%.*s: segment %u is not supported in this scope",
			  SPAN_ARGS(variable->name), segment);
	}
}

void brig_allocate_stack_variable(struct brig_translator *brig, struct brig_symbol *symbol)
{
	uint64_t size = brig_get_variable_size(&symbol->variable);

	/* A formal argument has its value already. */
	if (symbol->value || !is_stack_variable(symbol) ||
	    !check_size(brig, &symbol->variable, size, MAX_SEGMENT_SIZE))
		return;
	symbol->value = spir_build_alloca(&brig->spir, LLVMArrayType2(brig->spir.i8, size));
	LLVMSetAlignment(symbol->value, symbol->variable.alignment);
}
