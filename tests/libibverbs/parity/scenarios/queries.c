/* Devices, ports, GIDs and P_Keys. */
#include <arpa/inet.h>

#include "scenario.h"

COMMAND_SCENARIO(query_device)
{
	static const size_t sizes[] = {
		sizeof(struct ibv_device_attr) - 8,
		sizeof(struct ibv_device_attr),
		offsetof(struct ibv_device_attr_ex, odp_caps.per_transport_caps),
		offsetof(struct ibv_device_attr_ex, hca_core_clock),
		offsetof(struct ibv_device_attr_ex, max_wq_type_rq),
		offsetof(struct ibv_device_attr_ex, cq_mod_caps),
		offsetof(struct ibv_device_attr_ex, phys_port_cnt_ex),
		sizeof(struct ibv_device_attr_ex),
		sizeof(struct ibv_device_attr_ex) + 16,
	};

	FOR_EACH_ROW(size, sizes) {
		STEP_WITH_ERRORS("%zu bytes", *size) {
			void *attr = alloc_poisoned("attr", *size);

			if (!CALL(ibv_cmd_query_device_any, fixture.context, nullptr, attr, *size,
				  nullptr, nullptr))
				dump_memory("attr", attr, *size);
		}
	}
	provider.device->sysfs->num_ports = 300;
	for (size_t size = sizeof(struct ibv_device_attr);
	     size <= sizeof(struct ibv_device_attr_ex);
	     size += sizeof(struct ibv_device_attr_ex) - sizeof(struct ibv_device_attr)) {
		STEP_WITH_DRIVER_DATA("%zu bytes and the response", size) {
			struct buffers buffers = EXTENDED_BUFFERS(ex_query_device, ex_query_device);
			struct ibv_query_device_ex_input input = {};
			void *attr = alloc_poisoned("attr", size);
			size_t length = buffers.response_size;

			if (CALL(ibv_cmd_query_device_any, fixture.context, &input, attr, size,
				 buffers.response, &length))
				continue;
			log_line("response of %zu bytes", length);
			dump_memory("attr", attr, size);
			dump_memory("response", buffers.response, length);
			if (length > sizeof(struct ib_uverbs_query_device_resp))
				dump_driver_response(buffers);
		}
	}
	STEP("unknown input") {
		CALL(ibv_cmd_query_device_any, fixture.context, &(uint32_t){ 1 },
		     alloc_poisoned("attr", 400), 400, nullptr, nullptr);
	}
}

COMMAND_SCENARIO(query_port)
{
	STEP_WITH_ERRORS("command") {
		void *attr = alloc_poisoned("attr", provider_get_port_attr_size());

		variant.driver_data_size = 0;
		struct buffers buffers = CLASSIC_REQUEST(query_port);

		if (!CALL(ibv_cmd_query_port, fixture.context, 2, attr, REQUEST(buffers)))
			dump_memory("attr", attr, provider_get_port_attr_size());
	}
}

COMMAND_SCENARIO(query_port_speed, .since = 62)
{
	STEP_WITH_ERRORS("command") {
		DECLARE_POISONED(uint64_t, speed);

		CALL(ibv_cmd_query_port_speed, fixture.context, 300, speed);
		DUMP_OBJECT(speed);
	}
}

static void fill_port_attr(void *attr)
{
	dump_memory("input", attr, provider_get_port_attr_size());
	fill_pattern("port", attr, provider_get_port_attr_size());
}

/* Applications pass the size of struct ibv_port_attr in the headers that they were built with. */
VERB_SCENARIO(port_verbs)
{
	static const size_t sizes[] = { 48, 52, 56, 64 };

	provider.hook = fill_port_attr;
	FOR_EACH_ROW(size, sizes) {
		STEP_WITH_ERRORS("%zu bytes", *size) {
			void *attr = alloc_poisoned("attr", *size);

			if (!CALL_DIRECT(verbs_get_ctx(fixture.context)->query_port,
					 fixture.context, 2, attr, *size))
				dump_memory("attr", attr, *size);
		}
	}
	STEP_WITH_ERRORS("exported") {
		DECLARE_POISONED(char[48], attr);

		if (!CALL(ibv_query_port, fixture.context, 2, (void *)attr))
			DUMP_OBJECT(attr);
	}
	STEP_WITH_ERRORS("compatibility slot") {
		DECLARE_POISONED(char[48], attr);

		if (!CALL_DIRECT(fixture.context->ops._compat_query_port, fixture.context, 2,
				 (void *)attr))
			DUMP_OBJECT(attr);
	}
}

