/*
 * acl-bench CHIP FILE: prints the median time in microseconds of a compile in a running process.
 * FILE is OpenCL C, unless it is named *.hsail or *.brig.
 */
#include <err.h>

#include "aclcompiler/common.h"
#include "base/file.h"
#include "bench.h"

static int compare_times(const void *left, const void *right)
{
	return (*(const double *)left > *(const double *)right) -
	       (*(const double *)left < *(const double *)right);
}

static double measure_compile_ns(const char *chip, aclType type, struct span input)
{
	double start_ns = bench_get_time_ns(CLOCK_MONOTONIC);
	aclBinary *bin = create_source_binary(chip, "");
	size_t size;
	void *file;

	assert_ok(aclSetType(cl, bin, nullptr, type, input.data, input.size));
	compile_binary(bin, "", type, ACL_TYPE_ISA);
	assert_ok(aclWriteToMem(bin, &file, &size));
	free(file);
	aclBinaryFini(bin);
	return bench_get_time_ns(CLOCK_MONOTONIC) - start_ns;
}

static aclType get_input_type(struct span path)
{
	if (span_strip(&path, "", ".brig"))
		return ACL_TYPE_HSAIL_BINARY;
	return span_strip(&path, "", ".hsail") ? ACL_TYPE_HSAIL_TEXT : ACL_TYPE_OPENCL;
}

int main(int argc, char **argv)
{
	double times_ns[9];
	struct buffer input = {};
	aclType type;

	if (argc != 3)
		errx(EXIT_FAILURE, "usage: acl-bench CHIP FILE");
	require_library_loaded_from(SONAME, OUR_LIBDIR);
	if (file_read(argv[2], SIZE_MAX / 2, &input))
		errx(EXIT_FAILURE, "cannot read %s", argv[2]);
	type = get_input_type(span_from_string(argv[2]));
	cl = aclCompilerInit(nullptr, nullptr);
	/* The first compile starts the worker. */
	measure_compile_ns(argv[1], type, buffer_get_span(&input));
	for (size_t i = 0; i < ARRAY_SIZE(times_ns); i++)
		times_ns[i] = measure_compile_ns(argv[1], type, buffer_get_span(&input));
	qsort(times_ns, ARRAY_SIZE(times_ns), sizeof(*times_ns), compare_times);
	printf("%.0f\n", times_ns[ARRAY_SIZE(times_ns) / 2] / 1e3);
	buffer_free(&input);
	return aclCompilerFini(cl);
}
