#include "sys/dso.h"

#include <errno.h>
#include <link.h>

struct dso_query {
	uintptr_t address;
	const char *path;
};

static int match_dso(struct dl_phdr_info *info, size_t size, void *arg)
{
	struct dso_query *query = arg;

	for (int i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &info->dlpi_phdr[i];

		if (segment->p_type == PT_LOAD &&
		    query->address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz)
			query->path = info->dlpi_name;
	}
	return *query->path;
}

/* dladdr() also searches the symbol table, and takes ten times as long. */
const char *dso_find_path(const void *address)
{
	struct dso_query query = { (uintptr_t)address, "" };

	return dl_iterate_phdr(match_dso, &query) ? query.path : program_invocation_name;
}
