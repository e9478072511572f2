#include "driver/representation.h"

#include "bif/cal.h"
#include "bif/code.h"
#include "bif/symbol_kinds.h"

#define NO_SECTION aclLAST

/* A type is stored as a symbol, a whole section, or the symbol if a kernel is named and else the
 * section. */
static const struct storage {
	enum symbol_kind role;
	aclSections section;
	aclType counterpart;
} storage_by_type[ACL_TYPE_LAST] = {
	[ACL_TYPE_DEFAULT] = { SYMBOL_NONE, NO_SECTION },
	[ACL_TYPE_OPENCL] = { SYMBOL_NONE, aclSOURCE },
	[ACL_TYPE_LLVMIR_TEXT] = { SYMBOL_NONE, aclLLVMIR, ACL_TYPE_LLVMIR_BINARY },
	[ACL_TYPE_LLVMIR_BINARY] = { SYMBOL_NONE, aclLLVMIR, ACL_TYPE_LLVMIR_TEXT },
	[ACL_TYPE_SPIR_TEXT] = { SYMBOL_NONE, aclSPIR, ACL_TYPE_SPIR_BINARY },
	[ACL_TYPE_SPIR_BINARY] = { SYMBOL_NONE, aclSPIR, ACL_TYPE_SPIR_TEXT },
	[ACL_TYPE_AMDIL_TEXT] = { SYMBOL_AMDIL_TEXT, aclILTEXT, ACL_TYPE_AMDIL_BINARY },
	[ACL_TYPE_AMDIL_BINARY] = { SYMBOL_AMDIL_BINARY, NO_SECTION, ACL_TYPE_AMDIL_TEXT },
	[ACL_TYPE_HSAIL_TEXT] = { SYMBOL_HSAIL_TEXT, NO_SECTION, ACL_TYPE_HSAIL_BINARY },
	[ACL_TYPE_HSAIL_BINARY] = { SYMBOL_BRIG, NO_SECTION, ACL_TYPE_HSAIL_TEXT },
	[ACL_TYPE_X86_TEXT] = { SYMBOL_NONE, aclASTEXT },
	[ACL_TYPE_X86_BINARY] = { SYMBOL_NONE, aclTEXT },
	[ACL_TYPE_CG] = { SYMBOL_LOWERED, NO_SECTION },
	[ACL_TYPE_SOURCE] = { SYMBOL_NONE, aclSOURCE },
	[ACL_TYPE_ISA] = { SYMBOL_GPU_CODE, aclTEXT },
	[ACL_TYPE_HEADER] = { SYMBOL_NONE, aclHEADER },
	[ACL_TYPE_RSLLVMIR_BINARY] = { SYMBOL_NONE, aclLLVMIR },
	[ACL_TYPE_SPIRV_BINARY] = { SYMBOL_NONE, aclSPIRV },
	[ACL_TYPE_ASM_TEXT] = { SYMBOL_NONE, aclASTEXT },
};

static bool is_valid_type(aclType type)
{
	return type > ACL_TYPE_DEFAULT && type < ACL_TYPE_LAST;
}

static bool is_symbol(const struct storage *storage, struct span name)
{
	return storage->role != SYMBOL_NONE && (name.size || storage->section == NO_SECTION);
}

/* False if the container has kernel metadata, and none for `name`. */
static bool may_have_kernel(const struct bif *bif, struct span name)
{
	return !name.size || !symbol_kind_find_first(bif, SYMBOL_METADATA) ||
	       symbol_kind_find(bif, SYMBOL_METADATA, name);
}

static struct bif_symbol *find_program_hsail_text(const struct bif *bif)
{
	return symbol_kind_find(bif, SYMBOL_HSAIL_TEXT, span_from_string(HSAIL_PROGRAM_NAME));
}

struct bif_symbol *representation_find_hsail_text(const struct bif *bif, struct span name)
{
	return symbol_kind_find(bif, SYMBOL_HSAIL_TEXT, name)
		       ?: (may_have_kernel(bif, name) ? find_program_hsail_text(bif) : nullptr);
}

/* `borrowed_copy` is set to the cache of the borrowed copy. */
static struct span find_stored_bytes(const struct bif *bif, aclType type, struct span name,
				     char ***borrowed_copy)
{
	const struct storage *storage = &storage_by_type[type];
	struct bif_section *section;
	struct bif_symbol *symbol;

	if (is_symbol(storage, name)) {
		symbol = type == ACL_TYPE_HSAIL_TEXT ? representation_find_hsail_text(bif, name)
						     : symbol_kind_find(bif, storage->role, name);
		if (!symbol && !name.size)
			symbol = symbol_kind_find_first(bif, storage->role);
		*borrowed_copy = symbol ? &symbol->borrowed_copy : nullptr;
		if (!symbol && type == ACL_TYPE_AMDIL_BINARY)
			return cal_find_tokens(bif, name);
		return bif_get_symbol_bytes(symbol);
	}
	section = bif_get_section(bif, storage->section);
	*borrowed_copy = section ? &section->borrowed_copy : nullptr;
	return bif_get_section_bytes(bif, storage->section);
}

