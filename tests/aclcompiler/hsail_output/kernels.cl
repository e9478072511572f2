/*
 * Each kernel reads 64 words of `in`, and writes `out`. The results depend on no rounding choice, so
 * they are the same from the source and from its HSAIL.
 */
#define KERNEL(name) kernel void name(global ulong *out, global const ulong *in)
#define ID get_global_id(0)

#define REPEAT_4(macro, n) macro(n##0) macro(n##1) macro(n##2) macro(n##3)
#define REPEAT_16(macro, n) REPEAT_4(macro, n##0) REPEAT_4(macro, n##1) REPEAT_4(macro, n##2) REPEAT_4(macro, n##3)
#define REPEAT_64(macro, n) REPEAT_16(macro, n##0) REPEAT_16(macro, n##1) REPEAT_16(macro, n##2) REPEAT_16(macro, n##3)
#define REPEAT_192(macro, n) REPEAT_64(macro, n##0) REPEAT_64(macro, n##1) REPEAT_64(macro, n##2)
#define REPEAT_576(macro, n) REPEAT_192(macro, n##0) REPEAT_192(macro, n##1) REPEAT_192(macro, n##2)

static ulong mix_value(ulong hash, ulong value)
{
	return (hash ^ hash >> 29) * 0x9e3779b97f4a7c15 + value;
}

/* The phis of the loop form a cycle, and one is read after the loop. */
KERNEL(rotate_variables)
{
	uint a = in[ID], b = a * 3, c = a * 5, previous = 0;

	for (uint i = 0; i < in[ID] % 11; i++) {
		previous = a;
		a = b;
		b = c;
		c = previous;
		if (i == 7 && a & 1)
			break;
	}
	out[ID] = mix_value(mix_value(mix_value(a, b), c), previous);
}

KERNEL(irreducible_loop)
{
	ulong x = in[ID], invariant = x * x, count = x % 13;

	if (x & 16)
		goto second;
first:
	x = mix_value(x, invariant);
second:
	switch (x % 5) {
	case 0:
		x += 77;
	case 3:
		x ^= in[x % 64];
		break;
	case 4:
		if (count-- & 1)
			goto second;
	}
	if (count-- - 1 < 13)
		goto first;
	out[ID] = x;
}

