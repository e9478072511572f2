#include "input.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "bif/code.h"
#include "bif/msgpack.h"

#define DEFAULT_TARGET "gfx900"
#define DEPENDENCIES_SYMBOL "__Understudy_dependencies"

static aclType detect_input_type(const char *path, struct span bytes)
{
	if (span_has_prefix(bytes, ELFMAG))
		return code_is_object(bytes) ? ACL_TYPE_ISA : ACL_TYPE_DEFAULT;
	if (aclValidateBinaryImage(bytes.data, bytes.size, BINARY_TYPE_SPIRV))
		return ACL_TYPE_SPIRV_BINARY;
	if (aclValidateBinaryImage(bytes.data, bytes.size, BINARY_TYPE_LLVM))
		return ACL_TYPE_LLVMIR_BINARY;
	if (span_has_prefix(bytes, "HSA BRIG") || has_extension(path, ".brig"))
		return ACL_TYPE_HSAIL_BINARY;
	if (has_extension(path, ".hsail"))
		return ACL_TYPE_HSAIL_TEXT;
	if (has_extension(path, ".il"))
		return ACL_TYPE_AMDIL_TEXT;
	if (has_extension(path, ".s") || has_extension(path, ".hip") || has_extension(path, ".cu"))
		errx(EXIT_FAILURE, "%s: assembly, HIP and CUDA files are not supported", path);
	return has_extension(path, ".ll") ? ACL_TYPE_LLVMIR_TEXT : ACL_TYPE_OPENCL;
}

struct input *input_read_files(char *const *paths, int count)
{
	struct input *inputs = allocate_array(count, sizeof(*inputs));

	for (int i = 0; i < count; i++) {
		inputs[i].path = paths[i];
		read_input(paths[i], &inputs[i].bytes);
		inputs[i].type = detect_input_type(paths[i], buffer_get_span(&inputs[i].bytes));
	}
	return inputs;
}

void input_free_files(struct input *inputs, int count)
{
	for (int i = 0; i < count; i++)
		buffer_free(&inputs[i].bytes);
	free(inputs);
}

static aclTargetInfo find_code_object_target(const struct input *input)
{
	struct span target_id = code_get_target_id(buffer_get_span(&input->bytes));
	struct span processor = span_split(&target_id, ':');
	aclTargetInfo target;
	char name[32];

	if (!processor.size)
		errx(EXIT_FAILURE,
		     "%s: the code object has no amdhsa.target in its metadata; it is damaged, or "
		     "older than version 4",
		     input->path);
	snprintf(name, sizeof(name), "%.*s", SPAN_ARGS(processor));
	target = aclGetTargetInfo("hsail64", name, nullptr);
	/* The HSAIL architectures start at gfx7. */
	if (!target.arch_id)
		target = aclGetTargetInfo("amdil64", name, nullptr);
	if (!target.arch_id)
		errx(EXIT_FAILURE, "%s: the code object is for the unknown processor '%s'",
		     input->path, name);
	return target;
}

aclBinary *input_create_binary(const struct input *input, aclTargetInfo target)
{
	struct span bytes = buffer_get_span(&input->bytes);
	acl_error error;
	aclBinary *bin;

	if (input->type == ACL_TYPE_DEFAULT) {
		bin = aclReadFromMem(bytes.data, bytes.size, &error);
		check_acl_error(error, input->path);
		return bin;
	}
	if (input->type == ACL_TYPE_ISA)
		target = find_code_object_target(input);
	bin = aclBinaryInit(sizeof(*bin), &target, nullptr, &error);
	check_acl_error(error, input->path);
	check_acl_error(
		aclSetType(get_compiler(), bin, nullptr, input->type, bytes.data, bytes.size),
		input->path);
	return bin;
}

static void print_log(const char *text, size_t size)
{
	fwrite(text, 1, size, stderr);
}

static void move_included_files(aclBinary *bin, struct buffer *included_files)
{
	struct span paths = {};

	paths.data = aclExtractSymbol(get_compiler(), bin, &paths.size, aclCOMMENT,
				      DEPENDENCIES_SYMBOL, nullptr);
	if (!paths.data)
		return;
	buffer_add(included_files, paths);
	check_acl_error(aclRemoveSymbol(get_compiler(), bin, aclCOMMENT, DEPENDENCIES_SYMBOL),
			DEPENDENCIES_SYMBOL);
}

/* LLVM cannot read the IR that AMD's 2012 drivers store beside their AMDIL tokens. */
static bool has_usable_ir(const aclBinary *bin)
{
	return has_representation(bin, RT_CONTAINS_LLVMIR) &&
	       !aclRetrieveType(get_compiler(), bin, nullptr, nullptr, ACL_TYPE_AMDIL_BINARY,
				nullptr);
}

