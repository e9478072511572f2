/*
 * Creates a PD, MR, CQ and QP on each device, through the macros and inline functions of verbs.h.
 */
#include <err.h>
#include <infiniband/verbs.h>
#include <stdio.h>

static void *require_object(void *object, const char *object_name)
{
	if (!object)
		err(1, "cannot create the %s", object_name);
	return object;
}

static void exercise_device(struct ibv_device *device)
{
	static char buffer[4096];
	struct ibv_context *context = require_object(ibv_open_device(device), "context");
	struct ibv_pd *pd = require_object(ibv_alloc_pd(context), "pd");
	struct ibv_mr *mr = require_object(
		ibv_reg_mr(pd, buffer, sizeof(buffer), IBV_ACCESS_LOCAL_WRITE), "mr");
	struct ibv_cq *cq = require_object(ibv_create_cq(context, 4, NULL, NULL, 0), "cq");
	struct ibv_qp_init_attr_ex init_attr = {
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { 1, 1, 1, 1 },
		.qp_type = IBV_QPT_RC,
		.comp_mask = IBV_QP_INIT_ATTR_PD,
		.pd = pd,
	};
	struct ibv_qp *qp = require_object(ibv_create_qp_ex(context, &init_attr), "qp");
	struct ibv_device_attr_ex limits;
	struct ibv_port_attr port;
	struct ibv_wc completion;

	if (ibv_query_device_ex(context, NULL, &limits) || ibv_query_port(context, 1, &port) ||
	    ibv_poll_cq(cq, 1, &completion) || ibv_destroy_qp(qp) || ibv_destroy_cq(cq) ||
	    ibv_dereg_mr(mr) || ibv_dealloc_pd(pd) || ibv_close_device(context))
		errx(1, "a query, poll or destroy verb failed on %s", ibv_get_device_name(device));
	printf("used %s\n", ibv_get_device_name(device));
}

int main(void)
{
	struct ibv_device **list = ibv_get_device_list(NULL);

	if (!list)
		return 0;
	for (struct ibv_device **device = list; *device; device++)
		exercise_device(*device);
	ibv_free_device_list(list);
	return 0;
}
