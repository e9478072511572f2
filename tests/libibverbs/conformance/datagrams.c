/* Unreliable datagrams (9.8.3), and multicast. */
#include "groups.h"
#include "qp_pair.h"

static const union ibv_gid mcast_gid = { { 0xff, 0x12, [15] = 0x42 } };
enum { MCAST_LID = 0xc001 };

static uint32_t get_port_mtu(struct ibv_context *context)
{
	struct ibv_port_attr port;

	assert_int_equal(ibv_query_port(context, TEST_PORT, &port), 0);
	return 128 << port.active_mtu;
}

static void payload_is_received_after_the_grh(void **state)
{
	struct qp_pair *pair = *state;
	uint32_t size = get_port_mtu(pair->a->context);
	struct ibv_sge sge = endpoint_make_sge(pair->a, 0, size);
	struct ibv_send_wr wr = build_send_wr(pair, IBV_WR_SEND_WITH_IMM, &sge);
	struct ibv_wc wc;

	fill_pattern(pair->a->buffer, size, 1);
	wr.imm_data = 77;
	qp_pair_post_recv(pair, GRH_SIZE + size);
	post_send(pair->qp_a, wr);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	wc = expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	assert_int_equal(wc.byte_len, GRH_SIZE + size);
	assert_int_equal(wc.src_qp, pair->qp_a->qp_num);
	assert_int_equal(wc.imm_data, 77);
	assert_int_equal(wc.wc_flags & (IBV_WC_GRH | IBV_WC_WITH_IMM),
			 IBV_WC_GRH | IBV_WC_WITH_IMM);
	assert_true(has_pattern(pair->b->buffer + GRH_SIZE, size, 1));
}

static void ah_from_wc_addresses_the_sender(void **state)
{
	struct qp_pair *pair = *state;
	struct qp_pair reversed = { pair->b, pair->a, pair->qp_b, pair->qp_a };
	struct ibv_wc wc;

	qp_pair_post_recv(pair, GRH_SIZE);
	qp_pair_post_send(pair, IBV_WR_SEND, 0);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	wc = expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	reversed.ah = ibv_create_ah_from_wc(pair->b->pd, &wc, (struct ibv_grh *)pair->b->buffer,
					    TEST_PORT);
	assert_non_null(reversed.ah);
	qp_pair_post_recv(&reversed, GRH_SIZE);
	qp_pair_post_send(&reversed, IBV_WR_SEND, 0);
	assert_int_equal(expect_completion(pair->a->cq, RECEIVE_ID, IBV_WC_SUCCESS).src_qp,
			 pair->qp_b->qp_num);
	expect_completion(pair->b->cq, SEND_ID, IBV_WC_SUCCESS);
	assert_int_equal(ibv_destroy_ah(reversed.ah), 0);
}

static void send_datagram(struct qp_pair *pair, struct ibv_ah *ah, uint32_t qpn, uint32_t qkey,
			  uint32_t size)
{
	struct ibv_sge sge = endpoint_make_sge(pair->a, 0, size);
	struct ibv_send_wr wr = build_send_wr(pair, IBV_WR_SEND, &sge);

	wr.wr.ud = (typeof(wr.wr.ud)){ ah, qpn, qkey };
	post_send(pair->qp_a, wr);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
}

static void wrong_qkey_or_qpn_is_silently_dropped(void **state)
{
	struct qp_pair *pair = *state;

	qp_pair_post_recv(pair, 100);
	send_datagram(pair, pair->ah, pair->qp_b->qp_num, TEST_QKEY + 1, 1);
	send_datagram(pair, pair->ah, pair->qp_b->qp_num + 1000, TEST_QKEY, 2);
	send_datagram(pair, pair->ah, 0xabcdef, TEST_QKEY, 3);
	send_datagram(pair, pair->ah, pair->qp_b->qp_num, TEST_QKEY, 4);
	assert_int_equal(expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS).byte_len,
			 GRH_SIZE + 4);
}

/* 10.2.5 */
static void qkey_high_bit_selects_the_qp_context_qkey(void **state)
{
	struct qp_pair *pair = *state;

	if (!is_requirement_enforced("sends a Q_Key with the high bit set unchanged (10.2.5)"))
		return;
	qp_pair_post_recv(pair, 100);
	send_datagram(pair, pair->ah, pair->qp_b->qp_num, 0x80000000, 1);
	expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS);
}

static void datagram_without_a_posted_receive_is_dropped(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_qp *barrier_qp = endpoint_create_qp(pair->b, IBV_QPT_UD, nullptr);

	connect_qp(barrier_qp, &pair->a->address, 0);
	assert_int_equal(try_post_recv(barrier_qp, 1, endpoint_make_sge(pair->b, 0, 100)), 0);
	send_datagram(pair, pair->ah, pair->qp_b->qp_num, TEST_QKEY, 1);
	send_datagram(pair, pair->ah, barrier_qp->qp_num, TEST_QKEY, 2);
	expect_completion(pair->b->cq, 1, IBV_WC_SUCCESS);
	qp_pair_post_recv(pair, 100);
	send_datagram(pair, pair->ah, pair->qp_b->qp_num, TEST_QKEY, 3);
	assert_int_equal(expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS).byte_len,
			 GRH_SIZE + 3);
	assert_int_equal(ibv_destroy_qp(barrier_qp), 0);
}