/* Logs only the result. The number of kernel commands per call is an implementation detail. */
#define CALL_LOG_RESULT_ONLY(name, ...)                                                \
	({                                                                             \
		typeof(name) *function = resolve_symbol(#name);                        \
		auto result = (log_disable_count++, errno = 0, function(__VA_ARGS__)); \
		log_disable_count--;                                                   \
		LOG_RESULT(#name, result);                                             \
		result;                                                                \
	})

COMMAND_SCENARIO(gid_entries)
{
	for (uint32_t port = 0; port <= PORT_COUNT + 1; port++) {
		for (uint32_t index = 0; index <= GIDS_PER_PORT; index++) {
			STEP("port %u, index %u", port, index) {
				DECLARE_POISONED(union ibv_gid, gid);
				DECLARE_POISONED(struct ibv_gid_entry, entry);
				DECLARE_POISONED(int, type);

				if (!CALL_LOG_RESULT_ONLY(ibv_query_gid, fixture.context, port,
							  index, gid))
					DUMP_OBJECT(gid);
				if (!CALL_LOG_RESULT_ONLY(_ibv_query_gid_ex, fixture.context, port,
							  index, entry, 0, sizeof(*entry)))
					DUMP_OBJECT(entry);
				if (!CALL_LOG_RESULT_ONLY(ibv_query_gid_type, fixture.context, port,
							  index, type))
					DUMP_OBJECT(type);
			}
		}
	}
	STEP("unknown flag") {
		CALL(_ibv_query_gid_ex, fixture.context, 1, 0, alloc_poisoned("entry", 32), 1, 32);
	}
	if (kernel.version < 510)
		return;
	STEP_WITH_ERRORS("a longer entry") {
		DECLARE_POISONED(char[40], entry);

		CALL(_ibv_query_gid_ex, fixture.context, 1, 1, (void *)entry, 0, sizeof(*entry));
		DUMP_OBJECT(entry);
	}
	STEP_WITH_ERRORS("GID only") {
		CALL(ibv_query_gid, fixture.context, 1, 1, alloc_poisoned("gid", 16));
	}
}

COMMAND_SCENARIO(gid_table)
{
	static const struct {
		size_t capacity, entry_size;
		uint32_t flags;
	} cases[] = { { 0, 32 },  { 4, 32 },	 { 5, 32 },   { 12, 32 },
		      { 12, 40 }, { 12, 32, 1 }, { 3000, 32 } };

	FOR_EACH_ROW(row, cases) {
		STEP("%zu of %zu bytes, flags %u", row->capacity, row->entry_size, row->flags) {
			char *entries = alloc_poisoned("entries", row->capacity * row->entry_size);
			ssize_t count = CALL_LOG_RESULT_ONLY(_ibv_query_gid_table, fixture.context,
							     (void *)entries, row->capacity,
							     row->flags, row->entry_size);

			for (ssize_t i = 0; i < count; i++)
				dump_memory("entry", entries + i * row->entry_size,
					    sizeof(struct ibv_gid_entry));
		}
	}
	if (kernel.version < 510)
		return;
	STEP_WITH_ERRORS("method") {
		CALL(_ibv_query_gid_table, fixture.context, alloc_poisoned("entries", 8 * 32), 8, 0,
		     32);
	}
}

SCENARIO(pkeys, KERNEL_OPERATIONS)
{
	static const uint16_t keys[] = { 0xffff, 0x8001, 0x0001, 0 };

	for (int port = 2; port <= 3; port++) {
		for (int index = -1; index <= 3; index++) {
			STEP("port %d, index %d", port, index) {
				DECLARE_POISONED(__be16, key);

				CALL_LOG_RESULT_ONLY(ibv_query_pkey, fixture.context, port, index,
						     key);
				DUMP_OBJECT(key);
			}
		}
		FOR_EACH_ROW(key, keys) {
			STEP("port %d, key %#x", port, *key) {
				CALL_LOG_RESULT_ONLY(ibv_get_pkey_index, fixture.context, port,
						     htons(*key));
			}
		}
	}
}

enum { UDP = 17, INFINIBAND = 0x1b };

static const struct datagram {
	const char *name;
	uint8_t port, version, next_header;
	const char *destination;
} datagrams[] = {
	{ "local route", 2 },
	{ "InfiniBand", 2, 6, INFINIBAND, "fe80::2" },
	{ "RoCE v1", 1, 6, INFINIBAND, "::ffff:192.0.2.1" },
	{ "RoCE v2", 1, 6, UDP, "fe80::1" },
	{ "IPv4", 1, 4, UDP, "192.0.2.1" },
	{ "IPv4 multicast", 1, 4, UDP, "224.0.0.1" },
	{ "IPv6 multicast", 1, 6, UDP, "ff02::1" },
	{ "nonlocal address", 1, 6, UDP, "fe80::9" },
	{ "unsupported protocol", 1, 6, 6, "fe80::1" },
	{ "unsupported version", 1, 5, UDP, "fe80::1" },
};

static struct ibv_grh *build_grh(const struct datagram *datagram)
{
	uint8_t *bytes = alloc_patterned("header", sizeof(struct ibv_grh));

	/* An IPv4 header occupies the last 20 of the 40 bytes. */
	bytes[0] = datagram->version == 4 ? 0 : datagram->version << 4 | 3;
	bytes[6] = datagram->next_header;
	bytes[20] = datagram->version == 4 ? 0x45 : 0;
	if (datagram->version == 4)
		inet_pton(AF_INET, datagram->destination, bytes + 36);
	else if (datagram->version)
		inet_pton(AF_INET6, datagram->destination, bytes + 24);
	return (struct ibv_grh *)bytes;
}

COMMAND_SCENARIO(ah_from_wc)
{
	FOR_EACH_ROW(datagram, datagrams) {
		STEP("%s", datagram->name) {
			DECLARE_PATTERNED(struct ibv_wc, wc);
			DECLARE_POISONED(struct ibv_ah_attr, attr);
			struct ibv_grh *header = build_grh(datagram);
			struct ibv_ah *ah;

			wc->wc_flags = datagram->version ? IBV_WC_GRH : 0;
			if (!CALL_LOG_RESULT_ONLY(ibv_init_ah_from_wc, fixture.context,
						  datagram->port, wc, header, attr))
				DUMP_OBJECT(attr);
			ah = CALL_LOG_RESULT_ONLY(ibv_create_ah_from_wc, fixture.pd, wc, header,
						  datagram->port);
			if (ah)
				DUMP_OBJECT(ah);
		}
	}
}
