#include "soft/preload/tree.h"

#include "soft/preload/attribute.h"
#include "soft/shm/directory.h"
#include "soft/shm/lease.h"
#include "soft/shm/port.h"

#include <internal/diagnosis.h>
#include <internal/soft_preload.h>

#include <dirent.h>
#include <fcntl.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TREE_PREFIX "-" SOFT_SYSFS_NAME "/"

enum { TREE_PATH_SIZE = 1024, MAX_INTERFACES = 16, ATTRIBUTE_MODE = S_IFREG | 0444 };

/* Enumerates the entries of the tree, to hash them or, if `root` is set, to create them. */
struct tree_builder {
	const char *root;
	uint32_t hash;
	int err;
};

static int create_node(const char *path, mode_t mode)
{
	if ((S_ISDIR(mode) ? mkdir(path, mode) : mknod(path, mode, 0)) && errno != EEXIST)
		return errno;
	return 0;
}

/* Creates an attribute or a link to `target`, with its parents. Others may be doing the same. */
static int create_entry(char *path, size_t root_length, const char *target)
{
	for (char *slash = path + root_length; slash; slash = strchr(slash + 1, '/')) {
		int err;

		*slash = '\0';
		err = create_node(path, S_IFDIR | 0755);
		*slash = '/';
		if (err)
			return err;
	}
	if (target)
		return symlink(target, path) && errno != EEXIST ? errno : 0;
	return create_node(path, ATTRIBUTE_MODE);
}

static void add_entry(struct tree_builder *builder, const char *directory, const char *name,
		      const char *target)
{
	char path[TREE_PATH_SIZE];
	struct text text = text_wrap_buffer(path, sizeof(path));

	text_append_format(&text, "%s%s/%s", builder->root ?: "", directory, name);
	builder->hash = diagnosis_hash_string(builder->hash, path);
	if (builder->root && !builder->err)
		builder->err = text.truncated ? ENAMETOOLONG
					      : create_entry(path, strlen(builder->root), target);
}

