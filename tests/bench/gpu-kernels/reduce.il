; reduce.cl, in the style of AMD's compiler.
il_cs_2_0
dcl_cb cb0[15]
dcl_cb cb1[3]
dcl_literal l0, 2, 1, 0, 0
dcl_max_thread_per_group 256
dcl_lds_id(1) 32768
dcl_typeless_uav_id(10)_stride(4)_length(4)_access(read_write)
dcl_typeless_uav_id(11)_stride(4)_length(4)_access(read_write)
;ARGSTART:__OpenCL_reduce_kernel
;pointer:in:i32:1:1:0:uav:10:4:RO:0:0
;constarg:0:in
;pointer:total:i32:1:1:16:uav:11:4:RW:0:0
;pointer:part:i32:1:1:32:hl:1:4:RW:0:0
;ARGEND:__OpenCL_reduce_kernel
imad r0.x___, vThreadGrpId0.x, cb0[1].x, vTidInGrp0.x
iadd r0.x___, r0.x, cb0[6].x
mov r0._y__, vTidInGrp0.x
ishl r0.xy__, r0, l0.x
iadd r0.x___, cb1[0].x, r0.x
iadd r0._y__, cb1[2].x, r0.y
uav_raw_load_id(10)_cached r1.x___, r0.x
lds_store_id(1) r0.y, r1.x
mov r0.__z_, cb0[1].x
whileloop
	ushr r0.__z_, r0.z, l0.y
	break_logicalz r0.z
	fence_threads_lds
	ult r1.x___, vTidInGrp0.x, r0.z
	if_logicalnz r1.x
		ishl r1.x___, r0.z, l0.x
		iadd r1.x___, r0.y, r1.x
		lds_load_id(1) r1.x___, r1.x
		lds_load_id(1) r2.x___, r0.y
		iadd r1.x___, r2.x, r1.x
		lds_store_id(1) r0.y, r1.x
	endif
endloop
if_logicalz vTidInGrp0.x
	lds_load_id(1) r1.x___, cb1[2].x
	uav_add_id(11) cb1[1].x, r1.x
endif
end
