#include "soft/shm/fabric.h"

#include "soft/base/clock.h"
#include "soft/base/explain.h"
#include "soft/shm/block.h"
#include "soft/shm/node_bitmap.h"

#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

constexpr uint64_t MAX_FILE_SIZE = (uint64_t)SHM_MAX_BLOCKS * SHM_BLOCK_SIZE;
constexpr size_t TABLE_SIZE = (size_t)FIRST_POOL_BLOCK * SHM_BLOCK_SIZE;

/* A 32-bit program maps only the start of the file, from which blocks are allocated first. */
constexpr uint64_t MAX_MAPPING_SIZE = sizeof(void *) < 8 ? 512 << 20 : MAX_FILE_SIZE;

/* Optional blocks may occupy this fraction of the file system, and the mapping of RLIMIT_AS. */
enum { OPTIONAL_BLOCK_DIVISOR = 12, ADDRESS_SPACE_DIVISOR = 8 };

/* Returns 0, EAGAIN if another node has the lock, or another errno value. */
static int set_slot_lock(int fd, unsigned int slot, short type)
{
	struct flock lock = { .l_type = type, .l_start = slot, .l_len = 1 };

	return fcntl(fd, F_OFD_SETLK, &lock) ? errno : 0;
}

bool fabric_probe_node(const struct fabric *fabric, uint32_t node_id)
{
	struct shm_node *node = fabric_get_node(fabric, node_id);
	struct flock lock = { .l_type = F_WRLCK, .l_start = get_node_slot(node_id), .l_len = 1 };
	uint32_t no_thread_id = 0;

	if (shm_node_is_alive(node, node_id) && !LOAD(node->liveness_futex) &&
	    node != fabric->self && !fcntl(owned_fd_get(&fabric->file), F_OFD_GETLK, &lock) &&
	    lock.l_type == F_UNLCK && LOAD(node->id) == node_id)
		atomic_compare_exchange_strong(&node->liveness_futex, &no_thread_id,
					       FUTEX_OWNER_DIED);
	return shm_node_is_alive(node, node_id);
}

void fabric_retire_qp_context(const struct fabric *fabric, struct qp_context *context)
{
	struct shm_port *port =
		&fabric->table->ports[LOAD(context->device_index) % SOFT_MAX_DEVICES];

	STORE(context->qp_num, 0);
	for (int i = 0; i < TRAFFIC_COUNTER_COUNT; i++)
		port->counters[i] += atomic_exchange(&context->counters[i], 0);
}

/* It also unlinks the blocks, which another node may use as soon as they are released. */
static void retire_qp_contexts(struct fabric *fabric, struct shm_node *node)
{
	for (size_t i = 0; i < ARRAY_SIZE(node->qp_blocks); i++) {
		struct qp_context *contexts = block_get_address(fabric, LOAD(node->qp_blocks[i]));

		for (size_t j = 0; contexts && j < QP_CONTEXTS_PER_BLOCK; j++)
			if (LOAD(contexts[j].qp_num))
				fabric_retire_qp_context(fabric, &contexts[j]);
		STORE(node->qp_blocks[i], 0);
	}
}

/* The caller has the slot's lock. The node's blocks become unowned. */
static void clear_slot(struct fabric *fabric, unsigned int slot)
{
	struct fabric_table *table = fabric->table;
	struct shm_node *node = &table->nodes[slot];

	STORE(node->liveness_futex, FUTEX_OWNER_DIED);
	retire_qp_contexts(fabric, node);
	for (size_t i = 0; i < ARRAY_SIZE(node->mkey_blocks); i++)
		STORE(node->mkey_blocks[i], 0);
	for (size_t i = 0; i < CMA_SLOT_COUNT; i++)
		STORE(node->cma_slots[i].sequence, 0);
	for (size_t i = 0; i < MCAST_BUCKET_COUNT; i++)
		node_bitmap_remove(&table->mcast_members[i], slot);
	for (size_t i = 0; i < XRC_DOMAIN_COUNT; i++)
		node_bitmap_remove(&table->xrc_domains[i].references, slot);
	for (size_t i = 0; i < XRC_QP_COUNT; i++)
		node_bitmap_remove(&table->xrc_qps[i].references, slot);
	STORE(node->id, 0);
}

