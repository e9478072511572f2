/* Bounds the rdma-core release of a provider set by the symbols inside its files. */
#ifndef PROVIDER_RELEASE_RANGE_H
#define PROVIDER_RELEASE_RANGE_H

/* Both bounds are inclusive. */
struct release_range {
	unsigned int first, last;
};

/* Returns the supported releases that could have built the providers with `abi` in `directory`. */
struct release_range release_range_detect(const char *directory, const char *abi);

/* Returns true if the library `name` in `directory` defines or imports the private `abi`. */
bool release_range_has_abi(const char *directory, const char *name, const char *abi);

#endif
