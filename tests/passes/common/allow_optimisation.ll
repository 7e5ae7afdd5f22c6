; PASS: passes.effects.allow_optimisation(module)

; CHECK: attributes #0 = { nounwind }
; CHECK-NOT: noinline
define void @f() noinline nounwind optnone {
  call void @f() noinline
  ret void
}
