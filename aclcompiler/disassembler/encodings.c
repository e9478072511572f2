#include "disassembler/encodings.h"

#include "internal/util.h"

#define OPERAND(letter, ...) [(letter) - 'A'] = { __VA_ARGS__ }
#define FLAG(bit, keyword) { FIELD_FLAG, bit, 1, keyword }

typedef const struct gcn_field operand_fields['Z' - 'A' + 1];

/* SOP2, SOP1 and SOPC */
static operand_fields salu_operands = {
	OPERAND('A', FIELD_SOURCE, 0, 8),
	OPERAND('B', FIELD_SOURCE, 8, 8),
	OPERAND('D', FIELD_SOURCE, 16, 7),
};

static operand_fields sopk_operands = {
	OPERAND('D', FIELD_SOURCE, 16, 7),   OPERAND('H', FIELD_HWREG, 0, 16),
	OPERAND('I', FIELD_HEX, 0, 16),	     OPERAND('J', FIELD_BRANCH, 0, 16),
	OPERAND('K', FIELD_LITERAL, 32, 32),
};

static operand_fields sopp_operands = {
	OPERAND('I', FIELD_DECIMAL, 0, 16),
	OPERAND('J', FIELD_BRANCH, 0, 16),
	OPERAND('M', FIELD_MESSAGE, 0, 16),
	OPERAND('W', FIELD_WAITCNT, 0, 16),
};

static operand_fields smrd_operands = {
	OPERAND('A', FIELD_SGPR_DIV2, 9, 6),
	OPERAND('D', FIELD_SOURCE, 15, 7),
	OPERAND('O', FIELD_SMRD_OFFSET, 0, 9),
};

/*
 * VOP2 and VOP1. The vector ALU's encodings share their opcode rows, and so their letters: E is a
 * scalar result, S a carry-out, C the third source or a carry-in, and L a lane number.
 */
static operand_fields vop2_operands = {
	OPERAND('A', FIELD_SOURCE, 0, 9),  OPERAND('B', FIELD_VGPR, 9, 8),
	OPERAND('C', FIELD_VCC),	   OPERAND('D', FIELD_VGPR, 17, 8),
	OPERAND('E', FIELD_SOURCE, 17, 7), OPERAND('K', FIELD_LITERAL, 32, 32),
	OPERAND('L', FIELD_SOURCE, 9, 8),  OPERAND('S', FIELD_VCC),
};

static operand_fields vopc_operands = {
	OPERAND('A', FIELD_SOURCE, 0, 9),
	OPERAND('B', FIELD_VGPR, 9, 8),
	OPERAND('E', FIELD_VCC),
};

static operand_fields vop3_operands = {
	OPERAND('A', FIELD_VOP3_SOURCE, 32, 9), OPERAND('B', FIELD_VOP3_SOURCE, 41, 9),
	OPERAND('C', FIELD_VOP3_SOURCE, 50, 9), OPERAND('D', FIELD_VGPR, 0, 8),
	OPERAND('E', FIELD_SOURCE, 0, 7),	OPERAND('L', FIELD_SOURCE, 41, 9),
	OPERAND('S', FIELD_VOP3B_SDST, 8, 7),
};

static const struct gcn_field vop3_modifiers[] = {
	FLAG(11, "clamp"),
	{ FIELD_OMOD, 59, 2, "" },
	{},
};

static operand_fields vintrp_operands = {
	OPERAND('A', FIELD_VGPR, 0, 8),
	OPERAND('D', FIELD_VGPR, 18, 8),
	OPERAND('P', FIELD_INTERP_PARAMETER, 0, 8),
	OPERAND('T', FIELD_ATTRIBUTE, 8, 8),
};

static operand_fields exp_operands = { OPERAND('T', FIELD_EXPORT, 4, 6) };

static const struct gcn_field exp_modifiers[] = {
	FLAG(11, "done"),
	FLAG(10, "compr"),
	FLAG(12, "vm"),
	{},
};

static operand_fields ds_operands = {
	OPERAND('A', FIELD_VGPR, 32, 8),
	OPERAND('B', FIELD_VGPR, 40, 8),
	OPERAND('C', FIELD_VGPR, 48, 8),
	OPERAND('D', FIELD_VGPR, 56, 8),
	OPERAND('O', FIELD_DECIMAL, 0, 16, "offset:"),
	OPERAND('P', FIELD_DECIMAL, 0, 8, "offset0:"),
	OPERAND('Q', FIELD_DECIMAL, 8, 8, "offset1:"),
};

static const struct gcn_field ds_modifiers[] = { FLAG(17, "gds"), {} };

static operand_fields flat_operands = {
	OPERAND('A', FIELD_VGPR, 32, 8),
	OPERAND('B', FIELD_VGPR, 40, 8),
	OPERAND('D', FIELD_VGPR, 56, 8),
	OPERAND('R', FIELD_FLAT_RETURN, 56, 8),
};

static const struct gcn_field flat_modifiers[] = {
	FLAG(16, "glc"),
	FLAG(17, "slc"),
	FLAG(55, "tfe"),
	{},
};

