/*
 * libc's functions that unmap, replace or discard pages. Each first has the device revoke the MRs
 * in the range, which no kernel interface reports until a new mapping can be there.
 */
#include "soft/preload/hooks.h"
#include "soft/preload/interpose.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>

static void revoke_replaced_pages(const void *address, size_t size, int flags)
{
	if (flags & MAP_FIXED && !(flags & MAP_FIXED_NOREPLACE))
		hooks_revoke_pages((uintptr_t)address, size);
}

INTERPOSE(void *, mmap,
	  (void *address, size_t size, int protection, int flags, int fd, __off_t offset))
{
	revoke_replaced_pages(address, size, flags);
	return get_next_mmap()(address, size, protection, flags, fd, offset);
}

INTERPOSE(void *, mmap64,
	  (void *address, size_t size, int protection, int flags, int fd, off64_t offset))
{
	revoke_replaced_pages(address, size, flags);
	return get_next_mmap64()(address, size, protection, flags, fd, offset);
}

INTERPOSE(int, munmap, (void *address, size_t size))
{
	hooks_revoke_pages((uintptr_t)address, size);
	return get_next_munmap()(address, size);
}

/* A mapping that may grow by moving is revoked even if it then grows in place. */
INTERPOSE(void *, mremap, (void *address, size_t old_size, size_t new_size, int flags, ...))
{
	size_t kept_size = round_up_to_page(new_size);
	void *new_address = nullptr;

	if (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) {
		va_list arguments;

		va_start(arguments, flags);
		new_address = va_arg(arguments, void *);
		va_end(arguments);
		kept_size = 0;
	} else if (flags & MREMAP_MAYMOVE && kept_size > round_up_to_page(old_size)) {
		kept_size = 0;
	}
	if (flags & MREMAP_FIXED)
		hooks_revoke_pages((uintptr_t)new_address, new_size);
	if (new_size && kept_size < old_size)
		hooks_revoke_pages((uintptr_t)address + kept_size, old_size - kept_size);
	return get_next_mremap()(address, old_size, new_size, flags, new_address);
}

INTERPOSE(int, madvise, (void *address, size_t size, int advice))
{
	if (advice == MADV_DONTNEED || advice == MADV_DONTNEED_LOCKED || advice == MADV_FREE ||
	    advice == MADV_REMOVE)
		hooks_revoke_pages((uintptr_t)address, size);
	return get_next_madvise()(address, size, advice);
}

INTERPOSE(void *, shmat, (int id, const void *address, int flags))
{
	uintptr_t start = (uintptr_t)address & (flags & SHM_RND ? -(uintptr_t)SHMLBA : UINTPTR_MAX);
	struct shmid_ds segment;

	if (flags & SHM_REMAP && !shmctl(id, IPC_STAT, &segment))
		hooks_revoke_pages(start, segment.shm_segsz);
	return get_next_shmat()(id, address, flags);
}

/*
 * A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". A segment may have several.
 * With the mode "c", reading is no cancellation point, which shmdt() must not be.
 */
static void revoke_segment(uintptr_t address)
{
	FILE *maps = fopen("/proc/thread-self/maps", "rce");
	size_t capacity = 0;
	char *line = nullptr;

	if (!maps)
		return;
	while (getline(&line, &capacity, maps) > 0) {
		char *cursor;
		uintptr_t start = strtoumax(line, &cursor, 16);
		uintptr_t end = strtoumax(cursor + 1, &cursor, 16);

		if (strstr(cursor, " /SYSV") &&
		    start - strtoumax(cursor + strlen(" rw-s"), nullptr, 16) == address)
			hooks_revoke_pages(start, end - start);
	}
	free(line);
	fclose(maps);
}

INTERPOSE(int, shmdt, (const void *address))
{
	int saved_errno = errno;

	if (device_hooks)
		revoke_segment((uintptr_t)address);
	errno = saved_errno;
	return get_next_shmdt()(address);
}
