#include <complib/cl_event_wheel.h>

#include "common.h"

#define HOUR_US (HOUR_MS * UINT64_C(1000))

enum { KEY_COUNT = 2000 };

static cl_event_wheel_t wheel;
static uint64_t deadlines[KEY_COUNT], fired[KEY_COUNT];
static atomic_int early_count;

static void register_key(uint64_t key, uint64_t time_stamp, cl_pfn_event_aged_cb_t callback)
{
	assert_int_equal(cl_event_wheel_reg(&wheel, key, time_stamp, callback, nullptr),
			 CL_SUCCESS);
}

static uint64_t record_key(uint64_t key, uint32_t registrations, void *context)
{
	early_count += cl_get_time_stamp() < deadlines[key];
	fired[exit_count] = key;
	exit_count++;
	return 0;
}

static void past_and_future_keys_fire_in_deadline_order(void **state)
{
	uint64_t seed = 1, now = cl_get_time_stamp();
	cl_spinlock_t lock;

	cl_spinlock_init(&lock);
	assert_int_equal(cl_event_wheel_init_ex(&wheel, &lock), CL_SUCCESS);
	cl_spinlock_acquire(&lock);
	for (int i = 0; i < 2 * KEY_COUNT; i++) {
		uint64_t offset = get_next_random(&seed) % 50000,
			 bases[] = { 0, now - HOUR_US, now };

		register_key(i % KEY_COUNT, deadlines[i % KEY_COUNT] = bases[i % 3] + offset,
			     record_key);
	}
	cl_event_wheel_dump(&wheel);
	assert_int_equal(exit_count, 0);
	cl_spinlock_release(&lock);
	assert_true(wait_for_count(&exit_count, KEY_COUNT));
	cl_event_wheel_destroy(&wheel);
	assert_int_equal(exit_count, KEY_COUNT);
	assert_int_equal(early_count, 0);
	for (int i = 1; i < KEY_COUNT; i++)
		assert_true(deadlines[fired[i - 1]] <= deadlines[fired[i]]);
	cl_spinlock_destroy(&lock);
}

static void equal_deadlines_fire_in_the_order_of_their_last_registration(void **state)
{
	static const uint64_t keys[] = { 3, 1, 2, 1, 1, 0 }, expected[] = { 3, 2, 1, 0 };
	cl_spinlock_t lock;

	cl_spinlock_init(&lock);
	cl_event_wheel_init_ex(&wheel, &lock);
	cl_spinlock_acquire(&lock);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		register_key(keys[i], 5, record_key);
	cl_spinlock_release(&lock);
	assert_true(wait_for_count(&exit_count, 4));
	cl_event_wheel_destroy(&wheel);
	assert_memory_equal(fired, expected, sizeof(expected));
}

static void a_wheel_requires_library_initialisation(void **state)
{
	cl_event_wheel_t second;

	assert_int_equal(cl_event_wheel_init(&wheel), CL_SUCCESS);
	complib_exit();
	assert_int_equal(cl_event_wheel_init(&second), CL_ERROR);
	assert_int_equal(cl_event_wheel_reg(&wheel, 1, 0, nullptr, nullptr), CL_INVALID_STATE);
	assert_int_equal(cl_event_wheel_num_regs(&wheel, 1), 0);
	cl_event_wheel_destroy(&second);
	cl_event_wheel_destroy(&wheel);
	assert_int_equal(complib_init_v2(), CL_SUCCESS);
}

static void an_early_key_does_not_wait_for_a_late_one(void **state)
{
	assert_int_equal(cl_event_wheel_init(&wheel), CL_SUCCESS);
	register_key(0, UINT64_MAX, record_key);
	register_key(1, cl_get_time_stamp() + HOUR_US, record_key);
	register_key(2, cl_get_time_stamp() + 5000, nullptr);
	register_key(3, cl_get_time_stamp() + 5000, record_key);
	assert_true(wait_for_count(&exit_count, 1));
	assert_int_equal(cl_event_wheel_num_regs(&wheel, 2), 0);
	cl_event_wheel_destroy(&wheel);
	assert_int_equal(exit_count, 1);
	assert_int_equal(fired[0], 3);
	assert_int_equal(cl_event_wheel_reg(&wheel, 1, 0, nullptr, nullptr), CL_INVALID_STATE);
	cl_event_wheel_unreg(&wheel, 1);
	assert_int_equal(cl_event_wheel_num_regs(&wheel, 1), 0);
}

static void many_keys_count_their_registrations(void **state)
{
	uint64_t seed = 1, future_time_stamp = cl_get_time_stamp() + HOUR_US;

	cl_event_wheel_init(&wheel);
	for (int i = 0; i < 110000; i++)
		register_key(i % 100000, future_time_stamp + get_next_random(&seed) % 60000000,
			     nullptr);
	cl_event_wheel_unreg(&wheel, 5);
	cl_event_wheel_unreg(&wheel, 5);
	for (int i = 0; i < 100000; i++)
		assert_int_equal(cl_event_wheel_num_regs(&wheel, i), i == 5	 ? 0
								     : i < 10000 ? 2
										 : 1);
	cl_event_wheel_destroy(&wheel);
}

