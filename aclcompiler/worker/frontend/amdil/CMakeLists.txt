# The readers and writers, which the fuzzer links without LLVM.
add_library(acl_amdil_syntax STATIC program.c text_parser.c text_printer.c tokens.c)
target_compile_options(acl_amdil_syntax PRIVATE -Wmissing-prototypes)
target_link_libraries(acl_amdil_syntax PUBLIC acl_core)

target_sources(amdocl-worker PRIVATE amdil.c arguments.c arithmetic.c constant_data.c control_flow.c
	double_precision.c memory.c registers.c)
target_link_libraries(amdocl-worker PRIVATE acl_amdil_syntax)
