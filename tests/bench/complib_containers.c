/* complib-containers LIBDIR: times libosmcomp's containers and its name maps. */
#include <complib/cl_fleximap.h>
#include <complib/cl_heap.h>
#include <complib/cl_list.h>
#include <complib/cl_map.h>
#include <complib/cl_nodenamemap.h>
#include <complib/cl_ptr_vector.h>
#include <complib/cl_vector.h>

#include "bench/complib.h"

#define FIRST_GUID UINT64_C(0x0002c90300000000)

/* Items are embedded in larger objects, as in OpenSM. */
static struct object {
	cl_map_item_t qmap_item;
	cl_fmap_item_t fmap_item;
	uint64_t key;
	size_t heap_index;
	char payload[128];
} objects[100000];

static cl_qmap_t qmap;
static cl_fmap_t fmap;
static cl_map_t map;
static cl_heap_t heap;
static nn_map_t *names;
static char names_path[32];

static struct object *get_random_object(void)
{
	return &objects[get_random_below(case_size)];
}

static void qmap_insert_ascending(long count)
{
	for (size_t i = case_size; count--; i++) {
		if (i == case_size) {
			cl_qmap_remove_all(&qmap);
			i = 0;
		}
		cl_qmap_insert(&qmap, i, &objects[i].qmap_item);
	}
}

static void qmap_get(long count)
{
	while (count--)
		bench_keep_value(cl_qmap_get(&qmap, get_random_object()->key));
}

static void qmap_replace(long count)
{
	while (count--) {
		struct object *object = get_random_object();

		cl_qmap_remove(&qmap, object->key);
		cl_qmap_insert(&qmap, object->key = get_random(), &object->qmap_item);
	}
}

static void fmap_get(long count)
{
	while (count--)
		bench_keep_value(cl_fmap_get(&fmap, &get_random_object()->key));
}

static void fmap_replace(long count)
{
	while (count--) {
		struct object *object = get_random_object();

		cl_fmap_remove(&fmap, &object->key);
		object->key = get_random();
		cl_fmap_insert(&fmap, &object->key, &object->fmap_item);
	}
}

static int compare_keys(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

static void map_fill_and_clear(long count)
{
	while (count--) {
		cl_map_insert(&map, get_random(), objects);
		if (cl_map_count(&map) == case_size)
			cl_map_remove_all(&map);
	}
}

static void time_maps(void)
{
	cl_qmap_init(&qmap);
	time_case("qmap insert, ascending", qmap_insert_ascending);
	cl_qmap_init(&qmap);
	for (size_t i = 0; i < case_size; i++)
		cl_qmap_insert(&qmap, objects[i].key = get_random(), &objects[i].qmap_item);
	time_case("qmap get", qmap_get);
	time_case("qmap remove and insert", qmap_replace);
	cl_fmap_init(&fmap, compare_keys);
	for (size_t i = 0; i < case_size; i++)
		cl_fmap_insert(&fmap, &objects[i].key, &objects[i].fmap_item);
	time_case("fmap get", fmap_get);
	time_case("fmap remove and insert", fmap_replace);
	REQUIRE(!cl_map_init(&map, 0));
	time_case("map insert and clear", map_fill_and_clear);
	cl_map_destroy(&map);
}

static void update_heap_index(const void *object, size_t index)
{
	((struct object *)object)->heap_index = index;
}

static void heap_replace_root(long count)
{
	while (count--) {
		struct object *object = cl_heap_extract_root(&heap);

		cl_heap_insert(&heap, object->key += get_random() >> 40, object);
	}
}

/* Uses a branching factor of 4, as DFSSSP does. */
static void time_heap(void)
{
	REQUIRE(!cl_heap_init(&heap, case_size, 4, update_heap_index, nullptr));
	for (size_t i = 0; i < case_size; i++)
		cl_heap_insert(&heap, objects[i].key = get_random() >> 40, &objects[i]);
	time_case("heap extract and insert", heap_replace_root);
	cl_heap_destroy(&heap);
}

static void list_build_and_search(long count)
{
	for (cl_list_t list; count--; cl_list_destroy(&list)) {
		REQUIRE(!cl_list_init(&list, 0));
		for (size_t i = 0; i < case_size; i++)
			cl_list_insert_tail(&list, &objects[i]);
		REQUIRE(!cl_is_object_in_list(&list, nullptr));
	}
}

static void ptr_vector_build(long count)
{
	for (cl_ptr_vector_t vector; count--; cl_ptr_vector_destroy(&vector)) {
		REQUIRE(!cl_ptr_vector_init(&vector, 0, 16));
		for (size_t i = 0; i < case_size; i++)
			cl_ptr_vector_insert(&vector, objects, nullptr);
	}
}

static void vector_build(long count)
{
	for (cl_vector_t vector; count--; cl_vector_destroy(&vector)) {
		REQUIRE(!cl_vector_init(&vector, 0, 16, sizeof(size_t), nullptr, nullptr, nullptr));
		for (size_t i = 0; i < case_size; i++)
			cl_vector_set(&vector, i, &i);
	}
}

static void pool_get_and_put(long count)
{
	cl_qpool_t pool;

	REQUIRE(!cl_qpool_init(&pool, case_size, 0, 0, 64, nullptr, nullptr, nullptr));
	while (count--)
		cl_qpool_put(&pool, cl_qpool_get(&pool));
	cl_qpool_destroy(&pool);
}

static void load_name_map(long count)
{
	while (count--)
		close_node_name_map(open_node_name_map(names_path));
}

static void look_up_names(long count)
{
	char description[64] = "host mlx5_0";

	while (count--)
		free(remap_node_name(names, FIRST_GUID + 16 * get_random_below(case_size),
				     description));
}

static void time_name_map(void)
{
	FILE *file = tmpfile();

	REQUIRE(file);
	for (size_t i = 0; i < case_size; i++)
		fprintf(file, "0x%016" PRIx64 " \"host%zu\"\n", FIRST_GUID + 16 * i, i);
	REQUIRE(!fflush(file));
	snprintf(names_path, sizeof(names_path), "/proc/self/fd/%d", fileno(file));
	time_case("name map load and free", load_name_map);
	names = open_node_name_map(names_path);
	REQUIRE(names);
	REQUIRE(cl_qmap_count(names) == case_size);
	time_case("name lookup", look_up_names);
	close_node_name_map(names);
	fclose(file);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	require_library_loaded_from("libosmcomp.so.5", argv[1]);
	for (case_size = 1000; case_size <= ARRAY_SIZE(objects); case_size *= 100) {
		time_maps();
		time_heap();
		time_case("list build and search", list_build_and_search);
		time_case("ptr_vector build", ptr_vector_build);
		time_case("vector build", vector_build);
		time_name_map();
	}
	case_size = 256;
	time_case("pool get and put", pool_get_and_put);
	return 0;
}
