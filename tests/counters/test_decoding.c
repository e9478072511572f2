/* Rates, saturation, and the link speeds that ibsim cannot simulate. */
#include "understudy/counters/counter.h"
#include "understudy/counters/link.h"

#include <support/support.h>

constexpr enum counter_index LINK_DOWNED = INDEX_IB_PC_EXT_LINK_DOWNED_F;

static struct sample create_sample(uint8_t link_downed_count, double time_s)
{
	struct mad_batch_request response = { .attribute_id = IB_GSI_PORT_COUNTERS,
					      .data[7] = link_downed_count };
	struct sample sample = {};

	sample_store_response(&sample, &response, time_s);
	return sample;
}

static void expect_rate(struct sample previous, struct sample current, enum rate_state state,
			double per_second)
{
	struct rate rate = sample_compute_rate(&previous, &current, LINK_DOWNED);

	assert_int_equal(rate.state, state);
	assert_true(rate.per_second == per_second);
}

static void a_rate_is_the_increase_per_second(void **state)
{
	expect_rate(create_sample(10, 100), create_sample(20, 104), RATE_VALID, 2.5);
}

static void a_delayed_extended_response_does_not_change_a_basic_rate(void **state)
{
	struct mad_batch_request extended = { .attribute_id = IB_GSI_PORT_COUNTERS_EXT };
	struct sample current = create_sample(20, 104);

	sample_store_response(&current, &extended, 106);
	expect_rate(create_sample(10, 100), current, RATE_VALID, 2.5);
}

static void a_reset_counter_counts_from_zero(void **state)
{
	expect_rate(create_sample(10, 100), create_sample(6, 104), RATE_RESET, 1.5);
	expect_rate(create_sample(255, 100), create_sample(0, 104), RATE_RESET, 0);
}

static void a_saturated_counter_has_no_rate(void **state)
{
	expect_rate(create_sample(10, 100), create_sample(255, 104), RATE_SATURATED, 0);
}

static void an_unread_counter_has_no_rate(void **state)
{
	expect_rate((struct sample){}, create_sample(20, 104), RATE_UNKNOWN, 0);
	expect_rate(create_sample(10, 100), (struct sample){}, RATE_UNKNOWN, 0);
}

static void each_counter_saturates_at_its_own_width(void **state)
{
	struct mad_batch_request response = { .attribute_id = IB_GSI_PORT_COUNTERS,
					      .data[5] = 0xff,
					      .data[19] = 0xfe };
	struct sample sample = {};

	sample_store_response(&sample, &response, 0);
	assert_int_equal(sample.states[INDEX_IB_PC_EXT_ERR_SYM_F], VALUE_VALID);
	assert_int_equal(sample.states[INDEX_IB_PC_EXT_ERR_LOCALINTEG_F], VALUE_SATURATED);
	assert_int_equal(sample.states[INDEX_IB_PC_EXT_ERR_EXCESS_OVR_F], VALUE_VALID);
}

static void the_highest_supported_speed_field_applies(void **state)
{
	ibnd_node_t node = { .type = IB_NODE_CA };
	ibnd_port_t port = { .node = &node };

	mad_set_field(port.info, 0, IB_PORT_LINK_SPEED_ACTIVE_F, 4);
	mad_set_field(port.info, 0, IB_PORT_LINK_SPEED_EXT_ACTIVE_F, 8);
	mad_set_field(port.info, 0, IB_PORT_LINK_SPEED_EXT_ACTIVE_2_F, 1);
	mad_set_field(port.info, 0, IB_PORT_STATE_F, 1);
	assert_null(link_get_speed(&port));
	mad_set_field(port.info, 0, IB_PORT_STATE_F, 4);
	assert_string_equal(link_get_speed(&port), "QDR");
	mad_set_field(port.ext_info, 0, IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F, 1);
	assert_string_equal(link_get_speed(&port), "FDR10");
	mad_set_field(port.info, 0, IB_PORT_CAPMASK_F, 0xc000);
	assert_string_equal(link_get_speed(&port), "NDR");
	mad_set_field(port.info, 0, IB_PORT_CAPMASK2_F, 0x0800);
	assert_string_equal(link_get_speed(&port), "XDR");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_rate_is_the_increase_per_second),
		cmocka_unit_test(a_delayed_extended_response_does_not_change_a_basic_rate),
		cmocka_unit_test(a_reset_counter_counts_from_zero),
		cmocka_unit_test(a_saturated_counter_has_no_rate),
		cmocka_unit_test(an_unread_counter_has_no_rate),
		cmocka_unit_test(each_counter_saturates_at_its_own_width),
		cmocka_unit_test(the_highest_supported_speed_field_applies),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
