/* understudy doctor: calls libibverbs as an application does, and collects its diagnoses. */
#include "doctor.h"

#include "understudy.h"

#include <dlfcn.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

/* Where understudy_receive_diagnosis() stores the library's diagnoses. */
static struct report *active_report;

void understudy_receive_diagnosis(const struct diagnosis *diagnosis)
{
	if (active_report)
		report_add_problem(active_report, diagnosis);
}

static void load_verbs(struct doctor *doctor)
{
	char *libdir = libdir_find(), *path = format_string("%s/libibverbs.so.1", libdir);
	void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);

	if (!library)
		errx(EXIT_INTERNAL_ERROR, "%s", dlerror());
#define RESOLVE_VERB(name)                           \
	if (!(doctor->name = dlsym(library, #name))) \
		errx(EXIT_INTERNAL_ERROR, "%s", dlerror());
	DOCTOR_VERBS(RESOLVE_VERB)
	free(path);
	free(libdir);
}

static void check_devices(struct doctor *doctor)
{
	struct ibv_device **list = doctor->ibv_get_device_list(nullptr);

	if (list) {
		for (struct ibv_device **device = list; *device; device++)
			doctor_check_device(doctor, *device);
		doctor->ibv_free_device_list(list);
	} else if (errno != ENOSYS) { /* the library diagnoses ENOSYS */
		struct diagnosis diagnosis = {};

		diagnosis_add_value(&diagnosis, "error", "%m");
		diagnosis_set_cause(&diagnosis, "device_list_failed",
				    "ibv_get_device_list failed: {error}",
				    "check that /sys is mounted, and that this user can read "
				    "/sys/class/infiniband_verbs");
		report_add_problem(&doctor->report, &diagnosis);
	}
}

/* Adds a row for each kernel device that the library has excluded from the device list. */
static void list_rejected_devices(struct doctor *doctor)
{
	struct report *report = &doctor->report;

	for (size_t i = 0; i < report->problem_count; i++) {
		if (report->problems[i].kind != DIAGNOSIS_DEVICE_REJECTED)
			continue;
		doctor->has_kernel_device = true;
		REPORT_ADD_ROW(report, DEVICES, TEXT("%s", report->problems[i].subject), NO_VALUE,
			       NO_VALUE, NO_VALUE, NO_VALUE, TEXT("left out"));
	}
}

int doctor_main(int argc, char **argv)
{
	static const struct option options[] = { { "json", no_argument, nullptr, 'j' }, {} };
	struct doctor doctor = {};
	bool use_json = false;

	while (parse_next_option(argc, argv, "+", options) == 'j')
		use_json = true;
	if (optind < argc)
		exit_with_usage("unexpected argument '%s'", argv[optind]);
	if (setenv("UNDERSTUDY_EXPLAIN", "1", 1))
		err(EXIT_INTERNAL_ERROR, nullptr);
	load_verbs(&doctor);
	active_report = &doctor.report;
	check_devices(&doctor);
	active_report = nullptr;
	list_rejected_devices(&doctor);
	doctor_check_host(&doctor);
	if (use_json)
		report_print_json(&doctor.report);
	else
		report_print(&doctor.report);
	report_free(&doctor.report);
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_INTERNAL_ERROR, "standard output");
	return doctor.report.usable ? EXIT_SUCCESS : EXIT_FAILURE;
}
