/*
 * Fills each kernel's amd_kernel_code_t from its descriptor. LLVM emits neither that record nor
 * its symbol type, so this edits the linked code object.
 */
#include <stdlib.h>

#include "bif/code.h"
#include "bif/msgpack.h"
#include "internal/util.h"
#include "worker/backend/amdgpu/amdgpu.h"

constexpr uint8_t STT_HSA_KERNEL = 10;
constexpr uint16_t MACHINE_KIND_AMDGPU = 1;
constexpr uint8_t SEGMENT_ALIGNMENT_LOG2 = 4;

enum { PROPERTY_PRIVATE_ELEMENT_4_BYTES = 1 << 17, PROPERTY_POINTERS_64 = 1 << 19 };

struct code_object {
	struct buffer *file;
	struct elf_view elf;
	struct elf_symbol *symbols; /* sorted by name */
	size_t symbol_count;
};

static int compare_names(const void *left, const void *right)
{
	return strcmp(((const struct elf_symbol *)left)->name,
		      ((const struct elf_symbol *)right)->name);
}

static void sort_symbols(struct code_object *object)
{
	object->symbols =
		check_allocation(calloc(object->elf.symbol_count + 1, sizeof(*object->symbols)));
	while (elf_get_symbol(&object->elf, object->symbol_count,
			      &object->symbols[object->symbol_count]))
		object->symbol_count++;
	qsort(object->symbols, object->symbol_count, sizeof(*object->symbols), compare_names);
}

static const struct elf_symbol *find_symbol(const struct code_object *object, const char *prefix,
					    struct span kernel, const char *suffix)
{
	const struct elf_symbol *symbol;
	struct buffer name = {};

	buffer_addf(&name, "%s%.*s%s", prefix, SPAN_ARGS(kernel), suffix);
	symbol = bsearch(&(struct elf_symbol){ check_buffer(&name).data }, object->symbols,
			 object->symbol_count, sizeof(*object->symbols), compare_names);
	buffer_free(&name);
	return symbol;
}

/* Returns the first `size` bytes at `symbol`, or null if it is null or has fewer. */
static char *get_symbol_data(const struct code_object *object, const struct elf_symbol *symbol,
			     size_t size)
{
	struct span bytes = symbol ? elf_get_symbol_tail(&object->elf, symbol) : (struct span){};

	return bytes.size < size ? nullptr : object->file->data + (bytes.data - object->file->data);
}

/* `distance` is the descriptor's address minus the header's. */
static struct code_header make_header(const struct job *job, struct span note,
				      const struct kernel_descriptor *descriptor, int64_t distance)
{
	struct isa_version version = amdgpu_get_isa_version(job);

	return (struct code_header){
		.version_major = 1,
		.version_minor = 1,
		.machine_kind = MACHINE_KIND_AMDGPU,
		.machine_major = version.major,
		.machine_minor = version.minor,
		.machine_stepping = version.stepping,
		.entry_offset = descriptor->entry_offset + distance,
		/* Not part of the original record. Its offset is the descriptor's. */
		.rsrc3 = descriptor->rsrc3,
		.rsrc1 = descriptor->rsrc1,
		.rsrc2 = descriptor->rsrc2,
		.properties = descriptor->properties | PROPERTY_PRIVATE_ELEMENT_4_BYTES |
			      PROPERTY_POINTERS_64,
		.private_segment_size = descriptor->private_segment_size,
		.group_segment_size = descriptor->group_segment_size,
		/* This covers the upper half of a `local` pointer that is the last argument. */
		.kernarg_size = roundup(descriptor->kernarg_size, 1u << SEGMENT_ALIGNMENT_LOG2),
		.sgpr_count = msgpack_find_unsigned(note, ".sgpr_count"),
		.vgpr_count = msgpack_find_unsigned(note, ".vgpr_count"),
		.kernarg_alignment_log2 = SEGMENT_ALIGNMENT_LOG2,
		.group_alignment_log2 = SEGMENT_ALIGNMENT_LOG2,
		.private_alignment_log2 = SEGMENT_ALIGNMENT_LOG2,
		.wavefront_size_log2 = msgpack_find_unsigned(note, ".wavefront_size") == 32 ? 5 : 6,
		.call_convention = -1,
	};
}

/* A kernel that inline assembly defines has a note, but no header. */
static void fill_header(const struct job *job, const struct code_object *object, struct span note)
{
	struct span name = msgpack_find_string(note, ".name");
	const struct elf_symbol *source = find_symbol(object, "", name, ".kd"), *destination;
	struct kernel_descriptor descriptor;
	char *descriptor_data, *header_data;
	struct code_header header;

	if (!span_strip(&name, "", HSAIL_ENTRY_SUFFIX) &&
	    find_symbol(object, "", name, HSAIL_ENTRY_SUFFIX))
		return;
	destination = find_symbol(object, CODE_HEADER_PREFIX, name, CODE_HEADER_SUFFIX);
	descriptor_data = get_symbol_data(object, source, sizeof(descriptor));
	header_data = get_symbol_data(object, destination, sizeof(header));
	if (!descriptor_data || !header_data)
		return;
	memcpy(&descriptor, descriptor_data, sizeof(descriptor));
	header = make_header(job, note, &descriptor,
			     (int64_t)(source->entry.st_value - destination->entry.st_value));
	memcpy(header_data, &header, sizeof(header));
}

/* `table` is .symtab or .dynsym. */
static void set_symbol_types(const struct code_object *object, const struct elf_section *table)
{
	struct elf_view view = object->elf;
	struct elf_section names;
	struct elf_symbol symbol;

	if (!elf_get_section(&view, table->header.sh_link, &names))
		return;
	view.symbols = table->bytes;
	view.symbol_names = names.bytes;
	for (size_t i = 1; elf_get_symbol(&view, i, &symbol); i++)
		if (span_has_prefix(span_from_string(symbol.name), CODE_HEADER_PREFIX))
			object->file->data[table->header.sh_offset + i * sizeof(Elf64_Sym) +
					   offsetof(Elf64_Sym, st_info)] =
				ELF64_ST_INFO(STB_GLOBAL, STT_HSA_KERNEL);
}

acl_error amdgpu_fill_code_headers(const struct job *job, struct span notes, struct buffer *file)
{
	struct code_object object = { file };
	struct elf_section section;

	if (!elf_open(&object.elf, buffer_get_span(file)))
		return job_fail(ACL_ISAGEN_ERROR, "the linked code object is not a valid ELF file");
	sort_symbols(&object);
	while (notes.size)
		fill_header(job, &object, msgpack_take_value(&notes));
	for (size_t i = 1; elf_get_section(&object.elf, i, &section); i++)
		if (section.header.sh_type == SHT_SYMTAB || section.header.sh_type == SHT_DYNSYM)
			set_symbol_types(&object, &section);
	free(object.symbols);
	return ACL_SUCCESS;
}
