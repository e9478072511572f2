/* Formatting and parsing cases that the reference library lacks or handles incorrectly. */
#include "dumpers.h"

#include <internal/text.h>
#include <support/support.h>

#include <errno.h>

static int set_up_fixture(void **state)
{
	require_library_loaded_from("libibmad.so.5", OUR_LIBDIR);
	return 0;
}

static void distinct_enum_values_print_distinct_text(void **state)
{
	static char texts[256][1024];

	stderr_capture_begin();
	for (const struct dumper *dumper = dumpers; dumper < dumpers + ARRAY_SIZE(dumpers);
	     dumper++) {
		for (int value = 0; dumper->input_type == INPUT_ENUM && value < 256; value++) {
			dumper->dump(texts[value], sizeof(texts[0]), &value, sizeof(value));
			assert_true(texts[value][0]);
			for (int previous = 0; previous < value; previous++)
				if (!strcmp(texts[previous], texts[value]))
					fail_msg("%s prints the same text for values %d and %d",
						 dumper->name, previous, value);
		}
	}
	free(stderr_capture_end());
}

/* The offsets are those of ib_port_counters_t and ib_port_info_ext_t in OpenSM's ib_types.h. */
static void corrected_fields_have_their_own_offsets(void **state)
{
	static const struct {
		enum MAD_FIELDS id;
		int bit_offset;
	} fields[] = {
		{ IB_PC_QP1_DROP_F, 160 },
		{ IB_PC_VL15_DROPPED_F, 176 },
		{ IB_PORT_EXT_HDR_FEC_MODE_SUPPORTED_F, 112 },
		{ IB_PORT_EXT_HDR_FEC_MODE_ENABLED_F, 128 },
		{ IB_PORT_EXT_NDR_FEC_MODE_SUPPORTED_F, 144 },
		{ IB_PORT_EXT_NDR_FEC_MODE_ENABLED_F, 160 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		uint8_t expected[IB_SMP_DATA_SIZE] = {}, actual[IB_SMP_DATA_SIZE] = {};

		expected[fields[i].bit_offset / 8] = 0x12;
		expected[fields[i].bit_offset / 8 + 1] = 0x34;
		assert_int_equal(mad_get_field(expected, 0, fields[i].id), 0x1234);
		mad_set_field(actual, 0, fields[i].id, 0x1234);
		assert_memory_equal(actual, expected, sizeof(expected));
	}
}

static void known_speed_is_printed_with_an_undefined_bit(void **state)
{
	char text[64];

	mad_dump_linkspeedextsup2(text, sizeof(text), &(uint32_t){ 3 }, 4);
	assert_string_equal(text, "212.5 Gbps undefined (3)");
}

/* Returns the output of mad_print_field(), and asserts that its return value is the length. */
static char *capture_print_field(int id, const char *name, uint32_t value)
{
	FILE *saved_stdout = stdout;
	size_t size;
	char *text;
	int count;

	stdout = open_memstream(&text, &size);
	count = mad_print_field(id, name, &value);
	fclose(stdout);
	stdout = saved_stdout;
	assert_int_equal(count, size);
	return text;
}

static void print_field_accepts_any_name_and_mask(void **state)
{
	char *lines[] = { capture_print_field(IB_PORT_LID_F, nullptr, 12),
			  capture_print_field(IB_PORT_LID_F, "100%s", 12),
			  capture_print_field(IB_PORT_LID_F, "a name that is longer than any label",
					      12),
			  capture_print_field(IB_PORT_CAPMASK_F, nullptr, ~0U) };

	assert_string_equal(lines[0], "Lid:.............................12\n");
	assert_string_equal(lines[1], "100%s:...........................12\n");
	assert_string_equal(lines[2], "a name that is longer than any label:12\n");
	assert_string_equal(strrchr(lines[3], '\t'), "\tIsHierarchyInfoSupported\n");
	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		free(lines[i]);
}

/* Appends the expected line for a field, which it reads bit by bit at OFED's offsets. */
static void append_expected_line(struct text *out, const uint8_t *bytes, const char *name,
				 int index, int bit, int width)
{
	const char *start = out->cursor;
	uint32_t value = 0;

	for (int i = bit; i < bit + width; i++)
		value = value << 1 | (bytes[i / 8] >> (7 - i % 8) & 1);
	text_append(out, name);
	if (index >= 0)
		text_append_format(out, "%d", index);
	text_append(out, ":");
	while (out->cursor - start < 33)
		text_append(out, ".");
	text_append_format(out, "0x%0*x\n", (width + 7) / 8 * 2, value);
}

static void expect_dump(ib_mad_dump_fn *dump, uint8_t *bytes, struct text *out, char *expected)
{
	char text[4096];

	dump(text, sizeof(text), bytes, 64);
	assert_string_equal(text, expected);
	*out = text_wrap_buffer(expected, sizeof(text));
}

static void port_mirror_attributes_follow_their_layout(void **state)
{
	static const struct {
		const char *name;
		int bit, width;
	} route[] = {
		{ "EncapRawEthType", 0, 16 },
		{ "MaxMirrorLen", 20, 12 },
		{ "MT", 32, 3 },
		{ "BF", 35, 1 },
		{ "NMPort", 56, 8 },
		{ "EncapLRHVL", 64, 4 },
		{ "EncapLRHLVer", 68, 4 },
		{ "EncapLRHSL", 72, 4 },
		{ "EncapLRHLNH", 78, 2 },
		{ "EncapLRHDLID", 80, 16 },
		{ "EncapLRHLength", 101, 11 },
		{ "EncapLRHSLID", 112, 16 },
	};
	char expected[4096];
	struct text out = text_wrap_buffer(expected, sizeof(expected));
	uint8_t bytes[64];
	uint64_t seed = 3;

	for (int round = 0; round < 16; round++) {
		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = get_next_random(&seed);
		for (size_t i = 0; i < ARRAY_SIZE(route); i++)
			append_expected_line(&out, bytes, route[i].name, -1, route[i].bit,
					     route[i].width);
		expect_dump(mad_dump_portmirror_route, bytes, &out, expected);

		for (int i = 0; i < 6; i++)
			append_expected_line(&out, bytes, i < 2 ? "MirrorFilter" : "MirrorMask",
					     i < 2 ? i : i - 2, 32 * i, 32);
		for (int i = 0; i < 4; i++) {
			append_expected_line(&out, bytes, "B", i, 192 + 16 * i, 1);
			append_expected_line(&out, bytes, "MirrorMaskOffset", i, 196 + 16 * i, 12);
		}
		expect_dump(mad_dump_portmirror_filter, bytes, &out, expected);

		for (int port = 1; port <= 36; port++) {
			append_expected_line(&out, bytes, "TQ", port, 8 * port + 2, 2);
			append_expected_line(&out, bytes, "RQ", port, 8 * port + 6, 2);
		}
		expect_dump(mad_dump_portmirror_ports, bytes, &out, expected);
	}
}

static int resolve_address(ib_portid_t *dest, const char *text, enum MAD_DEST dest_type)
{
	return ib_resolve_portid_str_via(dest, (char *)text, dest_type, nullptr, nullptr);
}

static void expect_einval(enum MAD_DEST dest_type, const char *const *texts)
{
	for (ib_portid_t dest; *texts; texts++) {
		errno = 0;
		if (resolve_address(&dest, *texts, dest_type) != -1 || errno != EINVAL)
			fail_msg("address '%s' was not rejected with EINVAL; result: %s", *texts,
				 portid2str(&dest));
	}
}

static void valid_lid_formats_resolve(void **state)
{
	static const char *const texts[] = { "26",  "0x1a", "0X1A", "0x001a",
					     "+26", " 26",  "26 ",  "\t26\r\n" };
	ib_portid_t dest;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		assert_int_equal(resolve_address(&dest, texts[i], IB_DEST_LID), 0);
		assert_int_equal(dest.lid, 26);
	}
	assert_int_equal(resolve_address(&dest, "49151", IB_DEST_LID), 0);
}

