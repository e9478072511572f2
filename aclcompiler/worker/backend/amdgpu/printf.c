/*
 * LLVM's own lowering of printf accepts only string literals for %s, so calls are lowered here.
 *
 * A call takes a record from __printf_alloc(), and stores its ID and then its values, each
 * padded to four bytes. The runtime finds the format by that ID, in the code object's
 * "amdhsa.printf" note: "ID:count:size:...:format". LLVM's AMDGPUUsage describes the note.
 */
#include <llvm-c/Target.h>

#include "internal/util.h"
#include "worker/backend/amdgpu/amdgpu.h"
#include "worker/llvm/module.h"

#define FORMATS_NODE "llvm.printf.fmts"
#define KERNEL_NODE "understudy.printf" /* the formats that a function can reach */

constexpr size_t MAX_BUFFER_STRING_LENGTH = 255; /* for %s of a kernel's buffer */

/* The stores go in a function of their own, since the C API cannot split a block. */
struct lowering {
	struct job *job;
	LLVMBuilderRef builder;
	LLVMTypeRef i8, i32, buffer_type;
	unsigned id;
	size_t max_string_length;
	bool has_constant_buffers; /* a kernel has a `constant` pointer parameter */
};

static LLVMValueRef get_i32_constant(const struct lowering *lowering, uint64_t value)
{
	return LLVMConstInt(lowering->i32, value, true);
}

/* The characters that a constant pointer leads to, or no span. */
static struct span get_constant_string(LLVMValueRef value)
{
	struct span text;

	while (LLVMIsAConstantExpr(value) || LLVMIsAGetElementPtrInst(value) ||
	       LLVMIsACastInst(value)) {
		for (int i = 1; i < LLVMGetNumOperands(value); i++)
			if (!LLVMIsNull(LLVMGetOperand(value, i)))
				return (struct span){};
		value = LLVMGetOperand(value, 0);
	}
	value = LLVMIsAGlobalVariable(value) && LLVMIsGlobalConstant(value)
			? LLVMGetInitializer(value)
			: nullptr;
	if (value && LLVMIsAConstantAggregateZero(value))
		return span_from_string("");
	if (!value || !LLVMIsAConstantDataSequential(value) || !LLVMIsConstantString(value))
		return (struct span){};
	text.data = LLVMGetAsString(value, &text.size);
	return span_split(&text, '\0');
}

/* Takes the format up to the end of its next conversion, and returns that conversion's letter. */
static char take_conversion(struct span *format)
{
	while (span_split(format, '%'), format->size) {
		char letter = 0;

		while (format->size && !strchr("%diouxXfFeEgGaAcsp", letter ? letter : '?')) {
			letter = *format->data;
			format->data++;
			format->size--;
		}
		if (letter != '%')
			return letter;
	}
	return 0;
}

/* The characters that the runtime decodes from a backslash and a letter. */
static const char control_characters[] = "\a\b\f\n\r\v", escape_letters[] = "abfnrv";

static void append_escaped(struct buffer *output, char character)
{
	const char *control = strchr(control_characters, character);

	if (control)
		buffer_addf(output, "\\%c", escape_letters[control - control_characters]);
	else if (character == ':')
		buffer_addf(output, "\\72");
	else
		buffer_add(output, SPAN_OF(character));
}

/* The runtime has no escape for a backslash, so it would misread one before these characters. */
static bool starts_with_escape(struct span text)
{
	return span_strip(&text, "\\", "") && text.size &&
	       (strchr(escape_letters, *text.data) || span_has_prefix(text, "72"));
}

/* A value of under four bytes gets wider lanes, as in LLVM's own lowering, and so does a half. */
static LLVMValueRef widen_value(const struct lowering *lowering, LLVMValueRef value, char letter)
{
	LLVMTypeRef type = LLVMTypeOf(value), lane = type, wide = nullptr;
	unsigned lanes = LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetVectorSize(type) : 0;

	if (lanes)
		lane = LLVMGetElementType(type);
	if (LLVMGetTypeKind(lane) == LLVMHalfTypeKind)
		wide = LLVMFloatTypeInContext(lowering->job->context);
	else if (LLVMGetTypeKind(lane) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(lane) < 32 &&
		 LLVMGetIntTypeWidth(lane) * MAX(lanes, 1) < 32)
		wide = lowering->i32;
	if (!wide)
		return value;
	type = lanes ? LLVMVectorType(wide, lanes) : wide;
	if (wide != lowering->i32)
		return LLVMBuildFPExt(lowering->builder, value, type, "");
	return LLVMBuildIntCast2(lowering->builder, value, type, letter == 'd' || letter == 'i',
				 "");
}

