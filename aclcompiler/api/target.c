/* Listing and naming targets. */
#include "api/handles.h"
#include "target/names.h"

acl_error aclGetArchInfo(const char **names, size_t *count)
{
	struct name_list list = {};

	for (aclDevType id = aclX86; id < aclLast; id++)
		names_add(&list, target_archs[id].name);
	return names_copy_out(&list, names, count);
}

static acl_error list_arch_names(const char *name, bool families, const char **names, size_t *count)
{
	const struct arch *arch = &target_archs[target_find_arch(name)];
	struct name_list list = {};

	for (size_t i = 0; i < arch->chip_count; i++)
		names_add(&list, families ? arch->chips[i].family : arch->chips[i].name);
	return names_copy_out(&list, names, count);
}

acl_error aclGetDeviceInfo(const char *arch, const char **names, size_t *count)
{
	return list_arch_names(arch, false, names, count);
}

acl_error aclGetFamilyInfo(const char *arch, const char **names, size_t *count)
{
	return list_arch_names(arch, true, names, count);
}

acl_error aclGetAsicInfo(const char *chip, const char **names, size_t *count)
{
	struct name_list list = {};

	for (aclDevType id = aclX86; id < aclLast; id++) {
		aclTargetInfo target = target_find_device(id, chip);

		if (target.chip_id)
			names_add(&list, aclGetAsic(&target));
	}
	return names_copy_out(&list, names, count);
}

static aclTargetInfo validate_target(aclTargetInfo target, acl_error *err)
{
	return report_status(err, target_get_chip(&target) ? ACL_SUCCESS : ACL_INVALID_TARGET)
		       ? target
		       : (aclTargetInfo){};
}

aclTargetInfo aclGetTargetInfo(const char *arch, const char *device, acl_error *err)
{
	return validate_target(target_find_device(target_find_arch(arch), device), err);
}

aclTargetInfo aclGetTargetInfoFromChipID(const char *arch, uint32_t chip_id, acl_error *err)
{
	return validate_target(target_make(target_find_arch(arch), chip_id), err);
}

const char *aclGetArchitecture(const aclTargetInfo *target)
{
	return target_get_arch(target) ? target_get_arch(target)->name : "unknown";
}

const char *aclGetFamily(const aclTargetInfo *target)
{
	return target_get_chip(target) ? target_get_chip(target)->family : "unknown";
}

const char *aclGetChip(const aclTargetInfo *target)
{
	return target_get_chip(target) ? target_get_chip(target)->name : "unknown";
}

const char *aclGetAsic(const aclTargetInfo *target)
{
	const struct chip *chip = target_get_chip(target);

	return chip && chip->processor ? chip->processor : aclGetChip(target);
}

uint64_t aclGetChipOptions(const aclTargetInfo *target)
{
	return target_get_chip(target) ? target_get_chip(target)->options : 0;
}
