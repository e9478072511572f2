#include "provider/device_list.h"

#include "provider/device.h"
#include "provider/loader.h"
#include "sys/cdev.h"
#include "sys/discover.h"
#include "sys/dso.h"
#include "sys/sysfs.h"

#include <stdlib.h>
#include <sys/sysmacros.h>

static struct verbs_device *cached_devices;

static bool is_same_device(const struct verbs_sysfs_dev *a, const struct verbs_sysfs_dev *b)
{
	/* The kernel never reuses ibdev_idx. Without netlink, compare the creation times. */
	return a->ibdev_idx == b->ibdev_idx && a->sysfs_cdev == b->sysfs_cdev &&
	       (a->ibdev_idx != -1 || (a->time_created.tv_sec == b->time_created.tv_sec &&
				       a->time_created.tv_nsec == b->time_created.tv_nsec)) &&
	       a->node_guid == b->node_guid && !strcmp(a->sysfs_name, b->sysfs_name) &&
	       !strcmp(a->ibdev_name, b->ibdev_name);
}

/*
 * Removes from `cached_devices` each device that is not in `found`, and from `found` each device
 * that is cached.
 */
static void reconcile_cache(struct verbs_sysfs_dev **found)
{
	for (struct verbs_device **link = &cached_devices, *device; (device = *link);) {
		struct verbs_sysfs_dev **match = found, *dev;
		int err;

		while (*match && !is_same_device(*match, device->sysfs))
			match = &(*match)->next;
		dev = *match;
		err = dev ? cdev_check_exists(dev) : ENODEV;
		if (!err || filter_resource_error(err)) {
			*match = dev->next;
			free(dev);
			link = &device->next;
		} else {
			*link = device->next;
			device_put_ref(&device->device);
		}
	}
}

/* Returns 0, ENODEV or a resource error. */
static int check_cdev(struct device_probe *probe)
{
	const struct verbs_sysfs_dev *dev = probe->dev;
	struct diagnosis *diagnosis = &probe->diagnosis;
	int err;

	if (!*dev->sysfs_name) {
		diagnosis_set_cause(diagnosis, "no_uverbs_device",
				    "the kernel has no uverbs device for it",
				    "load the module ib_uverbs");
		return ENODEV;
	}
	err = cdev_check_exists(dev);
	if (!err)
		return 0;
	diagnosis_add_detail(diagnosis, "path", CDEV_DIRECTORY "%s", dev->sysfs_name);
	if (err == ENOENT) {
		diagnosis_add_detail(diagnosis, "major", "%u", major(dev->sysfs_cdev));
		diagnosis_add_detail(diagnosis, "minor", "%u", minor(dev->sysfs_cdev));
		diagnosis_set_cause(diagnosis, "cdev_missing", "{path} is missing",
				    "pass it to the container, or create it with "
				    "\"mknod -m 666 {path} c {major} {minor}\"");
	} else {
		diagnosis_add_value(diagnosis, "error", "%s", strerrordesc_np(err));
		diagnosis_set_cause(diagnosis, "cdev_inaccessible",
				    "{path} is not accessible ({error})",
				    "give this user search permission on " CDEV_DIRECTORY);
	}
	return filter_resource_error(err) ?: ENODEV;
}

static void mark_provider_replaced(struct device_probe *probe)
{
	probe->diagnosis.kind = DIAGNOSIS_PROVIDER_REPLACED;
	diagnosis_add_value(&probe->diagnosis, "replacement", "%s",
			    dso_find_path(probe->device->ops));
}

/*
 * Adds each device for which `find_provider` succeeds to the front of `cached_devices`, preserving
 * their order. Its entry stays in `pending` only if another provider was rejected first.
 */
static void add_matched_devices(struct probe_failure **pending,
				bool (*find_provider)(struct device_probe *))
{
	struct verbs_device **insert_link = &cached_devices;

	for (struct probe_failure *entry; (entry = *pending);) {
		if (entry->probe.device || entry->probe.err || !find_provider(&entry->probe)) {
			pending = &entry->next;
			continue;
		}
		entry->probe.device->next = *insert_link;
		*insert_link = entry->probe.device;
		insert_link = &entry->probe.device->next;
		entry->probe.dev = nullptr;
		if (entry->probe.has_rejected_provider) {
			mark_provider_replaced(&entry->probe);
			pending = &entry->next;
		} else {
			*pending = entry->next;
			free(entry);
		}
	}
}

static int create_probes(struct verbs_sysfs_dev *found, struct probe_failure **tail)
{
	while (found) {
		struct probe_failure *entry = calloc(1, sizeof(*entry));

		if (!entry) {
			discover_free_devices(found);
			return ENOMEM;
		}
		entry->probe.dev = found;
		entry->probe.diagnosis.kind = DIAGNOSIS_DEVICE_REJECTED;
		diagnosis_set_subject(&entry->probe.diagnosis, found->ibdev_name);
		entry->probe.err = check_cdev(&entry->probe);
		found = found->next;
		*tail = entry;
		tail = &entry->next;
	}
	return 0;
}

int device_list_refresh(struct verbs_device **devices, struct probe_failure **failures)
{
	struct verbs_sysfs_dev *found;
	int err = discover_devices(&found);

	*devices = nullptr;
	*failures = nullptr;
	if (err)
		return err;
	reconcile_cache(&found);
	err = create_probes(found, failures);
	if (err)
		return err;
	/* Programs use the first device by default, so the order must match rdma-core's. */
	add_matched_devices(failures, probe_registered_providers);
	add_matched_devices(failures, loader_find_provider);
	/* Fail on a resource error: a partial list could make a program use another device. */
	for (const struct probe_failure *entry = *failures; entry && !err; entry = entry->next)
		err = entry->probe.device ? 0 : filter_resource_error(entry->probe.err);
	*devices = cached_devices;
	return err;
}

void device_list_free_failures(struct probe_failure *failures)
{
	for (struct probe_failure *next; failures; failures = next) {
		next = failures->next;
		free(failures->probe.dev);
		free(failures);
	}
}
