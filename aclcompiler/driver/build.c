#include "driver/build.h"

#include "bif/cal.h"
#include "bif/symbol_kinds.h"

#include "protocol/options.h"

#include "driver/amdil_inputs.h"
#include "driver/graph.h"
#include "driver/il_inputs.h"
#include "driver/listing.h"

#define PRODUCER "AMD-COMP-LIB-v0.8 (Understudy " VERSION ")"

struct build_request {
	const struct build *build;
	struct request task;
	struct options options;
	enum symbol_kind options_symbol; /* where the options are recorded, or SYMBOL_NONE */
	bool is_link;
};

/* The IR in a file from AMD's driver may name builtins that only AMD's back ends define. */
static bool is_from_amd_driver(const struct bif *bif)
{
	struct span comment = bif_get_section_bytes(bif, aclCOMMENT);

	return (span_contains(comment, "AMD") || span_contains(comment, "OpenCL 1.")) &&
	       !span_contains(comment, "(Understudy ");
}

/* Sections are listed in the order in which they were stored. */
static bool is_section_newer(const struct bif *bif, aclSections id, aclSections other_id)
{
	const struct bif_section *section = bif_get_section(bif, other_id);

	while (section && section != bif_get_section(bif, id))
		section = TAILQ_NEXT(section, link);
	return section;
}

/*
 * Of the stored source, SPIR and IR that lead to `goal`, returns the newest, which cannot be stale.
 * The IR of AMD's driver is the last resort.
 */
static enum representation find_newest_portable_input(const struct bif *bif,
						      enum representation goal)
{
	enum representation newest = REPR_NONE;

	for (enum representation input = REPR_SOURCE; input < REPR_COUNT; input++)
		if (!representations[input].is_amd_language && graph_is_ancestor(input, goal) &&
		    representation_get_bytes(bif, input).data &&
		    (input != REPR_IR || !is_from_amd_driver(bif)) &&
		    (!newest || is_section_newer(bif, representations[input].section,
						 representations[newest].section)))
			newest = input;
	if (!newest && graph_is_ancestor(REPR_IR, goal) &&
	    representation_get_bytes(bif, REPR_IR).data)
		return REPR_IR;
	return newest;
}

/* HSAIL and AMDIL precede only the IR of AMD's driver, and what an earlier compile has seen. */
static enum representation find_newest_input(const struct bif *bif, enum representation goal)
{
	enum representation portable = find_newest_portable_input(bif, goal);
	enum representation language = il_find_newest(bif, goal);
	bool is_section =
		language == REPR_AMDIL_TEXT && !symbol_kind_find_first(bif, SYMBOL_AMDIL_TEXT);

	if (is_section && symbol_kind_find_first(bif, SYMBOL_AMDIL_BINARY) &&
	    is_section_newer(bif, aclINTERNAL, aclILTEXT)) {
		language = REPR_AMDIL_TOKENS;
		is_section = false;
	}
	if (!portable || !language)
		return portable ?: language;
	if (is_from_amd_driver(bif))
		return portable == REPR_IR ? language : portable;
	if (is_section)
		return is_section_newer(bif, aclILTEXT, representations[portable].section)
			       ? language
			       : portable;
	if (portable < REPR_IR &&
	    is_section_newer(bif, representations[portable].section, aclCOMMENT))
		return portable;
	return il_is_newer_than_compile(bif, language) ? language : portable;
}

static acl_error report_missing_route(const struct build *build, aclType from, aclType to)
{
	enum representation goal = representation_from_type(to);

	if (representations[goal].is_amd_language && !is_hsail(goal))
		return session_fail(build->session, ACL_UNSUPPORTED,
				    "%s cannot be produced, since LLVM has no back end for it; ask "
				    "for ACL_TYPE_CG or ACL_TYPE_ISA",
				    representations[goal].name);
	if (representation_from_type(from) == REPR_ASSEMBLY && goal == REPR_CODE)
		return session_fail(
			build->session, ACL_UNSUPPORTED,
			"assembly text is only an output; compile from an earlier stage");
	return session_fail(build->session, ACL_INVALID_TYPE,
			    "no conversion leads from type %d to type %d", from, to);
}

