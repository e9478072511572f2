/* The calls that report kernels' use of registers and memory. */
#include "bif/statistics.h"

#include "api/handles.h"
#include "bif/symbol_kinds.h"

acl_error aclInsertKernelStatistics(aclCompiler *cl, aclBinary *bin)
{
	struct bif *bif = binary_get_bif(bin);
	acl_error err = handles_check(cl, bin);
	struct buffer records = {};

	if (err)
		return err;
	if (!chip_get_generation(target_get_chip(&bif->target)))
		return ACL_UNSUPPORTED;
	if (!bif_get_section(bif, aclTEXT))
		return ACL_INVALID_SECTION;
	for (struct kernel_cursor kernel = {}; !err && bif_next_kernel(bif, &kernel);) {
		struct kernel_code code = {};

		err = statistics_load(bif, kernel.name, &code);
		buffer_add(&records, SPAN_OF(code.stats));
	}
	err = err ?: buffer_get_error(&records);
	if (!err)
		err = symbol_kind_set(bif, SYMBOL_STATISTICS, (struct span){},
				      buffer_get_span(&records));
	buffer_free(&records);
	return err;
}

void aclGetKstatsSI(const void *shader, aclKernelStats *stats)
{
	if (stats)
		*stats = shader ? statistics_from_header((struct span){ shader, CODE_HEADER_SIZE })
				: (aclKernelStats){};
}
