/*
 * Replacements for the device libraries' functions that read GCN's registers, and for the
 * intrinsics that are not one HSAIL instruction. They may use only the intrinsics of intrinsics.c.
 */
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define JOIN(a, b) JOIN_EXPANDED(a, b)
#define JOIN_EXPANDED(a, b) a##b

/* Begins the definition that replaces the function `name`. */
#define REPLACE(result, name, ...) \
	DEFINE_WITH_LABEL(result, JOIN(replacement, __COUNTER__), "hsail." name, __VA_ARGS__)
#define DEFINE_WITH_LABEL(result, function, label, ...)  \
	result function(__VA_ARGS__) __asm__(label); \
	result function(__VA_ARGS__)

/* Declares an instruction without side effects. */
#define INSTRUCTION(result, opcode, ...) \
	__attribute__((const)) result opcode(__VA_ARGS__) __asm__("llvm.hsail." #opcode)

INSTRUCTION(ulong, hidden_argument, uint index); /* not an opcode: a load of that argument */
INSTRUCTION(uint, dim_u32, void);
INSTRUCTION(bool, segmentp_group_b1_u64, void *address);
INSTRUCTION(bool, segmentp_private_b1_u64, void *address);
INSTRUCTION(uint, popcount_u32_b32, uint value);
INSTRUCTION(uint, popcount_u32_b64, ulong value);
INSTRUCTION(uint, firstbit_u32_u32, uint value);
INSTRUCTION(uint, firstbit_u32_u64, ulong value);
INSTRUCTION(uint, lastbit_u32_u32, uint value);
INSTRUCTION(uint, lastbit_u32_u64, ulong value);
INSTRUCTION(uint, bitrev_b32, uint value);
INSTRUCTION(ulong, bitrev_b64, ulong value);
INSTRUCTION(long, mulhi_s64, long a, long b);
INSTRUCTION(ulong, mulhi_u64, ulong a, ulong b);
INSTRUCTION(float, nexp2_f32, float x);
INSTRUCTION(float, nlog2_f32, float x);
INSTRUCTION(float, nsin_f32, float x);
INSTRUCTION(float, ncos_f32, float x);
void barrier_instruction(void) __asm__("llvm.hsail.barrier");
void wavebarrier_instruction(void) __asm__("llvm.hsail.wavebarrier");
void debugtrap_instruction(uint code) __asm__("llvm.hsail.debugtrap_u32");

#define minimum __builtin_elementwise_min
#define maximum __builtin_elementwise_max
#define min_number __builtin_elementwise_minnum
#define max_number __builtin_elementwise_maxnum

/* Work-items. An instruction's dimension must be a constant. */

#define DEFINE_QUERY(function, opcode, default_value)     \
	INSTRUCTION(uint, opcode, uint dimension);        \
	static ulong function(uint dimension)             \
	{                                                 \
		return dimension == 0	? opcode(0)       \
		       : dimension == 1 ? opcode(1)       \
		       : dimension == 2 ? opcode(2)       \
					: (default_value); \
	}

DEFINE_QUERY(query_absolute_id, workitemabsid_u32, 0)
DEFINE_QUERY(query_local_id, workitemid_u32, 0)
DEFINE_QUERY(query_group_id, workgroupid_u32, 0)
DEFINE_QUERY(query_global_size, gridsize_u32, 1)
DEFINE_QUERY(query_local_size, currentworkgroupsize_u32, 1)
DEFINE_QUERY(query_enqueued_local_size, workgroupsize_u32, 1)
DEFINE_QUERY(query_group_count, gridgroups_u32, 1)

static ulong query_global_offset(uint dimension)
{
	return dimension == 0	? hidden_argument(0)
	       : dimension == 1 ? hidden_argument(1)
	       : dimension == 2 ? hidden_argument(2)
				: 0;
}

#define REPLACE_QUERY(name, expression) \
	REPLACE(ulong, "__ockl_" name, uint dimension) { return expression; }

REPLACE_QUERY("get_global_id", query_absolute_id(dimension) + query_global_offset(dimension))
REPLACE_QUERY("get_global_offset", query_global_offset(dimension))
REPLACE_QUERY("get_global_size", query_global_size(dimension))
REPLACE_QUERY("get_local_id", query_local_id(dimension))
REPLACE_QUERY("get_local_size", query_local_size(dimension))
REPLACE_QUERY("get_enqueued_local_size", query_enqueued_local_size(dimension))
REPLACE_QUERY("get_group_id", query_group_id(dimension))
REPLACE_QUERY("get_num_groups", query_group_count(dimension))

REPLACE(uint, "__ockl_get_work_dim", void)
{
	return dim_u32();
}

REPLACE(ulong, "__ockl_get_global_linear_id", void)
{
	return (query_absolute_id(2) * query_global_size(1) + query_absolute_id(1)) *
		       query_global_size(0) +
	       query_absolute_id(0);
}

static uint query_local_index(void)
{
	return (query_local_id(2) * query_local_size(1) + query_local_id(1)) * query_local_size(0) +
	       query_local_id(0);
}

static uint query_group_size(void)
{
	return query_local_size(0) * query_local_size(1) * query_local_size(2);
}

REPLACE(ulong, "__ockl_get_local_linear_id", void)
{
	return query_local_index();
}

#define REPLACE_DIMENSION(letter, dimension) \
	REPLACE(uint, "llvm.amdgcn.workitem.id." letter, void) { return workitemid_u32(dimension); } \
	REPLACE(uint, "llvm.amdgcn.workgroup.id." letter, void) { return workgroupid_u32(dimension); }

REPLACE_DIMENSION("x", 0)
REPLACE_DIMENSION("y", 1)
REPLACE_DIMENSION("z", 2)

REPLACE(void, "llvm.amdgcn.s.barrier", void) { barrier_instruction(); }
REPLACE(void, "llvm.amdgcn.wave.barrier", void) { wavebarrier_instruction(); }
REPLACE(void, "llvm.trap", void) { debugtrap_instruction(0); }
REPLACE(bool, "llvm.amdgcn.is.shared", void *address) { return segmentp_group_b1_u64(address); }
REPLACE(bool, "llvm.amdgcn.is.private", void *address) { return segmentp_private_b1_u64(address); }

/* The runtime's buffer starts with the number of bytes in use and the capacity. */
REPLACE(global char *, "__printf_alloc", uint size)
{
	global uint *header = (global uint *)hidden_argument(3);
	global atomic_uint *used_size = (global atomic_uint *)header;
	uint header_size = 2 * sizeof(*header), offset = 0;

	while (header && (ulong)header_size + offset + size <= header[1])
		if (__opencl_atomic_compare_exchange_strong(used_size, &offset, offset + size,
							    memory_order_relaxed,
							    memory_order_relaxed, memory_scope_device))
			return (global char *)header + header_size + offset;
	return 0;
}

/* Work-group functions. The device libraries build theirs from GCN's cross-lane instructions. */

/* Has 8 bytes for each work-item. Only a kernel could define it here, so lower.c does. */
local void *get_group_scratch(void) __asm__("hsail.get_group_scratch");

static void synchronise_group(void)
{
	__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
	barrier_instruction();
	__builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

#define add_values(a, b) ((a) + (b))

/*
 * A scan in log2(size) steps. It returns the prefix that ends at the work-item `last_index`, or
 * `identity` if that is -1.
 */
#define REPLACE_SCANS(type, code, name, operation, identity)                                   \
	static type scan_##name##_##type(type x, int last_index)                               \
	{                                                                                      \
		local type *values = get_group_scratch();                                      \
		uint index = query_local_index();                                              \
                                                                                               \
		values[index] = x;                                                             \
		synchronise_group();                                                           \
		for (uint distance = 1; distance < query_group_size(); distance *= 2) {        \
			if (index >= distance)                                                 \
				x = operation(values[index - distance], x);                    \
			synchronise_group();                                                   \
			values[index] = x;                                                     \
			synchronise_group();                                                   \
		}                                                                              \
		x = last_index < 0 ? identity : values[last_index];                            \
		synchronise_group();                                                           \
		return x;                                                                      \
	}                                                                                      \
	REPLACE(type, "_Z21work_group_reduce_" #name code, type x)                             \
	{                                                                                      \
		return scan_##name##_##type(x, query_group_size() - 1);                        \
	}                                                                                      \
	REPLACE(type, "_Z29work_group_scan_inclusive_" #name code, type x)                     \
	{                                                                                      \
		return scan_##name##_##type(x, query_local_index());                           \
	}                                                                                      \
	REPLACE(type, "_Z29work_group_scan_exclusive_" #name code, type x)                     \
	{                                                                                      \
		return scan_##name##_##type(x, query_local_index() - 1);                       \
	}

/* `code` is the mangled type. */
#define REPLACE_GROUP_FUNCTIONS(type, code, min_operation, max_operation, lowest, highest)     \
	REPLACE_SCANS(type, code, add, add_values, 0)                                          \
	REPLACE_SCANS(type, code, min, min_operation, highest)                                 \
	REPLACE_SCANS(type, code, max, max_operation, lowest)                                  \
	static type broadcast_##type(type value, ulong x, ulong y, ulong z)                    \
	{                                                                                      \
		local type *slot = get_group_scratch();                                        \
                                                                                               \
		if (query_local_id(0) == x && query_local_id(1) == y && query_local_id(2) == z) \
			*slot = value;                                                         \
		synchronise_group();                                                           \
		value = *slot;                                                                 \
		synchronise_group();                                                           \
		return value;                                                                  \
	}                                                                                      \
	REPLACE(type, "_Z20work_group_broadcast" code "m", type value, ulong x)                \
	{                                                                                      \
		return broadcast_##type(value, x, 0, 0);                                       \
	}                                                                                      \
	REPLACE(type, "_Z20work_group_broadcast" code "mm", type value, ulong x, ulong y)      \
	{                                                                                      \
		return broadcast_##type(value, x, y, 0);                                       \
	}                                                                                      \
	REPLACE(type, "_Z20work_group_broadcast" code "mmm", type value, ulong x, ulong y, ulong z) \
	{                                                                                      \
		return broadcast_##type(value, x, y, z);                                       \
	}

REPLACE_GROUP_FUNCTIONS(int, "i", minimum, maximum, INT_MIN, INT_MAX)
REPLACE_GROUP_FUNCTIONS(uint, "j", minimum, maximum, 0, UINT_MAX)
REPLACE_GROUP_FUNCTIONS(long, "l", minimum, maximum, LONG_MIN, LONG_MAX)
REPLACE_GROUP_FUNCTIONS(ulong, "m", minimum, maximum, 0, ULONG_MAX)
REPLACE_GROUP_FUNCTIONS(half, "Dh", min_number, max_number, -INFINITY, INFINITY)
REPLACE_GROUP_FUNCTIONS(float, "f", min_number, max_number, -INFINITY, INFINITY)
REPLACE_GROUP_FUNCTIONS(double, "d", min_number, max_number, -INFINITY, INFINITY)

REPLACE(int, "_Z14work_group_alli", int x) { return scan_min_int(!!x, query_group_size() - 1); }
REPLACE(int, "_Z14work_group_anyi", int x) { return scan_max_int(!!x, query_group_size() - 1); }

/* Integers. `wide` is the unsigned type of a register, which has `wide_bits` bits. */

#define REPLACE_BIT_OPERATIONS(type, bits, wide, wide_bits)                                     \
	REPLACE(u##type, "llvm.ctpop.i" #bits, u##type x) { return popcount_u32_b##wide_bits(x); } \
	REPLACE(u##type, "llvm.ctlz.i" #bits, u##type x, bool is_zero_poison)                   \
	{                                                                                       \
		return x ? firstbit_u32_u##wide_bits(x) - (wide_bits - bits) : bits;            \
	}                                                                                       \
	REPLACE(u##type, "llvm.cttz.i" #bits, u##type x, bool is_zero_poison)                   \
	{                                                                                       \
		return x ? lastbit_u32_u##wide_bits(x) : bits;                                  \
	}                                                                                       \
	REPLACE(u##type, "llvm.bitreverse.i" #bits, u##type x)                                  \
	{                                                                                       \
		return bitrev_b##wide_bits(x) >> (wide_bits - bits);                            \
	}                                                                                       \
	REPLACE(u##type, "llvm.fshl.i" #bits, u##type high, u##type low, u##type count)         \
	{                                                                                       \
		return (wide)high << (count & (bits - 1)) | low >> 1 >> (~count & (bits - 1));      \
	}                                                                                       \
	REPLACE(u##type, "llvm.fshr.i" #bits, u##type high, u##type low, u##type count)         \
	{                                                                                       \
		return (wide)high << 1 << (~count & (bits - 1)) | low >> (count & (bits - 1));      \
	}

/* The two members of the result of llvm.*.with.overflow. */
#define REPLACE_CHECKED(name, type, bits, operator, has_overflow)                 \
	REPLACE(u##type, "llvm." name ".with.overflow.i" #bits ".0", u##type a, u##type b) \
	{                                                                         \
		return (a + 0u) operator b;                                       \
	}                                                                         \
	REPLACE(bool, "llvm." name ".with.overflow.i" #bits ".1", u##type a, u##type b) \
	{                                                                         \
		u##type result = (a + 0u) operator b;                             \
                                                                                  \
		return has_overflow;                                              \
	}

#define SIGNED_SUM_OVERFLOWS(type) ((type)((a ^ result) & (b ^ result)) < 0)
#define SIGNED_DIFFERENCE_OVERFLOWS(type) ((type)((a ^ b) & (a ^ result)) < 0)

#define REPLACE_SIGNED_SATURATING(name, type, bits, operator, has_overflow)      \
	REPLACE(u##type, "llvm." name ".sat.i" #bits, u##type a, u##type b)      \
	{                                                                        \
		u##type result = a operator b, limit = (u##type)-1 >> 1;         \
                                                                                 \
		return has_overflow ? limit + (a >> (bits - 1)) : result;          \
	}

#define REPLACE_ORDERING(result, result_bits, type, bits)                                  \
	REPLACE(result, "llvm.scmp.i" #result_bits ".i" #bits, type a, type b) { return (a > b) - (a < b); } \
	REPLACE(result, "llvm.ucmp.i" #result_bits ".i" #bits, u##type a, u##type b) { return (a > b) - (a < b); }

#define REPLACE_ARITHMETIC(type, bits, signed_high_product, unsigned_high_product)          \
	REPLACE(u##type, "llvm.abs.i" #bits, u##type x, bool is_minimum_poison)             \
	{                                                                                   \
		return (type)x < 0 ? -x : x;                                                \
	}                                                                                   \
	REPLACE(u##type, "llvm.uadd.sat.i" #bits, u##type a, u##type b)                     \
	{                                                                                   \
		return a + minimum(b, (u##type)~a);                                         \
	}                                                                                   \
	REPLACE(u##type, "llvm.usub.sat.i" #bits, u##type a, u##type b)                     \
	{                                                                                   \
		return a - minimum(a, b);                                                   \
	}                                                                                   \
	REPLACE_SIGNED_SATURATING("sadd", type, bits, +, SIGNED_SUM_OVERFLOWS(type))        \
	REPLACE_SIGNED_SATURATING("ssub", type, bits, -, SIGNED_DIFFERENCE_OVERFLOWS(type)) \
	REPLACE_CHECKED("sadd", type, bits, +, SIGNED_SUM_OVERFLOWS(type))                  \
	REPLACE_CHECKED("ssub", type, bits, -, SIGNED_DIFFERENCE_OVERFLOWS(type))           \
	REPLACE_CHECKED("uadd", type, bits, +, result < a)                                  \
	REPLACE_CHECKED("usub", type, bits, -, result > a)                                  \
	REPLACE_CHECKED("smul", type, bits, *, signed_high_product != (type)result >> (bits - 1)) \
	REPLACE_CHECKED("umul", type, bits, *, ((void)result, unsigned_high_product != 0))  \
	REPLACE_ORDERING(char, 8, type, bits)                                               \
	REPLACE_ORDERING(short, 16, type, bits)                                             \
	REPLACE_ORDERING(int, 32, type, bits)                                               \
	REPLACE_ORDERING(long, 64, type, bits)

REPLACE_BIT_OPERATIONS(char, 8, uint, 32)
REPLACE_BIT_OPERATIONS(short, 16, uint, 32)
REPLACE_BIT_OPERATIONS(int, 32, uint, 32)
REPLACE_BIT_OPERATIONS(long, 64, ulong, 64)
REPLACE_ARITHMETIC(char, 8, (char)a * (char)b >> 8, (uint)a * b >> 8)
REPLACE_ARITHMETIC(short, 16, (short)a * (short)b >> 16, (uint)a * b >> 16)
REPLACE_ARITHMETIC(int, 32, (long)(int)a * (int)b >> 32, (ulong)a * b >> 32)
REPLACE_ARITHMETIC(long, 64, mulhi_s64(a, b), mulhi_u64(a, b))

static uint swap_bytes(uint x)
{
	return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24;
}

REPLACE(ushort, "llvm.bswap.i16", ushort x) { return x << 8 | x >> 8; }
REPLACE(uint, "llvm.bswap.i32", uint x) { return swap_bytes(x); }
REPLACE(ulong, "llvm.bswap.i64", ulong x) { return (ulong)swap_bytes(x) << 32 | swap_bytes(x >> 32); }

REPLACE(long, "__ockl_mul_hi_i64", long a, long b) { return mulhi_s64(a, b); }
REPLACE(ulong, "__ockl_mul_hi_u64", ulong a, ulong b) { return mulhi_u64(a, b); }

/* Floating point. `integer` is the unsigned type of the same size. */

#define DEFINE_EXPONENT_FUNCTIONS(type, integer, mantissa_bits, bias)                      \
	static type get_power_##type(int exponent)                                         \
	{                                                                                  \
		return __builtin_astype((integer)(exponent + bias) << mantissa_bits, type); \
	}                                                                                  \
                                                                                           \
	/* A step down leaves a normal number, unless the result is 0, so only the last rounds. */ \
	static type scale_step_##type(type x, int *exponent)                               \
	{                                                                                  \
		int step = *exponent > bias ? bias : *exponent < 1 - bias ? 2 + mantissa_bits - bias : 0; \
                                                                                           \
		*exponent -= step;                                                         \
		return x * get_power_##type(step);                                         \
	}                                                                                  \
                                                                                           \
	static type scale_##type(type x, int exponent)                                     \
	{                                                                                  \
		x = scale_step_##type(x, &exponent);                                       \
		x = scale_step_##type(x, &exponent);                                       \
		return x * get_power_##type(maximum(minimum(exponent, bias), 1 - bias));   \
	}                                                                                  \
                                                                                           \
	static type split_##type(type x, int *exponent)                                    \
	{                                                                                  \
		int shift = __builtin_isnormal(x) ? 0 : mantissa_bits;                     \
		type normal = x * get_power_##type(shift);                                 \
		integer bits = __builtin_astype(normal, integer);                          \
		int distance = (int)(bits >> mantissa_bits & (2 * bias + 1)) - (bias - 1);   \
                                                                                           \
		*exponent = __builtin_isnormal(normal) ? distance - shift : 0;             \
		bits -= (integer)distance << mantissa_bits;                                \
		return __builtin_isnormal(normal) ? __builtin_astype(bits, type) : normal; \
	} \
 \
	static int get_exponent_##type(type x) \
	{ \
		int exponent; \
 \
		split_##type(x, &exponent); \
		return exponent; \
	}

DEFINE_EXPONENT_FUNCTIONS(float, uint, 23, 127)
DEFINE_EXPONENT_FUNCTIONS(double, ulong, 52, 1023)

#define REPLACE_EXPONENT_FUNCTIONS(type, suffix, wide, exponent_type, exponent_suffix) \
	REPLACE(type, "llvm.ldexp." suffix "." exponent_suffix, type x, exponent_type exponent) \
	{                                                                              \
		return scale_##wide(x, exponent);                                      \
	}                                                                              \
	REPLACE(type, "llvm.frexp." suffix "." exponent_suffix ".0", type x)           \
	{                                                                              \
		return split_##wide(x, &(int){ 0 });                                   \
	}                                                                              \
	REPLACE(exponent_type, "llvm.frexp." suffix "." exponent_suffix ".1", type x)  \
	{                                                                              \
		return get_exponent_##wide(x);                                         \
	}                                                                              \
	REPLACE(exponent_type, "llvm.amdgcn.frexp.exp." exponent_suffix "." suffix, type x) \
	{                                                                              \
		return get_exponent_##wide(x);                                         \
	}

#define REPLACE_FLOAT_FUNCTIONS(type, suffix, wide)                                     \
	REPLACE_EXPONENT_FUNCTIONS(type, suffix, wide, int, "i32")                      \
	REPLACE(type, "llvm.amdgcn.frexp.mant." suffix, type x)                         \
	{                                                                               \
		return split_##wide(x, &(int){ 0 });                                    \
	}                                                                               \
	REPLACE(type, "llvm.amdgcn.fmed3." suffix, type a, type b, type c)              \
	{                                                                               \
		return max_number(min_number(a, b), min_number(max_number(a, b), c));   \
	}                                                                               \
	REPLACE(type, "llvm.round." suffix, type x)                                     \
	{                                                                               \
		type whole = __builtin_elementwise_trunc(x);                            \
		type step = __builtin_elementwise_abs(x - whole) >= (type)0.5f;         \
                                                                                        \
		return whole + __builtin_elementwise_copysign(step, x);                 \
	}

REPLACE_FLOAT_FUNCTIONS(half, "f16", float)
REPLACE_FLOAT_FUNCTIONS(float, "f32", float)
REPLACE_FLOAT_FUNCTIONS(double, "f64", double)
REPLACE_EXPONENT_FUNCTIONS(half, "f16", float, short, "i16")

/* The product with log2(e) needs more than single precision. */
static float compute_exp(float x)
{
	double power = (double)(x < -200 ? -200 : x > 200 ? 200 : x) * M_LOG2E;
	double whole = __builtin_rint(power);

	return scale_float(nexp2_f32(power - whole), whole);
}

/* GCN's own sine and cosine take their angle in turns. */
#define REPLACE_NATIVE_FUNCTIONS(type, suffix)                                                  \
	REPLACE(type, "llvm.exp2." suffix, type x) { return nexp2_f32(x); }                     \
	REPLACE(type, "llvm.amdgcn.exp2." suffix, type x) { return nexp2_f32(x); }              \
	REPLACE(type, "llvm.exp." suffix, type x) { return compute_exp(x); }                    \
	REPLACE(type, "llvm.log2." suffix, type x) { return nlog2_f32(x); }                     \
	REPLACE(type, "llvm.amdgcn.log." suffix, type x) { return nlog2_f32(x); }               \
	REPLACE(type, "llvm.log." suffix, type x) { return nlog2_f32(x) * M_LN2; }              \
	REPLACE(type, "llvm.log10." suffix, type x) { return nlog2_f32(x) * (M_LN2 / M_LN10); } \
	REPLACE(type, "llvm.sin." suffix, type x) { return nsin_f32(x); }                       \
	REPLACE(type, "llvm.cos." suffix, type x) { return ncos_f32(x); }                       \
	REPLACE(type, "llvm.amdgcn.sin." suffix, type x) { return nsin_f32(2 * M_PI_F * x); }   \
	REPLACE(type, "llvm.amdgcn.cos." suffix, type x) { return ncos_f32(2 * M_PI_F * x); }

REPLACE_NATIVE_FUNCTIONS(half, "f16")
REPLACE_NATIVE_FUNCTIONS(float, "f32")

static constant ulong two_over_pi_bits[] = {
	0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
};

/*
 * V_TRIG_PREOP_F64 of AMD's ISA manuals: 53 bits of 2/pi, from the first whose product with `x` is
 * not a multiple of 4. For the largest `x` they are scaled by 2^128, so that they do not underflow.
 */
REPLACE(double, "llvm.amdgcn.trig.preop.f64", double x, uint segment)
{
	int exponent = __builtin_astype(x, ulong) >> 52 & 0x7ff;
	uint position = 53 * (segment & 31) + maximum(exponent - 1077, 0), index = position / 64;
	ulong bits;

	if (index + 1 >= sizeof(two_over_pi_bits) / sizeof(ulong))
		return 0;
	bits = two_over_pi_bits[index] << position % 64 |
	       two_over_pi_bits[index + 1] >> 1 >> (63 - position % 64);
	return scale_double(bits >> 11, (exponent >= 1968 ? 128 : 0) - 53 - (int)position);
}
