/* Compares the enum name and rate conversion functions with the original's. */
#include "support/support.h"

#include <dlfcn.h>
#include <infiniband/verbs.h>

static void *original;

static void expect_names(const char *function_name, int newest_value)
{
	const char *(*actual_fn)(int) = dlsym(RTLD_DEFAULT, function_name);
	const char *(*reference_fn)(int) = dlsym(original, function_name);

	assert_non_null(actual_fn);
	assert_non_null(reference_fn);
	assert_true(actual_fn != reference_fn);
	for (int value = -300; value < 300; value++)
		if (value != newest_value)
			assert_string_equal(actual_fn(value), reference_fn(value));
	assert_string_not_equal(actual_fn(newest_value), "unknown");
}

static void every_value_has_the_originals_name(void **state)
{
	expect_names("ibv_wc_status_str", IBV_WC_TM_RNDV_INCOMPLETE);
	expect_names("ibv_event_type_str", IBV_EVENT_DEVICE_SPEED_CHANGE);
	expect_names("ibv_port_state_str", IBV_PORT_ACTIVE_DEFER);
	expect_names("ibv_node_type_str", IBV_NODE_UNSPECIFIED);
}

static void unassigned_opcodes_are_named_unknown(void **state)
{
	assert_string_equal(ibv_wr_opcode_str(IBV_WR_SEND_WITH_INV), "send-with-inv");
	for (int opcode = IBV_WR_DRIVER1 + 1; opcode < IBV_WR_FLUSH; opcode++)
		assert_string_equal(ibv_wr_opcode_str(opcode), "unknown");
}

static void rate_conversions_match_the_original(void **state)
{
	int (*to_mbps)(int) = dlsym(original, "ibv_rate_to_mbps");
	int (*to_mult)(int) = dlsym(original, "ibv_rate_to_mult");

	for (int rate = -5; rate < 300; rate++) {
		assert_int_equal(ibv_rate_to_mbps(rate), to_mbps(rate));
		if (to_mult(rate) != -1 || to_mbps(rate) == -1)
			assert_int_equal(ibv_rate_to_mult(rate), to_mult(rate));
	}
}

static void rate_conversions_round_trip(void **state)
{
	for (int rate = IBV_RATE_2_5_GBPS; rate <= IBV_RATE_1200_GBPS; rate++) {
		assert_int_equal(mbps_to_ibv_rate(ibv_rate_to_mbps(rate)), rate);
		if (ibv_rate_to_mult(rate) != -1)
			assert_int_equal(mult_to_ibv_rate(ibv_rate_to_mult(rate)), rate);
	}
	for (int invalid_rate = -5; invalid_rate <= 0; invalid_rate++) {
		assert_int_equal(mbps_to_ibv_rate(invalid_rate), IBV_RATE_MAX);
		assert_int_equal(mult_to_ibv_rate(invalid_rate), IBV_RATE_MAX);
	}
}

/* The original's ibv_rate_to_mult() does not convert the last four rates. */
static void integer_multiples_of_the_base_rate_convert(void **state)
{
	static const int gbps[][2] = {
		{ IBV_RATE_50_GBPS, 50 },   { IBV_RATE_400_GBPS, 400 }, { IBV_RATE_25_GBPS, 25 },
		{ IBV_RATE_100_GBPS, 100 }, { IBV_RATE_200_GBPS, 200 }, { IBV_RATE_300_GBPS, 300 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(gbps); i++)
		assert_int_equal(ibv_rate_to_mult(gbps[i][0]), gbps[i][1] * 2 / 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_value_has_the_originals_name),
		cmocka_unit_test(unassigned_opcodes_are_named_unknown),
		cmocka_unit_test(rate_conversions_match_the_original),
		cmocka_unit_test(rate_conversions_round_trip),
		cmocka_unit_test(integer_multiples_of_the_base_rate_convert),
	};

	require_library_loaded_from("libibverbs.so.1", OUR_LIBDIR);
	original = open_original_library("libibverbs.so.1");
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
