/*
 * A process publishes a binding as tentative, searches the bucket for conflicts, and then commits
 * it. It aborts a conflicting tentative binding instead of waiting for its owner, who retries.
 */
#include "soft/cm/binding.h"

#include <errno.h>
#include <sched.h>

/* The state word: the owner's token above a version, which each reuse increments, and flags. */
enum { MODE_MASK = 3, TENTATIVE = 4, VERSION_UNIT = 8, OWNER_SHIFT = 32 };
constexpr uint64_t VERSION_MASK = UINT32_MAX - (VERSION_UNIT - 1);

struct bucket_cursor {
	struct cm_segment *segment;
	uint32_t next, visited_count;
};

static _Atomic uint32_t *get_bucket(struct cm_segment *segment, const struct cm_binding_key *key)
{
	return &segment->header->port_buckets[cm_address_get_port(&key->address) % CM_PORT_BUCKETS];
}

static struct cm_binding *get_next_binding(struct bucket_cursor *cursor)
{
	struct cm_binding *binding;

	if (!cursor->next || cursor->visited_count++ == CM_MAX_BINDINGS)
		return nullptr;
	binding = cm_array_get(&cursor->segment->bindings, cursor->next - 1);
	if (binding)
		cursor->next = binding->next;
	return binding;
}

/* Returns the state in which `key` was read, or 0 if the binding is not published. */
static uint64_t read_key(const struct cm_segment *segment, const struct cm_binding *binding,
			 struct cm_binding_key *key)
{
	for (;;) {
		uint64_t state = binding->state;

		if (!(state & MODE_MASK) || !cm_segment_is_alive(segment, state >> OWNER_SHIFT))
			return 0;
		*key = binding->key;
		atomic_thread_fence(memory_order_acquire);
		if (binding->state == state)
			return state;
	}
}

bool cm_binding_read(const struct cm_segment *segment, const struct cm_binding *binding,
		     struct cm_binding_snapshot *snapshot)
{
	uint64_t state = read_key(segment, binding, &snapshot->key);

	snapshot->owner = state >> OWNER_SHIFT;
	snapshot->mode = state & MODE_MASK;
	return state && !(state & TENTATIVE);
}

static bool is_same_port(const struct cm_binding_key *a, const struct cm_binding_key *b)
{
	return a->host_id == b->host_id && a->port_space == b->port_space &&
	       cm_address_get_port(&a->address) == cm_address_get_port(&b->address);
}

static bool is_same_ip(const struct cm_binding_key *a, const struct cm_binding_key *b)
{
	struct in6_addr a_ip = cm_address_get_ip(&a->address);
	struct in6_addr b_ip = cm_address_get_ip(&b->address);

	return IN6_ARE_ADDR_EQUAL(&a_ip, &b_ip);
}

static int compare_keys(const struct cm_binding_key *a, const struct cm_binding_key *b)
{
	if (!is_same_port(a, b) ||
	    (a->is_family_only && b->is_family_only && a->address.family != b->address.family))
		return 0;
	if (cm_address_is_wildcard(&a->address) || cm_address_is_wildcard(&b->address))
		return EADDRNOTAVAIL;
	return is_same_ip(a, b) ? EADDRINUSE : 0;
}

/* Returns the error that `other` causes for `binding` in `mode`, or 0. */
static int check_conflict(struct cm_segment *segment, const struct cm_binding *binding,
			  enum cm_binding_mode mode, struct cm_binding *other)
{
	for (;;) {
		struct cm_binding_key other_key;
		uint64_t state = read_key(segment, other, &other_key);
		int err;

		if (!state || (mode == CM_BINDING_REUSABLE && (state & MODE_MASK) == mode))
			return 0;
		err = compare_keys(&binding->key, &other_key);
		if (!err || !(state & TENTATIVE))
			return err;
		if (atomic_compare_exchange_strong(&other->state, &state,
						   state & ~(uint64_t)(MODE_MASK | TENTATIVE)))
			return 0;
	}
}

