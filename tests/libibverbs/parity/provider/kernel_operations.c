/* Operations that send kernel commands, as in a minimal provider. */
#include <stdlib.h>

#include "provider.h"

static void *free_on_error(int error, void *object)
{
	if (!error)
		return object;
	free(object);
	errno = error;
	return nullptr;
}

static int free_on_success(int error, void *object)
{
	if (!error)
		free(object);
	return error;
}

static int query_device_ex(struct ibv_context *context, ptr input, ptr attr, size_t size)
{
	return CALL(ibv_cmd_query_device_any, context, input, attr, size, nullptr, nullptr);
}

static int query_port(struct ibv_context *context, uint8_t port, ptr attr)
{
	uint64_t request[3];

	return CALL(ibv_cmd_query_port, context, port, attr, request, sizeof(request));
}

/*
 * Allocates a `type` and calls the command, whose arguments may use `created` for the new object
 * and `buffers` for the request and response.
 */
#define CREATE_OBJECT(type, request, response, ...)                           \
	({                                                                    \
		struct buffers buffers = CLASSIC_BUFFERS(request, response);  \
		void *created = calloc(1, sizeof(type));                      \
		free_on_error(created ? CALL(__VA_ARGS__) : ENOMEM, created); \
	})

static void *alloc_pd(ptr context)
{
	return CREATE_OBJECT(struct ibv_pd, alloc_pd, alloc_pd, ibv_cmd_alloc_pd, context, created,
			     REQUEST_RESPONSE(buffers));
}

static void *reg_mr(ptr pd, ptr addr, size_t length, uint64_t iova, int access)
{
	return CREATE_OBJECT(struct provider_mr, reg_mr, reg_mr, ibv_cmd_reg_mr, pd, addr, length,
			     iova, access, created, REQUEST_RESPONSE(buffers));
}

static void *create_cq(ptr context, int cqe, ptr channel, int vector)
{
	return CREATE_OBJECT(struct ibv_cq, create_cq, create_cq, ibv_cmd_create_cq, context, cqe,
			     channel, vector, created, REQUEST_RESPONSE(buffers));
}

static void *create_srq(ptr pd, ptr attr)
{
	return CREATE_OBJECT(struct provider_srq, create_srq, create_srq, ibv_cmd_create_srq, pd,
			     created, attr, REQUEST_RESPONSE(buffers));
}

static void *create_qp(ptr pd, ptr attr)
{
	return CREATE_OBJECT(struct provider_qp, create_qp, create_qp, ibv_cmd_create_qp, pd,
			     created, attr, REQUEST_RESPONSE(buffers));
}

static void *create_ah(ptr pd, ptr attr)
{
	return CREATE_OBJECT(struct ibv_ah, create_ah, create_ah, ibv_cmd_create_ah, pd, created,
			     attr, RESPONSE(buffers));
}

static void *create_flow(ptr qp, ptr attr)
{
	return CREATE_OBJECT(struct ibv_flow, create_flow, create_flow, ibv_cmd_create_flow, qp,
			     created, attr, buffers.request, 8);
}

static void *create_rwq_ind_table(ptr context, ptr attr)
{
	return CREATE_OBJECT(struct ibv_rwq_ind_table, ex_create_rwq_ind_table,
			     ex_create_rwq_ind_table, ibv_cmd_create_rwq_ind_table, context, attr,
			     created, RESPONSE(buffers));
}

static int post_send(ptr qp, ptr list, ptr bad_wr)
{
	return CALL(ibv_cmd_post_send, qp, list, bad_wr);
}

static int poll_cq(ptr cq, int count, ptr wc)
{
	return CALL(ibv_cmd_poll_cq, cq, count, wc);
}

#define DEFINE_DESTROY_OPERATION(name)                                                        \
	static int name(void *object)                                                         \
	{                                                                                     \
		return free_on_success(CALL_AS(object_fn, "ibv_cmd_" #name, object), object); \
	}

DEFINE_DESTROY_OPERATION(dealloc_pd)
DEFINE_DESTROY_OPERATION(dereg_mr)
DEFINE_DESTROY_OPERATION(destroy_cq)
DEFINE_DESTROY_OPERATION(destroy_srq)
DEFINE_DESTROY_OPERATION(destroy_qp)
DEFINE_DESTROY_OPERATION(destroy_ah)
DEFINE_DESTROY_OPERATION(destroy_flow)
DEFINE_DESTROY_OPERATION(destroy_rwq_ind_table)

#define OPERATION_ENTRY(name) { #name, name }

const struct named_operation kernel_operations[] = {
	OPERATION_ENTRY(query_device_ex),
	OPERATION_ENTRY(query_port),
	OPERATION_ENTRY(alloc_pd),
	OPERATION_ENTRY(dealloc_pd),
	OPERATION_ENTRY(reg_mr),
	OPERATION_ENTRY(dereg_mr),
	OPERATION_ENTRY(create_cq),
	OPERATION_ENTRY(destroy_cq),
	OPERATION_ENTRY(create_srq),
	OPERATION_ENTRY(destroy_srq),
	OPERATION_ENTRY(create_qp),
	OPERATION_ENTRY(destroy_qp),
	OPERATION_ENTRY(create_ah),
	OPERATION_ENTRY(destroy_ah),
	OPERATION_ENTRY(create_flow),
	OPERATION_ENTRY(destroy_flow),
	OPERATION_ENTRY(create_rwq_ind_table),
	OPERATION_ENTRY(destroy_rwq_ind_table),
	OPERATION_ENTRY(post_send),
	OPERATION_ENTRY(poll_cq),
	{},
};
