#include "support.h"

#include <dlfcn.h>
#include <err.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void skip_program(const char *reason)
{
	errx(77, "skipped: %s", reason);
}

static void require_library_path(void *library, const char *soname, const char *directory)
{
	struct stat actual, expected;
	struct link_map *map;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", directory, soname);
	if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map))
		errx(1, "%s is not loaded: %s", path, dlerror());
	if (stat(map->l_name, &actual) || stat(path, &expected) ||
	    actual.st_ino != expected.st_ino || actual.st_dev != expected.st_dev)
		errx(1, "%s is mapped, not %s", map->l_name, path);
}

void require_library_loaded_from(const char *soname, const char *directory)
{
	void *library = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD);

	require_library_path(library, soname, directory);
	dlclose(library);
}

void *open_library_from(const char *soname, const char *directory)
{
	char path[PATH_MAX];
	void *library;

	/* A new link-map namespace prevents its symbols from binding to the library under test. */
	snprintf(path, sizeof(path), "%s/%s", directory, soname);
	library = dlmopen(LM_ID_NEWLM, path, RTLD_NOW);
	require_library_path(library, soname, directory);
	return library;
}

void *open_original_library(const char *soname)
{
	return open_library_from(soname, ORIGINAL_LIBDIR);
}

void *alloc_guarded_buffer(size_t size)
{
	size_t page_size = getpagesize(), usable_size = roundup(size, page_size);
	char *base = mmap(nullptr, usable_size + page_size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (base == MAP_FAILED || mprotect(base + usable_size, page_size, PROT_NONE))
		err(1, "cannot map a guarded buffer of size %zu", size);
	return base + usable_size - size;
}

void free_guarded_buffer(void *memory, size_t size)
{
	size_t page_size = getpagesize(), usable_size = roundup(size, page_size);

	munmap((char *)memory + size - usable_size, usable_size + page_size);
}

/* SplitMix64 */
uint64_t get_next_random(uint64_t *state)
{
	uint64_t hash = *state += 0x9e3779b97f4a7c15;

	hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
	hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
	return hash ^ hash >> 31;
}

FILE *open_input_file(const char *path)
{
	FILE *file = fopen(path, "re");

	if (!file)
		err(EXIT_FAILURE, "%s", path);
	return file;
}

static int saved_stderr_fd = -1;

void stderr_capture_begin(void)
{
	int capture_fd = memfd_create("stderr", 0);

	fflush(stderr);
	saved_stderr_fd = dup(STDERR_FILENO);
	if (capture_fd < 0 || saved_stderr_fd < 0 || dup2(capture_fd, STDERR_FILENO) < 0)
		err(1, "cannot redirect stderr");
	close(capture_fd);
}

char *stderr_capture_end(void)
{
	off_t size;
	char *text;

	fflush(stderr);
	size = lseek(STDERR_FILENO, 0, SEEK_END);
	text = size < 0 ? nullptr : calloc(size + 1, 1);
	if (!text || pread(STDERR_FILENO, text, size, 0) != size)
		abort();
	dup2(saved_stderr_fd, STDERR_FILENO);
	close(saved_stderr_fd);
	return text;
}
