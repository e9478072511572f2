/*
 * The OpenCL compiler library, interface 0.7. Each call behaves as its counterpart in acl.h,
 * with the same ownership, and reports a failure as false or null.
 */
#ifndef UNDERSTUDY_OCL_H
#define UNDERSTUDY_OCL_H

#include "oclTypes.h"

#ifdef __cplusplus
extern "C" {
#endif

oclCompiler *oclCompilerInit(void);
bool oclCompilerFini(oclCompiler *cl);
oclCLVersion oclCompilerVersion(oclCompiler *cl);
uint32_t oclVersionSize(oclCLVersion version);
/* Null when there is no log. */
const char *oclGetCompilerLog(oclCompiler *cl);

void oclGetArchInfo(const char **names, size_t *count);
/* The chips of a family, such as "VI". */
void oclGetDeviceInfo(const char *family, const char **names, size_t *count);
/* With a null `chip`, `family` names the chip. `asic` is ignored. All zero on failure. */
oclTargetInfo oclGetTargetInfo(const char *arch, const char *family, const char *chip,
			       const char *asic);
const char *oclGetArchitecture(ACL_REF(const oclTargetInfo) target);
const char *oclGetFamily(ACL_REF(const oclTargetInfo) target);
const char *oclGetChip(ACL_REF(const oclTargetInfo) target);

/* Every oclElf that a call returns is new, and is released with destructOclElf(). */
oclElf *constructOclElf(size_t struct_version);
bool destructOclElf(oclElf *bin);
oclElf *readOclElfFromFile(const char *path);
oclElf *readOclElfFromMem(char *mem, size_t size);
oclElf *createElfFromElf(const oclElf *bin, bifVersion version);
bool writeOclElfToFile(const char *path, oclElf *bin);
/* The caller releases *mem with free(). */
bool writeOclElfToMem(char **mem, size_t *size, oclElf *bin);
bifVersion getBIFVersion(const oclElf *bin);

bool elfInsertSection(oclCompiler *cl, oclElf *bin, const void *data, size_t size,
		      unsigned section);
const void *elfExtractSection(oclCompiler *cl, const oclElf *bin, size_t *size, unsigned section);
bool elfInsertSymbol(oclCompiler *cl, oclElf *bin, const void *data, size_t size, unsigned section,
		     const char *symbol);
const void *elfExtractSymbol(oclCompiler *cl, const oclElf *bin, size_t *size, unsigned section,
			     const char *symbol);
/* `query` is an aclQueryType, and sizes are in bytes. */
bool rtGetInfo(oclCompiler *cl, const oclElf *bin, unsigned query, const char *kernel, void *out,
	       size_t *size);

/*
 * The "IL" of these calls is the CG stage. For an HSAIL architecture, oclCompileIRToIL() also
 * stores HSAIL text. Given a binary, a null `target` means its own.
 */
oclElf *oclCompileSource(oclCompiler *cl, const char **sources, size_t count, const char *options,
			 const oclTargetInfo *target, oclLogFunction log);
oclElf *oclCompileSourceToIR(oclCompiler *cl, const char **sources, size_t count,
			     const char *options, const oclTargetInfo *target, oclLogFunction log);
oclElf *oclCompileIRToIL(oclCompiler *cl, const oclElf *bin, const char *options,
			 const oclTargetInfo *target, oclLogFunction log);
oclElf *oclCompileILToISA(oclCompiler *cl, const oclElf *bin, const char *options,
			  const oclTargetInfo *target, oclLogFunction log);
oclElf *oclCompileBinary(oclCompiler *cl, const oclElf *bin, const char *options,
			 const oclTargetInfo *target, oclLogFunction log);

/* oclirPostOpt is the CG stage, and the other two are the LLVM IR. */
bool oclirSetType(oclCompiler *cl, oclElf *bin, const void *ir, size_t size, oclirType stage);
const void *oclirRetrieveType(oclCompiler *cl, const oclElf *bin, size_t *size, oclirType stage);
/* Links into `bin`, despite the const. Module i has *sizes[i] bytes. */
bool oclirLink(oclCompiler *cl, const oclElf *bin, size_t **sizes, const void **modules,
	       size_t count, oclLogFunction log);

void oclisaDisassemble(oclCompiler *cl, oclElf *bin, const char *kernel, oclLogFunction out);
const void *oclisaGetBinaryBlob(oclCompiler *cl, const oclElf *bin, const char *kernel,
				size_t *size);

/* Neither language can be finalised: CompileSource fails, and CompileBinary needs source or IR. */
oclElf *oclhsaCompileSource(oclCompiler *cl, const char *text, const char *options,
			    const oclTargetInfo *target, oclLogFunction log);
bool oclhsaCompileBinary(oclCompiler *cl, oclElf *bin, const char *options, const char *kernel,
			 oclLogFunction log);
bool oclhsaSetType(oclCompiler *cl, oclElf *bin, const char *kernel, const void *data, size_t size,
		   oclhsaType type);
const void *oclhsaRetrieveType(oclCompiler *cl, const oclElf *bin, const char *kernel, size_t *size,
			       oclhsaType type);
bool oclhsaConvertType(oclCompiler *cl, oclElf *bin, const char *kernel, oclhsaType from);
oclElf *oclilCompileSource(oclCompiler *cl, const char *text, const char *options,
			   const oclTargetInfo *target, oclLogFunction log);
bool oclilCompileBinary(oclCompiler *cl, oclElf *bin, const char *options, const char *kernel,
			oclLogFunction log);
bool oclilSetType(oclCompiler *cl, oclElf *bin, const char *kernel, const void *data, size_t size,
		  oclilType type);
const void *oclilRetrieveType(oclCompiler *cl, const oclElf *bin, const char *kernel, size_t *size,
			      oclilType type);
/* Always fails: AMDIL's assembler was never published. */
bool oclilConvertType(oclCompiler *cl, oclElf *bin, const char *kernel, oclilType from);

#ifdef __cplusplus
}
#endif

#endif
