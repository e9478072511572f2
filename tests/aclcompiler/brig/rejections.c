/* What the BRIG front end rejects, and its messages. */
#include "forms.h"

#define MODULE \
	"module &m:1:0:$full:$large:$default;\nextension \"amd:gcn\";\nextension \"IMAGE\";\n"
#define KERNEL(body) MODULE "prog kernel &k() { nop;" body "ret; };"

static void expect_error(aclBinary *binary, aclType from, acl_error expected, const char *message)
{
	acl_error err = aclCompile(cl, binary, "", from, ACL_TYPE_LLVMIR_BINARY, nullptr);

	assert_log_has(message);
	assert_int_equal(err, expected);
	aclBinaryFini(binary);
}

static void unsupported_features_are_named_with_their_position(void **state)
{
	static const struct {
		const char *text, *message;
	} cases[] = {
		{ KERNEL("signal_ld_rlx_b64_sig64 $d0, $d1;"),
		  "&k, instruction 2 (signal): signals are not supported" },
		{ KERNEL("nop; ldqueuereadindex_global_rlx_u64 $d0, [$d1];"),
		  "instruction 3 (ldqueuereadindex): queues" },
		{ KERNEL("initfbar $s0;"), "(initfbar): fbarriers" },
		{ KERNEL("getdetectexcept_u32 $s0;"), "(getdetectexcept): exception flags" },
		{ MODULE "kernel &k() { enabledetectexceptions 1; };",
		  "&k: enablebreakexceptions and enabledetectexceptions" },
		{ KERNEL("add_pp_u8x4 $s0, $s1, $s2;"), "(add): packed types" },
		{ KERNEL("alloca_u32 $s0, 8;"), "(alloca): dynamic private allocations" },
		{ KERNEL("amd_gcn_max3_u32 $s0, 1, 2, 3;"),
		  "(amd_gcn_max3): AMD's other extension instructions" },
		{ KERNEL("queryimage_2d_width_u32_roimg $s0, $d0;"),
		  "the CPU target has no images" },
		{ MODULE "signature &s()(); prog kernel &k() { { icall_u64 $d0()() &s; } ret; };",
		  "(icall): indirect calls" },
		{ MODULE "function &f()() { { call &f()(); } ret; };",
		  "&f is reached by recursion" },
		{ "module &m:1:0:$full:$small:$default;", "machine model $small" },
		{ MODULE "kernel &k() { pragma \"AMD RTI\", \"printf_fmt:1:0:1:x;\"; pragma \"AMD "
			 "RTI\", \"ARGEND:k\"; };",
		  "the CPU target has no printf buffer" },
		{ KERNEL("") "kernel &__OpenCL_k_kernel() { ret; };",
		  "the kernel name 'k' is reserved or already in use" },
		{ MODULE "global_u64 &x[0x2000001];",
		  "with &x, the segment exceeds the limit of 256 MiB" },
		{ MODULE "kernel &k() { private_u8 %x[0x1000001]; };",
		  "with %x, the segment exceeds the limit of 16 MiB" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		expect_error(create_hsail_binary(nullptr, cases[i].text), ACL_TYPE_HSAIL_TEXT,
			     ACL_UNSUPPORTED, cases[i].message);
}

static void utf16_text_is_rejected(void **state)
{
	expect_error(create_hsail_binary(nullptr, "\xff\xfem"), ACL_TYPE_HSAIL_TEXT,
		     ACL_INVALID_SOURCE, "encoded in UTF-16");
}

static void undefined_symbols_and_wrong_pragmas_are_errors(void **state)
{
	expect_error(
		create_hsail_binary(nullptr, MODULE
				    "decl prog function &f()(); kernel &k() { { call &f()(); } };"),
		ACL_TYPE_HSAIL_TEXT, ACL_LINKER_ERROR, "(call): undefined reference to '&f'");
	expect_error(create_hsail_binary(
			     nullptr, MODULE
			     "decl prog global_u32 &x; kernel &k() { ld_global_u32 $s0, [&x]; };"),
		     ACL_TYPE_HSAIL_TEXT, ACL_LINKER_ERROR, "(ld): undefined reference to '&x'");
	expect_error(create_hsail_binary(
			     nullptr, MODULE
			     "kernel &k(kernarg_u8 %x) { pragma \"AMD RTI\", \"ARGEND:k\"; };"),
		     ACL_TYPE_HSAIL_TEXT, ACL_INVALID_BINARY,
		     "describe 0 arguments, and the kernel has 1");
	expect_error(create_hsail_binary(
			     nullptr, MODULE
			     "kernel &k(kernarg_u8 %x) { pragma \"AMD RTI\", \"value:x:u32:1:1:0\";"
			     "pragma \"AMD RTI\", \"ARGEND:k\"; };"),
		     ACL_TYPE_HSAIL_TEXT, ACL_INVALID_BINARY,
		     "%x has 1 bytes, and its pragma describes 4");
}

static aclBinary *create_brig_binary(const void *brig, size_t size)
{
	aclBinary *binary = create_binary("hsail64", "gfx900");

	assert_ok(aclSetType(cl, binary, nullptr, ACL_TYPE_HSAIL_BINARY, brig, size));
	return binary;
}

static void damaged_and_oversized_brig_is_rejected(void **state)
{
	constexpr size_t MAX_SIZE = 64 << 20;
	aclBinary *text = create_hsail_binary(nullptr, KERNEL(""));
	size_t size = 0;
	const void *brig =
		aclRetrieveType(cl, text, nullptr, &size, ACL_TYPE_HSAIL_BINARY, nullptr);
	char *copy = calloc(1, MAX_SIZE + 1);

	assert_non_null(copy);
	memcpy(copy, brig, size);
	expect_error(create_brig_binary("text", 4), ACL_TYPE_HSAIL_BINARY, ACL_INVALID_BINARY,
		     "does not start with");
	expect_error(create_brig_binary(copy, size - 1), ACL_TYPE_HSAIL_BINARY, ACL_INVALID_BINARY,
		     "shorter than its header states");
	expect_error(create_brig_binary(copy, MAX_SIZE + 1), ACL_TYPE_HSAIL_BINARY, ACL_UNSUPPORTED,
		     "the limit is 64 MiB");
	copy[12] = 1;
	expect_error(create_brig_binary(copy, size), ACL_TYPE_HSAIL_BINARY, ACL_INVALID_BINARY,
		     "its version is not 1.0");
	free(copy);
	aclBinaryFini(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(unsupported_features_are_named_with_their_position),
		cmocka_unit_test(utf16_text_is_rejected),
		cmocka_unit_test(undefined_symbols_and_wrong_pragmas_are_errors),
		cmocka_unit_test(damaged_and_oversized_brig_is_rejected),
	};

	return run_with_compiler(tests);
}
