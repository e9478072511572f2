/* Operands, arguments, memory and control flow of AMDIL kernels, on the CPU target. */
#include "kernel.h"

#define assert_words_equal(actual, ...)                            \
	assert_memory_equal(actual, ((uint32_t[]){ __VA_ARGS__ }), \
			    sizeof((uint32_t[]){ __VA_ARGS__ }))
#define NEXT_ELEMENT "imad r0.w, l0.w, l0.w, r0.w\n"

alignas(LAUNCH_ALIGNMENT) static uint32_t out[64][4];

static void run_once(const char *args, const char *body, void *const *values)
{
	memset(out, 0, sizeof(out));
	run_amdil(format_kernel(args, body), make_range_1d(1, 1), values);
}

static void sources_are_read_before_the_destination_is_written(void **state)
{
	run_once(OUT_ARG,
		 "dcl_literal l1, 10, 0x14, -1, 1.5\nmov r1, l1\nmov r1, r1.wzyx\n" STORE("xyzw",
											  "r1")
			 NEXT_ELEMENT "mov r1.0_z, l1.yx\nmov r1.w, r7.x\n" STORE("xyzw", "r1"),
		 ARGS(BUFFER(out)));
	assert_words_equal(out, 0x3fc00000, UINT32_MAX, 20, 10, 0, UINT32_MAX, 10, 0);
}

static void dispatch_registers_describe_the_range(void **state)
{
	run_amdil(format_kernel(OUT_ARG,
				"dcl_literal l1, 5, 12, 21, 0\n"
				"ieq r1.xyz, r0, l1\niand r1.x, r1.x, r1.y\niand r1.x, r1.x, r1.z\n"
				"if_logicalnz r1.x\nmov r0.w, cb1[0].x\n" STORE(
					"xyz", "cb0[0]") NEXT_ELEMENT STORE("xyz", "cb0[1]")
					NEXT_ELEMENT STORE("xyz", "cb0[2]") NEXT_ELEMENT STORE(
						"xyz", "cb0[6]") NEXT_ELEMENT STORE("xyz", "cb0[7]")
						NEXT_ELEMENT STORE("xyz", "vTidInGrp")
							NEXT_ELEMENT STORE(
								"xyz", "vThreadGrpId") "endif\n"),
		  (struct range){ 3, { 8, 6, 2 }, { 4, 2, 1 }, { 0, 10, 20 } },
		  ARGS(BUFFER(memset(out, 0, sizeof(out)))));
	assert_words_equal(out, 8, 6, 2, 0, 4, 2, 1, 0, 2, 3, 2, 0, 0, 10, 20, 0, 0, 0, 0, 0, 1, 0,
			   0, 0, 1, 1, 1, 0);
}

static void values_occupy_consecutive_lanes_of_cb1(void **state)
{
	alignas(32) uint64_t longs[4] = { 1, 2, 3, 4ull << 32 };
	unsigned char bytes[18] = { [0] = 7, [16] = 8, 9 };

	run_once(OUT_ARG ";value:v:i64:4:1:16\n;value:s:struct:18:1:48\n;value:f:float:1:1:80\n",
		 "mov r1.xy, cb1[1].xz\nmov r1.zw, cb1[2].00xw\n" STORE("xyzw", "r1") NEXT_ELEMENT
		 "mov r1.x, cb1[3].x\nmov r1.y, cb1[4].x\nmov r1.z, cb1[5].x\n" STORE("xyz", "r1"),
		 ARGS(BUFFER(out), longs, bytes, &(float){ 2 }));
	assert_words_equal(out, 1, 2, 3, 4, 7, 0x908, 0x40000000, 0);
}

static void only_a_null_pointer_equals_zero(void **state)
{
	run_once(
		OUT_ARG
		";pointer:none:u32:1:1:16:uav:10:4:RO\n;pointer:other:u32:1:1:32:uav:11:4:RO\n",
		"ieq r1.x, cb1[0].x, l0.x\nieq r1.y, cb1[1].x, l0.x\nieq r1.z, cb1[0].x, cb1[2].x\n"
		"dcl_literal l1, -4, 0, 0, 0\niadd r2.x, cb1[2].x, l1.x\nuav_raw_load_id(11) r2.x, "
		"r2.x\n"
		"mov r1.w, r2.x\n" STORE("xyzw", "r1"),
		ARGS(BUFFER(out), BUFFER(nullptr), BUFFER(&((uint32_t[]){ 77, 0 })[1])));
	assert_words_equal(out, 0, UINT32_MAX, 0, 77);
}

