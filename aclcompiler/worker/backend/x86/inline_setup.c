#include "worker/backend/x86/inline_setup.h"

#include <llvm-c/DebugInfo.h>

#include "internal/util.h"
#include "worker/backend/x86/legalize.h"
#include "worker/backend/x86/work_item.h"

#define PROGRAM_PREFIX "cl."
/* Attributes of the functions that call such a builtin, directly or indirectly. */
#define CALLS_BARRIER "acl-calls-barrier"
#define CALLS_WORK_ITEM_BUILTIN "acl-calls-work-item-builtin"

void inline_setup_prepare_program(const struct ir *ir)
{
	/* The later passes do not maintain debug locations. */
	LLVMStripModuleDebugInfo(ir->module);
	for_each_function(function, ir->module) {
		struct buffer name = {};

		if (LLVMIsDeclaration(function))
			continue;
		buffer_addf(&name, PROGRAM_PREFIX "%.*s", SPAN_ARGS(value_get_name(function)));
		LLVMSetValueName2(function, check_buffer(&name).data, name.size);
		buffer_free(&name);
		legalize_function(ir, function);
	}
}

/* `restrict` does not hold across a barrier, where other work-items access the same memory. */
static void force_inlining_of_callers(LLVMValueRef function, bool is_barrier)
{
	const char *attribute = is_barrier ? CALLS_BARRIER : CALLS_WORK_ITEM_BUILTIN;

	for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use)) {
		LLVMValueRef call = LLVMIsACallInst(LLVMGetUser(use));
		LLVMValueRef caller = call ? instruction_get_function(call) : nullptr;

		if (!caller || function_get_attribute(caller, attribute).data)
			continue;
		function_set_attribute(caller, attribute, "true");
		function_force_inlining(caller);
		for (unsigned i = 0; is_barrier && i < LLVMCountParams(caller); i++)
			attribute_remove(caller, 1 + i, "noalias");
		force_inlining_of_callers(caller, is_barrier);
	}
}

static void reset_code_generation_attributes(LLVMValueRef function)
{
	static const char *const attributes[] = { "target-cpu", "target-features", "tune-cpu",
						  "frame-pointer", "no-builtins" };

	for (size_t i = 0; i < ARRAY_SIZE(attributes); i++)
		function_remove_attribute(function, attributes[i]);
	attribute_remove(function, LLVMAttributeFunctionIndex, "optnone");
	attribute_remove(function, LLVMAttributeFunctionIndex, "uwtable");
	LLVMSetFunctionCallConv(function, LLVMCCallConv);
	for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
		if (call_get_callee(LLVMGetUser(use)) == function)
			LLVMSetInstructionCallConv(LLVMGetUser(use), LLVMCCallConv);
}

void inline_setup_prepare_functions(const struct ir *ir)
{
	for_each_function(function, ir->module) {
		bool is_barrier = is_barrier_builtin(function);

		reset_code_generation_attributes(function);
		if (is_barrier)
			attribute_add(function, LLVMAttributeFunctionIndex, "convergent");
		if (is_barrier || is_work_item_builtin(function))
			force_inlining_of_callers(function, is_barrier);
	}
	module_internalise(ir->module);
}

acl_error inline_setup_check_result(const struct ir *ir)
{
	for_each_function(function, ir->module) {
		struct span name = value_get_name(function);

		span_strip(&name, PROGRAM_PREFIX, "");
		if (function_get_attribute(function, CALLS_BARRIER).data ||
		    function_get_attribute(function, CALLS_WORK_ITEM_BUILTIN).data)
			return job_fail(ACL_UNSUPPORTED,
					"'%.*s' is recursive, which OpenCL C does not allow",
					SPAN_ARGS(name));
	}
	for_each_global(global, ir->module)
		if (is_local_variable(global))
			return job_fail(ACL_UNSUPPORTED,
					"the local variable '%.*s' is used outside its kernel",
					SPAN_ARGS(value_get_name(global)));
	return ACL_SUCCESS;
}
