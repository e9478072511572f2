kernel void k(global const float *a, global const float *b, global float *c, int n)
{
	size_t i = get_global_id(0);
	float8 x = vload8(i, a), y = vload8(i, b);

	vstore8(exp(-x) * sin(y) + sqrt(x) * log(1 + y) + floor(x / 2), i, c);
}