/* Links to the host's own entries. The system call bypasses the redirection of `directory`. */
static void add_host_entries(struct tree_builder *builder, const char *directory)
{
	int fd = syscall(SYS_openat, AT_FDCWD, directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	alignas(struct dirent64) char buffer[1024];
	const struct dirent64 *entry;

	if (fd < 0)
		return;
	for (ssize_t size; (size = getdents64(fd, buffer, sizeof(buffer))) > 0;)
		for (ssize_t offset = 0; offset < size; offset += entry->d_reclen) {
			char target[sizeof(TREE_SYSFS_DIRECTORY) + sizeof(entry->d_name)];

			entry = (const struct dirent64 *)(buffer + offset);
			snprintf(target, sizeof(target), "%s/%s", directory, entry->d_name);
			if (entry->d_name[0] != '.')
				add_entry(builder, directory, entry->d_name, target);
		}
	close(fd);
}

/* Selects the first interface with an IPv4 address, and prefers any to "lo". */
static void select_interface(char name[static IF_NAMESIZE])
{
	struct ifreq interfaces[MAX_INTERFACES] = {};
	struct ifconf list = { sizeof(interfaces), .ifc_req = interfaces };
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	snprintf(name, IF_NAMESIZE, "lo");
	if (fd < 0)
		return;
	ioctl(fd, SIOCGIFCONF, &list);
	close(fd);
	for (size_t i = 0; i < MAX_INTERFACES && *interfaces[i].ifr_name && !strcmp(name, "lo");
	     i++)
		snprintf(name, IF_NAMESIZE, "%.*s", (int)strcspn(interfaces[i].ifr_name, ":"),
			 interfaces[i].ifr_name);
}

static void add_device(struct tree_builder *builder, unsigned int index, const char *interface)
{
	char directory[64], name[64], target[64];

	snprintf(directory, sizeof(directory), TREE_SYSFS_DIRECTORY "/soft%u", index);
	add_entry(builder, TREE_DEV_DIRECTORY, basename(directory), "/dev/null");
	snprintf(name, sizeof(name), "device/net/%s", interface);
	snprintf(target, sizeof(target), "/sys/class/net/%s", interface);
	add_entry(builder, directory, name, target);
	for (unsigned int i = 0;; i++) {
		struct text path = text_wrap_buffer(name, sizeof(name));

		if (!attribute_format_path(i, &path))
			break;
		add_entry(builder, directory, name, nullptr);
	}
}

static void add_all_entries(struct tree_builder *builder, const char *interface)
{
	if (understudy_soft_is_cm_enabled())
		add_entry(builder, TREE_DEV_DIRECTORY, "rdma_cm", "/dev/null");
	for (int index = 0; index < soft_get_device_count(); index++)
		add_device(builder, index, interface);
	add_host_entries(builder, TREE_DEV_DIRECTORY);
	add_host_entries(builder, TREE_SYSFS_DIRECTORY);
}

/* A forked child shares the lease. `lease_hash` is that of the leased directory's path. */
static struct soft_lease *_Atomic lease;
static _Atomic uint32_t lease_hash;

/*
 * The directory changes if the program changes its user or its environment. It disappears if
 * /dev/shm is cleaned.
 */
static int ensure_lease(const char *directory)
{
	uint32_t hash = diagnosis_hash_string(DIAGNOSIS_HASH_SEED, directory);
	struct soft_lease *new_lease;
	int err;

	if (lease && lease_hash == hash && !access(directory, F_OK))
		return 0;
	err = soft_lease_acquire(directory, &new_lease);
	if (err)
		return err;
	soft_lease_release(nullptr, atomic_exchange(&lease, new_lease));
	lease_hash = hash;
	return 0;
}

[[gnu::destructor]] static void release_lease(void)
{
	char directory[SOFT_PATH_SIZE];

	if (lease && !soft_directory_get_sysfs_path(directory))
		soft_lease_release(directory, atomic_exchange(&lease, nullptr));
}

/* The marker is beside the tree, so that an interrupted removal has deleted it first. */
int tree_get_root(struct text *root)
{
	struct tree_builder builder = { .hash = DIAGNOSIS_HASH_SEED };
	char interface[IF_NAMESIZE], path[TREE_PATH_SIZE];
	int err = soft_directory_get_sysfs_path(path) ?: ensure_lease(path);
	const char *root_path = root->cursor;

	if (err)
		return err;
	select_interface(interface);
	add_all_entries(&builder, interface);
	text_append_format(root, "%s/%08x", path, builder.hash);
	snprintf(path, sizeof(path), "%s.complete", root_path);
	if (!access(path, F_OK))
		return 0;
	builder.root = root_path;
	add_all_entries(&builder, interface);
	return builder.err ?: create_node(path, ATTRIBUTE_MODE);
}

/* Returns the emulated path of the file that the /proc link `link` names, or NULL for any other. */
static char *read_emulated_path(const char *link, char buffer[static TREE_PATH_SIZE])
{
	ssize_t length = readlink(link, buffer, TREE_PATH_SIZE - 1);
	char *position;

	buffer[MAX(length, 0)] = '\0';
	position = strstr(buffer, TREE_PREFIX);
	return position ? strchr(position + strlen(TREE_PREFIX), '/') : nullptr;
}

/* exec() ends the lease, so the tree that contains the working directory may even be gone. */
[[gnu::constructor]] static void reenter_working_directory(void)
{
	int saved_errno = errno;
	char buffer[TREE_PATH_SIZE], *path = read_emulated_path("/proc/self/cwd", buffer);

	if (path) {
		path[strcspn(path, " ")] = '\0'; /* the kernel may append " (deleted)" */
		(void)!chdir(path);
	}
	errno = saved_errno;
}

/* Returns what follows TREE_SYSFS_DIRECTORY in the path of `fd`, or NULL if it is not in a tree. */
static const char *read_sysfs_path(int fd, char buffer[static TREE_PATH_SIZE])
{
	static const char prefix[] = TREE_SYSFS_DIRECTORY "/";
	char link[48];
	const char *path;
	struct stat status;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_size ||
	    status.st_mode & 0222)
		return nullptr;
	snprintf(link, sizeof(link), "/proc/thread-self/fd/%d", fd);
	path = read_emulated_path(link, buffer);
	return path && !strncmp(path, prefix, strlen(prefix)) ? path + strlen(prefix) : nullptr;
}

static int replace_contents(int fd, const char *contents)
{
	int memory_fd = memfd_create("sysfs", MFD_CLOEXEC | MFD_ALLOW_SEALING), err = 0;

	if (memory_fd < 0)
		return errno;
	if (pwrite(memory_fd, contents, strlen(contents), 0) < 0 ||
	    fcntl(memory_fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) ||
	    dup3(memory_fd, fd, fcntl(fd, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0) < 0)
		err = errno;
	close(memory_fd);
	return err;
}

[[gnu::noinline]] static int fill_if_attribute(int fd)
{
	char buffer[TREE_PATH_SIZE], contents[128];
	struct text text = text_wrap_buffer(contents, sizeof(contents));
	const char *path = read_sysfs_path(fd, buffer);
	const char *slash = path ? strchr(path, '/') : nullptr;
	int device_index = slash ? attribute_parse_device(path) : -1;

	if (device_index < 0)
		return 0;
	return attribute_read(device_index, slash + 1, &text) ?: replace_contents(fd, contents);
}

int tree_fill_attribute(int fd, const char *path)
{
	int saved_errno = errno;
	int err = attribute_is_known_name(basename(path)) ? fill_if_attribute(fd) : 0;

	errno = saved_errno;
	return err;
}
