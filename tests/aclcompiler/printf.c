/*
 * printf on a GPU. The lowered IR is built for the host, with a mock of the runtime's allocator,
 * and the records that it writes are decoded.
 */
#include "common.h"

static const char source[] = "void deep(int n) { printf(\"100%% %s|%s|%c\\n\", \"fixed\", n ? "
			     "\"yes\" : \"a longer no\", 'c'); }\n"
			     "kernel void quiet(void) {}\n"
			     "kernel void k(global int *result)\n"
			     "{\n"
			     "	*result = printf(\"a:%d %lu %f %v2hhd %v3hlf\\n\", *result, 5UL, "
			     "1.5f, (char2)(-1, 2), (float3)(2));\n"
			     "	deep(1);\n"
			     "}\n";

static void formats_reach_the_notes_and_the_metadata(void **state)
{
	aclBinary *bin = create_source_binary("gfx1030", source);
	const aclPrintfFmt *formats;
	size_t size;

	compile_binary(bin, "", ACL_TYPE_OPENCL, ACL_TYPE_CG);
	compile_binary(bin, "", ACL_TYPE_CG, ACL_TYPE_ISA);
	bin = reload_binary(bin);
	query_info(bin, RT_GPU_PRINTF_ARRAY, "quiet", &size);
	assert_int_equal(size, 0);
	formats = query_info(bin, RT_GPU_PRINTF_ARRAY, "k", nullptr);
	assert_string_equal(formats[1].fmtStr, "a\\72%d %lu %f %v2hhd %v3hlf\\n");
	assert_memory_equal(formats[1].argSizes, ((uint32_t[]){ 4, 8, 8, 8, 16 }), 20);
	assert_int_equal(formats[0].numSizes, 4);
	assert_int_equal(formats[2].struct_size, 0);
	assert_has_text(get_listing(bin, "k"), "global_atomic_cmpswap");
	save_section(bin, aclTEXT, "code");
	assert_has_text(run_command("llvm-readelf-22 -n code"), "2:5:4:8:8:8:16:a\\72%d %lu");
	assert_has_text(run_command("llvm-readelf-22 -n code"), "hidden_printf_buffer");
	aclBinaryFini(bin);
}

/* Allocates two records, each at a multiple of 128 bytes, and then no more. */
static const char runtime[] = "#include <stdio.h>\n#include <string.h>\n"
			      "char buffer[256]; unsigned sizes[2], count; void k(int *);\n"
			      "void *allocate(unsigned size) { return count < 2 ? sizes[count] = "
			      "size, buffer + 128 * count++ : 0; }\n"
			      "#define AT(type, offset) ({ type value; memcpy(&value, buffer + "
			      "offset, sizeof value); value; })\n"
			      "int main(void) { int result = 42; k(&result);\n"
			      "  printf(\"%d %u: %d %d %lu %g %d %d %g;\", result, sizes[0], "
			      "AT(int, 0), AT(int, 4), AT(long, 8),\n"
			      "         AT(double, 16), AT(int, 24), AT(int, 28), AT(float, 40));\n"
			      "  printf(\" %d %s %s %c;\", AT(int, 128), buffer + 132, buffer + "
			      "140, buffer[128 + sizes[1] - 4]);\n"
			      "  k(&result); printf(\" %d\", result); }\n";

/* Links the lowered `kernel_source` with `host_source`, and returns what that program prints. */
static const char *run_on_host(const char *kernel_source, const char *host_source)
{
	aclBinary *bin = create_source_binary("gfx900", kernel_source);
	const void *lowered;
	size_t size;

	compile_binary(bin, "-O0", ACL_TYPE_OPENCL, ACL_TYPE_CG);
	lowered = aclRetrieveType(cl, bin, nullptr, &size, ACL_TYPE_CG, nullptr);
	write_bytes("lowered.bc", lowered, size);
	aclBinaryFini(bin);
	write_file("runtime.c", host_source);
	return run_command(
		"llvm-dis-22 lowered.bc -o - | sed -E '/^define.*@__printf_alloc/,/^}/d; "
		"/^target /d; s/@__printf_alloc/@allocate/;"
		"s/,? addrspace\\([0-9]\\)//g; s/amdgpu_kernel//; /!llvm.module.flags/d;"
		"$a declare ptr @allocate(i32)' >host.ll && clang-22 -w host.ll "
		"runtime.c -o host && ./host");
}

