#include "counter.h"

/* The performance class's CapabilityMask, with the low bits of CapabilityMask2 above it. */
enum {
	CAP_EXTENDED = 1 << 9,
	CAP_EXTENDED_NO_IETF = 1 << 10, /* without the unicast and multicast counters */
	CAP_XMIT_WAIT = 1 << 12,
	CAP_QP1_DROPPED = 1 << 15,
	CAP_EXTENDED_ERRORS = 1 << 1 << 16, /* IsAdditionalPortCountersExtendedSupported */
};

const struct counter counters[COUNTER_COUNT] = {
#define COUNTER(kind, ...) { COUNTER_##kind, __VA_ARGS__ },
#include "counters.def"
};

/* Returns the attribute with the widest form of `counter`, or 0 if the port lacks the counter. */
static unsigned int select_attribute(const struct counter *counter, uint32_t capabilities)
{
	bool is_traffic = counter->kind == COUNTER_DATA || counter->kind == COUNTER_PACKETS;

	if (counter->required_capabilities & ~capabilities)
		return 0;
	if (capabilities & (CAP_EXTENDED | CAP_EXTENDED_NO_IETF) &&
	    (is_traffic || capabilities & CAP_EXTENDED_ERRORS))
		return IB_GSI_PORT_COUNTERS_EXT;
	return IB_GSI_PORT_COUNTERS;
}

void sample_set_capabilities(struct sample *sample, uint8_t *class_port_info)
{
	sample->capabilities = mad_get_field(class_port_info, 0, IB_CPI_CAPMASK_F) |
			       mad_get_field(class_port_info, 0, IB_CPI_CAPMASK2_F) << 16;
	for (size_t i = 0; i < COUNTER_COUNT; i++)
		if (!select_attribute(&counters[i], sample->capabilities))
			sample->states[i] = VALUE_UNSUPPORTED;
}

bool sample_needs_attribute(const struct sample *sample, unsigned int attribute_id,
			    bool reads_traffic)
{
	for (size_t i = 0; i < COUNTER_COUNT; i++)
		if ((reads_traffic || counters[i].kind == COUNTER_ERROR) &&
		    select_attribute(&counters[i], sample->capabilities) == attribute_id)
			return true;
	return false;
}

/* A counter stops at the value with all bits set. */
static bool is_basic_counter_saturated(enum MAD_FIELDS field, uint64_t value)
{
	static uint8_t all_ones[IB_PC_DATA_SZ] = { [0 ... IB_PC_DATA_SZ - 1] = 0xff };

	return value && value == mad_get_field(all_ones, 0, field);
}

void sample_store_response(struct sample *sample, struct mad_batch_request *request, double time_s)
{
	bool is_extended = request->attribute_id == IB_GSI_PORT_COUNTERS_EXT;

	*(is_extended ? &sample->extended_time_s : &sample->basic_time_s) = time_s;
	for (size_t i = 0; i < COUNTER_COUNT; i++) {
		const struct counter *counter = &counters[i];
		uint64_t *value = &sample->values[i];
		bool is_saturated;

		if (select_attribute(counter, sample->capabilities) != request->attribute_id)
			continue;
		if (is_extended) {
			*value = mad_get_field64(request->data, 0, counter->extended_field);
			is_saturated = *value == UINT64_MAX;
		} else {
			*value = mad_get_field(request->data, 0, counter->basic_field);
			is_saturated = is_basic_counter_saturated(counter->basic_field, *value);
		}
		sample->states[i] = is_saturated ? VALUE_SATURATED : VALUE_VALID;
	}
}

struct rate sample_compute_rate(const struct sample *previous, const struct sample *current,
				enum counter_index index)
{
	uint64_t start = previous->values[index], end = current->values[index];
	bool is_extended = select_attribute(&counters[index], current->capabilities) ==
			   IB_GSI_PORT_COUNTERS_EXT;
	double elapsed_s = is_extended ? current->extended_time_s - previous->extended_time_s
				       : current->basic_time_s - previous->basic_time_s;

	if (current->states[index] == VALUE_SATURATED)
		return (struct rate){ RATE_SATURATED };
	if (!sample_has_value(previous, index) || !sample_has_value(current, index) ||
	    previous->capabilities != current->capabilities)
		return (struct rate){ RATE_UNKNOWN };
	if (end < start)
		return (struct rate){ RATE_RESET, (double)end / elapsed_s };
	return (struct rate){ RATE_VALID, (double)(end - start) / elapsed_s };
}
