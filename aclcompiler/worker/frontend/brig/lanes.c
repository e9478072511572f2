/* Cross-lane instructions: section 9.4 of the PRM. On the CPU, a wavefront has one lane. */
#include "worker/frontend/brig/translator.h"

/* The i64 mask of the active lanes in which `condition` holds. */
static LLVMValueRef build_ballot(const struct brig_translator *brig, LLVMValueRef condition)
{
	if (!brig->spir.is_gpu)
		return resize_integer(brig, condition, brig->spir.i64, false);
	return spir_call_intrinsic(&brig->spir, "llvm.amdgcn.ballot", brig->spir.i64,
				   SPIR_ARGS(condition));
}

static LLVMValueRef build_active_mask(const struct brig_translator *brig)
{
	return build_ballot(brig, LLVMConstAllOnes(brig->spir.i1));
}

/* Counts the bits of `mask` that belong to lower lanes. */
static LLVMValueRef count_lower_lanes(const struct brig_translator *brig, LLVMValueRef mask)
{
	const struct spir_builder *spir = &brig->spir;
	LLVMValueRef count = LLVMConstNull(spir->i32);

	if (!spir->is_gpu)
		return count;
	count = spir_call_intrinsic(spir, "llvm.amdgcn.mbcnt.lo", nullptr,
				    SPIR_ARGS(resize_integer(brig, mask, spir->i32, false), count));
	mask = build_immediate(brig, LLVMLShr, mask, 32);
	return spir_call_intrinsic(spir, "llvm.amdgcn.mbcnt.hi", nullptr,
				   SPIR_ARGS(resize_integer(brig, mask, spir->i32, false), count));
}

/* `lane` must be uniform. */
static LLVMValueRef read_lane(const struct brig_translator *brig, LLVMValueRef value,
			      LLVMValueRef lane)
{
	LLVMValueRef result = make_constant_like(value, 0);

	for (int64_t shift = 0; shift < get_bit_width(value); shift += 32) {
		LLVMValueRef word = resize_integer(
			brig, build_immediate(brig, LLVMLShr, value, shift), brig->spir.i32, false);

		word = call_overloaded(brig, "llvm.amdgcn.readlane", SPIR_ARGS(word, lane));
		word = resize_integer(brig, word, LLVMTypeOf(value), false);
		result = build_binary(brig, LLVMOr, result,
				      build_immediate(brig, LLVMShl, word, shift));
	}
	return result;
}

/* Each iteration serves the lanes that name one source. ds_bpermute would not suit every chip. */
static LLVMValueRef gather_from_lanes(const struct brig_translator *brig, LLVMValueRef value,
				      LLVMValueRef lane, LLVMValueRef active_mask)
{
	LLVMBuilderRef builder = brig->spir.builder;
	LLVMBasicBlockRef before = LLVMGetInsertBlock(builder);
	LLVMBasicBlockRef loop = append_block(brig), after = append_block(brig);
	LLVMValueRef pending, gathered, first_lane, source_lane, is_served, next_pending,
		next_gathered;

	LLVMBuildBr(builder, loop);
	LLVMPositionBuilderAtEnd(builder, loop);
	pending = LLVMBuildPhi(builder, brig->spir.i64, "");
	gathered = LLVMBuildPhi(builder, LLVMTypeOf(value), "");
	first_lane = call_overloaded(brig, "llvm.cttz",
				     SPIR_ARGS(pending, LLVMConstNull(brig->spir.i1)));
	source_lane =
		read_lane(brig, lane, resize_integer(brig, first_lane, brig->spir.i32, false));
	is_served = compare_integers(brig, LLVMIntEQ, lane, source_lane);
	next_gathered =
		build_select(brig, is_served, read_lane(brig, value, source_lane), gathered);
	next_pending = build_binary(brig, LLVMXor, pending, build_ballot(brig, is_served));
	LLVMAddIncoming(pending, (LLVMValueRef[]){ active_mask, next_pending },
			(LLVMBasicBlockRef[]){ before, loop }, 2);
	LLVMAddIncoming(gathered, (LLVMValueRef[]){ value, next_gathered },
			(LLVMBasicBlockRef[]){ before, loop }, 2);
	LLVMBuildCondBr(builder, compare_immediate(brig, LLVMIntEQ, next_pending, 0), after, loop);
	LLVMPositionBuilderAtEnd(builder, after);
	return next_gathered;
}

static LLVMValueRef build_permutation(const struct brig_translator *brig,
				      const LLVMValueRef *sources)
{
	LLVMValueRef value = sources[0], identity = sources[2], lane, active_mask, is_active;

	if (brig->spir.is_gpu) {
		lane = spir_call_intrinsic(&brig->spir, "llvm.amdgcn.wavefrontsize", nullptr,
					   nullptr, 0);
		lane = build_binary(brig, LLVMAnd, sources[1],
				    build_immediate(brig, LLVMSub, lane, 1));
		active_mask = build_active_mask(brig);
		is_active = build_binary(brig, LLVMLShr, active_mask,
					 resize_integer(brig, lane, brig->spir.i64, false));
		is_active = resize_integer(brig, is_active, brig->spir.i1, false);
		value = LLVMIsAConstantInt(sources[1])
				? read_lane(brig, value, lane)
				: gather_from_lanes(brig, value, lane, active_mask);
		value = build_select(brig, is_active, value, identity);
	}
	return build_select(brig, sources[3], identity, value);
}

static void write_lane_mask(struct brig_translator *brig, LLVMValueRef mask)
{
	struct brig_entry elements[BRIG_MAX_VECTOR_SIZE];
	unsigned count = brig_split_vector(brig, brig->instruction->operands[0], elements);

	for (unsigned i = 0; i < count; i++)
		brig_write_operand(brig, elements[i], BRIG_B64,
				   i ? make_constant_like(mask, 0) : mask);
}

static void build_wavefront_barrier(const struct spir_builder *spir)
{
	unsigned scope = LLVMGetSyncScopeID(spir->context, "wavefront", strlen("wavefront"));

	LLVMBuildFenceSyncScope(spir->builder, LLVMAtomicOrderingRelease, scope, "");
	spir_call_intrinsic(spir, "llvm.amdgcn.wave.barrier", nullptr, nullptr, 0);
	LLVMBuildFenceSyncScope(spir->builder, LLVMAtomicOrderingAcquire, scope, "");
}

LLVMValueRef brig_build_cross_lane(struct brig_translator *brig, const LLVMValueRef *sources)
{
	switch (brig->instruction->opcode) {
	case BRIG_OP_ACTIVELANECOUNT:
		return call_overloaded(brig, "llvm.ctpop",
				       SPIR_ARGS(build_ballot(brig, sources[0])));
	case BRIG_OP_ACTIVELANEID:
		return count_lower_lanes(brig, build_active_mask(brig));
	case BRIG_OP_LANEID:
		return count_lower_lanes(brig, LLVMConstAllOnes(brig->spir.i64));
	case BRIG_OP_ACTIVELANEPERMUTE:
		return build_permutation(brig, sources);
	case BRIG_OP_ACTIVELANEMASK:
		write_lane_mask(brig, build_ballot(brig, sources[0]));
		return nullptr;
	default:
		if (brig->spir.is_gpu)
			build_wavefront_barrier(&brig->spir);
		return nullptr;
	}
}
