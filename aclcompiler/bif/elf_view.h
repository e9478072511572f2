/*
 * A checked view of a little-endian ELF file of either class, in 64-bit terms. It asks no more of
 * the file than that what it points at is inside it, since AMD's files break the other rules.
 *
 * A CAL program from 2012 has two each of .text, .symtab and the note segment: for AMDIL tokens,
 * then for machine code. Where a section or segment is repeated, the view has the last.
 */
#ifndef BIF_ELF_VIEW_H
#define BIF_ELF_VIEW_H

#include <elf.h>

#include "base/bytes.h"

constexpr int ELF_MAX_NAME = 4096;

struct elf_view {
	struct span file;
	bool wide;
	Elf64_Ehdr header;
	size_t symbol_count;
	struct span section_names, symbols, symbol_names;
};

struct elf_section {
	const char *name;
	Elf64_Shdr header;
	struct span bytes; /* empty for SHT_NOBITS */
};

struct elf_symbol {
	const char *name;
	Elf64_Sym entry;
};

/* Each returns false if the thing is missing or malformed. */
bool elf_open(struct elf_view *elf, struct span file);
bool elf_get_section(const struct elf_view *elf, size_t index, struct elf_section *section);
bool elf_get_symbol(const struct elf_view *elf, size_t index, struct elf_symbol *symbol);
bool elf_find_symbol(const struct elf_view *elf, const char *name, struct elf_symbol *symbol);

/* Each returns no span if the thing is missing or malformed. */
struct span elf_find_section(const struct elf_view *elf, const char *name);
struct span elf_find_note(const struct elf_view *elf, const char *owner, uint32_t type);
/* From where the symbol starts to where its section ends. */
struct span elf_get_symbol_tail(const struct elf_view *elf, const struct elf_symbol *symbol);

#endif
