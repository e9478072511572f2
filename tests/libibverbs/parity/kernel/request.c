/* Processing common to all commands: logging, error injection and response generation. */
#include "request.h"

#include <err.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <internal/util.h>

#include "../transcript.h"

/* Exceeds the size of every fixed-size request and response. */
enum { FIXED_BUFFER_SIZE = 1024 };

struct kernel kernel = { .version = NEWEST_KERNEL };
static int first_async_fd;

struct request request_create(const struct command *command, size_t in_size)
{
	static uint64_t in[64 << 10], out[FIXED_BUFFER_SIZE / sizeof(uint64_t)];

	if (in_size + FIXED_BUFFER_SIZE > sizeof(in))
		errx(1, "in_size %zu exceeds the maximum of %zu bytes", in_size,
		     sizeof(in) - FIXED_BUFFER_SIZE);
	memset(in, 0, in_size + FIXED_BUFFER_SIZE);
	return (struct request){ command, in, out, in_size, command->out_size };
}

void request_log(struct request *request)
{
	const struct command *command = request->command;
	const uint64_t *words = request->in;
	size_t word_count;

	if (command->normalize)
		command->normalize(request);
	log_line("kernel %s, driver data %zu in and %zu out", command->name,
		 request->driver_in.size, request->driver_out.size);
	if (command->flags & RAISES_EVENTS)
		log_line("event descriptor %d", request->event_fd ?: first_async_fd);
	if (command->flags & VARIABLE_SIZE)
		log_line("request of %zu bytes", request->in_size);

	/* The kernel zero-extends a short request, so trailing zeros are not logged. */
	for (word_count = howmany(request->in_size, sizeof(*words));
	     word_count && !words[word_count - 1];)
		word_count--;
	dump_memory("request", words, word_count * sizeof(*words));
	dump_memory("driver request", request->driver_in.data, request->driver_in.size);
}

int request_respond(struct request *request)
{
	const struct command *command = request->command;
	int error = consume_injected_error();

	fill_pattern(command->name, request->out, FIXED_BUFFER_SIZE);
	/* Only the post commands return a response (`bad_wr`) on failure. */
	if (command->fill_response && (!error || command->flags & VARIABLE_SIZE))
		command->fill_response(request);
	if (!error)
		fill_pattern("driver", request->driver_out.data, request->driver_out.size);
	if (!error && kernel.fill_driver_response && request->driver_out.size)
		kernel.fill_driver_response(command->name, request->driver_out.data,
					    request->driver_out.size);
	kernel.command_count++;
	return error;
}

int reject_request(int error, const char *format, ...)
{
	char reason[160];
	va_list values;

	va_start(values, format);
	vsnprintf(reason, sizeof(reason), format, values);
	va_end(values);
	log_line("kernel rejects %s", reason);
	return error;
}

int move_fd(int min_fd, int fd)
{
	int new_fd = fcntl(fd, F_DUPFD_CLOEXEC, min_fd);

	if (new_fd < 0)
		err(1, "cannot duplicate descriptor %d to %d or higher", fd, min_fd);
	close(fd);
	return new_fd;
}

int open_event_fd(int min_fd, int *write_fd)
{
	int pipe_fds[2];

	if (pipe2(pipe_fds, O_CLOEXEC))
		err(1, "pipe2 failed");
	if (*write_fd)
		close(*write_fd);
	*write_fd = move_fd(min_fd + 50, pipe_fds[1]);
	return move_fd(min_fd, pipe_fds[0]);
}

int open_async_fd(void)
{
	int fd = open_event_fd(500, &kernel.async_write_fd);

	first_async_fd = first_async_fd ?: fd;
	return fd;
}

void kernel_reset_async_fd(void)
{
	first_async_fd = 0;
}
