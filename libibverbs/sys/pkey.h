/* P_Key table entries, which are available only in sysfs. */
#ifndef SYS_PKEY_H
#define SYS_PKEY_H

#include "abi/driver.h"

/*
 * open() costs far more than read(), so the process keeps a few descriptors of entries that are
 * read repeatedly. Values are not cached. This identifies the descriptors of one context.
 */
struct pkey_cache_owner {
	_Atomic uint32_t id; /* 0 until the first read */
};

int pkey_read(struct pkey_cache_owner *owner, const struct verbs_sysfs_dev *dev, uint8_t port,
	      int index, __be16 *pkey);

/* Closes the cached descriptors of `owner`. */
void pkey_close_files(const struct pkey_cache_owner *owner);

#endif
