/*
 * Fails each allocation, and each system call, in turn. The result is an error or is right,
 * nothing is left behind, and the next attempt works. The sanitizer's run finds any leak.
 */
#undef _FORTIFY_SOURCE

#include <acl/ocl.h>
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"
#include "support/failing_malloc.h"

static long calls_left; /* until one fails; 0 for never */

#define FAILING(type, name, failure, parameters, ...)                          \
	type name parameters                                                   \
	{                                                                      \
		if (calls_left && !--calls_left)                               \
			return errno = EIO, failure;                           \
		return ((typeof(name) *)dlsym(RTLD_NEXT, #name))(__VA_ARGS__); \
	}

// clang-format off
FAILING(ssize_t, read, -1, (int fd, void *to, size_t size), fd, to, size)
FAILING(ssize_t, pread, -1, (int fd, void *to, size_t size, off_t at), fd, to, size, at)
FAILING(ssize_t, write, -1, (int fd, const void *from, size_t size), fd, from, size)
FAILING(ssize_t, recv, -1, (int fd, void *to, size_t size, int how), fd, to, size, how)
FAILING(ssize_t, send, -1, (int fd, const void *from, size_t size, int how), fd, from, size, how)
FAILING(ssize_t, getrandom, -1, (void *to, size_t size, unsigned how), to, size, how)
FAILING(ssize_t, readlink, -1, (const char *path, char *to, size_t size), path, to, size)
FAILING(off_t, lseek, -1, (int fd, off_t to, int how), fd, to, how)
FAILING(int, stat, -1, (const char *path, struct stat *to), path, to)
FAILING(int, fstat, -1, (int fd, struct stat *to), fd, to)
FAILING(int, access, -1, (const char *path, int how), path, how)
FAILING(int, chmod, -1, (const char *path, mode_t mode), path, mode)
FAILING(int, mkdir, -1, (const char *path, mode_t mode), path, mode)
FAILING(int, rename, -1, (const char *from, const char *to), from, to)
FAILING(int, fdatasync, -1, (int fd), fd)
FAILING(int, poll, -1, (struct pollfd *fds, nfds_t count, int wait), fds, count, wait)
FAILING(int, memfd_create, -1, (const char *name, unsigned how), name, how)
FAILING(int, socketpair, -1, (int a, int b, int c, int ends[2]), a, b, c, ends)
FAILING(char *, mkdtemp, nullptr, (char *path), path)
FAILING(char *, getcwd, nullptr, (char *to, size_t size), to, size)
FAILING(DIR *, opendir, nullptr, (const char *path), path)
FAILING(int, open, -1, (const char *path, int how, ...), path, how, 0600)
FAILING(int, posix_spawn, EIO, (pid_t *pid, const char *path, const posix_spawn_file_actions_t *files,
	const posix_spawnattr_t *how, char *const *args, char *const *env), pid, path, files, how, args, env)
// clang-format on

static const char source[] = "#warning w\nkernel void k(global int *out) { printf(\"%d\", *out); }";

static struct bytes input;

/* A result without an error must be correct. */
static acl_error check_binary(aclCompiler *compiler, aclBinary *bin)
{
	aclArgData args[16];
	size_t size = sizeof(args);
	aclBinary *copy = nullptr;
	acl_error err = aclQueryInfo(compiler, bin, RT_ARGUMENT_ARRAY, "k", args, &size);

	if (!err)
		assert_true(strcmp(args[0].argStr, "out") == 0 ||
			    strcmp(args[1].argStr, "out") == 0);
	err = err ?: aclDbgAddArgument(compiler, bin, "k", "extra", true) ?: aclInsertKernelStatistics(compiler, bin);
	if (!err && aclExtractSection(compiler, bin, nullptr, aclSYMTAB, &err))
		copy = aclCreateFromBinary(bin, aclBinaryVersion(bin) < aclBIFVersion30
							? aclBIFVersion30
							: aclBIFVersion21);
	err = err ?: aclWriteToFile(copy, "file");
	aclBinaryFini(copy);
	return err ?: aclBinaryFini(aclReadFromFile("file", nullptr));
}

static acl_error open_path(void)
{
	aclCompiler *compiler = aclCompilerInit(nullptr, nullptr);
	acl_error err;
	aclBinary *bin = aclReadFromMem(input.data, input.size, &err);

	err = err ?: check_binary(compiler, bin);
	aclBinaryFini(bin);
	aclCompilerFini(compiler);
	return err;
}

static acl_error compile_with(aclCompiler *compiler)
{
	aclTargetInfo target = aclGetTargetInfo("hsail64", "gfx900", nullptr);
	aclBinary *bin = aclBinaryInit(sizeof(*bin), &target, nullptr, nullptr);
	acl_error err = aclInsertSection(compiler, bin, source, strlen(source), aclSOURCE)
				?: aclCompile(compiler, bin, "-DX -O1", 0, 0, nullptr);

	if (err)
		assert_false(has_section(bin, aclTEXT));
	else
		err = aclDisassemble(compiler, bin, "k", nullptr);
	aclBinaryFini(bin);
	return err;
}

static acl_error compile_path(void)
{
	aclCompiler *compiler = aclCompilerInit(nullptr, nullptr);
	acl_error err = compile_with(compiler);

	aclCompilerFini(compiler);
	return err;
}

static acl_error warm_compile_path(void)
{
	return compile_with(cl);
}

static acl_error old_api_path(void)
{
	oclTargetInfo target = oclGetTargetInfo("hsail64", "AI", "gfx900", nullptr);
	oclCompiler *compiler = oclCompilerInit();
	oclElf *elf =
		oclCompileSourceToIR(compiler, (const char *[]){ source }, 1, "", &target, nullptr);
	bool linked = oclirLink(compiler, elf, nullptr, nullptr, 0, nullptr);

	destructOclElf(elf);
	oclCompilerFini(compiler);
	return linked ? ACL_SUCCESS : ACL_ERROR;
}

static void fail_in_turn(acl_error (*path)(void), bool allocations, const char *between)
{
	size_t descriptors, errors = 0;
	bool failed = true;

	assert_ok(path());
	descriptors = count_directory_entries("/proc/self/fd");
	for (long count = 0; failed; count++) {
		if (between)
			run_command("%s", between);
		if (allocations)
			inject_alloc_failure(count);
		else
			calls_left = count + 1;
		errors += path() != ACL_SUCCESS;
		failed = allocations ? cancel_alloc_failure() : !calls_left;
		calls_left = 0;
		assert_true(count_directory_entries("/proc/self/fd") <= descriptors);
		assert_int_equal(count_directory_entries("."),
				 !access("file", F_OK) + !access("cache", F_OK));
	}
	assert_ok(path());
	print_message("%zu failures were reported, and the others absorbed\n", errors);
}

static void opening_survives_every_failure(void **state)
{
	for (enum fixture fixture = FIXTURE_CAL; fixture <= FIXTURE_HSAIL; fixture++) {
		input = fixture_make(fixture);
		fail_in_turn(open_path, true, nullptr);
		fail_in_turn(open_path, false, nullptr);
		free(input.data);
	}
}

static void compiling_survives_every_failure(void **state)
{
	fail_in_turn(compile_path, false, nullptr);
	assert_true(waitpid(-1, nullptr, WNOHANG) < 0);
	fail_in_turn(warm_compile_path, true, nullptr);
}

static void the_cache_survives_every_failure(void **state)
{
	unsetenv("UNDERSTUDY_CACHE");
	setenv("UNDERSTUDY_CACHE_DIR", "cache", true);
	fail_in_turn(warm_compile_path, false, "rm -rf cache");
	fail_in_turn(warm_compile_path, false, nullptr);
	fail_in_turn(warm_compile_path, true, nullptr);
	fail_in_turn(old_api_path, true, nullptr);
	assert_string_equal(run_command("find cache -name '.*'"), "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(opening_survives_every_failure),
		cmocka_unit_test(compiling_survives_every_failure),
		cmocka_unit_test(the_cache_survives_every_failure),
	};

	return run_with_compiler(tests);
}
