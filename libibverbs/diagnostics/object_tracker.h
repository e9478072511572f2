/* Tracks a context's objects and their dependencies, which the kernel's EBUSY does not identify. */
#ifndef DIAGNOSTICS_OBJECT_TRACKER_H
#define DIAGNOSTICS_OBJECT_TRACKER_H

#include "diagnostics/call.h"

struct object_tracker {
	pthread_mutex_t lock;
	void *tree;
	size_t counts[FORMAT_COUNT];
};

void object_tracker_init(struct object_tracker *tracker);
void object_tracker_destroy(struct object_tracker *tracker);

/* These update the tracker of call->context. */
void object_tracker_begin_call(struct call *call);
void object_tracker_end_call(struct call *call);

size_t object_tracker_get_count(struct ibv_context *context, enum format kind);

/*
 * Appends, for example, "2 QPs (qp_num 17, 18), 1 AH" to `text`. Returns false if no tracked object
 * depends on `object`.
 */
bool object_tracker_list_dependents(struct ibv_context *context, const void *object,
				    struct text *text);

#endif
