/* Compares fields, dumps, packets and addresses with the reference, on seeded random input. */
#include "dumpers.h"
#include "reference.h"

#include <infiniband/umad.h>

enum { ROUNDS = 12, TEXT_SIZE = 8192 };

/* One buffer for each library, large enough for a MAD at any tested base offset. */
struct buffer_pair {
	alignas(8) uint8_t actual[512], expected[512];
};

static uint64_t seed = 1;
static char actual_text[TEXT_SIZE], expected_text[TEXT_SIZE];

static void fill_buffer_pair(struct buffer_pair *buffers)
{
	fill_random_bytes(buffers->actual, sizeof(buffers->actual), &seed);
	memcpy(buffers->expected, buffers->actual, sizeof(buffers->actual));
}

/* Returns a random integer of at most `width` bits, with a random bit length. */
static uint64_t get_random_integer(int width)
{
	return get_next_random(&seed) >> (64 - width) >> get_next_random(&seed) % width;
}

#define expect_condition(condition, ...)       \
	do {                                   \
		if (!(condition))              \
			fail_msg(__VA_ARGS__); \
	} while (0)
#define expect_equal_buffers(buffers, id)                                                         \
	expect_condition(!memcmp((buffers).actual, (buffers).expected, sizeof((buffers).actual)), \
			 "buffers differ for id %d", id)
#define expect_equal_text(label)                                                               \
	expect_condition(!strcmp(actual_text, expected_text), "%s: got\n'%s', expected\n'%s'", \
			 label, actual_text, expected_text)

/* The reference reads these fields from the other half of their 32-bit word. */
static bool is_corrected_field(int id)
{
	return id >= IB_PC_QP1_DROP_F && id <= IB_PORT_EXT_NDR_FEC_MODE_ENABLED_F &&
	       id != IB_PORT_EXT_HDR_FEC_MODE_LAST_F;
}

/* Makes both halves equal in each word that contains a corrected field: bytes 12 to 23. */
static void equalize_corrected_words(uint8_t *attribute)
{
	for (size_t offset = 12; offset < 24; offset += 4)
		memcpy(attribute + offset, attribute + offset + 2, 2);
}

static void every_id_has_the_same_name(void **state)
{
	int unnamed_count = 0;

	for (int id = 0; id < reference_get_field_count(); id++) {
		assert_string_equal(mad_field_name(id), REFERENCE(mad_field_name)(id));
		unnamed_count += !*mad_field_name(id);
	}
	assert_in_range(unnamed_count, 47, 49);
}

static void compare_32_bit_accessors(int id, int width, int base)
{
	uint64_t value = get_random_integer(width ? MIN(width, 32) : 32);
	struct buffer_pair mad;

	fill_buffer_pair(&mad);
	expect_condition(mad_get_field(mad.actual, base, id) ==
				 REFERENCE(mad_get_field)(mad.expected, base, id),
			 "mad_get_field differs for id %d at base offset %d", id, base);
	mad_set_field(mad.actual, base, id, value);
	REFERENCE(mad_set_field)(mad.expected, base, id, value);
	expect_equal_buffers(mad, id);
}

static void compare_64_bit_accessors(int id, int base)
{
	uint64_t value = get_next_random(&seed);
	struct buffer_pair mad;

	fill_buffer_pair(&mad);
	assert_int_equal(mad_get_field64(mad.actual, base, id),
			 REFERENCE(mad_get_field64)(mad.expected, base, id));
	mad_set_field64(mad.actual, base, id, value);
	REFERENCE(mad_set_field64)(mad.expected, base, id, value);
	expect_equal_buffers(mad, id);
}

static void compare_array_accessors(int id, int width, int base)
{
	struct buffer_pair mad, value;

	fill_buffer_pair(&mad);
	fill_buffer_pair(&value);
	if (width % 8 == 0) {
		mad_set_array(mad.actual, base, id, value.actual);
		REFERENCE(mad_set_array)(mad.expected, base, id, value.expected);
		expect_equal_buffers(mad, id);
	}
	fill_buffer_pair(&mad);
	mad_get_array(mad.actual, base, id, value.actual);
	REFERENCE(mad_get_array)(mad.expected, base, id, value.expected);
	expect_equal_buffers(value, id);
}

