/* The provider search path. A search stops and returns true when `callback` returns true. */
#ifndef PROVIDER_SEARCH_H
#define PROVIDER_SEARCH_H

#include <string.h>

/* The library directories of a build from source. */
#define LOCAL_LIBRARY_DIRECTORIES "/usr/local/lib:/usr/local/lib64"

/*
 * Copies the part of `path` before its last slash, or "." if it has none. `directory` must have
 * DIRECTORY_SIZE(path) bytes. Buffers are sized exactly: each new stack page costs a page fault.
 */
void search_get_directory(char *directory, const char *path);
#define DIRECTORY_SIZE(path) (strlen(path) + sizeof("."))

typedef bool search_callback(const char *item, void *arg);

/* Calls `callback` on each item of `list`, which any character of `separators` delimits. */
bool search_list(const char *list, const char *separators, search_callback *callback, void *arg);

/* Calls `callback` on each provider directory in priority order, whether it exists or not. */
bool search_provider_directories(search_callback *callback, void *arg);

/* The same without the run path, for the executable `program` and the libibverbs `library`. */
bool search_directories_for_program(const char *library, const char *program,
				    search_callback *callback, void *arg);

/* Calls `callback` on each provider name in /etc/libibverbs.d. */
bool search_config_files(search_callback *callback, void *arg);

/* The same, but reads only the file `provider`.driver if it exists. */
bool search_provider_config(const char *provider, search_callback *callback, void *arg);

/* Calls `callback` on each provider name in RDMAV_DRIVERS or IBV_DRIVERS. */
bool search_named_providers(search_callback *callback, void *arg);

#endif
