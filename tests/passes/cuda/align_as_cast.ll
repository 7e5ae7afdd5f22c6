; PASS: frontends.cuda.passes.alignment.align_as_cast(module)

%struct.float4 = type { float, float, float, float }
@tile = internal addrspace(3) global [8 x float] undef, align 4

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; CHECK: load double, ptr %in_tile, align 8
; CHECK: load double, ptr %in_argument, align 4
; CHECK: call void @llvm.memcpy.p0.p0.i64(ptr align 16 %vector, ptr align 16 %in_tile,
define void @f(ptr %argument, i64 %i) {
  %vector = alloca %struct.float4, align 16
  %in_tile = getelementptr [8 x float], ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 0, i64 %i
  %in_argument = getelementptr float, ptr %argument, i64 %i
  %cast = load double, ptr %in_tile, align 4
  %unknown = load double, ptr %in_argument, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %vector, ptr align 4 %in_tile, i64 16, i1 false)
  ret void
}
