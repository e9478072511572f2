/*
 * Random kernels with barriers in loops and branches, against the execution model of the
 * specification: each statement is interpreted for the whole group before the next one starts.
 */
#include "internal/text.h"
#include "program.h"

#define VARIABLE_COUNT 4
#define MAX_ITEMS 40
#define GROUP_COUNT 3
#define MAX_DEPTH 3
#define MAX_STATEMENTS 40

enum kind {
	MIX,
	PRIVATE,
	UPDATE_UNIFORM,
	EXCHANGE,
	BROADCAST,
	DIVERGENT_IF,
	DIVERGENT_LOOP,
	UNIFORM_IF,
	UNIFORM_LOOP,
	KIND_COUNT
};

struct statement {
	enum kind kind;
	unsigned output, input, operand;
	struct statement *body, *next;
};

struct item {
	uint32_t v[VARIABLE_COUNT], p[4];
};

struct group {
	struct item items[MAX_ITEMS];
	uint32_t size, u; /* `u` is uniform */
};

struct generator {
	uint64_t random;
	struct statement statements[MAX_STATEMENTS];
	size_t statement_count;
};

/* If `is_uniform`, all work-items execute the statements, so they may contain barriers. */
static struct statement *generate_statements(struct generator *generator, unsigned depth,
					     bool is_uniform)
{
	struct statement *first = nullptr;

	for (size_t n = (depth ? 1 : 4) + get_next_random(&generator->random) % 4;
	     n && generator->statement_count < MAX_STATEMENTS; n--) {
		struct statement *s = &generator->statements[generator->statement_count++];
		uint64_t bits = get_next_random(&generator->random);

		*s = (struct statement){ bits % (depth < MAX_DEPTH ? KIND_COUNT : DIVERGENT_IF),
					 (bits >> 8) % VARIABLE_COUNT,
					 (bits >> 16) % VARIABLE_COUNT, 1 + (bits >> 24) % 99,
					 .next = first };
		if (!is_uniform && s->kind >= UPDATE_UNIFORM && s->kind <= BROADCAST)
			s->kind = MIX;
		if (s->kind >= DIVERGENT_IF)
			s->body = generate_statements(generator, depth + 1,
						      is_uniform && s->kind >= UNIFORM_IF);
		first = s;
	}
	return first;
}

static void write_statements(struct text *out, const struct statement *s)
{
	static const char *const names[] = {
		"MIX",		"PRIVATE",	  "UPDATE_UNIFORM", "EXCHANGE",	   "BROADCAST",
		"DIVERGENT_IF", "DIVERGENT_LOOP", "UNIFORM_IF",	    "UNIFORM_LOOP"
	};

	for (; s; s = s->next) {
		text_append_format(out, "%s(v%u, v%u, %uu) {\n", names[s->kind], s->output,
				   s->input, s->operand);
		write_statements(out, s->body);
		text_append(out, "}\n");
	}
}

static const char prologue[] =
	"#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)\n"
	"#define MIX(to, from, n) to = to * 3 + (from ^ n) + u;\n"
	"#define PRIVATE(to, from, n) p[from % 4] += n; to += p[to % 4];\n"
	"#define UPDATE_UNIFORM(to, from, n) u = u * 5 + n; to = id + u;\n"
	"#define EXCHANGE(to, from, n) l[id] = from; BARRIER; to += l[(id + n) % size]; BARRIER;\n"
	"#define BROADCAST(to, from, n) BARRIER; if (id == n % size) *l = from; BARRIER; u += *l; "
	"BARRIER;\n"
	"#define DIVERGENT_IF(to, from, n) if ((from + n) % 3 == 0)\n"
	"#define DIVERGENT_LOOP(to, from, n) for (uint i = from % 4; i; i--, to += i)\n"
	"#define UNIFORM_IF(to, from, n) if ((u + n) % 3)\n"
	"#define UNIFORM_LOOP(to, from, n) for (uint i = (u + n) % 4; i; i--, to += i)\n"
	"kernel void k(global uint *out, uint active_count) {\n"
	"local uint l[40];\n"
	"uint id = get_local_linear(), size = active_count, u = get_group_id(0);\n"
	"uint v0 = id, v1 = u, v2 = 7, v3 = id * id, p[4] = { 1, 2, 3, 4 };\n"
	"EARLY_RETURN\n";
