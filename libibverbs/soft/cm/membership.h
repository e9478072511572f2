/* This process's membership of the fabric, from its first channel until it exits. */
#ifndef SOFT_CM_MEMBERSHIP_H
#define SOFT_CM_MEMBERSHIP_H

/* Initializes cm_manager, unless that is done. Needs the lock. */
int cm_join_fabric(void);

#endif
