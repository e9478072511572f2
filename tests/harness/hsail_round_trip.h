/* Lets a test of machine code also test the HSAIL back end and front end. */
#ifndef TESTS_HARNESS_HSAIL_ROUND_TRIP_H
#define TESTS_HARNESS_HSAIL_ROUND_TRIP_H

#include <acl/acl.h>

/*
 * Compiles the source in `binary` to ISA. If $HSAIL_CHIP is set, the source is first replaced with
 * its BRIG for that chip, and the ISA comes from that.
 */
acl_error compile_source_to_isa(aclCompiler *compiler, aclBinary *binary, const char *options);

#endif
