/*
 * The opcodes of gfx6 and gfx7, one table for each encoding, indexed by opcode number. Mnemonics
 * and operand orders are those of LLVM's assembler.
 */
#ifndef DISASSEMBLER_OPCODES_H
#define DISASSEMBLER_OPCODES_H

#include <stdint.h>

enum gcn_opcode_flags : uint8_t {
	GCN_GFX6_ONLY = 1 << 0,
	GCN_GFX7_ONLY = 1 << 1,
	GCN_NO_SUFFIX = 1 << 2, /* the 32-bit encoding is written without "_e32" */
};

struct gcn_opcode {
	char mnemonic[27]; /* empty if the opcode is unassigned */
	/*
	 * The operands, separated by spaces. Each is the letter of one of the encoding's fields,
	 * then the register count if that is fixed: "D2 A1" is a pair in D and one register in A.
	 */
	char operands[20];
	uint8_t flags;
};

/* gcn_valu_opcodes has VOP3's numbering, in which VOPC starts at 0. */
constexpr int GCN_VOP2_BASE = 0x100;
constexpr int GCN_VOP3_BASE = 0x140;
constexpr int GCN_VOP1_BASE = 0x180;

extern const struct gcn_opcode gcn_sop2_opcodes[128], gcn_sopk_opcodes[32], gcn_sop1_opcodes[256],
	gcn_sopc_opcodes[128], gcn_sopp_opcodes[128], gcn_smrd_opcodes[32], gcn_valu_opcodes[512],
	gcn_vintrp_opcodes[4], gcn_exp_opcodes[1], gcn_ds_opcodes[256], gcn_flat_opcodes[128],
	gcn_mubuf_opcodes[128], gcn_mtbuf_opcodes[8], gcn_mimg_opcodes[128];

#endif
