/* The calls, option strings and argument layout of ROCclr's HSAIL path, as of ROCm 6.2. */
#include <hsa/amd_hsa_kernel_code.h>

#include "common.h"

/* ROCclr appends these to the program's options at every stage. */
#define DEVICE_OPTIONS                                                                             \
	" -D__AMD__=1 -DFP_FAST_FMAF=1 -DFP_FAST_FMA=1 -D__IMAGE_SUPPORT__=1 -cl-denorms-are-zero" \
	" -m64 -Dcl_khr_fp64=1 -Dcl_amd_fp64=1 -Dcl_khr_global_int32_base_atomics=1"               \
	" -Dcl_khr_3d_image_writes=1 -Dcl_khr_fp16=1 -Dcl_khr_gl_sharing=1 -Dcl_amd_vec3=1"        \
	" -Dcl_amd_device_attribute_query=1 -Dcl_amd_printf=1 -Dcl_amd_media_ops=1"                \
	" -Dcl_amd_media_ops2=1 -Dcl_amd_popcnt=1 -Dcl_khr_subgroups=1 -Dcl_khr_depth_images=1"

#define CODE_OBJECT "code.hsaco"

struct device {
	const char *name, *processor, *finalizer_options;
};

static const struct device vega = { "gfx901", "gfx900", " -sc-xnack-iommu -xnack" };

/* A kernel's amd_kernel_code_t, and the address of its code. */
struct kernel {
	amd_kernel_code_t header;
	uint64_t entry;
};

/* Saves the code object as CODE_OBJECT, and the log of all stages as "log". */
static aclBinary *build_program(const struct device *device, const char *source,
				const char *program_options)
{
	static const aclType stages[] = { ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_CG,
					  ACL_TYPE_ISA };
	aclBinary *bin = create_source_binary(device->name, source);
	FILE *log = fopen("log", "we");
	char options[1024];

	assert_non_null(log);
	for (size_t i = 1; i < ARRAY_SIZE(stages); i++) {
		snprintf(options, sizeof(options), "%s -D__%s__=1 -D__%s=1" DEVICE_OPTIONS "%s",
			 program_options, device->name, device->name,
			 stages[i] == ACL_TYPE_ISA ? device->finalizer_options : "");
		compile_binary(bin, options, stages[i - 1], stages[i]);
		fputs(aclGetCompilerLog(cl), log);
	}
	assert_int_equal(fclose(log), 0);
	save_section(bin, aclTEXT, CODE_OBJECT);
	return bin;
}

/* Returns the address of the symbol `name`, which has `type` in both symbol tables. */
static uint64_t find_symbol(const char *name, const char *type)
{
	const char *lines = run_command("llvm-readelf-22 --symbols " CODE_OBJECT " | awk "
					"'$8 == \"%s\" && $4 == \"%s\" { print $2 }' | uniq -d",
					name, type);

	assert_string_not_equal(lines, "");
	return strtoull(lines, nullptr, 16);
}

/* In the first segment, addresses are file offsets. */
static void read_first_segment(aclBinary *bin, uint64_t address, void *record, size_t size)
{
	size_t file_size;
	const char *file = aclExtractSection(cl, bin, &file_size, aclTEXT, nullptr);

	assert_true(address + size <= file_size);
	memcpy(record, file + address, size);
}

static struct kernel load_kernel(aclBinary *bin, const char *name)
{
	struct kernel kernel;
	uint64_t address;
	char symbol[64];

	snprintf(symbol, sizeof(symbol), "&__OpenCL_%s_kernel", name);
	address = find_symbol(symbol, "AMDGPU_HSA_KERNEL");
	assert_int_equal(address % 256, 0);
	read_first_segment(bin, address, &kernel.header, sizeof(kernel.header));
	kernel.entry = address + kernel.header.kernel_code_entry_byte_offset;
	assert_int_equal(kernel.entry % 256, 0);
	return kernel;
}

static uint64_t read_note_number(const char *key)
{
	return strtoull(run_command("llvm-readelf-22 --notes " CODE_OBJECT
				    " | awk '$1 == \"%s:\" { print $2 }'",
				    key),
			nullptr, 10);
}

