/* Replacements for the functions of PoCL's library that violate the specification. */
#define OVERLOADED __attribute__((overloadable))

OVERLOADED double _cl_tgamma(double x);

/* The single-precision version exceeds the allowed error for subnormal results. */
OVERLOADED float _cl_tgamma(float x)
{
	return _cl_tgamma((double)x);
}

/*
 * If one lane of sin, cos or tan is at least 2^23, the library applies the range reduction for
 * large arguments to all lanes, which is wrong for small ones. The scalar function selects by lane.
 */
#define OVERRIDE_REDUCTION(n, space)                                                         \
	OVERLOADED int __pocl_argReductionS(space float *high, space float *low, float x);   \
	OVERLOADED int##n __pocl_argReductionLargeS(space float##n *high,                    \
						    space float##n *low, float##n x)         \
	{                                                                                    \
		int##n quadrant;                                                             \
                                                                                             \
		_Pragma("nounroll") for (int i = 0; i < n; i++)                              \
			quadrant[i] = __pocl_argReductionS((space float *)high + i,          \
							   (space float *)low + i, x[i]);    \
		return quadrant;                                                             \
	}

/* PoCL 3 passes private pointers to the reduction, and PoCL 6 generic ones. */
#define OVERRIDE_VECTOR_FUNCTIONS(n)                                                         \
	OVERRIDE_REDUCTION(n, private)                                                       \
	OVERRIDE_REDUCTION(n, generic)                                                       \
                                                                                             \
	OVERLOADED float##n _cl_tgamma(float##n x)                                           \
	{                                                                                    \
		_Pragma("nounroll") for (int i = 0; i < n; i++)                              \
			x[i] = _cl_tgamma(x[i]);                                             \
		return x;                                                                    \
	}

OVERRIDE_VECTOR_FUNCTIONS(2)
OVERRIDE_VECTOR_FUNCTIONS(3)
OVERRIDE_VECTOR_FUNCTIONS(4)
OVERRIDE_VECTOR_FUNCTIONS(8)
OVERRIDE_VECTOR_FUNCTIONS(16)

/* The library's vstorea_half3 also writes the fourth half. */
#define OVERRIDE_STORE(rounding, type, space)                                                \
	OVERLOADED void _cl_vstore_half3##rounding(type data, size_t offset, space half *p); \
	OVERLOADED void _cl_vstorea_half3##rounding(type data, size_t offset, space half *p) \
	{                                                                                    \
		_cl_vstore_half3##rounding(data, 0, p + 4 * offset);                         \
	}
#define OVERRIDE_STORES_OF_TYPE(rounding, type)                                              \
	OVERRIDE_STORE(rounding, type, global)                                               \
	OVERRIDE_STORE(rounding, type, local)                                                \
	OVERRIDE_STORE(rounding, type, private)
#define OVERRIDE_STORES(rounding)                                                            \
	OVERRIDE_STORES_OF_TYPE(rounding, float3)                                            \
	OVERRIDE_STORES_OF_TYPE(rounding, double3)

OVERRIDE_STORES()
OVERRIDE_STORES(_rte)
OVERRIDE_STORES(_rtn)
OVERRIDE_STORES(_rtp)
OVERRIDE_STORES(_rtz)
