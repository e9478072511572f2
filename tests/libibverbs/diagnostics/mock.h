/*
 * A provider linked into the test, for behaviour that only adapters have. It needs no kernel
 * device.
 */
#ifndef TESTS_DIAGNOSTICS_MOCK_H
#define TESTS_DIAGNOSTICS_MOCK_H

#include "provider/context.h"

/* Operations that are NULL in `ops` are unsupported. Close the result with ibv_close_device(). */
struct ibv_context *mock_open(const char *name, struct provider_ops ops);

#endif
