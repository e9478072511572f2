#include "worker/llvm/job.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/file.h"

static thread_local struct buffer *thread_log;

void job_redirect_log(struct buffer *log)
{
	thread_log = log;
}

[[gnu::format(printf, 1, 0)]] static void append_to_log(const char *format, va_list args)
{
	if (thread_log)
		buffer_vaddf(thread_log, format, args);
	else
		vfprintf(stderr, format, args);
}

void job_log(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	append_to_log(format, args);
	va_end(args);
}

acl_error job_fail(acl_error err, const char *format, ...)
{
	va_list args;

	job_log("error: ");
	va_start(args, format);
	append_to_log(format, args);
	va_end(args);
	job_log("\n");
	return err;
}

static void log_diagnostic(LLVMDiagnosticInfoRef info, void *context)
{
	LLVMDiagnosticSeverity severity = LLVMGetDiagInfoSeverity(info);
	struct job *job = context;
	char *text;

	if (severity != LLVMDSError &&
	    (severity != LLVMDSWarning || job->options.flags & OPTION_NO_WARNINGS))
		return;
	text = LLVMGetDiagInfoDescription(info);
	job_log("%s: %s\n", severity == LLVMDSError ? "error" : "warning", text);
	LLVMDisposeMessage(text);
	job->llvm_failed |= severity == LLVMDSError;
}

void job_create_context(struct job *job)
{
	job->context = LLVMContextCreate();
	LLVMContextSetDiagnosticHandler(job->context, log_diagnostic, job);
}

void job_dispose_context(struct job *job)
{
	if (job->machine)
		LLVMDisposeTargetMachine(job->machine);
	LLVMContextDispose(job->context);
	buffer_free(&job->unit_modules);
}

void *check_allocation(void *memory)
{
	if (!memory) {
		job_redirect_log(nullptr);
		_exit(job_fail(ACL_OUT_OF_MEM, "out of memory"));
	}
	return memory;
}

struct span check_buffer(const struct buffer *buffer)
{
	if (buffer->failed)
		check_allocation(nullptr);
	return buffer_get_span(buffer);
}

void argv_add(struct buffer *argv, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buffer_vaddf(argv, format, args);
	va_end(args);
	buffer_add_zeros(argv, 1);
}

const char **argv_split(const struct buffer *argv, size_t *argc)
{
	struct buffer pointers = {};

	for (struct span rest = check_buffer(argv); rest.size;) {
		const char *argument = span_split(&rest, '\0').data;

		buffer_add(&pointers, SPAN_OF(argument));
	}
	*argc = pointers.size / sizeof(char *);
	buffer_add_zeros(&pointers, sizeof(char *));
	return (const char **)check_buffer(&pointers).data;
}

LLVMTargetMachineRef job_create_machine(const struct job *job, const char *features,
					LLVMRelocMode relocation)
{
	static const LLVMCodeGenOptLevel levels[] = { LLVMCodeGenLevelNone, LLVMCodeGenLevelLess,
						      LLVMCodeGenLevelDefault,
						      LLVMCodeGenLevelAggressive };
	const char *triple = job->backend->get_triple(job), *name = job->chip->processor;
	char *processor = check_allocation(strndup(name, strcspn(name, ":")));
	unsigned level = job->options.level == 's' ? 2 : job->options.level - '0';
	LLVMTargetMachineRef machine = nullptr;
	LLVMTargetRef target;

	if (!LLVMGetTargetFromTriple(triple, &target, nullptr))
		machine = LLVMCreateTargetMachine(target, triple, processor, features,
						  levels[level], relocation, LLVMCodeModelDefault);
	free(processor);
	return machine;
}

void job_get_scratch_path(const struct job *job, const char *name, struct buffer *path)
{
	buffer_addf(path, "%s/%s", job->scratch, name);
	check_buffer(path);
}

void job_get_installed_path(const char *name, struct buffer *path)
{
	char *self = check_allocation(strdup((const char *)getauxval(AT_EXECFN)));

	buffer_addf(path, "%s/%s", dirname(self), name);
	check_buffer(path);
	free(self);
}

static acl_error finish_file_access(struct buffer *path, int err)
{
	if (err)
		job_fail(ACL_SYS_ERROR, "cannot access %s: %s", path->data, strerror(err));
	buffer_free(path);
	return err ? ACL_SYS_ERROR : ACL_SUCCESS;
}

acl_error job_write_scratch_file(const struct job *job, const char *name, struct span bytes)
{
	struct buffer path = {};

	job_get_scratch_path(job, name, &path);
	return finish_file_access(&path, file_replace(path.data, bytes, false));
}

acl_error job_read_scratch_file(const struct job *job, const char *name, struct buffer *bytes)
{
	struct buffer path = {};

	job_get_scratch_path(job, name, &path);
	return finish_file_access(&path, file_read(path.data, BIF_MAX_SIZE, bytes));
}
