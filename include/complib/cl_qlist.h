/* An intrusive circular list. Functions return cl_qlist_end, never NULL, if there is no item. */
#ifndef _CL_QUICK_LIST_H_
#define _CL_QUICK_LIST_H_

#include <complib/cl_types.h>

BEGIN_C_DECLS

typedef struct _cl_list_item {
	struct _cl_list_item *p_next;
	struct _cl_list_item *p_prev;
} cl_list_item_t;

typedef struct _cl_list_obj {
	cl_list_item_t list_item;
	const void *p_object;
} cl_list_obj_t;

typedef struct _cl_qlist {
	cl_list_item_t end;
	size_t count;
	cl_state_t state;
} cl_qlist_t;

typedef void (*cl_pfn_qlist_apply_t)(cl_list_item_t *item, void *context);
/* Returns CL_SUCCESS for a match. */
typedef cl_status_t (*cl_pfn_qlist_find_t)(const cl_list_item_t *item, void *context);

/* Returns the object whose `member` is `item`. It has the same type as `*typed_pointer`. */
#define cl_item_obj(item, typed_pointer, member) \
	PARENT_STRUCT(item, __typeof__(*(typed_pointer)), member)

/* These move all items of `from` to `list`, in order. */
void cl_qlist_insert_list_head(cl_qlist_t *list, cl_qlist_t *from);
void cl_qlist_insert_list_tail(cl_qlist_t *list, cl_qlist_t *from);

/* These insert `count` items, `stride` bytes apart, in order. */
void cl_qlist_insert_array_head(cl_qlist_t *list, cl_list_item_t *first, uint32_t count,
				uint32_t stride);
void cl_qlist_insert_array_tail(cl_qlist_t *list, cl_list_item_t *first, uint32_t count,
				uint32_t stride);

/* The search excludes `start`. */
cl_list_item_t *cl_qlist_find_next(const cl_qlist_t *list, const cl_list_item_t *start,
				   cl_pfn_qlist_find_t match, const void *context);
cl_list_item_t *cl_qlist_find_prev(const cl_qlist_t *list, const cl_list_item_t *start,
				   cl_pfn_qlist_find_t match, const void *context);

boolean_t cl_is_item_in_qlist(const cl_qlist_t *list, const cl_list_item_t *item);
void cl_qlist_apply_func(const cl_qlist_t *list, cl_pfn_qlist_apply_t callback,
			 const void *context);

/* Appends the items that match to `to`. */
void cl_qlist_move_items(cl_qlist_t *from, cl_qlist_t *to, cl_pfn_qlist_find_t match,
			 const void *context);

static inline void __cl_primitive_insert(cl_list_item_t *next, cl_list_item_t *item)
{
	cl_list_item_t *prev = next->p_prev;

	item->p_prev = prev;
	item->p_next = next;
	prev->p_next = next->p_prev = item;
}

/* Does not modify the links of `item`, so iteration can continue from it. */
static inline void __cl_primitive_remove(cl_list_item_t *item)
{
	cl_list_item_t *prev = item->p_prev, *next = item->p_next;

	prev->p_next = next;
	next->p_prev = prev;
}

static inline void __cl_qlist_reset(cl_qlist_t *list)
{
	list->end.p_next = list->end.p_prev = &list->end;
	list->count = 0;
}

static inline void cl_qlist_init(cl_qlist_t *list)
{
	__cl_qlist_reset(list);
	list->state = CL_INITIALIZED;
}

static inline void cl_qlist_set_obj(cl_list_obj_t *wrapper, const void *object)
{
	wrapper->p_object = object;
}

static inline void *cl_qlist_obj(const cl_list_obj_t *wrapper)
{
	return (void *)wrapper->p_object;
}

static inline uint32_t cl_qlist_count(const cl_qlist_t *list)
{
	return (uint32_t)list->count;
}

static inline boolean_t cl_is_qlist_empty(const cl_qlist_t *list)
{
	return !list->count;
}

static inline cl_list_item_t *cl_qlist_next(const cl_list_item_t *item)
{
	return item->p_next;
}

static inline cl_list_item_t *cl_qlist_prev(const cl_list_item_t *item)
{
	return item->p_prev;
}

static inline cl_list_item_t *cl_qlist_head(const cl_qlist_t *list)
{
	return list->end.p_next;
}

static inline cl_list_item_t *cl_qlist_tail(const cl_qlist_t *list)
{
	return list->end.p_prev;
}

static inline const cl_list_item_t *cl_qlist_end(const cl_qlist_t *list)
{
	return &list->end;
}

static inline void cl_qlist_insert_prev(cl_qlist_t *list, cl_list_item_t *position,
					cl_list_item_t *item)
{
	__cl_primitive_insert(position, item);
	list->count++;
}

static inline void cl_qlist_insert_next(cl_qlist_t *list, cl_list_item_t *position,
					cl_list_item_t *item)
{
	cl_qlist_insert_prev(list, position->p_next, item);
}

static inline void cl_qlist_insert_head(cl_qlist_t *list, cl_list_item_t *item)
{
	cl_qlist_insert_next(list, &list->end, item);
}

static inline void cl_qlist_insert_tail(cl_qlist_t *list, cl_list_item_t *item)
{
	cl_qlist_insert_prev(list, &list->end, item);
}

static inline void cl_qlist_remove_item(cl_qlist_t *list, cl_list_item_t *item)
{
	if (item != &list->end) {
		__cl_primitive_remove(item);
		list->count--;
	}
}

static inline cl_list_item_t *cl_qlist_remove_head(cl_qlist_t *list)
{
	cl_list_item_t *head = cl_qlist_head(list);

	cl_qlist_remove_item(list, head);
	return head;
}

static inline cl_list_item_t *cl_qlist_remove_tail(cl_qlist_t *list)
{
	cl_list_item_t *tail = cl_qlist_tail(list);

	cl_qlist_remove_item(list, tail);
	return tail;
}

static inline void cl_qlist_remove_all(cl_qlist_t *list)
{
	__cl_qlist_reset(list);
}

static inline cl_list_item_t *
cl_qlist_find_from_head(const cl_qlist_t *list, cl_pfn_qlist_find_t match, const void *context)
{
	return cl_qlist_find_next(list, &list->end, match, context);
}

static inline cl_list_item_t *
cl_qlist_find_from_tail(const cl_qlist_t *list, cl_pfn_qlist_find_t match, const void *context)
{
	return cl_qlist_find_prev(list, &list->end, match, context);
}

END_C_DECLS

#endif
