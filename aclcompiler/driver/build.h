/* Compiling and linking a container in place. A failure leaves it as it was. */
#ifndef DRIVER_BUILD_H
#define DRIVER_BUILD_H

#include "driver/session.h"

#define BUILD_DEFAULT_KEEP \
	(1u << capSaveLLVMIR | 1u << capSaveSPIR | 1u << capSaveCG | 1u << capSaveEXE)

struct build {
	struct session *session;
	struct bif *bif;
	const char *options;
	uint32_t keep; /* what stays in the file unless the options say otherwise */
};

acl_error build_compile(const struct build *build, aclType from, aclType to);
/* `mode` is a type of LLVM IR or of HSAIL. */
acl_error build_link(const struct build *build, aclType mode, const struct bif *const *libraries,
		     size_t count);

/*
 * If `type` is one of HSAIL, and the container has only source or IR, compiles that and adds the
 * result. Nothing else changes.
 */
acl_error build_regenerate_hsail(const struct build *build, aclType type);

/* Removes the representations that are specific to one chip, and keeps their AMDIL. */
acl_error build_remove_chip_code(struct bif *bif);

#endif
