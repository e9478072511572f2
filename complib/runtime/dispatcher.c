/*
 * Senders and workers use separate locks and lists, and messages move between the lists in batches.
 * Lock order: `delivery_lock`, then `queue.lock`.
 */
#include <complib/cl_dispatcher.h>

#include <complib/cl_qmap.h>

#include "container/pool_wrappers.h"
#include "os/clock.h"
#include "runtime/work_queue.h"

enum { INITIAL_MESSAGE_COUNT = 256 };

/*
 * The target of a cl_disp_reg_handle_t. It stays allocated until the dispatcher is destroyed,
 * because OpenSM's receiver thread can still post with a handle that the main thread has
 * unregistered.
 */
struct _cl_disp_reg_info {
	cl_map_item_t item; /* keyed by message id */
	struct dispatcher *dispatcher;
	cl_pfn_msgrcv_cb_t receive;
	void *context;

	/* Protected by `queue.lock`. */
	char sender_padding[CACHE_LINE_SIZE];
	bool registered;
	size_t posted_count; /* received messages, and sent ones with a `done` callback */

	/* Protected by `delivery_lock`. */
	char delivery_padding[CACHE_LINE_SIZE];
	size_t completed_count;
	bool unregistering;
	bool skip_receive;
	unsigned int unregister_count;
};
typedef struct _cl_disp_reg_info client_t;

struct message {
	cl_pool_item_t item;
	client_t *receiver;
	client_t *sender;
	void *data;
	cl_pfn_msgdone_cb_t done;
	void *context;
	uint64_t post_time_ns;
};

struct dispatcher {
	struct work_queue queue;

	/* Protected by `queue.lock`. */
	cl_qlist_t posted;
	cl_qpool_t messages;
	cl_qpool_t clients;
	cl_qmap_t receivers;

	alignas(CACHE_LINE_SIZE) pthread_mutex_t delivery_lock;
	cl_qlist_t ready;
	cl_qlist_t completed;
	uint64_t last_queue_time_ns;
	struct condvar client_unregistered;
	bool worker_waiting; /* a worker is blocked in cl_disp_unregister */
};
ASSERT_FITS_IN(struct dispatcher *, cl_dispatcher_t);

/* The message that this worker thread dequeued most recently. */
static thread_local const struct message *current_message;

static struct dispatcher **get_dispatcher_slot(cl_dispatcher_t *storage)
{
	return (struct dispatcher **)storage;
}

/* Completes a pending unregistration if all messages of `client` have completed. */
static void release_client_if_idle(struct dispatcher *dispatcher, client_t *client)
{
	if (!client->unregistering || client->completed_count != client->posted_count)
		return;
	client->unregistering = client->skip_receive = false;
	client->unregister_count++;
	condvar_wake(&dispatcher->client_unregistered, WAKE_ALL);
	pthread_mutex_lock(&dispatcher->queue.lock);
	cl_qlist_insert_tail(&dispatcher->clients.qcpool.free_list,
			     &client->item.pool_item.list_item);
	pthread_mutex_unlock(&dispatcher->queue.lock);
}

static void complete_client_message(struct dispatcher *dispatcher, client_t *client)
{
	client->completed_count++;
	release_client_if_idle(dispatcher, client);
}

/* Never returns the list's end, since each job corresponds to one queued message. */
static struct message *dequeue_message(struct dispatcher *dispatcher)
{
	if (cl_is_qlist_empty(&dispatcher->ready)) {
		pthread_mutex_lock(&dispatcher->queue.lock);
		cl_qlist_insert_list_tail(&dispatcher->ready, &dispatcher->posted);
		cl_qpool_put_list(&dispatcher->messages, &dispatcher->completed);
		pthread_mutex_unlock(&dispatcher->queue.lock);
	}
	return (struct message *)cl_qlist_remove_head(&dispatcher->ready);
}

