; PASS: frontends.cuda.passes.conversions.restore_plain_conversions(module)

declare i8 @llvm.fptoui.sat.i8.f32(float)

; CHECK: %y = fptoui float %x to i8
define i8 @f(float %x) {
  %y = call i8 @llvm.fptoui.sat.i8.f32(float %x)
  ret i8 %y
}
