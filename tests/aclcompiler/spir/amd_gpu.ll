; The layout of the IR in a GPU binary from AMD's 2015 driver, for this program:
;   typedef short offset_t;
;   __attribute__((reqd_work_group_size(2, 1, 1)))
;   kernel void k(global int *restrict out, const global uint *in, offset_t offset)
;   { out[get_global_id(0)] = in[get_global_id(0)] + offset; }
;   kernel void copy(write_only image2d_t picture, sampler_t mode) {}
target datalayout = "e-p:32:32:32-i64:64:64-v96:128:128-n32"
target triple = "amdil-pc-unknown-amdopencl"

@out = internal addrspace(2) constant [4 x i8] c"out\00"
@in = internal addrspace(2) constant [3 x i8] c"in\00"
@offset = internal addrspace(2) constant [7 x i8] c"offset\00"
@picture = internal addrspace(2) constant [8 x i8] c"picture\00"
@mode = internal addrspace(2) constant [5 x i8] c"mode\00"
@int = internal addrspace(2) constant [5 x i8] c"int*\00"
@uint = internal addrspace(2) constant [6 x i8] c"uint*\00"
@offset_t = internal addrspace(2) constant [9 x i8] c"offset_t\00"
@image2d_t = internal addrspace(2) constant [10 x i8] c"image2d_t\00"
@sampler_t = internal addrspace(2) constant [10 x i8] c"sampler_t\00"
@sgv = internal addrspace(2) constant [9 x i8] c"RWG2,1,1\00"
@sgv1 = internal addrspace(2) constant [1 x i8] zeroinitializer
@lvgv = internal constant [0 x ptr] zeroinitializer

@llvm.argtypename.annotations.__OpenCL_k_kernel = global [3 x ptr] [
  ptr inttoptr (i64 ptrtoint (ptr addrspace(2) @int to i64) to ptr),
  ptr inttoptr (i64 ptrtoint (ptr addrspace(2) @uint to i64) to ptr),
  ptr inttoptr (i64 ptrtoint (ptr addrspace(2) @offset_t to i64) to ptr)], section "llvm.metadata"
@llvm.signedOrSignedpointee.annotations.__OpenCL_k_kernel = global [2 x ptr addrspace(2)] [ptr addrspace(2) @out, ptr addrspace(2) @offset], section "llvm.metadata"
@llvm.restrictpointer.annotations.__OpenCL_k_kernel = global [1 x ptr addrspace(2)] [ptr addrspace(2) @out], section "llvm.metadata"
@llvm.argtypeconst.annotations.__OpenCL_k_kernel = global [1 x ptr addrspace(2)] [ptr addrspace(2) @in], section "llvm.metadata"
@llvm.argtypename.annotations.__OpenCL_copy_kernel = global [2 x ptr addrspace(2)] [ptr addrspace(2) @image2d_t, ptr addrspace(2) @sampler_t], section "llvm.metadata"
@llvm.image.annotations.__OpenCL_copy_kernel = global [1 x <{ ptr addrspace(2), i32 }>] [<{ ptr addrspace(2), i32 }> <{ ptr addrspace(2) @picture, i32 2 }>], section "llvm.metadata"
@llvm.sampler.annotations.__OpenCL_copy_kernel = global [1 x ptr addrspace(2)] [ptr addrspace(2) @mode], section "llvm.metadata"
%entry = type { ptr, ptr addrspace(2), ptr addrspace(2), ptr, ptr, i32 }
@llvm.global.annotations = appending global [2 x %entry] [
  %entry { ptr @__OpenCL_k_kernel, ptr addrspace(2) @sgv, ptr addrspace(2) @sgv1, ptr @lvgv, ptr @lvgv, i32 0 },
  %entry { ptr @__OpenCL_copy_kernel, ptr addrspace(2) @sgv1, ptr addrspace(2) @sgv1, ptr @lvgv, ptr @lvgv, i32 0 }], section "llvm.metadata"

define void @__OpenCL_k_kernel(ptr addrspace(1) noalias %out, ptr addrspace(1) %in, i16 signext %offset) {
  %id = call i32 @get_global_id(i32 0)
  %source = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %value = load i32, ptr addrspace(1) %source
  %wide = sext i16 %offset to i32
  %sum = add i32 %value, %wide
  %destination = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %destination
  ret void
}

define void @__OpenCL_copy_kernel(ptr addrspace(1) %picture, i32 %mode) {
  ret void
}

declare i32 @get_global_id(i32)
