/*
 * The state of a translation from BRIG to SPIR. Every HSAIL value is an LLVM integer of its width.
 *
 * An error is sticky: after brig_fail(), functions go on to return values of the right type, and
 * the translation stops at the end of the current entry.
 */
#ifndef WORKER_FRONTEND_BRIG_TRANSLATOR_H
#define WORKER_FRONTEND_BRIG_TRANSLATOR_H

#include "worker/frontend/brig/reader.h"
#include "worker/frontend/spir/builder.h"

constexpr unsigned BRIG_MAX_REGISTERS = 2048; /* of each kind */
constexpr unsigned BRIG_MAX_VECTOR_SIZE = 4;

/* A label, a variable, a kernel or a function. */
struct brig_symbol {
	struct brig_entry entry;
	struct brig_symbol *owner; /* the executable that contains it, or null */
	union {
		struct brig_variable variable;
		struct brig_executable executable;
	};
	LLVMValueRef value;	 /* null for a variable that has a `segment_offset` */
	uint32_t segment_offset; /* in the kernarg, group or private segment */
	bool is_address_taken;
	unsigned caller_count;
	struct buffer callees; /* of struct brig_symbol pointers */
};

struct brig_extent {
	uint32_t size, alignment;
};

/* The segments whose variables lie at offsets in one array of each kernel. */
struct brig_layout {
	struct brig_extent kernarg, group, private;
};

/* A kernel allocates these, and passes them to the functions that it calls. */
enum brig_base { BRIG_KERNARG_BASE, BRIG_PRIVATE_BASE, BRIG_GROUP_TABLE, BRIG_BASE_COUNT };

struct brig_function {
	struct brig_symbol *symbol;
	LLVMValueRef value;
	LLVMValueRef bases[BRIG_BASE_COUNT];
	bool has_group_arguments; /* whether the group table may have several regions */
	unsigned instruction_number;
	struct buffer registers[BRIG_REGISTER_KIND_COUNT]; /* LLVMValueRef elements, by number */
};

struct brig_translator {
	struct spir_builder spir;
	struct brig_module module;
	acl_error err;
	struct brig_symbol *symbols; /* sorted by offset */
	size_t symbol_count;
	bool has_flat_group, has_flat_private; /* whether `stof` occurs for the segment */
	bool flushes_in_hardware;	       /* all f32 arithmetic has `ftz`, on a GPU */
	uint64_t global_size;
	struct brig_layout shared_layout; /* the variables that are not a kernel's own */
	struct brig_function function;
	const struct brig_instruction *instruction; /* the current one, or null */
};

/* Logs the first error, with the name and the position of the current instruction. */
[[gnu::format(printf, 3, 4)]] void brig_fail(struct brig_translator *brig, acl_error err,
					     const char *format, ...);

/* symbols.c: lists the symbols, and records what the instructions require of the module. */
void brig_scan_module(struct brig_translator *brig);
void brig_free_symbols(struct brig_translator *brig);
/* Fails and returns null unless a symbol of `kind` at `offset` is in the current scope. */
struct brig_symbol *brig_resolve_symbol(struct brig_translator *brig, uint32_t offset,
					enum brig_kind kind);

/* The arguments, variables and labels of `executable`, which directly follow it. */
#define for_each_member(member, brig, executable)                                              \
	for (struct brig_symbol *member = (executable) + 1;                                    \
	     member < (brig)->symbols + (brig)->symbol_count && member->owner == (executable); \
	     member++)

/* variables.c */
uint64_t brig_get_variable_size(const struct brig_variable *variable);
/* Gives `symbol` a global of the module or an offset in `layout`, unless it is a stack variable. */
void brig_allocate_variable(struct brig_translator *brig, struct brig_symbol *symbol,
			    struct brig_layout *layout);
/* Allocates `symbol` in the current function, if it is a stack variable. */
void brig_allocate_stack_variable(struct brig_translator *brig, struct brig_symbol *symbol);

/* kernel.c: creates brig->function for a kernel, and stores its arguments in the kernarg segment.
 */
void brig_begin_kernel(struct brig_translator *brig);
/* signature.c: fills `kernel`, which the caller frees, for the current kernel. */
void brig_describe_kernel(struct brig_translator *brig, struct kernel *kernel);

