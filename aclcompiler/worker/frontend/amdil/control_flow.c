/* Structured control flow. Functions share all registers, so each call is inlined. */
#include <stdlib.h>

#include "internal/util.h"
#include "worker/frontend/amdil/translator.h"
#include "worker/llvm/values.h"

/* Of conditionals, loops and calls together. */
constexpr unsigned MAX_NESTING_DEPTH = 1024;
constexpr uint32_t MAX_GROUP_SIZE = 1024;

/* A conditional, a loop or a function that has not ended yet. */
struct scope {
	enum amdil_opcode_id id; /* AMDIL_IF_NZ, AMDIL_ELSE, AMDIL_WHILELOOP or AMDIL_FUNC */
	LLVMBasicBlockRef loop_header, exit;
	LLVMBasicBlockRef break_target, return_target;
	const struct amdil_instruction *call; /* of a function; null for the main program */
};

struct control_flow {
	struct amdil_translator *translator;
	struct buffer functions; /* pointers to the `func` instructions, sorted by number */
	struct scope scopes[1 + MAX_NESTING_DEPTH];
	unsigned scope_count;
};

static int compare_functions(const void *a, const void *b)
{
	uint32_t left = (*(const struct amdil_instruction *const *)a)->words[0];
	uint32_t right = (*(const struct amdil_instruction *const *)b)->words[0];

	return (left > right) - (left < right);
}

static void index_functions(struct control_flow *flow)
{
	struct amdil_program *program = flow->translator->program;
	const struct amdil_instruction **functions;
	size_t count;

	for (size_t i = 0; i < amdil_count_instructions(program); i++) {
		const struct amdil_instruction *instruction = amdil_get_instruction(program, i);

		if (instruction->id == AMDIL_FUNC)
			buffer_add(&flow->functions, SPAN_OF(instruction));
	}
	functions = (const struct amdil_instruction **)check_buffer(&flow->functions).data;
	count = flow->functions.size / sizeof(*functions);
	qsort(functions, count, sizeof(*functions), compare_functions);
	for (size_t i = 1; i < count; i++)
		if (!compare_functions(&functions[i - 1], &functions[i]))
			amdil_fail_at(program, functions[i]->position, ACL_INVALID_SOURCE,
				      "function %u is defined twice", functions[i]->words[0]);
}

static LLVMBasicBlockRef add_block(const struct amdil_translator *translator)
{
	return LLVMAppendBasicBlockInContext(translator->spir.context, translator->function, "");
}

/* Ends the current block with a branch to `target`, and continues in `next`. */
static void build_jump(struct amdil_translator *translator, LLVMBasicBlockRef target,
		       LLVMBasicBlockRef next)
{
	LLVMBuilderRef builder = translator->spir.builder;

	amdil_flush_registers(translator);
	LLVMBuildBr(builder, target);
	LLVMMoveBasicBlockAfter(next, LLVMGetInsertBlock(builder));
	LLVMPositionBuilderAtEnd(builder, next);
}

/* Branches to `target` if lane x of the operand compares with 0 by `predicate`. */
static void build_branch(struct amdil_translator *translator, LLVMIntPredicate predicate,
			 LLVMBasicBlockRef target)
{
	LLVMBuilderRef builder = translator->spir.builder;
	LLVMValueRef condition =
		LLVMBuildICmp(builder, predicate, amdil_read_source(translator, 0, 0),
			      amdil_make_i32(translator, 0), "");
	LLVMBasicBlockRef next = add_block(translator);

	amdil_flush_registers(translator);
	LLVMBuildCondBr(builder, condition, target, next);
	LLVMPositionBuilderAtEnd(builder, next);
}

static struct scope *get_scope(struct control_flow *flow)
{
	return &flow->scopes[flow->scope_count - 1];
}

static struct scope *push_scope(struct control_flow *flow, enum amdil_opcode_id id)
{
	struct scope scope = *get_scope(flow);

