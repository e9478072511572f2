#include "worker/llvm/builtin_names.h"

#include "worker/llvm/job.h"
#include "worker/llvm/values.h"

void function_rename(LLVMValueRef function, const char *name)
{
	LLVMValueRef other = LLVMGetNamedFunction(LLVMGetGlobalParent(function), name);

	if (!other)
		LLVMSetValueName2(function, name, strlen(name));
	else if (other != function && LLVMIsDeclaration(function))
		LLVMReplaceAllUsesWith(function, other);
}

void function_map_mangled_spaces(LLVMValueRef function, mangled_spaces spaces)
{
	struct mangled_signature signature;
	struct buffer name = {};

	if (!mangling_parse_symbol(value_get_name(function), &signature))
		return;
	mangling_format_symbol(&signature, spaces, &name);
	function_rename(function, check_buffer(&name).data);
	buffer_free(&name);
}

void module_update_generic_mangling(LLVMModuleRef module)
{
	for_each_function(function, module)
		if (span_contains(value_get_name(function), "PU3AS0"))
			function_map_mangled_spaces(function, mangling_numbered_spaces);
}
