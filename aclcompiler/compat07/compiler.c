/* The 0.7 compiler handle. */
#include <stdlib.h>

#include "compat07/compat07.h"

struct old_compiler {
	oclCompiler handle;
	CompilerLoader loader;
	aclCompiler *current;
};

static const CompilerLoader loader = {
	sizeof(CompilerLoader),
	true,
	{ sizeof(OCL_FUNCS), oclCompileSource, oclCompileSourceToIR, oclCompileIRToIL,
	  oclCompileILToISA, oclCompileBinary, oclGetCompilerLog, elfInsertSection,
	  elfExtractSection, elfInsertSymbol, elfExtractSymbol },
	{ sizeof(HSAIL_FUNCS), oclhsaCompileSource, oclhsaCompileBinary, oclhsaSetType,
	  oclhsaRetrieveType, oclhsaConvertType },
	{ sizeof(LLVM_FUNCS), oclirSetType, oclirRetrieveType, oclirLink },
	{ sizeof(AMDIL_FUNCS), oclilCompileSource, oclilCompileBinary, oclilSetType,
	  oclilRetrieveType, oclilConvertType },
	{ sizeof(ISA_FUNCS), oclisaDisassemble, oclisaGetBinaryBlob },
	{ sizeof(X86_FUNCS) },
	{ sizeof(RT_FUNCS), rtGetInfo },
};

aclCompiler *compat07_get_compiler(oclCompiler *cl)
{
	return cl && cl->struct_size == sizeof(*cl) ? ((struct old_compiler *)cl)->current
						    : nullptr;
}

bool compat07_finish(oclCompiler *cl, acl_error err)
{
	const aclCompiler *current = compat07_get_compiler(cl);

	if (current) {
		cl->buildLog = current->buildLog;
		cl->logSize = current->logSize;
	}
	return !err;
}

oclCompiler *oclCompilerInit(void)
{
	struct old_compiler *old = malloc(sizeof(*old));
	aclCompiler *current = old ? aclCompilerInit(nullptr, nullptr) : nullptr;

	if (!current) {
		free(old);
		return nullptr;
	}
	*old = (struct old_compiler){
		{ sizeof(oclCompiler), &old->loader, .scAPI = &current->scAPI }, loader, current
	};
	return &old->handle;
}

bool oclCompilerFini(oclCompiler *cl)
{
	if (aclCompilerFini(compat07_get_compiler(cl)))
		return false;
	free(cl);
	return true;
}

oclCLVersion oclCompilerVersion(oclCompiler *cl)
{
	return compat07_get_compiler(cl) ? CLLIB_VERSION_0_7 : CLLIB_VERSION_ERROR;
}

uint32_t oclVersionSize(oclCLVersion version)
{
	/* The two enumerations agree only up to 0.8. */
	return version <= CLLIB_VERSION_0_8 ? aclVersionSize((aclCLVersion)version, nullptr) : 0;
}

const char *oclGetCompilerLog(oclCompiler *cl)
{
	const char *log = aclGetCompilerLog(compat07_get_compiler(cl));

	return *log ? log : nullptr;
}
