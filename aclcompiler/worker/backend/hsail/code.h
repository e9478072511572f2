/* The body of one HSAIL kernel, with an unlimited number of virtual registers. */
#ifndef WORKER_BACKEND_HSAIL_CODE_H
#define WORKER_BACKEND_HSAIL_CODE_H

#include "base/bytes.h"

constexpr int MAX_SOURCES = 4;
constexpr int MAX_REGISTER_OPERANDS = 1 + MAX_SOURCES;
/* In the text of an instruction, each of these stands for its next register. */
constexpr char REGISTER_PLACEHOLDER = '$';

enum hsail_type { TYPE_NONE, TYPE_B1, TYPE_U32, TYPE_U64, TYPE_F16, TYPE_F32, TYPE_F64 };

/* HSAIL's $c, $s and $d registers. */
enum register_class { CLASS_CONTROL, CLASS_SINGLE, CLASS_DOUBLE, CLASS_COUNT };

struct variable {
	const char *name;    /* with its sigil */
	const char *segment; /* as a modifier, such as "_group" */
};

/*
 * The sum of a variable's address, a register and a constant. Unless `is_address` is set, an
 * instruction's source is either a register or a constant.
 */
struct operand {
	enum hsail_type type;
	bool is_address;
	const struct variable *variable;
	unsigned reg;	   /* counts from 1; 0 for none */
	uint64_t constant; /* the bit pattern */
};

/* The sources of an instruction. The list ends at the first with TYPE_NONE. */
#define SOURCES(...) ((const struct operand[MAX_SOURCES + 1]){ __VA_ARGS__ })

struct instruction {
	size_t text_offset, text_size;
	unsigned registers[MAX_REGISTER_OPERANDS]; /* in the order of the text, then zeros */
	bool has_destination;
};

/* A backward branch, as instruction indices. */
struct loop {
	size_t header, latch;
};

/* A zeroed struct is an empty body. */
struct code {
	struct buffer text;
	struct buffer instructions;	/* struct instruction */
	struct buffer register_classes; /* one byte for each register */
	struct buffer label_positions;	/* a size_t for each label: its index + 1, or 0 */
	struct buffer loops;		/* struct loop */
};

/* Such as "u32". */
const char *type_get_name(enum hsail_type type);
/* The suffix for instructions that take untyped bits, such as "b32". */
const char *type_get_bit_name(enum hsail_type type);

static inline enum hsail_type get_integer_type(unsigned width)
{
	return width == 1 ? TYPE_B1 : width <= 32 ? TYPE_U32 : TYPE_U64;
}

static inline struct operand make_constant(enum hsail_type type, uint64_t bits)
{
	return (struct operand){ type, .constant = type == TYPE_U32 ? (uint32_t)bits : bits };
}

static inline bool is_constant(struct operand operand)
{
	return !operand.reg && !operand.variable;
}

static inline struct operand operand_as_address(struct operand operand)
{
	operand.is_address = true;
	return operand;
}

/* The same register or constant, as the integer type of its register class. */
struct operand operand_as_bits(struct operand operand);

struct operand code_new_register(struct code *code, enum hsail_type type);

/* Appends an instruction, and returns its destination: a new register, unless it is TYPE_NONE. */
[[gnu::format(printf, 4, 5)]] struct operand code_add(struct code *code, enum hsail_type type,
						      const struct operand *sources,
						      const char *opcode_format, ...);
/* `destination` is a register. */
void code_add_move(struct code *code, struct operand destination, struct operand source);

unsigned code_new_label(struct code *code);
void code_add_label(struct code *code, unsigned label);
/* The branch is unconditional if `condition` has TYPE_NONE. */
void code_add_branch(struct code *code, struct operand condition, unsigned label);

/*
 * Allocates registers, and appends any spill variables and then the instructions to `output`.
 * Each register must be written before it is read, in the order of the instructions.
 */
void code_print(const struct code *code, struct buffer *output);

void code_free(struct code *code);

#endif
