/* Prints the immediate fields that have a symbolic syntax. */
#ifndef DISASSEMBLER_IMMEDIATES_H
#define DISASSEMBLER_IMMEDIATES_H

#include <stdint.h>

#include "internal/text.h"

/* Each appends the text for the SIMM16 field of s_waitcnt, s_getreg or s_setreg, or s_sendmsg. */
void gcn_append_waitcnt(struct text *text, uint32_t value);
void gcn_append_hwreg(struct text *text, uint32_t value);
void gcn_append_message(struct text *text, uint32_t value);

/* `value` is MTBUF's NFMT and DFMT fields, as they are adjacent in the instruction. */
void gcn_append_buffer_format(struct text *text, uint32_t value);

/* Returns false if `value` is a reserved TGT of the EXP encoding. */
bool gcn_append_export_target(struct text *text, uint32_t value);

#endif
