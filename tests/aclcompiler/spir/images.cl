constant sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;

int4 sample(read_only image2d_t image, sampler_t sampler)
{
	return read_imagei(image, sampler, (float2)(1, 2));
}

kernel void k(read_only image2d_t input, sampler_t sampler, write_only image2d_array_t output)
{
	int4 first = sample(input, sampler), second = sample(input, linear);

	write_imagei(output, (int4)(0, 0, (int)get_image_array_size(output), 0), first + second);
}
