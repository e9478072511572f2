kernel void k(global const float *a, global const float *b, global float *c, int n)
{
	local float sums[256];
	int id = get_local_id(0);

	sums[id] = a[get_global_id(0)];
	barrier(CLK_LOCAL_MEM_FENCE);
	for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
		if (id < step)
			sums[id] += sums[id + step];
		barrier(CLK_LOCAL_MEM_FENCE);
	}
	if (id == 0)
		c[get_group_id(0)] = sums[0];
}
