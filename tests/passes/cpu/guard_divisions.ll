; PASS: backends.cpu.passes.arithmetic.guard_divisions(module)

; CHECK: icmp eq i32 %y, zeroinitializer
; CHECK: icmp eq i32 %x, -2147483648
; CHECK: icmp eq i32 %y, -1
; CHECK: [[DIVISOR:%.*]] = select i1 {{.*}}, i32 1, i32 %y
; CHECK-NEXT: %quotient = sdiv i32 %x, [[DIVISOR]]
; CHECK-NEXT: %rest = urem i32 %x, 3
define void @f(i32 %x, i32 %y) {
  %quotient = sdiv i32 %x, %y
  %rest = urem i32 %x, 3
  ret void
}
