/* Everything is placed by its offset in AMD's files, with no help from the library's headers. */
#include "fixtures.h"

#include <elf.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct section {
	const char *name;
	struct bytes bytes;
	uint32_t type, info;
};

struct symbol {
	const char *name;
	unsigned section; /* the first of `sections` is 4 */
	size_t offset, size;
	uint8_t info;
};

struct elf {
	bool wide;
	uint16_t type, machine;
	uint32_t flags;
	struct section sections[5];
	struct symbol symbols[7]; /* they end at the first with no name */
	bool note_segment;	  /* each section named ".notes" is also a PT_NOTE */
};

#define NO_SYMBOL { "" }
#define DECORATED "&__OpenCL_k_kernel"

static void put_bytes(struct bytes *out, size_t at, const void *data, size_t size)
{
	if (at + size > out->size) {
		char *grown = calloc(1, at + size);

		if (out->size)
			memcpy(grown, out->data, out->size);
		free(out->data);
		*out = (struct bytes){ grown, at + size };
	}
	if (size)
		memcpy(out->data + at, data, size);
}

static void write_integer(struct bytes *out, size_t at, uint64_t value, size_t size)
{
	put_bytes(out, at, &value, size);
}

static void append_integer(struct bytes *out, uint64_t value, size_t size)
{
	write_integer(out, out->size, value, size);
}

static size_t add_string(struct bytes *out, const char *text)
{
	size_t at = out->size;

	put_bytes(out, at, text, strlen(text) + 1);
	return at;
}

static struct bytes make_text(const char *string)
{
	return (struct bytes){ strdup(string), strlen(string) };
}

static void add_symbols(const struct elf *elf, struct bytes *table, struct bytes *strings)
{
	add_string(strings, "");
	for (const struct symbol *symbol = elf->symbols; symbol->name; symbol++) {
		append_integer(table, add_string(strings, symbol->name), 4);
		if (!elf->wide)
			append_integer(table, symbol->offset | (uint64_t)symbol->size << 32, 8);
		append_integer(table, symbol->info | symbol->section << 16, 4);
		for (int i = 0; elf->wide && i < 2; i++)
			append_integer(table, i ? symbol->size : symbol->offset, 8);
	}
}

/* Data is packed with no alignment, and .symtab's sh_info is 0. Frees the sections. */
static struct bytes make_elf(struct elf elf)
{
	struct section all[9] = { { "" },
				  { ".shstrtab", .type = SHT_STRTAB },
				  { ".strtab", .type = SHT_STRTAB },
				  { ".symtab", .type = SHT_SYMTAB },
				  elf.sections[0],
				  elf.sections[1],
				  elf.sections[2],
				  elf.sections[3],
				  elf.sections[4] };
	size_t word = elf.wide ? 8 : 4, count, names[9], segment_count = 0;
	struct bytes file = {}, headers = {};

	add_symbols(&elf, &all[3].bytes, &all[2].bytes);
	for (count = 0; count < 9 && all[count].name; count++)
		names[count] = add_string(&all[1].bytes, all[count].name);
	put_bytes(&file, 0, elf.wide ? "\177ELF\2\1\1" : "\177ELF\1\1\1", 7);
	write_integer(&file, elf.note_segment ? 128 : 96, 0, 1);
	for (size_t i = 0; i < count; i++) {
		uint64_t fields[] = { 0, 0, file.size, all[i].bytes.size };

		append_integer(&headers,
			       names[i] | (uint64_t)(i && !all[i].type ? SHT_PROGBITS : all[i].type)
						  << 32,
			       8);
		for (int field = 0; field < 4; field++)
			append_integer(&headers, fields[field], word);
		append_integer(&headers,
			       (all[i].type == SHT_SYMTAB ? 2 : 0) | (uint64_t)all[i].info << 32,
			       8);
		append_integer(&headers, 1, word);
		append_integer(&headers, 0, word);
		if (elf.note_segment && strcmp(all[i].name, ".notes") == 0) {
			size_t segment_offset = 64 + 32 * segment_count++;

			write_integer(&file, 28, 64, 4);
			write_integer(&file, 44, segment_count, 2);
			write_integer(&file, segment_offset, PT_NOTE | (uint64_t)file.size << 32,
				      8);
			write_integer(&file, segment_offset + 16, all[i].bytes.size, 4);
		}
		put_bytes(&file, file.size, all[i].bytes.data, all[i].bytes.size);
		free(all[i].bytes.data);
	}
	write_integer(&file, 16, elf.type | (uint32_t)elf.machine << 16, 4);
	write_integer(&file, 24 + 2 * word, file.size, word);
	write_integer(&file, 24 + 3 * word, elf.flags, 4);
	write_integer(&file, 34 + 3 * word, (16 + 6 * word) | count << 16 | 1ull << 32, 6);
	put_bytes(&file, file.size, headers.data, headers.size);
	free(headers.data);
	return file;
}

