/*
 * Generates a kernel that executes many forms of instructions on seeded values, and runs it.
 *
 * A pattern is one statement, in which {a,b} expands to each alternative. An upper-case letter is a
 * register. R is the result, of the mnemonic's first type. A to G have its last type, or u32 if
 * followed by "'"; a b1 is the sign of the s32. M is an address that holds A.
 */
#ifndef TESTS_ACLCOMPILER_BRIG_FORMS_H
#define TESTS_ACLCOMPILER_BRIG_FORMS_H

#include "../cpu/program.h"
#include "base/bytes.h"

constexpr size_t FORM_MAX_COUNT = 512;

enum value_kind { KIND_INTEGER, KIND_F16, KIND_F32, KIND_F64, KIND_COUNT };

/*
 * The bits of the registers A to G. A, B and C are arbitrary, but never a signalling NaN.
 * For integers, D is a divisor, E and F have 23 bits, and G is at most 15. For floats, D is from
 * 0.25 to 100.
 */
struct inputs {
	uint64_t values[KIND_COUNT][8];
};

struct result {
	uint64_t value[2];  /* R */
	uint64_t memory[2]; /* at M, afterwards */
};

struct type {
	char letter; /* b, s, u or f; 0 if there is no type */
	unsigned bit_count;
};

struct form {
	char statement[96];
	struct type type, source_type;
};

/* The module has one kernel, `k(input, output)`. Work-item i writes output[i][form index]. */
struct form_program {
	struct form forms[FORM_MAX_COUNT];
	size_t form_count, item_count;
	struct inputs *inputs;
	struct buffer text;
};

/* `patterns` is null-terminated. */
struct form_program *form_program_create(const char *const *patterns, size_t item_count,
					 uint64_t seed);
void form_program_destroy(struct form_program *program);

/* The caller frees the results. */
struct result *form_program_allocate_results(const struct form_program *program);
struct result *form_program_run(const struct form_program *program, const char *chip);

enum value_kind get_value_kind(struct type type);
long double decode_float(uint64_t bits, unsigned bit_count);

/* Prints the first mismatch of each form, and returns the number of forms that have one. */
size_t form_program_count_mismatches(const struct form_program *program,
				     const struct result *actual, const struct result *expected);

/* A binary for `chip` of x86-64, or for the host if that is null. */
aclBinary *create_hsail_binary(const char *chip, const char *text);

/* Pattern lists, by their reference: gccbrig, or the host's C arithmetic and <fenv.h>. */
extern const char *const gccbrig_patterns[], *const host_patterns[];

#endif
