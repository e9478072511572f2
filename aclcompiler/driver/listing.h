/* A kernel's machine code as text, in the format that AMD's analysers parse. */
#ifndef DRIVER_LISTING_H
#define DRIVER_LISTING_H

#include "driver/session.h"

/* Stores the listing as the kernel's SYMBOL_LISTING. `kernel` is an undecorated name. */
acl_error listing_store(struct session *session, struct bif *bif, struct span kernel);

#endif
