/*
 * Benchmarks libibmad's calls, none of which blocks on the mock. It uses only the API of release
 * 44, so it also runs on that release.
 */
#include "../libibmad/mock_umad.h"
#include "bench.h"

#include <fcntl.h>
#include <support/support.h>

enum { SAMPLE_COUNT = 1 << 18 };

static alignas(64) uint8_t mad[IB_MAD_SIZE], umad[1024], data[IB_MAD_SIZE], port_info[64];
static char text[4096], long_route[256] = "0";
static uint16_t narrow_ids[SAMPLE_COUNT], printable_ids[SAMPLE_COUNT];
static uint64_t numbers[SAMPLE_COUNT]; /* of random bit length */
static struct ibmad_port *port, *validated_port;
static FILE *null_stream;

static ib_portid_t lid_dest = { .lid = 77, .qp = 1 };
static ib_portid_t route_dest = { .drpath = { .cnt = 3, .p = { 0, 1, 19, 7 } } };
static ib_rpc_t directed_rpc = { IB_SMI_DIRECT_CLASS,	     IB_MAD_METHOD_GET,
				 { IB_ATTR_PORT_INFO },	     .dataoffs = IB_SMP_DATA_OFFS,
				 .datasz = IB_SMP_DATA_SIZE, .trid = 1 };
static ib_rpc_t counters_rpc = { IB_PERFORMANCE_CLASS,	   IB_MAD_METHOD_GET,
				 { IB_GSI_PORT_COUNTERS }, .dataoffs = IB_PC_DATA_OFFS,
				 .datasz = IB_PC_DATA_SZ,  .trid = 1 };

/* The PortInfo fields from the LID on, none of which is wider than 32 bits. */
#define SEQUENTIAL_ID (IB_PORT_LID_F + i % 32)
#define SAMPLE(list) (list)[i % SAMPLE_COUNT]
#define DUMP(name, value) mad_dump_##name(text, sizeof(text), value, 64)

/* clang-format off */
#define CASES(X) \
	X(get_fixed, "mad_get_field, one field", mad_get_field(mad, 0, IB_PORT_LID_F)) \
	X(get_sequential, "mad_get_field, fields in turn", mad_get_field(mad, 0, SEQUENTIAL_ID)) \
	X(get_random, "mad_get_field, random fields", mad_get_field(mad, 0, SAMPLE(narrow_ids))) \
	X(set_sequential, "mad_set_field, fields in turn", mad_set_field(umad, 0, SEQUENTIAL_ID, i & 1)) \
	X(set_random, "mad_set_field, random fields", mad_set_field(umad, 0, SAMPLE(narrow_ids), i & 1)) \
	X(get64, "mad_get_field64", mad_get_field64(mad, 0, IB_NODE_GUID_F)) \
	X(set64, "mad_set_field64", mad_set_field64(umad, 0, IB_NODE_GUID_F, i)) \
	X(get_array, "mad_get_array, a GID", mad_get_array(mad, 0, IB_SA_PR_DGID_F, text)) \
	X(decode, "mad_decode_field, fields in turn", mad_decode_field(mad, SEQUENTIAL_ID, text)) \
	X(encode, "mad_encode_field, fields in turn", mad_encode_field(umad, SEQUENTIAL_ID, data)) \
	X(name, "mad_field_name", mad_field_name(SEQUENTIAL_ID)) \
	X(trid, "mad_trid", mad_trid()) \
	X(encode_dr, "mad_encode, directed SMP", mad_encode(umad, &directed_rpc, &route_dest.drpath, data)) \
	X(encode_pm, "mad_encode, counter query", mad_encode(umad, &counters_rpc, nullptr, data)) \
	X(build_dr, "mad_build_pkt, directed SMP", mad_build_pkt(umad, &directed_rpc, &route_dest, nullptr, data)) \
	X(build_pm, "mad_build_pkt, counter query", mad_build_pkt(umad, &counters_rpc, &lid_dest, nullptr, data)) \
	X(val32, "mad_dump_val, 32-bit counter", mad_dump_val(IB_PC_XMT_BYTES_F, text, 64, &(uint32_t){ i })) \
	X(val64, "mad_dump_val, 64-bit counter of any length", mad_dump_val(IB_PC_EXT_XMT_BYTES_F, text, 64, &SAMPLE(numbers))) \
	X(val64_small, "mad_dump_val, small 64-bit counter", mad_dump_val(IB_PC_EXT_XMT_BYTES_F, text, 64, &(uint64_t){ i % 1000 })) \
	X(val_guid, "mad_dump_val, GUID", mad_dump_val(IB_NODE_GUID_F, text, 64, &(uint64_t){ 0x0002c90300000001 + i })) \
	X(val_enum, "mad_dump_val, link state", mad_dump_val(IB_PORT_STATE_F, text, 64, &(uint32_t){ 1 + i % 4 })) \
	X(field, "mad_dump_field, random fields", mad_dump_field(SAMPLE(printable_ids), text, 1024, &SAMPLE(numbers))) \
	X(nodeinfo, "mad_dump_nodeinfo", DUMP(nodeinfo, mad)) \
	X(portinfo, "mad_dump_portinfo", DUMP(portinfo, port_info)) \
	X(portinfo_random, "mad_dump_portinfo, random bytes", DUMP(portinfo, mad)) \
	X(switchinfo, "mad_dump_switchinfo", DUMP(switchinfo, mad)) \
	X(counters, "mad_dump_perfcounters", DUMP(perfcounters, &numbers[i % (SAMPLE_COUNT - 32)])) \
	X(counters_ext, "mad_dump_perfcounters_ext", DUMP(perfcounters_ext, &numbers[i % (SAMPLE_COUNT - 32)])) \
	X(timestamp, "mad_dump_cc_timestamp, one line", DUMP(cc_timestamp, mad)) \
	X(arbitration, "mad_dump_vlarbitration", DUMP(vlarbitration, mad)) \
	X(xdump, "xdump, one MAD", xdump(null_stream, nullptr, mad, IB_MAD_SIZE)) \
	X(lid_text, "portid2str, LID", portid2str(&lid_dest)) \
	X(route_text, "portid2str, 3 hops", portid2str(&route_dest)) \
	X(parse_lid, "ib_resolve_portid_str_via, LID", ib_resolve_portid_str_via((void *)umad, "1234", IB_DEST_LID, nullptr, port)) \
	X(parse, "str2drpath, 3 hops", str2drpath((void *)umad, "0,1,19,7", 0, 0)) \
	X(parse_long, "str2drpath, 63 hops", str2drpath((void *)umad, long_route, 0, 0)) \
	X(smp, "smp_query_via, immediate response", smp_query_via(data, &route_dest, IB_ATTR_PORT_INFO, 0, 0, port)) \
	X(pma, "pma_query_via, immediate response", pma_query_via(data, &lid_dest, 1, 0, IB_GSI_PORT_COUNTERS, port)) \
	X(validated, "smp_query_via, validating a real descriptor", smp_query_via(data, &route_dest, IB_ATTR_PORT_INFO, 0, 0, validated_port))
