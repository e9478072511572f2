#include "soft/core/unmap_monitor.h"

#include "soft/base/clock.h"
#include "soft/base/descriptor.h"
#include "soft/base/spinlock.h"
#include "soft/base/thread.h"

#include <linux/userfaultfd.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

/* UFFD_FEATURE_WP_ASYNC, since Linux 6.7, permits registering file mappings too. */
constexpr uint64_t FEATURE_WP_ASYNC = 1 << 15;
constexpr uint64_t EVENT_FEATURES =
	UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMAP | UFFD_FEATURE_EVENT_REMOVE;
constexpr uint64_t DRAIN_TIMEOUT_NS = 5 * NS_PER_S;

enum { POLL_RETRY_US = 10'000 };

static struct {
	struct owned_fd file;
	void *control_page; /* registered while the thread runs; unmapping it ends the thread */
	const struct unmap_handlers *handlers;
	pthread_t thread;
	sem_t started;
	bool has_private_descriptor;
} monitor = { OWNED_FD_NONE };

static bool register_range(int fd, uintptr_t start, uintptr_t end)
{
	struct uffdio_register request = { { start, end - start }, UFFDIO_REGISTER_MODE_WP };

	return !ioctl(fd, UFFDIO_REGISTER, &request);
}

static void unregister_range(int fd, uintptr_t start, uintptr_t end)
{
	ioctl(fd, UFFDIO_UNREGISTER, &(struct uffdio_range){ start, end - start });
}

bool unmap_monitor_add_range(uintptr_t start, uintptr_t end)
{
	return monitor.control_page && register_range(owned_fd_get(&monitor.file), start, end);
}

void unmap_monitor_remove_range(uintptr_t start, uintptr_t end)
{
	unregister_range(owned_fd_get(&monitor.file), start, end);
}

/* UFFDIO_WRITEPROTECT fails with EAGAIN from the start of an unmapping until its event is read. */
void unmap_monitor_drain_events(void)
{
	struct uffdio_writeprotect request = { { (uintptr_t)monitor.control_page, getpagesize() } };
	uint64_t deadline_ns = get_time_ns() + DRAIN_TIMEOUT_NS;
	unsigned int attempt_count = 0;

	while (monitor.control_page &&
	       ioctl(owned_fd_get(&monitor.file), UFFDIO_WRITEPROTECT, &request) &&
	       errno == EAGAIN && get_time_ns() < deadline_ns)
		back_off(&attempt_count);
}

/* Returns false once the control page has been unmapped. */
static bool read_events(int fd, uintptr_t control_page)
{
	struct uffd_msg message;

	while (read(fd, &message, sizeof(message)) == sizeof(message)) {
		uintptr_t start = message.arg.remove.start, end = message.arg.remove.end;

		if (message.event == UFFD_EVENT_REMAP) {
			start = message.arg.remap.from;
			end = start + message.arg.remap.len;
		} else if (start == control_page) {
			return false;
		}
		monitor.handlers->handle_unmap(start, end);
	}
	return true;
}

/*
 * The thread has a descriptor table of its own, so it keeps the userfaultfd, and thereby all
 * registrations, if the program closes every descriptor.
 */
static void *run_monitor(void *control_page)
{
	bool is_running = !close_range(monitor.file.fd + 1, ~0U, CLOSE_RANGE_UNSHARE) &&
			  !close_range(0, monitor.file.fd - 1, 0);
	struct pollfd request = { monitor.file.fd, POLLIN };

	monitor.has_private_descriptor = is_running;
	sem_post(&monitor.started);
	while (is_running) {
		/* poll() fails under an RLIMIT_NOFILE of 0, but events must still be read. */
		if (poll(&request, 1, -1) < 0)
			usleep(POLL_RETRY_US);
		monitor.handlers->begin();
		is_running = read_events(request.fd, (uintptr_t)control_page);
		monitor.handlers->end();
	}
	return nullptr;
}

static int open_userfaultfd(uint64_t features)
{
	struct uffdio_api api = { UFFD_API, features };
	int fd = fd_move_above_stderr(
		syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY));

	if (fd < 0 || !ioctl(fd, UFFDIO_API, &api))
		return fd;
	close(fd);
	return -1;
}

static bool start_thread(void *control_page)
{
	sem_init(&monitor.started, false, 0);
	if (thread_start(&monitor.thread, "understudy-mem", run_monitor, control_page))
		return false;
	TEMP_FAILURE_RETRY(sem_wait(&monitor.started));
	if (!monitor.has_private_descriptor)
		pthread_join(monitor.thread, nullptr);
	return monitor.has_private_descriptor;
}

void unmap_monitor_start(const struct unmap_handlers *handlers)
{
	int fd = open_userfaultfd(EVENT_FEATURES | FEATURE_WP_ASYNC);
	size_t page_size = getpagesize();
	char *page;

	monitor.handlers = handlers;
	monitor.file = owned_fd_adopt(fd < 0 ? open_userfaultfd(EVENT_FEATURES) : fd);
	if (monitor.file.fd < 0)
		return;
	page = mmap(nullptr, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (page != MAP_FAILED &&
	    register_range(monitor.file.fd, (uintptr_t)page, (uintptr_t)page + page_size) &&
	    start_thread(page)) {
		monitor.control_page = page;
		return;
	}
	owned_fd_close(&monitor.file);
	if (page != MAP_FAILED)
		munmap(page, page_size);
}

void unmap_monitor_stop(void)
{
	if (!monitor.control_page)
		return;
	munmap(monitor.control_page, getpagesize());
	pthread_join(monitor.thread, nullptr);
	monitor.control_page = nullptr;
	owned_fd_close(&monitor.file);
}

void unmap_monitor_detach_after_fork(void)
{
	monitor.control_page = nullptr;
	owned_fd_close(&monitor.file);
}