static void records_contain_the_values(void **state)
{
	assert_string_equal(run_on_host(source, runtime),
			    "0 48: 2 42 5 1.5 -1 2 2; 1 fixed yes c; -1");
}

/* ROCclr advances by each string's actual length, and takes a first word of 0 for null. */
static void values_after_strings_are_where_rocclr_reads_them(void **state)
{
	const char *kernel_source = "kernel void k(int n) { printf(\"%s%s%zu\", n == 1 ? \"no\" : "
				    "n ? \"a much longer text\" : \"\", \"\", (size_t)n + 40); }";
	const char *host_source =
		"#include <stdio.h>\n#include <string.h>\n"
		"int words[64]; void k(int); void *allocate(unsigned size) { return words; }\n"
		"int main(void) { for (int n = 0; n < 3; n++) { int *next = words + 1; k(n);\n"
		"  for (int i = 0; i < 3; i++, next += strlen((char *)next) / 4 + 1)\n"
		"    printf(i == 1 ? \"%.0s\" : \"[%s]\", *next ? (char *)next : \"(null)\");\n"
		"  printf(\"%d,%d \", next[0], next[1]); } }";

	assert_string_equal(run_on_host(kernel_source, host_source),
			    "[][]40,0 [no][]41,0 [a much longer text][]42,0 ");
}

static void strings_from_buffers_have_up_to_255_characters(void **state)
{
	static const char *const kernel_sources[] = {
		"kernel void k(constant char *text) { printf(\"%s\", text); }",
		"kernel void k(global char *text) { printf(\"%s\", text); }",
	};
	const char *host_source =
		"#include <stdio.h>\n#include <string.h>\n"
		"char record[512], text[400]; void k(char *);\n"
		"void *allocate(unsigned size) { return record; }\n"
		"int main(void) { for (int n = 100; n < 400; n += 200) { k(memset(text, 'x', n));\n"
		"  printf(\"%zu \", strlen(record + 4)); } }";

	for (size_t i = 0; i < ARRAY_SIZE(kernel_sources); i++)
		assert_string_equal(run_on_host(kernel_sources[i], host_source), "100 255 ");
}

/* ROCclr decodes only \a \b \f \n \r \v and \72, and copies any other backslash. */
static void backslashes_are_printed_once(void **state)
{
	aclBinary *bin = build_source(
		"gfx900", "kernel void k(void) { printf(\"x \\\\ y: \\\\n\\n\"); }", "");
	const aclPrintfFmt *format = query_info(bin, RT_GPU_PRINTF_ARRAY, "k", nullptr);

	assert_string_equal(format->fmtStr, "x \\ y\\72 %cn\\n");
	assert_int_equal(format->numSizes, 1);
	assert_has_text(get_listing(bin, "k"), "0x5c");
	aclBinaryFini(bin);
}

static void a_variable_format_is_an_error(void **state)
{
	aclBinary *bin = create_source_binary(
		"gfx900", "kernel void k(constant char *format) { printf(format, 1); }");

	assert_int_equal(aclCompile(cl, bin, "", 0, 0, nullptr), ACL_CODEGEN_ERROR);
	assert_has_text(aclGetCompilerLog(cl), "string literal");
	aclBinaryFini(bin);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(formats_reach_the_notes_and_the_metadata),
		cmocka_unit_test(records_contain_the_values),
		cmocka_unit_test(values_after_strings_are_where_rocclr_reads_them),
		cmocka_unit_test(strings_from_buffers_have_up_to_255_characters),
		cmocka_unit_test(backslashes_are_printed_once),
		cmocka_unit_test(a_variable_format_is_an_error),
	};

	return run_with_compiler(tests);
}
