kernel void wave(global float *data, local float *shared)
{
	size_t i = get_global_id(0);

	shared[get_local_id(0)] = sqrt(data[i]);
	barrier(CLK_LOCAL_MEM_FENCE);
	data[i] = sin(shared[0]);
}
