/* Sets a field of a NodeInfo, and prints it. */
#include <infiniband/mad.h>

int main(void)
{
	uint8_t node_info[IB_SMP_DATA_SIZE] = { 0 };
	char text[2048];

	mad_set_field(node_info, 0, IB_NODE_NPORTS_F, 36);
	mad_dump_nodeinfo(text, sizeof(text), node_info, sizeof(node_info));
	return puts(text) < 0;
}