static void assert_header_matches_descriptor(aclBinary *bin, const amd_kernel_code_t *header)
{
	uint32_t descriptor[16];

	read_first_segment(bin, find_symbol("k.kd", "OBJECT"), descriptor, sizeof(descriptor));
	assert_int_equal(header->workgroup_group_segment_byte_size, descriptor[0]);
	assert_int_equal(header->workitem_private_segment_byte_size, descriptor[1]);
	assert_int_equal(header->kernarg_segment_byte_size, roundup(descriptor[2], 16));
	assert_int_equal(header->compute_pgm_rsrc1, descriptor[12]);
	assert_int_equal(header->compute_pgm_rsrc2, descriptor[13]);
	assert_int_equal(header->kernel_code_properties,
			 descriptor[14] | AMD_KERNEL_CODE_PROPERTIES_IS_PTR64 |
				 AMD_ELEMENT_BYTE_SIZE_4
					 << AMD_KERNEL_CODE_PROPERTIES_PRIVATE_ELEMENT_SIZE_SHIFT);
}

static void header_describes_the_kernel(void **state)
{
	static const struct {
		struct device device;
		unsigned major, minor, stepping, wavefront_size;
	} rows[] = {
		{ { "Fiji", "gfx803", "" }, 8, 0, 3, 64 },
		{ { "gfx90d", "gfx90c", " -xnack" }, 9, 0, 12, 64 },
		{ { "gfx1036", "gfx1036", " -force-wave-size-32 -force-wgp-mode" }, 10, 3, 6, 32 },
		{ { "gfx1201", "gfx1201", " -force-wgp-mode" }, 12, 0, 1, 32 },
	};
	const char *source = "kernel void k(global int *p, int i) {\n"
			     "	volatile local int shared[25]; volatile int stack[70];\n"
			     "	stack[i] = shared[i]; *p = stack[*p] + get_global_id(0); }";

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		aclBinary *bin = build_program(&rows[i].device, source, "");
		struct kernel kernel = load_kernel(bin, "k");
		const amd_kernel_code_t *header = &kernel.header;

		assert_string_equal(run_command("cat log"), "");
		assert_int_equal(kernel.entry, find_symbol("k", "FUNC"));
		assert_int_equal(header->amd_kernel_code_version_major, 1);
		assert_int_equal(header->amd_machine_kind, AMD_MACHINE_KIND_AMDGPU);
		assert_int_equal(header->amd_machine_version_major, rows[i].major);
		assert_int_equal(header->amd_machine_version_minor, rows[i].minor);
		assert_int_equal(header->amd_machine_version_stepping, rows[i].stepping);
		assert_int_equal(1 << header->wavefront_size, rows[i].wavefront_size);
		assert_int_equal(1 << header->kernarg_segment_alignment, 16);
		assert_int_equal(header->workgroup_group_segment_byte_size, 100);
		assert_true(header->workitem_private_segment_byte_size >= 280);
		assert_int_equal(header->wavefront_sgpr_count, read_note_number(".sgpr_count"));
		assert_int_equal(header->workitem_vgpr_count, read_note_number(".vgpr_count"));
		assert_header_matches_descriptor(bin, header);
		aclBinaryFini(bin);
	}
}

static size_t get_element_size(aclArgDataType type)
{
	static const uint8_t sizes[DATATYPE_LAST] = {
		[DATATYPE_i8] = 1,  [DATATYPE_u8] = 1,	[DATATYPE_struct] = 1, [DATATYPE_i16] = 2,
		[DATATYPE_u16] = 2, [DATATYPE_f16] = 2, [DATATYPE_i32] = 4,    [DATATYPE_u32] = 4,
		[DATATYPE_f32] = 4, [DATATYPE_i64] = 8, [DATATYPE_u64] = 8,    [DATATYPE_f64] = 8,
	};

	assert_int_not_equal(sizes[type], 0);
	return sizes[type];
}

/* The size that ROCclr's clSetKernelArg() requires. */
static size_t get_argument_size(const aclArgData *arg)
{
	return arg->type == ARG_TYPE_VALUE
		       ? get_element_size(arg->arg.value.data) * arg->arg.value.numElements
		       : 8;
}

/* Advances `end` past the argument, and returns its offset by ROCclr's rules. */
static size_t allocate_argument(const aclArgData *arg, size_t *end)
{
	bool is_inline = arg->type == ARG_TYPE_VALUE && arg->arg.value.data != DATATYPE_struct;
	size_t offset = roundup(*end, is_inline ? get_element_size(arg->arg.value.data) : 8);

	*end = offset + (is_inline ? get_argument_size(arg) : 8);
	return offset;
}

