/* Files with the layout and the quirks of those that AMD's drivers made. Each has a kernel "k". */
#ifndef TESTS_ACLCOMPILER_FIXTURES_H
#define TESTS_ACLCOMPILER_FIXTURES_H

#include <stddef.h>

struct bytes {
	char *data;
	size_t size;
};

enum fixture {
	FIXTURE_CAL,	    /* 2.1, ELF32, Pitcairn: text metadata, and an ELF for each kernel */
	FIXTURE_OLD_HSAIL,  /* 3.0, Tonga: 216-byte metadata, and a blob for each kernel */
	FIXTURE_HSAIL,	    /* 3.1, Fiji under the id of an old driver: an HSA code object */
	FIXTURE_HSAIL32,    /* ELF32, Bonaire: 164-byte metadata */
	FIXTURE_X86,	    /* 2.1: symbols of no size, and the metadata in the inner object */
	FIXTURE_NO_KERNELS, /* a symbol in a section that is not there */
	FIXTURE_COUNT
};

/* The caller frees the data. */
struct bytes fixture_make(enum fixture which);

/*
 * A file of AMD's 2012 driver for Tahiti, whose kernel "k" has `tokens` beside its code. Unless
 * they are empty, "k2" has `other_tokens`, and constant buffer 2 has `data`.
 */
struct bytes fixture_make_tokens_file(struct bytes tokens, struct bytes other_tokens,
				      struct bytes data);

#endif
