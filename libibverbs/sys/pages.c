#include "sys/pages.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGE_SIZE_LABEL "KernelPageSize:"

static int advise_range(struct range range, int advice)
{
	if (range.start >= range.end)
		return 0;
	return madvise((void *)range.start, range.end - range.start, advice) ? errno : 0;
}

/*
 * Returns the page that contains `address`. Parsing smaps is slow, so this runs only after
 * madvise() has failed with EINVAL.
 */
static struct range find_page(uintptr_t address)
{
	/* Callers hold a lock. Mode "c" disables the stream's cancellation points. */
	FILE *maps = fopen("/proc/self/smaps", "rce");
	uintptr_t size = getpagesize();
	bool in_mapping = false;
	size_t capacity = 0;
	char *line = nullptr;

	while (maps && getline(&line, &capacity, maps) > 0) {
		char *number_end;
		uintptr_t start = strtoul(line, &number_end, 16);

		if (*number_end == '-') {
			in_mapping =
				start <= address && address < strtoul(number_end + 1, nullptr, 16);
		} else if (in_mapping && !strncmp(line, PAGE_SIZE_LABEL, strlen(PAGE_SIZE_LABEL))) {
			size = strtoul(line + strlen(PAGE_SIZE_LABEL), nullptr, 10) * 1024;
			break;
		}
	}
	free(line);
	if (maps)
		fclose(maps);
	return (struct range){ address & -size, (address & -size) + size };
}

/* Finds the first and the last page that overlap `range`. */
static void find_boundary_pages(struct range range, struct range *first, struct range *last)
{
	*first = find_page(range.start);
	*last = range.end <= first->end ? *first : find_page(range.end - 1);
}

int pages_set_dontfork(struct range range)
{
	struct range first, last;
	int err = advise_range(range, MADV_DONTFORK);

	/* The kernel cannot split a mapping inside a huge page. */
	if (err != EINVAL)
		return err;
	find_boundary_pages(range, &first, &last);
	return advise_range((struct range){ first.start, last.end }, MADV_DONTFORK);
}

void pages_clear_dontfork(struct range range, bool (*is_referenced)(struct range page))
{
	uintptr_t page_size = getpagesize();
	struct range first, last;

	/* ENOMEM means that part of `range` is unmapped; the mapped part has still been updated. */
	if (advise_range(range, MADV_DOFORK) != EINVAL)
		return;
	find_boundary_pages(range, &first, &last);
	range.start = is_referenced(first) ? first.end : first.start;
	range.end = is_referenced(last) ? last.start : last.end;
	if (advise_range(range, MADV_DOFORK) != EINVAL)
		return;
	/* MADV_DOFORK stops with EINVAL at the first device mapping, so retry page by page. */
	for (uintptr_t page = range.start; page < range.end; page += page_size)
		advise_range((struct range){ page, page + page_size }, MADV_DOFORK);
}
