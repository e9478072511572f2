/* The BIF container in memory: sections of bytes, and symbols that name ranges of them. */
#ifndef BIF_BIF_H
#define BIF_BIF_H

#include <sys/queue.h>

#include "base/bytes.h"
#include "target/target.h"

constexpr unsigned int BIF_MAX_SIZE = 1u << 30;
constexpr int BIF_MAX_SECTIONS = 256;
constexpr unsigned int BIF_MAX_SYMBOLS = 1u << 18;

struct bif_section {
	TAILQ_ENTRY(bif_section) link;
	uint32_t type;
	uint64_t flags, align;
	struct buffer bytes;
	char *borrowed_copy; /* see bif_get_borrowed_copy() */
	bool unsaved;	     /* readable, but left out of files */
	char name[];
};

struct bif_symbol {
	TAILQ_ENTRY(bif_symbol) link;
	struct bif_section *section;
	const char *name;
	size_t offset, size;
	uint8_t info; /* st_info */
	char *borrowed_copy;
};

struct bif {
	aclTargetInfo target;
	aclBIFVersion version;
	bool wide; /* ELFCLASS64 */
	/* What a file that was read had in its header, which a rewrite keeps. 0 otherwise. */
	uint16_t read_machine;
	uint32_t read_flags;
	bool partial; /* that file had more than a container can hold, so a rewrite would lose it */
	TAILQ_HEAD(bif_sections, bif_section) sections;
	TAILQ_HEAD(bif_symbols, bif_symbol) symbols;
	size_t section_count, symbol_count;
	void *index; /* of symbols, for tfind() */
	struct pool borrowed_copies;
};

/* Null when out of memory. */
struct bif *bif_new(aclTargetInfo target, aclBIFVersion version, bool wide);
struct bif *bif_clone(const struct bif *bif);
void bif_free(struct bif *bif);

/* Gives `bif` the contents of `temporary`, which is freed. Borrowed copies stay valid. */
void bif_adopt(struct bif *bif, struct bif *temporary);

/* Null for an id that has no section. */
const char *bif_get_section_name(aclSections id);
/* Whether it is one of the three tables that only a file has. */
bool bif_is_table(const char *section_name);
struct bif_section *bif_get_section(const struct bif *bif, aclSections id);
struct bif_section *bif_find_section(const struct bif *bif, const char *name);
struct bif_symbol *bif_find_symbol(const struct bif *bif, const struct bif_section *section,
				   const char *name);

/* These return a null span for a missing section or a null symbol. */
struct span bif_get_section_bytes(const struct bif *bif, aclSections id);
struct span bif_get_symbol_bytes(const struct bif_symbol *symbol);

/* These replace what was there, and change nothing on failure. `bytes` is not within `bif`. */
acl_error bif_set_section(struct bif *bif, aclSections id, struct span bytes);
acl_error bif_set_symbol(struct bif *bif, aclSections id, const char *name, struct span bytes);

/* These take null too. A symbol's bytes go with it, unless another symbol shares them. */
void bif_remove_section(struct bif *bif, struct bif_section *section);
void bif_remove_symbol(struct bif *bif, struct bif_symbol *symbol);

/* These append a section or a symbol, with the attributes of `prototype`. */
acl_error bif_add_section(struct bif *bif, const char *name, const struct bif_section *prototype,
			  struct span bytes);
acl_error bif_add_symbol(struct bif *bif, const struct bif_symbol *prototype);

/* Copies in the symbols of `other`, and those of its sections that have none. */
acl_error bif_merge(struct bif *bif, const struct bif *other);

/*
 * A writable, terminated copy that lasts as long as `bif`, or null. `borrowed_copy`, if not null,
 * is where the copy is remembered, so that a repeated call needs no search. Threads may call this
 * at once.
 */
const void *bif_get_borrowed_copy(struct bif *bif, char **borrowed_copy, struct span bytes);

acl_error bif_read(struct span file, struct bif **bif);
acl_error bif_write(const struct bif *bif, struct buffer *file);

/* The revision that the contents suggest. A file has no field that says so. */
aclBIFVersion bif_infer_version(const struct bif *bif, bool old_machine);
/* Where our files state their revision, if it is not the apparent one. */
constexpr int BIF_IDENT_VERSION = 15;

#endif
