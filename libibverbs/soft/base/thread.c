#include "soft/base/thread.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define THREAD_NAME_PREFIX "understudy-"

enum { EXIT_CHECK_INTERVAL_US = 200'000, STAT_PREFIX_SIZE = 64 };

thread_local struct thread_state current_thread;

static atomic_flag has_exit_watcher;

pid_t thread_get_id(void)
{
	if (!current_thread.tid)
		current_thread.tid = gettid();
	return current_thread.tid;
}

int thread_disable_cancellation(void)
{
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	return cancel_state;
}

void thread_restore_cancellation(int cancel_state)
{
	pthread_setcancelstate(cancel_state, nullptr);
}

/* Both changes are optional: a cpuset or RLIMIT_RTPRIO may forbid them. */
static void widen_scheduling(pthread_t thread)
{
	int policy = sched_getscheduler(0);
	struct sched_param parameters;
	cpu_set_t all_cpus;

	memset(&all_cpus, 0xff, sizeof(all_cpus));
	pthread_setaffinity_np(thread, sizeof(all_cpus), &all_cpus);
	if ((policy == SCHED_FIFO || policy == SCHED_RR) && !sched_getparam(0, &parameters)) {
		parameters.sched_priority++;
		pthread_setschedparam(thread, policy, &parameters);
	}
}

int thread_start(pthread_t *thread, const char *name, void *(*function)(void *), void *argument)
{
	sigset_t blocked_signals, saved_mask;
	int err;

	sigfillset(&blocked_signals);
	sigdelset(&blocked_signals, SIGSEGV);
	sigdelset(&blocked_signals, SIGBUS);
	/* ASan's pthread_create() ignores pthread_attr_setsigmask_np(), so the mask is inherited.
	 */
	pthread_sigmask(SIG_SETMASK, &blocked_signals, &saved_mask);
	err = pthread_create(thread, nullptr, function, argument);
	pthread_sigmask(SIG_SETMASK, &saved_mask, nullptr);
	if (!err) {
		pthread_setname_np(*thread, name);
		widen_scheduling(*thread);
	}
	return err;
}

/* Reads "TID (NAME) STATE ..." into `line`, and returns STATE or 0. */
static char read_stat_line(const char *path, char line[static STAT_PREFIX_SIZE])
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	const char *name_end;
	ssize_t length;

	if (fd < 0)
		return 0;
	length = read(fd, line, STAT_PREFIX_SIZE - 1);
	close(fd);
	line[length > 0 ? length : 0] = '\0';
	name_end = strrchr(line, ')');
	return name_end && name_end[1] ? name_end[2] : 0;
}

char thread_read_state(pid_t tid)
{
	char path[64], line[STAT_PREFIX_SIZE];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", tid, tid);
	return read_stat_line(path, line);
}

/* Returns the number of threads, or 0 if one of them belongs to the program or is unreadable. */
static int count_threads_if_all_internal(void)
{
	DIR *tasks = opendir("/proc/self/task");
	int thread_count = 0;

	if (!tasks)
		return 0;
	for (const struct dirent *entry; (entry = readdir(tasks));) {
		char path[300], line[STAT_PREFIX_SIZE], state;

		if (entry->d_name[0] == '.')
			continue;
		snprintf(path, sizeof(path), "/proc/self/task/%s/stat", entry->d_name);
		state = read_stat_line(path, line);
		if (!state || (state != 'Z' && !strstr(line, "(" THREAD_NAME_PREFIX))) {
			thread_count = 0;
			break;
		}
		thread_count++;
	}
	closedir(tasks);
	return thread_count;
}

/* A listing can miss a thread while others start and end, so two listings must agree. */
static bool has_only_internal_threads(void)
{
	int thread_count = count_threads_if_all_internal();

	return thread_count && thread_count == count_threads_if_all_internal();
}

[[noreturn]] static void *run_exit_watcher(void *unused)
{
	static unsigned int main_thread_futex;

	/* Locking a PI futex that names the main thread as its owner blocks until that one ends. */
	main_thread_futex = getpid();
	syscall(SYS_futex, &main_thread_futex, FUTEX_LOCK_PI_PRIVATE, 0, nullptr);
	do
		usleep(EXIT_CHECK_INTERVAL_US);
	while (!has_only_internal_threads());
	exit(EXIT_SUCCESS);
}

static void start_exit_watcher(void *unused)
{
	pthread_t thread;

	if (!atomic_flag_test_and_set(&has_exit_watcher) &&
	    !thread_start(&thread, THREAD_NAME_PREFIX "exit", run_exit_watcher, nullptr))
		pthread_detach(thread);
}

/* The process cannot run out of threads before the caller ends, so the watcher starts only then. */
int thread_watch_for_exit(void)
{
	static pthread_key_t key;
	static bool has_key;
	int err = has_key ? 0 : pthread_key_create(&key, start_exit_watcher);

	has_key = !err;
	return err ?: pthread_setspecific(key, &key);
}

void thread_reset_after_fork(void)
{
	current_thread.tid = 0;
	atomic_flag_clear(&has_exit_watcher);
}
