// The operands and modifiers that gfx7 added, written as the disassembler must list them.
s_load_dword s1, s[2:3], 0x12345
s_mov_b64 flat_scratch, s[2:3]
s_add_u32 flat_scratch_lo, flat_scratch_hi, s1
flat_load_dwordx3 v[1:3], v[4:5] glc slc
flat_store_short v[4:5], v1
flat_atomic_add v[4:5], v1
flat_atomic_cmpswap_x2 v[8:9], v[4:5], v[10:13] glc
v_mad_u64_u32 v[0:1], s[2:3], v4, v5, v[6:7]
// A branch to the end of the code.
s_branch .L3C
.L3C:
