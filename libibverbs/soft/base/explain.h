/* Diagnoses of the software device. Under UNDERSTUDY_EXPLAIN, each cause is reported once. */
#ifndef SOFT_BASE_EXPLAIN_H
#define SOFT_BASE_EXPLAIN_H

#include "soft/base/compiler.h"

#include <stdint.h>

enum explained_format { EXPLAINED_DECIMAL, EXPLAINED_HEX, EXPLAINED_TEXT };

/* Each supplies the value of the placeholder "{name}". */
#define AS_DECIMAL(name, value) #name, EXPLAINED_DECIMAL, (int64_t)(value)
#define AS_HEX(name, value) #name, EXPLAINED_HEX, (int64_t)(value)
#define AS_TEXT(name, value) #name, EXPLAINED_TEXT, (const char *)(value)

/* `cause`, `description` and `remedy` are string literals. They return false, as a failed check. */
#define soft_explain_with_remedy(cause, description, remedy, ...)                     \
	soft_report_diagnosis("soft_" cause, "software device: " description, remedy, \
			      __VA_ARGS__ __VA_OPT__(, ) nullptr)
#define soft_explain(cause, description, ...) \
	soft_explain_with_remedy(cause, description, nullptr, __VA_ARGS__)

/* (err, cause, description, ...): reports the diagnosis, and evaluates to `err`. */
#define soft_reject(err, ...) (soft_explain(__VA_ARGS__), (err))

SLOW_PATH bool soft_report_diagnosis(const char *cause, const char *description, const char *remedy,
				     ...);

#endif
