/* complib-calls LIBDIR: times libosmcomp's short calls, in the CPU time of the calling thread. */
#include <complib/cl_debug.h>
#include <complib/cl_event.h>
#include <complib/cl_event_wheel.h>
#include <complib/cl_heap.h>
#include <complib/cl_list.h>
#include <complib/cl_map.h>
#include <complib/cl_nodenamemap.h>
#include <complib/cl_pool.h>
#include <complib/cl_ptr_vector.h>
#include <complib/cl_spinlock.h>
#include <complib/cl_timer.h>
#include <complib/cl_vector.h>

#include "bench/complib.h"

enum { ENTRY_COUNT = 64, HOUR_MS = 3600000 };

static struct entry {
	cl_map_item_t map_item;
	cl_list_item_t list_item;
	size_t heap_index;
} entries[ENTRY_COUNT];

static cl_spinlock_t lock;
static cl_event_t event;
static cl_timer_t timer;
static cl_event_wheel_t wheel;
static cl_qlist_t qlist, other_qlist;
static cl_qmap_t qmap, other_qmap, added, removed;
static cl_list_t list, new_list;
static cl_map_t map, new_map;
static cl_pool_t new_pool;
static cl_heap_t heap;
static cl_ptr_vector_t ptr_vector;
static cl_vector_t vector;
static char description[64] = "node01 mlx5_0";

static void ignore_expiry(void *context)
{
}

static uint64_t ignore_aged_key(uint64_t key, uint32_t registration_count, void *context)
{
	return 0;
}

static void ignore_map_item(cl_map_item_t *item, void *context)
{
}

static void ignore_element(size_t index, void *element, void *context)
{
}

static cl_status_t reject_list_item(const cl_list_item_t *item, void *context)
{
	return CL_NOT_FOUND;
}

static cl_status_t reject_element(size_t index, const void *element, void *context)
{
	return CL_NOT_FOUND;
}

static void update_heap_index(const void *entry, size_t index)
{
	((struct entry *)entry)->heap_index = index;
}

/* CASE(function, label, statements): the statements may use `index`, which is below ENTRY_COUNT. */
#define CASES(CASE)                                                                                \
	CASE(lock_spinlock, "spinlock acquire and release", cl_spinlock_acquire(&lock);            \
	     cl_spinlock_release(&lock))                                                           \
	CASE(read_time_stamp, "cl_get_time_stamp", cl_get_time_stamp())                            \
	CASE(read_seconds, "cl_get_time_stamp_sec", cl_get_time_stamp_sec())                       \
	CASE(reset_event, "event signal and reset", cl_event_signal(&event);                       \
	     cl_event_reset(&event))                                                               \
	CASE(trim_timer, "cl_timer_trim", cl_timer_trim(&timer, 2 * HOUR_MS))                      \
	CASE(count_registrations, "cl_event_wheel_num_regs", cl_event_wheel_num_regs(&wheel, 1))   \
	CASE(search_qlist, "qlist search",                                                         \
	     cl_qlist_find_from_head(&qlist, reject_list_item, nullptr))                           \
	CASE(check_qlist, "cl_is_item_in_qlist",                                                   \
	     cl_is_item_in_qlist(&qlist, &entries[index].list_item))                               \
	CASE(splice_qlist, "qlist splice, twice", cl_qlist_insert_list_head(&other_qlist, &qlist); \
	     cl_qlist_insert_list_tail(&qlist, &other_qlist))                                      \
	CASE(create_list, "list init and destroy", cl_list_init(&new_list, 4);                     \
	     cl_list_destroy(&new_list))                                                           \
	CASE(rotate_list, "list remove and insert", cl_list_remove_object(&list, &entries[index]); \
	     cl_list_insert_head(&list, &entries[index]))                                          \
	CASE(create_qmap, "cl_qmap_init", cl_qmap_init(&added))                                    \
	CASE(find_next_key, "cl_qmap_get_next", cl_qmap_get_next(&qmap, index))                    \
	CASE(visit_qmap, "cl_qmap_apply_func",                                                     \
	     cl_qmap_apply_func(&qmap, ignore_map_item, nullptr))                                  \
	CASE(compare_qmaps, "qmap delta and merge",                                                \
	     cl_qmap_delta(&qmap, &other_qmap, &added, &removed);                                  \
	     cl_qmap_merge(&qmap, &removed))                                                       \
	CASE(create_map, "map init and destroy", cl_map_init(&new_map, 4);                         \
	     cl_map_destroy(&new_map))                                                             \
	CASE(find_key, "cl_map_get", cl_map_get(&map, index))                                      \
	CASE(create_pool, "pool init and destroy",                                                 \
	     cl_pool_init(&new_pool, ENTRY_COUNT, 0, 0, 64, nullptr, nullptr, nullptr);            \
	     cl_pool_destroy(&new_pool))                                                           \
	CASE(modify_heap_key, "cl_heap_modify_key",                                                \
	     cl_heap_modify_key(&heap, get_random() >> 40, entries[index].heap_index))             \
	CASE(set_pointer, "cl_ptr_vector_set", cl_ptr_vector_set(&ptr_vector, index, entries))     \
	CASE(search_pointers, "ptr_vector search",                                                 \
	     cl_ptr_vector_find_from_start(&ptr_vector, reject_element, nullptr))                  \
	CASE(set_element, "cl_vector_set", cl_vector_set(&vector, index, &entries[0].heap_index))  \
	CASE(visit_vector, "cl_vector_apply_func",                                                 \
	     cl_vector_apply_func(&vector, ignore_element, nullptr))                               \
	CASE(clean_description, "clean_nodedesc", clean_nodedesc(description))

