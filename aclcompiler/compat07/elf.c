/* 0.7's binaries and their contents. */
#include <stdlib.h>

#include "api/handles.h"
#include "compat07/compat07.h"

aclBinary *compat07_get_binary(const oclElf *elf)
{
	aclBinary *bin = elf && elf->struct_size == sizeof(*elf) ? (aclBinary *)elf->bin : nullptr;

	if (!bin)
		return nullptr;
	binary_retarget(bin, compat07_convert_target(&elf->target));
	if (memcmp(bin->caps.flags, elf->caps.flags, sizeof(elf->caps.flags)) != 0 ||
	    bin->caps.encryptCode != elf->caps.encryptCode)
		bin->caps = elf->caps;
	return bin;
}

oclElf *compat07_wrap(aclBinary *bin)
{
	oclElf *elf = bin ? malloc(sizeof(*elf)) : nullptr;

	if (!elf) {
		aclBinaryFini(bin);
		return nullptr;
	}
	*elf = (oclElf){ sizeof(*elf), compat07_make_old_target(bin->target), (bifBinary *)bin,
			 nullptr, bin->caps };
	return elf;
}

/* The call takes no target, and a file must have one. The caller may set another in the handle. */
oclElf *constructOclElf(size_t struct_version)
{
	aclTargetInfo target = aclGetTargetInfo("hsail64", "gfx900", nullptr);

	return struct_version == sizeof(oclElf)
		       ? compat07_wrap(aclBinaryInit(sizeof(aclBinary), &target, nullptr, nullptr))
		       : nullptr;
}

bool destructOclElf(oclElf *elf)
{
	if (aclBinaryFini(compat07_get_binary(elf)))
		return false;
	free(elf);
	return true;
}

static oclElf *wrap_as_newest(aclBinary *bin)
{
	aclBinary *newest;

	if (aclBinaryVersion(bin) >= aclBIFVersion30)
		return compat07_wrap(bin);
	newest = aclCreateFromBinary(bin, aclBIFVersion30);
	aclBinaryFini(bin);
	return compat07_wrap(newest);
}

oclElf *readOclElfFromFile(const char *path)
{
	return wrap_as_newest(aclReadFromFile(path, nullptr));
}

oclElf *readOclElfFromMem(char *mem, size_t size)
{
	return wrap_as_newest(aclReadFromMem(mem, size, nullptr));
}

oclElf *createElfFromElf(const oclElf *elf, bifVersion version)
{
	return version < bifVersionLast ? compat07_wrap(aclCreateFromBinary(
						  compat07_get_binary(elf), (aclBIFVersion)version))
					: nullptr;
}

bool writeOclElfToFile(const char *path, oclElf *elf)
{
	return !aclWriteToFile(compat07_get_binary(elf), path);
}

bool writeOclElfToMem(char **mem, size_t *size, oclElf *elf)
{
	return !aclWriteToMem(compat07_get_binary(elf), (void **)mem, size);
}

bifVersion getBIFVersion(const oclElf *elf)
{
	aclBIFVersion version = aclBinaryVersion(compat07_get_binary(elf));

	return version > aclBIFVersion30 ? bifVersion30 : (bifVersion)version;
}

static aclSections convert_section_id(unsigned section)
{
	return section < bifLAST ? section : aclLAST;
}

bool elfInsertSection(oclCompiler *cl, oclElf *elf, const void *data, size_t size, unsigned section)
{
	return !aclInsertSection(compat07_get_compiler(cl), compat07_get_binary(elf), data, size,
				 convert_section_id(section));
}

const void *elfExtractSection(oclCompiler *cl, const oclElf *elf, size_t *size, unsigned section)
{
	return aclExtractSection(compat07_get_compiler(cl), compat07_get_binary(elf), size,
				 convert_section_id(section), nullptr);
}

bool elfInsertSymbol(oclCompiler *cl, oclElf *elf, const void *data, size_t size, unsigned section,
		     const char *symbol)
{
	return !aclInsertSymbol(compat07_get_compiler(cl), compat07_get_binary(elf), data, size,
				convert_section_id(section), symbol);
}

const void *elfExtractSymbol(oclCompiler *cl, const oclElf *elf, size_t *size, unsigned section,
			     const char *symbol)
{
	return aclExtractSymbol(compat07_get_compiler(cl), compat07_get_binary(elf), size,
				convert_section_id(section), symbol, nullptr);
}

bool rtGetInfo(oclCompiler *cl, const oclElf *elf, unsigned query, const char *kernel, void *out,
	       size_t *size)
{
	return !aclQueryInfo(compat07_get_compiler(cl), compat07_get_binary(elf), query, kernel,
			     out, size);
}
