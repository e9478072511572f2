/* Applies the same random operations to the three map types and to an array indexed by key. */
#include <complib/cl_fleximap.h>
#include <complib/cl_map.h>

#include "model.h"

enum { KEY_COUNT = 150, MAP_SET_COUNT = 4 };

struct object {
	cl_map_item_t qmap_item;
	cl_fmap_item_t fmap_item;
	uint64_t key;
};

static struct map_set {
	cl_qmap_t qmap;
	cl_fmap_t fmap;
	cl_map_t map;
	struct object *model[KEY_COUNT];
} map_sets[MAP_SET_COUNT];

/* Distributes the keys over the full 64-bit range. */
static uint64_t index_to_key(size_t index)
{
	return index * (UINT64_MAX / (KEY_COUNT - 1));
}

static int compare_keys(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return x < y ? -5 : x > y ? 7 : 0;
}

static const cl_map_item_t *get_qmap_item(const struct map_set *maps, const struct object *object)
{
	return object ? &object->qmap_item : cl_qmap_end(&maps->qmap);
}

static const cl_fmap_item_t *get_fmap_item(const struct map_set *maps, const struct object *object)
{
	return object ? &object->fmap_item : cl_fmap_end(&maps->fmap);
}

/* Asserts the red-black invariants below `item`, and returns its black height. */
static int check_balance(const cl_qmap_t *map, const cl_map_item_t *item)
{
	int height;

	if (item == cl_qmap_end(map))
		return 0;
	height = check_balance(map, item->p_left);
	assert_int_equal(check_balance(map, item->p_right), height);
	assert_true(item->color == CL_MAP_BLACK || item->p_up->color == CL_MAP_BLACK);
	return height + (item->color == CL_MAP_BLACK);
}

static void count_qmap_item(cl_map_item_t *item, void *count)
{
	++*(size_t *)count;
}

static void count_fmap_item(cl_fmap_item_t *item, void *count)
{
	++*(size_t *)count;
}

static void check_maps(const struct map_set *maps)
{
	const cl_map_item_t *qmap_cursor = cl_qmap_head(&maps->qmap);
	const cl_fmap_item_t *fmap_cursor = cl_fmap_head(&maps->fmap);
	cl_map_iterator_t map_cursor = cl_map_head(&maps->map);
	size_t count = 0, qmap_apply_count = 0, fmap_apply_count = 0;

	for (size_t i = 0; i < KEY_COUNT; i++) {
		const struct object *object = maps->model[i];

		if (!object)
			continue;
		assert_ptr_equal(qmap_cursor, &object->qmap_item);
		assert_int_equal(cl_qmap_key(qmap_cursor), index_to_key(i));
		assert_ptr_equal(fmap_cursor, &object->fmap_item);
		assert_ptr_equal(cl_fmap_key(fmap_cursor), &object->key);
		assert_ptr_equal(cl_map_obj(map_cursor), object);
		assert_int_equal(cl_map_key(map_cursor), index_to_key(i));
		assert_ptr_equal(cl_qmap_prev(cl_qmap_next(qmap_cursor)), qmap_cursor);
		assert_ptr_equal(cl_fmap_prev(cl_fmap_next(fmap_cursor)), fmap_cursor);
		qmap_cursor = cl_qmap_next(qmap_cursor);
		fmap_cursor = cl_fmap_next(fmap_cursor);
		map_cursor = cl_map_next(map_cursor);
		count++;
	}
	assert_ptr_equal(qmap_cursor, get_qmap_item(maps, nullptr));
	assert_ptr_equal(fmap_cursor, get_fmap_item(maps, nullptr));
	assert_ptr_equal(map_cursor, cl_map_end(&maps->map));
	assert_int_equal(cl_qmap_count(&maps->qmap), count);
	assert_int_equal(cl_fmap_count(&maps->fmap), count);
	assert_int_equal(cl_map_count(&maps->map), count);
	cl_qmap_apply_func(&maps->qmap, count_qmap_item, &qmap_apply_count);
	cl_fmap_apply_func(&maps->fmap, count_fmap_item, &fmap_apply_count);
	assert_int_equal(qmap_apply_count, count);
	assert_int_equal(fmap_apply_count, count);
	check_balance(&maps->qmap, maps->qmap.root.p_left);
}

