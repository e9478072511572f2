/* Intrusive circular lists. A link that is in no list points to itself. */
#ifndef SOFT_BASE_LIST_H
#define SOFT_BASE_LIST_H

#include <internal/util.h>

struct list {
	struct list *next, *prev;
};

static inline void list_init(struct list *list)
{
	list->next = list->prev = list;
}

static inline bool list_is_empty(const struct list *list)
{
	return list->next == list;
}

static inline void list_prepend(struct list *list, struct list *link)
{
	*link = (struct list){ list->next, list };
	list->next->prev = link;
	list->next = link;
}

static inline void list_append(struct list *list, struct list *link)
{
	list_prepend(list->prev, link);
}

static inline void list_remove(struct list *link)
{
	link->prev->next = link->next;
	link->next->prev = link->prev;
	list_init(link);
}

/* Unlinks and returns the first link of a list that is not empty. */
static inline struct list *list_pop_first(struct list *list)
{
	struct list *link = list->next;

	list_remove(link);
	return link;
}

/* Declares `item`. The body may remove it, and no other. */
#define list_for_each(type, item, list, member)                                 \
	for (type *item = container_of((list)->next, type, member), *following; \
	     &item->member != (list) &&                                         \
	     (following = container_of(item->member.next, type, member), true); \
	     item = following)

#endif