	scope.id = id;
	scope.exit = add_block(flow->translator);
	if (flow->scope_count > MAX_NESTING_DEPTH)
		amdil_fail(flow->translator, ACL_UNSUPPORTED,
			   "conditionals, loops and calls nest more than %u deep, or a call is "
			   "recursive",
			   MAX_NESTING_DEPTH);
	else
		flow->scope_count++;
	*get_scope(flow) = scope;
	return get_scope(flow);
}

/* Fails with the current instruction's name unless `is_matched`. */
static bool check_nesting(const struct control_flow *flow, bool is_matched)
{
	if (!is_matched)
		amdil_fail(flow->translator, ACL_INVALID_SOURCE,
			   "'%s' does not match the enclosing conditional, loop or function",
			   amdil_get_mnemonic(flow->translator));
	return is_matched;
}

static void begin_else(struct control_flow *flow)
{
	struct scope *scope = get_scope(flow);
	LLVMBasicBlockRef else_block = scope->exit;

	if (!check_nesting(flow, scope->id == AMDIL_IF_NZ))
		return;
	scope->id = AMDIL_ELSE;
	scope->exit = add_block(flow->translator);
	build_jump(flow->translator, scope->exit, else_block);
}

static void begin_loop(struct control_flow *flow)
{
	struct scope *scope = push_scope(flow, AMDIL_WHILELOOP);

	scope->loop_header = add_block(flow->translator);
	scope->break_target = scope->exit;
	build_jump(flow->translator, scope->loop_header, scope->loop_header);
}

static void translate_break(struct control_flow *flow, enum amdil_opcode_id id)
{
	LLVMBasicBlockRef target = get_scope(flow)->break_target;

	if (!check_nesting(flow, target))
		return;
	if (id == AMDIL_BREAK)
		build_jump(flow->translator, target, add_block(flow->translator));
	else
		build_branch(flow->translator, id == AMDIL_BREAK_Z ? LLVMIntEQ : LLVMIntNE, target);
}

/* Continues the translation at the callee's `func`. */
static void begin_call(struct control_flow *flow)
{
	struct amdil_translator *translator = flow->translator;
	const struct amdil_instruction *const *function = nullptr;
	struct scope *scope;

	if (flow->functions.data)
		function = bsearch(&translator->instruction, flow->functions.data,
				   flow->functions.size / sizeof(*function), sizeof(*function),
				   compare_functions);
	if (!function) {
		amdil_fail(translator, ACL_INVALID_SOURCE, "function %u is not defined",
			   translator->instruction->words[0]);
		return;
	}
	scope = push_scope(flow, AMDIL_FUNC);
	scope->break_target = nullptr;
	scope->return_target = scope->exit;
	scope->call = translator->instruction;
	translator->instruction = *function;
}

/* Pops the innermost scope if `is_matched`. After a function, continues at its call. */
static void end_scope(struct control_flow *flow, bool is_matched)
{
	const struct scope *scope = get_scope(flow);

	if (!check_nesting(flow, is_matched))
		return;
	build_jump(flow->translator,
		   scope->id == AMDIL_WHILELOOP ? scope->loop_header : scope->exit, scope->exit);
	if (scope->id == AMDIL_FUNC && scope->call)
		flow->translator->instruction = scope->call;
	flow->scope_count--;
}

/* AMD's compiler uses the declared size in place of the dispatch's. */
static void declare_group_size(struct amdil_translator *translator)
{
	const struct amdil_instruction *instruction = translator->instruction;
	LLVMValueRef sizes[3];

	for (unsigned i = 0; i < ARRAY_SIZE(sizes); i++) {
		uint32_t size =
			i < amdil_opcodes[instruction->id].word_count ? instruction->words[i] : 1;

		if (!size || size > MAX_GROUP_SIZE)
			amdil_fail(translator, ACL_INVALID_SOURCE,
				   "the work-group dimension %u is not between 1 and %u", size,
				   MAX_GROUP_SIZE);
		sizes[i] = amdil_make_i32(translator, size);
	}
	function_set_metadata(translator->function, span_from_string("reqd_work_group_size"), sizes,
			      ARRAY_SIZE(sizes));
}

