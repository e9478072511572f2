/* PACK_SUFFIX after a struct removes its padding. cl_packoff.h undefines the macro. */
#ifndef PACK_SUFFIX
#define PACK_SUFFIX __attribute__((packed))
#endif
