; PASS: [each.effect for each in passes.effects.of_kernels(module).values()]

@tile = internal addrspace(3) global [4 x i32] undef
declare void @llvm.amdgcn.s.barrier()
declare float @pure(float) memory(none)
declare void @unknown()

define ptx_kernel void @works_within_its_block(ptr %in, i64 %i) {
  %local = alloca [4 x float]
  %x = load float, ptr %in
  %y = call float @pure(float %x)
  %at = getelementptr float, ptr %local, i64 %i
  store float %y, ptr %at
  %old = atomicrmw add ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 1 monotonic
  call void @llvm.amdgcn.s.barrier()
  ret void
}

define void @put(ptr %out) {
  store i32 1, ptr %out
  ret void
}

define ptx_kernel void @writes_in_a_callee(ptr %out) {
  call void @put(ptr %out)
  ret void
}

define ptx_kernel void @calls_the_unknown() {
  call void @unknown()
  ret void
}

define void @__assert_fail() {
  call void @unknown()
  unreachable
}

define ptx_kernel void @only_asserts() {
  call void @__assert_fail()
  unreachable
}

; CHECK: RESULT: [<Effect.NONE: 0>, <Effect.WRITES: 2>, <Effect.WRITES: 2>, <Effect.STOPS: 1>]
