/* Macros and opaque types of the compiler library. */
#ifndef UNDERSTUDY_ACL_DEFS_H
#define UNDERSTUDY_ACL_DEFS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ACL_API_ENTRY
#define ACL_API_0_8

/* A parameter that C++ passes by reference and C by address. The call is the same. */
#ifdef __cplusplus
#define ACL_REF(type) type &
#else
#define ACL_REF(type) type *
#endif

#define FLAG_ARRAY_SIZE 4
#define FLAG_SHIFT_VALUE 5
#define FLAG_MASK_VALUE 0x1FFF
#define FLAG_BITLOC(capability) (1 << ((capability) & FLAG_MASK_VALUE))
#define MAX_HIDDEN_KERNARGS_NUM 6

enum { SI_sgprs_avail = 102, SI_vgprs_avail = 256, SI_ldssize_avail = 32768 };

typedef struct acl_opaque_options *aclOptions;
typedef struct acl_opaque_bif *aclBIF;
typedef struct acl_opaque_module *aclModule;
typedef struct acl_opaque_context *aclContext;
typedef struct acl_opaque_loader_data *aclLoaderData;
typedef void *aclJITObjectImage;
typedef const void *constAclJITObjectImage;

typedef struct acl_binary_0_8_1 aclBinary_0_8_1, aclBinary;
typedef struct acl_compiler_0_8_1 aclCompilerHandle_0_8_1, aclCompiler;

#endif
