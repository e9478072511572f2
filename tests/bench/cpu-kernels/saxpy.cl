kernel void k(global const float *a, global const float *b, global float *c, int n)
{
	int i = get_global_id(0);

	if (i < n)
		c[i] = 2.5f * a[i] + b[i];
}
