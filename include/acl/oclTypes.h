/* Every type of the 0.7 interface. */
#ifndef UNDERSTUDY_OCL_TYPES_H
#define UNDERSTUDY_OCL_TYPES_H

#include "aclTypes.h"
#include "oclEnums.h"

#define AOC_INTERFACE
#define AOC_API_0_7

typedef struct acl_opaque_options *bifOptions;
typedef struct acl_opaque_bif *bifBinary;
typedef struct ocl_compiler_0_7 oclCompilerHandle_0_7, oclCompiler;
typedef aclDevCaps elfDevCaps_0_7, elfDevCaps;
typedef aclLogFunction oclLogFunction;

/* `chip_id` is as in aclTargetInfo. `asic_id` is 1 for the 64-bit form of the architecture. */
typedef struct {
	size_t struct_size;
	oclDevType device_id;
	uint32_t family_id, chip_id, asic_id;
} oclTargetInfo_0_7, oclTargetInfo;

typedef struct {
	size_t struct_size;
	oclTargetInfo target;
	bifBinary *bin;
	bifOptions *options;
	elfDevCaps caps;
} oclElfHandle_0_7, oclElf;

/* The members of CompilerLoader's tables, which point to the exported calls. */
typedef oclElf *(*CompileSource)(oclCompiler *, const char **, size_t, const char *,
				 const oclTargetInfo *, oclLogFunction);
typedef oclElf *(*CompileBinary)(oclCompiler *, const oclElf *, const char *, const oclTargetInfo *,
				 oclLogFunction);
typedef CompileSource CompileSourceToIR;
typedef CompileBinary CompileIRToIL, CompileILToISA;
typedef const char *(*GetCompilerLog)(oclCompiler *);
typedef bool (*InsertSection)(oclCompiler *, oclElf *, const void *, size_t, unsigned);
typedef const void *(*ExtractSection)(oclCompiler *, const oclElf *, size_t *, unsigned);
typedef bool (*InsertSymbol)(oclCompiler *, oclElf *, const void *, size_t, unsigned, const char *);
typedef const void *(*ExtractSymbol)(oclCompiler *, const oclElf *, size_t *, unsigned,
				     const char *);
typedef bool (*irSetType)(oclCompiler *, oclElf *, const void *, size_t, oclirType);
typedef const void *(*irRetrieveType)(oclCompiler *, const oclElf *, size_t *, oclirType);
typedef bool (*irLink)(oclCompiler *, const oclElf *, size_t **, const void **, size_t,
		       oclLogFunction);
typedef void (*isaDisassemble)(oclCompiler *, oclElf *, const char *, oclLogFunction);
typedef const void *(*isaGetBinaryBlob)(oclCompiler *, const oclElf *, const char *, size_t *);
typedef bool (*oclrtGetInfo)(oclCompiler *, const oclElf *, unsigned, const char *, void *,
			     size_t *);
typedef oclElf *(*hsaCompileSource)(oclCompiler *, const char *, const char *,
				    const oclTargetInfo *, oclLogFunction);
typedef bool (*hsaCompileBinary)(oclCompiler *, oclElf *, const char *, const char *,
				 oclLogFunction);
typedef bool (*hsaSetType)(oclCompiler *, oclElf *, const char *, const void *, size_t, oclhsaType);
typedef const void *(*hsaRetrieveType)(oclCompiler *, const oclElf *, const char *, size_t *,
				       oclhsaType);
typedef bool (*hsaConvertType)(oclCompiler *, oclElf *, const char *, oclhsaType);
typedef hsaCompileSource ilCompileSource;
typedef hsaCompileBinary ilCompileBinary;
typedef bool (*ilSetType)(oclCompiler *, oclElf *, const char *, const void *, size_t, oclilType);
typedef const void *(*ilRetrieveType)(oclCompiler *, const oclElf *, const char *, size_t *,
				      oclilType);
typedef bool (*ilConvertType)(oclCompiler *, oclElf *, const char *, oclilType);
typedef bool (*addPreLinkerPass)(char *, unsigned level);
typedef addPreLinkerPass addPreOptPass, addPostOptPass;

typedef struct {
	size_t struct_size;
	CompileSource compileSource;
	CompileSourceToIR compileSourceToIR;
	CompileIRToIL compileIRToIL;
	CompileILToISA compileILToISA;
	CompileBinary compileBinary;
	GetCompilerLog getLog;
	InsertSection insertSec;
	ExtractSection extractSec;
	InsertSymbol insertSym;
	ExtractSymbol extractSym;
} OCL_FUNCS_0_7, OCL_FUNCS;

typedef struct {
	size_t struct_size;
	hsaCompileSource compileSource;
	hsaCompileBinary compileBinary;
	hsaSetType setHSAIL;
	hsaRetrieveType retrieveHSAIL;
	hsaConvertType convertHSAIL;
} HSAIL_FUNCS_0_7, HSAIL_FUNCS;

typedef struct {
	size_t struct_size;
	irSetType setIR;
	irRetrieveType retrieveIR;
	irLink linkIR;
} LLVM_FUNCS_0_7, LLVM_FUNCS;

typedef struct {
	size_t struct_size;
	ilCompileSource compileSource;
	ilCompileBinary compileBinary;
	ilSetType setType;
	ilRetrieveType retrieveType;
	ilConvertType convertType;
} AMDIL_FUNCS_0_7, AMDIL_FUNCS;

typedef struct {
	size_t struct_size;
	isaDisassemble disassemble;
	isaGetBinaryBlob retrieveISA;
} ISA_FUNCS_0_7, ISA_FUNCS;

typedef struct {
	size_t struct_size;
} X86_FUNCS_0_7, X86_FUNCS;

typedef struct {
	size_t struct_size;
	oclrtGetInfo getInfo;
} RT_FUNCS_0_7, RT_FUNCS;

typedef struct {
	size_t struct_size;
	bool isBuiltinCL;
	OCL_FUNCS ocl;
	HSAIL_FUNCS oclhsa;
	LLVM_FUNCS oclir;
	AMDIL_FUNCS oclil;
	ISA_FUNCS oclisa;
	X86_FUNCS oclx86;
	RT_FUNCS oclrt;
} CompilerLoader_0_7, CompilerLoader;

typedef struct {
	size_t struct_size;
	bool isBuiltinSC;
	uint32_t sc_interface_version;
	void *scef;
} SCLoader_0_7;

typedef struct {
	size_t struct_size;
	addPreLinkerPass preLink;
	addPreOptPass preOpt;
	addPostOptPass postOpt;
} LLVMLoader_0_7, LLVMLoader;

struct ocl_compiler_0_7 {
	size_t struct_size;
	CompilerLoader *compAPI;
	size_t numLLVMLoaders;
	void **loaders;
	aclSCLoader *scAPI;
	void *llvm_shutdown;
	char *buildLog;
	unsigned logSize;
};

#endif
