#include "diagnostics/reflection.h"

#include <internal/util.h>

#include <inttypes.h>

/* `name` is an array, not a pointer, so that the tables need no dynamic relocations. */
struct field {
	char name[24];
	uint16_t offset;
	uint8_t size;
	uint8_t format;
	bool is_pointer;
	bool is_mask;	      /* this field is the mask for later fields */
	uint32_t enable_mask; /* mask bits that enable it; 0: always valid */
};

#define MEMBER(path) (((STRUCT_TYPE *)0)->path)
#define DESCRIBE_FIELD(name, path, format, ...)                      \
	{ #name,  offsetof(STRUCT_TYPE, path), sizeof(MEMBER(path)), \
	  format, IS_POINTER(MEMBER(path)),    __VA_ARGS__ },
#define FIELD(name) DESCRIBE_FIELD(name, name, DEDUCE_FORMAT(MEMBER(name)), false)
#define NESTED_FIELD(parent, name) \
	DESCRIBE_FIELD(name, parent.name, DEDUCE_FORMAT(MEMBER(parent.name)), false)
#define FIELD_AS(name, format) DESCRIBE_FIELD(name, name, AS_##format, false)
#define MASK_FIELD(name, format) DESCRIBE_FIELD(name, name, AS_##format, true)
#define OPTIONAL_FIELD(enable_mask, name) \
	DESCRIBE_FIELD(name, name, DEDUCE_FORMAT(MEMBER(name)), false, enable_mask)
#define OPTIONAL_FIELD_AS(enable_mask, name, format) \
	DESCRIBE_FIELD(name, name, AS_##format, false, enable_mask)
#define FIELDS(type, ...) [AS_##type] = (const struct field[]){ __VA_ARGS__{ "" } },

static const struct field *const fields[FORMAT_COUNT] = {
#include "diagnostics/struct_fields.def"
};

uint64_t value_get_integer(const struct value *value)
{
	union {
		uint8_t u8;
		uint16_t u16;
		uint32_t u32;
		uint64_t u64;
	} copy = { .u64 = 0 };

	memcpy(&copy, value->address, MIN(value->size, sizeof(copy)));
	if (value->size == sizeof(copy.u32))
		return value->format == AS_SIGNED ? (uint64_t)(int32_t)copy.u32 : copy.u32;
	if (value->size == sizeof(copy.u16))
		return copy.u16;
	return value->size == sizeof(copy.u8) ? copy.u8 : copy.u64;
}

const void *value_get_address(const struct value *value)
{
	return value->is_pointer ? (const void *)(uintptr_t)value_get_integer(value)
				 : value->address;
}

struct member_iterator member_iterator_create(const struct value *parent, uint64_t mask)
{
	const char *base = value_get_address(parent);

	return (struct member_iterator){ base ? fields[parent->format] : nullptr, base, mask };
}

bool member_iterator_next(struct member_iterator *iterator, struct value *member)
{
	while (iterator->next && *iterator->next->name) {
		const struct field *field = iterator->next++;

		if (field->enable_mask && !(field->enable_mask & iterator->mask))
			continue;
		*member = (struct value){ field->name, iterator->base + field->offset, field->size,
					  field->format, field->is_pointer };
		if (field->is_mask)
			iterator->mask = value_get_integer(member);
		return true;
	}
	return false;
}

struct constant {
	uint8_t format;
	char name[39];
	uint32_t value;
};

static const struct constant constants[] = {
#define CONSTANT(format, name) { AS_##format, "IBV_" #name, IBV_##name },
#include "diagnostics/constants.def"
};

const char *get_constant_name(enum format format, uint64_t value)
{
	for (size_t i = 0; i < ARRAY_SIZE(constants); i++)
		if (constants[i].format == format && constants[i].value == value)
			return constants[i].name;
	return nullptr;
}

void text_append_flags(struct text *text, enum format format, uint64_t flags)
{
	const char *separator = "";

	for (size_t i = 0; i < ARRAY_SIZE(constants); i++) {
		if (constants[i].format != format || !(flags & constants[i].value))
			continue;
		text_append_format(text, "%s%s", separator, constants[i].name);
		flags &= ~(uint64_t)constants[i].value;
		separator = " | ";
	}
	if (flags || !*separator)
		text_append_format(text, "%s%#" PRIx64, separator, flags);
}
