/* Only the statements at module scope are parsed. The assembler checks the rest. */
#include "worker/backend/hsail/link.h"

#include <ctype.h>
#include <search.h>
#include <stdlib.h>

#include "base/text.h"
#include "internal/util.h"

/* A statement at module scope, with the comments before it. */
struct statement {
	struct span text;
	struct span keyword; /* its first token */
	struct span name;    /* its first token that begins with '&' or is a string */
	bool is_public, is_declaration, is_kernel;
};

/* Module numbers count from 1, and 0 is none. */
struct symbol {
	struct span name;
	size_t owner_module;	/* the one in which the name may have module linkage unchanged */
	size_t defining_module; /* of the symbol with program linkage */
	size_t renamed_module;	/* the last in which it got `suffix` */
	size_t suffix;
};

struct linker {
	void *symbols; /* for tsearch(); the strings of extensions too */
	size_t module_number;
	size_t last_suffix;
	struct buffer properties; /* of the first module: its header after the name */
	struct buffer extensions, body, *error;
};

static bool is_word_character(char character)
{
	return isalnum((unsigned char)character) || character == '_' || character == '.';
}

/* The size of the white space or the comment at the start of `text`. */
static size_t measure_separator(struct span text)
{
	const char *end;

	if (span_has_prefix(text, "//"))
		return text_take_line(&text).size;
	if (!span_has_prefix(text, "/*"))
		return text.size && isspace((unsigned char)*text.data);
	end = memmem(text.data + 2, text.size - 2, "*/", 2);
	return end ? (size_t)(end + 2 - text.data) : text.size;
}

/* Takes a string, a word with any sigil, or one character. The token at the end is empty. */
static struct span take_token(struct span *text)
{
	size_t size;

	while ((size = measure_separator(*text)))
		span_take(text, size);
	size = 1;
	if (span_has_prefix(*text, "\"")) {
		while (size < text->size && text->data[size] != '"')
			size += text->data[size] == '\\' ? 2 : 1;
		size++;
	} else if (text->size && (is_word_character(*text->data) || strchr("&%@$", *text->data))) {
		while (size < text->size && is_word_character(text->data[size]))
			size++;
	}
	return span_take(text, MIN(size, text->size));
}

/* Returns false at the end of the module. An unterminated statement takes all that is left. */
static bool take_statement(struct span *module, struct statement *statement)
{
	struct span token;
	long depth = 0;

	*statement = (struct statement){ .text = *module };
	do {
		token = take_token(module);
		if (!statement->keyword.size)
			statement->keyword = token;
		depth += span_equals_string(token, "{") - span_equals_string(token, "}");
		if (statement->name.size)
			continue;
		statement->is_public |= span_equals_string(token, "prog");
		statement->is_declaration |= span_equals_string(token, "decl");
		statement->is_kernel |= span_equals_string(token, "kernel");
		if (span_has_prefix(token, "&") || span_has_prefix(token, "\""))
			statement->name = token;
	} while (token.size && (depth > 0 || !span_equals_string(token, ";")));
	statement->text.size -= module->size;
	return statement->keyword.size;
}

static int compare_symbols(const void *left, const void *right)
{
	struct span a = ((const struct symbol *)left)->name,
		    b = ((const struct symbol *)right)->name;

	return a.size != b.size ? (a.size < b.size ? -1 : 1) : memcmp(a.data, b.data, a.size);
}

static struct symbol *find_symbol(const struct linker *linker, struct span name)
{
	struct symbol **node = tfind(&(struct symbol){ name }, &linker->symbols, compare_symbols);

	return node ? *node : nullptr;
}

/* Returns null if memory is exhausted. */
static struct symbol *add_symbol(struct linker *linker, struct span name)
{
	struct symbol *symbol = malloc(sizeof(*symbol));

	if (symbol)
		*symbol = (struct symbol){ name, linker->module_number };
	if (symbol && tsearch(symbol, &linker->symbols, compare_symbols))
		return symbol;
	free(symbol);
	return nullptr;
}

[[gnu::format(printf, 2, 3)]] static acl_error fail_link(const struct linker *linker,
							 const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	buffer_vaddf(linker->error, format, arguments);
	va_end(arguments);
	return ACL_LINKER_ERROR;
}

/* The version, the profile, the machine model and the default rounding mode must all agree. */
static acl_error read_header(struct linker *linker, struct span *module)
{
	struct buffer properties = {};
	struct statement header;
	acl_error err = ACL_SUCCESS;

	if (!take_statement(module, &header) || !span_equals_string(header.keyword, "module") ||
	    !header.name.size)
		return fail_link(linker, "HSAIL module %zu does not begin with a module header",
				 linker->module_number);
	span_take(&header.text, header.name.data + header.name.size - header.text.data);
	for (struct span token; (token = take_token(&header.text)).size;)
		if (!span_equals_string(token, ";"))
			buffer_add(&properties, token);
	if (linker->module_number == 1)
		buffer_add(&linker->properties, buffer_get_span(&properties));
	else if (!span_equals(buffer_get_span(&properties), buffer_get_span(&linker->properties)))
		err = fail_link(
			linker,
			"the header of HSAIL module %zu has '%s', and that of module 1 '%s'",
			linker->module_number, buffer_get_span(&properties).data,
			buffer_get_span(&linker->properties).data);
	buffer_free(&properties);
	return err;
}

