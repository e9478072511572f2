/*
 * Usage: acl-amdil-samples BINARIES SOURCES [KERNEL_PATTERN]
 *
 * A manual test, for checkouts of Multi2Sim's m2s-bench-amdsdk-2.5 and m2s-bench-amdsdk-2.5-src.
 * Each kernel's AMDIL tokens must give the same buffers on the CPU target as its OpenCL C source.
 */
#include <math.h>
#include <stdlib.h>

#include "aclcompiler/cpu/program.h"
#include "base/file.h"
#include "internal/util.h"

constexpr size_t BUFFER_SIZE = 4 << 20;
constexpr size_t MARGIN_SIZE = 4096; /* one sample reads before its buffer */
constexpr size_t LOCAL_SIZE = 1 << 16;
constexpr size_t MAX_ARGS = 12;
/* Relative to the larger of 1 and the value. AMD's maths library is inlined in the tokens. */
constexpr double FLOAT_TOLERANCE = 1e-4;
constexpr double DOUBLE_TOLERANCE = 1e-12;

/*
 * `args` has a word for each argument. A buffer has random floats (f) or doubles (d) in (0, 1),
 * random words (u), words below 256 (b) or 4 (n), or ascending floats (a). L is local memory. F and
 * D are values that consist of floats or doubles like those, and a number is a uint2 or a float.
 */