static LLVMValueRef get_byte_address(const struct lowering *lowering, LLVMValueRef base,
				     LLVMValueRef offset)
{
	return LLVMBuildGEP2(lowering->builder, lowering->i8, base, &offset, 1, "");
}

/* The record that a helper function fills, and the description of it for the runtime. */
struct record {
	LLVMValueRef address;
	size_t size;
	unsigned value_count;
	struct buffer value_sizes, format;
};

/* Returns the address of a new value of `size` bytes. */
static LLVMValueRef reserve_value(const struct lowering *lowering, struct record *record,
				  size_t size)
{
	LLVMValueRef offset = get_i32_constant(lowering, record->size);

	buffer_addf(&record->value_sizes, "%zu:", size);
	record->value_count++;
	record->size += size;
	return get_byte_address(lowering, record->address, offset);
}

static void store_value(const struct lowering *lowering, struct record *record, LLVMValueRef value)
{
	size_t size = LLVMABISizeOfType(LLVMGetModuleDataLayout(lowering->job->module),
					LLVMTypeOf(value));

	LLVMSetAlignment(
		LLVMBuildStore(lowering->builder, value, reserve_value(lowering, record, size)), 4);
}

static void store_literal_string(const struct lowering *lowering, struct record *record,
				 struct span text)
{
	size_t size = roundup(text.size + 1, 4);
	LLVMValueRef address = reserve_value(lowering, record, size);

	for (size_t offset = 0; offset < size; offset += 4) {
		uint32_t word = span_read_le(text, offset, MIN(4, text.size - offset));

		/* The runtime takes a first word of 0 for a null pointer. */
		LLVMBuildStore(
			lowering->builder,
			get_i32_constant(lowering, text.size ? word : 0xffffff00),
			get_byte_address(lowering, address, get_i32_constant(lowering, offset)));
	}
}

static size_t get_string_capacity(const struct lowering *lowering, LLVMValueRef string)
{
	bool may_be_in_buffer = lowering->has_constant_buffers ||
				LLVMGetPointerAddressSpace(LLVMTypeOf(string)) != GPU_CONSTANT;

	return MAX(lowering->max_string_length, may_be_in_buffer ? MAX_BUFFER_STRING_LENGTH : 0);
}

/*
 * The runtime advances by a string's actual length, and not by its declared size. A second string,
 * which "%.0s" prints as nothing, therefore fills the rest of the space: bytes of 0xff and a NUL.
 */
static void store_variable_string(const struct lowering *lowering, struct record *record,
				  LLVMValueRef string)
{
	size_t size = roundup(get_string_capacity(lowering, string) + 1, 4);
	LLVMValueRef destination = reserve_value(lowering, record, size), index, byte, next_index;
	LLVMBuilderRef builder = lowering->builder;
	LLVMBasicBlockRef before = LLVMGetInsertBlock(builder), loop, after;

	LLVMBuildMemSet(builder, destination, LLVMConstAllOnes(lowering->i8),
			get_i32_constant(lowering, size), 4);
	store_value(lowering, record, get_i32_constant(lowering, 0x00ffffff));
	buffer_addf(&record->format, "%%.0s");
	loop = LLVMAppendBasicBlockInContext(lowering->job->context,
					     LLVMGetBasicBlockParent(before), "");
	after = LLVMAppendBasicBlockInContext(lowering->job->context,
					      LLVMGetBasicBlockParent(before), "");
	LLVMBuildBr(builder, loop);
	LLVMPositionBuilderAtEnd(builder, loop);
	index = LLVMBuildPhi(builder, lowering->i32, "");
	byte = LLVMBuildLoad2(builder, lowering->i8, get_byte_address(lowering, string, index), "");
	next_index = LLVMBuildAdd(builder, index, get_i32_constant(lowering, 1), "");
	/* A string that is not one of the module's constants is truncated. */
	byte = LLVMBuildSelect(builder,
			       LLVMBuildICmp(builder, LLVMIntULT, next_index,
					     get_i32_constant(lowering, size), ""),
			       byte, LLVMConstNull(lowering->i8), "");
	LLVMBuildStore(builder, byte, get_byte_address(lowering, destination, index));
	LLVMAddIncoming(index, (LLVMValueRef[]){ get_i32_constant(lowering, 0), next_index },
			(LLVMBasicBlockRef[]){ before, loop }, 2);
	LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, byte, ""), after, loop);
	LLVMPositionBuilderAtEnd(builder, after);
}

