/* Other processes on the fabric. Start them before this one opens a device. */
#ifndef TESTS_SOFT_PEER_PROCESS_H
#define TESTS_SOFT_PEER_PROCESS_H

#include "../conformance/qp_pair.h"

#include <sys/types.h>

struct peer_process {
	pid_t pid;
	int fd;
};

/* Turns on two devices and a fabric for this process and its children. */
void use_private_fabric(void);
const char *get_fabric_path(void);
int count_files(const char *directory);

/* `body` gets the other end of `fd`. A failed assertion ends it, and so does its parent's end. */
struct peer_process peer_start(void (*body)(int fd));
void peer_finish(struct peer_process peer);
void peer_kill(struct peer_process peer);
void peer_stop(struct peer_process peer);

/* Applies the SECCOMP_RET_ `action` to a system call of this thread and of its later threads. */
void install_seccomp_rule(long call, uint32_t action);

void sync_send(int fd, uint64_t value);
uint64_t sync_receive(int fd);

/* One end of a connection between processes, with a large region. */
enum { CONNECTION_MEMORY_SIZE = 1 << 20 };

struct connection {
	struct endpoint *endpoint;
	struct ibv_qp *qp;
	struct ibv_ah *ah;
	struct ibv_mr *mr;
	uint8_t *memory;
	uint64_t peer_memory;
	uint32_t peer_qpn, peer_rkey;
};

/* Both ends call this. It returns once both are in RTS. They give up on each other quickly. */
struct connection connection_open(int fd, const char *device, enum ibv_qp_type type);
void connection_close(struct connection *connection);
struct ibv_sge connection_make_sge(const struct connection *connection, uint32_t length);
void connection_post(const struct connection *connection, enum ibv_wr_opcode opcode,
		     uint32_t length);

/* Posts, and expects success. */
void connection_execute(const struct connection *connection, enum ibv_wr_opcode opcode,
			uint32_t length);

void connection_post_recv(const struct connection *connection);

/* Both ends call this, with the `fd` between them. Each sends, receives and writes. */
void connection_exchange_messages(const struct connection *connection, int fd);

/* A body: opens an RC connection on soft0, and makes no call until sync_send(). */
void run_passive_target(int fd);

#endif
