/* The kernel's header, and the constants added to it after Linux 6.1. */
#ifndef INFINIBAND_IB_USER_IOCTL_VERBS_H
#define INFINIBAND_IB_USER_IOCTL_VERBS_H

#include <rdma/ib_user_ioctl_verbs.h>

/* Macros, so that they do not conflict with the equal enumerators of a newer kernel header. */
#define IB_UVERBS_CORE_SUPPORT_ROBUST_UDATA (1 << 1)

#define IB_UVERBS_ACCESS_FLUSH_GLOBAL (1 << 8)
#define IB_UVERBS_ACCESS_FLUSH_PERSISTENT (1 << 9)

#define RDMA_DRIVER_MANA 20
#define RDMA_DRIVER_IONIC 21

#define IB_UVERBS_BUFFER_TYPE_DMABUF 0
#define IB_UVERBS_BUFFER_TYPE_VA 1

#define IB_UVERBS_COMP_CNTR_ENTRY_COMP 0
#define IB_UVERBS_COMP_CNTR_ENTRY_ERR 1
#define IB_UVERBS_COMP_CNTR_MODIFY_OP_SET 0
#define IB_UVERBS_COMP_CNTR_MODIFY_OP_INC 1

#define IB_UVERBS_QP_ATTACH_COMP_CNTR_OP_SEND (1 << 0)
#define IB_UVERBS_QP_ATTACH_COMP_CNTR_OP_RECV (1 << 1)
#define IB_UVERBS_QP_ATTACH_COMP_CNTR_OP_RDMA_READ (1 << 2)
#define IB_UVERBS_QP_ATTACH_COMP_CNTR_OP_REMOTE_RDMA_READ (1 << 3)
#define IB_UVERBS_QP_ATTACH_COMP_CNTR_OP_RDMA_WRITE (1 << 4)
#define IB_UVERBS_QP_ATTACH_COMP_CNTR_OP_REMOTE_RDMA_WRITE (1 << 5)

#endif