/* Whether the compile selects its own input, because `start` is unspecified or unusable. */
static bool needs_other_input(const struct bif *bif, enum representation start,
			      enum representation goal)
{
	if (representations[start].is_amd_language)
		return !graph_find_route(start, goal, nullptr) ||
		       !representation_get_bytes(bif, start).data;
	return !start || (start == REPR_LOWERED && graph_find_route(start, goal, nullptr) &&
			  !representation_get_bytes(bif, start).data);
}

static acl_error select_route(struct build_request *request, aclType from, aclType to)
{
	enum representation start = representation_from_type(from);
	enum representation goal = representation_from_type(to);
	const struct build *build = request->build;

	if ((from && !start) ||
	    (!graph_is_ancestor(REPR_SOURCE, goal) && !graph_is_ancestor(start, goal)))
		return report_missing_route(build, from, to);
	if (start == REPR_SOURCE && request->options.flags & OPTION_SPIR)
		start = REPR_SPIR;
	if (needs_other_input(build->bif, start, goal)) {
		enum representation input = find_newest_input(build->bif, goal);

		if (!input)
			return session_fail(build->session, ACL_INVALID_SECTION,
					    "the binary contains nothing to compile");
		start = input;
	}
	if (!graph_find_route(start, goal, &request->task.route))
		return report_missing_route(build, from, to);
	request->task.to = to;
	return ACL_SUCCESS;
}

static void remove_code(struct bif *bif)
{
	symbol_kind_remove_all(bif, SYMBOL_LISTING);
	symbol_kind_remove_all(bif, SYMBOL_ISA_METADATA);
	bif_remove_section(bif, bif_get_section(bif, aclKSTATS));
	bif_remove_section(bif, bif_get_section(bif, aclTEXT));
}

acl_error build_remove_chip_code(struct bif *bif)
{
	acl_error err = cal_store_tokens(bif);

	if (err)
		return err;
	remove_code(bif);
	bif_remove_section(bif, bif_get_section(bif, aclASTEXT));
	symbol_kind_remove_all(bif, SYMBOL_LOWERED);
	return ACL_SUCCESS;
}

/* Whether the task reads and writes HSAIL or AMDIL, without a conversion to IR between. */
static bool is_within_language(const struct request *task)
{
	return task->route.length <= 2 && representations[task->route.nodes[0]].is_amd_language &&
	       representations[task->route.nodes[task->route.length - 1]].is_amd_language;
}

/* HSAIL is stale once the IR that it came from is replaced. The input of a compile is not. */
static bool is_hsail_stale(const struct build_request *request)
{
	enum representation start = request->task.route.nodes[0];

	if (request->is_link || is_hsail(representation_from_type(request->task.to)))
		return true;
	return !is_hsail(start) && (graph_is_ancestor(start, REPR_IR) ||
				    (start == REPR_IR && request->task.keep & 1u << capSaveHSAIL));
}

/* Removes the results of earlier compiles that this one replaces or invalidates. */
static void remove_stale_results(struct bif *bif, const struct build_request *request)
{
	const struct request *task = &request->task;
	enum representation start = task->route.nodes[0];

	/* Another encoding of the same program invalidates nothing. */
	if (is_within_language(task) ? !request->is_link
				     : task->route.length == 1 && task->input_count == 1)
		return;
	if (is_hsail_stale(request)) {
		symbol_kind_remove_all(bif, SYMBOL_HSAIL_TEXT);
		bif_remove_section(bif, bif_get_section(bif, aclBRIG));
	}
	if (!graph_is_ancestor(start, REPR_CODE))
		return;
	remove_code(bif);
	bif_remove_section(bif, bif_get_section(bif, aclASTEXT));
	symbol_kind_remove_all(bif, SYMBOL_METADATA);
	symbol_kind_remove_all(bif, SYMBOL_HEADER);
	if (graph_is_ancestor(start, REPR_LOWERED))
		symbol_kind_remove_all(bif, SYMBOL_LOWERED);
	if (graph_is_ancestor(start, REPR_IR))
		bif_remove_section(bif, bif_get_section(bif, aclLLVMIR));
}

