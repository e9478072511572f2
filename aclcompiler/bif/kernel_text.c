/* Kernel metadata as AMDIL files keep it: lines of the form ";key:field:field". */
#include "bif/kernel.h"
#include "internal/util.h"

struct keyword {
	const char *text;
	unsigned value;
};

static const struct keyword data_types[] = {
	{ "i1", DATATYPE_i1 },	       { "i8", DATATYPE_i8 },	      { "i16", DATATYPE_i16 },
	{ "i32", DATATYPE_i32 },       { "i64", DATATYPE_i64 },	      { "u8", DATATYPE_u8 },
	{ "u16", DATATYPE_u16 },       { "u32", DATATYPE_u32 },	      { "u64", DATATYPE_u64 },
	{ "half", DATATYPE_f16 },      { "float", DATATYPE_f32 },     { "double", DATATYPE_f64 },
	{ "struct", DATATYPE_struct }, { "union", DATATYPE_union },   { "event", DATATYPE_event },
	{ "opaque", DATATYPE_opaque }, { nullptr, DATATYPE_unknown },
};

static const struct keyword spaces[] = {
	{ "g", PTR_MT_GLOBAL },	      { "uav", PTR_MT_UAV },	 { "p", PTR_MT_SCRATCH_EMU },
	{ "hp", PTR_MT_SCRATCH },     { "l", PTR_MT_LDS_EMU },	 { "hl", PTR_MT_LDS },
	{ "c", PTR_MT_CONSTANT_EMU }, { "hc", PTR_MT_CONSTANT }, { "r", PTR_MT_GDS_EMU },
	{ "hr", PTR_MT_GDS },	      { nullptr, PTR_MT_ERROR },
};

static const struct keyword accesses[] = {
	{ "RO", ACCESS_TYPE_RO },
	{ "WO", ACCESS_TYPE_WO },
	{ "RW", ACCESS_TYPE_RW },
	{ nullptr, ACCESS_TYPE_ERROR },
};

static const struct keyword memories[] = {
	{ "hwlocal", RT_MEM_HW_LOCAL },	    { "local", RT_MEM_SW_LOCAL },
	{ "hwprivate", RT_MEM_HW_PRIVATE }, { "uavprivate", RT_MEM_HW_PRIVATE },
	{ "private", RT_MEM_SW_PRIVATE },   { "hwregion", RT_MEM_HW_REGION },
	{ "region", RT_MEM_SW_REGION },	    { nullptr, RT_MEM_LAST },
};

static const struct keyword capabilities[] = {
	{ "64bitABI", RT_64BIT_ABI },
	{ "datareqd", RT_DATA_SECTION },
	{ "compilerwrite", RT_COMPILER_WRITE },
	{ nullptr, 0 },
};

static const struct keyword resources[] = {
	{ "uavid", RT_RES_UAV },
	{ "privateid", RT_RES_PRI },
	{ "cbid", RT_RES_CON },
	{ nullptr, RT_RES_LAST },
};

/* The last row of a table gives the value for any other word. */
static unsigned find_keyword(const struct keyword *table, struct span text)
{
	while (table->text && !span_equals_string(text, table->text))
		table++;
	return table->value;
}

static struct span take_field(struct span *line)
{
	return span_split(line, ':');
}

static uint64_t take_number(struct span *line)
{
	return span_parse_decimal(take_field(line));
}

static void read_value(struct span *line, aclArgData *arg)
{
	arg->type = ARG_TYPE_VALUE;
	arg->arg.value.data = find_keyword(data_types, take_field(line));
	arg->arg.value.numElements = take_number(line);
	arg->arg.value.cbNum = take_number(line);
	arg->arg.value.cbOffset = take_number(line);
}

static void read_pointer(struct span *line, aclArgData *arg)
{
	arg->type = ARG_TYPE_POINTER;
	arg->arg.pointer.data = find_keyword(data_types, take_field(line));
	arg->arg.pointer.numElements = take_number(line);
	arg->arg.pointer.cbNum = take_number(line);
	arg->arg.pointer.cbOffset = take_number(line);
	arg->arg.pointer.memory = find_keyword(spaces, take_field(line));
	arg->arg.pointer.bufNum = take_number(line);
	arg->arg.pointer.align = take_number(line);
	arg->arg.pointer.type = find_keyword(accesses, take_field(line));
	arg->arg.pointer.isVolatile = take_number(line);
	arg->arg.pointer.isRestrict = take_number(line);
	arg->arg.pointer.isPipe = take_number(line);
}

