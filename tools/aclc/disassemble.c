/* aclc disassemble: the machine code of a binary or a code object as text. */
#include <err.h>
#include <stdlib.h>

#include "input.h"
#include "listing.h"
#include "options.h"

int command_disassemble(int argc, char **argv)
{
	struct listing_options options = {};
	int operand_count = parse_operands(argc, argv, "no-encodings", &options.omits_encodings);
	struct buffer text;
	struct input *input;
	aclBinary *bin;

	if (operand_count < 1 || operand_count > 2)
		exit_with_usage_error("disassemble requires BINARY [KERNEL], got %d arguments",
				      operand_count);
	options.kernel = operand_count == 2 ? argv[1] : nullptr;
	input = input_read_files(argv, 1);
	bin = input_is_binary(input) ? input_create_binary(input, (aclTargetInfo){}) : nullptr;
	text = bin ? create_listing(bin, &options) : (struct buffer){};
	if (!bin || (!text.size && !has_representation(bin, RT_CONTAINS_ISA)))
		errx(EXIT_FAILURE, "%s contains no machine code; 'aclc -S' compiles it", argv[0]);
	write_output("-", buffer_get_span(&text));
	buffer_free(&text);
	aclBinaryFini(bin);
	input_free_files(input, 1);
	return EXIT_SUCCESS;
}
