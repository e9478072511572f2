#include "binary_report.h"

#include <stdlib.h>

#include "bif/msgpack.h"
#include "bif/statistics.h"
#include "internal/util.h"

static void add_sections_and_symbols(json_object *report, struct span file)
{
	json_object *sections = add_array(report, "sections");
	json_object *symbols = add_array(report, "symbols"), *row;
	struct elf_section section;
	struct elf_symbol symbol;
	struct elf_view elf;

	elf_open(&elf, file);
	for (size_t i = 1; elf_get_section(&elf, i, &section); i++) {
		row = add_row(sections);
		set_text(row, "section", section.name);
		set_number(row, "size", section.bytes.size);
	}
	for (size_t i = 1; elf_get_symbol(&elf, i, &symbol); i++) {
		bool is_defined = elf_get_section(&elf, symbol.entry.st_shndx, &section);

		row = add_row(symbols);
		set_text(row, "symbol", symbol.name);
		set_text(row, "section", is_defined ? section.name : "");
		set_number(row, "size", symbol.entry.st_size);
	}
}

static const char *look_up_name(const char *const *names, size_t count, unsigned index)
{
	return index < count && names[index] ? names[index] : "";
}

static void add_resources(json_object *kernel, const struct bif *bif, const char *name)
{
	static const char *const limits[] = {
		[OCCUPANCY_LIMIT_HARDWARE] = "hardware",
		[OCCUPANCY_LIMIT_GROUP_SIZE] = "work-group size",
		[OCCUPANCY_LIMIT_LOCAL_MEMORY] = "local memory",
		[OCCUPANCY_LIMIT_VGPRS] = "vgprs",
		[OCCUPANCY_LIMIT_SGPRS] = "sgprs",
	};
	struct kernel_code code;

	if (statistics_load(bif, span_from_string(name), &code))
		return;
	set_number(kernel, "vgprs", code.stats.usedvgprs);
	set_number(kernel, "sgprs", code.stats.usedsgprs);
	set_number(kernel, "agprs", code.agpr_count);
	set_number(kernel, "vgpr_spills", code.vgpr_spill_count);
	set_number(kernel, "sgpr_spills", code.sgpr_spill_count);
	set_number(kernel, "local_bytes", code.stats.usedldssize);
	set_number(kernel, "private_bytes", code.stats.scratchSize);
	set_number(kernel, "code_bytes", code.instructions.size);
	set_number(kernel, "wavefront", code.stats.wavefrontsize);
	set_number(kernel, "waves_per_simd", code.stats.wavefrontpersimd);
	set_text(kernel, "limited_by", limits[code.occupancy_limit]);
}

static void add_bif_argument(json_object *row, const aclArgData *arg)
{
	static const char *const kinds[] = { nullptr, "sampler", "image",     "counter",
					     "value", "pointer", "semaphore", "queue" };
	static const char *const accesses[] = { nullptr, "read_only", "write_only", "read_write" };
	static const char *const spaces[] = {
		[PTR_MT_GLOBAL] = "global",	    [PTR_MT_UAV] = "global",
		[PTR_MT_SCRATCH_EMU] = "global",    [PTR_MT_LDS] = "local",
		[PTR_MT_LDS_EMU] = "local",	    [PTR_MT_CONSTANT] = "constant",
		[PTR_MT_CONSTANT_EMU] = "constant", [PTR_MT_UAV_CONSTANT] = "constant",
	};
	bool is_pointer = arg->type == ARG_TYPE_POINTER;

	set_text(row, "argument", arg->argStr);
	set_text(row, "type", arg->typeStr);
	set_text(row, "kind", look_up_name(kinds, ARRAY_SIZE(kinds), arg->type));
	set_text(row, "space",
		 is_pointer ? look_up_name(spaces, ARRAY_SIZE(spaces), arg->arg.pointer.memory)
			    : "");
	set_text(row, "access",
		 look_up_name(accesses, ARRAY_SIZE(accesses),
			      is_pointer		    ? arg->arg.pointer.type
			      : arg->type == ARG_TYPE_IMAGE ? arg->arg.image.type
							    : 0));
}

