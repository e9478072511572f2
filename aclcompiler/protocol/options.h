/* Build options. */
#ifndef PROTOCOL_OPTIONS_H
#define PROTOCOL_OPTIONS_H

#include "base/bytes.h"
#include "target/target.h"

constexpr unsigned int OPTIONS_MAX_SIZE = 1u << 20;

/* Stored IR contains these values, so they never change. */
enum {
	OPTION_FINITE_ONLY = 1 << 0,
	OPTION_UNSAFE_MATH = 1 << 1,
	OPTION_FLUSH_DENORMALS = 1 << 2,
	OPTION_UNOPTIMISED = 1 << 3,
	OPTION_EXACT_SQRT = 1 << 4,
	OPTION_DEBUG = 1 << 5,
	OPTION_SPIR = 1 << 6, /* -x spir */
	OPTION_NO_WARNINGS = 1 << 8,
	OPTION_WAVE32 = 1 << 9,
	OPTION_WAVE64 = 1 << 10,
	OPTION_CU_MODE = 1 << 11,
	OPTION_WGP_MODE = 1 << 12,
	OPTION_XNACK_ON = 1 << 13,
	OPTION_XNACK_OFF = 1 << 14,
	OPTION_POINTERS_32 = 1 << 15,
	OPTION_POINTERS_64 = 1 << 16,
	OPTION_PREPROCESS = 1 << 17,
	OPTION_SYNTAX_ONLY = 1 << 18,
	OPTION_LIST_HEADERS = 1 << 19,
	OPTION_CXX = 1 << 20, /* -x clc++ */
	OPTION_NO_AVX = 1 << 21,
	OPTION_NO_SIGNED_ZEROS = 1 << 26,
	OPTION_EXPLICIT_LEVEL = 1 << 27,
	OPTION_BELOW_O3 = 1 << 28,
	OPTION_BELOW_O2 = 1 << 29,
	OPTION_OPTIMISE_SIZE = 1 << 30,

	/* The intersection of two levels' flags is the higher level. */
	OPTIONS_LEVEL = OPTION_BELOW_O3 | OPTION_BELOW_O2 | OPTION_OPTIMISE_SIZE,
	/* The compile stops in the front end. */
	OPTIONS_FRONTEND_ONLY = OPTION_PREPROCESS | OPTION_SYNTAX_ONLY,
	OPTIONS_SUBTARGET = OPTION_WAVE32 | OPTION_WAVE64 | OPTION_CU_MODE | OPTION_WGP_MODE |
			    OPTION_XNACK_ON | OPTION_XNACK_OFF | OPTION_NO_AVX,
};

struct options {
	unsigned flags;
	char level;		 /* '0' to '3', or 's' */
	unsigned standard;	 /* 120 for OpenCL C 1.2 */
	uint32_t keep, drop;	 /* -fbin-X and -fno-bin-X, with a bit for each compDeviceCaps */
	const char *source_name; /* points into `argv` */
	struct buffer argv;	 /* each argument is followed by a NUL */
	struct buffer clang;	 /* the arguments for clang, likewise */
};

/* Appends diagnostics to `log`. The caller frees `options` even after a failure. */
acl_error options_parse(struct span text, struct options *options, struct buffer *log);
void options_free(struct options *options);

/* Whether `argument` is an option of AMD's compiler that is accepted only with a warning. */
bool options_has_no_effect(struct span argument);

/* Returns ACL_INVALID_OPTION, with the reason in `log`, if `target` cannot obey `flags`. */
acl_error options_check_target(unsigned flags, const aclTargetInfo *target, struct buffer *log);

#endif