/* The goal of the compile always stays, unless it is the machine code. */
static void remove_dropped_sections(struct bif *bif, const struct build_request *request)
{
	enum representation goal = representation_from_type(request->task.to);
	struct bif_section *source = bif_get_section(bif, aclSOURCE);
	uint32_t keep = request->task.keep, drop = request->options.drop;

	if (source && drop & 1u << capSaveSOURCE)
		bif_remove_section(bif, source);
	else if (source)
		source->unsaved = !(keep & 1u << capSaveSOURCE);
	if (!(keep & 1u << capSaveSPIR) && graph_is_ancestor(REPR_SPIR, goal))
		bif_remove_section(bif, bif_get_section(bif, aclSPIR));
	if (!(keep & 1u << capSaveLLVMIR) && graph_is_ancestor(REPR_IR, goal))
		bif_remove_section(bif, bif_get_section(bif, aclLLVMIR));
	if (!(keep & 1u << capSaveCG) && graph_is_ancestor(REPR_LOWERED, goal))
		symbol_kind_remove_all(bif, SYMBOL_LOWERED);
	/* ROCclr reads the code from the binary in memory, whatever its file is to keep. */
	if (bif_get_section(bif, aclTEXT))
		bif_get_section(bif, aclTEXT)->unsaved = !(keep & 1u << capSaveEXE);
	if (drop & 1u << capSaveAMDIL) {
		symbol_kind_remove_all(bif, SYMBOL_AMDIL_TEXT);
		symbol_kind_remove_all(bif, SYMBOL_AMDIL_BINARY);
		bif_remove_section(bif, bif_get_section(bif, aclILTEXT));
	}
	if (drop & 1u << capSaveHSAIL && goal != REPR_HSAIL)
		symbol_kind_remove_all(bif, SYMBOL_HSAIL_TEXT);
}

static acl_error record_provenance(struct bif *bif, const struct build_request *request)
{
	if (bif->version == aclBIFVersion20)
		bif->version = aclBIFVersion21;
	if (request->options_symbol != SYMBOL_NONE) {
		acl_error err = symbol_kind_set(bif, request->options_symbol, (struct span){},
						request->task.options);

		if (err)
			return err;
	}
	return symbol_kind_set(bif, SYMBOL_PRODUCER, (struct span){}, span_from_string(PRODUCER));
}

static acl_error add_listings(struct bif *bif, const struct build_request *request)
{
	acl_error err = ACL_SUCCESS;

	if (!(request->task.keep & 1u << capSaveDISASM) ||
	    representation_from_type(request->task.to) != REPR_CODE)
		return ACL_SUCCESS;
	for (struct kernel_cursor kernel = {}; !err && bif_next_kernel(bif, &kernel);)
		err = listing_store(request->build->session, bif, kernel.name);
	return err;
}

static acl_error merge_output(const struct build_request *request, struct span file)
{
	struct bif *updated = bif_clone(request->build->bif), *output = nullptr,
		   *converted = nullptr;
	bool is_complete = !(request->options.flags & OPTIONS_FRONTEND_ONLY);
	/* Stored after the provenance, the result is the input that a later compile selects. */
	bool is_new_input = is_within_language(&request->task);
	acl_error err = updated ? bif_read(file, &output) : ACL_OUT_OF_MEM;

	if (!err && is_amdil(request->task.route.nodes[0]))
		err = cal_store_tokens(updated);
	if (!err && updated->version < aclBIFVersion30)
		err = bif_convert(output, aclBIFVersion21, &converted);
	if (!err) {
		if (is_complete)
			remove_stale_results(updated, request);
		symbol_kind_remove_all(updated, SYMBOL_HEADER_LIST);
		err = is_complete && is_new_input ? record_provenance(updated, request)
						  : ACL_SUCCESS;
		err = err ?: bif_merge(updated, converted ? converted : output);
	}
	if (!err && is_complete) {
		err = is_new_input ? ACL_SUCCESS : record_provenance(updated, request);
		err = err ?: add_listings(updated, request);
		remove_dropped_sections(updated, request);
	}
	bif_free(converted);
	bif_free(output);
	if (err) {
		bif_free(updated);
		return err;
	}
	bif_adopt(request->build->bif, updated);
	return ACL_SUCCESS;
}

static acl_error execute_build(const struct build_request *request)
{
	struct buffer output = {};
	acl_error err;

	if (request->options.flags & OPTIONS_FRONTEND_ONLY &&
	    request->task.route.nodes[0] != REPR_SOURCE)
		return session_fail(
			request->build->session, ACL_INVALID_OPTION,
			"-E and -fsyntax-only need OpenCL C source, and the input is %s",
			representations[request->task.route.nodes[0]].name);
	err = session_run(request->build->session, &request->task, &output)
		      ?: merge_output(request, buffer_get_span(&output));

	buffer_free(&output);
	return err;
}

