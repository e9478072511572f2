#include "soft/cm/membership.h"

#include "soft/cm/state.h"
#include "soft/cm/util.h"
#include "soft/cm/worker.h"
#include "soft/shm/lease.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

struct cm_manager cm_manager = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* In a forked child, keeps the parent's objects reachable for leak checkers. */
struct cm_manager cm_inherited_manager;

static struct soft_lease *_Atomic lease;

static int acquire_lease(void)
{
	struct soft_lease *new_lease;
	int err = soft_lease_acquire(cm_manager.directory, &new_lease);

	if (!err) {
		soft_lease_disinherit(new_lease);
		lease = new_lease;
	}
	return err;
}

/* Exceeding RLIMIT_FSIZE would end the program with SIGXFSZ. */
static int set_file_size(int fd)
{
	struct rlimit limit;

	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < sizeof(struct cm_file))
		return EFBIG;
	return ftruncate(fd, sizeof(struct cm_file)) ? errno : 0;
}

static int map_file(void)
{
	char name[CM_FILE_NAME_SIZE], path[SOFT_PATH_SIZE + CM_FILE_NAME_SIZE];
	int fd, err;

	cm_segment_get_file_name(name);
	snprintf(path, sizeof(path), "%s/%s", cm_manager.directory, name);
	fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (fd < 0)
		return errno;
	err = set_file_size(fd) ?: cm_segment_map(&cm_manager.segment, fd);
	close(fd);
	return err;
}

/* The mapping of the file stays, for other threads and later destructors. */
[[gnu::destructor]] static void release_lease(void)
{
	if (getpid() == cm_manager.pid)
		soft_lease_release(cm_manager.directory, atomic_exchange(&lease, nullptr));
}

/* Another thread may have been changing the parent's objects, so the child does not free them. */
static void reset_after_fork(void)
{
	if (cm_manager.process)
		cm_inherited_manager = cm_manager;
	cm_manager = (struct cm_manager){ .lock = PTHREAD_MUTEX_INITIALIZER };
	lease = nullptr;
}

[[gnu::constructor]] static void register_fork_handler(void)
{
	pthread_atfork(nullptr, nullptr, reset_after_fork);
}

static void report_join_failure(int err)
{
	struct diagnosis diagnosis = {};

	diagnosis_add_value(&diagnosis, "path", "%s", cm_manager.directory);
	diagnosis_add_value(&diagnosis, "error", "%s", strerrordesc_np(err));
	diagnosis_set_cause(&diagnosis, "soft_cm_join_failed",
			    "the software connection manager cannot join {path}: {error}",
			    "check UNDERSTUDY_SOFT_DIRECTORY and UNDERSTUDY_SOFT_FABRIC");
	cm_report_diagnosis(&diagnosis);
}

int cm_join_fabric(void)
{
	int err;

	if (cm_manager.process)
		return 0;
	cm_manager.pid = getpid();
	cm_manager.random_state = cm_get_time_ns() ^ (uint64_t)cm_manager.pid << 40;
	cm_manager.is_roce = soft_is_roce_selected();
	TAILQ_INIT(&cm_manager.channels);
	for (size_t type = 0; type < CM_TIMER_TYPE_COUNT; type++)
		TAILQ_INIT(&cm_manager.timers[type]);
	cm_manager.pending_keys = calloc(2 * CM_MAX_CONNECTIONS, sizeof(uint64_t));
	err = soft_directory_get_path(cm_manager.directory) ?: cm_manager.pending_keys ? 0 : ENOMEM;
	err = err ?: acquire_lease() ?: map_file() ?: cm_worker_start();
	if (err) {
		report_join_failure(err);
		cm_segment_unmap(&cm_manager.segment);
		release_lease();
		free(cm_manager.pending_keys);
	}
	return err;
}
