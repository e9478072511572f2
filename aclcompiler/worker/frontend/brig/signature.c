/* A kernel's metadata: from the pragmas of AMD's compiler, or else from its signature. */
#include "bif/symbol_kinds.h"
#include "internal/util.h"
#include "worker/frontend/brig/translator.h"

constexpr unsigned REQUIRED_WORK_GROUP_SIZE = 8;

static struct span take_string(struct brig_module *module, struct span *operands)
{
	struct brig_entry operand = brig_take_operand(module, operands);

	return operand.kind == BRIG_OPERAND_STRING ? brig_get_data(module, operand)
						   : (struct span){};
}

/* Each of AMD's pragmas holds one line of the text format. */
static void append_pragma(struct brig_module *module, struct brig_entry entry, struct buffer *text)
{
	struct span operands = brig_get_data(module, entry);

	if (!span_equals_string(take_string(module, &operands), "AMD RTI"))
		return;
	buffer_addf(text, ";");
	buffer_add(text, take_string(module, &operands));
	buffer_addf(text, "\n");
}

static void read_required_size(struct brig_module *module, struct brig_entry entry,
			       aclMetadata *meta)
{
	struct span operands = brig_get_data(module, entry);

	for (size_t i = 0; i < ARRAY_SIZE(meta->wgs); i++)
		meta->wgs[i] = span_read_le(
			brig_get_data(module, brig_take_operand(module, &operands)), 0, 4);
}

/* HSAIL has no pointer type, so a u64 or b64 counts as one. An s64 is a number. */
static aclArgData describe_variable(const struct brig_variable *variable)
{
	static const aclArgDataType data_types[BRIG_TYPE_COUNT] = {
		[BRIG_U8] = DATATYPE_u8,   [BRIG_U16] = DATATYPE_u16, [BRIG_U32] = DATATYPE_u32,
		[BRIG_U64] = DATATYPE_u64, [BRIG_S8] = DATATYPE_i8,   [BRIG_S16] = DATATYPE_i16,
		[BRIG_S32] = DATATYPE_i32, [BRIG_S64] = DATATYPE_i64, [BRIG_F16] = DATATYPE_f16,
		[BRIG_F32] = DATATYPE_f32, [BRIG_F64] = DATATYPE_f64, [BRIG_B8] = DATATYPE_u8,
		[BRIG_B16] = DATATYPE_u16, [BRIG_B32] = DATATYPE_u32, [BRIG_B64] = DATATYPE_u64,
	};
	enum brig_type type = variable->element_type;
	aclArgDataType data = type < BRIG_TYPE_COUNT ? data_types[type] : DATATYPE_ERROR;
	uint64_t count = variable->element_count;
	bool is_scalar = !variable->is_array;

	if (is_scalar && data == DATATYPE_u64)
		return (aclArgData){ .type = ARG_TYPE_POINTER,
				     .arg.pointer = { .data = DATATYPE_opaque,
						      .memory = PTR_MT_UAV } };
	if (is_scalar && type == BRIG_SAMP)
		return (aclArgData){ .type = ARG_TYPE_SAMPLER };
	if (is_scalar && type >= BRIG_ROIMG && type <= BRIG_RWIMG)
		return kernel_make_image_arg(span_from_string("image2d_t"),
					     type == BRIG_ROIMG	  ? ACCESS_TYPE_RO
					     : type == BRIG_WOIMG ? ACCESS_TYPE_WO
								  : ACCESS_TYPE_RW);
	if (!data || (!is_scalar && count != 2 && count != 4 && count != 8 && count != 16)) {
		data = DATATYPE_struct;
		count = MIN(brig_get_variable_size(variable), UINT32_MAX);
	}
	return (aclArgData){ .type = ARG_TYPE_VALUE,
			     .arg.value = { .numElements = count, .data = data } };
}

static void describe_signature(const struct brig_symbol *symbol, struct kernel *kernel)
{
	for (unsigned i = 1; i <= symbol->executable.argument_count; i++)
		kernel_add_arg(kernel, describe_variable(&symbol[i].variable),
			       span_skip(symbol[i].variable.name, 1), span_from_string(""));
}

static void decode_pragmas(struct brig_translator *brig, struct span text, struct kernel *kernel)
{
	unsigned expected_count = brig->function.symbol->executable.argument_count;

	if (kernel_decode_text(text, kernel))
		brig_fail(brig, ACL_INVALID_BINARY, "the \"AMD RTI\" pragmas have no ARGEND");
	else if (kernel->meta.numArgs != expected_count)
		brig_fail(brig, ACL_INVALID_BINARY,
			  "the \"AMD RTI\" pragmas describe %u arguments, and the kernel has %u",
			  (unsigned)kernel->meta.numArgs, expected_count);
	/* In HSAIL, a "sampler" line is always an argument, and has other fields than in AMDIL. */
	for (size_t i = 0; i < kernel->meta.numArgs; i++)
		if (kernel->meta.args[i].type == ARG_TYPE_SAMPLER)
			kernel->meta.args[i].arg.sampler.isKernelDefined = false;
}

void brig_describe_kernel(struct brig_translator *brig, struct kernel *kernel)
{
	const struct brig_symbol *symbol = brig->function.symbol;
	struct buffer text = {};

	kernel_init(kernel, kernel_undecorate_name(span_skip(symbol->executable.name, 1)));
	for (struct brig_entry entry = symbol->entry;
	     entry.kind && entry.offset < symbol->executable.end;
	     entry = brig_get_next_entry(&brig->module, entry))
		if (entry.kind == BRIG_DIRECTIVE_PRAGMA)
			append_pragma(&brig->module, entry, &text);
		else if (entry.kind == BRIG_DIRECTIVE_CONTROL &&
			 span_read_le(entry.bytes, 4, 2) == REQUIRED_WORK_GROUP_SIZE)
			read_required_size(&brig->module, entry, &kernel->meta);
	if (check_buffer(&text).size)
		decode_pragmas(brig, buffer_get_span(&text), kernel);
	else
		describe_signature(symbol, kernel);
	if (kernel_get_error(kernel))
		brig_fail(brig, ACL_OUT_OF_MEM, "there is no memory for the metadata");
	buffer_free(&text);
}
