/* Prints the path of the libibverbs that the dynamic loader selected. */
#include <dlfcn.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
	char path[4096];
	Dl_info library;

	if (!dladdr(ibv_node_type_str(IBV_NODE_CA), &library) || !realpath(library.dli_fname, path))
		return EXIT_FAILURE;
	return puts(path) < 0;
}