static struct bytes make_note(const char *owner, uint32_t type, const uint32_t *words, size_t count)
{
	struct bytes out = {};

	append_integer(&out, (strlen(owner) + 1) | 4 * count << 32, 8);
	append_integer(&out, type, 4);
	add_string(&out, owner);
	put_bytes(&out, out.size, words, 4 * count);
	return out;
}

/* s_mov_b32 s0, 0x12345678; a word that is no instruction; s_endpgm. */
static void add_instructions(struct bytes *out, unsigned generation)
{
	append_integer(out, generation < 8 ? 0x12345678be8003ff : 0x12345678be8000ff, 8);
	append_integer(out, 0xbf810000ffffffff, 8);
}

/* An amd_kernel_code_t with 11 scalar and 7 vector registers, and 512 bytes of local memory. */
static struct bytes make_kernel_code(size_t at, unsigned generation)
{
	struct bytes out = {};

	write_integer(&out, 0, at, 4);
	write_integer(&out, at + 10, 8, 2);
	write_integer(&out, at + 16, 256, 8);
	write_integer(&out, at + 64, 512, 4);
	write_integer(&out, at + 84, 11 | 7 << 16, 4);
	write_integer(&out, at + 255, 0, 1);
	add_instructions(&out, generation);
	return out;
}

/* The kernel's symbol is entry 0, which ELF reserves. */
static struct bytes make_code_object(uint32_t major, uint32_t stepping)
{
	return make_elf((struct elf){
		true,
		ET_REL,
		EM_AMDGPU,
		0,
		{ { ".hsatext", make_kernel_code(0, major) },
		  { ".note", make_note("AMD", 3, (uint32_t[]){ 0, major, 0, stepping }, 4),
		    SHT_NOTE } },
		{ { DECORATED, 4, 0, 272, ELF64_ST_INFO(STB_GLOBAL, 10) } } });
}

/* k(uint *out), after a hidden argument, with a required work-group size of 64. */
static struct bytes make_binary_metadata(size_t size)
{
	bool wide = size != 164;
	size_t word = wide ? 8 : 4, arg_size = wide ? 88 : 64;
	const char *strings[] = { "_.global_offset_0", "size_t", "out", "uint*" };
	struct bytes out = {};

	write_integer(&out, size - 1, 0, 1);
	write_integer(&out, 0, size, word);
	write_integer(&out, 2 * word, 3 | 1ull << 32, 8);
	write_integer(&out, 2 * word + 8, 104, 4);
	write_integer(&out, 2 * word + 16, 1024, 4);
	write_integer(&out, wide ? 56 : 48, 64, word);
	write_integer(&out, wide ? 96 : 72, strlen("__OpenCL_dummy_kernel"), word);
	write_integer(&out, wide ? 104 : 76, strlen("generic"), word);
	write_integer(&out, wide ? 160 : 104, 2, word);
	add_string(&out, "__OpenCL_dummy_kernel");
	add_string(&out, "generic");
	if (size != 216) {
		write_integer(&out, wide ? 256 : 156, strlen("int2"), word);
		add_string(&out, "int2");
	}
	for (size_t i = 0, at = out.size; i < 2; i++, at += arg_size) {
		write_integer(&out, at + 2 * arg_size - 1, 0, 1);
		write_integer(&out, at, arg_size, word);
		write_integer(&out, at + word, strlen(strings[2 * i]), word);
		write_integer(&out, at + 2 * word, strlen(strings[2 * i + 1]), word);
		write_integer(&out, at + 5 * word + 8, 16 * i, 4);
		write_integer(&out, at + 5 * word + 24, 4 * i, 4); /* PTR_MT_UAV */
		write_integer(&out, at + 5 * word + 36, 4 + i, 4); /* a value, then a pointer */
	}
	for (int i = 0; i < 4; i++)
		add_string(&out, strings[i]);
	write_integer(&out, out.size + 6 * word - 1, 0, 1);
	write_integer(&out, word, out.size, word);
	return out;
}

