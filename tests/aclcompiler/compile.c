/* Compiling and linking for GPUs. */
#include <unistd.h>

#include "common.h"

static acl_error try_compile(const char *source, const char *options)
{
	aclBinary *bin = create_source_binary("gfx900", source);
	acl_error err = aclCompile(cl, bin, options, ACL_TYPE_OPENCL, ACL_TYPE_ISA, nullptr);

	assert_int_equal(has_section(bin, aclTEXT), !err);
	assert_true(has_section(bin, aclSOURCE));
	aclBinaryFini(bin);
	return err;
}

static void every_gcn_chip_compiles_and_disassembles(void **state)
{
	static const char *const archs[] = { "hsail64", "amdil" };

	for (size_t i = 0; i < ARRAY_SIZE(archs); i++) {
		const char *chips[128];
		size_t count = ARRAY_SIZE(chips);

		assert_ok(aclGetDeviceInfo(archs[i], chips, &count));
		for (size_t j = 0; j < count; j++) {
			aclBinary *bin = create_binary(archs[i], chips[j]);
			bool gcn = strncmp(aclGetAsic(&bin->target), "gfx", 3) == 0;

			assert_ok(aclSetType(cl, bin, nullptr, ACL_TYPE_OPENCL, saxpy_source,
					     strlen(saxpy_source) + 1));
			assert_int_equal(aclCompile(cl, bin, nullptr, 0, 0, nullptr),
					 gcn ? ACL_SUCCESS : ACL_UNSUPPORTED);
			if (gcn) {
				assert_string_equal(aclGetCompilerLog(cl), "");
				assert_has_text(get_listing(bin, "saxpy"), "s_endpgm");
				assert_null(strstr(get_listing(bin, "saxpy"), ".long"));
				assert_string_equal(
					query_info(bin, RT_DEVICE_NAME, "saxpy", nullptr),
					chips[j]);
			}
			aclBinaryFini(bin);
		}
	}
}

static void code_matches_clang(void **state)
{
	static const char *const chips[] = { "gfx900", "gfx1030" };
	const char *source =
		"kernel void k(global float *a) { a[get_global_id(0)] = exp(a[1]) / sqrt(a[2]); }";

	write_file("k.cl", source);
	for (size_t i = 0; i < ARRAY_SIZE(chips); i++) {
		aclBinary *bin = build_source(chips[i], source, "");

		save_section(bin, aclTEXT, "actual");
		run_command(
			"clang-22 -target amdgcn-amd-amdhsa -mcpu=%s -O3 k.cl -o expected "
			"-mcode-object-version=4 --rocm-device-lib-path=" DEVICE_LIBRARIES_DIR
			" -Xclang -mlink-builtin-bitcode -Xclang " DEVICE_LIBRARIES_DIR
			"/oclc_daz_opt_off.bc && "
			"for f in actual expected; do llvm-objdump-22 --disassemble-symbols=k $f | "
			"sed -n 's|^\t\\(.*\\)//.*|\\1|p' | sed /s_endpgm/q >$f.s; done && "
			"grep s_endpgm actual.s && diff actual.s expected.s >&2",
			chips[i]);
		aclBinaryFini(bin);
	}
}

static void stages_give_the_same_code_as_one_step(void **state)
{
	static const aclType routes[][5] = {
		{ ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_CG, ACL_TYPE_ISA },
		{ ACL_TYPE_SOURCE, ACL_TYPE_LLVMIR_TEXT, ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_ISA },
	};
	static const char *const options[] = { "-cl-fast-relaxed-math", "-O0" };
	const char *source = "kernel void k(global float *a) { a[0] = log(a[1]); }";

	for (size_t i = 0; i < ARRAY_SIZE(routes); i++) {
		aclBinary *whole = build_source("gfx900", source, options[i]),
			  *bin = create_source_binary("gfx900", source);
		char *expected = strdup(get_listing(whole, "k"));

		for (const aclType *step = routes[i]; step[1]; step++) {
			compile_binary(bin, step == routes[i] ? options[i] : "", step[0], step[1]);
			bin = reload_binary(bin);
			assert_int_equal(query_flag(bin, RT_CONTAINS_ISA), step[1] == ACL_TYPE_ISA);
		}
		assert_string_equal(get_listing(bin, "k"), expected);
		free(expected);
		aclBinaryFini(whole);
		aclBinaryFini(bin);
	}
}

