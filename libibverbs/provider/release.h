/* Detects the rdma-core release of a provider. */
#ifndef PROVIDER_RELEASE_H
#define PROVIDER_RELEASE_H

#include <internal/diagnosis.h>

/* Returns true if `abi`, the ABI suffix of the provider `file`, is known. Else fills `diagnosis`.
 */
bool release_check_abi(const char *file, const char *abi, struct diagnosis *diagnosis);

/*
 * Returns the release whose layouts the provider `file` has. It uses IBVERBS_PRIVATE_`abi`, which
 * must be known. If the release is ambiguous or unsupported, returns 0 and fills `diagnosis`, which
 * may be NULL.
 */
unsigned int release_detect(const char *file, const char *abi, struct diagnosis *diagnosis);

#endif
