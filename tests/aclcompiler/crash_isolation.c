/* The host process outlives whatever LLVM does, and finds nothing left behind. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"

static void expect_failure(const char *source, const char *options, acl_error err,
			   const char *reason)
{
	aclBinary *bin = create_source_binary("gfx900", source);

	assert_int_equal(aclCompile(cl, bin, options, ACL_TYPE_OPENCL, ACL_TYPE_ISA, nullptr), err);
	assert_has_text(aclGetCompilerLog(cl), reason);
	assert_int_equal(count_directory_entries("."), 0);
	aclBinaryFini(bin);
	aclBinaryFini(build_source("gfx900", saxpy_source, ""));
}

static void crashes_of_llvm_are_errors(void **state)
{
	expect_failure("#pragma clang __debug crash\n", "", ACL_CODEGEN_ERROR,
		       "the compiler stopped");
	expect_failure("#pragma clang __debug llvm_fatal_error\n", "", ACL_CODEGEN_ERROR,
		       "LLVM ERROR");
	expect_failure("kernel void k(global int *p) { local int big[99999]; big[*p] = 1; "
		       "barrier(1); *p = big[p[1]]; }",
		       "", ACL_CODEGEN_ERROR, "local memory");
	expect_failure("kernel void k(void) { __asm(\"nonsense\"); }", "", ACL_CODEGEN_ERROR,
		       "invalid instruction");
}

static void limits_are_enforced(void **state)
{
	size_t size = (256 << 20) + 1;
	char *big = calloc(1, size);
	aclBinary *bin = create_binary("hsail64", "gfx900");

	assert_non_null(big);
	expect_failure("#include \"/dev/zero\"\n", "", ACL_FRONTEND_FAILURE, "/dev/zero");
	expect_failure("kernel void k() { __asm(\".incbin \\\"/dev/zero\\\"\"); }", "",
		       ACL_CODEGEN_ERROR, "not a regular file");
	expect_failure(memset(big, '(', 100000), "", ACL_FRONTEND_FAILURE, "nesting");
	expect_failure("", memset(big, ' ', (1 << 20) + 1), ACL_INVALID_OPTION, "longer than");
	assert_ok(aclInsertSection(cl, bin, big, size, aclSOURCE));
	assert_int_equal(aclCompile(cl, bin, "", 0, 0, nullptr), ACL_INVALID_ARG);
	assert_has_text(aclGetCompilerLog(cl), "256 MiB");
	aclBinaryFini(bin);
	free(big);
}

static void llvm_is_never_in_the_host(void **state)
{
	aclBinaryFini(build_source("gfx900", saxpy_source, ""));
	assert_string_equal(run_command("grep -cE 'LLVM|clang' /proc/%d/maps || true", getpid()),
			    "0\n");
}

static void a_killed_worker_is_replaced(void **state)
{
	FILE *children = fopen("/proc/thread-self/children", "re");
	char pid[32] = "";

	aclBinaryFini(build_source("gfx900", saxpy_source, ""));
	assert_non_null(children);
	assert_true(fgets(pid, sizeof(pid), children));
	assert_true(strtol(pid, nullptr, 10) > 0);
	fclose(children);
	assert_int_equal(kill(strtol(pid, nullptr, 10), SIGKILL), 0);
	assert_int_equal(waitid(P_PID, strtol(pid, nullptr, 10), &(siginfo_t){}, WEXITED | WNOWAIT),
			 0);
	aclBinaryFini(build_source("gfx900", saxpy_source, ""));
}

static bool can_compile(aclCompiler *compiler, unsigned number)
{
	aclTargetInfo target = aclGetTargetInfo("hsail64", "gfx900", nullptr);
	aclBinary *bin = aclBinaryInit(sizeof(*bin), &target, nullptr, nullptr);
	char source[64], name[16];
	size_t size = sizeof(name);
	bool succeeded;

	snprintf(source, sizeof(source), "kernel void k%u(void) {}", number);
	succeeded = !aclInsertSection(compiler, bin, source, strlen(source), aclSOURCE) &&
		    !aclCompile(compiler, bin, "", 0, 0, nullptr) &&
		    !aclQueryInfo(compiler, bin, RT_KERNEL_NAMES, nullptr, name, &size) &&
		    (unsigned)strtol(name + 1, nullptr, 10) == number;
	aclBinaryFini(bin);
	return succeeded;
}

/* As a daemon: in a child, with no standard descriptors and no interest in its own children. */
static void a_forked_child_gets_its_own_worker(void **state)
{
	int status;
	pid_t child;

	assert_true(can_compile(cl, 1));
	child = fork();
	if (!child) {
		signal(SIGCHLD, SIG_IGN);
		for (int fd = 0; fd < 3; fd++)
			close(fd);
		_exit(can_compile(cl, 2) && !aclCompilerFini(cl) ? 0 : 1);
	}
	assert_true(can_compile(cl, 3));
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	assert_true(can_compile(cl, 4));
}

