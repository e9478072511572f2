/*
 * A list of pointers. If allocation fails, an insertion returns CL_INSUFFICIENT_MEMORY and leaves
 * the list unchanged.
 */
#ifndef _CL_LIST_H_
#define _CL_LIST_H_

#include <complib/cl_qpool.h>

BEGIN_C_DECLS

typedef struct _cl_list {
	cl_qlist_t list;
	cl_qpool_t list_item_pool;
} cl_list_t;

typedef const cl_list_item_t *cl_list_iterator_t;
typedef void (*cl_pfn_list_apply_t)(void *object, void *context);
/* Returns CL_SUCCESS for a match. */
typedef cl_status_t (*cl_pfn_list_find_t)(const void *object, void *context);

void cl_list_construct(cl_list_t *list);
cl_status_t cl_list_init(cl_list_t *list, size_t reserve);
void cl_list_destroy(cl_list_t *list);

/* These insert the addresses of `count` objects, `stride` bytes apart, in order. */
cl_status_t cl_list_insert_array_head(cl_list_t *list, const void *first, uint32_t count,
				      uint32_t stride);
cl_status_t cl_list_insert_array_tail(cl_list_t *list, const void *first, uint32_t count,
				      uint32_t stride);

/* Removes the first occurrence, or returns CL_NOT_FOUND. */
cl_status_t cl_list_remove_object(cl_list_t *list, const void *object);
boolean_t cl_is_object_in_list(const cl_list_t *list, const void *object);

/* These return cl_list_end if nothing matches. */
cl_list_iterator_t cl_list_find_from_head(const cl_list_t *list, cl_pfn_list_find_t match,
					  const void *context);
cl_list_iterator_t cl_list_find_from_tail(const cl_list_t *list, cl_pfn_list_find_t match,
					  const void *context);

void cl_list_apply_func(const cl_list_t *list, cl_pfn_list_apply_t callback, const void *context);

static inline boolean_t cl_is_list_inited(const cl_list_t *list)
{
	return cl_is_qpool_inited(&list->list_item_pool);
}

static inline size_t cl_list_count(const cl_list_t *list)
{
	return list->list.count;
}

static inline boolean_t cl_is_list_empty(const cl_list_t *list)
{
	return cl_is_qlist_empty(&list->list);
}

static inline cl_list_iterator_t cl_list_end(const cl_list_t *list)
{
	return cl_qlist_end(&list->list);
}

static inline cl_list_iterator_t cl_list_head(const cl_list_t *list)
{
	return cl_qlist_head(&list->list);
}

static inline cl_list_iterator_t cl_list_tail(const cl_list_t *list)
{
	return cl_qlist_tail(&list->list);
}

static inline cl_list_iterator_t cl_list_next(cl_list_iterator_t iterator)
{
	return iterator->p_next;
}

static inline cl_list_iterator_t cl_list_prev(cl_list_iterator_t iterator)
{
	return iterator->p_prev;
}

static inline void *cl_list_obj(cl_list_iterator_t iterator)
{
	return (void *)((const cl_pool_obj_t *)iterator)->p_object;
}

static inline cl_status_t cl_list_insert_prev(cl_list_t *list, cl_list_iterator_t iterator,
					      const void *object)
{
	cl_pool_item_t *link = cl_qpool_get(&list->list_item_pool);

	if (link) {
		((cl_pool_obj_t *)link)->p_object = object;
		cl_qlist_insert_prev(&list->list, (cl_list_item_t *)iterator, &link->list_item);
	}
	return link ? CL_SUCCESS : CL_INSUFFICIENT_MEMORY;
}

static inline cl_status_t cl_list_insert_next(cl_list_t *list, cl_list_iterator_t iterator,
					      const void *object)
{
	return cl_list_insert_prev(list, iterator->p_next, object);
}

static inline cl_status_t cl_list_insert_head(cl_list_t *list, const void *object)
{
	return cl_list_insert_next(list, cl_list_end(list), object);
}

static inline cl_status_t cl_list_insert_tail(cl_list_t *list, const void *object)
{
	return cl_list_insert_prev(list, cl_list_end(list), object);
}

static inline void *__cl_list_remove_at(cl_list_t *list, cl_list_iterator_t iterator)
{
	if (iterator == cl_list_end(list))
		return NULL;
	cl_qlist_remove_item(&list->list, (cl_list_item_t *)iterator);
	cl_qpool_put(&list->list_item_pool, (cl_pool_item_t *)iterator);
	return cl_list_obj(iterator);
}

static inline void cl_list_remove_item(cl_list_t *list, cl_list_iterator_t iterator)
{
	__cl_list_remove_at(list, iterator);
}

/* Returns the removed object, or NULL if `list` is empty. */
static inline void *cl_list_remove_head(cl_list_t *list)
{
	return __cl_list_remove_at(list, cl_list_head(list));
}

/* Returns the removed object, or NULL if `list` is empty. */
static inline void *cl_list_remove_tail(cl_list_t *list)
{
	return __cl_list_remove_at(list, cl_list_tail(list));
}

static inline void cl_list_remove_all(cl_list_t *list)
{
	cl_qpool_put_list(&list->list_item_pool, &list->list);
}

END_C_DECLS

#endif
