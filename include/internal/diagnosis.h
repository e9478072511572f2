/*
 * The diagnosis of a failure, as a record that stderr, the trace and `understudy doctor` format.
 *
 *	struct diagnosis diagnosis = {};
 *
 *	diagnosis_set_subject(&diagnosis, device_name);
 *	diagnosis_add_value(&diagnosis, "port", "%u", port_num);
 *	diagnosis_set_cause(&diagnosis, "port_down", "{subject} port {port} is down",
 *			    "check the cable");
 *	diagnosis_report_once(&reported_causes, &diagnosis);
 *
 * The functions that fill a record do nothing if `diagnosis` is NULL.
 */
#ifndef INTERNAL_DIAGNOSIS_H
#define INTERNAL_DIAGNOSIS_H

#include <internal/settings.h>
#include <internal/text.h>
#include <internal/util.h>

#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>

enum { DIAGNOSIS_MAX_VALUES = 10, DIAGNOSIS_TEXT_SIZE = 2048 };

enum diagnosis_kind {
	DIAGNOSIS_CONDITION,	     /* a state of the host, a device or a setting */
	DIAGNOSIS_VERB_FAILED,	     /* `verb` failed with `error` */
	DIAGNOSIS_DEVICE_REJECTED,   /* `subject` is omitted from the device list */
	DIAGNOSIS_PROVIDER_REPLACED, /* `subject` uses the provider "replacement" instead */
};

/* Zero-initialized, it is empty. It can be copied: its pointers refer to static strings. */
struct diagnosis {
	enum diagnosis_kind kind;
	const char *verb; /* without "ibv_" */
	int error;
	const char *cause; /* a stable identifier, such as "port_down"; NULL until it is set */
	char subject[64];  /* the name of the device, or empty */
	unsigned int subject_count; /* if above 1, `subject` is the first of so many devices */

	/* Templates: "{NAME}" expands to the value NAME, and "{subject}" to the subject. */
	const char *description;
	const char *remedy; /* NULL if there is none */

	unsigned int value_count;
	struct diagnosis_value {
		const char *name;
		uint16_t offset; /* of its NUL-terminated text in `strings` */
		bool is_detail;	 /* ignored by duplicate suppression */
	} values[DIAGNOSIS_MAX_VALUES];
	uint16_t strings_length;
	char strings[1280];
};

/* Hashes of the diagnoses already reported. Zero-initialized, it is empty. */
struct reported_causes {
	_Atomic uint32_t hashes[256];
};

/* Only the `understudy` executable defines this. It then receives the records instead of stderr. */
[[gnu::weak, gnu::visibility("default")]] void
understudy_receive_diagnosis(const struct diagnosis *diagnosis);

static inline bool diagnosis_is_enabled(void)
{
	return setting_is_enabled("UNDERSTUDY_EXPLAIN");
}

/* All three strings must be static. Returns true, so that a check can return its result. */
static inline bool diagnosis_set_cause(struct diagnosis *diagnosis, const char *cause,
				       const char *description, const char *remedy)
{
	if (diagnosis) {
		diagnosis->cause = cause;
		diagnosis->description = description;
		diagnosis->remedy = remedy;
	}
	return true;
}

static inline void diagnosis_set_subject(struct diagnosis *diagnosis, const char *subject)
{
	if (diagnosis) {
		struct text text = text_wrap_buffer(diagnosis->subject, sizeof(diagnosis->subject));

		text_append(&text, subject);
	}
}

/* Truncates a text that does not fit in `strings`, and drops a value that exceeds `values`. */
[[gnu::format(printf, 4, 5)]] static inline void diagnosis_store_value(struct diagnosis *diagnosis,
								       bool is_detail,
								       const char *name,
								       const char *format, ...)
{
	struct text text;
	va_list args;

	if (!diagnosis || diagnosis->value_count == DIAGNOSIS_MAX_VALUES)
		return;
	diagnosis->values[diagnosis->value_count++] =
		(struct diagnosis_value){ name, diagnosis->strings_length, is_detail };
	text = text_wrap_buffer(diagnosis->strings + diagnosis->strings_length,
				sizeof(diagnosis->strings) - diagnosis->strings_length);
	va_start(args, format);
	text_append_vformat(&text, format, args);
	va_end(args);
	diagnosis->strings_length = text.cursor - diagnosis->strings + (text.capacity > 1);
}

/*
 * (diagnosis, name, format, ...): adds a named value. `name` must be static. Diagnoses that differ
 * only in their details, such as an address or a size, are duplicates.
 */
#define diagnosis_add_value(diagnosis, ...) diagnosis_store_value(diagnosis, false, __VA_ARGS__)
#define diagnosis_add_detail(diagnosis, ...) diagnosis_store_value(diagnosis, true, __VA_ARGS__)

static inline const char *diagnosis_get_value(const struct diagnosis *diagnosis, unsigned int index)
{
	return diagnosis->strings + diagnosis->values[index].offset;
}

/* Returns the text for `placeholder`, which starts with "{NAME}", or NULL if NAME is unknown. */
static inline const char *diagnosis_resolve_placeholder(const struct diagnosis *diagnosis,
							const char *placeholder)
{
	for (unsigned int i = 0; i < diagnosis->value_count; i++) {
		size_t length = strlen(diagnosis->values[i].name);

		if (!strncmp(placeholder + 1, diagnosis->values[i].name, length) &&
		    placeholder[length + 1] == '}')
			return diagnosis_get_value(diagnosis, i);
	}
	return strncmp(placeholder, "{subject}", strlen("{subject}")) ? nullptr
								      : diagnosis->subject;
}

