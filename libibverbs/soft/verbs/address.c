/* Address handles and multicast groups. */
#include "soft/shm/node_bitmap.h"
#include "soft/verbs/verbs.h"

static struct ibv_ah *create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	struct soft_context *context = to_soft_context(pd->context);
	struct ah *ah;

	if (begin_create_verb(pd->context))
		return nullptr;
	ah = calloc(1, sizeof(*ah));
	if (!ah)
		return end_create_verb(ENOMEM, nullptr, nullptr);
	ah->object.parents[0] = &to_pd(pd)->object;
	return end_create_verb(path_resolve(context, attr, &ah->path)
				       ?: object_register(context, OBJECT_AH, &ah->object, ah),
			       ah, &ah->verbs);
}

static int destroy_ah(struct ibv_ah *verbs_ah)
{
	struct ah *ah = container_of(verbs_ah, struct ah, verbs);
	struct soft_context *context = to_soft_context(verbs_ah->context);

	if (control_verb_enter(ah->object.node))
		return 0;
	object_remove(context, OBJECT_AH, &ah->object);
	free(ah);
	return end_control_verb(0);
}

/* Returns the link to the attachment of `qp`, or the list's end. Counts the group's other QPs. */
static _Atomic(struct mcast_attachment *) *find_attachment(const struct qp *qp, uint64_t group_id,
							   unsigned int *other_count)
{
	_Atomic(struct mcast_attachment *)
		*link = &qp->node->mcast_buckets[group_id % MCAST_BUCKET_COUNT],
		*found_link = nullptr;

	*other_count = 0;
	for (struct mcast_attachment *entry; (entry = LOAD(*link)); link = &entry->next) {
		if (entry->group_id == group_id && entry->qp == qp)
			found_link = link;
		else if (entry->group_id == group_id)
			++*other_count;
	}
	return found_link ?: link;
}

static struct node_bitmap *get_member_nodes(const struct soft_node *node, uint64_t group_id)
{
	return &node->fabric.table->mcast_members[group_id % MCAST_BUCKET_COUNT];
}

static int add_attachment(struct qp *qp, uint64_t group_id)
{
	unsigned int other_count;
	_Atomic(struct mcast_attachment *) *link = find_attachment(qp, group_id, &other_count);
	struct mcast_attachment *attachment;

	if (LOAD(*link))
		return 0;
	if (other_count ? other_count == MAX_MCAST_QP_ATTACH
			: qp->node->mcast_group_count == MAX_MCAST_GROUPS)
		return soft_reject(ENOMEM, "mcast_limit",
				   "a process can join {max_mcast_grp} groups, with "
				   "{max_mcast_qp_attach} QPs in each",
				   AS_DECIMAL(max_mcast_grp, MAX_MCAST_GROUPS),
				   AS_DECIMAL(max_mcast_qp_attach, MAX_MCAST_QP_ATTACH));
	attachment = malloc(sizeof(*attachment));
	if (!attachment)
		return ENOMEM;
	*attachment = (struct mcast_attachment){ .qp = qp, .group_id = group_id };
	STORE(*link, attachment);
	qp->object.reference_count++;
	qp->node->mcast_group_count += !other_count;
	node_bitmap_add(get_member_nodes(qp->node, group_id), node_get_slot(qp->node));
	return 0;
}

static int attach_mcast(struct ibv_qp *verbs_qp, const union ibv_gid *gid, uint16_t lid)
{
	struct qp *qp = to_qp(verbs_qp);
	uint64_t group_id = path_get_mcast_group_id(qp->context, gid, lid);
	int err = begin_control_verb(qp->node);

	if (err)
		return err;
	if (qp->service_type != SERVICE_UD || !group_id)
		return end_control_verb(soft_reject(
			EINVAL, "invalid_mcast_group",
			"ibv_attach_mcast requires a UD QP, a multicast gid, and on InfiniBand a "
			"lid from 0xc000 to 0xfffe, not {lid}",
			AS_HEX(lid, lid)));
	pthread_mutex_lock(&qp->node->control_lock);
	err = add_attachment(qp, group_id);
	pthread_mutex_unlock(&qp->node->control_lock);
	return end_control_verb(err);
}

static int remove_attachment(struct qp *qp, uint64_t group_id)
{
	struct soft_node *node = qp->node;
	_Atomic(struct mcast_attachment *) *link;
	struct mcast_attachment *attachment;
	unsigned int other_count;

	pthread_mutex_lock(&node->control_lock);
	link = find_attachment(qp, group_id, &other_count);
	attachment = LOAD(*link);
	if (attachment) {
		STORE(*link, LOAD(attachment->next));
		node->mcast_group_count -= !other_count;
		if (!LOAD(node->mcast_buckets[group_id % MCAST_BUCKET_COUNT]))
			node_bitmap_remove(get_member_nodes(node, group_id), node_get_slot(node));
	}
	pthread_mutex_unlock(&node->control_lock);
	if (!attachment)
		return soft_reject(EINVAL, "mcast_not_attached",
				   "QP {qp_num} is not attached to that gid and lid",
				   AS_HEX(qp_num, qp->verbs.qp_num));
	rcu_synchronize();
	free(attachment);
	qp->object.reference_count--;
	return 0;
}

static int detach_mcast(struct ibv_qp *verbs_qp, const union ibv_gid *gid, uint16_t lid)
{
	struct qp *qp = to_qp(verbs_qp);

	if (control_verb_enter(qp->node))
		return 0;
	return end_control_verb(
		remove_attachment(qp, path_get_mcast_group_id(qp->context, gid, lid)));
}

/* Returns the ID of a group in `bucket` to which `qp` is attached, or 0. */
static uint64_t find_attached_group(const struct qp *qp, unsigned int bucket)
{
	const struct mcast_attachment *entry;
	uint64_t group_id;

	pthread_mutex_lock(&qp->node->control_lock);
	for (entry = LOAD(qp->node->mcast_buckets[bucket]); entry && entry->qp != qp;)
		entry = LOAD(entry->next);
	group_id = entry ? entry->group_id : 0;
	pthread_mutex_unlock(&qp->node->control_lock);
	return group_id;
}

void mcast_detach_all(struct qp *qp)
{
	for (unsigned int bucket = 0; bucket < MCAST_BUCKET_COUNT && qp->object.reference_count > 0;
	     bucket++)
		for (uint64_t group_id; (group_id = find_attached_group(qp, bucket));)
			remove_attachment(qp, group_id);
}

const struct provider_ops soft_address_ops = {
	.create_ah = create_ah,
	.destroy_ah = destroy_ah,
	.attach_mcast = attach_mcast,
	.detach_mcast = detach_mcast,
};
