#include "soft/cm/segment.h"

#include <internal/util.h>

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BOOT_ID_LENGTH = 36 };

#define DESCRIBE_ARRAY(mapping, member)                                           \
	((struct cm_array){ (char *)(mapping) + offsetof(struct cm_file, member), \
			    sizeof(((struct cm_file *)nullptr)->member[0]),       \
			    ARRAY_SIZE(((struct cm_file *)nullptr)->member) })

/* The kernel adds 0 to the page's first word, and fails with EFAULT if it cannot allocate it. */
static bool allocate_page(void *page)
{
	uint32_t unused_futex = 0;

	return syscall(SYS_futex, &unused_futex, FUTEX_WAKE_OP_PRIVATE, 0, nullptr, page,
		       FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

void *cm_array_get(struct cm_array *array, size_t index)
{
	size_t page_size = getpagesize();

	if (index >= array->capacity)
		return nullptr;
	while (array->accessible_size < (index + 1) * array->element_size) {
		char *page = array->base + array->accessible_size;

		if (mprotect(page, page_size, PROT_READ | PROT_WRITE) || !allocate_page(page))
			return nullptr;
		array->accessible_size += page_size;
	}
	return array->base + index * array->element_size;
}

void cm_segment_get_file_name(char name[static CM_FILE_NAME_SIZE])
{
	int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
	char boot_id[BOOT_ID_LENGTH];
	ssize_t length = fd < 0 ? 0 : read(fd, boot_id, sizeof(boot_id));

	snprintf(name, CM_FILE_NAME_SIZE, CM_FILE_PREFIX "%.*s", (int)MAX(length, 0),
		 length > 0 ? boot_id : "");
	if (fd >= 0)
		close(fd);
}

/* Growing an unlocked page keeps the mapping exempt from mlockall(MCL_FUTURE) and its limit. */
static void *map_unlocked(int fd)
{
	size_t page_size = getpagesize();
	void *page = mmap(nullptr, page_size, PROT_NONE, MAP_SHARED, fd, 0), *mapping;

	if (page == MAP_FAILED)
		return nullptr;
	munlock(page, page_size);
	madvise(page, page_size, MADV_DONTFORK);
	mapping = mremap(page, page_size, sizeof(struct cm_file), MREMAP_MAYMOVE);
	if (mapping != MAP_FAILED)
		return mapping;
	munmap(page, page_size);
	return nullptr;
}

int cm_segment_map(struct cm_segment *segment, int fd)
{
	struct cm_array header;
	struct stat status;
	void *mapping;

	if (fstat(fd, &status))
		return errno;
	if (status.st_size != sizeof(struct cm_file))
		return ENODATA;
	mapping = map_unlocked(fd);
	if (!mapping)
		return ENOMEM;
	header = (struct cm_array){ mapping, sizeof(struct cm_header), 1 };
	*segment = (struct cm_segment){
		.mapping = mapping,
		.header = cm_array_get(&header, 0),
		.processes = DESCRIBE_ARRAY(mapping, processes),
		.bindings = DESCRIBE_ARRAY(mapping, bindings),
		.owners = DESCRIBE_ARRAY(mapping, owners),
		.connections = DESCRIBE_ARRAY(mapping, connections),
	};
	if (segment->header)
		return 0;
	cm_segment_unmap(segment);
	return ENOMEM;
}

void cm_segment_unmap(struct cm_segment *segment)
{
	if (segment->mapping)
		munmap(segment->mapping, sizeof(struct cm_file));
	*segment = (struct cm_segment){};
}

union cm_liveness cm_segment_read_liveness(const struct cm_segment *segment, unsigned int slot)
{
	return (union cm_liveness){ segment->header->liveness[slot] };
}

bool cm_segment_is_alive(const struct cm_segment *segment, cm_token token)
{
	union cm_liveness liveness = cm_segment_read_liveness(segment, token % CM_MAX_PROCESSES);

	return liveness.token == token && liveness.futex & FUTEX_TID_MASK;
}

struct cm_process *cm_segment_get_process(struct cm_segment *segment, cm_token token)
{
	struct cm_process *process;

	if (!cm_segment_is_alive(segment, token))
		return nullptr;
	process = cm_array_get(&segment->processes, token % CM_MAX_PROCESSES);
	return process && process->token == token ? process : nullptr;
}

/* Makes `futex` the calling thread's only robust futex. */
static int set_robust_futex(const void *futex)
{
	static struct robust_list_head head;
	static struct robust_list entry;

	entry.next = &head.list;
	head = (struct robust_list_head){ { &entry }, (uintptr_t)futex - (uintptr_t)&entry };
	return syscall(SYS_set_robust_list, &head, sizeof(head)) ? errno : 0;
}

int cm_segment_claim_slot(struct cm_segment *segment, uint64_t host_id, cm_token *token)
{
	for (unsigned int slot = 0; slot < CM_MAX_PROCESSES; slot++) {
		union cm_liveness previous = cm_segment_read_liveness(segment, slot);
		uint32_t generation = previous.token / CM_MAX_PROCESSES;
		union cm_liveness claimed = { .futex = gettid() };
		struct cm_process *process;
		int err;

		if (previous.futex & FUTEX_TID_MASK)
			continue;
		generation = generation % (UINT32_MAX / CM_MAX_PROCESSES) + 1;
		claimed.token = generation * CM_MAX_PROCESSES + slot;
		process = cm_array_get(&segment->processes, slot);
		err = process ? set_robust_futex(&segment->header->liveness[slot]) : ENOMEM;
		if (err)
			return err;
		if (!atomic_compare_exchange_strong(&segment->header->liveness[slot],
						    &previous.bits, claimed.bits))
			continue;
		process->host_id = host_id;
		process->pid = getpid();
		process->address_count = 0;
		process->is_polled = false;
		process->token = *token = claimed.token;
		return 0;
	}
	return EUSERS;
}