static void add_bif_metadata(json_object *kernel, const aclBinary *bin, const char *name)
{
	aclArgData *args = query_info(bin, RT_ARGUMENT_ARRAY, name, nullptr);
	aclPrintfFmt *formats = query_info(bin, RT_GPU_PRINTF_ARRAY, name, nullptr);
	size_t *size = query_info(bin, RT_WORK_GROUP_SIZE, name, nullptr);
	json_object *list = add_array(kernel, "work_group_size");

	for (int i = 0; size[0] && i < 3; i++)
		json_object_array_add(list, json_object_new_uint64(size[i]));
	list = add_array(kernel, "arguments");
	for (const aclArgData *arg = args; arg->struct_size; arg++)
		add_bif_argument(add_row(list), arg);
	list = add_array(kernel, "printf");
	for (const aclPrintfFmt *format = formats; format->struct_size; format++) {
		json_object *entry = add_row(list);

		set_number(entry, "id", format->ID);
		set_text(entry, "format", format->fmtStr);
	}
	free(size);
	free(formats);
	free(args);
}

static void add_note_argument(json_object *row, struct span arg)
{
	set_span(row, "argument", msgpack_find_string(arg, ".name"));
	set_span(row, "type", msgpack_find_string(arg, ".type_name"));
	set_span(row, "kind", msgpack_find_string(arg, ".value_kind"));
	set_span(row, "space", msgpack_find_string(arg, ".address_space"));
	set_span(row, "access", msgpack_find_string(arg, ".access"));
	set_number(row, "offset", msgpack_find_unsigned(arg, ".offset"));
	set_number(row, "size", msgpack_find_unsigned(arg, ".size"));
}

/* `note` is the kernel's element of amdhsa.kernels. */
static void add_note_metadata(json_object *kernel, struct span note)
{
	struct span sizes = msgpack_get_payload(msgpack_find_member(note, ".reqd_workgroup_size"));
	struct span args = msgpack_get_payload(msgpack_find_member(note, ".args"));
	json_object *list = add_array(kernel, "work_group_size");

	while (sizes.size)
		json_object_array_add(list, json_object_new_uint64(msgpack_get_unsigned(
						    msgpack_take_value(&sizes))));
	list = add_array(kernel, "arguments");
	while (args.size)
		add_note_argument(add_row(list), msgpack_take_value(&args));
}

static void add_kernels(json_object *report, const struct input *input, aclBinary *bin)
{
	json_object *kernels = add_array(report, "kernels");
	struct buffer names = list_kernel_names(bin);
	struct span file = {}, notes = {};
	struct elf_view object;
	struct bif *bif;

	check_acl_error(aclWriteToMem(bin, (void **)&file.data, &file.size), input->path);
	check_acl_error(bif_read(file, &bif), input->path);
	if (input->type == ACL_TYPE_ISA && elf_open(&object, buffer_get_span(&input->bytes)))
		notes = code_get_kernel_notes(&object);
	for (struct span rest = buffer_get_span(&names); rest.size;) {
		const char *name = span_split(&rest, '\0').data;
		json_object *kernel = add_row(kernels);

		set_text(kernel, "kernel", name);
		add_resources(kernel, bif, name);
		if (input->type == ACL_TYPE_ISA)
			add_note_metadata(kernel, msgpack_take_value(&notes));
		else
			add_bif_metadata(kernel, bin, name);
	}
	bif_free(bif);
	free((void *)file.data);
	buffer_free(&names);
}

static void add_bif_header(json_object *report, const aclBinary *bin)
{
	static const char *const versions[] = { nullptr, "2.0", "2.1", "3.0", "3.1" };
	const char *options = aclExtractSymbol(get_compiler(), bin, nullptr, aclCOMMENT,
					       "__OpenCL_compiler_options", nullptr);

	set_text(report, "bif",
		 look_up_name(versions, ARRAY_SIZE(versions), aclBinaryVersion(bin)));
	set_text(report, "architecture", aclGetArchitecture(&bin->target));
	set_text(report, "chip", aclGetChip(&bin->target));
	set_text(report, "processor", aclGetAsic(&bin->target));
	set_text(report, "options", options);
}

static void add_code_object_header(json_object *report, struct span file)
{
	/* ELFABIVERSION_AMDGPU_HSA_V2 is 0. */
	set_number(report, "code_object_version", 2 + span_read_le(file, EI_ABIVERSION, 1));
	set_span(report, "processor", code_get_target_id(file));
}

json_object *create_binary_report(const struct input *input)
{
	aclBinary *bin = input_create_binary(input, (aclTargetInfo){});
	struct span file = buffer_get_span(&input->bytes);
	json_object *report = json_object_new_object();

	if (input->type == ACL_TYPE_ISA)
		add_code_object_header(report, file);
	else
		add_bif_header(report, bin);
	add_sections_and_symbols(report, file);
	add_kernels(report, input, bin);
	aclBinaryFini(bin);
	return report;
}
