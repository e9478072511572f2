/*
 * cm-client HOST PORT TEXT: sends TEXT to cm-server, and prints the reply.
 * Build with: cc cm-client.c -o cm-client -lrdmacm -libverbs
 */
#include <err.h>
#include <rdma/rdma_cma.h>
#include <rdma/rdma_verbs.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	struct rdma_addrinfo hints = { .ai_port_space = RDMA_PS_TCP }, *address;
	struct ibv_qp_init_attr attr = { .cap = { 1, 1, 1, 1 }, .sq_sig_all = 1 };
	struct ibv_mr *request_mr, *reply_mr;
	static char reply[256];
	struct rdma_cm_id *id;
	struct ibv_wc wc;

	if (argc != 4 || !*argv[3] || strlen(argv[3]) > sizeof(reply))
		errx(2, "usage: cm-client HOST PORT TEXT, with 1 to %zu bytes of TEXT",
		     sizeof(reply));
	if (rdma_getaddrinfo(argv[1], argv[2], &hints, &address) ||
	    rdma_create_ep(&id, address, NULL, &attr))
		err(1, "cannot resolve %s", argv[1]);

	request_mr = rdma_reg_msgs(id, argv[3], strlen(argv[3]));
	reply_mr = rdma_reg_msgs(id, reply, sizeof(reply));
	if (!request_mr || !reply_mr || rdma_post_recv(id, NULL, reply, sizeof(reply), reply_mr) ||
	    rdma_connect(id, NULL))
		err(1, "cannot connect to %s port %s", argv[1], argv[2]);

	if (rdma_post_send(id, NULL, argv[3], strlen(argv[3]), request_mr, 0) ||
	    rdma_get_send_comp(id, &wc) != 1 || wc.status)
		errx(1, "the send failed");
	if (rdma_get_recv_comp(id, &wc) != 1 || wc.status)
		errx(1, "the receive failed");
	printf("%.*s\n", (int)wc.byte_len, reply);

	rdma_disconnect(id);
	rdma_dereg_mr(request_mr);
	rdma_dereg_mr(reply_mr);
	rdma_destroy_ep(id);
	rdma_freeaddrinfo(address);
	return 0;
}
