; saxpy.cl, in the style of AMD's compiler.
il_cs_2_0
dcl_cb cb0[15]
dcl_cb cb1[3]
dcl_literal l0, 2, 0, 0, 0
dcl_max_thread_per_group 256
dcl_typeless_uav_id(10)_stride(4)_length(4)_access(read_write)
dcl_typeless_uav_id(11)_stride(4)_length(4)_access(read_write)
;ARGSTART:__OpenCL_saxpy_kernel
;pointer:y:float:1:1:0:uav:10:4:RW:0:0
;pointer:x:float:1:1:16:uav:11:4:RO:0:0
;constarg:1:x
;value:a:float:1:1:32
;ARGEND:__OpenCL_saxpy_kernel
imad r0.x___, vThreadGrpId0.x, cb0[1].x, vTidInGrp0.x
iadd r0.x___, r0.x, cb0[6].x
ishl r0.x___, r0.x, l0.x
iadd r0._y__, cb1[1].x, r0.x
iadd r0.x___, cb1[0].x, r0.x
uav_raw_load_id(10) r1.x___, r0.x
uav_raw_load_id(11)_cached r2.x___, r0.y
mad_ieee r1.x___, cb1[2].x, r2.x, r1.x
uav_raw_store_id(10) mem0.x___, r0.x, r1.x
end
