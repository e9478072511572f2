/*
 * A mapping of the shared file. Only the used prefix of each array is accessible and allocated, so
 * a full file system causes ENOMEM instead of SIGBUS, and mlockall() does not fill the file.
 */
#ifndef SOFT_CM_SEGMENT_H
#define SOFT_CM_SEGMENT_H

#include "soft/cm/layout.h"

struct cm_array {
	char *base;
	size_t element_size, capacity;
	size_t accessible_size;
};

struct cm_segment {
	void *mapping;
	struct cm_header *header;
	struct cm_array processes, bindings, owners, connections;
};

enum { CM_FILE_NAME_SIZE = 48 };

/* The name contains the boot ID, because the liveness words on a disk would survive a reboot. */
void cm_segment_get_file_name(char name[static CM_FILE_NAME_SIZE]);

/* Maps the file `fd`, which the caller may then close. Forked children do not inherit it. */
int cm_segment_map(struct cm_segment *segment, int fd);
void cm_segment_unmap(struct cm_segment *segment);

/* Returns element `index`, or NULL if it is out of range or cannot be allocated. */
void *cm_array_get(struct cm_array *array, size_t index);

/* Returns the state of a process slot. */
union cm_liveness cm_segment_read_liveness(const struct cm_segment *segment, unsigned int slot);

bool cm_segment_is_alive(const struct cm_segment *segment, cm_token token);

/* Returns the record of a live process, or NULL. */
struct cm_process *cm_segment_get_process(struct cm_segment *segment, cm_token token);

/*
 * Claims a process slot until the calling thread ends. That thread must not use robust mutexes.
 * Returns 0, EUSERS if no slot is free, or another errno value.
 */
int cm_segment_claim_slot(struct cm_segment *segment, uint64_t host_id, cm_token *token);

#endif
