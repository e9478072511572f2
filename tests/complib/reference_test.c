/* Differential tests against the original library: status strings, tie-breaking and parsing. */
#include <dlfcn.h>

#include <complib/cl_fleximap.h>
#include <complib/cl_heap.h>
#include <complib/cl_nodenamemap.h>

#include "model.h"

enum { OBJECT_COUNT = 200, ACTUAL = 0, REFERENCE = 1 };

static void *get_original_symbol(const char *name)
{
	static void *library;

	library = library ?: open_original_library(SONAME);
	return dlsym(library, name);
}

#define GET_ORIGINAL(function) ((typeof(&function))get_original_symbol(#function))
#define GET_FUNCTION(library_index, function) \
	((library_index) == ACTUAL ? function : GET_ORIGINAL(function))

extern const char *ib_error_str[51], *ib_async_event_str[27], *ib_wc_status_str[18];

static void assert_strings_match_original(const char *name, const char **actual, size_t count)
{
	const char **expected = get_original_symbol(name);

	assert_ptr_not_equal(actual, expected);
	for (size_t i = 0; i < count; i++)
		assert_string_equal(actual[i], expected[i]);
}

static void status_strings_match_the_original(void **state)
{
	assert_strings_match_original("cl_status_text", cl_status_text, CL_STATUS_COUNT);
	assert_strings_match_original("ib_error_str", ib_error_str, ARRAY_SIZE(ib_error_str));
	assert_strings_match_original("ib_async_event_str", ib_async_event_str,
				      ARRAY_SIZE(ib_async_event_str));
	assert_strings_match_original("ib_wc_status_str", ib_wc_status_str,
				      ARRAY_SIZE(ib_wc_status_str));
	assert_int_equal(cl_is_debug(), GET_ORIGINAL(cl_is_debug)());
}

static void update_index(const void *object, size_t index)
{
	*(size_t *)object = index;
}

static int compare_keys(const void *a, const void *b)
{
	return (int)(*(const uint64_t *)a - *(const uint64_t *)b);
}

static void apply_heap_operation(int library_index, cl_heap_t *heap, size_t *object,
				 size_t operation, uint64_t key)
{
	if (operation == 0)
		GET_FUNCTION(library_index, cl_heap_extract_root)(heap);
	else if (!GET_FUNCTION(library_index, cl_is_stored_in_heap)(heap, object, *object))
		GET_FUNCTION(library_index, cl_heap_insert)(heap, key, object);
	else if (operation == 1)
		GET_FUNCTION(library_index, cl_heap_delete)(heap, *object);
	else
		GET_FUNCTION(library_index, cl_heap_modify_key)(heap, key, *object);
}

static void heap_order_of_equal_keys_matches_the_original(void **state)
{
	for (int round = 0; round < 16; round++) {
		size_t indexes[2][OBJECT_COUNT] = {};
		cl_heap_t heaps[2] = {};

		for (int library_index = ACTUAL; library_index <= REFERENCE; library_index++)
			GET_FUNCTION(library_index, cl_heap_init)(
				&heaps[library_index], OBJECT_COUNT, 1 + round / 2, update_index,
				round % 2 ? compare_keys : nullptr);
		for (int step = 0; step < 2000; step++) {
			size_t object = get_random_below(OBJECT_COUNT),
			       operation = get_random_below(5), key = get_random_below(6);

			for (int library_index = ACTUAL; library_index <= REFERENCE;
			     library_index++)
				apply_heap_operation(library_index, &heaps[library_index],
						     &indexes[library_index][object], operation,
						     key);
			assert_memory_equal(indexes[ACTUAL], indexes[REFERENCE],
					    sizeof(indexes[0]));
		}
		for (int library_index = ACTUAL; library_index <= REFERENCE; library_index++)
			GET_FUNCTION(library_index, cl_heap_destroy)(&heaps[library_index]);
	}
}

static int compare_tens(const void *a, const void *b)
{
	return (int)(*(const uint64_t *)a / 10 - *(const uint64_t *)b / 10);
}

/* OpenSM uses cl_fmap_match for IPv6 multicast groups. The result depends on the tree's shape. */
static void fmap_match_selects_the_same_item_as_the_original(void **state)
{
	static cl_fmap_item_t items[2][OBJECT_COUNT];
	static uint64_t keys[OBJECT_COUNT];
	cl_fmap_t maps[2];

	for (int library_index = ACTUAL; library_index <= REFERENCE; library_index++)
		GET_FUNCTION(library_index, cl_fmap_init)(&maps[library_index], compare_keys);
	for (int step = 0; step < STEP_COUNT; step++) {
		uint64_t key = step < OBJECT_COUNT ? (size_t)step : get_random_below(OBJECT_COUNT),
			 search_key = get_random_below(OBJECT_COUNT);
		const void *found[2];

		keys[key] = key;
		for (int library_index = ACTUAL; library_index <= REFERENCE; library_index++) {
			cl_fmap_t *map = &maps[library_index];

			if (GET_FUNCTION(library_index, cl_fmap_remove)(map, &key) ==
			    cl_fmap_end(map))
				GET_FUNCTION(library_index, cl_fmap_insert)(
					map, &keys[key], &items[library_index][key]);
			found[library_index] = cl_fmap_key(GET_FUNCTION(
				library_index, cl_fmap_match)(map, &search_key, compare_tens));
		}
		assert_ptr_equal(found[ACTUAL], found[REFERENCE]);
	}
}

static void sanitised_descriptions_match_the_original(void **state)
{
	for (int round = 0; round < 1000; round++) {
		char texts[2][64];

		for (size_t i = 0; i < sizeof(texts[0]); i++)
			texts[ACTUAL][i] = texts[REFERENCE][i] = (char)get_random_below(256);
		assert_string_equal(clean_nodedesc(texts[ACTUAL]),
				    GET_ORIGINAL(clean_nodedesc)(texts[REFERENCE]));
	}
}

static int print_entry(void *stream, uint64_t guid, char *rest)
{
	fprintf(stream, "%" PRIx64 "[%s]", guid, rest);
	return 0;
}

static void routing_file_parsing_matches_the_original(void **state)
{
	char texts[2][1000];

	for (int library_index = ACTUAL; library_index <= REFERENCE; library_index++) {
		FILE *stream = fmemopen(texts[library_index], sizeof(texts[0]), "w");

		assert_int_equal(GET_FUNCTION(library_index,
					      parse_node_map)(TESTS_DIR "/complib/maps/routing.txt",
							      print_entry, stream),
				 0);
		fclose(stream);
	}
	assert_non_null(strchr(texts[REFERENCE], '['));
	assert_string_equal(texts[ACTUAL], texts[REFERENCE]);
}

TEST_MAIN(TEST(status_strings_match_the_original),
	  TEST(heap_order_of_equal_keys_matches_the_original),
	  TEST(fmap_match_selects_the_same_item_as_the_original),
	  TEST(sanitised_descriptions_match_the_original),
	  TEST(routing_file_parsing_matches_the_original))
