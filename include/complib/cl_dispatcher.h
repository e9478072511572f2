/*
 * A FIFO message queue. Worker threads deliver each message to the callback registered for its id.
 * Every function may be called from any thread or callback.
 */
#ifndef _CL_DISPATCHER_H_
#define _CL_DISPATCHER_H_

#include <complib/cl_atomic.h>
#include <complib/cl_ptr_vector.h>
#include <complib/cl_qpool.h>
#include <complib/cl_threadpool.h>

BEGIN_C_DECLS

#define CL_DISP_MSGID_NONE 0xFFFFFFFF
#define CL_DISP_INVALID_HANDLE ((cl_disp_reg_handle_t)0)

typedef uint32_t cl_disp_msgid_t;
typedef const struct _cl_disp_reg_info *cl_disp_reg_handle_t;
typedef void (*cl_pfn_msgrcv_cb_t)(void *context, void *data);
typedef void (*cl_pfn_msgdone_cb_t)(void *context, void *data);

/* Opaque: the members only define the size and alignment. */
typedef struct _cl_dispatcher {
	cl_spinlock_t lock;
	cl_ptr_vector_t reg_vec;
	cl_qlist_t reg_list;
	cl_thread_pool_t worker_threads;
	cl_qlist_t msg_fifo;
	cl_qpool_t msg_pool;
	uint64_t last_msg_queue_time_us;
} cl_dispatcher_t;

void cl_disp_construct(cl_dispatcher_t *dispatcher);

/* A `thread_count` of 0 starts one thread per processor. */
cl_status_t cl_disp_init(cl_dispatcher_t *dispatcher, uint32_t thread_count, const char *name);

/*
 * Rejects new messages. Unless called from a callback, waits until the queued ones are delivered.
 */
void cl_disp_shutdown(cl_dispatcher_t *dispatcher);

/* Calls cl_disp_shutdown, and frees all handles. */
void cl_disp_destroy(cl_dispatcher_t *dispatcher);

/*
 * An `id` of CL_DISP_MSGID_NONE registers a send-only handle. Returns CL_DISP_INVALID_HANDLE if
 * `id` is already registered.
 */
cl_disp_reg_handle_t cl_disp_register(cl_dispatcher_t *dispatcher, cl_disp_msgid_t id,
				      cl_pfn_msgrcv_cb_t receive, const void *context);

/*
 * Waits for the messages to and from `handle`. A call from a callback does not wait if the current
 * message is one of them, if the dispatcher has one thread, or if another callback is blocked in
 * this function. In those cases, only `done` is called for the messages queued for `handle`.
 */
void cl_disp_unregister(cl_disp_reg_handle_t handle);

/*
 * `done`, which may be NULL, is called after the receive callback. Returns CL_NOT_FOUND if `id` has
 * no receiver, and CL_INVALID_STATE after a shutdown or if `handle` was unregistered.
 */
cl_status_t cl_disp_post(cl_disp_reg_handle_t handle, cl_disp_msgid_t id, const void *data,
			 cl_pfn_msgdone_cb_t done, const void *context);

/*
 * Stores the queue length in `*queued`, and the queueing time of the last dequeued message in
 * `*waited_ms`. Either pointer may be NULL.
 */
void cl_disp_get_queue_status(cl_disp_reg_handle_t handle, uint32_t *queued, uint64_t *waited_ms);

END_C_DECLS

#endif
