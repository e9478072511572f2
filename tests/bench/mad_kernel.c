/*
 * Benchmarks a blocking query through the kernel's umad device and Soft-RoCE's GSI queue pair.
 * Under QEMU's "-icount shift=0", 1 ns is one instruction. The responder calls only libibumad, so
 * it costs the same with either libibmad.
 */
#include "bench.h"

#include <err.h>
#include <infiniband/mad.h>
#include <infiniband/umad.h>
#include <pthread.h>
#include <string.h>

enum { CLASS = IB_VENDOR_OPENIB_PING_CLASS, METHOD_OFFSET = 3 };

static struct ibmad_port *client, *server;
static ib_portid_t local_address = {
	.lid = 1, .qp = 1, .qkey = IB_DEFAULT_QP1_QKEY, .grh_present = 1
};

static void *serve_requests(void *unused)
{
	int fd = mad_rpc_portid(server), length = IB_MAD_SIZE, agent;
	uint64_t umad[64];

	while ((agent = umad_recv(fd, umad, &length, -1)) >= 0) {
		((uint8_t *)umad_get_mad(umad))[METHOD_OFFSET] = IB_MAD_METHOD_GET_RESPONSE;
		umad_set_addr(umad, local_address.lid, 1, 0, IB_DEFAULT_QP1_QKEY);
		umad_send(fd, agent, umad, length, 0, 0);
	}
	err(1, "umad_recv");
}

static void run_queries(long count)
{
	ib_vendor_call_t get = { IB_MAD_METHOD_GET, CLASS, .oui = IB_OPENIB_OUI };
	uint8_t data[IB_VENDOR_RANGE2_DATA_SIZE] = {};

	while (count--)
		if (!ib_vendor_call_via(data, &local_address, &get, client))
			err(1, "ib_vendor_call_via");
}

int main(void)
{
	pthread_t server_thread;
	umad_port_t port;

	if (umad_get_port("rxe0", 1, &port))
		errx(1, "umad_get_port failed for rxe0");
	memcpy(local_address.gid, &port.gid_prefix, 8);
	memcpy(local_address.gid + 8, &port.port_guid, 8);
	client = mad_rpc_open_port("rxe0", 1, nullptr, 0);
	server = mad_rpc_open_port("rxe0", 1, nullptr, 0);
	if (!client || !server || mad_register_client_via(CLASS, 0, client) < 0 ||
	    mad_register_server_via(CLASS, 0, nullptr, IB_OPENIB_OUI, server) < 0 ||
	    pthread_create(&server_thread, nullptr, serve_requests, nullptr))
		errx(1, "cannot register the agents on rxe0");
	bench_measure_time("ib_vendor_call_via, through the kernel", run_queries);
	return 0;
}
