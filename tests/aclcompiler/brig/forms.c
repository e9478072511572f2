#include "forms.h"

#include <ctype.h>
#include <math.h>

constexpr unsigned REGISTERS_PER_KIND = 8;
constexpr unsigned RESULT_REGISTER = 40;

enum value_kind get_value_kind(struct type type)
{
	return type.letter != 'f'     ? KIND_INTEGER
	       : type.bit_count == 16 ? KIND_F16
	       : type.bit_count == 32 ? KIND_F32
				      : KIND_F64;
}

static char get_register_letter(struct type type)
{
	return type.bit_count == 1    ? 'c'
	       : type.bit_count <= 32 ? 's'
	       : type.bit_count == 64 ? 'd'
				      : 'q';
}

static void add_form(struct form_program *program, const char *statement)
{
	struct span rest = span_from_string(statement), mnemonic = span_split(&rest, ' ');
	struct form *form = &program->forms[program->form_count];

	assert_true(program->form_count++ < FORM_MAX_COUNT);
	snprintf(form->statement, sizeof(form->statement), "%s", statement);
	while (mnemonic.size) {
		struct span word = span_split(&mnemonic, '_');

		if (word.size < 2 || !strchr("bsuf", *word.data) || !isdigit(word.data[1]))
			continue;
		form->source_type =
			(struct type){ *word.data, span_parse_decimal(span_skip(word, 1)) };
		if (!form->type.letter)
			form->type = form->source_type;
	}
}

static void expand_pattern(struct form_program *program, const char *pattern)
{
	const char *open = strchr(pattern, '{'), *close = strchr(pattern, '}');

	if (!open) {
		add_form(program, pattern);
		return;
	}
	for (struct span rest = { open + 1, close - open - 1 }; rest.size;) {
		struct span alternative = span_split(&rest, ',');
		char expanded[256];

		snprintf(expanded, sizeof(expanded), "%.*s%.*s%s", (int)(open - pattern), pattern,
			 SPAN_ARGS(alternative), close + 1);
		expand_pattern(program, expanded);
	}
}

static void append_statement(struct buffer *text, const struct form *form, size_t offset)
{
	for (const char *next = form->statement; *next; next++) {
		struct type type = next[1] == '\'' ? (struct type){ 'u', 32 } : form->source_type;

		if (*next == 'R')
			buffer_addf(text, "$%c%u", get_register_letter(form->type),
				    RESULT_REGISTER);
		else if (*next == 'M')
			buffer_addf(text, "[$d51+%zu]", offset + offsetof(struct result, memory));
		else if (isupper(*next))
			buffer_addf(text, "$%c%u", get_register_letter(type),
				    get_value_kind(type) * REGISTERS_PER_KIND + *next - 'A');
		else if (*next != '\'')
			buffer_add(text, SPAN_OF(*next));
	}
	buffer_addf(text, ";\n");
}

static void append_form(struct buffer *text, const struct form *form, size_t offset)
{
	char letter = get_register_letter(form->type);

	if (strchr(form->statement, 'M'))
		buffer_addf(text, "st_global_b128 $q0, [$d51+%zu];\n",
			    offset + offsetof(struct result, memory));
	append_statement(text, form, offset);
	if (!strchr(form->statement, 'R'))
		return;
	if (letter == 'c')
		buffer_addf(text, "cvt_u32_b1 $s%u, $c%u;\n", RESULT_REGISTER, RESULT_REGISTER);
	/* The upper half of an f16's register is unspecified. */
	buffer_addf(text, "st_global_%s $%c%u, [$d51+%zu];\n",
		    get_value_kind(form->type) == KIND_F16 ? "u16"
		    : letter == 'q'			   ? "b128"
		    : letter == 'd'			   ? "u64"
							   : "u32",
		    letter == 'c' ? 's' : letter, RESULT_REGISTER, offset);
}