static void ir_converts_between_text_and_bitcode(void **state)
{
	aclBinary *bin = build_source("gfx900", saxpy_source, "-fbin-as");

	assert_has_text(aclRetrieveType(cl, bin, nullptr, nullptr, ACL_TYPE_ASM_TEXT, nullptr),
			".amdhsa_kernel saxpy");
	assert_has_text(aclRetrieveType(cl, bin, nullptr, nullptr, ACL_TYPE_LLVMIR_TEXT, nullptr),
			"amdgpu_kernel void @saxpy");
	assert_ok(aclConvertType(cl, bin, nullptr, ACL_TYPE_LLVMIR_BINARY));
	assert_has_text(aclExtractSection(cl, bin, nullptr, aclLLVMIR, nullptr),
			"amdgpu_kernel void @saxpy");
	assert_memory_equal(
		aclRetrieveType(cl, bin, nullptr, nullptr, ACL_TYPE_LLVMIR_BINARY, nullptr),
		"BC\xc0\xde", 4);
	assert_int_equal(aclConvertType(cl, bin, nullptr, ACL_TYPE_ISA), ACL_INVALID_TYPE);
	assert_int_equal(aclConvertType(cl, bin, nullptr, ACL_TYPE_SPIR_TEXT), ACL_INVALID_SECTION);
	assert_int_equal(aclCompile(cl, bin, "", ACL_TYPE_ISA, ACL_TYPE_CG, nullptr),
			 ACL_INVALID_TYPE);
	assert_int_equal(aclCompile(cl, bin, "", ACL_TYPE_SPIRV_BINARY, ACL_TYPE_ISA, nullptr),
			 ACL_INVALID_SECTION);
	aclBinaryFini(bin);
}

static void arguments_are_described(void **state)
{
	aclBinary *bin = reload_binary(build_source(
		"gfx900",
		"typedef struct { int a; float4 b; } S; typedef float real; enum e { A };\n"
		"kernel void first(void) {}\n"
		"kernel __attribute__((reqd_work_group_size(8, 4, 2), work_group_size_hint(1, 2, "
		"3), vec_type_hint(uint4)))\n"
		"void k(global const real *restrict a, S s, volatile local uchar3 *l, write_only "
		"image2d_array_t i,\n"
		"       sampler_t m, long8 v, constant S *c, enum e n, read_only pipe int p, "
		"queue_t q)\n"
		"{ local int tile[64]; tile[s.a] = 1; barrier(1); l->x = tile[get_global_id(0)]; }",
		"-cl-std=CL2.0"));
	const aclArgData *arg = query_info(bin, RT_ARGUMENT_ARRAY, "k", nullptr);

	assert_string_equal(arg[0].typeStr, "real*");
	assert_true(arg[0].isConst);
	assert_true(arg[0].arg.pointer.isRestrict);
	assert_int_equal(arg[0].arg.pointer.data, DATATYPE_f32);
	assert_int_equal(arg[1].arg.value.data, DATATYPE_struct);
	assert_int_equal(arg[1].arg.value.numElements, 32);
	assert_int_equal(arg[2].arg.pointer.memory, PTR_MT_LDS);
	assert_true(arg[2].arg.pointer.isVolatile);
	assert_int_equal(arg[2].arg.pointer.numElements, 3);
	assert_int_equal(arg[2].arg.pointer.align, 4);
	assert_int_equal(arg[2].arg.pointer.cbOffset, 48);
	assert_true(arg[3].arg.image.is2D);
	assert_true(arg[3].arg.image.isArray);
	assert_int_equal(arg[3].arg.image.type, ACCESS_TYPE_WO);
	assert_int_equal(arg[4].type, ARG_TYPE_SAMPLER);
	assert_int_equal(arg[5].arg.value.data, DATATYPE_i64);
	assert_int_equal(arg[5].arg.value.numElements, 8);
	assert_int_equal(arg[6].arg.pointer.memory, PTR_MT_CONSTANT);
	assert_int_equal(arg[7].arg.value.data, DATATYPE_i32);
	assert_true(arg[8].arg.pointer.isPipe);
	assert_int_equal(arg[9].type, ARG_TYPE_QUEUE);
	assert_string_equal(arg[10].argStr, "_.global_offset_0");
	assert_string_equal(query_info(bin, RT_KERNEL_NAMES, nullptr, nullptr), "first k");
	assert_string_equal(query_info(bin, RT_VEC_TYPE_HINT, "k", nullptr), "uint4");
	assert_memory_equal(query_info(bin, RT_WORK_GROUP_SIZE, "k", nullptr),
			    ((size_t[]){ 8, 4, 2 }), 3 * sizeof(size_t));
	assert_memory_equal(query_info(bin, RT_WORK_GROUP_SIZE_HINT, "k", nullptr),
			    ((size_t[]){ 1, 2, 3 }), 3 * sizeof(size_t));
	assert_int_equal(*(const size_t *)query_info(bin, RT_MEM_SIZES, "k", nullptr), 256);
	assert_int_equal(*(const uint32_t *)query_info(bin, RT_KERNEL_INDEX, "k", nullptr), 1);
	assert_non_null(aclExtractSymbol(cl, bin, nullptr, aclRODATA,
					 "__OpenCL_&__OpenCL_k_kernel_metadata", nullptr));
	aclBinaryFini(bin);
}

