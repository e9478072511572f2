/* Collects the dependency list (protocol/dependencies.h) of each task. bridge.cpp includes this. */
#ifndef WORKER_LLVM_DEPENDENCY_TRACKER_H
#define WORKER_LLVM_DEPENDENCY_TRACKER_H

struct buffer;

/* Records the worker's executable and shared libraries. */
void deps_track_loaded_objects(void);

/* Records a toolchain file for this task and all later ones. Call it before reading the file. */
void deps_track_tool(const char *path);

/* Records a path that clang looks up, whether it exists or not. */
void deps_track_lookup(const char *path);

/* Records a file that clang is about to read. Returns false for a device or FIFO, which may block.
 */
bool deps_track_read(const char *path);

/* Moves out the NUL-terminated paths of the files read since the last call. The caller frees them.
 */
void deps_take_read_paths(struct buffer *paths);

/* Appends the dependency list of a result that depends on the toolchain alone. */
void deps_copy_tool_list(struct buffer *list);

/* The current task depends on something that a dependency list cannot express. */
void deps_mark_uncacheable(void);

/* Ends the current task. `list` stays empty if its result must not be cached. */
void deps_finish_task(struct buffer *list);

#endif
