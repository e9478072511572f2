/* Kernel metadata as HSAIL files keep it: the API's records, with words of the file's class. */
#include "bif/kernel.h"
#include "internal/util.h"

/* A run of members of one size. A stored pointer is a word of zero. */
struct field {
	uint16_t offset;
	enum { BYTE = 1, INT = 4, WORD, POINTER } kind;
	uint8_t count;
};

#define META(member) offsetof(aclMetadata, member)
static const struct field meta_fields[] = {
	{ META(struct_size), WORD, 2 },
	{ META(major), INT, 5 + RT_RES_LAST },
	{ META(wgs), WORD, 3 },
	{ META(wrs), INT, 3 },
	{ META(kernelNameSize), WORD, 2 + RT_MEM_LAST + 2 },
	{ META(args), POINTER, 4 },
	{ META(enqueue_kernel), BYTE, 1 },
	{ META(kernel_index), INT, 2 },
	{ META(wavesPerSimdHint), WORD, 5 },
	{ META(vth), POINTER, 1 },
	{},
};

static const struct field arg_fields[] = {
	{ offsetof(aclArgData, struct_size), WORD, 3 },
	{ offsetof(aclArgData, argStr), POINTER, 2 },
	{ offsetof(aclArgData, arg), INT, 10 },
	{ offsetof(aclArgData, isConst), BYTE, 1 },
	{},
};

static const struct field printf_fields[] = {
	{ offsetof(aclPrintfFmt, struct_size), WORD, 1 },
	{ offsetof(aclPrintfFmt, ID), INT, 1 },
	{ offsetof(aclPrintfFmt, numSizes), WORD, 2 },
	{ offsetof(aclPrintfFmt, argSizes), POINTER, 2 },
	{},
};

static size_t get_stored_size(const struct field *field, size_t word_size)
{
	return field->kind >= WORD ? word_size : field->kind;
}

static size_t get_record_size(const struct field *field, size_t word_size)
{
	size_t offset = 0;

	for (; field->count; field++)
		offset = roundup(offset, get_stored_size(field, word_size)) +
			 field->count * get_stored_size(field, word_size);
	return roundup(offset, word_size);
}

/* Members that a shorter, older record lacks become zero. */
static void decode_record(const struct field *field, size_t word_size, struct span stored,
			  void *record)
{
	for (size_t offset = 0; field->count; field++) {
		size_t size = get_stored_size(field, word_size),
		       native_size = get_stored_size(field, sizeof(size_t));

		offset = roundup(offset, size);
		for (size_t i = 0; i < field->count; i++, offset += size) {
			uint64_t value =
				field->kind == POINTER ? 0 : span_read_le(stored, offset, size);

			if (field->kind == BYTE)
				value = value != 0;
			memcpy((char *)record + field->offset + i * native_size, &value,
			       native_size);
		}
	}
}

/* Every record opens with its size. */
static void encode_record(const struct field *fields, size_t word_size, const void *record,
			  struct buffer *out)
{
	size_t total = get_record_size(fields, word_size), offset = 0;
	char *stored = buffer_extend(out, total);

	if (!stored)
		return;
	memset(stored, 0, total);
	for (const struct field *field = fields; field->count; field++) {
		size_t size = get_stored_size(field, word_size),
		       native_size = get_stored_size(field, sizeof(size_t));

		offset = roundup(offset, size);
		for (size_t i = 0; i < field->count; i++, offset += size)
			if (field->kind != POINTER)
				memcpy(stored + offset,
				       (const char *)record + field->offset + i * native_size,
				       size);
	}
	memcpy(stored, &total, word_size);
}

static struct span take_string(struct span *rest, size_t size)
{
	struct span text = span_take(rest, size);

	span_take(rest, 1);
	return text;
}

/* Takes `count` records, and the empty one that ends them. */
static struct span take_records(struct span *rest, size_t count, size_t size)
{
	struct span records = span_take(rest, count <= rest->size / size ? count * size : SIZE_MAX);

	span_take(rest, size);
	return records;
}

/* C allows a bool no value but 0 and 1, and a file may hold any. */
static void normalise_flags(aclArgData *arg)
{
	size_t first = arg->type == ARG_TYPE_IMAGE ? offsetof(aclArgData, arg.image.is2D)
						   : offsetof(aclArgData, arg.pointer.isVolatile);
	uint8_t *flags = (uint8_t *)arg + first;

	for (int i = 0; i < 4; i++)
		flags[i] = flags[i] != 0;
}

