/*
 * Basic types and status codes.
 *
 * Callers own the memory of every object. X_construct cannot fail, and X_init makes the object
 * usable. X_destroy is safe after either, after a failed X_init, on zeroed memory, and when
 * repeated. Containers are not thread-safe.
 */
#ifndef _CL_TYPES_H_
#define _CL_TYPES_H_

#include <assert.h>
#include <inttypes.h>
#include <stddef.h>
#include <string.h>

/* clang-format off */
#ifdef __cplusplus
#define BEGIN_C_DECLS extern "C" {
#define END_C_DECLS }
#else
#define BEGIN_C_DECLS
#define END_C_DECLS
#endif
/* clang-format on */

/* Parameter annotations. They expand to nothing. */
#ifndef IN
#define IN
#endif
#ifndef OUT
#define OUT
#endif
#ifndef OPTIONAL
#define OPTIONAL
#endif
#define UNUSED_PARAM(parameter)

#ifndef FALSE
#define FALSE 0
#endif
#ifndef TRUE
#define TRUE (!FALSE)
#endif

/* _DEBUG_ enables the program's assertions. It does not affect any layout. */
#ifdef _DEBUG_
#define CL_ASSERT assert
#define cl_break() __builtin_trap()
#else
#define CL_ASSERT(condition)
#define cl_break
#endif

/* Branch prediction hints: PT for a likely condition, PF for an unlikely one. */
#ifdef HAVE_BUILTIN_EXPECT
#define PT(condition) __builtin_expect((uintptr_t)(condition), 1)
#define PF(condition) __builtin_expect((uintptr_t)(condition), 0)
#else
#define PT(condition) (condition)
#define PF(condition) (condition)
#endif

#ifndef ASSERT_VOIDP2UINTN
#define ASSERT_VOIDP2UINTN(pointer) CL_ASSERT(sizeof(pointer) <= sizeof(uintptr_t))
#endif
#ifndef CAST_P2LONG
#define CAST_P2LONG(pointer) ((intptr_t)(pointer))
#endif

/* Returns the address of the `type` whose `member` is at `pointer`. */
#define PARENT_STRUCT(pointer, type, member) \
	((type *)((uint8_t *)(pointer) - offsetof(type, member)))

#define CL_SUCCESS 0
#define CL_ERROR 1
#define CL_INVALID_STATE 2
#define CL_INVALID_OPERATION 3
#define CL_INVALID_SETTING 4
#define CL_INVALID_PARAMETER 5
#define CL_INSUFFICIENT_RESOURCES 6
#define CL_INSUFFICIENT_MEMORY 7
#define CL_INVALID_PERMISSION 8
#define CL_COMPLETED 9
#define CL_NOT_DONE 10
#define CL_PENDING 11
#define CL_TIMEOUT 12
#define CL_CANCELED 13
#define CL_REJECT 14
#define CL_OVERRUN 15
#define CL_NOT_FOUND 16
#define CL_UNAVAILABLE 17
#define CL_BUSY 18
#define CL_DISCONNECT 19
#define CL_DUPLICATE 20
#define CL_STATUS_COUNT 21

#define CL_STATUS_MSG(status) \
	((unsigned int)(status) < CL_STATUS_COUNT ? cl_status_text[status] : "invalid status code")

BEGIN_C_DECLS

typedef int boolean_t;
typedef int cl_status_t;
typedef volatile int32_t atomic32_t;

/* Big-endian values. */
typedef uint16_t net16_t;
typedef uint32_t net32_t;
typedef uint64_t net64_t;

typedef enum _cl_state {
	CL_UNINITIALIZED = 1,
	CL_INITIALIZED,
	CL_DESTROYING,
	CL_DESTROYED,
} cl_state_t;

extern const char *cl_status_text[];

static inline boolean_t cl_is_state_valid(cl_state_t state)
{
	return state >= CL_UNINITIALIZED && state <= CL_DESTROYED;
}

END_C_DECLS

#endif