static int check_bucket(struct cm_segment *segment, const struct cm_binding *binding,
			enum cm_binding_mode mode)
{
	struct bucket_cursor cursor = { segment, *get_bucket(segment, &binding->key) };
	int err = 0;

	for (struct cm_binding *other; !err && (other = get_next_binding(&cursor));)
		if (other != binding)
			err = check_conflict(segment, binding, mode, other);
	return err ?: cursor.next ? ENOMEM : 0;
}

static struct cm_binding *append_binding(struct cm_segment *segment, _Atomic uint32_t *bucket,
					 cm_token owner)
{
	uint32_t index = segment->header->binding_count, first = *bucket;
	struct cm_binding *binding;

	do {
		binding = cm_array_get(&segment->bindings, index);
		if (!binding)
			return nullptr;
	} while (!atomic_compare_exchange_weak(&segment->header->binding_count, &index, index + 1));
	binding->state = (uint64_t)owner << OWNER_SHIFT;
	do
		binding->next = first;
	while (!atomic_compare_exchange_weak(bucket, &first, index + 1));
	return binding;
}

/* Returns an unpublished binding of `owner` in `bucket`, or NULL. */
static struct cm_binding *claim_binding(struct cm_segment *segment, _Atomic uint32_t *bucket,
					cm_token owner)
{
	struct bucket_cursor cursor = { segment, *bucket };

	for (struct cm_binding *binding; (binding = get_next_binding(&cursor));) {
		uint64_t state = binding->state;
		uint64_t version = (state + VERSION_UNIT) & VERSION_MASK;

		if (!cm_segment_is_alive(segment, state >> OWNER_SHIFT) &&
		    atomic_compare_exchange_strong(&binding->state, &state,
						   (uint64_t)owner << OWNER_SHIFT | version))
			return binding;
	}
	return append_binding(segment, bucket, owner);
}

int cm_binding_create(struct cm_segment *segment, cm_token owner, const struct cm_binding_key *key,
		      enum cm_binding_mode mode, struct cm_binding **result)
{
	struct cm_binding *binding = claim_binding(segment, get_bucket(segment, key), owner);
	uint64_t committed;

	if (!binding)
		return ENOMEM;
	binding->key = *key;
	committed = binding->state | mode;
	for (;; sched_yield()) {
		uint64_t tentative = committed | TENTATIVE;
		int err;

		binding->state = tentative;
		err = check_bucket(segment, binding, mode);
		if (err) {
			cm_binding_release(binding);
			return err;
		}
		if (atomic_compare_exchange_strong(&binding->state, &tentative, committed)) {
			*result = binding;
			return 0;
		}
	}
}

int cm_binding_set_mode(struct cm_segment *segment, struct cm_binding *binding,
			enum cm_binding_mode mode)
{
	uint64_t previous = binding->state, base = previous & ~(uint64_t)MODE_MASK;
	int err = 0;

	if ((previous & MODE_MASK) == CM_BINDING_REUSABLE && mode != CM_BINDING_REUSABLE) {
		binding->state = base | CM_BINDING_EXCLUSIVE;
		err = check_bucket(segment, binding, mode);
	}
	binding->state = err ? previous : base | mode;
	return err;
}

void cm_binding_release(struct cm_binding *binding)
{
	binding->state &= VERSION_MASK;
}

static bool accepts_address(const struct cm_binding_key *listener, const struct cm_binding_key *key)
{
	if (!is_same_port(listener, key) ||
	    (listener->address.family == AF_IB) != (key->address.family == AF_IB))
		return false;
	if (!cm_address_is_wildcard(&listener->address))
		return is_same_ip(listener, key);
	return !listener->is_family_only || listener->address.family == key->address.family;
}

bool cm_binding_find_listener(struct cm_segment *segment, const struct cm_binding_key *key,
			      struct cm_binding_snapshot *listener)
{
	struct bucket_cursor cursor = { segment, *get_bucket(segment, key) };

	for (struct cm_binding *binding; (binding = get_next_binding(&cursor));)
		if (cm_binding_read(segment, binding, listener) &&
		    listener->mode == CM_BINDING_LISTENING && accepts_address(&listener->key, key))
			return true;
	return false;
}
