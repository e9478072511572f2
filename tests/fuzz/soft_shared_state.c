/*
 * Posts WRs on loopback connections and corrupts the shared memory between posts. The process must
 * not crash or hang, and memory without a writable key must not change.
 *
 * A peer's process identity and its memory addresses are trusted input, so they are not corrupted.
 */
#include "libibverbs/soft/peer_process.h"
#include "soft/shm/shm_layout.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

enum { RC_A, RC_B, UC_A, UC_B, UD_A, UD_B, XRC_A, XRC_B, QP_COUNT, MR_SIZE = 40000 };

static const enum ibv_qp_type types[QP_COUNT] = {
	IBV_QPT_RC, IBV_QPT_RC, IBV_QPT_UC,	  IBV_QPT_UC,
	IBV_QPT_UD, IBV_QPT_UD, IBV_QPT_XRC_SEND, IBV_QPT_XRC_RECV,
};
static const union ibv_gid mcast_gid = { { 0xff } };

struct fixture {
	struct endpoint *endpoint;
	struct ibv_mr *writable, *read_only;
	struct ibv_mw *mw;
	struct ibv_srq *srq;
	uint32_t srqn;
	struct ibv_ah *ah[2];
	struct ibv_qp *qps[QP_COUNT];
	struct fabric_table *table;
	struct shm_node *node;
	struct shm_ring *ring;
	const uint8_t *input, *end;
};

static unsigned int consume_u8(struct fixture *fixture)
{
	return fixture->input < fixture->end ? *fixture->input++ : 0;
}

static unsigned int consume_u16(struct fixture *fixture)
{
	unsigned int high = consume_u8(fixture);

	return high << 8 | consume_u8(fixture);
}

static void *get_block(const struct fixture *fixture, size_t index)
{
	return (char *)fixture->table + index * SHM_BLOCK_SIZE;
}

static void find_mappings(struct fixture *fixture)
{
	FILE *maps = open_input_file("/proc/self/maps");
	size_t ring_index = FIRST_POOL_BLOCK;
	char line[512];
	void *start = nullptr;

	while (!start && fgets(line, sizeof(line), maps))
		if (strstr(line, get_fabric_path()))
			assert_int_equal(sscanf(line, "%p", &start), 1);
	fclose(maps);
	assert_non_null(fixture->table = start);
	fixture->node = &fixture->table->nodes[get_queue_slot(fixture->qps[RC_A]->qp_num)];
	/* Only a ring has a second user. */
	while (LOAD(fixture->table->block_users[ring_index]) <= UINT32_MAX)
		ring_index++;
	fixture->ring = get_block(fixture, ring_index);
}

static void reconnect_qp(struct fixture *fixture, int index)
{
	for (enum ibv_qp_state state = IBV_QPS_RESET; state <= IBV_QPS_RTS; state++) {
		struct ibv_qp_attr attr;
		int mask = init_transition_attr(&attr, types[index], state,
						&fixture->endpoint->address,
						fixture->qps[index ^ 1]->qp_num);

		attr.timeout = attr.min_rnr_timer = attr.rnr_retry = attr.retry_cnt = 1;
		ibv_modify_qp(fixture->qps[index], &attr, state ? mask : IBV_QP_STATE);
	}
}

static struct ibv_mr *create_mr(struct ibv_pd *pd, unsigned int access)
{
	return ibv_reg_mr(pd, calloc(1, MR_SIZE), MR_SIZE, access | IBV_ACCESS_MW_BIND);
}