/* `argument` is the call's operand, and `parameter` the helper's for it. */
static void store_argument(const struct lowering *lowering, struct record *record,
			   LLVMValueRef argument, LLVMValueRef parameter, char conversion)
{
	if (conversion != 's' || LLVMGetTypeKind(LLVMTypeOf(parameter)) != LLVMPointerTypeKind)
		store_value(lowering, record, widen_value(lowering, parameter, conversion));
	else if (get_constant_string(argument).data)
		store_literal_string(lowering, record, get_constant_string(argument));
	else
		store_variable_string(lowering, record, parameter);
}

static void append_format_text(const struct lowering *lowering, struct record *record,
			       struct span text)
{
	for (; text.size; span_take(&text, 1)) {
		if (starts_with_escape(text)) {
			buffer_addf(&record->format, "%%c");
			store_value(lowering, record, get_i32_constant(lowering, '\\'));
		} else {
			append_escaped(&record->format, *text.data);
		}
	}
}

/* Starts the helper, up to where it has a record to fill. Its size is set later. */
static LLVMValueRef build_record_allocation(const struct lowering *lowering, LLVMValueRef helper)
{
	LLVMContextRef context = lowering->job->context;
	LLVMTypeRef type =
		LLVMFunctionType(lowering->buffer_type, (LLVMTypeRef[]){ lowering->i32 }, 1, false);
	LLVMValueRef allocator =
		LLVMGetNamedFunction(lowering->job->module, "__printf_alloc")
			?: LLVMAddFunction(lowering->job->module, "__printf_alloc", type);
	LLVMBasicBlockRef entry = LLVMAppendBasicBlockInContext(context, helper, "");
	LLVMBasicBlockRef full = LLVMAppendBasicBlockInContext(context, helper, "");
	LLVMBasicBlockRef fill = LLVMAppendBasicBlockInContext(context, helper, "");
	LLVMValueRef record;

	LLVMPositionBuilderAtEnd(lowering->builder, full);
	LLVMBuildRet(lowering->builder, get_i32_constant(lowering, -1));
	LLVMPositionBuilderAtEnd(lowering->builder, entry);
	record = LLVMBuildCall2(lowering->builder, type, allocator,
				(LLVMValueRef[]){ get_i32_constant(lowering, 0) }, 1, "");
	LLVMBuildCondBr(lowering->builder, LLVMBuildIsNull(lowering->builder, record, ""), full,
			fill);
	LLVMPositionBuilderAtEnd(lowering->builder, fill);
	return record;
}

/* Arguments for which the format has no conversion are omitted. */
static void build_helper_body(const struct lowering *lowering, LLVMValueRef helper,
			      LLVMValueRef call, struct span format, struct buffer *note)
{
	struct record record = { build_record_allocation(lowering, helper), sizeof(uint32_t) };

	LLVMBuildStore(lowering->builder, get_i32_constant(lowering, lowering->id), record.address);
	for (unsigned i = 1; format.size; i++) {
		struct span segment = format;
		char conversion = take_conversion(&format);

		segment.size -= format.size;
		append_format_text(lowering, &record, segment);
		if (conversion && i < LLVMCountParams(helper))
			store_argument(lowering, &record, LLVMGetOperand(call, i),
				       LLVMGetParam(helper, i), conversion);
	}
	LLVMBuildRet(lowering->builder, get_i32_constant(lowering, 0));
	LLVMSetOperand(record.address, 0, get_i32_constant(lowering, record.size));
	buffer_addf(note, "%u:%u:%s%s", lowering->id, record.value_count,
		    check_buffer(&record.value_sizes).data, check_buffer(&record.format).data);
	buffer_free(&record.value_sizes);
	buffer_free(&record.format);
}

