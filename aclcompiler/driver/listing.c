#include "driver/listing.h"

#include "bif/code.h"
#include "bif/symbol_kinds.h"
#include "disassembler/disassembler.h"
#include "internal/util.h"

constexpr int FIRST_GCN_GENERATION = 6;
constexpr int FIRST_LLVM_DECODED_GENERATION = 8;

struct listing {
	struct session *session;
	const struct bif *bif;
	bool is_cpu;
	unsigned generation;
	uint32_t wavefront_size;
	struct elf_view object; /* .text, if that is an ELF file; otherwise zeroed */
	struct buffer text;
};

static acl_error run_task(const struct listing *listing, enum task_kind kind,
			  const struct span inputs[2], struct buffer *output)
{
	struct request request = {
		.kind = kind, .target = listing->bif->target, .inputs = inputs, .input_count = 2
	};

	return session_run(listing->session, &request, output);
}

static acl_error decode_instructions(const struct listing *listing, struct span code,
				     struct buffer *records)
{
	if (listing->is_cpu || listing->generation >= FIRST_LLVM_DECODED_GENERATION)
		return run_task(listing, TASK_DISASSEMBLE,
				(struct span[]){ code, SPAN_OF(listing->wavefront_size) }, records);
	gcn_decode_code(listing->generation, code, records);
	return buffer_get_error(records);
}

static acl_error read_line_table(const struct listing *listing, struct address_range range,
				 struct buffer *line_table)
{
	if (!listing->object.file.data || !elf_find_section(&listing->object, ".debug_line").size)
		return ACL_SUCCESS;
	return run_task(listing, TASK_LINE_TABLE,
			(struct span[]){ listing->object.file, SPAN_OF(range) }, line_table);
}

static acl_error list_function(struct listing *listing, struct span name, struct span code,
			       uint64_t address)
{
	struct buffer records = {}, line_table = {};
	acl_error err = decode_instructions(listing, code, &records);

	err = err
		      ?: read_line_table(listing, (struct address_range){ address, code.size },
					 &line_table);
	if (!err) {
		struct decoded_code decoded = {
			.bytes = code,
			.address = address,
			.word_size = listing->is_cpu ? 1 : 4,
			.records = buffer_get_span(&records),
			.line_table = buffer_get_span(&line_table),
		};

		buffer_addf(&listing->text, "%.*s:\n", SPAN_ARGS(name));
		err = listing_append_code(&decoded, &listing->text);
	}
	buffer_free(&line_table);
	buffer_free(&records);
	return err;
}

static acl_error list_helper_functions(struct listing *listing)
{
	const struct elf_view *object = &listing->object;
	acl_error err = ACL_SUCCESS;
	struct elf_symbol symbol;
	uint64_t total_size = 0;

	for (size_t i = 1; !err && elf_get_symbol(object, i, &symbol); i++) {
		struct span code =
			span_slice(elf_get_symbol_tail(object, &symbol), 0, symbol.entry.st_size);

		if (!code_is_helper(&symbol))
			continue;
		/* Overlapping symbols could make the listing quadratic in the size of the file. */
		total_size += code.size;
		if (total_size > object->file.size)
			return ACL_ELF_ERROR;
		err = list_function(listing, span_from_string(symbol.name), code,
				    symbol.entry.st_value);
	}
	return err;
}

/* AMD's tools parse one set of names for HSAIL, and another for AMDIL. */
static void list_statistics(struct buffer *text, const struct kernel_code *code)
{
	const aclKernelStats *stats = &code->stats;

	buffer_addf(text,
		    "  wavefront_sgpr_count = %u\n"
		    "  workitem_vgpr_count = %u\n"
		    "  wavefront_size = %u\n"
		    "  workgroup_group_segment_byte_size = %u\n"
		    "  workitem_private_segment_byte_size = %u\n"
		    "  NumSgprs = %u\n"
		    "  NumVgprs = %u\n"
		    "  codeLenInByte = %zu\n",
		    stats->usedsgprs, stats->usedvgprs, stats->wavefrontsize, stats->usedldssize,
		    stats->scratchSize, stats->usedsgprs, stats->usedvgprs,
		    code->instructions.size);
}

static acl_error list_kernel(struct listing *listing, struct span kernel)
{
	const struct chip *chip = target_get_chip(&listing->bif->target);
	struct kernel_code code;
	acl_error err = code_find(listing->bif, kernel, &code);

	if (err || !code.instructions.data)
		return session_fail(listing->session, err ?: ACL_ELF_ERROR,
				    "the binary holds no machine code for the kernel '%.*s'",
				    SPAN_ARGS(kernel));
	listing->is_cpu = target_get_arch(&listing->bif->target)->cpu;
	listing->generation = chip_get_generation(chip);
	listing->wavefront_size = code.stats.wavefrontsize;
	if (!listing->is_cpu && listing->generation < FIRST_GCN_GENERATION)
		return session_fail(listing->session, ACL_UNSUPPORTED,
				    "code for %s cannot be disassembled: the oldest supported "
				    "instruction set is gfx6",
				    chip ? chip->name : "an unknown chip");
	if (!elf_open(&listing->object, bif_get_section_bytes(listing->bif, aclTEXT)))
		listing->object = (struct elf_view){};
	buffer_addf(&listing->text, "Disassembly for &__OpenCL_%.*s_kernel\n", SPAN_ARGS(kernel));
	if (!listing->is_cpu)
		list_statistics(&listing->text, &code);
	err = list_function(listing, kernel, code.instructions, code.address);
	err = err ?: list_helper_functions(listing);
	buffer_addf(&listing->text, "end\n");
	return err ?: buffer_get_error(&listing->text);
}

acl_error listing_store(struct session *session, struct bif *bif, struct span kernel)
{
	struct listing listing = { .session = session, .bif = bif };
	acl_error err = list_kernel(&listing, kernel);

	err = err ?: symbol_kind_set(bif, SYMBOL_LISTING, kernel, buffer_get_span(&listing.text));
	buffer_free(&listing.text);
	return err;
}
