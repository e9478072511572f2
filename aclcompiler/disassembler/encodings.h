/* Bit layouts of the gfx6 and gfx7 encodings: the "Microcode Formats" chapter of AMD's manuals. */
#ifndef DISASSEMBLER_ENCODINGS_H
#define DISASSEMBLER_ENCODINGS_H

#include "disassembler/opcodes.h"

/* Determines how a field's value is printed. */
enum gcn_field_kind : uint8_t {
	FIELD_ABSENT,
	/* Registers and constants */
	FIELD_SOURCE,	    /* an SGPR, special register, constant or, with 9 bits, VGPR */
	FIELD_VOP3_SOURCE,  /* the same, with ABS and NEG applied */
	FIELD_VOP3B_SDST,   /* an SGPR pair that takes the bits of ABS and CLAMP */
	FIELD_VGPR,	    /* a VGPR number */
	FIELD_SGPR_DIV2,    /* an SGPR number divided by 2 */
	FIELD_SGPR_DIV4,    /* an SGPR number divided by 4 */
	FIELD_VCC,	    /* implicit: it has no bits */
	FIELD_LITERAL,	    /* the second word */
	FIELD_SMRD_OFFSET,  /* OFFSET and IMM */
	FIELD_BUFFER_DATA,  /* a VGPR; depends on TFE */
	FIELD_MUBUF_DATA,   /* a VGPR; depends on TFE and LDS */
	FIELD_BUFFER_INDEX, /* VADDR; depends on OFFEN, IDXEN and ADDR64 */
	FIELD_IMAGE_DATA,   /* a VGPR; depends on DMASK and TFE */
	FIELD_GATHER_DATA,  /* a VGPR; depends on TFE */
	FIELD_FLAT_RETURN,  /* a VGPR, written only with GLC */
	/* Immediates */
	FIELD_DECIMAL,
	FIELD_HEX,
	FIELD_BRANCH,
	FIELD_WAITCNT,
	FIELD_HWREG,
	FIELD_MESSAGE,
	FIELD_ATTRIBUTE,
	FIELD_INTERP_PARAMETER,
	FIELD_EXPORT, /* the target and the four sources */
	/* Only for modifiers */
	FIELD_FLAG,
	FIELD_OMOD,
	FIELD_BUFFER_FORMAT,
};

struct gcn_field {
	enum gcn_field_kind kind;
	uint8_t offset, width; /* in bits; the second word starts at 32 */
	/* Makes the field a modifier: it follows this text, and is omitted if it is zero. */
	const char *keyword;
};

struct gcn_encoding {
	uint32_t mask, value; /* identify the encoding in the first word */
	uint8_t size;	      /* in bytes, without a literal */
	uint8_t opcode_offset, opcode_width;
	const struct gcn_opcode *opcodes;
	const struct gcn_field *operands;  /* indexed by letter - 'A' */
	const struct gcn_field *modifiers; /* null, or terminated by FIELD_ABSENT */
	const char *suffix;		   /* of the mnemonic; may be null */
};

/* Returns null if `first_word` has a reserved encoding. */
const struct gcn_encoding *gcn_find_encoding(uint32_t first_word);

static inline uint32_t gcn_extract_bits(uint64_t bits, unsigned offset, unsigned width)
{
	return bits >> offset & ((1ull << width) - 1);
}

#endif
