; PASS: passes.portable.forget_target(module)
; PASS: passes.portable.mark_kernels(module, ["k"], "amdgpu_kernel")
; PASS: passes.portable.approximate_quotients_and_roots(module)
; PASS: passes.portable.define_indices(module, lambda index, axis: passes.portable.Snippet(f"%value = call i32 @{index}_{axis}()", f"i32 @{index}_{axis}()"))
; PASS: passes.portable.define_barrier(module, passes.portable.Snippet("call void @wait()", "void @wait()"))

; CHECK-NOT: target triple
target triple = "nvptx64-nvidia-cuda"

; CHECK: define internal i32 @gpu.block_id.y()
; CHECK: %value = call i32 @block_id_y()
declare i32 @gpu.block_id.y()
; CHECK: define internal void @gpu.barrier()
; CHECK: call void @wait()
declare void @gpu.barrier()
declare float @llvm.sqrt.f32(float)

; CHECK: define amdgpu_kernel void @k(
; CHECK: fdiv afn arcp float
; CHECK: call afn arcp float @llvm.sqrt.f32
; CHECK: fmul float
; CHECK-NOT: target-cpu
define internal void @k(float %x) "gpu-kernel" "target-cpu"="sm_70" {
  %y = fdiv float 1.0, %x
  %z = call float @llvm.sqrt.f32(float %y)
  %w = fmul float %z, %z
  ret void
}
