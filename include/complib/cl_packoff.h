/* Undoes cl_packon.h. */
#undef PACK_SUFFIX
