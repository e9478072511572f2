/* Helpers that reconfigure and inspect the QEMU guest. */
#ifndef TESTS_VERBS_GUEST_H
#define TESTS_VERBS_GUEST_H

#include "../fixture/fixture.h"

/* Runs `commands` in a shell without LD_PRELOAD, and asserts that they succeed. */
void guest_run_commands(const char *commands);

/* Returns true if verbs_old_kernel.so is preloaded, which disables RDMA netlink and the ioctl. */
bool is_old_kernel_emulated(void);

int count_open_fds(void);

#endif