static void structs_are_described_as_structs_whatever_their_name(void **state)
{
	static const unsigned expected_sizes[] = { 64, 32, 16, 4, 8, 8 };
	aclBinary *bin = build_source("gfx900",
				      "typedef struct { float m[16]; } float4x4;\n"
				      "typedef struct { uint w[8]; } uint256;\n"
				      "typedef struct { ulong low, high; } uint128_t;\n"
				      "typedef struct { uint x; } uint32;\n"
				      "typedef struct { global int *p; } image_ref;\n"
				      "typedef struct { int a, b; } bool2x1;\n"
				      "kernel void k(float4x4 a, uint256 b, uint128_t c, uint32 d, "
				      "image_ref e, bool2x1 f,\n"
				      "	global uint256 *g) {}",
				      "-cl-std=CL2.0");
	const aclArgData *arguments = query_info(bin, RT_ARGUMENT_ARRAY, "k", nullptr);

	for (size_t i = 0; i < ARRAY_SIZE(expected_sizes); i++) {
		assert_int_equal(arguments[i].type, ARG_TYPE_VALUE);
		assert_int_equal(arguments[i].arg.value.data, DATATYPE_struct);
		assert_int_equal(arguments[i].arg.value.numElements, expected_sizes[i]);
	}
	assert_int_equal(arguments[6].arg.pointer.data, DATATYPE_struct);
	assert_int_equal(arguments[6].arg.pointer.cbOffset, 64 + 32 + 4 * 16);
	aclBinaryFini(bin);
}

/* OpenCL C 1.2 does not define clk_event_t, and section 6.1.4 reserves `long long` for 128 bits. */
static void values_have_the_size_of_their_type_whatever_its_name(void **state)
{
	static const unsigned expected_sizes[] = { 16, 16, 20 };
	aclBinary *bin =
		build_source("gfx900",
			     "typedef struct { int a[5]; } clk_event_t;\n"
			     "kernel void k(long long a, unsigned long long b, clk_event_t c) {}",
			     "");
	const aclArgData *arguments = query_info(bin, RT_ARGUMENT_ARRAY, "k", nullptr);

	while (strcmp(arguments->argStr, "a") != 0)
		arguments++;
	for (size_t i = 0; i < ARRAY_SIZE(expected_sizes); i++) {
		assert_int_equal(arguments[i].arg.value.data, DATATYPE_struct);
		assert_int_equal(arguments[i].arg.value.numElements, expected_sizes[i]);
	}
	aclBinaryFini(bin);
}

