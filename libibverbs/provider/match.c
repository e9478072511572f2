#include "provider/match.h"

#include "abi/kernel.h"
#include "provider/device.h"
#include "sys/sysfs.h"

#include <fnmatch.h>

static const struct verbs_match_ent *match_driver_id(const struct verbs_match_ent *entry,
						     uint32_t id)
{
	for (; entry && id != RDMA_DRIVER_UNKNOWN && entry->kind != MATCH_END; entry++)
		if (entry->kind == MATCH_DRIVER_ID && entry->driver_id == id)
			return entry;
	return nullptr;
}

static const struct verbs_match_ent *match_modalias(const struct verbs_match_ent *entry,
						    const char *alias)
{
	for (; entry->kind != MATCH_END; entry++) {
		char pci[32];

		if (entry->kind == MATCH_MODALIAS && !fnmatch(entry->modalias, alias, 0))
			return entry;
		if (entry->kind == MATCH_PCI && !strncmp(alias, "pci:", strlen("pci:")) &&
		    !strncmp(alias, pci,
			     snprintf(pci, sizeof(pci), "pci:v%08Xd%08Xsv", entry->vendor,
				      entry->device)))
			return entry;
	}
	return nullptr;
}

static const struct verbs_match_ent *match_device_name(const struct verbs_match_ent *table,
						       const struct verbs_sysfs_dev *dev)
{
	char alias[sizeof("rdma_device:N") + sizeof(dev->ibdev_name)];

	snprintf(alias, sizeof(alias), "rdma_device:N%s", dev->ibdev_name);
	return match_modalias(table, alias);
}

static const struct verbs_match_ent *match_device_modalias(const struct verbs_match_ent *table,
							   struct device_probe *probe)
{
	struct verbs_sysfs_dev *dev = probe->dev;
	int err = 0;

	if (!(dev->flags & SYSFS_DEV_HAS_MODALIAS))
		err = sysfs_read(dev->modalias, sizeof(dev->modalias), dev->ibdev_path,
				 "device/modalias");
	if (err)
		dev->modalias[0] = '\0';
	probe->err = filter_resource_error(err) ?: probe->err;
	dev->flags |= SYSFS_DEV_HAS_MODALIAS;
	return match_modalias(table, dev->modalias);
}

static bool match_provider(const struct verbs_device_ops *ops, struct device_probe *probe)
{
	const struct verbs_match_ent *table = ops->match_table;
	struct verbs_sysfs_dev *dev = probe->dev;

	dev->match = match_driver_id(table, dev->driver_id);
	if (table && !dev->match)
		dev->match = match_device_name(table, dev) ?: match_device_modalias(table, probe);
	/* If the provider has match_device(), its result overrides match_table. */
	return ops->match_device ? ops->match_device(dev) : dev->match != nullptr;
}

static void diagnose_kernel_abi(struct diagnosis *diagnosis, const struct driver *driver,
				uint32_t kernel_abi)
{
	diagnosis_add_value(diagnosis, "provider", "%s", driver->file);
	diagnosis_add_value(diagnosis, "kernel_abi", "%u", kernel_abi);
	diagnosis_add_value(diagnosis, "min_abi", "%u", driver->ops->match_min_abi_version);
	diagnosis_add_value(diagnosis, "max_abi", "%u", driver->ops->match_max_abi_version);
	diagnosis_set_cause(diagnosis, "kernel_abi_mismatch",
			    "provider {provider} does not support the kernel ABI of {kernel_abi} "
			    "(supports {min_abi} to {max_abi})",
			    "use providers that were built for this kernel's driver");
}

/* `driver` matches the device. */
static bool create_device(struct device_probe *probe, struct driver *driver)
{
	const struct verbs_device_ops *ops = driver->ops;
	struct verbs_sysfs_dev *dev = probe->dev;
	struct diagnosis *diagnosis = probe_get_empty_diagnosis(probe);

	if (!driver_get_release(driver, diagnosis))
		return false;
	if (dev->abi_ver < ops->match_min_abi_version ||
	    dev->abi_ver > ops->match_max_abi_version) {
		diagnose_kernel_abi(diagnosis, driver, dev->abi_ver);
		return false;
	}
	errno = 0;
	probe->device = ops->alloc_device(dev);
	if (!probe->device) {
		probe->err = filter_resource_error(errno) ?: probe->err;
		diagnosis_add_value(diagnosis, "provider", "%s", driver->file);
		diagnosis_set_cause(diagnosis, "alloc_device_failed",
				    "alloc_device() of provider {provider} failed", nullptr);
		return false;
	}
	device_init(probe->device, ops, dev);
	return true;
}

static bool probe_provider(struct device_probe *probe, struct driver *driver)
{
	if (!match_provider(driver->ops, probe))
		return false;
	if (create_device(probe, driver))
		return true;
	probe->has_rejected_provider = true;
	return false;
}

bool probe_registered_providers(struct device_probe *probe)
{
	struct driver *first_unprobed =
		probe->last_probed ? probe->last_probed->next : registry_get_first_driver();
	uint32_t id = probe->dev->driver_id;

	/* A match by driver_id has priority over a match by name or modalias. */
	for (struct driver *driver = first_unprobed; driver; driver = driver->next)
		if (match_driver_id(driver->ops->match_table, id) && probe_provider(probe, driver))
			return true;
	for (struct driver *driver = first_unprobed; driver; driver = driver->next) {
		if (!match_driver_id(driver->ops->match_table, id) && probe_provider(probe, driver))
			return true;
		probe->last_probed = driver;
	}
	return false;
}