/* Adds a format to the list of a function, and to those of all that call it. */
static void add_format_to_callers(LLVMValueRef function, LLVMValueRef note)
{
	LLVMValueRef older = function_get_metadata(function, KERNEL_NODE);

	if (node_get_operand(older, 0) == note)
		return;
	function_set_metadata(function, span_from_string(KERNEL_NODE),
			      (LLVMValueRef[]){ note, older }, 2);
	for (LLVMUseRef use = LLVMGetFirstUse(function); use; use = LLVMGetNextUse(use))
		if (LLVMIsAInstruction(LLVMGetUser(use)))
			add_format_to_callers(
				LLVMGetBasicBlockParent(LLVMGetInstructionParent(LLVMGetUser(use))),
				note);
}

static void record_note(LLVMValueRef function, struct span text)
{
	LLVMModuleRef module = LLVMGetGlobalParent(function);
	LLVMContextRef context = LLVMGetModuleContext(module);
	LLVMValueRef note = LLVMMDStringInContext(context, text.data, text.size);

	LLVMAddNamedMetadataOperand(module, FORMATS_NODE, LLVMMDNodeInContext(context, &note, 1));
	add_format_to_callers(function, note);
}

void amdgpu_record_printf_format(LLVMValueRef function, const aclPrintfFmt *format)
{
	struct buffer text = {};

	buffer_addf(&text, "%u:%zu:", format->ID, (size_t)format->numSizes);
	for (size_t i = 0; i < format->numSizes; i++)
		buffer_addf(&text, "%u:", format->argSizes[i]);
	for (const char *character = format->fmtStr; *character; character++)
		append_escaped(&text, *character);
	record_note(function, check_buffer(&text));
	buffer_free(&text);
}

static void replace_call(struct lowering *lowering, LLVMValueRef call, struct span format)
{
	unsigned count = LLVMGetNumArgOperands(call);
	struct buffer types = {}, values = {}, text = {};
	LLVMValueRef helper;
	LLVMTypeRef type;

	for (unsigned i = 0; i < count; i++) {
		buffer_add(&values, SPAN_OF((LLVMValueRef){ LLVMGetOperand(call, i) }));
		buffer_add(&types, SPAN_OF((LLVMTypeRef){ LLVMTypeOf(LLVMGetOperand(call, i)) }));
	}
	type = LLVMFunctionType(lowering->i32, (LLVMTypeRef *)check_buffer(&types).data, count,
				false);
	helper = LLVMAddFunction(lowering->job->module, "__printf_record", type);
	LLVMSetLinkage(helper, LLVMInternalLinkage);
	function_set_attribute(helper, "denormal-fp-math", "dynamic,dynamic");
	lowering->id++;
	LLVMSetCurrentDebugLocation2(lowering->builder, nullptr);
	build_helper_body(lowering, helper, call, format, &text);
	LLVMPositionBuilderBefore(lowering->builder, call);
	LLVMReplaceAllUsesWith(call, LLVMBuildCall2(lowering->builder, type, helper,
						    (LLVMValueRef *)check_buffer(&values).data,
						    count, ""));
	LLVMInstructionEraseFromParent(call);

	record_note(helper, check_buffer(&text));
	buffer_free(&text);
	buffer_free(&values);
	buffer_free(&types);
}

