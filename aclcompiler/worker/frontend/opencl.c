/* The OpenCL C front end. Its IR is not yet optimised. */
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "internal/util.h"
#include "worker/frontend/dialect.h"
#include "worker/frontend/opencl.h"
#include "worker/llvm/bridge.h"
#include "worker/llvm/dependency_tracker.h"
#include "worker/llvm/module.h"

#define PREPROCESSED_FILE "preprocessed"

/* AMD's extensions that are declared only for a source that uses them. */
enum { NEEDS_MEDIA_OPERATIONS = 1 << 0, NEEDS_POPCNT = 1 << 1, NEEDS_FP64 = 1 << 2 };

static void add_cc1_argument(struct buffer *argv, const char *argument)
{
	argv_add(argv, "-Xclang");
	argv_add(argv, "%s", argument);
}

static void add_common_arguments(const struct job *job, struct buffer *argv)
{
	unsigned standard = job->options.standard;

	argv_add(argv, "-xcl");
	dialect_add_arguments(job, argv);
	argv_add(argv, "-O%c", job->options.level);
	argv_add(argv, "-cl-kernel-arg-info");
	argv_add(argv, "-fdebug-compilation-dir=.");
	argv_add(argv, "-fno-color-diagnostics");
	argv_add(argv, "-Qunused-arguments");
	/* AMD's compiler and clang before version 22 only warn about these. */
	argv_add(argv, "-Wno-error=incompatible-pointer-types");
	argv_add(argv, "-nostdinc");
	argv_add(argv, "-cl-no-stdinc");
	argv_add(argv, "-isystem%s", CLANG_INCLUDE_DIR);
	/* Clang leaves the device's version to the runtime. */
	argv_add(argv, "-D__OPENCL_VERSION__=%u", standard > 120 ? standard : 120);
	add_cc1_argument(argv, "-disable-llvm-passes");
	if (job->options.flags & OPTION_PREPROCESS) {
		/* The output omits the builtin header's declarations, so that it compiles again. */
		argv_add(argv, "-imacros" CLANG_INCLUDE_DIR "/opencl-c-base.h");
		argv_add(argv, "-imacros" DIALECT_HEADER_PATH);
		argv_add(argv, "-E");
		argv_add(argv, "-o%s/" PREPROCESSED_FILE, job->scratch);
	} else {
		add_cc1_argument(argv, "-finclude-default-header");
		argv_add(argv, "-include" DIALECT_HEADER_PATH);
	}
	if (job->options.level == '0') {
		/* At -O0 clang omits the body of an `inline` function. No pass runs at either
		 * level. */
		add_cc1_argument(argv, "-O1");
		add_cc1_argument(argv, "-disable-lifetime-markers");
		argv_add(argv, "-U__OPTIMIZE__");
	}
}

static void build_argv(const struct job *job, bool is_spir, unsigned extensions,
		       struct buffer *argv)
{
	const char *name = job->options.source_name;

	argv_add(argv, "clang");
	argv_add(argv, "--target=%s",
		 is_spir ? "spir64-unknown-unknown" : job->backend->get_triple(job));
	add_common_arguments(job, argv);
	if (!is_spir)
		job->backend->add_clang_arguments(job, argv);
	/* Clang's builtin table lacks AMD's media extensions. Its slower header declares them. */
	if (!(extensions & NEEDS_MEDIA_OPERATIONS))
		add_cc1_argument(argv, "-fdeclare-opencl-builtins");
	/* Other sources define a function of this name themselves. */
	if (extensions & NEEDS_POPCNT)
		argv_add(argv, "-Dpopcnt=__builtin_elementwise_popcount");
	if (extensions & NEEDS_FP64)
		argv_add(argv, "-D" DIALECT_FP64_MACRO);
	buffer_add(argv, buffer_get_span(&job->options.clang));
	argv_add(argv, "%s%s", strchr("-@", *name) ? "./" : "", name);
}

static acl_error store_header_list(const struct job *job, struct span paths)
{
	struct buffer headers = {};
	acl_error err;

	while (paths.size) {
		struct span path = span_split(&paths, '\0');

		if (!span_has_prefix(path, CLANG_INCLUDE_DIR "/"))
			argv_add(&headers, "%s", path.data);
	}
	err = symbol_kind_set(job->output, SYMBOL_HEADER_LIST, (struct span){},
			      check_buffer(&headers));
	buffer_free(&headers);
	return err;
}

/* What clang does itself at -O0. It keeps a later link with optimised modules from changing this
 * one. */
static void disable_optimisation(LLVMModuleRef module)
{
	for_each_function(function, module) {
		if (LLVMIsDeclaration(function) ||
		    attribute_find(function, LLVMAttributeFunctionIndex, "alwaysinline"))
			continue;
		attribute_add(function, LLVMAttributeFunctionIndex, "noinline");
		attribute_add(function, LLVMAttributeFunctionIndex, "optnone");
	}
}