static void fixture_init(struct fixture *fixture)
{
	struct endpoint *endpoint = fixture->endpoint = endpoint_open("soft0");
	struct ibv_xrcd *xrcd = ibv_open_xrcd(
		endpoint->context,
		&(struct ibv_xrcd_init_attr){ IBV_XRCD_INIT_ATTR_RESERVED - 1, -1, O_CREAT });
	struct ibv_ah_attr mcast_attr = {
		{ mcast_gid }, 0xc000, .is_global = 1, .port_num = TEST_PORT
	};

	fixture->writable = create_mr(endpoint->pd, TEST_ACCESS);
	fixture->read_only = create_mr(endpoint->pd, IBV_ACCESS_REMOTE_READ);
	fixture->mw = ibv_alloc_mw(endpoint->pd, IBV_MW_TYPE_2);
	fixture->srq = ibv_create_srq_ex(endpoint->context,
					 &(struct ibv_srq_init_attr_ex){ nullptr,
									 { 8, 2 },
									 IBV_SRQ_INIT_ATTR_TM - 1,
									 IBV_SRQT_XRC,
									 endpoint->pd,
									 xrcd,
									 endpoint->cq });
	ibv_get_srq_num(fixture->srq, &fixture->srqn);
	fixture->ah[0] = ibv_create_ah(endpoint->pd, &endpoint->address);
	fixture->ah[1] = ibv_create_ah(endpoint->pd, &mcast_attr);
	for (int i = 0; i < XRC_B; i++)
		fixture->qps[i] = endpoint_create_qp(endpoint, types[i], nullptr);
	fixture->qps[XRC_B] =
		ibv_create_qp_ex(endpoint->context,
				 &(struct ibv_qp_init_attr_ex){ .qp_type = IBV_QPT_XRC_RECV,
								.comp_mask = IBV_QP_INIT_ATTR_XRCD,
								.xrcd = xrcd });
	for (int i = 0; i < QP_COUNT; i++)
		reconnect_qp(fixture, i);
	ibv_attach_mcast(fixture->qps[UD_B], &mcast_gid, mcast_attr.dlid);
	post_send(fixture->qps[UC_A],
		  (struct ibv_send_wr){ .opcode = IBV_WR_SEND, .send_flags = IBV_SEND_SIGNALED });
	wait_for_completion(endpoint->cq);
	find_mappings(fixture);
}

static struct ibv_sge consume_sge(struct fixture *fixture)
{
	static const uint32_t lengths[] = { 8, 0, 73, 4096, MAX_PACKET_PAYLOAD + 1, MR_SIZE };
	unsigned int selector = consume_u8(fixture);
	const struct ibv_mr *mr = selector < 224 ? fixture->writable : fixture->read_only;

	return (struct ibv_sge){ (uintptr_t)mr->addr + (selector & 8),
				 lengths[selector % 8 % ARRAY_SIZE(lengths)], mr->lkey };
}