void input_compile_binary(const struct input *input, aclBinary *bin,
			  const struct build_settings *settings, aclType output_type)
{
	struct buffer options = {};
	aclType input_type = input->type;

	if (input_type == ACL_TYPE_ISA)
		errx(EXIT_FAILURE, "%s: a code object can only be shown or disassembled",
		     input->path);
	buffer_add(&options, buffer_get_span(&settings->options));
	if (input_type == ACL_TYPE_OPENCL)
		append_build_option(&options, "-fsource-name=",
				    strcmp(input->path, "-") ? input->path : "<stdin>");
	if (input_type == ACL_TYPE_OPENCL && settings->included_files)
		append_build_option(&options, "", "-MD");
	if (input_type == ACL_TYPE_DEFAULT && has_usable_ir(bin) &&
	    (output_type != ACL_TYPE_ISA || options.size))
		input_type = ACL_TYPE_LLVMIR_BINARY;
	check_acl_error(buffer_get_error(&options), input->path);
	check_acl_error(
		aclCompile(get_compiler(), bin, options.data, input_type, output_type, print_log),
		input->path);
	if (settings->included_files)
		move_included_files(bin, settings->included_files);
	buffer_free(&options);
}

aclTargetInfo input_choose_target(const struct input *inputs, int count,
				  const struct build_settings *settings)
{
	for (int i = 0; !settings->target && i < count; i++) {
		aclTargetInfo target = {};
		aclBinary *bin;

		if (!input_is_binary(&inputs[i]))
			continue;
		bin = input_create_binary(&inputs[i], target);
		target = bin->target;
		aclBinaryFini(bin);
		return target;
	}
	return find_target(settings->target ?: DEFAULT_TARGET);
}

/* Links the inputs as IR into a new binary. */
static aclBinary *link_inputs(const struct input *inputs, int count,
			      const struct build_settings *settings, aclTargetInfo target)
{
	aclBinary **modules = allocate_array(count, sizeof(*modules));
	acl_error error;
	aclBinary *bin = aclBinaryInit(sizeof(*bin), &target, nullptr, &error);

	check_acl_error(error, inputs->path);
	for (int i = 0; i < count; i++) {
		modules[i] = input_create_binary(&inputs[i], target);
		if (!has_usable_ir(modules[i]))
			input_compile_binary(&inputs[i], modules[i], settings,
					     ACL_TYPE_LLVMIR_BINARY);
	}
	check_acl_error(aclLink(get_compiler(), bin, count, modules, ACL_TYPE_LLVMIR_BINARY,
				settings->options.data, print_log),
			"aclLink");
	for (int i = 0; i < count; i++)
		aclBinaryFini(modules[i]);
	free(modules);
	return bin;
}

aclBinary *input_build_program(const struct input *inputs, int count,
			       const struct build_settings *settings, aclType output_type)
{
	aclTargetInfo target = input_choose_target(inputs, count, settings);
	aclBinary *bin = count == 1 ? input_create_binary(inputs, target) : nullptr;

	if (bin && bin->target.arch_id == target.arch_id && bin->target.chip_id == target.chip_id) {
		input_compile_binary(inputs, bin, settings, output_type);
		return bin;
	}
	aclBinaryFini(bin);
	bin = link_inputs(inputs, count, settings, target);
	input_compile_binary(&(struct input){ inputs->path }, bin, settings, output_type);
	return bin;
}

struct span get_code_object(const aclBinary *bin)
{
	struct span text = {};

	text.data = aclExtractSection(get_compiler(), bin, &text.size, aclTEXT, nullptr);
	return code_is_object(text) ? text : (struct span){};
}

static void append_kernel_name(struct buffer *names, struct span name)
{
	buffer_addf(names, "%.*s%c", SPAN_ARGS(name), '\0');
}

struct buffer list_kernel_names(const aclBinary *bin)
{
	char *listed_names = query_info(bin, RT_KERNEL_NAMES, nullptr, nullptr);
	struct buffer names = {};
	struct elf_view object;

	for (struct span rest = span_from_string(listed_names); rest.size;)
		append_kernel_name(&names, span_split(&rest, ' '));
	if (!*listed_names && elf_open(&object, get_code_object(bin)))
		for (struct span notes = code_get_kernel_notes(&object); notes.size;)
			append_kernel_name(
				&names, msgpack_find_string(msgpack_take_value(&notes), ".name"));
	check_acl_error(buffer_get_error(&names), "kernel names");
	free(listed_names);
	return names;
}
