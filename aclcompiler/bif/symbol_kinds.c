#include "bif/symbol_kinds.h"

#include "bif/elf_view.h"
#include "internal/text.h"

/* A name is the prefix alone, or the prefix, a kernel's name and the suffix. */
struct symbol_name_pattern {
	aclSections section;
	const char *prefix, *suffix;
};

static const struct symbol_kind_names {
	struct symbol_name_pattern current, old; /* in 3.x, and in 2.x if that differs */
	enum { ANY, GPU_ONLY, CPU_ONLY } scope;
} symbol_kinds[SYMBOL_NONE] = {
	[SYMBOL_COMPILE_OPTIONS] = { { aclCOMMENT, "__OpenCL_compiler_options" },
				     { aclCOMMENT, "__OpenCL_compile_options" } },
	[SYMBOL_LINK_OPTIONS] = { { aclCOMMENT, "__OpenCL_linker_options" } },
	[SYMBOL_PRODUCER] = { { aclCOMMENT, "acl_version_string" } },
	[SYMBOL_BRIG] = { { aclBRIG, "__BRIG__" } },
	[SYMBOL_LOADER_MAP] = { { aclCODEGEN, "__Loader_Map" } },
	[SYMBOL_LOWERED] = { { aclCODEGEN, "__LLVM_lowered" } },
	[SYMBOL_STATISTICS] = { { aclKSTATS, "__HSAIL__kernel_statistics" } },
	[SYMBOL_HEADER_LIST] = { { aclCOMMENT, "__Understudy_dependencies" } },
	[SYMBOL_METADATA] = { { aclRODATA, "__OpenCL_", "_metadata" } },
	[SYMBOL_GPU_CODE] = { { aclTEXT, "__ISA_", "_binary" },
			      { aclTEXT, "__OpenCL_", "_kernel" },
			      GPU_ONLY },
	[SYMBOL_ISA_METADATA] = { { aclRODATA, "__ISA_", "_metadata" } },
	[SYMBOL_LISTING] = { { aclINTERNAL, "__ISA_", "_text" } },
	[SYMBOL_HEADER] = { { aclINTERNAL, "__AMDIL_", "_header" },
			    { aclRODATA, "__OpenCL_", "_header" } },
	[SYMBOL_AMDIL_TEXT] = { { aclINTERNAL, "__AMDIL_", "_text" },
				{ aclILTEXT, "__OpenCL_", "_amdil" } },
	[SYMBOL_AMDIL_BINARY] = { { aclINTERNAL, "__AMDIL_", "_binary" } },
	[SYMBOL_FUNCTION_METADATA] = { { aclINTERNAL, "__AMDIL_", "_fmetadata" },
				       { aclRODATA, "__OpenCL_", "_fmetadata" } },
	[SYMBOL_HSAIL_TEXT] = { { aclCODEGEN, "__HSAIL_", "_text" } },
	[SYMBOL_CPU_METADATA] = { { aclCODEGEN, "__OpenCL_", "_metadata" },
				  { aclTEXT, "__OpenCL_", "_metadata" },
				  CPU_ONLY },
	[SYMBOL_CPU_KERNEL] = { { aclCODEGEN, "__OpenCL_", "_kernel" },
				{ aclTEXT, "__OpenCL_", "_kernel" },
				CPU_ONLY },
	[SYMBOL_CPU_STUB] = { { aclCODEGEN, "__OpenCL_", "_stub" },
			      { aclTEXT, "__OpenCL_", "_stub" },
			      CPU_ONLY },
};

/* What 2.x keeps as all of .debugil. */
#define DEBUG_IL_SYMBOL "__debugil_text"

typedef char name_buffer[ELF_MAX_NAME + 2];

struct span kernel_undecorate_name(struct span name)
{
	if (!span_strip(&name, "&__OpenCL_", "_kernel"))
		span_strip(&name, "__OpenCL_", "_kernel");
	return name;
}

static bool is_old(const struct bif *bif)
{
	return bif->version < aclBIFVersion30;
}

static const struct symbol_name_pattern *get_name_pattern(enum symbol_kind kind, bool old)
{
	return old && symbol_kinds[kind].old.prefix ? &symbol_kinds[kind].old
						    : &symbol_kinds[kind].current;
}

/* A name that is cut short here is still too long for any symbol. */
static const char *format_symbol_name(name_buffer name, const struct symbol_name_pattern *pattern,
				      struct span kernel, bool decorated)
{
	struct text text = text_wrap_buffer(name, sizeof(name_buffer));

	text_append(&text, pattern->prefix);
	if (!pattern->suffix)
		return name;
	text_append(&text, decorated ? "&__OpenCL_" : "");
	text_append_bytes(&text, kernel.data ? kernel.data : "", kernel.size);
	text_append(&text, decorated ? "_kernel" : "");
	text_append(&text, pattern->suffix);
	return name;
}

static bool is_kind_applicable(const struct bif *bif, enum symbol_kind kind)
{
	return symbol_kinds[kind].scope !=
	       (target_get_arch(&bif->target)->cpu ? GPU_ONLY : CPU_ONLY);
}

