/* A binary's sections and symbols. */
#include "api/handles.h"
#include "bif/elf_view.h"
#include "bif/symbol_kinds.h"

static acl_error check_section(aclCompiler *cl, const aclBinary *bin, aclSections id)
{
	return handles_check(cl, bin)
		       ?: bif_get_section_name(id) ? ACL_SUCCESS
						   : ACL_INVALID_SECTION;
}

static acl_error check_insertion(aclCompiler *cl, aclBinary *bin, const void *data, size_t size,
				 aclSections id)
{
	acl_error err = check_section(cl, bin, id);

	if (!err && bif_is_table(bif_get_section_name(id)))
		return ACL_INVALID_SECTION;
	return err ?: data || !size ? ACL_SUCCESS : ACL_INVALID_ARG;
}

static acl_error find_symbol(aclCompiler *cl, const aclBinary *bin, aclSections id,
			     const char *name, struct bif_symbol **symbol)
{
	acl_error err = check_section(cl, bin, id);

	if (err || !name)
		return err ? err : ACL_INVALID_ARG;
	*symbol = symbol_kind_find_by_name(binary_get_bif(bin), id, name);
	return *symbol ? ACL_SUCCESS : ACL_INVALID_SYMBOL;
}

acl_error aclInsertSection(aclCompiler *cl, aclBinary *bin, const void *data, size_t size,
			   aclSections id)
{
	return check_insertion(cl, bin, data, size, id)
		       ?: bif_set_section(binary_get_bif(bin), id, (struct span){ data, size });
}

acl_error aclInsertSymbol(aclCompiler *cl, aclBinary *bin, const void *data, size_t size,
			  aclSections id, const char *symbol)
{
	acl_error err = check_insertion(cl, bin, data, size, id);
	struct bif *bif = binary_get_bif(bin);
	struct bif_symbol *old;

	if (err || !symbol || !*symbol)
		return err ? err : ACL_INVALID_ARG;
	old = symbol_kind_find_by_name(bif, id, symbol);
	err = bif_set_symbol(bif, id, symbol, (struct span){ data, size });
	if (!err && old != symbol_kind_find_by_name(bif, id, symbol))
		bif_remove_symbol(bif, old); /* the same thing under another of its names */
	return err;
}

acl_error aclRemoveSection(aclCompiler *cl, aclBinary *bin, aclSections id)
{
	acl_error err = check_section(cl, bin, id);
	struct bif_section *section = err ? nullptr : bif_get_section(binary_get_bif(bin), id);

	if (!section)
		return err ? err : ACL_INVALID_SECTION;
	bif_remove_section(binary_get_bif(bin), section);
	return ACL_SUCCESS;
}

acl_error aclRemoveSymbol(aclCompiler *cl, aclBinary *bin, aclSections id, const char *name)
{
	struct bif_symbol *symbol;
	acl_error err = find_symbol(cl, bin, id, name, &symbol);

	if (!err)
		bif_remove_symbol(binary_get_bif(bin), symbol);
	return err;
}

const void *return_borrowed_bytes(acl_error result, struct span bytes, size_t *size, acl_error *err)
{
	if (!result && !bytes.data)
		result = ACL_OUT_OF_MEM;
	if (size)
		*size = result ? 0 : bytes.size;
	return report_status(err, result) ? bytes.data : nullptr;
}

static struct span borrow_bytes(struct bif *bif, char **borrowed_copy, struct span bytes)
{
	return (struct span){ bif_get_borrowed_copy(bif, borrowed_copy, bytes), bytes.size };
}

/* The three tables exist only in a file, so one is written. */
static acl_error borrow_table(struct bif *bif, aclSections id, struct span *bytes)
{
	struct buffer file = {};
	struct elf_view elf;
	acl_error err = bif_write(bif, &file);

	if (!err && elf_open(&elf, buffer_get_span(&file)))
		*bytes = borrow_bytes(bif, nullptr,
				      elf_find_section(&elf, bif_get_section_name(id)));
	buffer_free(&file);
	return err;
}

static acl_error borrow_section(struct bif *bif, aclSections id, struct span *bytes)
{
	struct bif_section *section = bif_get_section(bif, id);

	if (!section)
		return bif_is_table(bif_get_section_name(id)) ? borrow_table(bif, id, bytes)
							      : ACL_INVALID_SECTION;
	*bytes = borrow_bytes(bif, &section->borrowed_copy, buffer_get_span(&section->bytes));
	return ACL_SUCCESS;
}

const void *aclExtractSection(aclCompiler *cl, const aclBinary *bin, size_t *size, aclSections id,
			      acl_error *err)
{
	struct span bytes = {};
	acl_error result =
		check_section(cl, bin, id) ?: borrow_section(binary_get_bif(bin), id, &bytes);

	return return_borrowed_bytes(result, bytes, size, err);
}

const void *aclExtractSymbol(aclCompiler *cl, const aclBinary *bin, size_t *size, aclSections id,
			     const char *name, acl_error *err)
{
	struct bif_symbol *symbol;
	struct span bytes = {};
	acl_error result = find_symbol(cl, bin, id, name, &symbol);

	if (!result)
		bytes = borrow_bytes(binary_get_bif(bin), &symbol->borrowed_copy,
				     bif_get_symbol_bytes(symbol));
	return return_borrowed_bytes(result, bytes, size, err);
}
