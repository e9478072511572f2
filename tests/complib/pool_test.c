#include <complib/cl_comppool.h>
#include <complib/cl_pool.h>
#include <complib/cl_qpool.h>

#include "model.h"

enum pool_type { QCPOOL, QPOOL, CPOOL, POOL, POOL_TYPE_COUNT };
enum {
	MAX_OBJECTS = 60,
	PAYLOAD_SIZE = 13,
	OBJECT_SIZE = sizeof(cl_pool_item_t) + PAYLOAD_SIZE,
	SECOND_SIZE = 5
};

/* Every member begins with a cl_qcpool_t. */
union pool {
	cl_qcpool_t qcpool;
	cl_qpool_t qpool;
	cl_cpool_t cpool;
	cl_pool_t pool;
};

struct object_counts {
	size_t initialized, destroyed;
	size_t fail_index; /* 1-based index of the object whose initialiser fails */
};

static cl_status_t init_object(void *object, void *context)
{
	static const char zeros[OBJECT_SIZE];
	struct object_counts *counts = context;

	assert_memory_equal(object, zeros, OBJECT_SIZE);
	assert_int_equal((uintptr_t)object % sizeof(void *), 0);
	memset(object, 0xee, OBJECT_SIZE);
	return ++counts->initialized == counts->fail_index ? CL_REJECT : CL_SUCCESS;
}

static cl_status_t init_components(void **components, uint32_t count, void *context)
{
	assert_int_equal(count, 2);
	assert_ptr_equal(components[1],
			 (char *)components[0] + roundup(OBJECT_SIZE, sizeof(void *)));
	memset(components[1], 0xee, SECOND_SIZE);
	return init_object(components[0], context);
}

static cl_status_t init_item(void *object, void *context, cl_pool_item_t **item)
{
	*item = object;
	return init_object(object, context);
}

static cl_status_t init_composite_item(void **components, uint32_t count, void *context,
				       cl_pool_item_t **item)
{
	*item = components[0];
	return init_components(components, count, context);
}

static void destroy_object(void *object, void *context)
{
	assert_int_equal(((uint8_t *)object)[OBJECT_SIZE - 1], 0xee);
	((struct object_counts *)context)->destroyed++;
}

static void destroy_item(const cl_pool_item_t *item, void *context)
{
	destroy_object((void *)item, context);
}

static cl_status_t init_pool(union pool *pool, enum pool_type type, size_t min, size_t max,
			     size_t step, size_t size, struct object_counts *counts)
{
	size_t sizes[] = { size, SECOND_SIZE };

	switch (type) {
	case QCPOOL:
		cl_qcpool_construct(&pool->qcpool);
		return cl_qcpool_init(&pool->qcpool, min, max, step, sizes, 2, init_composite_item,
				      destroy_item, counts);
	case QPOOL:
		cl_qpool_construct(&pool->qpool);
		return cl_qpool_init(&pool->qpool, min, max, step, size, init_item, destroy_item,
				     counts);
	case CPOOL:
		cl_cpool_construct(&pool->cpool);
		return cl_cpool_init(&pool->cpool, min, max, step, sizes, 2, init_components,
				     destroy_object, counts);
	default:
		cl_pool_construct(&pool->pool);
		return cl_pool_init(&pool->pool, min, max, step, size, init_object, destroy_object,
				    counts);
	}
}

static void *get_object(union pool *pool, enum pool_type type)
{
	if (type == QCPOOL || type == QPOOL)
		return type == QPOOL ? cl_qpool_get(&pool->qpool) : cl_qcpool_get(&pool->qcpool);
	return type == POOL ? cl_pool_get(&pool->pool) : cl_cpool_get(&pool->cpool);
}

static void put_object(union pool *pool, enum pool_type type, void *object)
{
	if (type == QCPOOL)
		cl_qcpool_put(&pool->qcpool, object);
	else if (type == QPOOL)
		cl_qpool_put(&pool->qpool, object);
	else if (type == CPOOL)
		cl_cpool_put(&pool->cpool, object);
	else
		cl_pool_put(&pool->pool, object);
}

/* Runs random operations. `*total` tracks the expected number of allocated objects. */
static void exercise_pool(union pool *pool, enum pool_type type, size_t *total, size_t max,
			  size_t step)
{
	void *in_use[MAX_OBJECTS], *object;
	size_t count = 0;

	for (int i = 0; i < 200; i++) {
		size_t operation = get_random_below(20), grow_count = 1 + get_random_below(4),
		       max_new_objects = max - *total;

		if (operation == 0 && !max_new_objects) {
			assert_int_equal(cl_qcpool_grow(&pool->qcpool, grow_count),
					 CL_INSUFFICIENT_MEMORY);
		} else if (operation == 0) {
			maybe_fail_malloc();
			if (check_allocation_status(cl_qcpool_grow(&pool->qcpool, grow_count)))
				*total += MIN(grow_count, max_new_objects);
		} else if (operation < 8 && count) {
			put_object(pool, type, in_use[--count]);
			assert_ptr_equal(get_object(pool, type), in_use[count]);
			put_object(pool, type, in_use[count]);
		} else {
			maybe_fail_malloc();
			object = get_object(pool, type);
			if (!cancel_alloc_failure() && count == *total)
				*total += MIN(step, max_new_objects);
			assert_int_equal(object != nullptr, count < *total);
			for (size_t j = 0; j < count; j++)
				assert_ptr_not_equal(in_use[j], object);
			if (object)
				in_use[count++] = object;
		}
		assert_int_equal(cl_qcpool_count(&pool->qcpool), *total - count);
	}
	while (count)
		put_object(pool, type, in_use[--count]);
}

