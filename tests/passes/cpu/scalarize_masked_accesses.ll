; PASS: backends.cpu.passes.accesses.scalarize_masked_accesses(module)

declare void @llvm.masked.store.v2i32.p0(<2 x i32>, ptr, <2 x i1>)
declare <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr>, <2 x i1>, <2 x i32>)

; CHECK-LABEL: define <2 x i32> @f
; CHECK: [[ON:%.*]] = extractelement <2 x i1> %mask, i32 0
; CHECK-NEXT: br i1 [[ON]],
; CHECK-COUNT-2: store i32 {{.*}}, align 4
; CHECK-COUNT-2: load i32, ptr {{.*}}, align 4
; CHECK: %gathered = bitcast
; The phi names the last part of the block that was split.
; CHECK: %result = phi <2 x i32> [ %gathered, %t.{{[0-9]+}} ]
define <2 x i32> @f(ptr %p, <2 x ptr> %each, <2 x i1> %mask, <2 x i32> %data) {
entry:
  call void @llvm.masked.store.v2i32.p0(<2 x i32> %data, ptr align 8 %p, <2 x i1> %mask)
  %gathered = call <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr> align 4 %each, <2 x i1> %mask, <2 x i32> %data)
  br label %end
end:
  %result = phi <2 x i32> [ %gathered, %entry ]
  ret <2 x i32> %result
}