static bool run_clang(const struct job *job, bool is_spir, unsigned extensions,
		      struct clang_job *clang)
{
	struct buffer argv = {};
	const char **arguments;
	bool succeeded;

	build_argv(job, is_spir, extensions, &argv);
	clang->argv = arguments = argv_split(&argv, &clang->argc);
	succeeded = bridge_run_clang(clang);
	check_allocation(clang->log);
	/* Clang turns this on, and LLVM then refuses to parse text. */
	LLVMContextSetDiscardValueNames(job->context, false);
	free(arguments);
	buffer_free(&argv);
	return succeeded;
}

static unsigned find_missing_builtins(const char *log)
{
	return (strstr(log, "undeclared identifier 'amd_") ? NEEDS_MEDIA_OPERATIONS : 0) |
	       (strstr(log, "undeclared identifier 'popcnt'") ? NEEDS_POPCNT : 0);
}

/* Preprocesses the source of `clang`, if its language has no `double` constants by default. */
static bool needs_amd_fp64(const struct job *job, bool is_spir, struct clang_job clang)
{
	struct job preprocessor = *job;
	struct buffer text = {}, paths;
	bool is_enabled;

	if (job->options.standard >= 120 || job->options.flags & OPTION_PREPROCESS)
		return false;
	preprocessor.options.flags |= OPTION_PREPROCESS;
	clang.context = nullptr;
	is_enabled = run_clang(&preprocessor, is_spir, 0, &clang) &&
		     !job_read_scratch_file(job, PREPROCESSED_FILE, &text) &&
		     dialect_enables_fp64(buffer_get_span(&text));
	deps_take_read_paths(&paths);
	buffer_free(&paths);
	buffer_free(&text);
	free(clang.log);
	return is_enabled;
}

/* A null `module` stops clang before it generates IR. */
static acl_error compile_source(struct job *job, struct span source, bool is_spir,
				LLVMModuleRef *module)
{
	struct clang_job clang = { .source = source.data,
				   .header_path = DIALECT_HEADER_PATH,
				   .header = dialect_header,
				   .context = module ? job->context : nullptr };
	unsigned extensions;
	struct buffer paths;
	acl_error err;
	bool succeeded;

	if (text_is_utf16(source))
		return job_fail(ACL_FRONTEND_FAILURE, "%s is encoded in UTF-16; save it as UTF-8",
				job->options.source_name);
	/* Many callers include the terminator in the size. */
	while (source.size && !source.data[source.size - 1])
		source.size--;
	clang.source_size = source.size;
	extensions = needs_amd_fp64(job, is_spir, clang) ? NEEDS_FP64 : 0;
	succeeded = run_clang(job, is_spir, extensions, &clang);
	deps_take_read_paths(&paths);
	while (!succeeded && find_missing_builtins(clang.log) & ~extensions) {
		extensions |= find_missing_builtins(clang.log);
		free(clang.log);
		buffer_free(&paths);
		succeeded = run_clang(job, is_spir, extensions, &clang);
		deps_take_read_paths(&paths);
	}
	fputs(clang.log, stderr);
	free(clang.log);
	err = succeeded ? ACL_SUCCESS : ACL_FRONTEND_FAILURE;
	if (!err && job->options.flags & OPTION_LIST_HEADERS)
		err = store_header_list(job, check_buffer(&paths));
	buffer_free(&paths);
	if (!err && module)
		err = dialect_check_module(clang.module);
	if (!err && module && job->options.level == '0')
		disable_optimisation(clang.module);
	if (module)
		*module = clang.module;
	return err;
}

acl_error opencl_check_source(struct job *job, struct span source)
{
	acl_error err = compile_source(job, source, job->task.route.nodes[1] == REPR_SPIR, nullptr);
	struct buffer text = {};

	if (!err && job->options.flags & OPTION_PREPROCESS)
		err = job_read_scratch_file(job, PREPROCESSED_FILE, &text)
			      ?: bif_set_section(job->output, aclSOURCE, buffer_get_span(&text));
	buffer_free(&text);
	return err;
}

acl_error opencl_compile_to_ir(struct job *job, struct span input, struct buffer *output)
{
	LLVMModuleRef module = nullptr;

	return compile_source(job, input, false, &module)
		       ?: module_add_input(job, module, job->options.flags);
}

acl_error opencl_compile_to_spir(struct job *job, struct span input, struct buffer *output)
{
	LLVMModuleRef module = nullptr;
	acl_error err = compile_source(job, input, true, &module);

	if (!err)
		module_write(module, false, output);
	return err;
}
