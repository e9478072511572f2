/* From a container to a file, laid out as AMD's are: the three tables, the data, the headers. */
#include "bif/bif.h"
#include "bif/code.h"
#include "bif/elf_fields.h"
#include "internal/util.h"

enum { NAMES_INDEX = 1, STRINGS_INDEX, SYMBOLS_INDEX, FIRST_DATA_INDEX };

constexpr int MAX_ALIGN = 4096;

struct writer {
	const struct bif *bif;
	struct buffer *file;
	struct buffer names, strings, symbols, headers;
	unsigned count; /* of section headers so far */
};

static uint32_t add_string(struct buffer *table, const char *text)
{
	uint32_t offset = table->size;

	buffer_add(table, (struct span){ text, strlen(text) + 1 });
	return offset;
}

static void add_symbol(struct writer *writer, Elf64_Sym symbol)
{
	Elf32_Sym narrow = SYM_FROM(symbol);

	buffer_add(&writer->symbols, writer->bif->wide ? SPAN_OF(symbol) : SPAN_OF(narrow));
}

static void align_file(struct writer *writer, uint64_t align)
{
	if (align > 1 && align <= MAX_ALIGN)
		buffer_add_zeros(writer->file,
				 roundup(writer->file->size, align) - writer->file->size);
}

static void add_header(struct writer *writer, Elf64_Shdr header)
{
	Elf32_Shdr narrow = SHDR_FROM(header);

	buffer_add(&writer->headers, writer->bif->wide ? SPAN_OF(header) : SPAN_OF(narrow));
	writer->count++;
}

/* `names` has the sections' names in order, and loses the first. */
static void add_section(struct writer *writer, struct span *names, Elf64_Shdr header,
			const struct buffer *bytes)
{
	align_file(writer, header.sh_addralign);
	header.sh_name = span_split(names, '\0').data - writer->names.data;
	header.sh_offset = writer->file->size;
	header.sh_size = bytes->size;
	buffer_add(writer->file, buffer_get_span(bytes));
	add_header(writer, header);
}

static unsigned get_section_index(const struct bif *bif, const struct bif_section *section)
{
	unsigned index = FIRST_DATA_INDEX;

	for (const struct bif_section *entry = TAILQ_FIRST(&bif->sections); entry != section;
	     entry = TAILQ_NEXT(entry, link))
		index += !entry->unsaved;
	return index;
}

static acl_error make_tables(struct writer *writer)
{
	const struct bif_section *section;
	const struct bif_symbol *symbol;

	add_string(&writer->names, "");
	add_string(&writer->names, bif_get_section_name(aclSHSTRTAB));
	add_string(&writer->names, bif_get_section_name(aclSTRTAB));
	add_string(&writer->names, bif_get_section_name(aclSYMTAB));
	TAILQ_FOREACH(section, &writer->bif->sections, link)
		if (!section->unsaved)
			add_string(&writer->names, section->name);

	add_symbol(writer, (Elf64_Sym){ .st_name = add_string(&writer->strings, "") });
	TAILQ_FOREACH(symbol, &writer->bif->symbols, link)
		if (!symbol->section->unsaved)
			add_symbol(writer, (Elf64_Sym){ .st_name = add_string(&writer->strings,
									      symbol->name),
							.st_info = symbol->info,
							.st_shndx = get_section_index(
								writer->bif, symbol->section),
							.st_value = symbol->offset,
							.st_size = symbol->size });
	return writer->names.failed || writer->strings.failed || writer->symbols.failed
		       ? ACL_OUT_OF_MEM
		       : ACL_SUCCESS;
}

