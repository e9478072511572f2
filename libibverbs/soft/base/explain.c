#include "soft/base/explain.h"

#include "soft/base/thread.h"

#include <internal/diagnosis.h>

#include <inttypes.h>

static void add_values(struct diagnosis *diagnosis, va_list args)
{
	for (const char *name; (name = va_arg(args, const char *));) {
		enum explained_format format = va_arg(args, int);

		if (format == EXPLAINED_TEXT)
			diagnosis_add_detail(diagnosis, name, "%s", va_arg(args, const char *));
		else if (format == EXPLAINED_HEX)
			diagnosis_add_detail(diagnosis, name, "%#" PRIx64, va_arg(args, uint64_t));
		else
			diagnosis_add_detail(diagnosis, name, "%" PRId64, va_arg(args, int64_t));
	}
}

bool soft_report_diagnosis(const char *cause, const char *description, const char *remedy, ...)
{
	static struct reported_causes reported_causes;
	struct diagnosis diagnosis;
	int cancel_state;
	va_list args;

	if (!diagnosis_is_enabled())
		return false;
	diagnosis = (struct diagnosis){};
	diagnosis_set_cause(&diagnosis, cause, description, remedy);
	va_start(args, remedy);
	add_values(&diagnosis, args);
	va_end(args);
	cancel_state = thread_disable_cancellation();
	diagnosis_report_once(&reported_causes, &diagnosis);
	thread_restore_cancellation(cancel_state);
	return false;
}
