#include "protocol/dependencies.h"

#include <errno.h>
#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/file.h"

constexpr unsigned int MAX_HEADER_SIZE = 256u << 20;

struct dependency_record {
	uint32_t kind;
	uint32_t type; /* S_IFMT, or 0 if there is no such file */
	struct digest digest;
};

struct digest digest_compute(struct span bytes)
{
	XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.size);

	return (struct digest){ hash.low64, hash.high64 };
}

/* Returns false if the state of `path` cannot be determined. */
static bool read_record(enum dependency_kind kind, const char *path,
			struct dependency_record *record)
{
	struct buffer bytes = {};
	struct stat status;
	int err;

	*record = (struct dependency_record){ .kind = kind };
	if (stat(path, &status))
		return errno == ENOENT || errno == ENOTDIR;
	record->type = status.st_mode & S_IFMT;
	if (kind == DEPENDENCY_FILE_TYPE || !S_ISREG(status.st_mode))
		return kind == DEPENDENCY_FILE_TYPE || S_ISDIR(status.st_mode);
	if (kind == DEPENDENCY_TIMESTAMPS) {
		uint64_t stamp[] = { status.st_ino,	    status.st_size,
				     status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
				     status.st_ctim.tv_sec, status.st_ctim.tv_nsec };

		record->digest = digest_compute(SPAN_OF(stamp));
		return true;
	}
	err = file_read(path, MAX_HEADER_SIZE, &bytes);
	record->digest = digest_compute(buffer_get_span(&bytes));
	buffer_free(&bytes);
	return !err;
}

void deps_add(struct buffer *list, enum dependency_kind kind, const char *path)
{
	struct dependency_record record;

	if (!read_record(kind, path, &record))
		list->failed = true;
	buffer_add(list, SPAN_OF(record));
	buffer_add(list, (struct span){ path, strlen(path) + 1 });
}

bool deps_are_valid(struct span list)
{
	if (!list.size || list.data[list.size - 1])
		return false;
	while (list.size) {
		struct span stored = span_take(&list, sizeof(struct dependency_record));
		struct dependency_record current;

		if (!list.size ||
		    !read_record(span_read_le(stored, 0, sizeof(current.kind)),
				 span_split(&list, '\0').data, &current) ||
		    !span_equals(stored, SPAN_OF(current)))
			return false;
	}
	return true;
}
