/*
 * Exponential backoff. A failure doubles `penalty`, up to BACKOFF_MAX, and skips the next penalty /
 * 2 attempts. A success halves `penalty`.
 */
#ifndef RUNTIME_BACKOFF_H
#define RUNTIME_BACKOFF_H

constexpr unsigned int BACKOFF_MAX = 1023;

struct backoff {
	unsigned int penalty;
	unsigned int skip_count;
};

static inline bool backoff_allow_attempt(struct backoff *backoff)
{
	if (!backoff->skip_count)
		return true;
	backoff->skip_count--;
	return false;
}

static inline void backoff_record_result(struct backoff *backoff, bool succeeded)
{
	backoff->penalty =
		succeeded ? backoff->penalty / 2 : (2 * backoff->penalty + 1) & BACKOFF_MAX;
	backoff->skip_count = succeeded ? 0 : backoff->penalty / 2;
}

static inline void backoff_set_max(struct backoff *backoff)
{
	backoff->penalty = backoff->skip_count = BACKOFF_MAX;
}

#endif
