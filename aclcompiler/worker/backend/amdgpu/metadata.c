/* The metadata of GPU kernels. What only the code generator knows comes from its notes. */
#include <llvm-c/Target.h>

#include "bif/code.h"
#include "bif/msgpack.h"
#include "worker/backend/amdgpu/amdgpu.h"
#include "worker/backend/kernel_metadata.h"
#include "worker/llvm/module.h"

/* The runtime's arguments follow the user's in this order, under the names that AMD gave them. */
static const char *const hidden_names[MAX_HIDDEN_KERNARGS_NUM] = {
	"_.global_offset_0", "_.global_offset_1", "_.global_offset_2",
	"_.printf_buffer",   "_.vqueue_pointer",  "_.aqlwrap_pointer",
};

unsigned amdgpu_get_element_size(aclArgDataType type)
{
	static const uint8_t sizes[DATATYPE_LAST] = {
		[DATATYPE_i8] = 1,  [DATATYPE_u8] = 1,	[DATATYPE_i16] = 2, [DATATYPE_u16] = 2,
		[DATATYPE_f16] = 2, [DATATYPE_i32] = 4, [DATATYPE_u32] = 4, [DATATYPE_f32] = 4,
		[DATATYPE_i64] = 8, [DATATYPE_u64] = 8, [DATATYPE_f64] = 8,
	};

	return sizes[type];
}

/*
 * ROCclr's clSetKernelArg() requires the size that this description gives, and knows none for a
 * union. So three lanes are four elements, and what is not a scalar or a vector is a struct.
 */
static void adjust_value(aclArgData *arg, uint64_t size)
{
	typeof(arg->arg.value) *value = &arg->arg.value;

	if (value->numElements == 3)
		value->numElements = 4;
	if (size && (uint64_t)amdgpu_get_element_size(value->data) * value->numElements == size)
		return;
	value->data = DATATYPE_struct;
	value->numElements = size;
}

void amdgpu_describe_kernel(const struct job *job, LLVMValueRef function, unsigned index,
			    struct kernel *kernel)
{
	LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(function));

	kernel_metadata_init(job, function, index, kernel);
	for (unsigned i = 0; i < kernel->meta.numArgs; i++)
		if (kernel->meta.args[i].type == ARG_TYPE_VALUE)
			adjust_value(
				&kernel->meta.args[i],
				LLVMABISizeOfType(layout, parameter_get_value_type(function, i)));
}

/* Clang gives each enqueued block a variable in this section. */
static bool has_enqueued_blocks(LLVMModuleRef module)
{
	for_each_global(global, module)
		if (span_equals_string(span_from_string(LLVMGetSection(global)),
				       ".amdgpu.kernel.runtime.handle"))
			return true;
	return false;
}

static void add_hidden_argument(struct kernel *kernel, struct span kind)
{
	const char *name = span_equals_string(kind, "hidden_hostcall_buffer")
				   ? "_.hostcall_buffer"
				   : hidden_names[kernel->meta.numHiddenKernelArgs];
	unsigned slot = kernel_get_next_slot(kernel);
	aclArgData value = { .type = ARG_TYPE_VALUE, .arg.value = { 1, 1, slot, DATATYPE_i64 } };
	aclArgData pointer = { .type = ARG_TYPE_POINTER,
			       .arg.pointer = { 1, 1, slot, 0, 1, DATATYPE_i8, PTR_MT_UAV,
						ACCESS_TYPE_RW } };

	kernel_add_arg(kernel, strstr(name, "_buffer") ? pointer : value, span_from_string(name),
		       span_from_string("size_t"));
	kernel->meta.numHiddenKernelArgs++;
	if (span_equals_string(kind, "hidden_completion_action"))
		kernel->meta.enqueue_kernel = true;
}

static void read_note(struct span note, struct kernel *kernel)
{
	struct span args = msgpack_get_payload(msgpack_find_member(note, ".args"));

	while (args.size && kernel->meta.numHiddenKernelArgs < MAX_HIDDEN_KERNARGS_NUM) {
		struct span kind = msgpack_get_payload(
			msgpack_find_member(msgpack_take_value(&args), ".value_kind"));

		if (span_has_prefix(kind, "hidden_"))
			add_hidden_argument(kernel, kind);
	}
	kernel->meta.mem[RT_MEM_HW_LOCAL] =
		msgpack_get_unsigned(msgpack_find_member(note, ".group_segment_fixed_size"));
	kernel->meta.mem[RT_MEM_HW_PRIVATE] =
		msgpack_get_unsigned(msgpack_find_member(note, ".private_segment_fixed_size"));
}

/* The notes are in the order of the functions, so the search seldom has to start again. */
static struct span find_note(struct span all, struct span *rest, struct span name)
{
	for (int pass = 0; pass < 2; pass++, *rest = all)
		while (rest->size) {
			struct span note = msgpack_take_value(rest);

			if (span_equals(msgpack_get_payload(msgpack_find_member(note, ".name")),
					name))
				return note;
		}
	return (struct span){};
}

acl_error amdgpu_store_metadata(struct job *job)
{
	struct span modules = job->unit_modules.data ? (struct span){ job->unit_modules.data,
								      job->unit_modules.size }
						     : SPAN_OF(job->module);
	struct span notes = {}, remaining_notes;
	acl_error err = ACL_SUCCESS;
	struct elf_view object;
	unsigned index = 0;

	if (elf_open(&object, bif_get_section_bytes(job->output, aclTEXT)))
		notes = code_get_kernel_notes(&object);
	remaining_notes = notes;
	for (size_t i = 0; i < modules.size / sizeof(LLVMModuleRef); i++) {
		LLVMModuleRef module = ((const LLVMModuleRef *)modules.data)[i];
		bool can_enqueue = has_enqueued_blocks(module);

		for_each_function(function, module) {
			struct kernel kernel;

			if (err || !amdgpu_is_program_kernel(function))
				continue;
			amdgpu_describe_kernel(job, function, index++, &kernel);
			amdgpu_add_printf_formats(function, &kernel);
			read_note(find_note(notes, &remaining_notes, value_get_name(function)),
				  &kernel);
			/* At -O0, every kernel has the hidden arguments of an enqueue. */
			kernel.meta.enqueue_kernel &= can_enqueue;
			err = kernel_store(job->output, &kernel);
			kernel_free(&kernel);
		}
	}
	return err;
}
