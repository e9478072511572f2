/* The enumerations of the 0.8 interface. */
#ifndef UNDERSTUDY_ACL_ENUMS_H
#define UNDERSTUDY_ACL_ENUMS_H

/* Status codes. aclGetErrorString() returns the message. */
typedef enum {
	ACL_SUCCESS = 0,
	ACL_ERROR = 1,
	ACL_INVALID_ARG = 2,
	ACL_OUT_OF_MEM = 3,
	ACL_SYS_ERROR = 4,
	ACL_UNSUPPORTED = 5,
	ACL_ELF_ERROR = 6,
	ACL_INVALID_FILE = 7,
	ACL_INVALID_COMPILER = 8,
	ACL_INVALID_TARGET = 9,
	ACL_INVALID_BINARY = 10,
	ACL_INVALID_OPTION = 11,
	ACL_INVALID_TYPE = 12,
	ACL_INVALID_SECTION = 13,
	ACL_INVALID_SYMBOL = 14,
	ACL_INVALID_QUERY = 15,
	ACL_FRONTEND_FAILURE = 16,
	ACL_INVALID_BITCODE = 17,
	ACL_LINKER_ERROR = 18,
	ACL_OPTIMIZER_ERROR = 19,
	ACL_CODEGEN_ERROR = 20,
	ACL_ISAGEN_ERROR = 21,
	ACL_INVALID_SOURCE = 22,
	ACL_LIBRARY_ERROR = 23,
	ACL_INVALID_SPIR = 24,
	ACL_LWVERIFY_FAIL = 25,
	ACL_HWVERIFY_FAIL = 26,
	ACL_SPIRV_LOAD_FAIL = 27,
	ACL_SPIRV_SAVE_FAIL = 28,
	ACL_LAST_ERROR = 29,
} acl_error,
	acl_error_0_8;

/* Bit numbers within aclDevCaps.flags. */
typedef enum {
	capError = 0,
	capFMA = 1,
	capImageSupport = 2,
	capSaveSOURCE = 3,
	capSaveLLVMIR = 4,
	capSaveCG = 5,
	capSaveEXE = 6,
	capSaveAMDIL = 7,
	capSaveHSAIL = 8,
	capEncrypted = 9,
	capSaveDISASM = 10,
	capSaveAS = 11,
	capSaveSPIR = 12,
	capDumpLast = 13,
} compDeviceCaps,
	compDeviceCaps_0_8;

typedef enum {
	optO0 = 0,
	optO1 = 1,
	optO2 = 2,
	optO3 = 3,
	optO4 = 4,
	optOs = 5,
	optError = 6,
	optLast = 7,
} compOptSettings,
	compOptSettings_0_8;

/* An architecture. Any of the four GPU values produces GCN code with 64-bit pointers. */
typedef enum {
	aclError = 0,
	aclX86 = 1,
	aclAMDIL = 2,
	aclHSAIL = 3,
	aclX64 = 4,
	aclHSAIL64 = 5,
	aclAMDIL64 = 6,
	aclLast = 7,
} aclDevType,
	aclDevType_0_8;

typedef enum {
	ACL_VERSION_ERROR = 0,
	ACL_VERSION_0_7 = 1,
	ACL_VERSION_0_8 = 2,
	ACL_VERSION_0_8_1 = 3,
	ACL_VERSION_0_9 = 4,
	ACL_VERSION_1_0 = 5,
	ACL_VERSION_LAST = 6,
} aclCLVersion,
	aclCLVersion_0_8;

/* A representation of a program between source and machine code. */
typedef enum {
	ACL_TYPE_DEFAULT = 0,
	ACL_TYPE_OPENCL = 1,
	ACL_TYPE_LLVMIR_TEXT = 2,
	ACL_TYPE_LLVMIR_BINARY = 3,
	ACL_TYPE_SPIR_TEXT = 4,
	ACL_TYPE_SPIR_BINARY = 5,
	ACL_TYPE_AMDIL_TEXT = 6,
	ACL_TYPE_AMDIL_BINARY = 7,
	ACL_TYPE_HSAIL_TEXT = 8,
	ACL_TYPE_HSAIL_BINARY = 9,
	ACL_TYPE_X86_TEXT = 10,
	ACL_TYPE_X86_BINARY = 11,
	ACL_TYPE_CG = 12,
	ACL_TYPE_SOURCE = 13,
	ACL_TYPE_ISA = 14,
	ACL_TYPE_HEADER = 15,
	ACL_TYPE_RSLLVMIR_BINARY = 16,
	ACL_TYPE_SPIRV_BINARY = 17,
	ACL_TYPE_ASM_TEXT = 18,
	ACL_TYPE_LAST = 19,
} aclType,
	aclType_0_8;

