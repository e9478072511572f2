/* Linked into the worker of a coverage build. It leaves by _exit, which would lose the counts. */
#include <stdlib.h>

void __gcov_dump(void);
void __wrap__exit(int status);

void __wrap__exit(int status)
{
	__gcov_dump();
	_Exit(status);
}
