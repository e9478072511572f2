/* XRC domains and XRC receive QPs. Both outlive their creator while others have them open. */
#include "soft/shm/node_bitmap.h"
#include "soft/shm/shared_object.h"
#include "soft/verbs/verbs.h"

/* XRC receive QP numbers wrap below this, so that none is the multicast QP's. */
enum { XRC_QP_NUMBER_RANGE = 0x8000 };

/* Takes the fabric's lock first, because waiting for it depends on other processes. */
static int lock_xrc_tables(struct soft_node *node)
{
	int err = shared_object_lock_table(&node->fabric);

	if (!err)
		pthread_mutex_lock(&node->control_lock);
	return err;
}

static void unlock_xrc_tables(struct soft_node *node)
{
	pthread_mutex_unlock(&node->control_lock);
	shared_object_unlock_table(&node->fabric);
}

/* Both need control_lock. `count` is the number of this node's references to `object`. */
static void add_reference(const struct soft_node *node, struct shared_object *object,
			  uint32_t *count)
{
	if (!(*count)++)
		node_bitmap_add(&object->references, node_get_slot(node));
}

static void drop_reference(const struct soft_node *node, struct shared_object *object,
			   uint32_t *count)
{
	if (!--*count)
		node_bitmap_remove(&object->references, node_get_slot(node));
}

/* A domain is named by its file's device and inode, or else by its handle and its creator. */
static int make_domain_name(const struct soft_node *node, struct xrcd *xrcd, int fd,
			    uint64_t name[static 3])
{
	int err;

	if (fd == -1) {
		name[1] = (uintptr_t)xrcd;
		name[2] = node->fabric.node_id;
		return 0;
	}
	xrcd->file.fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	err = xrcd->file.fd < 0 ? errno : fd_read_identity(xrcd->file.fd, &xrcd->file.identity);
	name[0] = xrcd->file.identity.device;
	name[1] = xrcd->file.identity.inode;
	return err;
}

static int reference_domain(struct soft_node *node, struct xrcd *xrcd,
			    const uint64_t name[static 3], int oflags)
{
	struct shared_object *domains = node->fabric.table->xrc_domains;
	int index = shared_object_find_by_name(&node->fabric, domains, XRC_DOMAIN_COUNT, name);

	/* These are the kernel's error codes. */
	if (index >= 0 && oflags & O_EXCL)
		return soft_reject(EINVAL, "xrcd_exists",
				   "the XRC domain exists, and oflags has O_EXCL");
	if (index < 0 && !(oflags & O_CREAT))
		return soft_reject(EAGAIN, "xrcd_missing",
				   "the XRC domain does not exist, and oflags lacks O_CREAT");
	if (index < 0) {
		index = shared_object_find_unused(&node->fabric, domains, XRC_DOMAIN_COUNT);
		if (index < 0)
			return soft_reject(ENOMEM, "xrcd_limit",
					   "the fabric already has {max} XRC domains",
					   AS_DECIMAL(max, XRC_DOMAIN_COUNT));
		memcpy(domains[index].name, name, sizeof(domains->name));
	}
	xrcd->domain_index = index;
	add_reference(node, &domains[index], &node->xrc_domain_references[index]);
	return 0;
}

static int register_xrcd(struct soft_context *context, struct xrcd *xrcd,
			 const struct ibv_xrcd_init_attr *attr)
{
	struct soft_node *node = context->node;
	int err = object_register(context, OBJECT_XRCD, &xrcd->object, xrcd);
	uint64_t name[3] = {};

	if (err)
		return err;
	err = make_domain_name(node, xrcd, attr->fd, name) ?: lock_xrc_tables(node);
	if (!err) {
		err = reference_domain(node, xrcd, name, attr->fd == -1 ? O_CREAT : attr->oflags);
		unlock_xrc_tables(node);
	}
	if (err) {
		owned_fd_close(&xrcd->file);
		object_remove(context, OBJECT_XRCD, &xrcd->object);
	}
	return err;
}

static struct ibv_xrcd *open_xrcd(struct ibv_context *context, struct ibv_xrcd_init_attr *attr)
{
	struct xrcd *xrcd;

