/* Steps for the public verbs. Each runs with success and with errors from the provider. */
#ifndef PARITY_VERBS_H
#define PARITY_VERBS_H

#include "scenario.h"

/* A caller's struct, which the library must pass to the provider unmodified. */
#define INPUT_STRUCT alloc_patterned("input", 512)

/* The provider returns a `type` that is filled with poison. */
#define STEP_CREATE(type, call, verb, ...)       \
	STEP_WITH_ERRORS(#verb) {                \
		DECLARE_POISONED(type, created); \
		provider.object = created;       \
		if (call(verb, __VA_ARGS__))     \
			DUMP_OBJECT(created);    \
	}

#define STEP_VERB(call, verb, ...)       \
	STEP_WITH_ERRORS(#verb) {        \
		call(verb, __VA_ARGS__); \
	}

#endif
