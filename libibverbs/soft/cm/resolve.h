/* Binding, listening, and resolving addresses and routes. Each returns 0 or an errno value. */
#ifndef SOFT_CM_RESOLVE_H
#define SOFT_CM_RESOLVE_H

#include "soft/cm/state.h"

int cm_bind(struct cm_id *id, const union cm_address *address);
int cm_listen(struct cm_id *id);
int cm_set_reusable(struct cm_id *id, bool is_reusable);

/* `source` has the family 0 if the caller gave none. */
int cm_resolve_address(struct cm_id *id, const union cm_address *source,
		       const union cm_address *destination, uint32_t timeout_ms);
int cm_resolve_route(struct cm_id *id);

/* Continues after the timer of an id in CM_ADDRESS_QUERY expires. */
void cm_resolve_process_timeout(struct cm_id *id);

#endif