static void post_request(struct fixture *fixture, int index)
{
	unsigned int selector = consume_u8(fixture);
	struct ibv_sge sg_list[] = { consume_sge(fixture), consume_sge(fixture) },
		       remote_sge = consume_sge(fixture);
	struct ibv_send_wr wr = { 0,
				  nullptr,
				  sg_list,
				  1 + (selector >> 7),
				  selector % 16,
				  (selector >> 4 & 3) | IBV_SEND_SIGNALED,
				  .invalidate_rkey = fixture->mw->rkey,
				  .qp_type.xrc = { fixture->srqn },
				  .bind_mw = { fixture->mw,
					       fixture->mw->rkey,
					       { fixture->writable, remote_sge.addr,
						 remote_sge.length, TEST_ACCESS } } };
	uint32_t rkey = selector & 64 ? fixture->mw->rkey : remote_sge.lkey;

	if (types[index] == IBV_QPT_UD)
		wr.wr.ud = (typeof(wr.wr.ud)){ fixture->ah[selector >> 6 & 1],
					       selector & 64 ? 0xffffff
							     : fixture->qps[index ^ 1]->qp_num,
					       TEST_QKEY };
	else if (wr.opcode == IBV_WR_ATOMIC_CMP_AND_SWP || wr.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		wr.wr.atomic = (typeof(wr.wr.atomic)){ remote_sge.addr, 1, 1, rkey };
	else
		wr.wr.rdma = (typeof(wr.wr.rdma)){ remote_sge.addr, rkey };
	memset(fixture->writable->addr, 1, 64);
	/* The packet remains in the ring while the progress thread sleeps. */
	STORE(fixture->node->doorbell.wake_mode, 0);
	try_post_send(fixture->qps[index], wr);
}

static void post_receive(struct fixture *fixture, int index)
{
	struct ibv_sge sg_list[] = { consume_sge(fixture), consume_sge(fixture) };
	struct ibv_recv_wr *bad_wr, wr = { 0, nullptr, sg_list, ARRAY_SIZE(sg_list) };

	if (index < XRC_A)
		ibv_post_recv(fixture->qps[index], &wr, &bad_wr);
	else
		ibv_post_srq_recv(fixture->srq, &wr, &bad_wr);
}

static void corrupt_byte(struct fixture *fixture, void *start, size_t size)
{
	size_t offset = consume_u16(fixture) % size;

	((volatile uint8_t *)start)[offset] = consume_u8(fixture);
}

static void corrupt_shared_state(struct fixture *fixture, int index)
{
	struct shm_ring *ring = fixture->ring;
	struct fabric_table *table = fixture->table;
	struct qp_context *contexts = get_block(fixture, fixture->node->qp_blocks[0]);
	struct shm_mkey *mkeys = get_block(fixture, fixture->node->mkey_blocks[0]);
	struct packet *packet =
		&ring->packets[(LOAD(ring->acked_count) + index / 4) % RING_PACKET_COUNT];
	unsigned int target_index = consume_u8(fixture) % 16;

	if (target_index == 0)
		corrupt_byte(fixture, ring, offsetof(struct shm_ring, packets));
	else if (target_index == 1)
		corrupt_byte(fixture, &fixture->node->doorbell, sizeof(struct doorbell));
	else if (target_index == 2)
		corrupt_byte(fixture, &contexts[1 + index], sizeof(*contexts));
	else if (target_index == 3)
		corrupt_byte(fixture, &mkeys[1 + index].key, sizeof(uint32_t));
	else if (target_index == 4)
		corrupt_byte(fixture, table->xrc_qps, sizeof(*table->xrc_qps));
	else if (target_index == 5)
		corrupt_byte(fixture, table->xrc_qp_contexts, sizeof(*contexts));
	else if (target_index == 6)
		corrupt_byte(fixture, table->mcast_members, sizeof(table->mcast_members));
	else
		corrupt_byte(fixture, packet, offsetof(struct packet, inline_payload));
}

static void execute_command(struct fixture *fixture)
{
	unsigned int command = consume_u8(fixture), index = command % QP_COUNT;
	struct ibv_wc wc[16];

	switch (command / QP_COUNT % 8) {
	case 0:
	case 1:
		post_request(fixture, index);
		break;
	case 2:
		post_receive(fixture, index);
		break;
	case 3:
		reconnect_qp(fixture, index);
		break;
	case 4:
		while (ibv_poll_cq(fixture->endpoint->cq, ARRAY_SIZE(wc), wc) > 0)
			continue;
		break;
	default:
		corrupt_shared_state(fixture, index);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct fixture fixture = { .input = data, .end = data + MIN(size, 512) };
	uint8_t *writable, *read_only;

	use_private_fabric();
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	fixture_init(&fixture);
	writable = fixture.writable->addr;
	read_only = fixture.read_only->addr;
	while (fixture.input < fixture.end)
		execute_command(&fixture);
	ibv_poll_cq(fixture.endpoint->cq, 1, &(struct ibv_wc){});

	/* ibv_close_device() does not release the completion channel. */
	close(fixture.endpoint->channel->fd);
	assert_int_equal(ibv_close_device(fixture.endpoint->context), 0);
	assert_true(is_zero(read_only, MR_SIZE));
	free(fixture.endpoint->channel);
	free(fixture.endpoint->buffer);
	free(fixture.endpoint);
	free(writable);
	free(read_only);
	return 0;
}
