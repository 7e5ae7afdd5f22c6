; PASS: backends.amd.passes.legalization.expand_wide_saturations(module)

declare i128 @llvm.fptosi.sat.i128.f32(float)
declare i65 @llvm.fptoui.sat.i65.f32(float)
declare i64 @llvm.fptosi.sat.i64.f32(float)

; CHECK-LABEL: define void @f
define void @f(float %x) {
; CHECK: fptosi double [[X:%.*]] to i128
; CHECK-NEXT: fcmp uno double [[X]], 0.0
; CHECK-NEXT: select {{.*}}, i128 0,
; CHECK-NEXT: fcmp olt double [[X]], -170141183460469231731687303715884105728.0
; CHECK-NEXT: select {{.*}}, i128 -170141183460469231731687303715884105728,
; CHECK-NEXT: fcmp oge double [[X]], 170141183460469231731687303715884105728.0
; CHECK-NEXT: %signed = select {{.*}}, i128 170141183460469231731687303715884105727,
  %signed = call i128 @llvm.fptosi.sat.i128.f32(float %x)
; CHECK: fcmp olt double {{.*}}, 0.0
; CHECK-NEXT: select {{.*}}, i65 0,
; CHECK-NEXT: fcmp oge double {{.*}}, 36893488147419103232.0
; CHECK-NEXT: %unsigned = select {{.*}}, i65 36893488147419103231,
  %unsigned = call i65 @llvm.fptoui.sat.i65.f32(float %x)
; CHECK-NEXT: %narrow = call i64 @llvm.fptosi.sat.i64.f32
  %narrow = call i64 @llvm.fptosi.sat.i64.f32(float %x)
  ret void
}
