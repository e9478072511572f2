/* understudy: parses the global options and dispatches to the subcommand. */
#include "understudy.h"

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
	"usage: understudy run [--soft[=roce]] [--] COMMAND [ARG]...\n"
	"       understudy doctor [--json]\n"
	"       understudy counters [OPTION]...\n"
	"       understudy soft status [--json] | set-port DEVICE up|down | fail-qp QP_NUM\n"
	"       understudy --help | --version\n"
	"\n"
	"  run      run COMMAND on Understudy's libraries\n"
	"  --soft   add the software RDMA device soft0, on InfiniBand or on RoCE\n"
	"  counters read the port counters of a whole fabric; see its --help\n"
	"  doctor   check the RDMA setup, and list problems with their remedies\n"
	"  soft     inspect the software devices, or make a port or a QP fail\n"
	"  --json   print the report as JSON\n";

void exit_with_usage(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vwarnx(format, args);
	va_end(args);
	fputs(usage, stderr);
	exit(EXIT_USAGE);
}

int parse_next_option(int argc, char **argv, const char *short_options,
		      const struct option *long_options)
{
	const char *argument = argv[optind ?: 1];
	int option;

	opterr = 0;
	option = getopt_long(argc, argv, short_options, long_options, nullptr);
	if (option == '?')
		exit_with_usage("invalid option '%s'", argument);
	return option;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "help", no_argument, nullptr, 'h' },
		{ "version", no_argument, nullptr, 'V' },
		{},
	};
	int option = parse_next_option(argc, argv, "+h", options);

	if (option == 'h')
		return fputs(usage, stdout) < 0;
	if (option == 'V')
		return puts("understudy " VERSION) < 0;
	if (optind >= argc)
		exit_with_usage("missing subcommand");
	argc -= optind;
	argv += optind;
	optind = 0; /* reinitializes getopt_long() for the subcommand's arguments */
	if (!strcmp(*argv, "run"))
		return run_main(argc, argv);
	if (!strcmp(*argv, "counters"))
		return counters_main(argc, argv);
	if (!strcmp(*argv, "doctor"))
		return doctor_main(argc, argv);
	if (!strcmp(*argv, "soft") && soft_main)
		return soft_main(argc, argv);
	exit_with_usage("unknown subcommand '%s'", *argv);
}
