kernel void k(global const float *a, global const float *b, global float *c, int n)
{
	local float left[16][16], right[16][16];
	int x = get_local_id(0), y = get_local_id(1);
	int column = get_global_id(0), row = get_global_id(1);
	float sum = 0;

	for (int tile = 0; tile < n; tile += 16) {
		left[y][x] = a[row * n + tile + x];
		right[y][x] = b[(tile + y) * n + column];
		barrier(CLK_LOCAL_MEM_FENCE);
		for (int i = 0; i < 16; i++)
			sum += left[y][i] * right[i][x];
		barrier(CLK_LOCAL_MEM_FENCE);
	}
	c[row * n + column] = sum;
}
