/* The commands for flows, flow actions and counters. */
#include "scenario.h"

#define SPEC(type, name) { IBV_FLOW_SPEC_##type, sizeof(struct ibv_flow_spec_##name) }

static const struct spec {
	enum ibv_flow_spec_type type;
	uint16_t size;
} specs[] = {
	SPEC(ACTION_HANDLE, action_handle),
	SPEC(ACTION_COUNT, counter_action),
	SPEC(ACTION_DROP, action_drop),
	SPEC(ACTION_TAG, action_tag),
	SPEC(ETH, eth),
	SPEC(IPV4, ipv4),
	SPEC(IPV4_EXT, ipv4_ext),
	SPEC(IPV6, ipv6),
	SPEC(ESP, esp),
	SPEC(TCP, tcp_udp),
	SPEC(UDP, tcp_udp),
	SPEC(VXLAN_TUNNEL, tunnel),
	SPEC(GRE, gre),
	SPEC(MPLS, mpls),
};

/* Fills the padding of each spec with a nonzero pattern, since applications do not zero it. */
static struct ibv_flow_attr *build_flow_attr(const struct spec *list, size_t count)
{
	size_t size = sizeof(struct ibv_flow_attr);
	struct ibv_flow_attr *attr;
	char *next;

	for (size_t i = 0; i < count; i++)
		size += list[i].size;
	attr = alloc_patterned("rule", size);
	attr->comp_mask = 0;
	attr->num_of_specs = count;
	attr->size = size;
	next = (char *)(attr + 1);
	for (const struct spec *spec = list; spec < list + count; next += spec++->size) {
		ptr object = spec->type == IBV_FLOW_SPEC_ACTION_HANDLE ? (ptr)fixture.action
								       : fixture.counters;

		memcpy(next, spec, offsetofend(struct spec, size));
		if (spec->type == IBV_FLOW_SPEC_ACTION_HANDLE ||
		    spec->type == IBV_FLOW_SPEC_ACTION_COUNT)
			memcpy(next + offsetof(struct ibv_flow_spec_action_handle, action), &object,
			       sizeof(object));
	}
	return attr;
}

static void run_create_flow(struct ibv_flow_attr *attr)
{
	size_t size = roundup(variant.driver_data_size, 8);
	DECLARE_POISONED(struct ibv_flow, created);

	CALL(ibv_cmd_create_flow, fixture.qp, created, attr,
	     size ? alloc_patterned("driver", size) : nullptr, size);
	DUMP_OBJECT(created);
}

/*
 * Zeroes the last `count` bytes of `attr`. The original requires the padding byte after an IPv6
 * mask to be zero.
 */
static struct ibv_flow_attr *zero_trailing_bytes(struct ibv_flow_attr *attr, size_t count)
{
	memset((char *)attr + attr->size - count, 0, count);
	return attr;
}

COMMAND_SCENARIO(create_flow)
{
	STEP_WITH_DRIVER_DATA("no specification") {
		run_create_flow(build_flow_attr(specs, 0));
	}
	STEP_WITH_DRIVER_DATA("several specifications") {
		run_create_flow(build_flow_attr(specs, 7));
	}
	FOR_EACH_ROW(spec, specs) {
		for (int inner = 0; inner <= IBV_FLOW_SPEC_INNER; inner += IBV_FLOW_SPEC_INNER) {
			STEP("type %#x", spec->type | inner) {
				struct ibv_flow_attr *attr = build_flow_attr(
					&(struct spec){ spec->type | inner, spec->size }, 1);

				run_create_flow(zero_trailing_bytes(
					attr, spec->type == IBV_FLOW_SPEC_IPV6));
			}
		}
	}
	STEP("unknown type") {
		run_create_flow(build_flow_attr(&(struct spec){ 0x33, 16 }, 1));
	}
}

/*
 * Filter sizes depend on the application's header version. Only some spec types allow a different
 * size.
 */
SCENARIO(flow_filter_lengths, KERNEL_OPERATIONS)
{
	static const struct spec extensible_specs[] = { SPEC(IPV4_EXT, ipv4_ext), SPEC(IPV6, ipv6),
							SPEC(VXLAN_TUNNEL, tunnel) };

	FOR_EACH_ROW(spec, extensible_specs) {
		STEP("type %#x, shorter", spec->type) {
			run_create_flow(
				build_flow_attr(&(struct spec){ spec->type, spec->size - 8 }, 1));
		}
		STEP("type %#x, longer and used", spec->type) {
			run_create_flow(
				build_flow_attr(&(struct spec){ spec->type, spec->size + 8 }, 1));
		}
		STEP("type %#x, longer and unused", spec->type) {
			run_create_flow(zero_trailing_bytes(
				build_flow_attr(&(struct spec){ spec->type, spec->size + 8 }, 1),
				5));
		}
	}
}

