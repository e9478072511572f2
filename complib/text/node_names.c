#include <complib/cl_nodenamemap.h>

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "internal/util.h"
#include "text/guid_file.h"

#define DEFAULT_MAP "/etc/opensm/ib-node-name-map"

enum { NODE_DESCRIPTION_SIZE = 64 };

int parse_node_map(const char *path, int (*callback)(void *context, uint64_t guid, char *rest),
		   void *context)
{
	struct guid_file file;
	enum guid_line line;
	int err = guid_file_open(&file, path);

	if (err) {
		errno = err;
		return -1;
	}
	do
		line = guid_file_parse_next_line(&file);
	while (line == GUID_LINE_VALID && !callback(context, file.guid, file.rest));
	guid_file_close(&file);
	if (line == GUID_LINE_INVALID)
		errno = EIO;
	return line == GUID_LINE_END ? 0 : -1;
}

/* Points `*text` at the quoted string, or else the text before any comment. Returns its length. */
static size_t find_name(const char **text)
{
	size_t length;

	if (**text == '"') {
		const char *closing_quote = strchr(++*text, '"');

		if (closing_quote)
			return closing_quote - *text;
	}
	length = strcspn(*text, "\"#");
	while (length && isblank((unsigned char)(*text)[length - 1]))
		length--;
	return length;
}

/* Ignores a GUID that is already in `map`. Returns 0 or an errno value. */
static int add_name(nn_map_t *map, const struct guid_file *file)
{
	const char *name = file->rest;
	size_t length = find_name(&name);
	name_map_item_t *entry;

	if (!length) {
		guid_file_print_warning(file, "no name after the GUID");
		return 0;
	}
	entry = malloc(sizeof(*entry));
	if (!entry)
		return ENOMEM;
	entry->guid = file->guid;
	if (cl_qmap_insert(map, entry->guid, &entry->item) != &entry->item) {
		free(entry);
		return 0;
	}
	entry->name = strndup(name, length);
	return entry->name ? 0 : ENOMEM;
}

/* Returns 0 or an errno value: EIO if the file has entries, but none of them is valid. */
static int load_names(nn_map_t *map, const char *path)
{
	struct guid_file file;
	enum guid_line line;
	bool has_entries = false;
	int err = guid_file_open(&file, path);

	cl_qmap_init(map);
	while (!err && (line = guid_file_parse_next_line(&file)) != GUID_LINE_END) {
		has_entries = true;
		if (line == GUID_LINE_VALID)
			err = add_name(map, &file);
	}
	guid_file_close(&file);
	return !err && has_entries && cl_is_qmap_empty(map) ? EIO : err;
}

nn_map_t *open_node_name_map(const char *path)
{
	nn_map_t *map;
	int err;

	if (!path && access(DEFAULT_MAP, F_OK))
		return nullptr;
	path = path ?: DEFAULT_MAP;
	map = malloc(sizeof(*map));
	err = map ? load_names(map, path) : ENOMEM;
	if (!err)
		return map;
	fprintf(stderr, "WARNING failed to open node name map \"%s\" (%s)\n", path, strerror(err));
	close_node_name_map(map);
	errno = err;
	return nullptr;
}

void close_node_name_map(nn_map_t *map)
{
	if (!map)
		return;
	for (cl_map_item_t *item = cl_qmap_head(map), *next; item != cl_qmap_end(map);
	     item = next) {
		next = cl_qmap_next(item);
		free(((name_map_item_t *)item)->name);
		free(item);
	}
	free(map);
}

char *remap_node_name(nn_map_t *map, uint64_t guid, char *description)
{
	const cl_map_item_t *item = map ? cl_qmap_get(map, guid) : nullptr;

	if (item && item != cl_qmap_end(map))
		return strdup(((const name_map_item_t *)item)->name);
	return strdup(clean_nodedesc(description));
}

char *clean_nodedesc(char *description)
{
	size_t i;

	for (i = 0; i < NODE_DESCRIPTION_SIZE - 1; i++) {
		unsigned char byte = description[i];

		/* These are printable in every locale. */
		if (likely(byte >= ' ' && byte <= '~'))
			continue;
		if (!byte)
			break;
		if (!isprint(byte))
			description[i] = ' ';
	}
	if (description[i])
		description[i] = '\0';
	return description;
}
