; Builtins as a SPIR 1.2 producer names them. The test substitutes TRIPLE, SIZE_T and SIZE_CODE.
target triple = "TRIPLE"

@tile = internal addrspace(3) global [4 x i32] zeroinitializer, align 16

define spir_kernel void @k(ptr addrspace(1) %integers, ptr addrspace(1) %floats, ptr addrspace(1) %halves) {
  %events = alloca [2 x ptr], align 4
  %vectors = alloca [64 x <4 x i32>], align 16
  %whole = alloca <4 x float>, align 16
  %id = call spir_func SIZE_T @_Z13get_global_idj(i32 0)

  ; integers[4..7] = integers[0..3], through local memory
  %event = call spir_func ptr @_Z21async_work_group_copyPU3AS3Dv4_iPKU3AS1S_SIZE_CODE9ocl_event(ptr addrspace(3) @tile, ptr addrspace(1) %integers, SIZE_T 1, ptr null)
  %second = getelementptr [2 x ptr], ptr %events, SIZE_T 0, SIZE_T 1
  store ptr %event, ptr %second, align 4
  call spir_func void @_Z17wait_group_eventsiP9ocl_event(i32 1, ptr %second)
  %copy = call spir_func <4 x i32> @_Z6vload4SIZE_CODEPKU3AS3i(SIZE_T %id, ptr addrspace(3) @tile)
  call spir_func void @_Z7vstore4Dv4_iSIZE_CODEPU3AS1i(<4 x i32> %copy, SIZE_T 1, ptr addrspace(1) %integers)

  ; integers[12..15] = the same, stored by a builtin and loaded with LLVM 3.2's TBAA
  call spir_func void @_Z7vstore4Dv4_iSIZE_CODEPi(<4 x i32> %copy, SIZE_T %id, ptr %vectors)
  %vector = getelementptr <4 x i32>, ptr %vectors, SIZE_T %id
  %stored = load <4 x i32>, ptr %vector, !tbaa !3
  call spir_func void @_Z7vstore4Dv4_iSIZE_CODEPU3AS1i(<4 x i32> %stored, SIZE_T 3, ptr addrspace(1) %integers)

  ; integers[0] += 100, addressed with a negative index
  %fifth = getelementptr i32, ptr addrspace(1) %integers, SIZE_T 4
  %back = sub SIZE_T %id, 4
  %first = getelementptr i32, ptr addrspace(1) %fifth, SIZE_T %back
  call spir_func i32 @_Z10atomic_addPVU3AS1ii(ptr addrspace(1) %first, i32 100)

  ; integers[8] = add_sat((char3)(100, -100, 1), the same).yx
  %chars = call spir_func <3 x i8> @_Z7add_satDv3_cS_(<3 x i8> <i8 100, i8 -100, i8 1>, <3 x i8> <i8 100, i8 -100, i8 1>)
  %pair = shufflevector <3 x i8> %chars, <3 x i8> poison, <2 x i32> <i32 1, i32 0>
  %ninth = getelementptr i32, ptr addrspace(1) %integers, SIZE_T 8
  store <2 x i8> %pair, ptr addrspace(1) %ninth

  ; floats[0..7] = fabs(floats[0..7])
  %eight = call spir_func <8 x float> @_Z6vload8SIZE_CODEPKU3AS1f(SIZE_T 0, ptr addrspace(1) %floats)
  %magnitudes = call spir_func <8 x float> @_Z4fabsDv8_f(<8 x float> %eight)
  call spir_func void @_Z7vstore8Dv8_fSIZE_CODEPU3AS1f(<8 x float> %magnitudes, SIZE_T 0, ptr addrspace(1) %floats)

  ; floats[8..9] = half_sqrt(floats[0..1])
  %two = shufflevector <8 x float> %magnitudes, <8 x float> poison, <2 x i32> <i32 0, i32 1>
  %roots = call spir_func <2 x float> @_Z9half_sqrtDv2_f(<2 x float> %two)
  call spir_func void @_Z7vstore2Dv2_fSIZE_CODEPU3AS1f(<2 x float> %roots, SIZE_T 4, ptr addrspace(1) %floats)

  ; halves[0..2] = floor(floats[4..6]), which fract() stores in private memory
  %four = shufflevector <8 x float> %magnitudes, <8 x float> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  call spir_func <4 x float> @_Z5fractDv4_fPS_(<4 x float> %four, ptr %whole)
  %three = load <3 x float>, ptr %whole
  call spir_func void @_Z13vstorea_half3Dv3_fSIZE_CODEPU3AS1Dh(<3 x float> %three, SIZE_T 0, ptr addrspace(1) %halves)
  ret void
}

declare spir_func SIZE_T @_Z13get_global_idj(i32)
declare spir_func ptr @_Z21async_work_group_copyPU3AS3Dv4_iPKU3AS1S_SIZE_CODE9ocl_event(ptr addrspace(3), ptr addrspace(1), SIZE_T, ptr)
declare spir_func void @_Z17wait_group_eventsiP9ocl_event(i32, ptr)
declare spir_func <4 x i32> @_Z6vload4SIZE_CODEPKU3AS3i(SIZE_T, ptr addrspace(3))
declare spir_func void @_Z7vstore4Dv4_iSIZE_CODEPU3AS1i(<4 x i32>, SIZE_T, ptr addrspace(1))
declare spir_func void @_Z7vstore4Dv4_iSIZE_CODEPi(<4 x i32>, SIZE_T, ptr)
declare spir_func i32 @_Z10atomic_addPVU3AS1ii(ptr addrspace(1), i32)
declare spir_func <3 x i8> @_Z7add_satDv3_cS_(<3 x i8>, <3 x i8>)
declare spir_func <8 x float> @_Z6vload8SIZE_CODEPKU3AS1f(SIZE_T, ptr addrspace(1))
declare spir_func <8 x float> @_Z4fabsDv8_f(<8 x float>)
declare spir_func void @_Z7vstore8Dv8_fSIZE_CODEPU3AS1f(<8 x float>, SIZE_T, ptr addrspace(1))
declare spir_func <2 x float> @_Z9half_sqrtDv2_f(<2 x float>)
declare spir_func void @_Z7vstore2Dv2_fSIZE_CODEPU3AS1f(<2 x float>, SIZE_T, ptr addrspace(1))
declare spir_func <4 x float> @_Z5fractDv4_fPS_(<4 x float>, ptr)
declare spir_func void @_Z13vstorea_half3Dv3_fSIZE_CODEPU3AS1Dh(<3 x float>, SIZE_T, ptr addrspace(1))

!opencl.kernels = !{!0}
!0 = !{ptr @k, !1, !2}
!1 = !{!"kernel_arg_addr_space", i32 1, i32 1, i32 1}
!2 = !{!"kernel_arg_type", !"int*", !"float*", !"half*"}
!3 = !{!"omnipotent char", !4}
!4 = !{!"Simple C/C++ TBAA"}
