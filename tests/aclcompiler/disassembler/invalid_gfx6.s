// Words that are not gfx6 instructions, and must be listed as data.

// A reserved encoding
.long 0xfc000000
// SOP1 opcode 0, which is unassigned
.long 0xbe800000
// s_mov_b32 from the reserved source 209, and from gfx7's flat_scratch_lo
.long 0xbe8003d1
.long 0xbe800368
// s_mov_b64 from m0, and from s[103:104]
.long 0xbe80047c
.long 0xbe800467
// s_load_dword with gfx7's literal offset
.long 0xc00000ff
// gfx7's flat_load_dword. Its second word alone would be a v_cndmask_b32.
.long 0xdc300000
.long 0x1000002
// v_mov_b32_e64 with a literal, and v_madmk_f32 in the VOP3 encoding
.long 0xd3020000
.long 0xff
.long 0xd2400000
.long 0x0
s_endpgm
// s_mov_b32 without the whole of its literal
.long 0xbe8003ff
.byte 0x1
.byte 0x2
