/* The AMDIL tokens that the CAL programs of AMD's 2012 drivers have beside their machine code. */
#ifndef BIF_CAL_H
#define BIF_CAL_H

#include "bif/bif.h"

constexpr int CAL_COMMENT_TOKEN = 15;

/* The tokens of `kernel`, or of the first kernel if that is empty. The span may be null. */
struct span cal_find_tokens(const struct bif *bif, struct span kernel);

/* Copies the tokens of each kernel that has no other AMDIL to a SYMBOL_AMDIL_BINARY. */
acl_error cal_store_tokens(struct bif *bif);

/* Appends the tokens of one AMDIL comment. */
void cal_add_comment_tokens(struct buffer *tokens, struct span comment);

/* Appends the constant buffers that `bif` has in .rodata, as the comments of AMD's compiler. */
void cal_add_constant_data(const struct bif *bif, bool as_tokens, struct buffer *program);

#endif
