#include "sys/cdev.h"

#include <internal/descriptor.h>
#include <internal/text.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

struct cdev_path {
	char text[sizeof(CDEV_DIRECTORY) + IBV_SYSFS_NAME_MAX];
};

static struct cdev_path get_cdev_path(const struct verbs_sysfs_dev *dev)
{
	struct cdev_path path;
	struct text out = text_wrap_buffer(path.text, sizeof(path.text));

	text_append(&out, CDEV_DIRECTORY);
	text_append(&out, dev->sysfs_name);
	return path;
}

int cdev_check_exists(const struct verbs_sysfs_dev *dev)
{
	struct stat status;

	return stat(get_cdev_path(dev).text, &status) ? errno : 0;
}

static int open_and_verify_cdev(const char *path, dev_t device_number, int *fd)
{
	struct stat status;
	int err = 0;

	*fd = open(path, O_RDWR | O_CLOEXEC);
	if (*fd < 0)
		return errno;
	if (fd_stat(*fd, &status))
		err = errno;
	else if (!S_ISCHR(status.st_mode) || (device_number && status.st_rdev != device_number))
		err = ENODEV;
	if (err)
		close(*fd);
	return err;
}

int cdev_open(const struct verbs_sysfs_dev *dev, int *fd)
{
	struct cdev_path path = get_cdev_path(dev);
	int err = open_and_verify_cdev(path.text, dev->sysfs_cdev, fd);

	if (err != ENOENT && err != ENODEV)
		return err;
	/*
	 * udev may have renamed the device file, but it always links /dev/char/MAJOR:MINOR to it.
	 */
	snprintf(path.text, sizeof(path.text), "/dev/char/%u:%u", major(dev->sysfs_cdev),
		 minor(dev->sysfs_cdev));
	return open_and_verify_cdev(path.text, dev->sysfs_cdev, fd) ? err : 0;
}
