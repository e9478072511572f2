/* The output of understudy doctor: tables and problems, printed as text or as JSON. */
#ifndef REPORT_H
#define REPORT_H

#include <internal/diagnosis.h>
#include <internal/util.h>
#include <stddef.h>

enum report_section { DEVICES, PORTS, GIDS, PROVIDERS, NODES, LIMITS, SECTION_COUNT };

struct cell {
	char *text;	 /* NULL if there is no value */
	bool is_literal; /* a number, true or false: not quoted in JSON */
};

struct report {
	struct cell_array {
		struct cell *cells; /* in row-major order */
		size_t count;
	} sections[SECTION_COUNT];
	struct diagnosis *problems;
	size_t problem_count;
	bool usable; /* at least one device passed the checks and has a usable port */
};

/* Returns an allocated string. Like the functions below, it exits if allocation fails. */
[[gnu::format(printf, 1, 2)]] char *format_string(const char *format, ...);

#define TEXT(...) ((struct cell){ format_string(__VA_ARGS__), false })
#define NUMBER(value) ((struct cell){ format_string("%ju", (uintmax_t)(value)), true })
#define BOOLEAN(value) ((struct cell){ format_string("%s", (value) ? "true" : "false"), true })
#define NO_VALUE ((struct cell){ nullptr, false })

/* Takes ownership of the texts in `row`, one for each column of `section`. Drops a duplicate row.
 */
void report_add_row(struct report *report, enum report_section section, struct cell *row,
		    size_t column_count);
#define REPORT_ADD_ROW(report, section, ...)                            \
	report_add_row(report, section, (struct cell[]){ __VA_ARGS__ }, \
		       ARRAY_SIZE(((struct cell[]){ __VA_ARGS__ })))

/* Copies `diagnosis`. Thread-safe, because the library's threads also report diagnoses. */
void report_add_problem(struct report *report, const struct diagnosis *diagnosis);

/* Also merges the problems that several devices share. */
void report_print(struct report *report);
void report_print_json(const struct report *report);
void report_free(struct report *report);

#endif
