target_sources(amdocl-compiler PRIVATE host_symbols.c image.c link.c printf.c)
target_link_libraries(amdocl-compiler PRIVATE m)
