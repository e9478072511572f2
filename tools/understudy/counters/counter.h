/* The counters of a port, and one reading of them. */
#ifndef COUNTERS_COUNTER_H
#define COUNTERS_COUNTER_H

#include <infiniband/mad_batch.h>

enum counter_index {
#define COUNTER(kind, basic_field, extended_field, ...) INDEX_##extended_field,
#include "counters.def"
	COUNTER_COUNT
};

enum counter_kind { COUNTER_ERROR, COUNTER_EVENT, COUNTER_DATA, COUNTER_PACKETS };

/* A COUNTER_DATA counts in units of this many bytes. */
constexpr unsigned int DATA_UNIT_BYTES = 4;

struct counter {
	enum counter_kind kind;
	enum MAD_FIELDS basic_field, extended_field;
	uint32_t required_capabilities;
	const char *metric_name;
};

extern const struct counter counters[COUNTER_COUNT];

enum port_status { PORT_OK, PORT_NO_LID, PORT_NO_RESPONSE, PORT_REJECTED, PORT_SEND_FAILED };

enum value_state : uint8_t { VALUE_UNREAD, VALUE_UNSUPPORTED, VALUE_VALID, VALUE_SATURATED };

struct sample {
	enum port_status status; /* of the first request that failed */
	uint32_t capabilities;
	double basic_time_s, extended_time_s; /* of each response, on CLOCK_MONOTONIC */
	enum value_state states[COUNTER_COUNT];
	uint64_t values[COUNTER_COUNT];
};

enum rate_state { RATE_UNKNOWN, RATE_VALID, RATE_RESET, RATE_SATURATED };

struct rate {
	enum rate_state state;
	double per_second; /* a lower bound after a reset; 0 if unknown or saturated */
};

static inline const char *counter_get_name(enum counter_index index)
{
	return mad_field_name(counters[index].extended_field);
}

static inline bool sample_has_value(const struct sample *sample, enum counter_index index)
{
	return sample->states[index] >= VALUE_VALID;
}

/* Takes the capabilities from a ClassPortInfo, and marks the counters that the port lacks. */
void sample_set_capabilities(struct sample *sample, uint8_t *class_port_info);

/* Returns whether `attribute_id` provides an error counter or, if `reads_traffic`, any counter. */
bool sample_needs_attribute(const struct sample *sample, unsigned int attribute_id,
			    bool reads_traffic);

/* Stores the counters that the successful `request` provided at `time_s`. */
void sample_store_response(struct sample *sample, struct mad_batch_request *request, double time_s);

struct rate sample_compute_rate(const struct sample *previous, const struct sample *current,
				enum counter_index index);

#endif
