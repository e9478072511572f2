#include "transcript.h"

#include <err.h>
#include <inttypes.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <internal/util.h>

enum { POISON = 0xee, GUARD_SIZE = 64, BYTES_PER_ROW = 32 };

bool mask_addresses;
int log_disable_count;
struct test_variant variant;

static struct {
	size_t length;
	char text[8 << 20];
} *shared_log;

static char scenario_label[64], step_label[96], variant_label[32];

static struct region {
	const char *name;
	uintptr_t start;
	size_t size;
	bool has_offsets, has_guard;
} regions[512];
static size_t region_count;

/* A static arena, because faults.c injects failures into malloc(). */
static alignas(4096) unsigned char arena[2 << 20];
static size_t arena_used;

void transcript_open(void)
{
	shared_log = mmap(nullptr, sizeof(*shared_log), PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared_log == MAP_FAILED)
		err(1, "mmap of the %zu-byte transcript buffer failed", sizeof(*shared_log));
}

void transcript_begin(const char *scenario, int kernel_version)
{
	snprintf(scenario_label, sizeof(scenario_label), "%s on %d", scenario, kernel_version);
}

void transcript_flush(void)
{
	if (fwrite(shared_log->text, 1, shared_log->length, stdout) != shared_log->length ||
	    fflush(stdout))
		err(1, "cannot write the transcript to stdout");
	shared_log->length = 0;
}

void log_line(const char *format, ...)
{
	int saved_errno = errno;
	char line[512];
	va_list values;

	if (log_disable_count)
		return;
	if (shared_log->length > sizeof(shared_log->text) - 2 * sizeof(line))
		errx(1, "the transcript of %s exceeds %zu bytes", scenario_label,
		     sizeof(shared_log->text));
	va_start(values, format);
	vsnprintf(line, sizeof(line), format, values);
	va_end(values);
	shared_log->length +=
		snprintf(shared_log->text + shared_log->length, 2 * sizeof(line), "%s, %s%s: %s\n",
			 scenario_label, step_label, variant_label, line);
	errno = saved_errno;
}

static void add_region(struct region region)
{
	if (region_count == ARRAY_SIZE(regions))
		errx(1, "cannot register region %s: the limit is %zu regions", region.name,
		     ARRAY_SIZE(regions));
	regions[region_count++] = region;
}

void register_region(const char *name, const void *start, size_t size)
{
	add_region((struct region){ name, (uintptr_t)start, size, .has_offsets = true });
}

void register_opaque_region(const char *name, const void *start, size_t size)
{
	add_region((struct region){ name, (uintptr_t)start, size });
}

static int register_matching_segments(struct dl_phdr_info *object, size_t size,
				      void *region_template)
{
	struct region region = *(struct region *)region_template;

	if (strncmp(basename(object->dlpi_name), region.name, strlen(region.name)) != 0)
		return 0;
	region.start = object->dlpi_addr;
	for (int i = 0; i < object->dlpi_phnum; i++)
		region.size = MAX(region.size,
				  object->dlpi_phdr[i].p_vaddr + object->dlpi_phdr[i].p_memsz);
	add_region(region);
	return 1;
}

void register_shared_object(const char *name, bool with_offsets)
{
	if (!dl_iterate_phdr(register_matching_segments,
			     &(struct region){ name, .has_offsets = with_offsets }))
		errx(1, "shared object %s is not loaded", name);
}

void reset_regions(void)
{
	region_count = arena_used = 0;
}

static bool is_mapped(uintptr_t address)
{
	int saved_errno = errno;
	bool mapped = address && !msync((void *)(address & -getpagesize()), 1, MS_ASYNC);

	errno = saved_errno;
	return mapped;
}

static const char *lookup_region_name(uint64_t value)
{
	static char text[80];

	for (const struct region *region = regions + region_count; value && region-- > regions;) {
		uint64_t offset = value - region->start;

		if (offset >= region->size)
			continue;
		if (offset && region->has_offsets)
			snprintf(text, sizeof(text), "<%s+%" PRIu64 ">", region->name, offset);
		else
			snprintf(text, sizeof(text), "<%s>", region->name);
		return text;
	}
	return mask_addresses && is_mapped(value) ? "<address>" : nullptr;
}

const char *format_value(uint64_t value)
{
	static char text[24];

	snprintf(text, sizeof(text), "%#" PRIx64, value);
	return lookup_region_name(value) ?: text;
}

static bool is_poison(const unsigned char *bytes, size_t size)
{
	return bytes[0] == POISON && !memcmp(bytes, bytes + 1, size - 1);
}