static void read_image(struct span *line, aclArgData *arg)
{
	struct span shape = take_field(line);

	arg->type = ARG_TYPE_IMAGE;
	arg->arg.image.is1D = span_has_prefix(shape, "1D");
	arg->arg.image.is2D = span_has_prefix(shape, "2D");
	arg->arg.image.isArray = span_contains(shape, "A");
	arg->arg.image.isBuffer = span_contains(shape, "B");
	arg->arg.image.type = find_keyword(accesses, take_field(line));
	arg->arg.image.resID = take_number(line);
	arg->arg.image.cbNum = take_number(line);
	arg->arg.image.cbOffset = take_number(line);
}

static void read_counter(struct span *line, aclArgData *arg)
{
	arg->type = ARG_TYPE_COUNTER;
	arg->arg.counter.is32bit = take_number(line) == 32;
	arg->arg.counter.resID = take_number(line);
	arg->arg.counter.cbNum = take_number(line);
	arg->arg.counter.cbOffset = take_number(line);
}

static bool read_arg(struct kernel *kernel, struct span key, struct span line)
{
	struct span name = take_field(&line);
	aclArgData arg = {};

	if (span_equals_string(key, "value"))
		read_value(&line, &arg);
	else if (span_equals_string(key, "pointer"))
		read_pointer(&line, &arg);
	else if (span_equals_string(key, "image"))
		read_image(&line, &arg);
	else if (span_equals_string(key, "queue"))
		arg.type = ARG_TYPE_QUEUE;
	else if (span_equals_string(key, "counter"))
		read_counter(&line, &arg);
	else
		return false;
	kernel_add_arg(kernel, arg, name, span_from_string(""));
	return true;
}

/*
 * A sampler that is an argument also has a "value" line, which gives its position. `search_index`
 * moves on through the arguments, since these lines come in their order.
 */
static void read_sampler(struct kernel *kernel, struct span line, size_t *search_index)
{
	struct span name = take_field(&line);
	aclArgData sampler = { .type = ARG_TYPE_SAMPLER };

	sampler.arg.sampler.ID = take_number(&line);
	sampler.arg.sampler.isKernelDefined = take_number(&line);
	sampler.arg.sampler.value = take_number(&line);
	for (; !sampler.arg.sampler.isKernelDefined && *search_index < kernel->meta.numArgs;
	     ++*search_index) {
		aclArgData *arg = &kernel->meta.args[*search_index];

		if (span_equals_string(name, arg->argStr)) {
			arg->type = sampler.type;
			arg->arg = sampler.arg;
			return;
		}
	}
	kernel_add_arg(kernel, sampler, name, span_from_string("sampler_t"));
}

static void read_printf(struct kernel *kernel, struct span line)
{
	unsigned id = take_number(&line);
	struct buffer sizes = {};

	for (uint64_t count = take_number(&line); count && line.size; count--)
		buffer_add_number(&sizes, take_number(&line), sizeof(uint32_t));
	take_field(&line); /* the format's length */
	span_strip(&line, "", ";");
	kernel_add_printf(kernel, id, buffer_get_span(&sizes), line);
	kernel->printfs.failed |= sizes.failed;
	kernel->meta.gpuCaps |= RT_PRINTF;
	buffer_free(&sizes);
}

static void read_memory(aclMetadata *meta, struct span line)
{
	struct span kind = take_field(&line);
	unsigned index = find_keyword(memories, kind);

	if (index < RT_MEM_LAST)
		meta->mem[index] = take_number(&line);
	meta->gpuCaps |= find_keyword(capabilities, kind);
}

static void read_arg_detail(struct kernel *kernel, struct span key, struct span line)
{
	uint64_t index = take_number(&line);
	aclArgData *arg = index < kernel->meta.numArgs ? &kernel->meta.args[index] : nullptr;

	if (arg && span_equals_string(key, "constarg"))
		arg->isConst = true;
	else if (arg && span_equals_string(key, "reflection"))
		arg->typeStr = kernel_copy_string(kernel, line, &arg->typeStrSize);
}

static void read_property(struct kernel *kernel, struct span key, struct span line)
{
	aclMetadata *meta = &kernel->meta;
	unsigned resource = find_keyword(resources, key);

	if (resource < RT_RES_LAST) {
		meta->gpuRes[resource] = take_number(&line);
	} else if (span_equals_string(key, "version")) {
		meta->major = take_number(&line);
		meta->minor = take_number(&line);
		meta->revision = take_number(&line);
	} else if (span_equals_string(key, "device")) {
		meta->deviceName = kernel_copy_string(kernel, line, &meta->deviceNameSize);
	} else if (span_equals_string(key, "uniqueid")) {
		meta->funcID = take_number(&line);
	} else if (span_equals_string(key, "cws")) {
		for (size_t i = 0; i < ARRAY_SIZE(meta->wgs); i++)
			meta->wgs[i] = take_number(&line);
		meta->gpuCaps |= RT_WGS;
	} else if (span_equals_string(key, "wsh")) {
		for (size_t i = 0; i < ARRAY_SIZE(meta->wsh); i++)
			meta->wsh[i] = take_number(&line);
	} else if (span_equals_string(key, "vth")) {
		meta->vth = kernel_copy_string(kernel, line, &meta->vecTypeHintSize);
	} else if (span_equals_string(key, "enqueue_kernel")) {
		meta->enqueue_kernel = take_number(&line);
	} else if (span_equals_string(key, "memory")) {
		read_memory(meta, line);
	} else if (span_equals_string(key, "printf_fmt")) {
		read_printf(kernel, line);
	} else {
		read_arg_detail(kernel, key, line);
	}
}

