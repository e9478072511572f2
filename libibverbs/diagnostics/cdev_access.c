#include "diagnostics/cdev_access.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

static void format_name_or_id(char *buffer, size_t size, const char *name, unsigned int id)
{
	if (name)
		snprintf(buffer, size, "%s", name);
	else
		snprintf(buffer, size, "%u", id);
}

struct cdev_owner cdev_get_owner(const struct stat *status)
{
	struct passwd user, *found_user = nullptr;
	struct group group, *found_group = nullptr;
	struct cdev_owner owner;
	char buffer[4096];

	getpwuid_r(status->st_uid, &user, buffer, sizeof(buffer), &found_user);
	format_name_or_id(owner.user, sizeof(owner.user), found_user ? user.pw_name : nullptr,
			  status->st_uid);
	getgrgid_r(status->st_gid, &group, buffer, sizeof(buffer), &found_group);
	format_name_or_id(owner.group, sizeof(owner.group), found_group ? group.gr_name : nullptr,
			  status->st_gid);
	return owner;
}

static void diagnose_file_mode(struct diagnosis *diagnosis, const struct stat *status)
{
	struct cdev_owner owner = cdev_get_owner(status);
	bool has_group_access =
		status->st_gid && (status->st_mode & (S_IRGRP | S_IWGRP)) == (S_IRGRP | S_IWGRP);

	diagnosis_add_detail(diagnosis, "mode", "%04o", status->st_mode & ALLPERMS);
	diagnosis_add_detail(diagnosis, "owner", "%s", owner.user);
	diagnosis_add_detail(diagnosis, "group", "%s", owner.group);
	diagnosis_add_detail(diagnosis, "uid", "%u", geteuid());
	diagnosis_set_cause(
		diagnosis, "cdev_permission_denied",
		"{path} has mode {mode} and owner {owner}:{group}, so UID {uid} cannot open it",
		has_group_access
			? "add the user to the group {group} and log in again"
			: "grant the user read and write permission, with chmod or a udev rule");
}

void cdev_diagnose_open_error(struct diagnosis *diagnosis, const char *path, int err)
{
	bool is_denied = err == EACCES || err == EPERM;
	struct stat status;

	diagnosis_add_value(diagnosis, "path", "%s", path);
	if (err == ENOENT) {
		diagnosis_set_cause(diagnosis, "cdev_missing", "{path} is missing",
				    "pass it to the container, or create it with udev");
	} else if (is_denied && stat(path, &status)) {
		diagnosis_set_cause(diagnosis, "cdev_inaccessible", "{path} is inaccessible",
				    "grant the user search permission on its directory");
	} else if (is_denied && faccessat(AT_FDCWD, path, R_OK | W_OK, AT_EACCESS) &&
		   errno == EACCES) {
		diagnose_file_mode(diagnosis, &status);
	} else if (is_denied) {
		diagnosis_set_cause(
			diagnosis, "cdev_denied_by_policy",
			"the mode of {path} permits access, but a device cgroup, a nodev mount, a "
			"security module or the network namespace denies it",
			"pass the device to the container, as \"docker run --device\" does");
	} else {
		diagnosis_add_detail(diagnosis, "error", "%s", strerrordesc_np(err));
		diagnosis_set_cause(diagnosis, "cdev_stale",
				    "{path} does not refer to an existing device ({error})",
				    "call ibv_get_device_list() again, and recreate the node if it "
				    "was created with mknod");
	}
}
