/* A map from pointers to pointers. A zeroed struct is an empty map. */
#ifndef WORKER_BACKEND_POINTER_MAP_H
#define WORKER_BACKEND_POINTER_MAP_H

struct pointer_map {
	void *root; /* for tsearch() */
};

/* Returns null if `key` is absent. */
void *pointer_map_get(const struct pointer_map *map, const void *key);

/* `key` must be absent. Terminates the worker if memory is exhausted. */
void pointer_map_insert(struct pointer_map *map, const void *key, void *value);

/* Frees neither keys nor values. */
void pointer_map_destroy(struct pointer_map *map);

#endif
