/* The device list. */
#include "provider/device.h"
#include "api/api.h"
#include "diagnostics/diagnose.h"
#include "provider/device_list.h"
#include "soft/base/thread.h"
#include "soft/provider.h"
#include "sys/sysfs.h"

#include <internal/diagnosis.h>
#include <internal/soft_preload.h>

#include <dlfcn.h>
#include <endian.h>
#include <sys/resource.h>
#include <unistd.h>

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

/*
 * Reads one of rdma-core's boolean variables with getenv(), because none of them contains a path.
 * secure_getenv() would disable RDMAV_FORK_SAFE in a program that has the file capability
 * CAP_IPC_LOCK.
 */
static bool is_legacy_setting_enabled(const char *name)
{
	return setting_value_is_enabled(getenv(name));
}

static void apply_settings(void)
{
	struct rlimit memlock;

	if ((is_legacy_setting_enabled("RDMAV_FORK_SAFE") ||
	     is_legacy_setting_enabled("IBV_FORK_SAFE")) &&
	    ibv_fork_init())
		fputs("libibverbs: Warning: fork()-safety requested but init failed\n", stderr);
	allow_disassociate_destroy = is_legacy_setting_enabled("RDMAV_ALLOW_DISASSOC_DESTROY") ||
				     is_legacy_setting_enabled("MLX4_DEVICE_FATAL_CLEANUP");
	if (geteuid() && !getrlimit(RLIMIT_MEMLOCK, &memlock) && memlock.rlim_cur <= 32768)
		fprintf(stderr,
			"libibverbs: Warning: RLIMIT_MEMLOCK is %llu bytes.\n"
			"    This will severely limit memory registrations.\n",
			(unsigned long long)memlock.rlim_cur);
}

static void report_probe_failure(struct reported_causes *reported, struct probe_failure *failure)
{
	struct diagnosis *diagnosis = &failure->probe.diagnosis;

	/* `understudy doctor` needs a record for each device, however many there are. */
	if (understudy_receive_diagnosis) {
		understudy_receive_diagnosis(diagnosis);
		return;
	}
	for (struct probe_failure *other = failure->next; other; other = other->next)
		diagnosis_merge_devices(diagnosis, &other->probe.diagnosis);
	diagnosis_report_once(reported, diagnosis);
}

/*
 * If the list has other devices, a missing provider or device file may be intentional, so it is
 * reported only with UNDERSTUDY_EXPLAIN. A rejected provider is always reported.
 */
static void report_probe_failures(struct probe_failure *failures, bool list_is_empty)
{
	static struct reported_causes reported_causes;

	if (list_is_empty && !failures && diagnosis_is_enabled()) {
		struct diagnosis diagnosis = {};

		diagnose_empty_device_list(&diagnosis);
		diagnosis_report_once(&reported_causes, &diagnosis);
	}
	for (struct probe_failure *failure = failures; failure; failure = failure->next) {
		struct device_probe *probe = &failure->probe;

		if (!probe->device && probe->err != ENODEV &&
		    is_legacy_setting_enabled("IBV_SHOW_WARNINGS"))
			fprintf(stderr,
				"libibverbs: Warning: no userspace device-specific driver found "
				"for %s\n",
				probe->dev->ibdev_name);
		if (probe->diagnosis.cause &&
		    (list_is_empty || probe->has_rejected_provider || diagnosis_is_enabled()))
			report_probe_failure(&reported_causes, failure);
	}
}

static int count_devices(const struct verbs_device *devices)
{
	int count = 0;

	for (; devices; devices = devices->next)
		count++;
	return count;
}

static void append_devices(struct ibv_device **list, int *count, struct verbs_device *devices)
{
	for (; devices; devices = devices->next) {
		device_get_ref(&devices->device);
		list[(*count)++] = &devices->device;
	}
}

static struct ibv_device **create_device_array(struct verbs_device *kernel_devices,
					       struct verbs_device *soft, int *count)
{
	struct ibv_device **list =
		calloc(count_devices(kernel_devices) + count_devices(soft) + 1, sizeof(*list));

	if (list) {
		append_devices(list, count, kernel_devices);
		append_devices(list, count, soft);
	}
	return list;
}

static bool is_librdmacm(const void *caller)
{
	Dl_info info;

	return dladdr(caller, &info) &&
	       !strncmp(basename(info.dli_fname), "librdmacm", strlen("librdmacm"));
}

static struct ibv_device **list_devices(int *num_devices, const void *caller)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct ibv_device **list = nullptr;
	struct verbs_device *devices, *soft;
	struct probe_failure *failures;
	int err, cancel_state, count = 0;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_once(&once, apply_settings);
	pthread_mutex_lock(&list_lock);
	err = device_list_refresh(&devices, &failures);
	soft = soft_list_devices();
	/* librdmacm offers every listed device to its users, but has one connection manager. */
	if (soft && is_librdmacm(caller)) {
		if (understudy_soft_is_cm_enabled && understudy_soft_is_cm_enabled()) {
			devices = nullptr;
			/* The connection manager has a thread even if no device is opened. */
			thread_watch_for_exit();
		} else {
			soft = nullptr;
		}
	}
	/* Software devices are listed even if the kernel has no RDMA support. */
	if (!err || (soft && !filter_resource_error(err)))
		list = create_device_array(devices, soft, &count);
	pthread_mutex_unlock(&list_lock);
	if (list)
		report_probe_failures(failures, !count);
	device_list_free_failures(failures);
	pthread_setcancelstate(cancel_state, nullptr);
	if (num_devices)
		*num_devices = count;
	return list ?: set_errno_and_return_null(err ?: ENOMEM);
}

struct ibv_device **verbs_get_device_list(int *num_devices)
{
	const void *caller = __builtin_return_address(0);

	return INTERCEPT_VERB(get_device_list, nullptr, list_devices(num_devices, caller));
}
CURRENT(get_device_list);

static void free_list(struct ibv_device **list)
{
	for (struct ibv_device **device = list; device && *device; device++)
		device_put_ref(*device);
	free(list);
}

void verbs_free_device_list(struct ibv_device **list)
{
	INTERCEPT_VERB(free_device_list, nullptr, free_list(list), IN(list));
}
CURRENT(free_device_list);

const char *verbs_get_device_name(struct ibv_device *device)
{
	return device->name;
}
CURRENT(get_device_name);

__be64 verbs_get_device_guid(struct ibv_device *device)
{
	const struct verbs_sysfs_dev *dev = to_verbs_device(device)->sysfs;
	char text[24];
	__be64 guid;

	if (!dev)
		return soft_get_device_guid(device);
	if (dev->flags & SYSFS_DEV_HAS_GUID)
		return htobe64(dev->node_guid);
	if (sysfs_read(text, sizeof(text), dev->ibdev_path, "node_guid") ||
	    sysfs_parse_groups(text, &guid, sizeof(guid) / 2))
		return 0;
	return guid;
}
CURRENT(get_device_guid);

int ibv_get_device_index(struct ibv_device *device)
{
	const struct verbs_sysfs_dev *dev = to_verbs_device(device)->sysfs;

	return dev ? dev->ibdev_idx : -1;
}
