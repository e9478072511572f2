/* cl_qpool_t, cl_pool_t and cl_cpool_t. Each adapts its callbacks to a cl_qcpool_t. */
#include "container/pool_wrappers.h"

#include <stdlib.h>

#include <complib/cl_comppool.h>
#include <complib/cl_pool.h>

#include "internal/util.h"

enum { MIN_GROW_SIZE = 32 };

void cl_qpool_construct(cl_qpool_t *pool)
{
	*pool = (cl_qpool_t){ .qcpool.state = CL_UNINITIALIZED };
}

static cl_status_t qpool_init_item(void **components, uint32_t count, void *context,
				   cl_pool_item_t **item)
{
	const cl_qpool_t *pool = context;

	return pool->pfn_init(*components, (void *)pool->context, item);
}

static void qpool_fini_item(const cl_pool_item_t *item, void *context)
{
	const cl_qpool_t *pool = context;

	pool->pfn_dtor(item, (void *)pool->context);
}

cl_status_t cl_qpool_init(cl_qpool_t *pool, size_t min, size_t max, size_t step, size_t size,
			  cl_pfn_qpool_init_t init, cl_pfn_qpool_dtor_t fini, const void *context)
{
	*pool = (cl_qpool_t){ .pfn_init = init, .pfn_dtor = fini, .context = context };
	return cl_qcpool_init(&pool->qcpool, min, max, step, &size, 1,
			      init ? qpool_init_item : nullptr, fini ? qpool_fini_item : nullptr,
			      pool);
}

cl_status_t pool_init_unbounded(cl_qpool_t *pool, size_t reserve, size_t size)
{
	return cl_qpool_init(pool, reserve, 0, MAX(reserve / 8, MIN_GROW_SIZE), size, nullptr,
			     nullptr, nullptr);
}

cl_status_t pool_reserve(cl_qpool_t *pool, size_t count)
{
	size_t free_count = cl_qpool_count(pool);

	return count > free_count ? cl_qpool_grow(pool, MAX(count - free_count, MIN_GROW_SIZE))
				  : CL_SUCCESS;
}

/* Saturates at SIZE_MAX, for which allocation fails. */
static size_t add_header_size(size_t size)
{
	return size > SIZE_MAX - sizeof(cl_pool_obj_t) ? SIZE_MAX : size + sizeof(cl_pool_obj_t);
}

/* Initialises a cl_pool_obj_t at `components[0]`, and advances that pointer past it. */
static cl_pool_item_t *init_object_header(void **components)
{
	cl_pool_obj_t *header = *components;

	header->p_object = *components = header + 1;
	return &header->pool_item;
}

static void *item_to_object(const cl_pool_item_t *item)
{
	return container_of(item, cl_pool_obj_t, pool_item) + 1;
}

void cl_pool_construct(cl_pool_t *pool)
{
	*pool = (cl_pool_t){ .qcpool.state = CL_UNINITIALIZED };
}

static cl_status_t pool_init_item(void **components, uint32_t count, void *context,
				  cl_pool_item_t **item)
{
	const cl_pool_t *pool = context;

	*item = init_object_header(components);
	return pool->pfn_init ? pool->pfn_init(*components, (void *)pool->context) : CL_SUCCESS;
}

static void pool_fini_item(const cl_pool_item_t *item, void *context)
{
	const cl_pool_t *pool = context;

	pool->pfn_dtor(item_to_object(item), (void *)pool->context);
}

cl_status_t cl_pool_init(cl_pool_t *pool, size_t min, size_t max, size_t step, size_t size,
			 cl_pfn_pool_init_t init, cl_pfn_pool_dtor_t fini, const void *context)
{
	size = add_header_size(size);
	*pool = (cl_pool_t){ .pfn_init = init, .pfn_dtor = fini, .context = context };
	return cl_qcpool_init(&pool->qcpool, min, max, step, &size, 1, pool_init_item,
			      fini ? pool_fini_item : nullptr, pool);
}

void cl_cpool_construct(cl_cpool_t *pool)
{
	*pool = (cl_cpool_t){ .qcpool.state = CL_UNINITIALIZED };
}

static cl_status_t cpool_init_item(void **components, uint32_t count, void *context,
				   cl_pool_item_t **item)
{
	const cl_cpool_t *pool = context;

	*item = init_object_header(components);
	return pool->pfn_init ? pool->pfn_init(components, count, (void *)pool->context)
			      : CL_SUCCESS;
}

static void cpool_fini_item(const cl_pool_item_t *item, void *context)
{
	const cl_cpool_t *pool = context;

	pool->pfn_dtor(item_to_object(item), (void *)pool->context);
}

cl_status_t cl_cpool_init(cl_cpool_t *pool, size_t min, size_t max, size_t step, size_t *sizes,
			  uint32_t count, cl_pfn_cpool_init_t init, cl_pfn_cpool_dtor_t fini,
			  const void *context)
{
	cl_status_t status;
	size_t *copy;

	*pool = (cl_cpool_t){ .pfn_init = init, .pfn_dtor = fini, .context = context };
	cl_qcpool_construct(&pool->qcpool);
	if (!count)
		return CL_INVALID_SETTING;
	/* The caller's array may be shared between threads, or read-only. */
	copy = calloc(count, sizeof(*copy));
	if (!copy)
		return CL_INSUFFICIENT_MEMORY;
	memcpy(copy, sizes, count * sizeof(*copy));
	copy[0] = add_header_size(copy[0]);
	status = cl_qcpool_init(&pool->qcpool, min, max, step, copy, count, cpool_init_item,
				fini ? cpool_fini_item : nullptr, pool);
	free(copy);
	return status;
}
