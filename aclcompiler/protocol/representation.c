#include "protocol/representation.h"

#include "bif/cal.h"

const struct representation_info representations[REPR_COUNT] = {
	[REPR_SOURCE] = { "source", ACL_TYPE_OPENCL, ACL_TYPE_SOURCE, aclSOURCE, SYMBOL_NONE },
	[REPR_SPIRV] = { "SPIR-V", ACL_TYPE_SPIRV_BINARY, 0, aclSPIRV, SYMBOL_NONE },
	[REPR_SPIR] = { "SPIR", ACL_TYPE_SPIR_BINARY, ACL_TYPE_SPIR_TEXT, aclSPIR, SYMBOL_NONE },
	[REPR_IR] = { "LLVM IR", ACL_TYPE_LLVMIR_BINARY, ACL_TYPE_LLVMIR_TEXT, aclLLVMIR,
		      SYMBOL_NONE, capSaveLLVMIR },
	[REPR_LOWERED] = { "CG stage", ACL_TYPE_CG, 0, aclCODEGEN, SYMBOL_LOWERED, capSaveCG },
	[REPR_ASSEMBLY] = { "assembly text", ACL_TYPE_ASM_TEXT, ACL_TYPE_X86_TEXT, aclASTEXT,
			    SYMBOL_NONE, capSaveAS },
	[REPR_CODE] = { "machine code", ACL_TYPE_ISA, ACL_TYPE_X86_BINARY, aclTEXT, SYMBOL_NONE },
	[REPR_HSAIL] = { "HSAIL", ACL_TYPE_HSAIL_TEXT, 0, aclCODEGEN, SYMBOL_HSAIL_TEXT,
			 capSaveHSAIL, .is_amd_language = true },
	[REPR_BRIG] = { "HSAIL", ACL_TYPE_HSAIL_BINARY, 0, aclBRIG, SYMBOL_BRIG,
			.is_amd_language = true },
	[REPR_AMDIL_TEXT] = { "AMDIL", ACL_TYPE_AMDIL_TEXT, 0, aclILTEXT, SYMBOL_AMDIL_TEXT,
			      .is_amd_language = true },
	[REPR_AMDIL_TOKENS] = { "AMDIL", ACL_TYPE_AMDIL_BINARY, 0, aclINTERNAL, SYMBOL_AMDIL_BINARY,
				.is_amd_language = true },
};

enum representation representation_from_type(aclType type)
{
	for (enum representation i = REPR_SOURCE; type && i < REPR_COUNT; i++)
		if (type == representations[i].type || type == representations[i].other_type)
			return i;
	return REPR_NONE;
}

struct span representation_get_bytes(const struct bif *bif, enum representation representation)
{
	const struct representation_info *info = &representations[representation];
	const struct bif_symbol *symbol =
		info->symbol == SYMBOL_NONE ? nullptr : symbol_kind_find_first(bif, info->symbol);

	/* BIF 2.x files may have one AMDIL text for all kernels, with no symbol. */
	if (!symbol && (info->symbol == SYMBOL_NONE || representation == REPR_AMDIL_TEXT))
		return bif_get_section_bytes(bif, info->section);
	if (!symbol && representation == REPR_AMDIL_TOKENS)
		return cal_find_tokens(bif, (struct span){});
	return bif_get_symbol_bytes(symbol);
}

acl_error representation_set_bytes(struct bif *bif, enum representation representation,
				   struct span bytes)
{
	const struct representation_info *info = &representations[representation];

	if (info->symbol == SYMBOL_NONE)
		return bif_set_section(bif, info->section, bytes);
	return symbol_kind_set(
		bif, info->symbol,
		span_from_string(representation == REPR_HSAIL ? HSAIL_PROGRAM_NAME : nullptr),
		bytes);
}
