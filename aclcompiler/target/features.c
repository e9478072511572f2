/* The generation, capabilities and target ID features of GPUs, from LLVM's AMDGPUUsage. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "internal/text.h"
#include "internal/util.h"
#include "target/target.h"

/* In the canonical order of a target ID. */
static const struct {
	const char *suffix;
	uint32_t bit, opposite_bit;
	unsigned capability;
} features_table[] = {
	{ ":sramecc+", TARGET_SRAMECC_ON, TARGET_SRAMECC_OFF, CHIP_HAS_SRAMECC },
	{ ":sramecc-", TARGET_SRAMECC_OFF, TARGET_SRAMECC_ON, CHIP_HAS_SRAMECC },
	{ ":xnack+", TARGET_XNACK_ON, TARGET_XNACK_OFF, CHIP_HAS_XNACK },
	{ ":xnack-", TARGET_XNACK_OFF, TARGET_XNACK_ON, CHIP_HAS_XNACK },
};

/* Returns 0x90a for gfx90a, 0x1030 for gfx1030, and 0 for any other kind of chip. */
static unsigned get_version(const struct chip *chip)
{
	if (!chip || !chip->processor || strncmp(chip->processor, "gfx", 3) != 0)
		return 0;
	return strtoul(chip->processor + 3, nullptr, 16);
}

unsigned chip_get_generation(const struct chip *chip)
{
	unsigned version = get_version(chip);

	return 10 * (version >> 12) + (version >> 8 & 0xf);
}

unsigned chip_get_capabilities(const struct chip *chip)
{
	switch (get_version(chip)) {
	case 0:
		return 0;
	case 0x801:
	case 0x810 ... 0x904:
	case 0x909:
	case 0x90c:
		return CHIP_HAS_IMAGES | CHIP_HAS_WAVE64 | CHIP_HAS_XNACK;
	case 0x906 ... 0x908:
	case 0x90a:
		return CHIP_HAS_IMAGES | CHIP_HAS_WAVE64 | CHIP_HAS_XNACK | CHIP_HAS_SRAMECC;
	case 0x942 ... 0x950:
		return CHIP_HAS_WAVE64 | CHIP_HAS_XNACK | CHIP_HAS_SRAMECC;
	case 0x1010 ... 0x1013:
		return CHIP_HAS_IMAGES | CHIP_HAS_WAVE32 | CHIP_HAS_WAVE64 | CHIP_HAS_WGP_MODE |
		       CHIP_HAS_XNACK;
	case 0x1030 ... 0x1201:
		return CHIP_HAS_IMAGES | CHIP_HAS_WAVE32 | CHIP_HAS_WAVE64 | CHIP_HAS_WGP_MODE;
	case 0x1250 ... 0x1251:
		return CHIP_HAS_WAVE32;
	default:
		return CHIP_HAS_IMAGES | CHIP_HAS_WAVE64;
	}
}

bool chip_accepts_features(const struct chip *chip, uint32_t features)
{
	for (size_t i = 0; features && i < ARRAY_SIZE(features_table); i++)
		if (chip_get_capabilities(chip) & features_table[i].capability &&
		    !(features & features_table[i].opposite_bit))
			features &= ~features_table[i].bit;
	return !features;
}

bool target_parse_features(const char *suffix, uint32_t *features)
{
	while (*suffix) {
		size_t i = 0;

		while (strncasecmp(suffix, features_table[i].suffix,
				   strlen(features_table[i].suffix)) != 0)
			if (++i == ARRAY_SIZE(features_table))
				return false;
		*features |= features_table[i].bit;
		suffix += strlen(features_table[i].suffix);
	}
	return true;
}

struct target_id target_format_id(const aclTargetInfo *target)
{
	const struct chip *chip = target_get_chip(target);
	const char *name = chip->processor ?: chip->name;
	uint32_t features = target->chip_id;
	size_t length = strcspn(name, ":");
	struct target_id id;
	struct text text = text_wrap_buffer(id.text, sizeof(id.text));

	/* Some chips have a default XNACK setting. */
	if (!(features & (TARGET_XNACK_ON | TARGET_XNACK_OFF)))
		target_parse_features(name + length, &features);
	text_append_format(&text, "%.*s", (int)length, name);
	for (size_t i = 0; i < ARRAY_SIZE(features_table); i++)
		if (features & features_table[i].bit)
			text_append(&text, features_table[i].suffix);
	return id;
}
