#include "program.h"

#include "hsail_round_trip.h"

aclBinary *create_cpu_binary(const char *chip, const char *source)
{
	aclTargetInfo host = launch_get_host_target();
	aclBinary *binary = create_binary("x86-64", chip ? chip : aclGetChip(&host));

	assert_ok(aclInsertSection(cl, binary, source, strlen(source), aclSOURCE));
	return binary;
}

void compile_cpu_binary(aclBinary *binary, const char *options)
{
	if (compile_source_to_isa(cl, binary, options))
		fail_msg("%s", aclGetCompilerLog(cl));
}

aclBinary *build_cpu_binary(const char *source, const char *options)
{
	aclBinary *binary = create_cpu_binary(nullptr, source);

	compile_cpu_binary(binary, options);
	return binary;
}

aclJITObjectImage create_image(aclBinary *binary)
{
	size_t size = 0;
	const void *object = aclExtractSection(cl, binary, &size, aclTEXT, nullptr);

	return aclJITObjectImageCreate(cl, object, size, binary, nullptr);
}

aclJITObjectImage load_image(aclBinary *binary)
{
	aclJITObjectImage image = create_image(binary);

	if (!image || aclJITObjectImageFinalize(cl, image))
		fail_msg("%s", aclGetCompilerLog(cl));
	return image;
}

void run_image(aclJITObjectImage image, struct range range, void *const *args)
{
	struct kernel_entry kernel;

	assert_true(launch_find_kernel(cl, image, "k", &kernel));
	assert_null(launch_resolve_range(&kernel, &range));
	assert_int_equal(launch_kernel(&kernel, &range, args, &(struct launch_options){ 3 }), 0);
}

void run_binary(aclBinary *binary, struct range range, void *const *args)
{
	aclJITObjectImage image = load_image(binary);

	run_image(image, range, args);
	assert_ok(aclJITObjectImageDestroy(cl, image));
}

void run_source(const char *source, const char *options, struct range range, void *const *args)
{
	aclBinary *binary = build_cpu_binary(source, options);

	run_binary(binary, range, args);
	aclBinaryFini(binary);
}
