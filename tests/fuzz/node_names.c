/* Loads the input as a name map, and checks its entries against parse_node_map and strtoull. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <complib/cl_nodenamemap.h>

struct input {
	const char *text;
	size_t size;
	nn_map_t *map;
	size_t line_count;
};

static void abort_if_false(bool condition)
{
	if (!condition)
		abort();
}

static int check_line(void *context, uint64_t guid, char *rest)
{
	struct input *input = context;

	abort_if_false(!strpbrk(rest, "\r\n"));
	abort_if_false(memmem(input->text, input->size, rest, strlen(rest)));
	if (*rest && *rest != '"' && *rest != '#') {
		abort_if_false(input->map != nullptr);
		abort_if_false(cl_qmap_get(input->map, guid) != cl_qmap_end(input->map));
	}
	if (!input->line_count++ && !strncmp(input->text, "0x", 2))
		abort_if_false(guid == strtoull(input->text, nullptr, 16));
	return 0;
}

static void check_entry(cl_map_item_t *item, void *context)
{
	const struct input *input = context;
	char description[64] = "";
	char *name = remap_node_name(input->map, cl_qmap_key(item), description);

	abort_if_false(*name);
	abort_if_false(!strpbrk(name, "\r\n\""));
	abort_if_false(memmem(input->text, input->size, name, strlen(name)));
	free(name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static FILE *null_stream;
	int fd = memfd_create("map", 0);
	char *text = calloc(size + 1, 1), path[32];
	struct input input = { text, size };
	FILE *saved_stderr = stderr;

	null_stream = null_stream ?: fopen("/dev/null", "we");
	abort_if_false(text != nullptr);
	abort_if_false(write(fd, data, size) == (ssize_t)size);
	memcpy(text, data, size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	stderr = null_stream;
	input.map = open_node_name_map(path);
	if (input.map)
		cl_qmap_apply_func(input.map, check_entry, &input);
	parse_node_map(path, check_line, &input);
	stderr = saved_stderr;
	close_node_name_map(input.map);
	free(text);
	close(fd);
	return 0;
}
