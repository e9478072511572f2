/* Run-time type descriptions of the arguments and results of verbs. */
#ifndef DIAGNOSTICS_REFLECTION_H
#define DIAGNOSTICS_REFLECTION_H

#include <infiniband/verbs.h>
#include <internal/text.h>

// clang-format off
/*
 * Verbs objects. Their members are read only right after creation; otherwise only the address is.
 */
#define OBJECT_TYPES(X)                                                                            \
	X(pd) X(td) X(xrcd) X(mr) X(mw) X(dm) X(dmah) X(comp_channel) X(cq) X(qp) X(srq) X(wq)     \
	X(rwq_ind_table) X(ah) X(flow) X(flow_action) X(counters) X(comp_cntr)

/* Structs whose members are read. */
#define STRUCT_TYPES(X)                                                                            \
	X(ah_attr) X(alloc_dm_attr) X(async_event) X(cq_init_attr_ex) X(device_attr_ex)            \
	X(dmah_init_attr) X(ece) X(flow_attr) X(gid_entry) X(global_route) X(modify_cq_attr)       \
	X(mr_init_attr) X(parent_domain_init_attr) X(port_attr) X(qp_attr) X(qp_cap)               \
	X(qp_init_attr) X(qp_init_attr_ex) X(qp_open_attr) X(qp_rate_limit_attr) X(srq_attr)       \
	X(srq_init_attr) X(srq_init_attr_ex) X(wq_attr) X(wq_init_attr) X(xrcd_init_attr)

/* Enumerations and bit masks with named constants. */
#define ENUM_TYPES(X) X(qp_type) X(qp_state) X(mtu) X(port_state) X(link_layer) X(gid_type)        \
	X(srq_type) X(event_type)
#define FLAG_TYPES(X) X(access) X(qp_mask) X(qp_init_mask) X(send_ops) X(srq_mask)

#define FORMAT_NAME(type) AS_##type,
enum format {
	AS_UNSIGNED, AS_SIGNED, AS_HEX, AS_DEVICE, AS_DEVICE_LIST,
	/* Like the struct formats, the next five describe the target of a pointer. */
	AS_U32, AS_U64, AS_PKEY, AS_GID, AS_MAC,
	OBJECT_TYPES(FORMAT_NAME) STRUCT_TYPES(FORMAT_NAME)
	ENUM_TYPES(FORMAT_NAME) FLAG_TYPES(FORMAT_NAME)
	FORMAT_COUNT
};

#define IS_POINTER(x) (__builtin_classify_type(x) == __builtin_classify_type((void *)0))
#define OBJECT_CASE(type) struct ibv_##type *: AS_##type,
#define STRUCT_CASE(type) struct ibv_##type *: AS_##type, struct ibv_##type: AS_##type,
#define DEDUCE_FORMAT(x) _Generic((x), OBJECT_TYPES(OBJECT_CASE) STRUCT_TYPES(STRUCT_CASE)         \
	struct ibv_cq_ex *: AS_cq, struct ibv_device *: AS_DEVICE,                                 \
	struct ibv_device **: AS_DEVICE_LIST,                                                      \
	union ibv_gid: AS_GID, union ibv_gid *: AS_GID, const union ibv_gid *: AS_GID,             \
	uint32_t *: AS_U32, uint64_t *: AS_U64, int: AS_SIGNED, long: AS_SIGNED,                   \
	default: IS_POINTER(x) ? AS_HEX : AS_UNSIGNED)
// clang-format on

static inline bool format_is_object(enum format format)
{
	return format >= AS_pd && format <= AS_comp_cntr;
}

static inline bool format_is_struct(enum format format)
{
	return format >= AS_ah_attr && format <= AS_xrcd_init_attr;
}

static inline bool format_is_flags(enum format format)
{
	return format >= AS_access;
}

/* A variable, or a member of a struct. */
struct value {
	const char *name;
	const void *address;
	uint8_t size;
	uint8_t format;
	bool is_pointer;
	bool is_output; /* the verb writes to its target */
};

uint64_t value_get_integer(const struct value *value);

/* Returns the pointer that `value` contains or, if it is not a pointer, its own address. */
const void *value_get_address(const struct value *value);

/*
 * Iterates over the members of a struct, or the identifying members of an object. Skips members
 * that the mask does not select: they may be uninitialized, or past the end of an older program's
 * struct.
 */
struct member_iterator {
	const struct field *next;
	const char *base;
	uint64_t mask;
};

/* `mask` applies if the struct has no mask member. */
struct member_iterator member_iterator_create(const struct value *parent, uint64_t mask);
bool member_iterator_next(struct member_iterator *iterator, struct value *member);

/* Returns the name of the `format` constant that equals `value`, or NULL. */
const char *get_constant_name(enum format format, uint64_t value);

/* Appends, for example, "IBV_QP_AV | IBV_QP_PORT". Unnamed bits are appended in hexadecimal. */
void text_append_flags(struct text *text, enum format format, uint64_t flags);

#endif
