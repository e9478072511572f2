/* Work requests that a provider posts through the kernel. */
#include "scenario.h"

/* Builds a list of `count` work requests. Request i has i % 3 scatter/gather elements. */
#define BUILD_WR_LIST(type, count)                                                             \
	({                                                                                     \
		struct ibv_sge *sge_list = alloc_patterned("elements", 4 * sizeof(*sge_list)); \
		type *wr_list = alloc_patterned("list", (count) * sizeof(type));               \
		for (size_t i = 0; i < (count); i++) {                                         \
			wr_list[i].next = i + 1 < (count) ? &wr_list[i + 1] : nullptr;         \
			wr_list[i].num_sge = i % 3;                                            \
			wr_list[i].sg_list = i % 3 ? sge_list + i % 2 : nullptr;               \
		}                                                                              \
		wr_list;                                                                       \
	})

static void post_sends(struct ibv_qp *qp, size_t count)
{
	struct ibv_send_wr *list = BUILD_WR_LIST(struct ibv_send_wr, count);
	DECLARE_POISONED(struct ibv_send_wr *, bad_wr);

	for (size_t i = 0; i < count; i++) {
		list[i].opcode = i % 16;
		if (qp == fixture.ud_qp)
			list[i].wr.ud.ah = fixture.ah;
	}
	CALL(ibv_cmd_post_send, qp, list, bad_wr);
	DUMP_OBJECT(bad_wr);
}

static void post_connected_sends(size_t count)
{
	post_sends(fixture.qp, count);
}

static void post_datagram_sends(size_t count)
{
	post_sends(fixture.ud_qp, count);
}

static void post_receives(size_t count)
{
	DECLARE_POISONED(struct ibv_recv_wr *, bad_wr);

	CALL(ibv_cmd_post_recv, fixture.qp, BUILD_WR_LIST(struct ibv_recv_wr, count), bad_wr);
	DUMP_OBJECT(bad_wr);
}

static void post_shared_receives(size_t count)
{
	DECLARE_POISONED(struct ibv_recv_wr *, bad_wr);

	CALL(ibv_cmd_post_srq_recv, fixture.srq, BUILD_WR_LIST(struct ibv_recv_wr, count), bad_wr);
	DUMP_OBJECT(bad_wr);
}

static const struct {
	const char *name;
	void (*post)(size_t count);
} queues[] = {
	{ "connected", post_connected_sends },
	{ "datagram", post_datagram_sends },
	{ "receive", post_receives },
	{ "shared receive", post_shared_receives },
};

COMMAND_SCENARIO(post_work_requests)
{
	FOR_EACH_ROW(queue, queues) {
		STEP("%s, every opcode", queue->name) {
			queue->post(16);
		}
		STEP_WITH_ERRORS("%s, single request", queue->name) {
			queue->post(1);
		}
		for (kernel.bad_wr = 3; kernel.bad_wr; kernel.bad_wr--) {
			STEP("%s, request %u fails", queue->name, kernel.bad_wr) {
				variant.error = ENOMEM;
				queue->post(3);
			}
		}
	}
}

/* These lists are too large for a library's stack buffer. */
SCENARIO(post_long_wr_list, KERNEL_OPERATIONS)
{
	FOR_EACH_ROW(queue, queues) {
		STEP("%s", queue->name) {
			queue->post(300);
		}
		STEP("%s, exceeds the command size limit", queue->name) {
			queue->post(9000);
		}
	}
}
