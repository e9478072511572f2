/* 0.7's targets. It has no 64-bit architectures, so asic_id tells those apart. */
#include <strings.h>

#include "compat07/compat07.h"
#include "target/names.h"
#include "target/target.h"

static const aclDevType archs[oclLast][2] = {
	[oclX86] = { aclX86, aclX64 },
	[oclAMDIL] = { aclAMDIL, aclAMDIL64 },
	[oclHSAIL] = { aclHSAIL, aclHSAIL64 },
};

aclTargetInfo compat07_convert_target(const oclTargetInfo *target)
{
	if (!target || (unsigned)target->device_id >= oclLast)
		return (aclTargetInfo){};
	return target_make(archs[target->device_id][target->asic_id == 1], target->chip_id);
}

/* Families are counted from 1 in the order of their first chips, after the architecture's base. */
static uint32_t get_family_id(const aclTargetInfo *target, oclDevType device)
{
	const struct chip *chip = target_get_chip(target);
	struct name_list families = {};

	for (const struct chip *other = target_get_arch(target)->chips; chip; other++) {
		names_add(&families, other->family);
		if (strcmp(other->family, chip->family) == 0)
			break;
	}
	return (device - oclX86) * oclAMDIL_OFFSET + families.count;
}

oclTargetInfo compat07_make_old_target(aclTargetInfo target)
{
	for (oclDevType device = oclX86; device < oclLast; device++)
		for (uint32_t wide = 0; wide < 2; wide++)
			if (archs[device][wide] == target.arch_id)
				return (oclTargetInfo){ sizeof(oclTargetInfo), device,
							get_family_id(&target, device),
							target.chip_id, wide };
	return (oclTargetInfo){};
}

void oclGetArchInfo(const char **names, size_t *count)
{
	aclGetArchInfo(names, count);
}

void oclGetDeviceInfo(const char *family, const char **names, size_t *count)
{
	struct name_list list = {};

	for (const struct arch *arch = target_archs; family && arch < target_archs + aclLast;
	     arch++)
		for (size_t i = 0; i < arch->chip_count; i++)
			if (strcasecmp(arch->chips[i].family, family) == 0)
				names_add(&list, arch->chips[i].name);
	names_copy_out(&list, names, count);
}

oclTargetInfo oclGetTargetInfo(const char *arch, const char *family, const char *chip,
			       const char *asic)
{
	return compat07_make_old_target(
		aclGetTargetInfo(arch, chip && *chip ? chip : family, nullptr));
}

static const char *get_name(const oclTargetInfo *target, const char *(*get)(const aclTargetInfo *))
{
	aclTargetInfo current = compat07_convert_target(target);

	return get(&current);
}

const char *oclGetArchitecture(const oclTargetInfo *target)
{
	return get_name(target, aclGetArchitecture);
}

const char *oclGetFamily(const oclTargetInfo *target)
{
	return get_name(target, aclGetFamily);
}

const char *oclGetChip(const oclTargetInfo *target)
{
	return get_name(target, aclGetChip);
}
