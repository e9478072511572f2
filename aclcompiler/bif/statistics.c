#include "bif/statistics.h"

#include <limits.h>
#include <stdio.h>

#include "bif/kernel.h"
#include "bif/symbol_kinds.h"
#include "internal/util.h"

constexpr unsigned KIB = 1024;
constexpr unsigned DEFAULT_MAX_GROUP_SIZE = 256;
constexpr unsigned BARRIERS_PER_CU = 16;

/* The capacities that LLVM's occupancy reports assume. VGPRs are counted for wave64. */
static const struct processor_limits {
	const char *prefix; /* of the processor's name; the first match applies */
	unsigned max_waves; /* for each SIMD */
	unsigned vgpr_count, vgpr_granule;
	unsigned vgpr_block_size; /* the unit of the count in a kernel descriptor */
	unsigned sgpr_count;	  /* 0 if SGPRs do not limit occupancy */
	unsigned simds_per_cu, lds_size;
} processor_limits[] = {
	{ "gfx6", 10, 256, 4, 4, 512, 4, 32 * KIB },
	{ "gfx7", 10, 256, 4, 4, 512, 4, 64 * KIB },
	{ "gfx8", 10, 256, 4, 4, 800, 4, 64 * KIB },
	{ "gfx90a", 8, 512, 8, 8, 800, 4, 64 * KIB },
	{ "gfx94", 8, 512, 8, 8, 800, 4, 64 * KIB },
	{ "gfx95", 8, 512, 8, 8, 800, 4, 160 * KIB },
	{ "gfx9", 10, 256, 4, 4, 800, 4, 64 * KIB },
	{ "gfx101", 20, 512, 4, 4, 0, 2, 64 * KIB },
	{ "gfx1100", 16, 768, 12, 4, 0, 2, 64 * KIB },
	{ "gfx1101", 16, 768, 12, 4, 0, 2, 64 * KIB },
	{ "gfx1151", 16, 768, 12, 4, 0, 2, 64 * KIB },
	{ "gfx120", 16, 768, 12, 4, 0, 2, 64 * KIB },
	{ "gfx125", 16, 512, 8, 8, 0, 4, 320 * KIB },
	{ "", 16, 512, 8, 4, 0, 2, 64 * KIB },
};

static const struct processor_limits *find_limits(const char *processor)
{
	const struct processor_limits *limits = processor_limits;

	while (!span_has_prefix(span_from_string(processor), limits->prefix))
		limits++;
	return limits;
}

/*
 * Returns the waves on the fullest SIMD if whole work-groups of `group_size` work-items fill a
 * compute unit, and each has `local_size` bytes of LDS. A work-group processor is two such units.
 */
static unsigned count_group_waves(const struct processor_limits *limits,
				  const struct kernel_code *code, uint64_t group_size,
				  unsigned local_size)
{
	unsigned cu_count = limits->simds_per_cu == 2 && code->is_wgp_mode ? 2 : 1;
	unsigned simd_count = cu_count * limits->simds_per_cu;
	uint64_t waves_per_group = howmany(group_size, code->stats.wavefrontsize);
	uint64_t group_count = simd_count * limits->max_waves / waves_per_group;

	if (waves_per_group > 1)
		group_count = MIN(group_count, cu_count * BARRIERS_PER_CU);
	if (local_size)
		group_count = MIN(group_count, cu_count * limits->lds_size / local_size);
	return MAX(howmany(group_count * waves_per_group, simd_count), 1);
}

/* Without a required size, this is the better of the smallest and the largest work-group. */
static unsigned get_group_limit(const struct processor_limits *limits,
				const struct kernel_code *code, unsigned local_size)
{
	const aclKernelStats *stats = &code->stats;
	uint32_t required_size =
		stats->reqdworkgroup_x * stats->reqdworkgroup_y * stats->reqdworkgroup_z;
	unsigned max_size = stats->threadsperworkgroup ?: DEFAULT_MAX_GROUP_SIZE;
	unsigned smallest = count_group_waves(limits, code, required_size ?: 1, local_size);
	unsigned largest = count_group_waves(limits, code, required_size ?: max_size, local_size);

	return MAX(smallest, largest);
}

