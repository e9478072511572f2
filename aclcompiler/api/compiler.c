/* The compiler handle and its log. */
#include <stdlib.h>

#include "acl/oclTypes.h"
#include "api/handles.h"
#include "internal/util.h"

#define LOADER(type) .struct_size = sizeof(type), .isBuiltin = true

static const aclCompiler default_handle = {
	.struct_size = sizeof(aclCompiler),
	.clAPI = { LOADER(aclCLLoader), .compile = aclCompile, .link = aclLink,
		   .getLog = aclGetCompilerLog, .retrieveType = aclRetrieveType,
		   .setType = aclSetType, .convertType = aclConvertType,
		   .disassemble = aclDisassemble, .devBinary = aclGetDeviceBinary,
		   .insSec = aclInsertSection, .extSec = aclExtractSection,
		   .remSec = aclRemoveSection, .insSym = aclInsertSymbol,
		   .extSym = aclExtractSymbol, .remSym = aclRemoveSymbol, .getInfo = aclQueryInfo,
		   .addDbg = aclDbgAddArgument, .removeDbg = aclDbgRemoveArgument },
	.feAPI = { LOADER(aclFELoader) },
	.optAPI = { LOADER(aclOptLoader) },
	.linkAPI = { LOADER(aclLinkLoader) },
	.cgAPI = { LOADER(aclCGLoader) },
	.beAPI = { LOADER(aclBELoader) },
	.scAPI = { LOADER(aclSCLoader) },
};

struct compiler *compiler_from_handle(aclCompiler *cl)
{
	return cl && cl->struct_size == sizeof(*cl) ? container_of(cl, struct compiler, handle)
						    : nullptr;
}

acl_error handles_check(aclCompiler *cl, const aclBinary *bin)
{
	if (!compiler_from_handle(cl))
		return ACL_INVALID_COMPILER;
	return binary_get_bif(bin) ? ACL_SUCCESS : ACL_INVALID_BINARY;
}

static acl_error create_compiler(const aclCompilerOptions *input, struct compiler **out)
{
	aclCompilerOptions options = { .struct_size = sizeof(options),
				       .alloc = malloc,
				       .dealloc = free };
	struct compiler *compiler;

	if (input && input->struct_size != sizeof(*input) &&
	    input->struct_size != sizeof(aclCompilerOptions_0_8))
		return ACL_INVALID_ARG;
	if (input && input->struct_size == sizeof(*input)) {
		options.alloc = input->alloc ? input->alloc : malloc;
		options.dealloc = input->dealloc ? input->dealloc : free;
	}
	compiler = options.alloc(sizeof(*compiler));
	if (!compiler)
		return ACL_OUT_OF_MEM;
	*compiler = (struct compiler){ default_handle, options, PTHREAD_MUTEX_INITIALIZER };
	compiler->handle.alloc = options.alloc;
	compiler->handle.dealloc = options.dealloc;
	compiler->handle.opts = &compiler->options;
	jit_fill_loader(&compiler->handle.clAPI);
	*out = compiler;
	return ACL_SUCCESS;
}

aclCompiler *aclCompilerInit(aclCompilerOptions *opts, acl_error *err)
{
	struct compiler *compiler = nullptr;

	return report_status(err, create_compiler(opts, &compiler)) ? &compiler->handle : nullptr;
}

/* The log comes from the caller's allocator, since AMD's helper code grows and frees it. */
static void clear_log(aclCompiler *cl)
{
	if (cl->buildLog)
		cl->dealloc(cl->buildLog);
	cl->buildLog = nullptr;
	cl->logSize = 0;
}

acl_error aclCompilerFini(aclCompiler *cl)
{
	struct compiler *compiler = compiler_from_handle(cl);

	if (!compiler)
		return ACL_INVALID_COMPILER;
	worker_stop(&compiler->session.worker);
	clear_log(cl);
	pthread_mutex_destroy(&compiler->lock);
	cl->struct_size = 0;
	cl->dealloc(compiler);
	return ACL_SUCCESS;
}

struct session *compiler_begin(aclCompiler *cl)
{
	struct compiler *compiler = compiler_from_handle(cl);

	pthread_mutex_lock(&compiler->lock);
	return &compiler->session;
}

acl_error compiler_end(aclCompiler *cl, acl_error err, aclLogFunction log)
{
	struct compiler *compiler = compiler_from_handle(cl);
	struct buffer text = compiler->session.log;

	compiler->session.log = (struct buffer){};
	clear_log(cl);
	cl->buildLog = text.size ? cl->alloc(text.size + 1) : nullptr;
	if (cl->buildLog) {
		memcpy(cl->buildLog, text.data, text.size + 1);
		cl->logSize = text.size;
	}
	pthread_mutex_unlock(&compiler->lock);
	if (log && text.size)
		log(text.data, text.size);
	buffer_free(&text);
	return err;
}

const char *aclGetCompilerLog(aclCompiler *cl)
{
	return compiler_from_handle(cl) && cl->buildLog ? cl->buildLog : "";
}

aclCLVersion aclCompilerVersion(aclCompiler *cl, acl_error *err)
{
	return report_status(err, compiler_from_handle(cl) ? ACL_SUCCESS : ACL_INVALID_COMPILER)
		       ? ACL_VERSION_0_8_1
		       : ACL_VERSION_ERROR;
}

uint32_t aclVersionSize(aclCLVersion version, acl_error *err)
{
	static const uint32_t sizes[] = { [ACL_VERSION_0_7] = sizeof(oclCompiler),
					  [ACL_VERSION_0_8] = sizeof(aclCompilerHandle_0_8),
					  [ACL_VERSION_0_8_1] = sizeof(aclCompilerHandle_0_8_1) };
	uint32_t size = (unsigned)version < ARRAY_SIZE(sizes) ? sizes[version] : 0;

	report_status(err, size ? ACL_SUCCESS : ACL_INVALID_ARG);
	return size;
}

int aclLoader_OnLoad(void)
{
	return 0;
}

int aclLoader_OnUnload(void)
{
	return 0;
}

acl_error aclHsaLoader(void)
{
	return ACL_UNSUPPORTED;
}
