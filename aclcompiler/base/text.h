/* The encodings and line endings of source text. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include "base/bytes.h"

static inline bool text_is_utf16(struct span text)
{
	return span_has_prefix(text, "\xff\xfe") || span_has_prefix(text, "\xfe\xff");
}

/* Takes a line that ends with LF, CR LF or CR, or all that is left. The result has no ending. */
static inline struct span text_take_line(struct span *text)
{
	size_t size = 0;
	struct span line;

	while (size < text->size && text->data[size] != '\n' && text->data[size] != '\r')
		size++;
	line = span_take(text, size);
	span_strip(text, "\r", "");
	span_strip(text, "\n", "");
	return line;
}

#endif