static void accessors_match_at_every_base_offset(void **state)
{
	static const int bases[] = { 0, 1, 2, 3, 4, 5, 6, 7, 56, 64, 109, 130, 199 };

	for (int id = 0; id < reference_get_field_count(); id++) {
		int width = reference_get_field_width(id);

		for (size_t i = 0; !is_corrected_field(id) && i < ARRAY_SIZE(bases); i++) {
			/* For this id the reference reads adjacent fields' bytes. */
			if (id != IB_NOTICE_DATA_DETAILS_F)
				compare_32_bit_accessors(id, width, bases[i]);
			if (width >= 64)
				compare_64_bit_accessors(id, bases[i]);
			compare_array_accessors(id, width, bases[i]);
		}
	}
}

static void decoding_and_encoding_match(void **state)
{
	for (int id = 0; id < reference_get_field_count(); id++) {
		for (int round = 0; !is_corrected_field(id) && round < ROUNDS; round++) {
			struct buffer_pair mad, value;

			fill_buffer_pair(&mad);
			fill_buffer_pair(&value);
			mad_decode_field(mad.actual, id, value.actual);
			REFERENCE(mad_decode_field)(mad.expected, id, value.expected);
			expect_equal_buffers(value, id);

			fill_buffer_pair(&mad);
			mad_encode_field(mad.actual, id, value.actual);
			REFERENCE(mad_encode_field)(mad.expected, id, value.expected);
			expect_equal_buffers(mad, id);
		}
	}
}

/* The reference omits "212.5 Gbps" from a mask that has other bits set too. */
static bool reference_omits_speed(const char *name, uint32_t value)
{
	return value & 1 && value > 1 &&
	       (strstr(name, "extsup2") || strstr(name, "exten2") || strstr(name, "Supported2") ||
		strstr(name, "Enabled2"));
}

static void compare_field_dumps(int id, int width)
{
	uint64_t value[IB_MAD_SIZE / 8 + 1] = {};
	uint32_t narrow = get_random_integer(MIN(width, 32));

	if (width <= 32)
		memcpy(value, &narrow, sizeof(narrow));
	else if (width == 64)
		value[0] = get_random_integer(64);
	else
		fill_random_bytes(value, get_next_random(&seed) % (width / 8 + 1), &seed);
	if (reference_omits_speed(mad_field_name(id), narrow))
		return;
	assert_ptr_equal(mad_dump_val(id, actual_text, TEXT_SIZE, value), actual_text);
	REFERENCE(mad_dump_val)(id, expected_text, TEXT_SIZE, value);
	expect_equal_text(mad_field_name(id));
	assert_ptr_equal(mad_dump_field(id, actual_text, TEXT_SIZE, value), actual_text);
	REFERENCE(mad_dump_field)(id, expected_text, TEXT_SIZE, value);
	expect_equal_text(mad_field_name(id));
}

static void every_field_prints_the_same(void **state)
{
	for (int id = 0; id < reference_get_field_count(); id++) {
		int width = reference_get_field_width(id);

		for (int round = 0; width && round < ROUNDS; round++)
			compare_field_dumps(id, width);
		if (!width || width > 448 || reference_omits_speed(mad_field_name(id), 3))
			continue;
		for (int round = 0; round < ROUNDS; round++) {
			struct buffer_pair mad;

			fill_buffer_pair(&mad);
			if (is_corrected_field(id)) {
				equalize_corrected_words(mad.actual);
				equalize_corrected_words(mad.expected);
			}
			mad.actual[64] = mad.expected[64] =
				0; /* terminates the only string field */
			mad_dump_fields(actual_text, TEXT_SIZE, mad.actual, 0, id, id + 1);
			REFERENCE(mad_dump_fields)(expected_text, TEXT_SIZE, mad.expected, 0, id,
						   id + 1);
			expect_equal_text(mad_field_name(id));
		}
	}
}

static void compare_dump(const struct dumper *dumper, ib_mad_dump_fn *reference, int buffer_size,
			 void *value, int size)
{
	actual_text[0] = expected_text[0] = '\0';
	dumper->dump(actual_text, buffer_size, value, size);
	reference(expected_text, buffer_size, value, size);
	expect_equal_text(dumper->name);
}

static void compare_enum_dumper(const struct dumper *dumper, ib_mad_dump_fn *reference)
{
	for (uint32_t i = 0; i < 256 + 32 + 200; i++) {
		uint32_t value = i < 256 ? i : i < 256 + 32 ? 1U << i % 32 : get_random_integer(32);

		if (!reference_omits_speed(dumper->name, value))
			compare_dump(dumper, reference, TEXT_SIZE, &value, sizeof(value));
	}
}

