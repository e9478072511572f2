/* The structs of the 0.8 interface. A leading struct_size identifies the revision. */
#ifndef UNDERSTUDY_ACL_STRUCTS_H
#define UNDERSTUDY_ACL_STRUCTS_H

#include "aclFunctors.h"

typedef struct {
	size_t struct_size;
	aclDevType arch_id;
	uint32_t chip_id;
} aclTargetInfo_0_8, aclTargetInfo;

typedef struct {
	size_t struct_size;
	uint32_t flags[FLAG_ARRAY_SIZE]; /* one bit for each compDeviceCaps */
	uint32_t encryptCode;
} aclDevCaps_0_8, aclDevCaps;

/* `bitness` is the ELF byte order, not the word size. */
#define ACL_BINARY_OPTIONS_MEMBERS \
	size_t struct_size;        \
	uint32_t elfclass;         \
	uint32_t bitness;          \
	const char *temp_file;     \
	uint32_t kernelArgAlign

typedef struct {
	ACL_BINARY_OPTIONS_MEMBERS;
} aclBinaryOptions_0_8;

typedef struct {
	ACL_BINARY_OPTIONS_MEMBERS;
	AllocFunc alloc;
	FreeFunc dealloc;
} aclBinaryOptions_0_8_1, aclBinaryOptions;

#define ACL_BINARY_MEMBERS(options_type) \
	size_t struct_size;              \
	aclTargetInfo target;            \
	aclBIF *bin;                     \
	aclOptions *options;             \
	options_type binOpts;            \
	aclDevCaps caps

typedef struct {
	ACL_BINARY_MEMBERS(aclBinaryOptions_0_8);
} aclBinary_0_8;

struct acl_binary_0_8_1 {
	ACL_BINARY_MEMBERS(aclBinaryOptions_0_8_1);
};

/* The names of replacement stages are accepted and ignored. */
#define ACL_COMPILER_OPTIONS_MEMBERS \
	size_t struct_size;          \
	const char *clLib, *feLib, *optLib, *linkLib, *cgLib, *beLib, *scLib

typedef struct {
	ACL_COMPILER_OPTIONS_MEMBERS;
} aclCompilerOptions_0_8;

typedef struct {
	ACL_COMPILER_OPTIONS_MEMBERS;
	AllocFunc alloc;
	FreeFunc dealloc;
} aclCompilerOptions_0_8_1, aclCompilerOptions;

#define ACL_LOADER_MEMBERS   \
	size_t struct_size;  \
	bool isBuiltin;      \
	const char *libName; \
	void *handle;        \
	LoaderInit init;     \
	LoaderFini fini

typedef struct {
	ACL_LOADER_MEMBERS;
} aclCommonLoader_0_8, aclCommonLoader;

typedef struct {
	ACL_LOADER_MEMBERS;
	Compile compile;
	Link link;
	CompLog getLog;
	RetrieveType retrieveType;
	SetType setType;
	ConvertType convertType;
	Disassemble disassemble;
	GetDevBinary devBinary;
	InsertSec insSec;
	ExtractSec extSec;
	RemoveSec remSec;
	InsertSym insSym;
	ExtractSym extSym;
	RemoveSym remSym;
	QueryInfo getInfo;
	AddDbgArg addDbg;
	RemoveDbgArg removeDbg;
	SetupLoaderObject setupLoaderObject;
	JITObjectImageCreate jitOICreate;
	JITObjectImageCopy jitOICopy;
	JITObjectImageDestroy jitOIDestroy;
	JITObjectImageSize jitOISize;
	JITObjectImageData jitOIData;
	JITObjectImageFinalize jitOIFinalize;
	JITObjectImageGetGlobalsSize jitOIGlobalSize;
	JITObjectImageIterateSymbols jitOIIterateSymbols;
	JITObjectImageDisassembleKernel jitOIDisassembleKernel;
} aclCLLoader_0_8, aclCLLoader;

typedef struct {
	ACL_LOADER_MEMBERS;
	FEToIR toIR, toModule;
	SourceToISA toISA;
} aclFELoader_0_8, aclFELoader;

typedef struct {
	ACL_LOADER_MEMBERS;
	IRPhase optimize;
} aclOptLoader_0_8, aclOptLoader;

typedef struct {
	ACL_LOADER_MEMBERS;
	LinkPhase link;
	IRPhase toLLVMIR, toSPIR;
} aclLinkLoader_0_8, aclLinkLoader;

