/* No call accesses memory outside its input or output buffer, for any size, id or value. */
#include "dumpers.h"

#include <support/support.h>

#include <errno.h>
#include <limits.h>

enum { OUTPUT_SIZE = 2400 };

/* Each buffer ends at a guard page. */
static char *output;
static uint8_t *input;

static const int unknown_ids[] = {
	IB_FIELD_LAST_, IB_FIELD_LAST_ + 1, IB_FIELD_LAST_ + 20, 5000, 100000, INT_MAX, -1,
	INT_MIN,	IB_SM_DATA_F,	    IB_PORT_LAST_F
};

static int set_up_fixture(void **state)
{
	require_library_loaded_from("libibmad.so.5", OUR_LIBDIR);
	output = alloc_guarded_buffer(OUTPUT_SIZE);
	input = alloc_guarded_buffer(IB_MAD_SIZE);
	return 0;
}

/* Returns the last `size` bytes of `output`, filled with '?' and preceded by a canary byte. */
static char *prepare_output(int size)
{
	memset(output + OUTPUT_SIZE - size - 1, '?', size + 1);
	return output + OUTPUT_SIZE - size;
}

static void *fill_input(int size, uint32_t pattern)
{
	for (int i = 0; i < IB_MAD_SIZE; i += sizeof(pattern))
		memcpy(input + i, &pattern, sizeof(pattern));
	return input + IB_MAD_SIZE - size;
}

/* Asserts that `text` is a NUL-terminated prefix of `full_text`, except for a final newline. */
static void expect_prefix(const char *full_text, const char *text, int size, const char *name)
{
	size_t length = strnlen(text, size);

	if (text[-1] != '?')
		fail_msg("%s wrote before a buffer of %d bytes", name, size);
	if (length == (size_t)size)
		fail_msg("%s did not terminate a buffer of %d bytes", name, size);
	if (length && memcmp(text, full_text, length - (text[length - 1] == '\n')) != 0)
		fail_msg("%s in %d bytes is not a prefix of the full text: '%s'", name, size, text);
}

static void dumpers_stay_in_bounds_for_every_buffer_size(void **state)
{
	static const uint32_t patterns[] = { 1, 15, 30, 0x02020202, 0xffffffff };
	static const int sizes[] = {
		[INPUT_INTEGER] = 8, [INPUT_BYTES] = 63, [INPUT_ENUM] = 4, [INPUT_ATTRIBUTE] = 192
	};
	char full_text[OUTPUT_SIZE];

	stderr_capture_begin();
	for (const struct dumper *dumper = dumpers; dumper < dumpers + ARRAY_SIZE(dumpers);
	     dumper++) {
		for (size_t pattern_index = 0; pattern_index < ARRAY_SIZE(patterns);
		     pattern_index++) {
			void *value =
				fill_input(sizes[dumper->input_type], patterns[pattern_index]);

			dumper->dump(output + OUTPUT_SIZE, 0, value, sizes[dumper->input_type]);
			dumper->dump(output + OUTPUT_SIZE, -1, value, sizes[dumper->input_type]);
			dumper->dump(full_text, sizeof(full_text), value,
				     sizes[dumper->input_type]);
			for (int size = 1; size < MIN((int)strlen(full_text) + 60, OUTPUT_SIZE);
			     size++) {
				dumper->dump(prepare_output(size), size, value,
					     sizes[dumper->input_type]);
				expect_prefix(full_text, output + OUTPUT_SIZE - size, size,
					      dumper->name);
			}
		}
	}
	free(stderr_capture_end());
}

static void dumpers_read_only_their_input(void **state)
{
	char *text = prepare_output(1024);

	for (int size = 0; size <= 64; size++)
		for (const struct dumper *dumper = dumpers; dumper < dumpers + ARRAY_SIZE(dumpers);
		     dumper++)
			if (dumper->input_type == INPUT_BYTES)
				dumper->dump(text, 1024, fill_input(size, 0x41414141), size);
	mad_dump_nodedesc(text, 1024, fill_input(64, 0x41414141), 64);
	assert_int_equal(strlen(text), 64);
	mad_dump_nodeinfo(text, 1024, fill_input(40, 0x01010101), 40);
	assert_non_null(strstr(text, "VendorId:........................0x010101\n"));
	mad_dump_array(text, 1024, input + IB_MAD_SIZE, -5);
	assert_string_equal(text, "");
}

