/*
 * Kernel metadata as AMD's x86 objects keep it: a header, then for each argument a descriptor with
 * its name and another with the name of its type. A struct's members come between the two.
 */
#include "bif/elf_view.h"
#include "bif/kernel.h"
#include "internal/util.h"

/* A descriptor is three 32-bit numbers, then a pointer that a relocation fills in. */
enum { FIELD_TYPE, FIELD_SPACE = 4, FIELD_FLAGS = 8, FIELD_NAME = 12 };
enum { TYPE_END, TYPE_POINTER = 7, TYPE_FIRST_VECTOR, TYPE_SAMPLER = 38, TYPE_STRUCT = 40 };
enum { SPACE_LOCAL = 1, SPACE_CONSTANT };
enum { READ_ONLY = 1, WRITE_ONLY = 2, CONST = 4, RESTRICT = 8, VOLATILE = 16 };

struct reader {
	struct elf_view elf;
	struct span rest, relocations;
	const char *section; /* where the relocations count from */
	size_t word;
};

static void find_relocations(struct reader *reader, unsigned section)
{
	struct elf_section candidate;

	for (size_t i = 1; elf_get_section(&reader->elf, i, &candidate); i++)
		if (candidate.header.sh_type == (reader->elf.wide ? SHT_RELA : SHT_REL) &&
		    candidate.header.sh_info == section)
			reader->relocations = candidate.bytes;
}

/* The relocations are in order of offset, as the descriptors are. */
static struct span take_relocated_name(struct reader *reader, struct span descriptor)
{
	bool wide = reader->elf.wide;
	size_t word = reader->word;

	while (descriptor.data && reader->relocations.size) {
		struct span entry = span_take(&reader->relocations,
					      wide ? sizeof(Elf64_Rela) : sizeof(Elf32_Rel)),
			    text;
		uint64_t info = span_read_le(entry, word, word);
		struct elf_symbol symbol;

		if (span_read_le(entry, 0, word) !=
		    (uint64_t)(descriptor.data + FIELD_NAME - reader->section))
			continue;
		if (!elf_get_symbol(&reader->elf, wide ? ELF64_R_SYM(info) : ELF32_R_SYM(info),
				    &symbol))
			break;
		text = span_skip(elf_get_symbol_tail(&reader->elf, &symbol),
				 wide ? span_read_le(entry, 2 * word, word)
				      : span_read_le(descriptor, FIELD_NAME, word));
		text.size = MIN(text.size, ELF_MAX_NAME);
		return span_split(&text, '\0');
	}
	return (struct span){};
}

static struct span take_descriptor(struct reader *reader)
{
	return span_take(&reader->rest, FIELD_NAME + reader->word);
}

static void skip_members(struct reader *reader)
{
	for (size_t depth = 1; depth && reader->rest.data;) {
		uint32_t type = span_read_le(take_descriptor(reader), FIELD_TYPE, 4);

		depth += (type == TYPE_STRUCT) - (type == TYPE_END);
	}
}

/* Types 1 to 6 are the scalars. The vectors follow the pointer, five widths for each scalar. */
static aclArgData make_value_arg(uint32_t type)
{
	static const aclArgDataType scalars[] = { DATATYPE_i8,	DATATYPE_i16, DATATYPE_i32,
						  DATATYPE_i64, DATATYPE_f32, DATATYPE_f64 };
	static const unsigned widths[] = { 2, 3, 4, 8, 16 };
	aclArgData arg = { .type = ARG_TYPE_VALUE, .arg.value = { .data = DATATYPE_struct } };

	if (type < TYPE_POINTER) {
		arg.arg.value.data = scalars[type - 1];
		arg.arg.value.numElements = 1;
	} else if (type < TYPE_SAMPLER) {
		arg.arg.value.data = scalars[(type - TYPE_FIRST_VECTOR) / ARRAY_SIZE(widths)];
		arg.arg.value.numElements = widths[(type - TYPE_FIRST_VECTOR) % ARRAY_SIZE(widths)];
	}
	return arg;
}

static aclArgData decode_arg(struct span descriptor, struct span type_name)
{
	uint32_t type = span_read_le(descriptor, FIELD_TYPE, 4),
		 space = span_read_le(descriptor, FIELD_SPACE, 4);
	uint32_t flags = span_read_le(descriptor, FIELD_FLAGS, 4);
	aclArgData arg = { .type = ARG_TYPE_POINTER, .isConst = flags & CONST };

	if (type == TYPE_SAMPLER)
		return (aclArgData){ .type = ARG_TYPE_SAMPLER };
	if (type != TYPE_POINTER)
		return make_value_arg(type);
	if (flags & (READ_ONLY | WRITE_ONLY))
		return kernel_make_image_arg(type_name,
					     flags & READ_ONLY ? ACCESS_TYPE_RO : ACCESS_TYPE_WO);
	arg.arg.pointer.numElements = 1;
	arg.arg.pointer.data = DATATYPE_unknown;
	arg.arg.pointer.memory = space == SPACE_LOCAL	   ? PTR_MT_LDS
				 : space == SPACE_CONSTANT ? PTR_MT_CONSTANT
							   : PTR_MT_GLOBAL;
	arg.arg.pointer.type = arg.isConst ? ACCESS_TYPE_RO : ACCESS_TYPE_RW;
	arg.arg.pointer.isVolatile = flags & VOLATILE;
	arg.arg.pointer.isRestrict = flags & RESTRICT;
	return arg;
}

static acl_error decode_args(struct reader *reader, struct kernel *kernel)
{
	for (;;) {
		struct span descriptor = take_descriptor(reader), name, type_name;

		if (span_read_le(descriptor, FIELD_TYPE, 4) == TYPE_END)
			return descriptor.data ? ACL_SUCCESS : ACL_ELF_ERROR;
		name = take_relocated_name(reader, descriptor);
		if (span_read_le(descriptor, FIELD_TYPE, 4) == TYPE_STRUCT)
			skip_members(reader);
		type_name = take_relocated_name(reader, take_descriptor(reader));
		if (!name.data || !type_name.data)
			return ACL_ELF_ERROR;
		kernel_add_arg(kernel, decode_arg(descriptor, type_name), name, type_name);
	}
}

acl_error kernel_decode_x86(struct span object, const char *symbol_name, struct kernel *kernel)
{
	struct reader reader = {};
	struct elf_symbol symbol;

	if (!elf_open(&reader.elf, object) || reader.elf.header.e_type != ET_REL ||
	    !elf_find_symbol(&reader.elf, symbol_name, &symbol))
		return ACL_UNSUPPORTED;
	reader.word = reader.elf.wide ? 8 : 4;
	reader.rest =
		span_slice(elf_get_symbol_tail(&reader.elf, &symbol), 0, symbol.entry.st_size);
	if (!reader.rest.data)
		return ACL_ELF_ERROR;
	reader.section = reader.rest.data - symbol.entry.st_value;
	span_take(&reader.rest, 8 * reader.word);
	find_relocations(&reader, symbol.entry.st_shndx);
	return decode_args(&reader, kernel);
}