static const char epilogue[] =
	"vstore4((uint4)(v0, v1, v2, v3 + u), get_group_id(0) * 40 + id, out); }\n";

static void interpret_for_item(const struct statement *s, struct item *item, uint32_t u)
{
	for (; s; s = s->next) {
		uint32_t *output = &item->v[s->output], input = item->v[s->input];

		if (s->kind == MIX) {
			*output = *output * 3 + (input ^ s->operand) + u;
		} else if (s->kind == PRIVATE) {
			item->p[input % 4] += s->operand;
			*output += item->p[*output % 4];
		} else if (s->kind == DIVERGENT_IF || s->kind == UNIFORM_IF) {
			if (s->kind == DIVERGENT_IF ? (input + s->operand) % 3 == 0
						    : (u + s->operand) % 3)
				interpret_for_item(s->body, item, u);
		} else {
			for (uint32_t i = (s->kind == DIVERGENT_LOOP ? input : u + s->operand) % 4;
			     i; *output += --i)
				interpret_for_item(s->body, item, u);
		}
	}
}

static void interpret_for_group(const struct statement *s, struct group *group);

static void interpret_statement(struct statement s, struct group *group)
{
	const struct group before = *group;

	s.next = nullptr;
	if (s.kind == UPDATE_UNIFORM)
		group->u = group->u * 5 + s.operand;
	else if (s.kind == BROADCAST)
		group->u += group->items[s.operand % group->size].v[s.input];
	else if (s.kind == UNIFORM_IF && (group->u + s.operand) % 3)
		interpret_for_group(s.body, group);
	for (uint32_t i = (before.u + s.operand) % 4; s.kind == UNIFORM_LOOP && i--;) {
		interpret_for_group(s.body, group);
		for (uint32_t id = 0; id < group->size; id++)
			group->items[id].v[s.output] += i;
	}
	for (uint32_t id = 0; id < group->size; id++) {
		if (s.kind == UPDATE_UNIFORM)
			group->items[id].v[s.output] = id + group->u;
		else if (s.kind == EXCHANGE)
			group->items[id].v[s.output] +=
				before.items[(id + s.operand) % group->size].v[s.input];
		else if (s.kind != BROADCAST && s.kind < UNIFORM_IF)
			interpret_for_item(&s, &group->items[id], group->u);
	}
}

static void interpret_for_group(const struct statement *s, struct group *group)
{
	for (; s; s = s->next)
		interpret_statement(*s, group);
}

static void assert_group_results(const struct statement *program, uint32_t group_id, uint32_t size,
				 uint32_t (*out)[VARIABLE_COUNT], const char *source)
{
	struct group group = { .size = size, .u = group_id };

	for (uint32_t id = 0; id < size; id++)
		group.items[id] = (struct item){ { id, group_id, 7, id * id }, { 1, 2, 3, 4 } };
	interpret_for_group(program, &group);
	for (uint32_t id = 0; id < size; id++) {
		group.items[id].v[3] += group.u;
		if (memcmp(out[id], group.items[id].v, sizeof(out[id])) != 0)
			fail_msg("work-item %u of %u differs in:\n%s", id, size, source);
	}
}

