/* Dump functions for enumerations and bit masks. The misspellings are rdma-core's. */
#include "dump.h"
#include "log/log.h"

struct enum_name {
	char text[47];
	uint8_t length; /* 0 where a value or bit has no name */
};

/* clang-format off */
#define NAME(text) { text, sizeof(text) - 1 }

static const struct enum_name node_types[] = {
	[1] = NAME("Channel Adapter"), NAME("Switch"), NAME("Router"),
};
static const struct enum_name mtus[] = {
	[1] = NAME("256"), NAME("512"), NAME("1024"), NAME("2048"), NAME("4096"),
};

#define LANES NAME("VL0"), NAME("VL0-1"), NAME("VL0-3"), NAME("VL0-7"), NAME("VL0-14")
static const struct enum_name lane_caps[] = { [1] = LANES };
static const struct enum_name lane_settings[] = { NAME("No change"), LANES };

static const struct enum_name states[] = {
	NAME("NoChange"), NAME("Down"), NAME("Initialize"), NAME("Armed"), NAME("Active"),
};

#define DOWN_STATES NAME("NoChange"), NAME("Sleep"), NAME("Polling")
static const struct enum_name down_states[] = { DOWN_STATES };
static const struct enum_name physical_states[] = {
	DOWN_STATES, NAME("Disabled"), NAME("PortConfigurationTraining"), NAME("LinkUp"),
	NAME("LinkErrorRecovery"), NAME("PhyTest"),
};

/* Widths and speeds: the name of 0, and then one for each bit. */
static const struct enum_name widths[] = {
	[1] = NAME("1X"), NAME("4X"), NAME("8X"), NAME("12X"), NAME("2X"),
};
static const struct enum_name speeds[] = {
	NAME("Extended speed"), NAME("2.5 Gbps"), NAME("5.0 Gbps"), NAME("10.0 Gbps"),
};
static const struct enum_name extended_speeds[] = {
	NAME("No Extended Speed"),
	NAME("14.0625 Gbps"), NAME("25.78125 Gbps"), NAME("53.125 Gbps"), NAME("106.25 Gbps"),
};
static const struct enum_name extended_speeds2[] = {
	NAME("No Extended Speed 2"), NAME("212.5 Gbps"),
};

#define CAPABILITY(text) NAME("\n\t\t\t\tIs" text)
static const struct enum_name capabilities[] = {
	[1] = CAPABILITY("SM"), CAPABILITY("NoticeSupported"), CAPABILITY("TrapSupported"),
	CAPABILITY("OptionalIPDSupported"), CAPABILITY("AutomaticMigrationSupported"),
	CAPABILITY("SLMappingSupported"), CAPABILITY("MKeyNVRAM"),
	[8] = CAPABILITY("PKeyNVRAM"), CAPABILITY("LedInfoSupported"), CAPABILITY("SMdisabled"),
	CAPABILITY("SystemImageGUIDsupported"), CAPABILITY("PkeySwitchExternalPortTrapSupported"),
	[14] = CAPABILITY("ExtendedSpeedsSupported"), CAPABILITY("CapabilityMask2Supported"),
	[16] = CAPABILITY("CommunicatonManagementSupported"), CAPABILITY("SNMPTunnelingSupported"),
	CAPABILITY("ReinitSupported"), CAPABILITY("DeviceManagementSupported"),
	CAPABILITY("VendorClassSupported"), CAPABILITY("DRNoticeSupported"),
	CAPABILITY("CapabilityMaskNoticeSupported"), CAPABILITY("BootManagementSupported"),
	[24] = CAPABILITY("LinkRoundTripLatencySupported"),
	CAPABILITY("ClientRegistrationSupported"), CAPABILITY("OtherLocalChangesNoticeSupported"),
	CAPABILITY("LinkSpeedWidthPairsTableSupported"),
	CAPABILITY("VendorSpecificMadsTableSupported"),
	CAPABILITY("McastPkeyTrapSuppressionSupported"), CAPABILITY("MulticastFDBTopSupported"),
	CAPABILITY("HierarchyInfoSupported"),
};
static const struct enum_name capabilities2[] = {
	CAPABILITY("SetNodeDescriptionSupported"), CAPABILITY("PortInfoExtendedSupported"),
	CAPABILITY("VirtualizationSupported"), CAPABILITY("SwitchPortStateTableSupported"),
	CAPABILITY("LinkWidth2xSupported"), CAPABILITY("LinkSpeedHDRSupported"),
	CAPABILITY("MKeyProtectBitsExtSupported"), CAPABILITY("EnhancedTrap128Supported"),
	CAPABILITY("PartitionTopSupported"), CAPABILITY("EnhancedQoSArbiterSupported"),
	CAPABILITY("LinkSpeedNDRSupported"),
};
/* clang-format on */

