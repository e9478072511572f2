; The layout of the IR in an x86-64 binary from AMD's 2015 driver, for this program:
;   struct pair { int a, b; };
;   kernel void k(struct pair p, volatile global uint *out) { out[get_global_id(0)] = p.b; }
target datalayout = "e-p:64:64:64-i64:64:64-n32"
target triple = "x86_64-pc-linux-amdopencl"

%struct.pair = type { i32, i32 }
%descriptor = type <{ i32, i32, i32, ptr addrspace(2) }>

@p = internal addrspace(2) constant [2 x i8] c"p\00"
@pair = internal addrspace(2) constant [12 x i8] c"struct pair\00"
@out = internal addrspace(2) constant [4 x i8] c"out\00"
@uint = internal addrspace(2) constant [6 x i8] c"uint*\00"
@__OpenCL_k_metadata = global <{ i64, i64, [3 x i64], [3 x i64], [8 x %descriptor] }> <{
  i64 224, i64 0, [3 x i64] zeroinitializer, [3 x i64] zeroinitializer, [8 x %descriptor] [
    %descriptor <{ i32 40, i32 0, i32 0, ptr addrspace(2) @p }>,
    %descriptor <{ i32 3, i32 0, i32 0, ptr addrspace(2) @p }>,
    %descriptor <{ i32 3, i32 0, i32 0, ptr addrspace(2) @p }>,
    %descriptor <{ i32 0, i32 0, i32 0, ptr addrspace(2) @p }>,
    %descriptor <{ i32 0, i32 0, i32 0, ptr addrspace(2) @pair }>,
    %descriptor <{ i32 7, i32 3, i32 16, ptr addrspace(2) @out }>,
    %descriptor <{ i32 0, i32 0, i32 0, ptr addrspace(2) @uint }>,
    %descriptor zeroinitializer] }>

define void @__OpenCL_k_kernel(ptr byval(%struct.pair) %p, ptr addrspace(1) %out) alwaysinline {
  %id = call i64 @get_global_id(i32 0)
  %member = getelementptr %struct.pair, ptr %p, i32 0, i32 1
  %value = load i32, ptr %member
  %destination = getelementptr i32, ptr addrspace(1) %out, i64 %id
  store volatile i32 %value, ptr addrspace(1) %destination
  ret void
}

define void @__OpenCL_k_stub(ptr %arguments) {
  %second = getelementptr ptr addrspace(1), ptr %arguments, i32 1
  %out = load ptr addrspace(1), ptr %second
  call void @__OpenCL_k_kernel(ptr byval(%struct.pair) %arguments, ptr addrspace(1) %out)
  ret void
}

declare i64 @get_global_id(i32)