SCENARIO(longest_flow, KERNEL_OPERATIONS)
{
	struct spec list[255];

	for (size_t i = 0; i < ARRAY_SIZE(list); i++)
		list[i] = (struct spec)SPEC(ETH, eth);
	STEP("command") {
		run_create_flow(build_flow_attr(list, ARRAY_SIZE(list)));
	}
}

enum { ESN = 1, KEY = 2, REPLAY = 4, ENCAPSULATION = 8, ASSOCIATION = 16, ALL_ESP_ATTRS = 31 };

static struct ibv_flow_action_esp_attr *build_esp_attr(int attr_mask)
{
	struct ibv_flow_action_esp_attr *attr = alloc_poisoned("attr", sizeof(*attr));

	*attr = (struct ibv_flow_action_esp_attr){
		.esp_attr = attr_mask & ASSOCIATION
				    ? alloc_patterned("association", sizeof(*attr->esp_attr))
				    : nullptr,
		.keymat_proto = IBV_FLOW_ACTION_ESP_KEYMAT_AES_GCM,
		.keymat_len = 56,
		.keymat_ptr = attr_mask & KEY ? alloc_patterned("key", 56) : nullptr,
		.replay_proto = IBV_FLOW_ACTION_ESP_REPLAY_BMP,
		.replay_len = 4,
		.replay_ptr = attr_mask & REPLAY ? alloc_patterned("replay", 4) : nullptr,
		.esp_encap = attr_mask & ENCAPSULATION
				     ? alloc_patterned("encapsulation", sizeof(*attr->esp_encap))
				     : nullptr,
		.comp_mask = attr_mask & ESN ? IBV_FLOW_ACTION_ESP_MASK_ESN : 0,
		.esn = 0x11223344,
	};
	return attr;
}

static void create_and_modify_esp(int attr_mask, enum driver_attrs attr_set)
{
	STEP_WITH_ERRORS("create with %d, driver attrs %d", attr_mask, attr_set) {
		void *buffer = build_driver_attrs(UVERBS_OBJECT_FLOW_ACTION,
						  UVERBS_METHOD_FLOW_ACTION_ESP_CREATE, attr_set);
		DECLARE_POISONED(struct provider_action, created);

		CALL(ibv_cmd_create_flow_action_esp, fixture.context, build_esp_attr(attr_mask),
		     created, buffer);
		DUMP_OBJECT(created);
		dump_driver_attrs(buffer);
	}
	STEP_WITH_ERRORS("modify with %d, driver attrs %d", attr_mask, attr_set) {
		void *buffer = build_driver_attrs(UVERBS_OBJECT_FLOW_ACTION,
						  UVERBS_METHOD_FLOW_ACTION_ESP_MODIFY, attr_set);

		CALL(ibv_cmd_modify_flow_action_esp, fixture.action, build_esp_attr(attr_mask),
		     buffer);
		dump_driver_attrs(buffer);
	}
}

COMMAND_SCENARIO(esp_action)
{
	for (int attr_bit = 1; attr_bit < ALL_ESP_ATTRS; attr_bit <<= 1)
		create_and_modify_esp(attr_bit, NO_BUFFER);
	FOR_EACH_DRIVER_ATTRS(attr_set, 36) {
		create_and_modify_esp(ALL_ESP_ATTRS, attr_set);
	}
}

COMMAND_SCENARIO(counters)
{
	FOR_EACH_DRIVER_ATTRS(attr_set, 36) {
		STEP_WITH_ERRORS("create, driver attrs %d", attr_set) {
			void *buffer = build_driver_attrs(UVERBS_OBJECT_COUNTERS,
							  UVERBS_METHOD_COUNTERS_CREATE, attr_set);
			DECLARE_POISONED(struct provider_counters, created);

			CALL(ibv_cmd_create_counters, fixture.context, &(uint32_t){}, created,
			     buffer);
			DUMP_OBJECT(created);
			dump_driver_attrs(buffer);
		}
		STEP_WITH_ERRORS("read, driver attrs %d", attr_set) {
			void *buffer = build_driver_attrs(UVERBS_OBJECT_COUNTERS,
							  UVERBS_METHOD_COUNTERS_READ, attr_set);
			DECLARE_POISONED(uint64_t[3], values);

			CALL(ibv_cmd_read_counters, fixture.counters, values, 1 + attr_set % 3, 1,
			     buffer);
			DUMP_OBJECT(values);
			dump_driver_attrs(buffer);
		}
	}
	STEP("unknown mask") {
		CALL(ibv_cmd_create_counters, fixture.context, &(uint32_t){ 1 }, fixture.counters,
		     nullptr);
	}
	STEP("too many counters") {
		CALL(ibv_cmd_read_counters, fixture.counters, alloc_poisoned("values", 8 << 13),
		     1 << 13, 0, nullptr);
	}
}
