#include <complib/cl_ptr_vector.h>

#include <stdlib.h>

#include "container/block.h"
#include "container/ptr_array.h"

void cl_ptr_vector_construct(cl_ptr_vector_t *vector)
{
	*vector = (cl_ptr_vector_t){ .state = CL_UNINITIALIZED };
}

cl_status_t cl_ptr_vector_init(cl_ptr_vector_t *vector, size_t size, size_t step)
{
	cl_status_t status;

	*vector = (cl_ptr_vector_t){ .grow_size = step, .state = CL_INITIALIZED };
	status = cl_ptr_vector_set_capacity(vector, step ? 0 : size)
			 ?: cl_ptr_vector_set_size(vector, size);
	if (status)
		cl_ptr_vector_destroy(vector);
	return status;
}

void cl_ptr_vector_destroy(cl_ptr_vector_t *vector)
{
	if (vector->state == CL_INITIALIZED)
		free(vector->p_ptr_array);
	cl_ptr_vector_construct(vector);
}

cl_status_t cl_ptr_vector_set_capacity(cl_ptr_vector_t *vector, size_t capacity)
{
	const void **array;

	if (capacity <= vector->capacity)
		return CL_SUCCESS;
	array = block_extend_pointers(vector->p_ptr_array, vector->capacity, capacity);
	if (!array)
		return CL_INSUFFICIENT_MEMORY;
	vector->p_ptr_array = array;
	vector->capacity = capacity;
	return CL_SUCCESS;
}

cl_status_t cl_ptr_vector_set_size(cl_ptr_vector_t *vector, size_t size)
{
	if (size > vector->capacity &&
	    cl_ptr_vector_set_capacity(
		    vector, block_get_next_capacity(vector->capacity, size, vector->grow_size)))
		return CL_INSUFFICIENT_MEMORY;
	vector->size = size;
	return CL_SUCCESS;
}

void *cl_ptr_vector_remove(cl_ptr_vector_t *vector, size_t index)
{
	const void **array = vector->p_ptr_array, *element;

	if (index >= vector->size)
		return nullptr;
	element = array[index];
	vector->size--;
	memmove(array + index, array + index + 1, (vector->size - index) * sizeof(*array));
	array[vector->size] = nullptr;
	return (void *)element;
}

cl_status_t cl_ptr_vector_set_min_size(cl_ptr_vector_t *vector, size_t size)
{
	return size > vector->size ? cl_ptr_vector_set_size(vector, size) : CL_SUCCESS;
}

cl_status_t cl_ptr_vector_set(cl_ptr_vector_t *vector, size_t index, const void *element)
{
	cl_status_t status =
		index < vector->size
			? CL_SUCCESS
			: cl_ptr_vector_set_size(vector, ptr_array_get_required_size(index));

	if (!status)
		vector->p_ptr_array[index] = element;
	return status;
}

cl_status_t cl_ptr_vector_at(const cl_ptr_vector_t *vector, size_t index, void **element)
{
	if (index >= vector->size)
		return CL_INVALID_PARAMETER;
	*element = cl_ptr_vector_get(vector, index);
	return CL_SUCCESS;
}

void cl_ptr_vector_apply_func(const cl_ptr_vector_t *vector, cl_pfn_ptr_vec_apply_t callback,
			      const void *context)
{
	ptr_array_apply(GET_PTR_ARRAY_VIEW(vector), callback, context);
}

size_t cl_ptr_vector_find_from_start(const cl_ptr_vector_t *vector, cl_pfn_ptr_vec_find_t match,
				     const void *context)
{
	return ptr_array_find_first(GET_PTR_ARRAY_VIEW(vector), match, context);
}

size_t cl_ptr_vector_find_from_end(const cl_ptr_vector_t *vector, cl_pfn_ptr_vec_find_t match,
				   const void *context)
{
	return ptr_array_find_last(GET_PTR_ARRAY_VIEW(vector), match, context);
}
