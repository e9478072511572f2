#include "provider/abi_layout.h"

#include "abi/objects.h"
#include "uverbs/channel.h"

#define SIZE_FROM(member) (sizeof(struct verbs_context) - offsetof(struct verbs_context, member))

const struct abi_layout abi_layouts[] = {
	{ 65, 66, "65", SIZE_FROM(free_buf) },
	{ 64, 64, "64amzn0", SIZE_FROM(free_buf), .upstream_release = 65 },
	{ 64, 64, "64", SIZE_FROM(free_buf) },
	{ 62, 63, "59", SIZE_FROM(dm_export_dmabuf_fd) },
	{ 59, 61, "59", SIZE_FROM(reg_mr_ex) },
	{ 57, 58, "57", SIZE_FROM(query_port) },
	{ 36, 56, "34", SIZE_FROM(query_port) },
	{},
};

static bool has_release(const struct abi_layout *layout, unsigned long release)
{
	return release >= layout->first_release && release <= layout->last_release;
}

const struct abi_layout *abi_layout_find_by_release(unsigned int release)
{
	for (const struct abi_layout *layout = abi_layouts; layout->abi; layout++)
		if (has_release(layout, release) && !layout->upstream_release)
			return layout;
	return nullptr;
}

const struct abi_layout *abi_layout_find_by_abi(const char *abi)
{
	for (const struct abi_layout *layout = abi_layouts; layout->abi; layout++)
		if (!strcmp(layout->abi, abi))
			return layout;
	return nullptr;
}

unsigned int abi_layout_map_release(const char *abi, unsigned long release)
{
	for (const struct abi_layout *layout = abi_layouts; layout->abi; layout++)
		if (has_release(layout, release) && !strcmp(layout->abi, abi))
			return layout->upstream_release ?: release;
	return 0;
}

bool abi_layout_is_compatible(unsigned int first, unsigned int last)
{
	static const unsigned int changes[] = { RELEASE_WITH_WR_ATOMIC_WRITE, RELEASE_WITH_WR_FLUSH,
						RELEASE_WITH_DMABUF_ATTRS };

	for (size_t i = 0; i < ARRAY_SIZE(changes); i++)
		if (first < changes[i] && changes[i] <= last)
			return false;
	return abi_layout_find_by_release(first) == abi_layout_find_by_release(last);
}

/*
 * Providers pass only the start address of the verbs_context. At the offset where a shorter layout
 * has `sz`, a longer layout has a function pointer or zero. Testing the sizes in ascending order
 * therefore finds the actual size without reading out of bounds.
 */
struct ibv_context *provider_context_to_ibv(struct provider_context *context)
{
	const struct abi_layout *layout = &abi_layouts[ARRAY_SIZE(abi_layouts) - 2];

	for (;; layout--) {
		char *end = (char *)context + layout->context_size;
		const size_t *size = (void *)(end - SIZE_FROM(sz));

		if (*size == layout->context_size || layout == abi_layouts)
			return (void *)(end - SIZE_FROM(context));
	}
}

struct provider_context *ibv_context_to_provider(struct ibv_context *context)
{
	return (void *)((char *)context + SIZE_FROM(context) - to_verbs_context(context)->sz);
}
