/* Fuzzes the JIT image loader and its accessors. The image's code is never executed. */
#include <acl/acl.h>
#include <stdlib.h>
#include <string.h>

static bool visit_symbol(const char *name, const void *address, void *sum)
{
	*(size_t *)sum += strlen(name);
	return address;
}

static void load_image(aclCompiler *compiler, const void *data, size_t size)
{
	acl_error err;
	aclJITObjectImage image = aclJITObjectImageCopy(compiler, data, size, &err);
	size_t sum = 0;

	if (!image != !!err || (!image && !*aclGetCompilerLog(compiler) && data))
		abort();
	if (!image)
		return;
	aclJITObjectImageFinalize(compiler, image);
	if (aclJITObjectImageIterateSymbols(compiler, image, visit_symbol, &sum) ||
	    aclJITObjectImageSize(compiler, image, nullptr) != size ||
	    memcmp(aclJITObjectImageData(compiler, image, nullptr), data, size) != 0 ||
	    aclJITObjectImageDestroy(compiler, image))
		abort();
}

static aclCompiler *compiler;
static const void *seed;
static size_t seed_size;

/* The seed is compiled at start-up, so that it always matches the current code generator. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static const char source[] =
		"constant int a[2] = { 1, 2 }, *constant b[2] = { a, a + 1 }; global int c;"
		"kernel void k(global int *p) { printf(\"%d\", *b[*p] + c++); }";
	aclTargetInfo target = aclGetTargetInfo("x86-64", "Generic", nullptr);
	static aclBinary *binary;

	compiler = aclCompilerInit(nullptr, nullptr);
	binary = aclBinaryInit(sizeof(*binary), &target, nullptr, nullptr);
	if (aclInsertSection(compiler, binary, source, strlen(source), aclSOURCE) ||
	    aclCompile(compiler, binary, "-cl-std=CL2.0", ACL_TYPE_OPENCL, ACL_TYPE_ISA, nullptr))
		abort();
	seed = aclExtractSection(compiler, binary, &seed_size, aclTEXT, nullptr);
	return 0;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned random)
{
	if (seed_size <= max_size && (size < seed_size / 2 || random % 64 == 0)) {
		memcpy(data, seed, seed_size);
		size = max_size = seed_size;
	}
	return LLVMFuzzerMutate(data, size, max_size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	load_image(compiler, data, size);
	return 0;
}