/* instruction.c */
void brig_translate_instruction(struct brig_translator *brig, struct brig_entry entry);
const char *brig_get_opcode_name(enum brig_opcode opcode); /* in upper case */

/* operands.c */
LLVMTypeRef brig_get_integer_type(const struct brig_translator *brig, enum brig_type type);
LLVMValueRef brig_read_operand(struct brig_translator *brig, struct brig_entry operand,
			       enum brig_type type);
/* Extends `value` to the register's width, as `type` requires. */
void brig_write_operand(struct brig_translator *brig, struct brig_entry operand,
			enum brig_type type, LLVMValueRef value);
/* Returns the number of elements of a vector operand, which is 1 for any other. */
unsigned brig_split_vector(struct brig_translator *brig, struct brig_entry operand,
			   struct brig_entry elements[BRIG_MAX_VECTOR_SIZE]);

/* addresses.c: the LLVM pointer for an address operand in the current instruction's segment. */
LLVMValueRef brig_build_pointer(struct brig_translator *brig, struct brig_entry operand);

/* On the CPU, a group address has a region's index above its offset. Region 0 has the variables. */
constexpr unsigned BRIG_GROUP_REGION_SHIFT = 24;

/* Each builds one of the opcodes that opcodes.def lists for it, and returns any result. */
typedef LLVMValueRef brig_builder(struct brig_translator *brig, const LLVMValueRef *sources);

#define OPCODE(name, builder, ...) brig_builder builder;
#define REJECTED(name, feature)
#include "worker/frontend/brig/opcodes.def"
#undef REJECTED
#undef OPCODE

/* Abbreviations of LLVM's builder. An `_immediate` is a constant of the other operand's type. */

static inline LLVMValueRef make_constant_like(LLVMValueRef value, int64_t number)
{
	return LLVMConstInt(LLVMTypeOf(value), number, true);
}

static inline unsigned get_bit_width(LLVMValueRef value)
{
	return LLVMGetIntTypeWidth(LLVMTypeOf(value));
}

static inline LLVMValueRef build_binary(const struct brig_translator *brig, LLVMOpcode opcode,
					LLVMValueRef left, LLVMValueRef right)
{
	return LLVMBuildBinOp(brig->spir.builder, opcode, left, right, "");
}

static inline LLVMValueRef build_immediate(const struct brig_translator *brig, LLVMOpcode opcode,
					   LLVMValueRef left, int64_t right)
{
	return build_binary(brig, opcode, left, make_constant_like(left, right));
}

static inline LLVMValueRef compare_integers(const struct brig_translator *brig,
					    LLVMIntPredicate predicate, LLVMValueRef left,
					    LLVMValueRef right)
{
	return LLVMBuildICmp(brig->spir.builder, predicate, left, right, "");
}

static inline LLVMValueRef compare_immediate(const struct brig_translator *brig,
					     LLVMIntPredicate predicate, LLVMValueRef left,
					     int64_t right)
{
	return compare_integers(brig, predicate, left, make_constant_like(left, right));
}

static inline LLVMValueRef build_select(const struct brig_translator *brig, LLVMValueRef condition,
					LLVMValueRef if_true, LLVMValueRef if_false)
{
	return LLVMBuildSelect(brig->spir.builder, condition, if_true, if_false, "");
}

static inline LLVMValueRef resize_integer(const struct brig_translator *brig, LLVMValueRef value,
					  LLVMTypeRef type, bool is_signed)
{
	return LLVMBuildIntCast2(brig->spir.builder, value, type, is_signed, "");
}

static inline LLVMValueRef build_byte_offset(const struct brig_translator *brig,
					     LLVMValueRef pointer, LLVMValueRef offset)
{
	return LLVMBuildGEP2(brig->spir.builder, brig->spir.i8, pointer, &offset, 1, "");
}

/* Calls an intrinsic that is overloaded on the type of its first argument. */
static inline LLVMValueRef call_overloaded(const struct brig_translator *brig, const char *name,
					   LLVMValueRef *args, unsigned arg_count)
{
	return spir_call_intrinsic(&brig->spir, name, LLVMTypeOf(args[0]), args, arg_count);
}

static inline LLVMBasicBlockRef append_block(const struct brig_translator *brig)
{
	return LLVMAppendBasicBlockInContext(brig->spir.context, brig->function.value, "");
}

#endif
