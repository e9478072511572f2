#include "soft/shm/block.h"

#include "soft/base/explain.h"
#include "soft/shm/doorbell.h"

#include <string.h>
#include <sys/mman.h>

static void *compute_address(const struct fabric *fabric, uint32_t index)
{
	return (char *)fabric->table + (size_t)index * SHM_BLOCK_SIZE;
}

static uint32_t get_high_water(const struct fabric *fabric)
{
	uint32_t high_water = LOAD(fabric->table->block_high_water);

	return MIN(high_water, fabric->block_count);
}

static uint32_t get_user(const struct fabric *fabric, uint32_t index, enum block_role role)
{
	return LOAD(fabric->table->block_users[index]) >> role;
}

bool block_make_accessible(struct fabric *fabric, uint32_t index)
{
	if (mprotect(compute_address(fabric, index), SHM_BLOCK_SIZE, PROT_READ | PROT_WRITE))
		return false;
	fabric->accessible_blocks[index / 32] |= 1U << index % 32;
	return true;
}

/* Before Linux 5.14, which has no MADV_POPULATE_WRITE, this needs the descriptor. */
static bool populate_block(struct fabric *fabric, uint32_t index)
{
	void *block = block_get_address(fabric, index);

	if (!block ||
	    (madvise(block, SHM_BLOCK_SIZE, MADV_POPULATE_WRITE) &&
	     (errno != EINVAL || fallocate(owned_fd_get(&fabric->file), 0,
					   (off_t)index * SHM_BLOCK_SIZE, SHM_BLOCK_SIZE))))
		return false;
	memset(block, 0, SHM_BLOCK_SIZE);
	return true;
}

static uint32_t reserve_block(const struct fabric *fabric, uint32_t index_limit)
{
	struct fabric_table *table = fabric->table;

	for (uint32_t index = FIRST_POOL_BLOCK; index < index_limit; index++) {
		uint32_t high_water = LOAD(table->block_high_water);
		uint64_t no_users = 0;

		if (LOAD(table->block_users[index]))
			continue;
		while (high_water <= index &&
		       !atomic_compare_exchange_weak(&table->block_high_water, &high_water,
						     index + 1))
			continue;
		if (atomic_compare_exchange_strong(&table->block_users[index], &no_users,
						   fabric->node_id))
			return index;
	}
	return 0;
}

uint32_t block_allocate(struct fabric *fabric, bool is_optional)
{
	uint32_t index = reserve_block(fabric, is_optional ? fabric->optional_block_limit
							   : fabric->block_count);

	if (index && populate_block(fabric, index))
		return index;
	if (index)
		block_release(fabric, index, BLOCK_OWNER);
	if (!is_optional)
		soft_explain_with_remedy(
			"shared_memory_full", "cannot allocate {size} KiB in {path}",
			"enlarge its file system (docker run --shm-size), or set "
			"UNDERSTUDY_SOFT_DIRECTORY to a larger one",
			AS_DECIMAL(size, SHM_BLOCK_SIZE >> 10), AS_TEXT(path, fabric->path));
	return 0;
}

void block_offer(const struct fabric *fabric, uint32_t index, uint32_t receiver_id)
{
	fabric->table->block_users[index] |= (uint64_t)receiver_id << BLOCK_RECEIVER;
}

uint32_t block_find_offered(const struct fabric *fabric, uint32_t index)
{
	for (uint32_t high_water = get_high_water(fabric); index < high_water; index++)
		if (get_user(fabric, index, BLOCK_RECEIVER) == fabric->node_id)
			return index;
	return 0;
}

/* MADV_REMOVE requires a writable mapping that is not locked. */
static void free_pages(struct fabric *fabric, uint32_t index)
{
	void *block = block_get_address(fabric, index);

	if (!block)
		return;
	munlock(block, SHM_BLOCK_SIZE);
	madvise(block, SHM_BLOCK_SIZE, MADV_REMOVE);
}

/* The caller becomes the owner of a block whose last user it removes, until its pages are freed. */
static void remove_user(struct fabric *fabric, uint32_t index, enum block_role role,
			uint32_t node_id)
{
	_Atomic uint64_t *users = &fabric->table->block_users[index];
	uint64_t old_users = LOAD(*users), other_user;

	do {
		if ((uint32_t)(old_users >> role) != node_id)
			return;
		other_user = old_users & ~((uint64_t)UINT32_MAX << role);
	} while (!atomic_compare_exchange_weak(users, &old_users, other_user ?: fabric->node_id));
	if (other_user) {
		doorbell_raise_control_event(
			&fabric_get_node(fabric, other_user | other_user >> 32)->doorbell,
			CONTROL_RINGS_CHANGED);
		return;
	}
	free_pages(fabric, index);
	STORE(*users, 0);
}

void block_release(struct fabric *fabric, uint32_t index, enum block_role role)
{
	remove_user(fabric, index, role, fabric->node_id);
}

void block_release_own(struct fabric *fabric)
{
	for (uint32_t index = FIRST_POOL_BLOCK; index < get_high_water(fabric); index++) {
		block_release(fabric, index, BLOCK_RECEIVER);
		block_release(fabric, index, BLOCK_OWNER);
	}
}

static void release_if_unowned(struct fabric *fabric, uint32_t index, enum block_role role)
{
	uint32_t node_id = get_user(fabric, index, role);

	if (node_id && LOAD(fabric_get_node(fabric, node_id)->id) != node_id)
		remove_user(fabric, index, role, node_id);
}

void block_release_unowned(struct fabric *fabric)
{
	for (uint32_t index = FIRST_POOL_BLOCK; index < get_high_water(fabric); index++) {
		release_if_unowned(fabric, index, BLOCK_RECEIVER);
		release_if_unowned(fabric, index, BLOCK_OWNER);
	}
}
