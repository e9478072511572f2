/* Per-thread state, and the library's own threads. */
#ifndef SOFT_BASE_THREAD_H
#define SOFT_BASE_THREAD_H

#include <pthread.h>
#include <setjmp.h>
#include <sys/types.h>

struct thread_state {
	sigjmp_buf *volatile fault_handler; /* non-NULL during an access to registered memory */
	pid_t tid;			    /* 0 until thread_get_id() caches it */
	int cancel_state;		    /* before the current control verb */
	unsigned short reader_index;	    /* see rcu.h */
	volatile bool is_in_verb;	    /* read by signal handlers that call a verb */
	volatile bool is_in_sigaction;	    /* see fault_handler_intercept_sigaction() */
	bool accepts_faults;		    /* SIGSEGV and SIGBUS have been unblocked */
};

/* The initial-exec model never allocates, so a signal handler can use it. */
[[gnu::tls_model("initial-exec")]] extern thread_local struct thread_state current_thread;

pid_t thread_get_id(void);

/* A thread that was cancelled in a system call would leave a lock held. Returns the old state. */
int thread_disable_cancellation(void);
void thread_restore_cancellation(int cancel_state);

/*
 * Starts a thread that receives no asynchronous signal. Like an adapter, it does not compete for
 * the caller's CPU: it may run on any, and preempts a real-time caller where that is permitted.
 */
int thread_start(pthread_t *thread, const char *name, void *(*function)(void *), void *argument);

/*
 * POSIX ends a process with its last thread, but the library's threads would keep it running.
 * After this call, the process exits once they are the only ones left. Returns 0 or an errno value.
 */
int thread_watch_for_exit(void);

/* Returns the state letter of thread `tid` in /proc, or 0 if it cannot be read. */
char thread_read_state(pid_t tid);

/* Resets the calling thread's state in a forked child. */
void thread_reset_after_fork(void);

#endif
