/* A context's table of provider operations, in the newest release's order. */
#ifndef PROVIDER_OPS_H
#define PROVIDER_OPS_H

#include <infiniband/verbs.h>

/* Applies F to each (type, parameter) of a row of ops.def, with commas between. */
// clang-format off
#define MAP_1(F, a) F a
#define MAP_2(F, a, ...) F a, MAP_1(F, __VA_ARGS__)
#define MAP_3(F, a, ...) F a, MAP_2(F, __VA_ARGS__)
#define MAP_4(F, a, ...) F a, MAP_3(F, __VA_ARGS__)
#define MAP_5(F, a, ...) F a, MAP_4(F, __VA_ARGS__)
#define MAP_6(F, a, ...) F a, MAP_5(F, __VA_ARGS__)
#define SELECT_MAP(a, b, c, d, e, f, selected, ...) selected
#define MAP_PARAMETERS(F, ...) \
	SELECT_MAP(__VA_ARGS__, MAP_6, MAP_5, MAP_4, MAP_3, MAP_2, MAP_1, )(F, __VA_ARGS__)
#define PARAMETER(type, name) type name
// clang-format on

struct provider_ops {
#define OP(first_release, type, name, slot, default_result, ...) \
	type (*name)(MAP_PARAMETERS(PARAMETER, __VA_ARGS__));
#include "provider/ops.def"
#undef OP
};

/* The implementation of each operation that the provider does not supply. */
extern const struct provider_ops default_ops;

/* Installs the operations that are not NULL in `table`, which has the layout of `release`. */
void ops_install(struct ibv_context *context, const void *table, unsigned int release);

#endif
