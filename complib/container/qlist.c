#include <complib/cl_qlist.h>

static void splice_before(cl_qlist_t *list, cl_list_item_t *next, cl_qlist_t *from)
{
	cl_list_item_t *first = cl_qlist_head(from), *last = cl_qlist_tail(from);

	if (cl_is_qlist_empty(from) || from == list)
		return;
	first->p_prev = next->p_prev;
	first->p_prev->p_next = first;
	last->p_next = next;
	next->p_prev = last;
	list->count += from->count;
	cl_qlist_remove_all(from);
}

void cl_qlist_insert_list_head(cl_qlist_t *list, cl_qlist_t *from)
{
	splice_before(list, cl_qlist_head(list), from);
}

void cl_qlist_insert_list_tail(cl_qlist_t *list, cl_qlist_t *from)
{
	splice_before(list, &list->end, from);
}

static void insert_array_before(cl_qlist_t *list, cl_list_item_t *next, cl_list_item_t *first,
				size_t count, size_t stride)
{
	for (size_t i = 0; i < count; i++)
		__cl_primitive_insert(next, (cl_list_item_t *)((char *)first + i * stride));
	list->count += count;
}

void cl_qlist_insert_array_head(cl_qlist_t *list, cl_list_item_t *first, uint32_t count,
				uint32_t stride)
{
	insert_array_before(list, cl_qlist_head(list), first, count, stride);
}

void cl_qlist_insert_array_tail(cl_qlist_t *list, cl_list_item_t *first, uint32_t count,
				uint32_t stride)
{
	insert_array_before(list, &list->end, first, count, stride);
}

cl_list_item_t *cl_qlist_find_next(const cl_qlist_t *list, const cl_list_item_t *start,
				   cl_pfn_qlist_find_t match, const void *context)
{
	cl_list_item_t *item = start->p_next;

	while (item != &list->end && match(item, (void *)context) != CL_SUCCESS)
		item = item->p_next;
	return item;
}

cl_list_item_t *cl_qlist_find_prev(const cl_qlist_t *list, const cl_list_item_t *start,
				   cl_pfn_qlist_find_t match, const void *context)
{
	cl_list_item_t *item = start->p_prev;

	while (item != &list->end && match(item, (void *)context) != CL_SUCCESS)
		item = item->p_prev;
	return item;
}

static cl_status_t match_item(const cl_list_item_t *item, void *target)
{
	return item == target ? CL_SUCCESS : CL_NOT_FOUND;
}

boolean_t cl_is_item_in_qlist(const cl_qlist_t *list, const cl_list_item_t *item)
{
	return cl_qlist_find_from_head(list, match_item, item) != &list->end;
}

void cl_qlist_apply_func(const cl_qlist_t *list, cl_pfn_qlist_apply_t callback, const void *context)
{
	for (cl_list_item_t *item = cl_qlist_head(list); item != &list->end; item = item->p_next)
		callback(item, (void *)context);
}

void cl_qlist_move_items(cl_qlist_t *from, cl_qlist_t *to, cl_pfn_qlist_find_t match,
			 const void *context)
{
	cl_list_item_t *item = &from->end;

	if (from == to)
		return;
	while ((item = cl_qlist_find_next(from, item, match, context)) != &from->end) {
		cl_list_item_t *moved = item;

		item = item->p_prev;
		cl_qlist_remove_item(from, moved);
		cl_qlist_insert_tail(to, moved);
	}
}
