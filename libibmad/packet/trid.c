/* Transaction ids. The kernel overwrites the upper 32 bits, so only the lower 32 are generated. */
#include <infiniband/mad.h>
#include <internal/util.h>

#include <stdatomic.h>
#include <sys/single_threaded.h>
#include <time.h>

static _Atomic uint32_t last_trid;

/* Seeds from the time and PID, so that runs use distinct ids and random() is unaffected. */
__attribute__((cold, noinline)) static void seed_trid(void)
{
	struct timespec now;
	uint32_t unset = 0, hash;

	clock_gettime(CLOCK_REALTIME, &now);
	hash = ((uint32_t)now.tv_nsec ^ (uint32_t)now.tv_sec ^ (uint32_t)getpid() << 10) *
	       0x9e3779b1;
	atomic_compare_exchange_strong(&last_trid, &unset, hash >> 1 | 1);
}

static uint32_t increment_trid(uint32_t current_trid)
{
	if (!__libc_single_threaded)
		return atomic_fetch_add_explicit(&last_trid, 1, memory_order_relaxed) + 1;
	atomic_store_explicit(&last_trid, current_trid + 1, memory_order_relaxed);
	return current_trid + 1;
}

uint64_t mad_trid(void)
{
	for (;;) {
		uint32_t id = atomic_load_explicit(&last_trid, memory_order_relaxed);

		if (unlikely(!id))
			seed_trid();
		else if (likely(id = increment_trid(id)))
			return id;
	}
}
