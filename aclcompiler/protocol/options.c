#include "protocol/options.h"

#include <ctype.h>
#include <strings.h>

#include "internal/util.h"

enum action {
	FORWARD,
	ACCEPT,
	WARN,
	ALIAS,
	FRONTEND_LIST,
	LEVEL,
	STANDARD,
	LANGUAGE,
	SOURCE_NAME,
	KEEP,
	DROP,
};

/* After '*', the value is the rest of the argument. After '+', it may also be the next argument. */
static const struct option {
	const char *name;
	enum action action;
	unsigned flags;
	const char *expansion; /* the options that an ALIAS stands for */
} option_table[] = {
	{ "-D+", FORWARD },
	{ "-U+", FORWARD },
	{ "-I+", FORWARD },
	{ "-include+", FORWARD },
	{ "-w", FORWARD, OPTION_NO_WARNINGS },
	/* These pass options to AMD's front end, back end and finalizer. */
	{ "-Wf,*", FRONTEND_LIST },
	{ "-Wb,*", WARN },
	{ "-Wh,*", WARN },
	{ "--force_disable_spir", ACCEPT },
	{ "-W*", FORWARD },
	{ "-g", FORWARD, OPTION_DEBUG },
	{ "-O*", LEVEL, OPTION_EXPLICIT_LEVEL },
	{ "-xnack", ACCEPT, OPTION_XNACK_ON },
	{ "-x+", LANGUAGE },
	{ "-cl-std=*", STANDARD },
	{ "-cl-opt-disable", LEVEL },
	{ "-cl-single-precision-constant", FORWARD },
	{ "-cl-denorms-are-zero", FORWARD, OPTION_FLUSH_DENORMALS },
	{ "-cl-fp32-correctly-rounded-divide-sqrt", FORWARD, OPTION_EXACT_SQRT },
	{ "-cl-mad-enable", FORWARD },
	{ "-cl-no-signed-zeros", FORWARD, OPTION_NO_SIGNED_ZEROS },
	{ "-cl-unsafe-math-optimizations", FORWARD, OPTION_UNSAFE_MATH },
	{ "-cl-finite-math-only", FORWARD, OPTION_FINITE_ONLY },
	{ "-cl-fast-relaxed-math", FORWARD, OPTION_UNSAFE_MATH | OPTION_FINITE_ONLY },
	{ "-cl-uniform-work-group-size", FORWARD },
	{ "-cl-strict-aliasing", ACCEPT },
	{ "-cl-no-signed-zeroes", ALIAS, .expansion = "-cl-no-signed-zeros" },
	{ "-cl-no-subgroup-ifp", ACCEPT },
	{ "-cl-kernel-arg-info", ACCEPT },
	{ "-cl-internal-kernel", ACCEPT },
	{ "-create-library", ACCEPT },
	{ "-enable-link-options", ACCEPT },
	{ "-spir-std=*", ACCEPT },
	{ "-fsource-name=*", SOURCE_NAME },
	{ "-fbin-gpu64", WARN },
	{ "-fno-bin-gpu64", WARN },
	{ "-fbin-*", KEEP },
	{ "-fno-bin-*", DROP },
	{ "-ffast-math", FORWARD, OPTION_UNSAFE_MATH | OPTION_FINITE_ONLY },
	{ "-munsafe-fp-atomics", FORWARD },
	{ "-mcode-object-version=4", ACCEPT },
	{ "-E", ACCEPT, OPTION_PREPROCESS },
	{ "-fsyntax-only", ACCEPT, OPTION_SYNTAX_ONLY },
	{ "-MD", ACCEPT, OPTION_LIST_HEADERS },
	{ "-m32", ACCEPT, OPTION_POINTERS_32 },
	{ "-m64", ACCEPT, OPTION_POINTERS_64 },
	{ "-legacy", ACCEPT },
	{ "-frontend", ACCEPT },
	{ "-frontend=*", ACCEPT },
	{ "-binary_is_spirv", ACCEPT },
	{ "-fno-enable-dump", ACCEPT },
	{ "-fno-inline", FORWARD },
	{ "-fmad-enable", ALIAS, .expansion = "-cl-mad-enable" },
	{ "-ffma-enable", ALIAS, .expansion = "-cl-mad-enable" },
	{ "-fonly-bin-source", ALIAS,
	  .expansion = "-fbin-source -fno-bin-spir -fno-bin-llvmir -fno-bin-cg -fno-bin-exe" },
	{ "-mfast-fma", ALIAS, .expansion = "-DFP_FAST_FMA=1" },
	{ "-mno-fast-fma", ALIAS, .expansion = "-UFP_FAST_FMA" },
	{ "-mfast-fmaf", ALIAS, .expansion = "-DFP_FAST_FMAF=1" },
	{ "-mno-fast-fmaf", ALIAS, .expansion = "-UFP_FAST_FMAF" },
	{ "-mimage-support", ACCEPT },
	{ "-mno-image-support", ALIAS, .expansion = "-U__IMAGE_SUPPORT__" },
	{ "-mwavefrontsize64", ACCEPT, OPTION_WAVE64 },
	{ "-mno-wavefrontsize64", ACCEPT, OPTION_WAVE32 },
	{ "-force-wave-size-32", ACCEPT, OPTION_WAVE32 },
	{ "-mcumode", ACCEPT, OPTION_CU_MODE },
	{ "-mno-cumode", ACCEPT, OPTION_WGP_MODE },
	{ "-force-wgp-mode", ACCEPT, OPTION_WGP_MODE },
	{ "-mxnack", ACCEPT, OPTION_XNACK_ON },
	{ "-mno-xnack", ACCEPT, OPTION_XNACK_OFF },
	{ "-sc-xnack-iommu", ACCEPT, OPTION_XNACK_ON },
	{ "-fdisable-avx", ACCEPT, OPTION_NO_AVX },
	{ "-o+", WARN },
};

