/*
 * A bounded writer over a caller's buffer. The text is always NUL-terminated, and may be truncated.
 */
#ifndef INTERNAL_TEXT_H
#define INTERNAL_TEXT_H

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct text {
	char *cursor;	 /* points to the terminating NUL */
	size_t capacity; /* bytes from `cursor` on, the NUL included; 0 if there is no buffer */
	bool truncated;	 /* an append did not fit */
};

static inline struct text text_wrap_buffer(char *buffer, size_t size)
{
	if (size)
		*buffer = '\0';
	return (struct text){ .cursor = buffer, .capacity = size };
}

/* Advances the cursor by `length` bytes, or to the end of the buffer, and writes the NUL there. */
static inline void text_advance(struct text *text, size_t length)
{
	if (length >= text->capacity) {
		text->truncated = true;
		if (!text->capacity)
			return;
		length = text->capacity - 1;
	}
	text->cursor += length;
	text->capacity -= length;
	*text->cursor = '\0';
}

static inline void text_append_bytes(struct text *text, const char *bytes, size_t count)
{
	if (count < text->capacity)
		memcpy(text->cursor, bytes, count);
	else if (text->capacity)
		memcpy(text->cursor, bytes, text->capacity - 1);
	text_advance(text, count);
}

static inline void text_append(struct text *text, const char *string)
{
	text_append_bytes(text, string, strlen(string));
}

__attribute__((format(printf, 2, 0))) static inline void
text_append_vformat(struct text *text, const char *format, va_list args)
{
	int length = vsnprintf(text->cursor, text->capacity, format, args);

	text_advance(text, length < 0 ? 0 : length);
}

__attribute__((format(printf, 2, 3))) static inline void text_append_format(struct text *text,
									    const char *format, ...)
{
	va_list args;

	va_start(args, format);
	text_append_vformat(text, format, args);
	va_end(args);
}

#endif
