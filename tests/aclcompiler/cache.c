/* The cache of results. A compiler that needed no worker process had a hit. */
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

static const char includes[] = "#include <value.h>\nkernel void k(global int *p) { *p = VALUE; }\n";

/* Checks that the code stores `value`, and returns whether it came from the cache. */
static bool is_cache_hit(const char *chip, const char *source, const char *options, uint32_t value)
{
	aclBinary *bin = build_source(chip, source, options);
	bool cached = waitpid(-1, nullptr, WNOHANG) < 0;
	size_t size;
	const void *code = aclGetDeviceBinary(cl, bin, "k", &size, nullptr);

	if (value) {
		assert_non_null(code);
		assert_non_null(memmem(code, size, &value, sizeof(value)));
	}
	aclBinaryFini(bin);
	aclCompilerFini(cl);
	cl = aclCompilerInit(nullptr, nullptr);
	return cached;
}

static int reset_cache(void **state)
{
	run_command("rm -rf cache early late && mkdir early late");
	write_file("late/value.h", "#define VALUE 0x1111\n");
	return unsetenv("UNDERSTUDY_CACHE") | unsetenv("UNDERSTUDY_CACHE_MB") |
	       setenv("UNDERSTUDY_CACHE_DIR", "cache/sub/dir", true);
}

static void any_change_is_a_miss(void **state)
{
	const char *paths = "-Iabsent -Iearly -Ilate";

	assert_false(is_cache_hit("gfx900", includes, paths, 0x1111));
	assert_true(is_cache_hit("gfx900", includes, paths, 0x1111));
	assert_false(is_cache_hit("gfx906", includes, paths, 0x1111));
	assert_false(is_cache_hit("gfx900", includes, "-Ilate -O1", 0x1111));
	run_command("cp -p late/value.h old && sed s/1111/2222/ old >late/value.h && touch -r old "
		    "late/value.h");
	assert_false(is_cache_hit("gfx900", includes, paths, 0x2222));
	write_file("early/value.h", "#define VALUE 0x3333\n");
	assert_false(is_cache_hit("gfx900", includes, paths, 0x3333));
	run_command("mkdir absent && sed s/3333/4444/ early/value.h >absent/value.h");
	assert_false(is_cache_hit("gfx900", includes, paths, 0x4444));
	assert_true(is_cache_hit("gfx900", includes, paths, 0x4444));
}

static void a_probed_file_is_a_dependency(void **state)
{
	const char *source = "kernel void k(global int *p) { *p = 0x1000\n#if "
			     "__has_include(\"maybe.h\")\n+ 1\n#endif\n; }";

	assert_false(is_cache_hit("gfx900", source, "", 0x1000));
	write_file("maybe.h", "");
	assert_false(is_cache_hit("gfx900", source, "", 0x1001));
}

static void inline_assembly_includes_are_never_stale(void **state)
{
	const char *source = "kernel void k(void) { __asm volatile(\".include \\\"word.s\\\"\"); }";

	write_file("word.s", ".long 0x12345678\n");
	assert_false(is_cache_hit("gfx900", source, "", 0x12345678));

	write_file("word.s", ".long 0x23456789\n");
	assert_false(is_cache_hit("gfx900", source, "", 0x23456789));
}

static void time_macros_are_never_cached(void **state)
{
	for (int i = 0; i < 2; i++)
		assert_false(is_cache_hit(
			"gfx900", "kernel void k(global int *p) { *p = __TIME__[7]; }", "", 0));
}

static void warnings_are_repeated(void **state)
{
	assert_false(is_cache_hit("gfx900", "#warning again\n", "", 0));
	aclBinaryFini(build_source("gfx900", "#warning again\n", ""));
	assert_true(waitpid(-1, nullptr, WNOHANG) < 0);
	assert_has_text(aclGetCompilerLog(cl), "warning: again");
}

static void a_damaged_entry_is_a_miss(void **state)
{
	static const char *const damage[] = {
		"truncate -s -1 $f", "truncate -s 0 $f",
		"printf x | dd of=$f bs=1 seek=6000 conv=notrunc status=none", "rm $f && mkfifo $f"
	};

	assert_false(is_cache_hit("gfx900", includes, "-Ilate", 0x1111));
	for (size_t i = 0; i < ARRAY_SIZE(damage); i++) {
		run_command("f=$(find cache -type f) && %s", damage[i]);
		assert_false(is_cache_hit("gfx900", includes, "-Ilate", 0x1111));
		assert_true(is_cache_hit("gfx900", includes, "-Ilate", 0x1111));
	}
}

static void old_entries_are_evicted(void **state)
{
	setenv("UNDERSTUDY_CACHE_MB", "1", true);
	run_command(
		"for shard in 0 1 2 3 4 5 6 7 8 9 a b c d e f; do mkdir -p cache/sub/dir/$shard "
		"&& (cd cache/sub/dir/$shard;"
		"truncate -s 31K older.aclcache newer.aclcache other && touch -d yesterday "
		"older.aclcache); done");
	assert_false(is_cache_hit("gfx900", includes, "-Ilate", 0x1111));
	assert_string_equal(run_command("for name in older newer other; do find cache -name "
					"\"$name*\" | wc -l; done"),
			    "15\n16\n16\n");
}

static void a_disabled_or_unwritable_cache_is_a_miss(void **state)
{
	setenv("UNDERSTUDY_CACHE", "off", true);
	assert_false(is_cache_hit("gfx900", includes, "-Ilate", 0x1111));
	assert_int_not_equal(access("cache", F_OK), 0);
	unsetenv("UNDERSTUDY_CACHE");
	unsetenv("UNDERSTUDY_CACHE_DIR");
	setenv("XDG_CACHE_HOME", "/dev/null/cache", true);
	assert_false(is_cache_hit("gfx900", includes, "-Ilate", 0x1111));
	unsetenv("XDG_CACHE_HOME");
	setenv("HOME", "missing", true);
	assert_false(is_cache_hit("gfx900", includes, "-Ilate", 0x1111));
	assert_int_not_equal(access("missing", F_OK), 0);
	setenv("HOME", "early", true);
	assert_false(is_cache_hit("gfx900", includes, "-Ilate", 0x1111));
	assert_int_equal(count_directory_entries("early/.cache/understudy"), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(any_change_is_a_miss, reset_cache),
		cmocka_unit_test_setup(a_probed_file_is_a_dependency, reset_cache),
		cmocka_unit_test_setup(inline_assembly_includes_are_never_stale, reset_cache),
		cmocka_unit_test_setup(time_macros_are_never_cached, reset_cache),
		cmocka_unit_test_setup(warnings_are_repeated, reset_cache),
		cmocka_unit_test_setup(a_damaged_entry_is_a_miss, reset_cache),
		cmocka_unit_test_setup(old_entries_are_evicted, reset_cache),
		cmocka_unit_test_setup(a_disabled_or_unwritable_cache_is_a_miss, reset_cache),
	};

	return run_with_compiler(tests);
}
