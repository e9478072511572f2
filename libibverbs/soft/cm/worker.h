/* The thread that processes peers' messages and deaths, and timers, while the program does not. */
#ifndef SOFT_CM_WORKER_H
#define SOFT_CM_WORKER_H

/* Starts the thread, which claims a process slot. Needs the lock. */
int cm_worker_start(void);

/* Wakes the thread if a command has given it an earlier deadline. Needs the lock. */
void cm_worker_update_deadline(void);

#endif
