/* Copies between the 32-bit and the 64-bit form of an ELF record, in either direction. */
#ifndef BIF_ELF_FIELDS_H
#define BIF_ELF_FIELDS_H

#include <elf.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "ELF records are used as they are stored");

/* Each is an initialiser. e_ident is left for the caller. */
#define EHDR_FROM(h)                                                                   \
	{ {},	       (h).e_type,	(h).e_machine, (h).e_version, (h).e_entry,     \
	  (h).e_phoff, (h).e_shoff,	(h).e_flags,   (h).e_ehsize,  (h).e_phentsize, \
	  (h).e_phnum, (h).e_shentsize, (h).e_shnum,   (h).e_shstrndx }
#define SHDR_FROM(s)                                                               \
	{ (s).sh_name, (s).sh_type, (s).sh_flags, (s).sh_addr,	    (s).sh_offset, \
	  (s).sh_size, (s).sh_link, (s).sh_info,  (s).sh_addralign, (s).sh_entsize }
#define SYM_FROM(s)                 \
	{ .st_name = (s).st_name,   \
	  .st_info = (s).st_info,   \
	  .st_other = (s).st_other, \
	  .st_shndx = (s).st_shndx, \
	  .st_value = (s).st_value, \
	  .st_size = (s).st_size }

#define ELF_SIZEOF(wide, record) ((wide) ? sizeof(Elf64_##record) : sizeof(Elf32_##record))

#endif
