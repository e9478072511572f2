/* The public memory verbs, and their effect on a child process's mappings. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "verbs.h"

#define RELAXED_ACCESS (IBV_ACCESS_RELAXED_ORDERING | IBV_ACCESS_LOCAL_WRITE)

/* The library passes optional access flags to the provider only if the kernel supports them. */
SCENARIO(register_verbs, RECORDING_OPERATIONS | NO_OPERATIONS, true)
{
	STEP_CREATE(struct provider_mr, CALL, ibv_reg_mr, fixture.pd, fixture.memory + 8, 5000,
		    RELAXED_ACCESS);
	STEP_CREATE(struct provider_mr, CALL, ibv_reg_mr_iova, fixture.pd, fixture.memory + 8, 5000,
		    0x1122334455667788, RELAXED_ACCESS);
	STEP_CREATE(struct provider_mr, CALL, ibv_reg_mr_iova2, fixture.pd, nullptr, SIZE_MAX, 0,
		    RELAXED_ACCESS | IBV_ACCESS_ON_DEMAND);
	STEP_CREATE(struct provider_mr, CALL, ibv_reg_dmabuf_mr, fixture.pd, 0x1000, 0x2000,
		    0x1122334455667788, 33, RELAXED_ACCESS);
}

VERB_SCENARIO(region_verbs)
{
	STEP_CREATE(struct provider_mr, CALL, ibv_import_mr, fixture.pd, 7);
	STEP_CREATE(struct provider_mr, CALL_DIRECT, ibv_alloc_null_mr, fixture.pd);
	STEP_VERB(CALL_DIRECT, ibv_advise_mr, fixture.pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, 3,
		  INPUT_STRUCT, 4);
	STEP_VERB(CALL, ibv_dereg_mr, fixture.mr);
	STEP_VERB(CALL_VOID, ibv_unimport_mr, fixture.mr);

	STEP_CREATE(struct ibv_mw, CALL_DIRECT, ibv_alloc_mw, fixture.pd, IBV_MW_TYPE_2);
	STEP_VERB(CALL_DIRECT, ibv_bind_mw, fixture.qp, fixture.mw,
		  memset(INPUT_STRUCT, 0, sizeof(struct ibv_mw_bind)));
	STEP_VERB(CALL_DIRECT, ibv_dealloc_mw, fixture.mw);

	STEP_CREATE(struct provider_dm, CALL_DIRECT, ibv_alloc_dm, fixture.context, INPUT_STRUCT);
	STEP_CREATE(struct provider_dm, CALL, ibv_import_dm, fixture.context, 7);
	STEP_CREATE(struct provider_mr, CALL_DIRECT, ibv_reg_dm_mr, fixture.pd, fixture.dm,
		    0x1122334455667788, 300, 5);
	STEP_VERB(CALL_DIRECT, ibv_free_dm, fixture.dm);
	STEP_VERB(CALL_VOID, ibv_unimport_dm, fixture.dm);
}

VERB_SCENARIO(rereg_verb)
{
	static const struct {
		int type, flags;
		bool has_address;
		size_t length;
		int access;
	} cases[] = {
		{ BASIC_MR, 1, true, 200 },
		{ BASIC_MR, 2 },
		{ BASIC_MR, 4, .access = 5 },
		{ BASIC_MR, 7, true, 200, 5 },
		{ BASIC_MR, 0 },
		{ BASIC_MR, 8 },
		{ BASIC_MR, 1, false, 200 },
		{ BASIC_MR, 1, true, 0 },
		{ BASIC_MR, 2, .access = 5 },
		{ NULL_MR, 2 },
		{ IMPORTED_MR, 2 },
		{ DMABUF_MR, 2 },
	};

	FOR_EACH_ROW(row, cases) {
		STEP_WITH_ERRORS("case %td", row - cases) {
			struct provider_mr *mr = memcpy(alloc_poisoned("changed", sizeof(*mr)),
							fixture.mr, sizeof(*mr));

			mr->type = row->type;
			CALL(ibv_rereg_mr, &mr->mr, row->flags, fixture.other_pd,
			     row->has_address ? fixture.memory + 16 : nullptr, row->length,
			     row->access);
			DUMP_OBJECT(mr);
		}
	}
}

