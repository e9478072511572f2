/* Library initialisation and shutdown, and trace macros that print only with _DEBUG_. */
#ifndef _CL_DEBUG_H_
#define _CL_DEBUG_H_

#include <stdio.h>

#include <complib/cl_types.h>

BEGIN_C_DECLS

/*
 * Starts the thread that runs timers and event wheels. Balance each successful call with one
 * complib_exit.
 */
cl_status_t complib_init_v2(void);

/* Like complib_init_v2, but exits the process on failure. */
void complib_init(void) __attribute__((deprecated));

/* The call that releases the last reference stops all timers, and waits for a running callback. */
void complib_exit(void);

/* Always returns FALSE: the library has no debug build. */
boolean_t cl_is_debug(void);

#define PRIdSIZE_T "zd"

#define CL_DBG_DISABLE 0
#define CL_DBG_ERROR 0x80000000
#define CL_DBG_ALL 0xFFFFFFFF

#ifdef __MODULE__
#define __MOD_DELIMITER__ ":"
#else
#define __MODULE__ ""
#define __MOD_DELIMITER__ ""
#endif

#define _CL_DBG_WHERE(suffix) ("%s%s%s()" suffix, __MODULE__, __MOD_DELIMITER__, __func__)
#define _CL_DBG_ENTER _CL_DBG_WHERE(" [\n")
#define _CL_DBG_EXIT _CL_DBG_WHERE(" ]\n")
#define _CL_DBG_INFO _CL_DBG_WHERE(": ")
#define _CL_DBG_ERROR _CL_DBG_WHERE(" !ERROR!: ")
#define CL_CHK_STK

#define cl_msg_out printf

/* `args` is a parenthesised printf argument list. CL_DBG_ERROR prints regardless of `enabled`. */
#ifdef _DEBUG_
#define cl_dbg_out printf
#define CL_PRINT(level, enabled, args)                                   \
	{                                                                \
		if ((CL_DBG_ERROR & (level)) || !((level) & ~(enabled))) \
			cl_dbg_out args;                                 \
	}
#define CL_TRACE(level, enabled, args)                          \
	{                                                       \
		if (CL_DBG_ERROR & (level))                     \
			CL_PRINT(level, enabled, _CL_DBG_ERROR) \
		else                                            \
			CL_PRINT(level, enabled, _CL_DBG_INFO)  \
		CL_PRINT(level, enabled, args)                  \
	}
#else
#define cl_dbg_out(...) ((void)0)
#define CL_PRINT(level, enabled, args) ;
#define CL_TRACE(level, enabled, args) ;
#endif

#define CL_ENTER(level, enabled) CL_PRINT(level, enabled, _CL_DBG_ENTER)
#define CL_EXIT(level, enabled) CL_PRINT(level, enabled, _CL_DBG_EXIT)
#define CL_TRACE_EXIT(level, enabled, args) CL_TRACE(level, enabled, args) CL_EXIT(level, enabled)

END_C_DECLS

#endif
