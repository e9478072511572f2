/* aclc compile: from source, IR or binaries to one output, or with -c to one for each input. */
#include <err.h>
#include <json.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "dependency_file.h"
#include "listing.h"
#include "options.h"

#define CODE_OBJECT_EXTENSION ".hsaco"

struct compile_request {
	struct build_settings settings;
	struct listing_options listing;
	struct dependency_options dependencies;
	const char *output;
	bool compile_only, emit_text, emit_llvm, emit_hsail, preprocess_only;
	bool check_syntax_only, writes_dependencies;
	struct input *inputs;
	int input_count;
};

enum {
	OPTION_EMIT_LLVM = OPTION_FIRST_UNUSED,
	OPTION_EMIT_HSAIL,
	OPTION_KERNEL,
	OPTION_NO_ENCODINGS,
	OPTION_SYNTAX_ONLY,
	OPTION_DEPENDENCIES,
	OPTION_DEPENDENCY_FILE,
	OPTION_DEPENDENCY_TARGET,
	OPTION_PHONY_TARGETS,
};

static const struct option long_options[] = {
	COMMON_LONG_OPTIONS,
	{ "kernel", required_argument, nullptr, OPTION_KERNEL },
	{ "no-encodings", no_argument, nullptr, OPTION_NO_ENCODINGS },
	{ "output", required_argument, nullptr, 'o' },
	{ "target", required_argument, nullptr, 't' },
	{},
};

static const struct option single_dash_options[] = {
	{ "emit-hsail", no_argument, nullptr, OPTION_EMIT_HSAIL },
	{ "emit-llvm", no_argument, nullptr, OPTION_EMIT_LLVM },
	{ "fsyntax-only", no_argument, nullptr, OPTION_SYNTAX_ONLY },
	{ "MD", no_argument, nullptr, OPTION_DEPENDENCIES },
	{ "MMD", no_argument, nullptr, OPTION_DEPENDENCIES },
	{ "MF", required_argument, nullptr, OPTION_DEPENDENCY_FILE },
	{ "MT", required_argument, nullptr, OPTION_DEPENDENCY_TARGET },
	{ "MP", no_argument, nullptr, OPTION_PHONY_TARGETS },
	SINGLE_DASH_TARGET_OPTIONS,
	{},
};

static void apply_option(struct compile_request *request, int option)
{
	switch (option) {
	case 'c':
		request->compile_only = true;
		break;
	case 'E':
		request->preprocess_only = true;
		break;
	case 'S':
		request->emit_text = true;
		break;
	case 'o':
		request->output = optarg;
		break;
	case 't':
		request->settings.target = optarg;
		break;
	case OPTION_EMIT_LLVM:
		request->emit_llvm = true;
		break;
	case OPTION_EMIT_HSAIL:
		request->emit_hsail = true;
		break;
	case OPTION_KERNEL:
		request->listing.kernel = optarg;
		break;
	case OPTION_NO_ENCODINGS:
		request->listing.omits_encodings = true;
		break;
	case OPTION_SYNTAX_ONLY:
		request->check_syntax_only = true;
		break;
	case OPTION_DEPENDENCIES:
		request->writes_dependencies = true;
		break;
	case OPTION_DEPENDENCY_FILE:
		request->dependencies.path = optarg;
		break;
	case OPTION_DEPENDENCY_TARGET:
		request->dependencies.target = optarg;
		break;
	case OPTION_PHONY_TARGETS:
		request->dependencies.has_phony_targets = true;
		break;
	default:
		unreachable();
	}
}

static bool stops_in_front_end(const struct compile_request *request)
{
	return request->preprocess_only || request->check_syntax_only;
}

static bool has_output_for_each_input(const struct compile_request *request)
{
	return request->compile_only || stops_in_front_end(request);
}

/* The type that -emit-llvm or -emit-hsail selects, or ACL_TYPE_DEFAULT. */
static aclType get_emitted_type(const struct compile_request *request)
{
	if (request->emit_hsail)
		return request->emit_text ? ACL_TYPE_HSAIL_TEXT : ACL_TYPE_HSAIL_BINARY;
	if (request->emit_llvm)
		return request->emit_text ? ACL_TYPE_LLVMIR_TEXT : ACL_TYPE_LLVMIR_BINARY;
	return ACL_TYPE_DEFAULT;
}