static bool declares_symbol(const struct statement *statement)
{
	return span_has_prefix(statement->name, "&") &&
	       !span_equals_string(statement->keyword, "pragma");
}

/* A kernel keeps its name whatever its linkage, since the runtime finds it by that. */
static bool has_fixed_name(const struct statement *statement)
{
	return statement->is_public || statement->is_kernel;
}

static acl_error record_statement(struct linker *linker, const struct statement *statement)
{
	bool is_extension = span_equals_string(statement->keyword, "extension");
	struct symbol *symbol;

	if (!declares_symbol(statement) && !(is_extension && statement->name.size))
		return ACL_SUCCESS;
	symbol = find_symbol(linker, statement->name);
	if (!symbol && is_extension)
		buffer_addf(&linker->extensions, "extension %.*s;\n", SPAN_ARGS(statement->name));
	symbol = symbol ?: add_symbol(linker, statement->name);
	if (!symbol)
		return ACL_OUT_OF_MEM;
	if (!has_fixed_name(statement))
		return ACL_SUCCESS;
	symbol->owner_module = 0;
	if (!statement->is_declaration && symbol->defining_module)
		return fail_link(linker, "HSAIL modules %zu and %zu both define '%.*s'",
				 symbol->defining_module, linker->module_number,
				 SPAN_ARGS(symbol->name));
	if (!statement->is_declaration)
		symbol->defining_module = linker->module_number;
	return ACL_SUCCESS;
}

static acl_error record_module(struct linker *linker, struct span module)
{
	acl_error err = read_header(linker, &module);

	for (struct statement statement; !err && take_statement(&module, &statement);)
		err = record_statement(linker, &statement);
	return err;
}

/* No two renamed symbols share a suffix, so only the declared names can collide with one. */
static void choose_suffix(struct linker *linker, struct symbol *symbol)
{
	struct buffer name = {};

	do {
		buffer_free(&name);
		buffer_addf(&name, "%.*s.%zu", SPAN_ARGS(symbol->name), ++linker->last_suffix);
	} while (find_symbol(linker, buffer_get_span(&name)));
	symbol->suffix = linker->last_suffix;
	symbol->renamed_module = linker->module_number;
	linker->body.failed |= name.failed;
	buffer_free(&name);
}

static void copy_statement(struct linker *linker, struct span text)
{
	while (text.size) {
		struct span start = text, token = take_token(&text);
		const struct symbol *symbol =
			span_has_prefix(token, "&") ? find_symbol(linker, token) : nullptr;

		buffer_add(&linker->body, span_slice(start, 0, start.size - text.size));
		if (symbol && symbol->renamed_module == linker->module_number)
			buffer_addf(&linker->body, ".%zu", symbol->suffix);
	}
}

/* HSAIL declares each symbol before its first use. */
static acl_error copy_module(struct linker *linker, struct span module)
{
	struct statement statement;

	take_statement(&module, &statement);
	while (take_statement(&module, &statement)) {
		struct symbol *symbol = declares_symbol(&statement) && !has_fixed_name(&statement)
						? find_symbol(linker, statement.name)
						: nullptr;

		if (symbol && symbol->owner_module != linker->module_number &&
		    symbol->renamed_module != linker->module_number)
			choose_suffix(linker, symbol);
		if (!span_equals_string(statement.keyword, "extension"))
			copy_statement(linker, statement.text);
	}
	buffer_addf(&linker->body, "\n");
	return buffer_get_error(&linker->body);
}

static acl_error visit_modules(struct linker *linker, struct span modules,
			       acl_error (*visit)(struct linker *, struct span))
{
	acl_error err = ACL_SUCCESS;

	for (linker->module_number = 1; !err && modules.size; linker->module_number++) {
		struct span frame = span_take_frame(&modules), module = span_split(&frame, '\0');

		span_strip(&module, "\uFEFF", "");
		err = visit(linker, module);
	}
	return err;
}

acl_error hsail_join_modules(struct span modules, struct buffer *output, struct buffer *error)
{
	struct linker linker = { .error = error };
	acl_error err = visit_modules(&linker, modules, record_module)
				?: visit_modules(&linker, modules, copy_module);

	if (!err) {
		buffer_addf(output, "module &program%s;\n%s",
			    buffer_get_span(&linker.properties).data,
			    buffer_get_span(&linker.extensions).data);
		buffer_add(output, buffer_get_span(&linker.body));
		err = buffer_get_error(&linker.properties) ?: buffer_get_error(&linker.extensions);
	}
	tdestroy(linker.symbols, free);
	buffer_free(&linker.properties);
	buffer_free(&linker.extensions);
	buffer_free(&linker.body);
	return err ?: buffer_get_error(output);
}
