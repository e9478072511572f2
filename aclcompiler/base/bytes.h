/* Views of bytes, and a buffer that grows. */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include "acl/aclEnums.h"

/* A borrowed range of bytes. A null span, whose `data` is null, denotes absence or failure. */
struct span {
	const char *data;
	size_t size;
};

#define SPAN_OF(object) ((struct span){ (const char *)&(object), sizeof(object) })
/* The arguments for "%.*s". */
#define SPAN_ARGS(span) (int)(span).size, (span).data

static inline struct span span_from_string(const char *text)
{
	return (struct span){ text, text ? strlen(text) : 0 };
}

/* A part of `whole`, or a null span if the range is out of bounds. */
static inline struct span span_slice(struct span whole, uint64_t offset, uint64_t size)
{
	if (!whole.data || offset > whole.size || size > whole.size - offset)
		return (struct span){};
	return (struct span){ whole.data + offset, size };
}

static inline struct span span_skip(struct span whole, uint64_t offset)
{
	return span_slice(whole, offset, whole.size - offset);
}

/* Takes `size` bytes off the front. If there are fewer, both spans become null. */
static inline struct span span_take(struct span *rest, uint64_t size)
{
	struct span taken = span_slice(*rest, 0, size);

	*rest = span_skip(*rest, size);
	return taken;
}

/* Takes what comes before the next `separator`, or all that is left, and the separator too. */
struct span span_split(struct span *rest, char separator);

bool span_equals(struct span a, struct span b);
bool span_equals_string(struct span span, const char *text);
bool span_has_prefix(struct span span, const char *prefix);
bool span_contains(struct span span, const char *text);
/* Whether `span` is one of the space-separated words of `list`. */
bool span_is_listed(struct span span, const char *list);

/* Removes `prefix` and `suffix` if the span has both. */
bool span_strip(struct span *span, const char *prefix, const char *suffix);

/* The little-endian number of `size` bytes at `offset`; 0 if out of bounds. */
uint64_t span_read_le(struct span span, uint64_t offset, size_t size);

/* The decimal number that the span starts with. */
uint64_t span_parse_decimal(struct span span);

/* Starts as all zero, and keeps a NUL after its bytes. Once it has failed, it takes no more. */
struct buffer {
	char *data;
	size_t size, capacity;
	bool failed;
};

/* Adds `size` bytes for the caller to fill. Null on failure. */
void *buffer_extend(struct buffer *buffer, size_t size);
void buffer_add(struct buffer *buffer, struct span bytes);
void buffer_add_zeros(struct buffer *buffer, size_t count);
void buffer_add_number(struct buffer *buffer, uint64_t value, size_t size);
__attribute__((format(printf, 2, 3))) void buffer_addf(struct buffer *buffer, const char *format,
						       ...);
__attribute__((format(printf, 2, 0))) void buffer_vaddf(struct buffer *buffer, const char *format,
							va_list args);
void buffer_erase(struct buffer *buffer, size_t offset, size_t size);
void buffer_free(struct buffer *buffer);

static inline struct span buffer_get_span(const struct buffer *buffer)
{
	return (struct span){ buffer->data ? buffer->data : "", buffer->size };
}

static inline acl_error buffer_get_error(const struct buffer *buffer)
{
	return buffer->failed ? ACL_OUT_OF_MEM : ACL_SUCCESS;
}

/* A frame is a length and that many bytes. A truncated one gives a null span. */
void buffer_add_frame(struct buffer *buffer, struct span bytes);
struct span span_take_frame(struct span *rest);

/* Copies that are freed together. It starts as all zero. */
struct pool {
	struct pool_block *blocks;
	bool failed;
};

/* A terminated copy, aligned for any type. Null on failure, which the pool remembers. */
void *pool_copy(struct pool *pool, struct span bytes);
/* An earlier copy of the same bytes, or null. */
void *pool_find(const struct pool *pool, struct span bytes);
void pool_free(struct pool *pool);

#endif