/* Opens /dev/null under every low number, and returns whether a compile left them all alone. */
static bool can_compile_after_closing_all(void)
{
	bool succeeded;

	closefrom(3);
	for (int fd = 3; fd < 32; fd++)
		open("/dev/null", O_RDONLY);
	succeeded = can_compile(cl, 5);
	for (int fd = 3; fd < 32; fd++)
		succeeded &= fcntl(fd, F_GETFD) == 0;
	return succeeded;
}

/* First with the parent's worker, and then with its own. */
static void reused_descriptors_stay_the_hosts(void **state)
{
	int status;
	pid_t child;

	assert_true(can_compile(cl, 1));
	child = fork();
	if (!child) {
		for (int round = 0; round < 2; round++)
			if (!can_compile_after_closing_all())
				_exit(1);
		_exit(aclCompilerFini(cl) || wait(nullptr) != -1);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

static void *read_byte_and_close(void *fd)
{
	char byte;

	return read(*(int *)fd, &byte, 1) == 1 && close(*(int *)fd) == 0 ? fd : nullptr;
}

static void a_closed_pipe_is_an_error(void **state)
{
	static const char oversized_text[4 << 20];
	aclBinary *bin = create_binary("hsail64", "gfx900");
	pthread_t reader;
	char path[32];
	int ends[2];

	assert_ok(aclInsertSection(cl, bin, oversized_text, sizeof(oversized_text), aclTEXT));
	assert_int_equal(pipe(ends), 0);
	snprintf(path, sizeof(path), "/dev/fd/%d", ends[1]);
	signal(SIGPIPE, SIG_DFL);
	assert_int_equal(pthread_create(&reader, nullptr, read_byte_and_close, ends), 0);
	assert_int_equal(aclWriteToFile(bin, path), ACL_INVALID_FILE);
	assert_int_equal(errno, EPIPE);
	pthread_join(reader, nullptr);
	close(ends[1]);
	aclBinaryFini(bin);
}

static void *compile_while_cancelled(void *succeeded)
{
	pthread_cancel(pthread_self());
	*(bool *)succeeded = can_compile(cl, 6);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
	return nullptr;
}

static void a_cancelled_thread_finishes_its_compile(void **state)
{
	bool succeeded = false;
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, nullptr, compile_while_cancelled, &succeeded), 0);
	pthread_join(thread, nullptr);
	assert_true(succeeded);
	assert_true(can_compile(cl, 7));
	assert_int_equal(count_directory_entries("."), 0);
}

static aclBinary *shared_binary;

/* Even threads share the one compiler, and odd ones make their own. */
static void *run_compile_thread(void *number)
{
	aclCompiler *compiler = (uintptr_t)number % 2 ? aclCompilerInit(nullptr, nullptr) : cl;
	bool succeeded = aclExtractSection(compiler, shared_binary, nullptr, aclTEXT, nullptr);

	for (unsigned i = 0; i < 2; i++)
		succeeded &= can_compile(compiler, 10 * (uintptr_t)number + i);
	if (compiler != cl)
		aclCompilerFini(compiler);
	return succeeded ? number : nullptr;
}

static void threads_compile_at_once(void **state)
{
	size_t descriptors = count_directory_entries("/proc/self/fd");
	pthread_t threads[16];
	void *result;

	shared_binary = read_fixture(FIXTURE_HSAIL);
	for (uintptr_t i = 0; i < ARRAY_SIZE(threads); i++)
		assert_int_equal(
			pthread_create(&threads[i], nullptr, run_compile_thread, (void *)(i + 1)),
			0);
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		assert_int_equal(pthread_join(threads[i], &result), 0);
		assert_true(result);
	}
	assert_int_equal(count_directory_entries("/proc/self/fd"), descriptors);
	assert_int_equal(count_directory_entries("."), 0);
	aclBinaryFini(shared_binary);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(crashes_of_llvm_are_errors),
		cmocka_unit_test(limits_are_enforced),
		cmocka_unit_test(llvm_is_never_in_the_host),
		cmocka_unit_test(a_killed_worker_is_replaced),
		cmocka_unit_test(a_forked_child_gets_its_own_worker),
		cmocka_unit_test(reused_descriptors_stay_the_hosts),
		cmocka_unit_test(a_closed_pipe_is_an_error),
		cmocka_unit_test(a_cancelled_thread_finishes_its_compile),
		cmocka_unit_test(threads_compile_at_once),
	};

	return run_with_compiler(tests);
}
