/* The formats that a MAD_FIELD row can specify, each with its printer. */
#ifndef MAD_DUMP_H
#define MAD_DUMP_H

#include "digits.h"
#include "field/field.h"

/* clang-format off */
#define FORMATS(X)                                                           \
	X(uint) X(hex) X(rhex) X(bitfield) X(array) X(string)                \
	X(node_type) X(mtu) X(vlcap) X(opervls)                              \
	X(portstate) X(physportstate) X(linkdowndefstate)                    \
	X(linkwidth) X(linkwidthsup) X(linkwidthen)                          \
	X(linkspeed) X(linkspeedsup) X(linkspeeden)                          \
	X(linkspeedext) X(linkspeedextsup) X(linkspeedexten)                 \
	X(linkspeedext2) X(linkspeedextsup2) X(linkspeedexten2)              \
	X(portcapmask) X(portcapmask2)
/* clang-format on */

/* Prints a decoded `value` of `size` bytes to `buf`. Returns a pointer to the terminating NUL. */
typedef char *dump_printer(char *buf, size_t capacity, const void *value, int size);

#define DECLARE_PRINTER(format) dump_printer dump_##format;
FORMATS(DECLARE_PRINTER)

/* Defines a format's printer, whose `statement` appends to `out`, and its exported wrapper. */
#define DEFINE_PRINTER(format, statement)                                            \
	char *dump_##format(char *buf, size_t capacity, const void *value, int size) \
	{                                                                            \
		struct text text = text_wrap_buffer(buf, capacity), *out = &text;    \
                                                                                     \
		statement;                                                           \
		return text.cursor;                                                  \
	}                                                                            \
	void mad_dump_##format(char *buf, int bufsz, void *val, int valsz)           \
	{                                                                            \
		dump_##format(buf, dump_get_capacity(bufsz), val, valsz);            \
	}

static inline size_t dump_get_capacity(int bufsz)
{
	return MAX(bufsz, 0);
}

/* The ids from `first` up to but excluding `end`. */
struct id_range {
	int first, end;
};

/* Prints one line for each field in `ranges`, until a label no longer fits in `bufsz`. */
void dump_lines(char *buf, int bufsz, const void *attribute, const struct id_range *ranges,
		size_t count);

#endif
