#include "report.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

#include "aclc.h"
#include "common/table.h"

/* `span` may come from an input file, and so contain any bytes. */
void set_span(json_object *object, const char *key, struct span span)
{
	const char *text = span.data;
	struct buffer sanitized = {};

	setlocale(LC_CTYPE, "C.UTF-8");
	for (size_t remaining = span.size, size; remaining; text += size, remaining -= size) {
		wchar_t code_point = 0;
		bool is_valid;

		size = mbrtowc(&code_point, text, remaining, &(mbstate_t){});
		is_valid = size && size <= remaining && code_point <= 0x10ffff;
		size = is_valid ? size : 1;
		buffer_add(&sanitized,
			   is_valid ? (struct span){ text, size } : span_from_string("\uFFFD"));
	}
	check_acl_error(buffer_get_error(&sanitized), key);
	json_object_object_add(object, key,
			       json_object_new_string(buffer_get_span(&sanitized).data));
	buffer_free(&sanitized);
}

void set_text(json_object *object, const char *key, const char *text)
{
	set_span(object, key, span_from_string(text));
}

json_object *add_array(json_object *object, const char *key)
{
	json_object *array = json_object_new_array();

	json_object_object_add(object, key, array);
	return array;
}

void set_number(json_object *object, const char *key, uint64_t number)
{
	json_object_object_add(object, key, json_object_new_uint64(number));
}

json_object *add_row(json_object *rows)
{
	json_object *row = json_object_new_object();

	json_object_array_add(rows, row);
	return row;
}

void print_json(json_object *value)
{
	puts(json_object_to_json_string_ext(value, JSON_C_TO_STRING_PRETTY |
							   JSON_C_TO_STRING_SPACED |
							   JSON_C_TO_STRING_NOSLASHESCAPE));
}

static const char *get_cell(const struct table *table, size_t row, size_t column)
{
	json_object *object = json_object_array_get_idx(table->rows, row);

	return json_object_get_string(json_object_object_get(object, table->column_names[column]));
}

static void add_column(struct table *table, const char **keys, const char *key)
{
	for (size_t i = 0; i < table->column_count; i++)
		if (strcmp(keys[i], key) == 0)
			return;
	if (table->column_count < TABLE_MAX_COLUMNS)
		keys[table->column_count++] = key;
}

void print_table(json_object *rows, const char *indent)
{
	const char *keys[TABLE_MAX_COLUMNS];
	struct table table = { .column_names = keys,
			       .row_count = json_object_array_length(rows),
			       .rows = rows,
			       .get_cell = get_cell };
	json_object_iter member;

	if (!table.row_count)
		return;
	for (size_t i = 0; i < table.row_count; i++) {
		json_object_object_foreachC(json_object_array_get_idx(rows, i), member)
			if (!json_object_is_type(member.val, json_type_array))
				add_column(&table, keys, member.key);
	}
	table_print(&table, indent);
}