static void compare_integer_dumper(const struct dumper *dumper, ib_mad_dump_fn *reference)
{
	uint64_t power = 1;

	for (int digits = 0; digits < 20; digits++, power *= 10) {
		compare_dump(dumper, reference, TEXT_SIZE, &(uint64_t){ power }, 8);
		compare_dump(dumper, reference, TEXT_SIZE, &(uint64_t){ power - 1 }, 8);
		compare_dump(dumper, reference, TEXT_SIZE, &(uint32_t){ -power }, 4);
	}
	for (uint64_t bit = 1; bit; bit <<= 1) {
		compare_dump(dumper, reference, TEXT_SIZE, &(uint64_t){ bit }, 8);
		compare_dump(dumper, reference, TEXT_SIZE, &(uint64_t){ bit | (bit - 1) }, 8);
	}
	for (int round = 0; round < 4000; round++)
		compare_dump(dumper, reference, 1 + round / 10 % 30,
			     &(uint64_t){ get_random_integer(64) }, round % 10);
}

static void compare_bytes_dumper(const struct dumper *dumper, ib_mad_dump_fn *reference)
{
	for (int size = 0; size <= 64; size++) {
		for (int length = 0; length <= 66; length++) {
			char bytes[68] = "";

			fill_random_bytes(bytes, length, &seed);
			compare_dump(dumper, reference, TEXT_SIZE, bytes, size);
		}
	}
}

static void compare_attribute_dumper(const struct dumper *dumper, ib_mad_dump_fn *reference)
{
	/* With these, the reference overruns a short buffer or truncates arrays differently. */
	bool truncates_safely = !strstr("mad_dump_portinfo mad_dump_sltovl mad_dump_classportinfo "
					"mad_dump_cc_congestionlogswitch "
					"mad_dump_cc_switchcongestionsetting",
					dumper->name);
	bool has_corrected_field =
		dumper->dump == mad_dump_perfcounters || dumper->dump == mad_dump_portinfo_ext;
	alignas(8) uint8_t attribute[IB_MAD_SIZE];

	for (int round = 0; round < 4 * ROUNDS; round++) {
		fill_random_bytes(attribute, sizeof(attribute), &seed);
		for (size_t i = 0; round % 2 && i < sizeof(attribute); i++)
			attribute[i] = get_random_integer(8) / 8;
		if (has_corrected_field)
			equalize_corrected_words(attribute);
		compare_dump(dumper, reference, TEXT_SIZE, attribute, round % 3 ? IB_MAD_SIZE : 1);
		if (truncates_safely)
			compare_dump(dumper, reference, 1 + get_random_integer(10), attribute,
				     IB_MAD_SIZE);
	}
}

static void every_dumper_prints_the_same(void **state)
{
	static void (*const compare[])(const struct dumper *, ib_mad_dump_fn *) = {
		[INPUT_INTEGER] = compare_integer_dumper,
		[INPUT_BYTES] = compare_bytes_dumper,
		[INPUT_ENUM] = compare_enum_dumper,
		[INPUT_ATTRIBUTE] = compare_attribute_dumper,
	};
	int compared_count = 0;

	for (const struct dumper *dumper = dumpers; dumper < dumpers + ARRAY_SIZE(dumpers);
	     dumper++) {
		ib_mad_dump_fn *reference = reference_find_symbol(dumper->name);

		if (reference) {
			compare[dumper->input_type](dumper, reference);
			compared_count++;
		}
	}
	assert_int_equal(compared_count, reference_get_field_count() == 670 ? 74 : 71);
}

static void fill_random_destination(ib_portid_t *dest)
{
	fill_random_bytes(dest, sizeof(*dest), &seed);
	dest->lid = get_random_integer(16);
	dest->grh_present = get_random_integer(2);
	dest->drpath.cnt = get_random_integer(6);
	dest->drpath.drslid = get_random_integer(1) ? 0xffff : get_random_integer(4);
	dest->drpath.drdlid = get_random_integer(4);
}

/*
 * Before release 66, the reference stores rpc->mkey of an SA packet at byte 24 instead of byte 36.
 * With such a reference, the key and both locations are zeroed.
 */
static void fill_packet_pair(struct buffer_pair *packet, size_t mad_offset, ib_rpc_t *rpc)
{
	fill_buffer_pair(packet);
	if ((rpc->mgtclass & 0xff) != IB_SA_CLASS || reference_find_symbol("sa_key_set"))
		return;
	rpc->mkey = 0;
	memset(packet->actual + mad_offset + 24, 0, sizeof(rpc->mkey));
	memset(packet->actual + mad_offset + 36, 0, sizeof(rpc->mkey));
	memcpy(packet->expected, packet->actual, sizeof(packet->actual));
}

