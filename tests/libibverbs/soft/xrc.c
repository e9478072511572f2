/* XRC (IBTA annex A14), which Soft-RoCE lacks. */
#include "peer_process.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static int domain_file;

struct member {
	struct endpoint *endpoint;
	struct ibv_xrcd *xrcd;
	struct ibv_srq *srq;
	uint32_t srqn;
};

static struct ibv_xrcd *open_domain(struct ibv_context *context, int fd, int oflags)
{
	return ibv_open_xrcd(
		context, &(struct ibv_xrcd_init_attr){
				 IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS, fd, oflags });
}

/* With an SRQ that has eight receives. */
static struct member open_member(int fd)
{
	struct member member = { endpoint_open("soft0") };
	struct ibv_srq_init_attr_ex attr = {
		.attr = { 8, 1 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TM - 1,
		.srq_type = IBV_SRQT_XRC,
		.pd = member.endpoint->pd,
		.cq = member.endpoint->cq,
	};

	assert_non_null(attr.xrcd = member.xrcd =
				open_domain(member.endpoint->context, fd, O_CREAT));
	assert_non_null(member.srq = ibv_create_srq_ex(member.endpoint->context, &attr));
	assert_int_equal(ibv_get_srq_num(member.srq, &member.srqn), 0);
	for (int i = 0; i < 8; i++)
		post_srq_recv(member.srq, RECEIVE_ID,
			      endpoint_make_sge(member.endpoint, 0, ENDPOINT_BUFFER_SIZE));
	return member;
}

static void close_member(struct member *member)
{
	assert_int_equal(ibv_close_xrcd(member->xrcd), EBUSY);
	assert_int_equal(ibv_destroy_srq(member->srq), 0);
	assert_int_equal(ibv_close_xrcd(member->xrcd), 0);
	endpoint_close(member->endpoint);
}

static struct ibv_qp *create_target(const struct member *member, uint32_t sender)
{
	struct ibv_qp_init_attr_ex attr = { .qp_type = IBV_QPT_XRC_RECV,
					    .comp_mask = IBV_QP_INIT_ATTR_XRCD,
					    .xrcd = member->xrcd };
	struct ibv_qp *qp = ibv_create_qp_ex(member->endpoint->context, &attr);

