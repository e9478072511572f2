/* A pool of composite objects, identified by their first component. See cl_qcomppool.h. */
#ifndef _CL_COMP_POOL_H_
#define _CL_COMP_POOL_H_

#include <complib/cl_qcomppool.h>

BEGIN_C_DECLS

typedef cl_status_t (*cl_pfn_cpool_init_t)(void **components, uint32_t count, void *context);
typedef void (*cl_pfn_cpool_dtor_t)(void *object, void *context);

typedef struct _cl_cpool {
	cl_qcpool_t qcpool;
	cl_pfn_cpool_init_t pfn_init;
	cl_pfn_cpool_dtor_t pfn_dtor;
	const void *context;
} cl_cpool_t;

void cl_cpool_construct(cl_cpool_t *pool);
cl_status_t cl_cpool_init(cl_cpool_t *pool, size_t min, size_t max, size_t step, size_t *sizes,
			  uint32_t count, cl_pfn_cpool_init_t init, cl_pfn_cpool_dtor_t fini,
			  const void *context);

static inline boolean_t cl_is_cpool_inited(const cl_cpool_t *pool)
{
	return cl_is_qcpool_inited(&pool->qcpool);
}

static inline void cl_cpool_destroy(cl_cpool_t *pool)
{
	cl_qcpool_destroy(&pool->qcpool);
}

static inline size_t cl_cpool_count(cl_cpool_t *pool)
{
	return cl_qcpool_count(&pool->qcpool);
}

static inline cl_status_t cl_cpool_grow(cl_cpool_t *pool, uint32_t count)
{
	return cl_qcpool_grow(&pool->qcpool, count);
}

static inline void *cl_cpool_get(cl_cpool_t *pool)
{
	return __cl_qcpool_get_object(&pool->qcpool);
}

static inline void cl_cpool_put(cl_cpool_t *pool, void *object)
{
	__cl_qcpool_put_object(&pool->qcpool, object);
}

END_C_DECLS

#endif
