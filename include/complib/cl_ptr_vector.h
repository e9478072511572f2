/* A dynamic array of pointers, which are initialised to NULL. */
#ifndef _CL_PTR_VECTOR_H_
#define _CL_PTR_VECTOR_H_

#include <complib/cl_types.h>

BEGIN_C_DECLS

typedef void (*cl_pfn_ptr_vec_apply_t)(size_t index, void *element, void *context);
typedef cl_status_t (*cl_pfn_ptr_vec_find_t)(size_t index, const void *element, void *context);

typedef struct _cl_ptr_vector {
	size_t size;
	size_t grow_size;
	size_t capacity;
	const void **p_ptr_array;
	cl_state_t state;
} cl_ptr_vector_t;

void cl_ptr_vector_construct(cl_ptr_vector_t *vector);
/* Capacity grows in multiples of `step`. If that is 0, only cl_ptr_vector_set_capacity grows it. */
cl_status_t cl_ptr_vector_init(cl_ptr_vector_t *vector, size_t size, size_t step);
void cl_ptr_vector_destroy(cl_ptr_vector_t *vector);

/* Shifts later elements down. Returns the removed element, or NULL if `index` is out of range. */
void *cl_ptr_vector_remove(cl_ptr_vector_t *vector, size_t index);

/* These return CL_INSUFFICIENT_MEMORY, and change nothing, if the vector cannot grow. */
cl_status_t cl_ptr_vector_set(cl_ptr_vector_t *vector, size_t index, const void *element);
cl_status_t cl_ptr_vector_set_size(cl_ptr_vector_t *vector, size_t size);
cl_status_t cl_ptr_vector_set_min_size(cl_ptr_vector_t *vector, size_t size);
cl_status_t cl_ptr_vector_set_capacity(cl_ptr_vector_t *vector, size_t capacity);

/* Bounds-checked cl_ptr_vector_get. Returns CL_INVALID_PARAMETER if `index` is out of range. */
cl_status_t cl_ptr_vector_at(const cl_ptr_vector_t *vector, size_t index, void **element);

void cl_ptr_vector_apply_func(const cl_ptr_vector_t *vector, cl_pfn_ptr_vec_apply_t callback,
			      const void *context);

/* These return the index for which `match` returns CL_SUCCESS, or else the vector's size. */
size_t cl_ptr_vector_find_from_start(const cl_ptr_vector_t *vector, cl_pfn_ptr_vec_find_t match,
				     const void *context);
size_t cl_ptr_vector_find_from_end(const cl_ptr_vector_t *vector, cl_pfn_ptr_vec_find_t match,
				   const void *context);

static inline size_t cl_ptr_vector_get_capacity(const cl_ptr_vector_t *vector)
{
	return vector->capacity;
}

static inline uint32_t cl_ptr_vector_get_size(const cl_ptr_vector_t *vector)
{
	return (uint32_t)vector->size;
}

static inline void *cl_ptr_vector_get(const cl_ptr_vector_t *vector, size_t index)
{
	return (void *)vector->p_ptr_array[index];
}

/* Appends `element`, and stores its index in `*index` unless `index` is NULL. */
static inline cl_status_t cl_ptr_vector_insert(cl_ptr_vector_t *vector, const void *element,
					       size_t *index)
{
	size_t end = vector->size;
	cl_status_t status = cl_ptr_vector_set(vector, end, element);

	if (index && !status)
		*index = end;
	return status;
}

END_C_DECLS

#endif
