#include "driver/worker.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "internal/settings.h"
#include "internal/text.h"
#include "internal/util.h"
#include "protocol/protocol.h"

constexpr unsigned int MAX_LOG_SIZE = 16u << 20;

/* The worker's whole environment. Clang would take include directories from other variables. */
static const char *const inherited[] = { "PATH", "LD_LIBRARY_PATH", "TZ" };

static char path[PATH_MAX];

/* At load time, since the library may have been named relative to a directory that the host leaves.
 */
__attribute__((constructor)) static void locate_worker(void)
{
	struct text text = text_wrap_buffer(path, sizeof(path));
	char library[PATH_MAX];
	Dl_info self;

	if (dladdr(path, &self) && realpath(self.dli_fname, library))
		text_append_format(&text, "%s/%s", dirname(library), WORKER_NAME);
}

const char *worker_get_path(void)
{
	return path;
}

static void list_environment(char *list[ARRAY_SIZE(inherited) + 1])
{
	for (size_t i = 0; i < ARRAY_SIZE(inherited); i++) {
		const char *value = setting_get_text(inherited[i]);

		/* The value is the tail of "NAME=value". */
		if (value)
			*list++ = (char *)value - strlen(inherited[i]) - 1;
	}
	*list = nullptr;
}

static int add_descriptor_actions(posix_spawn_file_actions_t *actions, int socket, int log)
{
	return posix_spawn_file_actions_adddup2(actions, log, STDOUT_FILENO) ?:
	       posix_spawn_file_actions_adddup2(actions, log, STDERR_FILENO) ?:
	       posix_spawn_file_actions_adddup2(actions, socket, WORKER_FD) ?:
	       posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) ?:
	       posix_spawn_file_actions_addclosefrom_np(actions, WORKER_FD + 1);
}

/* In its own process group, the worker survives a Ctrl-C and can remove its files. */
static int spawn_worker(pid_t *pid, int socket, int log)
{
	char *arguments[] = { path, nullptr }, *environment[ARRAY_SIZE(inherited) + 1];
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t signals;
	int err;

	list_environment(environment);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETSIGMASK);
	sigemptyset(&signals);
	posix_spawnattr_setsigmask(&attributes, &signals);
	sigfillset(&signals);
	posix_spawnattr_setsigdefault(&attributes, &signals);
	posix_spawn_file_actions_init(&actions);
	err = add_descriptor_actions(&actions, socket, log)
		      ?: posix_spawn(pid, path, &actions, &attributes, arguments, environment);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return err;
}

/* Moves `fd` above WORKER_FD. A daemon may have closed the descriptors up to that one. */
static int move_above_worker_fd(int fd)
{
	int moved, err;

	if (fd < 0 || fd > WORKER_FD)
		return fd;
	moved = fcntl(fd, F_DUPFD_CLOEXEC, WORKER_FD + 1);
	err = errno;
	close(fd);
	errno = err;
	return moved;
}

static int start_worker(struct worker *worker)
{
	int log = move_above_worker_fd(memfd_create("amdocl-log", MFD_CLOEXEC));
	int ends[2] = { -1, -1 };
	struct worker started = { .parent = getpid() };
	int err;

	if (log < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ||
	    (ends[0] = move_above_worker_fd(ends[0])) < 0 ||
	    (ends[1] = move_above_worker_fd(ends[1])) < 0)
		err = errno;
	else
		err = spawn_worker(&started.pid, ends[1], log);
	if (ends[1] >= 0)
		close(ends[1]);
	if (!err) {
		started.socket = owned_fd_adopt(ends[0]);
		started.log = owned_fd_adopt(log);
		*worker = started;
		return 0;
	}
	if (ends[0] >= 0)
		close(ends[0]);
	if (log >= 0)
		close(log);
	return err;
}

