#include "bif/code.h"

#include "bif/msgpack.h"
#include "bif/symbol_kinds.h"
#include "internal/util.h"

/* Reads a member of a record of `type`, or 0 if `bytes` is too short for it. */
#define READ_MEMBER(bytes, type, member) \
	span_read_le(bytes, offsetof(struct type, member), sizeof((struct type){}.member))

enum { NOTE_CAL_PROGRAM_INFO = 1, NOTE_HSA_ISA = 3, NOTE_AMDGPU_METADATA = 32 };

/* Keys in a CAL program's information. */
enum {
	CAL_LOCAL_BYTES = 0x80000082,
	CAL_VGPRS = 0x80001041,
	CAL_SGPRS = 0x80001042,
	CAL_PRIVATE_WORDS = 0x80001045,
};

/* COMPUTE_PGM_RSRC1 in a kernel descriptor. */
enum { RSRC1_VGPR_BLOCKS_MASK = 0x3f, RSRC1_WGP_MODE = 1 << 29 };

constexpr unsigned DEFAULT_WAVEFRONT_SIZE = 64;
constexpr int LAST_STABLE_HSAIL_ID = 9;

bool code_is_object(struct span text)
{
	return span_has_prefix(text, ELFMAG) &&
	       span_read_le(text, offsetof(Elf64_Ehdr, e_machine), 2) == EM_AMDGPU;
}

aclKernelStats code_get_header_stats(struct span header)
{
	return (aclKernelStats){
		.scratchSize = READ_MEMBER(header, code_header, private_segment_size),
		.usedldssize = READ_MEMBER(header, code_header, group_segment_size),
		.usedsgprs = READ_MEMBER(header, code_header, sgpr_count),
		.usedvgprs = READ_MEMBER(header, code_header, vgpr_count),
		.wavefrontsize = DEFAULT_WAVEFRONT_SIZE,
	};
}

unsigned code_get_header_generation(struct span header)
{
	return READ_MEMBER(header, code_header, machine_major);
}

static void read_header(struct span header, struct kernel_code *code)
{
	uint32_t entry = READ_MEMBER(header, code_header, entry_offset);

	code->instructions = span_skip(header, entry);
	code->address += entry;
	code->stats = code_get_header_stats(header);
}

static void read_cal_program(const struct elf_view *elf, struct kernel_code *code)
{
	struct span info = elf_find_note(elf, "ATI CAL", NOTE_CAL_PROGRAM_INFO);

	code->instructions = elf_find_section(elf, ".text");
	for (size_t at = 0; at < info.size; at += 8) {
		uint32_t key = span_read_le(info, at, 4), value = span_read_le(info, at + 4, 4);

		if (key == CAL_VGPRS)
			code->stats.usedvgprs = value;
		else if (key == CAL_SGPRS)
			code->stats.usedsgprs = value;
		else if (key == CAL_LOCAL_BYTES)
			code->stats.usedldssize = value;
		else if (key == CAL_PRIVATE_WORDS)
			code->stats.scratchSize = 4 * value;
	}
}

static struct span get_metadata_note(const struct elf_view *object)
{
	return elf_find_note(object, "AMDGPU", NOTE_AMDGPU_METADATA);
}

struct span code_get_kernel_notes(const struct elf_view *object)
{
	return msgpack_get_payload(
		msgpack_find_member(get_metadata_note(object), "amdhsa.kernels"));
}

struct span code_get_target_id(struct span file)
{
	struct elf_view object;
	struct span target;

	if (!elf_open(&object, file))
		return (struct span){};
	target = msgpack_find_string(get_metadata_note(&object), "amdhsa.target");
	span_strip(&target, "amdgcn-amd-amdhsa--", "");
	return target;
}

static void read_descriptor(const struct elf_view *object, struct span symbol_name,
			    struct kernel_code *code)
{
	struct elf_symbol symbol;

	for (size_t i = 1; elf_get_symbol(object, i, &symbol); i++) {
		uint32_t rsrc1;

		if (!span_equals_string(symbol_name, symbol.name))
			continue;
		rsrc1 = READ_MEMBER(elf_get_symbol_tail(object, &symbol), kernel_descriptor, rsrc1);
		code->vgpr_block_count = 1 + (rsrc1 & RSRC1_VGPR_BLOCKS_MASK);
		code->is_wgp_mode = rsrc1 & RSRC1_WGP_MODE;
		return;
	}
}

static void read_kernel_note(const struct elf_view *object, struct span note,
			     struct kernel_code *code)
{
	struct span sizes = msgpack_get_payload(msgpack_find_member(note, ".reqd_workgroup_size"));
	aclKernelStats *stats = &code->stats;

	stats->usedvgprs = msgpack_find_unsigned(note, ".vgpr_count");
	stats->usedsgprs = msgpack_find_unsigned(note, ".sgpr_count");
	stats->usedldssize = msgpack_find_unsigned(note, ".group_segment_fixed_size");
	stats->scratchSize = msgpack_find_unsigned(note, ".private_segment_fixed_size");
	stats->wavefrontsize = msgpack_find_unsigned(note, ".wavefront_size");
	stats->threadsperworkgroup = msgpack_find_unsigned(note, ".max_flat_workgroup_size");
	stats->reqdworkgroup_x = msgpack_get_unsigned(msgpack_take_value(&sizes));
	stats->reqdworkgroup_y = msgpack_get_unsigned(msgpack_take_value(&sizes));
	stats->reqdworkgroup_z = msgpack_get_unsigned(msgpack_take_value(&sizes));
	code->agpr_count = msgpack_find_unsigned(note, ".agpr_count");
	code->vgpr_spill_count = msgpack_find_unsigned(note, ".vgpr_spill_count");
	code->sgpr_spill_count = msgpack_find_unsigned(note, ".sgpr_spill_count");
	read_descriptor(object, msgpack_find_string(note, ".symbol"), code);
}

