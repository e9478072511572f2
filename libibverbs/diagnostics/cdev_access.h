/* Ownership and permissions of character devices. */
#ifndef DIAGNOSTICS_CDEV_ACCESS_H
#define DIAGNOSTICS_CDEV_ACCESS_H

#include <internal/diagnosis.h>

#include <sys/stat.h>

struct cdev_owner {
	char user[64], group[64]; /* the decimal ID if it has no name */
};

struct cdev_owner cdev_get_owner(const struct stat *status);

/* Sets the cause and values of `diagnosis` for the error `err` from opening `path`. */
void cdev_diagnose_open_error(struct diagnosis *diagnosis, const char *path, int err);

#endif
