/* Lists of fields that have the same name in a public struct and in its kernel counterparts. */
#ifndef CMD_FIELD_LISTS_H
#define CMD_FIELD_LISTS_H

// clang-format off
#define ROUTE_MEMBERS(X) X(flow_label) X(sgid_index) X(hop_limit) X(traffic_class)
#define ADDRESS_MEMBERS(X) X(dlid) X(sl) X(src_path_bits) X(static_rate) X(is_global) X(port_num)
#define CAP_MEMBERS(X) \
	X(max_send_wr) X(max_recv_wr) X(max_send_sge) X(max_recv_sge) X(max_inline_data)

/* The scalar fields of ibv_qp_attr, except qp_state, with the mask bit that selects each. */
#define QP_MEMBERS(X) \
	X(CUR_STATE, cur_qp_state) X(ACCESS_FLAGS, qp_access_flags) X(PKEY_INDEX, pkey_index) \
	X(PORT, port_num) X(QKEY, qkey) X(PATH_MTU, path_mtu) X(TIMEOUT, timeout) \
	X(RETRY_CNT, retry_cnt) X(RNR_RETRY, rnr_retry) X(RQ_PSN, rq_psn) X(SQ_PSN, sq_psn) \
	X(MAX_QP_RD_ATOMIC, max_rd_atomic) X(MAX_DEST_RD_ATOMIC, max_dest_rd_atomic) \
	X(MIN_RNR_TIMER, min_rnr_timer) X(PATH_MIG_STATE, path_mig_state) X(DEST_QPN, dest_qp_num) \
	X(ALT_PATH, alt_pkey_index) X(ALT_PATH, alt_port_num) X(ALT_PATH, alt_timeout)

/* These require `to` and `from` in scope. The kernel's QP structs flatten `grh` and `cap`. */
#define COPY_MEMBER(name) to->name = from->name;
#define COPY_QP_MEMBER(bit, name) COPY_MEMBER(name)
#define COPY_GRH_MEMBER(name) COPY_MEMBER(grh.name)
#define COPY_INTO_GRH(name) to->grh.name = from->name;
#define COPY_FROM_GRH(name) to->name = from->grh.name;
#define COPY_INTO_CAP(name) to->cap.name = from->name;
#define COPY_FROM_CAP(name) to->name = from->cap.name;
// clang-format on

#endif
