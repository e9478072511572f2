/* A pool of objects that embed a cl_pool_item_t. The functions behave as in cl_qcomppool.h. */
#ifndef _CL_QUICK_POOL_H_
#define _CL_QUICK_POOL_H_

#include <complib/cl_qcomppool.h>

BEGIN_C_DECLS

typedef cl_status_t (*cl_pfn_qpool_init_t)(void *object, void *context, cl_pool_item_t **item);
typedef void (*cl_pfn_qpool_dtor_t)(const cl_pool_item_t *item, void *context);

typedef struct _cl_qpool {
	cl_qcpool_t qcpool;
	cl_pfn_qpool_init_t pfn_init;
	cl_pfn_qpool_dtor_t pfn_dtor;
	const void *context;
} cl_qpool_t;

void cl_qpool_construct(cl_qpool_t *pool);
cl_status_t cl_qpool_init(cl_qpool_t *pool, size_t min, size_t max, size_t step, size_t size,
			  cl_pfn_qpool_init_t init, cl_pfn_qpool_dtor_t fini, const void *context);

static inline uint32_t cl_is_qpool_inited(const cl_qpool_t *pool)
{
	return cl_is_qcpool_inited(&pool->qcpool);
}

static inline void cl_qpool_destroy(cl_qpool_t *pool)
{
	cl_qcpool_destroy(&pool->qcpool);
}

static inline size_t cl_qpool_count(cl_qpool_t *pool)
{
	return cl_qcpool_count(&pool->qcpool);
}

static inline cl_status_t cl_qpool_grow(cl_qpool_t *pool, size_t count)
{
	return cl_qcpool_grow(&pool->qcpool, count);
}

static inline cl_pool_item_t *cl_qpool_get(cl_qpool_t *pool)
{
	return cl_qcpool_get(&pool->qcpool);
}

static inline void cl_qpool_put(cl_qpool_t *pool, cl_pool_item_t *item)
{
	cl_qcpool_put(&pool->qcpool, item);
}

static inline void cl_qpool_put_list(cl_qpool_t *pool, cl_qlist_t *items)
{
	cl_qcpool_put_list(&pool->qcpool, items);
}

END_C_DECLS

#endif