VERB_SCENARIO(dmah_verbs, .since = 59)
{
	STEP_CREATE(struct provider_dmah, CALL, ibv_alloc_dmah, fixture.context, INPUT_STRUCT);
	STEP_VERB(CALL, ibv_dealloc_dmah, fixture.dmah);
}

VERB_SCENARIO(export_verb, .since = 62)
{
	provider.status = 33;
	STEP_VERB(CALL, ibv_dm_export_dmabuf_fd, fixture.dm);
}

/* Logs only the members that `comp_mask` marks as valid. */
static void log_mr_init_attr(void *argument)
{
	const struct ibv_mr_init_attr *attr = argument;

	if (!attr)
		return;
	log_line("length %zu, access %#x, mask %#x", attr->length, attr->access,
		 (int)attr->comp_mask);
	if (attr->comp_mask & IBV_REG_MR_MASK_IOVA)
		log_line("iova %s", format_value(attr->iova));
	if (attr->comp_mask & IBV_REG_MR_MASK_ADDR)
		log_line("address %s", format_value((uintptr_t)attr->addr));
	if (attr->comp_mask & IBV_REG_MR_MASK_FD)
		log_line("descriptor %d", attr->fd);
	if (attr->comp_mask & IBV_REG_MR_MASK_FD_OFFSET)
		log_line("offset %s", format_value(attr->fd_offset));
	if (attr->comp_mask & IBV_REG_MR_MASK_DMAH)
		log_line("handle %s", format_value((uintptr_t)attr->dmah));
}

static void run_reg_mr_ex(uint64_t mask, struct ibv_buf *buf)
{
	const uint64_t fd_mask = IBV_REG_MR_MASK_FD | IBV_REG_MR_MASK_FD_OFFSET;
	uint64_t source_mask = mask & (IBV_REG_MR_MASK_ADDR | fd_mask);
	DECLARE_PATTERNED(struct ibv_mr_init_attr, attr);
	DECLARE_POISONED(struct provider_mr, created);

	provider.object = created;
	provider.hook = log_mr_init_attr;
	attr->length = 100;
	attr->access = RELAXED_ACCESS;
	attr->comp_mask = mask;
	attr->addr = fixture.memory + 64;
	attr->dmah = fixture.dmah;
	attr->buf = buf;
	/* A real provider rejects any other combination of address and descriptor flags. */
	if (CALL(ibv_reg_mr_ex, fixture.pd, attr) &&
	    (source_mask == IBV_REG_MR_MASK_ADDR || source_mask == fd_mask))
		DUMP_OBJECT(created);
}

VERB_SCENARIO(reg_mr_ex_verb, .since = 59)
{
	for (uint64_t mask = 0; mask < IBV_REG_MR_MASK_BUF; mask++) {
		STEP_WITH_ERRORS("mask %#x", (int)mask) {
			run_reg_mr_ex(mask, nullptr);
		}
	}
	STEP("unknown mask") {
		run_reg_mr_ex(IBV_REG_MR_MASK_ADDR | 1 << 6, nullptr);
	}
}

VERB_SCENARIO(buffer_verbs, .since = 64)
{
	struct ibv_buf *buf = alloc_poisoned("buf", sizeof(*buf));
	static const struct {
		int offset;
		size_t length;
	} ranges[] = {
		{ 0, 200 }, { 200, 0 }, { -1, 10 }, { 201, 0 }, { 1, 200 }, { 8, SIZE_MAX }
	};

	for (int fd = -1; fd < 40; fd += 34) {
		*buf = (struct ibv_buf){ fixture.memory + 32, 200, fixture.pd, fd };
		for (uint64_t mask = IBV_REG_MR_MASK_BUF; mask < 2 * IBV_REG_MR_MASK_BUF; mask++) {
			STEP("descriptor %d, mask %#x", fd, (int)mask) {
				run_reg_mr_ex(mask, buf);
			}
		}
		FOR_EACH_ROW(range, ranges) {
			STEP_CREATE(struct provider_mr, CALL, ibv_reg_buf_mr, fixture.pd, buf,
				    fixture.memory + 32 + range->offset, range->length,
				    RELAXED_ACCESS);
		}
		STEP_CREATE(struct provider_mr, CALL, ibv_reg_buf_mr, fixture.other_pd, buf,
			    buf->addr, 1, 0);
	}
}

