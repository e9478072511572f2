#include "bif/bif.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "bif/elf_view.h"

static const struct known_section {
	const char *name;
	uint64_t flags;
} known_sections[aclLAST] = {
	[aclLLVMIR] = { ".llvmir" },
	[aclSOURCE] = { ".source" },
	[aclILTEXT] = { ".amdil" },
	[aclASTEXT] = { ".astext" },
	[aclCAL] = { ".text", SHF_ALLOC | SHF_EXECINSTR },
	[aclDLL] = { ".text", SHF_ALLOC | SHF_EXECINSTR },
	[aclSTRTAB] = { ".strtab" },
	[aclSYMTAB] = { ".symtab" },
	[aclRODATA] = { ".rodata", SHF_ALLOC },
	[aclSHSTRTAB] = { ".shstrtab" },
	[aclNOTES] = { ".note" },
	[aclCOMMENT] = { ".comment" },
	[aclILDEBUG] = { ".debugil" },
	[aclDEBUG_INFO] = { ".debug_info" },
	[aclDEBUG_ABBREV] = { ".debug_abbrev" },
	[aclDEBUG_LINE] = { ".debug_line" },
	[aclDEBUG_PUBNAMES] = { ".debug_pubnames" },
	[aclDEBUG_PUBTYPES] = { ".debug_pubtypes" },
	[aclDEBUG_LOC] = { ".debug_loc" },
	[aclDEBUG_ARANGES] = { ".debug_aranges" },
	[aclDEBUG_RANGES] = { ".debug_ranges" },
	[aclDEBUG_MACINFO] = { ".debug_macinfo" },
	[aclDEBUG_STR] = { ".debug_str" },
	[aclDEBUG_FRAME] = { ".debug_frame" },
	[aclJITBINARY] = { ".text", SHF_ALLOC | SHF_EXECINSTR },
	[aclCODEGEN] = { ".cg" },
	[aclTEXT] = { ".text", SHF_ALLOC | SHF_EXECINSTR },
	[aclINTERNAL] = { ".internal" },
	[aclSPIR] = { ".spir" },
	[aclHEADER] = { ".header" },
	[aclBRIG] = { ".brig" },
	[aclBRIGxxx1] = { ".brig_directives" },
	[aclBRIGxxx2] = { ".brig_operands" },
	[aclBRIGxxx3] = { ".brig_strtab" },
	[aclHSADEBUG] = { ".hsadebug" },
	[aclKSTATS] = { ".kstats" },
	[aclSPIRV] = { ".spirv" },
};

struct bif *bif_new(aclTargetInfo target, aclBIFVersion version, bool wide)
{
	struct bif *bif = malloc(sizeof(*bif));

	if (!bif)
		return nullptr;
	*bif = (struct bif){ .target = target, .version = version, .wide = wide };
	TAILQ_INIT(&bif->sections);
	TAILQ_INIT(&bif->symbols);
	return bif;
}

static void skip_node_free(void *symbol)
{
}

static void free_contents(struct bif *bif)
{
	tdestroy(bif->index, skip_node_free);
	for (struct bif_symbol *entry = TAILQ_FIRST(&bif->symbols), *next; entry; entry = next) {
		next = TAILQ_NEXT(entry, link);
		free(entry);
	}
	for (struct bif_section *entry = TAILQ_FIRST(&bif->sections), *next; entry; entry = next) {
		next = TAILQ_NEXT(entry, link);
		buffer_free(&entry->bytes);
		free(entry);
	}
}

void bif_free(struct bif *bif)
{
	if (!bif)
		return;
	free_contents(bif);
	pool_free(&bif->borrowed_copies);
	free(bif);
}

void bif_adopt(struct bif *bif, struct bif *temporary)
{
	free_contents(bif);
	temporary->borrowed_copies = bif->borrowed_copies;
	*bif = *temporary;
	TAILQ_INIT(&bif->sections);
	TAILQ_INIT(&bif->symbols);
	TAILQ_CONCAT(&bif->sections, &temporary->sections, link);
	TAILQ_CONCAT(&bif->symbols, &temporary->symbols, link);
	free(temporary);
}

static acl_error copy_contents(struct bif *copy, const struct bif *bif)
{
	const struct bif_section *section;
	const struct bif_symbol *symbol;
	acl_error err;

	TAILQ_FOREACH(section, &bif->sections, link) {
		err = bif_add_section(copy, section->name, section,
				      buffer_get_span(&section->bytes));
		if (err)
			return err;
	}
	TAILQ_FOREACH(symbol, &bif->symbols, link) {
		struct bif_symbol prototype = *symbol;

		prototype.section = bif_find_section(copy, symbol->section->name);
		err = bif_add_symbol(copy, &prototype);
		if (err)
			return err;
	}
	return ACL_SUCCESS;
}

struct bif *bif_clone(const struct bif *bif)
{
	struct bif *copy = bif_new(bif->target, bif->version, bif->wide);

