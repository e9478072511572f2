/* aclc targets: the chips of each architecture. */
#include <stdlib.h>

#include "aclc.h"
#include "internal/util.h"
#include "options.h"
#include "report.h"

static void add_chips(json_object *rows, const char *arch)
{
	const char *chips[UINT8_MAX];
	size_t count = ARRAY_SIZE(chips);

	check_acl_error(aclGetDeviceInfo(arch, chips, &count), arch);
	for (size_t i = 0; i < count; i++) {
		aclTargetInfo target = aclGetTargetInfo(arch, chips[i], nullptr);
		const char *processor = aclGetAsic(&target);
		json_object *row = add_row(rows);

		set_text(row, "architecture", aclGetArchitecture(&target));
		set_text(row, "chip", chips[i]);
		set_text(row, "family", aclGetFamily(&target));
		set_number(row, "id", target.chip_id);
		/* aclGetAsic() returns the chip's own name if LLVM has no such processor. */
		set_text(row, "processor",
			 strcmp(processor, chips[i]) == 0 && strncmp(processor, "gfx", 3) != 0
				 ? ""
				 : processor);
	}
}

int command_targets(int argc, char **argv)
{
	bool json = false;
	int operand_count = parse_operands(argc, argv, "json", &json);
	json_object *rows = json_object_new_array();
	const char *archs[aclLast] = { argv[0] };
	size_t count = operand_count ? 1 : ARRAY_SIZE(archs);

	if (operand_count > 1)
		exit_with_usage_error("targets accepts at most one architecture, got %d arguments",
				      operand_count);
	if (!operand_count)
		check_acl_error(aclGetArchInfo(archs, &count), "aclGetArchInfo");
	for (size_t i = 0; i < count; i++)
		add_chips(rows, archs[i]);
	if (json)
		print_json(rows);
	else
		print_table(rows, "");
	json_object_put(rows);
	return EXIT_SUCCESS;
}
