/* aclc show: describes one build, or compares the kernels of several. */
#include <stdio.h>
#include <stdlib.h>

#include "binary_report.h"
#include "options.h"

struct show_request {
	struct buffer options;
	struct buffer targets; /* of const char *; one null element if no target was specified */
	bool prints_json;
	int input_count;
};

static void parse_show_options(int argc, char **argv, struct show_request *request)
{
	enum { OPTION_JSON = OPTION_FIRST_UNUSED };
	static const struct option long_options[] = {
		COMMON_LONG_OPTIONS,
		{ "json", no_argument, nullptr, OPTION_JSON },
		{ "target", required_argument, nullptr, 't' },
		{},
	};
	static const struct option single_dash_options[] = { SINGLE_DASH_TARGET_OPTIONS, {} };
	struct option_parser parser = {
		.argc = argc,
		.argv = argv,
		.short_options = COMMON_SHORT_OPTIONS "t:",
		.long_options = long_options,
		.single_dash_options = single_dash_options,
		.build_options = &request->options,
	};

	for (int option; (option = get_next_option(&parser)) != -1;) {
		request->prints_json |= option == OPTION_JSON;
		for (char *rest = optarg, *name; option == 't' && (name = strsep(&rest, ","));) {
			/* Reject an unknown name before any compilation. */
			find_target(name);
			buffer_add(&request->targets, SPAN_OF(name));
		}
	}
	if (!request->targets.size)
		buffer_add_zeros(&request->targets, sizeof(const char *));
	check_acl_error(buffer_get_error(&request->targets), "--target");
	request->input_count = parser.operand_count;
	if (!request->input_count)
		exit_with_usage_error("no input files");
}

/* A binary is compiled again only if a target or a build option was specified. */
static json_object *create_build_report(const struct input *input,
					const struct build_settings *settings)
{
	struct input output = { input->path };
	json_object *report;
	aclBinary *bin;
	void *file;
	size_t size;

	if (input_is_binary(input) && !settings->target && !settings->options.size)
		return create_binary_report(input);
	bin = input_build_program(input, 1, settings, ACL_TYPE_ISA);
	check_acl_error(aclWriteToMem(bin, &file, &size), input->path);
	output.bytes = (struct buffer){ file, size };
	report = create_binary_report(&output);
	free(file);
	aclBinaryFini(bin);
	return report;
}

static const char *get_text(json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

static void print_single_row(json_object *row)
{
	json_object *rows = json_object_new_array();

	json_object_array_add(rows, json_object_get(row));
	print_table(rows, "");
	json_object_put(rows);
}

/* Omits the hidden arguments, which the runtime supplies. */
static void print_arguments(json_object *arguments)
{
	json_object *rows = json_object_new_array();

	for (size_t i = 0; i < json_object_array_length(arguments); i++) {
		json_object *argument = json_object_array_get_idx(arguments, i);

		if (!span_has_prefix(span_from_string(get_text(argument, "argument")), "_.") &&
		    !span_has_prefix(span_from_string(get_text(argument, "kind")), "hidden_"))
			json_object_array_add(rows, json_object_get(argument));
	}
	print_table(rows, "  ");
	json_object_put(rows);
}

static void print_build(json_object *report)
{
	json_object *kernels = json_object_object_get(report, "kernels"), *formats;

	print_single_row(report);
	putchar('\n');
	print_table(json_object_object_get(report, "sections"), "");
	for (size_t i = 0; i < json_object_array_length(kernels); i++) {
		json_object *kernel = json_object_array_get_idx(kernels, i);

		putchar('\n');
		print_single_row(kernel);
		print_arguments(json_object_object_get(kernel, "arguments"));
		if (json_object_object_get_ex(kernel, "printf", &formats))
			print_table(formats, "  ");
	}
}

/* `rows_by_kernel` maps each kernel's name to its rows, in the order of first appearance. */
static void add_comparison_rows(json_object *rows_by_kernel, json_object *report, bool shows_file)
{
	json_object *kernels = json_object_object_get(report, "kernels");

	for (size_t i = 0; i < json_object_array_length(kernels); i++) {
		json_object *kernel = json_object_array_get_idx(kernels, i);
		const char *name = get_text(kernel, "kernel");
		json_object *row = add_row(json_object_object_get(rows_by_kernel, name)
						   ?: add_array(rows_by_kernel, name));
		json_object_iter member;

		set_text(row, "kernel", name);
		if (shows_file)
			set_text(row, "file", get_text(report, "file"));
		set_text(row, "processor", get_text(report, "processor"));
		json_object_object_foreachC(kernel, member)
			json_object_object_add(row, member.key, json_object_get(member.val));
	}
}

static void print_comparison(json_object *reports, bool shows_file)
{
	json_object *rows_by_kernel = json_object_new_object(), *rows = json_object_new_array();
	json_object_iter kernel;

	for (size_t i = 0; i < json_object_array_length(reports); i++)
		add_comparison_rows(rows_by_kernel, json_object_array_get_idx(reports, i),
				    shows_file);
	json_object_object_foreachC(rows_by_kernel, kernel)
		for (size_t i = 0; i < json_object_array_length(kernel.val); i++)
			json_object_array_add(
				rows, json_object_get(json_object_array_get_idx(kernel.val, i)));
	print_table(rows, "");
	json_object_put(rows);
	json_object_put(rows_by_kernel);
}

int command_show(int argc, char **argv)
{
	json_object *reports = json_object_new_array();
	struct show_request request = {};
	size_t target_count;
	struct input *inputs;
	bool is_comparison;

	parse_show_options(argc, argv, &request);
	inputs = input_read_files(argv, request.input_count);
	target_count = request.targets.size / sizeof(const char *);
	is_comparison = request.input_count > 1 || target_count > 1;
	for (size_t i = 0; i < request.input_count * target_count; i++) {
		const struct input *input = &inputs[i / target_count];
		const char *target = ((const char **)request.targets.data)[i % target_count];
		json_object *report = create_build_report(
			input, &(struct build_settings){ target, request.options });

		if (is_comparison)
			set_text(report, "file", input->path);
		json_object_array_add(reports, report);
	}
	if (request.prints_json)
		print_json(is_comparison ? reports : json_object_array_get_idx(reports, 0));
	else if (is_comparison)
		print_comparison(reports, request.input_count > 1);
	else
		print_build(json_object_array_get_idx(reports, 0));
	json_object_put(reports);
	input_free_files(inputs, request.input_count);
	buffer_free(&request.targets);
	buffer_free(&request.options);
	return EXIT_SUCCESS;
}
