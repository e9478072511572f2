/* HSAIL kernels as a caller sees them: arguments, metadata, GPU code, and the choice of input. */
#include "forms.h"

#define MODULE "module &m:1:0:$full:$large:$default;\nextension \"amd:gcn\";\n"
/* A kernel that stores $s0 after `body`. */
#define KERNEL(name, body)                               \
	"prog kernel &" name "(kernarg_u64 %p) {\n" body \
	"\nld_kernarg_u64 $d9, [%p]; st_global_u32 $s0, [$d9]; ret; };"

static const char *read_fixture_text(const char *name)
{
	return run_command("cat $SOURCE_DIR/tests/aclcompiler/brig/%s", name);
}

static void store_text(aclBinary *binary, const char *kernel, const char *text)
{
	assert_ok(aclSetType(cl, binary, kernel, ACL_TYPE_HSAIL_TEXT, text, strlen(text)));
}

static aclBinary *build_gpu_binary(const char *chip, const char *text)
{
	aclBinary *binary = create_binary("hsail64", chip);

	store_text(binary, nullptr, text);
	compile_binary(binary, "", ACL_TYPE_HSAIL_TEXT, ACL_TYPE_ISA);
	return binary;
}

static uint32_t run_one_item(aclBinary *binary, aclType from)
{
	uint32_t result = 0;

	compile_binary(binary, "", from, ACL_TYPE_ISA);
	run_binary(binary, make_range_1d(1, 1), ARGS(BUFFER(&result)));
	return result;
}

static uint32_t evaluate_text(const char *text)
{
	aclBinary *binary = create_hsail_binary(nullptr, text);
	uint32_t result = run_one_item(binary, ACL_TYPE_HSAIL_TEXT);

	aclBinaryFini(binary);
	return result;
}

static void every_kind_of_argument_reaches_the_kernel(void **state)
{
	aclBinary *binary = create_hsail_binary(nullptr, read_fixture_text("opencl.hsail"));
	int32_t vector[4] = { 1, 2, 1000 }, record[3] = { 3, 4, 20000 }, table[2] = { 5, 300000 },
		output[8] = {};
	int8_t small = -100;

	compile_binary(binary, "", ACL_TYPE_HSAIL_TEXT, ACL_TYPE_ISA);
	run_binary(
		binary, (struct range){ 1, { 8 }, { 4 }, { 100 } },
		ARGS(&small, vector, record, LOCAL(16), LOCAL(16), BUFFER(table), BUFFER(output)));
	for (int i = 0; i < 8; i++)
		assert_int_equal(output[i], 321000 + (i ^ 3));
	aclBinaryFini(binary);
}

static void pragmas_become_metadata(void **state)
{
	aclBinary *binary = build_gpu_binary("gfx900", read_fixture_text("opencl.hsail"));
	const aclArgData *args = query_info(binary, RT_ARGUMENT_ARRAY, "k", nullptr);

	while (strncmp(args->argStr, "_.", 2) == 0)
		args++;
	assert_string_equal(args[0].argStr, "small");
	assert_int_equal(args[0].arg.value.data, DATATYPE_i8);
	assert_string_equal(args[1].typeStr, "int3");
	assert_int_equal(args[2].arg.value.data, DATATYPE_struct);
	assert_int_equal(args[2].arg.value.numElements, 12);
	assert_int_equal(args[3].arg.pointer.memory, PTR_MT_LDS);
	assert_int_equal(args[5].arg.pointer.memory, PTR_MT_CONSTANT);
	assert_true(args[6].arg.pointer.isRestrict);
	assert_memory_equal(query_info(binary, RT_WORK_GROUP_SIZE, "k", nullptr),
			    ((size_t[]){ 4, 1, 1 }), 3 * sizeof(size_t));
	assert_memory_equal(query_info(binary, RT_WORK_GROUP_SIZE_HINT, "k", nullptr),
			    ((size_t[]){ 2, 3, 4 }), 3 * sizeof(size_t));
	assert_string_equal(query_info(binary, RT_VEC_TYPE_HINT, "k", nullptr), "uint4");
	aclBinaryFini(binary);
}

