/* UAVs, the local data share (LDS), and fences. An address is the byte offset in lane x. */
#include <sys/param.h>

#include "worker/frontend/amdil/translator.h"

constexpr uint32_t MAX_PRIVATE_SIZE = 1 << 17;
constexpr uint32_t MAX_LOCAL_SIZE = 1 << 16;
constexpr unsigned MEMORY_ALIGNMENT = 16;
constexpr unsigned CLK_LOCAL_AND_GLOBAL_MEM_FENCE = 3;

static const struct access {
	enum { NO_ACCESS, LOAD, STORE, ATOMIC_ADD, ATOMIC_INCREMENT } kind;
	enum { UAV, LDS } space;
	unsigned size; /* of an element, in bytes */
	bool is_vector, is_signed;
} accesses[AMDIL_OPCODE_COUNT] = {
	[AMDIL_UAV_RAW_LOAD] = { LOAD, UAV, 4, .is_vector = true },
	[AMDIL_UAV_BYTE_LOAD] = { LOAD, UAV, 1, .is_signed = true },
	[AMDIL_UAV_RAW_STORE] = { STORE, UAV, 4, .is_vector = true },
	[AMDIL_UAV_ADD] = { ATOMIC_ADD, UAV, 4 },
	[AMDIL_LDS_LOAD] = { LOAD, LDS, 4 },
	[AMDIL_LDS_LOAD_VEC] = { LOAD, LDS, 4, .is_vector = true },
	[AMDIL_LDS_LOAD_BYTE] = { LOAD, LDS, 1, .is_signed = true },
	[AMDIL_LDS_LOAD_SHORT] = { LOAD, LDS, 2, .is_signed = true },
	[AMDIL_LDS_LOAD_UBYTE] = { LOAD, LDS, 1 },
	[AMDIL_LDS_LOAD_USHORT] = { LOAD, LDS, 2 },
	[AMDIL_LDS_STORE] = { STORE, LDS, 4 },
	[AMDIL_LDS_STORE_VEC] = { STORE, LDS, 4, .is_vector = true },
	[AMDIL_LDS_STORE_BYTE] = { STORE, LDS, 1 },
	[AMDIL_LDS_STORE_SHORT] = { STORE, LDS, 2 },
	[AMDIL_LDS_INC] = { ATOMIC_INCREMENT, LDS, 4 },
	[AMDIL_LDS_READ_INC] = { ATOMIC_INCREMENT, LDS, 4 },
};

static unsigned get_resource_id(const struct amdil_instruction *instruction)
{
	return instruction->control & AMDIL_RESOURCE_ID_MASK;
}

/* A private UAV is each work-item's own memory. The metadata binds the others to arguments. */
static void declare_typeless_uav(struct amdil_translator *translator)
{
	const struct amdil_instruction *instruction = translator->instruction;
	struct amdil_region *region = &translator->uavs[get_resource_id(instruction)];
	uint32_t size = instruction->words[1];
	LLVMTypeRef type = LLVMArrayType2(translator->spir.i8, size);

	if ((instruction->control & AMDIL_ACCESS_PRIVATE) != AMDIL_ACCESS_PRIVATE)
		return;
	if (size > MAX_PRIVATE_SIZE)
		amdil_fail(translator, ACL_UNSUPPORTED, "a private UAV of %u bytes exceeds %u",
			   size, MAX_PRIVATE_SIZE);
	if (!region->pointer) {
		region->pointer = spir_build_alloca(&translator->spir, type);
		region->origin = amdil_make_i32(translator, 0);
		LLVMSetAlignment(region->pointer, MEMORY_ALIGNMENT);
	}
	if (region->arg || LLVMGetAllocatedType(region->pointer) != type)
		amdil_fail(translator, ACL_INVALID_SOURCE, "UAV %u already has another meaning",
			   get_resource_id(instruction));
}

/* With local arguments, the declaration's size is the hardware's maximum. */
static void declare_lds(struct amdil_translator *translator)
{
	const struct amdil_instruction *instruction = translator->instruction;
	const struct amdil_instruction *earlier = translator->lds_declaration;
	size_t size = MAX(translator->kernel.meta.mem[RT_MEM_HW_LOCAL],
			  translator->local_arg_count ? 0 : instruction->words[0]);
	LLVMTypeRef type = LLVMArrayType2(translator->spir.i8, size);
	LLVMValueRef variables;

	if (earlier && memcmp(earlier->fields, instruction->fields, sizeof(earlier->fields)) != 0)
		amdil_fail(translator, ACL_UNSUPPORTED, "a kernel may declare only one LDS");
	if (size > MAX_LOCAL_SIZE)
		amdil_fail(translator, ACL_UNSUPPORTED, "an LDS of %zu bytes exceeds %u", size,
			   MAX_LOCAL_SIZE);
	translator->lds_declaration = instruction;
	if (earlier || !size)
		return;
	variables = LLVMAddGlobalInAddressSpace(translator->spir.module, type, "local.variables",
						SPIR_LOCAL);
	LLVMSetInitializer(variables, LLVMGetUndef(type));
	LLVMSetLinkage(variables, LLVMInternalLinkage);
	LLVMSetAlignment(variables, MEMORY_ALIGNMENT);
	translator->local_variables =
		(struct amdil_region){ variables, amdil_make_i32(translator, 0) };
}

