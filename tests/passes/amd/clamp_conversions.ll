; PASS: backends.amd.passes.arithmetic.clamp_conversions(module)

; CHECK-LABEL: @scalar
; CHECK: [[FOLDED:%.*]] = call i32 @llvm.fptosi.sat.i32.f32(float %x)
; CHECK: [[HIDDEN:%.*]] = call float asm "", "=v,0"(float %x)
; CHECK: fptosi float [[HIDDEN]] to i32
; CHECK: select i1 {{.*}}, i32 [[FOLDED]],
; CHECK: %y = trunc i32 {{.*}} to i16
define i16 @scalar(float %x) {
  %y = fptosi float %x to i16
  ret i16 %y
}

; CHECK-LABEL: @vector
; CHECK: call <2 x i32> @llvm.fptoui.sat.v2i32.v2f32
; CHECK-NOT: = fptoui
define <2 x i32> @vector(<2 x float> %x) {
  %y = fptoui <2 x float> %x to <2 x i32>
  ret <2 x i32> %y
}

; CHECK-LABEL: @__ocml_own
; CHECK: %y = fptosi float %x to i32
define i32 @__ocml_own(float %x) {
  %y = fptosi float %x to i32
  ret i32 %y
}
