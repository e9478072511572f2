#include "options.h"
#include "understudy/understudy.h"

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <infiniband/mad.h>
#include <internal/util.h>

enum { DEFAULT_SMP_WINDOW = 16, MAX_SMP_WINDOW = 256, MAX_INTERVAL_S = 86400 };
enum { MAX_TIMEOUT_MS = 600000, MAX_PORT_NUMBER = 254 };

static const char usage[] =
	"usage: understudy counters [OPTION]...\n"
	"Reads the counters of every port of an InfiniBand fabric.\n"
	"\n"
	"  -a, --all                 list every port, not only those with errors\n"
	"  --format FORMAT           table (the default), json or prometheus\n"
	"  --output FILE             replace FILE atomically, instead of printing\n"
	"  --interval SECONDS        report rates over SECONDS\n"
	"  --count N                 report N intervals (default 1; 0 for no limit)\n"
	"  --load-cache FILE         use the topology that \"ibnetdiscover --cache\" saved\n"
	"  --node-name-map FILE      name nodes by GUID\n"
	"  --skip-sl                 use SL 0, and query no path records\n"
	"  -C, --Ca DEVICE           the local device\n"
	"  -P, --Port PORT           the local port\n"
	"  -t, --timeout MS          the timeout of each attempt (default 1000)\n"
	"  -y, --m_key KEY           the M_Key for discovery; \"-\" prompts for it\n"
	"  -o, --outstanding_smps N  SMPs in flight during discovery (default 16)\n"
	"\n"
	"Exit status: 0 no errors, 1 errors found, 2 invalid usage, 3 incomplete scan, 125 no "
	"scan.\n";

static const struct option long_options[] = {
	{ "all", no_argument, nullptr, 'a' },
	{ "format", required_argument, nullptr, 'f' },
	{ "output", required_argument, nullptr, 'O' },
	{ "interval", required_argument, nullptr, 'i' },
	{ "count", required_argument, nullptr, 'n' },
	{ "load-cache", required_argument, nullptr, 'l' },
	{ "node-name-map", required_argument, nullptr, 'm' },
	{ "skip-sl", no_argument, nullptr, 's' },
	{ "Ca", required_argument, nullptr, 'C' },
	{ "Port", required_argument, nullptr, 'P' },
	{ "timeout", required_argument, nullptr, 't' },
	{ "m_key", required_argument, nullptr, 'y' },
	{ "outstanding_smps", required_argument, nullptr, 'o' },
	{ "help", no_argument, nullptr, 'h' },
	{},
};

/* The stock tools read a leading zero as octal, so it is refused unless the base is irrelevant. */
static bool parse_integer(const char *text, uint64_t *value)
{
	bool is_hexadecimal = text[0] == '0' && tolower((unsigned char)text[1]) == 'x';
	char *end;

	errno = 0;
	*value = strtoull(text, &end, is_hexadecimal ? 16 : 10);
	return isdigit((unsigned char)*text) && !*end && !errno &&
	       (is_hexadecimal || *text != '0' || *value < 8);
}

static uint64_t parse_bounded_integer(const char *option, const char *text, uint64_t min,
				      uint64_t max)
{
	uint64_t value;

	if (!parse_integer(text, &value) || value < min || value > max)
		errx(EXIT_USAGE,
		     "%s '%s' is not an integer from %" PRIu64 " to %" PRIu64
		     ", without a leading zero",
		     option, text, min, max);
	return value;
}

/* The message omits the text, which may be a mistyped secret. */
static uint64_t parse_m_key(const char *text)
{
	uint64_t key;

	if (!strcmp(text, "-"))
		text = getpass("M_Key: ");
	if (!text || !parse_integer(text, &key))
		errx(EXIT_USAGE, "--m_key is not a 64-bit integer, in decimal without a leading "
				 "zero or after 0x");
	return key;
}

static double parse_interval(const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if (*end || !(seconds > 0 && seconds <= MAX_INTERVAL_S))
		errx(EXIT_USAGE, "--interval '%s' is not a number of seconds above 0 and up to %d",
		     text, MAX_INTERVAL_S);
	return seconds;
}

static enum output_format parse_format(const char *text)
{
	static const char *const names[] = { [FORMAT_TABLE] = "table",
					     [FORMAT_JSON] = "json",
					     [FORMAT_PROMETHEUS] = "prometheus" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(text, names[i]))
			return i;
	errx(EXIT_USAGE, "--format '%s' is not table, json or prometheus", text);
}

static void apply_option(struct options *options, int option, char *value)
{
	switch (option) {
	case 'a':
		options->shows_all_ports = true;
		break;
	case 'f':
		options->format = parse_format(value);
		break;
	case 'O':
		options->output_path = value;
		break;
	case 'i':
		options->interval_s = parse_interval(value);
		break;
	case 'n':
		options->report_count = parse_bounded_integer("--count", value, 0, UINT32_MAX);
		break;
	case 'l':
		options->cache_path = value;
		break;
	case 'm':
		options->name_map_path = value;
		break;
	case 's':
		options->skips_path_query = true;
		break;
	case 'C':
		options->device = value;
		break;
	case 'P':
		options->port_number =
			(int)parse_bounded_integer("--Port", value, 0, MAX_PORT_NUMBER);
		break;
	case 't':
		options->timeout_ms =
			(int)parse_bounded_integer("--timeout", value, 1, MAX_TIMEOUT_MS);
		break;
	case 'y':
		options->m_key = parse_m_key(value);
		break;
	case 'o':
		options->smp_window =
			parse_bounded_integer("--outstanding_smps", value, 1, MAX_SMP_WINDOW);
		break;
	case 'h':
		exit(fputs(usage, stdout) < 0);
	default: /* getopt_long() has printed the cause */
		fputs(usage, stderr);
		exit(EXIT_USAGE);
	}
}

struct options options_parse(int argc, char **argv)
{
	struct options options = { .timeout_ms = MAD_DEF_TIMEOUT_MS,
				   .smp_window = DEFAULT_SMP_WINDOW,
				   .report_count = 1 };
	int option;

	while ((option = getopt_long(argc, argv, "aC:P:t:y:o:h", long_options, nullptr)) != -1)
		apply_option(&options, option, optarg);
	if (optind < argc)
		errx(EXIT_USAGE, "unexpected argument '%s'", argv[optind]);
	if (options.report_count != 1 && !options.interval_s)
		errx(EXIT_USAGE, "--count requires --interval");
	return options;
}
