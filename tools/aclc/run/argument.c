#include "argument.h"

#include <err.h>
#include <stdlib.h>

#include "../aclc.h"
#include "guard_pages.h"

constexpr size_t MAX_BYTES = (size_t)1 << 40;
#define FORMAT_HINT "; use commas between numbers, a decimal point, and no quotes"
#define WHITESPACE " \t\r\n"

void argument_init(struct argument *argument, const aclArgData *metadata, aclCpuArg abi)
{
	bool is_value = abi.kind == ACL_CPU_ARG_VALUE;
	aclArgDataType data_type = is_value ? metadata->arg.value.data : metadata->arg.pointer.data;
	size_t lanes =
		is_value ? metadata->arg.value.numElements : metadata->arg.pointer.numElements;

	*argument = (struct argument){ metadata->argStr, abi, number_get_type(data_type), lanes };
	if (data_type == DATATYPE_struct || data_type == DATATYPE_union)
		argument->lanes = 1;
	argument->stride = (argument->lanes == 3 ? 4 : argument->lanes) * argument->type->size;
	argument->is_constant =
		metadata->isConst || (!is_value && metadata->arg.pointer.memory == PTR_MT_CONSTANT);
}

/* `index` counts the lanes of all elements, excluding the padding of 3-vectors. */
static char *get_number_address(const struct argument *argument, size_t index)
{
	return argument->data + index / argument->lanes * argument->stride +
	       index % argument->lanes * argument->type->size;
}

static size_t get_number_count(const struct argument *argument)
{
	return argument->size / argument->stride * argument->lanes;
}

static void allocate_elements(struct argument *argument, size_t element_count)
{
	argument->size = element_count * argument->stride;
	if (!element_count)
		errx(EXIT_USAGE, "%s: the value list is empty", argument->name);
	if (argument->abi.kind == ACL_CPU_ARG_VALUE && argument->size != argument->abi.size)
		errx(EXIT_USAGE, "%s: expected %zu values of type %s, got %zu", argument->name,
		     argument->abi.size / argument->stride * argument->lanes, argument->type->name,
		     get_number_count(argument));
	argument->data = guard_pages_allocate(argument->name, argument->size);
}

static size_t parse_count(const struct argument *argument, const char *text)
{
	uint64_t count;

	if (!number_parse(number_get_type(DATATYPE_u64), text, &count) || !count ||
	    count > MAX_BYTES / argument->stride)
		errx(EXIT_USAGE, "%s: '%s' is not a count of elements that fit in 1 TiB",
		     argument->name, text);
	return count;
}

static void set_bytes(struct argument *argument, struct span bytes)
{
	if (bytes.size % argument->stride)
		errx(EXIT_USAGE, "%s: size %zu is not a multiple of the element size %zu",
		     argument->name, bytes.size, argument->stride);
	allocate_elements(argument, bytes.size / argument->stride);
	memcpy(argument->data, bytes.data, bytes.size);
}

/* The origin of a text: a file name and line number, or an argument name and 0. */
struct source_location {
	const char *name;
	size_t line;
};

#define LOCATION_FORMAT "%s%s%.0zu"
#define LOCATION_ARGS(location) (location).name, (location).line ? ":" : "", (location).line

static void parse_line(const struct number_type *type, char *line, struct source_location location,
		       struct buffer *numbers)
{
	for (char *field; (field = strsep(&line, ","));) {
		char *token = strtok(field, WHITESPACE);

		if (!token && line && line[strspn(line, "," WHITESPACE)])
			errx(EXIT_USAGE, LOCATION_FORMAT ": a value is missing before a comma",
			     LOCATION_ARGS(location));
		for (; token; token = strtok(nullptr, WHITESPACE)) {
			void *number = buffer_extend(numbers, type->size);

			check_acl_error(buffer_get_error(numbers), location.name);
			if (!number_parse(type, token, number))
				errx(EXIT_USAGE,
				     LOCATION_FORMAT ": '%.40s' is not a number of type %s%s",
				     LOCATION_ARGS(location), token, type->name,
				     strpbrk(token, ";\"") ? FORMAT_HINT : "");
		}
	}
}

static void set_numbers(struct argument *argument, const struct buffer *numbers)
{
	size_t size = argument->type->size, count = numbers->size / size;

	if (count % argument->lanes)
		errx(EXIT_USAGE, "%s: value count %zu is not a multiple of the vector width %zu",
		     argument->name, count, argument->lanes);
	allocate_elements(argument, count / argument->lanes);
	for (size_t i = 0; i < count; i++)
		memcpy(get_number_address(argument, i), numbers->data + i * size, size);
}

static void set_from_text(struct argument *argument, struct span text,
			  struct source_location location)
{
	struct buffer numbers = {};
	char *copy;

	if (memchr(text.data, '\0', text.size))
		errx(EXIT_USAGE, "%s: the text contains a NUL byte; use raw:FILE for binary data",
		     location.name);
	span_strip(&text, "\xef\xbb\xbf", "");
	copy = strndup(text.data, text.size);
	check_acl_error(copy ? ACL_SUCCESS : ACL_OUT_OF_MEM, argument->name);
	for (char *rest = copy; rest; location.line += !!location.line)
		parse_line(argument->type, strsep(&rest, "\n"), location, &numbers);
	set_numbers(argument, &numbers);
	buffer_free(&numbers);
	free(copy);
}

void argument_set(struct argument *argument, const char *value)
{
	struct span rest = span_from_string(value);
	struct buffer file = {};
	bool is_local = argument->abi.kind == ACL_CPU_ARG_LOCAL;

	if (argument->is_set)
		errx(EXIT_USAGE, "%s: specified more than once", argument->name);
	argument->is_set = true;
	if (is_local != span_strip(&rest, "local:", ""))
		errx(EXIT_USAGE,
		     "%s: local:COUNT is required for local pointers and invalid otherwise, got "
		     "'%s'",
		     argument->name, value);
	if (is_local) {
		argument->size = parse_count(argument, rest.data) * argument->stride;
	} else if (span_strip(&rest, "zeros:", "")) {
		allocate_elements(argument, parse_count(argument, rest.data));
	} else if (span_strip(&rest, "range:", "")) {
		allocate_elements(argument, parse_count(argument, rest.data));
		for (size_t i = 0, count = get_number_count(argument); i < count; i++)
			number_set(argument->type, i, get_number_address(argument, i));
	} else if (span_strip(&rest, "raw:", "")) {
		read_input(rest.data, &file);
		set_bytes(argument, buffer_get_span(&file));
	} else if (span_strip(&rest, "text:", "")) {
		read_input(rest.data, &file);
		set_from_text(argument, buffer_get_span(&file),
			      (struct source_location){ rest.data, 1 });
	} else {
		set_from_text(argument, rest, (struct source_location){ argument->name });
	}
	buffer_free(&file);
}

void *argument_get_address(struct argument *argument)
{
	if (argument->abi.kind == ACL_CPU_ARG_LOCAL)
		return &argument->size;
	return argument->abi.kind == ACL_CPU_ARG_BUFFER ? (void *)&argument->data : argument->data;
}

void argument_print(const struct argument *argument, FILE *out)
{
	for (size_t i = 0, count = get_number_count(argument); i < count; i++) {
		if (i)
			fputc(i % argument->lanes ? ',' : ' ', out);
		number_print(argument->type, get_number_address(argument, i), out);
	}
	fputc('\n', out);
}
