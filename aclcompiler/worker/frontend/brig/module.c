/* The conversion from BRIG to IR: the passes over a module, and the frame of each function. */
#include <ctype.h>
#include <stdlib.h>

#include "internal/util.h"
#include "worker/frontend/brig/translator.h"
#include "worker/llvm/values.h"

constexpr size_t MAX_LOGGED_NAME_SIZE = 256;

void brig_fail(struct brig_translator *brig, acl_error err, const char *format, ...)
{
	struct buffer message = {};
	va_list args;

	if (brig->err)
		return;
	if (brig->function.symbol) {
		struct span name = brig->function.symbol->executable.name;

		buffer_addf(&message, "%.*s%s", (int)MIN(name.size, MAX_LOGGED_NAME_SIZE),
			    name.data ?: "", brig->instruction ? ", " : ": ");
	}
	if (brig->instruction) {
		buffer_addf(&message, "instruction %u (", brig->function.instruction_number);
		for (const char *name = brig_get_opcode_name(brig->instruction->opcode); *name;
		     name++)
			buffer_addf(&message, "%c", tolower(*name));
		buffer_addf(&message, "): ");
	}
	va_start(args, format);
	buffer_vaddf(&message, format, args);
	va_end(args);
	if (brig->module.referenced_size > BRIG_MAX_REFERENCED_SIZE)
		brig->err = job_fail(
			ACL_UNSUPPORTED,
			"the BRIG's entries refer to more than the limit of %zu MiB of data",
			BRIG_MAX_REFERENCED_SIZE >> 20);
	else
		brig->err = job_fail(err, "%s", check_buffer(&message).data);
	buffer_free(&message);
}

/* A function takes the kernel's segment bases, then the address of each argument. */
static void declare_function(struct brig_translator *brig, struct brig_symbol *symbol)
{
	unsigned count = BRIG_BASE_COUNT + symbol->executable.argument_count;
	LLVMTypeRef *types = check_allocation(calloc(count, sizeof(*types)));

	for (unsigned i = 0; i < count; i++)
		types[i] = LLVMPointerTypeInContext(brig->spir.context, SPIR_PRIVATE);
	symbol->value = LLVMAddFunction(
		brig->spir.module, "", LLVMFunctionType(brig->spir.void_type, types, count, false));
	LLVMSetValueName2(symbol->value, symbol->executable.name.data,
			  symbol->executable.name.size);
	LLVMSetFunctionCallConv(symbol->value, LLVMSPIRFUNCCallConv);
	LLVMSetLinkage(symbol->value, LLVMInternalLinkage);
	free(types);
}

static void begin_function(struct brig_translator *brig)
{
	struct brig_function *function = &brig->function;

	function->value = function->symbol->value;
	function->has_group_arguments = true;
	for (unsigned i = 0; i < BRIG_BASE_COUNT; i++)
		function->bases[i] = LLVMGetParam(function->value, i);
	for (unsigned i = 0; i < function->symbol->executable.argument_count; i++)
		function->symbol[1 + i].value = LLVMGetParam(function->value, BRIG_BASE_COUNT + i);
	LLVMPositionBuilderAtEnd(brig->spir.builder, append_block(brig));
}

static void check_control_directive(struct brig_translator *brig, struct brig_entry entry)
{
	constexpr unsigned ENABLE_BREAK_EXCEPTIONS = 1;
	constexpr unsigned ENABLE_DETECT_EXCEPTIONS = 2;
	unsigned control = span_read_le(entry.bytes, 4, 2);
	struct span operands = brig_get_data(&brig->module, entry);

	if ((control == ENABLE_BREAK_EXCEPTIONS || control == ENABLE_DETECT_EXCEPTIONS) &&
	    !LLVMIsNull(
		    brig_read_operand(brig, brig_take_operand(&brig->module, &operands), BRIG_U32)))
		brig_fail(brig, ACL_UNSUPPORTED,
			  "enablebreakexceptions and enabledetectexceptions are not supported");
}

static void begin_label(struct brig_translator *brig, struct brig_entry entry)
{
	LLVMBasicBlockRef block =
		LLVMValueAsBasicBlock(brig_resolve_symbol(brig, entry.offset, entry.kind)->value);

	LLVMMoveBasicBlockAfter(block, LLVMGetInsertBlock(brig->spir.builder));
	LLVMBuildBr(brig->spir.builder, block);
	LLVMPositionBuilderAtEnd(brig->spir.builder, block);
}

