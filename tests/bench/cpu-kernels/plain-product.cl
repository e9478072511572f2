kernel void k(global const float *a, global const float *b, global float *c, int n)
{
	int column = get_global_id(0), row = get_global_id(1);
	float sum = 0;

	for (int i = 0; i < n; i++)
		sum += a[row * n + i] * b[i * n + column];
	c[row * n + column] = sum;
}
