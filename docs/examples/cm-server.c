/*
 * cm-server PORT: accepts one connection, and replies to one message in upper case.
 * Build with: cc cm-server.c -o cm-server -lrdmacm -libverbs
 */
#include <ctype.h>
#include <err.h>
#include <rdma/rdma_cma.h>
#include <rdma/rdma_verbs.h>

int main(int argc, char **argv)
{
	struct rdma_addrinfo hints = { .ai_flags = RAI_PASSIVE, .ai_port_space = RDMA_PS_TCP };
	struct ibv_qp_init_attr attr = { .cap = { 1, 1, 1, 1 }, .sq_sig_all = 1 };
	struct rdma_cm_id *listener, *id;
	struct rdma_addrinfo *address;
	static char message[256];
	struct ibv_mr *mr;
	struct ibv_wc wc;

	if (argc != 2)
		errx(2, "usage: cm-server PORT");
	if (rdma_getaddrinfo("0.0.0.0", argv[1], &hints, &address) ||
	    rdma_create_ep(&listener, address, NULL, &attr) || rdma_listen(listener, 0))
		err(1, "cannot listen on port %s", argv[1]);
	if (rdma_get_request(listener, &id))
		err(1, "rdma_get_request");

	/* Post the receive first: the client may send as soon as it is accepted. */
	mr = rdma_reg_msgs(id, message, sizeof(message));
	if (!mr || rdma_post_recv(id, NULL, message, sizeof(message), mr) || rdma_accept(id, NULL))
		err(1, "cannot accept the connection");
	if (rdma_get_recv_comp(id, &wc) != 1 || wc.status)
		errx(1, "the receive failed");

	for (uint32_t i = 0; i < wc.byte_len; i++)
		message[i] = toupper((unsigned char)message[i]);
	if (rdma_post_send(id, NULL, message, wc.byte_len, mr, 0) ||
	    rdma_get_send_comp(id, &wc) != 1 || wc.status)
		errx(1, "the send failed");

	rdma_disconnect(id);
	rdma_dereg_mr(mr);
	rdma_destroy_ep(id);
	rdma_destroy_ep(listener);
	rdma_freeaddrinfo(address);
	return 0;
}
