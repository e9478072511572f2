/*
 * mad_transcript RELEASE: runs every call that uses a port against every peer behaviour, and prints
 * all observable results. compare-transcripts runs it on two libraries. RELEASE is the reference
 * library's; calls that this release lacks are skipped.
 */
#include "mock_umad.h"

#include <support/support.h>

#include <dlfcn.h>
#include <sys/wait.h>

/* Resolved at run time, since release 44 lacks these symbols and the program would not load. */
#define OPTIONAL_FUNCTION(function) ((typeof(function) *)dlsym(RTLD_DEFAULT, #function))

static struct ibmad_port *port;
static ib_portid_t dest, sm_address;
static uint8_t data[IB_MAD_SIZE];
static ibmad_gid_t gid = { 0xfe, 0x80, [8] = 1, 2, 3, 4, 5, 6, 7, 8 };
static int status, release;

/*
 * The peer's action for each successive request; the default is 'O'. The letters are: OK, Stale
 * response first, Error status, Direction bit, Redirection, status ENOMEM ('M'), Zeros as data,
 * Timeout, No response.
 */
static const char *peer_actions;
static bool mask_smp_data;

static void print_sent_packet(struct umad_packet *sent)
{
	struct umad_packet masked = *sent;

	if (!(sent->mad[METHOD_OFFSET] & IB_MAD_RESPONSE))
		memset(masked.mad + TID_OFFSET, 0, 8);
	if (mask_smp_data && (sent->mad[CLASS_OFFSET] & 0x7f) == IB_SMI_CLASS)
		memset(masked.mad + IB_SMP_DATA_OFFS, 0, IB_SMP_DATA_SIZE);
	printf("sent on %d, agent %d, timeout %d\n", sent->fd, sent->agent, sent->timeout);
	xdump(stdout, nullptr, &masked.address, sizeof(masked.address));
	xdump(stdout, nullptr, masked.mad, sent->length);
}

static void run_peer_action(struct umad_packet *sent)
{
	int action = *peer_actions ? *peer_actions++ : 'O';
	struct umad_packet stale = *sent;

	print_sent_packet(sent);
	for (int i = 25; i < IB_MAD_SIZE; i++)
		sent->mad[i] = (i * 7 + sent->mad[ATTRIBUTE_OFFSET + 1]) % 151;
	sent->mad[24] = 1;   /* the RMPP version */
	if (action == 'S') { /* post a stale response first */
		stale.mad[TID_OFFSET + 5] ^= 0x55;
		mock_umad_post_response(&stale);
	}
	if (action == 'E')
		sent->mad[STATUS_OFFSET + 1] = IB_MAD_STS_METHOD_ATTR_NOT_SUPPORTED;
	if (action == 'D')
		sent->mad[STATUS_OFFSET] = 0x80;
	if (action == 'R')
		mock_umad_set_redirect(sent, 0x321);
	if (action == 'M')
		sent->status = ENOMEM;
	if (action == 'Z')
		memset(sent->mad + 64, 0, IB_MAD_SIZE - 64);
	if (action == 'T')
		mock_umad_post_timeout(sent);
	else if (action != 'N')
		mock_umad_post_response(sent);
}

