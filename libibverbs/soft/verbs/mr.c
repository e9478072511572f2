/* Protection domains, memory regions and memory windows. */
#include "soft/verbs/verbs.h"

#include <sys/mman.h>

struct mr {
	struct verbs_mr verbs;
	struct mkey mkey;
};

struct mw {
	struct ibv_mw verbs;
	struct mkey mkey;
};

static struct ibv_pd *alloc_pd(struct ibv_context *verbs_context)
{
	static atomic_uint last_handle; /* continues in a forked child, which may use earlier PDs */
	struct soft_context *context = to_soft_context(verbs_context);
	struct pd *pd;

	if (begin_create_verb(verbs_context))
		return nullptr;
	pd = calloc(1, sizeof(*pd));
	if (!pd)
		return end_create_verb(ENOMEM, nullptr, nullptr);
	pd->verbs.handle = ++last_handle;
	return end_create_verb(object_register(context, OBJECT_PD, &pd->object, pd), pd,
			       &pd->verbs);
}

static int dealloc_pd(struct ibv_pd *pd)
{
	struct soft_context *context = to_soft_context(pd->context);
	int err;

	if (control_verb_enter(to_pd(pd)->object.node))
		return 0;
	err = object_remove(context, OBJECT_PD, &to_pd(pd)->object);
	if (!err)
		free(to_pd(pd));
	return end_control_verb(err);
}

static int check_access_flags(unsigned int access)
{
	if (access & ~(IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS | IBV_ACCESS_MW_BIND |
		       IBV_ACCESS_ZERO_BASED | IBV_ACCESS_HUGETLB))
		return access < IBV_ACCESS_FLUSH_PERSISTENT << 1 ? EOPNOTSUPP : EINVAL;
	/* IBTA volume 1, 10.6.3.2 */
	if (access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC) &&
	    !(access & IBV_ACCESS_LOCAL_WRITE))
		return EINVAL;
	return 0;
}

/* Faults the pages in, as pinning would. Before Linux 5.14, it only detects holes. */
static int populate_pages(const struct mkey_context *context)
{
	uintptr_t start = context->address & -(uintptr_t)getpagesize();
	size_t size = context->address - start + context->length;
	int advice =
		context->access & IBV_ACCESS_LOCAL_WRITE ? MADV_POPULATE_WRITE : MADV_POPULATE_READ;

	if (!madvise((void *)start, size, advice))
		return 0;
	return !madvise((void *)start, 0, advice) || msync((void *)start, size, MS_ASYNC) ? EFAULT
											  : 0;
}

static int init_mkey_context(struct mkey_context *context, const struct ibv_pd *pd, void *addr,
			     size_t length, uint64_t iova, unsigned int access)
{
	*context = (struct mkey_context){ access & IBV_ACCESS_ZERO_BASED ? 0 : iova, length,
					  (uintptr_t)addr, pd->handle, access };
	if (!length || context->length > MAX_MR_SIZE || (uintptr_t)addr + length < length ||
	    iova + length < length)
		return EINVAL;
	return check_access_flags(access) ?: populate_pages(context);
}

/* The key stays invalid. */
static int register_mkey(struct ibv_pd *pd, enum object_type type, struct mkey *mkey,
			 void *verbs_object)
{
	struct soft_context *context = to_soft_context(pd->context);
	int err;

	mkey->object.parents[0] = &to_pd(pd)->object;
	err = object_register(context, type, &mkey->object, verbs_object);
	if (err)
		return err;
	err = node_allocate_mkey(context->node, &mkey->key);
	if (err)
		object_remove(context, type, &mkey->object);
	else
		id_table_set(&context->node->mkeys, get_mkey_index(mkey->key), mkey);
	return err;
}

static void watch_region(struct mkey *region)
{
	memory_watch_add(&region->watch, region->context.address, region->context.length,
			 region->published ? &region->published->key : nullptr);
}

/* A peer may copy directly only if an unmapping revokes the key at once. */
static void validate_region(struct mkey *region)
{
	STORE(region->valid_key, region->key);
	if (!region->published || !(region->context.access & REMOTE_ACCESS) ||
	    region->watch.method != WATCH_EVENTS)
		return;
	region->published->context = region->context;
	region->published->key = region->key;
	if (region->watch.unmapped_end)
		region->published->key = 0;
}

static void invalidate_region(struct mkey *region)
{
	STORE(region->valid_key, 0);
	if (region->published)
		region->published->key = 0;
}

static void wait_for_accesses(const struct soft_node *node, const struct mkey *region)
{
	rcu_synchronize();
	if (region->context.access & REMOTE_ACCESS)
		cma_cancel_copies(&node->fabric, 0, region->key);
}

