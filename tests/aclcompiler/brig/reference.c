/* acl_brig_reference [COUNT]: the CPU target against GCC's BRIG front end, on COUNT seeded inputs.
 */
#include "gccbrig.h"

#include "forms.h"

constexpr size_t WORK_ITEM_COUNT = 64;
constexpr size_t OUTPUT_WORD_COUNT = 16;

static size_t item_count = 2048;

static struct gccbrig_module *load_reference(const char *text)
{
	aclBinary *binary = create_hsail_binary(nullptr, text);
	size_t size = 0;
	const void *brig =
		aclRetrieveType(cl, binary, nullptr, &size, ACL_TYPE_HSAIL_BINARY, nullptr);
	struct gccbrig_module *module;

	if (!brig)
		fail_msg("%s", aclGetCompilerLog(cl));
	module = gccbrig_load_module(brig, size);
	assert_non_null(module);
	aclBinaryFini(binary);
	return module;
}

static void instructions_match(void **state)
{
	struct form_program *program = form_program_create(gccbrig_patterns, item_count, 1);
	struct gccbrig_module *module = load_reference(program->text.data);
	struct result *actual = form_program_run(program, nullptr);
	struct result *expected = form_program_allocate_results(program);
	alignas(16) void *kernargs[] = { program->inputs, expected };

	gccbrig_launch_kernel(
		module, "k",
		&(struct gccbrig_dispatch){ 1, { item_count, 1, 1 }, { 1, 1, 1 }, kernargs });
	assert_int_equal(form_program_count_mismatches(program, actual, expected), 0);
	gccbrig_unload_module(module);
	free(expected);
	free(actual);
	form_program_destroy(program);
}

static void compare_kernel(aclJITObjectImage image, const struct gccbrig_module *module,
			   const char *name)
{
	uint32_t input[WORK_ITEM_COUNT], actual[WORK_ITEM_COUNT][OUTPUT_WORD_COUNT] = {},
					 expected[WORK_ITEM_COUNT][OUTPUT_WORD_COUNT] = {};
	alignas(16) void *kernargs[] = { input, expected };
	struct range range = { 3, { 8, 4, 2 }, { 4, 2, 2 } };
	struct kernel_entry kernel;
	uint64_t seed = 1;

	for (size_t i = 0; i < WORK_ITEM_COUNT; i++)
		input[i] = get_next_random(&seed);
	gccbrig_launch_kernel(module, name,
			      &(struct gccbrig_dispatch){ 3, { 8, 4, 2 }, { 4, 2, 2 }, kernargs });
	assert_true(launch_find_kernel(cl, image, name, &kernel));
	assert_int_equal(launch_kernel(&kernel, &range, ARGS(BUFFER(input), BUFFER(actual)),
				       &(struct launch_options){ 3 }),
			 0);
	for (size_t i = 0; i < WORK_ITEM_COUNT; i++)
		for (size_t word = 0; word < OUTPUT_WORD_COUNT; word++)
			if (actual[i][word] != expected[i][word])
				fail_msg("%s, work-item %zu, word %zu: %#x, expected %#x", name, i,
					 word, actual[i][word], expected[i][word]);
}

static void programs_match(void **state)
{
	static const char *const kernels[] = { "queries", "segments", "reduction", "flat",
					       "calls" };
	const char *text = run_command("cat $SOURCE_DIR/tests/aclcompiler/brig/programs.hsail");
	struct gccbrig_module *module = load_reference(text);
	aclBinary *binary = create_hsail_binary(nullptr, text);
	aclJITObjectImage image;

	compile_binary(binary, "", ACL_TYPE_HSAIL_TEXT, ACL_TYPE_ISA);
	image = load_image(binary);
	for (size_t i = 0; i < ARRAY_SIZE(kernels); i++)
		compare_kernel(image, module, kernels[i]);
	assert_ok(aclJITObjectImageDestroy(cl, image));
	aclBinaryFini(binary);
	gccbrig_unload_module(module);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(instructions_match),
		cmocka_unit_test(programs_match),
	};

	if (argc > 1)
		item_count = strtoul(argv[1], nullptr, 10);
	return run_with_compiler(tests);
}
