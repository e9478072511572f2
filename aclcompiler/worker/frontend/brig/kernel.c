/* A kernel's prologue. It allocates the segments, and copies the parameters to the kernargs. */
#include <llvm-c/Target.h>

#include "internal/util.h"
#include "worker/backend/amdgpu/amdgpu.h"
#include "worker/frontend/brig/translator.h"

constexpr unsigned MAX_GROUP_ARGUMENTS = (1 << (32 - BRIG_GROUP_REGION_SHIFT)) - 2;

/* The state of the prologue. */
struct prologue {
	struct brig_translator *brig;
	unsigned parameter_count, region_count;
};

static LLVMValueRef allocate_segment(const struct brig_translator *brig, struct brig_extent extent)
{
	LLVMValueRef array =
		spir_build_alloca(&brig->spir, LLVMArrayType2(brig->spir.i8, extent.size));

	LLVMSetAlignment(array, MAX(1, extent.alignment));
	return array;
}

/* Adds `pointer` to the CPU's group table, and returns the group address of its first byte. */
static LLVMValueRef add_group_region(struct prologue *prologue, LLVMValueRef pointer)
{
	const struct brig_translator *brig = prologue->brig;
	LLVMValueRef index = LLVMConstInt(brig->spir.i32, prologue->region_count++, false);

	LLVMBuildStore(brig->spir.builder, pointer,
		       LLVMBuildGEP2(brig->spir.builder, LLVMTypeOf(pointer),
				     brig->function.bases[BRIG_GROUP_TABLE], &index, 1, ""));
	return build_immediate(brig, LLVMShl, index, BRIG_GROUP_REGION_SHIFT);
}

static bool is_group_pointer(LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);

	return LLVMGetTypeKind(type) == LLVMPointerTypeKind &&
	       LLVMGetPointerAddressSpace(type) == SPIR_LOCAL;
}

static void allocate_group_table(struct prologue *prologue, struct brig_extent extent)
{
	struct brig_translator *brig = prologue->brig;
	LLVMTypeRef type = LLVMArrayType2(brig->spir.i8, extent.size);
	LLVMValueRef variables =
		LLVMAddGlobalInAddressSpace(brig->spir.module, type, "&group", SPIR_LOCAL);
	unsigned count = 0;

	LLVMSetInitializer(variables, LLVMGetUndef(type));
	LLVMSetLinkage(variables, LLVMInternalLinkage);
	LLVMSetAlignment(variables, MAX(1, extent.alignment));
	for (unsigned i = 0; i < LLVMCountParams(brig->function.value); i++)
		count += is_group_pointer(LLVMGetParam(brig->function.value, i));
	if (count > MAX_GROUP_ARGUMENTS)
		brig_fail(brig, ACL_UNSUPPORTED,
			  "it has %u local pointer arguments, and the limit is %u", count,
			  MAX_GROUP_ARGUMENTS);
	brig->function.has_group_arguments = count;
	brig->function.bases[BRIG_GROUP_TABLE] =
		spir_build_alloca(&brig->spir, LLVMArrayType2(LLVMTypeOf(variables), 1 + count));
	add_group_region(prologue, variables);
}

static void allocate_segments(struct prologue *prologue)
{
	struct brig_translator *brig = prologue->brig;
	struct brig_layout layout = brig->shared_layout;
	LLVMValueRef *bases = brig->function.bases;

	for_each_member(member, brig, brig->function.symbol)
		if (member->entry.kind == BRIG_DIRECTIVE_VARIABLE)
			brig_allocate_variable(brig, member, &layout);
	bases[BRIG_KERNARG_BASE] = allocate_segment(brig, layout.kernarg);
	bases[BRIG_PRIVATE_BASE] = allocate_segment(brig, layout.private);
	if (brig->spir.is_gpu)
		bases[BRIG_GROUP_TABLE] = LLVMConstNull(LLVMTypeOf(bases[BRIG_PRIVATE_BASE]));
	else
		allocate_group_table(prologue, layout.group);
}

/* AMD's hidden arguments are in the order of a GPU's implicit ones. The CPU has the offsets only.
 */
