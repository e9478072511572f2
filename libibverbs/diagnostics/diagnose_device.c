/* Diagnoses an empty device list and ibv_open_device(). provider/ diagnoses rejected devices. */
#include "diagnostics/diagnose.h"

#include "diagnostics/cdev_access.h"
#include "sys/cdev.h"

#include <unistd.h>

#define SOFT_DEVICE_REMEDY "or use the software device with \"understudy run --soft\""

void diagnose_empty_device_list(struct diagnosis *diagnosis)
{
	diagnosis_set_cause(
		diagnosis, "no_device", "the kernel reports no RDMA device",
		"load the adapter's driver, add Soft-RoCE with "
		"\"rdma link add rxe0 type rxe netdev INTERFACE\", " SOFT_DEVICE_REMEDY);
}

bool diagnose_get_device_list(struct verb_failure *failure)
{
	return failure->err == ENOSYS &&
	       diagnosis_set_cause(failure->diagnosis, "no_kernel_support",
				   "the kernel has no RDMA support loaded",
				   "run \"modprobe ib_uverbs\" and load the adapter's "
				   "driver, " SOFT_DEVICE_REMEDY);
}

bool diagnose_open_device(struct verb_failure *failure)
{
	const struct verbs_sysfs_dev *dev = to_verbs_device(call_get_device(failure->call))->sysfs;
	char path[sizeof(CDEV_DIRECTORY) + sizeof(dev->sysfs_name)];
	int fd, err;

	if (!dev)
		return false;
	err = cdev_open(dev, &fd);
	if (!err) {
		close(fd);
		return false;
	}
	snprintf(path, sizeof(path), CDEV_DIRECTORY "%s", dev->sysfs_name);
	cdev_diagnose_open_error(failure->diagnosis, path, err);
	return true;
}
