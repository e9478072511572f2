#include "options.h"

#include <stdio.h>
#include <stdlib.h>

#include "aclc.h"
#include "internal/util.h"

/* getopt_long() returns this for an operand, because the short options start with '-'. */
constexpr int OPERAND = 1;

static bool is_single_dash_option(const struct option_parser *parser, const char *argument)
{
	struct span text = span_from_string(argument), name = span_split(&text, '=');

	if (!parser->single_dash_options || !span_strip(&name, "-", ""))
		return false;
	for (const struct option *option = parser->single_dash_options; option->name; option++)
		if (span_equals_string(name, option->name))
			return true;
	return false;
}

/* Short options cannot be combined: -cl-mad-enable is a compiler flag, not -c -l and so on. */
static bool is_compiler_flag(const struct option_parser *parser, const char *argument)
{
	const char *short_option;

	if (!parser->build_options || argument[0] != '-' || !argument[1] || argument[1] == '-' ||
	    is_single_dash_option(parser, argument))
		return false;
	short_option = argument[1] == ':' ? nullptr : strchr(parser->short_options, argument[1]);
	return !short_option || (argument[2] && short_option[1] != ':');
}

/* Appends argv[optind] and any separate value to the build options, and advances `optind`. */
static void consume_compiler_flag(struct option_parser *parser)
{
	static const char *const flags_with_value[] = {
		"-D", "-U", "-I", "-include", "-x", "-mllvm"
	};
	const char *flag = parser->argv[optind++];

	/* The compile command parses these itself. */
	if (span_is_listed(span_from_string(flag), "-E -fsyntax-only -MD"))
		exit_with_usage_error("only 'aclc compile' accepts the option '%s'", flag);
	append_build_option(parser->build_options, "", flag);
	for (size_t i = 0; i < ARRAY_SIZE(flags_with_value); i++) {
		if (strcmp(flag, flags_with_value[i]) != 0)
			continue;
		if (optind == parser->argc)
			exit_with_usage_error("option '%s' requires a value", flag);
		append_build_option(parser->build_options, "", parser->argv[optind++]);
	}
}

/* Parses argv[optind], which is not a compiler flag. Returns -1 if it is "--". */
static int parse_argument(const struct option_parser *parser)
{
	const char *argument = parser->argv[optind];
	int option = is_single_dash_option(parser, argument)
			     ? getopt_long_only(parser->argc, parser->argv, parser->short_options,
						parser->single_dash_options, nullptr)
			     : getopt_long(parser->argc, parser->argv, parser->short_options,
					   parser->long_options, nullptr);

	switch (option) {
	case '?':
		exit_with_usage_error("unknown option '%s'", argument);
	case ':':
		exit_with_usage_error("option '%s' requires a value", argument);
	case 'h':
		print_help();
		exit(flush_output(EXIT_SUCCESS));
	case OPTION_VERSION:
		puts("aclc (Understudy) " VERSION);
		exit(flush_output(EXIT_SUCCESS));
	default:
		return option;
	}
}

int get_next_option(struct option_parser *parser)
{
	while (optind < parser->argc) {
		int option;

		if (is_compiler_flag(parser, parser->argv[optind])) {
			consume_compiler_flag(parser);
			continue;
		}
		option = parse_argument(parser);
		if (option == -1)
			break;
		if (option != OPERAND)
			return option;
		parser->argv[parser->operand_count++] = optarg;
	}
	while (optind < parser->argc)
		parser->argv[parser->operand_count++] = parser->argv[optind++];
	return -1;
}

int parse_operands(int argc, char **argv, const char *flag, bool *is_set)
{
	const struct option long_options[] = {
		COMMON_LONG_OPTIONS,
		{ flag, no_argument, nullptr, OPTION_FIRST_UNUSED },
		{},
	};
	struct option_parser parser = { argc, argv, COMMON_SHORT_OPTIONS, long_options };

	while (get_next_option(&parser) != -1)
		*is_set = true;
	return parser.operand_count;
}
