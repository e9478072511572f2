/* Checks the host: device node permissions, resource limits and fork support. */
#include "doctor.h"

#include "diagnostics/cdev_access.h"
#include "diagnostics/memlock.h"
#include "sys/cdev.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/resource.h>
#include <unistd.h>

/* The threshold for a warning. The usual default limits are 64 KiB and 8 MiB. */
enum { RECOMMENDED_MEMLOCK_BYTES = 256 << 20 };

static int check_read_write_access(const char *path)
{
	return faccessat(AT_FDCWD, path, R_OK | W_OK, AT_EACCESS) ? errno : 0;
}

static void list_nodes(struct report *report)
{
	glob_t nodes;

	if (glob(CDEV_DIRECTORY "*", 0, nullptr, &nodes))
		return;
	for (char **path = nodes.gl_pathv; *path; path++) {
		struct cdev_owner owner;
		struct stat status;

		if (stat(*path, &status) || !S_ISCHR(status.st_mode))
			continue;
		owner = cdev_get_owner(&status);
		REPORT_ADD_ROW(report, NODES, TEXT("%s", *path),
			       TEXT("%04o", status.st_mode & ALLPERMS), TEXT("%s", owner.user),
			       TEXT("%s", owner.group), BOOLEAN(!check_read_write_access(*path)));
	}
	globfree(&nodes);
}

/*
 * Checks that a node that matches `pattern` is accessible. `component` requires one, but libibverbs
 * does not. The kernel module `module` creates them.
 */
static void check_node(struct report *report, const char *pattern, const char *module,
		       const char *component)
{
	struct diagnosis diagnosis = {};
	bool accessible = false;
	glob_t nodes;

	diagnosis_add_value(&diagnosis, "component", "%s", component);
	if (glob(pattern, 0, nullptr, &nodes)) {
		diagnosis_add_value(&diagnosis, "path", "%s", pattern);
		diagnosis_add_value(&diagnosis, "module", "%s", module);
		diagnosis_set_cause(&diagnosis, "cdev_missing",
				    "{component} cannot work: {path} is missing",
				    "run \"modprobe {module}\", or pass the node to the container");
		report_add_problem(report, &diagnosis);
		return;
	}
	for (size_t i = 0; i < nodes.gl_pathc; i++)
		accessible |= !check_read_write_access(nodes.gl_pathv[i]);
	if (!accessible) {
		char reason[512];
		struct text output = text_wrap_buffer(reason, sizeof(reason));

		cdev_diagnose_open_error(&diagnosis, *nodes.gl_pathv,
					 check_read_write_access(*nodes.gl_pathv));
		diagnosis_expand_template(&output, &diagnosis, diagnosis.description);
		diagnosis_add_detail(&diagnosis, "reason", "%s", reason);
		diagnosis.description = "{component} cannot work: {reason}";
		report_add_problem(report, &diagnosis);
	}
	globfree(&nodes);
}

static void check_limits(struct doctor *doctor)
{
	struct report *report = &doctor->report;
	struct memlock_status memlock = memlock_get_status();
	struct rlimit file_limit;

	REPORT_ADD_ROW(report, LIMITS, TEXT("memlock_bytes"),
		       memlock.limit == UINT64_MAX ? TEXT("unlimited") : NUMBER(memlock.limit));
	REPORT_ADD_ROW(report, LIMITS, TEXT("memlock_exempt"), BOOLEAN(memlock.exempt));
	if (!getrlimit(RLIMIT_NOFILE, &file_limit))
		REPORT_ADD_ROW(report, LIMITS, TEXT("open_files"), NUMBER(file_limit.rlim_cur));
	if (doctor->has_kernel_device && !memlock.exempt &&
	    memlock.limit < RECOMMENDED_MEMLOCK_BYTES) {
		struct diagnosis diagnosis = {};

		diagnosis_add_value(&diagnosis, "limit", "%" PRIu64, memlock.limit);
		diagnosis_set_cause(
			&diagnosis, "memlock_low",
			"the memlock limit of {limit} bytes is less than many programs register",
			MEMLOCK_REMEDY);
		report_add_problem(report, &diagnosis);
	}
}

static void check_fork(struct doctor *doctor)
{
	static const char *const states[] = {
		[IBV_FORK_DISABLED] = "unprotected",
		[IBV_FORK_ENABLED] = "protected by the library",
		[IBV_FORK_UNNEEDED] = "protected by the kernel",
	};
	enum ibv_fork_status status = doctor->ibv_is_fork_initialized();

	/* The kernel's fork support cannot be queried without an RDMA device. */
	REPORT_ADD_ROW(&doctor->report, LIMITS, TEXT("fork"),
		       doctor->has_kernel_device ? TEXT("%s", states[status]) : NO_VALUE);
	if (doctor->has_kernel_device && status == IBV_FORK_DISABLED) {
		struct diagnosis diagnosis = {};

		diagnosis_set_cause(
			&diagnosis, "fork_unprotected",
			"on this kernel, copy-on-write after fork() can detach registered pages "
			"from the process",
			"set RDMAV_FORK_SAFE=1 for programs that fork, or use a newer kernel");
		report_add_problem(&doctor->report, &diagnosis);
	}
}

void doctor_check_host(struct doctor *doctor)
{
	list_nodes(&doctor->report);
	if (doctor->has_kernel_device)
		check_node(&doctor->report, CDEV_DIRECTORY "rdma_cm", "rdma_ucm", "librdmacm");
	if (doctor->has_infiniband_port)
		check_node(&doctor->report, CDEV_DIRECTORY "umad*", "ib_umad", "infiniband-diags");
	check_limits(doctor);
	check_fork(doctor);
}
