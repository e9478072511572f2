/* The extra arguments that a debugger adds to a kernel's metadata. */
#include <ctype.h>

#include "bif/kernel.h"
#include "bif/symbol_kinds.h"

/* The type strings that tell these arguments from the kernel's own, which cannot be removed. */
#define VALUE_TYPE "__debug_uint4"
#define POINTER_TYPE "__debug_int*"

static aclArgData *find_arg(const struct kernel *kernel, const char *name)
{
	for (size_t i = 0; i < kernel->meta.numArgs; i++)
		if (strcmp(kernel->meta.args[i].argStr, name) == 0)
			return &kernel->meta.args[i];
	return nullptr;
}

static bool is_debug_arg(const aclArgData *arg)
{
	return strcmp(arg->typeStr, VALUE_TYPE) == 0 || strcmp(arg->typeStr, POINTER_TYPE) == 0;
}

static bool is_identifier(const char *name)
{
	const char *end = name;

	while (isalnum((unsigned char)*end) || *end == '_')
		end++;
	return end > name && !*end;
}

static void add_lines(struct buffer *out, const aclArgData *arg, size_t index)
{
	if (arg->type == ARG_TYPE_VALUE)
		buffer_addf(out, ";value:%s:u32:4:1:%u\n", arg->argStr, arg->arg.value.cbOffset);
	else
		buffer_addf(out, ";pointer:%s:i32:1:1:%u:uav:0:4:RW:0:0\n", arg->argStr,
			    arg->arg.pointer.cbOffset);
	buffer_addf(out, ";reflection:%zu:%s\n", index, arg->typeStr);
}

/* Copies the text without the lines of earlier debug arguments, and ends it with the kernel's. */
static void rewrite_text(struct span text, const struct kernel *kernel, struct buffer *out)
{
	for (size_t previous = 0; text.size;) {
		struct span line = span_split(&text, '\n');

		if (span_has_prefix(line, ";reflection:") &&
		    (span_contains(line, ":" VALUE_TYPE) ||
		     span_contains(line, ":" POINTER_TYPE))) {
			buffer_erase(out, previous, out->size - previous);
			continue;
		}
		for (size_t i = 0; span_has_prefix(line, ";ARGEND") && i < kernel->meta.numArgs;
		     i++)
			if (is_debug_arg(&kernel->meta.args[i]))
				add_lines(out, &kernel->meta.args[i], i);
		previous = out->size;
		buffer_add(out, line);
		buffer_add(out, span_from_string("\n"));
		if (span_has_prefix(line, ";ARGEND"))
			buffer_add(out, span_take(&text, text.size));
	}
}

static acl_error store_in_same_format(struct bif *bif, struct span name,
				      const struct kernel *kernel)
{
	struct span old = bif_get_symbol_bytes(symbol_kind_find(bif, SYMBOL_METADATA, name));
	struct buffer text = {};
	acl_error err;

	if (!kernel_is_text(old) || kernel_get_error(kernel))
		return kernel_store(bif, kernel);
	rewrite_text(old, kernel, &text);
	err = text.failed ? ACL_OUT_OF_MEM
			  : symbol_kind_set(bif, SYMBOL_METADATA, name, buffer_get_span(&text));
	buffer_free(&text);
	return err;
}

acl_error kernel_add_debug_arg(struct bif *bif, struct span name, const char *arg, bool by_value)
{
	aclArgData value = { .type = ARG_TYPE_VALUE,
			     .arg.value = { .numElements = 4, .cbNum = 1, .data = DATATYPE_u32 } };
	aclArgData pointer = { .type = ARG_TYPE_POINTER,
			       .arg.pointer = { .numElements = 1,
						.cbNum = 1,
						.align = 4,
						.data = DATATYPE_i32,
						.memory = PTR_MT_UAV,
						.type = ACCESS_TYPE_RW } };
	struct kernel kernel;
	acl_error err = kernel_load(bif, name, &kernel);

	if (!err && (!is_identifier(arg) || find_arg(&kernel, arg)))
		err = ACL_INVALID_ARG;
	if (!err) {
		value.arg.value.cbOffset = pointer.arg.pointer.cbOffset =
			kernel_get_next_slot(&kernel);
		kernel_add_arg(&kernel, by_value ? value : pointer, span_from_string(arg),
			       span_from_string(by_value ? VALUE_TYPE : POINTER_TYPE));
		err = store_in_same_format(bif, name, &kernel);
	}
	kernel_free(&kernel);
	return err;
}

/* The later arguments, which were added the same way, move up a slot. */
static void remove_arg(struct kernel *kernel, aclArgData *arg)
{
	for (aclArgData *end = &kernel->meta.args[--kernel->meta.numArgs]; arg < end; arg++) {
		*arg = arg[1];
		if (kernel_get_arg_slot(arg))
			*kernel_get_arg_slot(arg) -= KERNEL_SLOT_SIZE;
	}
}

acl_error kernel_remove_debug_arg(struct bif *bif, struct span name, const char *arg)
{
	struct kernel kernel;
	acl_error err = kernel_load(bif, name, &kernel);
	aclArgData *found = err ? nullptr : find_arg(&kernel, arg);

	if (found && is_debug_arg(found)) {
		remove_arg(&kernel, found);
		err = store_in_same_format(bif, name, &kernel);
	} else if (!err) {
		err = ACL_INVALID_ARG;
	}
	kernel_free(&kernel);
	return err;
}
