/* Creating, reading, writing and releasing binaries. */
#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/handles.h"
#include "base/file.h"
#include "bif/elf_view.h"
#include "bif/symbol_kinds.h"
#include "driver/build.h"
#include "internal/util.h"

static const aclBinary default_binary = {
	.struct_size = sizeof(aclBinary),
	.binOpts = { .bitness = ELFDATA2LSB,
		     .temp_file = "",
		     .kernelArgAlign = 4,
		     .alloc = malloc,
		     .dealloc = free },
	.caps = { sizeof(aclDevCaps), { BUILD_DEFAULT_KEEP } },
};

/* The 0.8 layout has no allocator members, so both layouts keep the options after the handle. */
struct binary {
	union {
		aclBinary current;
		aclBinary_0_8 old;
	};
	aclBinaryOptions options;
	char temp_file[];
};

static_assert(offsetof(aclBinary, binOpts) == offsetof(aclBinary_0_8, binOpts),
	      "the layouts agree up to the options");

struct bif *binary_get_bif(const aclBinary *bin)
{
	if (!bin ||
	    (bin->struct_size != sizeof(aclBinary) && bin->struct_size != sizeof(aclBinary_0_8)))
		return nullptr;
	return (struct bif *)bin->bin;
}

aclDevCaps *binary_get_caps(const aclBinary *bin)
{
	return bin->struct_size == sizeof(*bin) ? (aclDevCaps *)&bin->caps
						: &((aclBinary_0_8 *)bin)->caps;
}

bool binary_retarget(aclBinary *bin, aclTargetInfo target)
{
	struct bif *bif = binary_get_bif(bin);

	if (target.arch_id == bif->target.arch_id && target.chip_id == bif->target.chip_id)
		return true;
	if (!target_get_chip(&target) || build_remove_chip_code(bif))
		return false;
	bin->target = bif->target = target;
	bif->read_machine = 0;
	bif->version = MAX(bif->version, aclBIFVersion30);
	return true;
}

static const aclBinaryOptions *get_options(const aclBinary *bin)
{
	return &((const struct binary *)bin)->options;
}

/* Gives `bif` a handle, or frees it. */
static acl_error create_handle(struct bif *bif, size_t handle_size, const aclBinaryOptions *options,
			       const aclDevCaps *caps, aclBinary **out)
{
	size_t name_size = strlen(options->temp_file) + 1;
	struct binary *binary = bif ? options->alloc(sizeof(*binary) + name_size) : nullptr;

	if (!binary) {
		bif_free(bif);
		return ACL_OUT_OF_MEM;
	}
	binary->options = *options;
	binary->options.struct_size = handle_size == sizeof(aclBinary)
					      ? sizeof(aclBinaryOptions)
					      : sizeof(aclBinaryOptions_0_8);
	binary->options.elfclass = bif->wide ? ELFCLASS64 : ELFCLASS32;
	binary->options.temp_file = memcpy(binary->temp_file, options->temp_file, name_size);
	binary->current =
		(aclBinary){ handle_size, bif->target, (aclBIF *)bif, nullptr, binary->options };
	*binary_get_caps(&binary->current) = *caps;
	*out = &binary->current;
	return ACL_SUCCESS;
}

static acl_error complete_options(const aclBinaryOptions *input, aclBinaryOptions *options)
{
	*options = default_binary.binOpts;
	if (!input)
		return ACL_SUCCESS;
	if (input->struct_size != sizeof(*input) &&
	    input->struct_size != sizeof(aclBinaryOptions_0_8))
		return ACL_INVALID_ARG;
	memcpy(options, input, input->struct_size);
	options->temp_file = options->temp_file ? options->temp_file : "";
	options->alloc = options->alloc ? options->alloc : malloc;
	options->dealloc = options->dealloc ? options->dealloc : free;
	if (options->bitness == ELFDATA2MSB)
		return ACL_UNSUPPORTED;
	return options->elfclass > ELFCLASS64 ? ACL_INVALID_ARG : ACL_SUCCESS;
}

static acl_error create_binary(size_t size, const aclTargetInfo *target,
			       const aclBinaryOptions *input, aclBinary **bin)
{
	aclBinaryOptions options;
	acl_error err = complete_options(input, &options);
	bool wide;

	if (size != sizeof(aclBinary) && size != sizeof(aclBinary_0_8))
		return ACL_INVALID_ARG;
	if (!target_get_chip(target))
		return ACL_INVALID_TARGET;
	wide = options.elfclass ? options.elfclass == ELFCLASS64 : target_get_arch(target)->wide;
	return err
		       ?: create_handle(bif_new(target_make(target->arch_id, target->chip_id),
						aclBIFVersionLatest, wide),
					size, &options, &default_binary.caps, bin);
}

aclBinary *aclBinaryInit(size_t struct_version, const aclTargetInfo *target,
			 const aclBinaryOptions *options, acl_error *err)
{
	aclBinary *bin = nullptr;

	report_status(err, create_binary(struct_version, target, options, &bin));
	return bin;
}

