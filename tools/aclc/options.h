/* Command-line parsing for aclc's commands. */
#ifndef ACLC_OPTIONS_H
#define ACLC_OPTIONS_H

#include <getopt.h>
#include <limits.h>

#include "base/bytes.h"

/* Values of the options that have no short form. */
enum { OPTION_VERSION = UCHAR_MAX + 1, OPTION_FIRST_UNUSED };

/* Every command's `short_options` and `long_options` start with these. */
#define COMMON_SHORT_OPTIONS "-:h"
#define COMMON_LONG_OPTIONS                                     \
	{ "help", no_argument, nullptr, 'h' },                  \
	{                                                       \
		"version", no_argument, nullptr, OPTION_VERSION \
	}

/* Clang's spellings of -t. */
#define SINGLE_DASH_TARGET_OPTIONS \
	{ "mcpu", required_argument, nullptr, 't' }, { "target", required_argument, nullptr, 't' }

struct option_parser {
	int argc;
	char **argv;
	const char *short_options;
	const struct option *long_options;
	const struct option *single_dash_options; /* such as -emit-llvm; may be null */
	struct buffer *build_options; /* receives the compiler flags; null if they are errors */
	int operand_count;
};

/*
 * Returns the next option of the command, with its value in `optarg`, or -1 after the last. The
 * operands are then at the start of `parser->argv`. Exits on --help, --version or an invalid
 * option. It uses getopt's global state, so a process can parse only one command line.
 */
int get_next_option(struct option_parser *parser);

/*
 * Parses the command line of a command that accepts no compiler flags. Moves the operands to the
 * start of `argv`, and returns their number. The command's only option, --`flag`, sets `*is_set`.
 */
int parse_operands(int argc, char **argv, const char *flag, bool *is_set);

#endif
