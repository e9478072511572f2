/*
 * Linear-scan register allocation. A kernel may use 128 $c registers, and 2,048 words of $s and $d
 * registers together (PRM 4.7). A value that finds none free stays in a spill variable.
 */
#include <stdlib.h>

#include "internal/util.h"
#include "worker/backend/hsail/code.h"
#include "worker/llvm/job.h"

/*
 * A location below `limit` is a register, and the others are spill variables. The registers from
 * `limit` on are for spill code: one for each operand, and one more $s to transfer a $c.
 */
static const struct class_info {
	char letter;
	unsigned limit;
	const char *spill_type;
} classes[CLASS_COUNT] = {
	[CLASS_CONTROL] = { 'c', 128 - MAX_REGISTER_OPERANDS, "u32" },
	[CLASS_SINGLE] = { 's', 1024 - MAX_REGISTER_OPERANDS - 1, "u32" },
	[CLASS_DOUBLE] = { 'd', 512 - MAX_REGISTER_OPERANDS, "u64" },
};
constexpr unsigned TRANSFER_REGISTER = 1023;

struct interval {
	size_t start, end; /* instruction indices, inclusive */
	bool is_referenced;
	enum register_class register_class;
	unsigned location;
	struct interval *next_expiring; /* another with the same `end` */
};

struct allocator {
	const struct instruction *instructions;
	size_t instruction_count;
	struct interval *intervals; /* indexed by virtual register */
	size_t interval_count;
	unsigned location_counts[CLASS_COUNT];
	struct buffer free_locations[CLASS_COUNT][2]; /* stacks of registers and of spill slots */
};

#define for_each_register(reg, instruction)                  \
	for (const unsigned *reg = (instruction)->registers; \
	     reg < (instruction)->registers + MAX_REGISTER_OPERANDS && *reg; reg++)

static void find_intervals(struct allocator *allocator, const struct code *code)
{
	for (size_t index = 0; index < allocator->instruction_count; index++)
		for_each_register(reg, &allocator->instructions[index])
		{
			struct interval *interval = &allocator->intervals[*reg];

			if (!interval->is_referenced)
				*interval =
					(struct interval){ index, index, true,
							   code->register_classes.data[*reg - 1] };
			interval->end = index;
		}
}

/* A value that is live at a loop's header, and was written before it, is live to its latch. */
static void extend_over_loops(struct allocator *allocator, struct span loops)
{
	size_t count = allocator->instruction_count;
	size_t *latches = check_allocation(calloc(count + 1, sizeof(*latches)));
	size_t *next_headers = check_allocation(calloc(count + 1, sizeof(*next_headers)));

	for (size_t i = 0; i < loops.size / sizeof(struct loop); i++) {
		const struct loop *loop = (const struct loop *)loops.data + i;

		latches[loop->header] = MAX(latches[loop->header], loop->latch);
	}
	for (size_t index = count, next_header = count; index--;) {
		next_headers[index] = next_header;
		if (latches[index])
			next_header = index;
	}
	for (size_t i = 1; i < allocator->interval_count; i++) {
		struct interval *interval = &allocator->intervals[i];

		for (size_t header = next_headers[interval->start]; header <= interval->end;
		     header = next_headers[header])
			interval->end = MAX(interval->end, latches[header]);
	}
	free(next_headers);
	free(latches);
}

static bool is_spilled(const struct interval *interval)
{
	return interval->location >= classes[interval->register_class].limit;
}

static void acquire_location(struct allocator *allocator, struct interval *interval)
{
	struct buffer *stacks = allocator->free_locations[interval->register_class];
	struct buffer *stack = stacks[0].size ? &stacks[0] : &stacks[1];

	if (!stack->size) {
		interval->location = allocator->location_counts[interval->register_class]++;
		return;
	}
	interval->location = span_read_le(buffer_get_span(stack), stack->size - 4, 4);
	buffer_erase(stack, stack->size - 4, 4);
}

static void release_location(struct allocator *allocator, const struct interval *interval)
{
	struct buffer *stack =
		&allocator->free_locations[interval->register_class][is_spilled(interval)];

	buffer_add_number(stack, interval->location, 4);
	check_buffer(stack);
}