	if (attr->comp_mask != (IBV_XRCD_INIT_ATTR_FD | IBV_XRCD_INIT_ATTR_OFLAGS))
		return set_errno_and_return_null(
			attr->comp_mask >= IBV_XRCD_INIT_ATTR_RESERVED ? EOPNOTSUPP : EINVAL);
	if (begin_create_verb(context))
		return nullptr;
	xrcd = malloc(sizeof(*xrcd));
	if (!xrcd)
		return end_create_verb(ENOMEM, nullptr, nullptr);
	*xrcd = (struct xrcd){ { context }, .file = OWNED_FD_NONE };
	return end_create_verb(register_xrcd(to_soft_context(context), xrcd, attr), xrcd,
			       &xrcd->verbs);
}

static int close_xrcd(struct ibv_xrcd *verbs_xrcd)
{
	struct soft_context *context = to_soft_context(verbs_xrcd->context);
	struct xrcd *xrcd = container_of(verbs_xrcd, struct xrcd, verbs);
	struct soft_node *node = xrcd->object.node;
	int err;

	if (control_verb_enter(node))
		return 0;
	err = object_remove(context, OBJECT_XRCD, &xrcd->object);
	if (err)
		return end_control_verb(err);
	pthread_mutex_lock(&node->control_lock);
	drop_reference(node, &node->fabric.table->xrc_domains[xrcd->domain_index],
		       &node->xrc_domain_references[xrcd->domain_index]);
	pthread_mutex_unlock(&node->control_lock);
	owned_fd_close(&xrcd->file);
	free(xrcd);
	return end_control_verb(0);
}

/* The bits of the number above the index count the uses of that index. */
static int create_xrc_qp(struct qp *qp)
{
	const struct fabric *fabric = &qp->node->fabric;
	int index = shared_object_find_unused(fabric, fabric->table->xrc_qps, XRC_QP_COUNT);
	uint32_t number;

	if (index < 0)
		return soft_reject(ENOMEM, "xrc_qp_limit",
				   "the fabric already has {max} XRC receive QPs",
				   AS_DECIMAL(max, XRC_QP_COUNT));
	qp->shm = &fabric->table->xrc_qp_contexts[index];
	number = (LOAD(qp->shm->qp_num) & -XRC_QP_COUNT) + XRC_QP_COUNT + index;
	fabric_retire_qp_context(fabric, qp->shm);
	qp_context_init(qp, XRC_QP_SLOT << 16 | number % XRC_QP_NUMBER_RANGE,
			qp->xrcd->domain_index);
	return 0;
}

static int open_xrc_qp(struct qp *qp, uint32_t qp_num)
{
	const struct fabric *fabric = &qp->node->fabric;

	qp->shm = &fabric->table->xrc_qp_contexts[qp_num % XRC_QP_COUNT];
	qp->verbs.qp_num = qp_num;
	if (shared_object_is_referenced(fabric, &fabric->table->xrc_qps[qp_num % XRC_QP_COUNT]) &&
	    LOAD(qp->shm->qp_num) == qp_num && LOAD(qp->shm->domain) == qp->xrcd->domain_index)
		return 0;
	return soft_reject(EINVAL, "unknown_xrc_qp",
			   "the XRC domain has no receive QP with qp_num {qp_num}",
			   AS_HEX(qp_num, qp_num));
}

int xrc_attach_handle(struct qp *qp, uint32_t qp_num)
{
	struct soft_node *node = qp->node;
	int err = lock_xrc_tables(node);

	if (err)
		return err;
	err = qp_num ? open_xrc_qp(qp, qp_num) : create_xrc_qp(qp);
	if (!err) {
		unsigned int index = qp->verbs.qp_num % XRC_QP_COUNT;

		qp->has_reported_xrc_event = LOAD(qp->shm->pending_event);
		add_reference(node, &node->fabric.table->xrc_qps[index],
			      &node->xrc_qp_references[index]);
		list_append(&node->xrc_qp_handles, &qp->xrc_link);
	}
	unlock_xrc_tables(node);
	return err;
}

void xrc_detach_handle(struct qp *qp)
{
	unsigned int index = qp->verbs.qp_num % XRC_QP_COUNT;
	struct soft_node *node = qp->node;

	pthread_mutex_lock(&node->control_lock);
	list_remove(&qp->xrc_link);
	drop_reference(node, &node->fabric.table->xrc_qps[index], &node->xrc_qp_references[index]);
	pthread_mutex_unlock(&node->control_lock);
}

const struct provider_ops soft_xrcd_ops = { .open_xrcd = open_xrcd, .close_xrcd = close_xrcd };
