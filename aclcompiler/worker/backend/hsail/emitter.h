/*
 * Instruction selection: from the inlined and scalarised IR of one kernel to `struct code`.
 *
 * A value has one operand for each scalar in its type. An integer that is narrower than its
 * register is zero-extended. A pointer stays a sum, so that an access can fold it into its address.
 */
#ifndef WORKER_BACKEND_HSAIL_EMITTER_H
#define WORKER_BACKEND_HSAIL_EMITTER_H

#include <llvm-c/Target.h>

#include "bif/kernel.h"
#include "worker/backend/address_spaces.h"
#include "worker/backend/hsail/code.h"
#include "worker/backend/pointer_map.h"
#include "worker/llvm/module.h"

constexpr uint64_t MAX_ALIGNMENT = 256; /* that HSAIL can state */

/* The variables of one scope. */
struct scope {
	struct pointer_map variables; /* from a global variable or an alloca */
	struct pool storage;
	struct buffer definitions;
	unsigned unnamed_count;
};

struct emitter {
	LLVMValueRef function;
	LLVMTargetDataRef layout;
	struct scope *module_scope, kernel_scope;
	struct code code;
	struct pointer_map values; /* to arrays of operands */
	struct buffer allocations; /* pointers to those arrays */
	bool flushes_f32;	   /* single-precision subnormals */
	bool has_failed;
};

/* values.c */

/*
 * Logs the first construct of the kernel that HSAIL cannot express. Selection goes on to the end of
 * the current instruction, and the code is then discarded.
 */
[[gnu::format(printf, 2, 3)]] void emitter_reject(struct emitter *emitter, const char *format, ...);
void emitter_reject_value(struct emitter *emitter, LLVMValueRef value);

/* For a scalar type. */
unsigned get_bit_width(const struct emitter *emitter, LLVMTypeRef type);
enum hsail_type get_hsail_type(struct emitter *emitter, LLVMTypeRef type);

static inline bool is_scalar_type(LLVMTypeRef type)
{
	LLVMTypeKind kind = LLVMGetTypeKind(type);

	return kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind &&
	       kind != LLVMVectorTypeKind;
}

/* For a struct, array or vector type. */
size_t count_members(LLVMTypeRef type);
LLVMTypeRef get_member_type(LLVMTypeRef type, size_t index);
uint64_t get_member_offset(const struct emitter *emitter, LLVMTypeRef type, size_t index);

size_t count_scalars(LLVMTypeRef type);

/* The bits of a ConstantInt or ConstantFP of at most 64 bits. */
uint64_t get_constant_bits(const struct emitter *emitter, LLVMValueRef constant);

/* Returns zeroed operands for a value of `type` and one more, which last as long as `emitter`. */
struct operand *allocate_operands(struct emitter *emitter, LLVMTypeRef type);
const struct operand *get_operands(struct emitter *emitter, LLVMValueRef value);
/* Computes a pointer's sum, so that the result is a register or a constant. */
struct operand materialise_operand(struct emitter *emitter, struct operand operand);
/* The scalar operand `index` of `user`, materialised. */
struct operand get_source(struct emitter *emitter, LLVMValueRef user, unsigned index);
/* Likewise for all operands of `user`, or all arguments if it is a call. */
void get_sources(struct emitter *emitter, LLVMValueRef user, struct operand sources[MAX_SOURCES]);

/* Selects an instruction or a constant expression, other than a phi or a terminator. */
const struct operand *select_operation(struct emitter *emitter, LLVMValueRef value);

/* arithmetic.c: each takes a scalar operation. */

struct operand select_binary(struct emitter *emitter, LLVMValueRef value, LLVMOpcode opcode);
struct operand select_integer_operation(struct emitter *emitter, LLVMValueRef value,
					const char *opcode, bool is_signed);
struct operand select_float_operation(struct emitter *emitter, LLVMValueRef value,
				      const char *opcode, bool takes_ftz);
struct operand select_integer_comparison(struct emitter *emitter, LLVMValueRef value);
struct operand select_float_comparison(struct emitter *emitter, LLVMValueRef value);
/* "_ftz" or "". */
const char *get_ftz_modifier(const struct emitter *emitter, enum hsail_type type);

/* conversions.c */

struct operand resize_integer(struct emitter *emitter, struct operand source, unsigned from_width,
			      unsigned to_width, bool is_signed);
struct operand select_cast(struct emitter *emitter, LLVMValueRef value, LLVMOpcode opcode);
void select_bitcast(struct emitter *emitter, LLVMValueRef value, struct operand *results);

/* memory.c */

/* The modifier for the segment that `pointer` points into, such as "_group"; "" if it is flat. */
const char *get_segment_modifier(struct emitter *emitter, LLVMValueRef pointer);
struct operand select_element_address(struct emitter *emitter, LLVMValueRef value);

struct memory_access {
	const char *segment; /* modifiers */
	struct operand address;
	uint64_t alignment;
};

void emit_load(struct emitter *emitter, struct memory_access access, LLVMTypeRef type,
	       struct operand *results);
void select_load(struct emitter *emitter, LLVMValueRef load, struct operand *results);
void select_store(struct emitter *emitter, LLVMValueRef store);
/* llvm.memcpy or llvm.memset. */
void select_block_transfer(struct emitter *emitter, LLVMValueRef call, bool is_copy);

/* atomics.c */

/* Whether a load or store needs one of the next two. */
bool is_atomic_access(struct emitter *emitter, LLVMValueRef access);
struct operand select_atomic_load(struct emitter *emitter, LLVMValueRef load);
void select_atomic_store(struct emitter *emitter, LLVMValueRef store);
struct operand select_atomic_update(struct emitter *emitter, LLVMValueRef update);
void select_compare_exchange(struct emitter *emitter, LLVMValueRef exchange,
			     struct operand results[2]);
void select_fence(struct emitter *emitter, LLVMValueRef fence);

/* intrinsics.c */

/* builtins.cl declares an instruction as a function whose name is this and the opcode. */
#define INSTRUCTION_PREFIX "llvm.hsail."

struct operand select_call(struct emitter *emitter, LLVMValueRef call);

/* variables.c */

/* Whether `name` may follow the sigil of an identifier. Ours alone begin with "_.". */
bool is_valid_identifier(struct span name);
/* The address of a global variable or an alloca, which is defined on first use. */
struct operand get_variable_address(struct emitter *emitter, LLVMValueRef value);
void scope_free(struct scope *scope);

/* signature.c */

constexpr unsigned HIDDEN_ARGUMENT_COUNT = MAX_HIDDEN_KERNARGS_NUM;

struct operand load_hidden_argument(struct emitter *emitter, unsigned index);
/* Initialises `kernel` with the metadata of `function`, in which the hidden arguments are first. */
void describe_kernel(const struct job *job, LLVMValueRef function, unsigned index,
		     struct kernel *kernel);
/* Prints the kernel up to its variables, and loads its parameters. */
void emit_signature(struct emitter *emitter, const struct kernel *kernel, struct buffer *output);

/* blocks.c */

void select_blocks(struct emitter *emitter);

#endif
