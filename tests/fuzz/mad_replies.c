/* Fuzzes response handling. The input determines the number and contents of the responses. */
#include "../libibmad/mock_umad.h"

#include <infiniband/mad_batch.h>
#include <support/support.h>

static const uint8_t *input, *input_end;

static uint8_t read_input_byte(void)
{
	return input < input_end ? *input++ : 0;
}

/* Posts 1 to 3 copies of the response, each with some bytes replaced from the input. */
static void post_fuzzed_responses(struct umad_packet *sent)
{
	for (int packet_count = 1 + read_input_byte() % 3; packet_count--;) {
		struct umad_packet packet = *sent;
		uint8_t mutation_flags = read_input_byte();

		memset(packet.mad + IB_MAD_SIZE, mutation_flags, sizeof(packet.mad) - IB_MAD_SIZE);
		packet.mad[METHOD_OFFSET] |= IB_MAD_RESPONSE;
		if (mutation_flags & 1)
			packet.status = read_input_byte();
		if (mutation_flags & 2)
			packet.length = 4 * read_input_byte();
		if (mutation_flags & 4)
			mock_umad_set_redirect(&packet, read_input_byte());
		for (int mutation_count = mutation_flags >> 4; mutation_count--;) {
			uint8_t offset = read_input_byte();

			packet.mad[offset] = read_input_byte();
		}
		mock_umad_post_packet(&packet);
	}
}

static void run_raw_rpc(struct ibmad_port *port, ib_portid_t *dest)
{
	ib_rpc_t rpc = { .mgtclass = IB_SA_CLASS, .method = IB_MAD_METHOD_GET_TABLE };
	void *data;

	rpc.dataoffs = read_input_byte();
	rpc.datasz = 1 + 4 * read_input_byte();
	data = calloc(1, rpc.datasz);
	if (read_input_byte() & 1)
		mad_rpc(port, &rpc, dest, data, data);
	else
		mad_rpc_rmpp(port, &rpc, dest, &(ib_rmpp_hdr_t){}, data);
	free(data);
}

/* Follows the fuzzed responses with a valid one, so that no attempt waits for its deadline. */
static void post_fuzzed_and_valid_responses(struct umad_packet *sent)
{
	post_fuzzed_responses(sent);
	mock_umad_post_response(sent);
}

static void run_batch(struct ibmad_port *port)
{
	struct mad_batch_request requests[4] = {};
	struct mad_batch_options options = { read_input_byte() % 4, read_input_byte() % 4,
					     read_input_byte() % 4 };

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		requests[i].mgmt_class = read_input_byte() & 0x85;
		requests[i].dest.lid = read_input_byte() % 4;
		requests[i].dest.drpath.cnt = read_input_byte() - 16;
	}
	mock_umad.on_send = post_fuzzed_and_valid_responses;
	if (mad_batch_query(port, requests, ARRAY_SIZE(requests), &options))
		abort();
	mock_umad.on_send = post_fuzzed_responses;
}

static void run_next_call(struct ibmad_port *port, ib_portid_t *dest)
{
	uint8_t data[IB_VENDOR_RANGE1_DATA_SIZE] = {};
	void *umad;

	switch (read_input_byte() % 9) {
	case 0:
		smp_query_via(data + sizeof(data) - IB_SMP_DATA_SIZE, dest, 0x15, 0, 0, port);
		break;
	case 1:
		pma_query_via(data + sizeof(data) - IB_PC_DATA_SZ, dest, 1, 0, 0x12, port);
		break;
	case 2:
		ib_vendor_call_via(data, dest, &(ib_vendor_call_t){ read_input_byte() % 4, 0x0a },
				   port);
		break;
	case 3:
		bm_call_via(data, dest, &(ib_bm_call_t){ read_input_byte() % 4 }, port);
		break;
	case 4:
		ib_resolve_guid_via(dest, nullptr, nullptr, 0, port);
		break;
	case 5:
		ib_resolve_self_via(dest, nullptr, &dest->gid, port);
		break;
	case 6:
		umad = mad_receive_via(nullptr, 0, port);
		if (umad)
			mad_respond_via(umad, nullptr, 0, port);
		mad_free(umad);
		break;
	case 7:
		run_batch(port);
		break;
	default:
		run_raw_rpc(port, dest);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	ib_portid_t dest = { .lid = 5 };
	struct ibmad_port *port;

	mock_umad_reset(nullptr);
	mock_umad.on_send = post_fuzzed_responses;
	madrpc_set_timeout(0); /* do not block: responses are posted synchronously */
	port = mock_umad_open_port();
	input = bytes;
	input_end = bytes + MIN(size, 512);
	while (input < input_end)
		run_next_call(port, &dest);
	mad_rpc_close_port(port);
	return 0;
}
