/*
 * A type that occurred earlier in a name is written as a substitution: "S_", "S0_", "S1_" and so
 * on. Editing one parameter can renumber those, so a name is always parsed and formatted in full.
 */
#include "worker/llvm/mangling.h"

#include <ctype.h>

/* A parameter has at most five components: pointer, qualifiers, _Atomic, vector and base type. */
constexpr int MAX_COMPONENTS = 5;

mangled_spaces mangling_numbered_spaces = { "", "U3AS1", "U3AS2", "U3AS3", "U3AS4", "U3AS5" };

/* A type, and each type nested in it, is a candidate for substitution. */
struct substitutions {
	struct mangled_type types[MANGLED_MAX_PARAMETERS * MAX_COMPONENTS];
	size_t count;
};

struct parser {
	struct span rest;
	struct substitutions substitutions;
	bool has_spir_image; /* SPIR 1.2 never substitutes images and samplers */
};

static bool is_named_type(struct span base)
{
	return base.size && isdigit((unsigned char)*base.data);
}

static bool has_qualifiers(const struct mangled_type *type)
{
	return type->address_space || type->is_volatile || type->is_const;
}

static void add_substitution(struct substitutions *substitutions, const struct mangled_type *type)
{
	substitutions->types[substitutions->count++] = *type;
}

bool mangling_is_spir_image(const struct mangled_type *type)
{
	struct span base = type->base;

	return span_contains(base, "ocl_image") && !span_strip(&base, "", "_ro") &&
	       !span_strip(&base, "", "_wo") && !span_strip(&base, "", "_rw");
}

static uint64_t take_number(struct span *rest)
{
	uint64_t value = span_parse_decimal(*rest);

	while (rest->size && isdigit((unsigned char)*rest->data))
		span_take(rest, 1);
	return value;
}

/* Takes a length and that many characters. Returns the characters, or a null span. */
static struct span take_identifier(struct span *rest)
{
	uint64_t size = take_number(rest);

	return size ? span_take(rest, size) : (struct span){};
}

/* Clang writes the address space before V and K, and SPIR 1.2 after them. */
static bool parse_qualifiers(struct span *rest, struct mangled_type *qualifiers)
{
	size_t initial_size = rest->size;

	for (size_t size = 0; size != rest->size;) {
		size = rest->size;
		qualifiers->is_volatile |= span_strip(rest, "V", "");
		qualifiers->is_const |= span_strip(rest, "K", "");
		if (span_strip(rest, "U3AS", ""))
			qualifiers->address_space = span_read_le(span_take(rest, 1), 0, 1) - '0';
	}
	return rest->size != initial_size;
}

static bool parse_substitution(struct parser *parser, struct mangled_type *type)
{
	size_t index = span_has_prefix(parser->rest, "_") ? 0 : take_number(&parser->rest) + 1;

	if (!span_strip(&parser->rest, "_", "") || index >= parser->substitutions.count)
		return false;
	*type = parser->substitutions.types[index];
	return true;
}

static bool parse_base_type(struct parser *parser, struct mangled_type *type)
{
	struct span start = parser->rest;

	if (span_strip(&parser->rest, "S", ""))
		return parse_substitution(parser, type);
	if (!is_named_type(start)) {
		type->base = span_take(&parser->rest, span_has_prefix(start, "Dh") ? 2 : 1);
		return type->base.size == 2 ||
		       (type->base.size && islower((unsigned char)*type->base.data));
	}
	if (!take_identifier(&parser->rest).data)
		return false;
	type->base = span_slice(start, 0, start.size - parser->rest.size);
	parser->has_spir_image |= mangling_is_spir_image(type);
	if (!parser->has_spir_image || !span_contains(type->base, "ocl_"))
		add_substitution(&parser->substitutions, type);
	return true;
}

