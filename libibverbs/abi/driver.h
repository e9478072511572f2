/* Provider and device descriptors. These layouts are part of the provider ABI. */
#ifndef ABI_DRIVER_H
#define ABI_DRIVER_H

#include <infiniband/verbs.h>

#include <stdatomic.h>
#include <sys/types.h>

enum match_kind { MATCH_END, MATCH_PCI, MATCH_MODALIAS, MATCH_DRIVER_ID };

struct verbs_match_ent {
	void *driver_data;
	union {
		const char *modalias;
		uint64_t driver_id;
	};
	uint16_t vendor;
	uint16_t device;
	uint8_t kind;
};

enum { SYSFS_DEV_HAS_MODALIAS = 1 << 0, SYSFS_DEV_HAS_GUID = 1 << 1 };

/* The attributes of a kernel RDMA device, from netlink or sysfs. */
struct verbs_sysfs_dev {
	struct verbs_sysfs_dev *next;
	void *unused_link;
	void *provider_data;
	const struct verbs_match_ent *match;
	unsigned int flags;
	char sysfs_name[IBV_SYSFS_NAME_MAX];
	dev_t sysfs_cdev;
	char ibdev_name[IBV_SYSFS_NAME_MAX];
	char ibdev_path[IBV_SYSFS_PATH_MAX];
	char modalias[512];
	uint64_t node_guid;
	uint32_t driver_id;
	enum ibv_node_type node_type;
	int ibdev_idx; /* -1 without netlink */
	uint32_t num_ports;
	uint32_t abi_ver;
	struct timespec time_created;
};

struct verbs_device;

/* Opaque: an older provider's verbs_context lacks leading members. See provider/abi_layout.h. */
struct provider_context;

struct verbs_device_ops {
	const char *name;
	uint32_t match_min_abi_version;
	uint32_t match_max_abi_version;
	const struct verbs_match_ent *match_table;
	const struct verbs_device_ops **static_providers;
	bool (*match_device)(struct verbs_sysfs_dev *sysfs);
	/* Both take ownership of `cmd_fd`, on failure as well as on success. */
	struct provider_context *(*alloc_context)(struct ibv_device *device, int cmd_fd,
						  void *private_data);
	struct provider_context *(*import_context)(struct ibv_device *device, int cmd_fd);
	struct verbs_device *(*alloc_device)(struct verbs_sysfs_dev *sysfs);
	void (*uninit_device)(struct verbs_device *device);
};

struct verbs_device {
	struct ibv_device device;
	const struct verbs_device_ops *ops;
	atomic_int refcount;
	struct verbs_device *next;
	void *unused_link;
	struct verbs_sysfs_dev *sysfs; /* NULL if there is no kernel device */
	/* Each context open rewrites it. Providers read it since release 66. */
	uint64_t core_support;
};

/* i386 aligns the member to 4 bytes only, which its 8-byte atomic instructions accept. */
static inline _Atomic uint64_t *device_get_core_support(struct verbs_device *device)
{
	return (void *)&device->core_support;
}

static inline struct verbs_device *to_verbs_device(const struct ibv_device *device)
{
	return (struct verbs_device *)device;
}

#endif
