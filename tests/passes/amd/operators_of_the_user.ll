; PASS: backends.amd.passes.arithmetic.clamp_shifts(module)
; PASS: backends.amd.passes.arithmetic.approximate_quotients(module)

; CHECK-LABEL: @_ZN4user1fEifd
; CHECK: %shifted = select
; CHECK: %quotient = fdiv afn float
; CHECK: %exact = fdiv double
define void @_ZN4user1fEifd(i32 %n, float %x, double %d) {
  %shifted = shl i32 1, %n
  %quotient = fdiv float 1.0, %x
  %exact = fdiv double 1.0, %d
  ret void
}

; CHECK-LABEL: @_ZN14gpu_build_math1fEif
; CHECK: %shifted = shl
; CHECK: %quotient = fdiv float
define void @_ZN14gpu_build_math1fEif(i32 %n, float %x) {
  %shifted = shl i32 1, %n
  %quotient = fdiv float 1.0, %x
  ret void
}
