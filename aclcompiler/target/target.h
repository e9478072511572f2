/* The architectures and chips that a binary can be for. */
#ifndef TARGET_TARGET_H
#define TARGET_TARGET_H

#include "acl/aclTypes.h"

struct chip {
	const char *family, *name;
	const char *processor; /* LLVM's name, with any ":xnack+"; null before GCN */
	uint32_t options;
	uint8_t ids[8]; /* one for each revision of the silicon; a search by name gives the first */
};

struct arch {
	const char *name;
	uint16_t machine; /* e_machine from BIF 3.0 on */
	bool cpu, hsail;
	bool wide; /* 64-bit */
	const struct chip *chips;
	size_t chip_count;
};

/* A product name or code name. */
struct chip_alias {
	const char *name, *chip;
};

/* Bits of aclTargetInfo.chip_id above the chip's id: the suffixes of a target ID. */
enum {
	TARGET_SRAMECC_ON = 0x400,
	TARGET_SRAMECC_OFF = 0x800,
	TARGET_XNACK_ON = 0x100,
	TARGET_XNACK_OFF = 0x200,
};

enum {
	CHIP_HAS_XNACK = 1 << 0,
	CHIP_HAS_SRAMECC = 1 << 1,
	CHIP_HAS_IMAGES = 1 << 2,
	CHIP_HAS_WAVE32 = 1 << 3,
	CHIP_HAS_WAVE64 = 1 << 4,
	CHIP_HAS_WGP_MODE = 1 << 5,
};

struct target_id {
	char text[48];
};

constexpr int CAL_COUNT = 49;

extern const struct arch target_archs[aclLast];
extern const struct chip_alias target_aliases[];
extern const size_t target_alias_count;
extern const char *const target_cal_names[CAL_COUNT];

/* For an unknown argument these return null, aclError or a zeroed target. */
const struct arch *target_get_arch(const aclTargetInfo *target);
const struct chip *target_get_chip(const aclTargetInfo *target);
aclDevType target_find_arch(const char *name);
aclTargetInfo target_find_device(aclDevType arch, const char *device);
aclTargetInfo target_from_machine(uint16_t machine, uint32_t flags, bool wide);

static inline aclTargetInfo target_make(aclDevType arch, uint32_t chip_id)
{
	return (aclTargetInfo){ sizeof(aclTargetInfo), arch, chip_id };
}

/* BIF 2.x names the chip by e_machine alone. 0 for a chip that it has no number for. */
uint16_t target_get_old_machine(const aclTargetInfo *target);
bool target_is_old_machine(uint16_t machine);

/* The 9 of gfx906, or the 10 of gfx1030; 0 for anything but a GCN or RDNA chip. */
unsigned chip_get_generation(const struct chip *chip);

/* The CHIP_HAS_ bits; 0 for anything but a GCN or RDNA chip. */
unsigned chip_get_capabilities(const struct chip *chip);

/* Whether `features` is a consistent set of TARGET_ bits that `chip` supports. */
bool chip_accepts_features(const struct chip *chip, uint32_t features);

/* Parses a suffix such as ":sramecc+:xnack-" into TARGET_ bits. Returns false if it is invalid. */
bool target_parse_features(const char *suffix, uint32_t *features);

/* LLVM's processor and feature suffixes, such as "gfx90a:xnack+". `target` must have a chip. */
struct target_id target_format_id(const aclTargetInfo *target);

#endif
