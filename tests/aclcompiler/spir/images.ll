; images.cl as a SPIR 1.2 producer compiles it without optimisation. The test substitutes TRIPLE,
; SIZE_T and SIZE_WORDS.
target triple = "TRIPLE"

@linear = addrspace(2) constant i32 36, align 4

define spir_func <4 x i32> @sample(ptr addrspace(1) %image, i32 %sampler) {
  %sampler.addr = alloca i32, align 4
  store i32 %sampler, ptr %sampler.addr, align 4
  %loaded = load i32, ptr %sampler.addr, align 4
  %texel = call spir_func <4 x i32> @_Z11read_imagei11ocl_image2d11ocl_samplerDv2_f(ptr addrspace(1) %image, i32 %loaded, <2 x float> <float 1.0, float 2.0>)
  ret <4 x i32> %texel
}

define spir_kernel void @k(ptr addrspace(1) %input, i32 %sampler, ptr addrspace(1) %output) {
  %first = call spir_func <4 x i32> @sample(ptr addrspace(1) %input, i32 %sampler)
  %linear = load i32, ptr addrspace(2) @linear, align 4
  %second = call spir_func <4 x i32> @sample(ptr addrspace(1) %input, i32 %linear)
  %layers = call spir_func SIZE_T @_Z20get_image_array_size16ocl_image2darray(ptr addrspace(1) %output)
  %bytes = bitcast SIZE_T %layers to <SIZE_WORDS x i32>
  %layer = extractelement <SIZE_WORDS x i32> %bytes, i32 0
  %coordinates = insertelement <4 x i32> zeroinitializer, i32 %layer, i32 2
  %sum = add nsw <4 x i32> %first, %second
  call spir_func void @_Z12write_imagei16ocl_image2darrayDv4_iS_(ptr addrspace(1) %output, <4 x i32> %coordinates, <4 x i32> %sum)
  ret void
}

declare spir_func <4 x i32> @_Z11read_imagei11ocl_image2d11ocl_samplerDv2_f(ptr addrspace(1), i32, <2 x float>)
declare spir_func SIZE_T @_Z20get_image_array_size16ocl_image2darray(ptr addrspace(1))
declare spir_func void @_Z12write_imagei16ocl_image2darrayDv4_iS_(ptr addrspace(1), <4 x i32>, <4 x i32>)

!opencl.kernels = !{!0}
!0 = !{ptr @k, !1, !2, !3, !4}
!1 = !{!"kernel_arg_addr_space", i32 1, i32 0, i32 1}
!2 = !{!"kernel_arg_access_qual", !"read_only", !"none", !"write_only"}
!3 = !{!"kernel_arg_type", !"image2d_t", !"my_sampler", !"image2d_array_t"}
!4 = !{!"kernel_arg_base_type", !"image2d_t", !"sampler_t", !"image2d_array_t"}
