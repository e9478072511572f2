/* Sorts three keys with a map. */
#include <complib/cl_qmap.h>
#include <stdio.h>

int main(void)
{
	cl_map_item_t items[3];
	cl_qmap_t map;

	cl_qmap_init(&map);
	for (int i = 0; i < 3; i++)
		cl_qmap_insert(&map, 3 - i, &items[i]);
	for (cl_map_item_t *item = cl_qmap_head(&map); item != cl_qmap_end(&map);
	     item = cl_qmap_next(item))
		printf("%d ", (int)cl_qmap_key(item));
	return 0;
}
