/* A d-ary heap of keyed objects, with the minimum key at index 0. */
#ifndef _CL_HEAP_H_
#define _CL_HEAP_H_

#include <complib/cl_types.h>

BEGIN_C_DECLS

/* Called when the index of `object` changes. For a removed object, `index` is the new heap size. */
typedef void (*cl_pfn_heap_apply_index_update_t)(const void *object, size_t index);
/* Compares the uint64_t keys at `a` and `b`. The result has the same meaning as strcmp's. */
typedef int (*cl_pfn_heap_compare_keys_t)(const void *a, const void *b);

typedef struct _cl_heap {
	cl_state_t state;
	uint8_t branching_factor;
	struct _cl_heap_elem *element_array;
	size_t size;
	size_t capacity;
	cl_pfn_heap_apply_index_update_t pfn_index_update;
	cl_pfn_heap_compare_keys_t pfn_compare;
} cl_heap_t;

void cl_heap_construct(cl_heap_t *heap);

/*
 * `heap` must be constructed, zeroed or initialised; any elements are discarded. `compare` may be
 * NULL.
 */
cl_status_t cl_heap_init(cl_heap_t *heap, size_t capacity, uint8_t branching_factor,
			 cl_pfn_heap_apply_index_update_t update_index,
			 cl_pfn_heap_compare_keys_t compare);
void cl_heap_destroy(cl_heap_t *heap);
cl_status_t cl_heap_resize(cl_heap_t *heap, size_t capacity);

/* Returns CL_INSUFFICIENT_RESOURCES if `heap` is full. `object` must not be NULL. */
cl_status_t cl_heap_insert(cl_heap_t *heap, uint64_t key, const void *object);
cl_status_t cl_heap_modify_key(cl_heap_t *heap, uint64_t key, size_t index);

/* These return the object, or NULL if there is none. */
void *cl_heap_delete(cl_heap_t *heap, size_t index);
void *cl_heap_extract_root(cl_heap_t *heap);

boolean_t cl_is_stored_in_heap(const cl_heap_t *heap, const void *object, size_t index);
boolean_t cl_verify_heap_property(const cl_heap_t *heap);

static inline uint32_t cl_is_heap_inited(const cl_heap_t *heap)
{
	return heap->state == CL_INITIALIZED;
}

static inline size_t cl_heap_get_capacity(const cl_heap_t *heap)
{
	return heap->capacity;
}

static inline size_t cl_heap_get_size(const cl_heap_t *heap)
{
	return heap->size;
}

static inline boolean_t cl_heap_is_empty(const cl_heap_t *heap)
{
	return !heap->size;
}

END_C_DECLS

#endif