static bool is_listing_output(const struct compile_request *request)
{
	return request->emit_text && !get_emitted_type(request) && !stops_in_front_end(request);
}

static bool is_code_object_output(const struct compile_request *request)
{
	return request->output && has_extension(request->output, CODE_OBJECT_EXTENSION);
}

static void validate_request(const struct compile_request *request)
{
	const struct dependency_options *dependencies = &request->dependencies;

	if (!request->input_count)
		exit_with_usage_error("no input files");
	if (has_output_for_each_input(request) && request->input_count > 1 &&
	    (request->output || dependencies->path))
		exit_with_usage_error(
			"%s names one file, but each of the %d inputs has its own output",
			request->output ? "-o" : "-MF", request->input_count);
	if (request->settings.target && strchr(request->settings.target, ','))
		exit_with_usage_error("only 'aclc show' accepts several targets, got '%s'",
				      request->settings.target);
	if (is_code_object_output(request) && !request->check_syntax_only &&
	    (has_output_for_each_input(request) || request->emit_text || get_emitted_type(request)))
		exit_with_usage_error("%s is a code object, so -c, -E, -S, -emit-llvm and "
				      "-emit-hsail are invalid",
				      request->output);
	if (request->emit_llvm && request->emit_hsail)
		exit_with_usage_error("-emit-llvm and -emit-hsail select different outputs");
	if ((request->listing.kernel || request->listing.omits_encodings) &&
	    !is_listing_output(request))
		exit_with_usage_error(
			"--kernel and --no-encodings require -S without -emit-llvm or -emit-hsail");
	if (!request->writes_dependencies &&
	    (dependencies->path || dependencies->target || dependencies->has_phony_targets))
		exit_with_usage_error("-MF, -MT and -MP require -MD");
}

