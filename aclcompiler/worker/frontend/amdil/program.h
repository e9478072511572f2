/* An AMDIL program as a list of instructions, and its two encodings. This part needs no LLVM. */
#ifndef WORKER_FRONTEND_AMDIL_PROGRAM_H
#define WORKER_FRONTEND_AMDIL_PROGRAM_H

#include "base/bytes.h"

/* The limit counts comments too. It also applies after calls are inlined. */
constexpr size_t AMDIL_MAX_INSTRUCTIONS = 1 << 19;
constexpr unsigned AMDIL_LANE_COUNT = 4;
constexpr unsigned AMDIL_MAX_OPERANDS = 5;
constexpr unsigned AMDIL_MAX_WORDS = 4;

enum amdil_opcode_id {
#define AMDIL_OPCODE(id, ...) AMDIL_##id,
#include "worker/frontend/amdil/opcodes.def"
#undef AMDIL_OPCODE
	AMDIL_OPCODE_COUNT
};

/* Fields of an instruction's control bits. */
enum {
	AMDIL_RESOURCE_ID_MASK = 0x3ff,
	AMDIL_ACCESS_PRIVATE = 0xc00,
	AMDIL_FENCE_THREADS = 1,
};

/* The text of a bit field, which follows the mnemonic. */
struct amdil_suffix {
	const char *text;
	unsigned field_index; /* in amdil_instruction.fields */
	uint32_t mask;
	uint32_t value; /* that `text` denotes, unless it is followed by a number */
	bool has_number;
};

struct amdil_opcode {
	int code;
	const char *mnemonic, *signature;
	const struct amdil_suffix *suffixes; /* null, or terminated by a null `text` */
	unsigned word_count;		     /* of the constants that follow the operands */
	uint16_t control;		     /* the control bits that no suffix describes */
	uint16_t ignored_control;	     /* bits that AMD's assembler leaves uninitialised */
};

extern const struct amdil_opcode amdil_opcodes[AMDIL_OPCODE_COUNT];

enum amdil_register_type : uint8_t {
	AMDIL_TEMPORARY = 4,
	AMDIL_CONSTANT_BUFFER = 31,
	AMDIL_LITERAL = 32,
	AMDIL_LOCAL_ID = 41,
	AMDIL_GROUP_ID = 45,
	AMDIL_FLAT_GROUP_ID = 46,
	AMDIL_MEMORY = 47,
	AMDIL_MACRO_INPUT = 61,
	AMDIL_MACRO_OUTPUT = 62,
	AMDIL_REGISTER_TYPE_COUNT = 64
};

/* Null for a type that is not supported. */
extern const char *const amdil_register_names[AMDIL_REGISTER_TYPE_COUNT];

/* The selectors 0 to 3 are the lanes x, y, z and w. */
enum { AMDIL_SELECT_ZERO = 4, AMDIL_SELECT_NONE };
#define AMDIL_SELECTOR_NAMES "xyzw0_"

/* In a destination, selectors[i] is i, AMDIL_SELECT_ZERO or AMDIL_SELECT_NONE. */
struct amdil_operand {
	uint32_t index; /* of a constant buffer's element */
	uint16_t number;
	uint16_t index_register; /* the temporary that is added to `index` if `is_relative` */
	enum amdil_register_type type;
	uint8_t selectors[AMDIL_LANE_COUNT];
	uint8_t negated_lanes; /* a bit mask */
	uint8_t index_lane;
	bool is_relative;
};

struct amdil_instruction {
	enum amdil_opcode_id id;
	unsigned position; /* a line number or a token index */
	union {
		struct {
			uint32_t control, words[AMDIL_MAX_WORDS];
		};
		uint32_t fields[1 + AMDIL_MAX_WORDS];
	};
	union {
		struct amdil_operand operands[AMDIL_MAX_OPERANDS]; /* the destination is first */
		struct span comment; /* borrowed from the input; no NUL and no LF */
	};
};

