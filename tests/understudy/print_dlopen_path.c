/* Prints the path of the library that dlopen() returns for the name argv[1]. */
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	void *library = dlopen(argv[1], RTLD_NOW);
	struct link_map *map;
	char path[4096];

	if (!library || dlinfo(library, RTLD_DI_LINKMAP, &map) || !realpath(map->l_name, path))
		return EXIT_FAILURE;
	return puts(path) < 0;
}
