/* Prints the processes, QPs, listeners and ports of a fabric, as tables or as JSON. */
#include "common/table.h"
#include "diagnostics/json.h"
#include "soft.h"
#include "soft/cm/listeners.h"
#include "understudy.h"

#include <err.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* An empty cell has no value. */
struct cell {
	char text[48];
};

struct status_table {
	const char *name;
	const char *column_types; /* for each column, 'n' if it is a number in JSON and else 's' */
	const char *column_names[TABLE_MAX_COLUMNS];
	struct cell *cells;
	size_t cell_count;
	const struct soft_monitor *monitor;
	bool use_json;
};

[[gnu::format(printf, 2, 3)]] static void add_cell(struct status_table *table, const char *format,
						   ...)
{
	va_list args;

	/* The capacity is the next power of two. */
	if (!(table->cell_count & (table->cell_count - 1)))
		table->cells =
			reallocarray(table->cells, 2 * table->cell_count + 1, sizeof(struct cell));
	if (!table->cells)
		err(EXIT_INTERNAL_ERROR, "cannot list the %s", table->name);
	va_start(args, format);
	vsnprintf(table->cells[table->cell_count++].text, sizeof(struct cell), format, args);
	va_end(args);
}

/* A value of 0 gives an empty cell. */
static void add_qp_num(struct status_table *table, uint32_t qp_num)
{
	add_cell(table, table->use_json ? "%.0u" : "%#.0x", qp_num);
}

static void list_processes(struct status_table *table)
{
	for (unsigned int slot = 0; slot < NODE_SLOT_COUNT; slot++) {
		const struct shm_node *node = &table->monitor->table->nodes[slot];

		if (!node->id || !shm_node_is_alive(node, node->id))
			continue;
		add_cell(table, "%u", node->pid);
		add_cell(table, "%.*s", (int)sizeof(node->command), node->command);
	}
}

static void add_qp(const struct soft_monitored_qp *qp, void *argument)
{
	static const char *const type_names[] = {
		[IBV_QPT_RC] = "RC",
		[IBV_QPT_UC] = "UC",
		[IBV_QPT_UD] = "UD",
		[IBV_QPT_XRC_SEND] = "XRC_SEND",
		[IBV_QPT_XRC_RECV] = "XRC_RECV",
	};
	const struct qp_context *context = qp->context;
	struct status_table *table = argument;

	if (!soft_is_qp_alive(table->monitor, qp))
		return;
	add_qp_num(table, context->qp_num);
	add_cell(table, "%.0u", qp->node ? qp->node->pid : 0);
	add_cell(table, "soft%u", context->device_index);
	add_cell(
		table, "%s",
		(context->qp_type < ARRAY_SIZE(type_names) ? type_names[context->qp_type] : nullptr)
			?: "");
	add_cell(table, "%s", qp_get_state_name(context->state));
	add_qp_num(table, context->dest_qp_num);
}

static void list_listeners(struct status_table *table, const char *directory)
{
	struct cm_listener *listeners;
	size_t listener_count;
	int error = cm_list_listeners(directory, &listeners, &listener_count);

	if (error)
		errx(EXIT_FAILURE, "cannot list the listeners in %s: %s", directory,
		     strerror(error));
	for (size_t i = 0; i < listener_count; i++) {
		add_cell(table, "%d", listeners[i].pid);
		add_cell(table, "%s", listeners[i].port_space);
		add_cell(table, "%s", listeners[i].address);
		add_cell(table, "%u", listeners[i].port);
	}
	free(listeners);
}

/* soft0 is always listed, and another port once it has had traffic or has been down. */
static void list_ports(struct status_table *table)
{
	for (unsigned int index = 0; index < SOFT_MAX_DEVICES; index++) {
		uint64_t counters[SOFT_PORT_COUNTER_COUNT], zeroes[SOFT_PORT_COUNTER_COUNT] = {};

		soft_monitor_read_counters(table->monitor, index, counters);
		if (index && !memcmp(counters, zeroes, sizeof(counters)))
			continue;
		add_cell(table, "soft%u", index);
		add_cell(table, "%s",
			 soft_monitor_is_port_down(table->monitor, index) ? "down" : "up");
		for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
			add_cell(table, "%" PRIu64, counters[i]);
	}
}

static const char *get_cell(const struct table *table, size_t row, size_t column)
{
	return ((const struct cell *)table->rows)[row * table->column_count + column].text;
}

static void print_table(const struct status_table *table)
{
	size_t column_count = strlen(table->column_types);

	if (!table->cell_count)
		return;
	printf("\n%s:\n", table->name);
	table_print(&(struct table){ table->column_names, column_count,
				     table->cell_count / column_count, table->cells, get_cell },
		    "  ");
}

static void write_table_json(struct json *json, const struct status_table *table)
{
	size_t column_count = strlen(table->column_types);

	json_begin_container(json, table->name, '[');
	for (const struct cell *cell = table->cells; cell != table->cells + table->cell_count;) {
		json_begin_container(json, nullptr, '{');
		for (size_t column = 0; column < column_count; column++, cell++) {
			if (*cell->text && table->column_types[column] == 'n')
				json_write_literal(json, table->column_names[column], "%s",
						   cell->text);
			else
				json_write_string(json, table->column_names[column],
						  *cell->text ? cell->text : nullptr);
		}
		json_end_container(json, '}');
	}
	json_end_container(json, ']');
}

static void print_tables(struct status_table *const tables[static 4], const char *directory,
			 bool use_json)
{
	struct json json = { stdout };

	if (use_json) {
		json_begin_container(&json, nullptr, '{');
		json_write_string(&json, "fabric", directory);
	} else {
		table_print_text(directory);
		puts(tables[0]->cell_count ? "" : ": no process has a software device open");
	}
	for (int i = 0; i < 4; i++) {
		if (use_json)
			write_table_json(&json, tables[i]);
		else
			print_table(tables[i]);
		free(tables[i]->cells);
	}
	if (use_json) {
		json_end_container(&json, '}');
		putchar('\n');
	}
}

void soft_print_status(const struct soft_monitor *monitor, const char *directory, bool use_json)
{
	struct status_table processes = {
		"processes", "ns", { "pid", "command" }, .monitor = monitor
	};
	struct status_table qps = { "qps",
				    "nnsssn",
				    { "qp_num", "pid", "device", "type", "state", "dest_qp_num" },
				    .monitor = monitor,
				    .use_json = use_json };
	struct status_table listeners = { "listeners",
					  "nssn",
					  { "pid", "port_space", "address", "port" } };
	struct status_table ports = {
		"ports", "ssnnnnn", { "device", "state" }, .monitor = monitor
	};

	memcpy(&ports.column_names[2], soft_port_counter_names, sizeof(soft_port_counter_names));
	if (monitor) {
		list_processes(&processes);
		soft_monitor_visit_qps(monitor, add_qp, &qps);
		list_listeners(&listeners, directory);
		list_ports(&ports);
	}
	print_tables((struct status_table *[]){ &processes, &qps, &listeners, &ports }, directory,
		     use_json);
}