static void utf16_source_is_rejected_with_the_cause(void **state)
{
	static const char source[] = "\xff\xfe/\0/\0";
	aclBinary *bin = create_binary("hsail64", "gfx900");

	assert_ok(aclInsertSection(cl, bin, source, sizeof(source) - 1, aclSOURCE));
	assert_int_equal(aclCompile(cl, bin, "", 0, 0, nullptr), ACL_FRONTEND_FAILURE);
	assert_string_equal(aclGetCompilerLog(cl),
			    "error: <source> is encoded in UTF-16; save it as UTF-8\n");
	aclBinaryFini(bin);
}

static void device_enqueue_is_reported(void **state)
{
	aclBinary *bin =
		build_source("gfx900",
			     "kernel void idle(void) {}\n"
			     "kernel void k(global int *p) { enqueue_kernel(get_default_queue(), "
			     "0, ndrange_1D(1), ^{ *p = 1; }); }",
			     "-cl-std=CL2.0");

	assert_true(*(const bool *)query_info(bin, RT_DEVICE_ENQUEUE, "k", nullptr));
	assert_false(*(const bool *)query_info(bin, RT_DEVICE_ENQUEUE, "idle", nullptr));
	aclBinaryFini(bin);
}

static char last_log[4096];

static void save_log(const char *text, size_t size)
{
	snprintf(last_log, sizeof(last_log), "%.*s", (int)size, text);
}

static void logs_have_the_users_names_and_lines(void **state)
{
	aclBinary *bin = create_source_binary(
		"gfx900", "\xef\xbb\xbf#include \"my header.h\"\r\n\r\nkernel void k() { b; }\r\n");

	run_command("mkdir -p 'a directory'");
	write_file("a directory/my header.h", "\n#warning careful\n");
	assert_int_equal(
		aclCompile(cl, bin, "-I \"a directory\" -fsource-name=mine.cl", 0, 0, save_log),
		ACL_FRONTEND_FAILURE);
	assert_string_equal(last_log, aclGetCompilerLog(cl));
	assert_has_text(last_log, "a directory/my header.h:2:2: warning: careful");
	assert_has_text(last_log, "mine.cl:3:19: error: use of undeclared identifier 'b'");
	assert_null(strstr(last_log, "/tmp"));
	aclBinaryFini(bin);
	assert_ok(try_compile(saxpy_source, ""));
	assert_string_equal(aclGetCompilerLog(cl), "");
}

static void option_syntax_is_checked(void **state)
{
	static const char *const bad[] = { "-nonsense",	    "-O9",	  "-D",
					   "-cl-std=CL9.9", "-DA=\"open", "-fbin-x",
					   "-Wp,-MD,file",  "-x c++",	  "file.cl" };
	const char *warns = "#warning w\n";

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		assert_int_equal(try_compile("", bad[i]), ACL_INVALID_OPTION);
		assert_has_text(aclGetCompilerLog(cl), "error: ");
	}
	assert_ok(
		try_compile("#if A != 3 || !B || defined C || __OPENCL_C_VERSION__ != 110 || D != "
			    "'x'\n#error\n#endif",
			    "-D A=\"1 + 2\" -DB\t-DC -U C -DD='x' -cl-std=CL1.1 -O5 -m64 -legacy "
			    "-frontend=clang -xnack"));
	assert_int_equal(try_compile(warns, "-Werror"), ACL_FRONTEND_FAILURE);
	assert_ok(try_compile(warns, "-w"));
	assert_string_equal(aclGetCompilerLog(cl), "");
	assert_ok(try_compile("", "-save-temps -fbin-amdil"));
	assert_has_text(aclGetCompilerLog(cl), "warning: the option '-save-temps' has no effect");
	assert_int_equal(try_compile("", "-fbin-encrypt"), ACL_UNSUPPORTED);
	assert_ok(try_compile(
		"kernel void k(global uint *a) { *a = amd_bitalign(a[1], a[2], a[3]); }", ""));
	assert_string_equal(aclGetCompilerLog(cl), "");
}

