/* Writes JSON to a stream. `key` names the member of an object, and is NULL anywhere else. */
#ifndef DIAGNOSTICS_JSON_H
#define DIAGNOSTICS_JSON_H

#include <stdio.h>

struct json {
	FILE *out;
	bool needs_comma;
};

/* `bracket` is one of "{[" to begin, and one of "}]" to end. */
void json_begin_container(struct json *json, const char *key, char bracket);
void json_end_container(struct json *json, char bracket);

/* Writes null if `text` is NULL. Replaces each byte that is not valid UTF-8 with U+FFFD. */
void json_write_string(struct json *json, const char *key, const char *text);

/* Writes the formatted value without quoting or escaping it. */
__attribute__((format(printf, 3, 4))) void json_write_literal(struct json *json, const char *key,
							      const char *format, ...);

#endif