/* Whether `name` in `section` is of that kind. If so, `name` becomes the kernel's, as written. */
static bool match_symbol_name(const struct bif *bif, enum symbol_kind kind, bool old,
			      const char *section, struct span *name)
{
	const struct symbol_name_pattern *pattern = get_name_pattern(kind, old);

	if (!is_kind_applicable(bif, kind) ||
	    strcmp(section, bif_get_section_name(pattern->section)) != 0)
		return false;
	if (!pattern->suffix)
		return span_equals_string(*name, pattern->prefix);
	return span_strip(name, pattern->prefix, pattern->suffix);
}

static enum symbol_kind find_symbol_kind(const struct bif *bif, const char *section,
					 struct span *name)
{
	enum symbol_kind kind = 0;

	while (kind < SYMBOL_NONE && !match_symbol_name(bif, kind, false, section, name) &&
	       !match_symbol_name(bif, kind, true, section, name))
		kind++;
	return kind;
}

struct bif_symbol *symbol_kind_find(const struct bif *bif, enum symbol_kind kind,
				    struct span kernel)
{
	struct bif_symbol *symbol = nullptr;
	name_buffer name;

	for (int variant = 0; !symbol && variant < 4 && is_kind_applicable(bif, kind); variant++) {
		const struct symbol_name_pattern *pattern =
			get_name_pattern(kind, is_old(bif) != (variant > 1));

		symbol = bif_find_symbol(bif, bif_get_section(bif, pattern->section),
					 format_symbol_name(name, pattern, kernel, variant % 2));
	}
	return symbol;
}

/* The driver tells from the order of these symbols which was stored last. */
static bool is_ordered_by_age(enum symbol_kind kind)
{
	return kind == SYMBOL_PRODUCER || kind == SYMBOL_BRIG || kind == SYMBOL_HSAIL_TEXT ||
	       kind == SYMBOL_AMDIL_TEXT || kind == SYMBOL_AMDIL_BINARY;
}

acl_error symbol_kind_set(struct bif *bif, enum symbol_kind kind, struct span kernel,
			  struct span bytes)
{
	const struct symbol_name_pattern *pattern = get_name_pattern(kind, is_old(bif));
	struct bif_symbol *old = symbol_kind_find(bif, kind, kernel);
	bool decorated =
		target_get_arch(&bif->target)->hsail &&
		(kind == SYMBOL_METADATA || kind == SYMBOL_GPU_CODE || kind == SYMBOL_LISTING);
	name_buffer name;
	acl_error err = bif_set_symbol(bif, pattern->section,
				       format_symbol_name(name, pattern, kernel, decorated), bytes);

	/* AMDIL text may be a section with no symbol, so only the sections show which is newer. */
	if (!err && kind == SYMBOL_AMDIL_BINARY) {
		struct bif_section *section = bif_get_section(bif, pattern->section);

		TAILQ_REMOVE(&bif->sections, section, link);
		TAILQ_INSERT_TAIL(&bif->sections, section, link);
	}
	if (err || !old)
		return err;
	if (old != bif_find_symbol(bif, bif_get_section(bif, pattern->section), name)) {
		bif_remove_symbol(bif, old);
	} else if (is_ordered_by_age(kind)) {
		TAILQ_REMOVE(&bif->symbols, old, link);
		TAILQ_INSERT_TAIL(&bif->symbols, old, link);
	}
	return ACL_SUCCESS;
}

static bool is_symbol_of_kind(const struct bif *bif, const struct bif_symbol *symbol,
			      enum symbol_kind kind, struct span *kernel)
{
	*kernel = span_from_string(symbol->name);
	return match_symbol_name(bif, kind, false, symbol->section->name, kernel) ||
	       match_symbol_name(bif, kind, true, symbol->section->name, kernel);
}

struct bif_symbol *symbol_kind_find_next(const struct bif *bif, enum symbol_kind kind,
					 const struct bif_symbol *previous)
{
	struct bif_symbol *symbol =
		previous ? TAILQ_NEXT(previous, link) : TAILQ_FIRST(&bif->symbols);
	struct span kernel;

	while (symbol && !is_symbol_of_kind(bif, symbol, kind, &kernel))
		symbol = TAILQ_NEXT(symbol, link);
	return symbol;
}

struct bif_symbol *symbol_kind_find_first(const struct bif *bif, enum symbol_kind kind)
{
	return symbol_kind_find_next(bif, kind, nullptr);
}

struct span symbol_kind_get_kernel(const struct bif *bif, enum symbol_kind kind,
				   const struct bif_symbol *symbol)
{
	struct span kernel;

	is_symbol_of_kind(bif, symbol, kind, &kernel);
	return kernel_undecorate_name(kernel);
}

