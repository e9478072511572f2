#include <complib/cl_heap.h>

#include "model.h"

enum { OBJECT_COUNT = 60 };

static struct object {
	bool stored;
	uint64_t key;
	size_t index;
} objects[OBJECT_COUNT];

static void update_index(const void *object, size_t index)
{
	((struct object *)object)->index = index;
}

static uint64_t key_mask; /* XORed with keys: all ones for a max-heap, 0 for a min-heap */

static int compare_masked_keys(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a ^ key_mask, y = *(const uint64_t *)b ^ key_mask;

	return (x > y) - (x < y);
}

static void check_heap(const cl_heap_t *heap)
{
	size_t count = 0;

	for (struct object *object = objects; object < objects + OBJECT_COUNT; object++) {
		assert_int_equal(cl_is_stored_in_heap(heap, object, object->index), object->stored);
		count += object->stored;
	}
	assert_int_equal(cl_heap_get_size(heap), count);
	assert_true(cl_verify_heap_property(heap));
}

static void extract_and_check_root(cl_heap_t *heap)
{
	struct object *root = cl_heap_extract_root(heap);

	for (struct object *object = objects; object < objects + OBJECT_COUNT; object++) {
		if (!object->stored)
			continue;
		assert_non_null(root);
		assert_true(compare_masked_keys(&root->key, &object->key) <= 0);
	}
	if (root) {
		assert_true(root->stored);
		assert_int_equal(root->index, cl_heap_get_size(heap));
		root->stored = false;
	}
}

static void apply_random_operation(cl_heap_t *heap, struct object *object, uint64_t key)
{
	size_t size = cl_heap_get_size(heap), capacity = cl_heap_get_capacity(heap),
	       operation = get_random_below(8);

	if (operation == 0) {
		extract_and_check_root(heap);
	} else if (!object->stored && size == capacity) {
		assert_int_equal(cl_heap_insert(heap, key, object), CL_INSUFFICIENT_RESOURCES);
		maybe_fail_malloc();
		capacity += check_allocation_status(cl_heap_resize(heap, capacity + 1));
		assert_int_equal(cl_heap_get_capacity(heap), capacity);
	} else if (!object->stored) {
		object->stored = true;
		assert_int_equal(cl_heap_insert(heap, object->key = key, object), CL_SUCCESS);
	} else if (operation == 1) {
		object->stored = false;
		assert_ptr_equal(cl_heap_delete(heap, object->index), object);
	} else {
		assert_int_equal(cl_heap_modify_key(heap, object->key = key, object->index),
				 CL_SUCCESS);
	}
}

static void heap_behaves_like_the_original(void **state)
{
	cl_heap_t heap;

	cl_heap_construct(&heap);
	for (int round = 0; round < 40; round++) {
		key_mask = round % 2 ? UINT64_MAX : 0;
		memset(objects, 0, sizeof(objects));
		do
			maybe_fail_malloc();
		while (!check_allocation_status(
			cl_heap_init(&heap, 1, 1 + get_random_below(9), update_index,
				     key_mask ? compare_masked_keys : nullptr)));
		for (int step = 0; step < STEP_COUNT / 50; step++) {
			apply_random_operation(&heap, &objects[get_random_below(OBJECT_COUNT)],
					       (uint64_t)get_random_below(32) << 59);
			check_heap(&heap);
		}
	}
	cl_heap_destroy(&heap);
	cl_heap_destroy(&heap);
}

static void invalid_arguments_are_rejected_like_the_original(void **state)
{
	cl_heap_t heap = {};

	assert_int_equal(cl_heap_init(&heap, 0, 2, update_index, nullptr), CL_INVALID_PARAMETER);
	assert_int_equal(cl_heap_init(&heap, 2, 0, update_index, nullptr), CL_INVALID_PARAMETER);
	assert_int_equal(cl_heap_init(&heap, 2, 2, nullptr, nullptr), CL_INVALID_PARAMETER);
	assert_int_equal(cl_heap_init(&heap, 2, 2, update_index, compare_masked_keys), CL_SUCCESS);
	assert_int_equal(cl_heap_insert(&heap, 1, nullptr), CL_INVALID_PARAMETER);
	assert_int_equal(cl_heap_insert(&heap, 1, objects), CL_SUCCESS);
	assert_int_equal(cl_heap_insert(&heap, 2, objects + 1), CL_SUCCESS);
	assert_int_equal(cl_heap_modify_key(&heap, 1, 2), CL_INVALID_PARAMETER);
	assert_int_equal(cl_heap_resize(&heap, 1), CL_INVALID_PARAMETER);
	assert_null(cl_heap_delete(&heap, 2));
	key_mask = ~key_mask;
	assert_false(cl_verify_heap_property(&heap));
	cl_heap_destroy(&heap);
}

static void sizes_that_overflow_are_rejected(void **state)
{
	cl_heap_t heap = {};

	assert_int_equal(cl_heap_init(&heap, SIZE_MAX / 4 + 2, 2, update_index, nullptr),
			 CL_INSUFFICIENT_MEMORY);
	assert_false(cl_is_heap_inited(&heap));
	cl_heap_destroy(&heap);
}

TEST_MAIN(TEST(heap_behaves_like_the_original),
	  TEST(invalid_arguments_are_rejected_like_the_original),
	  TEST(sizes_that_overflow_are_rejected))
