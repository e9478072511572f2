/* A scenario calls the library and logs the results. Each runs in a separate process. */
#ifndef PARITY_SCENARIO_H
#define PARITY_SCENARIO_H

#include <stdlib.h>
#include <unistd.h>

#include <internal/util.h>

#include "../provider/provider.h"

struct scenario {
	const char *name;
	void (*run)(void);
	enum operations operations; /* one run for each set in this mask */
	bool on_every_kernel;
	int since;	       /* the first release that exports the functions under test */
	bool also_imported;    /* one more run, on an imported context */
	bool skip_device_open; /* start before the library has listed devices */
	struct scenario *next;
};

void scenario_add(struct scenario *scenario);

#define SCENARIO(function, ...)                                                         \
	static void function(void);                                                     \
	__attribute__((constructor)) static void add_##function(void)                   \
	{                                                                               \
		static struct scenario scenario = { #function, function, __VA_ARGS__ }; \
		scenario_add(&scenario);                                                \
	}                                                                               \
	static void function(void)

/*
 * A command scenario tests calls from a provider to the kernel. A verb scenario tests calls from an
 * application to a provider operation or to its default.
 */
#define COMMAND_SCENARIO(function, ...) SCENARIO(function, KERNEL_OPERATIONS, true, __VA_ARGS__)
#define VERB_SCENARIO(function, ...) \
	SCENARIO(function, RECORDING_OPERATIONS | NO_OPERATIONS, false, __VA_ARGS__)

/* Mock objects on the open context. Each has a unique handle; unset members contain poison. */
extern struct fixture {
	struct ibv_context *context;
	struct ibv_pd *pd, *other_pd;
	struct ibv_mr *mr;
	struct ibv_mw *mw;
	struct ibv_ah *ah;
	struct ibv_td *td;
	struct ibv_xrcd *xrcd;
	struct ibv_dm *dm;
	struct ibv_dmah *dmah;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq, *other_cq;
	struct ibv_srq *srq;
	struct ibv_qp *qp, *ud_qp;
	struct ibv_wq *wq;
	struct ibv_rwq_ind_table *table;
	struct ibv_flow *flow;
	struct ibv_flow_action *action;
	struct ibv_counters *counters;
	struct ibv_comp_cntr *counter;
	char *memory; /* four pages */
	void *cookie; /* user context pointer, such as cq_context */
} fixture;

void fixture_init(struct ibv_context *context);

/* Opens the mock device. Returns NULL on failure. */
struct ibv_context *open_mock_device(void);

/* Refers to a fixture object in a static table, before the object is allocated. */
#define FIXTURE_OBJECT(member) ((void **)&fixture.member)

#define FOR_EACH_ROW(row, table) \
	for (const typeof(*(table)) *row = table; row < (table) + ARRAY_SIZE(table); row++)
#define FOR_EACH_DRIVER_ATTRS(attr_set, since)       \
	for (enum driver_attrs attr_set = NO_BUFFER; \
	     attr_set < (provider.release >= (since) ? DRIVER_ATTRS_COUNT : 1); attr_set++)

#endif