/* Sets the bits of field `id` in the zeroed MAD `bits`. Returns the offset past its last byte. */
static int get_field_bits(int id, uint8_t *bits)
{
	int end = IB_MAD_SIZE;

	memset(bits, 0, IB_MAD_SIZE);
	mad_encode_field(bits, id, fill_input(IB_MAD_SIZE, ~0U));
	while (end && !bits[end - 1])
		end--;
	return end;
}

static void accessors_do_not_access_bytes_past_the_field(void **state)
{
	for (int id = 1; id < IB_FIELD_LAST_; id++) {
		uint8_t bits[IB_MAD_SIZE], value[IB_MAD_SIZE];
		int end = get_field_bits(id, bits);
		uint8_t *mad = fill_input(end, 0);

		mad_set_field(mad, 0, id, ~0U);
		mad_set_field64(mad, 0, id,
				mad_get_field(mad, 0, id) | mad_get_field64(mad, 0, id));
		mad_get_array(mad, 0, id, value);
		mad_decode_field(mad, id, value);
		mad_encode_field(mad, id, value);
		assert_int_equal(mad_get_field64(mad, 0, id) != 0,
				 end && id != IB_NOTICE_DATA_DETAILS_F);
	}
}

static void setters_preserve_adjacent_fields(void **state)
{
	for (int id = 1; id < IB_FIELD_LAST_; id++) {
		uint8_t bits[IB_MAD_SIZE], value[IB_MAD_SIZE], mad[IB_MAD_SIZE];

		get_field_bits(id, bits);
		for (int fill_byte = 0; fill_byte <= 0xff; fill_byte += 0xff) {
			memset(mad, fill_byte, sizeof(mad));
			memset(value, ~fill_byte, sizeof(value));
			mad_set_field(mad, 0, id, fill_byte ? 0 : ~0U);
			mad_set_field64(mad, 0, id, fill_byte ? 0 : ~0ULL);
			mad_set_array(mad, 0, id, value);
			mad_encode_field(mad, id, value);
			for (int i = 0; i < IB_MAD_SIZE; i++)
				if ((mad[i] ^ fill_byte) != bits[i])
					fail_msg("setters of field %d changed the wrong bits of "
						 "byte %d",
						 id, i);
		}
	}
}

