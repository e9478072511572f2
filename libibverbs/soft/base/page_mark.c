#include "soft/base/page_mark.h"

#include "soft/base/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

struct line_reader {
	int fd;
	ssize_t offset, size;
	char buffer[1024];
	char line[256]; /* longer lines are truncated */
};

bool page_lock(uintptr_t page)
{
	return !syscall(SYS_mlock2, page, 1, MLOCK_ONFAULT) && page_is_locked(page);
}

void page_unlock(uintptr_t page)
{
	syscall(SYS_munlock, page, 1);
}

/* Unlike msync(), the raw system call is no cancellation point. It changes nothing. */
bool page_is_locked(uintptr_t page)
{
	int saved_errno = errno;
	bool is_locked = syscall(SYS_msync, page, 1, MS_ASYNC | MS_INVALIDATE) && errno == EBUSY;

	errno = saved_errno;
	return is_locked;
}

void page_set_mark(uintptr_t page, bool is_marked)
{
	syscall(SYS_madvise, page, 1, is_marked ? MADV_RANDOM : MADV_NORMAL);
}

static bool read_line(struct line_reader *reader)
{
	for (size_t length = 0;;) {
		if (reader->offset == reader->size) {
			reader->offset = 0;
			reader->size = read(reader->fd, reader->buffer, sizeof(reader->buffer));
			if (reader->size <= 0)
				return false;
		}
		reader->line[length] = reader->buffer[reader->offset++];
		if (reader->line[length] == '\n') {
			reader->line[length] = '\0';
			return true;
		}
		length += length < sizeof(reader->line) - 1;
	}
}

/* A VMA's record starts with "START-END", and its line "VmFlags:" has "rr" for MADV_RANDOM. */
static bool find_mark(struct line_reader *reader, uintptr_t page)
{
	bool contains_page = false;

	while (read_line(reader)) {
		char *separator;
		uint64_t start = strtoull(reader->line, &separator, 16);

		if (*separator == '-' && start > page)
			break;
		if (*separator == '-')
			contains_page = page < strtoull(separator + 1, nullptr, 16);
		else if (contains_page && !strncmp(reader->line, "VmFlags:", strlen("VmFlags:")))
			return strstr(reader->line, " rr");
	}
	return false;
}

bool page_is_marked(uintptr_t page)
{
	int cancel_state = thread_disable_cancellation();
	struct line_reader reader = { open("/proc/thread-self/smaps", O_RDONLY | O_CLOEXEC) };
	bool is_marked = reader.fd >= 0 && find_mark(&reader, page);

	if (reader.fd >= 0)
		close(reader.fd);
	thread_restore_cancellation(cancel_state);
	return is_marked;
}
