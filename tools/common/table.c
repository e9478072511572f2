#include "common/table.h"

#include <assert.h>
#include <ctype.h>
#include <internal/utf8.h>
#include <sys/param.h>

constexpr size_t COLUMN_GAP = 2;

static void write_text(FILE *out, const char *text)
{
	while (*text) {
		struct utf8_character character = utf8_decode(text);

		if (utf8_is_printable(character))
			fwrite(text, 1, character.length, out);
		else
			putc('?', out);
		text += character.length;
	}
}

void table_print_text(const char *text)
{
	write_text(stdout, text);
}

static size_t count_characters(const char *text)
{
	size_t count = 0;

	/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): no character includes the NUL */
	for (; *text; text += utf8_decode(text).length)
		count++;
	return count;
}

static void write_column_name(FILE *out, const char *name)
{
	for (; *name; name++)
		putc(*name == '_' ? ' ' : toupper((unsigned char)*name), out);
}

/* Line 0 is the header, and line N is row N - 1. */
static const char *get_cell_text(const struct table *table, size_t line, size_t column)
{
	const char *text =
		line ? table->get_cell(table, line - 1, column) : table->column_names[column];

	return text && *text ? text : "-";
}

void table_write(FILE *out, const struct table *table, const char *indent)
{
	size_t widths[TABLE_MAX_COLUMNS] = {};

	assert(table->column_count <= TABLE_MAX_COLUMNS);
	for (size_t line = 0; line <= table->row_count; line++)
		for (size_t column = 0; column < table->column_count; column++)
			widths[column] = MAX(widths[column],
					     count_characters(get_cell_text(table, line, column)));
	for (size_t line = 0; line <= table->row_count; line++) {
		fputs(indent, out);
		for (size_t column = 0; column < table->column_count; column++) {
			const char *text = get_cell_text(table, line, column);

			(line ? write_text : write_column_name)(out, text);
			if (column + 1 < table->column_count)
				fprintf(out, "%*s",
					(int)(widths[column] - count_characters(text) + COLUMN_GAP),
					"");
		}
		putc('\n', out);
	}
}

void table_print(const struct table *table, const char *indent)
{
	table_write(stdout, table, indent);
}