/* Expands to two arguments: an array of names and its length. */
#define NAME_TABLE(list) list, ARRAY_SIZE(list)

DIGITS_INLINE void append_name(struct text *out, const struct enum_name *name)
{
	text_append_padded(out, name, sizeof(*name), name->length);
}

static char *print_unknown_value(char *buf, size_t capacity, const char *prefix, uint32_t value)
{
	struct text out = text_wrap_buffer(buf, capacity);

	text_append(&out, prefix);
	text_append_signed(&out, (int32_t)value);
	text_append_literal(&out, ")");
	return out.cursor;
}

/* Does not pass `out` to the callee, so that the fast path can keep it in registers. */
DIGITS_INLINE void append_unknown_value(struct text *out, const char *prefix, uint32_t value)
{
	text_advance(out,
		     print_unknown_value(out->cursor, out->capacity, prefix, value) - out->cursor);
}

/* Appends the name of `value`. Returns false if it has none. */
DIGITS_INLINE bool append_enum_name(struct text *out, const struct enum_name *names, size_t count,
				    uint32_t value)
{
	if (likely(value < count && names[value].length)) {
		append_name(out, &names[value]);
		return true;
	}
	append_unknown_value(out, "?(", value);
	return false;
}

/* Appends the active width or speed. Returns false if `value` is not 0 or one bit with a name. */
DIGITS_INLINE bool append_active_rate(struct text *out, const struct enum_name *names, size_t count,
				      uint32_t value)
{
	size_t index = __builtin_ffs((int)value);

	if (likely(!(value & (value - 1)) && index < count && names[index].length)) {
		append_name(out, &names[index]);
		return true;
	}
	append_unknown_value(out, "undefined (", value);
	return false;
}

/* Appends the widths or speeds in the bit mask `value`, joined by " or ". */
DIGITS_INLINE void append_rate_mask(struct text *out, const struct enum_name *names, size_t count,
				    uint32_t value)
{
	uint32_t named_bits = (1U << (count - 1)) - 1, remaining_bits = value;

	while (remaining_bits & named_bits) {
		append_name(out, &names[__builtin_ffs((int)remaining_bits)]);
		remaining_bits &= remaining_bits - 1;
		if (remaining_bits)
			text_append_literal(out, " or ");
	}
	if (remaining_bits || !value)
		append_unknown_value(out, "undefined (", value);
}

/* Appends `value` in hex, and an indented line for each set bit that has a name. */
DIGITS_INLINE void append_flags(struct text *out, const struct enum_name *names, size_t count,
				uint32_t value)
{
	text_append_literal(out, "0x");
	text_append_hex(out, value, 8 - __builtin_clz(value | 1) / 4);
	for (value &= (1ULL << count) - 1; value; value &= value - 1)
		append_name(out, &names[__builtin_ctz(value)]);
}

/* The specification requires 1X in every width mask, and 4X in a mask with 8X or 12X. */
DIGITS_INLINE void append_supported_widths(struct text *out, uint32_t mask)
{
	append_rate_mask(out, NAME_TABLE(widths), mask);
	if (mask < 32 && mask % 16 != 1 && mask % 4 != 3)
		text_append_literal(out, " (IBA extension)");
}