static void add_sections(struct writer *writer)
{
	const Elf64_Shdr strings = { .sh_type = SHT_STRTAB,
				     .sh_flags = SHF_STRINGS,
				     .sh_addralign = 1 };
	size_t symbol_size = ELF_SIZEOF(writer->bif->wide, Sym);
	struct span names = span_skip(buffer_get_span(&writer->names), 1);
	const struct bif_section *section;

	add_header(writer, (Elf64_Shdr){});
	add_section(writer, &names, strings, &writer->names);
	add_section(writer, &names, strings, &writer->strings);
	/* AMD leaves sh_info 0, which ELF forbids when the symbols are local. */
	add_section(writer, &names,
		    (Elf64_Shdr){ .sh_type = SHT_SYMTAB,
				  .sh_link = STRINGS_INDEX,
				  .sh_info = writer->symbols.size / symbol_size,
				  .sh_addralign = 8,
				  .sh_entsize = symbol_size },
		    &writer->symbols);
	TAILQ_FOREACH(section, &writer->bif->sections, link)
		if (!section->unsaved)
			add_section(writer, &names,
				    (Elf64_Shdr){ .sh_type = section->type,
						  .sh_flags = section->flags,
						  .sh_addralign = section->align },
				    &section->bytes);
}

/* An old driver's chip number is understood only beside the code that it came with. */
static bool is_read_header_valid(const struct bif *bif)
{
	aclTargetInfo declared = target_from_machine(bif->read_machine, bif->read_flags, bif->wide);

	return declared.arch_id && code_infer_target(bif, declared).chip_id == bif->target.chip_id;
}

static void write_file_header(struct writer *writer, uint64_t headers_offset)
{
	const struct bif *bif = writer->bif;
	bool old = bif->version < aclBIFVersion30;
	bool executable =
		!old || (bif->version == aclBIFVersion21 && bif_get_section(bif, aclTEXT));
	unsigned char ident[EI_NIDENT] = {
		ELFMAG0,     ELFMAG1,	ELFMAG2, ELFMAG3, bif->wide ? ELFCLASS64 : ELFCLASS32,
		ELFDATA2LSB, EV_CURRENT
	};
	Elf64_Ehdr header = {
		.e_type = executable ? ET_EXEC : ET_NONE,
		.e_machine = old ? target_get_old_machine(&bif->target)
				 : target_get_arch(&bif->target)->machine,
		.e_version = EV_CURRENT,
		.e_shoff = headers_offset,
		.e_flags = old ? 0 : bif->target.chip_id,
		.e_ehsize = ELF_SIZEOF(bif->wide, Ehdr),
		.e_shentsize = ELF_SIZEOF(bif->wide, Shdr),
		.e_shnum = writer->count,
		.e_shstrndx = NAMES_INDEX,
	};
	Elf32_Ehdr narrow;

	if (is_read_header_valid(bif)) {
		header.e_machine = bif->read_machine;
		header.e_flags = bif->read_flags;
	}
	if (bif->version != bif_infer_version(bif, old))
		ident[BIF_IDENT_VERSION] = bif->version;
	narrow = (Elf32_Ehdr)EHDR_FROM(header);
	memcpy(writer->file->data, bif->wide ? (void *)&header : &narrow, header.e_ehsize);
	memcpy(writer->file->data, ident, sizeof(ident));
}

static acl_error write_file(struct writer *writer)
{
	uint64_t headers_offset;

	buffer_add_zeros(writer->file, ELF_SIZEOF(writer->bif->wide, Ehdr));
	add_sections(writer);
	align_file(writer, 8);
	headers_offset = writer->file->size;
	buffer_add(writer->file, buffer_get_span(&writer->headers));
	if (writer->headers.failed || writer->file->failed)
		return ACL_OUT_OF_MEM;
	if (writer->file->size > BIF_MAX_SIZE)
		return ACL_ELF_ERROR;
	write_file_header(writer, headers_offset);
	return ACL_SUCCESS;
}

acl_error bif_write(const struct bif *bif, struct buffer *file)
{
	struct writer writer = { .bif = bif, .file = file };
	acl_error err = make_tables(&writer);

	if (!err)
		err = write_file(&writer);
	buffer_free(&writer.names);
	buffer_free(&writer.strings);
	buffer_free(&writer.symbols);
	buffer_free(&writer.headers);
	return err;
}
