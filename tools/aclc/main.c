/* aclc: libamdocl-compiler from the command line. */
#include <stdio.h>

#include "aclc.h"
#include "internal/util.h"

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *synopsis, *description;
} commands[] = {
	{ "compile", command_compile, "[OPTION...] FILE...", "compile and link; the default" },
	{ "link", command_compile, "[OPTION...] FILE...", "alias of compile" },
	{ "run", command_run, "FILE NAME=VALUE...", "run a kernel on this machine's CPU" },
	{ "show", command_show, "[OPTION...] FILE...", "describe a build, or compare several" },
	{ "disassemble", command_disassemble, "BINARY [KERNEL]", "machine code as text" },
	{ "targets", command_targets, "[--json] [ARCH]", "list the chips" },
};

void print_help(void)
{
	puts("Usage: aclc [COMMAND] ARGUMENT...\nCompiles OpenCL C, and inspects AMD's OpenCL "
	     "binaries.\n\nCommands:");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %s %-*s %s\n", commands[i].name, 30 - (int)strlen(commands[i].name),
		       commands[i].synopsis, commands[i].description);
	puts("\nOptions for compiling:\n"
	     "  -t, --target [ARCH:]CHIP  the chip; by default an input's own, or else gfx900\n"
	     "  -o FILE                   the output: a code object if *.hsaco; - is stdout\n"
	     "  -c                        stop at a binary of LLVM IR, for linking later\n"
	     "  -S                        write the ISA as text\n"
	     "  --kernel NAME             with -S, list only that kernel\n"
	     "  --no-encodings            with -S or disassemble, omit addresses and encodings\n"
	     "  -E, -fsyntax-only         only preprocess, or only check the source\n"
	     "  -MD, -MF FILE, -MT, -MP   also write a Make rule with the included files\n"
	     "  -emit-llvm                write LLVM IR: bitcode, or text with -S\n"
	     "  -emit-hsail               write HSAIL: BRIG, or text with -S\n"
	     "  -D, -I, -O, -g, -cl-...   OpenCL's build options\n"
	     "\nOptions for show, besides build options:\n"
	     "  -t CHIP[,CHIP...]         compile for these chips, and compare the results\n"
	     "  --json                    print JSON\n"
	     "\nOptions for running, besides build options:\n"
	     "  --global X[,Y[,Z]]        the number of work-items; likewise --local and --offset\n"
	     "  --kernel NAME             the kernel to run, if there are several\n"
	     "  --print NAME              print a buffer; by default, all that are not const\n"
	     "  --save NAME=FILE          write a buffer's bytes\n"
	     "  --threads N               by default, one for each core\n"
	     "A VALUE is 1,2,3 or zeros:N, range:N, text:FILE, raw:FILE or local:N.\n"
	     "\nSee aclc(1) for more.");
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(commands); i++)
		if (strcmp(argv[1], commands[i].name) == 0)
			return flush_output(commands[i].run(argc - 1, argv + 1));
	return flush_output(command_compile(argc, argv));
}