static void parse_compile_options(int argc, char **argv, struct compile_request *request)
{
	struct option_parser parser = {
		.argc = argc,
		.argv = argv,
		.short_options = COMMON_SHORT_OPTIONS "cESo:t:",
		.long_options = long_options,
		.single_dash_options = single_dash_options,
		.build_options = &request->settings.options,
	};

	for (int option; (option = get_next_option(&parser)) != -1;)
		apply_option(request, option);
	request->input_count = parser.operand_count;
	validate_request(request);
	if (stops_in_front_end(request))
		append_build_option(&request->settings.options, "",
				    request->preprocess_only ? "-E" : "-fsyntax-only");
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static void reject_input_as_output(const struct compile_request *request, const char *path)
{
	for (int i = 0; i < request->input_count; i++)
		if (is_same_file(path, request->inputs[i].path))
			exit_with_usage_error("the output would overwrite the input %s; specify "
					      "another path",
					      request->inputs[i].path);
}

/* Returns `path` with the new `extension`. */
static struct buffer replace_extension(const char *path, const char *extension)
{
	const char *dot = strrchr(basename(path), '.');
	struct buffer result = {};

	buffer_addf(&result, "%.*s.%s", (int)(dot ? (size_t)(dot - path) : strlen(path)), path,
		    extension);
	check_acl_error(buffer_get_error(&result), path);
	return result;
}

/* Returns the base name of `input` with the extension of the output's format. */
static struct buffer get_default_output_name(const struct compile_request *request,
					     const char *input)
{
	const char *extension = request->emit_llvm	? (request->emit_text ? "ll" : "bc")
				: request->emit_hsail	? (request->emit_text ? "hsail" : "brig")
				: request->emit_text	? "s"
				: request->compile_only ? "o"
							: "bin";

	return replace_extension(basename(input), extension);
}

static struct span extract_code_object(const aclBinary *bin, const char *path)
{
	struct span object = get_code_object(bin);

	if (!object.data)
		errx(EXIT_FAILURE, "%s: the result for %s:%s is not an HSA code object", path,
		     aclGetArchitecture(&bin->target), aclGetChip(&bin->target));
	return object;
}

static void write_build_output(const struct compile_request *request, aclBinary *bin,
			       const char *path)
{
	aclType type = request->preprocess_only ? ACL_TYPE_OPENCL : get_emitted_type(request);
	acl_error error = ACL_SUCCESS;
	struct buffer text = {};
	void *file = nullptr;
	struct span bytes;

	if (type) {
		bytes.data =
			aclRetrieveType(get_compiler(), bin, nullptr, &bytes.size, type, &error);
	} else if (request->emit_text) {
		text = create_listing(bin, &request->listing);
		bytes = buffer_get_span(&text);
	} else if (is_code_object_output(request)) {
		bytes = extract_code_object(bin, path);
	} else {
		error = aclWriteToMem(bin, &file, &bytes.size);
		bytes.data = file;
	}
	check_acl_error(error, path);
	write_output(path, bytes);
	buffer_free(&text);
	free(file);
}

/* `target` is the file that the rule builds by default. */
static void write_dependencies(const struct compile_request *request, const struct input *inputs,
			       int count, const char *target, struct span included_files)
{
	struct buffer default_path = replace_extension(target, "d");
	struct dependency_options options = request->dependencies;

	options.path = options.path ?: default_path.data;
	reject_input_as_output(request, options.path);
	if (request->output && strcmp(request->output, "-") != 0 &&
	    strcmp(options.path, request->output) == 0)
		exit_with_usage_error("%s is both the output and the dependency file; specify "
				      "another path with -MF",
				      options.path);
	dependency_file_write(&options, target, inputs, count, included_files);
	buffer_free(&default_path);
}

static aclType get_compile_goal(const struct compile_request *request)
{
	if (request->emit_hsail && !stops_in_front_end(request))
		return get_emitted_type(request);
	if (stops_in_front_end(request) || request->emit_llvm ||
	    (request->compile_only && !request->emit_text))
		return ACL_TYPE_LLVMIR_BINARY;
	return ACL_TYPE_ISA;
}

static void build_output(const struct compile_request *request, const struct input *inputs,
			 int count)
{
	struct buffer default_name = get_default_output_name(request, inputs->path);
	bool is_default_stdout = request->preprocess_only || strcmp(inputs->path, "-") == 0;
	const char *path = request->output ?: is_default_stdout ? "-" : default_name.data;
	struct build_settings settings = request->settings;
	struct buffer included_files = {};
	aclBinary *bin;

	if (stops_in_front_end(request) && inputs->type != ACL_TYPE_OPENCL)
		errx(EXIT_FAILURE, "%s: -E and -fsyntax-only require OpenCL C source",
		     inputs->path);
	reject_input_as_output(request, path);
	settings.included_files = request->writes_dependencies ? &included_files : nullptr;
	bin = input_build_program(inputs, count, &settings, get_compile_goal(request));
	check_acl_error(buffer_get_error(&included_files), inputs->path);
	if (request->writes_dependencies)
		write_dependencies(request, inputs, count,
				   strcmp(path, "-") ? path : default_name.data,
				   buffer_get_span(&included_files));
	if (request->preprocess_only || !request->check_syntax_only)
		write_build_output(request, bin, path);
	aclBinaryFini(bin);
	buffer_free(&included_files);
	buffer_free(&default_name);
}

/* Default output names omit the inputs' directories and extensions. */
static void reject_duplicate_outputs(const struct compile_request *request)
{
	json_object *inputs_by_output = json_object_new_object(), *other_input;

	for (int i = 0; i < request->input_count; i++) {
		const char *input = request->inputs[i].path;
		struct buffer name = get_default_output_name(request, input);

		if (json_object_object_get_ex(inputs_by_output, name.data, &other_input))
			exit_with_usage_error("%s and %s have the same output, %s; compile them "
					      "separately with -o",
					      json_object_get_string(other_input), input,
					      name.data);
		json_object_object_add(inputs_by_output, name.data, json_object_new_string(input));
		buffer_free(&name);
	}
	json_object_put(inputs_by_output);
}

int command_compile(int argc, char **argv)
{
	struct compile_request request = {};
	int group_size;

	parse_compile_options(argc, argv, &request);
	request.inputs = input_read_files(argv, request.input_count);
	if (stops_in_front_end(&request) ? request.writes_dependencies : request.compile_only)
		reject_duplicate_outputs(&request);
	group_size = has_output_for_each_input(&request) ? 1 : request.input_count;
	for (int i = 0; i < request.input_count; i += group_size)
		build_output(&request, &request.inputs[i], group_size);
	input_free_files(request.inputs, request.input_count);
	buffer_free(&request.settings.options);
	return EXIT_SUCCESS;
}
