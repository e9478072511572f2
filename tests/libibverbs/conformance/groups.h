/* One test group per source file. Each function returns the number of failed tests. */
#ifndef TESTS_CONFORMANCE_GROUPS_H
#define TESTS_CONFORMANCE_GROUPS_H

int run_transfer_tests(void);
int run_error_tests(void);
int run_state_tests(void);
int run_datagram_tests(void);
int run_queue_tests(void);
int run_window_tests(void);
int run_extended_tests(void);
int run_isolation_tests(void);
int run_unmapping_tests(void);
int run_host_process_tests(void);

#endif
