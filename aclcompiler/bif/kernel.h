/* A kernel's metadata, whichever format the file keeps it in. */
#ifndef BIF_KERNEL_H
#define BIF_KERNEL_H

#include "bif/bif.h"

constexpr int KERNEL_SLOT_SIZE = 16; /* what aclArgData's cbOffset counts in */

/* Start with kernel_init(). The pointers and counts in `meta` follow the two arrays. */
struct kernel {
	aclMetadata meta;
	struct buffer args, printfs;
	struct pool strings;
};

/* Running out of memory in these is remembered, for kernel_get_error() to report. */
void kernel_init(struct kernel *kernel, struct span name);
const char *kernel_copy_string(struct kernel *kernel, struct span text, size_t *size);
void kernel_add_arg(struct kernel *kernel, aclArgData arg, struct span name, struct span type);
void kernel_add_printf(struct kernel *kernel, unsigned id, struct span sizes, struct span format);
acl_error kernel_get_error(const struct kernel *kernel);
void kernel_free(struct kernel *kernel);

/* An image, whose shape comes from the name of its type. */
aclArgData kernel_make_image_arg(struct span type, aclAccessType access);

/* Where the argument's cbOffset is; null for a sampler, which has none. */
unsigned *kernel_get_arg_slot(aclArgData *arg);
/* The offset of the first slot after those in use. */
unsigned kernel_get_next_slot(const struct kernel *kernel);

static inline bool kernel_is_arg_hidden(const aclArgData *arg)
{
	return strncmp(arg->argStr, "_.", 2) == 0;
}

/* `name` is an undecorated name. The kernel needs kernel_free() even after a failure. */
acl_error kernel_load(const struct bif *bif, struct span name, struct kernel *kernel);
/* Stores it in the binary format. */
acl_error kernel_store(struct bif *bif, const struct kernel *kernel);

/* These keep the stored format. */
acl_error kernel_add_debug_arg(struct bif *bif, struct span name, const char *arg, bool by_value);
acl_error kernel_remove_debug_arg(struct bif *bif, struct span name, const char *arg);

/* The formats. A decoder fills a kernel fresh from kernel_init(). */
acl_error kernel_decode_binary(struct span bytes, bool wide, struct kernel *kernel);
void kernel_encode_binary(const struct kernel *kernel, bool wide, struct buffer *out);
acl_error kernel_decode_text(struct span text, struct kernel *kernel);
/* For a kernel whose arguments are values and pointers. `symbol` is its decorated name. */
void kernel_encode_text(const struct kernel *kernel, const char *symbol, struct buffer *out);
acl_error kernel_decode_x86(struct span object, const char *symbol_name, struct kernel *kernel);

static inline bool kernel_is_text(struct span bytes)
{
	return span_has_prefix(bytes, ";");
}

#endif