/* Returns the element of amdhsa.kernels for `kernel`, or a null span. */
static struct span find_kernel_note(const struct elf_view *object, struct span kernel)
{
	for (struct span notes = code_get_kernel_notes(object); notes.size;) {
		struct span note = msgpack_take_value(&notes);

		if (span_equals(msgpack_find_string(note, ".name"), kernel))
			return note;
	}
	return (struct span){};
}

bool code_is_helper(const struct elf_symbol *symbol)
{
	struct span name = span_from_string(symbol->name);

	return symbol->entry.st_info == ELF64_ST_INFO(STB_LOCAL, STT_FUNC) &&
	       !span_strip(&name, "", HSAIL_ENTRY_SUFFIX);
}

/* Where a kernel has both a function and an amd_kernel_code_t, this finds the function. */
static bool find_symbol(const struct elf_view *elf, struct span kernel, struct elf_symbol *symbol)
{
	bool is_found = false;

	/* AMD's finalizer does not always leave entry 0 empty. */
	for (size_t i = 0; i < elf->symbol_count; i++) {
		struct elf_symbol candidate;
		struct span name;

		if (!elf_get_symbol(elf, i, &candidate))
			continue;
		name = span_from_string(candidate.name);
		if (code_is_object(elf->file) && span_equals(name, kernel) &&
		    ELF64_ST_TYPE(candidate.entry.st_info) == STT_FUNC) {
			*symbol = candidate;
			return true;
		}
		if (!is_found &&
		    (span_strip(&name, CODE_HEADER_PREFIX, CODE_HEADER_SUFFIX) ||
		     span_strip(&name, "__OpenCL_", "_kernel")) &&
		    span_equals(name, kernel)) {
			*symbol = candidate;
			is_found = true;
		}
	}
	return is_found;
}

/* .text is one object that holds all kernels: an HSA code object, or an x86 one. */
static acl_error find_in_object(struct span text, struct span kernel, struct kernel_code *code)
{
	struct elf_symbol symbol;
	struct elf_view elf;

	if (!elf_open(&elf, text))
		return text.data ? ACL_INVALID_SYMBOL : ACL_INVALID_SECTION;
	if (!find_symbol(&elf, kernel, &symbol))
		return ACL_INVALID_SYMBOL;
	code->whole = span_slice(elf_get_symbol_tail(&elf, &symbol), 0, symbol.entry.st_size);
	code->address = symbol.entry.st_value;
	if (ELF64_ST_TYPE(symbol.entry.st_info) != STT_FUNC) {
		read_header(code->whole, code);
		return ACL_SUCCESS;
	}
	code->instructions = code->whole;
	read_kernel_note(&elf, find_kernel_note(&elf, kernel), code);
	return ACL_SUCCESS;
}

acl_error code_find(const struct bif *bif, struct span kernel, struct kernel_code *code)
{
	struct span symbol_bytes =
		bif_get_symbol_bytes(symbol_kind_find(bif, SYMBOL_GPU_CODE, kernel));
	acl_error err = ACL_SUCCESS;
	struct elf_view elf;

	*code = (struct kernel_code){ .whole = symbol_bytes };
	if (!symbol_bytes.size || code_is_object(symbol_bytes))
		err = find_in_object(symbol_bytes.size ? symbol_bytes
						       : bif_get_section_bytes(bif, aclTEXT),
				     kernel, code);
	else if (elf_open(&elf, symbol_bytes))
		read_cal_program(&elf, code);
	else
		read_header(span_skip(symbol_bytes, span_read_le(symbol_bytes, 0, 4)), code);
	if (err)
		return err;
	code->stats.wavefrontsize = code->stats.wavefrontsize ?: DEFAULT_WAVEFRONT_SIZE;
	return code->whole.data ? ACL_SUCCESS : ACL_ELF_ERROR;
}

aclTargetInfo code_infer_target(const struct bif *bif, aclTargetInfo target)
{
	/* The chips whose ids moved, by the version that AMD's finalizer gave their code. */
	static const struct {
		unsigned version;
		const char *chips[4];
	} renumbered_chips[] = {
		{ 801, { "Carrizo" } },
		{ 803, { "Fiji", "Baffin", "Ellesmere", "gfx804" } },
		{ 804, { "Fiji", "Baffin", "Ellesmere", "gfx804" } },
		{ 810, { "Stoney" } },
		{ 900, { "gfx900" } },
		{ 901, { "gfx901" } },
	};
	const struct chip *header_chip = target_get_chip(&target);
	struct elf_view elf;
	struct span note;
	unsigned version;

	if (!target_get_arch(&target)->hsail || target.chip_id <= LAST_STABLE_HSAIL_ID ||
	    !elf_open(&elf, bif_get_section_bytes(bif, aclTEXT)))
		return target;
	note = elf_find_note(&elf, "AMD", NOTE_HSA_ISA);
	version = 100 * span_read_le(note, 4, 4) + 10 * span_read_le(note, 8, 4) +
		  span_read_le(note, 12, 4);
	for (size_t i = 0; i < ARRAY_SIZE(renumbered_chips); i++) {
		if (renumbered_chips[i].version != version)
			continue;
		for (size_t j = 0; header_chip && j < ARRAY_SIZE(renumbered_chips->chips) &&
				   renumbered_chips[i].chips[j];
		     j++)
			if (strcmp(header_chip->name, renumbered_chips[i].chips[j]) == 0)
				return target;
		return target_find_device(target.arch_id, renumbered_chips[i].chips[0]);
	}
	return target;
}
