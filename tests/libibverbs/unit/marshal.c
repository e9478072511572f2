/* Compares the ibv_copy_* functions with the original's on random input. */
#include "support/support.h"

#include <dlfcn.h>
#include <infiniband/sa.h>
#include <rdma/ib_user_sa.h>
#include <rdma/ib_user_verbs.h>
#include <string.h>

typedef void copy_fn(void *destination, void *source);

static void *library, *original;

static void expect_same_copy(const char *function_name, size_t destination_size, size_t source_size)
{
	copy_fn *actual_fn = dlsym(library, function_name),
		*reference_fn = dlsym(original, function_name);
	uint8_t *source = alloc_guarded_buffer(source_size);
	uint8_t *destination = alloc_guarded_buffer(destination_size),
		*expected = alloc_guarded_buffer(destination_size);
	uint64_t seed = 1;

	assert_non_null(actual_fn);
	assert_non_null(reference_fn);
	assert_true(actual_fn != reference_fn);
	for (int iteration = 0; iteration < 100; iteration++) {
		for (size_t i = 0; i < source_size; i++)
			source[i] = get_next_random(&seed);
		actual_fn(memset(destination, iteration, destination_size), source);
		reference_fn(memset(expected, iteration, destination_size), source);
		assert_memory_equal(destination, expected, destination_size);
	}
	free_guarded_buffer(source, source_size);
	free_guarded_buffer(destination, destination_size);
	free_guarded_buffer(expected, destination_size);
}

static void attribute_copies_match_the_original(void **state)
{
	expect_same_copy("ibv_copy_ah_attr_from_kern", sizeof(struct ibv_ah_attr),
			 sizeof(struct ib_uverbs_ah_attr));
	expect_same_copy("ibv_copy_qp_attr_from_kern", sizeof(struct ibv_qp_attr),
			 sizeof(struct ib_uverbs_qp_attr));
}

static void path_record_copies_match_the_original(void **state)
{
	expect_same_copy("ibv_copy_path_rec_from_kern", sizeof(struct ibv_sa_path_rec),
			 sizeof(struct ib_user_path_rec));
	expect_same_copy("ibv_copy_path_rec_to_kern", sizeof(struct ib_user_path_rec),
			 sizeof(struct ibv_sa_path_rec));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(attribute_copies_match_the_original),
		cmocka_unit_test(path_record_copies_match_the_original),
	};

	library = dlopen("libibverbs.so.1", RTLD_NOW);
	require_library_loaded_from("libibverbs.so.1", OUR_LIBDIR);
	original = open_original_library("libibverbs.so.1");
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
