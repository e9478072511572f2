/* Time, pseudo-random numbers and diagnoses. */
#ifndef SOFT_CM_UTIL_H
#define SOFT_CM_UTIL_H

#include <internal/diagnosis.h>

constexpr uint64_t CM_MILLISECOND_NS = 1'000'000;
constexpr uint64_t CM_SECOND_NS = 1000 * CM_MILLISECOND_NS;
constexpr uint64_t CM_NO_DEADLINE = UINT64_MAX;

uint64_t cm_get_time_ns(void);

/* Needs the lock. */
uint32_t cm_get_random(void);

/* Under UNDERSTUDY_EXPLAIN, reports `diagnosis` unless it is a duplicate. */
void cm_report_diagnosis(const struct diagnosis *diagnosis);

#endif