static const struct sample {
	const char *directory, *kernel;
	struct range range;
	const char *args;
} samples[] = {
#define RANGE_1D(global, local) \
	{                       \
		1, { global },  \
		{               \
			local   \
		}               \
	}
#define RANGE_2D(global_x, global_y, x, y) \
	{                                  \
		2, { global_x, global_y }, \
		{                          \
			x, y               \
		}                          \
	}
	{ "AESEncryptDecrypt", "AESDecrypt", RANGE_2D(16, 16, 1, 4), "u u u u L L 64 10" },
	{ "AESEncryptDecrypt", "AESEncrypt", RANGE_2D(16, 16, 1, 4), "u u u u L L 64 10" },
	{ "BinarySearch", "binarySearch", RANGE_1D(1, 1), "u a 1060000000 5 9999 4000" },
	{ "BinomialOption", "binomial_options", RANGE_1D(256, 32), "31 f f L L" },
	{ "BitonicSort", "bitonicSort", RANGE_1D(512, 64), "u 4 2 1024 1" },
	{ "BlackScholes", "blackScholes", RANGE_2D(32, 32, 8, 8), "f 32 f f" },
	{ "BoxFilter", "box_filter", RANGE_2D(64, 64, 16, 4), "u u 6" },
	{ "BoxFilter", "box_filter_horizontal", RANGE_2D(64, 64, 16, 4), "u u 7" },
	{ "BoxFilter", "box_filter_horizontal_local", RANGE_2D(512, 16, 256, 1), "u u 7 L" },
	{ "BoxFilter", "box_filter_vertical", RANGE_2D(64, 64, 16, 4), "u u 7" },
	{ "BoxFilter", "horizontalSAT", RANGE_2D(64, 64, 16, 4), "u u 1 4 64" },
	{ "BoxFilter", "horizontalSAT0", RANGE_2D(64, 64, 16, 4), "u u 1 4 64" },
	{ "BoxFilter", "verticalSAT", RANGE_2D(64, 64, 16, 4), "u u 1 4 64" },
	{ "DCT", "DCT", RANGE_2D(64, 64, 8, 8), "f f f L 64 8 1" },
	{ "DeviceFission", "copy", { 1, { 256 }, { 64 }, { 100 } }, "f f" },
	{ "DwtHaar1D", "dwtHaar1D", RANGE_1D(512, 64), "f f f L 10 1024 0 7" },
	{ "EigenValue", "calNumEigenValueInterval", RANGE_1D(64, 16), "u f f f 64" },
	{ "EigenValue", "recalculateEigenIntervals", RANGE_1D(64, 16), "f f n f f 64 0.001" },
	{ "FFT", "kfft", RANGE_1D(256, 64), "f f" },
	{ "FastWalshTransform", "fastWalshTransform", RANGE_1D(512, 64), "f 8" },
	{ "FloydWarshall", "floydWarshallPass", RANGE_2D(64, 64, 8, 8), "b b 64 5" },
	{ "Histogram", "histogram256", RANGE_1D(256, 128), "b L u" },
	{ "HistogramAtomics", "histogramKernel", RANGE_1D(512, 256), "u u 3" },
	{ "HistogramAtomics", "reduceKernel", RANGE_1D(256, 64), "u 5" },
	{ "MatrixMulImage", "mmmKernel" },
	{ "MatrixMulImage", "mmmKernel2" },
	{ "MatrixMulImage", "mmmKernel3" },
	{ "MatrixMultiplication", "mmmKernel", RANGE_2D(16, 16, 8, 8), "f f f 64 64" },
	{ "MatrixMultiplication", "mmmKernel_local", RANGE_2D(16, 16, 8, 8), "f f f 64 L" },
	{ "MatrixMultiplication", "mmmKernel_local2", RANGE_2D(16, 16, 8, 8), "f f f 64 L L" },
	{ "MatrixTranspose", "matrixTranspose", RANGE_2D(64, 64, 16, 16), "f f L 64 64 16" },
	{ "MemoryOptimizations", "NoCoal", RANGE_1D(512, 64), "f f" },
	{ "MemoryOptimizations", "Split", RANGE_1D(512, 64), "f f" },
	{ "MemoryOptimizations", "copy1DCompletePath", RANGE_1D(512, 64), "f f" },
	{ "MemoryOptimizations", "copy1DFastPath", RANGE_1D(512, 64), "f f" },
	{ "MemoryOptimizations", "copy1Dfloat4", RANGE_1D(512, 64), "f f" },
	{ "MemoryOptimizations", "copy2Dfloat", RANGE_2D(64, 16, 8, 8), "f f" },
	{ "MemoryOptimizations", "copy2Dfloat4", RANGE_2D(64, 16, 8, 8), "f f" },
	{ "MersenneTwister", "gaussianRand", RANGE_2D(32, 16, 16, 1), "u 32 8 f" },
	{ "MonteCarloAsian", "calPriceVega", RANGE_2D(16, 16, 16, 1), "F 12 16 u f f" },
	{ "MonteCarloAsianDP", "calPriceVega", RANGE_2D(16, 16, 16, 1), "D 12 16 u d d" },
	{ "PrefixSum", "prefixSum", RANGE_1D(128, 128), "f f L 256" },
	{ "QuasiRandomSequence", "QuasiRandomSequence", RANGE_1D(512, 128), "f u L" },
	{ "RadixSort", "histogram", RANGE_1D(128, 64), "u u 8 L" },
	{ "RadixSort", "permute", RANGE_1D(128, 64), "u b 8 L u" },
	{ "RecursiveGaussian", "RecursiveGaussian_kernel", RANGE_1D(64, 64),
	  "u u 64 64 0.1 0.05 0.12 0.03 -0.6 0.1 0.3 0.3" },
	{ "RecursiveGaussian", "transpose_kernel", RANGE_2D(64, 64, 16, 16), "u u L 64 64 16" },
	{ "Reduction", "reduce", RANGE_1D(512, 64), "u u L" },
	{ "ScanLargeArrays", "ScanLargeArrays", RANGE_1D(512, 64), "f f L 128 1024 f" },
	{ "ScanLargeArrays", "blockAddition", RANGE_1D(512, 64), "f f" },
	{ "ScanLargeArrays", "prefixSum", RANGE_1D(64, 64), "f f L 128" },
	{ "SimpleConvolution", "simpleConvolution", RANGE_1D(4096, 64), "u b f 64 3" },
	{ "SimpleImage", "image2dCopy" },
	{ "SimpleImage", "image3dCopy" },
	{ "SobelFilter", "sobel_filter", RANGE_2D(64, 64, 16, 1), "u u" },
	{ "URNG", "noise_uniform", RANGE_2D(256, 4, 64, 1), "u u 25" },
};

static const char *binary_directory, *source_directory;

struct arguments {
	size_t count;
	char kinds[MAX_ARGS];
	char *buffers[MAX_ARGS];
	union {
		void *pointer;
		size_t local_size;
		uint32_t integers[2];
		float real;
	} values[MAX_ARGS];
	void *addresses[MAX_ARGS];
};

