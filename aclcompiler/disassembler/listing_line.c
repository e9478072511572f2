#include "disassembler/listing_line.h"

#include "disassembler/numbers.h"
#include "internal/util.h"

constexpr size_t TEXT_COLUMN_WIDTH = 57;
constexpr size_t ADDRESS_DIGITS = 12;

void listing_append_instruction(struct buffer *listing, struct span text, uint64_t address,
				struct span bytes, size_t word_size)
{
	size_t padding_size = TEXT_COLUMN_WIDTH - MIN(text.size, TEXT_COLUMN_WIDTH);
	char comment_buffer[128], *padding;
	struct text comment = text_wrap_buffer(comment_buffer, sizeof(comment_buffer));

	text_append(&comment, " // ");
	append_padded_hex(&comment, address, ADDRESS_DIGITS);
	text_append(&comment, ":");
	for (size_t offset = 0; offset < bytes.size; offset += word_size) {
		text_append(&comment, " ");
		append_padded_hex(&comment, span_read_le(bytes, offset, word_size), 2 * word_size);
	}
	buffer_add(listing, span_from_string("  "));
	buffer_add(listing, text);
	padding = buffer_extend(listing, padding_size);
	if (padding)
		memset(padding, ' ', padding_size);
	buffer_add(listing, span_from_string(comment_buffer));
	buffer_add(listing, span_from_string("\n"));
}

void listing_append_data(struct buffer *listing, uint64_t address, struct span bytes,
			 size_t word_size)
{
	while (bytes.size) {
		size_t size = bytes.size < word_size ? 1 : word_size;
		struct span word = span_take(&bytes, size);
		char directive[32];
		struct text text = text_wrap_buffer(directive, sizeof(directive));

		text_append(&text, size == 1 ? ".byte " : ".long ");
		append_hex(&text, span_read_le(word, 0, size));
		listing_append_instruction(listing, span_from_string(directive), address, word,
					   size);
		address += size;
	}
}
