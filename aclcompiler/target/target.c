#include "target/target.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "internal/util.h"

constexpr int OLD_GPU_MACHINE = 1001; /* plus the CAL number */
constexpr int OLD_CPU_MACHINE = 2001; /* plus the feature bits */
constexpr int OLD_CPU_FEATURES = 16;

const struct arch *target_get_arch(const aclTargetInfo *target)
{
	if (!target || target->arch_id <= aclError || target->arch_id >= aclLast)
		return nullptr;
	return &target_archs[target->arch_id];
}

const struct chip *target_get_chip(const aclTargetInfo *target)
{
	const struct arch *arch = target_get_arch(target);
	uint8_t id = arch ? target->chip_id : 0;

	for (size_t i = 0; id && i < arch->chip_count; i++)
		if (memchr(arch->chips[i].ids, id, sizeof(arch->chips[i].ids)))
			return chip_accepts_features(&arch->chips[i], target->chip_id - id)
				       ? &arch->chips[i]
				       : nullptr;
	return nullptr;
}

aclDevType target_find_arch(const char *name)
{
	for (aclDevType id = aclX86; name && id < aclLast; id++)
		if (strcasecmp(name, target_archs[id].name) == 0)
			return id;
	return aclError;
}

static const struct chip *find_chip(const struct arch *arch, const char *name)
{
	for (size_t i = 0; i < target_alias_count; i++)
		if (strcasecmp(name, target_aliases[i].name) == 0)
			name = target_aliases[i].chip;
	for (size_t i = 0; i < arch->chip_count; i++)
		if (strcasecmp(name, arch->chips[i].name) == 0)
			return &arch->chips[i];
	for (size_t i = 0; i < arch->chip_count; i++)
		if (arch->chips[i].processor && strcasecmp(name, arch->chips[i].processor) == 0)
			return &arch->chips[i];
	return nullptr;
}

aclTargetInfo target_find_device(aclDevType id, const char *device)
{
	const struct arch *arch = target_get_arch(&(aclTargetInfo){ .arch_id = id });
	const struct chip *chip = arch && device ? find_chip(arch, device) : nullptr;
	const char *suffix = arch && device ? strchr(device, ':') : nullptr;
	uint32_t features = 0;

	if (!chip && suffix && target_parse_features(suffix, &features)) {
		char name[32];

		snprintf(name, sizeof(name), "%.*s", (int)(suffix - device), device);
		chip = find_chip(arch, name);
	}
	return chip && chip_accepts_features(chip, features)
		       ? target_make(id, chip->ids[0] | features)
		       : (aclTargetInfo){};
}

static bool is_old_gpu(uint16_t machine)
{
	return machine >= OLD_GPU_MACHINE && machine < OLD_GPU_MACHINE + CAL_COUNT;
}

bool target_is_old_machine(uint16_t machine)
{
	return is_old_gpu(machine) ||
	       (machine >= OLD_CPU_MACHINE && machine < OLD_CPU_MACHINE + OLD_CPU_FEATURES);
}

static aclTargetInfo find_cal_target(unsigned number, bool wide)
{
	const aclDevType candidates[] = { wide ? aclAMDIL64 : aclAMDIL, aclAMDIL,
					  wide ? aclHSAIL64 : aclHSAIL };

	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
		aclTargetInfo target = target_find_device(candidates[i], target_cal_names[number]);

		if (target.chip_id)
			return target;
	}
	return target_make(aclAMDIL, 0);
}

static aclTargetInfo find_cpu_target(unsigned features, bool wide)
{
	aclDevType id = wide ? aclX64 : aclX86;
	const struct arch *arch = &target_archs[id];

	for (size_t i = 0; i < arch->chip_count; i++)
		if (arch->chips[i].options == features)
			return target_make(id, arch->chips[i].ids[0]);
	return target_find_device(id, "Generic");
}

aclTargetInfo target_from_machine(uint16_t machine, uint32_t flags, bool wide)
{
	if (is_old_gpu(machine))
		return find_cal_target(machine - OLD_GPU_MACHINE, wide);
	if (target_is_old_machine(machine))
		return find_cpu_target(machine - OLD_CPU_MACHINE, wide);
	for (aclDevType id = aclX86; id < aclLast; id++)
		if (target_archs[id].machine == machine)
			return target_make(id, flags & UINT16_MAX);
	return (aclTargetInfo){};
}

uint16_t target_get_old_machine(const aclTargetInfo *target)
{
	const struct chip *chip = target_get_chip(target);

	if (!chip)
		return 0;
	if (target_get_arch(target)->cpu)
		return OLD_CPU_MACHINE + chip->options;
	for (unsigned number = 0; number < CAL_COUNT; number++)
		if (strcmp(chip->name, target_cal_names[number]) == 0)
			return OLD_GPU_MACHINE + number;
	return 0;
}
