/* Each kernel adds 1 to counts[0] for each work-item, and to counts[1] for each wrong result. */
#define EXPECT(actual, expected) atomic_add(&counts[1], (actual) != (expected))

#define CHECK_SCANS(type, name, operation, identity)                              \
	{                                                                         \
		type x = (type)values[index], before = identity, all = identity;  \
                                                                                  \
		for (int i = 0; i < size; i++) {                                  \
			before = i == index ? all : before;                       \
			all = operation(all, (type)values[i]);                    \
		}                                                                 \
		EXPECT(work_group_reduce_##name(x), all);                         \
		EXPECT(work_group_scan_exclusive_##name(x), before);              \
		EXPECT(work_group_scan_inclusive_##name(x), operation(before, x)); \
	}
#define add(a, b) ((a) + (b))

kernel void group_functions(global int *counts, global const ulong *in)
{
	int index = get_local_linear_id(), size = get_local_size(0) * get_local_size(1);
	global const ulong *values = in + get_group_id(0) * size;

	CHECK_SCANS(uint, add, add, 0)
	CHECK_SCANS(long, min, min, LONG_MAX)
	CHECK_SCANS(float, max, fmax, -INFINITY)
	EXPECT(work_group_broadcast(values[index], 2, 5), values[17]);
	EXPECT(work_group_all(index + 2), 1);
	EXPECT(work_group_all(index), 0);
	EXPECT(work_group_any(index == 20 ? -4 : 0), 1);
	EXPECT(work_group_any(0), 0);
	atomic_inc(counts);
}

global int program_values[] = { 7, 8 };

kernel void generic_pointers(global int *counts, global const ulong *in)
{
	local int local_values[21];
	int index = get_local_linear_id(), choice = in[index] % 4, private_values[] = { 0, index };
	int *pointers[] = { program_values, local_values, private_values, 0 };
	int *pointer = pointers[choice];

	local_values[index] = 100 + index;
	work_group_barrier(CLK_LOCAL_MEM_FENCE);
	EXPECT(pointer ? pointer[1] : -1, choice == 0 ? 8 : choice == 1 ? 101 : choice == 2 ? index : -1);
	EXPECT(to_global(pointer) != 0, choice == 0);
	EXPECT(to_local(pointer) != 0, choice == 1);
	EXPECT(to_private(pointer) != 0, choice == 2);
	atomic_fetch_add((global atomic_int *)counts, 1);
}
