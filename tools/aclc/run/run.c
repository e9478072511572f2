/* aclc run: compiles a kernel for this machine's CPU, runs it, and prints or saves its buffers. */
#include <err.h>
#include <errno.h>
#include <stdlib.h>

#include "../input.h"
#include "../options.h"
#include "argument.h"
#include "guard_pages.h"
#include "launch.h"

/* Command-line arguments, in order. */
struct argument_list {
	char **items;
	size_t count;
};

struct run_request {
	const char *path, *kernel, *global, *local, *offset, *threads;
	struct argument_list values, printed, saved;
	struct buffer options;
};

struct kernel_call {
	const char *name;
	struct kernel_entry kernel;
	struct argument *arguments;
};

static void parse_run_options(int argc, char **argv, struct run_request *request)
{
	enum {
		OPTION_KERNEL = OPTION_FIRST_UNUSED,
		OPTION_GLOBAL,
		OPTION_LOCAL,
		OPTION_OFFSET,
		OPTION_THREADS,
		OPTION_PRINT,
		OPTION_SAVE,
	};
	static const struct option long_options[] = {
		COMMON_LONG_OPTIONS,
		{ "kernel", required_argument, nullptr, OPTION_KERNEL },
		{ "global", required_argument, nullptr, OPTION_GLOBAL },
		{ "local", required_argument, nullptr, OPTION_LOCAL },
		{ "offset", required_argument, nullptr, OPTION_OFFSET },
		{ "threads", required_argument, nullptr, OPTION_THREADS },
		{ "print", required_argument, nullptr, OPTION_PRINT },
		{ "save", required_argument, nullptr, OPTION_SAVE },
		{},
	};
	struct option_parser parser = { argc, argv, COMMON_SHORT_OPTIONS, long_options,
					.build_options = &request->options };

	request->printed.items = allocate_array(argc, sizeof(char *));
	request->saved.items = allocate_array(argc, sizeof(char *));
	for (int option; (option = get_next_option(&parser)) != -1;) {
		switch (option) {
		case OPTION_KERNEL:
			request->kernel = optarg;
			break;
		case OPTION_GLOBAL:
			request->global = optarg;
			break;
		case OPTION_LOCAL:
			request->local = optarg;
			break;
		case OPTION_OFFSET:
			request->offset = optarg;
			break;
		case OPTION_THREADS:
			request->threads = optarg;
			break;
		case OPTION_PRINT:
			request->printed.items[request->printed.count++] = optarg;
			break;
		case OPTION_SAVE:
			request->saved.items[request->saved.count++] = optarg;
			break;
		default:
			unreachable();
		}
	}
	if (!parser.operand_count)
		exit_with_usage_error("no input file");
	if (!request->global)
		exit_with_usage_error("--global is required: the number of work-items");
	request->path = argv[0];
	request->values = (struct argument_list){ argv + 1, parser.operand_count - 1 };
}

/* Parses a comma-separated list into `sizes`. Returns 0 for null `text`, else 1 to `max_count`. */
static size_t parse_sizes(const char *option, const char *text, size_t min_size, size_t *sizes,
			  size_t max_count)
{
	char *copy = text ? strdup(text) : nullptr;
	size_t count = 0;

	for (char *rest = copy; rest; count++) {
		uint64_t size;

		if (count == max_count ||
		    !number_parse(number_get_type(DATATYPE_u64), strsep(&rest, ","), &size) ||
		    size < min_size)
			exit_with_usage_error(
				"%s takes up to %zu integers of at least %zu, got '%s'", option,
				max_count, min_size, text);
		sizes[count] = size;
	}
	check_acl_error(text && !copy ? ACL_OUT_OF_MEM : ACL_SUCCESS, option);
	free(copy);
	return count;
}

static struct range parse_range(const struct run_request *request)
{
	struct range range = {};
	size_t local, offset;

	range.dimensions = parse_sizes("--global", request->global, 1, range.global, 3);
	local = parse_sizes("--local", request->local, 1, range.local, 3);
	offset = parse_sizes("--offset", request->offset, 0, range.offset, 3);
	if ((local && local != range.dimensions) || (offset && offset != range.dimensions))
		exit_with_usage_error("--local and --offset require as many dimensions as --global "
				      "(%zu), got %zu and %zu",
				      range.dimensions, local, offset);
	return range;
}

static aclBinary *build_program(const struct run_request *request)
{
	struct input *input = input_read_files((char *const *)&request->path, 1);
	aclBinary *bin = input_create_binary(input, launch_get_host_target());

	if (bin->target.arch_id != aclX64)
		errx(EXIT_FAILURE, "%s: the binary is for %s, and only x86-64 can be run",
		     request->path, aclGetArchitecture(&bin->target));
	if (!input_is_binary(input) || !has_representation(bin, RT_CONTAINS_ISA))
		input_compile_binary(input, bin,
				     &(struct build_settings){ .options = request->options },
				     ACL_TYPE_ISA);
	else if (request->options.size)
		exit_with_usage_error("%s is already compiled, so it accepts no build options",
				      request->path);
	input_free_files(input, 1);
	return bin;
}

static aclJITObjectImage load_jit_image(aclBinary *bin, const char *path)
{
	aclJITObjectImage image = nullptr;
	acl_error error;
	size_t size;
	const void *object = aclExtractSection(get_compiler(), bin, &size, aclTEXT, &error);

	check_acl_error(error, path);
	image = aclJITObjectImageCreate(get_compiler(), object, size, bin, &error);
	error = error ?: aclJITObjectImageFinalize(get_compiler(), image);
	fputs(aclGetCompilerLog(get_compiler()), stderr);
	check_acl_error(error, path);
	return image;
}

