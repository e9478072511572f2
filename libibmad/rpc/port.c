/* Opening and closing a port. */
#include "port.h"
#include "diagnose.h"
#include "log/error.h"
#include "log/log.h"

#include <fcntl.h>
#include <internal/text.h>
#include <signal.h>

/*
 * A port's open file description is tagged with F_SETSIG, because F_GETSIG is cheaper than fstat().
 * The umad driver has no fasync operation, so the signal is never sent. All ports have the same
 * tag: it identifies a port only until `tag_generation` changes, when another port is opened.
 */
enum { TAG_SIGNAL = SIGWINCH };
static atomic_uint tag_generation;

static void tag_descriptor(int fd)
{
	int saved_errno = errno;

	tag_generation++;
	fcntl(fd, F_SETSIG, TAG_SIGNAL);
	errno = saved_errno;
}

int port_get_fd(const struct ibmad_port *port)
{
	unsigned int generation = tag_generation;

	/* The kernel does not know the descriptors of a simulator. */
	if (!port->identity.device)
		return port->fd < 0 ? -1 : port->fd;
	if (port->tag_generation == generation && fcntl(port->fd, F_GETSIG) == TAG_SIGNAL)
		return port->fd;
	if (!fd_has_identity(port->fd, &port->identity))
		return -1;
	((struct ibmad_port *)port)->tag_generation = generation;
	return port->fd;
}

struct ibmad_port *port_allocate(void)
{
	struct ibmad_port *port = malloc(sizeof(*port));

	if (port)
		*port = (struct ibmad_port)PORT_INIT;
	return port;
}

/*
 * rdma-core allows closing a port while another thread waits on it. That thread accesses the port
 * again, so the memory is not freed in that case. Reference counting would slow every call.
 */
void port_free(struct ibmad_port *port)
{
	bool unused;

	if (!port)
		return;
	unused = demux_close(&port->demux);
	if (fd_has_identity(port->fd, &port->identity))
		umad_close_port(port->fd);
	if (unused)
		free(port);
}

int port_prepare_open(const struct port_open_args *args)
{
	if ((unsigned int)args->class_count >= CLASS_COUNT) {
		log_warn(args->function, "too many classes %d requested", args->class_count);
		return EINVAL;
	}
	if (umad_init() < 0) {
		log_warn(args->function, "can't init UMAD library");
		return ENODEV;
	}
	log_read_level();
	return 0;
}

int port_open_device(struct ibmad_port *port, const char *device, int port_number)
{
	struct text name = text_wrap_buffer(port->device, sizeof(port->device));

	text_append(&name, device ?: "");
	port->port_number = port_number;
	errno = 0;
	port->fd = umad_open_port(device, port_number);
	port->identity = fd_get_identity(port->fd);
	if (port->identity.device)
		tag_descriptor(port->fd);
	return port->fd < 0 ? get_errno_or_default(EIO) : 0;
}

void port_report_open_failure(const struct port_open_args *args)
{
	log_warn(args->function, "can't open UMAD port (%s:%d)", args->device ?: "(null)",
		 args->port_number);
	diagnose_open_failure(args->device, args->port_number);
}

int port_add_client(struct ibmad_port *port, int class)
{
	int err;

	errno = 0;
	if (mad_register_client_via(class, class == IB_SA_CLASS, port) >= 0)
		return 0;
	err = get_errno_or_default(EINVAL);
	diagnose_port_failure(port, class, nullptr);
	return err;
}

int port_add_requested_client(const struct port_open_args *args, struct ibmad_port *port, int class)
{
	int err = port_add_client(port, class);

	if (err)
		log_warn(args->function, "client_register for mgmt %d failed", class);
	return err;
}

static int open_and_register(struct ibmad_port *port, const struct port_open_args *args)
{
	int err = port_open_device(port, args->device, args->port_number);

	if (err)
		port_report_open_failure(args);
	for (int i = 0; !err && i < args->class_count; i++)
		err = port_add_requested_client(args, port, args->classes[i]);
	return err;
}

struct ibmad_port *mad_rpc_open_port(char *dev_name, int dev_port, int *mgmt_classes,
				     int num_classes)
{
	struct port_open_args args = { __func__, dev_name, dev_port, mgmt_classes, num_classes };
	struct ibmad_port *port;
	int err = port_prepare_open(&args);

	if (err)
		return set_errno_and_return_null(err);
	port = port_allocate();
	err = port ? open_and_register(port, &args) : ENOMEM;
	if (!err)
		return port;
	port_free(port);
	return set_errno_and_return_null(err);
}

void mad_rpc_close_port(struct ibmad_port *srcport)
{
	port_free(srcport);
}

int mad_rpc_portid(struct ibmad_port *srcport)
{
	return srcport ? srcport->fd : -1;
}
