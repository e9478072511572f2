/*
 * A library of builtins, indexed by symbol so that a compile parses only the definitions it uses.
 * Even a lazy load of the 12,000 functions as bitcode takes longer than compiling a small kernel.
 *
 * The file is a count, that many entries sorted by name, and each definition as LLVM printed it.
 * build-builtin-archive writes it during the build.
 */
#ifndef WORKER_LLVM_BUILTIN_ARCHIVE_H
#define WORKER_LLVM_BUILTIN_ARCHIVE_H

#include "worker/llvm/job.h"

/* Offsets in the file. A name includes its sigil: @function, %type, #attributes, !node, $comdat. */
struct archive_entry {
	uint32_t name, name_size, text, text_size;
};

/* Starts as all zero but for `file_name`, which is found beside the worker on first use. */
struct builtin_archive {
	const char *file_name;
	struct span file;
};

/* Maps the file, unless it is mapped. Threads may share `archive` only after this has succeeded. */
acl_error builtin_archive_open(struct builtin_archive *archive);

/* Links into job->module what it declares and the library defines, and all that those need. */
acl_error builtin_archive_link(struct job *job, struct builtin_archive *archive);

/* The name at the start of `text`, whose first byte is a sigil. */
static inline struct span archive_scan_name(struct span text)
{
	static const char letters[] =
		"0123456789_.-$ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

	if (text.data[1] == '"')
		return span_slice(text, 0, 3 + strcspn(text.data + 2, "\""));
	return span_slice(text, 0, 1 + strspn(text.data + 1, letters));
}

static inline int archive_compare_names(struct span a, struct span b)
{
	if (a.size != b.size)
		return a.size < b.size ? -1 : 1;
	return a.data && b.data ? memcmp(a.data, b.data, a.size) : 0;
}

#endif