static void insert_key(struct map_set *maps, size_t index)
{
	struct object *object = malloc(sizeof(*object)), *expected = maps->model[index] ?: object;
	void *result;

	assert_non_null(object);
	object->key = index_to_key(index);
	maybe_fail_malloc();
	result = cl_map_insert(&maps->map, object->key, object);
	if (check_allocation_status(result ? CL_SUCCESS : CL_INSUFFICIENT_MEMORY)) {
		assert_ptr_equal(result, expected);
		assert_ptr_equal(cl_qmap_insert(&maps->qmap, object->key, &object->qmap_item),
				 &expected->qmap_item);
		assert_ptr_equal(cl_fmap_insert(&maps->fmap, &object->key, &object->fmap_item),
				 &expected->fmap_item);
		maps->model[index] = expected;
	}
	if (maps->model[index] != object)
		free(object);
}

static void check_lookups(struct map_set *maps, size_t index)
{
	struct object *object = maps->model[index], *successor = nullptr;
	uint64_t key = index_to_key(index);

	for (size_t i = index + 1; i < KEY_COUNT && !successor; i++)
		successor = maps->model[i];
	assert_ptr_equal(cl_qmap_get(&maps->qmap, key), get_qmap_item(maps, object));
	assert_ptr_equal(cl_fmap_get(&maps->fmap, &key), get_fmap_item(maps, object));
	assert_ptr_equal(cl_fmap_match(&maps->fmap, &key, nullptr), get_fmap_item(maps, object));
	assert_ptr_equal(cl_map_get(&maps->map, key), object);
	assert_ptr_equal(cl_qmap_get_next(&maps->qmap, key), get_qmap_item(maps, successor));
	assert_ptr_equal(cl_fmap_get_next(&maps->fmap, &key), get_fmap_item(maps, successor));
	assert_ptr_equal(cl_map_get_next(&maps->map, key), successor);
}

static void remove_key(struct map_set *maps, size_t index)
{
	struct object *object = maps->model[index];
	uint64_t key = index_to_key(index);

	if (get_random_below(2)) {
		assert_ptr_equal(cl_qmap_remove(&maps->qmap, key), get_qmap_item(maps, object));
		assert_ptr_equal(cl_fmap_remove(&maps->fmap, &key), get_fmap_item(maps, object));
		assert_ptr_equal(cl_map_remove(&maps->map, key), object);
	} else {
		cl_qmap_remove_item(&maps->qmap, (cl_map_item_t *)get_qmap_item(maps, object));
		cl_fmap_remove_item(&maps->fmap, (cl_fmap_item_t *)get_fmap_item(maps, object));
		cl_map_remove_item(&maps->map, cl_qmap_get(&maps->map.qmap, key));
	}
	maps->model[index] = nullptr;
	free(object);
}

static void clear_maps(struct map_set *maps)
{
	cl_qmap_remove_all(&maps->qmap);
	cl_fmap_remove_all(&maps->fmap);
	cl_map_remove_all(&maps->map);
	for (size_t i = 0; i < KEY_COUNT; i++) {
		free(maps->model[i]);
		maps->model[i] = nullptr;
	}
}

static void move_unique_entry(struct map_set *from, const struct map_set *other, struct map_set *to,
			      size_t i)
{
	if (from->model[i] && !other->model[i]) {
		to->model[i] = from->model[i];
		from->model[i] = nullptr;
	}
}

static void merge_maps(struct map_set *to, struct map_set *from)
{
	maybe_fail_malloc();
	if (!check_allocation_status(cl_map_merge(&to->map, &from->map)))
		return;
	cl_qmap_merge(&to->qmap, &from->qmap);
	cl_fmap_merge(&to->fmap, &from->fmap);
	for (size_t i = 0; i < KEY_COUNT; i++)
		move_unique_entry(from, to, to, i);
}

