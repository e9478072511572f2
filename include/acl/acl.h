/*
 * The OpenCL compiler library, interface 0.8.
 *
 * Every `err` may be null. A call that returns a pointer returns null when it fails. Threads may
 * run concurrently, each with its own compiler; calls on one compiler are serialised. A binary
 * belongs to no compiler, and may be read by many threads or modified by one.
 */
#ifndef UNDERSTUDY_ACL_H
#define UNDERSTUDY_ACL_H

#include "aclTypes.h"

#ifdef __cplusplus
extern "C" {
#endif

/* `opts` may be null. Release the compiler with aclCompilerFini(). */
aclCompiler *aclCompilerInit(aclCompilerOptions *opts, acl_error *err);
acl_error aclCompilerFini(aclCompiler *cl);
aclCLVersion aclCompilerVersion(aclCompiler *cl, acl_error *err);
/* The size of that version's compiler handle, or 0. */
uint32_t aclVersionSize(aclCLVersion version, acl_error *err);
/* Returns a static string for any value of `code`. */
const char *aclGetErrorString(acl_error code);
/*
 * Returns the log of the last compile, link, conversion, disassembly, or loading or finalising of a
 * JIT image. Never null; valid until the next such call.
 */
const char *aclGetCompilerLog(aclCompiler *cl);

/*
 * These list static names. If `names` is null, *count is set to the number of names. Otherwise
 * *count is the capacity of `names`, and is set to the number stored.
 */
acl_error aclGetArchInfo(const char **names, size_t *count);
acl_error aclGetDeviceInfo(const char *arch, const char **names, size_t *count);
acl_error aclGetFamilyInfo(const char *arch, const char **names, size_t *count);
acl_error aclGetAsicInfo(const char *chip, const char **names, size_t *count);

/* Names are case-insensitive, and `device` may be a GPU's gfx name. All zero on failure. */
aclTargetInfo aclGetTargetInfo(const char *arch, const char *device, acl_error *err);
aclTargetInfo aclGetTargetInfoFromChipID(const char *arch, uint32_t chip_id, acl_error *err);
/* Static names; "unknown" for an invalid target. The ASIC is LLVM's name for the processor. */
const char *aclGetArchitecture(ACL_REF(const aclTargetInfo) target);
const char *aclGetFamily(ACL_REF(const aclTargetInfo) target);
const char *aclGetChip(ACL_REF(const aclTargetInfo) target);
const char *aclGetAsic(ACL_REF(const aclTargetInfo) target);
uint64_t aclGetChipOptions(ACL_REF(const aclTargetInfo) target);

/* Each returns a binary to release with aclBinaryFini(). `struct_version` is sizeof(aclBinary). */
aclBinary *aclBinaryInit(size_t struct_version, const aclTargetInfo *target,
			 const aclBinaryOptions *options, acl_error *err);
aclBinary *aclReadFromFile(const char *path, acl_error *err);
aclBinary *aclReadFromMem(const void *mem, size_t size, acl_error *err);
aclBinary *aclCreateFromBinary(const aclBinary *bin, aclBIFVersion version);
acl_error aclBinaryFini(aclBinary *bin);

/* A failed write does not modify the file at `path`. */
acl_error aclWriteToFile(aclBinary *bin, const char *path);
/* *mem comes from the binary's allocator, malloc() by default, and outlives the binary. */
acl_error aclWriteToMem(aclBinary *bin, void **mem, size_t *size);
acl_error aclFreeMem(aclBinary *bin, void *mem);
aclBIFVersion aclBinaryVersion(const aclBinary *bin);
/* Returns whether `image` has the magic number of one of `kinds`, an aclBinaryImageType mask. */
bool aclValidateBinaryImage(const void *image, size_t size, unsigned kinds);
/* Lists the sections and symbols on standard output. */
void aclDumpBinary(const aclBinary *bin);

/* These copy `data`, and replace any existing contents. */
acl_error aclInsertSection(aclCompiler *cl, aclBinary *bin, const void *data, size_t size,
			   aclSections id);
acl_error aclInsertSymbol(aclCompiler *cl, aclBinary *bin, const void *data, size_t size,
			  aclSections id, const char *symbol);
acl_error aclSetType(aclCompiler *cl, aclBinary *bin, const char *name, aclType type,
		     const void *data, size_t size);
acl_error aclRemoveSection(aclCompiler *cl, aclBinary *bin, aclSections id);
acl_error aclRemoveSymbol(aclCompiler *cl, aclBinary *bin, aclSections id, const char *symbol);

/* The result is owned by `bin`, is followed by a NUL, and is valid until aclBinaryFini(). */
const void *aclExtractSection(aclCompiler *cl, const aclBinary *bin, size_t *size, aclSections id,
			      acl_error *err);
const void *aclExtractSymbol(aclCompiler *cl, const aclBinary *bin, size_t *size, aclSections id,
			     const char *symbol, acl_error *err);
const void *aclRetrieveType(aclCompiler *cl, const aclBinary *bin, const char *name, size_t *size,
			    aclType type, acl_error *err);
const void *aclGetDeviceBinary(aclCompiler *cl, const aclBinary *bin, const char *kernel,
			       size_t *size, acl_error *err);

/* If `out` is null, *size is set to the required size. Otherwise it is the capacity of `out`. */
acl_error aclQueryInfo(aclCompiler *cl, const aclBinary *bin, aclQueryType query,
		       const char *kernel, void *out, size_t *size);
/* These modify the argument list of `kernel`, but not its code. */
acl_error aclDbgAddArgument(aclCompiler *cl, aclBinary *bin, const char *kernel, const char *name,
			    bool byVal);
acl_error aclDbgRemoveArgument(aclCompiler *cl, aclBinary *bin, const char *kernel,
			       const char *name);
/* Stores an aclKernelStats for each kernel, in the order of RT_KERNEL_NAMES, in aclKSTATS. */
acl_error aclInsertKernelStatistics(aclCompiler *cl, aclBinary *bin);
/* `shader` is a kernel's amd_kernel_code_t. */
void aclGetKstatsSI(const void *shader, ACL_REF(aclKernelStats) stats);

/* On failure, these do not modify `bin`. `options` and `log` may be null. */
acl_error aclCompile(aclCompiler *cl, aclBinary *bin, const char *options, aclType from, aclType to,
		     aclLogFunction log);
acl_error aclLink(aclCompiler *cl, aclBinary *bin, unsigned count, aclBinary **libs, aclType mode,
		  const char *options, aclLogFunction log);
/*
 * Converts the stored `type` from text to binary, or from binary to text. A binary without HSAIL
 * first gets it from its IR or source.
 */
acl_error aclConvertType(aclCompiler *cl, aclBinary *bin, const char *name, aclType type);
/* Calls `out` once with the complete listing, then once more with any stored HSAIL text. */
acl_error aclDisassemble(aclCompiler *cl, aclBinary *bin, const char *kernel, aclLogFunction out);

aclJITObjectImage aclJITObjectImageCreate(aclCompiler *cl, const void *object, size_t size,
					  aclBinary *bin, acl_error *err);
aclJITObjectImage aclJITObjectImageCopy(aclCompiler *cl, const void *object, size_t size,
					acl_error *err);
acl_error aclJITObjectImageDestroy(aclCompiler *cl, aclJITObjectImage image);
acl_error aclJITObjectImageFinalize(aclCompiler *cl, aclJITObjectImage image);
size_t aclJITObjectImageSize(aclCompiler *cl, aclJITObjectImage image, acl_error *err);
const char *aclJITObjectImageData(aclCompiler *cl, aclJITObjectImage image, acl_error *err);
char *aclJITObjectImageDisassembleKernel(aclCompiler *cl, constAclJITObjectImage image,
					 const char *kernel, acl_error *err);
acl_error aclJITObjectImageIterateSymbols(aclCompiler *cl, aclJITObjectImage image,
					  aclJITSymbolCallback callback, void *user);
size_t aclJITObjectImageGetGlobalsSize(aclCompiler *cl, aclJITObjectImage image, acl_error *err);

/* AMD published no prototype for these three. They read no arguments and do nothing. */
int aclLoader_OnLoad(void);
int aclLoader_OnUnload(void);
acl_error aclHsaLoader(void);

#ifdef __cplusplus
}
#endif

#endif
