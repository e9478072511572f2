#include "bif/kernel.h"

#include "bif/symbol_kinds.h"
#include "internal/util.h"

void kernel_init(struct kernel *kernel, struct span name)
{
	*kernel = (struct kernel){
		.meta = { .struct_size = sizeof(aclMetadata), .deviceName = "", .vth = "" }
	};
	kernel->meta.kernelName = kernel_copy_string(kernel, name, &kernel->meta.kernelNameSize);
}

const char *kernel_copy_string(struct kernel *kernel, struct span text, size_t *size)
{
	const char *copy = pool_copy(&kernel->strings, text);

	*size = copy ? text.size : 0;
	return copy ? copy : "";
}

void kernel_add_arg(struct kernel *kernel, aclArgData arg, struct span name, struct span type)
{
	arg.struct_size = sizeof(arg);
	arg.argStr = kernel_copy_string(kernel, name, &arg.argNameSize);
	arg.typeStr = kernel_copy_string(kernel, type, &arg.typeStrSize);
	buffer_add(&kernel->args, SPAN_OF(arg));
	kernel->meta.args = (aclArgData *)kernel->args.data;
	kernel->meta.numArgs = kernel->args.size / sizeof(arg);
}

void kernel_add_printf(struct kernel *kernel, unsigned id, struct span sizes, struct span format)
{
	aclPrintfFmt entry = { .struct_size = sizeof(entry), .ID = id };

	entry.argSizes = pool_copy(&kernel->strings, sizes);
	entry.numSizes = entry.argSizes ? sizes.size / sizeof(uint32_t) : 0;
	entry.fmtStr = kernel_copy_string(kernel, format, &entry.fmtStrSize);
	buffer_add(&kernel->printfs, SPAN_OF(entry));
	kernel->meta.printf = (aclPrintfFmt *)kernel->printfs.data;
	kernel->meta.numPrintf = kernel->printfs.size / sizeof(entry);
}

acl_error kernel_get_error(const struct kernel *kernel)
{
	return kernel->args.failed || kernel->printfs.failed || kernel->strings.failed
		       ? ACL_OUT_OF_MEM
		       : ACL_SUCCESS;
}

void kernel_free(struct kernel *kernel)
{
	buffer_free(&kernel->args);
	buffer_free(&kernel->printfs);
	pool_free(&kernel->strings);
}

aclArgData kernel_make_image_arg(struct span type, aclAccessType access)
{
	return (aclArgData){ .type = ARG_TYPE_IMAGE,
			     .arg.image = { .cbNum = 1,
					    .type = access,
					    .is1D = span_contains(type, "1d"),
					    .is2D = span_contains(type, "2d"),
					    .isArray = span_contains(type, "_array"),
					    .isBuffer = span_contains(type, "_buffer") } };
}

unsigned *kernel_get_arg_slot(aclArgData *arg)
{
	static_assert(offsetof(aclArgData, arg.image.cbOffset) ==
				      offsetof(aclArgData, arg.value.cbOffset) &&
			      offsetof(aclArgData, arg.pointer.cbOffset) ==
				      offsetof(aclArgData, arg.value.cbOffset) &&
			      offsetof(aclArgData, arg.queue.cbOffset) ==
				      offsetof(aclArgData, arg.value.cbOffset) &&
			      offsetof(aclArgData, arg.sema.cbOffset) ==
				      offsetof(aclArgData, arg.value.cbOffset),
		      "the other kinds keep cbOffset where a value does");

	if (arg->type == ARG_TYPE_SAMPLER)
		return nullptr;
	return arg->type == ARG_TYPE_COUNTER ? &arg->arg.counter.cbOffset
					     : &arg->arg.value.cbOffset;
}

static unsigned count_slots(const aclArgData *arg)
{
	unsigned lanes = arg->arg.value.numElements;

	if (arg->type != ARG_TYPE_VALUE)
		return arg->type == ARG_TYPE_IMAGE ? 2 : 1;
	switch (arg->arg.value.data) {
	case DATATYPE_struct:
	case DATATYPE_union:
		return MAX(1, howmany((uint64_t)lanes, KERNEL_SLOT_SIZE));
	case DATATYPE_i64:
	case DATATYPE_u64:
	case DATATYPE_f64:
		return MAX(1, howmany((uint64_t)lanes, 2));
	default:
		return MAX(1, howmany((uint64_t)lanes, 4));
	}
}

unsigned kernel_get_next_slot(const struct kernel *kernel)
{
	unsigned samplers = 0;

	for (size_t i = kernel->meta.numArgs; i--; samplers++) {
		aclArgData *arg = &kernel->meta.args[i];
		const unsigned *slot = kernel_get_arg_slot(arg);

		if (slot)
			return *slot + KERNEL_SLOT_SIZE * (count_slots(arg) + samplers);
	}
	return KERNEL_SLOT_SIZE * samplers;
}

static acl_error load_from_object(const struct bif *bif, struct span name, struct kernel *kernel)
{
	const struct bif_symbol *symbol = symbol_kind_find(bif, SYMBOL_CPU_METADATA, name);

	return symbol ? kernel_decode_x86(bif_get_section_bytes(bif, aclTEXT), symbol->name, kernel)
		      : ACL_INVALID_SYMBOL;
}

acl_error kernel_load(const struct bif *bif, struct span name, struct kernel *kernel)
{
	struct span bytes = bif_get_symbol_bytes(symbol_kind_find(bif, SYMBOL_METADATA, name));
	acl_error err;

	kernel_init(kernel, name);
	if (!bytes.data)
		err = load_from_object(bif, name, kernel);
	else if (kernel_is_text(bytes))
		err = kernel_decode_text(bytes, kernel);
	else
		err = kernel_decode_binary(bytes, bif->wide, kernel);
	return kernel_get_error(kernel) ? kernel_get_error(kernel) : err;
}

acl_error kernel_store(struct bif *bif, const struct kernel *kernel)
{
	struct buffer bytes = {};
	acl_error err = kernel_get_error(kernel);

	if (err)
		return err;
	kernel_encode_binary(kernel, bif->wide, &bytes);
	err = buffer_get_error(&bytes);
	if (!err)
		err = symbol_kind_set(bif, SYMBOL_METADATA,
				      span_from_string(kernel->meta.kernelName),
				      buffer_get_span(&bytes));
	buffer_free(&bytes);
	return err;
}
