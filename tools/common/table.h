/* Prints tables with aligned columns. */
#ifndef TOOLS_COMMON_TABLE_H
#define TOOLS_COMMON_TABLE_H

#include <stdio.h>

constexpr size_t TABLE_MAX_COLUMNS = 16;

struct table {
	const char *const *column_names; /* printed in upper case, with spaces for underscores */
	size_t column_count;		 /* at most TABLE_MAX_COLUMNS */
	size_t row_count;
	const void *rows; /* for get_cell() */
	/* A result that is NULL or empty is printed as "-". */
	const char *(*get_cell)(const struct table *table, size_t row, size_t column);
};

/* Writes the header and the rows, each line preceded by `indent`. table_print() uses stdout. */
void table_write(FILE *out, const struct table *table, const char *indent);
void table_print(const struct table *table, const char *indent);

/* Prints `text` with '?' for each control character or invalid byte, to protect the terminal. */
void table_print_text(const char *text);

#endif
