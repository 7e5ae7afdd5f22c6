; PASS: backends.cpu.passes.retarget.retarget(module)
; PASS: backends.cpu.passes.descriptors.add(module, result.kernels[0], result.memory, backends.cpu.passes.descriptors.Style(needs_fibers=False, is_inlined=True, lists_variables=True))

; CHECK: c"shared array 'tile'\00"
; CHECK: @gpu_build_kernel.k = constant {{.*}} { ptr @gpu_build_start.k, ptr @gpu_build_memory.k, i32 0, i32 1024,
@tile = internal addrspace(3) global i32 undef

; CHECK-LABEL: define internal void @gpu_build_body.k(ptr %arguments)
; CHECK: [[N:%.*]] = load i16,
; CHECK: [[STRUCT:%.*]] = getelementptr { [0 x <1 x i8>], i16, [0 x <16 x i8>], { float } }, ptr %arguments, i32 0, i32 3
; CHECK: call void @gpu_build_own.k(i16 signext [[N]], ptr byval({ float }) align 16 [[STRUCT]])
; CHECK: call void @gpu_build_run_blocks(ptr @gpu_build_body.k,
; CHECK: call void @gpu_build_note_memory(i32 1, ptr @gpu_build_own.tile,
define ptx_kernel void @k(i16 signext %n, ptr byval({ float }) align 16 %s) {
  ret void
}
