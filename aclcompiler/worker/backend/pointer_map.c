#include "worker/backend/pointer_map.h"

#include <search.h>
#include <stdlib.h>

#include "worker/llvm/job.h"

struct map_entry {
	uintptr_t key;
	void *value;
};

static int compare_keys(const void *a, const void *b)
{
	const struct map_entry *left = a, *right = b;

	return (left->key > right->key) - (left->key < right->key);
}

void *pointer_map_get(const struct pointer_map *map, const void *key)
{
	struct map_entry **node =
		tfind(&(struct map_entry){ (uintptr_t)key }, &map->root, compare_keys);

	return node ? (*node)->value : nullptr;
}

void pointer_map_insert(struct pointer_map *map, const void *key, void *value)
{
	struct map_entry *entry = check_allocation(malloc(sizeof(*entry)));

	*entry = (struct map_entry){ (uintptr_t)key, value };
	check_allocation(tsearch(entry, &map->root, compare_keys));
}

void pointer_map_destroy(struct pointer_map *map)
{
	tdestroy(map->root, free);
	map->root = nullptr;
}
