; PASS: backends.cpu.passes.accesses.tolerate_misalignment(module)

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; CHECK: load <4 x float>, ptr %p, align 1
; CHECK: load i64, ptr %p, align 8
; CHECK: load atomic i128, ptr %p monotonic, align 16
; CHECK: call void @llvm.memcpy.p0.p0.i64(ptr align 1 %p, ptr align 4 %p,
define void @f(ptr %p) {
  %vector = load <4 x float>, ptr %p, align 16
  %word = load i64, ptr %p, align 8
  %atomic = load atomic i128, ptr %p monotonic, align 16
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %p, ptr align 4 %p, i64 16, i1 false)
  ret void
}
