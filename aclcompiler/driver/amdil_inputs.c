#include "driver/amdil_inputs.h"

#include "bif/cal.h"
#include "driver/il_inputs.h"

/* Appends the programs of `other_kind` whose kernels have none of `kind`. */
static void add_remaining_kernels(const struct bif *bif, enum symbol_kind kind,
				  enum symbol_kind other_kind, struct buffer *programs)
{
	for (const struct bif_symbol *symbol = symbol_kind_find_first(bif, other_kind); symbol;
	     symbol = symbol_kind_find_next(bif, other_kind, symbol)) {
		struct span kernel = symbol_kind_get_kernel(bif, other_kind, symbol);
		struct span bytes = bif_get_symbol_bytes(symbol);

		if (kernel.size && !symbol_kind_find(bif, kind, kernel))
			buffer_add(programs, SPAN_OF(bytes));
	}
}

/* Replaces each element of `programs` from `first_index` on with a copy that has the data. */
static acl_error add_constant_data(const struct bif *bif, bool is_text, struct pool *copies,
				   struct buffer *programs, size_t first_index)
{
	acl_error err = buffer_get_error(programs);

	for (size_t i = first_index; !err && i < programs->size / sizeof(struct span); i++) {
		struct span *program = (struct span *)programs->data + i;
		struct buffer complete = {};

		buffer_add(&complete, is_text ? span_split(program, '\0') : *program);
		cal_add_constant_data(bif, !is_text, &complete);
		*program = (struct span){ pool_copy(copies, buffer_get_span(&complete)),
					  complete.size };
		err = program->data ? buffer_get_error(&complete) : ACL_OUT_OF_MEM;
		buffer_free(&complete);
	}
	return err;
}

static acl_error gather_programs(const struct bif *bif, enum representation language,
				 struct pool *copies, struct buffer *inputs)
{
	bool is_text = language == REPR_AMDIL_TEXT;
	enum symbol_kind kind = representations[language].symbol;
	size_t count;
	acl_error err;

	il_gather_inputs(bif, language, inputs);
	err = add_constant_data(bif, is_text, copies, inputs, 0);
	/* A program with no kernel's name is the whole input. */
	if (err || !symbol_kind_find_first(bif, kind) ||
	    symbol_kind_find(bif, kind, (struct span){}))
		return err;
	count = inputs->size / sizeof(struct span);
	add_remaining_kernels(bif, kind, is_text ? SYMBOL_AMDIL_BINARY : SYMBOL_AMDIL_TEXT, inputs);
	return add_constant_data(bif, !is_text, copies, inputs, count);
}

acl_error amdil_gather_inputs(const struct bif *bif, enum representation language,
			      struct pool *copies, struct buffer *inputs)
{
	struct bif *unpacked = bif_clone(bif);
	acl_error err = unpacked ? cal_store_tokens(unpacked) : ACL_OUT_OF_MEM;

	err = err ?: gather_programs(unpacked, language, copies, inputs);
	bif_free(unpacked);
	return err;
}
