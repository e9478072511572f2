#include <complib/cl_list.h>

#include "container/pool_wrappers.h"

void cl_list_construct(cl_list_t *list)
{
	cl_qlist_init(&list->list);
	cl_qpool_construct(&list->list_item_pool);
}

cl_status_t cl_list_init(cl_list_t *list, size_t reserve)
{
	cl_list_construct(list);
	return pool_init_unbounded(&list->list_item_pool, reserve, sizeof(cl_pool_obj_t));
}

void cl_list_destroy(cl_list_t *list)
{
	cl_qpool_destroy(&list->list_item_pool);
	cl_list_construct(list);
}

static cl_status_t insert_array_before(cl_list_t *list, cl_list_iterator_t next, const char *first,
				       size_t count, size_t stride)
{
	cl_status_t status = pool_reserve(&list->list_item_pool, count);

	for (size_t i = 0; !status && i < count; i++)
		status = cl_list_insert_prev(list, next, first + i * stride);
	return status;
}

cl_status_t cl_list_insert_array_head(cl_list_t *list, const void *first, uint32_t count,
				      uint32_t stride)
{
	return insert_array_before(list, cl_list_head(list), first, count, stride);
}

cl_status_t cl_list_insert_array_tail(cl_list_t *list, const void *first, uint32_t count,
				      uint32_t stride)
{
	return insert_array_before(list, cl_list_end(list), first, count, stride);
}

cl_list_iterator_t cl_list_find_from_head(const cl_list_t *list, cl_pfn_list_find_t match,
					  const void *context)
{
	cl_list_iterator_t iterator = cl_list_head(list);

	while (iterator != cl_list_end(list) &&
	       match(cl_list_obj(iterator), (void *)context) != CL_SUCCESS)
		iterator = cl_list_next(iterator);
	return iterator;
}

cl_list_iterator_t cl_list_find_from_tail(const cl_list_t *list, cl_pfn_list_find_t match,
					  const void *context)
{
	cl_list_iterator_t iterator = cl_list_tail(list);

	while (iterator != cl_list_end(list) &&
	       match(cl_list_obj(iterator), (void *)context) != CL_SUCCESS)
		iterator = cl_list_prev(iterator);
	return iterator;
}

static cl_status_t match_object(const void *object, void *target)
{
	return object == target ? CL_SUCCESS : CL_NOT_FOUND;
}

cl_status_t cl_list_remove_object(cl_list_t *list, const void *object)
{
	cl_list_iterator_t iterator = cl_list_find_from_head(list, match_object, object);

	if (iterator == cl_list_end(list))
		return CL_NOT_FOUND;
	cl_list_remove_item(list, iterator);
	return CL_SUCCESS;
}

boolean_t cl_is_object_in_list(const cl_list_t *list, const void *object)
{
	return cl_list_find_from_head(list, match_object, object) != cl_list_end(list);
}

void cl_list_apply_func(const cl_list_t *list, cl_pfn_list_apply_t callback, const void *context)
{
	for (cl_list_iterator_t iterator = cl_list_head(list); iterator != cl_list_end(list);
	     iterator = iterator->p_next)
		callback(cl_list_obj(iterator), (void *)context);
}
