/* Fuzzes the BRIG front end, for both back ends. What it accepts must become valid IR. */
#include <stdlib.h>

#include "worker/llvm/job.h"

/* `job` has a target and a back end. It keeps its target machine for the next input. */
static void translate_for_target(struct job *job, struct span input)
{
	struct buffer log = {};

	job->chip = target_get_chip(&job->target);
	job->options.level = '0';
	job->machine = job->machine ?: check_allocation(job->backend->create_machine(job));
	job->module = nullptr;
	job_redirect_log(&log);
	job_create_context(job);
	if (brig_translate_to_ir(job, input, nullptr) == ACL_INVALID_BITCODE) {
		job_redirect_log(nullptr);
		job_log("%s", log.data);
		abort();
	}
	LLVMContextDispose(job->context);
	job_redirect_log(nullptr);
	buffer_free(&log);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct job gpu_job = { .backend = &amdgpu_backend };
	static struct job cpu_job = { .backend = &x86_backend };
	struct span input = { (const char *)data, size };

	gpu_job.target = target_make(aclHSAIL64, 1);
	cpu_job.target = target_make(aclX64, 1);
	translate_for_target(&gpu_job, input);
	translate_for_target(&cpu_job, input);
	return 0;
}
