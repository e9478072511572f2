/* The buffers of a device that runs in the host process. */
#include <stdlib.h>

#include "device.h"
#include "internal/util.h"

void *device_allocate_buffer(size_t size)
{
	return aligned_alloc(LAUNCH_ALIGNMENT, roundup(size, LAUNCH_ALIGNMENT));
}

void device_free_buffer(void *buffer)
{
	free(buffer);
}