/* Reads the components from the outside in, and then applies them from the inside out. */
static bool parse_type(struct parser *parser, struct mangled_type *type)
{
	struct mangled_type outer = { .is_pointer = span_strip(&parser->rest, "P", "") };
	bool is_qualified = outer.is_pointer && parse_qualifiers(&parser->rest, &outer);

	outer.is_atomic = span_strip(&parser->rest, "U7_Atomic", "");
	if (span_strip(&parser->rest, "Dv", "")) {
		outer.vector_size = take_number(&parser->rest);
		if (!outer.vector_size || !span_strip(&parser->rest, "_", ""))
			return false;
	}
	if (!parse_base_type(parser, type) || outer.address_space >= MANGLED_SPACE_COUNT)
		return false;
	/* Only a substitution gives a pointer or a qualified type here. */
	if (type->is_pointer ? outer.is_pointer
			     : has_qualifiers(type) && (is_qualified || !outer.is_pointer))
		return false;
	if (outer.vector_size) {
		type->vector_size = outer.vector_size;
		add_substitution(&parser->substitutions, type);
	}
	if (outer.is_atomic) {
		type->is_atomic = true;
		add_substitution(&parser->substitutions, type);
	}
	if (is_qualified) {
		type->address_space = outer.address_space;
		type->is_volatile = outer.is_volatile;
		type->is_const = outer.is_const;
		add_substitution(&parser->substitutions, type);
	}
	if (outer.is_pointer) {
		type->is_pointer = true;
		add_substitution(&parser->substitutions, type);
	}
	return true;
}

bool mangling_parse_symbol(struct span symbol, struct mangled_signature *signature)
{
	struct parser parser = { .rest = symbol };

	if (!span_strip(&parser.rest, "_Z", ""))
		return false;
	*signature = (struct mangled_signature){ .name = take_identifier(&parser.rest) };
	if (!signature->name.data)
		return false;
	while (parser.rest.size)
		if (signature->parameter_count == MANGLED_MAX_PARAMETERS ||
		    !parse_type(&parser, &signature->parameters[signature->parameter_count++]))
			return false;
	return true;
}

struct formatter {
	const char *const *spaces;
	struct substitutions substitutions;
	struct buffer *symbol;
};

/* The qualifier of the pointee's address space. Only a pointee has one. */
static const char *get_space_qualifier(const struct formatter *formatter,
				       const struct mangled_type *type)
{
	return type->address_space < MANGLED_SPACE_COUNT ? formatter->spaces[type->address_space]
							 : "";
}

static bool is_same_type(const struct formatter *formatter, const struct mangled_type *a,
			 const struct mangled_type *b)
{
	return a->is_pointer == b->is_pointer && a->is_volatile == b->is_volatile &&
	       a->is_const == b->is_const && a->is_atomic == b->is_atomic &&
	       a->vector_size == b->vector_size && span_equals(a->base, b->base) &&
	       strcmp(get_space_qualifier(formatter, a), get_space_qualifier(formatter, b)) == 0;
}

/* An address_space of MANGLED_SPACE_COUNT marks a type that is not a pointee. */
static void format_type(struct formatter *formatter, struct mangled_type type)
{
	const char *space = get_space_qualifier(formatter, &type);
	struct mangled_type inner = type;

	for (size_t i = 0; i < formatter->substitutions.count; i++)
		if (is_same_type(formatter, &formatter->substitutions.types[i], &type)) {
			buffer_addf(formatter->symbol, i ? "S%zu_" : "S_", i - 1);
			return;
		}
	if (type.is_pointer) {
		buffer_addf(formatter->symbol, "P");
		inner.is_pointer = false;
	} else if (*space || type.is_volatile || type.is_const) {
		buffer_addf(formatter->symbol, "%s%s%s", space, type.is_volatile ? "V" : "",
			    type.is_const ? "K" : "");
		inner.address_space = MANGLED_SPACE_COUNT;
		inner.is_volatile = inner.is_const = false;
	} else if (type.is_atomic) {
		buffer_addf(formatter->symbol, "U7_Atomic");
		inner.is_atomic = false;
	} else if (type.vector_size) {
		buffer_addf(formatter->symbol, "Dv%u_", type.vector_size);
		inner.vector_size = 0;
	} else {
		buffer_add(formatter->symbol, type.base);
		if (is_named_type(type.base))
			add_substitution(&formatter->substitutions, &type);
		return;
	}
	format_type(formatter, inner);
	add_substitution(&formatter->substitutions, &type);
}

void mangling_format_symbol(const struct mangled_signature *signature, mangled_spaces spaces,
			    struct buffer *symbol)
{
	struct formatter formatter = { .spaces = spaces, .symbol = symbol };

	buffer_addf(symbol, "_Z%zu", signature->name.size);
	buffer_add(symbol, signature->name);
	for (size_t i = 0; i < signature->parameter_count; i++) {
		struct mangled_type type = signature->parameters[i];

		if (!type.is_pointer)
			type.address_space = MANGLED_SPACE_COUNT;
		format_type(&formatter, type);
	}
}