static unsigned get_vgpr_limit(const struct processor_limits *limits,
			       const struct kernel_code *code)
{
	unsigned scale = code->stats.wavefrontsize == 32 ? 2 : 1;
	uint64_t count = MAX(code->stats.usedvgprs, 1);

	count = MAX(count, scale * limits->vgpr_block_size * code->vgpr_block_count);
	return scale * limits->vgpr_count / roundup(count, scale * limits->vgpr_granule);
}

static unsigned get_sgpr_limit(const struct processor_limits *limits,
			       const struct kernel_code *code)
{
	/* Before gfx8, SGPRs are allocated in blocks of 8. */
	unsigned granule = limits->sgpr_count == 512 ? 8 : 1;
	uint64_t count = MAX(code->stats.usedsgprs, 1);

	return limits->sgpr_count ? limits->sgpr_count / roundup(count, granule) : UINT_MAX;
}

static void compute_occupancy(const struct processor_limits *limits, struct kernel_code *code)
{
	/* Of equal limits the first is reported: LLVM allocates all VGPRs that the others allow. */
	const unsigned wave_counts[] = {
		[OCCUPANCY_LIMIT_HARDWARE] = limits->max_waves,
		[OCCUPANCY_LIMIT_GROUP_SIZE] = get_group_limit(limits, code, 0),
		[OCCUPANCY_LIMIT_LOCAL_MEMORY] =
			get_group_limit(limits, code, code->stats.usedldssize),
		[OCCUPANCY_LIMIT_VGPRS] = get_vgpr_limit(limits, code),
		[OCCUPANCY_LIMIT_SGPRS] = get_sgpr_limit(limits, code),
	};

	code->occupancy_limit = OCCUPANCY_LIMIT_HARDWARE;
	for (size_t i = 0; i < ARRAY_SIZE(wave_counts); i++)
		if (wave_counts[i] < wave_counts[code->occupancy_limit])
			code->occupancy_limit = i;
	code->stats.wavefrontpersimd = wave_counts[code->occupancy_limit];
}

static void derive_statistics(const char *processor, struct kernel_code *code)
{
	const struct processor_limits *limits = find_limits(processor);
	aclKernelStats *stats = &code->stats;

	stats->scratchRegs = stats->scratchSize / 4;
	stats->usedstacksize = stats->scratchSize;
	/* With CDNA's unified register file, a wave can use all of it. */
	stats->availablevgprs = limits->sgpr_count ? limits->vgpr_count : SI_vgprs_avail;
	stats->availablesgprs = limits->sgpr_count ? SI_sgprs_avail : 106;
	stats->availableldssize = limits->lds_size;
	compute_occupancy(limits, code);
}

/* AMD's binaries have the required work-group size only in the kernel's metadata. */
static acl_error load_required_size(const struct bif *bif, struct span name, aclKernelStats *stats)
{
	struct kernel kernel;
	acl_error err = kernel_load(bif, name, &kernel);

	stats->reqdworkgroup_x = kernel.meta.wgs[0];
	stats->reqdworkgroup_y = kernel.meta.wgs[1];
	stats->reqdworkgroup_z = kernel.meta.wgs[2];
	kernel_free(&kernel);
	return err;
}

acl_error statistics_load(const struct bif *bif, struct span kernel, struct kernel_code *code)
{
	const struct chip *chip = target_get_chip(&bif->target);
	acl_error err = chip_get_generation(chip) ? code_find(bif, kernel, code) : ACL_UNSUPPORTED;

	if (!err && symbol_kind_find(bif, SYMBOL_METADATA, kernel))
		err = load_required_size(bif, kernel, &code->stats);
	if (!err)
		derive_statistics(chip->processor, code);
	return err;
}

aclKernelStats statistics_from_header(struct span header)
{
	struct kernel_code code = { .stats = code_get_header_stats(header) };
	char processor[32];

	snprintf(processor, sizeof(processor), "gfx%u", code_get_header_generation(header));
	derive_statistics(processor, &code);
	return code.stats;
}
