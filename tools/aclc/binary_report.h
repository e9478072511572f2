/* The contents of a binary or a code object, as the JSON object that aclc show prints. */
#ifndef ACLC_BINARY_REPORT_H
#define ACLC_BINARY_REPORT_H

#include "input.h"
#include "report.h"

/* Describes a BIF binary or a code object. Exits if it is malformed. */
json_object *create_binary_report(const struct input *input);

#endif