static void a_signature_without_pragmas_gives_the_arguments(void **state)
{
	aclBinary *binary = create_hsail_binary(
		nullptr, MODULE
		"prog kernel &k(kernarg_s64 %a, kernarg_u8 %b[3], kernarg_f32 %c[2], kernarg_u64 "
		"%p) {"
		"requiredworkgroupsize 1, 1, 1; ld_kernarg_u32 $s0, [%a][4]; ld_kernarg_u8 $s1, "
		"[%b][2];"
		"ld_kernarg_f32 $s2, [%c][4]; cvt_u32_f32 $s2, $s2; ld_kernarg_u64 $d0, [%p];"
		"st_v3_global_u32 ($s0, $s1, $s2), [$d0]; ret; };");
	uint32_t output[3] = {};

	compile_binary(binary, "", ACL_TYPE_HSAIL_TEXT, ACL_TYPE_ISA);
	run_binary(binary, make_range_1d(1, 0),
		   ARGS(&(int64_t){ 7ll << 32 }, (uint8_t[]){ 1, 2, 8 }, (float[]){ 1, 9 },
			BUFFER(output)));
	assert_memory_equal(output, ((uint32_t[]){ 7, 8, 9 }), sizeof(output));
	assert_int_equal(
		((const aclArgData *)query_info(binary, RT_ARGUMENT_ARRAY, "k", nullptr))->type,
		ARG_TYPE_VALUE);
	assert_int_equal(*(const size_t *)query_info(binary, RT_WORK_GROUP_SIZE, "k", nullptr), 1);
	aclBinaryFini(binary);
}

static void printf_formats_reach_the_code_object(void **state)
{
	aclBinary *binary = build_gpu_binary(
		"gfx900",
		MODULE "prog kernel &k(kernarg_u64 %_.printf_buffer) {"
		       "pragma \"AMD RTI\", \"pointer:_.printf_buffer:u8:1:1:48:uav:7:1:RO:0:0:0\";"
		       "pragma \"AMD RTI\", \"printf_fmt:7:1:4:4:x:%d;\"; pragma \"AMD RTI\", "
		       "\"ARGEND:k\";"
		       "ld_kernarg_u64 $d0, [%_.printf_buffer]; st_global_u32 7, [$d0+8]; ret; };");

	save_section(binary, aclTEXT, "code");
	assert_has_text(run_command("llvm-readelf-22 -n code"), "7:1:4:x\\72%d");
	assert_has_text(run_command("llvm-readelf-22 -n code"), "hidden_printf_buffer");
	aclBinaryFini(binary);
}