/* A slot's lock is available only once no thread of its node can run again. */
static void reap_dead_nodes(struct fabric *fabric)
{
	int fd = owned_fd_get(&fabric->file);

	for (unsigned int slot = 1; slot < XRC_QP_SLOT; slot++) {
		const struct shm_node *node = &fabric->table->nodes[slot];

		if (node == fabric->self || !LOAD(node->id) || set_slot_lock(fd, slot, F_WRLCK))
			continue;
		clear_slot(fabric, slot);
		set_slot_lock(fd, slot, F_UNLCK);
	}
	block_release_unowned(fabric);
}

static void publish_node(struct fabric *fabric, uint32_t node_id)
{
	struct shm_node *node = fabric_get_node(fabric, node_id);

	if (LOAD(node->id))
		clear_slot(fabric, get_node_slot(node_id));
	fabric->self = node;
	fabric->node_id = node_id;
	node->pid = getpid();
	prctl(PR_GET_NAME, node->command);
	STORE(node->is_cma_paused, false);
	STORE(node->doorbell.has_sleeping_pollers, false);
	STORE(node->liveness_futex, 0);
	STORE(node->id, node_id);
}

/*
 * Slots are allocated round-robin, so that a dead node's QP numbers stay unused for long. The first
 * is arbitrary, so that two fabrics are unlikely to have the same QP numbers.
 */
static int allocate_slot(struct fabric *fabric)
{
	uint32_t no_node_id = 0;

	atomic_compare_exchange_strong(&fabric->table->last_node_id, &no_node_id,
				       (uint16_t)(get_time_ns() / NS_PER_US));
	for (int attempt = 0; attempt < 2 * NODE_SLOT_COUNT; attempt++) {
		uint32_t node_id = ++fabric->table->last_node_id;
		unsigned int slot = get_node_slot(node_id);
		int err = slot && slot != XRC_QP_SLOT
				  ? set_slot_lock(fabric->file.fd, slot, F_WRLCK)
				  : EAGAIN;

		if (!err)
			publish_node(fabric, node_id);
		if (err != EAGAIN)
			return err;
	}
	return EUSERS;
}

static uint64_t get_resource_limit(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY ? UINT64_MAX
									      : limit.rlim_cur;
}

/* Extends the file, never past RLIMIT_FSIZE, which would raise SIGXFSZ, and never shrinks it. */
static int extend_file(int fd, uint64_t *file_size)
{
	uint64_t size_limit = get_resource_limit(RLIMIT_FSIZE);
	struct stat status;

	size_limit = MIN(size_limit, MAX_FILE_SIZE);
	if (size_limit <= TABLE_SIZE)
		return EFBIG;
	// NOLINTNEXTLINE(*StdCLibraryFunctions): open_file() has succeeded
	if (fstat(fd, &status))
		return errno;
	*file_size = MAX((uint64_t)status.st_size, size_limit);
	if ((uint64_t)status.st_size < size_limit &&
	    TEMP_FAILURE_RETRY(fallocate(fd, 0, size_limit - 1, 1)))
		return errno;
	return TEMP_FAILURE_RETRY(fallocate(fd, 0, 0, TABLE_SIZE)) ? errno : 0;
}

/*
 * mlockall(MCL_FUTURE) would populate a new mapping and charge it to RLIMIT_MEMLOCK, so this
 * unlocks a small one and then grows it. Unused blocks stay PROT_NONE, which a later mlockall()
 * skips.
 */
static int map_file(struct fabric *fabric, size_t size)
{
	size_t page_size = getpagesize();
	void *page = mmap(nullptr, page_size, PROT_NONE, MAP_SHARED, fabric->file.fd, 0), *mapping;
	int err;

	if (page == MAP_FAILED)
		return errno;
	munlock(page, page_size);
	mapping = mremap(page, page_size, size, MREMAP_MAYMOVE);
	if (mapping == MAP_FAILED) {
		err = errno;
		munmap(page, page_size);
		return err;
	}
	fabric->table = mapping;
	fabric->block_count = size / SHM_BLOCK_SIZE;
	if (madvise(mapping, size, MADV_DONTFORK) || madvise(mapping, size, MADV_DONTDUMP) ||
	    mprotect(mapping, TABLE_SIZE, PROT_READ | PROT_WRITE))
		return errno;
	return 0;
}

