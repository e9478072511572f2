#include "driver/il_inputs.h"

#include "driver/graph.h"

void il_gather_inputs(const struct bif *bif, enum representation language, struct buffer *inputs)
{
	enum symbol_kind kind = representations[language].symbol;
	struct span previous = representation_get_bytes(bif, language);

	buffer_add(inputs, SPAN_OF(previous));
	for (const struct bif_symbol *symbol = symbol_kind_find_first(bif, kind); symbol;
	     symbol = symbol_kind_find_next(bif, kind, symbol)) {
		struct span bytes = bif_get_symbol_bytes(symbol);

		/* A caller may store one module under the name of each of its kernels. */
		if (!span_equals(bytes, previous))
			buffer_add(inputs, SPAN_OF(bytes));
		previous = bytes;
	}
}

/* Whether a symbol of `kind` follows the first one of `other_kind`. */
static bool is_symbol_newer(const struct bif *bif, enum symbol_kind kind,
			    enum symbol_kind other_kind)
{
	const struct bif_symbol *other = symbol_kind_find_first(bif, other_kind);

	return other && symbol_kind_find_next(bif, kind, other);
}

enum representation il_find_newest(const struct bif *bif, enum representation goal)
{
	enum representation newest = REPR_NONE;

	for (enum representation input = REPR_SOURCE; input < REPR_COUNT; input++)
		if (representations[input].is_amd_language && graph_is_ancestor(input, goal) &&
		    representation_get_bytes(bif, input).data &&
		    (!newest || is_symbol_newer(bif, representations[input].symbol,
						representations[newest].symbol)))
			newest = input;
	return newest;
}

enum representation il_find_newest_hsail(const struct bif *bif)
{
	if (is_symbol_newer(bif, SYMBOL_HSAIL_TEXT, SYMBOL_BRIG))
		return REPR_HSAIL;
	if (representation_get_bytes(bif, REPR_BRIG).data)
		return REPR_BRIG;
	return representation_get_bytes(bif, REPR_HSAIL).data ? REPR_HSAIL : REPR_NONE;
}

bool il_is_newer_than_compile(const struct bif *bif, enum representation language)
{
	return is_symbol_newer(bif, representations[language].symbol, SYMBOL_PRODUCER);
}