/* Returns the offset of the first load after `entry`, which must be a scalar one. */
static size_t find_first_load(uint64_t entry)
{
	return strtoul(run_command("llvm-objdump-22 --disassemble --start-address=%lu " CODE_OBJECT
				   " | awk '/_load_/ && !count++ { print $1 ~ /^s_/ ? $4 : -1 }'",
				   (unsigned long)entry),
		       nullptr, 0);
}

static void code_reads_each_argument_at_its_offset(void **state)
{
	/* Each expression starts at a multiple of 4 bytes, so that it needs one scalar load. */
	static const struct {
		const char *name, *expression;
		size_t size, offset;
	} rows[] = {
		{ "first", "(int)first", 1, 0 },
		{ "vector", "vector.x", 16, 4 },
		{ "three", "three.x", 16, 20 },
		{ "shared", "shared", 8, 40 },
		{ "after_local", "after_local", 4, 48 },
		{ "shorts", "(int)shorts.x", 8, 52 },
		{ "record", "record.values[0]", 40, 64 },
		{ "boxed", "boxed.value", 4, 72 },
		{ "mixed", "mixed.value", 12, 80 },
		{ "color", "color", 4, 88 },
		{ "doubles", "doubles.s0", 128, 96 },
		{ "image", "image", 8, 224 },
		{ "sampler", "sampler", 8, 232 },
		{ "table", "table", 8, 240 },
		{ "last", "last", 4, 248 },
		{ "_.global_offset_0", "get_global_offset(0)", 8, 256 },
		{ "_.global_offset_1", "get_global_offset(1)", 8, 264 },
		{ "_.global_offset_2", "get_global_offset(2)", 8, 272 },
	};
	char source[4096] =
		"struct record { int values[10]; }; typedef struct { float value; } box;\n"
		"union mixed { int value; char bytes[12]; }; enum color { RED };\n"
		"#define KERNEL(name, value) kernel void name(uchar first, float4 vector, "
		"int3 three, local int *shared, int after_local, ushort4 shorts, "
		"struct record record, box boxed, union mixed mixed, enum color color, "
		"double16 doubles, read_only image2d_t image, sampler_t sampler, "
		"constant int *table, int last) { __asm volatile(\"\" :: \"s\"(value)); }\n";
	char name[16];
	aclBinary *bin;

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		snprintf(source + strlen(source), sizeof(source) - strlen(source),
			 "KERNEL(k%zu, %s)\n", i, rows[i].expression);
	bin = build_program(&vega, source, "");
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const aclArgData *args;
		size_t offset = 0, end = 0;
		struct kernel kernel;

		snprintf(name, sizeof(name), "k%zu", i);
		kernel = load_kernel(bin, name);
		args = query_info(bin, RT_ARGUMENT_ARRAY, name, nullptr);
		for (size_t j = 0; args[j].struct_size; j++) {
			size_t start = allocate_argument(&args[j], &end);

			offset = j == i ? start : offset;
		}
		assert_string_equal(args[i].argStr, rows[i].name);
		assert_int_equal(get_argument_size(&args[i]), rows[i].size);
		assert_int_equal(offset, rows[i].offset);
		assert_int_equal(find_first_load(kernel.entry), offset);
		assert_true(kernel.header.kernarg_segment_byte_size >= end);
	}
	aclBinaryFini(bin);
}

static void plain_kernel_keeps_the_layout_of_llvm(void **state)
{
	static const char *const options[] = { "", "-g", "-O0 -g" };
	const char *source = "kernel void k(int a, int4 v, global int4 *p) { *p = v; }";

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		aclBinary *bin = build_program(&vega, source, options[i]);

		assert_int_not_equal(load_kernel(bin, "k").entry, find_symbol("k", "FUNC"));
		assert_string_equal(query_info(bin, RT_KERNEL_NAMES, nullptr, nullptr), "k");
		assert_string_equal(run_command("llvm-readelf-22 --notes " CODE_OBJECT " | awk '"
						"$1 == \".offset:\" && count++ < 2 { print $2 }"
						"$1 == \".symbol:\" { print $2 }'"),
				    "0\n16\nk.kd\n");
		assert_null(strstr(get_listing(bin, "k"), "entry:"));
		aclBinaryFini(bin);
	}
}