static uint64_t reschedule_twice(uint64_t key, uint32_t registrations, void *context)
{
	fired[exit_count] = registrations;
	exit_count++;
	return registrations < 3 ? cl_get_time_stamp() + 1000 : cl_get_time_stamp() - HOUR_US;
}

static void a_callback_may_return_its_next_expiry(void **state)
{
	cl_event_wheel_init(&wheel);
	register_key(7, 0, reschedule_twice);
	assert_true(wait_for_count(&exit_count, 3));
	while (cl_event_wheel_num_regs(&wheel, 7))
		usleep(200);
	cl_event_wheel_destroy(&wheel);
	assert_int_equal(exit_count, 3);
	assert_int_equal(fired[0], 1);
	assert_int_equal(fired[1], 2);
	assert_int_equal(fired[2], 3);
}

/* The first call re-registers key 1. The second unregisters it and registers key 2. */
static uint64_t update_registrations(uint64_t key, uint32_t registrations, void *context)
{
	entry_count += cl_event_wheel_num_regs(&wheel, key) == registrations;
	if (registrations == 1) {
		cl_event_wheel_reg(&wheel, key, 0, update_registrations, nullptr);
		return 0;
	}
	cl_event_wheel_unreg(&wheel, key);
	cl_event_wheel_reg(&wheel, 2, cl_get_time_stamp() + 5000, record_key, nullptr);
	return cl_get_time_stamp();
}

static void a_callback_may_register_and_unregister(void **state)
{
	cl_event_wheel_init(&wheel);
	register_key(1, 0, update_registrations);
	assert_true(wait_for_count(&exit_count, 1));
	assert_int_equal(cl_event_wheel_num_regs(&wheel, 1), 0);
	cl_event_wheel_destroy(&wheel);
	assert_int_equal(entry_count, 2);
}

static uint64_t reregister_key(uint64_t key, uint32_t registrations, void *context)
{
	entry_count++;
	usleep(5000);
	cl_event_wheel_reg(&wheel, key, 0, reregister_key, nullptr);
	exit_count++;
	return 0;
}

static void set_release_count(void *unused)
{
	release_count = 1;
}

static void unreg_and_destroy_wait_for_a_callback_that_registers(void **state)
{
	cl_timer_t other_timer;

	cl_event_wheel_init(&wheel);
	cl_timer_init(&other_timer, set_release_count, nullptr);
	register_key(1, 0, reregister_key);
	cl_timer_start(&other_timer, 10);
	assert_true(wait_for_count(&release_count, 1));
	cl_timer_destroy(&other_timer);
	cl_event_wheel_unreg(&wheel, 1);
	assert_int_equal(entry_count, exit_count);
	assert_int_equal(cl_event_wheel_num_regs(&wheel, 1), 0);

	register_key(1, 0, reregister_key);
	assert_true(wait_for_count(&entry_count, exit_count + 1));
	cl_event_wheel_destroy(&wheel);
	assert_int_equal(entry_count, exit_count);
}

static void destroy_returns_while_the_external_lock_is_held(void **state)
{
	cl_spinlock_t lock;

	cl_spinlock_init(&lock);
	cl_event_wheel_init_ex(&wheel, &lock);
	cl_spinlock_acquire(&lock);
	register_key(1, 0, record_key);
	usleep(10000);
	cl_event_wheel_destroy(&wheel);
	cl_spinlock_release(&lock);
	cl_spinlock_destroy(&lock);
	assert_int_equal(exit_count, 0);
}

static uint64_t free_own_wheel(uint64_t key, uint32_t registrations, void *guarded_wheel)
{
	wait_for_count(&release_count, 1);
	cl_event_wheel_destroy(guarded_wheel);
	free_guarded_buffer(guarded_wheel, sizeof(wheel));
	entry_count++;
	return cl_get_time_stamp();
}

static void a_callback_may_destroy_and_free_its_wheel(void **state)
{
	cl_event_wheel_t *guarded_wheel = alloc_guarded_buffer(sizeof(*guarded_wheel));

	cl_event_wheel_init(guarded_wheel);
	cl_event_wheel_reg(guarded_wheel, 1, 0, free_own_wheel, guarded_wheel);
	cl_event_wheel_reg(guarded_wheel, 2, 0, free_own_wheel, guarded_wheel);
	release_count = 1;
	assert_true(wait_for_count(&entry_count, 1));
	cl_event_wheel_init(&wheel);
	register_key(1, cl_get_time_stamp() + 2000, record_key);
	assert_true(wait_for_count(&exit_count, 1));
	cl_event_wheel_destroy(&wheel);
	assert_int_equal(entry_count, 1);
}

TEST_MAIN(TEST(past_and_future_keys_fire_in_deadline_order),
	  TEST(equal_deadlines_fire_in_the_order_of_their_last_registration),
	  TEST(a_wheel_requires_library_initialisation),
	  TEST(an_early_key_does_not_wait_for_a_late_one),
	  TEST(many_keys_count_their_registrations), TEST(a_callback_may_return_its_next_expiry),
	  TEST(a_callback_may_register_and_unregister),
	  TEST(unreg_and_destroy_wait_for_a_callback_that_registers),
	  TEST(destroy_returns_while_the_external_lock_is_held),
	  TEST(a_callback_may_destroy_and_free_its_wheel))
