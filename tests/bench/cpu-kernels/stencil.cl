kernel void k(global const float *a, global const float *b, global float *c, int n)
{
	int x = get_global_id(0), y = get_global_id(1), i = y * n + x;

	if (x > 0 && y > 0 && x < n - 1 && y < n - 1)
		c[i] = 0.25f * (a[i - n] + a[i - 1] + a[i + 1] + a[i + n]);
	else
		c[i] = a[i];
}
