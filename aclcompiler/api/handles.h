/* The private state of the public handles. */
#ifndef API_HANDLES_H
#define API_HANDLES_H

#include <pthread.h>

#include "acl/acl.h"
#include "driver/session.h"

struct compiler {
	aclCompiler handle;
	aclCompilerOptions options;
	pthread_mutex_t lock; /* held while the session works */
	struct session session;
};

/* Each returns null for an invalid handle. */
struct compiler *compiler_from_handle(aclCompiler *cl);
struct bif *binary_get_bif(const aclBinary *bin);

/* The error for a bad compiler, else for a bad binary. */
acl_error handles_check(aclCompiler *cl, const aclBinary *bin);

/* Work that may write a log goes between these two. The second publishes it, and returns `err`. */
struct session *compiler_begin(aclCompiler *cl);
acl_error compiler_end(aclCompiler *cl, acl_error err, aclLogFunction log);

/* aclDisassemble() without its second call of `out`, for the HSAIL text. */
acl_error compiler_disassemble(aclCompiler *cl, aclBinary *bin, const char *kernel,
			       aclLogFunction out);

/* Makes it a binary for another chip, and drops any code. False if there is no such chip. */
bool binary_retarget(aclBinary *bin, aclTargetInfo target);
/* The member lies elsewhere in each layout. */
aclDevCaps *binary_get_caps(const aclBinary *bin);

/* Ends a call that returns borrowed bytes. A null span with no error means out of memory. */
const void *return_borrowed_bytes(acl_error result, struct span bytes, size_t *size,
				  acl_error *err);

/* Fills in the table's jitOI members. */
void jit_fill_loader(aclCLLoader *loader);

/* Stores `err` in a non-null `out`, and returns whether it is ACL_SUCCESS. */
static inline bool report_status(acl_error *out, acl_error err)
{
	if (out)
		*out = err;
	return !err;
}

#endif