static void generate_text(struct form_program *program)
{
	struct buffer *text = &program->text;

	buffer_addf(text,
		    "module &forms:1:0:$full:$large:$default;\n"
		    "prog kernel &k(kernarg_u64 %%input, kernarg_u64 %%output) {\n"
		    "workitemabsid_u64 $d52, 0;\n"
		    "ld_kernarg_u64 $d50, [%%input]; mad_u64 $d50, $d52, %zu, $d50;\n"
		    "ld_kernarg_u64 $d51, [%%output]; mad_u64 $d51, $d52, %zu, $d51;\n",
		    sizeof(struct inputs), program->form_count * sizeof(struct result));
	for (unsigned i = 0; i < KIND_COUNT * REGISTERS_PER_KIND; i++)
		buffer_addf(text, "ld_global_u64 $d%u, [$d50+%u]; cvt_u32_u64 $s%u, $d%u;\n", i,
			    8 * i, i, i);
	for (unsigned i = 0; i < 3; i++)
		buffer_addf(text, "cmp_lt_b1_s32 $c%u, $s%u, 0; ld_global_b128 $q%u, [$d50+%u];\n",
			    i, i, i, 8 * i);
	for (size_t i = 0; i < program->form_count; i++)
		append_form(text, &program->forms[i], i * sizeof(struct result));
	buffer_addf(text, "ret;\n};\n");
	assert_false(text->failed);
}

/* Often a value at the edge of some width, or with few bits set. */
static uint64_t generate_integer(uint64_t *state)
{
	uint64_t bits = get_next_random(state), choice = get_next_random(state);
	unsigned shift = choice >> 8 & 63;
	const uint64_t candidates[] = { bits,
					bits,
					bits >> shift,
					-(bits >> shift),
					0,
					-1,
					(1ull << shift) + bits % 3 - 1,
					(1ull << (shift | 7)) + bits % 2 - 1 };

	return candidates[choice % ARRAY_SIZE(candidates)];
}

static unsigned get_mantissa_bit_count(unsigned bit_count)
{
	return bit_count == 16 ? 10 : bit_count == 32 ? 23 : 52;
}

/* `previous` is the register before. A value near it or its negation provokes cancellation. */
static uint64_t generate_float(uint64_t *state, unsigned bit_count, uint64_t previous,
			       bool is_small)
{
	unsigned shift = get_mantissa_bit_count(bit_count);
	uint64_t sign_bit = 1ull << (bit_count - 1), max = (sign_bit - 1) >> shift;
	uint64_t mantissa = generate_integer(state) & ((1ull << shift) - 1),
		 choice = get_next_random(state);
	uint64_t number = choice >> 8, one = max / 2;
	const uint64_t exponents[] = { 0,
				       1,
				       max,
				       max - 1,
				       number % max,
				       number % max,
				       one - 2 + number % 4,
				       one + number % MIN(one, 66),
				       one - 2 + number % 16 };
	uint64_t bits = (choice & 0x80 ? sign_bit : 0) |
			exponents[choice % ARRAY_SIZE(exponents)] << shift | mantissa;

	if (is_small)
		return (one - 2 + number % 8) << shift | mantissa;
	if (choice >> 60 < 3)
		bits = (choice & 0x80 ? sign_bit : 0) | ((previous + number % 2) & (sign_bit - 1));
	return (bits & (sign_bit - 1)) > max << shift ? bits | 1ull << (shift - 1) : bits;
}

static void generate_inputs(struct inputs *inputs, uint64_t *state)
{
	uint64_t *integers = inputs->values[KIND_INTEGER];

	for (size_t i = 0; i < REGISTERS_PER_KIND; i++)
		integers[i] = generate_integer(state);
	if (get_next_random(state) % 4 == 0)
		integers[1] = integers[0];
	integers[3] = (integers[3] | 2) & ~4ull;
	integers[4] &= 0x7fffff;
	integers[5] &= 0x7fffff;
	integers[6] = get_next_random(state) % 16;
	for (enum value_kind kind = KIND_F16; kind < KIND_COUNT; kind++)
		for (size_t i = 0; i < 4; i++)
			inputs->values[kind][i] = generate_float(
				state, 8 << kind, i ? inputs->values[kind][i - 1] : 0, i == 3);
}