static void malformed_lids_are_rejected(void **state)
{
	ib_portid_t dest;

	expect_einval(IB_DEST_LID,
		      (const char *[]){ "", " ", "0", "-1", "49152", "abc", "1a", "10.0.0.7", "018",
					"0x", "1 2", "0,1", "4294967297", "18446744073709551617",
					"-18446744073709551615", "0x0002c90300000012", nullptr });
	assert_int_equal(resolve_address(&dest, nullptr, IB_DEST_LID), -1);
}

static void leading_zero_is_accepted_only_if_octal_and_decimal_agree(void **state)
{
	ib_portid_t dest;

	expect_einval(IB_DEST_LID,
		      (const char *[]){ "010", "032", "0100", " +017", "08", nullptr });
	expect_einval(IB_DEST_DRSLID, (const char *[]){ "010,0,1", nullptr });
	assert_int_equal(resolve_address(&dest, "007", IB_DEST_LID), 0);
	assert_int_equal(dest.lid, 7);
}

static void valid_route_formats_resolve(void **state)
{
	static const char *const texts[] = { "0,1,19",		"0,1,19,",  "0, 1, 19",
					     " 0 ,1\t,19 \r\n", "0,1,19, ", "0,0x1,0x13",
					     "00,01,019" };
	ib_portid_t dest;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		assert_int_equal(resolve_address(&dest, texts[i], IB_DEST_DRPATH), 0);
		assert_string_equal(portid2str(&dest), "DR path slid 65535; dlid 65535; 0,1,19");
	}
}

static void malformed_routes_are_rejected(void **state)
{
	expect_einval(IB_DEST_DRPATH,
		      (const char *[]){ "", " ", ",", "0,1,256", "0,1,257", "0,1,-1", "0,l,3",
					"0,,3", "0,1,,", "0.1.3", "0 1 3", "0;1", "0,1x", "switch1",
					"0,4294967297", nullptr });
	assert_int_equal(str2drpath(&(ib_dr_path_t){}, nullptr, 0, 0), -1);
}

static void a_route_has_at_most_63_hops(void **state)
{
	char route[1024];
	struct text out = text_wrap_buffer(route, sizeof(route));
	ib_dr_path_t path;

	for (int hops = 0; hops < 200; hops++) {
		text_append_format(&out, "%d,", hops);
		assert_int_equal(str2drpath(&path, route, 0, 0), hops < 64 ? hops : -1);
		assert_int_equal(path.drslid, 0xffff);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(distinct_enum_values_print_distinct_text),
		cmocka_unit_test(corrected_fields_have_their_own_offsets),
		cmocka_unit_test(known_speed_is_printed_with_an_undefined_bit),
		cmocka_unit_test(print_field_accepts_any_name_and_mask),
		cmocka_unit_test(port_mirror_attributes_follow_their_layout),
		cmocka_unit_test(valid_lid_formats_resolve),
		cmocka_unit_test(malformed_lids_are_rejected),
		cmocka_unit_test(leading_zero_is_accepted_only_if_octal_and_decimal_agree),
		cmocka_unit_test(valid_route_formats_resolve),
		cmocka_unit_test(malformed_routes_are_rejected),
		cmocka_unit_test(a_route_has_at_most_63_hops),
	};

	return cmocka_run_group_tests(tests, set_up_fixture, nullptr);
}
