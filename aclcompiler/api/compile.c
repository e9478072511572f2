/* The calls that compile, link, convert and disassemble. */
#include <stdlib.h>

#include "api/handles.h"
#include "bif/symbol_kinds.h"
#include "driver/build.h"
#include "driver/listing.h"
#include "driver/representation.h"

static struct span undecorate_name(const char *kernel)
{
	return kernel_undecorate_name(span_from_string(kernel));
}

static struct build begin_build(aclCompiler *cl, aclBinary *bin, const char *options)
{
	const aclDevCaps *caps = binary_get_caps(bin);

	return (struct build){ compiler_begin(cl), binary_get_bif(bin), options,
			       caps->flags[0] | (caps->encryptCode ? 1u << capEncrypted : 0) };
}

acl_error aclCompile(aclCompiler *cl, aclBinary *bin, const char *options, aclType from, aclType to,
		     aclLogFunction log)
{
	acl_error err = handles_check(cl, bin);
	struct build build;

	if (err)
		return err;
	build = begin_build(cl, bin, options);
	return compiler_end(cl, build_compile(&build, from, to), log);
}

static acl_error link_binaries(const struct build *build, unsigned count, aclBinary **libs,
			       aclType mode)
{
	const struct bif **bifs;
	acl_error err = ACL_SUCCESS;

	if (representation_from_type(mode) != REPR_IR && !is_hsail(representation_from_type(mode)))
		return session_fail(build->session, ACL_INVALID_TYPE,
				    "only LLVM IR and HSAIL can be linked, and the mode is %d",
				    mode);
	if (count && !libs)
		return ACL_INVALID_ARG;
	bifs = calloc(count + 1ull, sizeof(*bifs));
	if (!bifs)
		return ACL_OUT_OF_MEM;
	for (unsigned i = 0; !err && i < count; i++) {
		bifs[i] = binary_get_bif(libs[i]);
		err = bifs[i] ? ACL_SUCCESS : ACL_INVALID_BINARY;
	}
	if (!err)
		err = build_link(build, mode, bifs, count);
	free(bifs);
	return err;
}

acl_error aclLink(aclCompiler *cl, aclBinary *bin, unsigned count, aclBinary **libs, aclType mode,
		  const char *options, aclLogFunction log)
{
	acl_error err = handles_check(cl, bin);
	struct build build;

	if (err)
		return err;
	build = begin_build(cl, bin, options);
	return compiler_end(cl, link_binaries(&build, count, libs, mode), log);
}

acl_error aclSetType(aclCompiler *cl, aclBinary *bin, const char *name, aclType type,
		     const void *data, size_t size)
{
	acl_error err = handles_check(cl, bin);

	if (err || (size && !data))
		return err ? err : ACL_INVALID_ARG;
	return representation_store(binary_get_bif(bin), type, undecorate_name(name),
				    (struct span){ data, size });
}

const void *aclRetrieveType(aclCompiler *cl, const aclBinary *bin, const char *name, size_t *size,
			    aclType type, acl_error *err)
{
	acl_error result = handles_check(cl, bin);
	struct span bytes = {};

	if (!result) {
		struct session *session = compiler_begin(cl);

		result = representation_retrieve(session, binary_get_bif(bin), type,
						 undecorate_name(name), &bytes);
		/* A caller may fetch a result before it reads the log of the compile. */
		if (session->log.size || session->log.failed)
			compiler_end(cl, result, nullptr);
		else
			pthread_mutex_unlock(&compiler_from_handle(cl)->lock);
	}
	return return_borrowed_bytes(result, bytes, size, err);
}

const void *aclGetDeviceBinary(aclCompiler *cl, const aclBinary *bin, const char *kernel,
			       size_t *size, acl_error *err)
{
	return aclRetrieveType(cl, bin, kernel, size, ACL_TYPE_ISA, err);
}

acl_error aclConvertType(aclCompiler *cl, aclBinary *bin, const char *name, aclType type)
{
	acl_error err = handles_check(cl, bin);
	struct build build;

	if (err)
		return err;
	build = begin_build(cl, bin, nullptr);
	err = build_regenerate_hsail(&build, type);
	err = err ?: representation_convert(build.session, build.bif, type, undecorate_name(name));
	return compiler_end(cl, err, nullptr);
}

static acl_error pass_text_to_callback(const struct bif_symbol *symbol, aclLogFunction out)
{
	char *text;

	if (!out || !symbol || !symbol->size)
		return ACL_SUCCESS;
	text = strndup(bif_get_symbol_bytes(symbol).data, symbol->size);
	if (!text)
		return ACL_OUT_OF_MEM;
	out(text, strlen(text));
	free(text);
	return ACL_SUCCESS;
}

acl_error compiler_disassemble(aclCompiler *cl, aclBinary *bin, const char *kernel,
			       aclLogFunction out)
{
	struct bif *bif = binary_get_bif(bin);
	struct span name = undecorate_name(kernel);
	acl_error err = handles_check(cl, bin);

	if (err || !kernel)
		return err ? err : ACL_INVALID_ARG;
	err = compiler_end(cl, listing_store(compiler_begin(cl), bif, name), nullptr);
	return err ?: pass_text_to_callback(symbol_kind_find(bif, SYMBOL_LISTING, name), out);
}

acl_error aclDisassemble(aclCompiler *cl, aclBinary *bin, const char *kernel, aclLogFunction out)
{
	acl_error err = compiler_disassemble(cl, bin, kernel, out);

	if (err)
		return err;
	return pass_text_to_callback(
		representation_find_hsail_text(binary_get_bif(bin), undecorate_name(kernel)), out);
}
