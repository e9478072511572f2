/*
 * Lock order: `external_lock`, the wheel's `lock`, the timer service's lock. Callbacks run without
 * the wheel's `lock`.
 */
#include <complib/cl_event_wheel.h>

#include <stdlib.h>

#include "container/rbtree.h"
#include "internal/util.h"
#include "os/clock.h"
#include "os/opaque.h"
#include "runtime/callback_sync.h"
#include "runtime/timer.h"

/*
 * An expiry is a CLOCK_MONOTONIC time in microseconds plus this bias, so that times before boot are
 * also ordered correctly.
 */
constexpr uint64_t EXPIRY_BIAS = UINT64_C(1) << 62;

struct entry {
	cl_map_item_t by_key;
	cl_map_item_t by_expiry;
	cl_pfn_event_aged_cb_t callback;
	void *context;
	uint32_t registrations;
	bool queued; /* false during its callback, unless the key is registered again */
};

struct wheel {
	pthread_mutex_t lock;
	cl_spinlock_t *external_lock;
	cl_qmap_t keys;
	cl_qmap_t queue;
	cl_timer_t timer;
	uint64_t timer_expiry; /* NO_DEADLINE while the timer is idle */
	struct realtime_offset_cache realtime_offset;
	bool closed;

	struct callback_state callback_state;
	uint64_t callback_key;
	bool free_deferred; /* set if its own callback destroyed the wheel */
};
ASSERT_FITS_IN(struct wheel *, cl_event_wheel_t);

static struct wheel **get_wheel_slot(cl_event_wheel_t *storage)
{
	return (struct wheel **)storage;
}

/* Returns the locked wheel, or NULL if `storage` is not initialised. */
static struct wheel *lock_wheel(cl_event_wheel_t *storage)
{
	struct wheel *wheel = *get_wheel_slot(storage);

	if (wheel)
		pthread_mutex_lock(&wheel->lock);
	return wheel;
}

static uint64_t time_stamp_to_expiry(struct wheel *wheel, uint64_t time_stamp)
{
	/* Rounded so that the expiry is never earlier than `time_stamp`. */
	int64_t offset_us =
		(clock_get_realtime_offset(&wheel->realtime_offset) - (int64_t)NS_PER_US) /
		(int64_t)NS_PER_US;

	return EXPIRY_BIAS + MIN(time_stamp, EXPIRY_BIAS) - offset_us;
}

static uint64_t get_current_expiry(void)
{
	return EXPIRY_BIAS + clock_get_monotonic_ns() / NS_PER_US;
}

static uint64_t expiry_to_deadline(uint64_t expiry)
{
	return expiry < EXPIRY_BIAS
		       ? 0
		       : MIN(expiry - EXPIRY_BIAS, NO_DEADLINE / NS_PER_US) * NS_PER_US;
}

static cl_status_t arm_timer(struct wheel *wheel, uint64_t expiry)
{
	cl_status_t status;

	if (expiry >= wheel->timer_expiry)
		return CL_SUCCESS;
	status = timer_trim_to_deadline(&wheel->timer, expiry_to_deadline(expiry));
	if (!status)
		wheel->timer_expiry = expiry;
	return status;
}

static struct entry *find_entry(struct wheel *wheel, uint64_t key)
{
	cl_map_item_t *item = cl_qmap_get(&wheel->keys, key);

	return item == cl_qmap_end(&wheel->keys) ? nullptr
						 : container_of(item, struct entry, by_key);
}

static void set_expiry(struct wheel *wheel, struct entry *entry, uint64_t expiry)
{
	if (entry->queued)
		rbtree_requeue(&wheel->queue, expiry, &entry->by_expiry);
	else
		rbtree_enqueue(&wheel->queue, expiry, &entry->by_expiry);
	entry->queued = true;
	entry->registrations++;
}

static void dequeue_entry(struct wheel *wheel, struct entry *entry)
{
	if (entry->queued)
		cl_qmap_remove_item(&wheel->queue, &entry->by_expiry);
	entry->queued = false;
}

static void remove_entry(struct wheel *wheel, struct entry *entry)
{
	if (!entry)
		return;
	dequeue_entry(wheel, entry);
	cl_qmap_remove_item(&wheel->keys, &entry->by_key);
	free(entry);
}

static void free_wheel(struct wheel *wheel)
{
	for (cl_map_item_t *item = cl_qmap_head(&wheel->keys), *next;
	     item != cl_qmap_end(&wheel->keys); item = next) {
		next = cl_qmap_next(item);
		free(container_of(item, struct entry, by_key));
	}
	pthread_mutex_destroy(&wheel->lock);
	free(wheel);
}

static void run_entry_callback(struct wheel *wheel, struct entry *entry, uint64_t now)
{
	cl_pfn_event_aged_cb_t callback = entry->callback;
	uint32_t registrations = entry->registrations;
	uint64_t key = entry->by_key.key, next_time_stamp, expiry;
	void *context = entry->context;
	bool has_waiter;

	dequeue_entry(wheel, entry);
	wheel->callback_key = key;
	callback_sync_begin(&wheel->callback_state, &wheel->lock);
	next_time_stamp = callback ? callback(key, registrations, context) : 0;
	has_waiter = callback_sync_end(&wheel->callback_state, &wheel->lock);
	expiry = next_time_stamp ? time_stamp_to_expiry(wheel, next_time_stamp) : 0;
	/* The callback may have removed `key`. A blocked cl_event_wheel_unreg is completed here. */
	entry = find_entry(wheel, key);
	if (!entry || (entry->queued && !has_waiter))
		return;
	if (has_waiter || expiry < now)
		remove_entry(wheel, entry);
	else
		set_expiry(wheel, entry, expiry);
}