static void compute_delta(struct map_set *before, struct map_set *after, struct map_set *added,
			  struct map_set *removed)
{
	clear_maps(added);
	clear_maps(removed);
	maybe_fail_malloc();
	if (!check_allocation_status(
		    cl_map_delta(&before->map, &after->map, &added->map, &removed->map)))
		return;
	cl_qmap_delta(&before->qmap, &after->qmap, &added->qmap, &removed->qmap);
	cl_fmap_delta(&before->fmap, &after->fmap, &added->fmap, &removed->fmap);
	for (size_t i = 0; i < KEY_COUNT; i++) {
		move_unique_entry(before, after, removed, i);
		move_unique_entry(after, before, added, i);
	}
}

static void apply_random_operation(void)
{
	size_t set_index = get_random_below(2), index = get_random_below(KEY_COUNT),
	       operation = get_random_below(200);
	struct map_set *maps = &map_sets[set_index];

	if (operation == 0)
		clear_maps(maps);
	else if (operation == 1)
		merge_maps(maps, &map_sets[get_random_below(MAP_SET_COUNT)]);
	else if (operation == 2)
		compute_delta(maps, &map_sets[!set_index], &map_sets[2], &map_sets[3]);
	else if (operation < 6)
		while (index < KEY_COUNT)
			insert_key(maps, index++);
	else
		(operation < 100 ? insert_key : remove_key)(maps, index);
	check_lookups(maps, get_random_below(KEY_COUNT));
	check_maps(maps);
	for (size_t i = 0; operation < 3 && i < MAP_SET_COUNT; i++)
		check_maps(&map_sets[i]);
}

static void three_maps_behave_like_the_original(void **state)
{
	for (int round = 0; round < 25; round++) {
		for (struct map_set *maps = map_sets; maps < map_sets + MAP_SET_COUNT; maps++) {
			cl_qmap_init(&maps->qmap);
			cl_fmap_init(&maps->fmap, compare_keys);
			cl_map_construct(&maps->map);
			do {
				cl_map_destroy(&maps->map);
				maybe_fail_malloc();
			} while (!check_allocation_status(
				cl_map_init(&maps->map, get_random_below(3))));
		}
		for (int step = 0; step < STEP_COUNT / 50; step++)
			apply_random_operation();
		for (struct map_set *maps = map_sets; maps < map_sets + MAP_SET_COUNT; maps++) {
			clear_maps(maps);
			cl_map_destroy(&maps->map);
		}
	}
}

/* An entry with the same key and object in both maps is removed from the source map. */
static void merge_removes_a_shared_entry_like_the_original(void **state)
{
	cl_map_t to, from;

	assert_int_equal(cl_map_init(&to, 0), CL_SUCCESS);
	assert_int_equal(cl_map_init(&from, 0), CL_SUCCESS);
	cl_map_insert(&to, 1, &to);
	cl_map_insert(&from, 1, &to);
	assert_int_equal(cl_map_merge(&to, &from), CL_SUCCESS);
	assert_int_equal(cl_map_count(&to), 1);
	assert_true(cl_is_map_empty(&from));
	cl_map_destroy(&to);
	cl_map_destroy(&from);
}

static void inserting_an_item_twice_leaves_the_map_intact(void **state)
{
	cl_map_item_t items[7];
	cl_qmap_t map;

	cl_qmap_init(&map);
	for (size_t i = 0; i < 2 * ARRAY_SIZE(items); i++)
		assert_ptr_equal(cl_qmap_insert(&map, i % 7, &items[i % 7]), &items[i % 7]);
	for (size_t i = 0; i < ARRAY_SIZE(items); i++)
		assert_ptr_equal(cl_qmap_get(&map, i), &items[i]);
	assert_int_equal(cl_qmap_count(&map), 7);
}

TEST_MAIN(TEST(three_maps_behave_like_the_original),
	  TEST(merge_removes_a_shared_entry_like_the_original),
	  TEST(inserting_an_item_twice_leaves_the_map_intact))
