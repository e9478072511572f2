/* Memory that a confidential guest shares with its devices, for providers. */
#include "abi/export.h"

#include <internal/descriptor.h>

#include <fcntl.h>
#include <linux/dma-heap.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

struct dma_heap {
	struct owned_fd device;
};

struct dma_heap *dma_heap_open(void)
{
	struct dma_heap *heap = malloc(sizeof(*heap));

	if (!heap)
		return nullptr;
	heap->device = owned_fd_adopt(open("/dev/dma_heap/system_cc_shared", O_RDWR | O_CLOEXEC));
	if (heap->device.fd >= 0)
		return heap;
	free(heap);
	return nullptr;
}
PRIVATE_SINCE_64(dma_heap_open, ibv_dmabuf_heap_cc_shared_init);

void dma_heap_close(struct dma_heap *heap)
{
	owned_fd_close(&heap->device);
	free(heap);
}
PRIVATE_SINCE_64(dma_heap_close, ibv_dmabuf_heap_destroy);

void *dma_heap_map(struct dma_heap *heap, size_t size, int *dmabuf_fd)
{
	struct dma_heap_allocation_data request = { .len = size, .fd_flags = O_RDWR | O_CLOEXEC };
	void *memory;

	if (ioctl(owned_fd_get(&heap->device), DMA_HEAP_IOCTL_ALLOC, &request))
		return nullptr;
	memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, request.fd, 0);
	if (memory == MAP_FAILED) {
		close(request.fd);
		return nullptr;
	}
	*dmabuf_fd = request.fd;
	return memory;
}
PRIVATE_SINCE_64(dma_heap_map, ibv_dmabuf_heap_alloc);

void dma_heap_unmap(void *memory, size_t size, int dmabuf_fd)
{
	munmap(memory, size);
	close(dmabuf_fd);
}
PRIVATE_SINCE_64(dma_heap_unmap, ibv_dmabuf_heap_free);