/* As find_stored_bytes(), but text and bitcode are told apart, though they share a section. */
static struct span find_exact_encoding(const struct bif *bif, aclType type, struct span name,
				       char ***borrowed_copy)
{
	struct span bytes = find_stored_bytes(bif, type, name, borrowed_copy);
	bool text = type == ACL_TYPE_LLVMIR_TEXT || type == ACL_TYPE_SPIR_TEXT;
	bool binary = type == ACL_TYPE_LLVMIR_BINARY || type == ACL_TYPE_SPIR_BINARY;

	if (text ? is_bitcode(bytes)
		 : binary && !is_bitcode(bytes) && span_contains(bytes, "define "))
		return (struct span){};
	return bytes;
}

/* The text of the whole program would define the kernel a second time. */
static acl_error store_hsail_text(struct bif *bif, struct span name, struct span text)
{
	acl_error err = symbol_kind_set(bif, SYMBOL_HSAIL_TEXT, name, text);
	struct bif_symbol *program = find_program_hsail_text(bif);

	if (!err && program && !span_equals_string(name, HSAIL_PROGRAM_NAME))
		bif_remove_symbol(bif, program);
	return err;
}

acl_error representation_store(struct bif *bif, aclType type, struct span name, struct span bytes)
{
	if (!is_valid_type(type))
		return ACL_INVALID_TYPE;
	if (type == ACL_TYPE_HSAIL_TEXT)
		return store_hsail_text(bif, name, bytes);
	if (is_symbol(&storage_by_type[type], name))
		return symbol_kind_set(bif, storage_by_type[type].role, name, bytes);
	return bif_set_section(bif, storage_by_type[type].section, bytes);
}

static acl_error convert_encoding(struct session *session, const struct bif *bif, aclType type,
				  struct span bytes, struct buffer *out)
{
	struct request request = {
		.kind = TASK_CONVERT,
		.target = bif->target,
		.from = type,
		.to = storage_by_type[type].counterpart,
		.inputs = &bytes,
		.input_count = 1,
	};

	return session_run(session, &request, out);
}

static acl_error borrow_bytes(struct bif *bif, char **borrowed_copy, struct span found,
			      struct span *bytes)
{
	*bytes = (struct span){ bif_get_borrowed_copy(bif, borrowed_copy, found), found.size };
	return bytes->data ? ACL_SUCCESS : ACL_OUT_OF_MEM;
}

static acl_error retrieve_converted(struct session *session, struct bif *bif, aclType type,
				    struct span name, struct span *bytes)
{
	aclType other = storage_by_type[type].counterpart;
	struct buffer converted = {};
	char **borrowed_copy;
	struct span found =
		other ? find_stored_bytes(bif, other, name, &borrowed_copy) : (struct span){};
	acl_error err;

	/* One BRIG module holds every kernel. */
	if (!found.data || (other == ACL_TYPE_HSAIL_BINARY && !may_have_kernel(bif, name)))
		return is_symbol(&storage_by_type[type], name) ? ACL_INVALID_SYMBOL
							       : ACL_INVALID_SECTION;
	err = convert_encoding(session, bif, other, found, &converted)
		      ?: borrow_bytes(bif, nullptr, buffer_get_span(&converted), bytes);
	buffer_free(&converted);
	return err;
}

acl_error representation_retrieve(struct session *session, struct bif *bif, aclType type,
				  struct span name, struct span *bytes)
{
	struct kernel_code code;
	struct span found;
	char **borrowed_copy;

	if (!is_valid_type(type))
		return ACL_INVALID_TYPE;
	found = find_exact_encoding(bif, type, name, &borrowed_copy);
	if (found.data)
		return borrow_bytes(bif, borrowed_copy, found, bytes);
	if (type == ACL_TYPE_ISA && name.size)
		return code_find(bif, name, &code) ?: borrow_bytes(bif, nullptr, code.whole, bytes);
	return retrieve_converted(session, bif, type, name, bytes);
}

/* Whether several kernels have a program of `type`, which is an encoding of AMDIL. */
static bool has_several_programs(const struct bif *bif, aclType type)
{
	enum symbol_kind kind = storage_by_type[type].role;
	const struct bif_symbol *first;

	if (type == ACL_TYPE_AMDIL_BINARY && !symbol_kind_find_first(bif, kind))
		kind = SYMBOL_GPU_CODE;
	first = symbol_kind_find_first(bif, kind);
	return first && symbol_kind_find_next(bif, kind, first);
}

acl_error representation_convert(struct session *session, struct bif *bif, aclType type,
				 struct span name)
{
	struct buffer converted = {};
	struct span found;
	char **borrowed_copy;
	acl_error err;

	if (!is_valid_type(type) || !storage_by_type[type].counterpart)
		return session_fail(session, ACL_INVALID_TYPE, "this type has no second encoding");
	found = find_stored_bytes(bif, type, name, &borrowed_copy);
	if (!found.data)
		return session_fail(session, ACL_INVALID_SECTION,
				    "the binary does not contain this type");
	if (!name.size && is_amdil(representation_from_type(type)) &&
	    has_several_programs(bif, type))
		return session_fail(session, ACL_INVALID_ARG,
				    "each kernel has its own AMDIL, so the call must name one");
	err = convert_encoding(session, bif, type, found, &converted)
		      ?: representation_store(bif, storage_by_type[type].counterpart, name,
					      buffer_get_span(&converted));
	buffer_free(&converted);
	return err;
}
