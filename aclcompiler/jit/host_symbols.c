#include "jit/host_symbols.h"

#include <math.h>

#include "internal/util.h"
#include "jit/printf.h"
#include "worker/backend/x86/object.h"

#define IMPORT(name) { #name, (void *)name },
#define IMPORT_DOUBLE_AND_FLOAT(name) IMPORT(name) IMPORT(name##f)

uintptr_t jit_find_host_function(const char *name)
{
	static const struct {
		const char *name;
		void *address;
	} imports[] = { { CPU_PRINTF, (void *)jit_printf },
			CPU_LIBC_IMPORTS(IMPORT) CPU_LIBM_IMPORTS(IMPORT_DOUBLE_AND_FLOAT) };

	for (size_t i = 0; i < ARRAY_SIZE(imports); i++)
		if (strcmp(imports[i].name, name) == 0)
			return (uintptr_t)imports[i].address;
	return 0;
}

#ifdef __x86_64__
#include <sys/platform/x86.h>

#define HAS CPU_FEATURE_ACTIVE

/* Each processor is identified by the newest extensions that LLVM selects for it. */
bool jit_is_processor_supported(struct span name)
{
	const struct {
		const char *names;
		bool is_supported;
	} processors[] = {
		{ "generic k8 opteron athlon64 athlon-fx", true },
		{ "prescott nocona k8-sse3 opteron-sse3 athlon64-sse3", HAS(SSE3) },
		{ "core2", HAS(SSSE3) },
		{ "atom", HAS(SSSE3) && HAS(MOVBE) },
		{ "penryn", HAS(SSE4_1) },
		{ "corei7 nehalem westmere", HAS(SSE4_2) && HAS(POPCNT) },
		{ "corei7-avx", HAS(AVX) },
		{ "core-avx-i", HAS(AVX) && HAS(F16C) },
		{ "core-avx2", HAS(AVX2) && HAS(FMA) && HAS(BMI2) },
		{ "amdfam10 barcelona", HAS(SSE4A) },
		{ "btver1", HAS(SSE4A) && HAS(SSSE3) },
		{ "bdver1", HAS(XOP) },
		{ "bdver2", HAS(XOP) && HAS(FMA) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(processors); i++)
		if (span_is_listed(name, processors[i].names))
			return processors[i].is_supported;
	return false;
}
#else
bool jit_is_processor_supported(struct span name)
{
	return false;
}
#endif