static void dump_row(const char *label, size_t offset, const unsigned char *bytes, size_t size)
{
	char row[BYTES_PER_ROW * 24], *end = row;

	for (size_t i = 0; i < size;) {
		uintptr_t word = 0;
		const char *name;

		if (i % sizeof(word) == 0 && size - i >= sizeof(word))
			memcpy(&word, bytes + i, sizeof(word));
		name = lookup_region_name(word);
		if (i % 4 == 0)
			*end++ = ' ';
		if (name) {
			end = stpcpy(end, name);
			i += sizeof(word);
			continue;
		}
		*end++ = bytes[i] == POISON ? '.' : "0123456789abcdef"[bytes[i] >> 4];
		*end++ = bytes[i] == POISON ? '.' : "0123456789abcdef"[bytes[i] & 15];
		i++;
	}
	log_line("%s+%zu%.*s", label, offset, (int)(end - row), row);
}

void dump_memory(const char *label, const void *memory, size_t size)
{
	const unsigned char *bytes = memory;

	for (size_t offset = 0; offset < size && !log_disable_count; offset += BYTES_PER_ROW)
		if (!is_poison(bytes + offset, MIN(BYTES_PER_ROW, size - offset)))
			dump_row(label, offset, bytes + offset, MIN(BYTES_PER_ROW, size - offset));
}

void *alloc_poisoned(const char *name, size_t size)
{
	unsigned char *memory = arena + arena_used;

	arena_used += roundup(size + GUARD_SIZE, GUARD_SIZE);
	if (arena_used > sizeof(arena))
		errx(1, "cannot allocate %zu bytes for %s: the %zu-byte arena is exhausted", size,
		     name, sizeof(arena));
	add_region((struct region){ name, (uintptr_t)memory, size, true, true });
	return memset(memory, POISON, size + GUARD_SIZE);
}

/* Every byte is odd, so none equals 0 or POISON. Nearby words have distinct values. */
void fill_pattern(const char *seed, void *memory, size_t size)
{
	unsigned char *bytes = memory, start = 0;

	while (*seed)
		start = start * 31 + *seed++;
	for (size_t i = 0; i < size; i++)
		bytes[i] = (start + i * 2 + i / 128 * 6 * (i % 4)) | 1;
}

void *alloc_patterned(const char *name, size_t size)
{
	void *memory = alloc_poisoned(name, size);

	fill_pattern(name, memory, size);
	return memory;
}

/*
 * An injected EOPNOTSUPP must be handled like any other error: the library must not retry with
 * another variant of the command. Driver data of up to 8 bytes is stored inline in its attribute.
 */
static const struct test_variant all_variants[] = {
	{ 0, 24 }, { EPERM, 24 }, { EOPNOTSUPP, 24 }, { 0, 0 }, { 0, 4 }, { 0, 8 },
};

static struct {
	size_t variant_index, variant_count;
	size_t region_count, arena_used;
} step;

void step_begin(enum variant_count variant_count, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	vsnprintf(step_label, sizeof(step_label), format, values);
	va_end(values);
	step = (typeof(step)){ 0, variant_count, region_count, arena_used };
}

bool step_next(void)
{
	for (const struct region *region = regions; region < regions + region_count; region++)
		if (region->has_guard &&
		    !is_poison((unsigned char *)region->start + region->size, GUARD_SIZE)) {
			log_line("wrote past the end of %s", region->name);
			memset((unsigned char *)region->start + region->size, POISON, GUARD_SIZE);
		}
	region_count = step.region_count;
	arena_used = step.arena_used;

	*variant_label = 0;
	if (step.variant_index == step.variant_count) {
		variant = all_variants[0];
		*step_label = 0;
		return false;
	}
	variant = all_variants[step.variant_index];
	if (variant.error)
		snprintf(variant_label, sizeof(variant_label), " [%s]",
			 strerrorname_np(variant.error));
	else if (step.variant_index)
		snprintf(variant_label, sizeof(variant_label), " [%zu bytes]",
			 variant.driver_data_size);
	step.variant_index++;
	return true;
}

int consume_injected_error(void)
{
	int error = variant.error;

	variant.error = 0;
	return error;
}

void log_result(const char *function, intptr_t result, bool is_pointer)
{
	bool is_errno_relevant = is_pointer ? !result : result < 0 || result == errno;

	if (is_pointer)
		log_line("%s returns %s", function,
			 result ? lookup_region_name(result) ?: "an object" : "NULL");
	else
		log_line("%s returns %" PRIdPTR, function, result);
	if (is_errno_relevant && errno)
		log_line("errno %s", strerrorname_np(errno));
}
