/* Link rates, as codes, in Mb/s and as multiples of 2.5 Gb/s. */
#include <infiniband/verbs.h>
#include <internal/util.h>

enum { RATE_UNDEFINED = -1 };

/* The signalling rate in Mb/s, and the nominal rate as a multiple of 2.5 Gb/s if defined. */
static const struct rate {
	int mbps, multiple;
} rates[] = {
	[0 ... IBV_RATE_2_5_GBPS - 1] = { RATE_UNDEFINED, RATE_UNDEFINED },
	[IBV_RATE_2_5_GBPS] = { 2500, 1 },
	[IBV_RATE_5_GBPS] = { 5000, 2 },
	[IBV_RATE_10_GBPS] = { 10000, 4 },
	[IBV_RATE_14_GBPS] = { 14062, RATE_UNDEFINED },
	[IBV_RATE_20_GBPS] = { 20000, 8 },
	[IBV_RATE_25_GBPS] = { 25781, 10 },
	[IBV_RATE_28_GBPS] = { 28125, 11 },
	[IBV_RATE_30_GBPS] = { 30000, 12 },
	[IBV_RATE_40_GBPS] = { 40000, 16 },
	[IBV_RATE_50_GBPS] = { 53125, 20 },
	[IBV_RATE_56_GBPS] = { 56250, RATE_UNDEFINED },
	[IBV_RATE_60_GBPS] = { 60000, 24 },
	[IBV_RATE_80_GBPS] = { 80000, 32 },
	[IBV_RATE_100_GBPS] = { 103125, 40 },
	[IBV_RATE_112_GBPS] = { 112500, RATE_UNDEFINED },
	[IBV_RATE_120_GBPS] = { 120000, 48 },
	[IBV_RATE_168_GBPS] = { 168750, RATE_UNDEFINED },
	[IBV_RATE_200_GBPS] = { 206250, 80 },
	[IBV_RATE_300_GBPS] = { 309375, 120 },
	[IBV_RATE_400_GBPS] = { 425000, 160 },
	[IBV_RATE_600_GBPS] = { 637500, 240 },
	[IBV_RATE_800_GBPS] = { 850000, 320 },
	[IBV_RATE_1200_GBPS] = { 1275000, 480 },
};

int ibv_rate_to_mbps(enum ibv_rate rate)
{
	return rate < ARRAY_SIZE(rates) ? rates[rate].mbps : RATE_UNDEFINED;
}

int ibv_rate_to_mult(enum ibv_rate rate)
{
	return rate < ARRAY_SIZE(rates) ? rates[rate].multiple : RATE_UNDEFINED;
}

/*
 * Returns IBV_RATE_MAX if no rate matches. RATE_UNDEFINED matches row 0, the same value.
 */
static enum ibv_rate find_rate(int (*convert_rate)(enum ibv_rate), int value)
{
#pragma GCC unroll 32
	for (size_t rate = 0; rate < ARRAY_SIZE(rates); rate++)
		if (convert_rate(rate) == value)
			return rate;
	return IBV_RATE_MAX;
}

enum ibv_rate mbps_to_ibv_rate(int mbps)
{
	return find_rate(ibv_rate_to_mbps, mbps);
}

enum ibv_rate mult_to_ibv_rate(int multiple)
{
	return find_rate(ibv_rate_to_mult, multiple);
}
