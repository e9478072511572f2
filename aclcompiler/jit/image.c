#include "jit/image.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "internal/util.h"
#include "jit/host_symbols.h"
#include "jit/link.h"
#include "worker/backend/x86/object.h"

static enum jit_segment get_segment(const Elf64_Shdr *header)
{
	if (!(header->sh_flags & SHF_ALLOC))
		return JIT_SEGMENT_COUNT;
	if (header->sh_flags & SHF_EXECINSTR)
		return JIT_CODE;
	return header->sh_flags & SHF_WRITE ? JIT_VARIABLES : JIT_CONSTANTS;
}

/* These return null, or an error message. */
static const char *validate_section(const Elf64_Shdr *header)
{
	if (get_segment(header) == JIT_SEGMENT_COUNT)
		return nullptr;
	if (header->sh_flags & SHF_WRITE && header->sh_flags & SHF_EXECINSTR)
		return "a section is both writable and executable";
	if (header->sh_flags & SHF_TLS)
		return "a section has SHF_TLS";
	if (!powerof2(header->sh_addralign) || header->sh_addralign > (size_t)getpagesize())
		return "sh_addralign is not a power of two up to the page size";
	return header->sh_size > JIT_MAX_SIZE ? "its memory image exceeds 1 GiB" : nullptr;
}

static const char *validate_object(struct jit_image *image)
{
	struct elf_view *elf = &image->elf;
	struct elf_section section;
	uint64_t total_size = 0;

	if (!elf_open(elf, buffer_get_span(&image->object)))
		return "it is not a valid ELF file";
	if (!elf->wide || elf->header.e_machine != EM_X86_64 || elf->header.e_type != ET_REL)
		return "it is not an x86-64 relocatable object";
	if (!elf->symbol_count)
		return "it has no symbol table";
	for (size_t i = 1; elf_get_section(elf, i, &section); i++) {
		const char *error = validate_section(&section.header);

		if (error)
			return error;
		total_size += section.bytes.size;
	}
	/* This bounds the time for loading by the size of the file. */
	return total_size > image->object.size ? "its sections overlap" : nullptr;
}

/* Sets `segment_offsets`, and returns the total size. If `memory` is set, copies the sections. */
static uint64_t lay_out_sections(struct jit_image *image)
{
	struct elf_section section;
	uint64_t end = 0;

	for (enum jit_segment segment = 0; segment < JIT_SEGMENT_COUNT; segment++) {
		if (segment != JIT_VARIABLES)
			end += image->elf.symbol_count * JIT_ENTRY_SIZE;
		for (size_t i = 1; elf_get_section(&image->elf, i, &section); i++) {
			if (get_segment(&section.header) != segment)
				continue;
			end = roundup(end, MAX(section.header.sh_addralign, 1));
			if (image->memory) {
				image->section_addresses[i] = image->memory + end;
				memcpy(image->section_addresses[i], section.bytes.data,
				       section.bytes.size);
			}
			end += section.header.sh_size;
		}
		end = roundup(end, getpagesize());
		image->segment_offsets[segment + 1] = end;
	}
	return end;
}

static acl_error load_object(struct jit_image *image, struct span object, struct buffer *log)
{
	const char *error;
	void *memory;

	if (object.size > JIT_MAX_SIZE)
		return jit_reject_object(log, "its size exceeds 1 GiB");
	buffer_add(&image->object, object);
	if (image->object.failed)
		return ACL_OUT_OF_MEM;
	error = validate_object(image);
	if (error)
		return jit_reject_object(log, error);
	if (lay_out_sections(image) > JIT_MAX_SIZE)
		return jit_reject_object(log, "its memory image exceeds 1 GiB");
	image->section_addresses =
		calloc(image->elf.header.e_shnum, sizeof(*image->section_addresses));
	if (!image->section_addresses)
		return ACL_OUT_OF_MEM;
	memory = mmap(nullptr, image->segment_offsets[JIT_SEGMENT_COUNT], PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return ACL_OUT_OF_MEM;
	image->memory = memory;
	image->plt = image->memory + image->segment_offsets[JIT_CODE];
	image->got = image->memory + image->segment_offsets[JIT_CONSTANTS];
	lay_out_sections(image);
	return jit_link(image, log);
}

acl_error jit_load(struct span object, struct jit_image **image, struct buffer *log)
{
	acl_error err;

	*image = calloc(1, sizeof(**image));
	if (!*image)
		return ACL_OUT_OF_MEM;
	err = load_object(*image, object, log);
	if (err) {
		jit_unload(*image);
		*image = nullptr;
	}
	return err;
}

static int protect_segment(struct jit_image *image, enum jit_segment segment, int protection)
{
	return mprotect(image->memory + image->segment_offsets[segment],
			image->segment_offsets[segment + 1] - image->segment_offsets[segment],
			protection);
}

acl_error jit_finalize(struct jit_image *image, struct buffer *log)
{
	struct span section = elf_find_section(&image->elf, CPU_PROCESSOR_SECTION);
	struct span processor =
		section.data ? span_split(&section, '\0') : span_from_string("generic");

	if (!jit_is_processor_supported(processor)) {
		buffer_addf(log, "error: this machine cannot run code for the processor '%.*s'\n",
			    SPAN_ARGS(processor));
		return ACL_UNSUPPORTED;
	}
	if (protect_segment(image, JIT_CONSTANTS, PROT_READ) ||
	    protect_segment(image, JIT_CODE, PROT_READ | PROT_EXEC)) {
		buffer_addf(log, "error: cannot make the code executable: %s\n", strerror(errno));
		return ACL_SYS_ERROR;
	}
	return ACL_SUCCESS;
}

void jit_unload(struct jit_image *image)
{
	if (image->memory)
		munmap(image->memory, image->segment_offsets[JIT_SEGMENT_COUNT]);
	free(image->section_addresses);
	buffer_free(&image->object);
	free(image);
}

void jit_visit_symbols(const struct jit_image *image, aclJITSymbolCallback callback,
		       void *user_data)
{
	struct elf_symbol symbol;

	for (size_t i = 1; elf_get_symbol(&image->elf, i, &symbol); i++) {
		const char *address = jit_get_symbol_address(image, &symbol.entry);

		if (address && ELF64_ST_BIND(symbol.entry.st_info) != STB_LOCAL &&
		    !callback(symbol.name, address, user_data))
			return;
	}
}