static void loops_conditionals_and_calls_share_registers(void **state)
{
	/* Function 3 adds r1.y to r1.x, but returns early if r1.y is 2. */
	run_amdil(format_kernel(
			  OUT_ARG,
			  "whileloop\nieq r2.x, r1.y, r0.x\nbreak_logicalnz r2.x\n"
			  "iadd r1.y, r1.y, l0.y\ncall 3\nendloop\n"
			  "whileloop\niadd r1.z, r1.z, l0.z\nilt r2.x, r1.z, r0.x\nbreak_logicalz "
			  "r2.x\n"
			  "if_logicalz r0.y\nelse\nbreak\nendif\nendloop\n"
			  "whileloop\nif_logicalz r0.x\nmov r1.w, l0.w\nelse\nmov r1.w, "
			  "l0.y\nendif\nbreak\nendloop\n" STORE(
				  "xyzw", "r1") "ret\nendfunc\n"
						"func 3\nieq r2.x, r1.y, l0.z\nif_logicalnz "
						"r2.x\nret_dyn\nendif\niadd r1.x, r1.x, r1.y\n"),
		  make_range_1d(5, 5), ARGS(BUFFER(out)));
	assert_words_equal(out, 0, 0, 2, 4, 1, 1, 2, 1, 1, 2, 2, 1, 4, 3, 4, 1, 8, 4, 4, 1);
}

static void lds_addresses_select_variables_or_arguments(void **state)
{
	/* Each work-item stores in three regions, and reads what its neighbour stored. */
	run_amdil(format_kernel(OUT_ARG ";pointer:a:u32:1:1:16:hl:1:16:RW\n;pointer:b:u32:1:1:32:"
					"hl:1:16:RW\n;memory:hwlocal:32\n",
				"dcl_lds_id(1) 32768\ndcl_num_thread_per_group 2\ndcl_literal l1, "
				"100, 200, 300, 16\n"
				"mov r1.x, l0.x\nmov r1.y, cb1[1].x\nmov r1.z, cb1[2].x\n"
				"imad r2.xyz, r0.x, l1.w, r1\niadd r3, l1, r0.x\n"
				"lds_store_id(1) r2.x, r3.x\nlds_store_id(1) r2.y, r3.y\n"
				"lds_store_vec_id(1) mem0.xy, r2.z, r3.zw, r3.zw\n"
				"fence_threads_lds\nfence_lds_memory\n"
				"ixor r2.xyz, r2, l1.w\nlds_load_vec_id(1) r4.xy, r2.z, r2.z\nmov "
				"r4.zw, r4.00xy\n"
				"lds_load_id(1) r5.x, r2.y\nmov r4.y, r5.x\nlds_load_id(1) r4.x, "
				"r2.x\n" STORE("xyzw", "r4")),
		  make_range_1d(2, 0), ARGS(BUFFER(out), LOCAL(32), LOCAL(32)));
	assert_words_equal(out, 101, 201, 301, 17, 100, 200, 300, 16);
}

static void narrow_loads_extend_their_values(void **state)
{
	run_once(OUT_ARG,
		 "dcl_lds_id(1) 4\ndcl_literal l1, 0x1239876, 0x123f5, 0, 0\nlds_store_id(1) l0.x, "
		 "l0.x\n"
		 "lds_store_short_id(1) l0.z, l1.x\nlds_store_byte_id(1) l0.y, l1.y\n"
		 "lds_load_ubyte_id(1) r2.x, l0.y\nmov r1.y, r2.x\nlds_load_short_id(1) r2.x, "
		 "l0.z\nmov r1.z, r2.x\n"
		 "lds_load_ushort_id(1) r2.x, l0.z\nmov r1.w, r2.x\nlds_load_byte_id(1) r1.x, "
		 "l0.y\n" STORE(
			 "xyzw",
			 "r1") "iadd r2.x, r0.w, l0.w\nuav_byte_load_id(9) r1.x, r2.x\n"
			       "lds_load_id(1) r2.x, l0.x\nmov r1.y, r2.x\n" NEXT_ELEMENT STORE(
				       "xy", "r1"),
		 ARGS(BUFFER(out)));
	assert_words_equal(out, 0xfffffff5, 0xf5, 0xffff9876, 0x9876, 0xfffffff5, 0x9876f500);
}

