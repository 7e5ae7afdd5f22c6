; PASS: passes.effects.of_kernels(module).items()
; PASS: " ".join(f"{name}: {[*map(tuple, each.written)]} maybe {[*map(tuple, each.maybe_written)]}" for name, each in result)

%Pair = type { ptr, i32, ptr }
@slot = internal addrspace(3) global ptr undef
declare void @unseen(ptr)
declare <2 x float> @llvm.masked.gather.v2f32.v2p0(<2 x ptr>, <2 x i1>, <2 x float>) memory(read)
declare void @llvm.masked.store.v2f32.p0(<2 x float>, ptr writeonly, <2 x i1>) memory(argmem: write)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memcpy.p0.p4.i64(ptr, ptr addrspace(4), i64, i1)

; CHECK: RESULT: as_a_value: [(0, 16)] maybe []
define ptx_kernel void @as_a_value(%Pair %pair) {
  %in = extractvalue %Pair %pair, 0
  %out = extractvalue %Pair %pair, 2
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %in, i64 64, i1 false)
  ret void
}

; CHECK-SAME: copied_first: [] maybe [(0, 16)]
define amdgpu_kernel void @copied_first(ptr addrspace(4) byref(%Pair) %pair) {
  %copy = alloca %Pair
  call void @llvm.memcpy.p0.p4.i64(ptr %copy, ptr addrspace(4) %pair, i64 24, i1 false)
  %field = getelementptr %Pair, ptr %copy, i64 0, i32 2
  %out = load ptr, ptr %field
  store i32 1, ptr %out
  ret void
}

define void @change(ptr %p) {
  store i32 1, ptr %p
  ret void
}

define void @change_a_copy(ptr byval(%Pair) %copy) {
  call void @change(ptr %copy)
  ret void
}

; CHECK-SAME: passes_a_copy: [] maybe []
define ptx_kernel void @passes_a_copy(ptr %in) {
  call void @change_a_copy(ptr byval(%Pair) %in)
  ret void
}

; CHECK-SAME: in_lanes: [(1, 0)] maybe []
define ptx_kernel void @in_lanes(ptr %in, ptr %out, <2 x i1> %mask) {
  %each = getelementptr float, ptr %in, <2 x i64> <i64 0, i64 9>
  %x = call <2 x float> @llvm.masked.gather.v2f32.v2p0(<2 x ptr> %each, <2 x i1> %mask, <2 x float> poison)
  call void @llvm.masked.store.v2f32.p0(<2 x float> %x, ptr %out, <2 x i1> %mask)
  ret void
}

; CHECK-SAME: high_bytes: [] maybe [(0, 0)]
define ptx_kernel void @high_bytes(i64 %address) {
  %halves = bitcast i64 %address to <2 x i32>
  %masked = and <2 x i32> %halves, splat (i32 255)
  %whole = bitcast <2 x i32> %masked to i64
  %p = inttoptr i64 %whole to ptr
  store i32 1, ptr %p
  ret void
}

; CHECK-SAME: escapes: [] maybe [(0, 0), (1, 0), (2, 0), (3, 0)]
define ptx_kernel void @escapes(ptr %a, ptr %b, ptr %c, ptr %d, ptr %kept) {
  %box = alloca ptr
  store ptr %a, ptr %box
  call void @unseen(ptr %box)
  call void asm sideeffect "novel $0;", "l"(ptr %b)
  %hidden = call ptr asm "", "=l,0"(ptr %c)
  store i32 1, ptr %hidden
  %old = atomicrmw xchg ptr addrspace(3) @slot, ptr %d monotonic
  store i32 1, ptr %old
  %same = call ptr asm "", "=l,0"(ptr %kept)
  ret void
}

@slots = private constant [1 x ptr] [ptr addrspacecast (ptr addrspace(3) @slot to ptr)]

; CHECK-SAME: by_a_table: [] maybe [(0, 0)]
define ptx_kernel void @by_a_table(ptr %a) {
  store ptr %a, ptr addrspace(3) @slot
  %slot = load ptr, ptr @slots
  %again = load ptr, ptr %slot
  store i32 1, ptr %again
  ret void
}
