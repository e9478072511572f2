/*
 * acl-corpus CHIP DIRECTORY: compiles each "FILE<tab>OPTIONS" of standard input. For the Nth, it
 * writes the code object N.co or the log N.log to DIRECTORY, and prints the kernels' arguments.
 * All listings go to DIRECTORY/listings.
 */
#include "aclcompiler/common.h"

static unsigned get_value_size(const aclArgData *arg)
{
	static const unsigned sizes[DATATYPE_LAST] = {
		[DATATYPE_i8] = 1,  [DATATYPE_u8] = 1,	[DATATYPE_i16] = 2, [DATATYPE_u16] = 2,
		[DATATYPE_f16] = 2, [DATATYPE_i32] = 4, [DATATYPE_u32] = 4, [DATATYPE_f32] = 4,
		[DATATYPE_i64] = 8, [DATATYPE_u64] = 8, [DATATYPE_f64] = 8,
	};
	unsigned count = arg->arg.value.numElements, size = sizes[arg->arg.value.data];

	return size ? size * (count == 3 ? 4 : count) : count;
}

/* Prints `arg` with the terms of a code object's ELF notes. */
static void print_arg(const aclArgData *arg)
{
	printf(" %s %s ", arg->argStr, arg->typeStr);
	if (arg->type == ARG_TYPE_VALUE)
		printf("by_value %u\n", get_value_size(arg));
	else if (arg->type == ARG_TYPE_IMAGE)
		printf("image %s\n",
		       arg->arg.image.type == ACCESS_TYPE_RO ? "read_only" : "write_only");
	else if (arg->type == ARG_TYPE_SAMPLER)
		printf("sampler\n");
	else if (arg->arg.pointer.memory == PTR_MT_LDS)
		printf("dynamic_shared_pointer local\n");
	else
		printf("global_buffer %s\n",
		       arg->arg.pointer.memory == PTR_MT_CONSTANT ? "constant" : "global");
}

static void print_kernels(aclBinary *bin, unsigned line_number, FILE *listings)
{
	char *names = strdup(query_info(bin, RT_KERNEL_NAMES, nullptr, nullptr));

	for (char *rest = names; rest && *rest;) {
		const char *kernel = strsep(&rest, " ");

		fputs(get_listing(bin, kernel), listings);
		for (const aclArgData *arg = query_info(bin, RT_ARGUMENT_ARRAY, kernel, nullptr);
		     arg->struct_size; arg++) {
			printf("%u %s", line_number, kernel);
			if (strncmp(arg->argStr, "_.", 2) == 0)
				printf(" hidden\n");
			else
				print_arg(arg);
		}
	}
	free(names);
}

int main(int argc, char **argv)
{
	char file[1024], path[1024];
	FILE *listings;

	assert_int_equal(argc, 3);
	snprintf(path, sizeof(path), "%s/listings", argv[2]);
	listings = fopen(path, "we");
	assert_non_null(listings);
	require_library_loaded_from(SONAME, getenv("OUR_LIBDIR"));
	cl = aclCompilerInit(nullptr, nullptr);
	for (unsigned line_number = 1; fgets(file, sizeof(file), stdin); line_number++) {
		char *options = file, *name = strsep(&options, "\t");
		const char *source = run_command("cat '%s'", name);
		aclBinary *bin = create_source_binary(argv[1], source);
		acl_error err =
			aclCompile(cl, bin, options, ACL_TYPE_OPENCL, ACL_TYPE_ISA, nullptr);

		snprintf(path, sizeof(path), "%s/%u.%s", argv[2], line_number, err ? "log" : "co");
		if (err) {
			write_file(path, aclGetCompilerLog(cl));
		} else {
			save_section(bin, aclTEXT, path);
			print_kernels(bin, line_number, listings);
		}
		aclBinaryFini(bin);
	}
	assert_int_equal(fclose(listings), 0);
	return aclCompilerFini(cl);
}
