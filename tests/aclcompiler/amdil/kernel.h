/* Builds AMDIL kernels named "k" for the tests. A failure fails the test. */
#ifndef TESTS_AMDIL_KERNEL_H
#define TESTS_AMDIL_KERNEL_H

#include "../cpu/program.h"
#include "base/bytes.h"
#include "internal/util.h"

/* The first argument of most kernels. */
#define OUT_ARG ";pointer:out:u32:1:1:0:uav:9:4:RW:0:0\n"
#define STORE(mask, value) "uav_raw_store_id(9) mem0." mask ", r0.w, " value "\n"

/*
 * Returns a program with the metadata lines `args`, whose function 2 is `body`. There, r0.xyz is
 * the global id, r0.w is the address of element r0.x of a uint4 buffer in cb1[0], and l0 is
 * (0, 1, 2, 4). The text lasts until the next call.
 */
const char *format_kernel(const char *args, const char *body);

/* A binary for the host's CPU, or for the GPU `chip` unless that is null. */
aclBinary *create_amdil_binary(const char *chip, const char *text);

/* Runs `text` on the CPU. It must also compile for a GPU. */
void run_amdil(const char *text, struct range range, void *const *args);

#endif