typedef enum {
	ACL_LOADER_COMPLIB = 0,
	ACL_LOADER_FRONTEND = 1,
	ACL_LOADER_LINKER = 2,
	ACL_LOADER_OPTIMIZER = 3,
	ACL_LOADER_CODEGEN = 4,
	ACL_LOADER_BACKEND = 5,
	ACL_LOADER_SC = 6,
	ACL_LOADER_LAST = 7,
} aclLoaderType,
	aclLoaderType_0_8;

/* Revisions of the container. Early 0.8 headers assigned the value 4 to CAL. */
typedef enum {
	aclBIFVersionError = 0,
	aclBIFVersion20 = 1,
	aclBIFVersion21 = 2,
	aclBIFVersion30 = 3,
	aclBIFVersion31 = 4,
	aclBIFVersionLatest = 4,
	aclBIFVersionCAL = 5,
	aclBIFVersionLast = 6,
} aclBIFVersion,
	aclBIFVersion_0_8;

typedef enum {
	aclPlatformCAL = 0,
	aclPlatformCPU = 1,
	aclPlatformCompLib = 2,
	aclPlatformLast = 3,
} aclPlatform,
	aclPlatform_0_8;

/* aclCAL, aclDLL, aclJITBINARY and aclTEXT all name .text. */
typedef enum {
	aclLLVMIR = 0,
	aclSOURCE = 1,
	aclILTEXT = 2,
	aclASTEXT = 3,
	aclCAL = 4,
	aclDLL = 5,
	aclSTRTAB = 6,
	aclSYMTAB = 7,
	aclRODATA = 8,
	aclSHSTRTAB = 9,
	aclNOTES = 10,
	aclCOMMENT = 11,
	aclILDEBUG = 12,
	aclDEBUG_INFO = 13,
	aclDEBUG_ABBREV = 14,
	aclDEBUG_LINE = 15,
	aclDEBUG_PUBNAMES = 16,
	aclDEBUG_PUBTYPES = 17,
	aclDEBUG_LOC = 18,
	aclDEBUG_ARANGES = 19,
	aclDEBUG_RANGES = 20,
	aclDEBUG_MACINFO = 21,
	aclDEBUG_STR = 22,
	aclDEBUG_FRAME = 23,
	aclJITBINARY = 24,
	aclCODEGEN = 25,
	aclTEXT = 26,
	aclINTERNAL = 27,
	aclSPIR = 28,
	aclHEADER = 29,
	aclBRIG = 30,
	aclBRIGxxx1 = 31,
	aclBRIGxxx2 = 32,
	aclBRIGxxx3 = 33,
	aclHSADEBUG = 34,
	aclKSTATS = 35,
	aclSPIRV = 36,
	aclLAST = 37,
} aclSections,
	aclSections_0_8;

/* Queries for aclQueryInfo(). docs/compiler.md gives the layout of each result. */
typedef enum {
	RT_ABI_VERSION = 0,
	RT_DEVICE_NAME = 1,
	RT_MEM_SIZES = 2,
	RT_GPU_FUNC_CAPS = 3,
	RT_GPU_FUNC_ID = 4,
	RT_GPU_DEFAULT_ID = 5,
	RT_WORK_GROUP_SIZE = 6,
	RT_WORK_REGION_SIZE = 7,
	RT_ARGUMENT_ARRAY = 8,
	RT_GPU_PRINTF_ARRAY = 9,
	RT_CPU_BARRIER_NAMES = 10,
	RT_DEVICE_ENQUEUE = 11,
	RT_KERNEL_INDEX = 12,
	RT_KERNEL_NAME = 13,
	RT_KERNEL_NAMES = 14,
	RT_CONTAINS_LLVMIR = 15,
	RT_CONTAINS_OPTIONS = 16,
	RT_CONTAINS_BRIG = 17,
	RT_CONTAINS_HSAIL = 18,
	RT_CONTAINS_ISA = 19,
	RT_CONTAINS_LOADER_MAP = 20,
	RT_CONTAINS_SPIR = 21,
	RT_NUM_KERNEL_HIDDEN_ARGS = 22,
	RT_CONTAINS_SPIRV = 23,
	RT_WAVES_PER_SIMD_HINT = 24,
	RT_WORK_GROUP_SIZE_HINT = 25,
	RT_VEC_TYPE_HINT = 26,
	RT_LAST_TYPE = 27,
} aclQueryType,
	aclQueryType_0_8;

