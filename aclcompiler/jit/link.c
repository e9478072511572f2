#include "jit/link.h"

#include "jit/host_symbols.h"

acl_error jit_reject_object(struct buffer *log, const char *reason)
{
	buffer_addf(log, "error: cannot load the object: %s\n", reason);
	return ACL_ELF_ERROR;
}

char *jit_get_symbol_address(const struct jit_image *image, const Elf64_Sym *symbol)
{
	if (symbol->st_shndx >= image->elf.header.e_shnum ||
	    !image->section_addresses[symbol->st_shndx])
		return nullptr;
	return image->section_addresses[symbol->st_shndx] + symbol->st_value;
}

static bool is_within_section(const struct jit_image *image, const Elf64_Sym *symbol)
{
	struct elf_section section;

	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS)
		return true;
	return elf_get_section(&image->elf, symbol->st_shndx, &section) &&
	       symbol->st_value <= section.header.sh_size &&
	       symbol->st_size <= section.header.sh_size - symbol->st_value;
}

/* Excludes kernel metadata and the constant pools of the code generator. */
static bool is_program_data(const struct elf_symbol *symbol)
{
	struct span name = span_from_string(symbol->name);

	return ELF64_ST_TYPE(symbol->entry.st_info) == STT_OBJECT &&
	       !span_has_prefix(name, "__OpenCL_") && !span_has_prefix(name, ".L");
}

/* Writes `jmp *address(%rip)`, because a host function may be out of range for a call. */
static void write_plt_entry(char *entry, const char *address)
{
	static const unsigned char opcode[] = { 0xff, 0x25 };
	int32_t displacement = address - (entry + sizeof(opcode) + sizeof(displacement));

	memcpy(entry, opcode, sizeof(opcode));
	memcpy(entry + sizeof(opcode), &displacement, sizeof(displacement));
}

static acl_error resolve_symbol(struct jit_image *image, size_t index, struct buffer *log)
{
	char *got_entry = image->got + index * JIT_ENTRY_SIZE;
	struct elf_symbol symbol;
	uint64_t address;

	if (!elf_get_symbol(&image->elf, index, &symbol) ||
	    !is_within_section(image, &symbol.entry))
		return jit_reject_object(log, "a symbol is outside its section");
	if (symbol.entry.st_shndx != SHN_UNDEF) {
		address = (uintptr_t)jit_get_symbol_address(image, &symbol.entry);
		if (address && is_program_data(&symbol))
			image->globals_size += symbol.entry.st_size;
	} else if (strcmp(symbol.name, "_GLOBAL_OFFSET_TABLE_") == 0) {
		address = (uintptr_t)image->got; /* GNU as always references it */
	} else {
		address = jit_find_host_function(symbol.name);
		if (!address) {
			buffer_addf(log, "error: the object references the undefined symbol '%s'\n",
				    symbol.name);
			return ACL_LINKER_ERROR;
		}
		write_plt_entry(image->plt + index * JIT_ENTRY_SIZE, got_entry);
	}
	memcpy(got_entry, &address, sizeof(address));
	return ACL_SUCCESS;
}

/* Implements section 4.4 of the x86-64 psABI. Returns null, or an error message. */
static const char *apply_relocation(const struct jit_image *image, const Elf64_Rela *entry,
				    char *section, uint64_t section_size)
{
	size_t index = ELF64_R_SYM(entry->r_info), size = sizeof(int32_t);
	uint64_t value = 0, base = (uintptr_t)section + entry->r_offset;
	struct elf_symbol symbol;

	if (elf_get_symbol(&image->elf, index, &symbol))
		memcpy(&value, image->got + index * JIT_ENTRY_SIZE, sizeof(value));
	if (!value)
		return "a relocation refers to a symbol that is not loaded";
	switch (ELF64_R_TYPE(entry->r_info)) {
	case R_X86_64_64:
		base = 0;
		[[fallthrough]];
	case R_X86_64_PC64:
		size = sizeof(int64_t);
		break;
	case R_X86_64_PC32:
	case R_X86_64_PLT32:
		if (symbol.entry.st_shndx == SHN_UNDEF)
			value = (uintptr_t)image->plt + index * JIT_ENTRY_SIZE;
		break;
	case R_X86_64_GOTPCREL:
	case R_X86_64_GOTPCRELX:
	case R_X86_64_REX_GOTPCRELX:
		value = (uintptr_t)image->got + index * JIT_ENTRY_SIZE;
		break;
	default:
		return "a relocation type is invalid in position-independent code";
	}
	value += (uint64_t)entry->r_addend - base;
	if (entry->r_offset > section_size || size > section_size - entry->r_offset)
		return "a relocation is outside its section";
	if (size == sizeof(int32_t) && (int64_t)value != (int32_t)value)
		return "a relocation overflows";
	memcpy(section + entry->r_offset, &value, size);
	return nullptr;
}

static const char *relocate_section(const struct jit_image *image, const struct elf_section *table)
{
	size_t index = table->header.sh_info;
	struct span bytes = table->bytes;
	struct elf_section target;
	const char *error = nullptr;
	Elf64_Rela entry;

	if (table->header.sh_type != SHT_RELA || bytes.size % sizeof(Elf64_Rela) ||
	    !elf_get_section(&image->elf, index, &target))
		return "a relocation section is malformed";
	for (size_t offset = 0; image->section_addresses[index] && offset < bytes.size && !error;
	     offset += sizeof(entry)) {
		memcpy(&entry, bytes.data + offset, sizeof(entry));
		error = apply_relocation(image, &entry, image->section_addresses[index],
					 target.header.sh_size);
	}
	return error;
}

acl_error jit_link(struct jit_image *image, struct buffer *log)
{
	struct elf_section section;

	for (size_t i = 1; i < image->elf.symbol_count; i++) {
		acl_error err = resolve_symbol(image, i, log);

		if (err)
			return err;
	}
	for (size_t i = 1; elf_get_section(&image->elf, i, &section); i++) {
		bool has_relocations =
			section.header.sh_type == SHT_RELA || section.header.sh_type == SHT_REL;
		const char *error = has_relocations ? relocate_section(image, &section) : nullptr;

		if (error)
			return jit_reject_object(log, error);
	}
	return ACL_SUCCESS;
}
