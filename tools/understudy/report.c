#include "report.h"

#include "common/table.h"
#include "diagnostics/json.h"
#include "understudy.h"

#include <assert.h>
#include <err.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static const struct section_schema {
	const char *name;
	const char *columns[TABLE_MAX_COLUMNS + 1];
} schemas[SECTION_COUNT] = {
	[DEVICES] = { "devices", { "device", "provider", "node", "guid", "firmware", "status" } },
	[PORTS] = { "ports", { "device", "port", "state", "link", "mtu", "lid" } },
	[GIDS] = { "gids", { "device", "port", "index", "gid", "type", "interface" } },
	[PROVIDERS] = { "providers", { "provider", "release", "file" } },
	[NODES] = { "nodes", { "node", "mode", "owner", "group", "accessible" } },
	[LIMITS] = { "limits", { "limit", "value" } },
};

struct problem_text {
	char problem[DIAGNOSIS_TEXT_SIZE], remedy[DIAGNOSIS_TEXT_SIZE];
};

static size_t count_columns(enum report_section section)
{
	size_t count = 1;

	while (schemas[section].columns[count])
		count++;
	return count;
}

char *format_string(const char *format, ...)
{
	va_list args;
	char *text;
	int length;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		err(EXIT_INTERNAL_ERROR, nullptr);
	return text;
}

static void *resize_array(void *array, size_t count, size_t element_size)
{
	array = reallocarray(array, count, element_size);
	if (!array)
		err(EXIT_INTERNAL_ERROR, nullptr);
	return array;
}

static void free_cells(struct cell *cells, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(cells[i].text);
}

static bool has_row(const struct cell_array *array, const struct cell *row, size_t column_count)
{
	for (size_t start = 0; start < array->count; start += column_count) {
		size_t column = 0;

		while (column < column_count &&
		       !strcmp(array->cells[start + column].text ?: "", row[column].text ?: ""))
			column++;
		if (column == column_count)
			return true;
	}
	return false;
}

void report_add_row(struct report *report, enum report_section section, struct cell *row,
		    size_t column_count)
{
	struct cell_array *array = &report->sections[section];

	assert(column_count == count_columns(section));
	if (has_row(array, row, column_count)) {
		free_cells(row, column_count);
		return;
	}
	array->cells = resize_array(array->cells, array->count + column_count, sizeof(*row));
	memcpy(array->cells + array->count, row, column_count * sizeof(*row));
	array->count += column_count;
}

void report_add_problem(struct report *report, const struct diagnosis *diagnosis)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	report->problems =
		resize_array(report->problems, report->problem_count + 1, sizeof(*diagnosis));
	report->problems[report->problem_count++] = *diagnosis;
	pthread_mutex_unlock(&lock);
}

static struct problem_text format_problem(const struct diagnosis *diagnosis)
{
	struct problem_text text;
	struct text problem = text_wrap_buffer(text.problem, sizeof(text.problem));
	struct text remedy = text_wrap_buffer(text.remedy, sizeof(text.remedy));

	diagnosis_format_problem(&problem, diagnosis);
	diagnosis_expand_template(&remedy, diagnosis, diagnosis->remedy ?: "");
	return text;
}

static const char *get_cell(const struct table *table, size_t row, size_t column)
{
	const struct cell *cells = table->rows;

	return cells[row * table->column_count + column].text;
}

/* Devices that have the same cause are printed as one problem. */
static void print_problems(struct report *report)
{
	for (size_t i = 0; i < report->problem_count; i++) {
		struct diagnosis *problem = &report->problems[i];
		struct problem_text text;

		if (!problem->cause)
			continue;
		for (size_t j = i + 1; j < report->problem_count; j++)
			diagnosis_merge_devices(problem, &report->problems[j]);
		text = format_problem(problem);
		fputs("Problem: ", stdout);
		table_print_text(text.problem);
		fputs("\nRemedy:  ", stdout);
		table_print_text(*text.remedy ? text.remedy : "none is known");
		puts("\n");
	}
}

void report_print(struct report *report)
{
	for (enum report_section section = 0; section < SECTION_COUNT; section++) {
		const struct cell_array *array = &report->sections[section];
		size_t column_count = count_columns(section);
		struct table table = { schemas[section].columns, column_count,
				       array->count / column_count, array->cells, get_cell };

		if (table.row_count) {
			table_print(&table, "");
			putchar('\n');
		}
	}
	print_problems(report);
	puts(report->usable ? "RDMA can work here." : "RDMA cannot work here.");
}

static void write_section_json(struct json *json, const struct cell_array *array,
			       enum report_section section)
{
	const struct section_schema *schema = &schemas[section];
	size_t column_count = count_columns(section);

	json_begin_container(json, schema->name, '[');
	for (size_t start = 0; start < array->count; start += column_count) {
		json_begin_container(json, nullptr, '{');
		for (size_t column = 0; column < column_count; column++) {
			const struct cell *cell = &array->cells[start + column];

			if (cell->is_literal)
				json_write_literal(json, schema->columns[column], "%s", cell->text);
			else
				json_write_string(json, schema->columns[column], cell->text);
		}
		json_end_container(json, '}');
	}
	json_end_container(json, ']');
}

static void write_problem_json(struct json *json, const struct diagnosis *diagnosis)
{
	struct problem_text text = format_problem(diagnosis);

	json_begin_container(json, nullptr, '{');
	json_write_string(json, "problem", text.problem);
	json_write_string(json, "remedy", diagnosis->remedy ? text.remedy : nullptr);
	json_write_string(json, "cause", diagnosis->cause);
	json_write_string(json, "device", *diagnosis->subject ? diagnosis->subject : nullptr);
	json_begin_container(json, "values", '{');
	for (unsigned int i = 0; i < diagnosis->value_count; i++)
		json_write_string(json, diagnosis->values[i].name,
				  diagnosis_get_value(diagnosis, i));
	json_end_container(json, '}');
	json_end_container(json, '}');
}

void report_print_json(const struct report *report)
{
	struct json json = { stdout };

	json_begin_container(&json, nullptr, '{');
	json_write_literal(&json, "usable", "%s", report->usable ? "true" : "false");
	for (enum report_section section = 0; section < SECTION_COUNT; section++)
		write_section_json(&json, &report->sections[section], section);
	json_begin_container(&json, "problems", '[');
	for (size_t i = 0; i < report->problem_count; i++)
		write_problem_json(&json, &report->problems[i]);
	json_end_container(&json, ']');
	json_end_container(&json, '}');
	putchar('\n');
}

void report_free(struct report *report)
{
	for (enum report_section section = 0; section < SECTION_COUNT; section++) {
		free_cells(report->sections[section].cells, report->sections[section].count);
		free(report->sections[section].cells);
	}
	free(report->problems);
}
