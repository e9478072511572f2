/* process_conformance [PATTERN]: tests $VERBS_DEVICE with several processes. */
#include "groups.h"
#include "qp_pair.h"

int main(int argc, char **argv)
{
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return (run_isolation_tests() | run_unmapping_tests() | run_host_process_tests()) != 0;
}
