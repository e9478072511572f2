#include "guard_pages.h"

#include <err.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include "internal/util.h"

constexpr size_t GUARD_SIZE = (size_t)16 << 20; /* inaccessible bytes before and after a buffer */
constexpr int CANARY = 0xa5;			/* fills the last page after the buffer's end */

static struct guarded_buffer {
	struct guarded_buffer *next;
	const char *name;
	unsigned char *start;
	size_t size, mapped_size;
} *_Atomic buffers;

void *guard_pages_allocate(const char *name, size_t size)
{
	struct guarded_buffer *buffer = malloc(sizeof(*buffer));
	size_t mapped_size = roundup(size, getpagesize());
	unsigned char *mapping = mmap(nullptr, GUARD_SIZE + mapped_size + GUARD_SIZE, PROT_NONE,
				      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (!buffer || mapping == MAP_FAILED ||
	    mprotect(mapping + GUARD_SIZE, mapped_size, PROT_READ | PROT_WRITE))
		err(EXIT_FAILURE, "%s", name);
	*buffer = (struct guarded_buffer){ buffers, name, mapping + GUARD_SIZE, size, mapped_size };
	memset(buffer->start + size, CANARY, mapped_size - size);
	/* Other threads may already run the kernel, and fault. */
	atomic_store(&buffers, buffer);
	return buffer->start;
}

static struct iovec string_to_iovec(const char *text)
{
	return (struct iovec){ (void *)text, strlen(text) };
}

[[noreturn]] static void exit_with_fault(const struct guarded_buffer *buffer)
{
	const char *name = buffer ? buffer->name : nullptr;
	struct iovec line[] = {
		string_to_iovec(buffer ? "aclc: the kernel accessed memory outside "
				       : "aclc: the kernel crashed"),
		string_to_iovec(name ? "the buffer '" : ""),
		string_to_iovec(name
					?: buffer ? "its local and private variables"
						  : ""),
		string_to_iovec(name ? "'\n" : "\n"),
	};

	(void)!writev(STDERR_FILENO, line, ARRAY_SIZE(line));
	_exit(EXIT_FAILURE);
}

static void handle_fatal_signal(int signal, siginfo_t *info, void *context)
{
	static char is_reporting;
	const struct guarded_buffer *buffer = buffers;

	/* Several threads may fault concurrently. Only the first prints a message. */
	while (__atomic_test_and_set(&is_reporting, __ATOMIC_SEQ_CST))
		pause();
	while (buffer && (uintptr_t)info->si_addr - (uintptr_t)(buffer->start - GUARD_SIZE) >=
				 GUARD_SIZE + buffer->mapped_size + GUARD_SIZE)
		buffer = buffer->next;
	exit_with_fault(buffer);
}

void guard_pages_install_handler(void)
{
	static const int signals[] = { SIGSEGV, SIGBUS, SIGILL, SIGTRAP };
	struct sigaction action = { .sa_sigaction = handle_fatal_signal, .sa_flags = SA_SIGINFO };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &action, nullptr);
}

void guard_pages_check_canaries(void)
{
	for (const struct guarded_buffer *buffer = buffers; buffer; buffer = buffer->next)
		for (size_t i = buffer->size; i < buffer->mapped_size; i++)
			if (buffer->start[i] != CANARY)
				exit_with_fault(buffer);
}
