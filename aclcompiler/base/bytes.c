#include "base/bytes.h"

#include <ctype.h>
#include <endian.h>
#include <stdio.h>
#include <stdlib.h>

#include "internal/util.h"

struct span span_split(struct span *rest, char separator)
{
	const char *end = rest->size ? memchr(rest->data, separator, rest->size) : nullptr;
	struct span taken = span_take(rest, end ? (size_t)(end - rest->data) : rest->size);

	if (end)
		span_take(rest, 1);
	return taken;
}

bool span_equals(struct span a, struct span b)
{
	return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

bool span_equals_string(struct span span, const char *text)
{
	return span_equals(span, span_from_string(text));
}

bool span_has_prefix(struct span span, const char *prefix)
{
	return span_equals_string(span_slice(span, 0, strlen(prefix)), prefix);
}

bool span_contains(struct span span, const char *text)
{
	return span.size && memmem(span.data, span.size, text, strlen(text));
}

bool span_is_listed(struct span span, const char *list)
{
	for (struct span rest = span_from_string(list); rest.size;)
		if (span_equals(span_split(&rest, ' '), span))
			return true;
	return false;
}

bool span_strip(struct span *span, const char *prefix, const char *suffix)
{
	size_t head = strlen(prefix), tail = strlen(suffix);

	if (span->size < head + tail || !span_has_prefix(*span, prefix) ||
	    !span_equals_string(span_skip(*span, span->size - tail), suffix))
		return false;
	*span = span_slice(*span, head, span->size - head - tail);
	return true;
}

uint64_t span_read_le(struct span span, uint64_t offset, size_t size)
{
	struct span bytes = span_slice(span, offset, size);
	uint64_t value = 0;

	if (bytes.data)
		memcpy(&value, bytes.data, size);
	return le64toh(value);
}

uint64_t span_parse_decimal(struct span span)
{
	uint64_t value = 0;

	for (size_t i = 0; i < span.size && isdigit((unsigned char)span.data[i]); i++)
		value = value * 10 + (span.data[i] - '0');
	return value;
}

void *buffer_extend(struct buffer *buffer, size_t size)
{
	if (size >= SIZE_MAX / 4 - buffer->size)
		buffer->failed = true;
	if (buffer->failed)
		return nullptr;
	if (buffer->size + size >= buffer->capacity) {
		size_t capacity = MAX(buffer->size + size + 1, MAX(2 * buffer->capacity, 256));
		char *data = realloc(buffer->data, capacity);

		if (!data) {
			buffer->failed = true;
			return nullptr;
		}
		buffer->data = data;
		buffer->capacity = capacity;
	}
	buffer->size += size;
	buffer->data[buffer->size] = '\0';
	return buffer->data + buffer->size - size;
}

void buffer_add(struct buffer *buffer, struct span bytes)
{
	void *destination = buffer_extend(buffer, bytes.size);

	if (destination && bytes.size)
		memcpy(destination, bytes.data, bytes.size);
}

void buffer_add_zeros(struct buffer *buffer, size_t count)
{
	void *destination = buffer_extend(buffer, count);

	if (destination)
		memset(destination, 0, count);
}

void buffer_add_number(struct buffer *buffer, uint64_t value, size_t size)
{
	value = htole64(value);
	buffer_add(buffer, span_slice(SPAN_OF(value), 0, size));
}

void buffer_vaddf(struct buffer *buffer, const char *format, va_list args)
{
	va_list args_copy;
	char *destination;
	int size;

	va_copy(args_copy, args);
	size = vsnprintf(nullptr, 0, format, args_copy);
	va_end(args_copy);
	destination = buffer_extend(buffer, size);
	if (destination)
		vsnprintf(destination, (size_t)size + 1, format, args);
}

void buffer_addf(struct buffer *buffer, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	buffer_vaddf(buffer, format, args);
	va_end(args);
}

void buffer_erase(struct buffer *buffer, size_t offset, size_t size)
{
	if (!size)
		return;
	buffer->size -= size;
	memmove(buffer->data + offset, buffer->data + offset + size, buffer->size - offset + 1);
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){};
}

void buffer_add_frame(struct buffer *buffer, struct span bytes)
{
	buffer_add_number(buffer, bytes.size, sizeof(uint64_t));
	buffer_add(buffer, bytes);
}

struct span span_take_frame(struct span *rest)
{
	struct span length = span_take(rest, sizeof(uint64_t));

	return span_take(rest, span_read_le(length, 0, sizeof(uint64_t)));
}

struct pool_block {
	struct pool_block *next;
	size_t size;
	alignas(max_align_t) char bytes[];
};

void *pool_copy(struct pool *pool, struct span bytes)
{
	struct pool_block *block = malloc(sizeof(*block) + bytes.size + 1);

	if (!block) {
		pool->failed = true;
		return nullptr;
	}
	if (bytes.size)
		memcpy(block->bytes, bytes.data, bytes.size);
	block->bytes[bytes.size] = '\0';
	block->size = bytes.size;
	block->next = pool->blocks;
	pool->blocks = block;
	return block->bytes;
}

void *pool_find(const struct pool *pool, struct span bytes)
{
	for (struct pool_block *block = pool->blocks; block; block = block->next)
		if (span_equals(bytes, (struct span){ block->bytes, block->size }))
			return block->bytes;
	return nullptr;
}

void pool_free(struct pool *pool)
{
	while (pool->blocks) {
		struct pool_block *next = pool->blocks->next;

		free(pool->blocks);
		pool->blocks = next;
	}
}
