#include "soft/cm/util.h"

#include "soft/cm/state.h"

#include <time.h>

uint64_t cm_get_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * CM_SECOND_NS + now.tv_nsec;
}

/* Knuth's MMIX linear congruential generator. */
uint32_t cm_get_random(void)
{
	cm_manager.random_state =
		cm_manager.random_state * 6364136223846793005 + 1442695040888963407;
	return cm_manager.random_state >> 32;
}

void cm_report_diagnosis(const struct diagnosis *diagnosis)
{
	static struct reported_causes reported_causes;

	if (diagnosis_is_enabled())
		diagnosis_report_once(&reported_causes, diagnosis);
}