/* The parts of a program, in order. Comments may be anywhere. */
enum amdil_section { AMDIL_BEFORE_HEADER, AMDIL_IN_MACRO, AMDIL_IN_BODY, AMDIL_AFTER_END };

struct amdil_program {
	struct buffer instructions;
	enum amdil_section section; /* after the last instruction */
	const char *position_unit;  /* "line" or "token" */
	acl_error err;		    /* the first failure */
	struct buffer message;	    /* that describes it */
};

/* Each fills `program`, which needs amdil_free_program() even after a failure. */
acl_error amdil_decode_tokens(struct span tokens, struct amdil_program *program);
acl_error amdil_parse_text(struct span text, struct amdil_program *program);
void amdil_free_program(struct amdil_program *program);

void amdil_encode_tokens(const struct amdil_program *program, struct buffer *tokens);
void amdil_print_text(const struct amdil_program *program, struct buffer *text);

/* Records a failure at `position`, unless there is an earlier one. */
[[gnu::format(printf, 4, 5)]] void amdil_fail_at(struct amdil_program *program, unsigned position,
						 acl_error err, const char *format, ...);

/* For the readers. Fails if the program is too long, or `instruction` is out of order. */
void amdil_append_instruction(struct amdil_program *program,
			      const struct amdil_instruction *instruction);
/* Takes a line, without its trailing blanks, which are no part of a metadata comment. */
struct span amdil_take_line(struct span *text);
/* Describes an unsupported opcode, given its `code` or its `mnemonic`. The result may be empty. */
const char *amdil_explain_opcode(int code, struct span mnemonic);
/* Fails if the program has no `end`. Returns program->err. */
acl_error amdil_finish_program(struct amdil_program *program, unsigned position);

static inline size_t amdil_count_instructions(const struct amdil_program *program)
{
	return program->instructions.size / sizeof(struct amdil_instruction);
}

static inline const struct amdil_instruction *
amdil_get_instruction(const struct amdil_program *program, size_t index)
{
	return (const struct amdil_instruction *)program->instructions.data + index;
}

static inline bool amdil_has_destination(const struct amdil_opcode *opcode)
{
	return *opcode->signature != '=';
}

static inline unsigned amdil_count_operands(const struct amdil_opcode *opcode)
{
	return strlen(opcode->signature) - 1;
}

/* The letter that the signature has for operand `index`. */
static inline char amdil_get_operand_type(const struct amdil_opcode *opcode, unsigned index)
{
	return opcode->signature[index || !amdil_has_destination(opcode) ? index + 1 : 0];
}

/* The bits of the field `field_index` that the opcode's suffixes describe. */
uint32_t amdil_get_suffix_mask(const struct amdil_opcode *opcode, unsigned field_index);

/* The number of words that the text has after the operands, and not as suffixes. */
static inline unsigned amdil_count_listed_words(const struct amdil_opcode *opcode)
{
	return amdil_get_suffix_mask(opcode, 1) ? 0 : opcode->word_count;
}

/* An operand with no swizzle or write mask. */
static inline struct amdil_operand amdil_make_operand(enum amdil_register_type type,
						      uint16_t number)
{
	return (struct amdil_operand){ .type = type,
				       .number = number,
				       .selectors = { 0, 1, 2, 3 } };
}

/* Makes `operand` relative to `index`. Returns false unless that is one lane of a temporary. */
bool amdil_set_index_register(struct amdil_operand *operand, const struct amdil_operand *index);
struct amdil_operand amdil_get_index_register(const struct amdil_operand *operand);

/* Bit i is set if `destination` receives a result in lane i. */
static inline unsigned amdil_get_write_mask(const struct amdil_operand *destination)
{
	unsigned mask = 0;

	for (unsigned lane = 0; lane < AMDIL_LANE_COUNT; lane++)
		mask |= (destination->selectors[lane] == lane) << lane;
	return mask;
}

static inline bool amdil_has_modifier(const struct amdil_operand *operand)
{
	return operand->negated_lanes ||
	       memcmp(operand->selectors, "\0\1\2\3", AMDIL_LANE_COUNT) != 0;
}

#endif
