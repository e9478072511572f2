#include "text/guid_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UTF8_BOM "\xef\xbb\xbf"

enum {
	MAX_FILE_SIZE = 256 << 20,
	INITIAL_CAPACITY = 16 << 10,
	GUID_DIGITS = 16,
	QUOTED_BYTES = 80,
};

/* Reads until end of file. The size is not known in advance, since `fd` may be a pipe. */
static int read_to_eof(int fd, char **text, size_t *size)
{
	for (size_t capacity = 0;;) {
		ssize_t count;

		if (*size > MAX_FILE_SIZE)
			return EFBIG;
		if (*size == capacity) {
			char *resized;

			capacity = capacity < MAX_FILE_SIZE ? 2 * capacity ?: INITIAL_CAPACITY
							    : capacity + 1;
			resized = realloc(*text, capacity);
			if (!resized)
				return ENOMEM;
			*text = resized;
		}
		count = TEMP_FAILURE_RETRY(read(fd, *text + *size, capacity - *size));
		if (count < 0)
			return errno;
		if (!count) {
			(*text)[*size] = '\0';
			return 0;
		}
		*size += count;
	}
}

int guid_file_open(struct guid_file *file, const char *path)
{
	int fd = TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC)), err;
	char *text = nullptr;
	size_t size = 0;

	*file = (struct guid_file){ .path = path };
	if (fd < 0)
		return errno;
	err = read_to_eof(fd, &text, &size);
	close(fd);
	if (err) {
		free(text);
		return err;
	}
	file->text = file->unread = text;
	file->end = text + size;
	return 0;
}

void guid_file_close(struct guid_file *file)
{
	free(file->text);
}

void guid_file_print_warning(const struct guid_file *file, const char *cause)
{
	char quoted[QUOTED_BYTES + 1] = "";

	for (size_t i = 0; i < QUOTED_BYTES && file->line[i]; i++) {
		unsigned char byte = file->line[i];

		quoted[i] = byte == '\t' ? ' ' : byte < ' ' || byte > '~' ? '?' : byte;
	}
	fprintf(stderr, "WARNING %s:%zu: %s: \"%s\"\n", file->path, file->line_number, cause,
		quoted);
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\v' || c == '\f';
}

static char *skip_blanks(char *text)
{
	while (is_blank(*text))
		text++;
	return text;
}

/* Returns the value of the hexadecimal digit `c`, or 16 if it is not one. */
static unsigned int parse_hex_digit(unsigned char c)
{
	unsigned int decimal = c - '0', letter = (c | 0x20) - 'a';

	return decimal < 10 ? decimal : letter < 6 ? letter + 10 : 16;
}

/* Returns a pointer past the parsed digits. On overflow, it points to a digit. */
static inline char *scan_number(char *text, unsigned int base, uint64_t *value)
{
	uint64_t sum = 0;

	for (unsigned int digit; (digit = parse_hex_digit(*text)) < base; text++)
		if (ckd_mul(&sum, sum, base) || ckd_add(&sum, sum, digit))
			break;
	*value = sum;
	return text;
}

/* Parses 0002:c903:00a1:b2c0, the sysfs and ibv_devinfo format. Returns `text` on a mismatch. */
static char *scan_groups(char *text, uint64_t *guid)
{
	char *cursor = text;

	for (int i = 0; i < 4; i++, cursor += 5) {
		uint64_t group;

		if (scan_number(cursor, 16, &group) != cursor + 4 || (i < 3 && cursor[4] != ':'))
			return text;
		*guid = *guid << 16 | group;
	}
	return cursor - 1;
}

/* Sets `file->guid` and `file->rest`. Returns NULL, or an error message. */
static const char *scan_guid(struct guid_file *file, char *text)
{
	unsigned int base = 16;
	char *end;

	if (text[0] == '0' && (text[1] | 0x20) == 'x') {
		text += 2;
		end = scan_number(text, 16, &file->guid);
	} else if ((end = scan_groups(text, &file->guid)) == text) {
		/*
		 * Without 0x the base is 10, except for 16 digits with a leading zero or a letter.
		 */
		bool full_width = strspn(text, "0123456789abcdefABCDEF") == GUID_DIGITS;

		if (!full_width || (*text != '0' && strspn(text, "0123456789") == GUID_DIGITS))
			base = 10;
		end = scan_number(text, base, &file->guid);
	}
	if (parse_hex_digit(*end) < base)
		return "the GUID has more than 64 bits";
	if (end == text || (*end && *end != '#' && !is_blank(*end)))
		return "expected a GUID such as 0x0002c90300a1b2c0, then a space";
	if (base == 10 && *text == '0' && file->guid)
		return "the GUID has a leading zero but no 0x prefix, so its base is ambiguous";
	if (base == 10 && end == text + GUID_DIGITS)
		guid_file_print_warning(
			file, "reading 16 digits as decimal; write 0x if they are hexadecimal");
	file->rest = skip_blanks(end);
	return nullptr;
}

/* Advances `file->line`. Lines end in LF, CRLF or CR. Returns false if the line contains a NUL. */
static bool read_line(struct guid_file *file)
{
	char *end = file->unread + strcspn(file->unread, "\r\n");
	bool is_text = *end || end == file->end;

	while (!*end && end < file->end)
		end += 1 + strcspn(end + 1, "\r\n");
	file->line = file->unread;
	file->line_number++;
	file->unread = end + 1 + (end[0] == '\r' && end[1] == '\n');
	*end = '\0';
	/* In concatenated files, any line may start with a byte order mark. */
	if (*file->line == *UTF8_BOM && !strncmp(file->line, UTF8_BOM, strlen(UTF8_BOM)))
		file->line += strlen(UTF8_BOM);
	return is_text;
}

enum guid_line guid_file_parse_next_line(struct guid_file *file)
{
	while (file->unread < file->end) {
		const char *error_message =
			"the line contains NUL bytes, as UTF-16 does; expected UTF-8";

		if (read_line(file)) {
			char *start = skip_blanks(file->line);

			if (!*start || *start == '#')
				continue;
			error_message = scan_guid(file, start);
		}
		if (!error_message)
			return GUID_LINE_VALID;
		guid_file_print_warning(file, error_message);
		return GUID_LINE_INVALID;
	}
	return GUID_LINE_END;
}
