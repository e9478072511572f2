kernel void k(global const float *a, global const float *b, global float *c, int n)
{
	size_t i = get_global_id(0);

	c[i] = exp(-a[i]) * sin(b[i]) + sqrt(a[i]) * log(1 + b[i]) + floor(a[i] / 2);
}
