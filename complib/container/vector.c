#include <complib/cl_vector.h>

#include <stdlib.h>

#include "container/block.h"
#include "container/ptr_array.h"
#include "internal/util.h"

/* Exported as in OpenSM 3.3.0, but not declared in a public header. */
void cl_vector_copy16(void *to, const void *from, size_t size);
void cl_vector_copy32(void *to, const void *from, size_t size);
void cl_vector_copy64(void *to, const void *from, size_t size);
void cl_vector_copy_general(void *to, const void *from, size_t size);

static void copy_byte(void *to, const void *from, size_t size)
{
	memmove(to, from, 1);
}

void cl_vector_copy16(void *to, const void *from, size_t size)
{
	memmove(to, from, 2);
}

void cl_vector_copy32(void *to, const void *from, size_t size)
{
	memmove(to, from, 4);
}

void cl_vector_copy64(void *to, const void *from, size_t size)
{
	memmove(to, from, 8);
}

void cl_vector_copy_general(void *to, const void *from, size_t size)
{
	memmove(to, from, size);
}

static cl_pfn_vec_copy_t select_copy_function(size_t size)
{
	static const cl_pfn_vec_copy_t fixed_size_functions[] = { [1] = copy_byte,
								  [2] = cl_vector_copy16,
								  [4] = cl_vector_copy32,
								  [8] = cl_vector_copy64 };

	return size < ARRAY_SIZE(fixed_size_functions) && fixed_size_functions[size]
		       ? fixed_size_functions[size]
		       : cl_vector_copy_general;
}

void cl_vector_construct(cl_vector_t *vector)
{
	*vector = (cl_vector_t){ .state = CL_UNINITIALIZED };
}

cl_status_t cl_vector_init(cl_vector_t *vector, size_t size, size_t step, size_t element_size,
			   cl_pfn_vec_init_t init, cl_pfn_vec_dtor_t fini, const void *context)
{
	cl_status_t status;

	*vector = (cl_vector_t){
		.grow_size = step,
		.element_size = element_size,
		.pfn_init = init,
		.pfn_dtor = fini,
		.pfn_copy = select_copy_function(element_size),
		.context = context,
		.state = CL_INITIALIZED,
	};
	cl_qlist_init(&vector->alloc_list);
	status =
		cl_vector_set_capacity(vector, step ? 0 : size) ?: cl_vector_set_size(vector, size);
	if (status)
		cl_vector_destroy(vector);
	return status;
}

void cl_vector_destroy(cl_vector_t *vector)
{
	if (vector->state == CL_INITIALIZED) {
		cl_vector_set_size(vector, 0);
		block_free_all(&vector->alloc_list);
		free(vector->p_ptr_array);
	}
	cl_vector_construct(vector);
}

cl_status_t cl_vector_set_capacity(cl_vector_t *vector, size_t capacity)
{
	char *element;
	void **array;

	if (capacity <= vector->capacity)
		return CL_SUCCESS;
	array = block_extend_pointers(vector->p_ptr_array, vector->capacity, capacity);
	if (!array)
		return CL_INSUFFICIENT_MEMORY;
	vector->p_ptr_array = array;
	element = block_allocate(&vector->alloc_list, capacity - vector->capacity,
				 vector->element_size);
	if (!element)
		return CL_INSUFFICIENT_MEMORY;
	for (size_t i = vector->capacity; i < capacity; i++, element += vector->element_size)
		array[i] = element;
	vector->capacity = capacity;
	return CL_SUCCESS;
}

static void destroy_elements(const cl_vector_t *vector, size_t first, size_t end)
{
	for (size_t i = first; vector->pfn_dtor && i < end; i++)
		vector->pfn_dtor(cl_vector_get_ptr(vector, i), (void *)vector->context);
}

cl_status_t cl_vector_set_size(cl_vector_t *vector, size_t size)
{
	if (size > vector->capacity &&
	    cl_vector_set_capacity(
		    vector, block_get_next_capacity(vector->capacity, size, vector->grow_size)))
		return CL_INSUFFICIENT_MEMORY;
	for (; vector->pfn_init && vector->size < size; vector->size++) {
		cl_status_t status = vector->pfn_init(cl_vector_get_ptr(vector, vector->size),
						      (void *)vector->context);

		if (status) {
			destroy_elements(vector, vector->size, vector->size + 1);
			return status;
		}
	}
	destroy_elements(vector, size, vector->size);
	vector->size = size;
	return CL_SUCCESS;
}

cl_status_t cl_vector_set_min_size(cl_vector_t *vector, size_t size)
{
	return size > vector->size ? cl_vector_set_size(vector, size) : CL_SUCCESS;
}

cl_status_t cl_vector_set(cl_vector_t *vector, size_t index, void *element)
{
	cl_status_t status =
		index < vector->size
			? CL_SUCCESS
			: cl_vector_set_size(vector, ptr_array_get_required_size(index));

	if (!status)
		vector->pfn_copy(cl_vector_get_ptr(vector, index), element, vector->element_size);
	return status;
}

cl_status_t cl_vector_at(const cl_vector_t *vector, size_t index, void *element)
{
	if (index >= vector->size)
		return CL_INVALID_PARAMETER;
	cl_vector_get(vector, index, element);
	return CL_SUCCESS;
}

void cl_vector_apply_func(const cl_vector_t *vector, cl_pfn_vec_apply_t callback,
			  const void *context)
{
	ptr_array_apply(GET_PTR_ARRAY_VIEW(vector), callback, context);
}

size_t cl_vector_find_from_start(const cl_vector_t *vector, cl_pfn_vec_find_t match,
				 const void *context)
{
	return ptr_array_find_first(GET_PTR_ARRAY_VIEW(vector), match, context);
}

size_t cl_vector_find_from_end(const cl_vector_t *vector, cl_pfn_vec_find_t match,
			       const void *context)
{
	return ptr_array_find_last(GET_PTR_ARRAY_VIEW(vector), match, context);
}
