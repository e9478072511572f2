add_library(acl_disassembler STATIC
	decode.c disassembler.c encodings.c format.c immediates.c listing_line.c registers.c
	memory_opcodes.c scalar_opcodes.c vector_opcodes.c)
target_compile_options(acl_disassembler PRIVATE -Wmissing-prototypes -fno-semantic-interposition)
target_link_libraries(acl_disassembler PUBLIC acl_core)
target_link_libraries(amdocl-compiler PRIVATE acl_disassembler)