static LLVMValueRef build_pointer(const struct spir_builder *spir,
				  const struct amdil_region *region, LLVMValueRef address)
{
	LLVMValueRef offset = LLVMBuildZExt(
		spir->builder, LLVMBuildSub(spir->builder, address, region->origin, ""), spir->i64,
		"");

	return LLVMBuildGEP2(spir->builder, spir->i8, region->pointer, &offset, 1, "");
}

/* Selects the region with the highest origin that does not exceed `address`. */
static LLVMValueRef build_lds_pointer(const struct amdil_translator *translator,
				      LLVMValueRef address)
{
	const struct spir_builder *spir = &translator->spir;
	LLVMValueRef pointer = translator->local_variables.pointer
				       ? build_pointer(spir, &translator->local_variables, address)
				       : nullptr;

	for (unsigned i = 0; i < translator->local_arg_count; i++) {
		const struct amdil_region *region = &translator->local_args[i];
		LLVMValueRef candidate = build_pointer(spir, region, address);

		pointer = pointer ? LLVMBuildSelect(spir->builder,
						    LLVMBuildICmp(spir->builder, LLVMIntUGE,
								  address, region->origin, ""),
						    candidate, pointer, "")
				  : candidate;
	}
	return pointer;
}

/* Returns null after a failure. */
static LLVMValueRef resolve_address(struct amdil_translator *translator,
				    const struct access *access)
{
	const struct amdil_instruction *instruction = translator->instruction;
	unsigned id = get_resource_id(instruction);
	LLVMValueRef pointer = nullptr,
		     address = amdil_read_source(
			     translator, amdil_has_destination(&amdil_opcodes[instruction->id]), 0);

	if (access->space == UAV && translator->uavs[id].pointer)
		pointer = build_pointer(&translator->spir, &translator->uavs[id], address);
	else if (access->space == LDS && translator->lds_declaration &&
		 get_resource_id(translator->lds_declaration) == id)
		pointer = build_lds_pointer(translator, address);
	if (!pointer)
		amdil_fail(translator, ACL_UNSUPPORTED,
			   "neither an argument nor a declaration gives %s %u its memory",
			   access->space == UAV ? "UAV" : "LDS", id);
	return pointer;
}

/* The number of consecutive elements that the instruction accesses. */
static unsigned count_elements(struct amdil_translator *translator, const struct access *access)
{
	const struct amdil_instruction *instruction = translator->instruction;
	unsigned mask = amdil_has_destination(&amdil_opcodes[instruction->id])
				? amdil_get_write_mask(&instruction->operands[0])
				: 1;

	if (!mask || mask & (mask + 1) || (!access->is_vector && mask != 1))
		amdil_fail(translator, ACL_UNSUPPORTED, "the write mask of '%s' must select %s",
			   amdil_get_mnemonic(translator),
			   access->is_vector ? "x, xy, xyz or xyzw" : "x");
	return __builtin_popcount(mask);
}

/* The extra source of a vector access is for a structured LDS. AMD's compiler repeats another. */
static void check_operands(struct amdil_translator *translator, const struct access *access)
{
	const struct amdil_instruction *instruction = translator->instruction;
	const struct amdil_operand *operands = instruction->operands;
	const struct amdil_operand *last =
		operands + amdil_count_operands(&amdil_opcodes[instruction->id]) - 1;

	if (access->space == LDS && access->is_vector && memcmp(last - 1, last, sizeof(*last)) != 0)
		amdil_fail(translator, ACL_UNSUPPORTED,
			   "the last two operands of '%s' must be equal",
			   amdil_get_mnemonic(translator));
	if (access->kind == STORE && access->is_vector &&
	    (operands->type != AMDIL_MEMORY ||
	     memchr(operands->selectors, AMDIL_SELECT_ZERO, AMDIL_LANE_COUNT)))
		amdil_fail(translator, ACL_INVALID_SOURCE,
			   "the destination of '%s' must be 'mem', with no 0 in its write mask",
			   amdil_get_mnemonic(translator));
}

