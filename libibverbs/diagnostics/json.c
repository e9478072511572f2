#include "diagnostics/json.h"

#include <internal/utf8.h>
#include <stdarg.h>

static void write_quoted_string(FILE *out, const char *text)
{
	putc('"', out);
	for (const char *cursor = text; *cursor;) {
		struct utf8_character character = utf8_decode(cursor);

		if (!utf8_is_printable(character))
			fprintf(out, "\\u%04x", character.code_point);
		else if (*cursor == '"' || *cursor == '\\')
			fprintf(out, "\\%c", *cursor);
		else
			fwrite(cursor, 1, character.length, out);
		cursor += character.length;
	}
	putc('"', out);
}

static void begin_value(struct json *json, const char *key)
{
	if (json->needs_comma)
		putc(',', json->out);
	json->needs_comma = true;
	if (key) {
		write_quoted_string(json->out, key);
		putc(':', json->out);
	}
}

void json_begin_container(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	putc(bracket, json->out);
	json->needs_comma = false;
}

void json_end_container(struct json *json, char bracket)
{
	putc(bracket, json->out);
	json->needs_comma = true;
}

void json_write_string(struct json *json, const char *key, const char *text)
{
	begin_value(json, key);
	if (text)
		write_quoted_string(json->out, text);
	else
		fputs("null", json->out);
}

void json_write_literal(struct json *json, const char *key, const char *format, ...)
{
	va_list args;

	begin_value(json, key);
	va_start(args, format);
	vfprintf(json->out, format, args);
	va_end(args);
}
