/* Finds the virtual memory area (VMA) that prevents the kernel from pinning an address range. */
#include "diagnostics/diagnose.h"

#include <inttypes.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define GPU_MEMORY_REMEDY \
	"register GPU memory with ibv_reg_dmabuf_mr(), or load the GPU's peer-memory module"

/* A line of /proc/self/maps. */
struct vma {
	uintptr_t start, end;
	bool readable, writable, shared;
	uint64_t offset;
	const char *name;
	struct stat file; /* st_mode is 0 unless `name` is the path of an existing file */
};

static struct vma parse_maps_line(char *line)
{
	struct vma vma = { .start = strtoull(line, &line, 16) };

	vma.end = strtoull(line + 1, &line, 16);
	vma.readable = line[1] == 'r';
	vma.writable = line[2] == 'w';
	vma.shared = line[4] == 's';
	vma.offset = strtoull(line + 5, &line, 16);
	for (int skipped_fields = 0; skipped_fields < 2; skipped_fields++) {
		line += strspn(line, " ");
		line += strcspn(line, " \n");
	}
	line[strcspn(line, "\n")] = '\0';
	vma.name = line + strspn(line, " ");
	return vma;
}

static bool is_device_mapping(const struct vma *vma)
{
	static const char *const prefixes[] = { "/sys/", "/dmabuf", "anon_inode:", "[vvar" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(vma->name, prefixes[i], strlen(prefixes[i])))
			return true;
	return S_ISCHR(vma->file.st_mode) && strcmp(vma->name, "/dev/zero") != 0;
}

/* Adds `address`, and `vma_name` unless it is empty, as the value "address". */
static void add_address(struct diagnosis *diagnosis, uintptr_t address, const char *vma_name)
{
	if (*vma_name)
		diagnosis_add_detail(diagnosis, "address", "%#" PRIxPTR " (%.200s)", address,
				     vma_name);
	else
		diagnosis_add_detail(diagnosis, "address", "%#" PRIxPTR, address);
}

/*
 * Checks the part of `vma` from `*address` to `end`. If it cannot be pinned, sets the cause,
 * advances `*address` to the first unusable byte and returns true.
 */
typedef bool vma_check(struct diagnosis *diagnosis, const struct vma *vma, uintptr_t *address,
		       uintptr_t end, bool needs_write);

/* The restrictions of every kernel version. */
static bool check_common_restrictions(struct diagnosis *diagnosis, const struct vma *vma,
				      uintptr_t *address, uintptr_t end, bool needs_write)
{
	uint64_t backed_bytes = roundup((uint64_t)vma->file.st_size, (uint64_t)getpagesize());

	if (is_device_mapping(vma))
		return diagnosis_set_cause(
			diagnosis, "vma_device_memory",
			"address {address} is in a device mapping, which has no pages to pin",
			GPU_MEMORY_REMEDY);
	if (!vma->readable && !vma->writable)
		return diagnosis_set_cause(diagnosis, "vma_no_access",
					   "address {address} is mapped with no access, as guard "
					   "pages and GPU memory are",
					   "check addr and length, " GPU_MEMORY_REMEDY);
	if (!vma->writable && needs_write)
		return diagnosis_set_cause(
			diagnosis, "vma_read_only",
			"address {address} is mapped read-only, and the access flags include write "
			"access",
			"map it with PROT_WRITE, or clear the write access flags");
	backed_bytes -= MIN(backed_bytes, vma->offset);
	if (!S_ISREG(vma->file.st_mode) || end - vma->start <= backed_bytes)
		return false;
	*address = MAX(*address, vma->start + backed_bytes);
	return diagnosis_set_cause(diagnosis, "vma_beyond_eof",
				   "address {address} is beyond the end of the mapped file",
				   "extend the file, or reduce length");
}

/* The restrictions on MAP_SHARED, which depend on the kernel version. */
static bool check_shared_restrictions(struct diagnosis *diagnosis, const struct vma *vma,
				      uintptr_t *address, uintptr_t end, bool needs_write)
{
	struct statfs file_system;

	if (!vma->shared)
		return false;
	if (!vma->writable)
		return diagnosis_set_cause(diagnosis, "vma_shared_read_only",
					   "address {address} is in a shared read-only mapping, "
					   "which older kernels cannot pin even for reading",
					   "map it with PROT_WRITE or MAP_PRIVATE");
	if (!needs_write || !S_ISREG(vma->file.st_mode) || statfs(vma->name, &file_system) ||
	    file_system.f_type == TMPFS_MAGIC || (uint32_t)file_system.f_type == HUGETLBFS_MAGIC)
		return false;
	return diagnosis_set_cause(
		diagnosis, "vma_shared_file",
		"address {address} is in a shared mapping of a disk-backed file, which newer "
		"kernels do not pin for writing",
		"move the file to tmpfs or hugetlbfs, or map it with MAP_PRIVATE");
}

/* Finds the first address in [start, end) that is unmapped or fails `check`, which may be NULL. */
static bool scan_vmas(struct diagnosis *diagnosis, uintptr_t start, uintptr_t end, bool needs_write,
		      vma_check *check)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	bool found = false;
	char *line = nullptr;
	size_t line_capacity = 0;

	if (!maps)
		return false;
	while (!found && start < end && getline(&line, &line_capacity, maps) > 0) {
		struct vma vma = parse_maps_line(line);

		if (vma.end <= start)
			continue;
		if (vma.start > start)
			break;
		// NOLINTNEXTLINE(*.ArrayBound): strspn stays within the line
		if (*vma.name != '/' || stat(vma.name, &vma.file))
			vma.file.st_mode = 0;
		found = check && check(diagnosis, &vma, &start, MIN(end, vma.end), needs_write);
		if (found)
			add_address(diagnosis, start, vma.name);
		start = vma.end;
	}
	free(line);
	fclose(maps);
	if (found || start >= end)
		return found;
	add_address(diagnosis, start, "");
	return diagnosis_set_cause(diagnosis, "address_unmapped", "address {address} is not mapped",
				   "check addr and length");
}

bool diagnose_vmas(struct verb_failure *failure, uintptr_t start, size_t length, bool needs_write)
{
	struct diagnosis *diagnosis = failure->diagnosis;
	uintptr_t end = start + length;

	/* With fork protection, madvise() fails first on an unmapped page, with another errno. */
	if (failure->err != EFAULT)
		return scan_vmas(diagnosis, start, end, needs_write, nullptr);
	return scan_vmas(diagnosis, start, end, needs_write, check_common_restrictions) ||
	       scan_vmas(diagnosis, start, end, needs_write, check_shared_restrictions);
}
