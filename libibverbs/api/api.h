/*
 * The current verbs API. A symbol that also exists in IBVERBS_1.0 is defined as verbs_NAME and
 * bound to IBVERBS_1.1; internal calls to the public name resolve directly to that definition.
 */
#ifndef API_API_H
#define API_API_H

#include "diagnostics/interceptor.h"
#include "provider/context.h"

#define CURRENT(name) ABI_BIND(verbs_##name, "ibv_" #name "@@IBVERBS_1.1")

/* The size that the exported ibv_query_port() writes: ibv_port_attr through `flags`. */
#define LEGACY_PORT_ATTR_SIZE offsetofend(struct ibv_port_attr, flags)

/* Installed in struct verbs_context, and called by the public header's inline functions. */
struct ibv_cq_ex *verbs_create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr);
int verbs_query_port_sized(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr,
			   size_t size);

/* Exported through compat10/, because 1.0 and 1.1 programs use the same symbol version. */
struct ibv_comp_channel *verbs_create_comp_channel(struct ibv_context *context);
int verbs_destroy_comp_channel(struct ibv_comp_channel *channel);

/* The type of object in an event's `element`. */
enum event_element_type { ELEMENT_PORT, ELEMENT_CQ, ELEMENT_QP, ELEMENT_SRQ, ELEMENT_WQ };
enum event_element_type verbs_get_event_element_type(enum ibv_event_type type);

/* Adds `count` acknowledged events to `*counter`, and wakes a thread blocked in a destroy verb. */
void verbs_ack_events(pthread_mutex_t *mutex, pthread_cond_t *cond, uint32_t *counter,
		      uint32_t count);

/*
 * Finds the `index` of the entry on `port` that matches `gid` and `is_roce_v2`.
 */
int verbs_find_gid(struct ibv_context *context, uint8_t port, const union ibv_gid *gid,
		   bool is_roce_v2, uint32_t *index);

/* Exported, but in no public header. */
int ibv_dontfork_range(void *base, size_t size);
int ibv_dofork_range(void *base, size_t size);

#endif
