/* The public symbols of a kernel, as <acl/aclCpu.h> specifies them. */
#include <stdlib.h>

#include "internal/util.h"
#include "worker/backend/x86/work_item.h"

constexpr int MXCSR_MODE_MASK = 0xffc0; /* all bits but the exception flags */
constexpr int MXCSR_DEFAULT = 0x1f80;	/* rounds to nearest, and masks every exception */
constexpr int MXCSR_FLUSH = 0x8040;	/* FTZ and DAZ */

/* The caller frees the result. */
static char *format_symbol_name(const struct work_item_function *item, const char *suffix)
{
	struct buffer name = {};

	buffer_addf(&name, "__OpenCL_%s_%s", item->metadata.meta.kernelName, suffix);
	check_buffer(&name);
	return name.data;
}

/* The scratch memory holds padding for alignment, the local variables, and then the context. */
static uint64_t get_context_offset(const struct work_item_function *item)
{
	return roundup(item->local_memory_size, item->alignment);
}

static void build_mxcsr_access(const struct ir *ir, const char *intrinsic, LLVMValueRef address)
{
	unsigned id = LLVMLookupIntrinsicID(intrinsic, strlen(intrinsic));

	ir_build_call(ir, LLVMGetIntrinsicDeclaration(ir->module, id, nullptr, 0), &address);
}

/* Calls `kernel` in the floating-point mode `mode`. Writing MXCSR is slow, so it is conditional. */
static void build_call_in_mode(const struct ir *ir, LLVMValueRef kernel, LLVMValueRef *args,
			       uint32_t mode)
{
	LLVMValueRef host_mxcsr = LLVMBuildAlloca(ir->builder, ir->i32, "");
	LLVMValueRef kernel_mxcsr = LLVMBuildAlloca(ir->builder, ir->i32, ""), host_mode;
	LLVMBasicBlockRef same_mode = ir_append_block(ir, instruction_get_function(host_mxcsr));
	LLVMBasicBlockRef other_mode = ir_append_block(ir, instruction_get_function(host_mxcsr));

	build_mxcsr_access(ir, "llvm.x86.sse.stmxcsr", host_mxcsr);
	host_mode = LLVMBuildAnd(ir->builder, LLVMBuildLoad2(ir->builder, ir->i32, host_mxcsr, ""),
				 ir_make_i32(ir, MXCSR_MODE_MASK), "");
	LLVMBuildCondBr(ir->builder,
			LLVMBuildICmp(ir->builder, LLVMIntEQ, host_mode, ir_make_i32(ir, mode), ""),
			same_mode, other_mode);
	LLVMPositionBuilderAtEnd(ir->builder, same_mode);
	ir_build_call(ir, kernel, args);
	LLVMBuildRetVoid(ir->builder);
	LLVMPositionBuilderAtEnd(ir->builder, other_mode);
	LLVMBuildStore(ir->builder, ir_make_i32(ir, mode), kernel_mxcsr);
	build_mxcsr_access(ir, "llvm.x86.sse.ldmxcsr", kernel_mxcsr);
	ir_build_call(ir, kernel, args);
	build_mxcsr_access(ir, "llvm.x86.sse.ldmxcsr", host_mxcsr);
}

static LLVMValueRef build_aligned_scratch(const struct ir *ir, LLVMValueRef group,
					  unsigned alignment)
{
	LLVMValueRef scratch =
		ir_build_element_load(ir, ir->pointer, group, GROUP_MEMBER_INDEX(scratch));
	LLVMValueRef negated = LLVMBuildNeg(
		ir->builder, LLVMBuildPtrToInt(ir->builder, scratch, ir->size, ""), "");

	return ir_build_gep(
		ir, ir->i8, scratch,
		LLVMBuildAnd(ir->builder, negated, ir_make_size(ir, alignment - 1), ""));
}

