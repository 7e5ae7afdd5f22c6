; PASS: passes.effects.to_optimise(module)
; PASS: [(bool(each.blocks), list(each.attributes)) for each in result.functions.values()]

define internal void @_ZN4core9panicking18panic_bounds_check17h0E() {
  unreachable
}

define void @helper() noinline {
  ret void
}

; CHECK: RESULT: [(False, []), (True, [])]