static struct bytes make_hsail(size_t metadata_size, uint32_t chip, struct bytes code)
{
	struct bytes metadata = make_binary_metadata(metadata_size);
	bool wide = metadata_size != 164;

	return make_elf(
		(struct elf){ wide,
			      ET_EXEC,
			      wide ? 0xaf5b : 0xaf5a,
			      chip,
			      { { ".comment", make_text("-O2AMD-COMP-LIB-v0.8 (0.0.326)") },
				{ ".rodata", metadata },
				{ ".brig", make_text("HSA BRIG") },
				{ ".text", code } },
			      { NO_SYMBOL,
				{ "__OpenCL_compiler_options", 4, 0, 3 },
				{ "acl_version_string", 4, 3, 27 },
				{ "__OpenCL_" DECORATED "_metadata", 5, 0, metadata.size },
				{ "__BRIG__", 6, 0, 8 },
				{ metadata_size == 216 ? "__ISA_" DECORATED "_binary" : nullptr, 7,
				  0, code.size } } });
}

static struct bytes make_cal(void)
{
	struct bytes metadata = make_text(
		";ARGSTART:__OpenCL_k_kernel\n;version:3:1:111\n;device:pitcairn\n;uniqueid:1024\n"
		";memory:uavprivate:32\n;memory:hwlocal:128\n;memory:datareqd\n;cws:8:4:1\n"
		";pointer:out:u32:1:1:0:uav:12:4:RO:1:0\n;constarg:0:out\n;value:scale:double:4:1:"
		"16\n"
		";image:picture:2DA:WO:3:1:48\n;value:how:u32:1:1:80\n;sampler:how:0:0:0\n"
		";counter:tally:32:0:1:96\n;sampler:unknown_18:1:1:18\n;printf_fmt:5:2:4:8:7:%d:%"
		"f\\n;\n"
		";function:1:1026\n;uavid:11\n;somethingnew:1\n;reflection:0:uint*\n"
		";reflection:1:double4\n;ARGEND:__OpenCL_k_kernel\n");
	size_t size = metadata.size;
	struct bytes instructions = {}, program;

	add_instructions(&instructions, 6);
	program = make_elf((struct elf){
		false,
		ET_EXEC,
		125,
		1,
		{ { ".notes", make_note("ATI CAL", 1, (uint32_t[]){ 0x80001041, 99 }, 2) },
		  { ".text", make_text("AMDIL tokens") },
		  { ".symtab", .type = SHT_SYMTAB },
		  { ".notes", make_note("ATI CAL", 1,
					(uint32_t[]){ 0x80001041, 7, 0x80001042, 11, 0x80000082,
						      512, 0x80001045, 2 },
					8) },
		  { ".text", instructions } },
		{ NO_SYMBOL },
		true });
	write_integer(&metadata, size + 31, 0, 1);
	return make_elf((struct elf){ false,
				      ET_EXEC,
				      1001 + 21,
				      0,
				      { { ".comment", make_text("-O2@(#) OpenCL 1.2 AMD-APP") },
					{ ".rodata", metadata },
					{ ".amdil", make_text("il_cs_2_0\nend\n") },
					{ ".text", program },
					{ ".debugil", make_text("debug") } },
				      { NO_SYMBOL,
					{ "__OpenCL_compile_options", 4, 0, 3 },
					{ "__OpenCL_k_metadata", 5, 0, size },
					{ "__OpenCL_k_header", 5, size, 32 },
					{ "__OpenCL_k_amdil", 6, 0, 14 },
					{ "__OpenCL_k_kernel", 7, 0, program.size } } });
}

static void append_cal_program(struct bytes *text, struct bytes tokens)
{
	struct bytes copy = {}, instructions = {}, program;

	put_bytes(&copy, 0, tokens.data, tokens.size);
	add_instructions(&instructions, 6);
	program = make_elf((struct elf){ false,
					 ET_EXEC,
					 125,
					 1,
					 { { ".text", copy }, { ".text", instructions } },
					 { NO_SYMBOL } });
	put_bytes(text, text->size, program.data, program.size);
	free(program.data);
}

