/*
 * Decodes the entries of a BRIG module. No function reads out of bounds: a missing entry has the
 * kind 0, a missing field the value 0, and missing data is a null span.
 */
#ifndef WORKER_FRONTEND_BRIG_READER_H
#define WORKER_FRONTEND_BRIG_READER_H

#include "base/bytes.h"
#include "worker/frontend/brig/format.h"

constexpr size_t BRIG_MAX_SIZE = 64 << 20;
/* Entries may share data. This limits the sum over all references, so that time stays linear. */
constexpr size_t BRIG_MAX_REFERENCED_SIZE = 4 * BRIG_MAX_SIZE;
constexpr unsigned BRIG_MAX_OPERANDS = 5;

struct brig_module {
	struct span data, code, operands; /* the sections, with their headers */
	uint32_t first_entry;		  /* an offset in `code` */
	uint64_t referenced_size;
	bool is_large_model;
	enum brig_rounding default_rounding;
};

/* An entry of the code section or of the operand section. */
struct brig_entry {
	uint32_t offset;
	enum brig_kind kind;
	struct span bytes;
};

/* The fields of every instruction format. Those that a format lacks are 0. */
struct brig_instruction {
	enum brig_opcode opcode;
	enum brig_type type, source_type, image_type;
	enum brig_segment segment;
	enum brig_rounding rounding;
	bool has_ftz, has_nonull;
	uint8_t operation; /* the comparison, the atomic operation or the image query */
	uint8_t order, scope, geometry;
	unsigned alignment;
	size_t operand_count;
	struct brig_entry operands[BRIG_MAX_OPERANDS];
};

struct brig_variable {
	struct span name;
	struct brig_entry initializer;
	enum brig_type element_type;
	enum brig_segment segment;
	uint64_t element_count; /* 1 for a scalar */
	unsigned alignment;
	bool is_array, is_definition, is_constant, has_program_linkage;
};

/* A kernel, a function or a signature. Its arguments are the variables that follow its entry. */
struct brig_executable {
	struct span name;
	unsigned argument_count; /* outputs, then inputs */
	uint32_t end;		 /* the offset of the next entry of module scope */
	bool is_definition;
};

/* Returns null, or what is wrong with `file`. `module` borrows from it. */
const char *brig_open_module(struct span file, struct brig_module *module);

struct brig_entry brig_get_entry(struct span section, uint64_t offset);

static inline struct brig_entry brig_get_next_entry(const struct brig_module *module,
						    struct brig_entry entry)
{
	return brig_get_entry(module->code, entry.offset + entry.bytes.size);
}

static inline bool brig_is_instruction(struct brig_entry entry)
{
	return entry.kind >= BRIG_FORMAT_ADDRESS && entry.kind < BRIG_FORMAT_END;
}

/* The string, constant or list of offsets that `entry` refers to: a name, operands or elements. */
struct span brig_get_data(struct brig_module *module, struct brig_entry entry);

/* Removes the first offset from `list`, and returns it. */
static inline uint32_t brig_take_offset(struct span *list)
{
	return span_read_le(span_take(list, sizeof(uint32_t)), 0, sizeof(uint32_t));
}

static inline struct brig_entry brig_take_operand(const struct brig_module *module,
						  struct span *list)
{
	return brig_get_entry(module->operands, brig_take_offset(list));
}

struct brig_instruction brig_decode_instruction(struct brig_module *module,
						struct brig_entry entry);
struct brig_variable brig_decode_variable(struct brig_module *module, struct brig_entry entry);
struct brig_executable brig_decode_executable(struct brig_module *module, struct brig_entry entry);

/* The code offset in an address or a code reference; 0 if there is none. */
uint32_t brig_get_referenced_offset(struct brig_entry operand);

/* In bytes, from BRIG's encoding of an alignment. */
unsigned brig_decode_alignment(uint8_t encoding);

/* Returns 0 for an unknown type. */
unsigned brig_get_bit_count(enum brig_type type);

#endif
