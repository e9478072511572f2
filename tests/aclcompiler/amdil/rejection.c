/* AMDIL that is invalid, unsupported or too large gives an error that names the cause. */
#include <stdlib.h>

#include "kernel.h"

static acl_error translate_text(const char *text)
{
	aclBinary *binary = create_amdil_binary("gfx900", text);
	acl_error err =
		aclCompile(cl, binary, "", ACL_TYPE_AMDIL_TEXT, ACL_TYPE_LLVMIR_BINARY, nullptr);

	aclBinaryFini(binary);
	return err;
}

static void assert_rejected(const char *text, acl_error expected, const char *message)
{
	acl_error err = translate_text(text);

	assert_non_null(aclGetCompilerLog(cl));
	assert_log_has(message);
	assert_int_equal(err, expected);
}

static void unsupported_arguments_are_rejected(void **state)
{
	static const char *const cases[][2] = {
		{ OUT_ARG ";pointer:in:u32:1:1:16:uav:9:4:RO\n", "'out' and 'in' share UAV 9" },
		{ OUT_ARG ";pointer:in:u32:1:1:16:uav:1024:4:RO\n", "has an invalid UAV number" },
		{ OUT_ARG ";pointer:in:u32:1:1:16:hc:2:4:RO\n", "neither a UAV nor the LDS" },
		{ OUT_ARG ";image:picture:2D:RO:0:1:16\n", "'picture' of kernel 'k' is an image" },
		{ OUT_ARG ";value:small:i16:2:1:16\n", "8-bit or 16-bit elements" },
		{ OUT_ARG ";value:overlapping:i32:1:1:0\n", "elements of its own in cb1" },
		{ OUT_ARG ";value:distant:i32:1:1:65536\n", "elements of its own in cb1" },
		{ OUT_ARG ";printf_fmt:0:0:1:a;\n", "uses printf" },
		{ OUT_ARG ";memory:64bitABI\n", "uses 64-bit addresses" },
		{ OUT_ARG ";uniqueid:5\n", "the kernel that the main program runs" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_rejected(format_kernel(cases[i][0], ""), ACL_UNSUPPORTED, cases[i][1]);
}

static void unconfirmed_forms_are_rejected(void **state)
{
	static const char *const cases[][2] = {
		{ "mul r1, r1, r1\n", "line 25: the instruction 'mul' is not supported" },
		{ "dcl_resource_id(0)_type(2d)\n", "it declares an image" },
		{ "mov r1, r1_abs\n", "the operand 'r1_abs'" },
		{ "mov r65536, r1\n", "the operand 'r65536'" },
		{ "iadd r1, r1, r1_neg(x)\n", "_neg in operand 3 of 'iadd'" },
		{ "dadd r1, r1, r1\n", "must select xy or zw" },
		{ "dadd r1.zw, r1, r1\n", "swizzles such as .xyxy" },
		{ "uav_raw_load_id(9) r1.y, r0.w\n", "must select x, xy, xyz or xyzw" },
		{ "uav_raw_load_id(11) r1, r0.w\n", "gives UAV 11 its memory" },
		{ "lds_load_id(1) r1.x, r0.x\n", "gives LDS 1 its memory" },
		{ "dcl_lds_id(1) 4\nlds_load_vec_id(1) r1, r0.x, r0.y\n", "must be equal" },
		{ "dcl_lds_id(1) 4\ndcl_lds_id(2) 4\n", "only one LDS" },
		{ "dcl_lds_id(1) 65537\n", "an LDS of 65537 bytes" },
		{ "dcl_typeless_uav_id(8)_stride(4)_length(131073)_access(private)\n",
		  "131073 bytes" },
		{ "mov r1, cb2[0]\n", "gives cb2 its data" },
		{ "mov r1, cb1[r0.x]\n", "cb1 cannot have a variable index" },
		{ STORE("x", "r999"), "depends on cb0[10].x" },
		{ STORE("xy", "cb1[0]"), "depends on cb1[0].y" },
		{ STORE("x", "vThreadGrpIdFlat"), "depends on vThreadGrpIdFlat0.x" },
		{ "dcl_literal l0, 9, 9, 9, 9\n", "l0 already has another value" },
		{ "call 2\n", "or a call is recursive" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_rejected(format_kernel(OUT_ARG, cases[i][0]), ACL_UNSUPPORTED, cases[i][1]);
}

static void invalid_programs_are_rejected(void **state)
{
	static const char *const cases[][2] = {
		{ "mov r1\n", "'mov' cannot have 1 operands" },
		{ "dcl_literal l1, 1, 2, 3, 0x100000000\n", "is not a 32-bit number" },
		{ "mov r1, l5\n", "l5 has not been declared" },
		{ "mov l0, r1\n", "is not an 'r' register" },
		{ "uav_raw_store_id(9) r1, r0.w, r1\n", "must be 'mem'" },
		{ "dcl_typeless_uav_id(9)_stride(4)_length(4)_access(private)\n", "UAV 9 already" },
		{ "dcl_num_thread_per_group 0, 1\n", "dimension 0 is not between" },
		{ "else\n", "'else' does not match" },
		{ "break\n", "'break' does not match" },
		{ "whileloop\nendif\n", "'endif' does not match" },
		{ "if_logicalz r0.x\n", "'endfunc' does not match" },
		{ "call 9\n", "function 9 is not defined" },
		{ "endfunc\nfunc 2\n", "function 2 is defined twice" },
		{ "end\n", "'ret' follows 'end'" },
		{ ";#DATASTART:2:4\n;#i32:4:1:7\n;#DATAEND:2\nmov r1, cb2[0]\n",
		  "valid data for 4 bytes" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_rejected(format_kernel(OUT_ARG, cases[i][0]), ACL_INVALID_SOURCE,
				cases[i][1]);
	assert_rejected("mov r0, r0\nend\n", ACL_INVALID_SOURCE, "'mov' precedes 'il_cs_2_0'");
	assert_rejected("\xff\xfei", ACL_INVALID_SOURCE, "UTF-16");
	assert_rejected("il_cs_2_0\n;ARGSTART:__OpenCL_k_kernel\nend\n", ACL_INVALID_SOURCE,
			"';ARGEND'");
}

static void oversized_programs_are_rejected(void **state)
{
	struct buffer body = {};

	for (unsigned i = 1; i < 3000; i++)
		buffer_addf(&body, "if_logicalz r0.x\nmov r%u.x, r0.y\nendif\n", i);
	assert_rejected(format_kernel(OUT_ARG, body.data), ACL_UNSUPPORTED,
			"basic blocks exceeds 16777216");
	buffer_erase(&body, 0, body.size);
	for (unsigned i = 3; i < 30; i++)
		buffer_addf(&body, "call %u\ncall %u\nendfunc\nfunc %u\n", i, i, i);
	assert_rejected(format_kernel(OUT_ARG, body.data), ACL_UNSUPPORTED,
			"with its calls inlined, the kernel has more than 524288 instructions");
	for (unsigned i = 0; i < 524288; i++)
		buffer_addf(&body, ";\n");
	assert_rejected(format_kernel(OUT_ARG, body.data), ACL_UNSUPPORTED,
			"more than 524288 instructions and comments");
	buffer_free(&body);
}

/* The worker must translate each mutant to valid IR, or name an error in its AMDIL. */
static void mutated_tokens_never_crash_the_worker(void **state)
{
	aclBinary *binary = create_amdil_binary(
		"gfx900",
		format_kernel(
			OUT_ARG ";pointer:a:u32:1:1:16:hl:1:4:RW\n;value:s:struct:20:1:32\n",
			";#DATASTART:2:16\n;#i32:0:1:a\n;#DATAEND:2\ndcl_lds_id(1) 16\n"
			"dcl_typeless_uav_id(8)_stride(4)_length(16)_access(private)\n"
			"whileloop\nlds_read_inc_id(1) r1.x, cb1[1].x, cb1[3].x\nif_logicalnz "
			"r1.x\n"
			"dadd r2.zw, cb2[r1.x].xyxy, r2.zwzw_neg(yw)\nelse\nuav_raw_load_id(8) r2, "
			"r1.x\nendif\n"
			"fence_threads_lds\nbreak_logicalz r2.z\nendloop\n" STORE("xyzw", "r2")));
	unsigned short seed[3] = { 20, 3, 2 };
	unsigned success_count = 0;
	size_t size;
	char *tokens =
		(char *)aclRetrieveType(cl, binary, "k", &size, ACL_TYPE_AMDIL_BINARY, nullptr);

	for (unsigned i = 0; i < 400; i++) {
		size_t bit = nrand48(seed) % (8 * size);

		tokens[bit / 8] ^= 1 << bit % 8;
		assert_ok(aclSetType(cl, binary, "k", ACL_TYPE_AMDIL_BINARY, tokens, size));
		tokens[bit / 8] ^= 1 << bit % 8;
		if (aclCompile(cl, binary, "", ACL_TYPE_AMDIL_BINARY, ACL_TYPE_LLVMIR_BINARY,
			       nullptr))
			assert_log_has("error: AMDIL ");
		else
			success_count++;
	}
	assert_in_range(success_count, 50, 350);
	aclBinaryFini(binary);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(unsupported_arguments_are_rejected),
		cmocka_unit_test(unconfirmed_forms_are_rejected),
		cmocka_unit_test(invalid_programs_are_rejected),
		cmocka_unit_test(oversized_programs_are_rejected),
		cmocka_unit_test(mutated_tokens_never_crash_the_worker),
	};

	return run_with_compiler(tests);
}
