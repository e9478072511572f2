#include "worker/llvm/builtin_archive.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "worker/llvm/dependency_tracker.h"
#include "worker/llvm/module.h"

struct symbol_closure {
	struct span file;
	const struct archive_entry *entries;
	size_t count;
	bool *is_included;
	struct buffer text;
	struct buffer types; /* the parser needs these before their uses */
};

acl_error builtin_archive_open(struct builtin_archive *archive)
{
	struct buffer path = {};
	void *start = MAP_FAILED;
	struct stat status;
	int fd;

	if (archive->file.data)
		return ACL_SUCCESS;
	job_get_installed_path(archive->file_name, &path);
	deps_track_tool(path.data);
	fd = open(path.data, O_RDONLY | O_CLOEXEC);
	if (fd >= 0 && fstat(fd, &status) == 0)
		start = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (start == MAP_FAILED)
		job_fail(ACL_LIBRARY_ERROR, "cannot read %s: %s", path.data, strerror(errno));
	else
		archive->file = (struct span){ start, status.st_size };
	if (fd >= 0)
		close(fd);
	buffer_free(&path);
	return archive->file.data ? ACL_SUCCESS : ACL_LIBRARY_ERROR;
}

static void add_symbol(struct symbol_closure *closure, struct span name)
{
	for (size_t low = 0, high = closure->count; low < high;) {
		size_t middle = (low + high) / 2;
		const struct archive_entry *entry = &closure->entries[middle];
		int order = archive_compare_names(
			name, span_slice(closure->file, entry->name, entry->name_size));

		if (!order) {
			if (!closure->is_included[middle])
				buffer_add(
					span_has_prefix(name, "%") ? &closure->types
								   : &closure->text,
					span_slice(closure->file, entry->text, entry->text_size));
			closure->is_included[middle] = true;
			return;
		}
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
}

static void add_if_undefined(struct symbol_closure *closure, LLVMValueRef value)
{
	struct buffer name = {};

	if (!LLVMIsDeclaration(value) || span_has_prefix(value_get_name(value), "llvm."))
		return;
	buffer_addf(&name, "@%.*s", SPAN_ARGS(value_get_name(value)));
	add_symbol(closure, check_buffer(&name));
	buffer_free(&name);
}

/* The text grows as it is read. A local name may match a type's, which only adds that type. */
static void add_dependencies(struct symbol_closure *closure, const struct buffer *part)
{
	for (size_t offset = 0;;) {
		struct span text = check_buffer(part), name;

		offset += strcspn(text.data + offset, "@%#!$");
		if (offset >= text.size)
			return;
		name = archive_scan_name(span_skip(text, offset));
		add_symbol(closure, name);
		offset += name.size ? name.size : 1;
	}
}

static acl_error link_text(struct job *job, const struct symbol_closure *closure)
{
	struct buffer text = {};
	LLVMModuleRef module;
	acl_error err;

	buffer_addf(&text, "target datalayout = \"%s\"\ntarget triple = \"%s\"\n",
		    LLVMGetDataLayoutStr(job->module), LLVMGetTarget(job->module));
	buffer_add(&text, buffer_get_span(&closure->types));
	buffer_add(&text, buffer_get_span(&closure->text));
	err = module_parse(job, check_buffer(&text), &module) ? ACL_LIBRARY_ERROR
							      : module_link(job, module);
	buffer_free(&text);
	return err;
}

acl_error builtin_archive_link(struct job *job, struct builtin_archive *archive)
{
	acl_error err = builtin_archive_open(archive);
	struct symbol_closure closure = {
		.file = archive->file, .count = span_read_le(archive->file, 0, sizeof(uint32_t))
	};

	if (err)
		return err;
	closure.entries = (const struct archive_entry *)span_slice(
				  archive->file, sizeof(uint32_t),
				  closure.count * sizeof(struct archive_entry))
				  .data;
	if (!closure.entries)
		return job_fail(ACL_LIBRARY_ERROR, "%s is damaged", archive->file_name);
	closure.is_included = check_allocation(calloc(closure.count + 1, sizeof(bool)));
	for_each_function(function, job->module)
		add_if_undefined(&closure, function);
	for (LLVMValueRef global = LLVMGetFirstGlobal(job->module); global;
	     global = LLVMGetNextGlobal(global))
		add_if_undefined(&closure, global);
	add_dependencies(&closure, &closure.text);
	add_dependencies(&closure, &closure.types);
	if (closure.text.size)
		err = link_text(job, &closure);
	buffer_free(&closure.types);
	buffer_free(&closure.text);
	free(closure.is_included);
	return err;
}
