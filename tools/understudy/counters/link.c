#include "link.h"

#include <internal/util.h>

enum {
	PORT_STATE_DOWN = 1,
	PHYSICAL_STATE_LINK_UP = 5,
	CAP_EXTENDED_SPEEDS = 1 << 14,
	CAP_MASK2 = 1 << 15,
	CAP2_EXTENDED_SPEEDS_2 = 1 << 11,
	MLNX_SPEED_FDR10 = 1,
};

#define LOOK_UP_NAME(names, value) ((value) < ARRAY_SIZE(names) ? (names)[value] : nullptr)

static uint32_t get_info_field(ibnd_port_t *port, enum MAD_FIELDS field)
{
	return port ? mad_get_field(port->info, 0, field) : 0;
}

/* The width and speed of a port that is down are undefined. */
static bool has_link_rate(ibnd_port_t *port)
{
	return get_info_field(port, IB_PORT_STATE_F) > PORT_STATE_DOWN;
}

bool link_is_up(ibnd_port_t *port)
{
	return get_info_field(port, IB_PORT_PHYS_STATE_F) == PHYSICAL_STATE_LINK_UP;
}

const char *link_get_state(ibnd_port_t *port)
{
	static const char *const names[] = { [1] = "down", "init", "armed", "active" };
	uint32_t state = get_info_field(port, IB_PORT_STATE_F);

	return LOOK_UP_NAME(names, state);
}

const char *link_get_width(ibnd_port_t *port)
{
	static const char *const names[] = {
		[1] = "1X", [2] = "4X", [4] = "8X", [8] = "12X", [16] = "2X"
	};
	uint32_t width = get_info_field(port, IB_PORT_LINK_WIDTH_ACTIVE_F);

	return has_link_rate(port) ? LOOK_UP_NAME(names, width) : nullptr;
}

/* A switch has its capability masks in port 0. */
const char *link_get_speed(ibnd_port_t *port)
{
	static const char *const names[] = { [1] = "SDR", [2] = "DDR", [4] = "QDR" };
	static const char *const extended_names[] = {
		[1] = "FDR", [2] = "EDR", [4] = "HDR", [8] = "NDR"
	};
	static const char *const extended2_names[] = { [1] = "XDR" };
	ibnd_port_t *end_port;
	uint32_t capabilities, speed;

	if (!has_link_rate(port))
		return nullptr;
	end_port = port->node->type == IB_NODE_SWITCH ? port->node->ports[0] : port;
	capabilities = get_info_field(end_port, IB_PORT_CAPMASK_F);
	speed = get_info_field(port, IB_PORT_LINK_SPEED_EXT_ACTIVE_2_F);
	if (speed && capabilities & CAP_EXTENDED_SPEEDS && capabilities & CAP_MASK2 &&
	    get_info_field(end_port, IB_PORT_CAPMASK2_F) & CAP2_EXTENDED_SPEEDS_2)
		return LOOK_UP_NAME(extended2_names, speed);
	speed = get_info_field(port, IB_PORT_LINK_SPEED_EXT_ACTIVE_F);
	if (speed && capabilities & CAP_EXTENDED_SPEEDS)
		return LOOK_UP_NAME(extended_names, speed);
	if (mad_get_field(port->ext_info, 0, IB_MLNX_EXT_PORT_LINK_SPEED_ACTIVE_F) &
	    MLNX_SPEED_FDR10)
		return "FDR10";
	speed = get_info_field(port, IB_PORT_LINK_SPEED_ACTIVE_F);
	return LOOK_UP_NAME(names, speed);
}
