#include "soft/core/mkey.h"

#include "soft/base/explain.h"

static struct mkey *find_mkey(const struct soft_node *node, uint32_t key)
{
	return id_table_get(&node->mkeys, get_mkey_index(key));
}

static struct mkey *find_region(const struct soft_node *node, uint32_t key)
{
	struct mkey *mkey = find_mkey(node, key);

	return mkey && !mkey->mw_type && LOAD(mkey->valid_key) == key ? mkey : nullptr;
}

const char *mkey_get_access_name(unsigned int access)
{
	if (access & IBV_ACCESS_LOCAL_WRITE)
		return "IBV_ACCESS_LOCAL_WRITE";
	if (access & IBV_ACCESS_MW_BIND)
		return "IBV_ACCESS_MW_BIND";
	if (access & IBV_ACCESS_REMOTE_WRITE)
		return "IBV_ACCESS_REMOTE_WRITE";
	return access & IBV_ACCESS_REMOTE_READ ? "IBV_ACCESS_REMOTE_READ"
					       : "IBV_ACCESS_REMOTE_ATOMIC";
}

#define KEY_VALUES(use)                                                         \
	AS_HEX(qp_num, (use).qp_num),                                           \
		AS_TEXT(member, (use).access &REMOTE_ACCESS ? "rkey" : "lkey"), \
		AS_HEX(key, (use).key)

/* `mkey` is NULL if the key is invalid. */
SLOW_PATH static bool explain_denied_access(const struct mkey *mkey, struct mkey_access use)
{
	const struct mkey_context *context = mkey ? &mkey->context : nullptr;

	if (!context)
		return soft_explain("invalid_key",
				    "QP {qp_num}: {member} {key} does not identify a registered MR "
				    "or a bound MW",
				    KEY_VALUES(use));
	if (context->pd_handle != use.pd_handle)
		return soft_explain(
			"key_wrong_pd",
			"QP {qp_num}: {member} {key} belongs to another protection domain",
			KEY_VALUES(use));
	if (context->qp_num && context->qp_num != use.qp_num)
		return soft_explain(
			"key_wrong_qp",
			"QP {qp_num}: {member} {key} is an MW bound to QP {bound_qp_num}",
			KEY_VALUES(use), AS_HEX(bound_qp_num, context->qp_num));
	if (use.access & ~context->access)
		return soft_explain(
			"key_access_denied", "QP {qp_num}: {member} {key} lacks {flag}",
			KEY_VALUES(use),
			AS_TEXT(flag, mkey_get_access_name(use.access & ~context->access)));
	if (!mkey_permits_access(context, &use))
		return soft_explain("key_out_of_range",
				    "QP {qp_num}: {length} bytes at {addr} are outside {member} "
				    "{key}, which has {key_length} bytes at {key_addr}",
				    KEY_VALUES(use), AS_DECIMAL(length, use.length),
				    AS_HEX(addr, use.iova), AS_DECIMAL(key_length, context->length),
				    AS_HEX(key_addr, context->iova));
	return soft_explain_with_remedy("mr_unmapped",
					"QP {qp_num}: the memory of {member} {key} at {addr} was "
					"unmapped after registration",
					"call ibv_dereg_mr before munmap() or free()",
					KEY_VALUES(use), AS_HEX(addr, use.iova));
}

bool mkey_explain_fault(uint32_t qp_num)
{
	return soft_explain_with_remedy(
		"mr_inaccessible", "QP {qp_num}: registered memory is unmapped or protected",
		"call ibv_dereg_mr before munmap(), mprotect() or free()", AS_HEX(qp_num, qp_num));
}

static bool check_access(const struct mkey *mkey, const struct mkey_access *access)
{
	return likely(mkey && mkey_permits_access(&mkey->context, access) &&
		      memory_watch_is_intact(&mkey->region->watch,
					     mkey_translate_iova(&mkey->context, access->iova),
					     access->length)) ||
	       explain_denied_access(mkey, *access);
}

bool mkey_translate_sg_list(const struct soft_node *node, struct mkey_access access,
			    const struct ibv_sge *sg_list, uint32_t offset, uint32_t size,
			    struct iov_list *result)
{
	for (result->count = 0; size; sg_list++) {
		const struct mkey *region;

		if (offset >= sg_list->length) {
			offset -= sg_list->length;
			continue;
		}
		access.key = sg_list->lkey;
		access.iova = sg_list->addr + offset;
		access.length = MIN(size, sg_list->length - offset);
		region = find_region(node, access.key);
		if (!check_access(region, &access))
			return false;
		iov_list_append(result, mkey_translate_iova(&region->context, access.iova),
				access.length, &region->watch);
		offset = 0;
		size -= access.length;
	}
	return true;
}

struct mkey *mkey_begin_remote_access(const struct soft_node *node,
				      const struct mkey_access *access)
{
	struct mkey *mkey = find_mkey(node, access->key);

	if (mkey && mkey->mw_type)
		spinlock_acquire(&mkey->lock);
	if (check_access(mkey && LOAD(mkey->valid_key) == access->key ? mkey : nullptr, access))
		return mkey;
	if (mkey)
		mkey_end_remote_access(mkey);
	return nullptr;
}

