/*
 * Preloaded on a simulated fabric, it gives some hosts behaviour that ibsim lacks. It logs each
 * request to $FAULT_LOG, and holds performance requests while the file $FAULT_PAUSE exists.
 */
#include <dlfcn.h>
#include <infiniband/mad.h>
#include <infiniband/umad.h>

enum {
	LID_BASIC_ONLY = 3,
	LID_EXTENDED_ERRORS = 4,
	LID_NO_IETF = 6,
	LID_REJECTS_CLASS_PORT_INFO = 8,
	LID_QP1_DROPPED = 9,
	LID_REJECTS_EXTENDED = 11,
	LID_BUSY = 12,
	PATH_SL = 5,
};

static const char unsafe_description[] = "a\"b\\c\nd\033[2J\xff\xc2\x9b\xc3\xa9";

/* The mask values are those of IB_PM_* in OpenSM's ib_types.h. */
static void modify_class_port_info(uint8_t *data, int lid)
{
	uint16_t mask = lid == LID_BASIC_ONLY ? 0 : lid == LID_NO_IETF ? 0x0400 : 0x9200;

	if (lid != LID_BASIC_ONLY && lid != LID_NO_IETF && lid != LID_EXTENDED_ERRORS &&
	    lid != LID_QP1_DROPPED)
		return;
	data[2] = mask >> 8;
	if (lid == LID_EXTENDED_ERRORS)
		data[7] |= 2 << 5;
}

static void modify_performance_response(uint8_t *mad, unsigned int attribute, int lid)
{
	uint8_t *data = mad + IB_PC_DATA_OFFS;
	bool is_extended = attribute == IB_GSI_PORT_COUNTERS_EXT;

	if (attribute == CLASS_PORT_INFO)
		modify_class_port_info(data, lid);
	if ((attribute == CLASS_PORT_INFO && lid == LID_REJECTS_CLASS_PORT_INFO) ||
	    (is_extended && lid == LID_REJECTS_EXTENDED))
		mad[5] = IB_MAD_STS_METHOD_ATTR_NOT_SUPPORTED;
	if (attribute == CLASS_PORT_INFO && lid == LID_BUSY)
		mad[5] = IB_MAD_STS_BUSY;
	for (int i = 8; is_extended && lid == LID_EXTENDED_ERRORS && i < IB_PC_DATA_SZ; i++)
		data[i] = i;
	if (attribute == IB_GSI_PORT_COUNTERS && lid == LID_QP1_DROPPED)
		data[160 / 8 + 1] = 77;
}

/* ibsim delivers two whole records, followed by uninitialized bytes. */
static void modify_path_records(uint8_t *records)
{
	enum { SL_OFFSET = 53, VALID_SIZE = 2 * IB_SA_PR_RECSZ };

	records[SL_OFFSET] = records[IB_SA_PR_RECSZ + SL_OFFSET] = PATH_SL;
	memset(records + VALID_SIZE, 0, IB_SA_DATA_SIZE - VALID_SIZE);
}

int umad_recv(int fd, void *umad, int *length, int timeout_ms)
{
	int result =
		((typeof(umad_recv) *)dlsym(RTLD_NEXT, __func__))(fd, umad, length, timeout_ms);
	ib_user_mad_t *packet = umad;
	uint8_t *mad = packet->data;
	unsigned int attribute;

	if (result < 0 || packet->status)
		return result;
	attribute = mad[16] << 8 | mad[17];
	if (mad[1] == IB_PERFORMANCE_CLASS)
		modify_performance_response(mad, attribute, ntohs(packet->addr.lid));
	else if (mad[1] == IB_SA_CLASS)
		modify_path_records(mad + IB_SA_DATA_OFFS);
	else if (attribute == IB_ATTR_NODE_DESC &&
		 !strcmp((char *)mad + IB_SMP_DATA_OFFS, "host10"))
		memcpy(mad + IB_SMP_DATA_OFFS, unsafe_description, sizeof(unsafe_description));
	return result;
}

int umad_send(int fd, int agent, void *umad, int length, int timeout_ms, int retries)
{
	const char *log_path = getenv("FAULT_LOG"), *pause_path = getenv("FAULT_PAUSE");
	FILE *log = log_path ? fopen(log_path, "a") : nullptr;
	const ib_user_mad_t *packet = umad;
	uint64_t key;

	memcpy(&key, packet->data + 24, sizeof(key));
	if (log) {
		fprintf(log, "class=%d method=%d lid=%d sl=%d timeout=%d key=%" PRIx64 "\n",
			packet->data[1], packet->data[3], ntohs(packet->addr.lid), packet->addr.sl,
			timeout_ms, (uint64_t)be64toh(key));
		fclose(log);
	}
	while (pause_path && packet->data[1] == IB_PERFORMANCE_CLASS && !access(pause_path, F_OK))
		usleep(10000);
	return ((typeof(umad_send) *)dlsym(RTLD_NEXT, __func__))(fd, agent, umad, length,
								 timeout_ms, retries);
}