static acl_error init_request(struct build_request *request, const struct build *build,
			      struct span options)
{
	const struct chip *chip = target_get_chip(&build->bif->target);
	struct span text = span_split(&options, '\0');
	acl_error err;

	*request = (struct build_request){ .build = build, .options_symbol = SYMBOL_NONE };
	err = options_parse(text, &request->options, &build->session->log);
	request->task = (struct request){
		.kind = TASK_COMPILE,
		.target = build->bif->target,
		.wide = build->bif->wide,
		.keep = (build->keep | request->options.keep) & ~request->options.drop,
		.options = text,
	};
	if (err)
		return err;
	if (!chip)
		return session_fail(build->session, ACL_INVALID_TARGET,
				    "the binary is for an unknown chip");
	if (!chip->processor)
		return session_fail(build->session, ACL_UNSUPPORTED,
				    "%s is older than GCN, which is where this compiler starts",
				    chip->name);
	err = options_check_target(request->options.flags, &build->bif->target,
				   &build->session->log);
	if (err)
		return err;
	if (request->task.keep & 1u << capEncrypted)
		return session_fail(build->session, ACL_UNSUPPORTED,
				    "the binary cannot be encrypted: AMD's cipher is not public");
	if (request->options.keep & 1u << capSaveAMDIL &&
	    !(request->options.flags & OPTION_NO_WARNINGS))
		buffer_addf(&build->session->log,
			    "warning: this compiler produces no AMDIL for -fbin-amdil to keep\n");
	return ACL_SUCCESS;
}

static acl_error compile_stored_input(const struct build_request *request)
{
	enum representation start = request->task.route.nodes[0];
	struct span input = representation_get_bytes(request->build->bif, start);
	struct build_request complete = *request;
	struct buffer inputs = {};
	struct pool copies = {};
	acl_error err = ACL_SUCCESS;

	if (!input.data)
		return session_fail(request->build->session, ACL_INVALID_SECTION,
				    "the binary contains no %s", representations[start].name);
	/* SPIR and IR may still change between text and bitcode. */
	if (request->task.route.length == 1 && start != REPR_SPIR && start != REPR_IR)
		return ACL_SUCCESS;
	if (graph_is_ancestor(start, REPR_IR) ||
	    !symbol_kind_find_first(request->build->bif, SYMBOL_COMPILE_OPTIONS))
		complete.options_symbol = SYMBOL_COMPILE_OPTIONS;
	if (is_amdil(start))
		err = amdil_gather_inputs(request->build->bif, start, &copies, &inputs);
	else if (representations[start].is_amd_language)
		il_gather_inputs(request->build->bif, start, &inputs);
	else
		buffer_add(&inputs, SPAN_OF(input));
	complete.task.inputs = (const struct span *)inputs.data;
	complete.task.input_count = inputs.size / sizeof(struct span);
	err = err ?: buffer_get_error(&inputs) ?: execute_build(&complete);
	pool_free(&copies);
	buffer_free(&inputs);
	return err;
}

/* A rebuild from stored source, with no options, uses those of the earlier build. */
static struct span select_options(const struct build *build, aclType from, aclType to)
{
	const struct bif *bif = build->bif;
	enum representation start = representation_from_type(from);
	enum representation goal = representation_from_type(to);

	if ((build->options && *build->options) || start == REPR_SOURCE ||
	    (representations[start].is_amd_language && !needs_other_input(bif, start, goal)) ||
	    find_newest_input(bif, goal) != REPR_SOURCE ||
	    !is_section_newer(bif, aclCOMMENT, aclSOURCE))
		return span_from_string(build->options);
	return bif_get_symbol_bytes(symbol_kind_find_first(bif, SYMBOL_COMPILE_OPTIONS));
}

/* `start` is set to the input that was selected, if any was. */
static acl_error compile_once(const struct build *build, struct span options, aclType from,
			      aclType to, enum representation *start)
{
	struct build_request request;
	acl_error err = init_request(&request, build, options);

	err = err ?: select_route(&request, from, to);
	err = err ?: compile_stored_input(&request);
	*start = request.task.route.nodes[0];
	options_free(&request.options);
	return err;
}

