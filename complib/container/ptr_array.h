/* Iteration over the pointer array of a cl_vector_t or a cl_ptr_vector_t. */
#ifndef CONTAINER_PTR_ARRAY_H
#define CONTAINER_PTR_ARRAY_H

#include <complib/cl_vector.h>

/* Points to the vector's members rather than copying them, since a callback may resize it. */
struct ptr_array_view {
	void **const *array;
	const size_t *size;
};

#define GET_PTR_ARRAY_VIEW(vector) \
	((struct ptr_array_view){ (void **const *)&(vector)->p_ptr_array, &(vector)->size })

static inline void ptr_array_apply(struct ptr_array_view view, cl_pfn_vec_apply_t callback,
				   const void *context)
{
	for (size_t i = 0; i < *view.size; i++)
		callback(i, (*view.array)[i], (void *)context);
}

static inline size_t ptr_array_find_first(struct ptr_array_view view, cl_pfn_vec_find_t match,
					  const void *context)
{
	size_t i = 0;

	while (i < *view.size && match(i, (*view.array)[i], (void *)context) != CL_SUCCESS)
		i++;
	return i;
}

static inline size_t ptr_array_find_last(struct ptr_array_view view, cl_pfn_vec_find_t match,
					 const void *context)
{
	for (size_t i = *view.size; i--;)
		if (match(i, (*view.array)[i], (void *)context) == CL_SUCCESS)
			return i;
	return *view.size;
}

/* Returns `index` + 1, saturated at SIZE_MAX, for which allocation fails. */
static inline size_t ptr_array_get_required_size(size_t index)
{
	return index + (index < SIZE_MAX);
}

#endif
