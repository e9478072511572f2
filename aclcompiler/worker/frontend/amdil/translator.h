/*
 * The translation of one AMDIL kernel to SPIR. Each lane of a register is an i32 value. After a
 * failure, the functions here still return a value of the right type.
 */
#ifndef WORKER_FRONTEND_AMDIL_TRANSLATOR_H
#define WORKER_FRONTEND_AMDIL_TRANSLATOR_H

#include "worker/frontend/amdil/program.h"
#include "worker/frontend/spir/builder.h"

constexpr unsigned AMDIL_REGISTER_COUNT = UINT16_MAX + 1;
constexpr unsigned AMDIL_CONSTANT_BUFFER_COUNT = 16;
constexpr unsigned AMDIL_MAX_BUFFER_ELEMENTS = 4096;
constexpr unsigned AMDIL_ELEMENT_SIZE = AMDIL_LANE_COUNT * sizeof(uint32_t);

/* The high bits of an LDS address are 0 for the local variables, or select a local argument. */
constexpr uint32_t AMDIL_LOCAL_ORIGIN_STEP = 1 << 24;
constexpr unsigned AMDIL_MAX_LOCAL_ARGS = 127;

/* Constant buffer 0 describes the dispatch, 1 has the arguments, and the others have data. */
enum { AMDIL_DISPATCH_BUFFER, AMDIL_ARGUMENT_BUFFER };

/* Memory in which the AMDIL address `origin` corresponds to `pointer`. */
struct amdil_region {
	LLVMValueRef pointer, origin;
	const aclArgData *arg; /* null unless it is an argument */
};

struct amdil_translator {
	struct spir_builder spir;
	struct amdil_program *program;
	const struct amdil_instruction *instruction; /* the current one */
	struct kernel kernel;
	LLVMValueRef function;

	struct amdil_lane *lanes; /* of the temporaries; see registers.c */
	struct buffer modified_lanes;
	const struct amdil_instruction *literals[AMDIL_REGISTER_COUNT];
	LLVMValueRef argument_lanes[AMDIL_MAX_BUFFER_ELEMENTS * AMDIL_LANE_COUNT];
	LLVMValueRef constant_data[AMDIL_CONSTANT_BUFFER_COUNT];

	struct amdil_region uavs[AMDIL_RESOURCE_ID_MASK + 1];
	struct amdil_region local_variables, local_args[AMDIL_MAX_LOCAL_ARGS];
	unsigned local_arg_count;
	const struct amdil_instruction *lds_declaration;
};

#define amdil_fail(translator, ...) \
	amdil_fail_at((translator)->program, (translator)->instruction->position, __VA_ARGS__)

static inline const char *amdil_get_mnemonic(const struct amdil_translator *translator)
{
	return amdil_opcodes[translator->instruction->id].mnemonic;
}

static inline LLVMValueRef amdil_make_i32(const struct amdil_translator *translator, uint32_t value)
{
	return LLVMConstInt(translator->spir.i32, value, false);
}

/* arguments.c: creates translator->function from the metadata in the program's comments. */
void amdil_create_kernel(struct amdil_translator *translator);

/* constant_data.c */
LLVMValueRef amdil_add_constant(const struct spir_builder *spir, const char *name,
				LLVMValueRef initializer);
/* Reads a lane of a constant buffer with data. `index` may be out of range. */
LLVMValueRef amdil_read_constant_data(struct amdil_translator *translator, unsigned buffer,
				      LLVMValueRef index, unsigned lane);

/* registers.c */
void amdil_init_registers(struct amdil_translator *translator);
void amdil_free_registers(struct amdil_translator *translator);
void amdil_declare_literal(struct amdil_translator *translator);
/* Reads `lane` of the current instruction's operand `index`, after its swizzle and negation. */
LLVMValueRef amdil_read_source(struct amdil_translator *translator, unsigned index, unsigned lane);
/* Writes the current instruction's destination. `lanes` has a value where its mask needs one. */
void amdil_write_destination(struct amdil_translator *translator,
			     const LLVMValueRef lanes[AMDIL_LANE_COUNT]);
/* Must precede the terminator of each basic block. */
void amdil_flush_registers(struct amdil_translator *translator);
/* Fails if the complete kernel has too many temporaries for its number of basic blocks. */
void amdil_check_register_count(struct amdil_translator *translator);
/* Fails if the complete kernel depends on a register whose meaning is unknown. */
acl_error amdil_check_unknown_registers(struct amdil_translator *translator);

/* Each translates the current instruction. The first returns false if it is of another kind. */
bool amdil_translate_memory_instruction(struct amdil_translator *translator);
void amdil_translate_arithmetic(struct amdil_translator *translator);

/* double_precision.c: the i1 result of dclass, and the result of dtrig_preop. */
LLVMValueRef amdil_build_class_test(const struct spir_builder *spir, LLVMValueRef value,
				    LLVMValueRef class_mask);
LLVMValueRef amdil_build_trig_preop(const struct spir_builder *spir, LLVMValueRef value,
				    LLVMValueRef segment);

/* control_flow.c: translates the main program, and inlines the functions that it calls. */
void amdil_translate_body(struct amdil_translator *translator);

#endif
