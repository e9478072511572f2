/* AMDIL's two encodings, and the containers that hold them. */
#include <stdlib.h>

#include "internal/util.h"
#include "kernel.h"

/* The expected tokens have the fields of those in the files of AMD's driver. */
static const char encoded_text[] = "mdef(16383)_out(1)_in(2)\n"
				   "div_zeroop(infinity) out0.x___, in0.x, in1.x\n"
				   "mend\n"
				   "il_cs_2_0\n"
				   "; four\n"
				   "dcl_cb cb0[15]\n"
				   "dcl_typeless_uav_id(8)_stride(4)_length(384)_access(private)\n"
				   "dcl_num_thread_per_group 256, 1, 1\n"
				   "uav_raw_load_id(10)_cached_aligned r1011, r1010.x\n"
				   "mov r5.xyz0, cb2[r7.x].zw0y_neg(yw)\n"
				   "fence_threads_lds\n"
				   "end\n";
static const uint32_t encoded_tokens[] = {
	0x3fff0159, 0x102,     0x20020,	   0x7e0000,  1,	0x7d0000, 0,	      0x7d0001,
	0,	    0x15a,     0,	   0x30200,   15,	2,	  0x756f6620, 'r',
	0x76,	    0x41f0000, 15,	   0xc0801a8, 4,	384,	  0x300d4,    256,
	1,	    1,	       0x440a00e1, 0x403f3,   0x4403f2, 0,	  0x47,	      0x440005,
	0x95,	    0x55f0002, 0x94b2,	   0x440007,  0,	0,	  0x300da,    40,
};

static acl_error convert_tokens(aclBinary *binary, const void *tokens, size_t size)
{
	assert_ok(aclSetType(cl, binary, "k", ACL_TYPE_AMDIL_BINARY, tokens, size));
	return aclConvertType(cl, binary, "k", ACL_TYPE_AMDIL_BINARY);
}

static void assert_assembles_to_tokens(const char *text)
{
	aclBinary *binary = create_amdil_binary("gfx900", text);
	const void *tokens;
	size_t size;

	assert_ok(aclConvertType(cl, binary, "k", ACL_TYPE_AMDIL_TEXT));
	tokens = aclExtractSymbol(cl, binary, &size, aclINTERNAL, "__AMDIL_k_binary", nullptr);
	assert_int_equal(size, sizeof(encoded_tokens));
	assert_memory_equal(tokens, encoded_tokens, size);
	aclBinaryFini(binary);
}

static void text_and_tokens_convert_to_each_other(void **state)
{
	aclBinary *binary = create_binary("amdil", "Tahiti");

	assert_assembles_to_tokens(encoded_text);
	assert_ok(convert_tokens(binary, encoded_tokens, sizeof(encoded_tokens)));
	assert_string_equal(aclRetrieveType(cl, binary, "k", nullptr, ACL_TYPE_AMDIL_TEXT, nullptr),
			    encoded_text);
	aclBinaryFini(binary);
}

static void byte_order_mark_and_line_endings_are_ignored(void **state)
{
	static const char *const separators[] = { "\r\n\t", "\r", " \t\n" };

	for (size_t i = 0; i < ARRAY_SIZE(separators); i++) {
		struct buffer text = {};

		buffer_addf(&text, "\xef\xbb\xbf");
		for (struct span rest = span_from_string(encoded_text); rest.size;) {
			struct span line = span_split(&rest, '\n');

			buffer_addf(&text, "%s%.*s", separators[i], SPAN_ARGS(line));
		}
		assert_assembles_to_tokens(text.data);
		buffer_free(&text);
	}
}

static void truncated_tokens_are_rejected(void **state)
{
	aclBinary *binary = create_binary("amdil", "Tahiti");

	for (size_t size = 1; size < sizeof(encoded_tokens); size++) {
		assert_int_not_equal(convert_tokens(binary, encoded_tokens, size), ACL_SUCCESS);
		assert_log_has("AMDIL token ");
	}
	aclBinaryFini(binary);
}

static const char *format_store(unsigned value)
{
	char body[128];

	snprintf(body, sizeof(body), "dcl_literal l1, %u, 0, 0, 0\n" STORE("x", "l1"), value);
	return format_kernel(OUT_ARG, body);
}

/* The caller frees the result. */
static struct bytes assemble_text(const char *text)
{
	aclBinary *binary = create_amdil_binary("gfx900", text);
	struct buffer copy = {};
	struct span tokens = {};

	tokens.data =
		aclRetrieveType(cl, binary, "k", &tokens.size, ACL_TYPE_AMDIL_BINARY, nullptr);
	buffer_add(&copy, tokens);
	aclBinaryFini(binary);
	return (struct bytes){ copy.data, copy.size };
}

