/*
 * An entry is a digest of its remainder, then frames: the key, the dependency list, the log and the
 * output. Entries are spread over SHARD_COUNT directories with equal capacities, so that eviction
 * reads only one small directory.
 */
#include "protocol/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

constexpr int SHARD_COUNT = 16;
constexpr int MAX_SHARD_ENTRIES = 256;
#define SUFFIX ".aclcache"

struct cache_path {
	char shard[PATH_MAX - 48], entry[PATH_MAX];
	uint64_t shard_capacity;
};

struct cache_entry_stat {
	struct timespec last_use;
	uint64_t size;
	char name[64];
};

/* Returns false if the cache is disabled. */
static bool get_cache_path(const struct cache *cache, struct span key, struct cache_path *path)
{
	struct digest parts[2], digest;

	path->shard_capacity = cache->capacity / SHARD_COUNT;
	if (!path->shard_capacity)
		return false;
	parts[0] = digest_compute(key);
	parts[1] = cache->toolchain;
	digest = digest_compute(SPAN_OF(parts));
	snprintf(path->shard, sizeof(path->shard), "%s/%x", cache->directory,
		 (unsigned)(digest.low % SHARD_COUNT));
	snprintf(path->entry, sizeof(path->entry), "%s/%016" PRIx64 "%016" PRIx64 SUFFIX,
		 path->shard, digest.high, digest.low);
	return true;
}

/* Another user's file could contain any code, and reading a FIFO could block. */
static bool read_entry(const struct cache_path *path, struct buffer *entry)
{
	int fd = open(path->entry, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	struct stat status;
	bool is_valid;

	if (fd < 0)
		return false;
	is_valid = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
		   status.st_uid == geteuid() && file_read_fd(fd, path->shard_capacity, entry) == 0;
	if (is_valid)
		futimens(fd, nullptr);
	close(fd);
	return is_valid;
}

bool cache_find(const struct cache *cache, struct span key, struct buffer *entry,
		struct cached_result *result)
{
	struct span rest, stored_digest;
	struct digest digest;
	struct cache_path path;

	if (!get_cache_path(cache, key, &path) || !read_entry(&path, entry))
		return false;
	rest = buffer_get_span(entry);
	stored_digest = span_take(&rest, sizeof(digest));
	if (!stored_digest.data)
		return false;
	digest = digest_compute(rest);
	if (!span_equals(stored_digest, SPAN_OF(digest)) ||
	    !span_equals(span_take_frame(&rest), key))
		return false;
	result->dependencies = span_take_frame(&rest);
	result->log = span_take_frame(&rest);
	result->output = span_take_frame(&rest);
	return rest.data && deps_are_valid(result->dependencies);
}

static bool create_directories(char *path)
{
	char *slash = strrchr(path, '/');
	bool created;

	if (mkdir(path, 0700) == 0 || errno == EEXIST)
		return true;
	if (errno != ENOENT || !slash || slash == path)
		return false;
	*slash = '\0';
	created = create_directories(path);
	*slash = '/';
	return created && (mkdir(path, 0700) == 0 || errno == EEXIST);
}

static int compare_newest_first(const void *left, const void *right)
{
	const struct timespec *a = &((const struct cache_entry_stat *)left)->last_use;
	const struct timespec *b = &((const struct cache_entry_stat *)right)->last_use;

	if (a->tv_sec != b->tv_sec)
		return a->tv_sec > b->tv_sec ? -1 : 1;
	return (a->tv_nsec < b->tv_nsec) - (a->tv_nsec > b->tv_nsec);
}

/* Lists entries, and the temporary files of killed writers, but no other files. */
static void list_entries(DIR *directory, struct buffer *list)
{
	for (struct dirent *file; (file = readdir(directory));) {
		struct span name = span_from_string(file->d_name);
		struct cache_entry_stat entry;
		struct stat status;

		if (name.size >= sizeof(entry.name) ||
		    !(span_has_prefix(name, FILE_TEMPORARY_PREFIX) ||
		      span_strip(&name, "", SUFFIX)) ||
		    // NOLINTNEXTLINE(*.StdCLibraryFunctions): dirfd() cannot fail here
		    fstatat(dirfd(directory), file->d_name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		entry = (struct cache_entry_stat){ status.st_mtim, status.st_size };
		memcpy(entry.name, file->d_name, strlen(file->d_name));
		buffer_add(list, SPAN_OF(entry));
	}
}

/* Evicts least recently used entries until `size` more bytes fit in the shard. */
static bool evict_lru_entries(const struct cache_path *path, uint64_t size)
{
	DIR *directory = opendir(path->shard);
	struct cache_entry_stat *entries;
	struct buffer list = {};
	size_t count;
	bool listed;

	if (!directory)
		return false;
	list_entries(directory, &list);
	listed = !list.failed;
	entries = (struct cache_entry_stat *)list.data;
	count = list.size / sizeof(*entries);
	if (count)
		qsort(entries, count, sizeof(*entries), compare_newest_first);
	for (size_t i = 0; i < count; i++) {
		size += entries[i].size;
		if (size > path->shard_capacity || i + 1 >= MAX_SHARD_ENTRIES)
			// NOLINTNEXTLINE(*.StdCLibraryFunctions): dirfd() cannot fail here
			unlinkat(dirfd(directory), entries[i].name, 0);
	}
	buffer_free(&list);
	closedir(directory);
	return listed;
}

void cache_store(const struct cache *cache, struct span key, const struct cached_result *result)
{
	struct buffer entry = {};
	struct digest digest;
	struct cache_path path;

	if (!result->dependencies.size || !get_cache_path(cache, key, &path))
		return;
	buffer_add_zeros(&entry, sizeof(digest));
	buffer_add_frame(&entry, key);
	buffer_add_frame(&entry, result->dependencies);
	buffer_add_frame(&entry, result->log);
	buffer_add_frame(&entry, result->output);
	if (!entry.failed && entry.size <= path.shard_capacity && create_directories(path.shard)) {
		digest = digest_compute(span_skip(buffer_get_span(&entry), sizeof(digest)));
		memcpy(entry.data, &digest, sizeof(digest));
		/* An existing entry is invalid, and may be a link that must not be followed. */
		unlink(path.entry);
		if (evict_lru_entries(&path, entry.size))
			file_replace(path.entry, buffer_get_span(&entry), false);
	}
	buffer_free(&entry);
}
