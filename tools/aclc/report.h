/* Builds reports as json-c values, and prints them as JSON or as tables. */
#ifndef ACLC_REPORT_H
#define ACLC_REPORT_H

#include <json.h>

#include "base/bytes.h"

/* Prints an array of objects as a table. The keys of the first object are the column names. */
void print_table(json_object *rows, const char *indent);
void print_json(json_object *value);

/* These add the member `key` to `object`. Each byte of `text` that is not UTF-8 becomes U+FFFD. */
void set_span(json_object *object, const char *key, struct span text);
void set_text(json_object *object, const char *key, const char *text);
void set_number(json_object *object, const char *key, uint64_t number);
/* Returns the new member, an empty array. */
json_object *add_array(json_object *object, const char *key);

/* Appends a new object to the array `rows`, and returns the object. */
json_object *add_row(json_object *rows);

#endif
