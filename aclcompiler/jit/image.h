/* An x86-64 relocatable object, loaded into this process. */
#ifndef JIT_IMAGE_H
#define JIT_IMAGE_H

#include "acl/aclTypes.h"
#include "bif/elf_view.h"

constexpr size_t JIT_MAX_SIZE = (size_t)1 << 30; /* of an object, and of its memory image */

enum jit_segment { JIT_CODE, JIT_CONSTANTS, JIT_VARIABLES, JIT_SEGMENT_COUNT };

struct jit_image {
	struct buffer object;
	struct elf_view elf;
	char *memory;
	size_t segment_offsets[JIT_SEGMENT_COUNT + 1]; /* in `memory`; the last is its size */
	char **section_addresses;		       /* null for a section that is not loaded */
	char *plt, *got;			       /* JIT_ENTRY_SIZE bytes for each symbol */
	size_t globals_size;
};

constexpr int JIT_ENTRY_SIZE = 8;

/* These append the reason for a failure to `log`. */
acl_error jit_load(struct span object, struct jit_image **image, struct buffer *log);
acl_error jit_finalize(struct jit_image *image, struct buffer *log);

void jit_unload(struct jit_image *image);

/* Calls back for each global symbol that the image defines, until the callback returns false. */
void jit_visit_symbols(const struct jit_image *image, aclJITSymbolCallback callback,
		       void *user_data);

#endif
