#ifndef UNDERSTUDY_H
#define UNDERSTUDY_H

#include <getopt.h>

/* The statuses from 125 are those of env(1), which distinguishes them from a command's. */
enum { EXIT_USAGE = 2, EXIT_INTERNAL_ERROR = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Returns the library directory as a path that is valid in LD_PRELOAD. Exits if it is missing. */
char *libdir_find(void);

/* Prints the message and the usage on stderr, and exits with EXIT_USAGE. */
[[noreturn, gnu::format(printf, 1, 2)]] void exit_with_usage(const char *format, ...);

/* Calls getopt_long(), and exits if the option is invalid. `short_options` must start with '+'. */
int parse_next_option(int argc, char **argv, const char *short_options,
		      const struct option *long_options);

/*
 * Returns true if our libibverbs, at the path `library`, supports the providers that `command`
 * would load. Otherwise prints the reason.
 */
bool run_check_providers(const char *library, const char *command);

/* Subcommands. argv[0] is the subcommand's name. */
int run_main(int argc, char **argv);
int counters_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
[[gnu::weak]] int soft_main(int argc, char **argv); /* NULL in a build without libibverbs */

#endif
