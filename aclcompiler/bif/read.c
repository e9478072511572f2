/* From a file to a container. */
#include <stdlib.h>

#include "bif/bif.h"
#include "bif/code.h"
#include "bif/elf_view.h"

constexpr unsigned int MAX_NAME_BYTES = 64u << 20;

/* Fills `sections`, by index in the file. The three tables are not kept; they are made anew. */
static acl_error read_sections(struct bif *bif, const struct elf_view *elf,
			       struct bif_section **sections)
{
	struct elf_section in;
	uint64_t total = 0;

	for (size_t i = 1; elf_get_section(elf, i, &in); i++) {
		struct bif_section prototype = { .type = in.header.sh_type,
						 .flags = in.header.sh_flags,
						 .align = in.header.sh_addralign };
		acl_error err;

		if (prototype.type == SHT_NULL || prototype.type == SHT_SYMTAB ||
		    i == elf->header.e_shstrndx ||
		    (prototype.type == SHT_STRTAB &&
		     strcmp(in.name, bif_get_section_name(aclSTRTAB)) == 0))
			continue;
		total += in.bytes.size;
		if (total > elf->file.size || bif_find_section(bif, in.name) ||
		    bif_is_table(in.name))
			return ACL_ELF_ERROR;
		bif->partial |= in.header.sh_link || in.header.sh_size != in.bytes.size;
		err = bif_add_section(bif, in.name, &prototype, in.bytes);
		if (err)
			return err;
		sections[i] = TAILQ_LAST(&bif->sections, bif_sections);
	}
	return ACL_SUCCESS;
}

/* In a file with no kernels, AMD's index for the BRIG counts a .rodata that is not there. */
static struct bif_section *find_symbol_section(const struct bif *bif, const struct elf_view *elf,
					       struct bif_section **sections,
					       const struct elf_symbol *symbol)
{
	if (symbol->entry.st_shndx < elf->header.e_shnum)
		return sections[symbol->entry.st_shndx];
	return strcmp(symbol->name, "__BRIG__") == 0 ? bif_get_section(bif, aclBRIG) : nullptr;
}

static acl_error read_symbols(struct bif *bif, const struct elf_view *elf,
			      struct bif_section **sections)
{
	size_t name_bytes = 0;

	for (size_t i = 1; i < elf->symbol_count; i++) {
		struct elf_symbol in;
		struct bif_symbol prototype;
		acl_error err;

		if (!elf_get_symbol(elf, i, &in))
			return ACL_ELF_ERROR;
		if (in.entry.st_shndx == SHN_UNDEF || in.entry.st_shndx >= SHN_LORESERVE) {
			bif->partial |= *in.name != '\0';
			continue;
		}
		name_bytes += strlen(in.name);

		prototype = (struct bif_symbol){ .section = find_symbol_section(bif, elf, sections,
										&in),
						 .name = in.name,
						 .offset = in.entry.st_value,
						 .size = in.entry.st_size,
						 .info = in.entry.st_info };
		if (!prototype.section || !bif_get_symbol_bytes(&prototype).data ||
		    name_bytes > MAX_NAME_BYTES)
			return ACL_ELF_ERROR;
		err = bif_add_symbol(bif, &prototype);
		if (err)
			return err;
	}
	return ACL_SUCCESS;
}

aclBIFVersion bif_infer_version(const struct bif *bif, bool old_machine)
{
	if (old_machine)
		return bif_get_section(bif, aclCOMMENT) ? aclBIFVersion21 : aclBIFVersion20;
	return code_is_object(bif_get_section_bytes(bif, aclTEXT)) ? aclBIFVersion31
								   : aclBIFVersion30;
}

static aclBIFVersion get_version(const struct bif *bif, const Elf64_Ehdr *header)
{
	bool old = target_is_old_machine(header->e_machine);
	aclBIFVersion declared = header->e_ident[BIF_IDENT_VERSION];
	aclBIFVersion first = old ? aclBIFVersion20 : aclBIFVersion30;

	return declared == first || declared == first + 1 ? declared : bif_infer_version(bif, old);
}

acl_error bif_read(struct span file, struct bif **out)
{
	struct bif_section *sections[BIF_MAX_SECTIONS + 4] = {};
	aclTargetInfo target;
	struct elf_view elf;
	struct bif *bif;
	acl_error err;

	if (file.size > BIF_MAX_SIZE || !elf_open(&elf, file) ||
	    elf.header.e_shnum > BIF_MAX_SECTIONS + 4 || elf.symbol_count > BIF_MAX_SYMBOLS + 1)
		return ACL_ELF_ERROR;
	target = target_from_machine(elf.header.e_machine, elf.header.e_flags, elf.wide);
	/* An x86 BIF shares its e_machine with ordinary programs and objects. */
	if (!target.arch_id ||
	    (target_get_arch(&target)->cpu && (elf.header.e_phnum || elf.header.e_type == ET_REL)))
		return ACL_INVALID_BINARY;
	bif = bif_new(target, aclBIFVersionError, elf.wide);
	if (!bif)
		return ACL_OUT_OF_MEM;
	err = read_sections(bif, &elf, sections);
	if (!err)
		err = read_symbols(bif, &elf, sections);
	if (err) {
		bif_free(bif);
		return err;
	}
	bif->version = get_version(bif, &elf.header);
	bif->read_machine = elf.header.e_machine;
	bif->read_flags = elf.header.e_flags;
	bif->target = code_infer_target(bif, target);
	*out = bif;
	return ACL_SUCCESS;
}
