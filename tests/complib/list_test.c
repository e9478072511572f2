#include <complib/cl_list.h>

#include "model.h"

enum { CAPACITY = 100, MAX_ARRAY_LENGTH = 3 };

/* The expected contents of a list. */
struct model {
	const void *addresses[CAPACITY + 40];
	size_t count;
};

static void model_insert(struct model *model, size_t index, const void *address)
{
	memmove(model->addresses + index + 1, model->addresses + index,
		(model->count++ - index) * sizeof(address));
	model->addresses[index] = address;
}

static const void *model_remove(struct model *model, size_t index)
{
	const void *address = model->addresses[index];

	memmove(model->addresses + index, model->addresses + index + 1,
		(--model->count - index) * sizeof(address));
	return address;
}

/* Returns the index of the first or `last` occurrence of `address`, or `model->count` if absent. */
static size_t model_find(const struct model *model, const void *address, bool last)
{
	size_t found = model->count;

	for (size_t i = 0; i < model->count; i++)
		if (model->addresses[i] == address && (last || found == model->count))
			found = i;
	return found;
}

static void append_object(void *object, void *model)
{
	model_insert(model, ((struct model *)model)->count, object);
}

static void append_item(cl_list_item_t *item, void *model)
{
	append_object(item, model);
}

static void assert_models_equal(const struct model *a, const struct model *b)
{
	assert_int_equal(a->count, b->count);
	assert_memory_equal(a->addresses, b->addresses, a->count * sizeof(a->addresses[0]));
}

static void check_qlist(const cl_qlist_t *list, const struct model *model)
{
	const cl_list_item_t *item = cl_qlist_tail(list);
	struct model actual = { .count = 0 };

	cl_qlist_apply_func(list, append_item, &actual);
	assert_models_equal(&actual, model);
	for (size_t i = model->count; i--; item = cl_qlist_prev(item))
		assert_ptr_equal(item, model->addresses[i]);
	assert_ptr_equal(item, cl_qlist_end(list));
	assert_int_equal(cl_qlist_count(list), model->count);
	assert_int_equal(cl_is_qlist_empty(list), !model->count);
}

static cl_status_t match_object(const void *object, void *target)
{
	return object == target ? CL_SUCCESS : CL_NOT_FOUND;
}

static cl_status_t match_item(const cl_list_item_t *item, void *target)
{
	return match_object(item, target);
}

static cl_status_t match_lower_address(const cl_list_item_t *item, void *bound)
{
	return (void *)item < bound ? CL_SUCCESS : CL_NOT_FOUND;
}

/* Moves a random item of `from` to a random position in `to`. */
static void move_random_item(cl_qlist_t *to, struct model *to_model, cl_qlist_t *from,
			     struct model *model)
{
	size_t index = get_random_below(3) ? get_random_below(2) * (model->count - 1)
					   : get_random_below(model->count);
	size_t insert_index = get_random_below(3) ? get_random_below(2) * to_model->count
						  : get_random_below(to_model->count + 1);
	cl_list_item_t *item = (cl_list_item_t *)model_remove(model, index);

	assert_ptr_equal(cl_qlist_find_from_head(from, match_item, item), item);
	assert_ptr_equal(cl_qlist_find_from_tail(from, match_item, item), item);
	assert_ptr_equal(cl_qlist_find_next(from, item, match_item, item), cl_qlist_end(from));
	assert_ptr_equal(cl_qlist_find_prev(from, item, match_item, item), cl_qlist_end(from));
	if (!index)
		assert_ptr_equal(cl_qlist_remove_head(from), item);
	else if (index == model->count)
		assert_ptr_equal(cl_qlist_remove_tail(from), item);
	else
		cl_qlist_remove_item(from, item);
	if (!insert_index)
		cl_qlist_insert_head(to, item);
	else if (insert_index == to_model->count)
		cl_qlist_insert_tail(to, item);
	else if (get_random_below(2))
		cl_qlist_insert_prev(to, (cl_list_item_t *)to_model->addresses[insert_index], item);
	else
		cl_qlist_insert_next(to, (cl_list_item_t *)to_model->addresses[insert_index - 1],
				     item);
	model_insert(to_model, insert_index, item);
	assert_true(cl_is_item_in_qlist(to, item));
	assert_false(cl_is_item_in_qlist(from, item));
}

