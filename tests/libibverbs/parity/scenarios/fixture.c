#include <sys/mman.h>

#include "scenario.h"

struct fixture fixture;

/* Allocates `fixture.member` as the provider's `type`. */
#define ALLOC_OBJECT(member, type)                               \
	(fixture.member = alloc_poisoned(#member, sizeof(type)), \
	 fixture.member->context = fixture.context, (type *)fixture.member)

#define ALLOC_QUEUE(member, type, queue_handle)                                   \
	((void)ALLOC_OBJECT(member, type), fixture.member->handle = queue_handle, \
	 pthread_mutex_init(&fixture.member->mutex, nullptr),                     \
	 pthread_cond_init(&fixture.member->cond, nullptr))

static void init_cq(struct ibv_cq *cq)
{
	cq->channel = nullptr;
	cq->cq_context = fixture.cookie;
	cq->comp_events_completed = cq->async_events_completed = 0;
}

static void init_qp(struct ibv_qp *qp, enum ibv_qp_type type)
{
	qp->qp_context = fixture.cookie;
	qp->pd = fixture.pd;
	qp->send_cq = fixture.cq;
	qp->recv_cq = fixture.other_cq;
	qp->srq = fixture.srq;
	qp->qp_type = type;
	qp->events_completed = 0;
}

static void create_queues(void)
{
	ALLOC_QUEUE(cq, struct ibv_cq_ex, 0x71);
	ALLOC_QUEUE(other_cq, struct ibv_cq_ex, 0x72);
	ALLOC_QUEUE(srq, struct provider_srq, 0x73);
	ALLOC_QUEUE(wq, struct ibv_wq, 0x74);
	ALLOC_QUEUE(qp, struct provider_qp, 0x75);
	ALLOC_QUEUE(ud_qp, struct provider_qp, UD_QP_HANDLE);
	init_cq(fixture.cq);
	init_cq(fixture.other_cq);
	init_qp(fixture.qp, IBV_QPT_RC);
	init_qp(fixture.ud_qp, IBV_QPT_UD);
	fixture.srq->pd = fixture.wq->pd = fixture.pd;
	fixture.srq->events_completed = fixture.wq->events_completed = 0;
}

void fixture_init(struct ibv_context *context)
{
	size_t size = 4 * getpagesize();

	fixture.context = context;
	fixture.cookie = alloc_poisoned("cookie", 1);
	fixture.memory =
		mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	register_region("memory", fixture.memory, size);

	ALLOC_OBJECT(pd, struct ibv_pd)->handle = 0x51;
	ALLOC_OBJECT(other_pd, struct ibv_pd)->handle = 0x52;
	ALLOC_OBJECT(mw, struct ibv_mw)->handle = 0x53;
	ALLOC_OBJECT(ah, struct ibv_ah)->handle = 0x54;
	ALLOC_OBJECT(xrcd, struct provider_xrcd)->handle = 0x55;
	ALLOC_OBJECT(dm, struct provider_dm)->handle = 0x56;
	ALLOC_OBJECT(dmah, struct provider_dmah)->handle = 0x57;
	ALLOC_OBJECT(table, struct ibv_rwq_ind_table)->ind_tbl_handle = 0x58;
	ALLOC_OBJECT(flow, struct ibv_flow)->handle = 0x59;
	ALLOC_OBJECT(action, struct provider_action)->handle = 0x5a;
	ALLOC_OBJECT(counters, struct provider_counters)->handle = 0x5b;
	ALLOC_OBJECT(counter, struct ibv_comp_cntr)->handle = 0x5c;
	(void)ALLOC_OBJECT(td, struct ibv_td);
	ALLOC_OBJECT(channel, struct ibv_comp_channel)->fd = 0x5d;
	fixture.channel->refcnt = 0;
	fixture.mw->pd = fixture.ah->pd = fixture.pd;
	fixture.mw->type = IBV_MW_TYPE_1;
	*ALLOC_OBJECT(mr, struct provider_mr) = (struct provider_mr){ .type = BASIC_MR };
	*fixture.mr = (struct ibv_mr){ context, fixture.pd, fixture.memory, 100, .handle = 0x5e };
	create_queues();
}

struct ibv_context *open_mock_device(void)
{
	struct ibv_device **list, *device = provider_find_device(&list);
	struct ibv_context *context = device ? CALL(ibv_open_device, device) : nullptr;

	if (list)
		CALL_VOID(ibv_free_device_list, list);
	return context;
}
