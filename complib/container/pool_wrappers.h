/* Pool helpers for the containers that allocate their nodes from a cl_qpool_t. */
#ifndef CONTAINER_POOL_WRAPPERS_H
#define CONTAINER_POOL_WRAPPERS_H

#include <complib/cl_qpool.h>

/* Initialises an unbounded pool without callbacks, with `reserve` items of `size` bytes. */
cl_status_t pool_init_unbounded(cl_qpool_t *pool, size_t reserve, size_t size);

/* Grows an unbounded `pool` so that the next `count` calls of cl_qpool_get succeed. */
cl_status_t pool_reserve(cl_qpool_t *pool, size_t count);

#endif
