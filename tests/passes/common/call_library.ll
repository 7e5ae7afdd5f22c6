; PASS: passes.math_calls.call_library(module, lambda name, bits: f"lib_{name}{bits}")

declare <2 x half> @llvm.sin.v2f16(<2 x half>)
declare double @erf(double)
declare float @sqrtf(float)
declare float @llvm.fabs.f32(float)

define float @cosf(float %x) {
  ret float %x
}

; CHECK-LABEL: @f(
; CHECK-COUNT-2: call float @lib_sin32(
; CHECK: %sines = insertelement <2 x half>
; CHECK: call double @lib_erf64(
; CHECK: call float @llvm.sqrt.f32(
; CHECK: call float @lib_fmod32(
; CHECK: %own = call float @cosf(
; CHECK: %exact = call float @llvm.fabs.f32(
define void @f(<2 x half> %v, double %d, float %x) {
  %sines = call <2 x half> @llvm.sin.v2f16(<2 x half> %v)
  %error = call double @erf(double %d)
  %root = call float @sqrtf(float %x)
  %rest = frem float %x, 2.0
  %own = call float @cosf(float %x)
  %exact = call float @llvm.fabs.f32(float %x)
  ret void
}
