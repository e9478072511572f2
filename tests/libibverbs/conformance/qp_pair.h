/* Two endpoints with one QP each, and helpers that post WRs and check completions. */
#ifndef TESTS_CONFORMANCE_QP_PAIR_H
#define TESTS_CONFORMANCE_QP_PAIR_H

#include "../fixture/fixture.h"

enum { GRH_SIZE = sizeof(struct ibv_grh), SEND_ID = 0x5e4d, RECEIVE_ID = 0x4ec };

/* A is the requester and B is the responder. */
struct qp_pair {
	struct endpoint *a, *b;
	struct ibv_qp *qp_a, *qp_b;
	struct ibv_ah *ah; /* from A to B, for UD */
};

/*
 * cmocka setup and teardown. `*state` is a qp_pair whose QPs are in RTS, or in RESET for
 * unconnected_qp_pair_test().
 */
int qp_pair_setup(void **state);
int qp_pair_teardown(void **state);
#define qp_pair_test(type, test) \
	{ #test "_" #type, test, qp_pair_setup, qp_pair_teardown, (void *)IBV_QPT_##type }
#define unconnected_qp_pair_test(type, test) \
	{ #test "_" #type, test, qp_pair_setup, qp_pair_teardown, (void *)-IBV_QPT_##type }

/*
 * Guards a check of a specification requirement that Soft-RoCE violates. On Soft-RoCE it prints
 * `deviation` and returns false, unless VERBS_STRICT is set. Otherwise it returns true.
 */
bool is_requirement_enforced(const char *deviation);

/* Each nonzero member overrides the default from init_transition_attr(). */
struct attr_overrides {
	uint32_t sq_psn, rq_psn;
	unsigned int denied_access;
	uint8_t timeout, retry_cnt, min_rnr_timer;
	enum ibv_mtu path_mtu;
	bool limit_rnr_retries, no_responder_resources;
	enum ibv_qp_state last_state;
};
void connect_qp_with_overrides(struct ibv_qp *qp, const struct ibv_ah_attr *address,
			       uint32_t dest_qp_num, struct attr_overrides overrides);
void qp_pair_connect(struct qp_pair *pair, struct attr_overrides overrides_a,
		     struct attr_overrides overrides_b);

int set_qp_state(struct ibv_qp *qp, enum ibv_qp_state state);
enum ibv_qp_state get_qp_state(struct ibv_qp *qp);
void wait_for_qp_state(struct ibv_qp *qp, enum ibv_qp_state state);

/* Builds a signalled WR that targets the start of B's buffer, or B's QP for UD. */
struct ibv_send_wr build_send_wr(const struct qp_pair *pair, enum ibv_wr_opcode opcode,
				 struct ibv_sge *sge);

int try_post_send(struct ibv_qp *qp, struct ibv_send_wr wr);
void post_send(struct ibv_qp *qp, struct ibv_send_wr wr);
int try_post_recv(struct ibv_qp *qp, uint64_t wr_id, struct ibv_sge sge);

/* The send uses the start of A's buffer, and the receive the start of B's. */
void qp_pair_post_send(const struct qp_pair *pair, enum ibv_wr_opcode opcode, uint32_t length);
void qp_pair_post_recv(const struct qp_pair *pair, uint32_t length);

void post_srq_recv(struct ibv_srq *srq, uint64_t wr_id, struct ibv_sge sge);

struct ibv_wc expect_completion(struct ibv_cq *cq, uint64_t wr_id, enum ibv_wc_status status);
void expect_local_error(struct ibv_cq *cq, uint64_t wr_id, enum ibv_wc_status status);
void expect_empty_cq(struct ibv_cq *cq);
void expect_event(struct ibv_context *context, enum ibv_event_type type, const void *element);
bool is_readable(int fd);

/* Writes or verifies a pseudorandom byte pattern that `seed` determines. */
void fill_pattern(uint8_t *bytes, size_t size, uint64_t seed);
bool has_pattern(const uint8_t *bytes, size_t size, uint64_t seed);
bool is_zero(const uint8_t *bytes, size_t size);

#endif
