#include <complib/cl_ptr_vector.h>
#include <complib/cl_vector.h>

#include "model.h"

enum { MAX_SIZE = 80, INITIAL_BYTE = 0xff, MAX_ELEMENT_SIZE = 24 };

/* `values[i]` models element i: every byte of a vector element, or the value of a pointer. */
static struct {
	uint8_t values[MAX_SIZE];
	size_t size, element_size, live_count, apply_count;
} model;

static size_t model_find(uint8_t value, bool last)
{
	const uint8_t *found = (last ? memrchr : memchr)(model.values, value, model.size);

	return found ? (size_t)(found - model.values) : model.size;
}

static void model_resize(size_t size, uint8_t fill)
{
	while (model.size < size)
		model.values[model.size++] = fill;
	model.size = size;
}

static void check_pointer(size_t index, void *element, void *context)
{
	assert_int_equal(index, model.apply_count++);
	assert_int_equal((uintptr_t)element, model.values[index]);
}

static cl_status_t match_pointer(size_t index, const void *element, void *target)
{
	return element == target ? CL_SUCCESS : CL_NOT_FOUND;
}

static void mutate_ptr_vector(cl_ptr_vector_t *vector, size_t index, uintptr_t value)
{
	size_t operation = get_random_below(5), end = 0;

	maybe_fail_malloc();
	if (operation == 0 && index < model.size) {
		cancel_alloc_failure();
		assert_int_equal((uintptr_t)cl_ptr_vector_remove(vector, index),
				 model.values[index]);
		memmove(model.values + index, model.values + index + 1, --model.size - index);
	} else if (operation == 1 && model.size < MAX_SIZE) {
		if (check_allocation_status(cl_ptr_vector_insert(vector, (void *)value, &end))) {
			assert_int_equal(end, model.size);
			model_resize(end + 1, value);
		}
	} else if (operation == 2) {
		if (check_allocation_status(cl_ptr_vector_set_min_size(vector, index)))
			model_resize(MAX(index, model.size), 0);
	} else if (operation == 3) {
		if (check_allocation_status(cl_ptr_vector_set_capacity(vector, index)))
			assert_true(cl_ptr_vector_get_capacity(vector) >= index);
	} else if (check_allocation_status(cl_ptr_vector_set(vector, index, (void *)value))) {
		model_resize(MAX(index + 1, model.size), 0);
		model.values[index] = value;
	}
}

static void check_pointers(const cl_ptr_vector_t *vector, size_t index, uintptr_t value)
{
	void *element = nullptr;

	model.apply_count = 0;
	cl_ptr_vector_apply_func(vector, check_pointer, nullptr);
	assert_int_equal(model.apply_count, model.size);
	assert_int_equal(cl_ptr_vector_get_size(vector), model.size);
	assert_int_equal(cl_ptr_vector_at(vector, index, &element),
			 index < model.size ? CL_SUCCESS : CL_INVALID_PARAMETER);
	assert_int_equal((uintptr_t)element, index < model.size ? model.values[index] : 0);
	assert_int_equal(cl_ptr_vector_find_from_start(vector, match_pointer, (void *)value),
			 model_find(value, false));
	assert_int_equal(cl_ptr_vector_find_from_end(vector, match_pointer, (void *)value),
			 model_find(value, true));
}

static void ptr_vector_behaves_like_the_original(void **state)
{
	for (int round = 0; round < 100; round++) {
		cl_ptr_vector_t vector;

		model.size = 0;
		model_resize(get_random_below(4), 0);
		cl_ptr_vector_construct(&vector);
		maybe_fail_malloc();
		if (check_allocation_status(
			    cl_ptr_vector_init(&vector, model.size, 1 + get_random_below(4)))) {
			for (size_t index_bound = 1; index_bound <= MAX_SIZE; index_bound++) {
				mutate_ptr_vector(&vector, get_random_below(index_bound),
						  get_random_below(10));
				check_pointers(&vector, get_random_below(index_bound),
					       get_random_below(10));
			}
			assert_int_equal(cl_ptr_vector_set_size(&vector, model.size /= 2),
					 CL_SUCCESS);
			check_pointers(&vector, 0, 0);
		}
		cl_ptr_vector_destroy(&vector);
		cl_ptr_vector_destroy(&vector);
	}
}

