/* Inline assembly reads files with .include and .incbin, and LLVM offers no hook for that. */
#include <stdlib.h>
#include <sys/stat.h>

#include "worker/llvm/module.h"

static struct span get_inline_assembly(LLVMValueRef instruction)
{
	LLVMValueRef assembly = LLVMIsACallInst(instruction)
					? LLVMIsAInlineAsm(LLVMGetCalledValue(instruction))
					: nullptr;
	struct span text = {};

	if (assembly)
		text.data = LLVMGetInlineAsmAsmString(assembly, &text.size);
	return text;
}

/* Reading a FIFO or a device may never end. */
static acl_error check_included_files(struct span assembly)
{
	acl_error err = ACL_SUCCESS;

	if (!assembly.size || !strcasestr(assembly.data, ".inc"))
		return ACL_SUCCESS;
	while (!err && (span_split(&assembly, '"'), assembly.size)) {
		struct span quoted = span_split(&assembly, '"');
		char *path = check_allocation(strndup(quoted.data, quoted.size));
		struct stat status;

		if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
			err = job_fail(ACL_CODEGEN_ERROR,
				       "inline assembly includes %s, which is not a regular file",
				       path);
		free(path);
	}
	return err;
}

acl_error module_check_included_files(LLVMModuleRef module)
{
	struct span text;
	acl_error err;

	text.data = LLVMGetModuleInlineAsm(module, &text.size);
	err = check_included_files(text);
	for_each_function(function, module)
		for_each_instruction(instruction, function)
			err = err ?: check_included_files(get_inline_assembly(instruction));
	return err;
}

bool module_has_assembler_directive(LLVMModuleRef module)
{
	struct span text;

	for_each_function(function, module)
		for_each_instruction(instruction, function)
			if (span_contains(get_inline_assembly(instruction), "."))
				return true;
	/* The x86 back end adds directives of its own here. */
	text.data = LLVMGetModuleInlineAsm(module, &text.size);
	return text.size && (strcasestr(text.data, ".inc") || span_contains(text, "\\"));
}
