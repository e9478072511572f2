/* Links object files into an HSA code object. */
#include <stdlib.h>

#include "bif/code.h"
#include "bif/msgpack.h"
#include "internal/util.h"
#include "worker/backend/amdgpu/amdgpu.h"
#include "worker/llvm/bridge.h"

#define NOTE_OWNER "AMDGPU"

constexpr uint32_t NT_AMDGPU_METADATA = 32;
constexpr uint8_t MSGPACK_ARRAY_32 = 0xdd;

static struct span find_metadata(struct span object)
{
	struct elf_view elf;

	return elf_open(&elf, object) ? elf_find_note(&elf, NOTE_OWNER, NT_AMDGPU_METADATA)
				      : (struct span){};
}

/* Appends the elements of every object's amdhsa.kernels. */
static void gather_kernel_notes(struct span objects, struct buffer *notes)
{
	while (objects.size)
		buffer_add(notes,
			   msgpack_get_payload(msgpack_find_member(
				   find_metadata(span_take_frame(&objects)), "amdhsa.kernels")));
}

/* The first object's metadata with the kernels of `notes`, but no second entry points. */
static void merge_metadata(struct span objects, struct span notes, struct buffer *merged)
{
	struct span first = find_metadata(span_take_frame(&objects));
	struct span kernels = msgpack_find_member(first, "amdhsa.kernels");
	size_t offset = first.data && kernels.data ? kernels.data - first.data : 0;
	struct buffer elements = {};
	uint32_t count = 0;

	while (notes.size) {
		struct span note = msgpack_take_value(&notes);
		struct span name = msgpack_find_string(note, ".name");

		if (span_strip(&name, "", HSAIL_ENTRY_SUFFIX))
			continue;
		buffer_add(&elements, note);
		count++;
	}
	buffer_add(merged, span_slice(first, 0, offset));
	buffer_add_number(merged, MSGPACK_ARRAY_32, 1);
	buffer_add_number(merged, __builtin_bswap32(count), sizeof(count));
	buffer_add(merged, check_buffer(&elements));
	buffer_add(merged, span_skip(first, offset + kernels.size));
	buffer_free(&elements);
}

static void append_note(struct buffer *file, struct span metadata)
{
	Elf64_Nhdr header = { sizeof(NOTE_OWNER), metadata.size, NT_AMDGPU_METADATA };
	static const char owner[8] = NOTE_OWNER;

	buffer_add(file, SPAN_OF(header));
	buffer_add(file, SPAN_OF(owner));
	buffer_add(file, metadata);
	buffer_add_zeros(file, -metadata.size % 4);
}

/* Copies `object`, with `metadata` as the contents of its note section, or with that empty. */
static void replace_note(struct span object, struct span metadata, struct buffer *file)
{
	struct elf_section section;
	struct elf_view elf;
	size_t offset = roundup(object.size, 4);

	buffer_add(file, object);
	buffer_add_zeros(file, offset - object.size);
	if (metadata.size)
		append_note(file, metadata);
	check_buffer(file);
	if (!elf_open(&elf, object))
		return;
	for (size_t i = 0; elf_get_section(&elf, i, &section); i++) {
		if (section.header.sh_type != SHT_NOTE)
			continue;
		section.header.sh_offset = offset;
		section.header.sh_size = file->size - offset;
		memcpy(file->data + elf.header.e_shoff + i * sizeof(section.header),
		       &section.header, sizeof(section.header));
	}
}

/* A code object has one metadata note, but lld would keep one for each object. */
static acl_error write_objects(const struct job *job, struct span objects, struct span notes,
			       struct buffer *argv)
{
	struct buffer metadata = {};
	acl_error err = ACL_SUCCESS;

	if (notes.size)
		merge_metadata(objects, notes, &metadata);
	for (size_t index = 0; !err && objects.size; index++) {
		struct span object = span_take_frame(&objects);
		struct buffer name = {}, file = {};

		if (metadata.size)
			replace_note(object, index ? (struct span){} : check_buffer(&metadata),
				     &file);
		buffer_addf(&name, "%zu.o", index);
		err = job_write_scratch_file(job, check_buffer(&name).data,
					     file.size ? buffer_get_span(&file) : object);
		argv_add(argv, "%s/%s", job->scratch, name.data);
		buffer_free(&file);
		buffer_free(&name);
	}
	buffer_free(&metadata);
	return err;
}

acl_error amdgpu_link_objects(struct job *job, struct span objects, struct buffer *code_object)
{
	struct buffer argv = {}, notes = {};
	const char **arguments;
	acl_error err;
	size_t argc;

	argv_add(&argv, "ld.lld");
	argv_add(&argv, "--shared");
	argv_add(&argv, "--no-undefined");
	argv_add(&argv, "--threads=1");
	argv_add(&argv, "--output=%s/program.so", job->scratch);
	gather_kernel_notes(objects, &notes);
	err = write_objects(job, objects, check_buffer(&notes), &argv);
	arguments = argv_split(&argv, &argc);
	if (!err && !bridge_run_lld(arguments, argc))
		err = ACL_ISAGEN_ERROR;
	free(arguments);
	buffer_free(&argv);
	err = err ?: job_read_scratch_file(job, "program.so", code_object);
	err = err ?: amdgpu_fill_code_headers(job, buffer_get_span(&notes), code_object);
	buffer_free(&notes);
	return err;
}
