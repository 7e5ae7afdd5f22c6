; PASS: backends.amd.passes.legalization.move_allocas_to_private_memory(module)
; PASS: backends.amd.passes.legalization.drop_global_wave_barrier(module)

declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.amdgcn.ds.gws.barrier(i32, i32)

; CHECK-LABEL: define void @f
; CHECK: [[PRIVATE:%.*]] = alloca i32, align 4, addrspace(5)
; CHECK-NEXT: %local = addrspacecast ptr addrspace(5) [[PRIVATE]] to ptr
; CHECK-NEXT: %already = alloca i8, addrspace(5)
; CHECK-NEXT: call void asm sideeffect "s_trap 2", ""()
; CHECK-NEXT: ret void
define void @f() {
  %local = alloca i32, align 4
  %already = alloca i8, addrspace(5)
  call void @llvm.lifetime.start.p0(ptr %local)
  call void @llvm.amdgcn.ds.gws.barrier(i32 1, i32 0)
  ret void
}