static void fbin_options_choose_what_stays(void **state)
{
	aclBinary *bin = reload_binary(build_source("gfx900", saxpy_source, nullptr));

	assert_true(has_section(bin, aclLLVMIR));
	assert_true(has_section(bin, aclCODEGEN));
	assert_false(has_section(bin, aclSOURCE));
	aclBinaryFini(bin);
	bin = reload_binary(
		build_source("gfx900", saxpy_source,
			     "-fbin-source -fbin-disasm -fno-bin-llvmir -fno-bin-cg -fno-bin-exe "
			     "-fno-bin-amdil -fno-bin-hsail"));
	assert_false(has_section(bin, aclLLVMIR));
	assert_false(has_section(bin, aclCODEGEN));
	assert_false(has_section(bin, aclTEXT));
	assert_has_text(
		aclExtractSymbol(cl, bin, nullptr, aclINTERNAL, "__ISA_saxpy_text", nullptr),
		"s_endpgm");
	compile_binary(bin, "-fno-bin-source", ACL_TYPE_DEFAULT, ACL_TYPE_DEFAULT);
	assert_false(has_section(bin, aclSOURCE));
	assert_false(has_section(bin, aclINTERNAL));
	aclBinaryFini(bin);
}

static void recompiling_leaves_nothing_stale(void **state)
{
	aclBinary *first = build_source("Fiji", saxpy_source, ""),
		  *bin = aclCreateFromBinary(first, aclBIFVersion20);
	const char *other = "kernel void other(void) {}";

	assert_ok(aclInsertSection(cl, bin, other, strlen(other), aclSOURCE));
	compile_binary(bin, "-g", ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY);
	assert_false(query_flag(bin, RT_CONTAINS_ISA));
	assert_false(query_flag(bin, RT_CONTAINS_LOADER_MAP));
	compile_binary(bin, "", ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_ISA);
	bin = reload_binary(bin);
	assert_string_equal(query_info(bin, RT_KERNEL_NAMES, nullptr, nullptr), "other");
	assert_string_equal(
		aclExtractSymbol(cl, bin, nullptr, aclCOMMENT, "__OpenCL_compile_options", nullptr),
		"-g");
	aclBinaryFini(first);
	aclBinaryFini(bin);
}

static void the_default_input_is_the_newest_representation(void **state)
{
	aclBinary *bin =
		reload_binary(build_source("Fiji", "kernel void NAME(void) {}",
					   "-DNAME=k -fbin-source -fno-bin-llvmir -fno-bin-cg"));

	compile_binary(bin, nullptr, ACL_TYPE_HSAIL_BINARY, ACL_TYPE_ISA);
	assert_string_equal(query_info(bin, RT_KERNEL_NAMES, nullptr, nullptr), "k");
	compile_binary(bin, "-O2", ACL_TYPE_OPENCL, ACL_TYPE_ISA);
	assert_ok(aclInsertSection(cl, bin, saxpy_source, strlen(saxpy_source), aclSOURCE));
	compile_binary(bin, nullptr, ACL_TYPE_DEFAULT, ACL_TYPE_ISA);
	assert_string_equal(query_info(bin, RT_KERNEL_NAMES, nullptr, nullptr), "saxpy");
	aclBinaryFini(bin);
}

static void output_is_reproducible(void **state)
{
	aclBinary *first = build_source("gfx1030", saxpy_source, "-g"), *second;

	assert_int_equal(chdir("/"), 0);
	second = build_source("gfx1030", saxpy_source, "-g");
	assert_int_equal(chdir(getenv("TMPDIR") ?: ""), 0);
	assert_same_section(first, second, aclTEXT);
	assert_same_section(first, second, aclLLVMIR);
	aclBinaryFini(first);
	aclBinaryFini(second);
}

static aclBinary *compile_to_ir(const char *chip, const char *source)
{
	aclBinary *bin = create_source_binary(chip, source);

	compile_binary(bin, "", ACL_TYPE_OPENCL, ACL_TYPE_LLVMIR_BINARY);
	return bin;
}