/* Limited to the initial number of entries, so that other timers are not starved. */
static void process_expired_entries(struct wheel *wheel)
{
	uint64_t now = get_current_expiry();

	for (size_t budget = cl_qmap_count(&wheel->queue); budget && !wheel->closed; budget--) {
		cl_map_item_t *first = cl_qmap_head(&wheel->queue);

		if (cl_is_qmap_empty(&wheel->queue) || first->key > now)
			break;
		run_entry_callback(wheel, container_of(first, struct entry, by_expiry), now);
	}
}

/*
 * Times out after 1 ms, since the lock's owner may be waiting for this thread in
 * cl_event_wheel_destroy.
 */
static bool try_lock_external(cl_spinlock_t *lock)
{
	struct timespec deadline = ns_to_timespec(clock_read_ns(CLOCK_REALTIME) + NS_PER_MS);

	return !pthread_mutex_timedlock(&lock->mutex, &deadline);
}

static void handle_wheel_timer(void *context)
{
	struct wheel *wheel = context;
	cl_spinlock_t *external_lock = wheel->external_lock;
	bool can_run_callbacks = !external_lock || try_lock_external(external_lock);

	pthread_mutex_lock(&wheel->lock);
	wheel->timer_expiry = NO_DEADLINE;
	if (can_run_callbacks)
		process_expired_entries(wheel);
	if (!wheel->closed && !cl_is_qmap_empty(&wheel->queue))
		/* A deadline in the past would starve every other timer. */
		arm_timer(wheel, MAX(cl_qmap_head(&wheel->queue)->key, get_current_expiry()));
	pthread_mutex_unlock(&wheel->lock);
	if (external_lock && can_run_callbacks)
		cl_spinlock_release(external_lock);
	if (wheel->free_deferred)
		free_wheel(wheel);
}

void cl_event_wheel_construct(cl_event_wheel_t *wheel)
{
	*get_wheel_slot(wheel) = nullptr;
}

cl_status_t cl_event_wheel_init(cl_event_wheel_t *wheel)
{
	return cl_event_wheel_init_ex(wheel, nullptr);
}

cl_status_t cl_event_wheel_init_ex(cl_event_wheel_t *storage, cl_spinlock_t *lock)
{
	struct wheel *wheel = malloc(sizeof(*wheel));
	cl_status_t status;

	cl_event_wheel_construct(storage);
	if (!wheel)
		return CL_INSUFFICIENT_MEMORY;
	*wheel = (struct wheel){ PTHREAD_MUTEX_INITIALIZER, lock, .timer_expiry = NO_DEADLINE };
	cl_qmap_init(&wheel->keys);
	cl_qmap_init(&wheel->queue);
	status = cl_timer_init(&wheel->timer, handle_wheel_timer, wheel);
	if (status)
		free(wheel);
	else
		*get_wheel_slot(storage) = wheel;
	return status;
}

void cl_event_wheel_destroy(cl_event_wheel_t *storage)
{
	struct wheel *wheel = lock_wheel(storage);

	if (!wheel)
		return;
	wheel->closed = true;
	if (wheel->callback_state.running && timer_is_in_callback())
		wheel->free_deferred = true;
	pthread_mutex_unlock(&wheel->lock);
	cl_timer_destroy(&wheel->timer);
	cl_event_wheel_construct(storage);
	if (!wheel->free_deferred)
		free_wheel(wheel);
}

static cl_status_t schedule_entry(struct wheel *wheel, uint64_t key, uint64_t expiry,
				  cl_pfn_event_aged_cb_t callback, void *context)
{
	struct entry *entry = find_entry(wheel, key);
	/* During a callback, handle_wheel_timer has yet to rearm the timer. */
	cl_status_t status = wheel->callback_state.running ? CL_SUCCESS : arm_timer(wheel, expiry);

	if (status)
		return status;
	if (!entry) {
		entry = malloc(sizeof(*entry));
		if (!entry)
			return CL_ERROR;
		*entry = (struct entry){};
		cl_qmap_insert(&wheel->keys, key, &entry->by_key);
	}
	entry->callback = callback;
	entry->context = context;
	set_expiry(wheel, entry, expiry);
	return CL_SUCCESS;
}

cl_status_t cl_event_wheel_reg(cl_event_wheel_t *storage, uint64_t key, uint64_t time_stamp,
			       cl_pfn_event_aged_cb_t callback, void *context)
{
	struct wheel *wheel = lock_wheel(storage);
	cl_status_t status;

	if (!wheel)
		return CL_INVALID_STATE;
	status = schedule_entry(wheel, key, time_stamp_to_expiry(wheel, time_stamp), callback,
				context);
	pthread_mutex_unlock(&wheel->lock);
	return status;
}

void cl_event_wheel_unreg(cl_event_wheel_t *storage, uint64_t key)
{
	struct wheel *wheel = lock_wheel(storage);

	if (!wheel)
		return;
	if (wheel->callback_state.running && wheel->callback_key == key && !timer_is_in_callback())
		callback_sync_wait(&wheel->callback_state, &wheel->lock);
	else
		remove_entry(wheel, find_entry(wheel, key));
	pthread_mutex_unlock(&wheel->lock);
}

uint32_t cl_event_wheel_num_regs(cl_event_wheel_t *storage, uint64_t key)
{
	struct wheel *wheel = lock_wheel(storage);
	struct entry *entry;
	uint32_t count;

	if (!wheel)
		return 0;
	entry = find_entry(wheel, key);
	count = entry ? entry->registrations : 0;
	pthread_mutex_unlock(&wheel->lock);
	return count;
}

/* The original also prints nothing, unless debug output is enabled in its source. */
void cl_event_wheel_dump(cl_event_wheel_t *wheel)
{
}
