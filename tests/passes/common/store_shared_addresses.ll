; PASS: passes.address_spaces.store_shared_addresses(module)

; CHECK-NOT: @buffers =
; CHECK: @numbers =
@tile = internal addrspace(3) global i32 undef
@buffers = private constant [1 x ptr] [ptr addrspacecast (ptr addrspace(3) @tile to ptr)]
@numbers = private constant [1 x i64] [i64 7]

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; CHECK: store [1 x ptr] [ ptr addrspacecast (ptr addrspace(3) @tile to ptr) ], ptr %local, align 8
; CHECK-NEXT: call void @llvm.memcpy{{.*}} @numbers
define void @f(ptr %local) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %local, ptr @buffers, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %local, ptr @numbers, i64 8, i1 false)
  ret void
}