static struct ibv_mr *reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
			     int access)
{
	struct mr *mr;
	int err;

	/* An adapter translates whole pages, so the kernel rejects this for every device. */
	if ((iova ^ (uintptr_t)addr) & (getpagesize() - 1))
		return set_errno_and_return_null(EINVAL);
	if (begin_create_verb(pd->context))
		return nullptr;
	mr = calloc(1, sizeof(*mr));
	if (!mr)
		return end_create_verb(ENOMEM, nullptr, nullptr);
	mr->mkey.region = &mr->mkey;
	err = init_mkey_context(&mr->mkey.context, pd, addr, length, iova, access)
		      ?: register_mkey(pd, OBJECT_MR, &mr->mkey, mr);
	if (!err) {
		struct soft_node *node = mr->mkey.object.node;

		mr->mkey.published =
			node->uses_cma ? node_allocate_shm_mkey(node, mr->mkey.key) : nullptr;
		watch_region(&mr->mkey);
		validate_region(&mr->mkey);
		mr->verbs.access = access;
		mr->verbs.mr.lkey = mr->verbs.mr.rkey = mr->mkey.key;
		mr->verbs.mr.handle = get_mkey_index(mr->mkey.key);
	}
	return end_create_verb(err, mr, &mr->verbs.mr);
}

static int change_region(struct mr *mr, struct ibv_pd *pd, const struct mkey_context *context,
			 bool is_moved)
{
	struct mkey *region = &mr->mkey;

	if (!object_block_references(&region->object))
		return EBUSY;
	invalidate_region(region);
	wait_for_accesses(get_soft_node(pd->context), region);
	object_release_parents(&region->object);
	region->object.parents[0] = &to_pd(pd)->object;
	to_pd(pd)->object.reference_count++;
	region->context = *context;
	mr->verbs.access = context->access;
	if (is_moved) {
		memory_watch_remove(&region->watch);
		watch_region(region);
	}
	region->object.reference_count = 0;
	validate_region(region);
	return 0;
}

static int rereg_mr(struct ibv_mr *verbs_mr, int flags, struct ibv_pd *pd, void *addr,
		    size_t length, int access)
{
	struct mr *mr = container_of(verbs_mr, struct mr, verbs.mr);
	bool is_moved = flags & IBV_REREG_MR_CHANGE_TRANSLATION;
	struct mkey_context context;
	int err;

	if (!(flags & IBV_REREG_MR_CHANGE_PD))
		pd = verbs_mr->pd;
	if (!pd || pd->context != verbs_mr->context)
		return set_errno_and_return(EINVAL);
	err = begin_control_verb(mr->mkey.object.node);
	if (err)
		return err;
	err = init_mkey_context(&context, pd, is_moved ? addr : verbs_mr->addr,
				is_moved ? length : verbs_mr->length,
				is_moved ? (uintptr_t)addr : mr->mkey.context.iova,
				flags & IBV_REREG_MR_CHANGE_ACCESS
					? access & ~IBV_ACCESS_OPTIONAL_RANGE
					: mr->verbs.access);
	return end_control_verb(err ?: change_region(mr, pd, &context, is_moved));
}

static int destroy_mkey(struct soft_context *context, enum object_type type, struct mkey *mkey)
{
	int err = control_verb_enter(mkey->object.node);

	if (err) {
		if (err == EDEADLK)
			invalidate_region(mkey);
		return 0;
	}
	err = object_remove(context, type, &mkey->object);
	if (err)
		return end_control_verb(err);
	id_table_set(&context->node->mkeys, get_mkey_index(mkey->key), nullptr);
	if (type == OBJECT_MR) {
		invalidate_region(mkey);
		wait_for_accesses(context->node, mkey);
		memory_watch_remove(&mkey->watch);
	} else {
		rcu_synchronize();
		mkey_unbind_window(mkey);
	}
	node_free_mkey(context->node, mkey->key);
	free(mkey->object.verbs_object);
	return end_control_verb(0);
}

static int dereg_mr(struct ibv_mr *mr)
{
	return destroy_mkey(to_soft_context(mr->context), OBJECT_MR,
			    &container_of(mr, struct mr, verbs.mr)->mkey);
}

static struct ibv_mw *alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	struct mw *mw;
	int err;

	if (type != IBV_MW_TYPE_1 && type != IBV_MW_TYPE_2)
		return set_errno_and_return_null(soft_reject(EINVAL, "invalid_mw_type",
							     "an MW's type is {type}, not 1 or 2",
							     AS_DECIMAL(type, type)));
	if (begin_create_verb(pd->context))
		return nullptr;
	mw = calloc(1, sizeof(*mw));
	if (!mw)
		return end_create_verb(ENOMEM, nullptr, nullptr);
	mw->mkey.mw_type = type;
	mw->mkey.context.pd_handle = pd->handle;
	err = register_mkey(pd, OBJECT_MW, &mw->mkey, mw);
	mw->verbs = (struct ibv_mw){ pd->context, pd, mw->mkey.key, get_mkey_index(mw->mkey.key),
				     type };
	return end_create_verb(err, mw, &mw->verbs);
}

static int dealloc_mw(struct ibv_mw *mw)
{
	return destroy_mkey(to_soft_context(mw->context), OBJECT_MW,
			    &container_of(mw, struct mw, verbs)->mkey);
}

const struct provider_ops soft_memory_ops = {
	.alloc_pd = alloc_pd,
	.dealloc_pd = dealloc_pd,
	.reg_mr = reg_mr,
	.rereg_mr = rereg_mr,
	.dereg_mr = dereg_mr,
	.alloc_mw = alloc_mw,
	.dealloc_mw = dealloc_mw,
};
