/* Writes to a user-specified file, which may be a pipe or be subject to RLIMIT_FSIZE. */
#ifndef INTERNAL_WRITE_H
#define INTERNAL_WRITE_H

#include <errno.h>
#include <signal.h>
#include <unistd.h>

/* Returns 0 or an errno value. Suppresses SIGPIPE and SIGXFSZ, which would terminate the host. */
static inline int write_all(int fd, const char *data, size_t size)
{
	sigset_t fatal_signals, saved_mask, pending;
	int err = 0, raised_signal;

	sigemptyset(&fatal_signals);
	sigaddset(&fatal_signals, SIGPIPE);
	sigaddset(&fatal_signals, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &fatal_signals, &saved_mask);
	sigpending(&pending);
	while (size && !err) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, data, size));

		if (written < 0) {
			err = errno;
		} else {
			data += written;
			size -= written;
		}
	}
	raised_signal = err == EPIPE ? SIGPIPE : err == EFBIG ? SIGXFSZ : 0;
	if (raised_signal && !sigismember(&pending, raised_signal)) {
		sigemptyset(&fatal_signals);
		sigaddset(&fatal_signals, raised_signal);
		TEMP_FAILURE_RETRY(sigtimedwait(&fatal_signals, nullptr, &(struct timespec){}));
	}
	pthread_sigmask(SIG_SETMASK, &saved_mask, nullptr);
	return err;
}

#endif