static void check_seed(uint64_t seed)
{
	struct generator generator = { seed };
	const struct statement *program = generate_statements(&generator, 0, true);
	size_t width = 1 + get_next_random(&generator.random) % (MAX_ITEMS / 2),
	       height = 1 + seed % 2;
	bool has_early_return = seed % 3 == 0;
	uint32_t active_count = width * height - (has_early_return ? width / 3 : 0),
		 out[GROUP_COUNT][MAX_ITEMS][VARIABLE_COUNT];
	char source[8192];
	struct text text = text_wrap_buffer(source, sizeof(source));

	text_append(&text, "#define get_local_linear() (get_local_id(1) * get_local_size(0) + "
			   "get_local_id(0))\n");
	text_append_format(&text, "#define EARLY_RETURN %s\n%s",
			   has_early_return ? "if (id >= active_count) return;" : "", prologue);
	write_statements(&text, program);
	text_append(&text, epilogue);
	assert_false(text.truncated);
	run_source(source, seed % 7 ? "" : "-cl-opt-disable",
		   (struct range){ 2, { GROUP_COUNT * width, height }, { width, height } },
		   ARGS(BUFFER(out), &active_count));
	for (uint32_t i = 0; i < GROUP_COUNT; i++)
		assert_group_results(program, i, active_count, out[i], source);
}

static void random_kernels_follow_the_execution_model(void **seeds)
{
	for (long seed = 1, count = strtol(*seeds, nullptr, 10); seed <= count; seed++)
		check_seed(seed);
}

/* Each rotation adds 1, and moves the values by one work-item. `condition` guards each. */
static void check_rotations(const char *condition, int expected_count)
{
	char options[96];
	int out[16];

	snprintf(options, sizeof(options), "-DCONDITION(i)=%s", condition);
	run_source("#define ROTATE(i) if (CONDITION((i))) { l[id] = x + 1; barrier(1);"
		   " x = l[(id + 1) % 16]; barrier(1); }\n"
		   "#define R4(i) ROTATE(i) ROTATE(i + 1) ROTATE(i + 2) ROTATE(i + 3)\n"
		   "#define R20(i) R4(i) R4(i + 4) R4(i + 8) R4(i + 12) R4(i + 16)\n"
		   "kernel void k(global int *out, int mask) {\n"
		   "	local int l[16];\n"
		   "	int id = get_local_id(0), x = 1000 * id;\n"
		   "	R20(0) R20(20) R20(40) R20(60) R20(80)\n"
		   "	out[id] = x;\n"
		   "}",
		   options, make_range_1d(16, 16), ARGS(BUFFER(out), &(int){ 1 }));
	for (int id = 0; id < 16; id++)
		assert_int_equal(out[id], 1000 * ((id + expected_count) % 16) + expected_count);
}

static void long_sequences_of_barriers_run(void **state)
{
	check_rotations("1", 100);
	check_rotations("(i&mask)", 50);
}

static size_t get_code_size(int repetition_count, const char *statement)
{
	char source[16384];
	struct text text = text_wrap_buffer(source, sizeof(source));
	aclBinary *binary;
	size_t size = 0;

	text_append_format(&text, "#define S(i) %s\nkernel void k(global int *p, int mask) {",
			   statement);
	for (int i = 0; i < repetition_count; i++)
		text_append_format(&text, "S(%d)", i);
	text_append(&text, "}");
	binary = build_cpu_binary(source, "");
	assert_non_null(aclExtractSection(cl, binary, &size, aclTEXT, nullptr));
	aclBinaryFini(binary);
	return size;
}

static void code_size_is_linear_in_conditional_barriers(void **state)
{
	static const char statement[] = "p[get_local_id(0) + i] += i; if (mask & i) barrier(2);";

	assert_in_range(get_code_size(160, statement), 1, 3 * get_code_size(80, statement));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_prestate(random_kernels_follow_the_execution_model,
					  argc > 1 ? argv[1] : "40"),
		cmocka_unit_test(long_sequences_of_barriers_run),
		cmocka_unit_test(code_size_is_linear_in_conditional_barriers),
	};

	return run_with_compiler(tests);
}