static void atomics_count_every_work_item(void **state)
{
	/* 8 increments that wrap after 4 leave 3, and the next one returns that. */
	run_amdil(format_kernel(OUT_ARG,
				"dcl_lds_id(1) 4\nlds_store_id(1) l0.x, l0.x\nfence_threads_lds\n"
				"lds_inc_id(1) l0.x, l0.w\nfence_threads_lds\n"
				"if_logicalz vTidInGrp.x\nlds_read_inc_id(1) r1.x, l0.x, l0.w\n"
				"uav_add_id(9) cb1[0].x, r1.x\nendif\n"),
		  make_range_1d(8000, 8), ARGS(BUFFER(memset(out, 0, sizeof(out)))));
	assert_int_equal(out[0][0], 3000);
}

static void a_private_uav_belongs_to_one_work_item(void **state)
{
	run_amdil(format_kernel(OUT_ARG,
				"dcl_typeless_uav_id(8)_stride(4)_length(16)_access(private)\n"
				"iadd r1, l0, r0.x\nuav_raw_store_id(8) mem0, l0.x, "
				"r1\nfence_threads_memory\n"
				"imul r2.x, r0.x, l0.w\nuav_raw_load_id(8) r1.x, r2.x\nmov "
				"r1.x000, r1\n" STORE("xyzw", "r1")),
		  make_range_1d(3, 3), ARGS(BUFFER(out)));
	assert_words_equal(out, 0, 0, 0, 0, 2, 0, 0, 0, 4, 0, 0, 0);
}

static void constant_data_is_zero_out_of_range(void **state)
{
	run_amdil(format_kernel(OUT_ARG, ";#DATASTART:2:48\n;#i32:16:2:a:ffffffff\n;#i16:24:2:1:2\n"
					 ";#double:32:1:3ff0000000000000\n;#DATAEND:2\n"
					 "dcl_cb cb2[3]\n" STORE("xyzw", "cb2[r0.x + 1]")),
		  make_range_1d(4, 4), ARGS(BUFFER(memset(out, 1, sizeof(out)))));
	assert_words_equal(out, 10, UINT32_MAX, 0x20001, 0, 0, 0x3ff00000, 0, 0, 0, 0, 0, 0, 0, 0,
			   0, 0);
}

static void accesses_of_a_volatile_argument_are_volatile(void **state)
{
	aclBinary *binary = create_amdil_binary(
		"gfx900", format_kernel(OUT_ARG ";pointer:a:u32:1:1:16:uav:10:4:RW:1:0\n;pointer:b:"
						"u32:1:1:32:hl:1:4:RW:1:0\n",
					"dcl_lds_id(1) 32768\nuav_raw_load_id(10) r1.x, cb1[1].x\n"
					"lds_store_id(1) cb1[2].x, r1.x\n" STORE("xy", "r1")));
	const char *ir;

	compile_binary(binary, "", ACL_TYPE_AMDIL_TEXT, ACL_TYPE_LLVMIR_TEXT);
	ir = aclRetrieveType(cl, binary, nullptr, nullptr, ACL_TYPE_LLVMIR_TEXT, nullptr);
	assert_has_text(ir, "load volatile i32");
	assert_has_text(ir, "store volatile i32");
	assert_has_text(ir, "store <2 x i32>");
	aclBinaryFini(binary);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sources_are_read_before_the_destination_is_written),
		cmocka_unit_test(dispatch_registers_describe_the_range),
		cmocka_unit_test(values_occupy_consecutive_lanes_of_cb1),
		cmocka_unit_test(only_a_null_pointer_equals_zero),
		cmocka_unit_test(loops_conditionals_and_calls_share_registers),
		cmocka_unit_test(lds_addresses_select_variables_or_arguments),
		cmocka_unit_test(narrow_loads_extend_their_values),
		cmocka_unit_test(atomics_count_every_work_item),
		cmocka_unit_test(a_private_uav_belongs_to_one_work_item),
		cmocka_unit_test(accesses_of_a_volatile_argument_are_volatile),
		cmocka_unit_test(constant_data_is_zero_out_of_range),
	};

	return run_with_compiler(tests);
}