/* The bytes are from the specification's tables. */
static void an_oversized_value_is_truncated_to_its_field(void **state)
{
	static const struct {
		int id, offset;
		uint8_t bytes[4];
	} fields[] = {
		{ IB_MAD_METHOD_F, 0, { 0, 0, 0, 0x7f } },
		{ IB_DRSMP_STATUS_F, 4, { 0x7f, 0xff } },
		{ IB_PORT_LID_F, 16, { 0xff, 0xff } },
		{ IB_PORT_STATE_F, 32, { 0x0f } },
		{ IB_PORT_LMC_F, 32, { 0, 0, 0x07 } },
		{ IB_CPI_REDIRECT_FL_F, 24, { 0, 0x0f, 0xff, 0xff } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		uint8_t mad[IB_MAD_SIZE] = {}, expected[IB_MAD_SIZE] = {};

		memcpy(expected + fields[i].offset, fields[i].bytes, 4);
		mad_set_field(mad, 0, fields[i].id, ~0U);
		assert_memory_equal(mad, expected, sizeof(mad));
	}
}

static void an_id_without_a_field_accesses_no_memory(void **state)
{
	uint8_t *guard_page = input + IB_MAD_SIZE;

	for (size_t i = 0; i < ARRAY_SIZE(unknown_ids); i++) {
		int id = unknown_ids[i];
		char *text = prepare_output(100);
		uint32_t value = 7;

		assert_int_equal(mad_get_field(guard_page, 0, id), 0);
		assert_int_equal(mad_get_field64(guard_page, 1, id), 0);
		mad_set_field(guard_page, 0, id, ~0U);
		mad_set_field64(guard_page, 0, id, ~0ULL);
		mad_get_array(guard_page, 0, id, guard_page);
		mad_set_array(guard_page, 0, id, guard_page);
		mad_encode_field(guard_page, id, guard_page);
		mad_decode_field(guard_page, id, &value);
		assert_int_equal(value, 0);
		assert_string_equal(mad_field_name(id), "");
		assert_null(mad_dump_val(id, text, 100, guard_page));
		assert_null(mad_dump_field(id, text, 100, guard_page));
		assert_string_equal(text, "");
		assert_int_equal(mad_print_field(id, "name", guard_page), -1);
	}
}

static void every_id_prints_within_its_buffer(void **state)
{
	char full_text[OUTPUT_SIZE], value[OUTPUT_SIZE];

	stderr_capture_begin();
	for (int id = 1; id < IB_FIELD_LAST_; id++) {
		void *ones = fill_input(IB_MAD_SIZE, 0xfefefefe);

		assert_int_equal(!mad_dump_field(id, full_text, OUTPUT_SIZE, ones),
				 !*mad_field_name(id));
		mad_dump_val(id, value, OUTPUT_SIZE, ones);
		assert_null(mad_dump_val(id, output + OUTPUT_SIZE, 0, ones));
		for (int size = 1; size < 70; size++) {
			mad_dump_val(id, prepare_output(size), size, ones);
			expect_prefix(value, output + OUTPUT_SIZE - size, size, full_text);
			if (size <= 32)
				assert_null(mad_dump_field(id, prepare_output(size), size, ones));
			else
				mad_dump_field(id, prepare_output(size), size, ones);
			expect_prefix(full_text, output + OUTPUT_SIZE - size, size, full_text);
		}
	}
	free(stderr_capture_end());
}

static void a_range_may_include_marker_and_out_of_range_ids(void **state)
{
	char *text = prepare_output(1024);

	mad_dump_fields(text, 1024, fill_input(64, 0), 64, IB_PORT_LINK_ROUND_TRIP_F,
			IB_NODE_CLASS_VERS_F);
	assert_string_equal(text, "RoundTrip:.......................0\n"
				  "BaseVers:........................0\n");
	mad_dump_fields(text, 1024, input, 64, IB_PORT_LINK_SPEED_EXT_ENABLED_2_F, INT_MAX);
	assert_string_equal(text, "LinkSpeedExtEnabled2:............0\n");
	mad_dump_fields(text, 1024, input, 64, INT_MIN, INT_MAX);
	assert_string_equal(text, "");
}

static void routes_print_within_every_buffer_size(void **state)
{
	ib_portid_t dest = { .lid = INT_MAX, .grh_present = 1, .drpath = { .cnt = INT_MAX } };
	char full_text[OUTPUT_SIZE];

	memset(dest.gid, 0xee, sizeof(dest.gid));
	memset(dest.drpath.p, 0xff, sizeof(dest.drpath.p));
	dest.drpath.drslid = dest.drpath.drdlid = 0xffff;
	assert_int_equal(strlen(drpath2str(&dest.drpath, full_text, OUTPUT_SIZE)), 24 + 64 * 4 - 1);
	assert_non_null(strstr(portid2str(&dest), full_text));
	drpath2str(&dest.drpath, output + OUTPUT_SIZE, 0);
	for (int size = 1; size < 400; size++)
		expect_prefix(full_text, drpath2str(&dest.drpath, prepare_output(size), size), size,
			      "route");
	dest.lid = 0;
	assert_int_equal(portid2portnum(&dest), -1);
}

static void the_encoder_rejects_negative_sizes_and_counts(void **state)
{
	ib_rpc_t rpc = { .mgtclass = IB_SMI_DIRECT_CLASS, .dataoffs = 64, .datasz = -1 };
	ib_portid_t dest = {};
	uint64_t umad[64];

	assert_null(mad_encode(input, &rpc, &dest.drpath, umad));
	assert_int_equal(errno, EINVAL);
	rpc.dataoffs = -64;
	rpc.datasz = 8;
	assert_int_equal(mad_build_pkt(umad, &rpc, &dest, nullptr, input), -1);
	dest.drpath.cnt = -1;
	assert_null(mad_encode(input, &rpc, &dest.drpath, nullptr));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(dumpers_stay_in_bounds_for_every_buffer_size),
		cmocka_unit_test(dumpers_read_only_their_input),
		cmocka_unit_test(accessors_do_not_access_bytes_past_the_field),
		cmocka_unit_test(setters_preserve_adjacent_fields),
		cmocka_unit_test(an_oversized_value_is_truncated_to_its_field),
		cmocka_unit_test(an_id_without_a_field_accesses_no_memory),
		cmocka_unit_test(every_id_prints_within_its_buffer),
		cmocka_unit_test(a_range_may_include_marker_and_out_of_range_ids),
		cmocka_unit_test(routes_print_within_every_buffer_size),
		cmocka_unit_test(the_encoder_rejects_negative_sizes_and_counts),
	};

	return cmocka_run_group_tests(tests, set_up_fixture, nullptr);
}