	if (!copy || copy_contents(copy, bif)) {
		bif_free(copy);
		return nullptr;
	}
	copy->read_machine = bif->read_machine;
	copy->read_flags = bif->read_flags;
	copy->partial = bif->partial;
	return copy;
}

const char *bif_get_section_name(aclSections id)
{
	return (unsigned)id < aclLAST ? known_sections[id].name : nullptr;
}

bool bif_is_table(const char *name)
{
	return strcmp(name, known_sections[aclSTRTAB].name) == 0 ||
	       strcmp(name, known_sections[aclSYMTAB].name) == 0 ||
	       strcmp(name, known_sections[aclSHSTRTAB].name) == 0;
}

struct bif_section *bif_find_section(const struct bif *bif, const char *name)
{
	struct bif_section *section;

	TAILQ_FOREACH(section, &bif->sections, link)
		if (strcmp(section->name, name) == 0)
			break;
	return section;
}

struct bif_section *bif_get_section(const struct bif *bif, aclSections id)
{
	return bif_find_section(bif, known_sections[id].name);
}

static int compare_symbols(const void *left, const void *right)
{
	const struct bif_symbol *a = left, *b = right;

	if (a->section != b->section)
		return (uintptr_t)a->section < (uintptr_t)b->section ? -1 : 1;
	return strcmp(a->name, b->name);
}

struct bif_symbol *bif_find_symbol(const struct bif *bif, const struct bif_section *section,
				   const char *name)
{
	struct bif_symbol key = { .section = (struct bif_section *)section, .name = name };
	struct bif_symbol **found = section ? tfind(&key, &bif->index, compare_symbols) : nullptr;

	return found ? *found : nullptr;
}

struct span bif_get_section_bytes(const struct bif *bif, aclSections id)
{
	const struct bif_section *section = bif_get_section(bif, id);

	return section ? buffer_get_span(&section->bytes) : (struct span){};
}

struct span bif_get_symbol_bytes(const struct bif_symbol *symbol)
{
	if (!symbol)
		return (struct span){};
	return span_slice(buffer_get_span(&symbol->section->bytes), symbol->offset, symbol->size);
}

acl_error bif_add_section(struct bif *bif, const char *name, const struct bif_section *prototype,
			  struct span bytes)
{
	size_t name_size = strlen(name) + 1;
	struct bif_section *section;

	if (bytes.size > BIF_MAX_SIZE || bif->section_count >= BIF_MAX_SECTIONS)
		return ACL_INVALID_ARG;
	section = malloc(sizeof(*section) + name_size);
	if (!section)
		return ACL_OUT_OF_MEM;
	*section = (struct bif_section){ .type = prototype->type,
					 .flags = prototype->flags,
					 .align = prototype->align,
					 .unsaved = prototype->unsaved };
	memcpy(section->name, name, name_size);
	buffer_add(&section->bytes, bytes);
	if (section->bytes.failed) {
		free(section);
		return ACL_OUT_OF_MEM;
	}
	TAILQ_INSERT_TAIL(&bif->sections, section, link);
	bif->section_count++;
	return ACL_SUCCESS;
}

/* Of two symbols with one name, the index holds the earlier. */
acl_error bif_add_symbol(struct bif *bif, const struct bif_symbol *prototype)
{
	size_t length = strnlen(prototype->name, ELF_MAX_NAME + 1);
	struct bif_symbol *symbol;

	if (length > ELF_MAX_NAME || bif->symbol_count >= BIF_MAX_SYMBOLS)
		return ACL_INVALID_ARG;
	symbol = malloc(sizeof(*symbol) + length + 1);
	if (!symbol)
		return ACL_OUT_OF_MEM;
	*symbol = *prototype;
	symbol->borrowed_copy = nullptr;
	symbol->name = memcpy(symbol + 1, prototype->name, length + 1);
	if (!tsearch(symbol, &bif->index, compare_symbols)) {
		free(symbol);
		return ACL_OUT_OF_MEM;
	}
	TAILQ_INSERT_TAIL(&bif->symbols, symbol, link);
	bif->symbol_count++;
	return ACL_SUCCESS;
}

static void remove_symbol_entry(struct bif *bif, struct bif_symbol *symbol)
{
	if (bif_find_symbol(bif, symbol->section, symbol->name) == symbol)
		tdelete(symbol, &bif->index, compare_symbols);
	TAILQ_REMOVE(&bif->symbols, symbol, link);
	bif->symbol_count--;
	free(symbol);
}

/* Cuts out the bytes of `removed`, unless they are also another symbol's. */
static void erase_symbol_bytes(struct bif *bif, const struct bif_symbol *removed)
{
	size_t end = removed->offset + removed->size;
	struct bif_symbol *other;

	TAILQ_FOREACH(other, &bif->symbols, link)
		if (other != removed && other->section == removed->section && other->offset < end &&
		    other->offset + other->size > removed->offset)
			return;
	TAILQ_FOREACH(other, &bif->symbols, link)
		if (other != removed && other->section == removed->section && other->offset >= end)
			other->offset -= removed->size;
	buffer_erase(&removed->section->bytes, removed->offset, removed->size);
	removed->section->borrowed_copy = nullptr;
}