static void deliver_message(struct work_queue *queue, uint64_t now)
{
	struct dispatcher *dispatcher = (struct dispatcher *)queue;
	cl_pfn_msgrcv_cb_t receive;
	struct message *message;

	pthread_mutex_lock(&dispatcher->delivery_lock);
	message = dequeue_message(dispatcher);
	dispatcher->last_queue_time_ns =
		now > message->post_time_ns ? now - message->post_time_ns : 0;
	receive = message->receiver->skip_receive ? nullptr : message->receiver->receive;
	pthread_mutex_unlock(&dispatcher->delivery_lock);

	current_message = message;
	if (receive)
		receive(message->receiver->context, message->data);
	if (message->done)
		message->done(message->context, message->data);

	pthread_mutex_lock(&dispatcher->delivery_lock);
	complete_client_message(dispatcher, message->receiver);
	if (message->done)
		complete_client_message(dispatcher, message->sender);
	cl_qlist_insert_tail(&dispatcher->completed, &message->item.list_item);
	pthread_mutex_unlock(&dispatcher->delivery_lock);
}

static void destroy_pools(struct work_queue *queue)
{
	struct dispatcher *dispatcher = (struct dispatcher *)queue;

	cl_qpool_destroy(&dispatcher->messages);
	cl_qpool_destroy(&dispatcher->clients);
}

void cl_disp_construct(cl_dispatcher_t *dispatcher)
{
	*get_dispatcher_slot(dispatcher) = nullptr;
}

cl_status_t cl_disp_init(cl_dispatcher_t *storage, uint32_t thread_count, const char *name)
{
	static const struct work_queue_ops ops = { sizeof(struct dispatcher), deliver_message,
						   destroy_pools };
	struct work_queue *queue;
	cl_status_t status = work_queue_create(&queue, &ops, thread_count, name);
	struct dispatcher *dispatcher = *get_dispatcher_slot(storage) = (struct dispatcher *)queue;

	if (status)
		return status;
	dispatcher->delivery_lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
	cl_qlist_init(&dispatcher->posted);
	cl_qlist_init(&dispatcher->ready);
	cl_qlist_init(&dispatcher->completed);
	cl_qmap_init(&dispatcher->receivers);
	status = pool_init_unbounded(&dispatcher->clients, 0, sizeof(client_t));
	if (!status)
		status = pool_init_unbounded(&dispatcher->messages, INITIAL_MESSAGE_COUNT,
					     sizeof(struct message));
	if (status)
		cl_disp_destroy(storage);
	return status;
}

void cl_disp_shutdown(cl_dispatcher_t *dispatcher)
{
	if (*get_dispatcher_slot(dispatcher))
		work_queue_drain(&(*get_dispatcher_slot(dispatcher))->queue);
}

void cl_disp_destroy(cl_dispatcher_t *dispatcher)
{
	cl_disp_shutdown(dispatcher);
	if (*get_dispatcher_slot(dispatcher))
		work_queue_destroy(&(*get_dispatcher_slot(dispatcher))->queue);
	cl_disp_construct(dispatcher);
}

static client_t *find_receiver(struct dispatcher *dispatcher, cl_disp_msgid_t id)
{
	cl_map_item_t *item = cl_qmap_get(&dispatcher->receivers, id);

	return item == cl_qmap_end(&dispatcher->receivers) ? nullptr : (client_t *)item;
}

cl_disp_reg_handle_t cl_disp_register(cl_dispatcher_t *storage, cl_disp_msgid_t id,
				      cl_pfn_msgrcv_cb_t receive, const void *context)
{
	struct dispatcher *dispatcher = *get_dispatcher_slot(storage);
	client_t *client;

	if (!dispatcher)
		return CL_DISP_INVALID_HANDLE;
	pthread_mutex_lock(&dispatcher->queue.lock);
	client = find_receiver(dispatcher, id) ? nullptr
					       : (client_t *)cl_qpool_get(&dispatcher->clients);
	if (client) {
		client->item.key = id;
		client->dispatcher = dispatcher;
		client->receive = receive;
		client->context = (void *)context;
		client->registered = true;
		if (id != CL_DISP_MSGID_NONE)
			cl_qmap_insert(&dispatcher->receivers, id, &client->item);
	}
	pthread_mutex_unlock(&dispatcher->queue.lock);
	return client;
}

/* Rejects further messages to and from `client`. Returns false if it was not registered. */
static bool deactivate_client(struct dispatcher *dispatcher, client_t *client)
{
	bool was_registered;

	pthread_mutex_lock(&dispatcher->queue.lock);
	was_registered = client->registered;
	client->registered = false;
	if (was_registered)
		cl_qmap_remove(&dispatcher->receivers, client->item.key);
	pthread_mutex_unlock(&dispatcher->queue.lock);
	return was_registered;
}

