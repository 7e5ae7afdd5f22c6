; PASS: passes.address_spaces.merge_dynamic_shared(module)

; CHECK: @gpu_build_dynamic_shared = external addrspace(3) global [0 x i8], align 32
; CHECK-NOT: @floats
@floats = external addrspace(3) global [0 x float], align 4
@wide = external addrspace(3) global [0 x i64], align 32

; CHECK-COUNT-2: ptr addrspace(3) @gpu_build_dynamic_shared
define void @f() {
  store float 1.0, ptr addrspace(3) @floats
  store i64 0, ptr addrspace(3) @wide
  ret void
}
