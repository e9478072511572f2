/* The definitions of variables in the global, group and private segments. */
#include <ctype.h>
#include <inttypes.h>

#include "internal/util.h"
#include "worker/backend/hsail/emitter.h"

/* HSAIL has no short form for an initialiser of zeros. */
constexpr uint64_t MAX_INITIALISER_SIZE = 64 << 20;

bool is_valid_identifier(struct span name)
{
	for (size_t i = 0; i < name.size; i++)
		if (!isalpha((unsigned char)name.data[i]) && name.data[i] != '_' &&
		    !(i && (isdigit((unsigned char)name.data[i]) || name.data[i] == '.')))
			return false;
	return name.size && !span_has_prefix(name, "_.") && !span_has_prefix(name, "__hsa");
}

/* `bytes` is zeroed. Returns false if `constant` contains an address. */
static bool serialise_constant(const struct emitter *emitter, LLVMValueRef constant, char *bytes)
{
	LLVMTypeRef type = LLVMTypeOf(constant);
	uint64_t bits;

	if (LLVMIsUndef(constant) || LLVMIsNull(constant))
		return true;
	if (!is_scalar_type(type) && !LLVMIsAConstantExpr(constant)) {
		for (size_t i = 0; i < count_members(type); i++)
			if (!serialise_constant(emitter, LLVMGetAggregateElement(constant, i),
						bytes + get_member_offset(emitter, type, i)))
				return false;
		return true;
	}
	if (!(LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant)) ||
	    get_bit_width(emitter, type) > 64)
		return false;
	bits = htole64(get_constant_bits(emitter, constant));
	memcpy(bytes, &bits, LLVMStoreSizeOfType(emitter->layout, type));
	return true;
}

static void print_initialiser(struct emitter *emitter, LLVMValueRef global, uint64_t size,
			      unsigned element_size, struct buffer *output)
{
	constexpr unsigned ELEMENTS_PER_LINE = 8;
	struct buffer bytes = {};

	if (size > MAX_INITIALISER_SIZE) {
		emitter_reject(emitter, "'%.*s' has %" PRIu64 " bytes, and the limit is %" PRIu64,
			       SPAN_ARGS(value_get_name(global)), size, MAX_INITIALISER_SIZE);
		return;
	}
	buffer_add_zeros(&bytes, size);
	if (!serialise_constant(emitter, LLVMGetInitializer(global),
				(char *)check_buffer(&bytes).data))
		emitter_reject(emitter,
			       "the initialiser of '%.*s' contains an address or a 128-bit integer",
			       SPAN_ARGS(value_get_name(global)));
	buffer_addf(output, " = u%u[](", 8 * element_size);
	for (uint64_t i = 0; i < size / element_size; i++)
		buffer_addf(output, "%s%s%#" PRIx64, i ? "," : "",
			    i % ELEMENTS_PER_LINE ? " " : "\n\t",
			    span_read_le(buffer_get_span(&bytes), i * element_size, element_size));
	buffer_addf(output, ")");
	buffer_free(&bytes);
}

static uint64_t get_variable_size(struct emitter *emitter, LLVMValueRef variable)
{
	if (LLVMIsAGlobalVariable(variable))
		return LLVMABISizeOfType(emitter->layout, LLVMGlobalGetValueType(variable));
	if (!LLVMIsAConstantInt(LLVMGetOperand(variable, 0)))
		emitter_reject(emitter, "it has a private array of variable size");
	return get_source(emitter, variable, 0).constant *
	       LLVMABISizeOfType(emitter->layout, LLVMGetAllocatedType(variable));
}

static void print_definition(struct emitter *emitter, LLVMValueRef value,
			     const struct variable *variable, struct buffer *output)
{
	bool is_module_scope = *variable->name == '&';
	uint64_t size = get_variable_size(emitter, value) ?: 1;
	uint64_t alignment =
		LLVMGetAlignment(value) ?: LLVMPreferredAlignmentOfGlobal(emitter->layout, value);
	uint64_t divisors = size | alignment | 8, element_size = divisors & -divisors;

	if (alignment > MAX_ALIGNMENT)
		emitter_reject(emitter,
			       "a variable's alignment is %" PRIu64 ", and the limit is %" PRIu64,
			       alignment, MAX_ALIGNMENT);
	if (!is_module_scope)
		buffer_addf(output, "\t");
	else if (LLVMGetLinkage(value) == LLVMExternalLinkage)
		buffer_addf(output, "prog ");
	buffer_addf(output, "align(%" PRIu64 ") %s%s_u%" PRIu64 " %s[%" PRIu64 "]", alignment,
		    is_module_scope && LLVMIsGlobalConstant(value) ? "const " : "",
		    variable->segment + strlen("_"), 8 * element_size, variable->name,
		    size / element_size);
	if (is_module_scope)
		print_initialiser(emitter, value, size, element_size, output);
	buffer_addf(output, ";\n");
}

/* The name of a group variable has a dot, so it differs from that of any argument. */
static const char *make_variable_name(struct scope *scope, LLVMValueRef value, bool is_module_scope)
{
	struct span llvm_name = value_get_name(value);
	char sigil = is_module_scope ? '&' : '%';
	struct buffer name = {};
	const char *copy;

	if (LLVMIsAGlobalVariable(value) && is_valid_identifier(llvm_name) &&
	    (is_module_scope || span_contains(llvm_name, ".")))
		buffer_addf(&name, "%c%.*s", sigil, SPAN_ARGS(llvm_name));
	else
		buffer_addf(&name, "%c_.variable%u", sigil, scope->unnamed_count++);
	copy = check_allocation(pool_copy(&scope->storage, check_buffer(&name)));
	buffer_free(&name);
	return copy;
}

struct operand get_variable_address(struct emitter *emitter, LLVMValueRef value)
{
	enum hsail_type type = get_hsail_type(emitter, LLVMTypeOf(value));
	bool is_module_scope = type == TYPE_U64;
	struct scope *scope = is_module_scope ? emitter->module_scope : &emitter->kernel_scope;
	struct variable *variable = pointer_map_get(&scope->variables, value);

	if (!variable) {
		struct variable created = { make_variable_name(scope, value, is_module_scope),
					    get_segment_modifier(emitter, value) };

		if (!*created.segment || (is_module_scope && !LLVMIsAGlobalVariable(value)))
			emitter_reject_value(emitter, value);
		else
			print_definition(emitter, value, &created, &scope->definitions);
		variable = check_allocation(pool_copy(&scope->storage, SPAN_OF(created)));
		pointer_map_insert(&scope->variables, value, variable);
	}
	return (struct operand){ type, .variable = variable };
}

void scope_free(struct scope *scope)
{
	pointer_map_destroy(&scope->variables);
	pool_free(&scope->storage);
	buffer_free(&scope->definitions);
}