static void receive_too_short_for_the_grh_fails(void **state)
{
	struct qp_pair *pair = *state;

	qp_pair_post_recv(pair, GRH_SIZE + 7);
	qp_pair_post_send(pair, IBV_WR_SEND, 8);
	expect_completion(pair->a->cq, SEND_ID, IBV_WC_SUCCESS);
	expect_local_error(pair->b->cq, RECEIVE_ID, IBV_WC_LOC_LEN_ERR);
}

static void datagram_longer_than_the_mtu_fails(void **state)
{
	struct qp_pair *pair = *state;

	qp_pair_post_send(pair, IBV_WR_SEND, get_port_mtu(pair->a->context) + 1);
	expect_completion(
		pair->a->cq, SEND_ID,
		is_requirement_enforced("silently drops a datagram longer than the MTU (11.6.2)")
			? IBV_WC_LOC_LEN_ERR
			: IBV_WC_SUCCESS);
}

static void attach_mcast_validates_arguments_and_blocks_destroy_qp(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_qp *rc_qp = endpoint_create_qp(pair->a, IBV_QPT_RC, nullptr);

	assert_int_equal(ibv_attach_mcast(rc_qp, &mcast_gid, MCAST_LID), EINVAL);
	assert_int_equal(ibv_attach_mcast(pair->qp_a, &pair->a->address.grh.dgid, MCAST_LID),
			 EINVAL);
	assert_int_equal(ibv_detach_mcast(pair->qp_a, &mcast_gid, MCAST_LID), EINVAL);
	assert_int_equal(ibv_attach_mcast(pair->qp_a, &mcast_gid, MCAST_LID), 0);
	assert_int_equal(ibv_attach_mcast(pair->qp_a, &mcast_gid, MCAST_LID), 0);
	assert_int_equal(ibv_destroy_qp(pair->qp_a), EBUSY);
	assert_int_equal(ibv_detach_mcast(pair->qp_a, &mcast_gid, MCAST_LID), 0);
	assert_int_equal(ibv_destroy_qp(rc_qp), 0);
}

static void multicast_is_delivered_once_per_attached_qp(void **state)
{
	struct qp_pair *pair = *state;
	struct ibv_ah_attr ah_attr = pair->a->address;
	uint32_t first_qpn, second_qpn;
	struct ibv_qp *second_qp;
	struct ibv_ah *ah;

	if (!is_requirement_enforced("does not loop multicast back on the guest's dummy interface"))
		return;
	ah_attr.grh.dgid = mcast_gid;
	ah_attr.dlid = MCAST_LID;
	assert_non_null(ah = ibv_create_ah(pair->a->pd, &ah_attr));
	second_qp = endpoint_create_qp(pair->b, IBV_QPT_UD, nullptr);
	connect_qp(second_qp, &ah_attr, 0);
	for (int i = 0; i < 2; i++) {
		qp_pair_post_recv(pair, 100);
		assert_int_equal(
			try_post_recv(second_qp, RECEIVE_ID, endpoint_make_sge(pair->b, 100, 100)),
			0);
	}
	send_datagram(pair, ah, 0xffffff, TEST_QKEY, 1);
	assert_int_equal(ibv_attach_mcast(pair->qp_b, &mcast_gid, MCAST_LID), 0);
	assert_int_equal(ibv_attach_mcast(second_qp, &mcast_gid, MCAST_LID), 0);
	send_datagram(pair, ah, 0xffffff, TEST_QKEY, 2);
	first_qpn = expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS).qp_num;
	second_qpn = expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS).qp_num;
	assert_int_equal(MIN(first_qpn, second_qpn), MIN(pair->qp_b->qp_num, second_qp->qp_num));
	assert_int_equal(MAX(first_qpn, second_qpn), MAX(pair->qp_b->qp_num, second_qp->qp_num));
	assert_memory_equal(&((struct ibv_grh *)pair->b->buffer)->dgid, &mcast_gid,
			    sizeof(mcast_gid));
	assert_int_equal(ibv_detach_mcast(pair->qp_b, &mcast_gid, MCAST_LID), 0);
	send_datagram(pair, ah, 0xffffff, TEST_QKEY, 3);
	assert_int_equal(expect_completion(pair->b->cq, RECEIVE_ID, IBV_WC_SUCCESS).qp_num,
			 second_qp->qp_num);
	expect_empty_cq(pair->b->cq);
	assert_int_equal(ibv_detach_mcast(second_qp, &mcast_gid, MCAST_LID), 0);
	assert_int_equal(ibv_destroy_qp(second_qp), 0);
	assert_int_equal(ibv_destroy_ah(ah), 0);
}

int run_datagram_tests(void)
{
	const struct CMUnitTest tests[] = {
		qp_pair_test(UD, payload_is_received_after_the_grh),
		qp_pair_test(UD, ah_from_wc_addresses_the_sender),
		qp_pair_test(UD, wrong_qkey_or_qpn_is_silently_dropped),
		qp_pair_test(UD, qkey_high_bit_selects_the_qp_context_qkey),
		qp_pair_test(UD, datagram_without_a_posted_receive_is_dropped),
		qp_pair_test(UD, receive_too_short_for_the_grh_fails),
		qp_pair_test(UD, datagram_longer_than_the_mtu_fails),
		qp_pair_test(UD, attach_mcast_validates_arguments_and_blocks_destroy_qp),
		qp_pair_test(UD, multicast_is_delivered_once_per_attached_qp),
	};

	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