static const char *const section_names[capDumpLast] = {
	[capError] = "bif30",	  [capSaveSOURCE] = "source", [capSaveLLVMIR] = "llvmir",
	[capSaveCG] = "cg",	  [capSaveEXE] = "exe",	      [capSaveAMDIL] = "amdil",
	[capSaveHSAIL] = "hsail", [capEncrypted] = "encrypt", [capSaveDISASM] = "disasm",
	[capSaveAS] = "as",	  [capSaveSPIR] = "spir",
};

static void add_argument(struct buffer *argv, const char *argument)
{
	buffer_add(argv, (struct span){ argument, strlen(argument) + 1 });
}

/*
 * Splits at white space. Double quotes group, and so do single ones around a whole argument. A
 * backslash is special only before a double quote, a space or another backslash.
 */
static bool split_arguments(struct span text, struct buffer *argv)
{
	bool in_argument = false;
	char quote = 0;

	for (const char *cursor = text.data, *end = cursor + text.size; cursor < end; cursor++) {
		if (*cursor == '\\' && cursor + 1 < end &&
		    (cursor[1] == '"' || cursor[1] == '\\' || (cursor[1] == ' ' && !quote))) {
			buffer_add(argv, (struct span){ ++cursor, 1 });
		} else if (quote ? *cursor == quote
				 : *cursor == '"' || (*cursor == '\'' && !in_argument)) {
			quote = quote ? 0 : *cursor;
		} else if (!quote && isspace((unsigned char)*cursor)) {
			buffer_add_zeros(argv, in_argument);
			in_argument = false;
			continue;
		} else {
			buffer_add(argv, SPAN_OF(*cursor));
		}
		in_argument = true;
	}
	buffer_add_zeros(argv, in_argument);
	return !quote;
}

static const struct option *find_option(const char *argument, const char **value)
{
	for (const struct option *option = option_table;
	     option < option_table + ARRAY_SIZE(option_table); option++) {
		size_t length = strcspn(option->name, "*+");

		if (strncmp(argument, option->name, length) == 0 &&
		    (option->name[length] || !argument[length])) {
			*value = argument + length;
			return option;
		}
	}
	return nullptr;
}

static bool set_level(struct options *options, const char *value)
{
	static const char input_levels[] = "012345sg", llvm_levels[] = "01233ss1";
	const char *found = strlen(value) <= 1 ? strchr(input_levels, *value ?: '3') : nullptr;

	if (found)
		options->level = llvm_levels[found - input_levels];
	return found;
}

static unsigned get_level_flags(char level)
{
	static const unsigned flags[] = { OPTION_BELOW_O3 | OPTION_BELOW_O2 | OPTION_UNOPTIMISED,
					  OPTION_BELOW_O3 | OPTION_BELOW_O2, OPTION_BELOW_O3, 0 };

	return level == 's' ? OPTION_BELOW_O3 | OPTION_OPTIMISE_SIZE : flags[level - '0'];
}

static bool set_standard(struct options *options, const char *value)
{
	static const struct {
		const char *name;
		unsigned version, flags;
	} standards[] = {
		{ "CL1.0", 100 },
		{ "CL1.1", 110 },
		{ "CL1.2", 120 },
		{ "CL2.0", 200 },
		{ "CL3.0", 300 },
		{ "CLC++", 200, OPTION_CXX },
		{ "CLC++1.0", 200, OPTION_CXX },
		{ "CLC++2021", 300, OPTION_CXX },
	};

	for (size_t i = 0; i < ARRAY_SIZE(standards); i++)
		if (strcasecmp(value, standards[i].name) == 0) {
			options->standard = standards[i].version;
			options->flags |= standards[i].flags;
			return true;
		}
	return false;
}

static bool set_language(struct options *options, const char *value)
{
	if (strcmp(value, "spir") == 0)
		options->flags |= OPTION_SPIR;
	else if (strcmp(value, "clc++") == 0)
		options->flags |= OPTION_CXX;
	else
		return strcmp(value, "cl") == 0 || strcmp(value, "clc") == 0;
	return true;
}