/* The specification requires 2.5 Gbps in every speed mask. */
DIGITS_INLINE void append_speeds(struct text *out, uint32_t mask)
{
	append_rate_mask(out, NAME_TABLE(speeds), mask);
	if (mask < 8 && mask % 2 != 1)
		text_append_literal(out, " (IBA extension)");
}

DIGITS_INLINE void append_extended_speeds(struct text *out, uint32_t mask, bool enabled)
{
	if (!mask)
		text_append_literal(out, "0");
	else if (enabled && mask == 30)
		text_append_literal(out, "Extended link speeds disabled");
	else
		append_rate_mask(out, NAME_TABLE(extended_speeds), mask);
}

DIGITS_INLINE void append_extended_speeds2(struct text *out, uint32_t mask)
{
	if (!mask)
		text_append_literal(out, "0");
	if (mask & 1)
		append_name(out, &extended_speeds2[1]);
	if (mask > 1)
		append_unknown_value(out, " undefined (", mask);
}

DIGITS_INLINE void append_node_type(struct text *out, uint32_t type)
{
	if (!append_enum_name(out, NAME_TABLE(node_types), type))
		text_append_literal(out, "?");
}

DIGITS_INLINE void append_active_width(struct text *out, uint32_t width)
{
	if (!append_active_rate(out, NAME_TABLE(widths), width))
		log_warn("mad_dump_linkwidth", "bad width %d", (int)width);
}

DEFINE_PRINTER(node_type, append_node_type(out, load_uint32(value)))
DEFINE_PRINTER(mtu, append_enum_name(out, NAME_TABLE(mtus), load_uint32(value)))
DEFINE_PRINTER(vlcap, append_enum_name(out, NAME_TABLE(lane_caps), load_uint32(value)))
DEFINE_PRINTER(opervls, append_enum_name(out, NAME_TABLE(lane_settings), load_uint32(value)))
DEFINE_PRINTER(portstate, append_enum_name(out, NAME_TABLE(states), load_uint32(value)))
DEFINE_PRINTER(physportstate,
	       append_enum_name(out, NAME_TABLE(physical_states), load_uint32(value)))
DEFINE_PRINTER(linkdowndefstate, append_enum_name(out, NAME_TABLE(down_states), load_uint32(value)))
DEFINE_PRINTER(linkwidth, append_active_width(out, load_uint32(value)))
DEFINE_PRINTER(linkwidthsup, append_supported_widths(out, load_uint32(value)))
DEFINE_PRINTER(linkwidthen, append_rate_mask(out, NAME_TABLE(widths), load_uint32(value)))
DEFINE_PRINTER(linkspeed, append_active_rate(out, NAME_TABLE(speeds), load_uint32(value)))
DEFINE_PRINTER(linkspeedsup, append_speeds(out, load_uint32(value)))
DEFINE_PRINTER(linkspeeden, append_speeds(out, load_uint32(value)))
DEFINE_PRINTER(linkspeedext,
	       append_active_rate(out, NAME_TABLE(extended_speeds), load_uint32(value)))
DEFINE_PRINTER(linkspeedextsup, append_extended_speeds(out, load_uint32(value), false))
DEFINE_PRINTER(linkspeedexten, append_extended_speeds(out, load_uint32(value), true))
DEFINE_PRINTER(linkspeedext2,
	       append_active_rate(out, NAME_TABLE(extended_speeds2), load_uint32(value)))
DEFINE_PRINTER(linkspeedextsup2, append_extended_speeds2(out, load_uint32(value)))
DEFINE_PRINTER(linkspeedexten2, append_extended_speeds2(out, load_uint32(value)))
DEFINE_PRINTER(portcapmask, append_flags(out, NAME_TABLE(capabilities), load_uint32(value)))
DEFINE_PRINTER(portcapmask2, append_flags(out, NAME_TABLE(capabilities2), load_uint32(value)))
DEFINE_PRINTER(bitfield, append_flags(out, capabilities, 0, load_uint32(value)))
