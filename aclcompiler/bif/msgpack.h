/* Reads MessagePack in place, as code objects hold their metadata. Bad input gives no span, or 0.
 */
#ifndef BIF_MSGPACK_H
#define BIF_MSGPACK_H

#include "base/bytes.h"

/* Takes one whole value off the front. */
struct span msgpack_take_value(struct span *rest);

/* What follows the head of a value: a string's bytes, or the elements of an array. */
struct span msgpack_get_payload(struct span value);

struct span msgpack_find_member(struct span map, const char *key);
uint64_t msgpack_get_unsigned(struct span value);

static inline struct span msgpack_find_string(struct span map, const char *key)
{
	return msgpack_get_payload(msgpack_find_member(map, key));
}

static inline uint64_t msgpack_find_unsigned(struct span map, const char *key)
{
	return msgpack_get_unsigned(msgpack_find_member(map, key));
}

#endif
