#include "bif/elf_view.h"

#include "bif/elf_fields.h"
#include "internal/util.h"

constexpr int EM_ATI_CAL = 125;

static bool load_record(void *record, size_t size, struct span table, size_t index)
{
	struct span bytes = span_slice(table, (uint64_t)index * size, size);

	if (bytes.data)
		memcpy(record, bytes.data, size);
	return bytes.data;
}

static const char *string_at(struct span table, uint64_t offset)
{
	struct span rest = span_skip(table, offset);

	return rest.size && memchr(rest.data, '\0', MIN(rest.size, ELF_MAX_NAME + 1)) ? rest.data
										      : nullptr;
}

static bool load_header(struct elf_view *elf)
{
	Elf32_Ehdr narrow;

	if (elf->wide)
		return load_record(&elf->header, sizeof(elf->header), elf->file, 0);
	if (!load_record(&narrow, sizeof(narrow), elf->file, 0))
		return false;
	elf->header = (Elf64_Ehdr)EHDR_FROM(narrow);
	memcpy(elf->header.e_ident, narrow.e_ident, EI_NIDENT);
	return true;
}

static bool load_section(const struct elf_view *elf, size_t index, struct elf_section *section)
{
	struct span table = span_skip(elf->file, elf->header.e_shoff);
	Elf64_Shdr *header = &section->header;
	Elf32_Shdr narrow;

	if (index >= elf->header.e_shnum)
		return false;
	if (elf->wide ? !load_record(header, sizeof(*header), table, index)
		      : !load_record(&narrow, sizeof(narrow), table, index))
		return false;
	if (!elf->wide)
		*header = (Elf64_Shdr)SHDR_FROM(narrow);
	if (header->sh_type == SHT_NOBITS || header->sh_type == SHT_NULL)
		section->bytes = span_from_string("");
	else
		section->bytes = span_slice(elf->file, header->sh_offset, header->sh_size);
	return section->bytes.data;
}

bool elf_get_section(const struct elf_view *elf, size_t index, struct elf_section *section)
{
	if (!load_section(elf, index, section))
		return false;
	section->name = string_at(elf->section_names, section->header.sh_name);
	return section->name;
}

static bool find_symbols(struct elf_view *elf)
{
	struct elf_section section, names;

	for (size_t i = 1; i < elf->header.e_shnum; i++) {
		if (!elf_get_section(elf, i, &section))
			return false;
		if (section.header.sh_type != SHT_SYMTAB)
			continue;
		if ((elf->symbols.data && elf->header.e_machine != EM_ATI_CAL) ||
		    section.bytes.size % ELF_SIZEOF(elf->wide, Sym) ||
		    !load_section(elf, section.header.sh_link, &names))
			return false;
		elf->symbols = section.bytes;
		elf->symbol_names = names.bytes;
		elf->symbol_count = section.bytes.size / ELF_SIZEOF(elf->wide, Sym);
	}
	return true;
}

bool elf_open(struct elf_view *elf, struct span file)
{
	uint64_t class = span_read_le(file, EI_CLASS, 1);
	struct elf_section names;

	*elf = (struct elf_view){ .file = file, .wide = class == ELFCLASS64 };
	if (!span_has_prefix(file, ELFMAG) || (class != ELFCLASS32 && class != ELFCLASS64) ||
	    span_read_le(file, EI_DATA, 1) != ELFDATA2LSB || !load_header(elf) ||
	    elf->header.e_shentsize != ELF_SIZEOF(elf->wide, Shdr) ||
	    !load_section(elf, elf->header.e_shstrndx, &names))
		return false;
	elf->section_names = names.bytes;
	return elf->header.e_shstrndx && find_symbols(elf);
}

bool elf_get_symbol(const struct elf_view *elf, size_t index, struct elf_symbol *symbol)
{
	Elf32_Sym narrow;

	if (elf->wide ? !load_record(&symbol->entry, sizeof(symbol->entry), elf->symbols, index)
		      : !load_record(&narrow, sizeof(narrow), elf->symbols, index))
		return false;
	if (!elf->wide)
		symbol->entry = (Elf64_Sym)SYM_FROM(narrow);
	symbol->name = string_at(elf->symbol_names, symbol->entry.st_name);
	return symbol->name;
}

bool elf_find_symbol(const struct elf_view *elf, const char *name, struct elf_symbol *symbol)
{
	for (size_t i = 1; i < elf->symbol_count; i++)
		if (elf_get_symbol(elf, i, symbol) && strcmp(symbol->name, name) == 0)
			return true;
	return false;
}

struct span elf_find_section(const struct elf_view *elf, const char *name)
{
	struct elf_section section;
	struct span bytes = {};

	for (size_t i = 1; elf_get_section(elf, i, &section); i++)
		if (strcmp(section.name, name) == 0)
			bytes = section.bytes;
	return bytes;
}

struct span elf_get_symbol_tail(const struct elf_view *elf, const struct elf_symbol *symbol)
{
	struct elf_section section;

	if (!symbol->entry.st_shndx || !load_section(elf, symbol->entry.st_shndx, &section))
		return (struct span){};
	if (elf->header.e_type == ET_REL)
		return span_skip(section.bytes, symbol->entry.st_value);
	return span_skip(section.bytes, symbol->entry.st_value - section.header.sh_addr);
}

/* A CAL program has no section for its notes, only a segment. */
static struct span all_notes(const struct elf_view *elf)
{
	struct span table = span_skip(elf->file, elf->header.e_phoff);
	Elf32_Phdr segment;

	for (size_t i = elf->wide ? 0 : elf->header.e_phnum; i--;)
		if (load_record(&segment, sizeof(segment), table, i) && segment.p_type == PT_NOTE)
			return span_slice(elf->file, segment.p_offset, segment.p_filesz);
	return elf_find_section(elf, ".note");
}

struct span elf_find_note(const struct elf_view *elf, const char *owner, uint32_t type)
{
	struct span rest = all_notes(elf);
	Elf64_Nhdr note;

	/* AMD aligns notes to 4 bytes, whatever the section's header says. */
	while (load_record(&note, sizeof(note), span_take(&rest, sizeof(note)), 0)) {
		struct span name = span_take(&rest, roundup((uint64_t)note.n_namesz, 4));

		if (note.n_type == type && span_equals_string(span_split(&name, '\0'), owner))
			return span_slice(rest, 0, note.n_descsz);
		span_take(&rest, roundup((uint64_t)note.n_descsz, 4));
	}
	return (struct span){};
}