/* Replaces the error in the log, which rejected `language`, with a warning. */
static void report_rebuild(struct buffer *log, enum representation language,
			   enum representation input)
{
	struct span reason = buffer_get_span(log);
	struct buffer warning = {};

	span_strip(&reason, "error: ", "");
	buffer_addf(&warning, "warning: compiling the stored %s in place of the %s: %.*s",
		    representations[input].name, representations[language].name, SPAN_ARGS(reason));
	buffer_free(log);
	*log = warning;
}

acl_error build_compile(const struct build *build, aclType from, aclType to)
{
	enum representation start, input;
	acl_error err;

	to = to ? to : ACL_TYPE_ISA;
	err = compile_once(build, select_options(build, from, to), from, to, &start);
	/* AMD's driver generated its HSAIL or AMDIL from the source or the IR in the same file. */
	if ((err != ACL_UNSUPPORTED && err != ACL_INVALID_BINARY) ||
	    !representations[start].is_amd_language || !is_from_amd_driver(build->bif))
		return err;
	input = find_newest_portable_input(build->bif, representation_from_type(to));
	if (!input)
		return err;
	report_rebuild(&build->session->log, start, input);
	return compile_once(build, select_options(build, ACL_TYPE_DEFAULT, to),
			    representations[input].type, to, &start);
}

acl_error build_regenerate_hsail(const struct build *build, aclType type)
{
	enum representation goal = representation_from_type(type);
	struct build scratch = *build;
	acl_error err;

	if (!is_hsail(goal) || il_find_newest_hsail(build->bif) ||
	    !find_newest_portable_input(build->bif, goal))
		return ACL_SUCCESS;
	scratch.bif = bif_clone(build->bif);
	if (!scratch.bif)
		return ACL_OUT_OF_MEM;
	err = build_compile(&scratch, ACL_TYPE_DEFAULT, type);
	err = err
		      ?: representation_set_bytes(build->bif, goal,
						  representation_get_bytes(scratch.bif, goal));
	bif_free(scratch.bif);
	return err;
}

/* Appends the spans of the modules of `language`, REPR_IR or REPR_HSAIL. False if there is none. */
static bool append_modules(const struct bif *bif, enum representation language,
			   struct buffer *modules)
{
	enum representation stored = language == REPR_IR ? REPR_IR : il_find_newest_hsail(bif);
	struct span module = stored ? representation_get_bytes(bif, stored) : (struct span){};

	if (module.data && stored == REPR_IR)
		buffer_add(modules, SPAN_OF(module));
	else if (module.data)
		il_gather_inputs(bif, stored, modules);
	return module.data;
}

static acl_error gather_modules(const struct build *build, enum representation language,
				const struct bif *const *libraries, size_t count,
				struct buffer *modules)
{
	const char *name = representations[language].name;
	bool has_own_module = append_modules(build->bif, language, modules);

	if (!has_own_module && !count)
		return session_fail(build->session, ACL_INVALID_SECTION, "there is no %s to link",
				    name);
	/* A caller may list the destination among its libraries. */
	for (size_t i = 0; i < count; i++)
		if (libraries[i] == build->bif ? !has_own_module
					       : !append_modules(libraries[i], language, modules))
			return session_fail(build->session, ACL_INVALID_SECTION,
					    "library %zu contains no %s", i, name);
	return buffer_get_error(modules);
}

acl_error build_link(const struct build *build, aclType mode, const struct bif *const *libraries,
		     size_t count)
{
	enum representation goal = representation_from_type(mode);
	enum representation language = goal == REPR_IR ? REPR_IR : REPR_HSAIL;
	struct buffer modules = {};
	struct build_request request;
	acl_error err = init_request(&request, build, span_from_string(build->options))
				?: gather_modules(build, language, libraries, count, &modules);

	request.is_link = true;
	request.options_symbol = SYMBOL_LINK_OPTIONS;
	request.task.to = goal == REPR_IR ? ACL_TYPE_LLVMIR_BINARY : mode;
	graph_find_route(language, goal, &request.task.route);
	request.task.inputs = (const struct span *)modules.data;
	request.task.input_count = modules.size / sizeof(struct span);
	if (!err)
		err = execute_build(&request);
	buffer_free(&modules);
	options_free(&request.options);
	return err;
}
