/* A dynamic array of zero-initialised elements, whose addresses are stable. */
#ifndef _CL_VECTOR_H_
#define _CL_VECTOR_H_

#include <complib/cl_qlist.h>

BEGIN_C_DECLS

typedef cl_status_t (*cl_pfn_vec_init_t)(void *element, void *context);
typedef void (*cl_pfn_vec_dtor_t)(void *element, void *context);
typedef void (*cl_pfn_vec_apply_t)(size_t index, void *element, void *context);
typedef cl_status_t (*cl_pfn_vec_find_t)(size_t index, const void *element, void *context);
typedef void (*cl_pfn_vec_copy_t)(void *to, const void *from, size_t size);

typedef struct _cl_vector {
	size_t size;
	size_t grow_size;
	size_t capacity;
	size_t element_size;
	cl_pfn_vec_init_t pfn_init;
	cl_pfn_vec_dtor_t pfn_dtor;
	cl_pfn_vec_copy_t pfn_copy;
	const void *context;
	cl_qlist_t alloc_list;
	void **p_ptr_array;
	cl_state_t state;
} cl_vector_t;

void cl_vector_construct(cl_vector_t *vector);

/*
 * Capacity grows in multiples of `step`. If that is 0, only cl_vector_set_capacity grows it. `init`
 * and `fini`, which may be NULL, are called for each added and removed element. Growth stops at the
 * element for which `init` fails.
 */
cl_status_t cl_vector_init(cl_vector_t *vector, size_t size, size_t step, size_t element_size,
			   cl_pfn_vec_init_t init, cl_pfn_vec_dtor_t fini, const void *context);
void cl_vector_destroy(cl_vector_t *vector);

/* These return CL_INSUFFICIENT_MEMORY, and change nothing, if the vector cannot grow. */
cl_status_t cl_vector_set(cl_vector_t *vector, size_t index, void *element);
cl_status_t cl_vector_set_size(cl_vector_t *vector, size_t size);
cl_status_t cl_vector_set_min_size(cl_vector_t *vector, size_t size);
cl_status_t cl_vector_set_capacity(cl_vector_t *vector, size_t capacity);

/* Bounds-checked cl_vector_get. Returns CL_INVALID_PARAMETER if `index` is out of range. */
cl_status_t cl_vector_at(const cl_vector_t *vector, size_t index, void *element);

void cl_vector_apply_func(const cl_vector_t *vector, cl_pfn_vec_apply_t callback,
			  const void *context);

/* These return the index for which `match` returns CL_SUCCESS, or else the vector's size. */
size_t cl_vector_find_from_start(const cl_vector_t *vector, cl_pfn_vec_find_t match,
				 const void *context);
size_t cl_vector_find_from_end(const cl_vector_t *vector, cl_pfn_vec_find_t match,
			       const void *context);

static inline size_t cl_vector_get_capacity(const cl_vector_t *vector)
{
	return vector->capacity;
}

static inline size_t cl_vector_get_size(const cl_vector_t *vector)
{
	return vector->size;
}

static inline void *cl_vector_get_ptr(const cl_vector_t *vector, size_t index)
{
	return vector->p_ptr_array[index];
}

/* Copies the element at `index` to `element`. */
static inline void cl_vector_get(const cl_vector_t *vector, size_t index, void *element)
{
	vector->pfn_copy(element, vector->p_ptr_array[index], vector->element_size);
}

END_C_DECLS

#endif
