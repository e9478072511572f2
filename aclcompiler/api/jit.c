/* The aclJITObjectImage calls. */
#include <stdlib.h>

#include "api/handles.h"
#include "bif/symbol_kinds.h"
#include "driver/listing.h"
#include "jit/image.h"

static acl_error check_arguments(aclCompiler *cl, const void *required)
{
	if (!compiler_from_handle(cl))
		return ACL_INVALID_COMPILER;
	return required ? ACL_SUCCESS : ACL_INVALID_ARG;
}

aclJITObjectImage aclJITObjectImageCopy(aclCompiler *cl, const void *object, size_t size,
					acl_error *err)
{
	struct jit_image *image = nullptr;

	report_status(err, check_arguments(cl, object)
				   ?: compiler_end(cl,
						   jit_load((struct span){ object, size }, &image,
							    &compiler_begin(cl)->log),
						   nullptr));
	return image;
}

/* The object says all that there is to know, so the binary is not needed. */
aclJITObjectImage aclJITObjectImageCreate(aclCompiler *cl, const void *object, size_t size,
					  aclBinary *bin, acl_error *err)
{
	return aclJITObjectImageCopy(cl, object, size, err);
}

acl_error aclJITObjectImageDestroy(aclCompiler *cl, aclJITObjectImage image)
{
	acl_error err = check_arguments(cl, image);

	if (!err)
		jit_unload(image);
	return err;
}

acl_error aclJITObjectImageFinalize(aclCompiler *cl, aclJITObjectImage image)
{
	return check_arguments(cl, image)
		       ?: compiler_end(cl, jit_finalize(image, &compiler_begin(cl)->log), nullptr);
}

size_t aclJITObjectImageSize(aclCompiler *cl, aclJITObjectImage image, acl_error *err)
{
	return report_status(err, check_arguments(cl, image))
		       ? ((struct jit_image *)image)->object.size
		       : 0;
}

const char *aclJITObjectImageData(aclCompiler *cl, aclJITObjectImage image, acl_error *err)
{
	return report_status(err, check_arguments(cl, image))
		       ? ((struct jit_image *)image)->object.data
		       : nullptr;
}

size_t aclJITObjectImageGetGlobalsSize(aclCompiler *cl, aclJITObjectImage image, acl_error *err)
{
	return report_status(err, check_arguments(cl, image))
		       ? ((struct jit_image *)image)->globals_size
		       : 0;
}

acl_error aclJITObjectImageIterateSymbols(aclCompiler *cl, aclJITObjectImage image,
					  aclJITSymbolCallback callback, void *user)
{
	acl_error err = check_arguments(cl, callback ? image : nullptr);

	if (!err)
		jit_visit_symbols(image, callback, user);
	return err;
}

static acl_error disassemble_kernel(struct session *session, const struct jit_image *image,
				    struct span kernel, char **text)
{
	struct bif *bif = bif_new(target_find_device(aclX64, "Generic"), aclBIFVersion31, true);
	acl_error err = bif ? bif_set_section(bif, aclTEXT, buffer_get_span(&image->object))
					?: listing_store(session, bif, kernel)
			    : ACL_OUT_OF_MEM;

	if (!err) {
		struct span listing =
			bif_get_symbol_bytes(symbol_kind_find(bif, SYMBOL_LISTING, kernel));

		*text = strndup(listing.data, listing.size);
		err = *text ? ACL_SUCCESS : ACL_OUT_OF_MEM;
	}
	bif_free(bif);
	return err;
}

char *aclJITObjectImageDisassembleKernel(aclCompiler *cl, constAclJITObjectImage image,
					 const char *kernel, acl_error *err)
{
	char *text = nullptr;

	report_status(err,
		      check_arguments(cl, kernel ? image : nullptr)
			      ?: compiler_end(cl,
					      disassemble_kernel(compiler_begin(cl), image,
								 kernel_undecorate_name(
									 span_from_string(kernel)),
								 &text),
					      nullptr));
	return text;
}

/* The compiler's table has the same calls without the compiler, so each makes one for itself. */
#define WITH_OWN_COMPILER(call, ...)                                     \
	({                                                               \
		aclCompiler *own = aclCompilerInit(nullptr, nullptr);    \
		auto result = aclJITObjectImage##call(own, __VA_ARGS__); \
		aclCompilerFini(own);                                    \
		result;                                                  \
	})

static aclJITObjectImage table_create(const void *object, size_t size, aclBinary *bin,
				      acl_error *err)
{
	return WITH_OWN_COMPILER(Create, object, size, bin, err);
}

static aclJITObjectImage table_copy(const void *object, size_t size, acl_error *err)
{
	return WITH_OWN_COMPILER(Copy, object, size, err);
}

static acl_error table_destroy(aclJITObjectImage image)
{
	return WITH_OWN_COMPILER(Destroy, image);
}

static size_t table_size(aclJITObjectImage image, acl_error *err)
{
	return WITH_OWN_COMPILER(Size, image, err);
}

static const char *table_data(aclJITObjectImage image, acl_error *err)
{
	return WITH_OWN_COMPILER(Data, image, err);
}

static acl_error table_finalize(aclJITObjectImage image)
{
	return WITH_OWN_COMPILER(Finalize, image);
}

static size_t table_globals_size(aclJITObjectImage image, acl_error *err)
{
	return WITH_OWN_COMPILER(GetGlobalsSize, image, err);
}

static acl_error table_iterate(aclJITObjectImage image, aclJITSymbolCallback callback, void *user)
{
	return WITH_OWN_COMPILER(IterateSymbols, image, callback, user);
}

static char *table_disassemble(constAclJITObjectImage image, const char *kernel, acl_error *err)
{
	return WITH_OWN_COMPILER(DisassembleKernel, image, kernel, err);
}

void jit_fill_loader(aclCLLoader *loader)
{
	loader->jitOICreate = table_create;
	loader->jitOICopy = table_copy;
	loader->jitOIDestroy = table_destroy;
	loader->jitOISize = table_size;
	loader->jitOIData = table_data;
	loader->jitOIFinalize = table_finalize;
	loader->jitOIGlobalSize = table_globals_size;
	loader->jitOIIterateSymbols = table_iterate;
	loader->jitOIDisassembleKernel = table_disassemble;
}