static cl_status_t init_element(void *element, void *limit)
{
	memset(element, INITIAL_BYTE, model.element_size);
	return ++model.live_count > (uintptr_t)limit ? CL_REJECT : CL_SUCCESS;
}

static void destroy_element(void *element, void *context)
{
	model.live_count--;
}

static void check_element(size_t index, void *element, void *context)
{
	assert_int_equal(index, model.apply_count++);
	for (size_t i = 0; i < model.element_size; i++)
		assert_true(((uint8_t *)element)[i] == model.values[index]);
}

static cl_status_t match_element(size_t index, const void *element, void *target)
{
	return memcmp(element, target, model.element_size) ? CL_NOT_FOUND : CL_SUCCESS;
}

static void mutate_vector(cl_vector_t *vector, size_t index, uint8_t *element)
{
	size_t operation = get_random_below(6);

	maybe_fail_malloc();
	if (operation == 0) {
		if (check_allocation_status(cl_vector_set_size(vector, index)))
			model_resize(index, INITIAL_BYTE);
	} else if (operation == 1) {
		if (check_allocation_status(cl_vector_set_min_size(vector, index)))
			model_resize(MAX(index, model.size), INITIAL_BYTE);
	} else if (operation == 2) {
		if (check_allocation_status(cl_vector_set_capacity(vector, index)))
			assert_true(cl_vector_get_capacity(vector) >= index);
	} else if (check_allocation_status(cl_vector_set(vector, index, element))) {
		model_resize(MAX(index + 1, model.size), INITIAL_BYTE);
		model.values[index] = *element;
	}
}

static void exercise_elements(cl_vector_t *vector)
{
	const void *first = cl_vector_get_ptr(vector, 0);
	uint8_t element[MAX_ELEMENT_SIZE];

	for (size_t index_bound = 1; index_bound <= MAX_SIZE; index_bound++) {
		mutate_vector(vector, get_random_below(index_bound),
			      memset(element, get_random_below(10), MAX_ELEMENT_SIZE));
		model.apply_count = 0;
		cl_vector_apply_func(vector, check_element, nullptr);
		assert_int_equal(model.apply_count, model.size);
		assert_int_equal(cl_vector_get_size(vector), model.size);
		assert_int_equal(model.live_count, model.size);
		assert_int_equal(cl_vector_find_from_start(vector, match_element, element),
				 model_find(*element, false));
		assert_int_equal(cl_vector_find_from_end(vector, match_element, element),
				 model_find(*element, true));
		assert_ptr_equal(cl_vector_get_ptr(vector, 0), first);
	}
}

static void vector_behaves_like_the_original(void **state)
{
	static const size_t element_sizes[] = { 1, 2, 3, 4, 8, MAX_ELEMENT_SIZE };

	for (int round = 0; round < 120; round++) {
		cl_vector_t vector;

		model.size = 0;
		model.element_size = element_sizes[round % ARRAY_SIZE(element_sizes)];
		model_resize(1 + get_random_below(4), INITIAL_BYTE);
		cl_vector_construct(&vector);
		maybe_fail_malloc();
		if (check_allocation_status(cl_vector_init(
			    &vector, model.size, 1 + get_random_below(4), model.element_size,
			    init_element, destroy_element, (void *)MAX_SIZE)))
			exercise_elements(&vector);
		cl_vector_destroy(&vector);
		cl_vector_destroy(&vector);
		assert_int_equal(model.live_count, 0);
	}
}

static void initialiser_failure_is_handled_like_the_original(void **state)
{
	cl_vector_t vector;

	model.element_size = 4;
	assert_int_equal(cl_vector_init(&vector, 2, 1, 4, init_element, destroy_element, (void *)5),
			 CL_SUCCESS);
	assert_int_equal(cl_vector_set_size(&vector, 9), CL_REJECT);
	assert_int_equal(cl_vector_get_size(&vector), 5);
	assert_int_equal(model.live_count, 5);
	cl_vector_destroy(&vector);
}