static void translate_statement(struct amdil_translator *translator)
{
	switch (translator->instruction->id) {
	case AMDIL_COMMENT:
	case AMDIL_DCL_CB:
	case AMDIL_DCL_RAW_UAV:
	case AMDIL_DCL_MAX_THREADS:
		break;
	case AMDIL_DCL_LITERAL:
		amdil_declare_literal(translator);
		break;
	case AMDIL_DCL_NUM_THREADS_1D:
	case AMDIL_DCL_NUM_THREADS_2D:
	case AMDIL_DCL_NUM_THREADS_3D:
		declare_group_size(translator);
		break;
	default:
		if (!amdil_translate_memory_instruction(translator))
			amdil_translate_arithmetic(translator);
	}
}

static void translate_instruction(struct control_flow *flow)
{
	struct amdil_translator *translator = flow->translator;
	enum amdil_opcode_id id = translator->instruction->id, scope_id = get_scope(flow)->id;

	switch (id) {
	case AMDIL_IF_Z:
	case AMDIL_IF_NZ:
		build_branch(translator, id == AMDIL_IF_Z ? LLVMIntNE : LLVMIntEQ,
			     push_scope(flow, AMDIL_IF_NZ)->exit);
		break;
	case AMDIL_ELSE:
		begin_else(flow);
		break;
	case AMDIL_ENDIF:
		end_scope(flow, scope_id == AMDIL_IF_NZ || scope_id == AMDIL_ELSE);
		break;
	case AMDIL_WHILELOOP:
		begin_loop(flow);
		break;
	case AMDIL_BREAK:
	case AMDIL_BREAK_Z:
	case AMDIL_BREAK_NZ:
		translate_break(flow, id);
		break;
	case AMDIL_ENDLOOP:
		end_scope(flow, scope_id == AMDIL_WHILELOOP);
		break;
	case AMDIL_CALL:
		begin_call(flow);
		break;
	case AMDIL_RET:
	case AMDIL_RET_DYN:
		build_jump(translator, get_scope(flow)->return_target, add_block(translator));
		break;
	case AMDIL_ENDFUNC:
		end_scope(flow, scope_id == AMDIL_FUNC && flow->scope_count > 1);
		break;
	case AMDIL_ENDMAIN:
	case AMDIL_END:
		end_scope(flow, flow->scope_count == 1);
		break;
	case AMDIL_FUNC:
		end_scope(flow, false);
		break;
	default:
		translate_statement(translator);
	}
}

void amdil_translate_body(struct amdil_translator *translator)
{
	struct control_flow *flow = check_allocation(calloc(1, sizeof(*flow)));
	LLVMBasicBlockRef exit = add_block(translator);

	flow->translator = translator;
	flow->scopes[flow->scope_count++] =
		(struct scope){ AMDIL_FUNC, .exit = exit, .return_target = exit };
	index_functions(flow);
	translator->instruction = amdil_get_instruction(translator->program, 0);
	while (translator->instruction->id != AMDIL_HEADER)
		translator->instruction++;
	/* The program has an `end`, which either closes the last scope or fails. */
	for (size_t count = 0; flow->scope_count && !translator->program->err; count++) {
		translator->instruction++;
		if (count == AMDIL_MAX_INSTRUCTIONS)
			amdil_fail(
				translator, ACL_UNSUPPORTED,
				"with its calls inlined, the kernel has more than %zu instructions",
				AMDIL_MAX_INSTRUCTIONS);
		translate_instruction(flow);
	}
	LLVMBuildRetVoid(translator->spir.builder);
	amdil_check_register_count(translator);
	buffer_free(&flow->functions);
	free(flow);
}
