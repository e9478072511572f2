/* OpenCL C's printf, as compiled kernels call it. */
#ifndef JIT_PRINTF_H
#define JIT_PRINTF_H

/*
 * `values` holds each argument as a uint32_t size and that many bytes, unpadded, then a size of 0.
 * The text is written to stdout with one call. Returns 0, or -1 with nothing printed.
 */
int jit_printf(const char *format, const char *values);

#endif
