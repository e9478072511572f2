/* The enumerations of the 0.7 interface. */
#ifndef UNDERSTUDY_OCL_ENUMS_H
#define UNDERSTUDY_OCL_ENUMS_H

typedef enum {
	CLLIB_VERSION_ERROR = 0,
	CLLIB_VERSION_0_7 = 1,
	CLLIB_VERSION_0_8 = 2,
	CLLIB_VERSION_0_9 = 3,
	CLLIB_VERSION_1_0 = 4,
	CLLIB_VERSION_LAST = 5,
} oclCLVersion;

typedef enum {
	bifVersionError = 0,
	bifVersion20 = 1,
	bifVersion21 = 2,
	bifVersion30 = 3,
	bifVersionLatest = 3,
	bifVersionLast = 4,
} bifVersion;

typedef enum {
	oclError = 0,
	oclX86 = 1,
	oclAMDIL = 2,
	oclHSAIL = 3,
	oclLast = 4,
} oclDevType;

typedef enum {
	oclX86_OFFSET = 0,
	oclAMDIL_OFFSET = 8,
	oclHSAIL_OFFSET = 16,
} oclFamilyOffset;

typedef enum {
	oclhsaError = 0,
	oclhsaText = 1,
	oclhsaBinary = 2,
	oclhsaLast = 3,
} oclhsaType;

typedef enum {
	bifPlatformCAL = 0,
	bifPlatformCPU = 1,
	bifPlatformCompLib = 2,
	bifPlatformLast = 3,
} bifPlatform;

/* Each has the value of its aclSections counterpart. */
typedef enum {
	bifLLVMIR = 0,
	bifSOURCE = 1,
	bifILTEXT = 2,
	bifASTEXT = 3,
	bifCAL = 4,
	bifDLL = 5,
	bifSTRTAB = 6,
	bifSYMTAB = 7,
	bifRODATA = 8,
	bifSHSTRTAB = 9,
	bifNOTES = 10,
	bifCOMMENT = 11,
	bifILDEBUG = 12,
	bifDEBUG_INFO = 13,
	bifDEBUG_ABBREV = 14,
	bifDEBUG_LINE = 15,
	bifDEBUG_PUBNAMES = 16,
	bifDEBUG_PUBTYPES = 17,
	bifDEBUG_LOC = 18,
	bifDEBUG_ARANGES = 19,
	bifDEBUG_RANGES = 20,
	bifDEBUG_MACINFO = 21,
	bifDEBUG_STR = 22,
	bifDEBUG_FRAME = 23,
	bifJITBINARY = 24,
	bifCODEGEN = 25,
	bifTEXT = 26,
	bifINTERNAL = 27,
	bifSPIR = 28,
	bifLAST = 29,
} oclSections;

typedef enum {
	oclirError = 0,
	oclirPreLink = 1,
	oclirPreOpt = 2,
	oclirPostOpt = 3,
	oclirLast = 4,
} oclirType;

typedef enum {
	oclilError = 0,
	oclilText = 1,
	oclilBinary = 2,
	oclilLast = 3,
} oclilType;

#endif