void bif_remove_symbol(struct bif *bif, struct bif_symbol *symbol)
{
	struct bif_section *section = symbol ? symbol->section : nullptr;

	if (!symbol)
		return;
	erase_symbol_bytes(bif, symbol);
	remove_symbol_entry(bif, symbol);
	if (section->bytes.size)
		return;
	TAILQ_FOREACH(symbol, &bif->symbols, link)
		if (symbol->section == section)
			return;
	bif_remove_section(bif, section);
}

void bif_remove_section(struct bif *bif, struct bif_section *section)
{
	if (!section)
		return;
	for (struct bif_symbol *entry = TAILQ_FIRST(&bif->symbols), *next; entry; entry = next) {
		next = TAILQ_NEXT(entry, link);
		if (entry->section == section)
			remove_symbol_entry(bif, entry);
	}
	TAILQ_REMOVE(&bif->sections, section, link);
	bif->section_count--;
	buffer_free(&section->bytes);
	free(section);
}

static acl_error replace_section(struct bif *bif, const char *name,
				 const struct bif_section *prototype, struct span bytes)
{
	struct bif_section *old = bif_find_section(bif, name);
	acl_error err = bif_add_section(bif, name, prototype, bytes);

	if (!err)
		bif_remove_section(bif, old);
	return err;
}

acl_error bif_set_section(struct bif *bif, aclSections id, struct span bytes)
{
	struct bif_section prototype = { .type = id == aclNOTES ? SHT_NOTE : SHT_PROGBITS,
					 .flags = known_sections[id].flags,
					 .align = id == aclBRIG ? 4 : 1 };

	return replace_section(bif, known_sections[id].name, &prototype, bytes);
}

static acl_error set_symbol_in(struct bif *bif, struct bif_section *section, const char *name,
			       struct span bytes)
{
	struct bif_symbol *old = bif_find_symbol(bif, section, name);
	struct bif_symbol created = {
		.section = section,
		.name = name,
		.offset = section->bytes.size,
		.size = bytes.size,
		.info = ELF64_ST_INFO(STB_LOCAL,
				      section->flags & SHF_EXECINSTR ? STT_FUNC : STT_OBJECT),
	};
	acl_error err;

	if (bytes.size > BIF_MAX_SIZE - section->bytes.size)
		return ACL_INVALID_ARG;
	buffer_add(&section->bytes, bytes);
	err = buffer_get_error(&section->bytes);
	section->bytes.failed = false;
	if (!err && !old)
		err = bif_add_symbol(bif, &created);
	if (err) {
		buffer_erase(&section->bytes, created.offset, section->bytes.size - created.offset);
		return err;
	}
	if (old) {
		erase_symbol_bytes(bif, old);
		old->offset = section->bytes.size - bytes.size;
		old->size = bytes.size;
		old->borrowed_copy = nullptr;
	}
	section->borrowed_copy = nullptr;
	return ACL_SUCCESS;
}

acl_error bif_set_symbol(struct bif *bif, aclSections id, const char *name, struct span bytes)
{
	bool existed = bif_get_section(bif, id);
	acl_error err = existed ? ACL_SUCCESS : bif_set_section(bif, id, span_from_string(""));

	if (!err)
		err = set_symbol_in(bif, bif_get_section(bif, id), name, bytes);
	if (err && !existed)
		bif_remove_section(bif, bif_get_section(bif, id));
	return err;
}

static acl_error merge_section(struct bif *bif, const struct bif *other,
			       const struct bif_section *from)
{
	const struct bif_symbol *symbol;
	acl_error err = ACL_SUCCESS;
	bool whole = true;

	TAILQ_FOREACH(symbol, &other->symbols, link)
		if (symbol->section == from && (symbol->size || !from->bytes.size))
			whole = false;
	if (whole)
		err = replace_section(bif, from->name, from, buffer_get_span(&from->bytes));
	else if (!bif_find_section(bif, from->name))
		err = bif_add_section(bif, from->name, from, span_from_string(""));
	TAILQ_FOREACH(symbol, &other->symbols, link)
		if (!err && symbol->section == from)
			err = set_symbol_in(bif, bif_find_section(bif, from->name), symbol->name,
					    bif_get_symbol_bytes(symbol));
	return err;
}

acl_error bif_merge(struct bif *bif, const struct bif *other)
{
	const struct bif_section *section;
	acl_error err = ACL_SUCCESS;

	TAILQ_FOREACH(section, &other->sections, link)
		if (!err)
			err = merge_section(bif, other, section);
	return err;
}

const void *bif_get_borrowed_copy(struct bif *bif, char **borrowed_copy, struct span bytes)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	char *copy;

	pthread_mutex_lock(&lock);
	copy = (borrowed_copy ? *borrowed_copy : pool_find(&bif->borrowed_copies, bytes))
		       ?: pool_copy(&bif->borrowed_copies, bytes);
	if (borrowed_copy)
		*borrowed_copy = copy;
	pthread_mutex_unlock(&lock);
	return copy;
}