/* clang-format on */

#define DEFINE_BENCHMARK(id, label, call)                                \
	static void run_##id(long count)                                 \
	{                                                                \
		for (unsigned long i = 0; i < (unsigned long)count; i++) \
			call;                                            \
	}
CASES(DEFINE_BENCHMARK)

/* Selects random fields of at most 32 bits. printable_ids omits the one that logs warnings. */
static void select_field_ids(uint64_t *seed)
{
	uint8_t ones[IB_MAD_SIZE];

	memset(ones, 0xff, sizeof(ones));
	for (int i = 0; i < SAMPLE_COUNT;) {
		uint32_t value[IB_MAD_SIZE / 4] = {};
		int id = 1 + (int)(get_next_random(seed) % IB_PORT_EXT_NDR_FEC_MODE_LAST_F);

		mad_decode_field(ones, id, value);
		printable_ids[i] = id == IB_PORT_LINK_WIDTH_ACTIVE_F ? IB_PORT_LID_F : id;
		narrow_ids[i] = id;
		i += value[0] && !value[1];
	}
}

static void prepare_inputs(void)
{
	/* From the LID on, the PortInfo of an active 4X EDR adapter port. */
	static const uint8_t active[] = { 0x00,	    0x4d, 0x00, 0x01, 0x26,	   0x51, 0xe8,
					  0x48,	    0,	  0,	0,    0,	   1,	 3,
					  3,	    2,	  0x74, 0x52, 0,	   0x47, 0x50,
					  0x30,	    4,	  8,	8,    5,	   0,	 0x30,
					  [34] = 8, 18,	  16,	0x88, [45] = 0x30, 0x23, 3 };
	uint64_t seed = 1;

	for (int i = 0; i < SAMPLE_COUNT; i++)
		numbers[i] = get_next_random(&seed) >> get_next_random(&seed) % 64;
	for (int i = 0; i < IB_MAD_SIZE; i++)
		mad[i] = get_next_random(&seed);
	mad_set_field(mad, 0, IB_PORT_LINK_WIDTH_ACTIVE_F, 2);
	memcpy(port_info + 16, active, sizeof(active));
	for (int hop = 1; hop < 64; hop++)
		snprintf(strchr(long_route, 0), 4, ",%d", 1 + (int)(get_next_random(&seed) % 36));
	select_field_ids(&seed);
	port = mock_umad_open_port();
	null_stream = fopen("/dev/null", "w");
	/* The kernel does not know the mock's own descriptors, so those are never validated. */
	mock_umad.next_fd = fcntl(STDOUT_FILENO, F_DUPFD, 1010);
	validated_port = mock_umad_open_port();
}

int main(int argc, char **argv)
{
	const char *label_filter = argc > 1 ? argv[1] : "";

	prepare_inputs();
#define RUN(id, label, call)             \
	if (strstr(label, label_filter)) \
		bench_measure_clock_time(CLOCK_THREAD_CPUTIME_ID, label, run_##id);
	CASES(RUN)
	return 0;
}
