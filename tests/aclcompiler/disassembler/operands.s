// Each kind of operand and modifier of gfx6 and gfx7, written as the disassembler must list it.

// Labels are named after their addresses.
.L0:
s_cbranch_scc0 .L10
s_cbranch_execnz .L0
s_mov_b32 s0, 0x12345678
.L10:
s_cbranch_i_fork s[2:3], .L10
// Targets before the code, within an instruction, and after the code.
s_branch -100
s_branch -4
s_branch 30000

// Registers
s_mov_b32 s103, m0
s_mov_b64 s[102:103], exec
s_add_u32 vcc_lo, vcc_hi, exec_lo
s_add_u32 exec_hi, tba_lo, tma_hi
s_and_b64 vcc, tba, tma
s_and_b64 ttmp[10:11], ttmp[0:1], s[4:5]
s_cselect_b32 ttmp11, src_vccz, src_execz
s_mov_b32 s1, src_scc
v_mov_b32_e32 v255, src_lds_direct
v_cvt_f64_f32_e32 v[254:255], v3

// Constants
s_add_i32 s1, 0, 64
s_add_i32 s1, -1, -16
s_add_i32 s1, 0x41, s2
s_add_i32 s1, s2, 0xffffffef
s_cmp_eq_u32 0.5, -0.5
s_cmp_eq_u32 1.0, -1.0
s_cmp_eq_u32 2.0, -2.0
s_cmp_eq_u32 4.0, -4.0
s_cmp_eq_u32 s7, 0x100
s_add_u32 s4, s4, lit(0x0)
s_addc_u32 s5, s5, lit(0xffffffff)
s_mov_b64 s[0:1], 0xffff
v_mul_f32_e32 v0, lit(0x3f800000), v1
v_cmp_lt_f64_e32 vcc, 0x40140000, v[2:3]
v_cvt_f32_f16_e32 v1, 0x3c01
v_madmk_f32 v1, v2, 0x41200000, v3
v_madak_f32 v1, v2, v3, 0x0
s_movk_i32 s3, 0xfffe

// Scalar control and memory
s_nop 7
s_waitcnt vmcnt(3)
s_waitcnt expcnt(2)
s_waitcnt lgkmcnt(9)
s_waitcnt vmcnt(0) lgkmcnt(0)
s_waitcnt vmcnt(15) expcnt(7) lgkmcnt(15)
s_getreg_b32 s2, hwreg(HW_REG_HW_ID)
s_getreg_b32 s2, hwreg(50, 31, 1)
s_setreg_b32 hwreg(HW_REG_MODE, 4, 2), s9
s_setreg_imm32_b32 hwreg(HW_REG_TRAPSTS, 0, 9), 0x3
s_sendmsg sendmsg(MSG_INTERRUPT)
s_sendmsg 0x22
s_load_dwordx16 s[16:31], s[2:3], 0xff
s_buffer_load_dwordx2 vcc, s[8:11], s5
s_memtime s[6:7]

// Vector ALU
v_add_i32_e32 v1, vcc, s2, v3
v_add_i32_e64 v1, s[8:9], v2, s3
v_subb_u32_e32 v1, vcc, v2, v3, vcc
v_addc_u32_e64 v1, s[14:15], v2, 0, s[6:7]
v_cndmask_b32_e32 v1, v2, v3, vcc
v_cndmask_b32_e64 v1, -v2, |v3|, s[4:5]
v_cmp_class_f64_e64 s[4:5], -|v[2:3]|, v7
v_mad_f32 v1, -v2, |v3|, -|s4| clamp mul:2
v_fma_f64 v[0:1], |v[2:3]|, neg(1.0), -|2.0| mul:4
v_rcp_f32_e64 v1, v2 div:2
v_div_scale_f32 v1, vcc, -v2, v3, -v4
v_readfirstlane_b32 s5, v6
v_readlane_b32 s5, v6, m0
v_writelane_b32 v5, s6, 63
v_nop
v_nop_e64

// Data share and vector memory
ds_read_b64 v[1:2], v3 offset:65535
ds_write2_b32 v1, v2, v3 offset0:4 offset1:255
ds_read2st64_b64 v[4:7], v1 offset1:1 gds
ds_cmpst_rtn_b32 v1, v2, v3, v4
buffer_load_dword v1, off, s[4:7], s3 offset:4095
buffer_load_dwordx4 v[1:4], v5, s[8:11], 0 offen glc
buffer_store_byte v1, v5, ttmp[4:7], m0 idxen slc
buffer_load_format_xy v[1:2], v[5:6], s[8:11], 0 idxen offen offset:8
buffer_atomic_cmpswap v[1:2], v[5:6], s[8:11], 0 addr64 glc
buffer_load_dword v5, s[8:11], s3 offen lds
buffer_load_dword v[1:2], off, s[8:11], s3 tfe
tbuffer_load_format_x v1, v2, s[4:7], 0 format:[BUF_DATA_FORMAT_32,BUF_NUM_FORMAT_FLOAT] offen
tbuffer_store_format_xy v[1:2], off, s[4:7], s1 format:[BUF_DATA_FORMAT_INVALID,BUF_NUM_FORMAT_UNORM] offset:4 glc slc
image_load v[1:3], v4, s[8:15] dmask:0xb unorm glc da
image_store v1, v4, s[8:15] dmask:0x4 slc r128
image_sample v[1:5], v6, s[8:15], s[20:23] dmask:0xf tfe
image_gather4_lz v[1:4], v6, s[8:15], s[20:23] dmask:0x2 lwe

// Graphics
v_interp_p1_f32 v1, v2, attr31.w
v_interp_mov_f32 v1, p0, attr2.y
exp mrt3 v1, off, v3, v4 done vm
exp param31 v1, v1, v2, v2 compr
exp null off, off, off, off
s_endpgm