/* Appends `template` with its placeholders expanded. An unknown placeholder is copied. */
static inline void diagnosis_expand_template(struct text *output, const struct diagnosis *diagnosis,
					     const char *template)
{
	for (const char *brace; (brace = strchr(template, '{'));) {
		const char *value = diagnosis_resolve_placeholder(diagnosis, brace);

		text_append_bytes(output, template, brace - template);
		text_append(output, value ?: "{");
		template = (value ? strchr(brace, '}') : brace) + 1;
	}
	text_append(output, template);
}

static inline void diagnosis_format_devices(struct text *output, const struct diagnosis *diagnosis)
{
	bool is_plural = diagnosis->subject_count > 1;
	const char *template;

	if (diagnosis->kind == DIAGNOSIS_DEVICE_REJECTED)
		template =
			is_plural
				? " devices are excluded from the device list, such as {subject}: "
				: "{subject} is excluded from the device list: ";
	else
		template = is_plural
				   ? " devices use {replacement} as a fallback, such as {subject}: "
				   : "{subject} uses {replacement} as a fallback: ";
	if (is_plural)
		text_append_format(output, "%u", diagnosis->subject_count);
	diagnosis_expand_template(output, diagnosis, template);
}

/* Appends the failed verb or the rejected device, if any, and then the description. */
static inline void diagnosis_format_problem(struct text *output, const struct diagnosis *diagnosis)
{
	if (diagnosis->kind == DIAGNOSIS_VERB_FAILED)
		text_append_format(output, "ibv_%s%s%s failed with %s: ", diagnosis->verb,
				   *diagnosis->subject ? " on " : "", diagnosis->subject,
				   strerrorname_np(diagnosis->error) ?: "an unknown error");
	else if (diagnosis->kind != DIAGNOSIS_CONDITION)
		diagnosis_format_devices(output, diagnosis);
	diagnosis_expand_template(output, diagnosis, diagnosis->description);
}

/* Appends "; REMEDY", if there is a remedy. */
static inline void diagnosis_format_remedy(struct text *output, const struct diagnosis *diagnosis)
{
	if (diagnosis->remedy) {
		text_append(output, "; ");
		diagnosis_expand_template(output, diagnosis, diagnosis->remedy);
	}
}

constexpr uint32_t DIAGNOSIS_HASH_SEED = 2166136261U;

/* Adds `string` and its NUL to the FNV-1a `hash`, which starts as DIAGNOSIS_HASH_SEED. */
static inline uint32_t diagnosis_hash_string(uint32_t hash, const char *string)
{
	do
		hash = (hash ^ (unsigned char)*string) * 16777619U;
	while (*string++);
	return hash;
}

/* Hashes the cause, the verb and the values other than details. */
static inline uint32_t diagnosis_hash_cause(const struct diagnosis *diagnosis)
{
	uint32_t hash = diagnosis_hash_string(DIAGNOSIS_HASH_SEED, diagnosis->cause);

	hash = diagnosis_hash_string(hash, diagnosis->verb ?: "");
	for (unsigned int i = 0; i < diagnosis->value_count; i++)
		if (!diagnosis->values[i].is_detail)
			hash = diagnosis_hash_string(hash, diagnosis_get_value(diagnosis, i));
	return hash;
}

/*
 * If `other` has the cause of `first` for another device, counts it in `first` and
 * clears its cause.
 */
static inline void diagnosis_merge_devices(struct diagnosis *first, struct diagnosis *other)
{
	bool is_device_kind = first->kind == DIAGNOSIS_DEVICE_REJECTED ||
			      first->kind == DIAGNOSIS_PROVIDER_REPLACED;

	if (is_device_kind && first->cause == other->cause &&
	    diagnosis_hash_cause(first) == diagnosis_hash_cause(other)) {
		first->subject_count = MAX(first->subject_count, 1) + 1;
		other->cause = nullptr;
	}
}

/* Returns false if `hash` is already present or the table is full, which bounds the output. */
static inline bool reported_causes_insert(struct reported_causes *reported, uint32_t hash)
{
	hash |= 1;
	for (size_t i = 0; i < ARRAY_SIZE(reported->hashes); i++) {
		uint32_t stored_hash = 0;

		if (atomic_compare_exchange_strong(&reported->hashes[i], &stored_hash, hash))
			return true;
		if (stored_hash == hash)
			break;
	}
	return false;
}

/*
 * Prints `diagnosis`, whose cause must be set, as one line on stderr, unless `reported` has one
 * with the same cause, verb, subject and values. Ignores UNDERSTUDY_EXPLAIN. Preserves errno.
 */
static inline void diagnosis_report_once(struct reported_causes *reported,
					 const struct diagnosis *diagnosis)
{
	uint32_t hash = diagnosis_hash_string(diagnosis_hash_cause(diagnosis), diagnosis->subject);
	int saved_errno = errno;

	if (!reported_causes_insert(reported, hash))
		return;
	if (understudy_receive_diagnosis) {
		understudy_receive_diagnosis(diagnosis);
	} else {
		char line[DIAGNOSIS_TEXT_SIZE];
		struct text output = text_wrap_buffer(line, sizeof(line));

		diagnosis_format_problem(&output, diagnosis);
		diagnosis_format_remedy(&output, diagnosis);
		fprintf(stderr, "understudy: %s\n", line);
	}
	errno = saved_errno;
}

#endif