/*
 * Returns false if waiting for `client` in a callback could deadlock: the current message belongs
 * to `client`, there is no other worker to deliver its messages, or another worker is already
 * waiting.
 */
static bool can_wait_in_callback(const struct dispatcher *dispatcher, const client_t *client)
{
	return current_message->receiver != client &&
	       (current_message->sender != client || !current_message->done) &&
	       dispatcher->queue.thread_count > 1 && !dispatcher->worker_waiting;
}

static void wait_for_unregistration(struct dispatcher *dispatcher, client_t *client)
{
	unsigned int unregister_count = client->unregister_count;

	release_client_if_idle(dispatcher, client);
	while (client->unregister_count == unregister_count)
		condvar_wait(&dispatcher->client_unregistered, &dispatcher->delivery_lock,
			     NO_DEADLINE);
}

void cl_disp_unregister(cl_disp_reg_handle_t handle)
{
	client_t *client = (client_t *)handle;
	struct dispatcher *dispatcher = client ? client->dispatcher : nullptr;

	if (!client || !deactivate_client(dispatcher, client))
		return;
	pthread_mutex_lock(&dispatcher->delivery_lock);
	client->unregistering = true;
	if (!work_queue_is_current_worker(&dispatcher->queue)) {
		wait_for_unregistration(dispatcher, client);
	} else if (can_wait_in_callback(dispatcher, client)) {
		dispatcher->worker_waiting = true;
		wait_for_unregistration(dispatcher, client);
		dispatcher->worker_waiting = false;
	} else {
		client->skip_receive = true;
		release_client_if_idle(dispatcher, client);
	}
	pthread_mutex_unlock(&dispatcher->delivery_lock);
}

static cl_status_t enqueue_message(struct dispatcher *dispatcher, cl_disp_msgid_t id,
				   struct message new_message)
{
	struct message *message;

	if (dispatcher->queue.closed || !new_message.sender->registered)
		return CL_INVALID_STATE;
	new_message.receiver = find_receiver(dispatcher, id);
	if (!new_message.receiver)
		return CL_NOT_FOUND;
	message = (struct message *)cl_qpool_get(&dispatcher->messages);
	if (!message)
		return CL_INSUFFICIENT_MEMORY;
	*message = new_message;
	message->receiver->posted_count++;
	if (message->done)
		message->sender->posted_count++;
	cl_qlist_insert_tail(&dispatcher->posted, &message->item.list_item);
	return CL_SUCCESS;
}

cl_status_t cl_disp_post(cl_disp_reg_handle_t handle, cl_disp_msgid_t id, const void *data,
			 cl_pfn_msgdone_cb_t done, const void *context)
{
	struct message new_message = {
		.sender = (client_t *)handle,
		.data = (void *)data,
		.done = done,
		.context = (void *)context,
		.post_time_ns = clock_get_monotonic_ns(),
	};
	struct dispatcher *dispatcher;
	cl_status_t status;

	if (!handle)
		return CL_INVALID_PARAMETER;
	dispatcher = handle->dispatcher;
	pthread_mutex_lock(&dispatcher->queue.lock);
	status = enqueue_message(dispatcher, id, new_message);
	if (status)
		pthread_mutex_unlock(&dispatcher->queue.lock);
	else
		work_queue_add_job_and_unlock(&dispatcher->queue, new_message.post_time_ns);
	return status;
}

void cl_disp_get_queue_status(cl_disp_reg_handle_t handle, uint32_t *queued, uint64_t *waited_ms)
{
	struct dispatcher *dispatcher = handle->dispatcher;

	pthread_mutex_lock(&dispatcher->delivery_lock);
	pthread_mutex_lock(&dispatcher->queue.lock);
	if (queued)
		*queued = cl_qlist_count(&dispatcher->posted) + cl_qlist_count(&dispatcher->ready);
	if (waited_ms)
		*waited_ms = dispatcher->last_queue_time_ns / NS_PER_MS;
	pthread_mutex_unlock(&dispatcher->queue.lock);
	pthread_mutex_unlock(&dispatcher->delivery_lock);
}