struct bytes fixture_make_tokens_file(struct bytes tokens, struct bytes other_tokens,
				      struct bytes data)
{
	struct bytes rodata = make_text(";ARGSTART:\n;ARGEND:\n"), text = {};
	size_t metadata_size = rodata.size, first_size;

	put_bytes(&rodata, metadata_size, data.data, data.size);
	append_cal_program(&text, tokens);
	first_size = text.size;
	append_cal_program(&text, other_tokens);
	return make_elf((struct elf){
		false,
		ET_EXEC,
		1001 + 20,
		0,
		{ { ".comment", make_text("@(#) OpenCL 1.1 AMD-APP") },
		  { ".rodata", rodata },
		  { ".text", text },
		  { ".llvmir", make_text("BC\xc0\xde of LLVM 2.9") } },
		{ NO_SYMBOL,
		  { "__OpenCL_2_global", 5, metadata_size, data.size },
		  { "__OpenCL_k_metadata", 5, 0, metadata_size },
		  { "__OpenCL_k_kernel", 6, 0, first_size },
		  { other_tokens.size ? "__OpenCL_k2_metadata" : nullptr, 5, 0, metadata_size },
		  { "__OpenCL_k2_kernel", 6, first_size, text.size - first_size } } });
}

/* k(global const uint *out, struct pair p, short3 v), where the struct has one member. */
static struct bytes make_x86(void)
{
	const struct {
		uint32_t type, space, flags;
		const char *name;
	} rows[] = {
		{ 7, 3, 4, "out" }, { 0, 0, 0, "uint*" },  { 40, 0, 0, "p" },
		{ 3, 0, 0, "" },    { 0, 0, 0, "" },	   { 0, 0, 0, "struct pair" },
		{ 14, 0, 0, "v" },  { 0, 0, 0, "short3" },
	};
	struct bytes data = {}, names = {}, relocations = {}, object;

	write_integer(&data, 63, 0, 1);
	for (size_t i = 0; i < sizeof(rows) / sizeof(*rows); i++) {
		put_bytes(&data, data.size, &rows[i], 12);
		append_integer(&relocations, data.size, 8);
		append_integer(&relocations, ELF64_R_INFO(1, R_X86_64_64), 8);
		append_integer(&relocations, add_string(&names, rows[i].name), 8);
		append_integer(&data, 0, 8);
	}
	write_integer(&data, data.size + 19, 0, 1);
	object = make_elf((struct elf){
		true,
		ET_REL,
		EM_X86_64,
		0,
		{ { ".text", make_text("\xc3") },
		  { ".rodata", names },
		  { ".data.rel.local", data },
		  { ".rela.data.rel.local", relocations, SHT_RELA, 6 } },
		{ NO_SYMBOL,
		  { "", 5 },
		  { "__OpenCL_k_metadata", 6, 0, data.size },
		  { "__OpenCL_k_kernel", 4, 0, 1, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC) } } });
	return make_elf((struct elf){ true,
				      ET_EXEC,
				      2001 + 3,
				      0,
				      { { ".comment", make_text("-O2@(#) OpenCL 1.2 AMD-APP") },
					{ ".text", object },
					{ ".astext", make_text("\tretq\n") },
					{ ".llvmir", make_text("BC\xc0\xde") } },
				      { NO_SYMBOL,
					{ "__OpenCL_compile_options", 4, 0, 3 },
					{ "__OpenCL_k_kernel", 5 },
					{ "__OpenCL_k_metadata", 5 },
					{ "__OpenCL_k_stub", 5 } } });
}

struct bytes fixture_make(enum fixture which)
{
	switch (which) {
	case FIXTURE_CAL:
		return make_cal();
	case FIXTURE_OLD_HSAIL:
		return make_hsail(216, 9, make_kernel_code(40, 8));
	case FIXTURE_HSAIL:
		return make_hsail(272, 14, make_code_object(8, 3));
	case FIXTURE_HSAIL32:
		return make_hsail(164, 6, make_code_object(7, 0));
	case FIXTURE_X86:
		return make_x86();
	default:
		return make_elf((struct elf){ true,
					      ET_EXEC,
					      0xaf5b,
					      6,
					      { { ".brig", make_text("HSA BRIG") } },
					      { NO_SYMBOL, { "__BRIG__", 5, 0, 8 } } });
	}
}