	assert_non_null(qp);
	connect_qp_with_overrides(qp, &member->endpoint->address, sender,
				  (struct attr_overrides){ .last_state = IBV_QPS_RTR });
	return qp;
}

static struct ibv_qp *open_target(const struct member *member, uint32_t qpn)
{
	return ibv_open_qp(member->endpoint->context,
			   &(struct ibv_qp_open_attr){ IBV_QP_OPEN_ATTR_RESERVED - 1, qpn,
						       member->xrcd, nullptr, IBV_QPT_XRC_RECV });
}

static void connect_sender(const struct member *member, struct ibv_qp *sender, uint32_t target)
{
	connect_qp_with_overrides(sender, &member->endpoint->address, target,
				  (struct attr_overrides){ .timeout = 8 });
}

static void send_to(const struct member *member, struct ibv_qp *sender, uint32_t srqn,
		    uint32_t length)
{
	struct ibv_sge sge = endpoint_make_sge(member->endpoint, 0, length);

	post_send(sender, (struct ibv_send_wr){ SEND_ID, nullptr, &sge, 1, IBV_WR_SEND,
						IBV_SEND_SIGNALED, .qp_type.xrc = { srqn } });
}

static void domain_exists_while_a_process_has_it_open(void **state)
{
	struct ibv_context *context = ((struct endpoint *)*state)->context;
	struct ibv_xrcd *first, *second;

	assert_null(open_domain(context, domain_file, 0));
	assert_non_null(first = open_domain(context, domain_file, O_CREAT | O_EXCL));
	assert_null(open_domain(context, domain_file, O_CREAT | O_EXCL));
	assert_non_null(second = open_domain(context, domain_file, 0));
	assert_int_equal(ibv_close_xrcd(first), 0);
	assert_null(open_domain(context, domain_file, O_CREAT | O_EXCL));
	assert_int_equal(ibv_close_xrcd(second), 0);
	assert_null(open_domain(context, domain_file, 0));
	assert_null(open_domain(context, 9999, O_CREAT));
	assert_int_equal(errno, EBADF);
}

static void run_receiver(int fd)
{
	struct member member = open_member(domain_file);
	uint32_t target;

	sync_send(fd, member.srqn);
	target = sync_receive(fd);
	for (uint32_t length = 1; length <= 3; length++) {
		struct ibv_wc wc =
			expect_completion(member.endpoint->cq, RECEIVE_ID, IBV_WC_SUCCESS);

		assert_int_equal(wc.byte_len, length * 20000);
		assert_int_equal(wc.qp_num, target);
	}
	assert_true(has_pattern(member.endpoint->buffer, 60000, 1));
	close_member(&member);
}

static void one_connection_reaches_the_srqs_of_several_processes(void **state)
{
	struct peer_process listeners[] = { peer_start(run_receiver), peer_start(run_receiver) };
	struct member member = open_member(domain_file);
	struct ibv_qp *sender = endpoint_create_qp(member.endpoint, IBV_QPT_XRC_SEND, nullptr);
	struct ibv_qp *target = create_target(&member, sender->qp_num);
	uint32_t numbers[2];

	connect_sender(&member, sender, target->qp_num);
	fill_pattern(member.endpoint->buffer, ENDPOINT_BUFFER_SIZE, 1);
	for (int i = 0; i < 2; i++) {
		numbers[i] = sync_receive(listeners[i].fd);
		sync_send(listeners[i].fd, target->qp_num);
	}
	for (int i = 0; i < 6; i++)
		send_to(&member, sender, numbers[i % 2], (i / 2 + 1) * 20000);
	for (int i = 0; i < 6; i++)
		expect_completion(member.endpoint->cq, SEND_ID, IBV_WC_SUCCESS);
	for (int i = 0; i < 2; i++)
		peer_finish(listeners[i]);
	assert_int_equal(ibv_destroy_qp(sender), 0);
	assert_int_equal(ibv_destroy_qp(target), 0);
	close_member(&member);
}

static void run_creator(int fd)
{
	struct member member = open_member(domain_file);
	struct ibv_qp *target = create_target(&member, sync_receive(fd));

	sync_send(fd, target->qp_num);
	sync_receive(fd);
	expect_event(member.endpoint->context, IBV_EVENT_QP_REQ_ERR, target);
	assert_int_equal(get_qp_state(target), IBV_QPS_ERR);
	assert_int_equal(ibv_destroy_qp(target), 0);
	close_member(&member);
}

/* Returns a QP that is connected to the creator's, whose number goes to `target`. */
static struct ibv_qp *connect_to_creator(const struct member *member, struct peer_process peer,
					 uint32_t *target)
{
	struct ibv_qp *sender = endpoint_create_qp(member->endpoint, IBV_QPT_XRC_SEND, nullptr);

	sync_send(peer.fd, sender->qp_num);
	*target = sync_receive(peer.fd);
	connect_sender(member, sender, *target);
	send_to(member, sender, member->srqn, 8);
	expect_completion(member->endpoint->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	expect_completion(member->endpoint->cq, SEND_ID, IBV_WC_SUCCESS);
	return sender;
}

static void receive_qp_lives_as_long_as_any_who_has_it_open(void **state)
{
	struct peer_process peer = peer_start(run_creator);
	struct member member = open_member(domain_file), foreign_member = open_member(-1);
	uint32_t number;
	struct ibv_qp *sender = connect_to_creator(&member, peer, &number);
	struct ibv_qp *target = open_target(&member, number);

	assert_non_null(target);
	assert_null(open_target(&foreign_member, number));
	assert_int_equal(get_qp_state(target), IBV_QPS_RTR);
	peer_kill(peer);
	send_to(&member, sender, member.srqn, 8);
	expect_completion(member.endpoint->cq, RECEIVE_ID, IBV_WC_SUCCESS);
	expect_completion(member.endpoint->cq, SEND_ID, IBV_WC_SUCCESS);
	assert_int_equal(ibv_destroy_qp(target), 0);
	send_to(&member, sender, member.srqn, 8);
	expect_completion(member.endpoint->cq, SEND_ID, IBV_WC_RETRY_EXC_ERR);
	assert_null(open_target(&member, number));
	assert_int_equal(ibv_destroy_qp(sender), 0);
	close_member(&foreign_member);
	close_member(&member);
}

static void srq_of_another_domain_fails_the_receive_qp(void **state)
{
	struct peer_process peer = peer_start(run_creator);
	struct member member = open_member(domain_file), foreign_member = open_member(-1);
	uint32_t number;
	struct ibv_qp *sender = connect_to_creator(&member, peer, &number);

	send_to(&member, sender, foreign_member.srqn, 8);
	expect_completion(member.endpoint->cq, SEND_ID, IBV_WC_REM_INV_REQ_ERR);
	expect_empty_cq(foreign_member.endpoint->cq);
	sync_send(peer.fd, 0);
	peer_finish(peer);
	assert_int_equal(ibv_destroy_qp(sender), 0);
	close_member(&foreign_member);
	close_member(&member);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		endpoint_test(domain_exists_while_a_process_has_it_open),
		cmocka_unit_test(one_connection_reaches_the_srqs_of_several_processes),
		cmocka_unit_test(receive_qp_lives_as_long_as_any_who_has_it_open),
		cmocka_unit_test(srq_of_another_domain_fails_the_receive_qp),
	};

	domain_file = memfd_create("domain", 0);
	use_private_fabric();
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