static void reading_an_element_copies_it_out(void **state)
{
	uint32_t value = 7, actual = 0;
	cl_vector_t vector;

	assert_int_equal(cl_vector_init(&vector, 0, 1, sizeof(value), nullptr, nullptr, nullptr),
			 CL_SUCCESS);
	assert_int_equal(cl_vector_set(&vector, 3, &value), CL_SUCCESS);
	assert_int_equal(cl_vector_at(&vector, 3, &actual), CL_SUCCESS);
	assert_int_equal(actual, 7);
	assert_int_equal(*(uint32_t *)cl_vector_get_ptr(&vector, 3), 7);
	assert_int_equal(cl_vector_at(&vector, 4, &actual), CL_INVALID_PARAMETER);
	cl_vector_destroy(&vector);
}

static void a_step_of_zero_gives_a_fixed_size(void **state)
{
	cl_ptr_vector_t pointers;
	cl_vector_t vector;
	uint32_t value = 7;

	assert_int_equal(cl_ptr_vector_init(&pointers, 8, 0), CL_SUCCESS);
	assert_int_equal(cl_vector_init(&vector, 8, 0, 4, nullptr, nullptr, nullptr), CL_SUCCESS);
	assert_int_equal(cl_ptr_vector_set(&pointers, 7, &value), CL_SUCCESS);
	assert_int_equal(cl_vector_set(&vector, 7, &value), CL_SUCCESS);
	assert_int_equal(cl_ptr_vector_set(&pointers, 8, &value), CL_INSUFFICIENT_MEMORY);
	assert_int_equal(cl_vector_set(&vector, 8, &value), CL_INSUFFICIENT_MEMORY);
	assert_null(cl_ptr_vector_remove(&pointers, 8));
	assert_int_equal(cl_ptr_vector_get_size(&pointers), 8);
	assert_int_equal(cl_vector_get_size(&vector), 8);
	cl_ptr_vector_destroy(&pointers);
	cl_vector_destroy(&vector);
}

static void sizes_that_overflow_are_rejected(void **state)
{
	const size_t overflowing_sizes[] = { SIZE_MAX / sizeof(void *) + 2, SIZE_MAX - 1,
					     SIZE_MAX };
	cl_ptr_vector_t pointers;
	cl_vector_t vector;

	for (size_t i = 0; i < ARRAY_SIZE(overflowing_sizes); i++) {
		assert_int_equal(cl_ptr_vector_init(&pointers, overflowing_sizes[i], 1),
				 CL_INSUFFICIENT_MEMORY);
		assert_int_equal(cl_vector_init(&vector, overflowing_sizes[i], 1, 8, nullptr,
						nullptr, nullptr),
				 CL_INSUFFICIENT_MEMORY);
		assert_int_equal(cl_vector_init(&vector, 8, 1, overflowing_sizes[i], nullptr,
						nullptr, nullptr),
				 CL_INSUFFICIENT_MEMORY);
		assert_int_equal(cl_ptr_vector_init(&pointers, 2, 16), CL_SUCCESS);
		assert_int_equal(cl_vector_init(&vector, 2, 16, 1, nullptr, nullptr, nullptr),
				 CL_SUCCESS);
		assert_int_equal(cl_ptr_vector_set(&pointers, overflowing_sizes[i], &i),
				 CL_INSUFFICIENT_MEMORY);
		assert_int_equal(cl_vector_set(&vector, overflowing_sizes[i], &i),
				 CL_INSUFFICIENT_MEMORY);
		assert_int_equal(cl_ptr_vector_get_size(&pointers), 2);
		assert_int_equal(cl_vector_get_size(&vector), 2);
		cl_ptr_vector_destroy(&pointers);
		cl_vector_destroy(&vector);
	}
}

TEST_MAIN(TEST(ptr_vector_behaves_like_the_original), TEST(vector_behaves_like_the_original),
	  TEST(initialiser_failure_is_handled_like_the_original),
	  TEST(reading_an_element_copies_it_out), TEST(a_step_of_zero_gives_a_fixed_size),
	  TEST(sizes_that_overflow_are_rejected))
