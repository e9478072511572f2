/* The provider files of a directory, which are named "libNAME-rdmavABI.so". */
#ifndef PROVIDER_PROVIDER_FILE_H
#define PROVIDER_PROVIDER_FILE_H

#include <limits.h>

#define ABI_INFIX "-rdmav"

struct provider_file {
	struct provider_file *next;
	char abi[32]; /* starts with a digit, as in "34" and "64amzn0" */
	char path[];
};

/* `stem` is the part of a file name before ABI_INFIX, such as "libmlx5". */
typedef bool provider_file_filter(const char *stem, const void *arg);

/*
 * Lists the files that `filter` accepts, sorted by descending ABI and then by name. A NULL `filter`
 * accepts all. Returns 0 or an errno value. The caller frees `*files` in both cases.
 */
int provider_file_list(const char *directory, provider_file_filter *filter, const void *arg,
		       struct provider_file **files);
void provider_file_free_list(struct provider_file *files);

#endif
