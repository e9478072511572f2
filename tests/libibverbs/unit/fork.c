/* Fork protection, verified by the pages mapped in a child. With an argument, uses huge pages. */
#include "support/failing_malloc.h"
#include "support/support.h"

#include <infiniband/verbs.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

int ibv_dontfork_range(void *base, size_t size);
int ibv_dofork_range(void *base, size_t size);

enum { PAGE_COUNT = 8, HUGE_PAGE_SIZE = 2 << 20 };

static size_t page_size;
static int map_flags = MAP_PRIVATE | MAP_ANONYMOUS;
static char *memory;

static int map_pages(void **state)
{
	memory = mmap(nullptr, PAGE_COUNT * page_size, PROT_READ | PROT_WRITE, map_flags, -1, 0);
	return memory == MAP_FAILED;
}

static int unmap_pages(void **state)
{
	return munmap(memory, PAGE_COUNT * page_size);
}

/* Returns a bit mask of the pages that are unmapped in a forked child. */
static int get_dontfork_mask(void)
{
	int mask = 0;
	pid_t child = fork();

	if (!child) {
		for (int i = 0; i < PAGE_COUNT; i++)
			mask |= (msync(memory + i * page_size, page_size, MS_ASYNC) != 0) << i;
		_exit(mask);
	}
	assert_int_equal(waitpid(child, &mask, 0), child);
	assert_true(WIFEXITED(mask));
	return WEXITSTATUS(mask);
}

static void fork_init_fails_after_an_unprotected_registration(void **state)
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(ibv_dontfork_range(memory, page_size) || ibv_fork_init() != EINVAL ||
		      ibv_is_fork_initialized() != IBV_FORK_DISABLED);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	assert_int_equal(ibv_fork_init(), 0);
	assert_int_equal(ibv_is_fork_initialized(), IBV_FORK_ENABLED);
}

static void page_is_inherited_after_its_last_reference_is_released(void **state)
{
	assert_int_equal(ibv_dontfork_range(memory, 2 * page_size), 0);
	assert_int_equal(ibv_dontfork_range(memory + page_size, 2 * page_size), 0);
	assert_int_equal(ibv_dofork_range(memory, 2 * page_size), 0);
	assert_int_equal(get_dontfork_mask(), 0x6);
	assert_int_equal(ibv_dofork_range(memory + page_size, 2 * page_size), 0);
	assert_int_equal(get_dontfork_mask(), 0);
}

static void user_buf_is_protected_until_it_is_freed(void **state)
{
	struct ibv_pd pd = {};
	struct ibv_buf *buf = ibv_alloc_user_buf(&pd, memory + page_size, 2 * page_size, -1);

	assert_non_null(buf);
	assert_int_equal(get_dontfork_mask(), 0x6);
	ibv_free_user_buf(buf);
	assert_int_equal(get_dontfork_mask(), 0);
	munmap(memory, page_size);
	assert_null(ibv_alloc_user_buf(&pd, memory, page_size, -1));
	assert_int_equal(errno, ENOMEM);
}

static void user_buf_keeps_its_dmabuf_descriptor(void **state)
{
	struct ibv_pd pd = {};
	int fd = memfd_create("dmabuf", 0), exported_fd;
	struct ibv_buf *buf = ibv_alloc_user_buf(&pd, memory, page_size, fd);

	assert_non_null(buf);
	exported_fd = ibv_export_buf_dmabuf_fd(buf);
	assert_int_equal(close(exported_fd), 0);
	ibv_free_user_buf(buf);
	assert_int_equal(close(fd), 0);
}

static void failed_call_is_rolled_back(void **state)
{
	assert_int_equal(ibv_dontfork_range(memory, page_size), 0);
	munmap(memory + 2 * page_size, page_size);
	assert_int_equal(ibv_dontfork_range(memory, 4 * page_size), -1);
	assert_int_equal(errno, ENOMEM);
	assert_ptr_equal(
		mmap(memory + 2 * page_size, page_size, PROT_READ, map_flags | MAP_FIXED, -1, 0),
		memory + 2 * page_size);
	assert_int_equal(get_dontfork_mask(), 0x1);
	assert_int_equal(ibv_dontfork_range(memory + 2 * page_size, page_size), 0);
	assert_int_equal(get_dontfork_mask(), 0x5);
	assert_int_equal(ibv_dofork_range(memory, page_size), 0);
	assert_int_equal(ibv_dofork_range(memory + 2 * page_size, page_size), 0);
	assert_int_equal(get_dontfork_mask(), 0);
}

static void range_that_overflows_is_rejected(void **state)
{
	assert_int_equal(ibv_dontfork_range(memory, SIZE_MAX), -1);
	assert_int_equal(errno, EINVAL);
	assert_int_equal(ibv_dontfork_range(memory, 0), 0);
	assert_int_equal(ibv_dontfork_range(nullptr, page_size), 0);
	assert_int_equal(get_dontfork_mask(), 0);
}

