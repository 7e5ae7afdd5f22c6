; PASS: passes.cuda_arithmetic.clamp_shifts(module, module.definitions())

; CHECK-LABEL: @by_a_variable
; CHECK: [[FITS:%.*]] = icmp ule i32 %n, 31
; CHECK-NEXT: [[SHIFTED:%.*]] = shl i32 %x, %n
; CHECK-NEXT: %y = select i1 [[FITS]], i32 [[SHIFTED]], i32 zeroinitializer
define i32 @by_a_variable(i32 %x, i32 %n) {
  %y = shl nuw i32 %x, %n
  ret i32 %y
}

; CHECK-LABEL: @keeps_the_sign
; CHECK: [[SIGN:%.*]] = ashr <2 x i64> %x, splat (i64 63)
; CHECK-NEXT: %y = select <2 x i1> {{.*}}, <2 x i64> [[SIGN]]
define <2 x i64> @keeps_the_sign(<2 x i64> %x, <2 x i64> %n) {
  %y = ashr <2 x i64> %x, %n
  ret <2 x i64> %y
}

; CHECK-LABEL: @by_a_constant
; CHECK: %y = lshr exact i32 %x, 31
; CHECK: %z = select
define i32 @by_a_constant(i32 %x) {
  %y = lshr exact i32 %x, 31
  %z = lshr i32 %y, 32
  ret i32 %z
}
