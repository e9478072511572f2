#include "bif/msgpack.h"

struct head {
	uint64_t number;	/* if it is an unsigned integer */
	uint64_t bytes, values; /* how many of each follow */
};

static uint64_t take_big_endian(struct span *rest, size_t size)
{
	struct span bytes = span_take(rest, size);
	uint64_t value = 0;

	for (size_t i = 0; i < bytes.size; i++)
		value = value << 8 | (uint8_t)bytes.data[i];
	return value;
}

static struct head take_head(struct span *rest)
{
	unsigned tag = take_big_endian(rest, 1);

	switch (tag) {
	case 0x00 ... 0x7f:
		return (struct head){ .number = tag };
	case 0x80 ... 0x8f:
		return (struct head){ .values = 2 * (tag & 0xf) };
	case 0x90 ... 0x9f:
		return (struct head){ .values = tag & 0xf };
	case 0xa0 ... 0xbf:
		return (struct head){ .bytes = tag & 0x1f };
	case 0xcc ... 0xcf:
		return (struct head){ .number = take_big_endian(rest, 1 << (tag - 0xcc)) };
	case 0xd9 ... 0xdb:
		return (struct head){ .bytes = take_big_endian(rest, 1 << (tag - 0xd9)) };
	case 0xdc ... 0xdd:
		return (struct head){ .values = take_big_endian(rest, 2 << (tag - 0xdc)) };
	case 0xde ... 0xdf:
		return (struct head){ .values = 2 * take_big_endian(rest, 2 << (tag - 0xde)) };
	case 0xc0:	    /* nil */
	case 0xc2 ... 0xc3: /* false and true */
		return (struct head){};
	default: /* types that the metadata does not use */
		return (struct head){ .bytes = UINT64_MAX };
	}
}

struct span msgpack_take_value(struct span *rest)
{
	struct span start = *rest;

	for (uint64_t pending = 1; pending && rest->data; pending--) {
		struct head head = take_head(rest);

		span_take(rest, head.bytes);
		pending += head.values;
	}
	return rest->data ? span_slice(start, 0, start.size - rest->size) : *rest;
}

struct span msgpack_get_payload(struct span value)
{
	take_head(&value);
	return value;
}

struct span msgpack_find_member(struct span map, const char *key)
{
	struct span rest = msgpack_get_payload(map);

	while (rest.size) {
		struct span name = msgpack_get_payload(msgpack_take_value(&rest));
		struct span value = msgpack_take_value(&rest);

		if (span_equals_string(name, key))
			return value;
	}
	return (struct span){};
}

uint64_t msgpack_get_unsigned(struct span value)
{
	return take_head(&value).number;
}
