/* cm_wait_for_listener PID: waits until the fabric has a listener. Fails if process PID ends. */
#include "soft/cm/listeners.h"
#include "soft/shm/directory.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	char directory[SOFT_PATH_SIZE];

	if (argc != 2 || soft_directory_get_path(directory))
		return 2;
	while (!kill(strtol(argv[1], nullptr, 10), 0) || errno == EPERM) {
		struct cm_listener *listeners;
		size_t count;
		int err = cm_list_listeners(directory, &listeners, &count);

		free(listeners);
		if (err || count)
			return err;
		usleep(10'000);
	}
	return 1;
}