VERB_SCENARIO(allocate_buffer_verb, .since = 64)
{
	STEP_WITH_ERRORS("allocate") {
		struct ibv_buf provider_buf = { .pd = fixture.pd },
			       **buf = alloc_poisoned("buf", sizeof(*buf));
		char *memory;

		*buf = &provider_buf;
		register_region("provider_buf", &provider_buf, sizeof(provider_buf));
		provider.object = fixture.memory;
		memory = CALL(ibv_alloc_buf, fixture.pd, 5000, buf);
		if (!memory)
			continue;
		if (*buf != &provider_buf) {
			register_region("allocated", memory, 1);
			dump_memory("buf", *buf, offsetofend(struct ibv_buf, dmabuf_fd));
			log_line("page offset %d",
				 (int)((uintptr_t)memset(memory, 1, 5000) % getpagesize()));
		}
		CALL_VOID(ibv_free_buf, *buf);
	}
}

VERB_SCENARIO(export_buffer_verb, .since = 65)
{
	struct ibv_buf buf = { .pd = fixture.pd, .dmabuf_fd = -1 };
	int fd;

	CALL(ibv_export_buf_dmabuf_fd, &buf);
	buf.dmabuf_fd = memfd_create("buffer", 0);
	WITHOUT_LOGGING() {
		fd = CALL(ibv_export_buf_dmabuf_fd, &buf);
	}
	log_line("new descriptor: %d, flags %d", fd != buf.dmabuf_fd, fcntl(fd, F_GETFD));
}

static void log_child_mappings(void)
{
	int status, page_mask = 0;

	if (!fork()) {
		for (int i = 0; i < 4; i++)
			page_mask |= !msync(fixture.memory + i * getpagesize(), 1, MS_ASYNC) << i;
		_exit(page_mask);
	}
	wait(&status);
	log_line("pages mapped in the child: %#x", WEXITSTATUS(status));
}

/*
 * Without netlink, the library cannot detect kernel copy-on-fork support, so it must call
 * madvise().
 */
SCENARIO(fork_protection, KERNEL_OPERATIONS, .skip_device_open = true)
{
	static const int access_flags[] = { 0, IBV_ACCESS_ON_DEMAND };
	size_t page_size = getpagesize();

	CALL(ibv_is_fork_initialized);
	CALL(ibv_fork_init);
	CALL(ibv_is_fork_initialized);
	WITHOUT_LOGGING() {
		fixture_init(open_mock_device());
	}
	CALL(ibv_dontfork_range, fixture.memory + page_size, 1);
	FOR_EACH_ROW(access, access_flags) {
		STEP_WITH_ERRORS("access %#x", *access) {
			struct ibv_mr *mr =
				CALL(ibv_reg_mr, fixture.pd, fixture.memory + page_size + 8,
				     page_size, *access);

			log_child_mappings();
			if (!mr)
				continue;
			/*
			 * The provider lacks rereg_mr, so the library must unprotect the new range.
			 */
			CALL(ibv_rereg_mr, mr, IBV_REREG_MR_CHANGE_TRANSLATION, nullptr,
			     fixture.memory, 1, 0);
			log_child_mappings();
			CALL(ibv_dereg_mr, mr);
			log_child_mappings();
		}
	}
	CALL(ibv_dofork_range, fixture.memory + page_size, 1);
	log_child_mappings();
}
