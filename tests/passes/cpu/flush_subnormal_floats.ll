; PASS: backends.cpu.passes.arithmetic.flush_subnormal_floats(module)

; CHECK-LABEL: @quotient
; CHECK: bitcast float %x to i32
; CHECK: [[EXACT:%.*]] = fdiv float %t
; CHECK-NEXT: bitcast float [[EXACT]] to i32
; CHECK: %y = bitcast i32 {{.*}} to float
define float @quotient(float %x) {
  %y = fdiv float %x, %x
  ret float %y
}

; Nothing stands between a product and the sum that it may fuse with.
; CHECK-LABEL: @fused
; CHECK: %product = fmul contract
; CHECK-NOT: bitcast float %product
; CHECK: fadd contract float %product,
define float @fused(float %x) {
  %product = fmul contract float %x, %x
  %sum = fadd contract float %product, %x
  ret float %sum
}

; CHECK-LABEL: @doubles
; CHECK: %y = fmul double %x, %x
define double @doubles(double %x) {
  %y = fmul double %x, %x
  ret double %y
}
