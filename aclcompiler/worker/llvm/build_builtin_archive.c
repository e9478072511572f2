/* build-builtin-archive OUTPUT BITCODE...: links the libraries into a builtin_archive.h file. */
#include <err.h>
#include <errno.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Linker.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "worker/llvm/builtin_archive.h"
#include "worker/llvm/builtin_corrections.h"
#include "worker/llvm/values.h"

struct definition {
	struct span name, text;
};

/* Anonymous values are numbered consecutively, and a subset of them would leave gaps. */
static void name_if_anonymous(LLVMValueRef value)
{
	size_t size;

	LLVMGetValueName2(value, &size);
	if (!size)
		LLVMSetValueName2(value, "unnamed", strlen("unnamed"));
}

/* The linker drops a linkonce definition that nothing uses yet, but keeps a weak one. */
static void change_linkage(LLVMModuleRef module, LLVMLinkage from, LLVMLinkage to)
{
	LLVMValueRef value;

	for (value = LLVMGetFirstFunction(module); value; value = LLVMGetNextFunction(value))
		if (LLVMGetLinkage(value) == from)
			LLVMSetLinkage(value, to);
	for (value = LLVMGetFirstGlobal(module); value; value = LLVMGetNextGlobal(value))
		if (LLVMGetLinkage(value) == from)
			LLVMSetLinkage(value, to);
	for (value = LLVMGetFirstGlobalAlias(module); value; value = LLVMGetNextGlobalAlias(value))
		if (LLVMGetLinkage(value) == from)
			LLVMSetLinkage(value, to);
}

static char *link_and_print(char **paths)
{
	LLVMContextRef context = LLVMContextCreate();
	LLVMModuleRef library = nullptr, module;
	LLVMMemoryBufferRef file;
	char *message;

	for (; *paths; paths++) {
		if (LLVMCreateMemoryBufferWithContentsOfFile(*paths, &file, &message) ||
		    LLVMParseIRInContext2(context, file, &module, &message))
			errx(EXIT_FAILURE, "%s: %s", *paths, message);
		change_linkage(module, LLVMLinkOnceODRLinkage, LLVMWeakODRLinkage);
		if (!library)
			library = module;
		else if (LLVMLinkModules2(library, module))
			errx(EXIT_FAILURE, "%s does not link", *paths);
	}
	/* A program's own definition of a builtin wins. */
	change_linkage(library, LLVMWeakODRLinkage, LLVMLinkOnceODRLinkage);
	LLVMStripModuleDebugInfo(library);
	builtins_apply_corrections(library);
	for_each_function(function, library)
		name_if_anonymous(function);
	for_each_global(global, library)
		name_if_anonymous(global);
	return LLVMPrintModuleToString(library);
}

/* Takes a line, or a whole function. The name is null for a line that is omitted. */
static struct definition take_definition(struct span *rest)
{
	const char *start = rest->data;
	struct span line = span_split(rest, '\n'), name = {};

	if (span_has_prefix(line, "define ") || span_has_prefix(line, "declare "))
		name = span_skip(line, strcspn(start, "@"));
	else if (span_has_prefix(line, "attributes "))
		name = span_skip(line, strcspn(start, "#"));
	else if (line.size &&
		 (strchr("@%$", *start) || (*start == '!' && strspn(start + 1, "0123456789"))))
		name = line;
	if (span_has_prefix(line, "define "))
		while (rest->size && !span_equals_string(span_split(rest, '\n'), "}"))
			continue;
	return (struct definition){ name.size ? archive_scan_name(name) : name,
				    { start, rest->data - start } };
}

static int compare_definitions(const void *left, const void *right)
{
	return archive_compare_names(((const struct definition *)left)->name,
				     ((const struct definition *)right)->name);
}

static void write_file(const char *path, struct definition *definitions, size_t count)
{
	size_t offset = sizeof(uint32_t) + count * sizeof(struct archive_entry);
	struct buffer file = {};

	qsort(definitions, count, sizeof(*definitions), compare_definitions);
	buffer_add_number(&file, count, sizeof(uint32_t));
	for (struct definition *value = definitions; value < definitions + count; value++) {
		struct archive_entry entry = { offset + (value->name.data - value->text.data),
					       value->name.size, offset, value->text.size };

		buffer_add(&file, SPAN_OF(entry));
		offset += value->text.size;
	}
	for (size_t i = 0; i < count; i++)
		buffer_add(&file, definitions[i].text);
	errno = file.failed ? ENOMEM : file_replace(path, buffer_get_span(&file), false);
	if (errno)
		err(EXIT_FAILURE, "%s", path);
}

int main(int argc, char **argv)
{
	struct buffer list = {};

	if (argc < 3)
		errx(EXIT_FAILURE, "usage: build-builtin-archive OUTPUT BITCODE...");
	for (struct span rest = span_from_string(link_and_print(argv + 2)); rest.size;) {
		struct definition definition = take_definition(&rest);

		if (definition.name.size)
			buffer_add(&list, SPAN_OF(definition));
	}
	if (list.failed || !list.data)
		errx(EXIT_FAILURE, "no definitions, or no memory for them");
	write_file(argv[1], (struct definition *)list.data, list.size / sizeof(struct definition));
	_exit(EXIT_SUCCESS);
}