static void compare_packets(int class)
{
	ib_rpc_cc_t cc_rpc;
	ib_rpc_t *rpc = (ib_rpc_t *)&cc_rpc;
	ib_rmpp_hdr_t header, *rmpp = get_random_integer(1) ? &header : nullptr;
	uint8_t bytes[IB_MAD_SIZE], *data = get_random_integer(3) ? bytes : nullptr;
	struct buffer_pair packet;
	ib_portid_t dest;

	fill_random_bytes(&cc_rpc, sizeof(cc_rpc), &seed);
	fill_random_bytes(&header, sizeof(header), &seed);
	fill_random_bytes(bytes, sizeof(bytes), &seed);
	fill_random_destination(&dest);
	rpc->mgtclass = class | (get_random_integer(1) ? IB_MAD_RPC_VERSION1 : 0);
	rpc->dataoffs = get_next_random(&seed) % 128;
	rpc->datasz = get_random_integer(1)
			      ? 64
			      : get_next_random(&seed) % (IB_MAD_SIZE - rpc->dataoffs + 1);

	fill_packet_pair(&packet, 0, rpc);
	assert_ptr_equal(mad_encode(packet.actual, rpc, &dest.drpath, data),
			 packet.actual + IB_MAD_SIZE);
	REFERENCE(mad_encode)(packet.expected, rpc, &dest.drpath, data);
	expect_equal_buffers(packet, class);

	fill_packet_pair(&packet, umad_size(), rpc);
	assert_int_equal(mad_build_pkt(packet.actual, rpc, &dest, rmpp, data),
			 REFERENCE(mad_build_pkt)(packet.expected, rpc, &dest, rmpp, data));
	expect_equal_buffers(packet, class);
}

static void packets_of_every_class_are_the_same(void **state)
{
	for (int class = 0; class < 256; class++)
		for (int round = 0; round < (class % 128 == 1 ? 50 : 1) * ROUNDS; round++)
			compare_packets(class);
}

static void destinations_print_and_parse_the_same(void **state)
{
	for (int round = 0; round < 2000; round++) {
		size_t buffer_size = 1 + get_random_integer(9);
		ib_dr_path_t actual = {}, expected = {};
		int slid = get_random_integer(16), dlid = get_random_integer(2);
		ib_portid_t dest;
		char *route;

		fill_random_destination(&dest);
		assert_string_equal(portid2str(&dest), REFERENCE(portid2str)(&dest));
		assert_int_equal(portid2portnum(&dest), REFERENCE(portid2portnum)(&dest));
		assert_string_equal(
			drpath2str(&dest.drpath, actual_text, buffer_size),
			REFERENCE(drpath2str)(&dest.drpath, expected_text, buffer_size));

		route = strrchr(REFERENCE(drpath2str)(&dest.drpath, expected_text, TEXT_SIZE),
				';') +
			1;
		assert_int_equal(str2drpath(&actual, route, slid, dlid),
				 REFERENCE(str2drpath)(&expected, route, slid, dlid));
		assert_memory_equal(&actual, &expected, sizeof(actual));
	}
}

/* Both libraries log a warning for each reserved link width, thousands in total. */
static int capture_stderr(void **state)
{
	stderr_capture_begin();
	return 0;
}

static int replay_stderr_without_warnings(void **state)
{
	char *text = stderr_capture_end(), *remaining = text;

	for (const char *line; (line = strsep(&remaining, "\n"));)
		if (*line && strncmp(line, "ibwarn: ", 8) != 0)
			fprintf(stderr, "%s\n", line);
	free(text);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_id_has_the_same_name),
		cmocka_unit_test(accessors_match_at_every_base_offset),
		cmocka_unit_test(decoding_and_encoding_match),
		cmocka_unit_test_setup_teardown(every_field_prints_the_same, capture_stderr,
						replay_stderr_without_warnings),
		cmocka_unit_test_setup_teardown(every_dumper_prints_the_same, capture_stderr,
						replay_stderr_without_warnings),
		cmocka_unit_test(packets_of_every_class_are_the_same),
		cmocka_unit_test(destinations_print_and_parse_the_same),
	};

	return cmocka_run_group_tests(tests, reference_open_library, nullptr);
}