static void qlist_behaves_like_the_original(void **state)
{
	static cl_list_obj_t items[CAPACITY];
	struct model models[2] = {};
	cl_qlist_t lists[2];

	cl_qlist_init(&lists[0]);
	cl_qlist_init(&lists[1]);
	cl_qlist_insert_array_tail(lists, &items[40].list_item, CAPACITY - 40, sizeof(items[0]));
	cl_qlist_insert_array_head(lists, &items[0].list_item, 40, sizeof(items[0]));
	for (size_t i = 0; i < CAPACITY; i++)
		append_object(&items[i], models);
	for (int step = 0; step < STEP_COUNT / 4; step++) {
		size_t source_index = get_random_below(2), operation = get_random_below(30);
		struct model *model = &models[source_index], *to_model = &models[!source_index];
		cl_qlist_t *from = &lists[source_index], *to = &lists[!source_index];
		const void *bound = &items[get_random_below(CAPACITY)];

		if (operation == 0) {
			cl_qlist_insert_list_head(to, from);
			while (model->count)
				model_insert(to_model, 0, model_remove(model, model->count - 1));
		} else if (operation == 1) {
			cl_qlist_insert_list_tail(to, from);
			while (model->count)
				model_insert(to_model, to_model->count, model_remove(model, 0));
		} else if (operation == 2) {
			cl_qlist_move_items(from, to, match_lower_address, bound);
			for (size_t i = 0; i < model->count; i++)
				if (model->addresses[i] < bound)
					model_insert(to_model, to_model->count,
						     model_remove(model, i--));
		} else if (model->count) {
			move_random_item(to, to_model, from, model);
		} else {
			assert_ptr_equal(cl_qlist_remove_head(from), cl_qlist_end(from));
			assert_ptr_equal(cl_qlist_remove_tail(from), cl_qlist_end(from));
		}
		check_qlist(from, model);
		check_qlist(to, to_model);
	}
}

static cl_list_iterator_t get_iterator(const cl_list_t *list, size_t index)
{
	cl_list_iterator_t iterator = cl_list_head(list);

	while (index--)
		iterator = cl_list_next(iterator);
	return iterator;
}

static void add_objects(cl_list_t *list, struct model *model, const char *object)
{
	size_t index = get_random_below(model->count + 1), count = 1,
	       operation = get_random_below(6);
	cl_list_iterator_t iterator = get_iterator(list, index);
	cl_status_t status;

	if (operation < 4)
		index = operation % 2 * model->count;
	if (operation < 2)
		count = 1 + get_random_below(MAX_ARRAY_LENGTH);
	maybe_fail_malloc();
	if (operation < 2)
		status = (operation ? cl_list_insert_array_tail
				    : cl_list_insert_array_head)(list, object, count, 2);
	else if (operation < 4)
		status = (operation % 2 ? cl_list_insert_tail : cl_list_insert_head)(list, object);
	else if (operation == 4)
		status = cl_list_insert_prev(list, iterator, object);
	else
		status = cl_list_insert_next(list, cl_list_prev(iterator), object);
	if (check_allocation_status(status))
		for (size_t i = 0; i < count; i++)
			model_insert(model, index + i, object + 2 * i);
}

static void remove_object(cl_list_t *list, struct model *model, const char *object)
{
	size_t first = model_find(model, object, false), last = model_find(model, object, true);
	size_t operation = model->count ? get_random_below(4) : 0;

	assert_ptr_equal(cl_list_find_from_head(list, match_object, object),
			 get_iterator(list, first));
	assert_ptr_equal(cl_list_find_from_tail(list, match_object, object),
			 get_iterator(list, last));
	assert_int_equal(cl_is_object_in_list(list, object), first < model->count);
	if (operation == 1) {
		assert_ptr_equal(cl_list_remove_head(list), model_remove(model, 0));
	} else if (operation == 2) {
		assert_ptr_equal(cl_list_remove_tail(list), model_remove(model, model->count - 1));
	} else if (first == model->count) {
		assert_int_equal(cl_list_remove_object(list, object), CL_NOT_FOUND);
	} else if (operation == 3) {
		cl_list_remove_item(list, get_iterator(list, last));
		model_remove(model, last);
	} else {
		assert_int_equal(cl_list_remove_object(list, object), CL_SUCCESS);
		model_remove(model, first);
	}
}

static void list_behaves_like_the_original(void **state)
{
	static const char objects[50 + 2 * MAX_ARRAY_LENGTH];

	for (int round = 0; round < 50; round++) {
		struct model model = { .count = 0 };
		cl_list_t list;

		cl_list_construct(&list);
		assert_false(cl_is_list_inited(&list));
		maybe_fail_malloc();
		for (bool initialized =
			     check_allocation_status(cl_list_init(&list, get_random_below(5)));
		     initialized && model.count < CAPACITY;) {
			struct model actual = { .count = 0 };

			(get_random_below(5) < 3 ? add_objects : remove_object)(
				&list, &model, &objects[get_random_below(50)]);
			if (!get_random_below(300)) {
				cl_list_remove_all(&list);
				model.count = 0;
				assert_null(cl_list_remove_head(&list));
			}
			cl_list_apply_func(&list, append_object, &actual);
			assert_models_equal(&actual, &model);
			assert_int_equal(cl_list_count(&list), model.count);
		}
		cl_list_destroy(&list);
		cl_list_destroy(&list);
	}
}

static void empty_arrays_and_moves_to_the_same_list_change_nothing(void **state)
{
	cl_list_item_t item;
	struct model model = { { &item }, 1 };
	cl_qlist_t list;

	cl_qlist_init(&list);
	cl_qlist_insert_tail(&list, &item);
	cl_qlist_insert_array_head(&list, &item, 0, sizeof(item));
	cl_qlist_insert_list_tail(&list, &list);
	cl_qlist_move_items(&list, &list, match_item, &item);
	check_qlist(&list, &model);
}

TEST_MAIN(TEST(qlist_behaves_like_the_original), TEST(list_behaves_like_the_original),
	  TEST(empty_arrays_and_moves_to_the_same_list_change_nothing))
