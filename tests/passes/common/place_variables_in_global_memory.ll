; PASS: passes.address_spaces.place_variables_in_global_memory(module)

; CHECK: @counter = addrspace(1) global i32 0
; CHECK: @link = addrspace(1) global ptr addrspacecast (ptr addrspace(1) @counter to ptr)
; CHECK: @tile = addrspace(3) global i32 undef
@counter = global i32 0
@link = global ptr @counter
@tile = addrspace(3) global i32 undef

; CHECK: store i32 1, ptr addrspacecast (ptr addrspace(1) @counter to ptr)
; CHECK: store i32 2, ptr addrspace(3) @tile
define void @f() {
  store i32 1, ptr @counter
  store i32 2, ptr addrspace(3) @tile
  ret void
}
