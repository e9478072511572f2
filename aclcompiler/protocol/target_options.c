/* Checks the options that select a subtarget or a pointer size. */
#include "internal/util.h"
#include "protocol/options.h"

static unsigned get_supported_flags(const aclTargetInfo *target)
{
	unsigned capabilities = chip_get_capabilities(target_get_chip(target));
	unsigned flags = target->arch_id == aclX86 ? OPTION_POINTERS_32 : OPTION_POINTERS_64;

	if (target_get_arch(target)->cpu)
		return flags;
	flags |= OPTION_CU_MODE;
	flags |= capabilities & CHIP_HAS_WAVE32 ? OPTION_WAVE32 : 0;
	flags |= capabilities & CHIP_HAS_WAVE64 ? OPTION_WAVE64 : 0;
	flags |= capabilities & CHIP_HAS_WGP_MODE ? OPTION_WGP_MODE : 0;
	if (capabilities & CHIP_HAS_XNACK && !(target->chip_id & TARGET_XNACK_OFF))
		flags |= OPTION_XNACK_ON;
	return target->chip_id & TARGET_XNACK_ON ? flags : flags | OPTION_XNACK_OFF;
}

acl_error options_check_target(unsigned flags, const aclTargetInfo *target, struct buffer *log)
{
	/* In pairs of opposites. */
	static const struct {
		unsigned flag;
		const char *name;
	} settings[] = {
		{ OPTION_WAVE32, "-mno-wavefrontsize64 (-force-wave-size-32)" },
		{ OPTION_WAVE64, "-mwavefrontsize64" },
		{ OPTION_CU_MODE, "-mcumode" },
		{ OPTION_WGP_MODE, "-mno-cumode (-force-wgp-mode)" },
		{ OPTION_XNACK_ON, "-mxnack (-xnack)" },
		{ OPTION_XNACK_OFF, "-mno-xnack" },
		{ OPTION_POINTERS_32, "-m32" },
		{ OPTION_POINTERS_64, "-m64" },
	};
	unsigned supported_flags = get_supported_flags(target);

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		if (!(flags & settings[i].flag))
			continue;
		if (!(supported_flags & settings[i].flag))
			buffer_addf(log, "error: the option %s is not supported for %s\n",
				    settings[i].name, target_format_id(target).text);
		else if (flags & settings[i ^ 1].flag)
			buffer_addf(log, "error: the option %s conflicts with %s\n",
				    settings[i].name, settings[i ^ 1].name);
		else
			continue;
		return ACL_INVALID_OPTION;
	}
	return ACL_SUCCESS;
}
