/* The representations of a program: the nodes of the graph in protocol/conversions.def. */
#ifndef PROTOCOL_REPRESENTATION_H
#define PROTOCOL_REPRESENTATION_H

#include "bif/symbol_kinds.h"

enum representation {
	REPR_NONE,
	REPR_SOURCE,
	REPR_SPIRV,
	REPR_SPIR, /* text or bitcode */
	REPR_IR,   /* text or bitcode, not yet optimised */
	REPR_LOWERED,
	REPR_ASSEMBLY,
	REPR_CODE,
	REPR_HSAIL,
	REPR_BRIG,
	REPR_AMDIL_TEXT,
	REPR_AMDIL_TOKENS,
	REPR_COUNT
};

struct representation_info {
	const char *name;
	aclType type, other_type; /* the public types that select it */
	aclSections section;
	enum symbol_kind symbol; /* SYMBOL_NONE if it fills the whole section */
	compDeviceCaps save_cap; /* keeps it as an intermediate result; 0 if nothing does */
	bool is_amd_language;	 /* a compile that cannot read it starts from another input */
};

extern const struct representation_info representations[REPR_COUNT];

/* Returns REPR_NONE for ACL_TYPE_DEFAULT, and for a type that is not a program. */
enum representation representation_from_type(aclType type);

/* Returns a null span if `bif` does not contain `representation`. */
struct span representation_get_bytes(const struct bif *bif, enum representation representation);
acl_error representation_set_bytes(struct bif *bif, enum representation representation,
				   struct span bytes);

/* The name under which the HSAIL text of a whole program is stored, as by AMD's compiler. */
#define HSAIL_PROGRAM_NAME "main"

#define BITCODE_MAGIC "BC\xc0\xde"

static inline bool is_bitcode(struct span bytes)
{
	return span_has_prefix(bytes, BITCODE_MAGIC) || span_has_prefix(bytes, "\xde\xc0\x17\x0b");
}

static inline bool is_amdil(enum representation representation)
{
	return representation == REPR_AMDIL_TEXT || representation == REPR_AMDIL_TOKENS;
}

static inline bool is_hsail(enum representation representation)
{
	return representation == REPR_HSAIL || representation == REPR_BRIG;
}

static inline bool is_llvm_text_type(aclType type)
{
	return type == ACL_TYPE_LLVMIR_TEXT || type == ACL_TYPE_SPIR_TEXT;
}

#endif
