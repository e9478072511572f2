/* Old names for the kernel's path record. New code includes <rdma/ib_user_sa.h>. */
#ifndef INFINIBAND_SA_KERN_ABI_H
#define INFINIBAND_SA_KERN_ABI_H

#include <rdma/ib_user_sa.h>

#define ibv_kern_path_rec ib_user_path_rec
#define ib_kern_path_rec ib_user_path_rec

#endif
