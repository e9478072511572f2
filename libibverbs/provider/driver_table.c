#include "provider/driver_table.h"

#include "abi/kernel.h"

#include <internal/util.h>

#include <string.h>

static const struct driver_table_entry {
	const char *provider;
	const char *prefix; /* of the kernel driver's device names */
} driver_table[] = {
	[RDMA_DRIVER_MLX5] = { "mlx5", "mlx5_" },
	[RDMA_DRIVER_MLX4] = { "mlx4", "mlx4_" },
	[RDMA_DRIVER_CXGB4] = { "cxgb4", "cxgb4_" },
	[RDMA_DRIVER_MTHCA] = { "mthca", "mthca" },
	[RDMA_DRIVER_BNXT_RE] = { "bnxt_re", "bnxt_re" },
	[RDMA_DRIVER_OCRDMA] = { "ocrdma", "ocrdma" },
	[RDMA_DRIVER_I40IW] = { "irdma", "irdma" },
	[RDMA_DRIVER_VMW_PVRDMA] = { "vmw_pvrdma", "vmw_pvrdma" },
	[RDMA_DRIVER_QEDR] = { "qedr", "qedr" },
	[RDMA_DRIVER_HNS] = { "hns", "hns_" },
	[RDMA_DRIVER_RXE] = { "rxe", "rxe" },
	[RDMA_DRIVER_HFI1] = { "hfi1verbs", "hfi1_" },
	[RDMA_DRIVER_QIB] = { "ipathverbs", "qib" },
	[RDMA_DRIVER_EFA] = { "efa", "efa_" },
	[RDMA_DRIVER_SIW] = { "siw", "siw" },
	[RDMA_DRIVER_ERDMA] = { "erdma", "erdma_" },
	[KABI_DRIVER_MANA] = { "mana", "mana_" },
	[KABI_DRIVER_IONIC] = { "ionic", "ionic_" },
};

const char *driver_table_find_provider(const struct verbs_sysfs_dev *dev)
{
	if (dev->driver_id != RDMA_DRIVER_UNKNOWN)
		return dev->driver_id < ARRAY_SIZE(driver_table)
			       ? driver_table[dev->driver_id].provider
			       : nullptr;
	for (const struct driver_table_entry *entry = driver_table;
	     entry < driver_table + ARRAY_SIZE(driver_table); entry++)
		if (entry->prefix &&
		    !strncmp(dev->ibdev_name, entry->prefix, strlen(entry->prefix)))
			return entry->provider;
	return nullptr;
}

bool driver_table_has_provider(const char *provider)
{
	for (size_t i = 0; i < ARRAY_SIZE(driver_table); i++)
		if (driver_table[i].provider && !strcmp(driver_table[i].provider, provider))
			return true;
	return false;
}
