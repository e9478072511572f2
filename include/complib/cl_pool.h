/* A pool of objects of any type. The functions behave as in cl_qcomppool.h. */
#ifndef _CL_POOL_H_
#define _CL_POOL_H_

#include <complib/cl_qcomppool.h>

BEGIN_C_DECLS

typedef cl_status_t (*cl_pfn_pool_init_t)(void *object, void *context);
typedef void (*cl_pfn_pool_dtor_t)(void *object, void *context);

typedef struct _cl_pool {
	cl_qcpool_t qcpool;
	cl_pfn_pool_init_t pfn_init;
	cl_pfn_pool_dtor_t pfn_dtor;
	const void *context;
} cl_pool_t;

void cl_pool_construct(cl_pool_t *pool);
cl_status_t cl_pool_init(cl_pool_t *pool, size_t min, size_t max, size_t step, size_t size,
			 cl_pfn_pool_init_t init, cl_pfn_pool_dtor_t fini, const void *context);

static inline uint32_t cl_is_pool_inited(const cl_pool_t *pool)
{
	return cl_is_qcpool_inited(&pool->qcpool);
}

static inline void cl_pool_destroy(cl_pool_t *pool)
{
	cl_qcpool_destroy(&pool->qcpool);
}

static inline size_t cl_pool_count(cl_pool_t *pool)
{
	return cl_qcpool_count(&pool->qcpool);
}

static inline cl_status_t cl_pool_grow(cl_pool_t *pool, size_t count)
{
	return cl_qcpool_grow(&pool->qcpool, count);
}

static inline void *cl_pool_get(cl_pool_t *pool)
{
	return __cl_qcpool_get_object(&pool->qcpool);
}

static inline void cl_pool_put(cl_pool_t *pool, void *object)
{
	__cl_qcpool_put_object(&pool->qcpool, object);
}

END_C_DECLS

#endif