static char *create_buffer(char kind, unsigned short seed)
{
	char *buffer = aligned_alloc(LAUNCH_ALIGNMENT, BUFFER_SIZE);
	unsigned short state[3] = { 1, 2, seed };

	assert_non_null(buffer);
	for (size_t i = 0; i < BUFFER_SIZE / sizeof(uint32_t); i++) {
		if (kind == 'f' || kind == 'F')
			((float *)buffer)[i] = 0.01 + 0.98 * erand48(state);
		else if (kind == 'a')
			((float *)buffer)[i] = (float)i / 4096;
		else if (kind == 'd' || kind == 'D')
			((double *)buffer)[i / 2] = 0.01 + 0.98 * erand48(state);
		else
			((uint32_t *)buffer)[i] = jrand48(state) & (kind == 'b'	  ? 255
								    : kind == 'n' ? 3
										  : ~0u);
	}
	return buffer;
}

static void create_arguments(const struct sample *sample, struct arguments *args)
{
	*args = (struct arguments){};
	for (struct span rest = span_from_string(sample->args); rest.size; args->count++) {
		struct span word = span_split(&rest, ' ');
		size_t i = args->count;

		args->kinds[i] = *word.data;
		args->addresses[i] = &args->values[i];
		if (span_is_listed(word, "f d u b n a F D")) {
			args->buffers[i] = create_buffer(*word.data, i);
			args->values[i].pointer = args->buffers[i] + MARGIN_SIZE;
		} else if (span_equals_string(word, "L")) {
			args->values[i].local_size = LOCAL_SIZE;
		} else if (span_contains(word, ".")) {
			args->values[i].real = strtof(word.data, nullptr);
		} else {
			args->values[i].integers[0] = args->values[i].integers[1] =
				span_parse_decimal(word);
		}
		if (span_is_listed(word, "F D"))
			args->addresses[i] = args->buffers[i];
	}
}

static void free_arguments(const struct arguments *args)
{
	for (size_t i = 0; i < args->count; i++)
		free(args->buffers[i]);
}

/* One thread runs every work-group, since some samples have races between them. */
static void run_sample(aclBinary *binary, const struct sample *sample, struct arguments *args)
{
	aclJITObjectImage image = load_image(binary);
	struct range range = sample->range;
	struct kernel_entry kernel;

	create_arguments(sample, args);
	assert_true(launch_find_kernel(cl, image, sample->kernel, &kernel));
	assert_int_equal(kernel.info->arg_count, args->count);
	assert_null(launch_resolve_range(&kernel, &range));
	assert_int_equal(
		launch_kernel(&kernel, &range, args->addresses, &(struct launch_options){ 1 }), 0);
	assert_ok(aclJITObjectImageDestroy(cl, image));
}

static double get_element(char kind, const char *buffer, size_t word_index)
{
	if (kind == 'f')
		return ((const float *)buffer)[word_index];
	return kind == 'd' ? ((const double *)buffer)[word_index / 2]
			   : ((const uint32_t *)buffer)[word_index];
}

static void compare_buffers(char kind, const char *actual, const char *expected)
{
	double tolerance = kind == 'f' ? FLOAT_TOLERANCE : kind == 'd' ? DOUBLE_TOLERANCE : 0;

	for (size_t i = 0; i < BUFFER_SIZE / sizeof(uint32_t); i++) {
		double left = get_element(kind, actual, i), right = get_element(kind, expected, i);

		if (left != right && !(fabs(left - right) <= tolerance * fmax(1, fabs(right))))
			fail_msg("word %zu is %.17g, and the source gives %.17g", i, left, right);
	}
}

static void compare_results(const struct sample *sample, aclBinary *amdil, aclBinary *source)
{
	struct arguments initial, actual, expected;
	bool has_output = false;

	create_arguments(sample, &initial);
	run_sample(amdil, sample, &actual);
	run_sample(source, sample, &expected);
	for (size_t i = 0; i < initial.count; i++) {
		if (!initial.buffers[i])
			continue;
		compare_buffers(initial.kinds[i], actual.buffers[i], expected.buffers[i]);
		has_output |= memcmp(initial.buffers[i], expected.buffers[i], BUFFER_SIZE) != 0;
	}
	assert_true(has_output);
	free_arguments(&initial);
	free_arguments(&actual);
	free_arguments(&expected);
}