#define MIX_OPERATIONS(type, bits)                                                               \
	{                                                                                        \
		type##2 v = (type##2)(in[ID], in[63 - ID] >> ID % 61), w = v.yx | (type)2;       \
		type##2 results[] = { v + w, v * w, v / w, v % w, v >> w, v << w, ~v,            \
				      add_sat(v, w), sub_sat(v, w), rotate(v, w), clz(v),        \
				      popcount(v), mul_hi(v, w), min(v, w), v < w ? v : w * w,   \
				      as_##type##2(abs(w)), as_##type##2(abs_diff(v, w)) };      \
		type checked;                                                                    \
                                                                                                 \
		for (int i = 0; i < sizeof(results) / sizeof(v); i++)                            \
			hash = mix_value(mix_value(hash, results[i].x), results[i].y);           \
		hash = mix_value(hash, __builtin_add_overflow(v.x, v.y, &checked)) + checked;    \
		hash = mix_value(hash, __builtin_sub_overflow(v.x, v.y, &checked)) + checked;    \
		hash = mix_value(hash, __builtin_mul_overflow(v.x, v.y, &checked)) + checked;    \
		hash = mix_value(hash, (v.x > v.y) - (v.x < v.y));                               \
		hash = mix_value(hash, __builtin_bitreverse##bits(v.y));                         \
		hash = mix_value(hash, as_uint((float)v.y));                                     \
	}

KERNEL(integer_widths)
{
	ulong hash = __builtin_bswap64(in[ID]) + __builtin_bswap32(in[ID]) + __builtin_bswap16(in[ID]);

	MIX_OPERATIONS(char, 8)
	MIX_OPERATIONS(uchar, 8)
	MIX_OPERATIONS(short, 16)
	MIX_OPERATIONS(ushort, 16)
	MIX_OPERATIONS(int, 32)
	MIX_OPERATIONS(uint, 32)
	MIX_OPERATIONS(long, 64)
	MIX_OPERATIONS(ulong, 64)
	out[ID] = hash;
}

KERNEL(reinterpret_lanes)
{
	uchar8 bytes = as_uchar8(in[ID]);
	short4 halves = as_short4(bytes.s31240756) >> (short)3;
	uchar16 shuffled = shuffle(bytes, (uchar16)(bytes, bytes.s76543210));

	halves[ID & 3] = bytes[in[ID] % 7];
	out[ID] = mix_value(as_ulong(halves), as_ulong2(shuffled).y) + as_uint(bytes.odd);
}

typedef struct __attribute__((packed)) {
	char tag;
	uint words[40];
	short tail;
} packed_record;

constant struct {
	char c;
	double d;
	ushort3 v;
} table[] = { { -3, 1.5, (ushort3)(1, 2, 65535) }, {}, { 9, -0.0, (ushort3)(7) } };

KERNEL(copy_memory)
{
	packed_record first = *(global const packed_record *)((global const char *)in + ID), second = {};
	uint index = in[ID] % 40;
	ulong small[3] = {};

	second.words[index] = first.words[39 - index];
	__builtin_memset(&first, ID, index);
	small[index % 3] = first.words[3] + first.tail;
	index = in[ID] % 3;
	out[ID] = mix_value(second.words[ID % 40] + small[1], as_ulong(table[index].d)) + table[index].c + table[index].v.z;
}

KERNEL(exact_maths)
{
	double x = as_double(in[ID] >> (ID % 4 == 0 ? 12 : 0)), hash_source[4];
	float y = as_float((uint)in[ID] >> (ID % 4 == 1 ? 9 : 0) & ~(1u << 23));
	int exponents[2], shift = (int)(in[63 - ID] % 4400) - 2200;
	ulong hash = 0;

	hash_source[0] = frexp(x, &exponents[0]) + frexp(y, &exponents[1]);
	hash_source[1] = ldexp(x, shift);
	hash_source[2] = ldexp(y, shift / 8);
	hash_source[3] = round(shift * 0.25) + round(shift * 0.5f) + clamp(y, -1.0f, 2.0f);
	for (int i = 0; i < 4; i++)
		hash = mix_value(hash, as_ulong(hash_source[i]));
	out[ID] = mix_value(mix_value(hash, exponents[0]), exponents[1]);
}

KERNEL(share_local_memory)
{
	local uint tile[16], total;
	uint id = get_local_id(0);

	tile[id] = in[ID];
	if (!id)
		total = 0;
	barrier(CLK_LOCAL_MEM_FENCE);
	atomic_add(&total, tile[15 - id]);
	barrier(CLK_LOCAL_MEM_FENCE);
	out[ID] = mix_value(total, ((volatile local uint *)tile)[id ^ 5]) + get_group_id(0) + get_num_groups(id);
}

/* All values are live across a loop: 576 of 64 bits, 1,152 of 32 bits and 192 conditions. */
#define LOAD_VALUES(n)                                 \
	ulong d##n = source[n % 64];                   \
	uint s##n = words[n % 128], t##n = words[n % 127];
#define LOAD_CONDITION(n) bool c##n = words[n % 128] > n##u * 300000;
#define USE_VALUES(n) *sink = d##n, *narrow_sink = s##n, *narrow_sink += t##n, hash += *sink;
#define USE_CONDITION(n) hash = c##n ? hash * 3 : hash;

KERNEL(exceed_registers)
{
	volatile global const ulong *source = in;
	volatile global const uint *words = (global const uint *)in;
	volatile global ulong *sink = &out[ID];
	volatile global uint *narrow_sink = (global uint *)sink;
	ulong hash = 0;

	REPEAT_576(LOAD_VALUES, 1)
	REPEAT_192(LOAD_CONDITION, 1)
	for (uint i = 0; i <= ID % 2; i++) {
		REPEAT_576(USE_VALUES, 1)
		REPEAT_192(USE_CONDITION, 1)
	}
	out[ID] = hash;
}
