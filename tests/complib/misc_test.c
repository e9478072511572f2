/* Logging, byte order, and the exports that no header declares. */
#undef _FORTIFY_SOURCE /* it would make syslog an inline function */
#include <syslog.h>

#include <complib/cl_byteswap.h>
#include <complib/cl_log.h>
#include <complib/cl_math.h>

#include "common.h"

/* Mocks of libc's syslog functions, which record their arguments. */
static char logged_message[1000];
static int logged_priority;
static const char *log_name;

void openlog(const char *name, int options, int facility)
{
	log_name = name;
}

void __syslog_chk(int priority, int flag, const char *format, ...);

#define RECORD_MESSAGE()                                                         \
	do {                                                                     \
		va_list args;                                                    \
                                                                                 \
		va_start(args, format);                                          \
		vsnprintf(logged_message, sizeof(logged_message), format, args); \
		va_end(args);                                                    \
		logged_priority = priority;                                      \
	} while (0)

void syslog(int priority, const char *format, ...)
{
	RECORD_MESSAGE();
}

__attribute__((format(printf, 3, 4))) void __syslog_chk(int priority, int flag, const char *format,
							...)
{
	RECORD_MESSAGE();
}

static void syslog_receives_the_message_and_its_data(void **state)
{
	const uint8_t data[256] = { 1, 2, 3, 4, 0xff };

	cl_log_event("test", CL_LOG_INFO, "100%s", nullptr, 0);
	assert_string_equal(log_name, "test");
	assert_string_equal(logged_message, "100%s\n");
	assert_int_equal(logged_priority, LOG_INFO);
	cl_log_event("test", CL_LOG_WARN, "short", data, 5);
	assert_string_equal(logged_message, "short data:\n01020304 ff\n");
	assert_int_equal(logged_priority, LOG_WARNING);
	cl_log_event("test", CL_LOG_ERROR, "", data, 255);
	assert_int_equal(strlen(logged_message), strlen(" data:\n") + 2 * 255 + 64);
	assert_int_equal(logged_priority, LOG_ERR);
	cl_log_event("test", CL_LOG_ERROR, "too long", data, 256);
	assert_string_equal(logged_message, "too long\n");
}

static void network_order_is_big_endian(void **state)
{
	static const char bytes[] = "\xf1\x02\x83\x04\x05\x06\x07\x88";
	static const uint16_t constant16 = CL_HTON16(0xf102);
	static const uint32_t constant32 = CL_HTON32(0xf1028304);
	static const uint64_t constant64 = CL_HTON64(0xf102830405060788);
	uint64_t value;

	assert_memory_equal(&constant16, bytes, 2);
	assert_memory_equal(&constant32, bytes, 4);
	assert_memory_equal(&constant64, bytes, 8);
	assert_int_equal(cl_ntoh16(constant16), 0xf102);
	assert_int_equal(cl_ntoh32(constant32), 0xf1028304);
	assert_int_equal(cl_ntoh64(constant64), 0xf102830405060788);
	cl_ntoh((char *)&value, bytes, 8);
	assert_int_equal(value, 0xf102830405060788);
	cl_ntoh((char *)&value, (char *)&value, 8);
	assert_int_equal(value, constant64);
}

static void macros_return_the_documented_values(void **state)
{
	assert_int_equal(ROUNDUP(0, 8), 0);
	assert_int_equal(ROUNDUP(8, 8), 8);
	assert_int_equal(ROUNDUP(9, 8), 16);
	assert_string_equal(CL_STATUS_MSG(CL_DUPLICATE), "CL_DUPLICATE");
	assert_string_equal(CL_STATUS_MSG(-1), "invalid status code");
}

void cl_vector_copy16(void *to, const void *from, size_t size);
void cl_vector_copy32(void *to, const void *from, size_t size);
void cl_vector_copy64(void *to, const void *from, size_t size);
void cl_vector_copy_general(void *to, const void *from, size_t size);
int32_t cl_atomic_dec(atomic32_t *counter);

static void legacy_exports_copy_and_decrement(void **state)
{
	char text[] = "..................";
	atomic32_t counter = INT32_MIN;

	cl_vector_copy16(text + 1, "aaaaaaaa", 2);
	cl_vector_copy32(text + 4, "bbbbbbbb", 4);
	cl_vector_copy64(text + 9, "cccccccc", 8);
	assert_string_equal(text, ".aa.bbbb.cccccccc.");
	cl_vector_copy_general(text, "dddddddd", 3);
	assert_string_equal(text, "ddd.bbbb.cccccccc.");
	assert_int_equal(cl_atomic_dec(&counter), INT32_MAX);
	assert_int_equal(counter, INT32_MAX);
}

TEST_MAIN(TEST(syslog_receives_the_message_and_its_data), TEST(network_order_is_big_endian),
	  TEST(macros_return_the_documented_values), TEST(legacy_exports_copy_and_decrement))
