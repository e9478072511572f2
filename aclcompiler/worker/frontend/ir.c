#include "worker/frontend/ir.h"

#include "worker/frontend/amd_ir.h"
#include "worker/frontend/spir/spir.h"
#include "worker/llvm/module.h"

acl_error ir_add_input(struct job *job, struct span input)
{
	LLVMModuleRef module;
	acl_error err;

	if (amd_ir_is_obsolete_bitcode(input))
		return job_fail(ACL_UNSUPPORTED,
				"the bitcode is from before LLVM 3.0, like that of AMD's drivers "
				"until 2012, "
				"and LLVM no longer reads that format; compile from the source");
	err = module_parse(job, input, &module) ?: module_verify(module);
	if (!err && amd_ir_has_vendor_triple(module))
		err = amd_ir_convert_to_spir(module);
	if (err)
		return err;
	if (span_has_prefix(span_from_string(LLVMGetTarget(module)), "spir"))
		err = spir_retarget_module(job, module) ?: module_verify(module);
	else
		err = module_check_target(job, module);
	return err ?: module_add_input(job, module, 0);
}

acl_error spir_translate_to_ir(struct job *job, struct span input, struct buffer *output)
{
	acl_error err = ir_add_input(job, input);

	return err == ACL_INVALID_BITCODE ? ACL_INVALID_SPIR : err;
}
