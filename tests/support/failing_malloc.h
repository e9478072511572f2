/* Allocation failure injection. Link the test with failing_malloc. */
#ifndef TESTS_FAILING_MALLOC_H
#define TESTS_FAILING_MALLOC_H

/* The calling thread's next `count` allocations succeed, and the following one fails. */
void inject_alloc_failure(long count);

/* Cancels inject_alloc_failure(). Returns true if the failure was injected. */
bool cancel_alloc_failure(void);

#endif