static void four_pools_behave_like_the_original(void **state)
{
	for (int round = 0; round < 200; round++) {
		size_t total = get_random_below(5),
		       max = total + 1 + get_random_below(MAX_OBJECTS - 5),
		       step = get_random_below(6);
		struct object_counts counts = {};
		enum pool_type type = round % POOL_TYPE_COUNT;
		union pool pool;

		maybe_fail_malloc();
		if (check_allocation_status(
			    init_pool(&pool, type, total, max, step, OBJECT_SIZE, &counts)))
			exercise_pool(&pool, type, &total, max, step);
		else
			total = 0;
		cl_qcpool_destroy(&pool.qcpool);
		cl_qcpool_destroy(&pool.qcpool);
		assert_false(cl_is_qcpool_inited(&pool.qcpool));
		assert_int_equal(counts.initialized, total);
		assert_int_equal(counts.destroyed, total);
	}
}

static void initialiser_failure_is_handled_like_the_original(void **state)
{
	for (enum pool_type type = 0; type < POOL_TYPE_COUNT; type++) {
		struct object_counts counts = { .fail_index = 3 };
		union pool pool;

		assert_int_equal(init_pool(&pool, type, 5, 4, 1, OBJECT_SIZE, &counts),
				 CL_INVALID_SETTING);
		assert_int_equal(init_pool(&pool, type, 5, 0, 1, OBJECT_SIZE, &counts), CL_REJECT);
		assert_int_equal(counts.initialized, 3);
		assert_int_equal(counts.destroyed, 3);

		counts = (struct object_counts){ .fail_index = 3 };
		assert_int_equal(init_pool(&pool, type, 0, 0, 5, OBJECT_SIZE, &counts), CL_SUCCESS);
		assert_non_null(get_object(&pool, type));
		assert_int_equal(cl_qcpool_count(&pool.qcpool), 1);
		cl_qcpool_destroy(&pool.qcpool);
		assert_int_equal(counts.initialized, 3);
		assert_int_equal(counts.destroyed, 2);
	}
}

cl_pool_item_t *cl_qcpool_get_tail(cl_qcpool_t *pool);

static void get_tail_returns_the_oldest_item_like_the_original(void **state)
{
	cl_pool_item_t *first, *second;
	cl_qlist_t items;
	cl_qpool_t pool;

	assert_int_equal(cl_qpool_init(&pool, 0, 2, 1, OBJECT_SIZE, nullptr, nullptr, nullptr),
			 CL_SUCCESS);
	first = cl_qcpool_get_tail(&pool.qcpool);
	second = cl_qcpool_get_tail(&pool.qcpool);
	assert_null(cl_qcpool_get_tail(&pool.qcpool));
	cl_qlist_init(&items);
	cl_qlist_insert_tail(&items, &first->list_item);
	cl_qlist_insert_tail(&items, &second->list_item);
	cl_qpool_put_list(&pool, &items);
	assert_ptr_equal(cl_qcpool_get_tail(&pool.qcpool), second);
	cl_qpool_destroy(&pool);
}

static void sizes_that_overflow_are_rejected(void **state)
{
	struct object_counts counts = {};
	union pool pool;

	for (enum pool_type type = 0; type < POOL_TYPE_COUNT; type++) {
		for (size_t size = SIZE_MAX - 40; size; size++)
			assert_int_equal(init_pool(&pool, type, 1, 0, 1, size, &counts),
					 CL_INSUFFICIENT_MEMORY);
		assert_int_equal(
			init_pool(&pool, type, SIZE_MAX / 8 + 2, 0, 1, OBJECT_SIZE, &counts),
			CL_INSUFFICIENT_MEMORY);
	}
	assert_int_equal(counts.initialized, 0);
}

static cl_status_t init_without_item(void *object, void *context, cl_pool_item_t **item)
{
	return CL_SUCCESS;
}

static void objects_without_an_item_are_rejected(void **state)
{
	size_t sizes[] = { OBJECT_SIZE, OBJECT_SIZE };
	union pool pool;

	assert_int_equal(cl_qpool_init(&pool.qpool, 1, 0, 1, 1, nullptr, nullptr, nullptr),
			 CL_INVALID_SETTING);
	assert_int_equal(cl_qpool_init(&pool.qpool, 1, 0, 1, OBJECT_SIZE, init_without_item,
				       nullptr, nullptr),
			 CL_INVALID_SETTING);
	assert_int_equal(cl_qcpool_init(&pool.qcpool, 1, 0, 1, sizes, 2, nullptr, nullptr, nullptr),
			 CL_INVALID_SETTING);
	assert_int_equal(cl_cpool_init(&pool.cpool, 1, 0, 1, sizes, 0, nullptr, nullptr, nullptr),
			 CL_INVALID_SETTING);
}

TEST_MAIN(TEST(four_pools_behave_like_the_original),
	  TEST(initialiser_failure_is_handled_like_the_original),
	  TEST(get_tail_returns_the_oldest_item_like_the_original),
	  TEST(sizes_that_overflow_are_rejected), TEST(objects_without_an_item_are_rejected))
