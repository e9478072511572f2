/* Formats destinations and directed routes as text. */
#include "dump/digits.h"
#include "packet.h"

static void append_route(struct text *out, const ib_dr_path_t *route)
{
	int hops = MIN(route->cnt, IB_SUBNET_PATH_HOPS_MAX - 1);

	text_append_literal(out, "slid ");
	text_append_decimal(out, route->drslid);
	text_append_literal(out, "; dlid ");
	text_append_decimal(out, route->drdlid);
	text_append_literal(out, "; ");
	text_append_decimal(out, route->p[0]);
	for (int hop = 1; hop <= hops; hop++) {
		text_append_literal(out, ",");
		text_append_decimal(out, route->p[hop]);
	}
}

char *drpath2str(ib_dr_path_t *path, char *dstr, size_t dstr_size)
{
	struct text out = text_wrap_buffer(dstr, dstr_size);

	append_route(&out, path);
	return dstr;
}

char *portid2str(ib_portid_t *portid)
{
	static thread_local char text[400]; /* a LID, a GID and 63 hops need 351 bytes */
	struct text out = text_wrap_buffer(text, sizeof(text));
	char gid[INET6_ADDRSTRLEN];

	if (portid->lid > 0) {
		text_append_literal(&out, "Lid ");
		text_append_decimal(&out, portid->lid);
		if (portid->grh_present) {
			text_append_literal(&out, " Gid ");
			text_append(&out, inet_ntop(AF_INET6, portid->gid, gid, sizeof(gid)));
		}
		if (!portid->drpath.cnt)
			return text;
		text_append_literal(&out, " ");
	}
	text_append_literal(&out, "DR path ");
	append_route(&out, &portid->drpath);
	return text;
}

int portid2portnum(ib_portid_t *portid)
{
	unsigned int hops = portid->drpath.cnt;

	if (portid->lid > 0 || hops > IB_SUBNET_PATH_HOPS_MAX)
		return -1;
	return hops ? portid->drpath.p[hops - 1] : 0;
}