static LLVMValueRef build_hidden_argument(struct brig_translator *brig, const char *name)
{
	static const char *const names[] = { "_.global_offset_0", "_.global_offset_1",
					     "_.global_offset_2", "_.printf_buffer",
					     "_.vqueue_pointer",  "_.aqlwrap_pointer" };
	const struct spir_builder *spir = &brig->spir;
	LLVMValueRef implicit_arguments;
	unsigned index = 0;

	while (index < ARRAY_SIZE(names) && strcmp(names[index], name) != 0)
		index++;
	if (index == ARRAY_SIZE(names))
		brig_fail(brig, ACL_UNSUPPORTED, "the hidden argument %%%s is unknown", name);
	if (index < 3)
		return spir_build_work_item_query(spir, "get_global_offset", index);
	if (!spir->is_gpu)
		return LLVMConstNull(spir->i64);
	implicit_arguments = spir_call_builtin(
		spir, "llvm.amdgcn.implicitarg.ptr",
		LLVMPointerTypeInContext(spir->context, SPIR_CONSTANT), nullptr, 0);
	return LLVMBuildLoad2(
		spir->builder, spir->i64,
		build_byte_offset(brig, implicit_arguments,
				  LLVMConstInt(spir->i32, index * sizeof(uint64_t), false)),
		"");
}

/* A pointer becomes a segment address, and so does a struct, unless the kernarg has its bytes. */
static LLVMValueRef build_argument(struct prologue *prologue, const aclArgData *arg, uint64_t size)
{
	struct brig_translator *brig = prologue->brig;
	LLVMValueRef value;

	if (!spir_is_parameter(arg))
		return build_hidden_argument(brig, arg->argStr);
	value = LLVMGetParam(brig->function.value, prologue->parameter_count++);
	if (LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMPointerTypeKind)
		return value;
	if (!is_group_pointer(value))
		return LLVMBuildPtrToInt(brig->spir.builder, value, brig->spir.i64, "");
	value = brig->spir.is_gpu ? LLVMBuildPtrToInt(brig->spir.builder, value, brig->spir.i32, "")
				  : add_group_region(prologue, value);
	return resize_integer(brig, value,
			      size < sizeof(uint64_t) ? brig->spir.i32 : brig->spir.i64, false);
}

static void store_argument(struct prologue *prologue, const aclArgData *arg,
			   const struct brig_symbol *symbol)
{
	struct brig_translator *brig = prologue->brig;
	const struct brig_variable *variable = &symbol->variable;
	uint64_t size = brig_get_variable_size(variable), value_size;
	LLVMValueRef address =
		build_byte_offset(brig, brig->function.bases[BRIG_KERNARG_BASE],
				  LLVMConstInt(brig->spir.i32, symbol->segment_offset, false));
	bool is_struct =
		spir_is_parameter(arg) && arg->type == ARG_TYPE_VALUE &&
		(arg->arg.value.data == DATATYPE_struct || arg->arg.value.data == DATATYPE_union);

	if (is_struct && (variable->is_array || variable->element_type != BRIG_U64)) {
		value_size = arg->arg.value.numElements;
		LLVMBuildMemCpy(brig->spir.builder, address, 1,
				LLVMGetParam(brig->function.value, prologue->parameter_count++), 1,
				LLVMConstInt(brig->spir.i64, value_size, false));
	} else {
		LLVMValueRef value = build_argument(prologue, arg, size);

		value_size = LLVMStoreSizeOfType(LLVMGetModuleDataLayout(brig->spir.module),
						 LLVMTypeOf(value));
		LLVMSetAlignment(LLVMBuildStore(brig->spir.builder, value, address),
				 variable->alignment);
	}
	if (value_size > size)
		brig_fail(brig, ACL_INVALID_BINARY,
			  "%.*s has %zu bytes, and its pragma describes %zu",
			  SPAN_ARGS(variable->name), (size_t)size, (size_t)value_size);
}

static void record_printf_formats(struct brig_translator *brig, const aclMetadata *meta)
{
	if (!brig->spir.is_gpu && (meta->numPrintf || meta->enqueue_kernel))
		brig_fail(brig, ACL_UNSUPPORTED, "the CPU target has no %s for HSAIL",
			  meta->numPrintf ? "printf buffer" : "device queues");
	for (size_t i = 0; !brig->err && i < meta->numPrintf; i++)
		amdgpu_record_printf_format(brig->function.value, &meta->printf[i]);
}

void brig_begin_kernel(struct brig_translator *brig)
{
	struct kernel kernel;
	struct prologue prologue = { brig };

	brig_describe_kernel(brig, &kernel);
	if (!brig->err) {
		brig->function.value = spir_add_kernel(&brig->spir, &kernel);
		if (brig->function.value)
			allocate_segments(&prologue);
		else
			brig->err = ACL_UNSUPPORTED;
	}
	for (size_t i = 0; !brig->err && i < kernel.meta.numArgs; i++)
		store_argument(&prologue, &kernel.meta.args[i], &brig->function.symbol[1 + i]);
	record_printf_formats(brig, &kernel.meta);
	kernel_free(&kernel);
}
