#include "sys/pkey.h"

#include "sys/sysfs.h"

#include <internal/descriptor.h>
#include <internal/util.h>

struct pkey_key {
	uint32_t owner_id, port;
	int index;
};

static struct pkey_slot {
	/* Never waited for: after fork(), its owner may be a thread that only the parent has. */
	atomic_flag is_locked;
	bool is_open;
	struct pkey_key key; /* of the last read */
	struct owned_fd descriptor;
} slots[8];

static uint32_t get_owner_id(struct pkey_cache_owner *owner)
{
	static _Atomic uint32_t last_id;

	if (!owner->id)
		atomic_compare_exchange_strong(&owner->id, &(uint32_t){}, ++last_id);
	return owner->id;
}

static void close_slot(struct pkey_slot *slot)
{
	if (slot->is_open)
		owned_fd_close(&slot->descriptor);
	slot->is_open = false;
}

void pkey_close_files(const struct pkey_cache_owner *owner)
{
	uint32_t owner_id = owner->id;

	for (struct pkey_slot *slot = slots; owner_id && slot < slots + ARRAY_SIZE(slots); slot++) {
		if (atomic_flag_test_and_set(&slot->is_locked))
			continue;
		if (slot->key.owner_id == owner_id)
			close_slot(slot);
		atomic_flag_clear(&slot->is_locked);
	}
}

#define PKEY_FILE(dev, key) (dev)->ibdev_path, "ports/%u/pkeys/%d", (key)->port, (key)->index

static int read_cached_file(struct pkey_slot *slot, const struct verbs_sysfs_dev *dev, char *text,
			    size_t size)
{
	int err, fd;

	if (!slot->is_open || !owned_fd_is_valid(&slot->descriptor)) {
		err = sysfs_open(&fd, PKEY_FILE(dev, &slot->key));
		slot->is_open = !err;
		if (err)
			return err;
		slot->descriptor = owned_fd_adopt(fd);
	}
	err = sysfs_read_fd(slot->descriptor.fd, text, size);
	if (err)
		close_slot(slot);
	return err;
}

/* Caches a file at its second consecutive read in a slot, so that a table scan keeps none open. */
static int read_file(const struct pkey_key *key, const struct verbs_sysfs_dev *dev, char *text,
		     size_t size)
{
	struct pkey_slot *slot =
		&slots[(key->owner_id + 4 * key->port + (uint32_t)key->index) % ARRAY_SIZE(slots)];

	if (!atomic_flag_test_and_set(&slot->is_locked)) {
		bool is_repeated = !memcmp(&slot->key, key, sizeof(*key));
		int err = is_repeated ? read_cached_file(slot, dev, text, size) : 0;

		if (!is_repeated)
			close_slot(slot);
		slot->key = *key;
		atomic_flag_clear(&slot->is_locked);
		if (is_repeated)
			return err;
	}
	return sysfs_read(text, size, PKEY_FILE(dev, key));
}

int pkey_read(struct pkey_cache_owner *owner, const struct verbs_sysfs_dev *dev, uint8_t port,
	      int index, __be16 *pkey)
{
	int err, cancel_state;
	char text[16];

	/* A thread cancelled in the read would leave its slot locked. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	err = read_file(&(struct pkey_key){ get_owner_id(owner), port, index }, dev, text,
			sizeof(text));
	pthread_setcancelstate(cancel_state, nullptr);
	return err ?: sysfs_parse_groups(text, pkey, 1);
}
