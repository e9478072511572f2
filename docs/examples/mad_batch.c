/*
 * mad_batch LID...: reads two error counters of port 1 at each LID, in one batch.
 *
 *   cc mad_batch.c $(pkg-config --cflags --libs understudy-libibmad) -o mad_batch
 */
#include <infiniband/mad_batch.h>

#include <err.h>

static void print_result(struct mad_batch_request *request)
{
	if (request->error)
		printf("LID %d: %s\n", request->dest.lid, strerror(request->error));
	else
		printf("LID %d: %u symbol errors, link down %u times\n", request->dest.lid,
		       mad_get_field(request->data, 0, IB_PC_ERR_SYM_F),
		       mad_get_field(request->data, 0, IB_PC_LINK_DOWNED_F));
}

int main(int argc, char **argv)
{
	int classes[] = { IB_PERFORMANCE_CLASS };
	struct ibmad_port *port = mad_rpc_open_port(NULL, 0, classes, 1);
	struct mad_batch_request *requests = calloc(argc, sizeof(*requests));
	size_t count = argc - 1;

	if (!port || !requests)
		err(1, "cannot open the port or allocate the requests");
	for (size_t i = 0; i < count; i++) {
		if (ib_resolve_portid_str_via(&requests[i].dest, argv[i + 1], IB_DEST_LID, NULL,
					      port))
			errx(1, "'%s' is not a LID", argv[i + 1]);
		requests[i].mgmt_class = IB_PERFORMANCE_CLASS;
		requests[i].attribute_id = IB_GSI_PORT_COUNTERS;
		requests[i].port_select = 1;
	}
	if (mad_batch_query(port, requests, count, NULL))
		err(1, "mad_batch_query");
	for (size_t i = 0; i < count; i++)
		print_result(&requests[i]);
	free(requests);
	mad_rpc_close_port(port);
	return 0;
}