static void add_stub(const struct ir *ir, const struct work_item_function *item, const char *name,
		     LLVMValueRef kernel)
{
	LLVMValueRef stub =
		ir_add_function(ir, name, (LLVMTypeRef[]){ ir->pointer, ir->pointer }, 2);
	LLVMValueRef *args = allocate_array(GROUP_FIRST_ARG + item->arg_count, sizeof(*args));

	args[GROUP_INFO] = LLVMGetParam(stub, 0);
	args[GROUP_LOCAL_MEMORY] = build_aligned_scratch(ir, args[GROUP_INFO], item->alignment);
	args[GROUP_CONTEXT] = ir_build_gep(ir, ir->i8, args[GROUP_LOCAL_MEMORY],
					   ir_make_size(ir, get_context_offset(item)));
	for (unsigned i = 0; i < item->arg_count; i++) {
		LLVMTypeRef type = LLVMTypeOf(LLVMGetParam(kernel, GROUP_FIRST_ARG + i));
		LLVMValueRef arg = ir_build_element_load(ir, ir->pointer, LLVMGetParam(stub, 1), i);

		if (!item->is_arg_byval[i]) {
			arg = LLVMBuildLoad2(ir->builder, type, arg, "");
			LLVMSetAlignment(arg, 1);
		}
		args[GROUP_FIRST_ARG + i] = arg;
	}
	if (LLVMPointerSize(ir->layout) == sizeof(uint64_t))
		build_call_in_mode(ir, kernel, args,
				   MXCSR_DEFAULT | (item->flushes_denormals ? MXCSR_FLUSH : 0));
	else
		ir_build_call(ir, kernel, args);
	LLVMBuildRetVoid(ir->builder);
	free(args);
}

void work_item_add_entry_points(const struct ir *ir, const struct work_item_function *item)
{
	char *kernel_name = format_symbol_name(item, "kernel");
	char *stub_name = format_symbol_name(item, "stub");

	add_stub(ir, item, stub_name, work_item_add_group_function(ir, item, kernel_name));
	free(stub_name);
	free(kernel_name);
}

uint64_t function_get_stack_size(const struct ir *ir, LLVMValueRef function)
{
	uint64_t size = 0;

	for_each_instruction(instruction, function)
		if (LLVMIsAAllocaInst(instruction))
			size += ir_get_alloca_size(ir, instruction) + LLVMGetAlignment(instruction);
	return size;
}

static void add_constant_bytes(const struct ir *ir, const char *name, struct span bytes)
{
	LLVMValueRef value = LLVMConstStringInContext2(ir->context, bytes.data, bytes.size, true);
	LLVMValueRef variable = LLVMAddGlobal(ir->module, LLVMTypeOf(value), name);

	LLVMSetInitializer(variable, value);
	LLVMSetGlobalConstant(variable, true);
	LLVMSetAlignment(variable, alignof(aclCpuKernel));
}

void work_item_add_metadata_symbol(const struct ir *ir, const struct work_item_function *item,
				   uint64_t callee_stack_size)
{
	char *kernel_name = format_symbol_name(item, "kernel");
	char *name = format_symbol_name(item, "metadata");
	LLVMValueRef kernel = LLVMGetNamedFunction(ir->module, kernel_name);
	aclCpuKernel header = {
		.magic = ACL_CPU_MAGIC,
		.arg_count = item->arg_count,
		.group_bytes = item->alignment + get_context_offset(item),
		.item_bytes = item->context_size,
		.stack_bytes = callee_stack_size + function_get_stack_size(ir, kernel),
	};
	struct buffer bytes = {};

	for (size_t i = 0; i < ARRAY_SIZE(header.required_size); i++)
		header.required_size[i] = item->metadata.meta.wgs[i];
	buffer_add(&bytes, SPAN_OF(header));
	buffer_add(&bytes,
		   (struct span){ (char *)item->args, item->arg_count * sizeof(*item->args) });
	add_constant_bytes(ir, name, check_buffer(&bytes));
	buffer_free(&bytes);
	free(name);
	free(kernel_name);
}
