kernel void reduce(global const int *in, global int *total, local int *part)
{
	uint id = get_local_id(0);

	part[id] = in[get_global_id(0)];
	for (uint half_size = get_local_size(0) / 2; half_size; half_size /= 2) {
		barrier(CLK_LOCAL_MEM_FENCE);
		if (id < half_size)
			part[id] += part[id + half_size];
	}
	if (!id)
		atomic_add(total, part[0]);
}
