/* The functions that need no device. They support the enum values of the newest release. */
#include <infiniband/sa.h>
#include <rdma/ib_user_sa.h>

#include "scenario.h"

typedef const char *enum_to_string_fn(int);
typedef int convert_rate_fn(int);

SCENARIO(enum_names, KERNEL_OPERATIONS, .since = 65, .skip_device_open = true)
{
	static const char *const functions[] = { "ibv_event_type_str", "ibv_node_type_str",
						 "ibv_port_state_str", "ibv_wc_status_str" };

	FOR_EACH_ROW(function, functions) {
		for (int value = -2; value < 30; value++)
			log_line("%s returns '%s' for %d", *function,
				 ((enum_to_string_fn *)resolve_symbol(*function))(value), value);
	}
}

SCENARIO(opcode_names, KERNEL_OPERATIONS, .since = 49, .skip_device_open = true)
{
	for (int value = -1; value < 18; value++)
		log_line("ibv_wr_opcode_str returns '%s' for %d",
			 ((enum_to_string_fn *)resolve_symbol("ibv_wr_opcode_str"))(value), value);
}

SCENARIO(rates, KERNEL_OPERATIONS, .since = 65, .skip_device_open = true)
{
	for (int rate = -1; rate < 27; rate++) {
		STEP("rate %d", rate) {
			int multiplier = CALL_AS(convert_rate_fn, "ibv_rate_to_mult", rate);
			int mbps = CALL_AS(convert_rate_fn, "ibv_rate_to_mbps", rate);

			CALL_AS(convert_rate_fn, "mult_to_ibv_rate", multiplier);
			CALL_AS(convert_rate_fn, "mbps_to_ibv_rate", mbps);
		}
	}
}

SCENARIO(kernel_structs, KERNEL_OPERATIONS, .skip_device_open = true)
{
	static const struct {
		const char *function;
		size_t destination_size, source_size;
	} cases[] = {
		{ "ibv_copy_ah_attr_from_kern", sizeof(struct ibv_ah_attr),
		  sizeof(struct ib_uverbs_ah_attr) },
		{ "ibv_copy_qp_attr_from_kern", sizeof(struct ibv_qp_attr),
		  sizeof(struct ib_uverbs_qp_attr) },
		{ "ibv_copy_path_rec_from_kern", sizeof(struct ibv_sa_path_rec),
		  sizeof(struct ib_user_path_rec) },
		{ "ibv_copy_path_rec_to_kern", sizeof(struct ib_user_path_rec),
		  sizeof(struct ibv_sa_path_rec) },
	};

	FOR_EACH_ROW(row, cases) {
		STEP("%s", row->function) {
			void *destination = alloc_poisoned("destination", row->destination_size);

			((copy_fn *)resolve_symbol(row->function))(
				destination, alloc_patterned("source", row->source_size));
			log_line("%s returns", row->function);
			dump_memory("destination", destination, row->destination_size);
		}
	}
}