static struct buffer read_sample_file(const char *root, const struct sample *sample,
				      const char *extension)
{
	struct buffer path = {}, bytes = {};

	buffer_addf(&path, "%s/%s/%s_Kernels.%s", root, sample->directory, sample->directory,
		    extension);
	if (file_read(path.data, SIZE_MAX / 2, &bytes))
		fail_msg("cannot read %s", path.data);
	buffer_free(&path);
	return bytes;
}

/* Returns a binary for `target` with the kernel's tokens and constant data, and nothing else. */
static aclBinary *extract_tokens(const struct sample *sample, aclTargetInfo target)
{
	static const char data_symbol[] = "__OpenCL_2_global";
	struct buffer file = read_sample_file(binary_directory, sample, "bin");
	aclBinary *vendor = aclReadFromMem(file.data, file.size, nullptr);
	aclBinary *binary = aclBinaryInit(sizeof(*binary), &target, nullptr, nullptr);
	size_t size = 0;
	const void *bytes =
		aclRetrieveType(cl, vendor, sample->kernel, &size, ACL_TYPE_AMDIL_BINARY, nullptr);

	assert_non_null(bytes);
	assert_ok(aclSetType(cl, binary, sample->kernel, ACL_TYPE_AMDIL_BINARY, bytes, size));
	bytes = aclExtractSymbol(cl, vendor, &size, aclRODATA, data_symbol, nullptr);
	if (bytes)
		assert_ok(aclInsertSymbol(cl, binary, bytes, size, aclRODATA, data_symbol));
	aclBinaryFini(vendor);
	buffer_free(&file);
	return binary;
}

/* AMD's compiler did not fuse multiplications with additions. */
static aclBinary *build_sample_source(const struct sample *sample)
{
	struct buffer file = read_sample_file(source_directory, sample, "cl"), source = {};
	aclBinary *binary;

	buffer_addf(&source, "#pragma OPENCL FP_CONTRACT OFF\n%s", file.data);
	binary = build_cpu_binary(source.data, "-w");
	buffer_free(&source);
	buffer_free(&file);
	return binary;
}

static void check_rejected_sample(void **state)
{
	aclBinary *tokens = extract_tokens(*state, launch_get_host_target());

	assert_int_equal(aclCompile(cl, tokens, "", ACL_TYPE_AMDIL_BINARY, ACL_TYPE_ISA, nullptr),
			 ACL_UNSUPPORTED);
	assert_log_has("it declares an image");
	aclBinaryFini(tokens);
}

static void check_sample(void **state)
{
	const struct sample *sample = *state;
	aclBinary *tokens = extract_tokens(sample, launch_get_host_target());
	aclBinary *text = extract_tokens(sample, launch_get_host_target());
	aclBinary *gpu = extract_tokens(sample, aclGetTargetInfo("amdil", "Tahiti", nullptr));
	aclBinary *source = build_sample_source(sample);

	compile_binary(tokens, "", ACL_TYPE_AMDIL_BINARY, ACL_TYPE_ISA);
	compare_results(sample, tokens, source);
	assert_ok(aclConvertType(cl, text, sample->kernel, ACL_TYPE_AMDIL_BINARY));
	compile_binary(text, "", ACL_TYPE_AMDIL_TEXT, ACL_TYPE_ISA);
	assert_same_section(text, tokens, aclTEXT);
	compile_binary(gpu, "", ACL_TYPE_AMDIL_BINARY, ACL_TYPE_ISA);
	aclBinaryFini(source);
	aclBinaryFini(gpu);
	aclBinaryFini(text);
	aclBinaryFini(tokens);
}

int main(int argc, char **argv)
{
	struct CMUnitTest tests[ARRAY_SIZE(samples)];

	if (argc < 3 || !(binary_directory = realpath(argv[1], nullptr)) ||
	    !(source_directory = realpath(argv[2], nullptr))) {
		fprintf(stderr, "usage: %s BINARIES SOURCES [KERNEL_PATTERN]\n", argv[0]);
		return 2;
	}
	cmocka_set_test_filter(argv[3]);
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++)
		tests[i] =
			(struct CMUnitTest){ samples[i].kernel,
					     samples[i].args ? check_sample : check_rejected_sample,
					     .initial_state = (void *)&samples[i] };
	return run_with_compiler(tests);
}
