/* Reads files whose lines begin with a GUID: node name maps, and OpenSM's routing files. */
#ifndef TEXT_GUID_FILE_H
#define TEXT_GUID_FILE_H

#include <stddef.h>
#include <stdint.h>

struct guid_file {
	const char *path;
	char *text;
	char *unread, *end;
	size_t line_number;
	char *line;
	/* Set for GUID_LINE_VALID. `rest` is writable, and valid until guid_file_close. */
	uint64_t guid;
	char *rest;
};

enum guid_line { GUID_LINE_END, GUID_LINE_VALID, GUID_LINE_INVALID };

/* Returns 0 or an errno value. */
int guid_file_open(struct guid_file *file, const char *path);
void guid_file_close(struct guid_file *file);

/* Parses the next line that is not blank or a comment. Reports an invalid line on stderr. */
enum guid_line guid_file_parse_next_line(struct guid_file *file);

/* Prints the path, the line number, `cause` and the start of the line on stderr. */
void guid_file_print_warning(const struct guid_file *file, const char *cause);

#endif