/* The values are those of the PRM, and for AMD's extension those of GCN's instructions. */
static void instructions_without_another_implementation_follow_the_manuals(void **state)
{
	static const struct {
		const char *text;
		uint32_t expected;
	} cases[] = {
		{ MODULE KERNEL("k", "amd_gcn_bfm_b32 $s0, 3, 36;"), 0x70 },
		{ MODULE KERNEL("k", "amd_gcn_min_f32 $s0, 2.0f, -1.0f;"), 0xbf800000 },
		{ MODULE KERNEL("k", "amd_gcn_max_f32 $s0, 2.0f, -1.0f;"), 0x40000000 },
		{ MODULE KERNEL("k", "amd_gcn_divrelaxed_f32 $s0, 3.0f, 2.0f;"), 0x3fc00000 },
		{ MODULE KERNEL("k", "rem_s32 $s0, 0x80000000, -1; add_u32 $s0, $s0, WAVESIZE;"),
		  1 },
		{ MODULE KERNEL("k", "cmp_lt_f16_f16 $s0, 1.0h, 2.0h; and_b32 $s0, $s0, 0xffff;"),
		  0x3c00 },
		{ MODULE KERNEL("k", "ftos_group_u32_u64 $s0, 0; nullptr_group_u32 $s1; "
				     "cmp_eq_u32_u32 $s0, $s0, $s1;"),
		  -1 },
		{ MODULE KERNEL("k", "private_u32 %x[2]; lda_private_u32 $s1, [%x]; "
				     "stof_private_u64_u32 $d0, $s1;"
				     "add_u64 $d0, $d0, 4; ftos_private_u32_u64 $s1, $d0; "
				     "st_private_u32 9, [$s1];"
				     "ld_private_u32 $s0, [%x][4];"),
		  9 },
		{ MODULE KERNEL("k", "group_u32 %x; st_group_u32 6, [%x]; groupbaseptr_u32 $s1; "
				     "ld_group_u32 $s0, [$s1];"),
		  6 },
		{ MODULE "readonly_b8 &x[8] = { u8(1), align(4), u32(5) };" KERNEL(
			  "k", "ld_readonly_u32 $s0, [&x][4];"),
		  5 },
		{ "module &m:1:0:$full:$large:$zero;" KERNEL("k", "cvt_f32_u32 $s0, 0xffffffff;"),
		  0x4f7fffff },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_int_equal(evaluate_text(cases[i].text), cases[i].expected);
}

/* gccbrig is no reference here: its answers vary from run to run. */
static void segmentp_identifies_each_segment(void **state)
{
	static const char *const segments[] = { "group", "private", "global" };
	static const char *const addresses[] = { "stof_group_u64_u32 $d0, 0;",
						 "stof_private_u64_u32 $d0, 0;",
						 "ld_kernarg_u64 $d0, [%p];", "nullptr_u64 $d0;" };
	struct buffer text = {};

	buffer_addf(&text, MODULE "prog kernel &k(kernarg_u64 %%p) { mov_b32 $s0, 0;");
	for (size_t i = 0; i < ARRAY_SIZE(addresses) * ARRAY_SIZE(segments); i++)
		buffer_addf(&text,
			    "%s segmentp_%s_b1_u64 $c0, $d0; cvt_u32_b1 $s1, $c0; mad_u32 $s0, "
			    "$s0, 2, $s1;",
			    addresses[i / ARRAY_SIZE(segments)],
			    segments[i % ARRAY_SIZE(segments)]);
	buffer_addf(&text, "ld_kernarg_u64 $d0, [%%p]; st_global_u32 $s0, [$d0]; };");
	assert_int_equal(evaluate_text(text.data), 0b100'010'001'111);
	buffer_free(&text);
}

static void gpu_only_instructions_compile_for_gcn_and_rdna(void **state)
{
	static const char *const chips[] = { "gfx700", "gfx1030" };
	static const char *const patterns[] = { "{add,div}_up_{f16,f32,f64} R, A, B",
						"cvt_zero_f32_{s64,f64} R, A",
						"activelanepermute_{b1,b64,b128} R, A, G', B, $c2",
						"activelaneid_u32 R",
						"activelanemask_v4_b64_b1 (R, $d41, $d42, $d43), A",
						"debugtrap_u32 A",
						nullptr };
	struct form_program *program = form_program_create(patterns, 1, 1);

	for (size_t i = 0; i < ARRAY_SIZE(chips); i++) {
		aclBinary *binary = build_gpu_binary(chips[i], program->text.data);

		assert_has_text(get_listing(binary, "k"), "v_readlane_b32");
		aclBinaryFini(binary);
		binary = build_gpu_binary(chips[i], read_fixture_text("programs.hsail"));
		assert_has_text(get_listing(binary, "reduction"), "ds_add_u32");
		aclBinaryFini(binary);
		binary = build_gpu_binary(chips[i], read_fixture_text("images.hsail"));
		assert_has_text(get_listing(binary, "k"), "image_sample");
		assert_has_text(get_listing(binary, "k"), "image_store");
		aclBinaryFini(binary);
	}
	form_program_destroy(program);
}

static void text_may_have_a_bom_crlf_and_no_final_newline(void **state)
{
	assert_int_equal(
		evaluate_text("\uFEFF// comment\r\nmodule &m:1:0:$full:$large:$default;\r\n" KERNEL(
			"k", "mov_b32 $s0, 5;\r") " // end"),
		5);
}

static void lines_may_end_with_cr(void **state)
{
	assert_int_equal(evaluate_text(MODULE KERNEL("k", "mov_b32 $s0, 5; // comment\r"
							  "add_u32 $s0, $s0, 2;\n")),
			 7);
}

static void the_modules_of_several_kernels_are_linked(void **state)
{
	aclBinary *binary = create_binary("hsail64", "gfx900");
	const char *both = MODULE KERNEL("b", "") KERNEL("c", "");

	store_text(binary, "a", MODULE KERNEL("a", ""));
	store_text(binary, "b", both);
	store_text(binary, "c", both);
	compile_binary(binary, "", ACL_TYPE_HSAIL_TEXT, ACL_TYPE_ISA);
	assert_string_equal(query_info(binary, RT_KERNEL_NAMES, nullptr, nullptr), "a b c");
	aclBinaryFini(binary);
}

static void the_default_input_is_the_one_stored_last(void **state)
{
	static const char source[] = "kernel void k(global int *p) { *p = 4; }";
	aclBinary *binary = create_hsail_binary(nullptr, MODULE KERNEL("k", "mov_b32 $s0, 1;"));

	assert_int_equal(run_one_item(binary, ACL_TYPE_DEFAULT), 1);
	store_text(binary, nullptr, MODULE KERNEL("k", "mov_b32 $s0, 2;"));
	assert_ok(aclConvertType(cl, binary, nullptr, ACL_TYPE_HSAIL_TEXT));
	binary = reload_binary(binary);
	assert_int_equal(run_one_item(binary, ACL_TYPE_DEFAULT), 2);
	store_text(binary, nullptr, MODULE KERNEL("k", "mov_b32 $s0, 3;"));
	assert_int_equal(run_one_item(binary, ACL_TYPE_DEFAULT), 3);
	assert_ok(aclInsertSection(cl, binary, source, strlen(source), aclSOURCE));
	assert_int_equal(run_one_item(binary, ACL_TYPE_DEFAULT), 4);
	aclBinaryFini(binary);
}

static void a_file_with_only_brig_compiles_in_stages(void **state)
{
	aclBinary *text = create_hsail_binary(nullptr, MODULE KERNEL("k", "mov_b32 $s0, 0x1234;"));
	aclBinary *binary = create_binary("hsail64", "gfx900");
	size_t size = 0;
	const void *brig =
		aclRetrieveType(cl, text, nullptr, &size, ACL_TYPE_HSAIL_BINARY, nullptr);

	assert_ok(aclSetType(cl, binary, nullptr, ACL_TYPE_HSAIL_BINARY, brig, size));
	binary = reload_binary(binary);
	compile_binary(binary, "", ACL_TYPE_HSAIL_BINARY, ACL_TYPE_CG);
	compile_binary(binary, "", ACL_TYPE_CG, ACL_TYPE_ISA);
	assert_has_text(get_listing(binary, "k"), "0x1234");
	aclBinaryFini(binary);
	aclBinaryFini(text);
}

static void amd_file_with_unusable_brig_is_rebuilt_from_its_source(void **state)
{
	aclBinary *binary = read_fixture(FIXTURE_HSAIL);

	assert_ok(aclInsertSection(cl, binary, saxpy_source, strlen(saxpy_source), aclSOURCE));
	compile_binary(binary, "-O2", ACL_TYPE_HSAIL_BINARY, ACL_TYPE_ISA);
	assert_log_has(
		"warning: compiling the stored source in place of the HSAIL: the BRIG is invalid");
	assert_has_text(get_listing(binary, "saxpy"), "s_endpgm");
	aclBinaryFini(binary);
}

static void aclc_compiles_and_runs_both_encodings(void **state)
{
	write_file("k.hsail", MODULE KERNEL("k", "mov_b32 $s0, 0x1234;"));
	run_command("HSAILasm k.hsail -o k.brig");
	assert_has_text(run_command("aclc -S -t gfx1100 k.hsail -o -"), "0x1234");
	assert_has_text(run_command("aclc -S k.brig -o -"), "0x1234");
	assert_string_equal(run_command("aclc run k.hsail --global 1 p=zeros:4"),
			    "p = 52 18 0 0\n");
	assert_string_equal(run_command("aclc run /dev/stdin --global 1 p=zeros:4 <k.brig"),
			    "p = 52 18 0 0\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_kind_of_argument_reaches_the_kernel),
		cmocka_unit_test(pragmas_become_metadata),
		cmocka_unit_test(a_signature_without_pragmas_gives_the_arguments),
		cmocka_unit_test(printf_formats_reach_the_code_object),
		cmocka_unit_test(instructions_without_another_implementation_follow_the_manuals),
		cmocka_unit_test(segmentp_identifies_each_segment),
		cmocka_unit_test(gpu_only_instructions_compile_for_gcn_and_rdna),
		cmocka_unit_test(text_may_have_a_bom_crlf_and_no_final_newline),
		cmocka_unit_test(lines_may_end_with_cr),
		cmocka_unit_test(the_modules_of_several_kernels_are_linked),
		cmocka_unit_test(the_default_input_is_the_one_stored_last),
		cmocka_unit_test(a_file_with_only_brig_compiles_in_stages),
		cmocka_unit_test(amd_file_with_unusable_brig_is_rebuilt_from_its_source),
		cmocka_unit_test(aclc_compiles_and_runs_both_encodings),
	};

	return run_with_compiler(tests);
}