acl_error aclBinaryFini(aclBinary *bin)
{
	if (!binary_get_bif(bin))
		return ACL_INVALID_BINARY;
	bif_free(binary_get_bif(bin));
	bin->struct_size = 0;
	get_options(bin)->dealloc(bin);
	return ACL_SUCCESS;
}

aclBinary *aclReadFromMem(const void *mem, size_t size, acl_error *err)
{
	aclBinary *bin = nullptr;
	struct bif *bif;

	if (report_status(err, mem && size ? bif_read((struct span){ mem, size }, &bif)
					   : ACL_INVALID_ARG))
		report_status(err, create_handle(bif, sizeof(*bin), &default_binary.binOpts,
						 &default_binary.caps, &bin));
	return bin;
}

/* The API has one code for every file error, so errno gives the cause. */
static acl_error convert_file_error(int code)
{
	if (code)
		errno = code;
	return code == ENOMEM ? ACL_OUT_OF_MEM : code ? ACL_INVALID_FILE : ACL_SUCCESS;
}

aclBinary *aclReadFromFile(const char *path, acl_error *err)
{
	struct buffer file = {};
	aclBinary *bin = nullptr;

	if (report_status(err, path ? convert_file_error(file_read(path, BIF_MAX_SIZE, &file))
				    : ACL_INVALID_ARG) &&
	    report_status(err, file.size ? ACL_SUCCESS : ACL_ELF_ERROR))
		bin = aclReadFromMem(file.data, file.size, err);
	buffer_free(&file);
	return bin;
}

static acl_error write_if_complete(const struct bif *bif, struct buffer *file)
{
	return bif->partial ? ACL_UNSUPPORTED : bif_write(bif, file);
}

acl_error aclWriteToFile(aclBinary *bin, const char *path)
{
	struct buffer file = {};
	acl_error err;

	if (!binary_get_bif(bin) || !path)
		return binary_get_bif(bin) ? ACL_INVALID_ARG : ACL_INVALID_BINARY;
	err = write_if_complete(binary_get_bif(bin), &file)
		      ?: convert_file_error(file_replace(path, buffer_get_span(&file), true));
	buffer_free(&file);
	return err;
}

acl_error aclWriteToMem(aclBinary *bin, void **mem, size_t *size)
{
	struct buffer file = {};
	acl_error err;

	if (!binary_get_bif(bin) || !mem || !size)
		return binary_get_bif(bin) ? ACL_INVALID_ARG : ACL_INVALID_BINARY;
	err = write_if_complete(binary_get_bif(bin), &file);
	*mem = err ? nullptr : get_options(bin)->alloc(file.size);
	*size = *mem ? file.size : 0;
	if (*mem)
		memcpy(*mem, file.data, file.size);
	buffer_free(&file);
	return *mem ? ACL_SUCCESS : err ?: ACL_OUT_OF_MEM;
}

acl_error aclFreeMem(aclBinary *bin, void *mem)
{
	if (!binary_get_bif(bin) || !mem)
		return binary_get_bif(bin) ? ACL_INVALID_ARG : ACL_INVALID_BINARY;
	get_options(bin)->dealloc(mem);
	return ACL_SUCCESS;
}

aclBinary *aclCreateFromBinary(const aclBinary *bin, aclBIFVersion version)
{
	aclBinary *copy = nullptr;
	struct bif *bif;

	if (binary_get_bif(bin) && !bif_convert(binary_get_bif(bin), version, &bif))
		create_handle(bif, bin->struct_size, get_options(bin), binary_get_caps(bin), &copy);
	return copy;
}

aclBIFVersion aclBinaryVersion(const aclBinary *bin)
{
	return binary_get_bif(bin) ? binary_get_bif(bin)->version : aclBIFVersionError;
}

bool aclValidateBinaryImage(const void *image, size_t size, unsigned kinds)
{
	struct span bytes = { image, size };
	struct elf_view elf;

	return (kinds & BINARY_TYPE_ELF && elf_open(&elf, bytes)) ||
	       (kinds & BINARY_TYPE_LLVM && is_bitcode(bytes)) ||
	       (kinds & BINARY_TYPE_SPIRV && (span_has_prefix(bytes, "\x03\x02\x23\x07") ||
					      span_has_prefix(bytes, "\x07\x23\x02\x03")));
}

void aclDumpBinary(const aclBinary *bin)
{
	const struct bif *bif = binary_get_bif(bin);
	const struct bif_section *section;
	const struct bif_symbol *symbol;

	if (!bif)
		return;
	printf("binary for %s %s\n", aclGetArchitecture(&bif->target), aclGetChip(&bif->target));
	TAILQ_FOREACH(section, &bif->sections, link)
		printf("section %s: %zu bytes\n", section->name, section->bytes.size);
	TAILQ_FOREACH(symbol, &bif->symbols, link)
		printf("symbol %s: %zu bytes at %s+%zu\n", symbol->name, symbol->size,
		       symbol->section->name, symbol->offset);
}