#define BUFFER_ADDRESS_OPERANDS                                                        \
	OPERAND('A', FIELD_BUFFER_INDEX, 32, 8), OPERAND('R', FIELD_SGPR_DIV4, 48, 5), \
		OPERAND('S', FIELD_SOURCE, 56, 8)
#define BUFFER_MODIFIERS                                          \
	FLAG(13, "idxen"), FLAG(12, "offen"), FLAG(15, "addr64"), \
		{ FIELD_DECIMAL, 0, 12, "offset:" }, FLAG(14, "glc"), FLAG(54, "slc")

static operand_fields mubuf_operands = {
	BUFFER_ADDRESS_OPERANDS,
	OPERAND('D', FIELD_MUBUF_DATA, 40, 8),
};

static const struct gcn_field mubuf_modifiers[] = {
	BUFFER_MODIFIERS,
	FLAG(16, "lds"),
	FLAG(55, "tfe"),
	{},
};

static operand_fields mtbuf_operands = {
	BUFFER_ADDRESS_OPERANDS,
	OPERAND('D', FIELD_BUFFER_DATA, 40, 8),
};

static const struct gcn_field mtbuf_modifiers[] = {
	{ FIELD_BUFFER_FORMAT, 19, 7, "format:" },
	BUFFER_MODIFIERS,
	FLAG(55, "tfe"),
	{},
};

/* The instruction does not give the number of address registers: rows have the minimum. */
static operand_fields mimg_operands = {
	OPERAND('A', FIELD_VGPR, 32, 8),	OPERAND('D', FIELD_IMAGE_DATA, 40, 8),
	OPERAND('G', FIELD_GATHER_DATA, 40, 8), OPERAND('R', FIELD_SGPR_DIV4, 48, 5),
	OPERAND('S', FIELD_SGPR_DIV4, 53, 5),
};

static const struct gcn_field mimg_modifiers[] = {
	{ FIELD_HEX, 8, 4, "dmask:" },
	FLAG(12, "unorm"),
	FLAG(13, "glc"),
	FLAG(25, "slc"),
	FLAG(15, "r128"),
	FLAG(16, "tfe"),
	FLAG(17, "lwe"),
	FLAG(14, "da"),
	{},
};

/* The first match applies: short prefixes reserve their highest opcodes for the longer ones. */
static const struct gcn_encoding encodings[] = {
	{ 0xfe010000, 0x7e000000, 4, 9, 7, gcn_valu_opcodes + GCN_VOP1_BASE, vop2_operands,
	  .suffix = "_e32" },
	{ 0xfe000000, 0x7c000000, 4, 17, 8, gcn_valu_opcodes, vopc_operands, .suffix = "_e32" },
	{ 0x80000000, 0x00000000, 4, 25, 6, gcn_valu_opcodes + GCN_VOP2_BASE, vop2_operands,
	  .suffix = "_e32" },
	{ 0xff800000, 0xd2800000, 8, 17, 6, gcn_valu_opcodes + GCN_VOP3_BASE, vop3_operands,
	  vop3_modifiers },
	{ 0xfc000000, 0xd0000000, 8, 17, 9, gcn_valu_opcodes, vop3_operands, vop3_modifiers,
	  "_e64" },
	{ 0xff800000, 0xbf800000, 4, 16, 7, gcn_sopp_opcodes, sopp_operands },
	{ 0xff800000, 0xbf000000, 4, 16, 7, gcn_sopc_opcodes, salu_operands },
	{ 0xff800000, 0xbe800000, 4, 8, 8, gcn_sop1_opcodes, salu_operands },
	{ 0xf0000000, 0xb0000000, 4, 23, 5, gcn_sopk_opcodes, sopk_operands },
	{ 0xc0000000, 0x80000000, 4, 23, 7, gcn_sop2_opcodes, salu_operands },
	{ 0xf8000000, 0xc0000000, 4, 22, 5, gcn_smrd_opcodes, smrd_operands },
	{ 0xfc000000, 0xc8000000, 4, 16, 2, gcn_vintrp_opcodes, vintrp_operands },
	{ 0xfc000000, 0xd8000000, 8, 18, 8, gcn_ds_opcodes, ds_operands, ds_modifiers },
	{ 0xfc000000, 0xdc000000, 8, 18, 7, gcn_flat_opcodes, flat_operands, flat_modifiers },
	{ 0xfc000000, 0xe0000000, 8, 18, 7, gcn_mubuf_opcodes, mubuf_operands, mubuf_modifiers },
	{ 0xfc000000, 0xe8000000, 8, 16, 3, gcn_mtbuf_opcodes, mtbuf_operands, mtbuf_modifiers },
	{ 0xfc000000, 0xf0000000, 8, 18, 7, gcn_mimg_opcodes, mimg_operands, mimg_modifiers },
	{ 0xfc000000, 0xf8000000, 8, 0, 0, gcn_exp_opcodes, exp_operands, exp_modifiers },
};

const struct gcn_encoding *gcn_find_encoding(uint32_t first_word)
{
	for (size_t i = 0; i < ARRAY_SIZE(encodings); i++)
		if ((first_word & encodings[i].mask) == encodings[i].value)
			return &encodings[i];
	return nullptr;
}