#define DEFINE_CASE(function, label, ...)                        \
	static void function(long count)                         \
	{                                                        \
		for ([[maybe_unused]] size_t index = 0; count--; \
		     index = (index + 1) % ENTRY_COUNT) {        \
			__VA_ARGS__;                             \
		}                                                \
	}
CASES(DEFINE_CASE)

static void create_containers(void)
{
	cl_qlist_init(&qlist);
	cl_qlist_init(&other_qlist);
	cl_qmap_init(&qmap);
	cl_qmap_init(&other_qmap);
	cl_qmap_init(&added);
	cl_qmap_init(&removed);
	REQUIRE(!cl_list_init(&list, 0));
	REQUIRE(!cl_map_init(&map, 0));
	REQUIRE(!cl_heap_init(&heap, ENTRY_COUNT, 4, update_heap_index, nullptr));
	REQUIRE(!cl_ptr_vector_init(&ptr_vector, ENTRY_COUNT, 1));
	REQUIRE(!cl_vector_init(&vector, ENTRY_COUNT, 1, sizeof(size_t), nullptr, nullptr,
				nullptr));
	for (size_t i = 0; i < ENTRY_COUNT; i++) {
		cl_qlist_insert_tail(&qlist, &entries[i].list_item);
		cl_qmap_insert(&qmap, i, &entries[i].map_item);
		REQUIRE(!cl_list_insert_tail(&list, &entries[i]));
		REQUIRE(cl_map_insert(&map, i, &entries[i]));
		REQUIRE(!cl_heap_insert(&heap, i, &entries[i]));
	}
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	require_library_loaded_from("libosmcomp.so.5", argv[1]);
	REQUIRE(!complib_init_v2());
	REQUIRE(!cl_spinlock_init(&lock));
	REQUIRE(!cl_event_init(&event, FALSE));
	REQUIRE(!cl_timer_init(&timer, ignore_expiry, nullptr));
	REQUIRE(!cl_timer_start(&timer, HOUR_MS));
	REQUIRE(!cl_event_wheel_init(&wheel));
	REQUIRE(!cl_event_wheel_reg(&wheel, 1, cl_get_time_stamp() + 1000ULL * HOUR_MS,
				    ignore_aged_key, nullptr));
	create_containers();
#define TIME_CASE(function, label, ...) \
	bench_measure_clock_time(CLOCK_THREAD_CPUTIME_ID, label, function);
	CASES(TIME_CASE)
	return 0;
}
