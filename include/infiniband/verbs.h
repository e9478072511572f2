/*
 * The RDMA verbs interface, one header per object type. Unless a declaration states otherwise:
 *
 * - A function that returns a pointer fails with NULL and errno. One of type int returns 0 or
 *   a positive errno value. EOPNOTSUPP means that the device or its provider lacks the feature.
 * - The caller owns what it creates, and releases an object before those that it depends on.
 *   An object whose release fails is still valid. Attribute structs are not used after the call.
 * - Any thread may call any function, but not on an object that another thread is releasing.
 * - A comp_mask selects the optional fields that are set. Where none is defined, it must be 0.
 */
#ifndef INFINIBAND_VERBS_H
#define INFINIBAND_VERBS_H

#include <infiniband/verbs/ah.h>
#include <infiniband/verbs/context.h>
#include <infiniband/verbs/counters.h>
#include <infiniband/verbs/cq.h>
#include <infiniband/verbs/cq_ex.h>
#include <infiniband/verbs/device.h>
#include <infiniband/verbs/dm.h>
#include <infiniband/verbs/event.h>
#include <infiniband/verbs/flow.h>
#include <infiniband/verbs/mr.h>
#include <infiniband/verbs/pd.h>
#include <infiniband/verbs/port.h>
#include <infiniband/verbs/qp.h>
#include <infiniband/verbs/qp_ex.h>
#include <infiniband/verbs/srq.h>
#include <infiniband/verbs/wq.h>
#include <infiniband/verbs/wr.h>

#endif
