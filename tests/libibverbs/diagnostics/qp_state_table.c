/* Compares the state table with the kernel's: Soft-RoCE must accept exactly the valid masks. */
#include "abi/qp_state_table.h"

#include "expect.h"

static void move_qp_to_state(struct endpoint *endpoint, struct ibv_qp *qp, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { IBV_QPS_RESET };
	enum ibv_qp_state last_state =
		state == IBV_QPS_ERR ? IBV_QPS_INIT : MIN(state, IBV_QPS_RTS);

	assert_int_equal(ibv_modify_qp(qp, &attr, IBV_QP_STATE), 0);
	if (state != IBV_QPS_RESET)
		assert_int_equal(ibv_modify_qp(qp, &attr,
					       prepare_transition(endpoint, qp, last_state, &attr)),
				 0);
	attr.qp_state = state;
	if (state != last_state)
		assert_int_equal(ibv_modify_qp(qp, &attr, IBV_QP_STATE), 0);
}

static void compare_transition(struct endpoint *endpoint, struct ibv_qp *qp, enum ibv_qp_state from,
			       enum ibv_qp_state to)
{
	struct qp_transition transition = qp_transition_lookup(qp->qp_type, from, to);
	bool was_accepted = true;

	/* Bit 0, IBV_QP_STATE, is always set, so the first iteration tests the required mask. */
	for (unsigned int bit = 1; bit <= IBV_QP_DEST_QPN; bit <<= 1) {
		unsigned int mask = (transition.required ^ bit) | IBV_QP_STATE;
		struct ibv_qp_attr attr;

		/* RoCE has no alternate path. */
		if (bit == IBV_QP_ALT_PATH)
			continue;
		if (was_accepted)
			move_qp_to_state(endpoint, qp, from);
		init_transition_attr(&attr, qp->qp_type, to, &endpoint->address, qp->qp_num);
		attr.cur_qp_state = from;
		was_accepted = !ibv_modify_qp(qp, &attr, mask);
		if (was_accepted != qp_transition_is_valid_mask(transition, mask))
			fail_msg("ibv_modify_qp %s qp_type %d, state %d to %d, attr_mask %#x, but "
				 "the state table does not",
				 was_accepted ? "accepts" : "rejects", qp->qp_type, from, to, mask);
	}
}

/* No verb enters SQE, and Soft-RoCE rejects leaving SQD until the send queue has drained. */
static void state_table_matches_the_kernel(void **state)
{
	static const enum ibv_qp_state start_states[] = { IBV_QPS_RESET, IBV_QPS_INIT, IBV_QPS_RTR,
							  IBV_QPS_RTS, IBV_QPS_ERR };

	for (enum ibv_qp_type type = IBV_QPT_RC; type <= IBV_QPT_UD; type++) {
		struct ibv_qp *qp = endpoint_create_qp(*state, type, nullptr);

		for (size_t i = 0; i < ARRAY_SIZE(start_states); i++)
			for (enum ibv_qp_state to = IBV_QPS_RESET; to <= IBV_QPS_ERR; to++)
				if (to != IBV_QPS_SQD || start_states[i] != IBV_QPS_RTS)
					compare_transition(*state, qp, start_states[i], to);
		assert_int_equal(ibv_destroy_qp(qp), 0);
	}
}

/* ibv_modify_qp(3) lists these for the types that Soft-RoCE lacks. */
static void raw_packet_needs_only_its_port(void **state)
{
	assert_int_equal(
		qp_transition_lookup(IBV_QPT_RAW_PACKET, IBV_QPS_RESET, IBV_QPS_INIT).required,
		IBV_QP_PORT);
	assert_int_equal(
		qp_transition_lookup(IBV_QPT_RAW_PACKET, IBV_QPS_INIT, IBV_QPS_RTR).required, 0);
	assert_int_equal(
		qp_transition_lookup(IBV_QPT_RAW_PACKET, IBV_QPS_RTR, IBV_QPS_RTS).required, 0);
}

static void unknown_states_are_illegal(void **state)
{
	assert_false(qp_transition_lookup(IBV_QPT_RC, IBV_QPS_UNKNOWN, IBV_QPS_RESET).legal);
	assert_false(qp_transition_lookup(IBV_QPT_DRIVER, IBV_QPS_RTS, -1).legal);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		endpoint_test(state_table_matches_the_kernel),
		cmocka_unit_test(raw_packet_needs_only_its_port),
		cmocka_unit_test(unknown_states_are_illegal),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
