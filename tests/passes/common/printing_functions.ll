; PASS: sorted(passes.effects.printing_functions([module]))

declare i64 @__ockl_printf_begin(i64)

define void @says() {
  %message = call i64 @__ockl_printf_begin(i64 0)
  ret void
}

define amdgpu_kernel void @loud() {
  call void @says()
  ret void
}

define amdgpu_kernel void @quiet() {
  ret void
}

; CHECK: RESULT: ['__ockl_printf_begin', 'loud', 'says']
