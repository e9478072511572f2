#include <complib/cl_debug.h>

#include <stdlib.h>

#include <complib/cl_timer.h>

static cl_status_t start_library(const char *caller)
{
	cl_status_t status = __cl_timer_prov_create();

	if (status)
		printf("%s: failed to create complib (%s)\n", caller, CL_STATUS_MSG(status));
	return status;
}

cl_status_t complib_init_v2(void)
{
	return start_library("__init_v2");
}

void complib_init(void)
{
	if (start_library("__init"))
		exit(1);
}

void complib_exit(void)
{
	__cl_timer_prov_destroy();
}

boolean_t cl_is_debug(void)
{
	return FALSE;
}
