# Code that both `understudy` and `aclc` link. It depends only on libc.
add_library(tools_common STATIC table.c)
target_include_directories(tools_common PUBLIC ${PROJECT_SOURCE_DIR}/tools
	PRIVATE ${PROJECT_SOURCE_DIR}/include)
