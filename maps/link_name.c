/*
 * NCCL and MVAPICH call dlopen("libibverbs.so"). The dynamic loader matches a preloaded library
 * only by its path and SONAME, so that name would map the original as a second copy. Once a name
 * has resolved to a loaded file, the loader records it as an alias and does not search for it
 * again.
 */
#include <dlfcn.h>
#include <errno.h>

/* The library's DT_RPATH finds LINK_NAME, the unversioned symlink in its own directory. */
[[gnu::constructor]] static void register_link_name(void)
{
	int saved_errno = errno;
	void *library = dlopen(LINK_NAME, RTLD_LAZY | RTLD_NOLOAD);

	if (library)
		dlclose(library);
	else
		dlerror();
	errno = saved_errno;
}
