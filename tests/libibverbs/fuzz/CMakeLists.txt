# These parsers are not exported, so the fuzzers compile their sources directly.
set(sources discover discover_netlink discover_sysfs gid_sysfs netlink pkey route sysfs)
list(TRANSFORM sources REPLACE .+ ${PROJECT_SOURCE_DIR}/libibverbs/sys/\\0.c)
add_library(verbs_parsers STATIC EXCLUDE_FROM_ALL ${sources})
target_include_directories(verbs_parsers PUBLIC
	${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/libibverbs)

foreach(source netlink sysfs)
	understudy_add_fuzzer(fuzz_verbs_${source} SOURCES ../../fuzz/verbs_${source}.c
		LIBRARIES verbs_parsers
		SEEDS ${PROJECT_SOURCE_DIR}/tests/fuzz/seeds/verbs-${source} RUNS 3000)
endforeach()