static void decode_args(struct span *rest, size_t count, size_t word_size, struct kernel *kernel)
{
	size_t size = get_record_size(arg_fields, word_size);
	struct span records = take_records(rest, count, size);

	while (records.size && rest->data) {
		aclArgData arg = {};
		struct span name;

		decode_record(arg_fields, word_size, span_take(&records, size), &arg);
		normalise_flags(&arg);
		name = take_string(rest, arg.argNameSize);
		kernel_add_arg(kernel, arg, name, take_string(rest, arg.typeStrSize));
	}
}

static void decode_printfs(struct span *rest, size_t count, size_t word_size, struct kernel *kernel)
{
	size_t size = get_record_size(printf_fields, word_size);
	struct span records = count ? take_records(rest, count, size) : (struct span){};

	while (records.size && rest->data) {
		aclPrintfFmt entry = {};
		struct span sizes;

		decode_record(printf_fields, word_size, span_take(&records, size), &entry);
		sizes = span_take(rest, MIN(entry.numSizes, rest->size) * sizeof(uint32_t));
		kernel_add_printf(kernel, entry.ID, sizes, take_string(rest, entry.fmtStrSize));
	}
}

acl_error kernel_decode_binary(struct span rest, bool wide, struct kernel *kernel)
{
	size_t word_size = wide ? 8 : 4, full = get_record_size(meta_fields, word_size);
	size_t size = span_read_le(rest, 0, word_size);
	aclMetadata stored = {}, *meta = &kernel->meta;

	decode_record(meta_fields, word_size, span_take(&rest, size), &stored);
	if (size < (wide ? META(enqueue_kernel) : 128) || !rest.data)
		return ACL_ELF_ERROR;
	/* The stored name may be a dummy. The symbol's is the true one. */
	take_string(&rest, stored.kernelNameSize);
	stored.kernelName = meta->kernelName;
	stored.kernelNameSize = meta->kernelNameSize;
	*meta = stored;
	meta->numArgs = meta->numPrintf = 0;
	meta->deviceName = kernel_copy_string(kernel, take_string(&rest, stored.deviceNameSize),
					      &meta->deviceNameSize);
	meta->vth = kernel_copy_string(kernel,
				       size < full ? span_from_string("")
						   : take_string(&rest, stored.vecTypeHintSize),
				       &meta->vecTypeHintSize);
	decode_args(&rest, stored.numArgs, word_size, kernel);
	/* The oldest records end before this count, though their kernels have hidden arguments. */
	for (size_t i = 0; wide && size <= META(numHiddenKernelArgs) && i < meta->numArgs; i++)
		meta->numHiddenKernelArgs += kernel_is_arg_hidden(&meta->args[i]);
	decode_printfs(&rest, stored.numPrintf, word_size, kernel);
	return rest.data ? ACL_SUCCESS : ACL_ELF_ERROR;
}

static void add_string(struct buffer *out, const char *text, size_t size)
{
	buffer_add(out, (struct span){ text, size + 1 });
}

void kernel_encode_binary(const struct kernel *kernel, bool wide, struct buffer *out)
{
	const aclMetadata *meta = &kernel->meta;
	size_t word_size = wide ? 8 : 4;

	encode_record(meta_fields, word_size, meta, out);
	add_string(out, meta->kernelName, meta->kernelNameSize);
	add_string(out, meta->deviceName, meta->deviceNameSize);
	add_string(out, meta->vth, meta->vecTypeHintSize);

	for (size_t i = 0; i < meta->numArgs; i++)
		encode_record(arg_fields, word_size, &meta->args[i], out);
	buffer_add_zeros(out, get_record_size(arg_fields, word_size));
	for (size_t i = 0; i < meta->numArgs; i++) {
		add_string(out, meta->args[i].argStr, meta->args[i].argNameSize);
		add_string(out, meta->args[i].typeStr, meta->args[i].typeStrSize);
	}

	for (size_t i = 0; i < meta->numPrintf; i++)
		encode_record(printf_fields, word_size, &meta->printf[i], out);
	buffer_add_zeros(out, get_record_size(printf_fields, word_size));
	for (size_t i = 0; i < meta->numPrintf; i++) {
		const aclPrintfFmt *entry = &meta->printf[i];

		buffer_add(out, (struct span){ (char *)entry->argSizes,
					       entry->numSizes * sizeof(uint32_t) });
		add_string(out, entry->fmtStr, entry->fmtStrSize);
	}
	if (!out->failed)
		memcpy(out->data + word_size, &out->size, word_size); /* data_size */
}
