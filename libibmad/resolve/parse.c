/* Parses textual addresses. An invalid address, or trailing text, fails with EINVAL. */
#include "log/error.h"
#include "log/log.h"
#include "packet/packet.h"

#include <ctype.h>
#include <stdckdint.h>

static const char *skip_whitespace(const char *text)
{
	while (*text == ' ' || (*text >= '\t' && *text <= '\r'))
		text++;
	return text;
}

static unsigned int parse_digit(unsigned char digit)
{
	if (digit >= '0' && digit <= '9')
		return digit - '0';
	return (digit | 0x20) >= 'a' && (digit | 0x20) <= 'f' ? (digit | 0x20) - 'a' + 10 : 16;
}

/*
 * Parses an integer after optional whitespace: hexadecimal after "0x", and in `zero_base` after any
 * other leading zero. Returns the end of the integer, or NULL if there is none or it exceeds
 * `max_value`.
 */
__attribute__((always_inline)) static inline const char *
parse_integer(const char *text, unsigned int zero_base, uint64_t max_value, uint64_t *number)
{
	const char *first_digit;
	unsigned int base = 10, digit;
	uint64_t value = 0;

	text = skip_whitespace(text);
	text += *text == '+';
	if (*text == '0')
		base = (text[1] | 0x20) == 'x' ? 16 : zero_base;
	first_digit = text += base == 16 ? 2 : 0;
	for (; (digit = parse_digit(*text)) < base; text++)
		if (ckd_mul(&value, value, base) || ckd_add(&value, value, digit))
			return nullptr;
	*number = value;
	return text != first_digit && value <= max_value ? text : nullptr;
}

static bool has_octal_prefix(const char *text)
{
	text = skip_whitespace(text);
	text += *text == '+';
	return text[0] == '0' && isdigit((unsigned char)text[1]);
}

/*
 * Parses a nonzero LID or GUID in C integer syntax. Returns its end, or NULL. A leading zero may be
 * padding or an omitted "0x", so it is accepted only if the value is the same in every base.
 */
static const char *parse_id_prefix(const char *text, uint64_t max_value, uint64_t *id)
{
	const char *end = parse_integer(text, 8, max_value, id);

	return end && *id && (*id < 8 || !has_octal_prefix(text)) ? end : nullptr;
}

static bool parse_id(const char *text, uint64_t max_value, uint64_t *id)
{
	text = parse_id_prefix(text, max_value, id);
	return text && !*skip_whitespace(text);
}

/* Parses comma-separated port numbers; a trailing comma is valid. Returns the count, or 0. */
static int parse_port_list(const char *text, uint8_t ports[IB_SUBNET_PATH_HOPS_MAX])
{
	for (int count = 0; count < IB_SUBNET_PATH_HOPS_MAX;) {
		uint64_t port;

		text = parse_integer(text, 10, UINT8_MAX, &port);
		if (!text)
			break;
		ports[count++] = port;
		text = skip_whitespace(text);
		if (*text && *text++ != ',')
			break;
		text = skip_whitespace(text);
		if (!*text)
			return count;
	}
	return 0;
}

int str2drpath(ib_dr_path_t *path, char *routepath, int drslid, int drdlid)
{
	if (routepath)
		log_debug(__func__, "DR str: %s", routepath);
	path->cnt = (routepath ? parse_port_list(routepath, path->p) : 0) - 1;
	path->drslid = drslid ?: PERMISSIVE_LID;
	path->drdlid = drdlid ?: PERMISSIVE_LID;
	return path->cnt;
}

static int fail_with_einval(void)
{
	return set_errno_and_return_minus_one(EINVAL);
}

/* The response is LID-routed in its last part, so drslid must be the local port's LID. */
static int resolve_lid_and_route(ib_portid_t *portid, const char *text,
				 const struct ibmad_port *port)
{
	ib_portid_t self = {};
	uint64_t lid;

	text = parse_id_prefix(text, IB_MAX_UCAST_LID, &lid);
	if (!text || !*text || isalnum((unsigned char)*text))
		return fail_with_einval();
	if (ib_resolve_self_via(&self, nullptr, nullptr, port) < 0)
		return -1;
	if (str2drpath(&portid->drpath, (char *)text + 1, self.lid, 0) < 0)
		return fail_with_einval();
	portid->lid = lid;
	return 0;
}

static bool parse_gid(const char *text, ibmad_gid_t gid)
{
	char token[INET6_ADDRSTRLEN + 1], extra;

	static_assert(INET6_ADDRSTRLEN == 46, "the sscanf width must equal INET6_ADDRSTRLEN");
	return sscanf(text, "%46s %c", token, &extra) == 1 && inet_pton(AF_INET6, token, gid) == 1;
}

int ib_resolve_portid_str_via(ib_portid_t *portid, char *addr_str, enum MAD_DEST dest,
			      ib_portid_t *sm_id, const struct ibmad_port *srcport)
{
	ibmad_gid_t gid;
	uint64_t id;

	memset(portid, 0, sizeof(*portid));
	if (!addr_str)
		return fail_with_einval();
	switch (dest) {
	case IB_DEST_LID:
		if (!parse_id(addr_str, IB_MAX_UCAST_LID, &id))
			return fail_with_einval();
		portid->lid = id;
		return 0;
	case IB_DEST_DRPATH:
		return str2drpath(&portid->drpath, addr_str, 0, 0) < 0 ? fail_with_einval() : 0;
	case IB_DEST_DRSLID:
		return resolve_lid_and_route(portid, addr_str, srcport);
	case IB_DEST_GUID:
		if (!parse_id(addr_str, UINT64_MAX, &id))
			return fail_with_einval();
		return ib_resolve_guid_via(portid, &id, sm_id, 0, srcport);
	case IB_DEST_GID:
		if (!parse_gid(addr_str, gid))
			return fail_with_einval();
		return ib_resolve_gid_via(portid, gid, sm_id, 0, srcport);
	}
	log_warn(__func__, "bad dest_type %d", dest);
	return fail_with_einval();
}
