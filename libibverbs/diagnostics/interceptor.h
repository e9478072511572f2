/* Wraps a context's provider operations if UNDERSTUDY_EXPLAIN or UNDERSTUDY_TRACE is set. */
#ifndef DIAGNOSTICS_INTERCEPTOR_H
#define DIAGNOSTICS_INTERCEPTOR_H

#include "diagnostics/object_tracker.h"
#include "provider/context.h"

struct interceptor {
	struct provider_ops provider_ops;
	struct object_tracker tracker;
};

/* Call after the provider has installed its operations. Closing `context` frees the interceptor. */
void interceptor_attach(struct ibv_context *context);

static inline const struct provider_ops *
interceptor_get_provider_ops(const struct ibv_context *context)
{
	const struct verbs_ex_private *private = get_context_private(context);

	return private->interceptor ? &private->interceptor->provider_ops : &private->ops;
}

#endif
