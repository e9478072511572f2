/* Fuzzes the BIF reader. A binary that parses must survive queries, conversion and a round trip. */
#include <acl/acl.h>
#include <stdlib.h>
#include <string.h>

static aclCompiler *cl;

static void run_all_queries(aclBinary *bin, const char *kernel)
{
	for (aclQueryType query = 0; query < RT_LAST_TYPE; query++) {
		size_t size;
		char *result;

		if (aclQueryInfo(cl, bin, query, kernel, nullptr, &size) || !size)
			continue;
		result = malloc(size);
		if (aclQueryInfo(cl, bin, query, kernel, result, &size))
			abort();
		for (aclArgData *arg = (aclArgData *)result;
		     query == RT_ARGUMENT_ARRAY && arg->struct_size; arg++)
			if (arg->argStr[arg->argNameSize] || arg->typeStr[arg->typeStrSize])
				abort();
		free(result);
	}
}

static void exercise_kernel(aclBinary *bin, const char *kernel)
{
	run_all_queries(bin, kernel);
	aclGetDeviceBinary(cl, bin, kernel, nullptr, nullptr);
	/* Other chips are decoded by LLVM, in another process. */
	if (strncmp(aclGetAsic(&bin->target), "gfx7", 4) == 0)
		aclDisassemble(cl, bin, kernel, nullptr);
	if (!aclDbgAddArgument(cl, bin, kernel, "extra", true))
		aclDbgRemoveArgument(cl, bin, kernel, "extra");
}

/* Writing `bin`, reading it back and writing it again must produce identical bytes. */
static void check_round_trip(aclBinary *bin)
{
	size_t size, second_size;
	void *file, *second_file;
	acl_error err = aclWriteToMem(bin, &file, &size);
	aclBinary *copy;

	if (err == ACL_UNSUPPORTED)
		return;
	if (err)
		abort();
	copy = aclReadFromMem(file, size, nullptr);
	if (!copy || aclBinaryVersion(copy) != aclBinaryVersion(bin) ||
	    aclWriteToMem(copy, &second_file, &second_size) || size != second_size ||
	    memcmp(file, second_file, size) != 0)
		abort();
	free(second_file);
	free(file);
	aclBinaryFini(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	aclBinary *bin = aclReadFromMem(data, size, nullptr), *converted;
	char names[256];
	size_t max_size = sizeof(names);

	if (!bin)
		return 0;
	cl = aclCompilerInit(nullptr, nullptr);
	check_round_trip(bin);
	if (!aclQueryInfo(cl, bin, RT_KERNEL_NAMES, nullptr, names, &max_size) && max_size)
		exercise_kernel(bin, strtok(names, " "));
	aclInsertKernelStatistics(cl, bin);
	converted = aclCreateFromBinary(
		bin, aclBinaryVersion(bin) < aclBIFVersion30 ? aclBIFVersion31 : aclBIFVersion21);
	if (converted)
		check_round_trip(converted);
	aclBinaryFini(converted);
	aclBinaryFini(bin);
	aclCompilerFini(cl);
	return 0;
}