static void translate_body(struct brig_translator *brig)
{
	struct brig_symbol *symbol = brig->function.symbol;

	if (brig->flushes_in_hardware)
		function_set_attribute(brig->function.value, "denormal-fp-math-f32",
				       "preserve-sign,preserve-sign");
	for_each_member(member, brig, symbol) {
		if (member->entry.kind == BRIG_DIRECTIVE_LABEL)
			member->value = LLVMBasicBlockAsValue(append_block(brig));
		else
			brig_allocate_stack_variable(brig, member);
	}
	for (struct brig_entry entry = symbol->entry;
	     !brig->err && entry.kind && entry.offset < symbol->executable.end;
	     entry = brig_get_next_entry(&brig->module, entry)) {
		if (brig_is_instruction(entry))
			brig_translate_instruction(brig, entry);
		else if (entry.kind == BRIG_DIRECTIVE_LABEL)
			begin_label(brig, entry);
		else if (entry.kind == BRIG_DIRECTIVE_CONTROL)
			check_control_directive(brig, entry);
	}
	LLVMBuildRetVoid(brig->spir.builder);
}

static void translate_executable(struct brig_translator *brig, struct brig_symbol *symbol)
{
	brig->function.symbol = symbol;
	if (symbol->entry.kind == BRIG_DIRECTIVE_KERNEL)
		brig_begin_kernel(brig);
	else
		begin_function(brig);
	if (!brig->err)
		translate_body(brig);
	for (size_t i = 0; i < BRIG_REGISTER_KIND_COUNT; i++)
		buffer_free(&brig->function.registers[i]);
	brig->function = (struct brig_function){};
}

/* Without recursion, a function's private variables can have fixed addresses. */
static void reject_recursion(struct brig_translator *brig)
{
	struct buffer queue = {};

	for (struct brig_symbol *symbol = brig->symbols;
	     symbol < brig->symbols + brig->symbol_count; symbol++)
		if (!symbol->caller_count)
			buffer_add(&queue, SPAN_OF(symbol));
	for (size_t i = 0; i < check_buffer(&queue).size / sizeof(struct brig_symbol *); i++) {
		const struct buffer *callees =
			&((struct brig_symbol *const *)check_buffer(&queue).data)[i]->callees;

		for (size_t j = 0; j < callees->size / sizeof(struct brig_symbol *); j++) {
			struct brig_symbol *callee = ((struct brig_symbol **)callees->data)[j];

			if (!--callee->caller_count)
				buffer_add(&queue, SPAN_OF(callee));
		}
	}
	buffer_free(&queue);
	for (size_t i = 0; i < brig->symbol_count; i++)
		if (brig->symbols[i].caller_count)
			brig_fail(brig, ACL_UNSUPPORTED,
				  "%.*s is reached by recursion, which is not supported",
				  SPAN_ARGS(brig->symbols[i].executable.name));
}

static bool is_defined(const struct brig_symbol *symbol, enum brig_kind kind)
{
	return symbol->entry.kind == kind && symbol->executable.is_definition;
}

static void translate_symbols(struct brig_translator *brig)
{
	struct brig_symbol *end = brig->symbols + brig->symbol_count;

	for (struct brig_symbol *symbol = brig->symbols; !brig->err && symbol < end; symbol++)
		if (is_defined(symbol, BRIG_DIRECTIVE_FUNCTION))
			declare_function(brig, symbol);
		else if (symbol->entry.kind == BRIG_DIRECTIVE_VARIABLE &&
			 (!symbol->owner || is_defined(symbol->owner, BRIG_DIRECTIVE_FUNCTION)))
			brig_allocate_variable(brig, symbol, &brig->shared_layout);
	for (struct brig_symbol *symbol = brig->symbols; !brig->err && symbol < end; symbol++)
		if (is_defined(symbol, BRIG_DIRECTIVE_FUNCTION) ||
		    is_defined(symbol, BRIG_DIRECTIVE_KERNEL))
			translate_executable(brig, symbol);
	reject_recursion(brig);
	if (brig->module.referenced_size > BRIG_MAX_REFERENCED_SIZE)
		brig_fail(brig, ACL_UNSUPPORTED, "the module is incomplete");
}

static acl_error build_module(struct brig_translator *brig, struct span file)
{
	const char *reason = brig_open_module(file, &brig->module);

	if (file.size > BRIG_MAX_SIZE)
		return job_fail(ACL_UNSUPPORTED, "the BRIG has %zu bytes, and the limit is %zu MiB",
				file.size, BRIG_MAX_SIZE >> 20);
	if (reason)
		return job_fail(ACL_INVALID_BINARY, "the BRIG is invalid: %s", reason);
	if (!brig->module.is_large_model)
		return job_fail(ACL_UNSUPPORTED,
				"the module directive selects the machine model $small, and only "
				"$large is supported");
	brig_scan_module(brig);
	if (!brig->err)
		translate_symbols(brig);
	brig_free_symbols(brig);
	return brig->err;
}

acl_error brig_translate_to_ir(struct job *job, struct span input, struct buffer *output)
{
	struct brig_translator brig = {};

	if (job->target.arch_id == aclX86)
		return job_fail(ACL_UNSUPPORTED, "HSAIL cannot be compiled for 32-bit x86");
	spir_builder_init(&brig.spir, job);
	return spir_builder_finish(&brig.spir, build_module(&brig, input));
}
