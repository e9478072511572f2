/*
 * mad_open_port DEVICE PORT CLASS: opens a port for CLASS twice, and prints each result. For the
 * performance class it also sends a query. With DEVICE "any" or PORT 0, libibumad selects it.
 */
#include <infiniband/mad.h>

#include <errno.h>

int main(int argc, char **argv)
{
	char *device = strcmp(argv[1], "any") != 0 ? argv[1] : nullptr;
	int port_number = (int)strtol(argv[2], nullptr, 0),
	    class = (int)strtol(argv[3], nullptr, 0);

	for (int attempt = 0; attempt < 2; attempt++) {
		ib_portid_t dest = { .lid = 1 };
		uint8_t data[IB_PC_DATA_SZ] = {};
		struct ibmad_port *port;
		bool succeeded;

		errno = 0;
		port = mad_rpc_open_port(device, port_number, &class, 1);
		succeeded = port && (class != IB_PERFORMANCE_CLASS ||
				     pma_query_via(data, &dest, 1, 50, IB_GSI_PORT_COUNTERS, port));
		printf("%s, errno %d\n", succeeded ? "succeeded" : "failed",
		       succeeded || port ? 0 : errno);
		if (port)
			mad_rpc_close_port(port);
	}
	return 0;
}