static void linking_resolves_or_explains(void **state)
{
	const char *user = "int f(int); kernel void k(global int *a) { *a = f(*a); }";
	aclBinary *bin = compile_to_ir("gfx900", user), *empty = create_binary("hsail64", "gfx900");
	aclBinary *good = compile_to_ir("Bonaire", "int f(int x) { return x + 0x1234; }");
	aclBinary *wrong = compile_to_ir("gfx900", "float f(float x) { return x; }");

	assert_int_equal(aclCompile(cl, bin, "", ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_ISA, nullptr),
			 ACL_LINKER_ERROR);
	assert_has_text(aclGetCompilerLog(cl), "undefined reference to 'f'");
	assert_int_equal(aclLink(cl, bin, 1, &empty, ACL_TYPE_LLVMIR_BINARY, "", nullptr),
			 ACL_INVALID_SECTION);
	assert_int_equal(aclLink(cl, bin, 1, &good, ACL_TYPE_HSAIL_BINARY, "", nullptr),
			 ACL_INVALID_SECTION);
	assert_ok(aclLink(cl, empty, 2, (aclBinary *[]){ bin, wrong }, ACL_TYPE_LLVMIR_BINARY, "",
			  nullptr));
	assert_int_equal(aclCompile(cl, empty, "", 0, 0, nullptr), ACL_LINKER_ERROR);
	assert_has_text(aclGetCompilerLog(cl), "other types");

	assert_ok(aclLink(cl, bin, 1, &good, ACL_TYPE_LLVMIR_BINARY, "", nullptr));
	assert_int_equal(aclLink(cl, bin, 1, &good, ACL_TYPE_LLVMIR_BINARY, "", nullptr),
			 ACL_LINKER_ERROR);
	assert_has_text(aclGetCompilerLog(cl), "multiply defined");
	compile_binary(bin, "", ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_ISA);
	assert_has_text(get_listing(bin, "k"), "0x1234");
	aclBinaryFini(wrong);
	aclBinaryFini(good);
	aclBinaryFini(empty);
	aclBinaryFini(bin);
}

static void called_functions_are_listed_too(void **state)
{
	static const char *const chips[] = { "Tahiti", "gfx900" };
	const char *source =
		"kernel void a(global int *p) { *p = 0x1111; }\n"
		"__attribute__((noinline)) int f(int x) { return x ^ 0x2222; }\n"
		"kernel void b(global int *p) { while (*p) p += f(p[1]) + 0x3333; *p = 1; }";

	for (size_t i = 0; i < ARRAY_SIZE(chips); i++) {
		aclBinary *bin = build_source(chips[i], source, "");
		const char *listing = get_listing(bin, "b");

		assert_has_text(strstr(listing, "\nf:\n"), "0x2222");
		assert_has_text(listing, "s_cbranch");
		assert_null(strstr(listing, "0x1111"));
		assert_null(strstr(listing, ".long"));
		aclBinaryFini(bin);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_gcn_chip_compiles_and_disassembles),
		cmocka_unit_test(code_matches_clang),
		cmocka_unit_test(stages_give_the_same_code_as_one_step),
		cmocka_unit_test(ir_converts_between_text_and_bitcode),
		cmocka_unit_test(arguments_are_described),
		cmocka_unit_test(structs_are_described_as_structs_whatever_their_name),
		cmocka_unit_test(values_have_the_size_of_their_type_whatever_its_name),
		cmocka_unit_test(utf16_source_is_rejected_with_the_cause),
		cmocka_unit_test(device_enqueue_is_reported),
		cmocka_unit_test(logs_have_the_users_names_and_lines),
		cmocka_unit_test(option_syntax_is_checked),
		cmocka_unit_test(fbin_options_choose_what_stays),
		cmocka_unit_test(recompiling_leaves_nothing_stale),
		cmocka_unit_test(the_default_input_is_the_newest_representation),
		cmocka_unit_test(output_is_reproducible),
		cmocka_unit_test(linking_resolves_or_explains),
		cmocka_unit_test(called_functions_are_listed_too),
	};

	return run_with_compiler(tests);
}
