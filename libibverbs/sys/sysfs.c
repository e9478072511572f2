#include "sys/sysfs.h"

#include "abi/export.h"

#include <internal/text.h>

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static char root[IBV_SYSFS_PATH_MAX + 1] = "/sys";

static void init_root(void)
{
	const char *setting = secure_getenv("SYSFS_PATH");
	struct text out;

	if (!setting)
		return;
	out = text_wrap_buffer(root, sizeof(root));
	text_append(&out, setting);
	while (out.cursor > root && out.cursor[-1] == '/')
		*--out.cursor = '\0';
}

const char *sysfs_get_root(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, init_root);
	return root;
}

const char *ibv_get_sysfs_path(void)
{
	return sysfs_get_root();
}

__attribute__((format(printf, 3, 0))) static int vopen_file(int *fd, const char *directory,
							    const char *format, va_list args)
{
	char path[PATH_MAX];
	struct text out = text_wrap_buffer(path, sizeof(path));

	text_append(&out, directory);
	text_append(&out, "/");
	text_append_vformat(&out, format, args);
	*fd = out.truncated ? set_errno_and_return_minus_one(ENAMETOOLONG)
			    : open(path, O_RDONLY | O_CLOEXEC);
	return *fd < 0 ? errno : 0;
}

int sysfs_open(int *fd, const char *directory, const char *format, ...)
{
	va_list args;
	int err;

	va_start(args, format);
	err = vopen_file(fd, directory, format, args);
	va_end(args);
	return err;
}

/* Replaces the trailing newline of `text` with a NUL. `length` is the result of read(). */
static int terminate_string(char *text, size_t size, ssize_t length)
{
	if (length < 0)
		return errno;
	if (length && text[length - 1] == '\n')
		length--;
	if ((size_t)length == size) {
		if (size)
			text[size - 1] = '\0';
		return EOVERFLOW;
	}
	text[length] = '\0';
	return 0;
}

int sysfs_read_fd(int fd, char *text, size_t size)
{
	return terminate_string(text, size, pread(fd, text, size, 0));
}

__attribute__((format(printf, 4, 0))) static int
vread_file(char *text, size_t size, const char *directory, const char *format, va_list args)
{
	int fd, err = vopen_file(&fd, directory, format, args);

	if (fd < 0)
		return err;
	err = terminate_string(text, size, read(fd, text, size));
	close(fd);
	return err;
}

int sysfs_read(char *text, size_t size, const char *directory, const char *format, ...)
{
	va_list args;
	int err;

	va_start(args, format);
	err = vread_file(text, size, directory, format, args);
	va_end(args);
	return err;
}

int sysfs_parse_groups(const char *text, void *bytes, size_t count)
{
	uint8_t *output = bytes;

	for (size_t i = 0; i < count; i++) {
		char *end;
		unsigned long group = strtoul(text, &end, 16);

		if (!isxdigit((unsigned char)*text) || group > UINT16_MAX ||
		    *end != (i + 1 < count ? ':' : '\0'))
			return EINVAL;
		*output++ = group >> 8;
		*output++ = group;
		text = end + 1;
	}
	return 0;
}

static int get_length_or_set_errno(const char *text, int err)
{
	return err ? set_errno_and_return_minus_one(err) : (int)strlen(text);
}

int ibv_read_sysfs_file(const char *dir, const char *file, char *buf, size_t size)
{
	return get_length_or_set_errno(buf, sysfs_read(buf, size, dir, "%s", file));
}

int sysfs_read_device_file(char *text, size_t size, struct verbs_sysfs_dev *dev, const char *format,
			   ...)
{
	va_list args;
	int err;

	va_start(args, format);
	err = dev ? vread_file(text, size, dev->ibdev_path, format, args) : EINVAL;
	va_end(args);
	return get_length_or_set_errno(text, err);
}
PRIVATE_SINCE_34(sysfs_read_device_file, ibv_read_ibdev_sysfs_file);
