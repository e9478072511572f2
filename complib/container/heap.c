/*
 * DFSSSP and Nue routes depend on the extraction order of equal keys, so that order is fixed: an
 * element moves only past a strictly different key, and among equal children the last is selected.
 */
#include <complib/cl_heap.h>
#include <stdckdint.h>

#include <stdlib.h>

#include "internal/util.h"

struct _cl_heap_elem {
	uint64_t key;
	const void *object;
};
typedef struct _cl_heap_elem element_t;

void cl_heap_construct(cl_heap_t *heap)
{
	*heap = (cl_heap_t){ .state = CL_UNINITIALIZED };
}

cl_status_t cl_heap_init(cl_heap_t *heap, size_t capacity, uint8_t branching_factor,
			 cl_pfn_heap_apply_index_update_t update_index,
			 cl_pfn_heap_compare_keys_t compare)
{
	cl_heap_t new_heap = {
		.state = CL_INITIALIZED,
		.branching_factor = branching_factor,
		.pfn_index_update = update_index,
		.pfn_compare = compare,
	};
	cl_status_t status = branching_factor && update_index ? cl_heap_resize(&new_heap, capacity)
							      : CL_INVALID_PARAMETER;

	if (!status) {
		cl_heap_destroy(heap);
		*heap = new_heap;
	}
	return status;
}

void cl_heap_destroy(cl_heap_t *heap)
{
	if (cl_is_heap_inited(heap))
		free(heap->element_array);
	cl_heap_construct(heap);
}

cl_status_t cl_heap_resize(cl_heap_t *heap, size_t capacity)
{
	element_t *elements;

	if (!capacity || capacity < heap->size)
		return CL_INVALID_PARAMETER;
	if (capacity > PTRDIFF_MAX / sizeof(*elements))
		return CL_INSUFFICIENT_MEMORY;
	elements = realloc(heap->element_array, capacity * sizeof(*elements));
	if (!elements)
		return CL_INSUFFICIENT_MEMORY;
	heap->element_array = elements;
	heap->capacity = capacity;
	return CL_SUCCESS;
}

static bool is_less(const cl_heap_t *heap, uint64_t a, uint64_t b)
{
	if (unlikely(heap->pfn_compare)) {
		uint64_t keys[] = { a, b };

		return heap->pfn_compare(&keys[0], &keys[1]) < 0;
	}
	return a < b;
}

static void store_element(cl_heap_t *heap, size_t index, element_t element)
{
	heap->element_array[index] = element;
	heap->pfn_index_update(element.object, index);
}

static size_t get_parent_index(const cl_heap_t *heap, size_t index)
{
	return (index - 1) / heap->branching_factor;
}

/* Returns the index of the minimum key in [first, end). On a tie, returns the highest index. */
static size_t find_min_index(const cl_heap_t *heap, size_t first, size_t end)
{
	const element_t *elements = heap->element_array;
	uint64_t min_key = elements[first].key;
	size_t min_index = first;

	if (heap->pfn_compare) {
		for (size_t i = first + 1; i < end; i++)
			if (heap->pfn_compare(&elements[i].key, &elements[min_index].key) <= 0)
				min_index = i;
		return min_index;
	}
	/* The same loop without a comparator call compiles to conditional moves. */
	for (size_t i = first + 1; i < end; i++) {
		min_index = elements[i].key <= min_key ? i : min_index;
		min_key = MIN(elements[i].key, min_key);
	}
	return min_index;
}

/* sift_up() and sift_down() move the hole to the position for `key`, and return its index. */
static size_t sift_up(cl_heap_t *heap, size_t hole_index, uint64_t key)
{
	while (hole_index) {
		size_t parent = get_parent_index(heap, hole_index);

		if (!is_less(heap, key, heap->element_array[parent].key))
			break;
		store_element(heap, hole_index, heap->element_array[parent]);
		hole_index = parent;
	}
	return hole_index;
}

static size_t sift_down(cl_heap_t *heap, size_t hole_index, uint64_t key)
{
	size_t branching_factor = heap->branching_factor, size = heap->size, child_offset;

	while (!ckd_mul(&child_offset, hole_index, branching_factor) && child_offset < size - 1) {
		size_t child = find_min_index(heap, child_offset + 1,
					      MIN(child_offset + 1 + branching_factor, size));

		if (!is_less(heap, heap->element_array[child].key, key))
			break;
		store_element(heap, hole_index, heap->element_array[child]);
		hole_index = child;
	}
	return hole_index;
}

static void sift_and_store(cl_heap_t *heap, size_t hole_index, element_t element)
{
	size_t index = sift_up(heap, hole_index, element.key);

	store_element(heap, index == hole_index ? sift_down(heap, hole_index, element.key) : index,
		      element);
}

cl_status_t cl_heap_insert(cl_heap_t *heap, uint64_t key, const void *object)
{
	if (!object)
		return CL_INVALID_PARAMETER;
	if (heap->size == heap->capacity)
		return CL_INSUFFICIENT_RESOURCES;
	store_element(heap, sift_up(heap, heap->size++, key), (element_t){ key, object });
	return CL_SUCCESS;
}

cl_status_t cl_heap_modify_key(cl_heap_t *heap, uint64_t key, size_t index)
{
	if (index >= heap->size)
		return CL_INVALID_PARAMETER;
	sift_and_store(heap, index, (element_t){ key, heap->element_array[index].object });
	return CL_SUCCESS;
}

void *cl_heap_delete(cl_heap_t *heap, size_t index)
{
	const void *object;

	if (index >= heap->size)
		return nullptr;
	object = heap->element_array[index].object;
	heap->pfn_index_update(object, --heap->size);
	if (index < heap->size)
		sift_and_store(heap, index, heap->element_array[heap->size]);
	return (void *)object;
}

void *cl_heap_extract_root(cl_heap_t *heap)
{
	return cl_heap_delete(heap, 0);
}

boolean_t cl_is_stored_in_heap(const cl_heap_t *heap, const void *object, size_t index)
{
	return index < heap->size && heap->element_array[index].object == object;
}

boolean_t cl_verify_heap_property(const cl_heap_t *heap)
{
	const element_t *elements = heap->element_array;

	for (size_t i = 1; i < heap->size; i++)
		if (is_less(heap, elements[i].key, elements[get_parent_index(heap, i)].key))
			return FALSE;
	return TRUE;
}
