/* leaks COUNT: a cycle of compile, load, run and destroy leaks nothing in either process. */
#include <malloc.h>
#include <unistd.h>

#include "program.h"

#define WARM_UP_CYCLES 20
#define WORKER_TOLERANCE_KIB 1024 /* variation of its heap without a leak */

struct resource_usage {
	size_t heap_size;
	long mapping_count, fd_count, worker_kib, worker_fd_count;
};

static long read_command_number(const char *command)
{
	return strtol(run_command("host=%d; worker=$(pgrep -P $host amdocl-worker); %s", getpid(),
				  command),
		      nullptr, 10);
}

static struct resource_usage measure_usage(void)
{
	struct resource_usage usage = {
		.mapping_count = read_command_number("wc -l </proc/$host/maps"),
		.fd_count = read_command_number("ls -l /proc/$host/fd | grep -vc pipe:"),
		.worker_kib =
			read_command_number("awk '/^VmData/ { print $2 }' /proc/$worker/status"),
		.worker_fd_count = read_command_number("ls /proc/$worker/fd | wc -l"),
	};

	usage.heap_size = mallinfo2().uordblks;
	return usage;
}

static void run_cycle(int index)
{
	char options[32];
	int out[8];

	snprintf(options, sizeof(options), "-DN=%06d.f", index);
	run_source("kernel void k(global int *out) {"
		   "	local int l[4];"
		   "	l[get_local_id(0)] = max(N, (float)get_global_id(0) - 8);"
		   "	barrier(CLK_LOCAL_MEM_FENCE);"
		   "	out[get_global_id(0)] = l[3 - get_local_id(0)];"
		   "}",
		   options, make_range_1d(8, 4), ARGS(BUFFER(out)));
	assert_int_equal(out[7], index);
}

static void cycles_leak_nothing(void **count)
{
	int cycle_count = strtol(*count, nullptr, 10);
	struct resource_usage before, after;

	for (int i = 0; i < WARM_UP_CYCLES; i++)
		run_cycle(i);
	measure_usage();
	before = measure_usage();
	for (int i = 0; i < cycle_count; i++)
		run_cycle(i);
	after = measure_usage();
	print_message("heap %zu to %zu bytes; worker %ld to %ld KiB\n", before.heap_size,
		      after.heap_size, before.worker_kib, after.worker_kib);
	/* Chunk sizes may vary slightly, but the smallest leak would be 32 bytes for each cycle. */
	assert_true(after.heap_size < before.heap_size + 8 * cycle_count);
	assert_int_equal(after.mapping_count, before.mapping_count);
	assert_int_equal(after.fd_count, before.fd_count);
	assert_in_range(after.worker_kib, 1, before.worker_kib + WORKER_TOLERANCE_KIB);
	assert_int_equal(after.worker_fd_count, before.worker_fd_count);
	assert_string_equal(run_command("ls -A"), "");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test_prestate(cycles_leak_nothing,
								      argv[1]) };

	return argc == 2 ? run_with_compiler(tests) : 1;
}
