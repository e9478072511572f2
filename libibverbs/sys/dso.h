/* Lookup of loaded shared objects by address. */
#ifndef SYS_DSO_H
#define SYS_DSO_H

/* Returns the load path of the shared object that contains `address`, or else the program name. */
const char *dso_find_path(const void *address);

#endif