/* `text` is NAME if `value` is null, else NAME=VALUE. */
static struct argument *find_argument(const struct kernel_call *call, const char *text,
				      const char **value)
{
	struct span rest = span_from_string(text), name = value ? span_split(&rest, '=') : rest;

	if (value && !strchr(text, '='))
		exit_with_usage_error("'%s' is not of the form NAME=VALUE", text);
	if (value)
		*value = rest.data;
	for (size_t i = 0; i < call->kernel.info->arg_count; i++)
		if (span_equals_string(name, call->arguments[i].name))
			return &call->arguments[i];
	errx(EXIT_USAGE, "%s has no argument '%.*s'", call->name, SPAN_ARGS(name));
}

static struct argument *find_buffer(const struct kernel_call *call, const char *text,
				    const char **value)
{
	struct argument *argument = find_argument(call, text, value);

	if (argument->abi.kind != ACL_CPU_ARG_BUFFER)
		errx(EXIT_USAGE, "%s: not a global or constant buffer", argument->name);
	return argument;
}

static void set_arguments(const struct run_request *request, struct kernel_call *call,
			  const aclArgData *metadata)
{
	const aclCpuKernel *info = call->kernel.info;
	const char *value;

	call->arguments = allocate_array(info->arg_count, sizeof(*call->arguments));
	for (size_t i = 0; i < info->arg_count; i++) {
		check_acl_error(metadata[i].struct_size ? ACL_SUCCESS : ACL_INVALID_BINARY,
				request->path);
		argument_init(&call->arguments[i], &metadata[i], aclCpuArgs(info)[i]);
	}
	for (size_t i = 0; i < request->values.count; i++) {
		struct argument *argument = find_argument(call, request->values.items[i], &value);

		argument_set(argument, value);
	}
	for (size_t i = 0; i < info->arg_count; i++)
		if (!call->arguments[i].is_set)
			errx(EXIT_USAGE, "%s needs a value for '%s', of type %s", call->name,
			     metadata[i].argStr, metadata[i].typeStr);
	/* Validate --print and --save before the kernel runs, which may take long. */
	for (size_t i = 0; i < request->printed.count; i++)
		find_buffer(call, request->printed.items[i], nullptr);
	for (size_t i = 0; i < request->saved.count; i++)
		find_buffer(call, request->saved.items[i], &value);
}

static void *allocate_guarded_memory(size_t size, size_t arg_index, const void *user_data)
{
	const struct kernel_call *call = user_data;

	return guard_pages_allocate(
		arg_index == LAUNCH_SCRATCH_INDEX ? nullptr : call->arguments[arg_index].name,
		size);
}

static void execute_kernel(const struct kernel_call *call, struct range range, size_t threads)
{
	struct launch_options options = { threads, allocate_guarded_memory, call };
	const char *error_message = launch_resolve_range(&call->kernel, &range);
	void **args;

	if (error_message)
		errx(EXIT_USAGE, "%s: %s", call->name, error_message);
	args = allocate_array(call->kernel.info->arg_count, sizeof(*args));
	for (size_t i = 0; i < call->kernel.info->arg_count; i++)
		args[i] = argument_get_address(&call->arguments[i]);
	guard_pages_install_handler();
	errno = launch_kernel(&call->kernel, &range, args, &options);
	if (errno)
		err(EXIT_FAILURE, "%s", call->name);
	fflush(stdout);
	guard_pages_check_canaries();
	free(args);
}

static void write_results(const struct run_request *request, const struct kernel_call *call)
{
	bool has_selection = request->printed.count || request->saved.count;

	for (size_t i = 0; i < request->saved.count; i++) {
		const char *path;
		const struct argument *buffer = find_buffer(call, request->saved.items[i], &path);

		write_output(path, (struct span){ buffer->data, buffer->size });
	}
	for (size_t i = 0; i < request->printed.count; i++)
		argument_print(find_buffer(call, request->printed.items[i], nullptr), stdout);
	for (size_t i = 0; !has_selection && i < call->kernel.info->arg_count; i++) {
		const struct argument *argument = &call->arguments[i];

		if (argument->abi.kind != ACL_CPU_ARG_BUFFER || argument->is_constant)
			continue;
		printf("%s = ", argument->name);
		argument_print(argument, stdout);
	}
}

static void run_program(const struct run_request *request, aclBinary *bin, struct range range,
			size_t threads)
{
	aclJITObjectImage image = load_jit_image(bin, request->path);
	char *names = query_info(bin, RT_KERNEL_NAMES, nullptr, nullptr);
	struct kernel_call call = { request->kernel ? request->kernel : names };
	aclArgData *metadata;

	if (!*names)
		errx(EXIT_FAILURE, "%s has no kernel", request->path);
	if (!launch_find_kernel(get_compiler(), image, call.name, &call.kernel))
		errx(EXIT_USAGE, "%s: --kernel must name one of: %s", request->path, names);
	metadata = query_info(bin, RT_ARGUMENT_ARRAY, call.name, nullptr);
	set_arguments(request, &call, metadata);
	execute_kernel(&call, range, threads);
	write_results(request, &call);
	free(call.arguments);
	free(metadata);
	free(names);
	aclJITObjectImageDestroy(get_compiler(), image);
}

int command_run(int argc, char **argv)
{
	struct run_request request = {};
	struct range range;
	size_t threads = 0;
	aclBinary *bin;

	parse_run_options(argc, argv, &request);
	range = parse_range(&request);
	parse_sizes("--threads", request.threads, 1, &threads, 1);
	bin = build_program(&request);
	run_program(&request, bin, range, threads);
	aclBinaryFini(bin);
	buffer_free(&request.options);
	free(request.printed.items);
	free(request.saved.items);
	return EXIT_SUCCESS;
}
