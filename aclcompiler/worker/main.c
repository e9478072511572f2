/* amdocl-worker: serves the tasks of one compiler, until the library closes the socket. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/file.h"
#include "internal/util.h"
#include "worker/llvm/dependency_tracker.h"
#include "worker/tasks.h"

constexpr int MAX_CPU_SECONDS = 1200; /* for one task */

static pthread_mutex_t scratch_lock = PTHREAD_MUTEX_INITIALIZER;
static char *scratch;

static void set_scratch(char *directory)
{
	pthread_mutex_lock(&scratch_lock);
	if (scratch)
		file_remove_tree(scratch);
	free(scratch);
	scratch = directory;
	pthread_mutex_unlock(&scratch_lock);
}

/* The host may end at any time, even in the middle of a long task. */
static void *wait_for_hangup(void *unused)
{
	struct pollfd socket = { .fd = WORKER_FD, .events = POLLRDHUP };

	TEMP_FAILURE_RETRY(poll(&socket, 1, -1));
	set_scratch(nullptr);
	_exit(EXIT_SUCCESS);
}

static const struct backend *get_backend(const struct arch *arch)
{
	return arch->cpu ? &x86_backend : &amdgpu_backend;
}

static acl_error dispatch_task(struct job *job, struct buffer *output)
{
	if (job->task.kind == TASK_LINE_TABLE)
		return task_read_line_table(job, output);
	if (job->task.kind == TASK_CONVERT)
		return task_convert(job, output);

	job->backend = job->chip && job->chip->processor
			       ? get_backend(target_get_arch(&job->target))
			       : nullptr;
	job->machine = job->backend ? job->backend->create_machine(job) : nullptr;
	if (!job->machine)
		return job_fail(ACL_UNSUPPORTED, "there is no back end for this target");
	return job->task.kind == TASK_COMPILE ? task_compile(job, output)
					      : task_disassemble(job, output);
}

static acl_error run_task(struct span task, const struct cache *cache, struct buffer *output)
{
	struct span head = span_take_frame(&task), options = span_take_frame(&task);
	struct job job = { .inputs = task, .scratch = scratch, .cache = cache };
	struct buffer option_log = {}; /* the library has reported these already */
	acl_error err;

	if (head.size != sizeof(job.task) ||
	    strncmp(head.data, VERSION, sizeof(job.task.version)) != 0)
		return job_fail(ACL_LIBRARY_ERROR,
				"the library and its worker are of different versions");
	memcpy(&job.task, head.data, head.size);
	job.target = target_make(job.task.arch, job.task.chip);
	job.chip = target_get_chip(&job.target);
	job_create_context(&job);
	err = options_parse(options, &job.options, &option_log) ?: dispatch_task(&job, output);
	job_dispose_context(&job);
	options_free(&job.options);
	buffer_free(&option_log);
	return err;
}

/* Relative paths in the options and the cache settings are relative to the host's directory. */
static void enter_directories(struct span *request, struct cache *cache)
{
	struct span working = span_take_frame(request), temporary = span_take_frame(request);
	struct span settings = span_take_frame(request);
	char *directory = check_allocation(strndup(working.data, working.size));

	set_scratch(check_allocation(strndup(temporary.data, temporary.size)));
	setenv("TMPDIR", scratch, true);
	if (settings.size == sizeof(*cache))
		memcpy(cache, settings.data, settings.size);
	if (chdir(directory)) {
		cache->capacity = 0;
		deps_mark_uncacheable();
		if (chdir(scratch))
			_exit(job_fail(ACL_SYS_ERROR, "cannot enter %s", scratch));
	}
	free(directory);
}

static int serve_request(struct span request)
{
	struct itimerval limit = { .it_value.tv_sec = MAX_CPU_SECONDS };
	struct buffer output = {}, dependencies = {};
	struct cache cache = {};
	struct span parts[3];
	acl_error result;
	int err;

	setitimer(ITIMER_PROF, &limit, nullptr);
	enter_directories(&request, &cache);
	result = run_task(span_take_frame(&request), &cache, &output);
	deps_finish_task(&dependencies);
	/* An idle worker must not keep a file system busy. */
	if (chdir("/"))
		result = ACL_SYS_ERROR;
	set_scratch(nullptr);
	parts[0] = SPAN_OF(result);
	parts[1] = check_buffer(&output);
	parts[2] = buffer_get_span(&dependencies);
	err = message_send(WORKER_FD, parts, ARRAY_SIZE(parts));
	buffer_free(&output);
	buffer_free(&dependencies);
	return err;
}

static void limit_resources(void)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){});
#ifdef LIMIT_MEMORY
	constexpr rlim_t MAX_MEMORY = 8ull << 30;
	struct rlimit memory;

	if (getrlimit(RLIMIT_DATA, &memory) == 0 && memory.rlim_cur > MAX_MEMORY)
		setrlimit(RLIMIT_DATA, &(struct rlimit){ MAX_MEMORY, memory.rlim_max });
#endif
}

int main(void)
{
	struct buffer request = {};
	struct stat socket;
	pthread_t watcher;

	if (fstat(WORKER_FD, &socket) || !S_ISSOCK(socket.st_mode) ||
	    fcntl(WORKER_FD, F_SETFD, FD_CLOEXEC))
		return job_fail(ACL_ERROR,
				"this program is for libamdocl-compiler to start; try aclc");
	limit_resources();
	deps_track_loaded_objects();
	if (pthread_create(&watcher, nullptr, wait_for_hangup, nullptr))
		return job_fail(ACL_SYS_ERROR, "cannot start a thread");
	while (!message_receive(WORKER_FD, &request) && !serve_request(buffer_get_span(&request)))
		buffer_free(&request);
	/* LLVM's destructors would only take time. */
	_exit(EXIT_SUCCESS);
}
