/*
 * verbs_parity LIBRARY_DIRECTORY RELEASE [OLDER_RELEASE|mlx5]
 * Runs the scenarios with a mock provider of RELEASE on the libibverbs in LIBRARY_DIRECTORY, and
 * prints the transcript. With OLDER_RELEASE, it runs only the verbs that were added after that
 * release, and the provider implements none of their operations. With "mlx5", it runs the scenarios
 * for the mlx5 provider.
 */
#include <err.h>
#include <stdio.h>
#include <sys/wait.h>

#include "scenarios/scenario.h"
#include "support/support.h"

/* One kernel version for each distinct set of supported commands. */
static const int kernel_versions[] = {
	310, /* no extended commands */
	404, /* no ioctl */
	419, /* a few methods, but no UVERBS_METHOD_INVOKE_WRITE */
	500, /* no GET_CONTEXT method */
	507, /* no QP methods, and no event descriptor attribute */
	601, NEWEST_KERNEL,
};

static struct scenario *scenarios, **scenarios_tail = &scenarios;

void scenario_add(struct scenario *scenario)
{
	*scenarios_tail = scenario;
	scenarios_tail = &scenario->next;
}

static struct ibv_context *open_context(bool imported)
{
	struct ibv_context *context = open_mock_device();

	if (context && imported)
		context = CALL(ibv_import_device, dup(context->cmd_fd));
	return context;
}

[[noreturn]] static void run_scenario_in_child(const struct scenario *scenario, bool imported)
{
	struct ibv_context *context = nullptr;

	alarm(120);
	if (!scenario->skip_device_open) {
		WITHOUT_LOGGING() {
			context = open_context(imported);
		}
		if (!context && !imported)
			err(1, "scenario %s: cannot open the mock device", scenario->name);
	}
	if (context)
		fixture_init(context);
	if (context || scenario->skip_device_open)
		scenario->run();
	log_line("ends");

	/* exit() writes the coverage counters. Scenarios do not free their objects. */
	exit(0);
}

static void run_on_kernels(const struct scenario *scenario, const char *name_suffix, bool imported)
{
	char name[64];
	int status;

	snprintf(name, sizeof(name), "%s%s", scenario->name, name_suffix);
	for (size_t i = scenario->on_every_kernel ? 0 : ARRAY_SIZE(kernel_versions) - 1;
	     i < ARRAY_SIZE(kernel_versions); i++) {
		kernel.version = kernel_versions[i];
		transcript_begin(name, kernel.version);
		if (!fork())
			run_scenario_in_child(scenario, imported);
		if (wait(&status) < 0)
			err(1, "scenario %s: fork or wait failed", name);
		if (status)
			log_line("crashes");
		transcript_flush();
	}
}

static void run_operation_sets(const struct scenario *scenario)
{
	for (enum operations set = NO_OPERATIONS; set <= REAL_PROVIDER; set <<= 1) {
		provider.operations = set;
		if (scenario->operations & set)
			run_on_kernels(scenario, set == NO_OPERATIONS ? " by default" : "", false);
	}
	if (scenario->also_imported)
		run_on_kernels(scenario, " imported", true);
}

static bool is_scenario_selected(const struct scenario *scenario, int older_release)
{
	if (older_release)
		return scenario->since > older_release && scenario->operations & NO_OPERATIONS;
	return scenario->since <= provider.release;
}

const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
	return "detect_leaks=0"; /* verbs_faults checks for leaks */
}

int main(int argc, char **argv)
{
	bool use_mlx5 = argc == 4 && !strcmp(argv[3], "mlx5");
	int older_release = argc == 4 ? strtol(argv[3], nullptr, 10) : 0;

	if (argc < 3 || argc > 4)
		errx(2, "usage: verbs_parity LIBRARY_DIRECTORY RELEASE [OLDER_RELEASE|mlx5]");
	provider.release = strtol(argv[2], nullptr, 10);
	provider.implemented_release = older_release ?: provider.release;
	require_library_loaded_from("libibverbs.so.1", argv[1]);
	mask_addresses = use_mlx5;
	register_shared_object("libibverbs", false);
	kernel_create_sysfs();
	transcript_open();
	transcript_begin("start", kernel.version);
	log_disable_count = older_release;
	if (!use_mlx5)
		provider_register();
	log_disable_count = 0;
	transcript_flush();

	for (const struct scenario *scenario = scenarios; scenario; scenario = scenario->next)
		if (use_mlx5 == (scenario->operations == REAL_PROVIDER) &&
		    is_scenario_selected(scenario, older_release))
			run_operation_sets(scenario);
	return 0;
}
