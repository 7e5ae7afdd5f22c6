; PASS: passes.cuda_arithmetic.clamp_conversions(module)

; CHECK-LABEL: @vector
; CHECK: call <4 x i32> @llvm.fptosi.sat.v4i32.v4f32(<4 x float> %x)
; CHECK-NOT: = fptosi
define <4 x i32> @vector(<4 x float> %x) {
  %y = fptosi <4 x float> %x to <4 x i32>
  ret <4 x i32> %y
}

; A narrow integer wraps from 32 bits.
; CHECK-LABEL: @narrow
; CHECK: [[WIDE:%.*]] = call i32 @llvm.fptoui.sat.i32.bf16(bfloat %x)
; CHECK-NEXT: %y = trunc i32 [[WIDE]] to i8
define i8 @narrow(bfloat %x) {
  %y = fptoui bfloat %x to i8
  ret i8 %y
}