/* A destination may take the location of a source that ends at the same instruction. */
static void assign_locations(struct allocator *allocator)
{
	struct interval **expiring =
		check_allocation(calloc(allocator->instruction_count + 1, sizeof(*expiring)));

	for (size_t index = 0; index < allocator->instruction_count; index++) {
		const struct instruction *instruction = &allocator->instructions[index];
		struct interval *interval = &allocator->intervals[instruction->registers[0]];

		for (struct interval *old = expiring[index]; old; old = old->next_expiring)
			release_location(allocator, old);
		if (instruction->has_destination && interval->start == index) {
			size_t end = MAX(interval->end, index + 1);

			acquire_location(allocator, interval);
			interval->next_expiring = expiring[end];
			expiring[end] = interval;
		}
	}
	free(expiring);
}

static unsigned get_register_number(const struct interval *interval, unsigned operand_index)
{
	return is_spilled(interval) ? classes[interval->register_class].limit + operand_index
				    : interval->location;
}

/* `opcode` is "ld" or "st". Neither takes a $c register. */
static void print_spill_access(struct buffer *output, const char *opcode,
			       const struct interval *interval, unsigned operand_index)
{
	const struct class_info *class = &classes[interval->register_class];
	bool is_control = interval->register_class == CLASS_CONTROL;
	unsigned number = get_register_number(interval, operand_index);

	if (is_control && *opcode == 's')
		buffer_addf(output, "\tcvt_u32_b1\t$s%u, $c%u;\n", TRANSFER_REGISTER, number);
	buffer_addf(output, "\t%s_spill_%s\t$%c%u, [%%_.spill_%c%u];\n", opcode, class->spill_type,
		    is_control ? 's' : class->letter, is_control ? TRANSFER_REGISTER : number,
		    class->letter, interval->location - class->limit);
	if (is_control && *opcode == 'l')
		buffer_addf(output, "\tcvt_b1_u32\t$c%u, $s%u;\n", number, TRANSFER_REGISTER);
}

static void print_instruction(const struct allocator *allocator,
			      const struct instruction *instruction, struct span text,
			      struct buffer *output)
{
	const struct interval *destination = &allocator->intervals[instruction->registers[0]];

	for_each_register(reg, instruction)
	{
		unsigned index = reg - instruction->registers;

		if (index >= instruction->has_destination &&
		    is_spilled(&allocator->intervals[*reg]))
			print_spill_access(output, "ld", &allocator->intervals[*reg], index);
	}
	for_each_register(reg, instruction)
	{
		const struct interval *interval = &allocator->intervals[*reg];

		buffer_add(output, span_split(&text, REGISTER_PLACEHOLDER));
		buffer_addf(output, "$%c%u", classes[interval->register_class].letter,
			    get_register_number(interval, reg - instruction->registers));
	}
	buffer_add(output, text);
	if (instruction->has_destination && is_spilled(destination))
		print_spill_access(output, "st", destination, 0);
}

void code_print(const struct code *code, struct buffer *output)
{
	struct allocator allocator = {
		.instructions = (const struct instruction *)code->instructions.data,
		.instruction_count = code->instructions.size / sizeof(struct instruction),
		.interval_count = code->register_classes.size + 1,
	};

	allocator.intervals =
		check_allocation(calloc(allocator.interval_count, sizeof(struct interval)));
	find_intervals(&allocator, code);
	extend_over_loops(&allocator, check_buffer(&code->loops));
	assign_locations(&allocator);
	for (int i = 0; i < CLASS_COUNT; i++) {
		for (unsigned slot = 0; slot + classes[i].limit < allocator.location_counts[i];
		     slot++)
			buffer_addf(output, "\tspill_%s %%_.spill_%c%u;\n", classes[i].spill_type,
				    classes[i].letter, slot);
		buffer_free(&allocator.free_locations[i][0]);
		buffer_free(&allocator.free_locations[i][1]);
	}
	buffer_addf(output, "\n");
	for (size_t i = 0; i < allocator.instruction_count; i++) {
		const struct instruction *instruction = &allocator.instructions[i];

		print_instruction(&allocator, instruction,
				  span_slice(buffer_get_span(&code->text), instruction->text_offset,
					     instruction->text_size),
				  output);
	}
	free(allocator.intervals);
}
