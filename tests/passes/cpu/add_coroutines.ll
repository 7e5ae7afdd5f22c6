; PASS: [backends.cpu.passes.retarget.Kernel(name, f"gpu_build_body.{name}", 1024) for name in ("k", "counted")]
; PASS: backends.cpu.passes.barrier_regions.inline_barriers(module, result) or result
; PASS: backends.cpu.passes.barrier_regions.add_coroutines(module, result)

declare i32 @gpu_build_sync_block(i32)

; CHECK: define void @gpu_build_body.k(ptr %arguments) [[INLINED:#[0-9]+]]
define void @gpu_build_body.k(ptr %arguments) {
entry:
  %votes = call i32 @gpu_build_sync_block(i32 1)
  br label %end
end:
  %count = phi i32 [ %votes, %entry ]
  ret void
}

; A local array of a variable size fits no frame.
define void @gpu_build_body.counted(ptr %arguments) {
  %size = load i32, ptr %arguments
  %array = alloca i8, i32 %size
  ret void
}

; CHECK-LABEL: define hidden void @gpu_build_stages.k(ptr %arguments, ptr %gpu_build.frame)
; CHECK: call void @gpu_build_end_stage(i32 1)
; CHECK-NEXT: @llvm.coro.suspend
; CHECK-NEXT: switch i8 {{.*}}, label %gpu_build.return [ i8 0, label %[[RESUMED:.*]] ]
; CHECK: %votes = call i32 @gpu_build_votes()
; CHECK: %count = phi i32 [ %votes, %[[RESUMED]] ]
; CHECK-NOT: gpu_build_stages.counted
; CHECK: attributes [[INLINED]] = { alwaysinline }