static bool move_section_bit(uint32_t *to, uint32_t *from, const char *value)
{
	for (size_t cap = 0; cap < ARRAY_SIZE(section_names); cap++)
		if (section_names[cap] && strcmp(value, section_names[cap]) == 0) {
			*to |= 1u << cap;
			*from &= ~(1u << cap);
			return true;
		}
	return false;
}

static void warn_of_no_effect(struct buffer *warnings, struct span name, const char *value)
{
	buffer_addf(warnings, "warning: the option '%.*s%s' has no effect\n", SPAN_ARGS(name),
		    value);
}

static void apply_list(struct options *options, struct span list, char separator,
		       struct buffer *warnings);

static bool apply_option(struct options *options, const struct option *option, const char *value,
			 struct buffer *warnings)
{
	int length = strcspn(option->name, "*+");

	options->flags |= option->flags;
	switch (option->action) {
	case FORWARD:
		/* -Wp,X would pass any X to clang. */
		if (option->name[1] == 'W' && strchr(value, ','))
			return false;
		buffer_addf(&options->clang, option->name[length] == '+' ? "%.*s%c" : "%.*s",
			    length, option->name, '\0');
		add_argument(&options->clang, value);
		return true;
	case WARN:
		warn_of_no_effect(warnings, (struct span){ option->name, length }, value);
		return true;
	case ALIAS:
		apply_list(options, span_from_string(option->expansion), ' ', warnings);
		return true;
	case FRONTEND_LIST:
		apply_list(options, span_from_string(value), ',', warnings);
		return true;
	case LEVEL:
		return set_level(options, option->name[length] ? value : "0");
	case STANDARD:
		return set_standard(options, value);
	case LANGUAGE:
		return set_language(options, value);
	case SOURCE_NAME:
		options->source_name = value;
		return *value;
	case KEEP:
		return move_section_bit(&options->keep, &options->drop, value);
	case DROP:
		return move_section_bit(&options->drop, &options->keep, value);
	default:
		return true;
	}
}

/* An item's value must be attached to it. An item that cannot be applied is a warning. */
static void apply_list(struct options *options, struct span list, char separator,
		       struct buffer *warnings)
{
	while (list.size) {
		struct span item = span_split(&list, separator);
		const struct option *option;
		struct buffer copy = {};
		const char *value;

		buffer_add(&copy, item);
		options->clang.failed |= copy.failed;
		option = find_option(buffer_get_span(&copy).data, &value);
		/* The source's name would point into `copy`. */
		if (!option || option->action == SOURCE_NAME || option->action == FRONTEND_LIST ||
		    (!*value && strchr(option->name, '+')) ||
		    !apply_option(options, option, value, warnings))
			warn_of_no_effect(warnings, item, "");
		buffer_free(&copy);
	}
}

static acl_error apply_options(struct options *options, struct buffer *warnings, struct buffer *log)
{
	struct span rest = buffer_get_span(&options->argv);

	while (rest.size) {
		const char *argument = span_split(&rest, '\0').data, *value = "";
		const struct option *option = find_option(argument, &value);
		bool separate = option && !*value && strchr(option->name, '+');

		if (separate && !rest.size) {
			buffer_addf(log, "error: the option '%s' needs a value\n", argument);
			return ACL_INVALID_OPTION;
		}
		if (separate)
			value = span_split(&rest, '\0').data;
		if (!option && options_has_no_effect(span_from_string(argument))) {
			warn_of_no_effect(warnings, span_from_string(argument), "");
		} else if (*argument &&
			   (!option || !apply_option(options, option, value, warnings))) {
			buffer_addf(log, "error: unknown or unsupported option '%s%s%s'\n",
				    argument, separate ? " " : "", separate ? value : "");
			return ACL_INVALID_OPTION;
		}
	}
	return buffer_get_error(&options->clang);
}

acl_error options_parse(struct span text, struct options *options, struct buffer *log)
{
	struct buffer warnings = {};
	acl_error err;

	*options = (struct options){ .level = '3', .standard = 120, .source_name = "<source>" };
	if (text.size > OPTIONS_MAX_SIZE) {
		buffer_addf(log, "error: the options are longer than %u bytes\n", OPTIONS_MAX_SIZE);
		return ACL_INVALID_OPTION;
	}
	if (text.size && !split_arguments(text, &options->argv)) {
		buffer_addf(log, "error: a quotation in the options is not closed\n");
		return ACL_INVALID_OPTION;
	}
	err = options->argv.failed ? ACL_OUT_OF_MEM : apply_options(options, &warnings, log);
	if (!(options->flags & OPTION_NO_WARNINGS))
		buffer_add(log, buffer_get_span(&warnings));
	buffer_free(&warnings);
	options->flags |= get_level_flags(options->level);
	return err;
}

void options_free(struct options *options)
{
	buffer_free(&options->argv);
	buffer_free(&options->clang);
}
