/* The two records that tell the hardware how to start a kernel. */
#ifndef BIF_CODE_HEADER_H
#define BIF_CODE_HEADER_H

#include <stddef.h>
#include <stdint.h>

constexpr int CODE_HEADER_SIZE = 256;

/* A kernel's amd_kernel_code_t is named PREFIX, the kernel's name, SUFFIX. */
#define CODE_HEADER_PREFIX "&__OpenCL_"
#define CODE_HEADER_SUFFIX "_kernel"

/* Ends the name of a kernel's copy that takes its arguments in the HSAIL ABI's layout. */
#define HSAIL_ENTRY_SUFFIX ".hsail_entry"

/* An amd_kernel_code_t. Alignments and the wavefront size are powers of 2. */
struct code_header {
	uint32_t version_major, version_minor;
	uint16_t machine_kind, machine_major, machine_minor, machine_stepping;
	int64_t entry_offset; /* from the start of this record */
	uint8_t reserved_24[20];
	uint32_t rsrc3, rsrc1, rsrc2, properties;
	uint32_t private_segment_size, group_segment_size, gds_segment_size;
	uint64_t kernarg_size;
	uint32_t fbarrier_count;
	uint16_t sgpr_count, vgpr_count;
	uint8_t reserved_88[12];
	uint8_t kernarg_alignment_log2, group_alignment_log2, private_alignment_log2;
	uint8_t wavefront_size_log2;
	int32_t call_convention;
	uint8_t reserved_108[148];
};

/* The kernel descriptor that replaced it in code object version 3. */
struct kernel_descriptor {
	uint32_t group_segment_size, private_segment_size, kernarg_size, reserved_12;
	int64_t entry_offset; /* from the start of this record */
	uint8_t reserved_24[20];
	uint32_t rsrc3, rsrc1, rsrc2;
	uint16_t properties;
	uint8_t reserved_58[6];
};

static_assert(sizeof(struct code_header) == CODE_HEADER_SIZE);
static_assert(sizeof(struct kernel_descriptor) == 64);

#endif