/* Kernel "k" stores 0x1234 from the constant data, and "k2" is empty. */
static struct bytes make_cal_file(void)
{
	struct bytes first = assemble_text(format_kernel(OUT_ARG, STORE("x", "cb2[0].y")));
	struct bytes second =
		assemble_text("il_cs_2_0\n;ARGSTART:__OpenCL_k2_kernel\n;ARGEND\nend");
	struct bytes file = fixture_make_tokens_file(
		first, second, (struct bytes){ "\xff\xff\xff\xff\x34\x12", 6 });

	free(first.data);
	free(second.data);
	return file;
}

static aclBinary *read_cal_file(void)
{
	struct bytes file = make_cal_file();
	aclBinary *binary = aclReadFromMem(file.data, file.size, nullptr);

	free(file.data);
	return binary;
}

static void a_cal_file_is_finalised_from_its_tokens(void **state)
{
	aclBinary *binary = read_cal_file();

	assert_has_text(aclRetrieveType(cl, binary, "k2", nullptr, ACL_TYPE_AMDIL_TEXT, nullptr),
			"__OpenCL_k2_kernel");
	assert_int_equal(aclConvertType(cl, binary, nullptr, ACL_TYPE_AMDIL_BINARY),
			 ACL_INVALID_ARG);
	compile_binary(binary, "", ACL_TYPE_DEFAULT, ACL_TYPE_ISA);
	binary = reload_binary(binary);
	compile_binary(binary, "", ACL_TYPE_AMDIL_BINARY, ACL_TYPE_ISA);
	assert_has_text(get_listing(binary, "k"), "0x1234");
	assert_has_text(get_listing(binary, "k2"), "s_endpgm");
	aclBinaryFini(binary);
}

static void replacing_one_kernel_keeps_the_others(void **state)
{
	aclBinary *binary = read_cal_file();
	const char *text = format_store(0x4321);

	assert_ok(aclSetType(cl, binary, "k", ACL_TYPE_AMDIL_TEXT, text, strlen(text) + 1));
	compile_binary(binary, "", ACL_TYPE_DEFAULT, ACL_TYPE_ISA);
	assert_has_text(get_listing(binary, "k"), "0x4321");
	assert_has_text(get_listing(binary, "k2"), "s_endpgm");
	aclBinaryFini(binary);
}

static void a_default_compile_takes_the_newest_program(void **state)
{
	static const aclType types[] = { ACL_TYPE_AMDIL_TEXT,	ACL_TYPE_AMDIL_TEXT,
					 ACL_TYPE_AMDIL_BINARY, ACL_TYPE_AMDIL_TEXT,
					 ACL_TYPE_AMDIL_BINARY, ACL_TYPE_AMDIL_BINARY };

	for (int is_named = 0; is_named < 2; is_named++) {
		aclBinary *binary = create_binary("amdil", "Hawaii");

		for (unsigned i = 0; i < ARRAY_SIZE(types); i++) {
			struct bytes tokens = assemble_text(format_store(0x5550 + i));
			struct span program = types[i] == ACL_TYPE_AMDIL_TEXT
						      ? span_from_string(format_store(0x5550 + i))
						      : (struct span){ tokens.data, tokens.size };

			assert_ok(aclSetType(cl, binary, is_named ? "k" : nullptr, types[i],
					     program.data, program.size));
			compile_binary(binary, "", ACL_TYPE_DEFAULT, ACL_TYPE_ISA);
			assert_has_text(get_listing(binary, "k"),
					((char[]){ '0', 'x', '5', '5', '5', '0' + i, '\0' }));
			free(tokens.data);
		}
		aclBinaryFini(binary);
	}
}

static void aclc_compiles_and_runs_amdil(void **state)
{
	struct bytes file = make_cal_file();

	write_bytes("cal.bin", file.data, file.size);
	free(file.data);
	assert_has_text(run_command("aclc -t gfx1030 -S -o - cal.bin"), "0x1234");
	write_file("k.il", format_store(0x4321));
	assert_has_text(run_command("aclc -t gfx1100 -S -o - k.il"), "0x4321");
	assert_string_equal(run_command("aclc run k.il --global 2 out=zeros:5"),
			    "out = 17185 0 0 0 17185\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_and_tokens_convert_to_each_other),
		cmocka_unit_test(byte_order_mark_and_line_endings_are_ignored),
		cmocka_unit_test(truncated_tokens_are_rejected),
		cmocka_unit_test(a_cal_file_is_finalised_from_its_tokens),
		cmocka_unit_test(replacing_one_kernel_keeps_the_others),
		cmocka_unit_test(a_default_compile_takes_the_newest_program),
		cmocka_unit_test(aclc_compiles_and_runs_amdil),
	};

	return run_with_compiler(tests);
}