static bool call_mad_rpc(bool with_rmpp, bool use_default_port)
{
	ib_rpc_v1_t rpc = { .mgtclass = IB_SA_CLASS | IB_MAD_RPC_VERSION1,
			    .method = 0x12,
			    .attr = { 0x35, 9 },
			    .dataoffs = 56,
			    .datasz = 120,
			    .trid = 0x1234,
			    .mask = 0xabc,
			    .error = 99 };
	ib_rmpp_hdr_t rmpp = { IB_RMPP_TYPE_DATA, IB_RMPP_FLAG_ACTIVE, 0, { 1 }, { 140 } };
	ib_rpc_t *base_rpc = (ib_rpc_t *)&rpc;
	uint8_t saved[40] = {};
	void *result;

	madrpc_save_mad(saved, 32);
	if (with_rmpp)
		result = use_default_port ? madrpc_rmpp(base_rpc, &dest, &rmpp, data)
					  : mad_rpc_rmpp(port, base_rpc, &dest, &rmpp, data);
	else
		result = use_default_port ? madrpc(base_rpc, &dest, data, data + 128)
					  : mad_rpc(port, base_rpc, &dest, data, data + 128);
	printf("rstatus %#x, error %d, recsz %u; rmpp %d %d %d %#x %#x\n", rpc.rstatus, rpc.error,
	       rpc.recsz, rmpp.type, rmpp.flags, rmpp.status, rmpp.d1.u, rmpp.d2.u);
	xdump(stdout, "saved ", saved, sizeof(saved));
	return result;
}

static bool call_sa(bool use_default_port)
{
	ib_sa_call_t call = { .attrid = 0x11, .mod = 2, .mask = 0x55, .method = 0x12 };
	bool succeeded = use_default_port ? sa_call(data, &dest, &call, 0)
					  : sa_rpc_call(port, data, &dest, &call, 9);

	status = (int)call.recsz;
	return succeeded;
}

static bool call_vendor_class(unsigned int class, unsigned int method, bool use_default_port)
{
	ib_vendor_call_t call = { method, class, 0x90, 3, 0xabcdef, 8 };

	return use_default_port ? ib_vendor_call(data, &dest, &call)
				: ib_vendor_call_via(data, &dest, &call, port);
}

static bool call_baseboard_class(unsigned int method)
{
	return bm_call_via(data, &dest, &(ib_bm_call_t){ method, 0x21, 4, 6, 0x1122334455667788 },
			   port);
}

static bool resolve_address(enum MAD_DEST dest_type, char *text)
{
	return !ib_resolve_portid_str_via(&dest, text, dest_type, &sm_address, port);
}

static void clear_route(void)
{
	dest.drpath = (ib_dr_path_t){};
}