struct form_program *form_program_create(const char *const *patterns, size_t item_count,
					 uint64_t seed)
{
	struct form_program *program = calloc(1, sizeof(*program));

	assert_non_null(program);
	program->item_count = item_count;
	program->inputs = calloc(item_count, sizeof(*program->inputs));
	assert_non_null(program->inputs);
	for (size_t i = 0; i < item_count; i++)
		generate_inputs(&program->inputs[i], &seed);
	while (*patterns)
		expand_pattern(program, *patterns++);
	generate_text(program);
	return program;
}

void form_program_destroy(struct form_program *program)
{
	buffer_free(&program->text);
	free(program->inputs);
	free(program);
}

aclBinary *create_hsail_binary(const char *chip, const char *text)
{
	aclTargetInfo host = launch_get_host_target();
	aclBinary *binary = create_binary("x86-64", chip ?: aclGetChip(&host));

	assert_ok(aclSetType(cl, binary, nullptr, ACL_TYPE_HSAIL_TEXT, text, strlen(text)));
	return binary;
}

struct result *form_program_allocate_results(const struct form_program *program)
{
	struct result *results =
		calloc(program->item_count * program->form_count, sizeof(*results));

	assert_non_null(results);
	return results;
}

struct result *form_program_run(const struct form_program *program, const char *chip)
{
	struct result *results = form_program_allocate_results(program);
	aclBinary *binary = create_hsail_binary(chip, program->text.data);

	compile_binary(binary, "", ACL_TYPE_HSAIL_TEXT, ACL_TYPE_ISA);
	run_binary(binary, make_range_1d(program->item_count, 0),
		   ARGS(BUFFER(program->inputs), BUFFER(results)));
	aclBinaryFini(binary);
	return results;
}

long double decode_float(uint64_t bits, unsigned bit_count)
{
	union {
		uint64_t bits;
		_Float16 f16;
		float f32;
		double f64;
	} value = { bits };

	return bit_count == 16 ? (float)value.f16 : bit_count == 32 ? value.f32 : value.f64;
}

/* NaNs are all equal. min and max may return either zero, and the native instructions approximate.
 */
static bool is_same_result(const struct form *form, const struct result *actual,
			   const struct result *expected)
{
	struct span rest = span_from_string(form->statement), opcode = span_split(&rest, '_');
	long double left, right;

	if (memcmp(actual, expected, sizeof(*actual)) == 0)
		return true;
	if (form->type.letter != 'f' || strchr(form->statement, 'M'))
		return false;
	left = decode_float(actual->value[0], form->type.bit_count);
	right = decode_float(expected->value[0], form->type.bit_count);
	if (span_is_listed(opcode, "ncos nexp2 nfma nlog2 nrcp nrsqrt nsin nsqrt mad"))
		return fabsl(left - right) <= 2e-3 * fmaxl(1, fabsl(right));
	return (isnan(left) && isnan(right)) ||
	       (span_is_listed(opcode, "min max") && left == right);
}

size_t form_program_count_mismatches(const struct form_program *program,
				     const struct result *actual, const struct result *expected)
{
	size_t count = 0;

	for (size_t i = 0; i < program->form_count; i++)
		for (size_t item = 0; item < program->item_count; item++) {
			const struct form *form = &program->forms[i];
			const uint64_t *values =
				program->inputs[item].values[get_value_kind(form->source_type)];
			size_t index = item * program->form_count + i;

			if (is_same_result(form, &actual[index], &expected[index]))
				continue;
			print_error("%s with %#lx %#lx %#lx %#lx: result %#lx and memory %#lx, "
				    "expected %#lx and %#lx\n",
				    form->statement, values[0], values[1], values[2], values[3],
				    actual[index].value[0], actual[index].memory[0],
				    expected[index].value[0], expected[index].memory[0]);
			count++;
			break;
		}
	return count;
}
