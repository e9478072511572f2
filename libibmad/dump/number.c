/* Dump functions for integers. */
#include "dump.h"
#include "log/log.h"

/* Loads a decoded integer. If `size` is 1 or 2, it reads only that many bytes. */
DIGITS_INLINE uint64_t load_integer(const uint8_t *value, int size)
{
	bool big_endian = __BYTE_ORDER == __BIG_ENDIAN;
	uint16_t value16;

	if (size > 2)
		return size > 4 ? load_uint64(value) : load_uint32(value);
	if (size == 1)
		return value[big_endian ? 3 : 0];
	memcpy(&value16, value + (big_endian ? 2 : 0), sizeof(value16));
	return value16;
}

DIGITS_INLINE bool check_size(const char *function, int size)
{
	if (likely(size >= 1 && size <= 8))
		return true;
	log_warn(function, "bad int sz %d", size);
	return false;
}

DIGITS_INLINE void append_decimal(struct text *out, const char *function, const void *value,
				  int size)
{
	if (check_size(function, size))
		text_append_decimal(out, load_integer(value, size));
}

DIGITS_INLINE void append_hex(struct text *out, bool prefixed, const void *value, int size)
{
	if (!check_size(prefixed ? "mad_dump_hex" : "mad_dump_rhex", size))
		return;
	if (prefixed)
		text_append_literal(out, "0x");
	text_append_hex(out, load_integer(value, size), 2 * size);
}

DEFINE_PRINTER(uint, append_decimal(out, "mad_dump_uint", value, size))
DEFINE_PRINTER(hex, append_hex(out, true, value, size))
DEFINE_PRINTER(rhex, append_hex(out, false, value, size))

/* The value is signed only if valsz is 3 or 4. */
void mad_dump_int(char *buf, int bufsz, void *val, int valsz)
{
	struct text out = text_wrap_buffer(buf, dump_get_capacity(bufsz));

	if (valsz == 3 || valsz == 4)
		text_append_signed(&out, (int32_t)load_uint32(val));
	else
		append_decimal(&out, __func__, val, valsz);
}