typedef struct {
	ACL_LOADER_MEMBERS;
	CGPhase codegen;
} aclCGLoader_0_8, aclCGLoader;

typedef struct {
	ACL_LOADER_MEMBERS;
	SourceToISA finalize, assemble;
	DisasmISA disassemble;
} aclBELoader_0_8, aclBELoader;

typedef struct {
	ACL_LOADER_MEMBERS;
	uint32_t sc_interface_version;
	void *scef;
} aclSCLoader_0_8, aclSCLoader;

#define ACL_COMPILER_HEAD      \
	size_t struct_size;    \
	aclCLLoader clAPI;     \
	aclFELoader feAPI;     \
	aclOptLoader optAPI;   \
	aclLinkLoader linkAPI; \
	aclCGLoader cgAPI;     \
	aclBELoader beAPI;     \
	aclSCLoader scAPI
#define ACL_COMPILER_TAIL         \
	aclCompilerOptions *opts; \
	void *llvm_shutdown;      \
	char *buildLog;           \
	unsigned logSize;         \
	aclLoaderData *apiData

typedef struct {
	ACL_COMPILER_HEAD;
	ACL_COMPILER_TAIL;
} aclCompilerHandle_0_8;

struct acl_compiler_0_8_1 {
	ACL_COMPILER_HEAD;
	AllocFunc alloc;
	FreeFunc dealloc;
	ACL_COMPILER_TAIL;
};

typedef struct {
	unsigned scratchRegs, scratchSize;
	unsigned availablevgprs, availablesgprs, usedvgprs, usedsgprs;
	unsigned availableldssize, usedldssize;
	unsigned availablestacksize, usedstacksize;
	unsigned wavefrontsize, wavefrontpersimd, threadsperworkgroup;
	unsigned reqdworkgroup_x, reqdworkgroup_y, reqdworkgroup_z;
} aclKernelStats;

/* One kernel argument. A name that starts with "_." marks one that the runtime supplies. */
typedef struct {
	size_t struct_size;
	size_t argNameSize, typeStrSize; /* lengths, without the terminator */
	const char *argStr, *typeStr;
	union {
		struct {
			unsigned ID, isKernelDefined, value;
		} sampler;
		struct {
			unsigned resID, cbNum, cbOffset;
			aclAccessType type;
			bool is2D, is1D, isArray, isBuffer;
		} image;
		struct {
			unsigned is32bit, resID, cbNum, cbOffset;
		} counter;
		struct {
			unsigned resID, cbNum, cbOffset;
		} sema;
		struct {
			unsigned numElements; /* lanes (on a GPU, 4 for 3), or bytes of a struct */
			unsigned cbNum, cbOffset;
			aclArgDataType data;
		} value;
		struct {
			unsigned numElements, cbNum, cbOffset, bufNum, align;
			aclArgDataType data;
			aclMemoryType memory;
			aclAccessType type;
			bool isVolatile, isRestrict, isPipe;
		} pointer;
		struct {
			unsigned numElements, cbNum, cbOffset;
			aclArgDataType data;
			aclMemoryType memory;
		} queue;
	} arg;
	aclArgType type;
	bool isConst;
} aclArgData_0_8, aclArgData, argType;

/* One printf call: the ID that starts its output records, and the byte size of each value. */
typedef struct {
	size_t struct_size;
	unsigned ID;
	size_t numSizes, fmtStrSize;
	uint32_t *argSizes;
	const char *fmtStr;
} aclPrintfFmt_0_8, aclPrintfFmt;

/* The metadata of one kernel in a binary. */
typedef struct {
	size_t struct_size, data_size;
	uint32_t major, minor, revision;
	uint32_t gpuCaps, funcID;
	uint32_t gpuRes[RT_RES_LAST];
	size_t wgs[3]; /* required work-group size */
	uint32_t wrs[3];
	size_t kernelNameSize, deviceNameSize;
	size_t mem[RT_MEM_LAST];
	size_t numArgs, numPrintf;
	aclArgData *args;
	aclPrintfFmt *printf;
	const char *kernelName, *deviceName;
	bool enqueue_kernel;
	uint32_t kernel_index, numHiddenKernelArgs;
	size_t wavesPerSimdHint;
	size_t wsh[3]; /* work-group size hint */
	size_t vecTypeHintSize;
	const char *vth;
} aclMetadata_0_8, aclMetadata;

#endif