void symbol_kind_remove_all(struct bif *bif, enum symbol_kind kind)
{
	struct span kernel;

	/* From the end, so that few bytes have to move. */
	for (struct bif_symbol *entry = TAILQ_LAST(&bif->symbols, bif_symbols), *next; entry;
	     entry = next) {
		next = TAILQ_PREV(entry, bif_symbols, link);
		if (is_symbol_of_kind(bif, entry, kind, &kernel))
			bif_remove_symbol(bif, entry);
	}
}

struct bif_symbol *symbol_kind_find_by_name(const struct bif *bif, aclSections id, const char *name)
{
	struct bif_symbol *symbol = bif_find_symbol(bif, bif_get_section(bif, id), name);
	struct span kernel = span_from_string(name);
	enum symbol_kind kind =
		symbol ? SYMBOL_NONE : find_symbol_kind(bif, bif_get_section_name(id), &kernel);

	return kind == SYMBOL_NONE ? symbol
				   : symbol_kind_find(bif, kind, kernel_undecorate_name(kernel));
}

bool bif_next_kernel(const struct bif *bif, struct kernel_cursor *cursor)
{
	const struct bif_symbol *entry =
		cursor->symbol ? TAILQ_NEXT(cursor->symbol, link) : TAILQ_FIRST(&bif->symbols);
	struct span name;

	for (; entry; entry = TAILQ_NEXT(entry, link)) {
		if (!is_symbol_of_kind(bif, entry, SYMBOL_METADATA, &name) &&
		    (!is_symbol_of_kind(bif, entry, SYMBOL_CPU_METADATA, &name) ||
		     symbol_kind_find(bif, SYMBOL_METADATA, name)))
			continue;
		span_strip(&name, "&__OpenCL_", "_kernel");
		*cursor = (struct kernel_cursor){ entry, name };
		return true;
	}
	return false;
}

/* Gives `copy`, which started as a clone of `bif`, its own revision's name for `symbol`. */
static acl_error rename_symbol(struct bif *copy, const struct bif *bif,
			       const struct bif_symbol *symbol)
{
	struct span kernel = span_from_string(symbol->name);
	enum symbol_kind kind = find_symbol_kind(bif, symbol->section->name, &kernel);
	struct bif_section *section = bif_find_section(copy, symbol->section->name);
	struct bif_symbol *old = bif_find_symbol(copy, section, symbol->name), renamed;
	const struct symbol_name_pattern *pattern;
	name_buffer name;
	acl_error err;

	if (kind == SYMBOL_NONE || !old)
		return ACL_SUCCESS;
	pattern = get_name_pattern(kind, is_old(copy));
	renamed = *old;
	renamed.name = format_symbol_name(name, pattern, kernel, false);
	if (bif_get_section(copy, pattern->section) != section)
		err = bif_set_symbol(copy, pattern->section, name, bif_get_symbol_bytes(symbol));
	else if (strcmp(name, symbol->name) != 0)
		err = bif_add_symbol(copy, &renamed);
	else
		return ACL_SUCCESS;
	if (!err)
		bif_remove_symbol(copy, old);
	return err;
}

static acl_error move_debug_il(struct bif *copy, const struct bif *bif)
{
	struct span whole = bif_get_section_bytes(bif, aclILDEBUG);
	struct span named = bif_get_symbol_bytes(
		bif_find_symbol(bif, bif_get_section(bif, aclINTERNAL), DEBUG_IL_SYMBOL));

	if (is_old(copy) && named.data && !whole.data) {
		bif_remove_symbol(copy, bif_find_symbol(copy, bif_get_section(copy, aclINTERNAL),
							DEBUG_IL_SYMBOL));
		return bif_set_section(copy, aclILDEBUG, named);
	}
	if (!is_old(copy) && whole.data && !named.data) {
		bif_remove_section(copy, bif_get_section(copy, aclILDEBUG));
		return bif_set_symbol(copy, aclINTERNAL, DEBUG_IL_SYMBOL, whole);
	}
	return ACL_SUCCESS;
}

static acl_error rename_symbols(struct bif *copy, const struct bif *bif)
{
	const struct bif_symbol *symbol;
	acl_error err = move_debug_il(copy, bif);

	copy->read_machine = 0;
	TAILQ_FOREACH(symbol, &bif->symbols, link)
		if (!err)
			err = rename_symbol(copy, bif, symbol);
	return err;
}

acl_error bif_convert(const struct bif *bif, aclBIFVersion version, struct bif **out)
{
	struct bif *copy;
	acl_error err;

	if (version < aclBIFVersion20 || version > aclBIFVersion31)
		return ACL_INVALID_ARG;
	if (version < aclBIFVersion30 && !is_old(bif) && !target_get_old_machine(&bif->target))
		return ACL_INVALID_TARGET;
	copy = bif_clone(bif);
	if (!copy)
		return ACL_OUT_OF_MEM;
	copy->version = version;
	err = is_old(copy) == is_old(bif) ? ACL_SUCCESS : rename_symbols(copy, bif);
	if (err) {
		bif_free(copy);
		return err;
	}
	if (version == aclBIFVersion20)
		bif_remove_section(copy, bif_get_section(copy, aclCOMMENT));
	*out = copy;
	return ACL_SUCCESS;
}
