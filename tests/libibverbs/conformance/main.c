/*
 * conformance [PATTERN]: tests $VERBS_DEVICE against the requirements of IBTA volume 1.
 * Section numbers in this directory refer to that volume.
 */
#include "groups.h"
#include "qp_pair.h"

int main(int argc, char **argv)
{
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return (run_transfer_tests() | run_error_tests() | run_state_tests() |
		run_datagram_tests() | run_queue_tests() | run_window_tests() |
		run_extended_tests()) != 0;
}