static void kernels_with_the_same_offsets_share_their_code(void **state)
{
	aclBinary *bin = build_program(
		&vega, "kernel void k(float4 v, int3 w, global int *p, local int *l) { *p = *l; }",
		"");
	struct kernel kernel = load_kernel(bin, "k");

	assert_int_equal(kernel.entry, find_symbol("k", "FUNC"));
	assert_true(kernel.header.kernarg_segment_byte_size >= 48);
	aclBinaryFini(bin);
}

static void copy_kernels_build_beside_the_scheduler(void **state)
{
	const char *source =
		"extern void __amd_copyBufferRect(global uchar *, global uchar *, ulong4, ulong4, "
		"ulong4);\n"
		"extern void __amd_scheduler(global void *, global void *, uint);\n"
		"kernel void copy(global uchar *a, global uchar *b, ulong4 x, ulong4 y, ulong4 n)\n"
		"{ __amd_copyBufferRect(a, b, x, y, n); }\n"
		"kernel void schedule(global void *q, uint i) { __amd_scheduler(q, q, i); }";
	aclBinary *bin = build_program(
		&vega, source,
		"-cl-internal-kernel -Wf,--force_disable_spir -cl-std=CL2.0 -fno-enable-dump");

	assert_string_equal(run_command("cat log"),
			    "warning: device-side enqueue is not supported in the HSAIL ABI: a "
			    "kernel that calls __amd_scheduler traps\n");
	assert_has_text(get_listing(bin, "copy"), "global_store_byte");
	assert_has_text(get_listing(bin, "schedule"), "s_trap");
	load_kernel(bin, "copy");
	load_kernel(bin, "schedule");
	aclBinaryFini(bin);
}

/* ROCclr does not launch such a kernel unless the program has created a device queue. */
static void only_kernels_that_enqueue_say_so(void **state)
{
	const char *source = "kernel void k(global int *p) {\n#ifdef ENQUEUE\n"
			     "enqueue_kernel(get_default_queue(), 0, ndrange_1D(1), ^{ *p = 1; });"
			     "\n#endif\n}";
	aclBinary *bin = build_program(&vega, source, "-cl-std=CL2.0 -O0");

	assert_false(*(const bool *)query_info(bin, RT_DEVICE_ENQUEUE, "k", nullptr));
	aclBinaryFini(bin);
	bin = build_program(&vega, source, "-cl-std=CL2.0 -DENQUEUE");
	assert_true(*(const bool *)query_info(bin, RT_DEVICE_ENQUEUE, "k", nullptr));
	aclBinaryFini(bin);
}

static void code_is_readable_when_the_file_omits_it(void **state)
{
	aclBinary *bin = build_program(&vega, "kernel void k() {}", "-fonly-bin-source");

	load_kernel(bin, "k");
	bin = reload_binary(bin);
	assert_true(has_section(bin, aclSOURCE));
	assert_false(has_section(bin, aclLLVMIR));
	assert_false(has_section(bin, aclTEXT));
	aclBinaryFini(bin);
}

static void local_pointers_without_an_alignment_get_one(void **state)
{
	const char *text = "define amdgpu_kernel void @k(ptr addrspace(3) %p) { ret void }";
	aclBinary *bin = create_binary("hsail64", "gfx900");
	const aclArgData *args;

	assert_ok(aclSetType(cl, bin, nullptr, ACL_TYPE_LLVMIR_TEXT, text, strlen(text)));
	compile_binary(bin, "", ACL_TYPE_LLVMIR_TEXT, ACL_TYPE_ISA);
	args = query_info(bin, RT_ARGUMENT_ARRAY, "k", nullptr);
	assert_int_equal(args[0].arg.pointer.align, 16);
	aclBinaryFini(bin);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(header_describes_the_kernel),
		cmocka_unit_test(code_reads_each_argument_at_its_offset),
		cmocka_unit_test(plain_kernel_keeps_the_layout_of_llvm),
		cmocka_unit_test(kernels_with_the_same_offsets_share_their_code),
		cmocka_unit_test(copy_kernels_build_beside_the_scheduler),
		cmocka_unit_test(only_kernels_that_enqueue_say_so),
		cmocka_unit_test(code_is_readable_when_the_file_omits_it),
		cmocka_unit_test(local_pointers_without_an_alignment_get_one),
	};

	return run_with_compiler(tests);
}
