/* The conversions that optional programs of other packages perform. */
#include <errno.h>
#include <llvm/Config/llvm-config.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "worker/llvm/dependency_tracker.h"
#include "worker/llvm/job.h"

struct external_tool {
	const char *name, *package, *mode;
	acl_error rejection_error;
	int max_version; /* of a "-N" suffix on `name`; 0 if it never has one */
};

/* Prefers the highest version. Returns an errno value. */
static int spawn_tool(const struct external_tool *tool, char *input_path, char *output_path,
		      pid_t *pid)
{
	char name[32];
	char *argv[] = { name, (char *)tool->mode, input_path, "-o", output_path, nullptr };
	int err = ENOENT;

	for (int version = tool->max_version; err == ENOENT && version >= 0; version--) {
		snprintf(name, sizeof(name), "%s%s%.0d", tool->name, version ? "-" : "", version);
		err = posix_spawnp(pid, name, nullptr, nullptr, argv, environ);
	}
	return err;
}

/* The tool inherits stderr, so its diagnostics go to the log. */
static acl_error run_tool(const struct job *job, const struct external_tool *tool)
{
	struct buffer input_path = {}, output_path = {};
	int status = 0, err;
	pid_t pid;

	job_get_scratch_path(job, "input", &input_path);
	job_get_scratch_path(job, "output", &output_path);
	err = spawn_tool(tool, input_path.data, output_path.data, &pid);
	buffer_free(&input_path);
	buffer_free(&output_path);
	if (err)
		return job_fail(ACL_LIBRARY_ERROR, "cannot run %s, from the package %s: %s",
				tool->name, tool->package, strerror(err));
	if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0 || status)
		return job_fail(tool->rejection_error, "%s rejected the input", tool->name);
	return ACL_SUCCESS;
}

static acl_error convert_with_tool(const struct job *job, const struct external_tool *tool,
				   struct span input, struct buffer *output)
{
	deps_mark_uncacheable();
	return job_write_scratch_file(job, "input", input) ?: run_tool(job, tool) ?: job_read_scratch_file(job, "output", output);
}

acl_error spirv_translate_to_spir(struct job *job, struct span input, struct buffer *output)
{
	/* LLVM reads the bitcode of earlier versions only. */
	static const struct external_tool translator = { "llvm-spirv", "llvm-spirv-N", "-r",
							 ACL_SPIRV_LOAD_FAIL, LLVM_VERSION_MAJOR };

	return convert_with_tool(job, &translator, input, output);
}

acl_error hsail_assemble_text(struct job *job, struct span input, struct buffer *output)
{
	static const struct external_tool assembler = { "HSAILasm", "hsail-tools", "-assemble",
							ACL_INVALID_SOURCE };
	struct buffer text = {};
	acl_error err;

	if (text_is_utf16(input))
		return job_fail(ACL_INVALID_SOURCE,
				"the HSAIL text is encoded in UTF-16; save it as UTF-8");
	/* The assembler rejects a byte-order mark, CR endings, and a comment with no newline. */
	span_strip(&input, "\uFEFF", "");
	for (struct span rest = span_split(&input, '\0'); rest.size;) {
		buffer_add(&text, text_take_line(&rest));
		buffer_addf(&text, "\n");
	}
	err = convert_with_tool(job, &assembler, check_buffer(&text), output);
	buffer_free(&text);
	return err;
}

acl_error hsail_disassemble_brig(struct job *job, struct span input, struct buffer *output)
{
	static const struct external_tool disassembler = { "HSAILasm", "hsail-tools",
							   "-disassemble", ACL_INVALID_BINARY };

	return convert_with_tool(job, &disassembler, input, output);
}