typedef enum {
	RT_COMPILER_WRITE = 0x1,
	RT_DATA_SECTION = 0x2,
	RT_WGS = 0x4,
	RT_LIMIT_WGS = 0x8,
	RT_PACKED_REGS = 0x10,
	RT_64BIT_ABI = 0x20,
	RT_PRINTF = 0x40,
	RT_ARENA_UAV = 0x80,
	RT_LRP_MEM = 0x100,
	RT_INDEX_TEMPS = 0x200,
	RT_WRS = 0x400,
	RT_GWS = 0x800,
	RT_SWGWS = 0x1000,
	RT_GPU_CAPS_MASK = 0xfff,
} aclGPUCaps,
	aclGPUCaps_0_8;

typedef enum {
	RT_KERNEL_BARRIER = 0x1,
	RT_PROGRAM_BARRIER = 0x2,
	RT_CPU_CAPS_MASK = 0x3,
} aclCPUCaps,
	aclCPUCaps_0_8;

/* Index into aclMetadata.gpuRes. */
typedef enum {
	RT_RES_UAV = 0,
	RT_RES_PRI = 1,
	RT_RES_LDS = 2,
	RT_RES_GDS = 3,
	RT_RES_CON = 4,
	RT_RES_LAST = 5,
} aclGPUResource,
	aclGPUResource_0_8;

/* Index into aclMetadata.mem. */
typedef enum {
	RT_MEM_HW_LOCAL = 0,
	RT_MEM_SW_LOCAL = 1,
	RT_MEM_HW_PRIVATE = 2,
	RT_MEM_SW_PRIVATE = 3,
	RT_MEM_HW_REGION = 4,
	RT_MEM_SW_REGION = 5,
	RT_MEM_LAST = 6,
} aclGPUMemSizes,
	aclGPUMemSizes_0_8;

/* Selects the member of aclArgData.arg. */
typedef enum {
	ARG_TYPE_ERROR = 0,
	ARG_TYPE_SAMPLER = 1,
	ARG_TYPE_IMAGE = 2,
	ARG_TYPE_COUNTER = 3,
	ARG_TYPE_VALUE = 4,
	ARG_TYPE_POINTER = 5,
	ARG_TYPE_SEMAPHORE = 6,
	ARG_TYPE_QUEUE = 7,
	ARG_TYPE_LAST = 8,
} aclArgType,
	aclArgType_0_8;

typedef enum {
	DATATYPE_ERROR = 0,
	DATATYPE_i1 = 1,
	DATATYPE_i8 = 2,
	DATATYPE_i16 = 3,
	DATATYPE_i32 = 4,
	DATATYPE_i64 = 5,
	DATATYPE_u8 = 6,
	DATATYPE_u16 = 7,
	DATATYPE_u32 = 8,
	DATATYPE_u64 = 9,
	DATATYPE_f16 = 10,
	DATATYPE_f32 = 11,
	DATATYPE_f64 = 12,
	DATATYPE_f80 = 13,
	DATATYPE_f128 = 14,
	DATATYPE_struct = 15,
	DATATYPE_union = 16,
	DATATYPE_event = 17,
	DATATYPE_opaque = 18,
	DATATYPE_unknown = 19,
	DATATYPE_LAST = 20,
} aclArgDataType,
	aclArgDataType_0_8;

typedef enum {
	PTR_MT_ERROR = 0,
	PTR_MT_GLOBAL = 1,
	PTR_MT_SCRATCH_EMU = 2,
	PTR_MT_LDS_EMU = 3,
	PTR_MT_UAV = 4,
	PTR_MT_CONSTANT_EMU = 5,
	PTR_MT_GDS_EMU = 6,
	PTR_MT_LDS = 7,
	PTR_MT_SCRATCH = 8,
	PTR_MT_CONSTANT = 9,
	PTR_MT_GDS = 10,
	PTR_MT_UAV_SCRATCH = 11,
	PTR_MT_UAV_CONSTANT = 12,
	PTR_MT_LAST = 13,
} aclMemoryType,
	aclMemoryType_0_8;

typedef enum {
	ACCESS_TYPE_ERROR = 0,
	ACCESS_TYPE_RO = 1,
	ACCESS_TYPE_WO = 2,
	ACCESS_TYPE_RW = 3,
	ACCESS_TYPE_LAST = 4,
} aclAccessType,
	aclAccessType_0_8;

/* Bits for aclValidateBinaryImage(). */
typedef enum {
	BINARY_TYPE_ELF = 1,
	BINARY_TYPE_LLVM = 2,
	BINARY_TYPE_SPIRV = 4,
} aclBinaryImageType,
	aclBinaryImageType_0_8;

#endif