/* Returns the wait status. After a fork, the worker is left to the process that started it. */
static int reap_worker(struct worker *worker)
{
	bool connected = owned_fd_is_valid(&worker->socket);
	int status = 0;

	if (worker->parent == getpid() && waitpid(worker->pid, &status, WNOHANG) == 0) {
		if (connected)
			shutdown(worker->socket.fd, SHUT_RDWR);
		else
			kill(worker->pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(worker->pid, &status, 0));
	}
	owned_fd_close(&worker->socket);
	owned_fd_close(&worker->log);
	*worker = (struct worker){};
	return status;
}

void worker_stop(struct worker *worker)
{
	if (worker->pid)
		reap_worker(worker);
}

/* An idle worker sends nothing, so a readable socket means that it has exited. */
static bool is_ready(const struct worker *worker)
{
	struct pollfd socket = { .fd = worker->socket.fd, .events = POLLIN };

	return worker->pid && worker->parent == getpid() && owned_fd_is_valid(&worker->socket) &&
	       owned_fd_is_valid(&worker->log) && poll(&socket, 1, 0) == 0;
}

/* The two processes share the file's offset, which is therefore the length of the log. */
static int collect_log(const struct worker *worker, struct buffer *log)
{
	off_t written = lseek(worker->log.fd, 0, SEEK_CUR);
	size_t size = MIN(written, MAX_LOG_SIZE);
	char *destination;

	if (written <= 0)
		return written ? errno : 0;
	destination = buffer_extend(log, size);
	if (!destination)
		return ENOMEM;
	if (pread(worker->log.fd, destination, size, 0) != (ssize_t)size) {
		buffer_erase(log, log->size - size, size);
		return EIO;
	}
	if (destination[size - 1] != '\n')
		buffer_addf(log, "\n");
	return lseek(worker->log.fd, 0, SEEK_SET) ? errno : 0;
}

static acl_error log_system_error(struct buffer *log, const char *action, const char *name, int err)
{
	buffer_addf(log, "error: cannot %s %s: %s\n", action, name, strerrordesc_np(err));
	return err == ENOMEM ? ACL_OUT_OF_MEM : ACL_SYS_ERROR;
}

static acl_error exchange_messages(struct worker *worker, const struct cache *cache,
				   const char *scratch, struct span task, struct buffer *reply,
				   struct buffer *log)
{
	char directory[PATH_MAX];
	struct span parts[] = { span_from_string(getcwd(directory, sizeof(directory))),
				span_from_string(scratch), SPAN_OF(*cache), task };
	int err = message_send(worker->socket.fd, parts, ARRAY_SIZE(parts))
			  ?: message_receive(worker->socket.fd, reply);
	int log_err = collect_log(worker, log), status;

	if (!err && !log_err)
		return ACL_SUCCESS;
	status = reap_worker(worker);
	if (err != EPIPE)
		return log_system_error(log, "communicate with", path, err ? err : log_err);
	buffer_addf(log, "error: the compiler stopped on this input (%s)\n",
		    WIFSIGNALED(status) ? sigdescr_np(WTERMSIG(status)) : "fatal error");
	return WIFEXITED(status) && WEXITSTATUS(status) == 127 ? ACL_LIBRARY_ERROR : ACL_ERROR;
}

acl_error worker_run(struct worker *worker, const struct cache *cache, struct span task,
		     struct buffer *reply, struct buffer *log)
{
	const char *temporary = setting_get_text("TMPDIR") ?: P_tmpdir;
	char scratch[PATH_MAX];
	struct text text = text_wrap_buffer(scratch, sizeof(scratch));
	acl_error result;

	if (!is_ready(worker)) {
		int err;

		worker_stop(worker);
		err = start_worker(worker);
		if (err)
			return log_system_error(log, "start", path, err);
	}
	text_append_format(&text, "%s/amdocl-XXXXXX", temporary);
	if (!mkdtemp(scratch))
		return log_system_error(log, "create a directory in", temporary, errno);
	result = exchange_messages(worker, cache, scratch, task, reply, log);
	file_remove_tree(scratch);
	return result;
}