/* Resets the state, runs one call, and prints the resulting state. */
#define CALL(expression)                           \
	do {                                       \
		begin_call(#expression, scenario); \
		end_call(expression);              \
	} while (0)

struct scenario {
	const char *peer_actions;
	int failing_call;
	bool grh;
};

static void begin_call(const char *name, const struct scenario *scenario)
{
	void *drained = mad_alloc();

	mock_umad.fail_countdown = 0;
	while (umad_recv(0, drained, &(int){ IB_MAD_SIZE }, 0) >= 0)
		;
	mad_free(drained);
	printf("\n== %s, peer '%s', failing %d ==\n", name, scenario->peer_actions,
	       scenario->failing_call);
	memset(&sm_address, 0, sizeof(sm_address));
	memset(&dest, 0, sizeof(dest));
	dest.lid = 5;
	dest.sl = 3;
	dest.pkey_idx = 2;
	if (scenario->grh) {
		dest.grh_present = 1;
		dest.qp = 7;
		dest.qkey = 0x1111;
		memcpy(dest.gid, gid, sizeof(gid));
	}
	for (size_t i = 0; i < sizeof(data); i++)
		data[i] = ~i;
	peer_actions = scenario->peer_actions;
	mock_umad.fail_countdown = scenario->failing_call;
	status = -1;
	errno = 0;
}

static void end_call(bool succeeded)
{
	printf("succeeded %d, errno %d, status %#x, %d ports\n", succeeded, succeeded ? 0 : errno,
	       status, (int)mock_umad.open_port_count);
	printf("dest %s, qp %#x, qkey %#x, sl %d; ", portid2str(&dest), dest.qp, dest.qkey,
	       dest.sl);
	printf("sm %s, sl %d\n", portid2str(&sm_address), sm_address.sl);
	xdump(stdout, nullptr, dest.gid, sizeof(dest.gid));
	/* The reference's counter reset clears unused bytes past the attribute. */
	xdump(stdout, nullptr, data, mask_smp_data ? IB_SA_DATA_SIZE : IB_PC_DATA_SZ);
}

static void run_rpc_calls(const struct scenario *scenario)
{
	CALL(call_mad_rpc(false, false));
	CALL(call_mad_rpc(true, false));
	CALL(call_mad_rpc(false, true));
	CALL(call_mad_rpc(true, true));
}

static void run_class_calls(const struct scenario *scenario)
{
	CALL(smp_query_status_via(data, &dest, IB_ATTR_PORT_INFO, 1, 0, &status, port));
	CALL(smp_set_status_via(data, &dest, IB_ATTR_PORT_INFO, 1, 7, &status, port));
	CALL((dest.lid = 0, str2drpath(&dest.drpath, "0,1,7", 0, 0),
	      smp_query_via(data, &dest, IB_ATTR_NODE_INFO, 0, 0, port)));
	CALL((str2drpath(&dest.drpath, "0,4", 9, 0), smp_set_via(data, &dest, 0x19, 2, 0, port)));
	CALL(smp_query(data, &dest, IB_ATTR_NODE_DESC, 0, 0));
	CALL(smp_set(data, &dest, IB_ATTR_NODE_DESC, 0, 0));
	CALL(call_sa(false));
	CALL(call_sa(true));
	CALL(pma_query_via(data, &dest, 3, 0, IB_GSI_PORT_COUNTERS, port));
	CALL(performance_reset_via(data, &dest, 3, 0, 4, IB_GSI_PORT_COUNTERS, port));
	CALL(performance_reset_via(data, &dest, 255, 0x1234abcd, 0, IB_GSI_PORT_COUNTERS_EXT,
				   port));
	CALL(cc_query_status_via(data, &dest, IB_CC_ATTR_CONGESTION_LOG, 1, 0, &status, port, 77));
	CALL(cc_config_status_via(data + 8, data, &dest, IB_CC_ATTR_TIMESTAMP, 1, 3, nullptr, port,
				  78));
	CALL(call_baseboard_class(IB_MAD_METHOD_GET));
	CALL(call_baseboard_class(IB_MAD_METHOD_SEND));
	CALL(call_vendor_class(0x0a, IB_MAD_METHOD_SET, false));
	CALL(call_vendor_class(0x32, IB_MAD_METHOD_GET, false));
	CALL(call_vendor_class(0x32, IB_MAD_METHOD_SEND, true));
	CALL(call_vendor_class(0x33, IB_MAD_METHOD_GET, false)); /* class without an agent */
	CALL(!mad_send(&(ib_rpc_t){ .mgtclass = 4, .method = 1, .dataoffs = 64, .datasz = 9 },
		       &dest, &(ib_rmpp_hdr_t){ .type = 2 }, data));
}

/* The reference sends uninitialized stack bytes as the data of queries for local attributes. */
static void run_resolve_calls(const struct scenario *scenario)
{
	mask_smp_data = true;
	CALL((status = ib_path_query_via(port, gid, dest.gid, &dest, data)) >= 0);
	CALL((status = ib_path_query(dest.gid, gid, &dest, data)) >= 0);
	CALL(!ib_node_query_via(port, 0x0102030405060708, &dest, data));
	CALL(!ib_resolve_smlid_via(&sm_address, 0, port));
	CALL(!ib_resolve_smlid(&sm_address, 5));
	CALL(!ib_resolve_self_via(&dest, &status, &dest.gid, port));
	CALL(!ib_resolve_self(&dest, nullptr, nullptr));
	CALL(!ib_resolve_guid_via(&dest, nullptr, nullptr, 0, port));
	CALL((sm_address.lid = 9, !ib_resolve_gid_via(&dest, gid, &sm_address, 0, port)));
	CALL(resolve_address(IB_DEST_GUID, " 0x0002c90300000051"));
	CALL(resolve_address(IB_DEST_GID, "fe80::2:c903:0:51"));
	if (!*scenario->peer_actions && !scenario->failing_call) {
		CALL(resolve_address(IB_DEST_DRSLID, "33 0,5"));
		CALL(resolve_address(IB_DEST_DRSLID, "0x21,0,5,"));
		CALL(resolve_address(99, "1"));
		CALL(!ib_resolve_portid_str(&dest, "007", IB_DEST_LID, nullptr));
	}
	mask_smp_data = false;
}

/* Calls that fail before sending. Understudy sets errno in all, the reference only in some. */
static void run_invalid_calls(const struct scenario *scenario)
{
	CALL((dest.lid = 0, status = call_sa(false), errno = 0));
	CALL((dest.lid = 0, status = call_baseboard_class(IB_MAD_METHOD_GET), errno = 0));
	CALL((dest.lid = 0, status = call_vendor_class(0x0a, IB_MAD_METHOD_GET, false), errno = 0));
	CALL((status = call_vendor_class(0x10, IB_MAD_METHOD_GET, false), errno = 0));
	CALL((dest.lid = -1, status = !pma_query_via(data, &dest, 1, 0, 0x12, port), errno = 0));
	CALL((dest.lid = -1, status = !performance_reset_via(data, &dest, 1, 0, 0, 0, port),
	      errno = 0));
	CALL((dest.lid = 0, dest.drpath.cnt = 64, status = !smp_query(data, &dest, 0x11, 0, 0),
	      clear_route(), 0));
	CALL(mad_encode(data, &(ib_rpc_t){ .mgtclass = IB_SMI_DIRECT_CLASS }, nullptr, nullptr) ||
	     !memset(data, 0, sizeof(data)));
	mad_rpc_set_retries(port, -1);
	CALL(call_mad_rpc(false, false));
	mad_rpc_set_retries(port, 0);
}

static bool serve_request(int class, int method, ib_portid_t *response_dest, bool use_default_port)
{
	struct umad_packet request = { .agent = 4, .length = IB_MAD_SIZE };
	void *umad;
	int result;

	memcpy(request.mad, data, IB_MAD_SIZE);
	request.mad[CLASS_OFFSET] = class;
	request.mad[METHOD_OFFSET] = method;
	/* A response has a zero key, at byte 24 before release 66 and at byte 36 since. */
	if (class == IB_SA_CLASS && release < 66)
		memset(request.mad + 24, 0, 20);
	request.address.lid = htons(12);
	request.address.qpn = htonl(class % 3);
	request.address.sl = 2;
	request.address.pkey_index = release > 44 ? 5 : 0;
	mock_umad_post_packet(&request);
	umad = use_default_port ? mad_receive(nullptr, 0) : mad_receive_via(nullptr, 0, port);
	if (!umad)
		return false;
	xdump(stdout, "received\n", umad, (int)umad_size() + IB_MAD_SIZE);
	result = use_default_port ? mad_respond(umad, response_dest, 0x1c)
				  : mad_respond_via(umad, response_dest, 0, port);
	mad_free(umad);
	return !result;
}

static void run_server_calls(const struct scenario *scenario)
{
	CALL(serve_request(0x32, IB_MAD_METHOD_GET, nullptr, false));
	CALL(serve_request(0x32, IB_MAD_METHOD_SET, &dest, true));
	CALL(serve_request(0x0a, IB_MAD_METHOD_REPORT, nullptr, false));
	CALL(serve_request(IB_SA_CLASS, IB_MAD_METHOD_GET_TABLE, nullptr, false));
	CALL(serve_request(IB_SMI_CLASS, IB_MAD_METHOD_GET, &dest, false));
	CALL(serve_request(IB_SMI_DIRECT_CLASS, IB_MAD_METHOD_GET, nullptr, false));
	CALL(serve_request(IB_BOARD_MGMT_CLASS, IB_MAD_METHOD_SEND, &dest, false) || true);
	CALL(mad_receive_via(nullptr, 1, port));
}

static void run_registration_calls(const struct scenario *scenario)
{
	long methods[16 / sizeof(long)] = { 6 };

	for (int class = 0; class < 256; class++) {
		struct ibmad_port *new_port = mad_rpc_open_port("mlx5_0", 2, nullptr, 0);

		printf("server %d", mad_register_server_via(class, 1, nullptr, 0x123456, new_port));
		printf(", again %d", mad_register_server_via(class, 0, methods, 0, new_port));
		printf(", client %d", mad_register_client_via(class, class % 2, new_port));
		printf(", agent %d\n", mad_rpc_class_agent(new_port, class));
		mad_rpc_close_port(new_port);
	}
	CALL((status = mad_register_client(0x0b, 0), !mad_class_agent(0x0b)));
	CALL((status = mad_register_server(0x40 + scenario->failing_call + ibdebug * 4, 0, methods,
					   1)));
	CALL(mad_register_client_via(1, 0, nullptr) +
	     mad_register_server_via(1, 0, nullptr, 0, nullptr));
}

/* Mock of a function in libibumad 65. Device "gsi" has no SMI device; other names have both. */
struct umad_ca_pair;
int umad_get_smi_gsi_pair_by_ca_name(const char *name, uint8_t number, struct umad_ca_pair *pair,
				     unsigned enforce);
int umad_get_smi_gsi_pair_by_ca_name(const char *name, uint8_t number, struct umad_ca_pair *pair,
				     unsigned enforce)
{
	struct {
		char name[20];
		uint32_t number;
	} devices[2] = { { "smi0", 1 }, { "mlx5_3", number } };

	if (!name)
		return -(errno = ENODEV);
	if (!strcmp(name, "gsi"))
		devices[0].name[0] = '\0';
	memcpy(pair, devices, sizeof(devices));
	return 0;
}

static bool open_pair(char *name, int *classes, int count, bool enforce)
{
	struct ibmad_ports_pair *pair =
		OPTIONAL_FUNCTION(mad_rpc_open_port2)(name, 3, classes, count, enforce);

	if (!pair)
		return false;
	printf("'%s' is %d, '%s' is %d\n", pair->smi.ca_name, mad_rpc_portid(pair->smi.port),
	       pair->gsi.ca_name, mad_rpc_portid(pair->gsi.port));
	OPTIONAL_FUNCTION(mad_rpc_close_port2)(pair);
	return true;
}

static bool open_single_port(char *name, int *classes, int count)
{
	struct ibmad_port *opened = mad_rpc_open_port(name, 1, classes, count);

	if (opened)
		mad_rpc_close_port(opened);
	return opened;
}

static void run_open_calls(const struct scenario *scenario)
{
	int classes[] = { IB_SMI_CLASS, IB_SA_CLASS, IB_SMI_DIRECT_CLASS, IB_CM_CLASS };

	CALL(open_single_port(nullptr, classes, 3));
	CALL(open_single_port("mlx5_1", classes, 4));
	CALL(open_single_port("mlx5_1", classes, 256));
	if (release == 44)
		return;
	CALL(open_pair("split", classes, 3, true));
	CALL(open_pair("split", classes, 4, true));
	CALL(open_pair("split", classes, 3, false));
	CALL(open_pair("gsi", classes, 3, true));
	CALL(open_pair("gsi", classes, 3, false));
	CALL(open_pair(nullptr, classes, 3, true));
	CALL(open_pair(nullptr, classes, 300, true));
}

static void run_settings_calls(void)
{
	printf("%d %d %d\n", mad_get_timeout(port, 0), mad_get_timeout(port, 5),
	       mad_get_retries(port));
	printf("%d ", madrpc_set_retries(0));
	printf("%d ", madrpc_set_retries(2));
	printf("%d\n", madrpc_set_timeout(11));
	printf("%d %d %d\n", mad_get_timeout(port, 0), mad_get_retries(port), madrpc_portid());
	mad_rpc_set_timeout(port, 12);
	mad_rpc_set_retries(port, 3);
	smp_mkey_set(port, 0xfedcba9876543210);
	printf("%d %d %" PRIx64 "\n", mad_get_timeout(port, 0), mad_get_retries(port),
	       smp_mkey_get(port));
	if (release >= 66) {
		OPTIONAL_FUNCTION(sa_key_set)(port, 0x0123456789abcdef);
		printf("%" PRIx64 "\n", OPTIONAL_FUNCTION(sa_key_get)(port));
	}
}

/* The calls that print on a stream. */
static void run_print_calls(void)
{
	static uint8_t bytes[1500];

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = i * 37;
	for (int size = -1; size < (int)sizeof(bytes); size += size < 70 ? 1 : 101)
		xdump(stdout, "bytes:\n", bytes, size);
	for (int id = IB_PORT_FIRST_F; id < IB_PORT_LAST_F; id++)
		printf("%d\n", mad_print_field(id, id % 2 ? nullptr : "Other", &(uint64_t){ id }));
}

/* Runs in a child process, since madrpc_init() exits on failure. */
static void run_madrpc_init(int failing_call, int *classes, int count)
{
	if (fork() == 0) {
		mock_umad.fail_countdown = failing_call;
		errno = 0;
		madrpc_init(nullptr, 1, classes, count);
		_exit(0);
	}
	wait(&status);
	printf("madrpc_init wait status %#x\n", status);
}

int main(int argc, char **argv)
{
	static const struct scenario scenarios[] = {
		{ "" },	  { "", 0, true }, { "S" },   { "TT" },	 { "TTT" }, { "E" },
		{ "OE" }, { "OOE" },	   { "D" },   { "RR" },	 { "RT" },  { "M" },
		{ "N" },  { "Z" },	   { "", 1 }, { "", 2 },
	};
	int classes[] = { IB_SMI_CLASS, IB_SMI_DIRECT_CLASS, IB_SA_CLASS, 4, 0x32 };

	release = (int)strtol(argv[1], nullptr, 10);
	setvbuf(stdout, nullptr, _IOLBF, 0);
	mock_umad.on_send = run_peer_action;
	mock_umad.trace = stdout;
	port = mock_umad_open_port();
	madrpc_init("mlx5_0", 1, classes, ARRAY_SIZE(classes));
	run_settings_calls();
	for (int pass = 0; pass < 3; pass++) {
		madrpc_show_errors(pass == 1);
		mock_umad.old_layout = pass == 1;
		for (size_t i = 0; i < ARRAY_SIZE(scenarios); i++) {
			/* After a short timeout report, the reference traces stack bytes. */
			ibdebug = pass == 2 && !strchr(scenarios[i].peer_actions, 'T') ? 3 : 0;
			run_rpc_calls(&scenarios[i]);
			ibdebug = pass == 2;
			run_class_calls(&scenarios[i]);
			run_resolve_calls(&scenarios[i]);
		}
		ibdebug = 0;
		run_invalid_calls(scenarios);
		for (int failing_call = 0; failing_call <= 6; failing_call++) {
			ibdebug = pass == 2 ? 2 : 0;
			run_server_calls(
				&(struct scenario){ "N", failing_call, failing_call == 6 });
			ibdebug = pass == 2;
			run_open_calls(&(struct scenario){ "", failing_call });
		}
		for (int failing_call = 0; failing_call <= 1; failing_call++)
			run_registration_calls(&(struct scenario){ "", failing_call });
	}
	run_print_calls();
	for (int failing_call = 0; failing_call <= 3; failing_call++)
		run_madrpc_init(failing_call, classes, failing_call ? 1 : 256);
	return 0;
}