static int attach_file(struct fabric *fabric)
{
	uint64_t size = 0, address_space = get_resource_limit(RLIMIT_AS) / ADDRESS_SPACE_DIVISOR;
	int err = extend_file(fabric->file.fd, &size);
	struct statvfs file_system;

	if (err)
		return err == ENOSPC ? ENOMEM : err;
	if (fstatvfs(fabric->file.fd, &file_system))
		return errno;
	size = MIN(MIN(size, MAX_MAPPING_SIZE), MAX(address_space, TABLE_SIZE));
	fabric->optional_block_limit =
		MIN((uint64_t)file_system.f_blocks * file_system.f_frsize ?: size, size) /
		SHM_BLOCK_SIZE / OPTIONAL_BLOCK_DIVISOR;
	return map_file(fabric, size - size % SHM_BLOCK_SIZE);
}

/* With O_APPEND, output that another thread sends to a closed stdout cannot damage the table. */
static int open_file(struct fabric *fabric)
{
	int directory_fd, err = soft_directory_lock_shared(fabric->path, &directory_fd);

	if (err)
		return err;
	fabric->file = owned_fd_adopt(fd_move_above_stderr(
		openat(directory_fd, FABRIC_FILE_NAME,
		       O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)));
	if (fabric->file.fd < 0 || TEMP_FAILURE_RETRY(flock(fabric->file.fd, LOCK_SH)))
		err = errno;
	close(directory_fd);
	return err;
}

static void explain_join_failure(const char *path, int err)
{
	if (err == EINVAL)
		soft_explain("invalid_fabric_name",
			     "UNDERSTUDY_SOFT_FABRIC takes up to {max} letters, digits, '.', '_' "
			     "and '-'",
			     AS_DECIMAL(max, SOFT_MAX_FABRIC_NAME));
	else if (err == ENOTDIR || err == ENOENT)
		soft_explain("invalid_directory",
			     "cannot join {path}: UNDERSTUDY_SOFT_DIRECTORY must be the absolute "
			     "path of an existing directory",
			     AS_TEXT(path, path));
	else if (err == EACCES)
		soft_explain_with_remedy("fabric_not_private",
					 "cannot join {path}: it must be a directory that belongs "
					 "to this user alone",
					 "set UNDERSTUDY_SOFT_FABRIC to use another",
					 AS_TEXT(path, path));
	else if (err == EUSERS)
		soft_explain("fabric_full", "cannot join {path}: it already has {max} processes",
			     AS_TEXT(path, path), AS_DECIMAL(max, XRC_QP_SLOT - 1));
	else if (err == ENOMEM)
		soft_explain("join_out_of_memory",
			     "cannot join {path}: its file system or memory is full",
			     AS_TEXT(path, path));
	else
		soft_explain("join_failed", "cannot join {path}: {error}", AS_TEXT(path, path),
			     AS_TEXT(error, strerrordesc_np(err)));
}

int fabric_join(struct fabric *fabric)
{
	int err = soft_directory_get_path(fabric->path);

	fabric->file = (struct owned_fd)OWNED_FD_NONE;
	if (!err) {
		soft_directory_remove_unused_siblings(fabric->path);
		err = open_file(fabric) ?: attach_file(fabric) ?: allocate_slot(fabric);
		if (err)
			fabric_leave(fabric);
	}
	if (err)
		explain_join_failure(fabric->path, err);
	else
		reap_dead_nodes(fabric);
	return err;
}

void fabric_leave(struct fabric *fabric)
{
	if (fabric->self) {
		retire_qp_contexts(fabric, fabric->self);
		reap_dead_nodes(fabric);
		block_release_own(fabric);
		clear_slot(fabric, get_node_slot(fabric->node_id));
	}
	if (fabric->table)
		munmap(fabric->table, (size_t)fabric->block_count * SHM_BLOCK_SIZE);
	owned_fd_close(&fabric->file);
	soft_directory_try_remove(fabric->path);
}

void fabric_unlink_if_last(struct fabric *fabric)
{
	if (!flock(owned_fd_get(&fabric->file), LOCK_UN))
		soft_directory_try_remove(fabric->path);
}

void fabric_detach_after_fork(struct fabric *fabric)
{
	owned_fd_close(&fabric->file);
}
