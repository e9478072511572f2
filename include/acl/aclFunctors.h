/* The function pointer types of the 0.8 interface. */
#ifndef UNDERSTUDY_ACL_FUNCTORS_H
#define UNDERSTUDY_ACL_FUNCTORS_H

#include "aclDefs.h"
#include "aclEnums.h"

/* Supplied by the caller. `text` is NUL-terminated, and `size` excludes the terminator. */
typedef void (*aclLogFunction)(const char *text, size_t size);
typedef aclLogFunction aclLogFunction_0_8;
typedef bool (*aclJITSymbolCallback)(const char *name, const void *address, void *user);
typedef aclJITSymbolCallback JITSymbolCallback;
typedef void *(*AllocFunc)(size_t size);
typedef void (*FreeFunc)(void *memory);

/* The members of aclCLLoader, which point to the exported calls. */
typedef acl_error (*Compile)(aclCompiler *, aclBinary *, const char *, aclType, aclType,
			     aclLogFunction);
typedef acl_error (*Link)(aclCompiler *, aclBinary *, unsigned, aclBinary **, aclType, const char *,
			  aclLogFunction);
typedef const char *(*CompLog)(aclCompiler *);
typedef const void *(*RetrieveType)(aclCompiler *, const aclBinary *, const char *, size_t *,
				    aclType, acl_error *);
typedef acl_error (*SetType)(aclCompiler *, aclBinary *, const char *, aclType, const void *,
			     size_t);
typedef acl_error (*ConvertType)(aclCompiler *, aclBinary *, const char *, aclType);
typedef acl_error (*Disassemble)(aclCompiler *, aclBinary *, const char *, aclLogFunction);
typedef const void *(*GetDevBinary)(aclCompiler *, const aclBinary *, const char *, size_t *,
				    acl_error *);
typedef acl_error (*InsertSec)(aclCompiler *, aclBinary *, const void *, size_t, aclSections);
typedef const void *(*ExtractSec)(aclCompiler *, const aclBinary *, size_t *, aclSections,
				  acl_error *);
typedef acl_error (*RemoveSec)(aclCompiler *, aclBinary *, aclSections);
typedef acl_error (*InsertSym)(aclCompiler *, aclBinary *, const void *, size_t, aclSections,
			       const char *);
typedef const void *(*ExtractSym)(aclCompiler *, const aclBinary *, size_t *, aclSections,
				  const char *, acl_error *);
typedef acl_error (*RemoveSym)(aclCompiler *, aclBinary *, aclSections, const char *);
typedef acl_error (*QueryInfo)(aclCompiler *, const aclBinary *, aclQueryType, const char *, void *,
			       size_t *);
typedef acl_error (*AddDbgArg)(aclCompiler *, aclBinary *, const char *, const char *, bool);
typedef acl_error (*RemoveDbgArg)(aclCompiler *, aclBinary *, const char *, const char *);
typedef acl_error (*SetupLoaderObject)(aclCompiler *);
typedef aclJITObjectImage (*JITObjectImageCreate)(const void *, size_t, aclBinary *, acl_error *);
typedef aclJITObjectImage (*JITObjectImageCopy)(const void *, size_t, acl_error *);
typedef acl_error (*JITObjectImageDestroy)(aclJITObjectImage);
typedef size_t (*JITObjectImageSize)(aclJITObjectImage, acl_error *);
typedef const char *(*JITObjectImageData)(aclJITObjectImage, acl_error *);
typedef acl_error (*JITObjectImageFinalize)(aclJITObjectImage);
typedef size_t (*JITObjectImageGetGlobalsSize)(aclJITObjectImage, acl_error *);
typedef acl_error (*JITObjectImageIterateSymbols)(aclJITObjectImage, aclJITSymbolCallback, void *);
typedef char *(*JITObjectImageDisassembleKernel)(constAclJITObjectImage, const char *, acl_error *);

/* The members of the other loader tables, which this library leaves null. */
typedef aclLoaderData *(*LoaderInit)(aclCompiler *, aclBinary *, aclLogFunction, acl_error *);
typedef acl_error (*LoaderFini)(aclLoaderData *);
typedef aclModule *(*FEToIR)(aclLoaderData *, const char *, size_t, aclContext *, acl_error *);
typedef acl_error (*SourceToISA)(aclLoaderData *, const char *, size_t);
typedef aclModule *(*IRPhase)(aclLoaderData *, aclModule *, aclContext *, acl_error *);
typedef aclModule *(*LinkPhase)(aclLoaderData *, aclModule *, unsigned, aclModule **, aclContext *,
				acl_error *);
typedef const void *(*CGPhase)(aclLoaderData *, aclModule *, aclContext *, acl_error *);
typedef acl_error (*DisasmISA)(aclLoaderData *, const char *, const void *, size_t);

#endif