static acl_error lower_calls(struct lowering *lowering, LLVMValueRef function, LLVMValueRef callee)
{
	for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
	     block = LLVMGetNextBasicBlock(block))
		for (LLVMValueRef instruction = LLVMGetFirstInstruction(block), next; instruction;
		     instruction = next) {
			struct span format = {};

			next = LLVMGetNextInstruction(instruction);
			if (!LLVMIsACallInst(instruction) ||
			    LLVMGetCalledValue(instruction) != callee)
				continue;
			if (LLVMGetNumArgOperands(instruction) &&
			    LLVMTypeOf(instruction) == lowering->i32)
				format = get_constant_string(LLVMGetOperand(instruction, 0));
			if (!format.data)
				return job_fail(
					ACL_CODEGEN_ERROR,
					"in '%.*s': printf needs a string literal as its format",
					SPAN_ARGS(value_get_name(function)));
			replace_call(lowering, instruction, format);
		}
	return ACL_SUCCESS;
}

/* The length of the longest array of characters in a type. */
static size_t get_max_array_length(LLVMTypeRef type, LLVMTypeRef i8)
{
	size_t max_length = 0;

	if (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
		return LLVMGetElementType(type) == i8
			       ? LLVMGetArrayLength(type)
			       : get_max_array_length(LLVMGetElementType(type), i8);
	for (unsigned i = 0;
	     LLVMGetTypeKind(type) == LLVMStructTypeKind && i < LLVMCountStructElementTypes(type);
	     i++) {
		size_t length = get_max_array_length(LLVMStructGetTypeAtIndex(type, i), i8);

		max_length = MAX(max_length, length);
	}
	return max_length;
}

static bool has_constant_buffer_parameter(LLVMModuleRef module)
{
	for_each_function(function, module)
		for (unsigned i = 0; function_is_kernel(function) && i < LLVMCountParams(function);
		     i++)
			if (parameter_get_value_type(function, i) ==
			    LLVMPointerTypeInContext(LLVMGetModuleContext(module), GPU_CONSTANT))
				return true;
	return false;
}

acl_error amdgpu_lower_printf(struct job *job)
{
	LLVMValueRef callee = LLVMGetNamedFunction(job->module, "printf");
	struct lowering lowering = {
		.job = job,
		.i8 = LLVMInt8TypeInContext(job->context),
		.i32 = LLVMInt32TypeInContext(job->context),
		.buffer_type = LLVMPointerTypeInContext(job->context, GPU_GLOBAL),
	};
	acl_error err;

	if (!callee || !LLVMIsDeclaration(callee))
		return ACL_SUCCESS;
	lowering.has_constant_buffers = has_constant_buffer_parameter(job->module);
	/* No string among the module's constants is longer than their largest array. */
	for (LLVMValueRef global = LLVMGetFirstGlobal(job->module); global;
	     global = LLVMGetNextGlobal(global))
		lowering.max_string_length =
			MAX(lowering.max_string_length,
			    get_max_array_length(LLVMGlobalGetValueType(global), lowering.i8));
	err = module_run_passes(job, "function(sroa)");
	lowering.builder = LLVMCreateBuilderInContext(job->context);
	for_each_function(function, job->module)
		if (!err)
			err = lower_calls(&lowering, function, callee);
	LLVMDisposeBuilder(lowering.builder);
	if (!err && !LLVMGetFirstUse(callee))
		LLVMDeleteFunction(callee);
	return err;
}

static void add_format(struct kernel *kernel, struct span note)
{
	unsigned id = span_parse_decimal(span_split(&note, ':'));
	struct buffer sizes = {};

	for (uint64_t count = span_parse_decimal(span_split(&note, ':')); count && note.size;
	     count--)
		buffer_add_number(&sizes, span_parse_decimal(span_split(&note, ':')),
				  sizeof(uint32_t));
	kernel_add_printf(kernel, id, check_buffer(&sizes), note);
	kernel->meta.gpuCaps |= RT_PRINTF;
	buffer_free(&sizes);
}

void amdgpu_add_printf_formats(LLVMValueRef function, struct kernel *kernel)
{
	struct buffer newest_first = {};

	for (LLVMValueRef node = function_get_metadata(function, KERNEL_NODE); node;
	     node = node_get_operand(node, 1))
		buffer_add(&newest_first, SPAN_OF(node));
	for (size_t i = check_buffer(&newest_first).size / sizeof(LLVMValueRef); i--;)
		add_format(kernel,
			   node_get_string(((LLVMValueRef *)buffer_get_span(&newest_first).data)[i],
					   0));
	buffer_free(&newest_first);
}