void mkey_end_remote_access(struct mkey *mkey)
{
	if (mkey->mw_type)
		spinlock_release(&mkey->lock);
}

void mkey_unbind_window(struct mkey *window)
{
	STORE(window->valid_key, 0);
	if (window->region)
		window->region->object.reference_count--;
	window->region = nullptr;
}

/* IBTA volume 1, 10.6.7.2 */
static bool check_window(const struct mkey *window, uint32_t qp_num, const struct mw_bind *bind)
{
	if (window->mw_type == IBV_MW_TYPE_1)
		return !(bind->access & IBV_ACCESS_ZERO_BASED) ||
		       soft_explain("mw_zero_based",
				    "QP {qp_num}: a type 1 MW cannot be IBV_ACCESS_ZERO_BASED",
				    AS_HEX(qp_num, qp_num));
	if (window->region)
		return soft_explain("mw_still_bound",
				    "QP {qp_num}: the type 2 MW with rkey {rkey} is still bound",
				    AS_HEX(qp_num, qp_num), AS_HEX(rkey, window->key));
	return bind->length ||
	       soft_explain("mw_empty", "QP {qp_num}: a type 2 MW cannot have bind_info.length 0",
			    AS_HEX(qp_num, qp_num));
}

static struct mkey *reference_region(const struct soft_node *node, uint32_t pd_handle,
				     uint32_t qp_num, const struct mw_bind *bind)
{
	bool is_writable = bind->access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC);
	struct mkey *region = find_region(node, bind->mr_key);
	struct mkey_access access = {
		bind->mr_key,  pd_handle,
		qp_num,	       IBV_ACCESS_MW_BIND | (is_writable ? IBV_ACCESS_LOCAL_WRITE : 0),
		bind->address, bind->length,
	};

	if (!check_access(region, &access))
		return nullptr;
	if (object_try_reference(&region->object))
		return region;
	explain_denied_access(nullptr, access);
	return nullptr;
}

static void attach_window(struct mkey *window, struct mkey *region, uint32_t qp_num,
			  const struct mw_bind *bind)
{
	mkey_unbind_window(window);
	/* The program chooses only the low byte of a key. */
	window->key = (window->key & ~0xffU) | (bind->new_key & 0xff);
	if (!region)
		return;
	window->region = region;
	window->context.iova = bind->access & IBV_ACCESS_ZERO_BASED ? 0 : bind->address;
	window->context.length = bind->length;
	window->context.address = mkey_translate_iova(&region->context, bind->address);
	window->context.access = bind->access & REMOTE_ACCESS;
	window->context.qp_num = window->mw_type == IBV_MW_TYPE_2 ? qp_num : 0;
	STORE(window->valid_key, window->key);
}

static struct mkey *lock_window(const struct soft_node *node, uint32_t pd_handle, uint32_t qp_num,
				uint32_t key)
{
	struct mkey *window = find_mkey(node, key);

	if (window && window->mw_type && window->context.pd_handle == pd_handle) {
		spinlock_acquire(&window->lock);
		return window;
	}
	soft_explain("invalid_mw", "QP {qp_num}: rkey {rkey} is not an MW of the QP's PD",
		     AS_HEX(qp_num, qp_num), AS_HEX(rkey, key));
	return nullptr;
}

SLOW_PATH bool mkey_bind_window(const struct soft_node *node, uint32_t pd_handle, uint32_t qp_num,
				const struct mw_bind *bind)
{
	struct mkey *window = lock_window(node, pd_handle, qp_num, bind->mw_key), *region = nullptr;
	bool is_valid;

	if (!window)
		return false;
	is_valid = check_window(window, qp_num, bind);
	if (is_valid && bind->length) {
		region = reference_region(node, pd_handle, qp_num, bind);
		is_valid = region;
	}
	if (is_valid)
		attach_window(window, region, qp_num, bind);
	spinlock_release(&window->lock);
	return is_valid;
}

SLOW_PATH bool mkey_invalidate_window(const struct soft_node *node, uint32_t pd_handle,
				      uint32_t qp_num, uint32_t key, bool is_remote)
{
	struct mkey *window = lock_window(node, pd_handle, qp_num, key);
	bool is_valid;

	if (!window)
		return false;
	is_valid = window->mw_type == IBV_MW_TYPE_2 && LOAD(window->valid_key) == key &&
		   (!is_remote || window->context.qp_num == qp_num);
	if (is_valid)
		mkey_unbind_window(window);
	spinlock_release(&window->lock);
	return is_valid ||
	       soft_explain(
		       "invalid_invalidate_rkey",
		       "QP {qp_num}: invalidate_rkey {rkey} is not a type 2 MW bound to the QP",
		       AS_HEX(qp_num, qp_num), AS_HEX(rkey, key));
}
