foreach(name names marshal sysfs versions)
	understudy_add_cmocka_test(verbs_${name} SOURCES ${name}.c LIBRARIES ibverbs LABELS unit)
endforeach()

# Emulating an old kernel makes fork protection necessary on any machine.
understudy_add_cmocka_test(verbs_fork SOURCES fork.c ../fixture/old_kernel.c
	LIBRARIES ibverbs failing_malloc LABELS unit tsan)
understudy_add_test(verbs_fork_huge_pages COMMAND rdma-vm --
	sh -c "echo 8 >/proc/sys/vm/nr_hugepages && verbs_fork huge")