struct range {
	size_t start, size;
};

static int get_page_mask(const struct range *ranges, size_t count)
{
	int page_mask = 0;

	for (const struct range *range = ranges; range < ranges + count; range++)
		for (size_t i = range->start / page_size;
		     range->size && i * page_size < range->start + range->size; i++)
			page_mask |= 1 << i;
	return page_mask;
}

static void random_ranges_match_a_model_under_allocation_failures(void **state)
{
	struct range ranges[4] = {};
	uint64_t seed = 2;

	for (int step = 0; step < 150; step++) {
		struct range *range = &ranges[get_next_random(&seed) % ARRAY_SIZE(ranges)],
			     next = {};
		int status;

		if (!range->size) {
			next.start = get_next_random(&seed) % (PAGE_COUNT * page_size);
			next.size =
				1 + get_next_random(&seed) %
					    MIN(PAGE_COUNT * page_size - next.start, 3 * page_size);
		}
		/*
		 * The huge page size lookup also allocates, and releasing a huge page must not
		 * fail.
		 */
		if (page_size != HUGE_PAGE_SIZE)
			inject_alloc_failure(get_next_random(&seed) % 16);
		status = range->size ? ibv_dofork_range(memory + range->start, range->size)
				     : ibv_dontfork_range(memory + next.start, next.size);
		assert_int_equal(status, -cancel_alloc_failure());
		if (!status)
			*range = next;
		assert_int_equal(get_dontfork_mask(), get_page_mask(ranges, ARRAY_SIZE(ranges)));
	}
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		assert_int_equal(ibv_dofork_range(memory + ranges[i].start, ranges[i].size), 0);
	assert_int_equal(get_dontfork_mask(), 0);
}

static void *toggle_protection(void *base)
{
	for (int i = 0; i < 200; i++)
		if (ibv_dontfork_range(base, 4 * page_size) ||
		    ibv_dofork_range(base, 4 * page_size))
			return base;
	return nullptr;
}

static void reference_counts_are_thread_safe(void **state)
{
	pthread_t threads[4];
	void *thread_result;

	assert_int_equal(ibv_dontfork_range(memory + 3 * page_size, 1), 0);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		assert_int_equal(pthread_create(&threads[i], nullptr, toggle_protection,
						memory + i * page_size),
				 0);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		assert_int_equal(pthread_join(threads[i], &thread_result), 0);
		assert_null(thread_result);
	}
	assert_int_equal(get_dontfork_mask(), 0x8);
	assert_int_equal(ibv_dofork_range(memory + 3 * page_size, 1), 0);
}

static void *protect_with_cancellation_pending(void *unused)
{
	pthread_cancel(pthread_self());
	return ibv_dontfork_range(memory + 1, 1) || ibv_dofork_range(memory + 1, 1) ? memory
										    : nullptr;
}

static void thread_is_not_cancelled_while_holding_the_lock(void **state)
{
	pthread_t thread;
	void *result;

	assert_int_equal(
		pthread_create(&thread, nullptr, protect_with_cancellation_pending, nullptr), 0);
	assert_int_equal(pthread_join(thread, &result), 0);
	assert_null(result);
	assert_int_equal(get_dontfork_mask(), 0);
}

/* qemu-user accepts MADV_DONTFORK but ignores it. */
static bool is_dontfork_effective(void)
{
	bool is_effective = !map_pages(nullptr) && !madvise(memory, page_size, MADV_DONTFORK) &&
			    get_dontfork_mask();

	unmap_pages(nullptr);
	return is_effective;
}

#define page_test(test) cmocka_unit_test_setup_teardown(test, map_pages, unmap_pages)

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		page_test(fork_init_fails_after_an_unprotected_registration),
		page_test(page_is_inherited_after_its_last_reference_is_released),
		page_test(user_buf_is_protected_until_it_is_freed),
		page_test(user_buf_keeps_its_dmabuf_descriptor),
		page_test(failed_call_is_rolled_back),
		page_test(range_that_overflows_is_rejected),
		page_test(random_ranges_match_a_model_under_allocation_failures),
		page_test(reference_counts_are_thread_safe),
		page_test(thread_is_not_cancelled_while_holding_the_lock),
	};

	require_library_loaded_from("libibverbs.so.1", OUR_LIBDIR);
	page_size = argc > 1 ? HUGE_PAGE_SIZE : getpagesize();
	map_flags |= argc > 1 ? MAP_HUGETLB : 0;
	if (!is_dontfork_effective())
		skip_program("MADV_DONTFORK has no effect on this system");
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