/* Whether the current instruction may access an argument that is declared volatile. */
static bool is_access_volatile(const struct amdil_translator *translator,
			       const struct access *access)
{
	const aclArgData *arg = translator->uavs[get_resource_id(translator->instruction)].arg;

	if (access->space == UAV)
		return arg && arg->arg.pointer.isVolatile;
	for (unsigned i = 0; i < translator->local_arg_count; i++)
		if (translator->local_args[i].arg->arg.pointer.isVolatile)
			return true;
	return false;
}

static void set_access_attributes(const struct amdil_translator *translator,
				  const struct access *access, LLVMValueRef load_or_store)
{
	LLVMSetAlignment(load_or_store, access->size);
	LLVMSetVolatile(load_or_store, is_access_volatile(translator, access));
}

static LLVMValueRef read_data(struct amdil_translator *translator, unsigned lane)
{
	return amdil_read_source(
		translator, amdil_count_operands(&amdil_opcodes[translator->instruction->id]) - 1,
		lane);
}

static void build_load(struct amdil_translator *translator, const struct access *access,
		       LLVMValueRef pointer, unsigned element_count)
{
	const struct spir_builder *spir = &translator->spir;
	LLVMTypeRef element = LLVMIntTypeInContext(spir->context, 8 * access->size);
	LLVMValueRef lanes[AMDIL_LANE_COUNT] = {};
	LLVMValueRef load = LLVMBuildLoad2(
		spir->builder, element_count > 1 ? LLVMVectorType(element, element_count) : element,
		pointer, "");

	set_access_attributes(translator, access, load);
	if (element_count == 1)
		lanes[0] = LLVMBuildIntCast2(spir->builder, load, spir->i32, access->is_signed, "");
	for (unsigned i = 0; element_count > 1 && i < element_count; i++)
		lanes[i] = LLVMBuildExtractElement(spir->builder, load,
						   amdil_make_i32(translator, i), "");
	amdil_write_destination(translator, lanes);
}

static void build_store(struct amdil_translator *translator, const struct access *access,
			LLVMValueRef pointer, unsigned element_count)
{
	const struct spir_builder *spir = &translator->spir;
	LLVMValueRef value = LLVMGetPoison(LLVMVectorType(spir->i32, element_count));

	if (element_count == 1)
		value = LLVMBuildTrunc(spir->builder, read_data(translator, 0),
				       LLVMIntTypeInContext(spir->context, 8 * access->size), "");
	for (unsigned i = 0; element_count > 1 && i < element_count; i++)
		value = LLVMBuildInsertElement(spir->builder, value, read_data(translator, i),
					       amdil_make_i32(translator, i), "");
	set_access_attributes(translator, access, LLVMBuildStore(spir->builder, value, pointer));
}

/* An increment wraps to 0 once the old value has reached the operand. */
static void build_atomic(struct amdil_translator *translator, const struct access *access,
			 LLVMValueRef pointer)
{
	LLVMValueRef old_value = LLVMBuildAtomicRMW(
		translator->spir.builder,
		access->kind == ATOMIC_ADD ? LLVMAtomicRMWBinOpAdd : LLVMAtomicRMWBinOpUIncWrap,
		pointer, read_data(translator, 0), LLVMAtomicOrderingMonotonic, false);

	if (amdil_has_destination(&amdil_opcodes[translator->instruction->id]))
		amdil_write_destination(translator, (LLVMValueRef[AMDIL_LANE_COUNT]){ old_value });
}

static void translate_access(struct amdil_translator *translator, const struct access *access)
{
	LLVMValueRef pointer = resolve_address(translator, access);
	unsigned element_count = count_elements(translator, access);

	check_operands(translator, access);
	if (translator->program->err)
		return;
	if (access->kind == LOAD)
		build_load(translator, access, pointer, element_count);
	else if (access->kind == STORE)
		build_store(translator, access, pointer, element_count);
	else
		build_atomic(translator, access, pointer);
}

/* Each fence orders all memory, which includes what its flags select. */
static void translate_fence(const struct amdil_translator *translator)
{
	const struct spir_builder *spir = &translator->spir;

	if (translator->instruction->control & AMDIL_FENCE_THREADS)
		spir_build_barrier(spir);
	else
		spir_call_builtin(
			spir, "_Z9mem_fencej", spir->void_type,
			SPIR_ARGS(amdil_make_i32(translator, CLK_LOCAL_AND_GLOBAL_MEM_FENCE)));
}

bool amdil_translate_memory_instruction(struct amdil_translator *translator)
{
	enum amdil_opcode_id id = translator->instruction->id;

	if (id == AMDIL_DCL_TYPELESS_UAV)
		declare_typeless_uav(translator);
	else if (id == AMDIL_DCL_LDS)
		declare_lds(translator);
	else if (id == AMDIL_FENCE)
		translate_fence(translator);
	else if (accesses[id].kind)
		translate_access(translator, &accesses[id]);
	else
		return false;
	return true;
}