acl_error kernel_decode_text(struct span text, struct kernel *kernel)
{
	size_t search_index = 0;

	while (text.size) {
		struct span line = span_split(&text, '\n');
		struct span key;

		span_strip(&line, "", "\r");
		if (!span_strip(&line, ";", ""))
			continue;
		key = take_field(&line);
		if (span_equals_string(key, "ARGEND"))
			return ACL_SUCCESS;
		if (span_equals_string(key, "sampler"))
			read_sampler(kernel, line, &search_index);
		else if (!read_arg(kernel, key, line))
			read_property(kernel, key, line);
	}
	return ACL_ELF_ERROR;
}

/* Returns the first word for `value`, or `fallback`. */
static const char *find_keyword_text(const struct keyword *table, unsigned value,
				     const char *fallback)
{
	while (table->text && table->value != value)
		table++;
	return table->text ?: fallback;
}

static void write_arg(const aclArgData *arg, size_t index, struct buffer *out)
{
	const typeof(arg->arg.value) *value = &arg->arg.value;
	const typeof(arg->arg.pointer) *pointer = &arg->arg.pointer;

	if (arg->type == ARG_TYPE_POINTER)
		buffer_addf(out, ";pointer:%s:%s:%u:%u:%u:%s:%u:%u:%s:%d:%d:%d\n", arg->argStr,
			    find_keyword_text(data_types, pointer->data, "opaque"),
			    pointer->numElements, pointer->cbNum, pointer->cbOffset,
			    find_keyword_text(spaces, pointer->memory, "uav"), pointer->bufNum,
			    pointer->align, find_keyword_text(accesses, pointer->type, "RW"),
			    pointer->isVolatile, pointer->isRestrict, pointer->isPipe);
	else
		buffer_addf(out, ";value:%s:%s:%u:%u:%u\n", arg->argStr,
			    find_keyword_text(data_types, value->data, "opaque"),
			    value->numElements, value->cbNum, value->cbOffset);
	if (arg->isConst)
		buffer_addf(out, ";constarg:%zu:%s\n", index, arg->argStr);
}

static void write_printf(const aclPrintfFmt *format, struct buffer *out)
{
	buffer_addf(out, ";printf_fmt:%u:%zu:", format->ID, format->numSizes);
	for (size_t i = 0; i < format->numSizes; i++)
		buffer_addf(out, "%u:", format->argSizes[i]);
	buffer_addf(out, "%zu:%s;\n", format->fmtStrSize, format->fmtStr);
}

void kernel_encode_text(const struct kernel *kernel, const char *symbol, struct buffer *out)
{
	const aclMetadata *meta = &kernel->meta;

	buffer_addf(out, ";ARGSTART:%s\n;version:%u:%u:%u\n;device:%s\n;uniqueid:%u\n", symbol,
		    meta->major, meta->minor, meta->revision, meta->deviceName, meta->funcID);
	if (meta->gpuCaps & RT_WGS)
		buffer_addf(out, ";cws:%zu:%zu:%zu\n", meta->wgs[0], meta->wgs[1], meta->wgs[2]);
	if (meta->wsh[0])
		buffer_addf(out, ";wsh:%zu:%zu:%zu\n", meta->wsh[0], meta->wsh[1], meta->wsh[2]);
	if (meta->vecTypeHintSize)
		buffer_addf(out, ";vth:%s\n", meta->vth);
	for (size_t i = 0; i < meta->numArgs; i++)
		write_arg(&meta->args[i], i, out);
	if (meta->gpuCaps & RT_64BIT_ABI)
		buffer_addf(out, ";memory:64bitABI\n");
	for (size_t i = 0; i < meta->numPrintf; i++)
		write_printf(&meta->printf[i], out);
	for (size_t i = 0; i < meta->numArgs; i++)
		buffer_addf(out, ";reflection:%zu:%s\n", i, meta->args[i].typeStr);
	buffer_addf(out, ";ARGEND:%s\n", symbol);
}
